"""Finding the tables in a file from its structure: blocks of like rows, with names above them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import listed
from workbench.data.columns import unique_names
from workbench.data.delimited.cells import COMMENT, EMPTY, NUMBER, WORD, Splitter, numbers_in
from workbench.data.delimited.header import (
    MAX_HEADER_LINES,
    RULE,
    HeaderLines,
    are_units,
    find_header,
    header_cells,
    names_are_numbers,
)
from workbench.data.delimited.margins import statistics_blocks, trimmed_end, trimmed_start
from workbench.data.delimited.rows import LineKind, Template, TextLine, heads_statistics, is_names
from workbench.data.limits import MAX_TABLES
from workbench.data.options import Ambiguous, ReadOptions

ALL = "all"
END = 2**62
_MAX_DEPTH = 4
_MAX_PREAMBLE = 300


@dataclass(frozen=True)
class TableLayout:
    """Where one table lies in a text: `spans` are the first and last line of each stretch, `lines` a sample of rows."""

    name: str
    template: Template
    header: HeaderLines
    spans: tuple[tuple[int, int], ...]
    lines: Sequence[TextLine]
    preamble: Sequence[TextLine] = ()

    @property
    def rows(self) -> int:
        return sum(line.rows for line in self.lines)

    @property
    def weight(self) -> float:
        """Its count of numbers, marked down where it looks like a list of settings."""
        return self.rows * self.template.numbers * (1 if self.header.names else 0.3) * (0.2 if self._settings else 1)

    @property
    def _settings(self) -> bool:
        return self.template.kinds.lstrip(EMPTY).startswith(WORD) and self.template.numbers == 1

    @property
    def substantial(self) -> bool:
        if self.header.names:
            return self.rows >= (3 if self.template.numbers > 1 else 100 if self._settings else 20)
        return self.rows >= 20 and self.template.numbers > 1


def find_tables(lines: Sequence[TextLine], splitter: Splitter, monitor: Monitor) -> list[TableLayout]:
    """The tables, in the file's order. Where several have the same names, a last one called `all` joins them."""
    found = sorted(_tables_in(lines, splitter, _MAX_DEPTH, monitor), key=lambda table: table.spans)
    if not found:
        return []
    parts = _continued([found[0], *(table for table in found[1:] if not _is_statistics(table, splitter))])
    best = max(parts, key=lambda table: table.weight)
    tables = [table for table in parts if table is best or table.substantial or _same_names(table, best)]
    names = unique_names(_title(table, splitter) or f"table {place}" for place, table in enumerate(tables, 1))
    alike = [table for table in tables if _same_names(table, best)]
    tables = [replace(table, name=name) for table, name in zip(tables, names, strict=True)][:MAX_TABLES]
    return [*tables, replace(_joined(alike), name=ALL)] if len(alike) > 1 else tables


def choose(tables: Sequence[TableLayout], wanted: str | None, where: str) -> TableLayout:
    """The table asked for, or the one beside which all others are small."""
    names = [table.name for table in tables]
    if wanted:
        for table in tables:
            if wanted in (table.name, table.name.casefold()):
                return table
        raise InputError(f"{where} has no table “{wanted}”. It has: {listed(names, 20)}.")
    best = max(tables, key=lambda table: table.weight)
    if all(table is best or (table.rows <= 30 and 5 * table.weight <= best.weight) for table in tables):
        return best
    described = [f"{table.name} ({table.rows:,} rows)" for table in tables if table.name != ALL]
    together = f", or “{ALL}” for those with the same columns together" if ALL in names else ""
    raise Ambiguous(f"{where} holds {len(described)} tables, {listed(described)}: choose one{together}.", names)


def adjusted(
    table: TableLayout | None, lines: Sequence[TextLine], options: ReadOptions, splitter: Splitter
) -> TableLayout | None:
    """The table with the lines that the user has given in place of those found."""
    header = table.header if table else HeaderLines()
    by_number = {line.number: line for line in lines}
    heading = max(options.header_line or 0, options.units_line or 0)
    first = options.first_line or _first_line(table, options, heading, lines)
    last = options.last_line or (table.spans[-1][1] if table and table.spans[-1][1] >= first else END)
    rows = [line for line in lines if first <= line.number <= last]
    if not (template := Template.of(rows, splitter)):
        return None
    above = [line for line in lines if line.number < first]
    if not table or first != table.spans[0][0]:
        kept = header.names and header.names.number < first <= (table.spans[-1][1] if table else 0)
        header = header if kept else find_header(above, template, splitter)
    if options.header_line is not None and by_number.get(options.header_line) is not header.names:
        below = [line for line in above if line.number >= options.header_line > 0]
        header = HeaderLines(by_number.get(options.header_line), find_header(below, template, splitter).units)
    if options.units_line is not None:
        header = replace(header, units=by_number.get(options.units_line))
    if header.units and (header.units is header.names or header.units.number >= first):
        header = replace(header, units=None)
    spans = table.spans if table and (first, last) == (table.spans[0][0], table.spans[-1][1]) else ((first, last),)
    return _table(table.name if table else "", template, header, spans, rows, above, splitter)


