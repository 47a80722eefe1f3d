"""Parsing one block of a text table. pandas reads the cells; lines that are not sound rows are mended first."""

from __future__ import annotations

import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from algorithms.base.monitor import Monitor
from workbench.data.columns import EXACT_INTEGERS
from workbench.data.delimited.cells import COMMENT, EMPTY, NUMBER, SPACES, WORD, Splitter
from workbench.data.delimited.fields import TextField
from workbench.data.delimited.findings import LineFaults, Tally
from workbench.data.delimited.plain import plain_columns
from workbench.data.delimited.rows import LineKind, Template, TextLine, heads_statistics, summary_word
from workbench.data.numbers import MISSING, MISSING_IN_TEXT, NumberStyle, beyond_range
from workbench.data.texts import SOFT_BREAK, Places, Texts, cleaned

_COMMENT_LINE = re.compile(rb"\n *(?:[#%!]|//)")
_PLAIN_INTEGERS = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,14})\n)*+")
_FOREIGN_ROWS = 3
_KNOWN_STRAYS = 8


class LayoutChanges(Exception):
    """The rows give way to something that the top of the file did not show."""


@dataclass
class ParsedBlock:
    """The rows of one block, by field number."""

    rows: int
    numbers: dict[int, NDArray[np.float64]] = field(default_factory=dict)
    texts: dict[int, Texts] = field(default_factory=dict)
    findings: LineFaults = field(default_factory=LineFaults)
    lines: Sequence[int] | NDArray[np.int64] = ()  # each row's number in the file


