"""The novelty guard: it refuses a row that is unlike the training rows of the class that it would be given.

A posterior only compares classes, so a row far from all of them can still get one at 99.999%. For a normal class the
box lies about 7σ out with 1,000 rows, and 11σ with 30.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import scipy

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import BLOCK_VALUES, along_rows, parallel_map, points_of, row_blocks
from algorithms.base.lazy import lazy
from algorithms.models.covariance import pooled_variances
from algorithms.models.normals import Normals
from algorithms.sampling.moments import Moments
from algorithms.sampling.sample import WIDE, Sample
from algorithms.sampling.wild import CALIBRATION_ROWS, Wild, wild_rows

BORROWED_ROWS = 3  # the pooled variances count for this many rows of each class
MOST_BORROWED = 20  # times a class's own variance, and more if it has very few rows
RARITY = 1500  # aim to stop one ordinary row in this many, even if tails fall off only as the cube
LIGHT_TAIL, HEAVY_TAIL = 0.2, 0.45  # powers γ for a class that looks normal, and at most; see `_tails`
ROWS_TO_JUDGE_A_TAIL = 300
LOPSIDED = 0.25  # how much less far a few normal rows usually reach on one side than on the other


@dataclass(frozen=True, eq=False)
class Guard:
    """The region of typical rows for each class: the overlap of an ellipsoid and a box.

    The ellipsoid catches a broken relation between features. The box catches one wild feature among many.
    """

    normals: Normals
    limits: Floats  # classes: the largest squared distance
    lows: Floats  # classes × features
    highs: Floats

    def widened(self, factor: float) -> Guard:
        centres = self.normals.centres
        lows, highs = (centres + factor * (ends - centres) for ends in (self.lows, self.highs))
        return Guard(self.normals, self.limits * factor**2, lows, highs)

    def untypical_of(self, k: int, points: Floats) -> Bools:
        distances = self.normals.squared_distance(k, points)
        untypical: Bools = ~(distances <= self.limits[k])
        near_an_edge = distances > self._boxed_in[k]
        if count := np.count_nonzero(near_an_edge):
            rows = slice(None) if 4 * count > len(distances) else np.flatnonzero(near_an_edge)
            some = points[:, rows]
            untypical[rows] |= ((some < self.lows[k, :, None]) | (some > self.highs[k, :, None])).any(axis=0)
        return untypical

    @lazy
    def _boxed_in(self) -> Floats:
        """The squared distance within which a row cannot be outside the box, since |x_j − μ_j| ≤ σ_j × distance."""
        centres = self.normals.centres
        room: Floats = (np.minimum(centres - self.lows, self.highs - centres) / self.normals.sigmas).min(axis=1)
        return np.where(room > 0, 0.99 * room * room, -1)

    def untypical(self, points: Floats, choices: Ints) -> Bools:
        """Which rows lie outside the region of their class in `choices`."""
        if len(choices) == 1:
            return self.untypical_of(int(choices[0]), points)
        untypical = np.zeros(len(choices), bool)
        for k in np.flatnonzero(np.bincount(choices)):
            rows = np.flatnonzero(choices == k)
            untypical[rows] = self.untypical_of(int(k), points_of(points.T, rows))
        return untypical

    def outside_boxes(self, points: Floats) -> Bools:
        """Classes × rows, going by each row's finite values."""
        points = np.where(np.isinf(points), np.nan, points)
        boxes = zip(self.lows[:, :, None], self.highs[:, :, None], strict=True)
        return np.array([((points < lows) | (points > highs)).any(axis=0) for lows, highs in boxes])

    def outside_ellipsoids(self, points: Floats) -> Bools:
        """Classes × rows, going by each row's finite values."""
        return ~(self.normals.marginal_distances(points)[0] <= self.limits[:, None])

    def memberships(self, points: Floats) -> Floats:
        """Classes × rows: the share of a normal class that lies farther out than the row."""
        shares: Floats = scipy.special.gammaincc(len(points) / 2, self.normals.squared_distances(points) / 2)
        return shares


def fit_guard(sample: Sample, wild: Wild | None = None) -> Guard:
    """Fit the guard without the outliers, any one of which would widen it. Pass `wild` if they are known."""
    if sample.is_streamed:  # its moments may hide a wild row that is not at hand
        sample = sample.take(np.arange(len(sample)))
    n, sound = len(sample.features), sample
    members = [sample.rows_of(k, CALIBRATION_ROWS) for k in range(len(sample.classes))]
    if len(ignored := (wild or wild_rows(sample)).rows):
        sound = sample.without(ignored)
        members = [np.setdiff1d(rows, ignored) for rows in members]
    moments = sound.diagonal_moments if n > WIDE else sound.moments
    counts, means = moments.counts, moments.means
    normals, sigmas = _steadied_normals(moments, sample, members)
    lows, highs, reaches = _survey(sample, members, normals)
    sides = np.array([means - lows, highs - means]) / sigmas
    extents, stretches = _tails(sides, np.minimum(counts, CALIBRATION_ROWS)[:, None])
    # A row pulls the estimate toward itself; this is how far out it would lie had it been new.
    reaches /= np.maximum(1 - reaches / ((counts + BORROWED_ROWS) * (n if normals.is_diagonal else 1)), 0.25)
    # Squared distances of normal rows follow χ²; this is near its 99.9% point (Wilson and Hilferty).
    normal_reach = n * (1 - 2 / (9 * n) + 3.1 * math.sqrt(2 / (9 * n))) ** 3
    margins = np.maximum((RARITY / counts) ** (1 / 3), 1.5)
    # The ellipsoid leaves room for any one feature to lie as far out as the tails make likely.
    one_far_out = reaches + ((extents * stretches) ** 2).sum(axis=1) / n
    limits = np.maximum(margins**2 * np.maximum(reaches, normal_reach), one_far_out)
    below, above = np.maximum(sides, extents) * np.maximum(stretches, np.maximum(margins, 2)[:, None]) * sigmas
    return Guard(normals, limits, means - below, means + above)


