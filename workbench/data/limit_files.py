"""Spec limits that come in a file of their own: a line for each test, or a column for each under rows of limits."""

from __future__ import annotations

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.phrases import counted, listed
from workbench import access
from workbench.data.dataset import Column, Dataset
from workbench.data.edits import ColumnLimits
from workbench.data.reading import read
from workbench.data.vocabulary import limit_side
from workbench.units import bare_unit, conversion, prefix_scale, split_unit

MOST_BYTES = 10_000_000
GLANCE_BYTES, GLANCE_LINES = 8_000, 20  # within which the headings must come
_SHEETS = (b"PK", b"\xd0\xcf")
_HEADINGS = {
    "name": r"(?:test|step|param(?:eter)?|measurement|characteristic|signal|column|item)? ?(?:name|te?xt)?|merkmal",
    "number": r"(?:test|step)? ?(?:number|num|no|nr|id|#)",
    "unit": r"units?|uom|einheit|单位",
    "nominal": r"nominal(?: value)?|target|soll(?:wert)?",
    "tolerance": r"tol|tolerance|toleranz|±",
    "comparison": r"comp|comparison|comparator|operator",
    "reading": r"(?:measured )?value|measured|reading|result|actual|status|messwert|serial(?: number)?",
}
_CELL = re.compile(r"([<>]=?|[≤≥±]|\+/-)?\s*([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?)\s*([^\d.,].*)?")
_NONE = re.compile(r"[-–—]*|n/?a|none|nan|null|[-+±]?inf(?:inity)?", re.IGNORECASE)
Cells = list[list[str]]


@dataclass(frozen=True)
class LimitsFile:
    """A file of spec limits as it was read, before its tests are matched to columns."""

    name: str
    lines: tuple[dict[str, str], ...]  # for each test, its cells by "low", "high" and the keys of `_HEADINGS`
    decimal_comma: bool

    def matched(self, dataset: Dataset) -> tuple[tuple[ColumnLimits, ...], list[str]]:
        """The limits for the data set's columns, in their units, and notes on what was taken and what was not."""
        columns, found, strangers = _by_key(dataset), dict[str, ColumnLimits](), []
        for line in self.lines:
            if (column := _column_for(line, columns)) is None:
                strangers.append(line.get("name") or line["number"])
                continue
            limits = ColumnLimits(column.name, *self._bounds(line, column))
            if found.setdefault(column.name, limits) != limits:
                raise InputError(f"{self.name} gives {column.name} two different sets of limits. Keep one.")
        if not found:
            raise InputError(f"{self.name} has limits for {listed(strangers)}, but {dataset.name} has no such column.")
        notes = [f"Took the limits of {counted(len(found), 'test')} from {self.name}."]
        notes += [f"{dataset.name} has no column for {listed(strangers)}."] * bool(strangers)
        return tuple(found.values()), notes

    def names_any(self, dataset: Dataset) -> bool:
        columns = _by_key(dataset)
        return any(_column_for(line, columns) for line in self.lines)

    def _bounds(self, line: dict[str, str], column: Column) -> tuple[float | None, float | None]:
        stated = bare_unit(line.get("unit", "")) or split_unit(line.get("name", ""))[1]
        cells = [line.get("low", ""), line.get("high", "")]
        bounds = [self._number(cell, stated, column) for cell in cells]
        nominal, tolerance = line.get("nominal", ""), line.get("tolerance", "")
        if bounds == [None, None] and (centre := self._number(nominal, stated, column)) is not None and tolerance:
            if tolerance.endswith("%") and "%" not in (stated, column.unit):
                width = abs(centre) * (self._number(tolerance.rstrip("% "), "", column) or 0) / 100
            else:
                width = (self._number(tolerance, stated, column) or 0) - (self._number("0", stated, column) or 0)
            bounds = [_rounded(centre - abs(width)), _rounded(centre + abs(width))]
        comparison = line.get("comparison", "").upper()
        for side, (mark, word, inward) in enumerate(((">", "GT", math.inf), ("<", "LT", -math.inf))):
            is_strict = word in comparison or re.match(f"{mark}(?!=)", cells[side])
            if is_strict and (bound := bounds[side]) is not None:
                bounds[side] = math.nextafter(bound, inward)
        return bounds[0], bounds[1]

    def _number(self, cell: str, unit: str, column: Column) -> float | None:
        if _NONE.fullmatch(cell):
            return None
        match = _CELL.fullmatch(cell.replace("−", "-"))
        if not match or ("," in match[2] and not self.decimal_comma) or not math.isfinite(value := _float(match[2])):
            raise InputError(f"{self.name}: “{cell}”, a limit of {column.name}, is not a number such as 3.3 or 50 µA.")
        own = match[3] or ""
        if own != (unit or column.unit) and (factor := prefix_scale(own)):
            value, own = _rounded(value * factor), ""
        if not (column.unit and (own or unit)):
            return value
        try:
            change = conversion(own or unit, column.unit)
        except InputError:
            raise InputError(
                f"{self.name} has the limits of {column.name} in {own or unit}, but its readings are in {column.unit}."
            ) from None
        return value if change.identity else _rounded(float(change(np.array(value))))


