"""Spec limits from the lines that a table has for them: under its names, at its foot, or where they change."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Floats
from workbench.data.dataset import Column
from workbench.data.delimited.cells import Splitter
from workbench.data.delimited.fields import TextField
from workbench.data.spec_limits import SpecLimits, about_nominal
from workbench.data.vocabulary import LimitName, limit_name, names_nominal, tolerance_sides

_CAPTION_CELLS = 12


def with_limit_rows(
    columns: Sequence[Column],
    fields: Sequence[TextField],
    lines: Iterable[tuple[int, str]],
    splitter: Splitter,
    rows_before: Callable[[int], int],
) -> tuple[Sequence[Column], list[int]]:
    """The columns with the limits on these numbered lines, and the numbers of the lines that gave any.

    Each holds for the rows below it, or at the foot for all.
    """
    rows = len(columns[0].values)
    captioned = [(at, _caption(text, splitter), text) for at, text in sorted(set(lines))]
    nominal = next((splitter.split(text) for _, caption, text in captioned if names_nominal(caption)), None)
    named = [(at, name, text) for at, caption, text in captioned for name in _limits_named(caption, bool(nominal))]
    found = [(rows_before(at), name, _values(splitter.split(text), fields), at) for at, name, text in named]
    # Min and Max are limits only at the top, and only if they are not the readings' own extremes.
    sure = [each for each in found if each[1].sure]
    found = sure or [
        (row, name, values, at)
        for row, name, values, at in found
        if row < rows and not _are_extremes(values, columns, name.side)
    ]
    if not found or not (sure or nominal or all(_are_kept(values, columns, name.side) for _, name, values, _ in found)):
        return columns, []
    starts = sorted({0, *(row for row, *_ in found if row < rows)})
    table = np.full((len(starts), 2, len(fields)), np.nan)
    taken = []
    for row, name, values, at in found:
        if row < rows or np.isnan(table[:, name.side]).all():
            table[starts.index(row) if row < rows else 0 :, name.side] = values
            taken += [at] * (not np.isnan(values).all())
    if nominal:
        means = np.array([column.summary.mean if column.numeric else np.nan for column in columns])
        for sides in table:
            sides[:] = about_nominal(_values(nominal, fields), sides[0], sides[1], means)
    stretches = np.repeat(np.arange(len(starts)), np.diff([*starts, rows]))
    limits = (SpecLimits.of_rows(*table[:, :, place].T) for place in range(len(columns)))
    return [
        replace(column, limits=own.take(stretches)) if own and column.numeric else column
        for column, own in zip(columns, limits, strict=True)
    ], taken


def _caption(text: str, splitter: Splitter) -> str:
    return next((cell for cell in splitter.split(text[:400])[:_CAPTION_CELLS] if cell.strip()), "")


def _limits_named(caption: str, has_nominal: bool) -> list[LimitName]:
    """The limits that a caption such as USL or +Tol stands for."""
    if (name := limit_name(caption)) and not name.stem:
        return [name]
    return [LimitName(side, "", sure=True) for side in tolerance_sides(caption) if has_nominal]


def _values(cells: Sequence[str], fields: Sequence[TextField]) -> Floats:
    values = np.full(len(fields), np.nan)
    for place, (cell, field) in enumerate(zip(cells, fields, strict=False)):
        style = field.style and replace(field.style, unit=field.style.unit or field.unit, limits=True)
        if style and (value := style.parse(cell)) is not None:
            values[place] = value
    return values


def _are_kept(values: Floats, columns: Sequence[Column], side: int) -> bool:
    """Whether any reading keeps these limits. If none does, they are settings, such as the ends of a sweep."""
    pairs = [(value, column.summary) for value, column in zip(values, columns, strict=True) if value == value]
    return any(summary.min <= value if side else summary.max >= value for value, summary in pairs)


def _are_extremes(values: Floats, columns: Sequence[Column], side: int) -> bool:
    pairs = [(value, column.summary) for value, column in zip(values, columns, strict=True) if value == value]
    return all(np.isclose(value, summary.max if side else summary.min, rtol=1e-3, atol=0) for value, summary in pairs)
