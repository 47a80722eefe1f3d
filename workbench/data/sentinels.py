"""Numbers that instruments write in place of a reading."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from algorithms.blocks import BLOCK_VALUES, parallel_map
from algorithms.monitor import Monitor
from algorithms.phrases import counted, listed
from workbench.data.dataset import Column, Dataset, number_text
from workbench.data.numbers import NumberStyle
from workbench.data.vocabulary import hint

# SCPI's overload and not-a-number, the meters' 1e38, netCDF's fill value, and the largest floats.
_OVERLOADS = (9.9e37, 9.91e37, 9.99999e37, 1e38, 9.96921e36, 3.402823e38, 9.9e99, 9.99999e99, 1e99, 1.797693e308)
# These count only where they stand far from every reading of the column.
_NINES = frozenset(
    [-999, -999.25, -999.9, -999.99, -7999, -32768]
    + [
        sign * float("9" * whole + "." + "9" * fraction)
        for sign in (1, -1)
        for whole in range(4, 10)
        for fraction in range(5)
    ]
)


def without_sentinels(dataset: Dataset, missing: Sequence[str] | None, monitor: Monitor) -> Dataset:
    """Turn them into gaps, with a note. `missing` replaces the usual ones. It writes into the columns' arrays."""
    given = None if missing is None else [value for cell in missing if (value := NumberStyle().parse(cell)) is not None]
    cleared = parallel_map(partial(_cleared, given=given), dataset.columns, monitor, alone=dataset.rows < BLOCK_VALUES)
    found = dict[float, dict[str, int]]()
    for column, counts in cleared:
        for value, count in counts.items():
            found.setdefault(value, {})[column.name] = count
    notes = [
        f"{number_text(value)} in {listed(list(counts))} was read as missing ({counted(sum(counts.values()), 'cell')})."
        for value, counts in found.items()
    ]
    return replace(dataset, columns=tuple(column for column, _ in cleared), notes=(*dataset.notes, *notes))


def _cleared(column: Column, given: list[float] | None) -> tuple[Column, dict[float, int]]:
    """Also how many cells held each sentinel."""
    counts: dict[float, int] = {}
    # Part number 9999 is a part like any other.
    nines = frozenset() if hint(column.name, column.unit).names_things else _NINES
    while column.numeric and (value := _sentinel(column.values, given, nines)) is not None:
        cells = column.values == value
        counts[value] = int(np.count_nonzero(cells))
        values = column.values if column.values.flags.writeable else column.values.copy()
        values[cells] = math.nan
        column = replace(column, values=values)
        if column.spelling:
            column.spelling.values[cells] = -1
    return column, counts


def _sentinel(values: NDArray[np.float64], given: list[float] | None, nines: frozenset[float]) -> float | None:
    low, high = float(np.fmin.reduce(values, initial=math.nan)), float(np.fmax.reduce(values, initial=math.nan))
    for value in (low, high):
        if math.isinf(value) or (given is None and (_is_overload(value) or (value in nines and _apart(values, value)))):
            return value
    return next((value for value in given or () if low <= value <= high and (values == value).any()), None)


def _is_overload(value: float) -> bool:
    return any(math.isclose(abs(value), overload, rel_tol=1e-6) for overload in _OVERLOADS)


def _apart(values: NDArray[np.float64], value: float) -> bool:
    others = values[np.isfinite(values)]
    others = others[~np.isin(others, list(_NINES)) & (np.abs(others) < 1e36)]
    if not len(others):
        return value < 0
    low, high = float(others.min()), float(others.max())
    if value < 0 <= low:
        return True
    return min(abs(value - low), abs(value - high)) > max(high - low, abs(value) / 2) and not low < value < high
