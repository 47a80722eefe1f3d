"""Which features tell the classes apart, alone and together. Quick enough to run before the first picture.

Every subset is judged by normal densities on a few thousand rows, held out by the usual folds, so a feature that
only drifts from batch to batch earns nothing. Each is tried as measured and by rank, which tames skew and outliers.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Literal

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.monitor import Monitor
from algorithms.sampling.folds import make_folds
from algorithms.sampling.moments import Moments, moments_of
from algorithms.sampling.sample import Sample
from algorithms.sampling.scoring import brier_losses, doubled_ranks, normal_scores, tuning_weights

ROWS = 3000
VALUES = 600_000  # rows × features, which leaves fewer rows for very wide data
BORROWED_ROWS = 3  # the pooled covariance counts for this many rows of each class, per feature
LEAST_VARIANCE = 1e-4  # of the total
SCREENED = 400_000  # pairs of features × pairs of classes
SHORTLIST = 24
MOST_CANDIDATES = 40
DIGITS = 9  # scores that agree this far are equal, in any units

Side = Literal["high", "low", "both", "inside"]


@dataclass(frozen=True)
class Ranked:
    """One feature's entry in a ranking."""

    column: int
    merit: float  # the share of the held-out Brier score that it removes: 0 is useless and 1 is perfect
    side: Side  # where the rarest class lies: above the others, below, on both sides, or between them


def rank_features(sample: Sample, monitor: Monitor | None = None) -> tuple[Ranked, ...]:
    """Every feature, best first. Priors and costs play no part."""
    subset_scorer = SubsetScorer.of(sample, monitor)
    merits = subset_scorer.merits(np.arange(len(sample.features))[:, None])
    sides = _sides(subset_scorer.scaled[1])
    return tuple(Ranked(j, max(float(merits[j]), 0), sides[j]) for j in np.argsort(-merits, kind="stable").tolist())


def best_pair(sample: Sample, monitor: Monitor | None = None) -> tuple[int, ...]:
    """The two features that separate best together, the stronger first; just one if there is no other."""
    return tuple(SubsetScorer.of(sample, monitor).forward_order(2))


