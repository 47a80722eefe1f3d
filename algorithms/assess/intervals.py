"""95% intervals that stay sensible with few mistakes, and that count a batch of like rows for less than its size."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from algorithms.arrays import Floats, Ints
from algorithms.assess.folds import stretches
from algorithms.assess.scoring import normal_scores

TAIL = 0.025
MOST_CLUSTERS = 512  # more groups than this are pooled: unions of independent groups are still independent
STRETCHES = 20  # ordered rows without groups are cut into this many per class
LIKENESS_ROWS = 20_000  # per class
FEW_MISTAKES = 20  # with about this many, the mistakes themselves start to show how they bunch


@dataclass(frozen=True, eq=False)
class Clusters:
    """Sets of rows that may be alike within, but are independent of one another."""

    cells: Ints | None  # cluster × classes + class, for each row; None if rows are independent
    sizes: Ints  # clusters × classes
    likeness: Floats  # classes: the correlation between the scores of two rows of one group
    companions: Floats  # classes: how many others of its class share a row's group, on average

    def sums(self, rows: Ints, y: Ints, values: Floats | None = None) -> Floats:
        """The values of some rows, whose classes are `y`, added up as clusters × classes."""
        cells = y if self.cells is None else self.cells[rows]
        return np.bincount(cells, values, self.sizes.size).reshape(self.sizes.shape).astype(float)


def clusters_of(y: Ints, groups: Ints | None, ordered: bool, log_densities: Floats) -> Clusters:
    classes = len(log_densities)
    likeness, companions = np.zeros((2, classes))
    if groups is None and not ordered:
        return Clusters(None, np.bincount(y, minlength=classes)[None], likeness, companions)
    groups = stretches(y, STRETCHES) if groups is None else groups
    for k in range(classes):
        rows = np.flatnonzero(y == k)
        if len(rows):
            members = np.bincount(groups[rows])
            companions[k] = members @ members / len(rows) - 1
            rows = rows[:: -(-len(rows) // LIKENESS_ROWS)]
            likeness[k] = _likeness(log_densities[:, rows], k, groups[rows])
    ranks = np.cumsum(np.bincount(groups) > 0) - 1
    count = min(int(ranks[-1]) + 1, MOST_CLUSTERS)
    cells = (ranks % count * classes).astype(np.int32)[groups] + y
    return Clusters(cells, np.bincount(cells, minlength=count * classes).reshape(count, classes), likeness, companions)


def _likeness(log_densities: Floats, k: int, groups: Ints) -> float:
    """The intraclass correlation of class k's margin over its nearest rival, as normal scores."""
    with np.errstate(invalid="ignore"):
        margins = log_densities[k] - np.delete(log_densities, k, axis=0).max(axis=0)
    known = ~np.isnan(margins)
    scores = normal_scores(margins[known])
    if not scores.any():
        return 0.0
    scores -= scores.mean()
    sizes, sums = np.bincount(groups[known]), np.bincount(groups[known], scores)
    pairs, squares = int(sizes @ (sizes - 1)), scores @ scores
    return float(np.clip((sums @ sums - squares) / pairs / (squares / len(scores)), 0, 1)) if pairs else 0.0


def share_bounds(means: Floats, rows: Floats, squares: Floats | None = None) -> Floats:
    """Lower and upper bounds (2 × …) on the mean of values from 0 to 1, given also the mean of their squares.

    One more row is imagined at 0 for the lower bound and at 1 for the upper, and a beta distribution is matched to
    the mean. For values that are all 0 or 1 this is exactly Clopper and Pearson's interval.
    """
    extra = np.array([[0.0], [1.0]])
    mean = (rows * means + extra) / (rows + 1)
    variance = ((rows * (means if squares is None else squares) + extra) / (rows + 1) - mean * mean) / (rows + 2)
    varies = (variance > 0) & (mean > 0) & (mean < 1)
    strength = np.where(varies, mean * (1 - mean), 2) / np.where(varies, variance, 1) - 1
    inner = np.where(varies, mean, 0.5)
    bounds = scipy.special.betaincinv(inner * strength, (1 - inner) * strength, np.array([[TAIL], [1 - TAIL]]))
    bounds = np.where(varies, bounds, mean)
    return np.array([np.minimum(bounds[0], means), np.maximum(bounds[1], means)])


def class_bounds(clusters: Clusters, sums: Floats, squares: Floats | None = None, inflation: float = 1) -> Floats:
    """`share_bounds` for each class, from sums of its rows' values (clusters × classes) and a factor on variances."""
    rows = clusters.sizes.sum(axis=0)
    means = sums.sum(axis=0) / np.maximum(rows, 1)
    squares = means if squares is None else squares
    bounds = share_bounds(means, rows / inflation, squares)
    if clusters.cells is None:
        return bounds
    count = np.count_nonzero(clusters.sizes, axis=0)
    freedom = np.maximum(count - 1, 1)
    # The design effect: how much more the mean varies from cluster to cluster than independent rows would let it.
    spread = rows * (squares - means * means)
    between = (_residuals(clusters, sums) ** 2).sum(axis=0) * count / freedom
    observed = np.maximum(between / np.where(spread > 1e-9, spread, np.inf), 1)
    # Korn and Graubard's allowance for having seen few clusters. One alone counts as one row.
    caution = np.where(count > 1, (scipy.special.stdtrit(freedom, TAIL) / scipy.special.ndtri(TAIL)) ** 2, np.inf)
    least = rows / (1 + clusters.companions)  # if each group were one row
    say = FEW_MISTAKES / (FEW_MISTAKES + rows * np.minimum(means, 1 - means))
    for _ in range(4):
        implied = 1 + say * clusters.companions * _bunching(clusters.likeness, bounds)
        effective = np.maximum(rows / np.maximum(observed, implied) / caution, least)
        bounds = share_bounds(means, effective / inflation, squares)
    return bounds


def _bunching(likeness: Floats, bounds: Floats) -> Floats:
    """The correlation of two rows' mistakes, if their scores are normal and a mistake is a score past a limit.

    Scores show that groups differ even where no row was misjudged. The rate is the least favourable within bounds.
    """
    rate = np.clip(np.clip(0.5, *bounds), 1e-12, 1 - 1e-12)
    apart = 2 * scipy.special.owens_t(scipy.special.ndtri(rate), np.sqrt((1 - likeness) / (1 + likeness)))
    correlation: Floats = 1 - apart / (rate * (1 - rate))
    return correlation


def _residuals(clusters: Clusters, sums: Floats) -> Floats:
    residuals: Floats = sums - clusters.sizes * (sums.sum(axis=0) / np.maximum(clusters.sizes.sum(axis=0), 1))
    return residuals


def combined_margins(clusters: Clusters, sums: Floats, margins: Floats) -> Floats:
    """The two margins of a sum over classes, from those of its terms (2 × classes), after Zou and Donner.

    Classes that go wrong in the same clusters widen it. None is trusted to offset another.
    """
    residuals = _residuals(clusters, sums)
    lengths = np.sqrt((residuals * residuals).sum(axis=0))
    residuals /= np.where(lengths > 1e-9, lengths, np.inf)
    correlations = np.maximum(residuals.T @ residuals, np.eye(len(lengths)))
    combined: Floats = np.sqrt(((margins @ correlations) * margins).sum(axis=1))
    return combined
