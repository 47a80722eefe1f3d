"""Binning features into the few levels that trees cut between. Import it on first use, since Numba is slow to load."""

from __future__ import annotations

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.compiling import compiled

LEVELS = 64  # a power of two
NEARLY_HALF = 0.4987  # of the way between two readings: no count or rounded reading falls on a cut, in any units
MARKS = (
    1 - np.cos(np.pi * np.arange(1, LEVELS) / LEVELS)
) / 2  # closer together in the tails, where limits tend to lie


@compiled
def fill_levels(values: Floats, ordered: Floats, cuts: Floats, levels: Ints) -> None:
    """Fill each feature's LEVELS − 1 rising `cuts`, and its `levels`: how many cuts lie under each value.

    `values` is features × rows, and `ordered` has each feature sorted. With few distinct values, the last cut repeats.
    """
    below = np.empty(LEVELS - 1)
    for j in range(len(values)):
        own, places = ordered[j], _places(ordered[j])
        cuts[j], below[:] = own[0], np.inf
        for level in range(len(places)):
            below[level] = own[places[level]]
            cuts[j, level:] = below[level] + NEARLY_HALF * (own[places[level] + 1] - below[level])
        for row in range(values.shape[1]):
            level, step = 0, LEVELS // 2
            while step:  # a bisection with no branch to mispredict, which is five times as fast
                level += step * (below[level + step - 1] < values[j, row])
                step //= 2
            levels[j, row] = level


@compiled
def _places(ordered: Floats) -> Ints:
    """The places in a sorted feature after which it is cut, spaced both by rows and by distinct values."""
    steps = np.flatnonzero(ordered[1:] != ordered[:-1])
    if len(steps) < LEVELS:
        return steps
    ranks = (steps + 1 + np.arange(1, len(steps) + 1) * (len(ordered) / (len(steps) + 1))) / (2 * len(ordered))
    chosen = np.zeros(len(steps), np.bool_)
    chosen[np.searchsorted(ranks[:-1], MARKS)] = True
    places: Ints = steps[chosen]
    return places
