"""Units that stand in a column of their own, as an autoranging meter writes them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.notes import doubt
from algorithms.base.phrases import listed
from workbench.data.dataset import Column, Dataset
from workbench.data.options import ReadOptions
from workbench.data.spec_limits import SpecLimits
from workbench.data.steps.common import after_step, words_in
from workbench.data.vocabulary import Hint, hint, limit_side, squeezed
from workbench.units import bare_unit, conversion, converts, is_unit, split_prefix

_UNIT_WORD = r"(?:eng(?:ineering)?|meas\w*?)?(?:units?(?:ofmeasure\w*)?|uom|einheit|unités?|unidad|unità|单位|単位)"
_UNIT_NAME = re.compile(rf"{_UNIT_WORD}(?:of)?(.*?)|(.*?){_UNIT_WORD}\d*")
_MOST_UNITS = 200
_OVERLOAD = 9e37  # an instrument's code for over range, which is the same in any unit


def unit_words(column: Column) -> Column | None:
    """The column as text without brackets, if its name and its cells say that it holds units."""
    named = _UNIT_NAME.fullmatch(squeezed(column.name))
    if not (named or column.name.startswith("column ")) or not (text := words_in(column)):
        return None
    if not text.levels or len(text.levels) > _MOST_UNITS:
        return None
    levels = tuple(map(bare_unit, text.levels))
    known = [level for level in levels if is_unit(level)]
    # A, B and C name parts, and A, F and V in a nameless column may be grades.
    if not named:
        is_units = len(known) == len(levels) and (len(levels) == 1 or any(len(level) > 1 for level in known))
    else:
        is_units = 3 * len(known) >= len(set(levels) - {""}) > 0 and not {"A", "B"} <= set(levels)
    return replace(text, levels=levels) if is_units else None


def dimensions(units: Sequence[str]) -> Ints:
    """For each unit, the place of the first that it converts to. −1 for an empty one, and at the end for a gap."""
    firsts = [next(at for at, other in enumerate(units) if converts(unit, other)) if unit else -1 for unit in units]
    return np.array([*firsts, -1])


def in_one_unit(codes: Ints, units: Sequence[str], *readings: Floats) -> str:
    """Convert the readings, in place, from each row's unit to one, and return that: V rather than mV."""
    counts = np.bincount(codes + 1, minlength=len(units) + 1)[1:]
    used = [code for code in np.argsort(-counts, kind="stable").tolist() if counts[code] and units[code]]
    if not used:
        return ""
    target: str = units[min(used, key=lambda code: abs(split_prefix(units[code])[0]))]
    for code in used:
        if not (change := conversion(units[code], target)).identity:
            for values in readings:
                rows = (codes == code) & (abs(values) < _OVERLOAD)
                values[rows] = change(values[rows])
    return target


def with_unit_columns(dataset: Dataset, options: ReadOptions) -> Dataset:
    """The data set with each reading that has a column of units converted to one unit."""
    if options.unit_columns is False or dataset.read_as.pivot:
        return dataset
    columns, told = list(dataset.columns), []
    for place, column in enumerate(dataset.columns):
        if not (units := unit_words(column)) or (owner := _owner(dataset.columns, place)) is None:
            continue
        reading, used = columns[owner], [level for level in units.coded()[1] if level]
        if len(set(dimensions(used).tolist()) - {-1}) > 1:
            mixed = f"{reading.name} mixes {listed(used)}, which do not convert."
            advice = doubt(f"{mixed} If each line is one test of a part, name the test column.", "test_columns")
            dataset = replace(dataset, doubts=(*dataset.doubts, advice))
        elif used:
            columns[owner] = _converted(reading, units)
            unit = columns[owner].unit
            columns[place] = Column(column.name, np.zeros(dataset.rows, np.int32), (unit,))
            change = f"was converted from {listed(used)} to" if len(used) > 1 else "is in"
            told.append(f"{reading.name} {change} {unit}, as {column.name} says")
    return after_step(dataset, columns, "; ".join(told[:10]) + ".", unit_columns=True) if told else dataset


def _owner(columns: Sequence[Column], place: int) -> int | None:
    """The place of the reading: the one that the column of units is named after, or else its neighbour."""
    named = _UNIT_NAME.fullmatch(squeezed(columns[place].name))
    stem = (named[1] or named[2] or "") if named else ""
    readings = [at for at, column in enumerate(columns) if _is_reading(column)]
    namesakes = [at for at in readings if stem and squeezed(columns[at].name).removesuffix("value") == stem]
    before = place - 1
    while before > 0 and limit_side(columns[before].name):
        before -= 1
    beside = [at for at in (before, place + 1)[: 2 if named else 1] if at in readings]
    return next(iter(namesakes + beside + readings * (bool(named) and len(readings) == 1)), None)


def _is_reading(column: Column) -> bool:
    measured = hint(column.name) in (Hint.NONE, Hint.LABEL) and not limit_side(column.name)
    return column.numeric and not column.unit and measured


def _converted(reading: Column, units: Column) -> Column:
    values, limits = reading.values.copy(), reading.limits
    sides = limits.of_each_row(len(values)).T.copy() if limits else np.empty((0, 0))
    unit = in_one_unit(units.values, units.levels or (), values, *sides)
    return replace(
        reading, values=values, unit=unit, spelling=None, limits=SpecLimits.of_rows(*sides) if len(sides) else limits
    )
