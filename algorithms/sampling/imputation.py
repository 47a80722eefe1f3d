"""Filling gaps and over-range readings for training, so that every method can learn from the rest of such a row.

Each value is drawn from a like row of the same class (predictive mean matching). That keeps a feature's shape, its
spread and its ties to other features, all of which a mean would shrink.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.notes import omission
from algorithms.base.phrases import counted, shares_lost
from algorithms.sampling.sample import Sample

DONOR_ROWS = 2000  # of each class
LEAST_DONORS = 3
DONORS_PER_PREDICTOR = 8
MOST_PREDICTORS = 6
CORRELATION_WORK = 2e9  # products
BEYOND_CHANCE = 3  # standard errors of a correlation
NEIGHBOURS = 5  # on each side, among which a donor is drawn
FENCE = 3  # spans of the bulk of the readings: one beyond that is neither copied nor regressed on


def imputed(sample: Sample) -> Sample:
    """The sample with a value in every cell, and its readings as `original`. The same rows always get the same."""
    X = np.array(sample.X, np.float64, order="F")
    lapsed = ~np.isfinite(X)
    X[lapsed] = np.nan
    numeric = np.array([not feature.categories for feature in sample.descriptions])
    pools = [_DonorPool(X[sample.rows_of(k, DONOR_ROWS)].T, numeric) for k in range(len(sample.classes))]
    skipped, reference = skipped_steps(sample)
    donors = np.array([pool.known.sum(axis=1) for pool in pools])
    lenders = np.where(donors[reference] >= LEAST_DONORS, reference, donors.argmax(axis=0))
    for j in sorted(np.flatnonzero(lapsed.any(axis=0)).tolist(), key=lambda j: -donors[:, j].sum()):
        if sample.monitor:
            sample.monitor.check()
        rows = np.flatnonzero(lapsed[:, j])
        for k in np.unique(sample.y[rows]).tolist():
            own = rows[sample.y[rows] == k]
            X[own, j] = pools[lenders[j] if skipped[k, j] or donors[k, j] < LEAST_DONORS else k].drawn(j, X, own)
        if X[:, j].min() == X[:, j].max():  # as in a continuity test, where only the overloads tell
            X[rows, j] += np.sign(np.nan_to_num(sample.X[rows, j])) * (abs(X[0, j]) or 1)
    return sample.with_values(X, original=sample.X)


def lapses_note(classes: Sequence[str], partial: Sequence[int], totals: Sequence[int]) -> str:
    """`partial` counts each class's rows that lack a reading."""
    rows, shares = counted(sum(partial), "training row"), shares_lost(classes, partial, totals)
    return omission(f"Gaps or readings out of range in {rows}: {shares}. Their other readings were used.")


def skipped_steps(sample: Sample) -> tuple[Bools, int]:
    """Where a class has gaps because testing stopped at a failure (classes × features), and the class that goes on.

    Its readings of such a step are mostly the failures of that step, and say nothing of the parts that never got there.
    """
    members = [sample.points(sample.rows_of(k, DONOR_ROWS)) for k in range(len(sample.classes))]
    shares = np.array([np.isnan(points).sum(axis=1) / max(points.shape[1], 1) for points in members])
    reference = int(np.lexsort((-sample.counts, shares.sum(axis=1), sample.counts == 0))[0])
    lows, highs = _bulk(members[reference], 500)
    skipped = np.zeros(shares.shape, bool)
    for k, points in enumerate(members):
        order = shares[k].argsort(kind="stable")
        gaps, odd = np.isnan(points[order]), ((points < lows[:, None]) | (points > highs[:, None]))[order]
        earlier = shares[k, order].searchsorted(shares[k, order])  # how many steps have fewer gaps
        failed = np.logical_or.accumulate(odd)[earlier - 1] & (earlier > 0)[:, None]
        both = (gaps & failed).sum(axis=1)
        skipped[k, order] = (both > 0.6 * gaps.sum(axis=1)) & (both > 0.6 * failed.sum(axis=1))
    return skipped & (shares > 3 * shares[reference]), reference


