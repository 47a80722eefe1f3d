"""Everything decided about a text table before its rows are parsed, and how that is reported."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import msgspec

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.names import suggestion
from algorithms.base.notes import doubt
from algorithms.base.phrases import counted, listed
from workbench.data.dataset import Column, Dataset
from workbench.data.delimited import orange
from workbench.data.delimited.cells import EMPTY, NUMBER, numbers_in, separator_name, spread
from workbench.data.delimited.fields import TextField, plan_fields
from workbench.data.delimited.findings import LineFaults, LineList, excerpt
from workbench.data.delimited.header import MAX_HEADER_LINES, header_cells, lacks_row_names
from workbench.data.delimited.headings import names_and_units
from workbench.data.delimited.layout import END, TableLayout
from workbench.data.delimited.limit_rows import with_limit_rows
from workbench.data.delimited.offers import Sheet, chosen
from workbench.data.delimited.parsing import BlockParser
from workbench.data.delimited.rows import LineKind, TextLine
from workbench.data.delimited.source import TextSource
from workbench.data.delimited.survey import Survey
from workbench.data.numbers import NumberStyle
from workbench.data.options import ReadOptions
from workbench.data.texts import SOFT_BREAK
from workbench.data.vocabulary import Hint, hint

_SAMPLE_CELLS = 5_000


@dataclass(frozen=True)
class TablePlan:
    """How to parse one text table: where its rows lie, how each column is read, and the notes so far."""

    source: TextSource
    parser: BlockParser
    spans: tuple[tuple[int, int], ...]
    # The fields that are no columns of the table, unless they turn out to hold something.
    spare: frozenset[int]
    asked: ReadOptions
    read_as: ReadOptions
    tables: tuple[str, ...]
    notes: tuple[str, ...]
    doubts: tuple[str, ...]
    # The empty lines between the header and the first row.
    leading: Sequence[int] = ()
    # The lines that a spreadsheet hides.
    hidden: Sequence[int] = ()
    declared: Sequence[orange.Declared] = ()
    # The numbers and texts of the lines around the rows, which may hold limits.
    margins: Sequence[tuple[int, str]] = ()
    footer: Sequence[tuple[int, str]] = ()  # those of them that a note must account for

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def fields(self) -> Sequence[TextField]:
        return self.parser.fields

    @property
    def open_ended(self) -> bool:
        return self.spans[-1][1] == END and not self.parser.surveyed

    def for_chunks(self) -> TablePlan:
        """A column that is empty so far must be ready for numbers and for words alike."""
        style = NumberStyle(self.parser.decimal)
        fields = [replace(field, style=style, spelled=True) if field.empty else field for field in self.fields]
        return replace(self, parser=replace(self.parser, fields=fields))

    def revised(self, samples: Mapping[int, Sequence[str]]) -> TablePlan | None:
        """The plan with those text fields made numeric whose cells are numbers after all. None if there are none."""
        names = [(self.fields[index].name, self.fields[index].unit) for index in samples]
        found = plan_fields(names, list(samples.values()), self.asked, self.parser.splitter.separator)
        changed = {index: field for index, field in zip(samples, found.fields, strict=True) if field.style}
        if not (changed := {index: field for index, field in changed.items() if not self.fields[index].damaged}):
            return None
        fields = [changed.get(index, field) for index, field in enumerate(self.fields)]
        doubts = tuple(dict.fromkeys(self.doubts + found.doubts))
        return replace(self, parser=replace(self.parser, fields=fields), doubts=doubts)

    def dataset(
        self,
        columns: Sequence[Column],
        findings: LineFaults,
        last_line: int,
        rows_before: Callable[[int], int],
        *,
        whole: bool,
    ) -> Dataset:
        margins = [*self.margins, *findings.summary, *findings.footer]
        findings = replace(findings, footer=[*self.footer, *findings.footer])
        columns, limit_lines = with_limit_rows(columns, self.fields, margins, self.parser.splitter, rows_before)
        if self.declared:
            columns = orange.with_declared_roles(columns, self.declared)
        kept = [
            column
            for index, column in enumerate(columns)
            if index not in self.spare or (whole and not column.gaps().all())
        ]
        # Nameless, nearly empty columns hold settings beside the data, not readings with strays among them.
        noted = [
            column.name if not field.empty and (field.name or usual != EMPTY) else ""
            for column, field, usual in zip(columns, self.fields, self.parser.template.kinds, strict=True)
        ]
        notes = [*self.notes, *findings.notes(noted, limit_lines), *self._empty_note(kept, findings)]
        doubts = self.doubts + findings.doubts()
        encoding = self.source.encoding or "utf-8"
        if line := self.source.undecodable_line:
            notes.append(f"Line {line} has bytes that are not {encoding} text, shown as \ufffd. Try another encoding.")
        read_as = self.read_as
        if hidden := findings.hidden.count:
            read_as = msgspec.structs.replace(read_as, hidden_rows=bool(self.asked.hidden_rows))
            told = (
                f"{'Read' if read_as.hidden_rows else 'Left out'} {counted(hidden, 'hidden row')} ({findings.hidden})."
            )
            if self.asked.hidden_rows is None:
                doubts += (doubt(f"{told} If hidden rows count too, turn on Hidden rows.", "hidden_rows"),)
            else:
                notes.append(told)
        if not read_as.transposed:
            read_as = msgspec.structs.replace(read_as, encoding=encoding, last_line=last_line)
        return Dataset(
            self.name,
            tuple(kept),
            tables=self.tables,
            notes=tuple(notes),
            doubts=doubts,
            roles_saved=bool(self.declared),
            read_as=read_as,
        )

    def _empty_note(self, columns: Sequence[Column], findings: LineFaults) -> list[str]:
        """Without serials, only their order tells which row is which part."""
        empty = LineList()
        empty.add(self.leading)
        empty.merge(findings.empty)
        serials = (column for column in columns if hint(column.name, column.unit) == Hint.SERIAL)
        steps = {after - before for before, after in pairwise(empty.numbers)}
        double_spaced = steps == {2} and empty.count >= max(len(columns[0].values) - 1, 10)
        if not empty.count or double_spaced or any(column.summary.distinct > 1 for column in serials):
            return []
        return [f"Skipped {counted(empty.count, 'line')} with no value at all ({empty})."]


def make_plan(sheets: Sequence[Sheet], options: ReadOptions, monitor: Monitor, *, whole: bool = False) -> TablePlan:
    (table, sheet, found, turned), names = chosen(sheets, options, monitor, whole)
    lines = ReadOptions() if turned else options
    declared = () if turned or options.header_line not in (None, 1) else orange.declarations(found)
    if declared:
        first = options.first_line or orange.HEADER_LINES + 1
        lines = msgspec.structs.replace(lines, header_line=1, units_line=options.units_line or 0, first_line=first)
    plan = _plan(found, found.table(table, lines), options, lines, names)
    _check_hexadecimal(plan)
    if not turned:
        return replace(plan, hidden=sheet.hidden_rows, declared=declared)
    guess = "Each line was read as one quantity, and each column as one part. If that is wrong, turn off Transposed."
    read_as = msgspec.structs.replace(options, table=plan.read_as.table, transposed=True)
    return replace(
        plan, read_as=read_as, doubts=plan.doubts + (() if options.transposed else (doubt(guess, "transposed"),))
    )


def _check_hexadecimal(plan: TablePlan) -> None:
    names = [field.name or f"column {place}" for place, field in enumerate(plan.fields, 1)]
    for name in plan.asked.hexadecimal or ():
        if name not in names:
            raise InputError(f"{plan.name} has no column “{name}” to read as hexadecimal. {suggestion(name, names)}")


def _plan(
    found: Survey, table: TableLayout, options: ReadOptions, lines: ReadOptions, names: tuple[str, ...]
) -> TablePlan:
    splitter, template, header = found.splitter, table.template, table.header
    # Some scopes write their settings beside the first rows.
    context = [line for line in found.lines if line.number < table.spans[0][0] + 30][-1000:]
    headings = names_and_units(header, context, template, splitter)
    fields = plan_fields(headings, _sample(found, table), options, splitter.separator)
    spans = table.spans
    if not found.whole:
        spans = (*spans[:-1], (spans[-1][0], lines.last_line or END))
    repeated = frozenset(line.text for line in (header.names, header.units) if line)
    surveyed = found.whole or lines.last_line is not None
    parser = BlockParser(
        splitter, template, fields.fields, fields.decimal, options.missing, repeated, surveyed, fields.marked
    )
    thousands = next((field.style.thousands for field in fields.fields if field.style and field.style.thousands), "")
    read_as = msgspec.structs.replace(
        options,
        table=table.name if len(names) > 1 else None,
        separator=separator_name(splitter.separator),
        decimal=fields.decimal,
        thousands=options.thousands or {" ": "space", fields.decimal: None}.get(thousands, thousands or None),
        header_line=header.names.number if header.names else 0,
        units_line=header.units.number if header.units else 0,
        first_line=spans[0][0],
        transposed=False,
    )
    doubts = fields.doubts + _header_doubts(found, table, fields.fields, options) + _comma_doubts(found, table, options)
    edges = _margins(found, table)
    margins = edges if lines.first_line is None and lines.last_line is None else []
    notes = _notes(table, names) + fields.notes
    if len(margins) > max(table.rows, 20):
        lost = f"More lines of numbers were left out ({len(margins):,}) than were read."
        doubts += (doubt(f"{lost} Check the last data line.", "last_line"),)
    spare, leading = _spare(found, table, fields.fields), [] if lines.first_line else _leading(found, table)
    above = [line for line in table.preamble[-MAX_HEADER_LINES:] if len(line.pattern) >= template.least > 2]
    around = [(line.number, line.text) for line in (*above, *edges)]
    plan = TablePlan(
        found.source, parser, spans, spare, options, read_as, names, notes, doubts, leading, margins=around
    )
    return replace(plan, footer=[(line.number, line.text) for line in margins])


def _leading(found: Survey, table: TableLayout) -> range:
    """The empty lines between the header and the first row."""
    first = table.spans[0][0]
    above = (line.last + line.text.count(SOFT_BREAK) for line in found.lines if line.number < first)
    return range(max(above) + 1 if table.header.names else first, first)


def _sample(found: Survey, table: TableLayout) -> list[Sequence[str]]:
    width = len(table.template.kinds)
    sound = [line for line in table.lines if table.template.fit(line, found.splitter) == LineKind.ROW] or table.lines
    rows = [found.splitter.split(line.text) for line in spread(sound, max(20, 8 * _SAMPLE_CELLS // width))]
    columns = zip(*((row + [""] * width)[:width] for row in rows), strict=True)
    return [_telling(cells, max(20, _SAMPLE_CELLS // width)) for cells in columns]


def _telling(cells: Sequence[str], count: int) -> Sequence[str]:
    """About `count` of the cells. Among whole numbers, the rare 1,018 must not be missed."""
    some = spread(cells, count)
    if len(some) == len(cells) or not all(map(str.isdigit, some)):
        return some
    return [*some, *(cell for cell in cells if not cell.isdigit())]


def _spare(found: Survey, table: TableLayout, fields: Sequence[TextField]) -> frozenset[int]:
    """Empty columns at either edge that have no name, or a name that no row reaches."""
    used = [index for index, field in enumerate(fields) if not field.empty] or [0]
    named = [index for index, field in enumerate(fields) if field.name]
    widest = max(len(line.pattern) for line in table.lines)
    if named and named[-1] < widest:
        used += named
    return frozenset(range(len(fields))) - frozenset(range(min(used), max(used) + 1))


def _notes(table: TableLayout, names: Sequence[str]) -> tuple[str, ...]:
    notes = []
    if others := [name for name in names if name != table.name]:
        notes.append(f"Read the table “{table.name}”. The file also offers {listed(others)}.")
    if len(table.spans) > 1:
        notes.append(f"The table comes in {counted(len(table.spans), 'part')}, which were joined.")
    return tuple(notes)


def _margins(found: Survey, table: TableLayout) -> list[TextLine]:
    """Lines that were left out and might be rows: under the names, between the parts, or below the table."""
    first, last = table.spans[0][0], table.spans[-1][1] if found.whole else END
    top = table.header.names.number if table.header.names else first
    following = (other.header.names.number if other.header.names else other.spans[0][0] for other in found.tables)
    end = min((number - 1 for number in following if number > last), default=END)
    rows = {line.number for line in table.lines}
    blocks = [line for line in found.lines if first < line.number < table.spans[-1][0] and line.number not in rows]
    sound = [line for line in blocks if table.template.fit(line, found.splitter) == LineKind.ROW]
    edges = [line for line in found.lines if top < line.number < first or last < line.number < end]
    return [
        line
        for line in (*sound, *edges)
        if line is not table.header.units
        and (numbers_in(line.pattern) or table.template.may_be_failed_row(line, found.splitter))
    ]


def _header_doubts(
    found: Survey, table: TableLayout, fields: Sequence[TextField], options: ReadOptions
) -> tuple[str, ...]:
    """Names that do not line up with the data may sit over the wrong columns."""
    above = table.header.names or next((line for line in table.preamble[::-1] if NUMBER not in line.pattern), None)
    if above is None or options.header_line is not None:
        return ()
    if above is table.header.names and lacks_row_names(above, table.template, found.splitter):
        guess = "The first column was taken to be the one without. Check the line of names."
        return (doubt(f"Line {above.number} has one name too few. {guess}", "header_line"),)
    names = len(header_cells(above, table.template, found.splitter))
    cells = len(table.template.kinds.rstrip(EMPTY))
    if 1 < names < cells <= 2 * names and NUMBER not in above.pattern and _commas_clash(found, table):
        raise InputError(
            f"{found.source.name}, line {table.spans[0][0]}: {cells} cells stand under {names} names. The comma seems "
            "to be both the separator and the decimal mark. Export the file again with semicolons or decimal points."
        )
    shared = len(header_cells(table.header.groups, table.template, found.splitter)) >= cells
    if table.header.names and names < cells and not shared and not fields[cells - 1].empty:
        clash = f"Line {above.number} has {names} names (“{excerpt(above.text)}”), but the rows have {cells} cells."
        return (doubt(f"{clash} Check the line of names.", "header_line"),)
    return ()


def _comma_doubts(found: Survey, table: TableLayout, options: ReadOptions) -> tuple[str, ...]:
    """With no names above them, two whole numbers may be one number with a decimal comma."""
    if found.splitter.separator != "," or options.separator or options.decimal or table.header.names:
        return ()
    texts = [line.text.strip() for line in spread(table.lines, 200)]
    if not all(re.fullmatch(r"[+-]?\d+,\d+(?:[eE][+-]?\d+)?", text) for text in texts):
        return ()
    if not (odd := texts if table.rows == 1 else [text for text in texts if re.search(r",0\d|^-0,", text)]):
        return ()
    guess = f"{odd[0]} was read as two columns, but could mean {odd[0].replace(',', '.')}."
    return (doubt(f"{guess} If it does, set the separator to none.", "separator"),)


def _commas_clash(found: Survey, table: TableLayout) -> bool:
    pointed = any(
        re.search(r"(?:^|,)\s*[+-]?\d*\.\d+(?:[eE][+-]?\d+)?\s*(?:,|$)", line.text) for line in table.lines[:50]
    )
    return found.splitter.separator == "," and not pointed
