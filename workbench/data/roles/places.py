"""Telling a die's coordinates from measurements that are called X and Y."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from algorithms.base.arrays import Floats
from workbench.data.roles.looks import COUNTER_ROWS, SAMPLE_ROWS, Look, TableTraits
from workbench.data.vocabulary import (
    Hint,
    axis,
)
from workbench.units import is_unit


def coordinates(looks: Sequence[Look], table: TableTraits) -> list[Look]:
    """The two columns that give a die's place, if any do: whole numbers without a unit, which fill a grid."""
    numbers = [look for look in looks if look.column.numeric and look.present]
    named = [look for look in numbers if axis(look.column.name) and look.whole and not is_unit(look.column.unit)]
    pair = list({axis(look.column.name): look for look in named}.values())
    others = [look for look in numbers if look not in pair and look.hint == Hint.NONE]
    if len(pair) < 2 or all(look.has_classes(2) for look in others):
        return []
    if any(look.hint == Hint.POSITION for look in pair):
        return pair
    if not table.wafers and any(look.column.name.casefold() == "z" for look in others):
        return []
    x, y = (look.column.values[:SAMPLE_ROWS] for look in pair)
    known = (abs(x) < 32768) & (abs(y) < 32768)
    return pair if known.sum() >= 4 and _fills_grid(x[known], y[known], table) else []


def _fills_grid(x: Floats, y: Floats, table: TableTraits) -> bool:
    """Readings crowd in the middle, and meet the same values by chance. A prober visits each place once a wafer."""
    visits = np.unique(x + 1j * y, return_counts=True)[1]
    filled = len(visits) / (len(np.unique(x)) * len(np.unique(y)))
    flat = _is_flat(x) and _is_flat(y)
    if filled < 0.5:
        return table.wafers and flat and bool(max(np.ptp(x), np.ptp(y)) < 1000)
    moves = abs(np.diff(x + 1j * y))
    stepping = 0.6 * np.count_nonzero(moves) < np.count_nonzero(moves == 1) > len(moves) / 4
    evenly = len(visits) >= COUNTER_ROWS and visits.var() < 0.5 * visits.mean() - 0.3
    return bool(stepping or evenly or (table.production and flat))


def _is_flat(values: Floats) -> bool:
    """The kurtosis is 2 across a disc, 1.8 across a square and 3 for normal readings."""
    squares = (values - values.mean()) ** 2
    return bool(np.mean(squares**2) <= 2.3 * squares.mean() ** 2)