def _first_line(table: TableLayout | None, options: ReadOptions, heading: int, lines: Sequence[TextLine]) -> int:
    if table is None or heading >= table.spans[0][0]:
        return heading + 1
    # What was taken for a heading is a row if the user says that it is none, or that the names are higher up.
    names = table.header.names
    if names and options.header_line is not None and options.header_line < names.number:
        rows = (line for line in lines if line.number >= names.number and line.number > heading)
        return next((line.number for line in rows if numbers_in(line.pattern)), table.spans[0][0])
    return table.spans[0][0]


def _tables_in(lines: Sequence[TextLine], splitter: Splitter, depth: int, monitor: Monitor) -> Iterator[TableLayout]:
    """The tables that share the commonest template, then those in the gaps between them."""
    template = Template.of(lines, splitter) if depth else None
    if template is None:
        return
    done = 0
    for start, end in _stretches(lines, template, splitter):
        monitor.check()
        table = _table_at(lines[done:start], lines[start:end], template.worded_rows, splitter)
        if table is None or (len(table.lines) < 3 and not table.header.names and end < len(lines) - 3):
            continue
        # Settings that happen to have the rows' width. They are searched below, with the rest of the gap.
        if table.template.kinds[0] == WORD != template.kinds[0] and end < len(lines):
            continue
        top = (table.header.names or table.lines[0]).number
        yield from _tables_in([line for line in lines[done:end] if line.number < top], splitter, depth - 1, monitor)
        yield table
        done = start + sum(line.number <= table.lines[-1].number for line in lines[start:end])
    if done:
        yield from _tables_in(lines[done:], splitter, depth - 1, monitor)


def _stretches(lines: Sequence[TextLine], template: Template, splitter: Splitter) -> Iterator[tuple[int, int]]:
    """Runs of lines from a row to the next line that could be a header."""
    start: int | None = None
    for index, line in enumerate(lines):
        fit = template.fit(line, splitter)
        if start is not None and _heads_table(lines, index, template, splitter):
            if not _are_limits(lines, start, index, splitter):
                yield start, index
            start = None
        elif start is None and fit in (LineKind.ROW, LineKind.SHORT, LineKind.LONG):
            start = index if numbers_in(line.pattern) or (index and template.is_failed_row(line, splitter)) else None
    if start is not None:
        yield start, len(lines)


def _are_limits(lines: Sequence[TextLine], start: int, end: int, splitter: Splitter) -> bool:
    """Whether a few captioned or half-filled lines lead straight to a line of units, and so are part of a header."""
    if end - start >= MAX_HEADER_LINES or lines[end].number > lines[end - 1].last + 1:
        return False
    repeated = start > 0 and lines[start - 1].text == lines[end].text
    captioned = all(line.pattern[0] in (WORD, EMPTY) for line in lines[start:end])
    return captioned and not repeated and are_units([cell.strip() for cell in splitter.split(lines[end].text)], 0.5)


def _heads_table(lines: Sequence[TextLine], index: int, template: Template, splitter: Splitter) -> bool:
    line = lines[index]
    if line.pattern == COMMENT:
        # Comments part two tables only where the rows change their width.
        after = lines[index + 1 : index + 4]
        return len(after) == 3 and all(
            numbers_in(row.pattern) and template.fit(row, splitter) != LineKind.ROW for row in after
        )
    if not is_names(line, template, splitter):
        return False
    following = next((row.pattern for row in lines[index + 1 : index + 6] if numbers_in(row.pattern)), None)
    filled = len(line.pattern.replace(EMPTY, ""))
    if filled == 1 and line.number == lines[index - 1].last + 1 and numbers_in(lines[index - 1].pattern):
        return False
    return following is not None and filled >= 0.6 * len(following.replace(EMPTY, ""))


def _table_at(
    above: Sequence[TextLine], run: Sequence[TextLine], worded_rows: frozenset[str], splitter: Splitter
) -> TableLayout | None:
    template = Template.of(run, splitter, worded_rows)
    if template is None:
        return None
    start = trimmed_start(run, template, splitter)
    above, run = [*above, *run[:start]], run[start:]
    header = find_header(above, template, splitter)
    if _ends_settings(header, above, run, template):
        start = run[0].pattern.startswith(WORD)
        header, above, run = HeaderLines(), [*above, *run[:start]], run[start:]
    complete = header.names and header.names.pattern.count(WORD) >= template.numbers
    failed = run and template.is_failed_row(run[0], splitter) and template.may_be_failed_row(run[0], splitter)
    if not complete and not failed and names_are_numbers(run, template, splitter):
        header, above, run = HeaderLines(run[0]), [*above, run[0]], run[1:]
    template = template.widened(len(header_cells(header.names, template, splitter)))
    if not (run := run[: trimmed_end(run, template, splitter)]):
        return None
    first = _first_row(above, header, template, run[0], splitter).number
    spans, rows, start = [], list[TextLine](), 0
    for block in (*statistics_blocks(run, template, splitter), range(len(run), len(run))):
        if stretch := run[start : block.start]:
            spans.append((stretch[0].number if start else first, stretch[-1].last))
            rows += stretch
        start = block.stop
    return _table("", template, header, tuple(spans), rows, above, splitter)


