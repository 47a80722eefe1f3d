"""Finding the numbers that instruments write in place of a reading."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from algorithms.base.blocks import BLOCK_VALUES, parallel_map
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted, listed
from workbench.data.dataset import Column, Dataset, number_text
from workbench.data.missing_codes import with_codes
from workbench.data.numbers import NumberStyle
from workbench.data.vocabulary import hint

# SCPI's overload, and those of other meters.
_OVERLOADS = (9.9e37, 9.99999e37, 1e38, 9.9e99, 9.99999e99, 1e99)
# SCPI's not-a-number, netCDF's fill value, and the largest floats.
_FILLS = (9.91e37, 9.96921e36, 3.402823e38, 1.797693e308)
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
# -200, -99, -99.9 and 888. Not 0, 1000 or 4095, which a dead or saturated part does read.
_CODE_LIKE = re.compile(r"-[1-9]00+|-99(?:\.9+)?|-?([1-9])\1\1+(?:\.\1+)?")


@dataclass
class _Cleared:
    """A column, its lowest and highest reading, and how many cells held each sentinel."""

    column: Column
    ends: tuple[float, float]
    counts: dict[float, int]
    beyond: int = 0  # cells over or under range

    def set_beyond(self, value: float) -> None:
        """An overload code becomes infinity, which keeps its side."""
        values = self.column.values if self.column.values.flags.writeable else self.column.values.copy()
        cells = values == value
        values[cells], self.beyond = math.copysign(math.inf, value), self.beyond + int(np.count_nonzero(cells))
        self.column = replace(self.column, values=values)
        self.ends = _ends(values)

    def clear(self, value: float) -> None:
        column = self.column
        cells = column.values == value
        if count := int(np.count_nonzero(cells)):
            self.counts[value] = count
        if math.isinf(value) or _is_among(value, _OVERLOADS + _FILLS):
            values = column.values if column.values.flags.writeable else column.values.copy()
            values[cells] = math.nan
            if column.spelling:
                column.spelling.values[cells] = -1
            self.column = replace(column, values=values)
        else:
            self.column = with_codes(column, [value], in_place=True)
        self.ends = _ends(self.column.values)


def without_sentinels(
    dataset: Dataset,
    missing: Sequence[str] | None,
    monitor: Monitor,
    known: Mapping[str, Sequence[float]] | None = None,
) -> Dataset:
    """The data set with its sentinel values turned into gaps, and a note on each. It writes into the columns' arrays.

    `missing` replaces the usual ones. `known` has the codes that earlier rows of the file showed, by column.
    """
    given = None if missing is None else [value for cell in missing if (value := NumberStyle().parse(cell)) is not None]
    numeric = [column for column in dataset.columns if column.numeric]
    of_curves = {name: _codes_of_curve(samples, given) for name, samples in dataset.curves.items()}
    cleared = parallel_map(
        lambda column: _cleared(column, given, (*(known or {}).get(column.name, ()), *of_curves.get(column.curve, ()))),
        numeric,
        monitor,
        alone=dataset.rows < BLOCK_VALUES,
    )
    if given is None:
        _clear_shared_codes([each for each in cleared if _is_measured(each.column)], monitor)
    found = dict[float, Counter[str]]()
    for each in cleared:
        for value, count in each.counts.items():
            found.setdefault(value, Counter())[each.column.title] += count
    notes = [
        f"{number_text(value)} in {listed(list(counts))} was read as missing"
        + (f" ({counted(sum(counts.values()), 'cell')})." if known is None else ".")
        for value, counts in found.items()
    ]
    if beyond := {
        each.column.name: each.beyond for each in cleared if each.beyond and np.isinf(each.column.values).any()
    }:
        cells = f" ({counted(sum(beyond.values()), 'cell')})" if known is None else ""
        notes.append(
            f"Readings of {listed(list(beyond))} lie over or under range{cells}. They count, but not in means."
        )
    changed = {old: new.column for old, new in zip(numeric, cleared, strict=True)}
    columns = tuple(changed.get(column, column) for column in dataset.columns)
    read_as = dataset.read_as.but(missing=None if missing is None else tuple(missing))
    return replace(dataset, columns=columns, notes=(*dataset.notes, *notes), read_as=read_as)


def _is_measured(column: Column) -> bool:
    """Part number 9999 is a part like any other, and one sample says nothing of its curve's range."""
    return not (column.curve or hint(column.name, column.unit).names_things)


