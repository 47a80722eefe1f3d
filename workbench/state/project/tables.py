"""A data set's cells into a project, and out again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from algorithms.base.notes import Note, as_note
from workbench.data.dataset import Column, Dataset, Role, Source
from workbench.data.limits import check_size
from workbench.data.spec_limits import SpecLimits
from workbench.data.texts import PackedLevels
from workbench.state.project import records
from workbench.state.project.container import CODES, NUMBERS, ROWS, Damaged, Reader, Writer, from_utf8, utf8

Advance = Callable[[], None]  # called for each column
_PLAIN_FIELDS = ("name", "tables", "ordered", "rates_unknown", "roles_saved", "giveaways", "rate")
_LEVELS_AT_A_TIME = 20_000


def put_table(writer: Writer, group: str, dataset: Dataset, advance: Advance = lambda: None) -> records.Dataset:
    columns = []
    for place, column in enumerate(dataset.columns):
        advance()
        columns.append(_put_column(writer, f"{group}/{place}", column))
    mask = dataset.excluded
    return records.Dataset(
        rows=dataset.rows,
        columns=tuple(columns),
        sources=tuple(
            records.Source(str(s.path) if s.path else None, s.name, s.sha256, s.table, s.rate) for s in dataset.sources
        ),
        read_as=dataset.read_as,
        notes=_put_notes(dataset.notes),
        doubts=_put_notes(dataset.doubts),
        excluded=None if mask is None else writer.array(f"{group}/excluded", np.flatnonzero(mask), ROWS),
        **{name: getattr(dataset, name) for name in _PLAIN_FIELDS},
    )


def get_table(reader: Reader, table: records.Dataset, advance: Advance = lambda: None) -> Dataset:
    check_size(table.rows, len(table.columns), table.name)
    if len({column.name for column in table.columns}) != max(len(table.columns), 1):
        raise Damaged(f"the columns of {table.name} have no names of their own")
    # The features lie side by side in one block, so that a fit needs no copy of them.
    numeric = sorted((c for c in table.columns if c.levels is None), key=lambda column: column.role != Role.feature)
    rooms = dict(zip([c.name for c in numeric], np.empty((len(numeric), table.rows), NUMBERS), strict=True))
    columns = []
    for column in table.columns:
        advance()
        columns.append(_get_column(reader, column, rooms.get(column.name, np.empty(table.rows, CODES))))
    mask = None
    if table.excluded:
        mask = np.zeros(table.rows, bool)
        mask[get_rows(reader, table.excluded, table.rows)] = True
    return Dataset(
        columns=tuple(columns),
        sources=tuple(
            Source(Path(s.path) if s.path else None, s.name, s.sha256, s.table, s.rate) for s in table.sources
        ),
        read_as=table.read_as,
        notes=_get_notes(table.notes),
        doubts=_get_notes(table.doubts),
        excluded=mask,
        **{name: getattr(table, name) for name in _PLAIN_FIELDS},
    )


def get_rows(reader: Reader, stored: records.Array, count: int) -> NDArray[np.int64]:
    rows = reader.array(stored, ROWS)
    _check_range(rows, 0, count, stored)
    return rows


def _put_notes(notes: Sequence[str]) -> tuple[records.Note, ...]:
    return tuple(records.Note(str(note), note.topic, note.options) for note in map(as_note, notes))


def _get_notes(notes: Sequence[records.Note | str]) -> tuple[str, ...]:
    return tuple(note if isinstance(note, str) else Note(note.text, note.topic, note.options) for note in notes)


def _put_column(writer: Writer, group: str, column: Column) -> records.Column:
    return records.Column(
        column.name,
        column.unit,
        column.role,
        column.logarithm,
        writer.array(f"{group}/values", column.values, NUMBERS if column.numeric else CODES),
        None if column.levels is None else _put_levels(writer, group, column.levels),
        _put_column(writer, f"{group}/spelling", column.spelling) if column.spelling else None,
        column.missing_codes,
        writer.array(f"{group}/limits", column.limits.changes().ravel(), NUMBERS) if column.limits else None,
        column.curve,
        column.limits.inclusive if column.limits else None,
    )


def _get_column(reader: Reader, column: records.Column, values: NDArray[Any]) -> Column:
    reader.fill(column.values, values)
    levels = spelling = None
    if column.levels:
        levels = _get_levels(reader, column.levels)
        _check_range(values, -1, len(levels), column.values)
    if column.spelling:
        spelling = _get_column(reader, column.spelling, np.empty(len(values), CODES))
    codes = column.missing_codes if levels is None else ()
    if column.limits and column.limits.length % 3:
        raise Damaged(f"{column.limits.path} is incomplete")
    limits = SpecLimits.of_changes(reader.array(column.limits, NUMBERS), range(len(values))) if column.limits else None
    limits = limits and replace(limits, inclusive=column.inclusive)
    made = Column(column.name, values, levels, column.unit, column.role, column.logarithm, spelling, codes, limits)
    return replace(made, curve=column.curve) if column.curve and levels is None else made


def _put_levels(writer: Writer, group: str, levels: Sequence[str]) -> records.Levels:
    text, lengths, rest = bytearray(), np.empty(len(levels), CODES), iter(levels)
    for start in range(0, len(levels), _LEVELS_AT_A_TIME):
        writer.monitor.check()
        some = list(islice(rest, _LEVELS_AT_A_TIME))
        text += utf8("".join(some))
        lengths[start : start + len(some)] = list(map(len, some))
    return records.Levels(
        writer.content(f"{group}/level_text", bytes(text)), writer.array(f"{group}/level_lengths", lengths, CODES)
    )


def _get_levels(reader: Reader, stored: records.Levels) -> Sequence[str]:
    text = from_utf8(reader.content(stored.text))
    edges = np.append(0, reader.array(stored.lengths, CODES)).cumsum()
    _check_range(edges, 0, len(text) + 1, stored.lengths)
    levels = PackedLevels(text, edges[:-1], edges[1:])
    return levels if len(levels) > _LEVELS_AT_A_TIME else tuple(levels)


def _check_range(values: NDArray[Any], start: int, stop: int, stored: records.Array) -> None:
    if len(values) and not start <= values.min() <= values.max() < stop:
        raise Damaged(f"{stored.path} points to something that is not there")
