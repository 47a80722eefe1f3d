"""How held-out rows depend on one another: the batches or stretches whose rows tend to go wrong together."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import scipy

from algorithms.base.arrays import Floats, Ints
from algorithms.policy import Evidence
from algorithms.sampling.folds import stretches
from algorithms.sampling.scoring import normal_scores
from algorithms.sampling.twins import run_weights

MOST_CLUSTERS = 512  # more groups than this are pooled: unions of independent groups are still independent
STRETCHES = 20
SCORED_ROWS = 10_000  # per class
FALSE_DRIFT = 0.03  # the chance that the stretches of independent rows are taken to differ


@dataclass(frozen=True, eq=False)
class Margins:
    """For some rows of one class, how far the log-density of that class lies above that of its nearest rival."""

    values: Floats
    rivals: Ints
    spreads: Floats  # of the values, under the rule that judged each row
    likeness: float  # the correlation between the values of two rows of one cluster
    chance: float  # that independent rows would differ as much from cluster to cluster

    @staticmethod
    def of(k: int, log_densities: Floats, clusters: Ints, folds: Ints) -> Margins:
        others = np.where(np.arange(len(log_densities))[:, None] == k, -np.inf, log_densities)
        with np.errstate(invalid="ignore"):
            values = log_densities[k] - others.max(axis=0)
        known = ~np.isnan(values)
        values, clusters, folds = values[known].clip(-1e100, 1e100), clusters[known], folds[known]
        # Each fold's rule has a scale of its own, which must not pass for a difference between its clusters.
        if 2 * len(np.unique(folds)) > len(np.unique(clusters)):
            folds = np.zeros_like(folds)
        scores, spreads = np.zeros((2, len(values)))
        for fold in np.unique(folds):
            own = folds == fold
            scores[own] = normal_scores(values[own])
            spreads[own] = np.ptp(np.quantile(values[own], [0.16, 0.84])) / 2
        return Margins(values, others.argmax(axis=0)[known], spreads, *_variance_split(scores, clusters, folds))


@dataclass(frozen=True, eq=False)
class Clusters:
    """Sets of rows that may be alike within, but are independent of one another. Sizes count parts, not rows."""

    cells: Ints | None  # cluster × classes + class, for each row; None if the parts are independent
    sizes: Floats  # clusters × classes
    companions: Floats  # classes: how many others of its class share a part's group, on average
    margins: tuple[Margins, ...] = ()  # per class
    weights: Floats | None = None  # each row's share of its part
    mixed: bool = False  # the classes come mixed, so the clusters also show how their rates vary

    def sums(self, rows: Ints, y: Ints, values: Floats | None = None) -> Floats:
        """The values (by default 1) of some rows, whose classes are `y`, added up as clusters × classes."""
        if self.weights is not None:
            values = self.weights[rows] * (1 if values is None else values)
        cells = y if self.cells is None else self.cells[rows]
        return np.bincount(cells, values, self.sizes.size).reshape(self.sizes.shape).astype(float)


def clusters_of(
    y: Ints, evidence: Evidence, groups: Ints | None, ordered: bool, firsts: Ints | None, folds: Ints | None
) -> Clusters:
    """The groups; or else stretches of the rows, if they show a drift. `firsts` gives each row its part's first row."""
    classes = len(evidence.log_densities)
    weights = None if firsts is None else run_weights(firsts)
    totals = np.bincount(y, weights, classes).astype(float)
    independent = Clusters(None, totals[None], np.zeros(classes), weights=weights)
    if groups is None and not ordered:
        return independent
    mixed = np.count_nonzero(np.diff(y)) >= 2 * classes
    codes = groups if groups is not None else stretches(np.zeros_like(y) if mixed else y, STRETCHES)
    leading = np.ones(len(y), bool)
    if firsts is not None:
        codes = codes[firsts]
        leading[:] = False
        leading[np.unique(firsts * classes + y, return_index=True)[1]] = True
    companions, margins = np.zeros(classes), []
    for k in range(classes):
        rows = np.flatnonzero((y == k) & leading)
        members = np.bincount(codes[rows])
        companions[k] = max(int(members @ members) / max(len(rows), 1) - 1, 0)
        rows = rows[:: 1 + len(rows) // SCORED_ROWS]
        judges = np.zeros(len(rows), np.intp) if folds is None else folds[rows]
        margins.append(Margins.of(k, evidence.log_densities[:, rows], codes[rows], judges))
    ranks = np.cumsum(np.bincount(codes) > 0) - 1
    count = min(int(ranks[-1]) + 1, MOST_CLUSTERS)
    cells = (ranks % count * classes).astype(np.int32)[codes] + y
    sizes = np.bincount(cells, weights, count * classes).reshape(count, classes).astype(float)
    clusters = Clusters(cells, sizes, companions, tuple(margins), weights, bool(mixed))
    return clusters if groups is not None or _shows_drift(clusters, y, evidence) else independent


def _shows_drift(clusters: Clusters, y: Ints, evidence: Evidence) -> bool:
    """Whether stretches differ in their scores, their shares of the classes, or the rows that the rule cannot judge."""
    stopped = np.flatnonzero(evidence.missing | evidence.untypical.all(axis=0))
    stops = clusters.sums(stopped, y[stopped]).sum(axis=1)
    chances = [margins.chance for margins in clusters.margins]
    chances.append(_chi_squared_p(np.column_stack([stops, clusters.sizes.sum(axis=1) - stops])))
    if clusters.mixed:
        chances.append(_chi_squared_p(clusters.sizes))
    return min(chances) < FALSE_DRIFT / len(chances)


def _chi_squared_p(table: Floats) -> float:
    """The p-value of Pearson's χ² test that a table's rows are alike."""
    table = table[table.sum(axis=1) > 1e-9][:, table.sum(axis=0) > 1e-9]
    if min(table.shape) < 2:
        return 1.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    freedom = math.prod(size - 1 for size in table.shape)
    return float(scipy.special.chdtrc(freedom, ((table - expected) ** 2 / expected).sum()))


def _variance_split(scores: Floats, clusters: Ints, folds: Ints) -> tuple[float, float]:
    """The intraclass correlation and its p-value, by analysis of variance of clusters within folds."""
    if not scores.any():
        return 0.0, 1.0
    cells = np.unique(clusters * (int(folds.max()) + 2) + folds + 1, return_inverse=True)[1]
    sizes, rules = np.bincount(cells), len(np.unique(folds))
    scores = scores - (np.bincount(folds + 1, scores) / np.maximum(np.bincount(folds + 1), 1))[folds + 1]
    between = float((np.bincount(cells, scores) ** 2 / sizes).sum())
    freedom_between, freedom_within = len(sizes) - rules, len(scores) - len(sizes)
    if freedom_between < 1 or freedom_within < 1:
        return 0.0, 1.0
    within = max(float(scores @ scores) - between, 1e-12 * between) / freedom_within
    ratio = between / freedom_between / within if within else 0.0
    likeness = max(ratio - 1, 0) / (max(ratio - 1, 0) + len(scores) / len(sizes))
    return likeness, float(scipy.special.fdtrc(freedom_between, freedom_within, ratio))