def _codes_of_curve(samples: Sequence[Column], given: list[float] | None) -> tuple[float, ...]:
    """The codes that stand apart from the whole curve, which is judged by each sample's ends and first rows."""
    pooled = np.concatenate([part for each in samples for part in (_ends(each.values), each.values[:100])])
    return _cleared(Column("", pooled), given, ()).column.missing_codes


def _cleared(column: Column, given: list[float] | None, known: Sequence[float]) -> _Cleared:
    cleared = _Cleared(column, _ends(column.values, finite=False), {})
    if not all(map(math.isfinite, cleared.ends)):
        cleared.ends, cleared.beyond = _ends(column.values), int(np.count_nonzero(np.isinf(column.values)))
    for code in (*known, *(given or ())):
        cleared.clear(code)
    nines = _NINES if _is_measured(column) else frozenset()

    def is_sentinel(value: float) -> bool:
        is_gap = _is_among(value, _FILLS) or (value in nines and _apart(cleared.column.values, value))
        return (given is None and is_gap) or _is_among(value, _OVERLOADS)

    while (value := next(filter(is_sentinel, cleared.ends), None)) is not None:
        (cleared.set_beyond if _is_among(value, _OVERLOADS) else cleared.clear)(value)
    return cleared


def _ends(values: NDArray[np.float64], finite: bool = True) -> tuple[float, float]:
    ends = float(np.fmin.reduce(values, initial=math.nan)), float(np.fmax.reduce(values, initial=math.nan))
    return _ends(values[np.isfinite(values)]) if finite and any(map(math.isinf, ends)) else ends


def _is_among(value: float, codes: Sequence[float]) -> bool:
    return abs(value) > 1e36 and any(math.isclose(abs(value), code, rel_tol=1e-6) for code in codes)


def _apart(values: NDArray[np.float64], value: float) -> bool:
    others = values[np.isfinite(values)]
    others = others[~np.isin(others, list(_NINES)) & (np.abs(others) < 1e36)]
    return _stands_apart(value, *_ends(others))


def _stands_apart(value: float, low: float, high: float) -> bool:
    """From readings between `low` and `high`, which are NaN if there are none."""
    return value < 0 if math.isnan(low) else value < 0 <= low or _is_far(value, low, high)


def _is_far(value: float, low: float, high: float) -> bool:
    return max(low - value, value - high) > max(high - low, abs(value) / 2)


def _clear_shared_codes(columns: Sequence[_Cleared], monitor: Monitor) -> None:
    """Any other code shows by being the very same outlier in several columns."""
    tried = set[float]()
    while True:
        ends = Counter(value for each in columns for value in set(each.ends) - tried)
        shared = [value for value, count in ends.items() if count > 1 and _may_be_code(value)]
        if not shared:
            return
        tried.update(shared)
        for value in shared:
            monitor.check()
            for each in _holding_code(value, [each for each in columns if value in each.ends]):
                each.clear(value)


def _may_be_code(value: float) -> bool:
    return (value < 0 and value.is_integer()) or bool(_CODE_LIKE.fullmatch(number_text(value)))


def _holding_code(value: float, columns: Sequence[_Cleared]) -> list[_Cleared]:
    """Of the columns whose readings end in this value, those in which it is no reading."""
    rests = [(each, *_ends(each.column.values[each.column.values != value])) for each in columns]
    if _CODE_LIKE.fullmatch(number_text(value)):
        apart = [(each, low, high) for each, low, high in rests if _stands_apart(value, low, high)]
        # Below levels in dB, -200 is the floor. Beside one other value, it is a setting.
        proven = sum(low < high and high > 0 for _, low, high in apart) > 1
    else:
        # Like channels do share a rail such as -10 V, so it takes unlike quantities.
        far = [(each, low, high) for each, low, high in rests if 0 < low < high and _is_far(value, low, high)]
        units, sizes = {each.column.unit for each, _, _ in far} - {""}, [high for _, _, high in far]
        stated = all(each.column.unit for each, _, _ in far)
        proven = len(units) > 1 if stated else max(sizes) > 10 * min(sizes)
        apart = [
            (each, low, high) for each, low, high in rests if low < high and (low > 0 or _is_far(value, low, high))
        ]
    return [each for each, _, _ in apart] if proven and 2 * len(apart) > len(columns) else []
