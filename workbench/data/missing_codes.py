"""Codes such as -200 that stand for no reading: turning their cells into gaps, and back into readings.

Such a gap is a NaN whose spare bits say which code stood there, as in Stata's and R's tagged missing values. So the
code follows its cell through every slice, stack and project file at no cost, and a wrong guess can be taken back.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from algorithms.base.errors import InputError
from workbench.data.dataset import Column, number_text
from workbench.data.numbers import NumberStyle
from workbench.units import Conversion

_TAGGED_NAN = 0x7FFC_0000_0000_0000
_UNTAGGED_BITS = 14  # the last bits of a code, for which its tag has no room


def with_codes(column: Column, codes: Iterable[float], *, in_place: bool = False) -> Column:
    """A numeric column with gaps where it held these codes, besides those that it has already."""
    new = [code for code in dict.fromkeys(codes) if code not in column.missing_codes]
    if not new:
        return column
    values = column.values if in_place and column.values.flags.writeable else column.values.copy()
    spelling = column.spelling
    for code in new:
        cells = values == code
        values.view(np.uint64)[cells] = _tag(code)
        if spelling:
            spelling = replace(spelling, values=np.where(cells, -1, spelling.values))
    return replace(column, values=values, spelling=spelling, missing_codes=(*column.missing_codes, *new))


def without_codes(column: Column) -> Column:
    """The column with every code a reading again."""
    if not column.missing_codes:
        return column
    values, spelling = column.values.copy(), column.spelling
    for code in column.missing_codes:
        cells = values.view(np.uint64) == _tag(code)
        values[cells] = code
        if spelling and spelling.levels is not None:
            levels = (*spelling.levels, number_text(code))
            spelling = replace(spelling, values=np.where(cells, len(levels) - 1, spelling.values), levels=levels)
    return replace(column, values=values, spelling=spelling, missing_codes=())


def recoded(column: Column, codes: Sequence[str]) -> Column:
    """The column with just these codes as gaps. They are numbers in a numeric column, and words in one of text."""
    if column.levels is not None:
        gaps = np.array([*(level in codes for level in column.levels), True])
        return replace(column, values=np.where(gaps[column.values], -1, column.values))
    return with_codes(without_codes(column), [_number(code, column) for code in codes])


def code_number(code: str) -> float | None:
    """The number that a typed code stands for. None for a word."""
    value = NumberStyle().parse(code)
    return value if value is not None and math.isfinite(value) else None


def converted(column: Column, change: Conversion, unit: str) -> Column:
    """A numeric column in another unit. Its codes are converted too, in case they are taken back."""
    if change.identity:
        return replace(column, unit=unit)
    codes = change(np.array(column.missing_codes)).tolist()
    plain = without_codes(column)
    limits = column.limits.converted(change) if column.limits else None
    return with_codes(replace(plain, values=change(plain.values), unit=unit, limits=limits), codes, in_place=True)


def _tag(code: float) -> np.uint64:
    return np.float64(code).view(np.uint64) >> np.uint64(_UNTAGGED_BITS) | np.uint64(_TAGGED_NAN)


def _number(code: str, column: Column) -> float:
    if (value := code_number(code)) is None:
        raise InputError(
            f"“{code}” is not a number such as -200 or 999.9. Words in column “{column.name}” are missing already."
        )
    return value
