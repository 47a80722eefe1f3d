"""A sum of trees that grows a few at a time. Each learns from some of the rows and features, drawn afresh."""

from __future__ import annotations

import math

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import row_blocks
from algorithms.base.monitor import Monitor
from algorithms.models.trees import Trees
from algorithms.sampling.sample import Sample
from algorithms.sampling.says import class_says

DEPTH = 4
NODES = 2**DEPTH - 1
FIRST_RATE, LAST_RATE, RISING = 0.06, 0.3, 120  # over so many trees: small steps suit noisy labels, which stop early
ROW_SHARE, MOST_DRAWN = 0.6, 5000
WORK_PER_CALL = 5e6  # which keeps Cancel prompt


class Boosting:
    """Gradient boosting of the log-loss, in which each class counts by its share of `weights`."""

    def __init__(self, sample: Sample, weights: Floats, monitor: Monitor) -> None:
        from algorithms.trees.binning import LEVELS, fill_levels

        # The rows give each feature its direction and its place, so that no sign or order of columns changes a draw.
        points = sample.points()
        seconds = points[np.arange(len(points)), (points != points[:, :1]).argmax(axis=1)]
        self._signs = np.where(seconds < points[:, 0], -1.0, 1.0)
        self._cuts, levels = np.empty((len(points), LEVELS - 1)), np.empty(points.shape, np.uint8)
        for some in row_blocks(len(points), len(sample), least=1):
            monitor.check()
            values = np.multiply(points[some], self._signs[some, None], order="C")
            fill_levels(values, np.sort(values), self._cuts[some], levels[some])
        self._order = np.array(sorted(range(len(levels)), key=lambda j: levels[j].tobytes()))
        self._levels, self._gains = levels[self._order], np.zeros(len(points))
        self._y, self._says, self._monitor = sample.y.astype(np.int64), class_says(sample, weights), monitor
        start = np.log(weights) - np.log(weights).mean()
        self._scores = np.tile(np.diff(start) if len(weights) == 2 else start, (len(sample), 1))
        self._random, self._grown = np.random.default_rng(0), 0

    @property
    def gains(self) -> Floats:
        """The fall in the loss that each feature has brought."""
        return self._gains[self._order.argsort()]

    def more(self, count: int) -> Trees:
        """The next trees."""
        from algorithms.trees.binning import LEVELS
        from algorithms.trees.growing import grow

        (n, rows), outputs = self._levels.shape, self._scores.shape[1]
        drawn, offered = min(math.ceil(ROW_SHARE * rows), MOST_DRAWN), min(math.ceil(math.sqrt(n)) + 1, n)
        splits, leaves = np.empty((count, NODES, 2), np.int64), np.empty((count, NODES + 1, outputs))
        masses = np.zeros((count, 2 * NODES + 1))
        rates = np.interp(self._grown + np.arange(count), [0, RISING], [FIRST_RATE, LAST_RATE])
        self._grown += count
        step = math.ceil(WORK_PER_CALL / ((rows + drawn * offered) * (outputs + DEPTH)))
        for start in range(0, count, step):
            self._monitor.check()
            own = slice(start, start + step)
            picks = self._some(rows, drawn, len(rates[own])), self._some(n, offered, len(rates[own]), NODES)
            found = splits[own], leaves[own], masses[own], self._gains
            grow(self._levels, self._y, self._says, self._scores, *picks, rates[own], *found)
        features, levels = self._order[splits[..., 0]], splits[..., 1]
        places, masses = _arranged(levels == LEVELS, self._signs[features] < 0, masses)
        each, inner = np.arange(count)[:, None], places[:, :NODES]
        cuts = self._cuts[features, levels % LEVELS] * self._signs[features]
        shares = masses[:, 2::2] / (masses[:, 1::2] + masses[:, 2::2])
        leaves = leaves if outputs == 1 else leaves[..., 1:] - leaves[..., :1]
        return Trees(features[each, inner], cuts[each, inner], shares, leaves[each, places[:, NODES:] - NODES])

    def _some(self, total: int, count: int, *shape: int) -> Ints:
        """For each entry of `shape`, `count` different numbers below `total`."""
        order = np.tile(self._random.permutation(total), 2)
        picks: Ints = order[self._random.integers(total, size=(*shape, 1)) + np.arange(count)]
        return picks


def _arranged(idle: Bools, mirrored: Bools, masses: Floats) -> tuple[Ints, Floats]:
    """For each node and leaf of the finished trees, the one that was grown for it, and the mass of its rows.

    An `idle` node sent every row left, so both its branches are that one. A `mirrored` node's change places.
    """
    for node in reversed(range(NODES)):
        masses[:, node] = masses[:, 2 * node + 1] + masses[:, 2 * node + 2]
    places, each = np.zeros(masses.shape, np.intp), np.arange(len(masses))
    for node in range(NODES):
        grown = places[:, node]
        parts, turned = ~idle[each, grown], mirrored[each, grown]
        places[:, 2 * node + 1] = 2 * grown + 1 + (parts & turned)
        places[:, 2 * node + 2] = 2 * grown + 1 + (parts & ~turned)
    return places, masses[each[:, None], places]
