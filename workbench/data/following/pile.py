"""Keeping rows as more come: all of them without copying, or the last few without the rest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from algorithms.base.monitor import Monitor
from workbench.data.combining import stacked
from workbench.data.dataset import Column, Dataset, Rows
from workbench.data.spec_limits import SpecLimits

_LEAST_ROOM = 1024  # rows


def only_rows(table: Dataset, rows: Rows) -> Dataset:
    """These rows, without the texts of any others. A few rows that are carried along would gather every serial."""

    def pruned(column: Column) -> Column:
        if column.levels is None:
            return replace(column, spelling=pruned(column.spelling)) if column.spelling else column
        used = np.unique(column.values[column.values >= 0])
        codes = np.where(column.values < 0, -1, used.searchsorted(column.values)).astype(np.int32)
        return replace(column, values=codes, levels=tuple(column.levels[code] for code in used.tolist()))

    return replace(table, columns=tuple(pruned(column.take(rows)) for column in table.columns))


class Pile:
    """Rows are only ever added beyond those that were handed out, so each set of columns stays as it was."""

    def __init__(self) -> None:
        self._table: Dataset | None = None
        self._numbers: dict[str, NDArray[Any]] = {}
        self._texts: dict[str, _Texts] = {}
        self._room = 0

    @property
    def rows(self) -> int:
        return self._table.rows if self._table else 0

    def with_more(self, pieces: Sequence[Dataset], monitor: Monitor) -> tuple[Column, ...]:
        old, new = self._table, stacked(pieces, monitor)
        if old is None or old.rows + new.rows > self._room or _shape(old) != _shape(new):
            new, old = stacked([old, new], monitor) if old else new, None
            self._make_room(new)
        start, columns = old.rows if old else 0, []
        for place, column in enumerate(new.columns):
            monitor.check()
            before = old.columns[place] if old else None
            columns.append(self._longer(column, before, slice(start, start + new.rows)))
        self._table = replace(new, columns=tuple(columns))
        return self._table.columns

    def _make_room(self, table: Dataset) -> None:
        """Pages that are never written take no memory. One block lets the rule read the numbers in place."""
        self._room, numeric = 2 * table.rows + _LEAST_ROOM, [column.name for column in table.columns if column.numeric]
        self._numbers = dict(zip(numeric, np.empty((len(numeric), self._room)), strict=True))
        self._texts = {each.name: _Texts(self._room) for each in table.columns if each.spelling or not each.numeric}

    def _longer(self, new: Column, before: Column | None, rows: slice) -> Column:
        texts = self._texts.get(new.name)
        text = texts.with_more(new.spelling or new, rows) if texts else None
        if text and not new.numeric:
            return text
        (values := self._numbers[new.name])[rows] = new.values
        limits = SpecLimits.stacked([(before.limits if before else None, rows.start), (new.limits, len(new.values))])
        codes = tuple(dict.fromkeys((*(before.missing_codes if before else ()), *new.missing_codes)))
        return replace(new, values=values[: rows.stop], spelling=text, limits=limits, missing_codes=codes)


def _shape(table: Dataset) -> list[tuple[str, str, bool, bool]]:
    return [(column.name, column.unit, column.numeric, bool(column.spelling)) for column in table.columns]


class _Texts:
    def __init__(self, room: int) -> None:
        self._codes, self._levels, self._places = np.empty(room, np.int32), list[str](), dict[str, int]()

    def with_more(self, column: Column, rows: slice) -> Column:
        known, places = len(self._places), self._places
        codes = [places.setdefault(level, len(places)) for level in column.levels or ()]
        self._levels += reversed(list(islice(reversed(places), len(places) - known)))
        self._codes[rows] = np.array([*codes, -1], np.int32)[column.values]
        return replace(column, values=self._codes[: rows.stop], levels=_Start(self._levels))


class _Start(Sequence[str]):
    """A list as it is now, however it grows."""

    def __init__(self, items: list[str]) -> None:
        self._items, self._places = items, range(len(items))

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return [self._items[place] for place in self._places[index]]
        return self._items[self._places[index]]

    def __iter__(self) -> Iterator[str]:
        return islice(self._items, len(self))
