"""Looking over a text source to settle its layout. Of a long file, the top is usually enough."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.data.delimited.cells import Splitter, find_splitter, spread
from workbench.data.delimited.findings import excerpt
from workbench.data.delimited.layout import TableLayout, adjusted, find_tables
from workbench.data.delimited.rows import TextLine, surveyed
from workbench.data.delimited.source import TextBlock, TextSource
from workbench.data.limits import MAX_SURVEY_LINES, check_columns
from workbench.data.options import ReadOptions

_HEAD_BYTES = 150_000
_HEAD_LINES = 40
_SPARSE_ROW = re.compile(r"\s*\{\s*\d+ [^,]+(?:,\s*\d+ [^,]+)*+\s*")


class NoNumbers(InputError):
    """No table of numbers was found in `source`."""

    def __init__(self, message: str, source: TextSource) -> None:
        super().__init__(message)
        self.source = source


@dataclass(frozen=True)
class Survey:
    """What was found in a text: its separator, lines and tables. `whole` says whether every line was looked at."""

    source: TextSource
    splitter: Splitter
    lines: Sequence[TextLine]
    tables: Sequence[TableLayout]
    whole: bool

    def table(self, found: TableLayout | None, options: ReadOptions) -> TableLayout:
        """The table found, with any lines that the user has set."""
        given = (options.header_line, options.units_line, options.first_line, options.last_line)
        if any(line is not None for line in given):
            _check_lines(options, self.source.name)
            found = adjusted(found, self.lines, options, self.splitter)
            if found is None:
                raise NoNumbers(f"{self.source.name} has no rows of numbers in the lines asked for.", self.source)
        if found is None:
            raise NoNumbers(self._why_no_table(), self.source)
        return found

    def _why_no_table(self) -> str:
        name, lines = self.source.name, self.lines
        if not lines:
            return f"{name} is empty."
        if len(lines) == 1:
            return f"{name} has no rows of data, only the line “{excerpt(lines[0].text)}”."
        if re.match(r"\s*<[?!a-zA-Z]", lines[0].text):
            return f"{name} looks like XML or HTML, not a table of numbers. Export it as CSV."
        return (
            f"{name} has no column of numbers: line {lines[-1].number} reads “{excerpt(lines[-1].text)}”. "
            "If it should have, check the separator and the encoding."
        )


def survey(source: TextSource, options: ReadOptions, monitor: Monitor, *, whole: bool = False) -> Survey:
    first = next(source.blocks())
    head = _head(first)
    if 2 * sum(bool(_SPARSE_ROW.fullmatch(line)) for line in head) > sum(line[:1] not in "@%" for line in head):
        raise InputError(f"{source.name} is sparse ARFF, which lists only some cells of each row. Save it in full.")
    whole = whole or (first.final and len(head) == first.count)
    if not whole:
        found = _survey(source, head, enumerate(head, 1), options, monitor, whole=False)
        asked = max(options.first_line or 0, options.header_line or 0, options.units_line or 0)
        if len(found.tables) == 1 and found.tables[0].spans[-1][1] > len(head) - 4 and 2 * asked < len(head):
            return found
    sample = [line for block in _watched(source, monitor) for line in spread(block.lines(), 2000)]
    numbered = (
        pair for block in _watched(source, monitor) for pair in enumerate(block.lines(), block.first) if pair[1]
    )
    return _survey(source, sample, numbered, options, monitor, whole=True)


def _head(block: TextBlock) -> list[str]:
    if block.final and len(block.data) < 2 * _HEAD_BYTES:
        return block.lines()
    count = max(block.data.count(b"\n", 0, _HEAD_BYTES), min(_HEAD_LINES, block.count))
    return [line.decode() for line in block.data.split(b"\n", count)[:count]]


def _watched(source: TextSource, monitor: Monitor) -> Iterator[TextBlock]:
    for block in source.blocks():
        monitor.report(f"Looking through {source.name}", block.progress)
        if not block.data.isspace():
            yield block


def _survey(
    source: TextSource,
    sample: Sequence[str],
    numbered: Iterable[tuple[int, str]],
    options: ReadOptions,
    monitor: Monitor,
    *,
    whole: bool,
) -> Survey:
    splitter, lines = find_splitter(sample, options.separator), []
    for line in surveyed(numbered, splitter, monitor):
        check_columns(0 if options.transposed else len(line.pattern), f"{source.name}, line {line.number},")
        lines.append(line)
        if len(lines) > MAX_SURVEY_LINES:
            raise InputError(
                f"{source.name} has more than {MAX_SURVEY_LINES:,} lines that do not form one regular table. "
                "Save the table that you need as a file of its own."
            )
    return Survey(source, splitter, lines, find_tables(lines, splitter, monitor), whole)


def _check_lines(options: ReadOptions, name: str) -> None:
    first, last = options.first_line, options.last_line
    if min(options.header_line or 0, options.units_line or 0) < 0 or any(
        n is not None and n < 1 for n in (first, last)
    ):
        raise InputError(f"The lines of {name} are counted from 1.")
    if first and last and last < first:
        raise InputError(f"The last data line of {name}, {last}, comes before the first, {first}.")
    if first and (options.header_line or 0) >= first:
        raise InputError(f"The line of names of {name} must come before the first data line, {first}.")