def _steadied_normals(moments: Moments, sample: Sample, members: list[Ints]) -> tuple[Normals, Floats]:
    """A normal density for each class, shrunk toward the pooled variances, and its standard deviations."""
    counts, own, n = moments.counts, moments.diagonal().scatter, len(sample.features)
    borrowed = _borrowed_variances(moments, sample, members)
    if not own.all():
        # A flag that a small class never happened to raise may yet be raised.
        spans = np.ptp(sample.points(np.concatenate(members)), axis=1)
        borrowed = np.maximum(borrowed, (own == 0) * spans * spans)
    divisors = (counts + (BORROWED_ROWS - 1))[:, None]
    variances = (own + BORROWED_ROWS * borrowed) / divisors
    covariances = variances
    if not moments.is_diagonal:
        # Correlations are trusted as far as the rows outnumber the features, and never to the last digit.
        trust = np.minimum(counts / (counts + n), 0.9999)[:, None, None]
        covariances = moments.scatter * (trust / divisors[:, None])
        np.einsum("kii->ki", covariances)[:] = variances
    return Normals.of(moments.means, covariances), np.sqrt(variances)


def _borrowed_variances(moments: Moments, sample: Sample, members: list[Ints]) -> Floats:
    """The pooled variances, capped by each class's own: open circuits must not widen the good parts' guard."""
    pooled, own = pooled_variances(moments), moments.diagonal().covariances()
    doubt = MOST_BORROWED * 10 ** (6 / np.maximum(moments.counts - 1, 1))
    most = np.where(own > 0, own * doubt[:, None], np.inf)
    for k in np.flatnonzero((most < pooled).any(axis=1)):
        # Readings that are mostly the same say little of how far the others go.
        columns = np.flatnonzero(most[k] < pooled)
        points = sample.select(columns.tolist()).points(members[k])
        tied = (points == np.median(points, axis=1, keepdims=True)).mean(axis=1) > 0.5
        most[k, columns[tied]] *= MOST_BORROWED
    return np.minimum(pooled, most)


def _survey(sample: Sample, members: list[Ints], normals: Normals) -> tuple[Floats, Floats, Floats]:
    """Each class's least and greatest values, and the 99.9% quantile of its squared Mahalanobis distances."""
    n = len(sample.features)
    (lows, highs), reaches = np.empty((2, len(members), n)), np.empty(len(members))

    def survey(k: int) -> None:
        distances = np.empty(len(members[k]))
        for block in row_blocks(len(distances), n, least=16):
            points = along_rows(sample.points(members[k][block]))
            low, high = points.min(axis=1), points.max(axis=1)
            lows[k], highs[k] = (np.minimum(low, lows[k]), np.maximum(high, highs[k])) if block.start else (low, high)
            distances[block] = normals.squared_distance(k, points)
        rank = len(distances) - 1 - len(distances) // 1000
        distances.partition(rank)
        reaches[k] = distances[rank]

    parallel_map(survey, range(len(members)), sample.monitor, alone=len(sample) * n < BLOCK_VALUES * len(members))
    return lows, highs, reaches


def _tails(sides: Floats, rows: Ints) -> tuple[Floats, Floats]:
    """The expected extreme of each class and feature, in sigmas, and the factor by which to widen the box.

    If a tail falls off as t^(−1/γ), a value p times rarer lies p^γ times farther. γ is judged by how far the rows
    outrun normal ones. A small class is judged on all its features together, and a large one on each alone.
    """
    farthest, n = sides.max(axis=0), sides.shape[2]
    normal = np.sqrt(np.maximum(1.75 * np.log(rows) - 0.75, 1))  # about the farthest of so many normal values
    outrun = np.log(np.minimum(np.maximum(farthest / normal, 0.5), 3))
    own_say = rows / (rows + ROWS_TO_JUDGE_A_TAIL)
    outrun = own_say * outrun + (1 - own_say) / n * outrun.sum(axis=1, keepdims=True)
    powers = np.minimum(LIGHT_TAIL + outrun, HEAVY_TAIL) + _unseen_tail(sides, rows)
    return np.maximum(normal * np.exp(outrun), 3), (RARITY * n / rows) ** powers


def _unseen_tail(sides: Floats, rows: Ints) -> Floats:
    """What to add to γ for a handful of rows, where a long tail shows only as skew."""
    n, longer = sides.shape[2], sides.max(axis=0)
    lopsided = (longer - sides.min(axis=0)) / np.where(longer > 0, longer, 1)
    evidence = np.clip(lopsided.mean(axis=1, keepdims=True) - LOPSIDED * (1 + 1 / math.sqrt(n)), 0, 0.1)
    # Among many features, some will by chance have shown far too little of their spread.
    added: Floats = (2.2 * evidence + 0.02 * max(math.log(n / 5), 0)) * (10 / np.maximum(rows, 10)) ** 2
    return added
