"""Spec limits that stand in columns beside their measurement: Vout, Vout LSL, Vout USL."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Floats
from workbench.data.dataset import Column, Dataset
from workbench.data.options import ReadOptions
from workbench.data.spec_limits import SpecLimits
from workbench.data.vocabulary import Hint, LimitName, hint, limit_name, names_nominal, squeezed
from workbench.units import conversion, converts

_MOST_SETTINGS = 12  # limits change with the product or the program; a measured minimum changes with each part


def with_limit_columns(dataset: Dataset, options: ReadOptions) -> Dataset:
    """The data set with `limits` on each measurement that has such columns. They stay in the table."""
    columns = list(dataset.columns)
    names = {at: name for at, column in enumerate(columns) if (name := _limit(column))}
    if not names or dataset.read_as.pivot:
        return dataset
    readings = {squeezed(column.name): at for at, column in enumerate(columns) if at not in names and _measured(column)}
    places, found = sorted(readings.values()), dict[int, Floats]()
    # If none stands before the first measurement and one after the last, limits follow their measurements.
    follow = bool(places) and places[0] < min(names) and places[-1] < max(names)
    for at, name in names.items():
        after = bisect(places, at)
        near = places[max(after - 1, 0) : after + (not follow)]
        is_bare = not name.stem or (name.stem.isdigit() and name.stem not in readings)  # a second LSL is LSL_2
        owner = _nearest(columns, near, at, name.side) if is_bare else readings.get(name.stem)
        if owner is None:
            continue
        limit, unit = columns[at], columns[owner].unit
        if not (limit.unit and unit) or converts(limit.unit, unit):
            sides = found.setdefault(owner, np.full((2, dataset.rows), np.nan))
            sides[name.side] = conversion(limit.unit or unit, unit or limit.unit)(limit.values)
    for owner, sides in found.items():
        columns[owner] = replace(columns[owner], limits=SpecLimits.of_rows(*sides))
    return replace(dataset, columns=tuple(columns))


def _limit(column: Column) -> LimitName | None:
    name = limit_name(column.name) if column.numeric else None
    steady = name and (name.sure or column.summary.distinct <= max(min(_MOST_SETTINGS, len(column.values) / 10), 1))
    return name if steady else None


def _measured(column: Column) -> bool:
    return column.numeric and hint(column.name, column.unit) == Hint.NONE and not names_nominal(column.name)


def _nearest(columns: Sequence[Column], near: Sequence[int], at: int, side: int) -> int | None:
    """Of the measurements before and after a bare LSL or USL, the one whose readings it lies close outside."""
    limit = columns[at].summary.mean

    def distance(place: int) -> tuple[bool, float]:
        mean = columns[place].summary.mean
        return (limit > mean if side == 0 else limit < mean), abs(limit - mean) / (abs(limit) + abs(mean) or 1)

    return min(near, key=distance, default=None)
