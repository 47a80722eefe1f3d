"""Columns from Python's own values, as JSON and nested Parquet give them."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.data.columns import EXACT_INTEGERS, text_column, uniquely_named
from workbench.data.dataset import Column, number_text
from workbench.data.limits import check_columns, check_size, check_unpacked
from workbench.data.numbers import FAULT, MISSING, Marks, NumberStyle, commonest, normalised
from workbench.data.spec_limits import SpecLimits
from workbench.data.vocabulary import limit_side, squeezed
from workbench.units import bare_unit, conversion, split_unit

_DEEPEST = 20
_NOTHING = type(None)
# What the parts of a measurement are called, without case or signs.
_NAME = re.compile(r"(?:test|step|measurement|parameter)?name|test|measurement|parameter")
_VALUE = re.compile(r"(?:measured|numeric)?value|measured")


def record_columns(records: Sequence[Mapping[str, Any]], where: str, monitor: Monitor) -> list[Column]:
    """A column for each key. What is nested gets a name such as supply.voltage, or samples_3 in a list."""
    columns = list(_Flattener(where, monitor).members("", records, 0))
    return uniquely_named(columns)


def cells_column(name: str, cells: Sequence[Any], unit: str = "") -> Column:
    """Numbers if nearly all the cells are or spell numbers, and else text. None is a gap."""
    kinds = set(map(type, cells)) - {_NOTHING}
    if kinds <= {float, int}:
        with suppress(OverflowError):
            values = np.array(cells, np.float64)
            if kinds != {int} or not (abs(values) >= EXACT_INTEGERS).any():
                return Column(name, values, unit=unit)
    if kinds != {str}:
        cells = [number_text(cell) if type(cell) is float else None if cell is None else str(cell) for cell in cells]
    text = text_column(name, cells)
    levels = text.levels or ()
    if kinds == {bool}:
        return Column(name, np.array([*(level == "True" for level in levels), math.nan])[text.values], spelling=text)
    words = [word for word in map(normalised, levels[:1000]) if word not in MISSING and not FAULT.fullmatch(word)]
    style = NumberStyle(commonest(Marks.of(words).decimals) or ".")
    if kinds & {float, int} or (words and all(style.parse(word) is not None for word in words)):
        values, odd = style.parse_all(levels)
        if all(levels[place] in MISSING or FAULT.fullmatch(levels[place]) for place in odd):
            return Column(name, np.append(values, np.nan)[text.values], unit=unit, spelling=text)
    return replace(text, unit=unit)


def named_measurements(items: Any) -> dict[str, Any] | None:
    """A list such as [{"name": "Vout", "value": 3.3}, ...] by name, if no name comes twice."""
    named = _by_name(items)
    return named if named and any(_part(key) == "value" for item in items for key in item) else None


def _named_steps(cells: list[Any]) -> list[dict[str, Any] | None]:
    """Each cell's list by name, where the records share their names. By place, a skipped step would shift the rest."""
    named = [_by_name(cell) for cell in cells]
    found = list(filter(None, named))
    are_shared = len(set(chain.from_iterable(found))) <= 2 * max(map(len, found), default=0)
    return named if are_shared else [named_measurements(cell) for cell in cells]


def _by_name(items: Any) -> dict[str, Any] | None:
    if not (isinstance(items, list) and items and all(isinstance(item, dict) for item in items)):
        return None
    keys = sorted((key for key in items[0] if _part(key) == "name"), key=lambda key: "name" not in key.casefold())
    if not (key := next((key for key in keys if all(isinstance(item.get(key), str) for item in items)), None)):
        return None
    named = {item[key]: {inner: cell for inner, cell in item.items() if inner != key} for item in items}
    return named if len(named) == len(items) else None


@lru_cache(maxsize=4096)
def _part(key: object) -> str:
    """Which part of a measurement a key names: name, value, unit, low, high or limits. Else empty."""
    word = squeezed(str(key))
    if word in ("unit", "units", "limit", "limits"):
        return "unit" if word[0] == "u" else "limits"
    return "name" if _NAME.fullmatch(word) else "value" if _VALUE.fullmatch(word) else limit_side(str(key))


def _with_own_limits(record: Mapping[Any, Any], key: str) -> Mapping[Any, Any]:
    """With what stands in an inner object such as "limits": {"min": 3.1} moved up."""
    inner = record.get(key)
    return {**inner, **{own: cell for own, cell in record.items() if own != key}} if type(inner) is dict else record


