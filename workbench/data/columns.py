"""Building columns from arrays, for readers and generators."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from workbench.data.dataset import Column, Role
from workbench.data.numbers import MISSING, beyond_range

# Above this, float64 no longer holds every whole number.
EXACT_INTEGERS = 2**53
MOST_SPELLINGS = 20
_FORMULA = re.compile(r"'*(?:[=@\t\r]|[+-](?!$|[\d.]+(?:[eE][+-]?\d+)?$))")


def number_column(name: str, values: ArrayLike, unit: str = "", role: Role = Role.feature) -> Column:
    """A column of numbers. A float64 array is not copied. Whole numbers too long for a float keep their digits."""
    given = np.asarray(values)
    too_long = given.dtype.kind in "iu" and given.size and max(int(given.max()), -int(given.min())) > EXACT_INTEGERS
    spelling = text_column(name, map(str, given.tolist())) if too_long else None
    return Column(name, given.astype(np.float64, copy=False), unit=unit, role=role, spelling=spelling)


def number_columns(names: Sequence[str], matrix: ArrayLike, units: Sequence[str] = ()) -> list[Column]:
    """Features that are views of one rows × names block, so that `Dataset.matrix` need not copy."""
    block = np.asarray(matrix, dtype=np.float64)
    units = units or [""] * len(names)
    return [Column(name, values, unit=unit) for name, values, unit in zip(names, block.T, units, strict=True)]


def text_column(name: str, cells: Iterable[str | None], role: Role = Role.ignored) -> Column:
    """A column of text. None and the empty string are gaps."""
    seen: dict[str, int] = {}
    codes = np.fromiter((seen.setdefault(cell, len(seen)) if cell else -1 for cell in cells), np.int32)
    return Column(name, codes, tuple(seen), role=role)


def coded_column(name: str, codes: ArrayLike, levels: Iterable[str], role: Role = Role.ignored) -> Column:
    """A column of text from codes into `levels`, with -1 for a gap. Equal levels merge, and an empty one is a gap."""
    merged = text_column(name, [*levels, None], role)
    return replace(merged, values=merged.values[np.asarray(codes, dtype=np.int32)])


def sides_of(column: Column) -> Column | None:
    """A text column as numbers, if it holds only gaps and words such as OVER, as in a file of one open circuit."""
    codes, levels = column.coded()
    sides = [math.nan if level in MISSING else beyond_range(level) for level in levels[:MOST_SPELLINGS]]
    if None in sides or len(sides) < len(levels):
        return None
    return replace(column, values=np.array([*sides, math.nan])[codes], levels=None)


def unique_names(names: Iterable[str]) -> list[str]:
    """Distinct names: a nameless column is named by its place, and repeats are numbered, as in U, U_2, U_3."""
    wanted = [name or f"column {place}" for place, name in enumerate(names, 1)]
    taken, counts, result = set(wanted), dict[str, int](), []
    for name in wanted:
        unique = name
        while name in counts and unique in taken:
            counts[name] += 1
            unique = f"{name}_{counts[name]}"
        counts.setdefault(name, 1)
        taken.add(unique)
        result.append(unique)
    return result


def uniquely_named(columns: Sequence[Column]) -> list[Column]:
    names = unique_names(column.name for column in columns)
    return [c if c.name == name else replace(c, name=name) for c, name in zip(columns, names, strict=True)]


def guarded(text: str) -> str:
    """The text with a leading apostrophe, if a spreadsheet would run it as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