@dataclass(frozen=True, eq=False)
class SubsetScorer:
    """Cross-validates subsets of features on a subsample."""

    scaled: tuple[Sample, Sample]  # standardised, and by rank
    of_row: Ints  # folds
    weights: Floats  # classes
    monitor: Monitor | None

    @staticmethod
    def of(sample: Sample, monitor: Monitor | None = None, weights: Floats | None = None) -> SubsetScorer:
        sample, present = sample.of_present_classes()
        rows = min(ROWS, max(VALUES // len(sample.features), 200))
        few = sample.thinned(max(rows // len(present), 20))
        points, of_row = few.points(), make_folds(few, 5).of_row
        if texts := [j for j, feature in enumerate(few.mapping.features) if feature.categories]:
            points = points.copy()
            points[texts] = [_class_rates(points[j], few, of_row) for j in texts]
        blocks = row_blocks(len(points), len(few), least=1)
        values, ranks = np.hstack(parallel_map(lambda block: _scalings(points[block]), blocks, monitor))
        weights = tuning_weights(few.counts) if weights is None else weights[present] / weights[present].sum()
        return SubsetScorer((few.with_values(values.T), few.with_values(ranks.T)), of_row, weights, monitor)

    def merits(self, subsets: Ints) -> Floats:
        """For each row of column numbers, the share of the Brier score of guessing that those features remove."""
        few = self.scaled[0]
        blocks = row_blocks(len(subsets), len(few) * len(few.classes) * subsets.shape[1] // 8, least=1)
        tasks = list(itertools.product(self.scaled, blocks))
        scores = parallel_map(lambda task: self._scores(task[0], subsets[task[1]]), tasks, self.monitor)
        guessing = 1 - self.weights @ self.weights
        merits: Floats = 1 - np.concatenate(scores).reshape(2, -1).min(axis=0) / (guessing or 1)
        return merits.round(DIGITS)

    def forward_order(self, steps: int) -> list[int]:
        """Up to `steps` features by forward selection. It starts from the best pair: two may be useless apart."""
        singles = np.argsort(-self.merits(np.arange(len(self.scaled[0].features))[:, None]), kind="stable")
        if len(singles) <= 2:
            return [int(j) for j in singles]
        pairs = self._promising_pairs(singles)
        order: list[int] = pairs[self.merits(pairs).argmax()].tolist()
        candidates = list(dict.fromkeys([*singles[:MOST_CANDIDATES].tolist(), *pairs.ravel().tolist()]))
        while len(order) < min(steps, len(singles)):
            subsets = np.array([[*order, j] for j in candidates if j not in order])
            order = subsets[self.merits(subsets).argmax()].tolist()
        return order

    def _promising_pairs(self, singles: Ints) -> Ints:
        """Pairs of the best single features, and those whose classes overlap least: each may be useless alone."""
        classes = len(self.weights)
        screened = singles[: max(int(2 * (SCREENED / classes**2) ** 0.5), 5)]
        first, second = np.triu_indices(len(screened), 1)
        ranks = self.scaled[1].select(screened.tolist())
        overlaps = _pair_overlaps(moments_of(ranks.X, ranks.y, classes), first, second, self.weights)
        kept = np.union1d(np.argsort(overlaps.round(DIGITS), kind="stable")[:SHORTLIST], np.flatnonzero(second < 5))
        return np.column_stack([screened[first[kept]], screened[second[kept]]])

    def _scores(self, few: Sample, subsets: Ints) -> Floats:
        points = few.X.T[subsets]  # subsets × features × rows
        folds, classes = int(self.of_row.max()) + 1, len(few.classes)
        counts, means, scatter = _fold_moments(points, self.of_row * classes + few.y, folds, classes)
        factors = np.linalg.inv(np.linalg.cholesky(_shrunk_covariances(scatter, counts, subsets.shape[1])))
        log_peaks = np.where(counts > 0, np.log(np.einsum("...ii->...i", factors)).sum(axis=-1), -np.inf)
        row_weights = (self.weights / few.counts)[few.y]
        scores = np.zeros(len(subsets))
        for fold in range(folds):
            rows = np.flatnonzero(self.of_row == fold)
            offsets = points[:, None, :, rows] - means[:, fold, :, :, None]
            whitened = factors[:, fold] @ offsets
            densities = log_peaks[:, fold, :, None] - 0.5 * np.einsum("skir,skir->skr", whitened, whitened)
            scores += brier_losses(densities, few.y[rows], self.weights) @ row_weights[rows]
        return scores


def _class_rates(categories: Floats, few: Sample, of_row: Ints) -> Floats:
    """Categories as numbers that no spelling changes: how they shift the share of the class that they tell best.

    A row's own fold has no say in its number, so many small categories earn nothing by chance.
    """
    codes = np.unique(categories, return_inverse=True)[1]
    cells = np.zeros((int(of_row.max()) + 1, int(codes.max()) + 1, len(few.classes)))
    np.add.at(cells, (of_row, codes, few.y), 1)
    others = cells.sum(axis=0) - cells  # folds × categories × classes
    sizes, totals = others.sum(axis=2, keepdims=True), others.sum(axis=1, keepdims=True)
    shifts = (others - sizes * totals / np.maximum(totals.sum(axis=2, keepdims=True), 1)) / (sizes + BORROWED_ROWS)
    own: Floats = shifts[of_row, codes]
    return own[:, np.lexsort((few.appearance, -own.var(axis=0).round(DIGITS)))[0]]


def _scalings(points: Floats) -> Floats:
    """The points standardised, and by rank. Gaps are filled from random rows, so they cost a feature merit."""
    values, known, rows = np.array(points, order="C"), np.isfinite(points), points.shape[1]
    for j in np.flatnonzero(~known.all(axis=1)):
        others = np.random.default_rng(0).choice(values[j, known[j]], rows) if known[j].any() else 0
        values[j] = np.where(known[j], values[j], others)
    offsets = values - np.partition(values, rows // 2)[:, rows // 2, None]
    extents = abs(offsets).max(axis=1, keepdims=True)
    offsets /= np.where(extents, extents, 1)
    offsets -= offsets.mean(axis=1, keepdims=True)
    return np.array([offsets / np.where(extents, offsets.std(axis=1, keepdims=True), 1), normal_scores(values)])


def _fold_moments(points: Floats, cells: Ints, folds: int, classes: int) -> tuple[Ints, Floats, Floats]:
    """Counts (folds × classes), and each subset's means and scatter, of the rows outside each fold."""
    subsets, n, _ = points.shape
    sums, products = np.zeros((subsets, folds, classes, n)), np.zeros((subsets, folds, classes, n, n))
    sizes = np.bincount(cells, minlength=folds * classes)
    for cell in np.flatnonzero(sizes):
        own = points[:, :, cells == cell]
        fold, k = divmod(cell, classes)
        sums[:, fold, k], products[:, fold, k] = own.sum(axis=2), own @ own.transpose(0, 2, 1)
    counts = sizes.reshape(folds, classes).sum(axis=0) - sizes.reshape(folds, classes)
    sums, products = sums.sum(axis=1, keepdims=True) - sums, products.sum(axis=1, keepdims=True) - products
    means = sums / np.maximum(counts, 1)[..., None]
    return counts, means, products - means[..., None] * sums[..., None, :]


def _shrunk_covariances(scatter: Floats, counts: Ints, used: int) -> Floats:
    """Covariances (… × classes × n × n), shrunk toward the pooled one as far as rows are short for `used` features."""
    n, freedom = scatter.shape[-1], np.maximum(counts - 1, 0)[..., None, None]
    pooled = scatter.sum(axis=-3, keepdims=True) / np.maximum(freedom.sum(axis=-3, keepdims=True), 1)
    borrowed = BORROWED_ROWS * used
    covariances: Floats = (scatter + borrowed * pooled) / (freedom + borrowed) + LEAST_VARIANCE * np.eye(n)
    return covariances


def _pair_overlaps(moments: Moments, first: Ints, second: Ints, weights: Floats) -> Floats:
    """Bhattacharyya's bound on the error in each plane: Σ √(w_k w_l) exp(−δᵀΣ⁻¹δ/8) (|Σ_k||Σ_l|)^¼ / |Σ|^½."""
    covariances = _shrunk_covariances(moments.scatter, moments.counts, 2)
    xx, xy, yy = covariances[:, first, first], covariances[:, first, second], covariances[:, second, second]
    volumes = (xx * yy - xy * xy) ** 0.25 * np.sqrt(weights)[:, None]
    overlaps = np.zeros(len(first))
    for k in range(1, len(weights)):
        a, b, c = ((part[:k] + part[k]) / 2 for part in (xx, xy, yy))
        steps = moments.means[:k] - moments.means[k]
        u, v, determinants = steps[:, first], steps[:, second], a * c - b * b
        distances = (c * u * u - 2 * b * u * v + a * v * v) / determinants
        overlaps += (np.exp(-distances / 8) * volumes[:k] * volumes[k] / np.sqrt(determinants)).sum(axis=0)
    return overlaps


def _sides(ranks: Sample) -> list[Side]:
    rarest = ranks.y == ranks.rarest
    if rarest.all():
        return ["inside"] * len(ranks.features)
    points = ranks.points()
    among_others = doubled_ranks(points)[:, rarest] - doubled_ranks(points[:, rarest])
    places = among_others / np.count_nonzero(~rarest) - 1
    # One limit serves if the rarest class is shifted; two, if it is mostly wider or narrower than the rest.
    sides: list[Side] = []
    for shift, remoteness in zip(places.mean(axis=1), 2 * abs(places).mean(axis=1) - 1, strict=True):
        if abs(shift) >= 0.7 * abs(remoteness):
            sides.append("high" if shift > 0 else "low")
        else:
            sides.append("both" if remoteness > 0 else "inside")
    return sides