def _bulk(points: Floats, rarity: int, least: int = 0) -> tuple[Floats, Floats]:
    """Each feature's range without one reading in `rarity`, or `least` readings, at each end. NaN if it has none."""
    if not points.size:
        return np.full(len(points), np.nan), np.full(len(points), np.nan)
    ordered, counts, each = np.sort(points), (~np.isnan(points)).sum(axis=1), np.arange(len(points))
    cut = np.minimum(np.maximum(counts // rarity, least), counts // 10)
    return ordered[each, cut], ordered[each, counts - 1 - cut]


class _DonorPool:
    """Some rows of one class, from which values are drawn."""

    def __init__(self, points: Floats, numeric: Bools) -> None:
        lows, highs = _bulk(points, 100, 1)
        room = np.where(highs > lows, FENCE * (highs - lows), np.inf)
        self._lows, self._highs, self._points, self._numeric = lows - room, highs + room, points, numeric
        self.known: Bools = (points >= self._lows[:, None]) & (points <= self._highs[:, None])
        counts = np.maximum(self.known.sum(axis=1), 1)
        offsets = np.where(self.known, points - lows[:, None], 0)
        means = offsets.sum(axis=1) / counts
        offsets -= self.known * means[:, None]
        sigmas = np.hypot.reduce(offsets, axis=1, initial=0) / np.sqrt(counts)
        self._centres, self._sigmas = lows + means, np.where(sigmas > 0, sigmas, 1)
        self._z = offsets / self._sigmas[:, None]
        step = max(int(len(points) ** 2 * points.shape[1] / CORRELATION_WORK), 1)
        self._few = np.ascontiguousarray(self._z[:, :: min(step, points.shape[1] // 50 + 1)])

    def drawn(self, j: int, X: Floats, rows: Ints) -> Floats:
        """Values of feature j for these rows of X, given the related features that each has."""
        if not self.known[j].any():
            return np.zeros(len(rows))
        random = np.random.default_rng([int(rows[0]), len(rows)])  # which no renaming or reordering changes
        related = self._related(j)
        given = np.clip(X[np.ix_(rows, related)], self._lows[related], self._highs[related])
        z = (given - self._centres[related]) / self._sigmas[related]
        patterns, values = ~np.isnan(z) @ (1 << np.arange(len(related))), np.empty(len(rows))
        for pattern in np.unique(patterns).tolist():
            alike, used = patterns == pattern, [i for i in range(len(related)) if pattern >> i & 1]
            while used and len(self._donors(j, related[used])) < DONORS_PER_PREDICTOR * len(used):
                used.pop()
            values[alike] = self._matched(j, related[used], z[alike][:, used], random)
        return values

    def _related(self, j: int) -> Ints:
        """The features that correlate with j beyond chance, the closest first."""
        z = self._few
        strengths = abs(z @ z[j]) / np.sqrt(max(z[j] @ z[j], 1)) * self._numeric * self._numeric[j]
        strengths[j] = 0
        best = np.argsort(-strengths.round(6), kind="stable")[:MOST_PREDICTORS]
        related: Ints = best[strengths[best] > BEYOND_CHANCE]
        return related

    def _donors(self, j: int, predictors: Ints) -> Ints:
        return np.flatnonzero(self.known[[j, *predictors]].all(axis=0))

    def _matched(self, j: int, predictors: Ints, z: Floats, random: np.random.Generator) -> Floats:
        donors = self._donors(j, predictors)
        if not len(predictors):
            return np.resize(random.permutation(self._points[j, donors]), len(z))
        known, target = self._z[np.ix_(predictors, donors)].T, self._z[j, donors]
        centred, target = known - known.mean(axis=0), target - target.mean()
        slopes = np.linalg.solve(centred.T @ centred + 1e-6 * np.eye(len(predictors)), target @ centred)
        # Rounded, so that readings which tie do so in any units.
        theirs, ours = (known @ slopes).round(9), (z @ slopes).round(9)
        order = np.lexsort((random.random(len(donors)), theirs))
        first, last = theirs[order].searchsorted(ours), theirs[order].searchsorted(ours, "right")
        picks = order[random.integers(np.maximum(first - NEIGHBOURS, 0), np.minimum(last + NEIGHBOURS, len(order)))]
        # Where features are tied more closely than the donors lie, the donor's value is moved to keep the tie.
        misfits = ours - theirs[picks]
        shifts = np.where(abs(misfits) > 0.5 * (target - centred @ slopes).std(), misfits, 0)
        values: Floats = self._points[j, donors[picks]] + shifts * self._sigmas[j]
        return values
