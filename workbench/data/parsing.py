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

from algorithms.monitor import Monitor
from workbench.data.cells import COMMENT, EMPTY, GAP, NUMBER, SPACES, WORD, Splitter, numbers_in
from workbench.data.columns import EXACT_INTEGERS
from workbench.data.fields import Field
from workbench.data.findings import Findings
from workbench.data.numbers import MISSING, MISSING_IN_TEXT, NumberStyle
from workbench.data.rows import Fit, Line, Template, is_names
from workbench.data.texts import Texts, cleaned

_COMMENT_LINE = re.compile(rb"\n *(?:[#%!]|//)")
_PLAIN_INTEGERS = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,14})\n)*+")
_FOREIGN_ROWS = 3


class LayoutChanges(Exception):
    """The rows give way to something that the top of the file did not show."""


@dataclass
class Part:
    """The rows of one block, by field number."""

    rows: int
    numbers: dict[int, NDArray[np.float64]] = field(default_factory=dict)
    texts: dict[int, Texts] = field(default_factory=dict)
    findings: Findings = field(default_factory=Findings)


@dataclass(frozen=True)
class Parser:
    """Safe to call from several threads. Unless the whole file was `surveyed`, it may raise LayoutChanges."""

    splitter: Splitter
    template: Template
    fields: Sequence[Field]
    decimal: str
    missing: tuple[str, ...] | None
    headings: frozenset[str]
    surveyed: bool

    def parse(self, data: bytes, lines: NDArray[np.int64], monitor: Monitor) -> Part:
        """`lines` holds the number in the file of each line of `data`."""
        findings = Findings()
        frame = self._frame(data)
        if frame is None or len(frame) != len(lines) or not self._is_sound(frame, data):
            data, lines = self._mended(data, lines, findings, monitor)
            frame = self._frame(data)
        if frame is None or len(frame) != len(lines):
            data = b"".join(self._rewritten(self.splitter.split(line)) for line in data.decode().split("\n")[:-1])
            frame = self._frame(data)
        part = Part(len(lines), findings=findings)
        for index in range(len(self.fields) if frame is not None else 0):
            assert frame is not None
            monitor.check()
            cells = frame[index] if index < frame.shape[1] else pd.Series([None] * len(frame), dtype=object)
            self._convert(index, cells, lines, part)
        return part

    @cached_property
    def _direct(self) -> list[int]:
        """The fields whose numbers pandas can read by itself."""
        plain = NumberStyle(self.decimal)
        return [index for index, field in enumerate(self.fields) if field.style == plain and not field.spelled]

    @cached_property
    def _markers(self) -> frozenset[str]:
        return MISSING if self.missing is None else frozenset(self.missing)

    def _frame(self, data: bytes) -> pd.DataFrame | None:
        direct = set(self._direct)
        # Not as categories: pandas would make 7 of 007.
        as_text: dict[Any, Any] = {index: object for index in range(len(self.fields)) if index not in direct}
        separator = self.splitter.separator
        try:
            return pd.read_csv(
                io.BytesIO(data),
                sep=r"\s+" if separator == SPACES else separator,
                decimal=self.decimal,
                header=None,
                dtype=as_text,
                keep_default_na=False,
                na_values=dict.fromkeys(direct, self._gap_words),
                skipinitialspace=True,
                skip_blank_lines=False,
                low_memory=False,
            )
        except (ValueError, OverflowError):
            return None

    @cached_property
    def _gap_words(self) -> list[str]:
        # A short list is quick. Rarer markers come back as words and are told then.
        return ["", *(self._markers & {"NA", "NaN", "nan", "NAN", "N/A", "n/a", "?", "-", "#N/A"})]

    def _is_sound(self, frame: pd.DataFrame, data: bytes) -> bool:
        """A quick test that every line was a row. It may give a false alarm."""
        width, least = len(self.fields), self.template.least
        if frame.shape[1] < least or any(_filled(frame[extra]).any() for extra in frame.columns[width:]):
            return False
        types = frame.dtypes.tolist()
        direct = [index for index in self._direct if index < len(types)]
        worded = [index for index in direct if types[index].kind not in "fiu"]
        if not direct or 2 * len(worded) > len(direct) or direct[0] in worded:
            return False
        if any(mark in data for mark in b"#%!/") and _COMMENT_LINE.search(b"\n" + data):
            return False
        if frame[direct[0]].hasnans and frame[direct].isna().all(axis=1).any():
            return False
        if _filled(frame[least - 1]).all():
            return True
        separator = self.splitter.separator
        return separator != SPACES and data.count(separator.encode()) == len(frame) * (frame.shape[1] - 1)

    def _mended(
        self, data: bytes, numbers: NDArray[np.int64], findings: Findings, monitor: Monitor
    ) -> tuple[bytes, NDArray[np.int64]]:
        """Only the rows, each with one cell for every field."""
        rows, kept, foreign = [], [], 0
        for number, text in zip(numbers.tolist(), data.decode().split("\n"), strict=False):
            monitor.check()
            pattern = self.splitter.pattern(text)
            if not pattern.strip(EMPTY) or pattern == COMMENT or text in self.headings:
                continue
            fit = self.template.fit(pattern)
            if fit == Fit.ROW and not self._is_remark(pattern):
                foreign, row = 0, self._padded(text, pattern)
            else:
                foreign += 1
                line = Line(number, text, pattern, number)
                if not self.surveyed and (foreign >= _FOREIGN_ROWS or is_names(line, self.template, self.splitter)):
                    raise LayoutChanges
                row = self._repaired(line, fit, findings)
            if row:
                rows.append(row)
                kept.append(number)
        return b"".join(rows), np.array(kept, np.int64)

    def _is_remark(self, pattern: str) -> bool:
        return pattern.rstrip(EMPTY) == WORD and self.template.kinds[0] != WORD and len(self.fields) > 1

    def _padded(self, text: str, pattern: str) -> bytes:
        separator, lacking = self.splitter.separator, len(self.fields) - len(pattern)
        if separator == SPACES:
            plain = not lacking and len(text.split()) == len(pattern) and text.isascii()
        else:
            plain = text.count('"') % 2 == 0 and (lacking >= 0 or text.endswith(separator * -lacking))
        if not plain:
            return self._rewritten(self.splitter.split(text))
        return (text[:lacking] if lacking < 0 else text + separator * lacking).encode() + b"\n"

    def _repaired(self, line: Line, fit: Fit, findings: Findings) -> bytes:
        """A damaged row stays a row. Where its cells may have slipped sideways, it keeps only the first."""
        cells = self.splitter.split(line.text)
        complete = self.template.least <= len(line.pattern) and len(line.pattern.rstrip(EMPTY)) <= len(self.fields)
        filled = 2 * len(line.pattern.replace(EMPTY, "")) > len(self.template.kinds.replace(EMPTY, ""))
        if complete and filled and (len(self.fields) > 1 or not numbers_in(line.pattern)):
            return self._rewritten(cells)
        if fit in (Fit.SHORT, Fit.LONG) or (filled and NUMBER in line.pattern and GAP not in line.pattern[:1]):
            findings.ragged.add(line.number, line.text)
            first = self.fields[0]
            return self._rewritten(cells[:1] if first.spelled or not first.style else [])
        findings.skipped.add(line.number, line.text)
        return b""

    def _rewritten(self, cells: list[str]) -> bytes:
        return self.splitter.join((cells + [""] * len(self.fields))[: len(self.fields)]).encode() + b"\n"

    def _convert(self, index: int, cells: pd.Series[Any], lines: NDArray[np.int64], part: Part) -> None:
        field = self.fields[index]
        if field.style and cells.dtype.kind in "fiu":
            whole = cells.to_numpy()
            part.numbers[index] = values = whole.astype(np.float64, copy=False)
            if whole.dtype.kind != "f" and np.abs(values).max() > EXACT_INTEGERS:
                part.texts[index] = Texts.of(np.arange(len(whole)), list(map(str, whole.tolist())))
            return
        codes, levels = _factorised(cells, field.varied)
        if field.style is None:
            gaps = MISSING_IN_TEXT if self.missing is None else self._markers
            part.texts[index] = Texts.of(codes, cleaned(levels), gaps)
        elif _PLAIN_INTEGERS.fullmatch("\n".join([*levels, ""])):
            part.numbers[index] = np.append(np.array(levels, np.float64), math.nan)[codes]
        else:
            levels = cleaned(levels)
            values, strays = self._values(levels, field.style)
            part.numbers[index] = values[codes]
            if len(rows := np.flatnonzero(strays[codes])):
                part.findings.stray(index).add(int(lines[rows[0]]), levels[codes[rows[0]]], len(rows))
            if field.spelled:
                part.texts[index] = Texts.of(codes, levels, self._markers)

    def _values(self, levels: list[str], style: NumberStyle) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Each level's value and whether it is a stray word, with a gap at the end for the code -1."""
        values, strays = np.full(len(levels) + 1, math.nan), np.zeros(len(levels) + 1, bool)
        for code, level in enumerate(levels):
            if (value := style.parse(level)) is not None:
                values[code] = value
            elif level and level not in self._markers:
                strays[code] = True
        return values, strays


def _filled(cells: pd.Series[Any]) -> pd.Series[bool]:
    return cells.notna() if cells.dtype.kind in "fiub" else cells.notna() & (cells != "")


def _factorised(cells: pd.Series[Any], varied: bool) -> tuple[NDArray[np.integer[Any]], list[str]]:
    if varied and not cells.hasnans:
        return np.arange(len(cells)), list(map(str, cells.tolist()))
    codes, levels = pd.factorize(cells)
    return codes, list(map(str, levels.tolist()))