class _Flattener:
    def __init__(self, where: str, monitor: Monitor) -> None:
        self._where, self._monitor, self._columns = where, monitor, 0

    def members(self, prefix: str, records: Sequence[Mapping[Any, Any]], depth: int) -> Iterator[Column]:
        keys = dict.fromkeys(chain.from_iterable(records))
        self._make_room(len(records), len(keys), sum(map(len, records)))
        parts = {_part(key): key for key in reversed(keys)} if prefix else {}
        if value := parts.get("value"):
            if inner := parts.get("limits"):
                records = [_with_own_limits(record, inner) for record in records]
                keys = dict.fromkeys(chain.from_iterable(records))
                parts = {_part(key): key for key in reversed(keys)}
            stated = [parts.get(part, "") for part in ("unit", "low", "high")]
            cells, units, lows, highs = ([record.get(key) for record in records] for key in (value, *stated))
            if not set(map(type, chain(cells, units, lows, highs))) & {dict, list}:
                yield _measurement(prefix[:-1], cells, units, lows, highs)
                keys = {key: None for key in keys if key not in (value, *stated)}
        for key in keys:
            self._monitor.check()
            yield from self._column(f"{prefix}{key}", [record.get(key) for record in records], depth + 1)

    def _column(self, name: str, cells: list[Any], depth: int) -> Iterator[Column]:
        if depth > _DEEPEST:
            raise InputError(f"{self._where} is nested over {_DEEPEST} deep, at {name[:80]}. This is not a table.")
        kinds = set(map(type, cells))
        if list in kinds and any(named := _named_steps(cells)):
            cells = [by_name or cell for by_name, cell in zip(named, cells, strict=True)]
            kinds = set(map(type, cells))
        if kinds - {dict, list, _NOTHING} or kinds == {_NOTHING}:
            plain = [None if type(cell) in (dict, list) else cell for cell in cells] if kinds & {dict, list} else cells
            title, unit = split_unit(name)
            yield cells_column(title, plain, unit)
        if dict in kinds:
            yield from self.members(f"{name}.", [cell if type(cell) is dict else {} for cell in cells], depth)
        if list in kinds:
            lists = [cell if type(cell) is list else [] for cell in cells]
            self._make_room(len(lists), width := max(map(len, lists)), sum(map(len, lists)))
            for place in range(width):
                self._monitor.check()
                own = [cell[place] if place < len(cell) else None for cell in lists]
                yield from self._column(f"{name}_{place + 1}", own, depth + 1)

    def _make_room(self, rows: int, columns: int, given: int) -> None:
        """Records that each have keys of their own would make a huge table of gaps."""
        self._columns += columns
        check_columns(self._columns, self._where)
        check_unpacked(8 * rows * columns, 8 * given, self._where)
        if rows * self._columns > 1e6:
            check_size(rows, self._columns, self._where, "Save a part of it.")


def _measurement(name: str, cells: list[Any], units: list[Any], lows: list[Any], highs: list[Any]) -> Column:
    """In the first unit given, to which the others are converted."""
    column, spelled = cells_column(name, cells), [bare_unit(unit) if isinstance(unit, str) else "" for unit in units]
    unit, *others = dict.fromkeys(filter(None, spelled)) or [""]
    if not column.numeric:
        return replace(column, unit=unit)
    # Quick for the usual case, which a folder meets for every measurement of every file.
    if not others and len(pairs := set(zip(lows, highs, strict=True))) == 1:
        pair = pairs.pop()
        if all(side is None or (type(side) in (float, int) and abs(side) < 1e300) for side in pair):
            stated = [None if side is None else float(side) for side in pair]
            return replace(column, unit=unit, limits=None if pair == (None, None) else SpecLimits(stated[0], stated[1]))
    sides = [cells_column(name, side) for side in (lows, highs)]
    low, high = (side.values if side.numeric else np.full(len(cells), np.nan) for side in sides)
    for other in others:
        own, change = np.array(spelled) == other, conversion(other, unit)
        for values in (column.values, low, high):
            values[own] = change(values[own])
    return replace(
        column, unit=unit, limits=SpecLimits.of_rows(low, high), spelling=None if others else column.spelling
    )
