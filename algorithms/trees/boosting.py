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
FIRST_RATE, LAST_RATE, RISING = 0.06, 0.3, 120  # small steps suit noisy labels, which stop early
ROW_SHARE, MOST_DRAWN = 0.6, 5000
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
        self._random, self._grown = np.random.default_rng(0), 0
        self.gains = np.zeros(len(points))  # the fall in the loss that each feature has brought

    def more(self, count: int) -> Trees:
        """The next trees."""
        from algorithms.trees.growing import LEVELS, grow

        (n, rows), outputs, nodes = self._levels.shape, self._scores.shape[1], 2**DEPTH - 1
        drawn, offered = min(math.ceil(ROW_SHARE * rows), MOST_DRAWN), min(math.ceil(math.sqrt(n)) + 1, n)
        splits, leaves = np.empty((count, nodes, 2), np.int64), np.empty((count, nodes + 1, outputs))
        masses = np.zeros((count, 2 * nodes + 1))
        rates = np.interp(self._grown + np.arange(count), [0, RISING], [FIRST_RATE, LAST_RATE])
        self._grown += count
        step = math.ceil(WORK_PER_CALL / ((rows + drawn * offered) * (outputs + DEPTH)))
        for start in range(0, count, step):
            self._monitor.check()
            own = slice(start, start + step)
            size = len(splits[own])
            picks = self._some(rows, drawn, size), self._some(n, offered, size, nodes)
            found = splits[own], leaves[own], masses[own], self.gains
            grow(self._levels, self._y, self._says, self._scores, *picks, rates[own], *found)
        _complete(splits, leaves, masses, LEVELS)
        shares = masses[:, 2::2] / (masses[:, 1::2] + masses[:, 2::2])
        features, levels = splits[..., 0], splits[..., 1] % LEVELS
        leaves = leaves if outputs == 1 else leaves[..., 1:] - leaves[..., :1]
        return Trees(features, self._cuts[features, levels], shares, leaves)

    def _some(self, total: int, count: int, *shape: int) -> Ints:
        """For each entry of `shape`, `count` different numbers below `total`."""
        order = np.tile(self._random.permutation(total), 2)
        return order[self._random.integers(total, size=(*shape, 1)) + np.arange(count)]


def _complete(splits: Ints, leaves: Floats, masses: Floats, no_level: int) -> None:
    """Sums the masses upward. A node that parts nothing sent its rows left, so its right becomes a copy of that."""
    nodes = splits.shape[1]
    for node in reversed(range(nodes)):
        masses[:, node] = masses[:, 2 * node + 1] + masses[:, 2 * node + 2]
        idle = splits[:, node, 1] == no_level
        left, right, width = 2 * node + 1, 2 * node + 2, 1
        while left < nodes:
            splits[idle, right : right + width] = splits[idle, left : left + width]
            masses[idle, right : right + width] = masses[idle, left : left + width]
            left, right, width = 2 * left + 1, 2 * right + 1, 2 * width
        for own, first in ((leaves, nodes), (masses, 0)):
            own[idle, right - first : right - first + width] = own[idle, left - first : left - first + width]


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
