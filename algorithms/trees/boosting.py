"""A sum of trees that grows a few at a time. Each learns from some of the rows and features, drawn afresh."""

from __future__ import annotations

import math

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor
from algorithms.models.trees import Trees
from algorithms.sampling.sample import Sample
from algorithms.sampling.says import class_says

DEPTH = 4
RATE = 0.15
ROW_SHARE, MOST_DRAWN = 0.6, 5000
OFFERED = 1.0  # times the root of the number of features
NEARLY_HALF = 0.4987  # of the way between two readings: no count or rounded reading falls on a cut, in any units
WORK_PER_CALL = 5e6  # which keeps Cancel prompt


class Boosting:
    """Gradient boosting of the log-loss, in which each class counts by its share of `weights`."""

    def __init__(self, sample: Sample, weights: Floats, monitor: Monitor) -> None:
        from algorithms.trees.growing import LEVELS

        points = sample.points()
        self._cuts = np.array([_cuts(values, LEVELS) for values in points])
        self._levels = np.array([own.searchsorted(x) for own, x in zip(self._cuts, points, strict=True)], np.uint8)
        self._y, self._says, self._monitor = sample.y.astype(np.int64), class_says(sample, weights), monitor
        start = np.log(weights) - np.log(weights).mean()
        self._scores = np.tile(np.diff(start) if len(weights) == 2 else start, (len(sample), 1))
        self._random = np.random.default_rng(0)
        self.gains = np.zeros(len(points))  # the fall in the loss that each feature has brought

    def more(self, count: int) -> Trees:
        """The next trees."""
        from algorithms.trees.growing import LEVELS, grow

        (n, rows), outputs, nodes = self._levels.shape, self._scores.shape[1], 2**DEPTH - 1
        drawn, offered = min(math.ceil(ROW_SHARE * rows), MOST_DRAWN), min(math.ceil(OFFERED * math.sqrt(n)) + 1, n)
        splits, leaves = np.empty((count, nodes, 2), np.int64), np.empty((count, nodes + 1, outputs))
        masses = np.zeros((count, 2 * nodes + 1))
        step = math.ceil(WORK_PER_CALL / ((rows + drawn * offered) * (outputs + DEPTH)))
        for start in range(0, count, step):
            self._monitor.check()
            own = slice(start, start + step)
            size = len(splits[own])
            picks = self._some(rows, drawn, size), self._some(n, offered, size, nodes)
            found = splits[own], leaves[own], masses[own], self.gains
            grow(self._levels, self._y, self._says, self._scores, *picks, RATE, *found)
        for node in reversed(range(nodes)):
            masses[:, node] = masses[:, 2 * node + 1] + masses[:, 2 * node + 2]
            idle = splits[:, node, 1] == LEVELS
            # A node that parts nothing has sent its rows to the left. Its right becomes a copy of that.
            left, right, width = 2 * node + 1, 2 * node + 2, 1
            while left < nodes:
                splits[idle, right : right + width] = splits[idle, left : left + width]
                masses[idle, right : right + width] = masses[idle, left : left + width]
                left, right, width = 2 * left + 1, 2 * right + 1, 2 * width
            for own, first in ((leaves, nodes), (masses, 0)):
                own[idle, right - first : right - first + width] = own[idle, left - first : left - first + width]
        shares = masses[:, 2::2] / (masses[:, 1::2] + masses[:, 2::2] + 1e-300)
        features, levels = splits[..., 0], splits[..., 1] % LEVELS
        leaves = leaves if outputs == 1 else leaves[..., 1:] - leaves[..., :1]
        return Trees(features, self._cuts[features, levels], shares, leaves)

    def _some(self, total: int, count: int, *shape: int) -> Ints:
        """For each entry of `shape`, `count` different numbers below `total`."""
        order = np.tile(self._random.permutation(total), 2)
        return order[self._random.integers(total, size=(*shape, 1)) + np.arange(count)]


def joined(parts: list[Trees]) -> Trees:
    return Trees(*(np.concatenate(arrays) for arrays in zip(*(vars(part).values() for part in parts), strict=True)))


def _cuts(values: Floats, levels: int) -> Floats:
    """`levels` − 1 rising cuts, of which the last may be repeated. They are spaced by rows and by distinct values."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) == 1:
        return np.full(levels - 1, distinct[0])
    gaps = np.arange(len(distinct) - 1)
    if len(distinct) > levels:
        # Closer together in the tails, where limits tend to lie.
        ranks = np.cumsum(counts + len(values) / len(distinct))[:-1] / (2 * len(values))
        marks = (1 - np.cos(np.pi * np.arange(1, levels) / levels)) / 2
        gaps = np.unique(np.minimum(ranks.searchsorted(marks), gaps[-1]))
    gaps = gaps[np.minimum(np.arange(levels - 1), len(gaps) - 1)]
    cuts: Floats = distinct[gaps] + NEARLY_HALF * (distinct[gaps + 1] - distinct[gaps])
    return cuts