@dataclass(frozen=True)
class BlockParser:
    """Parses blocks, from any thread. Unless the whole file was `surveyed`, it may raise LayoutChanges."""

    splitter: Splitter
    template: Template
    fields: Sequence[TextField]
    decimal: str
    missing: tuple[str, ...] | None
    headings: frozenset[str]
    surveyed: bool
    marked: bool
    is_large: bool = False  # the file; knowing it changes only the speed
    # Words that earlier blocks had among the numbers. Knowing them changes only the speed.
    _strays: set[str] = field(default_factory=set, init=False, compare=False)

    def parse(self, data: bytes, lines: NDArray[np.int64], monitor: Monitor) -> ParsedBlock:
        """The rows in `data`. `lines` holds the number in the file of each of its lines."""
        findings = LineFaults()
        data = self._without_strays(data, lines, findings)
        columns = self._columns(data, len(lines))
        if not columns or not self._is_sound(columns, data):
            data, lines = self._mended(data, lines, findings, monitor)
            columns = self._columns(data, len(lines))
        if not columns and len(lines):
            # Stray quotes misled pandas. Quoted afresh, each cell can be read only one way.
            data = b"".join(self._rewritten(self.splitter.split(line)) for line in data.decode().split("\n")[:-1])
            columns = self._columns(data, len(lines))
        part = ParsedBlock(len(lines), findings=findings, lines=lines)
        for index in range(len(self.fields) if len(lines) else 0):
            monitor.check()
            self._convert(index, columns[index] if index < len(columns) else np.full(len(lines), None), lines, part)
        return part

    @cached_property
    def _direct(self) -> list[int]:
        """The fields whose numbers pandas can read by itself."""
        plain = NumberStyle(self.decimal)
        return [index for index, field in enumerate(self.fields) if field.style == plain and not field.spelled]

    @cached_property
    def _is_number(self) -> list[bool]:
        """For each field. Empty unless the compiled scanner is to be tried."""
        suits = len(self.splitter.separator.encode()) == 1 and self.splitter.separator not in (SPACES, self.decimal)
        if not (self.is_large and suits and self._direct) or re.search(r"\d", "".join(self.missing or ())):
            return []
        direct = set(self._direct)
        return [index in direct for index in range(len(self.fields))]

    @cached_property
    def _markers(self) -> frozenset[str]:
        return MISSING if self.missing is None else frozenset(self.missing)

    @cached_property
    def _settings(self) -> dict[str, Any]:
        # Markers that the sample did not show come back as words, and are told then.
        seen = ["", *{marker for field in self.fields for marker in field.markers} & self._markers]
        direct = dict.fromkeys(self._direct, seen)
        text = [index for index in range(len(self.fields)) if index not in direct]
        return {
            "sep": r"\s+" if self.splitter.separator == SPACES else self.splitter.separator,
            "decimal": self.decimal,
            "header": None,
            # Not as categories: pandas would make 7 of 007.
            "dtype": dict.fromkeys(text, object),
            "keep_default_na": False,
            "na_values": direct | {index: [""] for index in text} if len(seen) > 1 else seen,
            "skip_blank_lines": False,
            "low_memory": False,
        }

    def _without_strays(self, data: bytes, lines: NDArray[np.int64], findings: LineFaults) -> bytes:
        """One word makes pandas hand back a whole column as strings, so a few known ones are taken out first."""
        words = [word for word in self._strays.copy() if 0 < 5 * data.count(word.encode()) < len(lines)]
        if not words:
            return data
        rows, mention = data.split(b"\n"), re.compile("|".join(map(re.escape, words)).encode())
        for row in [row for row, content in enumerate(rows) if mention.search(content)]:
            text, number = rows[row].decode(), int(lines[row])
            cells, pattern = self.splitter.split(text), self.splitter.pattern(text)
            if not len(self.fields) == len(cells) == len(pattern):
                continue
            places = [index for index in self._direct if cells[index] in words]
            if 0 < 2 * len(places) < sum(pattern[index] == NUMBER for index in self._direct):
                for index in places:
                    if (side := beyond_range(cells[index])) is None:
                        findings.stray(index).add(number, cells[index])
                    cells[index] = "" if side is None else str(side)
                rows[row] = self.splitter.join(cells).encode()
        return b"\n".join(rows)

    def _columns(self, data: bytes, rows: int) -> list[NDArray[Any]]:
        """Empty unless pandas finds just that many rows."""
        kinds = self._is_number
        if kinds and (columns := plain_columns(data, rows, self.splitter.separator, self.decimal, kinds)):
            return columns
        padded = f"{self.splitter.separator} ".encode() in data[:10_000] or (b'"' in data and b' "' in data)
        try:
            frame = pd.read_csv(io.BytesIO(data), skipinitialspace=padded, **self._settings)
        except (ValueError, OverflowError):
            return []
        return [cells.to_numpy() for _, cells in frame.items()] if len(frame) == rows else []

    def _is_sound(self, columns: list[NDArray[Any]], data: bytes) -> bool:
        """A quick test that every line was a row. It may give a false alarm."""
        if len(columns) < self.template.least or not all(pd.isna(extra).all() for extra in columns[len(self.fields) :]):
            return False
        direct = [columns[index] for index in self._direct if index < len(columns)]
        numeric = [cells for cells in direct if cells.dtype.kind in "fiu"]
        if 2 * len(numeric) <= len(direct) or numeric[0] is not direct[0]:
            return False
        if self._may_hold_summary(columns):
            return False
        if any(mark in data for mark in b"#%!/") and _COMMENT_LINE.search(b"\n" + data):
            return False
        unread = np.flatnonzero(np.isnan(numeric[0]))
        if len(unread) and np.all([np.isnan(cells[unread]) for cells in numeric], axis=0).any():
            return False
        last = columns[self.template.least - 1]
        if (last == last).all():  # a gap is NaN; `isna` takes several times as long over text
            return True
        separator = self.splitter.separator
        return separator != SPACES and data.count(separator.encode()) == len(numeric[0]) * (len(columns) - 1)

    def _may_hold_summary(self, columns: list[NDArray[Any]]) -> bool:
        if columns[0].dtype != object:
            return False
        worded = (cells for cells, usual in zip(columns[1:], self.template.kinds[1:], strict=False) if usual == WORD)
        captions = {caption for cells in worded for caption in columns[0][cells != cells]}
        return any(summary_word(str(caption), self.splitter) for caption in captions)

    def _mended(
        self, data: bytes, numbers: NDArray[np.int64], findings: LineFaults, monitor: Monitor
    ) -> tuple[bytes, NDArray[np.int64]]:
        """Only the rows, each with one cell for every field."""
        rows, kept, empty, foreign, cell_end = [], list[int](), [], 0, 0
        for number, text in zip(numbers.tolist(), data.decode().split("\n"), strict=False):
            monitor.check()
            pattern = self.splitter.pattern(text)
            # pandas writes a gap in a table of one column as a pair of quotes.
            if not pattern.strip(EMPTY) and not (text == '""' and len(self.fields) == 1):
                empty += [number] * (number > cell_end)
                continue
            # A cell of several lines was joined, and left empty lines behind.
            cell_end = number + text.count(SOFT_BREAK)
            if pattern == COMMENT or text in self.headings:
                continue
            line = TextLine(number, text, pattern, number)
            fit = self.template.fit(line, self.splitter)
            follows_row = number == (kept[-1] + 1 if kept else numbers[0])
            if fit != LineKind.ROW and follows_row and self.template.may_be_failed_row(line, self.splitter):
                fit = LineKind.ROW
            if not self.surveyed and pattern.strip(EMPTY) == WORD and heads_statistics(line, self.splitter):
                raise LayoutChanges
            if fit == LineKind.ROW and self.template.is_summary(line, self.splitter):
                findings.summary.append((number, text))
                continue
            if fit == LineKind.ROW and not self._is_remark(line):
                foreign, row = 0, self._padded(text, pattern)
            else:
                foreign += 1
                if not self.surveyed and (foreign >= _FOREIGN_ROWS or _heads_table(line, fit)):
                    raise LayoutChanges
                row = self._repaired(line, fit, findings)
            if row:
                rows.append(row)
                kept.append(number)
        findings.empty.add(empty)
        return b"".join(rows), np.array(kept, np.int64)

    def _is_remark(self, line: TextLine) -> bool:
        lone_word = line.pattern.rstrip(EMPTY) == WORD and self.template.kinds[0] != WORD and len(self.fields) > 1
        return lone_word and not self.template.is_failed_row(line, self.splitter)

    def _padded(self, text: str, pattern: str) -> bytes:
        separator, lacking = self.splitter.separator, len(self.fields) - len(pattern)
        if separator == SPACES:
            plain = not lacking and len(text.split()) == len(pattern) and text.isascii()
        else:
            plain = text.count('"') % 2 == 0 and (lacking >= 0 or text.endswith(separator * -lacking))
        if not plain:
            return self._rewritten(self.splitter.split(text))
        return (text[:lacking] if lacking < 0 else text + separator * lacking).encode() + b"\n"

    def _repaired(self, line: TextLine, fit: LineKind, findings: LineFaults) -> bytes:
        """A damaged row stays a row. Where its cells may have slipped sideways, it keeps only the first."""
        cells = self.splitter.split(line.text)
        complete = self.template.least <= len(line.pattern) and len(line.pattern.rstrip(EMPTY)) <= len(self.fields)
        filled = 2 * len(line.pattern.replace(EMPTY, "")) > len(self.template.kinds.replace(EMPTY, ""))
        if complete and filled:
            return self._rewritten(cells)
        if fit in (LineKind.SHORT, LineKind.LONG) or (filled and NUMBER in line.pattern):
            findings.ragged.add(line.number, line.text)
            first = self.fields[0]
            return self._rewritten(cells[:1] if first.spelled or not first.style else [])
        findings.skipped.add(line.number, line.text)
        return b""

    def _rewritten(self, cells: list[str]) -> bytes:
        return self.splitter.join((cells + [""] * len(self.fields))[: len(self.fields)]).encode() + b"\n"

    def _convert(self, index: int, cells: NDArray[Any], lines: NDArray[np.int64], part: ParsedBlock) -> None:
        field = self.fields[index]
        if field.style and cells.dtype.kind in "fiu":
            part.numbers[index] = values = cells.astype(np.float64, copy=False)
            if cells.dtype.kind != "f" and np.abs(values).max() > EXACT_INTEGERS:
                part.texts[index] = Texts.of(np.arange(len(cells)), list(map(str, cells.tolist())))
            if not self.marked and (row := _first_like_thousands(values)) is not None:
                part.findings.unsettled.add(int(lines[row]), f"{values[row]:.3f}")
            return
        codes, levels = _factorised(cells, field.varied)
        if field.style is None:
            gaps = MISSING_IN_TEXT if self.missing is None else self._markers
            part.texts[index] = Texts.of(codes, cleaned(levels), gaps)
        elif field.spelled and _PLAIN_INTEGERS.fullmatch("\n".join([*levels, ""])):
            part.numbers[index] = np.append(np.array(levels, np.float64), math.nan)[codes]
        else:
            levels = cleaned(levels) if field.spelled else levels
            parsed, words = field.style.parse_all(levels)
            beyond = np.flatnonzero(np.isinf(parsed)).tolist()
            parsed[[code for code in beyond if levels[code].strip() in self._markers]] = math.nan
            beyond = [code for code in beyond if np.isinf(parsed[code]) and beyond_range(levels[code])]
            words = [code for code in words if (word := levels[code].strip()) and word not in self._markers]
            # The flagged readings are the faults' own, so gaps in their place would hide just those rows.
            flagged = {code: value for code in words if (value := field.style.parse_flagged(levels[code])) is not None}
            parsed[list(flagged)] = list(flagged.values())
            part.numbers[index] = np.append(parsed, math.nan)[codes]
            strays = [code for code in words if code not in flagged]
            self._strays.update(levels[code] for code in (strays + beyond)[: max(0, _KNOWN_STRAYS - len(self._strays))])
            if strays:
                _tally(part.findings.stray(index), strays, codes, levels, lines)
            if flagged:
                _tally(part.findings.flagged, list(flagged), codes, levels, lines)
            if field.spelled:
                part.texts[index] = Texts.of(codes, levels, self._markers)


def _tally(tally: Tally, found: list[int], codes: Places, levels: list[str], lines: NDArray[np.int64]) -> None:
    rows = np.flatnonzero(np.isin(codes, found))
    tally.add(int(lines[rows[0]]), levels[codes[rows[0]]], len(rows))


def _first_like_thousands(values: NDArray[np.float64]) -> int | None:
    """The first row with a fraction, if all of them look like 1.018."""
    rows = np.flatnonzero(values > np.floor(values))
    sizes = np.abs(values[rows])
    alike = ((sizes > 1) & (sizes < 1000) & (sizes == sizes.round(3))).all() and (sizes != sizes.round(2)).any()
    return int(rows[0]) if alike else None


def _heads_table(line: TextLine, fit: LineKind) -> bool:
    return fit == LineKind.NAMES and line.pattern.count(WORD) > 1


def _factorised(cells: NDArray[Any], varied: bool) -> tuple[Places, list[str]]:
    if varied and pd.api.types.infer_dtype(cells, skipna=False) == "string":
        return np.arange(len(cells)), cells.tolist()
    codes, distinct = pd.factorize(cells)
    return codes, list(map(str, distinct.tolist()))