def read_limits(path: Path) -> LimitsFile:
    try:
        with access.opened(path) as stream:
            content = stream.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {access.cause(error)}.") from error
    if len(content) > MOST_BYTES:
        raise InputError(f"{path.name} is over {MOST_BYTES // 10**6} MB, which is too large for a file of limits.")
    tables = [(_sheet_cells(path), True)] if content.startswith(_SHEETS) else _text_cells(content)
    for cells, decimal_comma in tables:
        if lines := _lines(cells):
            return LimitsFile(path.name, lines, decimal_comma)
    raise InputError(
        f"{path.name} is no file of limits: give each test a line, under headings such as Test, Low and High."
    )


def parted(paths: Sequence[Path]) -> tuple[list[Path], dict[Path, LimitsFile]]:
    """Files that came together, as those of data and those that read as limits. Only their starts are looked at."""
    limits = {}
    for path in paths:
        with suppress(InputError, OSError):
            if path.is_file() and _may_be_limits(path):
                lines = (found := read_limits(path)).lines
                # A log names each test again for every part.
                if 2 * len({(line.get("number"), line.get("name")) for line in lines}) > len(lines):
                    limits[path] = found
    return [path for path in paths if path not in limits], limits


def _may_be_limits(path: Path) -> bool:
    with access.opened(path) as stream:
        start = stream.read(GLANCE_BYTES)
    if start.startswith(_SHEETS):  # too slow to open on the off chance
        return bool(re.search("limit|spec|grenz|toler", path.stem, re.IGNORECASE))
    return any(_lines(cells) for cells, _ in _text_cells(start)) or "limit" in path.stem.casefold()


def _text_cells(content: bytes) -> Iterator[tuple[Cells, bool]]:
    """The cells under each separator in turn, and whether a comma can then be a decimal mark."""
    try:
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeError:
        text = content.decode("cp1252", "replace")
    for separator in [mark for mark in "\t;|," if mark in text]:
        with suppress(csv.Error):
            rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
            yield [[cell.strip() for cell in row] for row in rows if any(row)], separator != ","


def _sheet_cells(path: Path) -> Cells:
    columns = read(path).columns
    cells = [
        [column.name, *(f"{cell} {column.unit}".strip() if cell else "" for cell in column.text())]
        for column in columns
    ]
    return [list(row) for row in zip(*cells, strict=True)]


def _lines(cells: Cells) -> tuple[dict[str, str], ...]:
    """The tests of a table whose headings stand along a line or, failing that, down its first column."""
    for place, row in enumerate(cells[:GLANCE_LINES]):
        if tests := _under(row, cells[place + 1 :]):
            return tests
    if 1 < len(cells) <= GLANCE_LINES and all(_meaning(row[0]) for row in cells[1:]):
        across = [["name", *(row[0] for row in cells[1:])]]
        across += [[row[j] if j < len(row) else "" for row in cells] for j in range(1, len(cells[0]))]
        return _under(across[0], across[1:])
    return ()


def _under(headings: list[str], rows: Cells) -> tuple[dict[str, str], ...]:
    if len(headings) > 60:
        return ()
    places = {meaning: j for j, heading in reversed(list(enumerate(headings))) if (meaning := _meaning(heading))}
    has_limits = {"low", "high"} & places.keys() or {"nominal", "tolerance"} <= places.keys()
    if "reading" in places or not (has_limits and {"name", "number"} & places.keys()):
        return ()
    units = [unit for side in ("low", "high") if side in places and (unit := split_unit(headings[places[side]])[1])]
    lines = ({"unit": "".join(units[:1])} | {key: row[j] for key, j in places.items() if j < len(row)} for row in rows)
    return tuple(line for line in lines if line.get("name") or line.get("number"))


def _meaning(heading: str) -> str:
    name = split_unit(heading[:80])[0]
    words = re.sub(r"[\s_.-]+", " ", name).strip().casefold()
    return limit_side(name) or next((key for key, own in _HEADINGS.items() if words and re.fullmatch(own, words)), "")


def _by_key(dataset: Dataset) -> dict[str, Column]:
    """Columns by their names and, where that is clear, by the number or the words of a name such as '100 VDD'."""
    numeric = [column for column in dataset.columns if column.numeric]
    parts = [(part, c) for c in numeric if (match := re.fullmatch(r"(\d+) (.+)", c.name)) for part in match.groups()]
    keys: dict[str, Column] = {}
    for named in (parts, [(column.name, column) for column in numeric]):
        counts = Counter(_key(name) for name, _ in named)
        keys |= {_key(name): column for name, column in named if counts[_key(name)] == 1}
    return keys | {column.name: column for column in numeric}


def _column_for(line: dict[str, str], columns: dict[str, Column]) -> Column | None:
    name, number = split_unit(line.get("name", ""))[0], line.get("number", "")
    keys = [key for own in (f"{number} {name}", line.get("name", ""), name, number) for key in (own, _key(own))]
    return next((columns[key] for key in keys if key in columns), None)


def _key(name: str) -> str:
    """A name without regard to spacing or case, except in a symbol of one letter, such as t or T."""
    name = re.sub(r"[\s_]+", " ", name).strip()
    return name.casefold() if len(name) > 1 else name


def _float(text: str) -> float:
    return float(text.replace(",", "."))


def _rounded(value: float) -> float:
    """So that 3100 mV is exactly the 3.1 V that a reading on the limit would be."""
    return float(f"{value:.15g}")