def _ends_settings(
    header: HeaderLines, above: Sequence[TextLine], rows: Sequence[TextLine], template: Template
) -> bool:
    """Whether what looks like two names is one more setting: "Mode,fast" after "Gain,5".

    It is so if an empty line follows, or another setting such as "Points,401".
    """
    line = header.names
    if len(above) < 2 or line is not above[-1] or not rows or len(line.pattern.rstrip(EMPTY)) != 2:
        return False
    settings = [row for row in above[-8:] if row.pattern.startswith(WORD + NUMBER)]
    if rows[0].pattern.startswith(WORD + NUMBER) and template.kinds.startswith(NUMBER):
        return len(settings) > 1
    return bool(settings) and settings[-1].last + 1 == line.number < rows[0].number - 1


def _first_row(
    above: Sequence[TextLine], header: HeaderLines, template: Template, first: TextLine, splitter: Splitter
) -> TextLine:
    """Rows without a single reading are rows too, if they stand between the header and the others."""
    heading = max((line.number for line in (header.names, header.units) if line), default=0)
    for line in reversed(above):
        sound = template.fit(line, splitter) == LineKind.ROW and not numbers_in(line.pattern)
        sound = sound and not (line.number == heading + 1 and RULE.fullmatch(line.text))
        if line.number <= heading or not sound or len(line.pattern.replace(EMPTY, "")) < (1 if heading else 2):
            break
        first = line
    return first


def _table(
    name: str,
    template: Template,
    header: HeaderLines,
    spans: tuple[tuple[int, int], ...],
    rows: Sequence[TextLine],
    above: Sequence[TextLine],
    splitter: Splitter,
) -> TableLayout:
    template = template.widened(len(header_cells(header.names, template, splitter)))
    top = header.names.number if header.names else spans[0][0]
    preamble = [line for line in above[-_MAX_PREAMBLE - MAX_HEADER_LINES :] if line.number < top]
    return TableLayout(name, template, header, spans, rows, preamble)


def _is_statistics(table: TableLayout, splitter: Splitter) -> bool:
    """Whether it is the block of averages that was trimmed off the table above."""
    return not table.header.names and any(heads_statistics(line, splitter) for line in table.preamble[-1:])


def _same_names(one: TableLayout, other: TableLayout) -> bool:
    first, second = one.header, other.header
    if not (first.names and second.names):
        return False
    same_units = (first.units and first.units.text) == (second.units and second.units.text)
    return first.names.text == second.names.text and same_units


def _continued(tables: Sequence[TableLayout]) -> list[TableLayout]:
    """Join a table to the one before where it only repeats the header, as page breaks and appended runs do."""
    groups = [[tables[0]]]
    for table in tables[1:]:
        first = groups[-1][0]
        untitled = _is_untitled(table, first, groups[-1][-1].spans[-1][1])
        headless = not table.header.names and table.template.kinds == first.template.kinds
        # With nothing between them, these lines are the footer that was trimmed off.
        if (_same_names(first, table) and untitled) or (headless and first.substantial and table.preamble):
            groups[-1].append(table)
        else:
            groups.append([table])
    return [_joined(group) for group in groups]


def _is_untitled(table: TableLayout, first: TableLayout, after: int) -> bool:
    """Whether nothing new stands above it, but for page numbers and the footer of the rows that end at `after`."""
    footer = sum(line.number == after + place for place, line in enumerate(table.preamble, 1))
    set_off = table.header.names and table.header.names.number > after + footer + 1
    known = {line.text for line in first.preamble}
    titles = table.preamble[footer if set_off else 0 :]
    return all(line.text in known or re.match(r"(?i)\W*(page|seite)\b", line.text) for line in titles)


def _joined(tables: Sequence[TableLayout]) -> TableLayout:
    spans = tuple(span for table in tables for span in table.spans)
    return replace(tables[0], spans=spans, lines=[line for table in tables for line in table.lines])


def _title(table: TableLayout, splitter: Splitter) -> str:
    """The first cell of the line above the table, if that is a short caption."""
    if not table.preamble:
        return ""
    line = table.preamble[-1]
    cells = [line.text] if splitter.separator == " " else splitter.split(line.text)
    title = next((cell for cell in cells if cell.strip()), "").strip(" \t#%*<>[]=-:")
    return title if len(title) <= 40 and re.search(r"[^\W\d]", title) and title != ALL else ""
