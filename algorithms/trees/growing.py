"""The compiled growth of one tree after another. Import it on first use, since Numba is slow to load."""

from __future__ import annotations

import math

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.compiling import compiled
from algorithms.trees.binning import LEVELS

RESTRAINT = 1.0  # added to the curvature of each leaf, so that a few rows move it little
TIE = 1e-9  # a split must gain this share more than an earlier one, so that rounding never chooses


@compiled
def grow(
    levels: Ints,
    y: Ints,
    says: Floats,
    scores: Floats,
    drawn: Ints,
    offered: Ints,
    rates: Floats,
    splits: Ints,
    leaves: Floats,
    masses: Floats,
    gains: Floats,
) -> None:
    """Each tree takes one Newton step on the log-loss, which is added to `scores` (rows × outputs).

    `levels` is features × rows. Two classes have one output, the second's log-odds. Tree t learns from the rows
    `drawn[t]`, and each of its nodes from the features `offered[t, node]`. It fills `splits` (trees × nodes × feature
    and level) and `leaves` (trees × leaves × outputs), and adds to the `masses` of the rows in each leaf and to each
    feature's `gains`. A node that parts nothing gets the level LEVELS.
    """
    outputs, nodes, count = scores.shape[1], splits.shape[1], drawn.shape[1]
    pulls, curvatures = np.empty((count, outputs + 1)), np.empty((count, outputs))
    order, starts, stops = (
        np.empty(count, np.int64),
        np.zeros(2 * nodes + 1, np.int64),
        np.zeros(2 * nodes + 1, np.int64),
    )
    sums, total, below = np.zeros((LEVELS, outputs + 1)), np.empty(outputs + 1), np.empty(outputs + 1)
    for t in range(len(drawn)):
        rows = drawn[t]
        _slopes(scores, y, says, rows, pulls, curvatures)
        for i in range(count):
            order[i] = i
        stops[0] = count
        for node in range(nodes):
            own, best, feature, cut = order[starts[node] : stops[node]], TIE, 0, LEVELS
            for j in offered[t, node]:
                gain, level = _best_cut(levels[j], rows, own, pulls, sums, total, below)
                if gain > best * (1 + TIE):
                    best, feature, cut = gain, j, level
            splits[t, node, 0], splits[t, node, 1] = feature, cut
            gains[feature] += best
            low = 0
            for place in range(len(own)):
                i = own[place]
                own[place], own[low] = own[low], i
                low += levels[feature, rows[i]] <= cut
            starts[2 * node + 1], stops[2 * node + 2] = starts[node], stops[node]
            stops[2 * node + 1] = starts[2 * node + 2] = starts[node] + low
        for leaf in range(nodes + 1):
            for k in range(outputs):
                pull, curvature = 0.0, RESTRAINT
                for i in order[starts[nodes + leaf] : stops[nodes + leaf]]:
                    pull, curvature = pull + pulls[i, k], curvature + curvatures[i, k]
                leaves[t, leaf, k] = rates[t] * pull / curvature
        _add_tree(levels, says, splits[t], leaves[t], masses[t], scores)


@compiled
def _add_tree(levels: Ints, says: Floats, splits: Ints, leaves: Floats, masses: Floats, scores: Floats) -> None:
    for row in range(len(says)):
        node = 0
        while node < len(splits):
            node = 2 * node + 1 + (levels[splits[node, 0], row] > splits[node, 1])
        masses[node] += says[row]
        for k in range(scores.shape[1]):
            scores[row, k] += leaves[node - len(splits), k]


@compiled
def _slopes(scores: Floats, y: Ints, says: Floats, rows: Ints, pulls: Floats, curvatures: Floats) -> None:
    """The log-loss's downhill slopes and its curvatures. The last column of `pulls` is their mean curvature."""
    outputs = scores.shape[1]
    first = 1 if outputs == 1 else 0
    for i in range(len(rows)):
        row, total, mean = rows[i], float(first), 0.0
        for k in range(outputs):
            pulls[i, k] = math.exp(scores[row, k])
            total += pulls[i, k]
        for k in range(outputs):
            share = pulls[i, k] / total
            pulls[i, k] = says[row] * ((y[row] == k + first) - share)
            curvatures[i, k] = says[row] * share * (1 - share)
            mean += curvatures[i, k] / outputs
        pulls[i, outputs] = mean


@compiled
def _best_cut(
    levels: Ints, rows: Ints, own: Ints, pulls: Floats, sums: Floats, total: Floats, below: Floats
) -> tuple[float, int]:
    """The gain of the best cut in one feature, and its level. `sums` is given and left as zeros."""
    last, lowest, highest = len(total) - 1, LEVELS, -1
    for i in own:
        level = int(levels[rows[i]])
        lowest, highest = min(lowest, level), max(highest, level)
        if last == 1:  # much faster than a loop of two
            sums[level, 0] += pulls[i, 0]
            sums[level, 1] += pulls[i, 1]
        else:
            for k in range(last + 1):
                sums[level, k] += pulls[i, k]
    whole = 0.0
    for k in range(last + 1):
        total[k] = below[k] = 0.0
        for level in range(lowest, highest + 1):
            total[k] += sums[level, k]
        whole += total[k] * total[k] * (k < last)
    whole /= total[last] + RESTRAINT
    best, start, stop, previous = 0.0, 0, 0, -1
    for level in range(lowest, highest + 1):
        if sums[level, last] > 0 and previous >= 0:
            low = high = 0.0
            for k in range(last):
                low, high = low + below[k] * below[k], high + (total[k] - below[k]) * (total[k] - below[k])
            gain = low / (below[last] + RESTRAINT) + high / (total[last] - below[last] + RESTRAINT) - whole
            if gain > best * (1 + TIE):
                best, start, stop = gain, previous, level
        previous = level if sums[level, last] > 0 else previous
        for k in range(last + 1):
            below[k] += sums[level, k]
            sums[level, k] = 0.0
    return best, (start + stop - 1) // 2  # midway through any levels that no row has
