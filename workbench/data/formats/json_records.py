"""JSON and JSON Lines: a row for each record."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import listed
from workbench.data.columns import unique_names
from workbench.data.dataset import Dataset
from workbench.data.formats.cells import named_measurements, record_columns
from workbench.data.formats.files import ADVICE, content_of
from workbench.data.formats.openhtf import is_openhtf, openhtf_table
from workbench.data.limits import check_memory
from workbench.data.options import ReadOptions
from workbench.data.packed import unpacked
from workbench.data.readers import Reader, named_table
from workbench.data.vocabulary import Hint, hint

_START = re.compile(r'\{\s*["}]|\[\s*[\[{\]]|\[ *\r?\n')
_FOLLOWING = re.compile(r"[^\s,\x1e\0]")
_GLANCE_BYTES = 150_000
# Python's objects take about this many times the room of their text.
_SWELLING = 6
_DEEPEST = 6
_WHOLE = "(the whole file)"


class JsonReader(Reader):
    def recognises(self, path: Path) -> bool:
        with unpacked(path, path.name) as (stream, _):
            return is_json(_text(stream.read(_GLANCE_BYTES)))

    def read(self, path: Path, options: ReadOptions, monitor: Monitor) -> Dataset:
        return read_json(content_of(path, monitor), path.name, options, monitor)


READER = JsonReader()


def is_json(start: str) -> bool:
    """Whether a text begins with one or more JSON values, and is not a table with its settings in JSON above it."""
    if not _START.match(text := start.strip()):
        return False
    try:
        _, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):  # it goes on beyond the start
        return True
    return text[end:].lstrip(", \t\r\n\0")[:1] in ("", "{", "[")


def read_json(content: bytes, name: str, options: ReadOptions, monitor: Monitor) -> Dataset:
    check_memory(_SWELLING * len(content), name, ADVICE)
    notes = list[str]()
    try:
        values = _values(content, name, options.encoding, notes)
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a table.") from None
    document: Any = values[0] if len(values) == 1 else values
    if isinstance(document, dict) and document.get("format") == "quadric-rule":
        raise InputError(f"{name} is a rule, not data. Open it beside a data file to apply it.")
    if (records := document if isinstance(document, list) else [document]) and all(map(is_openhtf, records)):
        dataset = openhtf_table(records, name, monitor)
        return replace(dataset, notes=(*notes, *dataset.notes), read_as=options)
    tables = dict(sorted(_tables(document, "", {}), key=lambda item: -item[1].size))
    if not tables and _is_one_part(document):
        tables = {_WHOLE: _Found([document], {})}
    if not tables:
        raise InputError(f"{name} is JSON, but holds no table: no list of records, and no lists of equal length.")
    chosen = named_table(name, options, tuple(tables))
    records, above = tables[chosen]
    columns = record_columns([above | record for record in records] if above else records, name, monitor)
    if not any(column.numeric for column in columns):
        raise InputError(f"{name} is JSON, but its records hold no numbers.")
    if len(tables) == 1:
        return Dataset(name, tuple(columns), notes=tuple(notes), read_as=options)
    if not options.table:
        notes.append(f"Read {chosen}. The file also holds {listed(list(tables)[1:])}.")
    read_as = msgspec.structs.replace(options, table=chosen)
    return Dataset(name, tuple(columns), tables=tuple(tables), notes=tuple(notes), read_as=read_as)


def _text(content: bytes, encoding: str | None = None) -> str:
    try:
        return content.decode(encoding or json.detect_encoding(content))
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError) and error.end >= len(content) - 3:  # cut inside a character
            return content.decode(error.encoding, "ignore").removeprefix("\ufeff")
        return content.decode("cp1252", "replace")
    except LookupError:
        raise InputError(f"“{encoding}” is not a known encoding.") from None


def _values(content: bytes, name: str, encoding: str | None, notes: list[str]) -> list[Any]:
    """The values that follow each other in the file."""
    with suppress(ValueError):
        return list(msgspec.json.Decoder().decode_lines(content))
    # Several times slower, but it takes NaN and other encodings, and says where a fault is.
    text, decoder, values = _text(content, encoding), json.JSONDecoder(strict=False), list[Any]()
    at = len(text) - len(text.lstrip())
    while at < len(text):
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            if values and "\n" not in text[at:].strip():
                notes.append(f"The last record, on line {error.lineno:,}, is cut off and was left out.")
                break
            raise InputError(
                f"{name}, line {error.lineno:,}, column {error.colno:,}: faulty JSON ({error.msg})."
            ) from None
        except ValueError:
            raise InputError(f"{name} holds a number with thousands of digits.") from None
        values.append(value)
        at = following.start() if (following := _FOLLOWING.search(text, at)) else len(text)
    return values


class _Found(NamedTuple):
    records: list[dict[str, Any]]
    # The single values around the records, such as a serial or a lot, which hold for each.
    above: dict[str, Any]

    @property
    def size(self) -> int:
        return len(self.records) * len(self.records[0])


def _tables(value: Any, path: str, above: dict[str, Any], depth: int = 0) -> Iterator[tuple[str, _Found]]:
    # A list of measurements with a name each is one part's row.
    if path and named_measurements(value):
        return
    if records := _records(value):
        own = {key: cell for key, cell in value.items() if _is_single(cell)} if isinstance(value, dict) else {}
        yield path or _WHOLE, _Found(records, above | own)
    elif isinstance(value, dict) and depth < _DEEPEST:
        above = above | {key: cell for key, cell in value.items() if _is_single(cell)}
        for key, inner in value.items():
            if not _is_single(inner):
                yield from _tables(inner, f"{path}.{key}" if path else key, above, depth + 1)


def _records(value: Any) -> list[dict[str, Any]] | None:
    """The rows of a list of records, a list of rows, or an object of columns."""
    if isinstance(value, list):
        kinds = set(map(type, value)) - {type(None)}
        if kinds == {dict}:
            return [record for record in value if record is not None]
        return _named_rows(value, None) if kinds == {list} and None not in value else None
    if not isinstance(value, dict):
        return None
    rows = next((value[key] for key in ("data", "rows", "values") if isinstance(value.get(key), list)), None)
    if rows and isinstance(value.get("columns"), list) and all(isinstance(row, list) for row in rows):
        return _named_rows(rows, value["columns"])
    lists = {key: cells for key, cells in value.items() if isinstance(cells, list) and all(map(_is_single, cells))}
    if (longest := max(map(len, lists.values()), default=0)) > 1 and not any(map(_holds_records, value.values())):
        columns = {key: cells for key, cells in lists.items() if len(cells) == longest}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return _keyed_rows(value)


def _named_rows(rows: list[list[Any]], names: list[Any] | None) -> list[dict[str, Any]] | None:
    if names is None and len(rows) > 1 and all(isinstance(cell, str) for cell in rows[0]):
        names, *rows = rows
    titles = unique_names([*map(str, names or ()), *[""] * (max(map(len, rows)) - len(names or ()))])
    return [dict(zip(titles, row, strict=False)) for row in rows] if titles else None


def _keyed_rows(value: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Objects with the same keys, within an object: pandas' columns by row number, or records by serial."""
    inner = list(value.values())
    if len(inner) < 2 or not all(isinstance(each, dict) and each and each.keys() == inner[0].keys() for each in inner):
        return None
    if all(map(str.isdigit, inner[0])):
        return [{name: column[row] for name, column in value.items()} for row in inner[0]]
    return None if "value" in inner[0] else [{"id": key} | record for key, record in value.items()]


def _is_single(value: Any) -> bool:
    return not isinstance(value, list | dict)


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and not _is_single(value[0])


def _is_one_part(document: Any) -> bool:
    """Readings, or a serial or a verdict, tell one part's record from a program's settings."""
    if not isinstance(document, dict):
        return False
    names_part = any(hint(key) in (Hint.SERIAL, Hint.LABEL) and key != "name" for key in document)
    return names_part or any(map(named_measurements, document.values())) or float in map(type, document.values())
