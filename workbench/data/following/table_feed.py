"""From the lines of a growing text table to its rows. The layout is found once, and again at a new header."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.data.dataset import Dataset
from workbench.data.delimited.assembly import Assembly
from workbench.data.delimited.cells import EMPTY, numbers_in
from workbench.data.delimited.offers import Sheet
from workbench.data.delimited.parsing import LayoutChanges, ParsedBlock
from workbench.data.delimited.plan import TablePlan, make_plan
from workbench.data.delimited.rows import LineKind, TextLine, is_names, summary_word
from workbench.data.delimited.source import TextSource
from workbench.data.options import Ambiguous, ReadOptions

TOP_LINES = 400  # a table must begin within so many
_TELLING_ROWS = 50  # with fewer, the columns' kinds are found afresh from each new row
_FOOTER_LINES = 30
_SURE_NAMES = 4  # a line of fewer words may be a remark


class Turned(Exception):
    """Each line is a quantity, so no part is complete before the file is."""


class TableFeed:
    """Turns the new lines of a text table into rows."""

    def __init__(self, name: str, options: ReadOptions, check: Callable[[Dataset], object]) -> None:
        self.trouble: InputError | None = None  # why the waiting lines are no rows
        self.waiting: list[str] = []
        self.plan: TablePlan | None = None
        self._name, self._options, self._check = name, options, check
        self._heading: list[str] = []
        self._sample: list[str] = []
        self._repeated: list[str] = []  # the header's lines that have come again since the last row
        self._line = 1  # the number of the next line, or of the first that waits

    def take_layout(self, other: TableFeed, first: str) -> None:
        """Go on as `other` did if the file begins with a row, as a log does that was emptied under its writer."""
        if other.plan and other.is_row(first) and not other._is_heading(first):
            self.plan, self._heading, self._sample = other.plan, other._heading, other._sample

    def is_row(self, text: str) -> bool:
        """Whether a line has all its cells."""
        if not (plan := self.plan or self._planned([*self.waiting, text], Monitor())):
            return False
        line = _line_of(text, plan)
        return plan.parser.template.fit(line, plan.parser.splitter) == LineKind.ROW and text.count('"') % 2 == 0

    def rows(self, lines: list[str], monitor: Monitor) -> Iterator[Dataset]:
        if len(lines) > TOP_LINES and not self._is_settled:  # so that the rest can go the quick way
            yield from self.rows(lines[:TOP_LINES], monitor)
            lines = lines[TOP_LINES:]
        while lines and (lines := lines if self.plan else self._begun(lines, monitor)):
            part, lines = self._section(lines, monitor)
            assert self.plan is not None
            if part.rows:
                yield _table(self.plan, part)
            if lines:
                self.plan, self._options = None, self._options.but(header_line=None, units_line=None, first_line=None)

    def _begun(self, lines: list[str], monitor: Monitor) -> list[str]:
        """The lines from the first row on, once there is a table."""
        self.waiting += lines
        while not (plan := self._planned(self.waiting[:TOP_LINES], monitor)):
            if len(self.waiting) <= TOP_LINES:
                return []
            if not self._heading:
                raise self.trouble or InputError(f"{self._name} holds no table.")
            # Another table stands between: wait for the header to come again.
            again = (at for at, text in enumerate(self.waiting) if at and text.strip() and text in self._heading)
            start = next(again, len(self.waiting))
            self.waiting, self._line = self.waiting[start:], self._line + start
        start = plan.spans[0][0] - 1
        self._heading, lines, self.waiting = self.waiting[:start], self.waiting[start:], []
        self.plan, self.trouble, self._sample, self._line = plan, None, [], self._line + start
        return lines

    def _planned(self, lines: list[str], monitor: Monitor) -> TablePlan | None:
        source = TextSource(self._name, "".join(line + "\n" for line in lines).encode(), "utf-8")
        try:
            plan = make_plan([Sheet("", source)], self._options, monitor).for_chunks()
            if plan.read_as.transposed:
                raise Turned
            first, last = plan.spans[0]
            above = [margin for margin in plan.margins if margin[0] < first]
            plan = replace(plan, margins=above, footer=(), notes=(), leading=(), tables=())
            if (part := _parsed(plan, lines[first - 1 : last][:_TELLING_ROWS], first, monitor)).rows:
                self._check(_table(plan, part))
                return plan
        except Ambiguous:  # the later tables are found in their turn
            return self._planned(lines[: len(lines) * 2 // 3], monitor)
        except InputError as error:
            self.trouble = error
        return None

    def _section(self, lines: list[str], monitor: Monitor) -> tuple[ParsedBlock, list[str]]:
        """The rows up to a header that differs, and the lines from there on."""
        assert self.plan is not None
        if self._is_settled and not self._repeated:
            has_footer = any(self._is_heading(text) or self._is_total(text) for text in lines[-_FOOTER_LINES:])
            with suppress(LayoutChanges):
                part = None if has_footer else _parsed(self.plan, lines, self._line, monitor, strict=True)
                if part and part.rows == len(lines) and not (part.findings.ragged.count or part.findings.strays):
                    self._line += len(lines)
                    return part, []
        kept, rest = self._sorted(lines, monitor)
        if not self._is_settled and any(kept):
            sample = [*self._sample, *filter(None, kept)]
            with suppress(Turned):
                self.plan = self._planned([*self._heading, *sample[:TOP_LINES]], monitor) or self.plan
            self.trouble, self._sample = None, sample[:_TELLING_ROWS]
        part = _parsed(self.plan, kept, self._line, monitor)
        self._line += len(lines) - len(rest)
        return part, rest

    @property
    def _is_settled(self) -> bool:
        """Whole numbers alone do not show the decimal mark."""
        return self.plan is not None and self.plan.parser.marked and len(self._sample) >= _TELLING_ROWS

    def _sorted(self, lines: list[str], monitor: Monitor) -> tuple[list[str], list[str]]:
        """The lines up to a new header, with those that are no rows left empty; and the rest."""
        kept = list[str]()
        for place, text in enumerate(lines):
            monitor.check()
            if self._is_heading(text):
                is_names = self.plan is not None and text in self.plan.parser.headings
                self._repeated += [text] * (is_names or bool(self._repeated))
                kept.append("")
            elif self._heads_table(text):
                rest, self._repeated = [*self._repeated, *lines[place:]], []
                return kept, rest
            else:
                self._repeated = [] if text.strip() else self._repeated
                kept.append("" if self._is_total(text) else text)
        return kept, []

    def _is_heading(self, text: str) -> bool:
        """Whether it is a line of the header again, or a setting from above it with another value."""
        assert self.plan is not None
        if text in self._heading:
            return True
        splitter, above = self.plan.parser.splitter, self._heading[: max((self.plan.read_as.header_line or 0) - 1, 0)]
        caption = text.partition(splitter.separator)[0].strip()
        alike = [line for line in above if line.startswith(caption + splitter.separator) and caption[:1].isalpha()]
        return any(len(splitter.split(line)) == len(splitter.split(text)) < len(self.plan.fields) for line in alike)

    def _is_total(self, text: str) -> bool:
        assert self.plan is not None
        word = summary_word(text, self.plan.parser.splitter)
        return bool(word) and (0, word) not in self.plan.parser.template.classes

    def _heads_table(self, text: str) -> bool:
        assert self.plan is not None
        line, parser = _line_of(text, self.plan), self.plan.parser
        if numbers_in(line.pattern) or not is_names(line, parser.template, parser.splitter):
            return False
        cells = {cell.strip() for cell in parser.splitter.split(text)} - {""}
        known = {cell.strip() for heading in parser.headings for cell in parser.splitter.split(heading)}
        is_full = len(line.pattern.replace(EMPTY, "")) >= max(_SURE_NAMES, parser.template.numbers)
        has_other_units = bool(self._repeated) and len(line.pattern) >= parser.template.least
        return len(cells & known) > 1 or is_full or has_other_units


def _line_of(text: str, plan: TablePlan) -> TextLine:
    text = plan.source.changed(text)
    return TextLine(0, text, plan.parser.splitter.pattern(text), 0)


def _parsed(plan: TablePlan, lines: list[str], first: int, monitor: Monitor, *, strict: bool = False) -> ParsedBlock:
    """With `strict`, lines that may head another table raise `LayoutChanges`."""
    numbers = np.arange(first, first + len(lines))
    if not all(lines):
        numbers, lines = numbers[list(map(bool, lines))], list(filter(None, lines))
    data = "\n".join([*map(plan.source.changed, lines), ""]).encode()
    return replace(plan.parser, surveyed=not strict).parse(data, numbers, monitor) if lines else ParsedBlock(0)


def _table(plan: TablePlan, part: ParsedBlock) -> Dataset:
    assembly = Assembly(plan.fields, plan.name)
    assembly.add(part, 1)
    return plan.dataset(assembly.columns(), assembly.findings, 0, lambda _: 0, whole=False)
