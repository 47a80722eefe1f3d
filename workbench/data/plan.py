"""Everything decided about a text table before its rows are parsed, and how that is reported."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import msgspec

from algorithms.errors import InputError
from algorithms.monitor import Monitor
from algorithms.phrases import counted, listed
from workbench.data.cells import EMPTY, NUMBER, numbers_in, separator_name, spread
from workbench.data.dataset import Column, Dataset
from workbench.data.fields import Field, plan_fields
from workbench.data.findings import Findings, excerpt
from workbench.data.header import header_cells
from workbench.data.headings import names_and_units
from workbench.data.layout import END, Table, choose
from workbench.data.numbers import NumberStyle
from workbench.data.options import ReadOptions
from workbench.data.parsing import Parser
from workbench.data.rewriting import looks_transposed, transposed, unwrapped
from workbench.data.rows import Fit, Line
from workbench.data.source import TextSource
from workbench.data.survey import Survey, survey

_SAMPLE_CELLS = 5_000


@dataclass(frozen=True)
class Sheet:
    """A text file is a single sheet with no name."""

    name: str
    source: TextSource
    hidden: bool = False


@dataclass(frozen=True)
class Plan:
    source: TextSource
    parser: Parser
    spans: tuple[tuple[int, int], ...]
    # The fields that are no columns of the table, unless they turn out to hold something.
    spare: frozenset[int]
    asked: ReadOptions
    read_as: ReadOptions
    tables: tuple[str, ...]
    notes: tuple[str, ...]
    doubts: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def fields(self) -> Sequence[Field]:
        return self.parser.fields

    @property
    def open_ended(self) -> bool:
        return self.spans[-1][1] == END and not self.parser.surveyed

    def for_chunks(self) -> Plan:
        """A column that is empty so far must be ready for numbers and for words alike."""
        style = NumberStyle(self.parser.decimal)
        fields = [replace(field, style=style, spelled=True) if field.empty else field for field in self.fields]
        return replace(self, parser=replace(self.parser, fields=fields))

    def revised(self, samples: Mapping[int, Sequence[str]]) -> Plan | None:
        """The plan with those text fields made numeric whose cells are numbers after all. None if there are none."""
        names = [(self.fields[index].name, self.fields[index].unit) for index in samples]
        found = plan_fields(names, list(samples.values()), self.asked, self.parser.splitter.separator)
        changed = {index: field for index, field in zip(samples, found.fields, strict=True) if field.style}
        if not (changed := {index: field for index, field in changed.items() if not self.fields[index].damaged}):
            return None
        fields = [changed.get(index, field) for index, field in enumerate(self.fields)]
        doubts = tuple(dict.fromkeys(self.doubts + found.doubts))
        return replace(self, parser=replace(self.parser, fields=fields), doubts=doubts)

    def dataset(self, columns: Sequence[Column], findings: Findings, last_line: int, *, whole: bool) -> Dataset:
        kept = [
            column
            for index, column in enumerate(columns)
            if index not in self.spare or (whole and not column.gaps().all())
        ]
        kinds = self.parser.template.kinds
        noted = [
            column.name if field.name or usual != EMPTY else ""
            for column, field, usual in zip(columns, self.fields, kinds, strict=True)
        ]
        noted = ["" if field.empty else name for name, field in zip(noted, self.fields, strict=True)]
        notes = [*self.notes, *findings.notes(noted)]
        encoding = self.source.encoding or "utf-8"
        if line := self.source.undecodable_line:
            notes.append(f"Line {line} has bytes that are not {encoding} text, shown as \ufffd. Try another encoding.")
        read_as = self.read_as
        if not read_as.transposed:
            read_as = msgspec.structs.replace(read_as, encoding=encoding, last_line=last_line)
        return Dataset(
            self.name, tuple(kept), tables=self.tables, notes=tuple(notes), doubts=self.doubts, read_as=read_as
        )


def make_plan(sheets: Sequence[Sheet], options: ReadOptions, monitor: Monitor, *, whole: bool = False) -> Plan:
    surveys = [
        _oriented(sheet.source, options, monitor, whole or bool(options.table and not sheet.name)) for sheet in sheets
    ]
    offered = [
        (replace(table, name=_table_name(sheet, table, len(found.tables))), sheet, found, turned)
        for sheet, (found, turned) in zip(sheets, surveys, strict=True)
        for table in found.tables
    ]
    names = tuple(entry[0].name for entry in offered)
    table, (found, turned) = None, surveys[0]
    if offered:
        shown = [entry[0] for entry in offered if options.table or not entry[1].hidden] or [
            entry[0] for entry in offered
        ]
        table = _at_line(shown, options) if len({entry[1].name for entry in offered}) == 1 else None
        table = table or choose(shown, options.table, found.source.name)
        _, _, found, turned = next(entry for entry in offered if entry[0] is table)
    lines = ReadOptions() if turned else options
    plan = _plan(found, found.table(table, lines), options, lines, names)
    if not turned:
        return plan
    doubt = "Each line was read as one quantity, and each column as one part. If that is wrong, turn off Transposed."
    read_as = msgspec.structs.replace(options, table=plan.read_as.table, transposed=True)
    return replace(plan, read_as=read_as, doubts=plan.doubts + (() if options.transposed else (doubt,)))


def _oriented(source: TextSource, options: ReadOptions, monitor: Monitor, whole: bool) -> tuple[Survey, bool]:
    """The survey of a source whose lines are rows, and whether it had to be turned for that."""
    found = survey(source, options, monitor, whole=whole)
    if plain := unwrapped(found):
        found = survey(plain, options, monitor, whole=whole)
    if not (looks_transposed(found) if options.transposed is None else options.transposed):
        return found, False
    swapped = ReadOptions(separator=separator_name(found.splitter.separator))
    return survey(transposed(found, options), swapped, monitor, whole=True), True


def _table_name(sheet: Sheet, table: Table, count: int) -> str:
    if not sheet.name:
        return table.name
    return sheet.name if count == 1 else f"{sheet.name}: {table.name}"


def _at_line(tables: Sequence[Table], options: ReadOptions) -> Table | None:
    """Within one sheet, a line given by the user tells which table is meant."""
    line = options.first_line or options.header_line
    if not line or options.table or options.transposed:
        return None
    return next((table for table in tables if line <= table.spans[-1][1]), tables[-1])


def _plan(found: Survey, table: Table, options: ReadOptions, lines: ReadOptions, names: tuple[str, ...]) -> Plan:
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
    parser = Parser(splitter, template, fields.fields, fields.decimal, options.missing, repeated, surveyed)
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
    doubts = fields.doubts + _header_doubts(found, table, fields.fields, options)
    notes = _notes(found, table, names) if lines.first_line is None and lines.last_line is None else ()
    return Plan(
        found.source, parser, spans, _spare(found, table, fields.fields), options, read_as, names, notes, doubts
    )


def _sample(found: Survey, table: Table) -> list[Sequence[str]]:
    width = len(table.template.kinds)
    sound = [line for line in table.lines if table.template.fit(line, found.splitter) == Fit.ROW] or table.lines
    rows = [found.splitter.split(line.text) for line in spread(sound, max(20, _SAMPLE_CELLS // width))]
    return list(zip(*((row + [""] * width)[:width] for row in rows), strict=True))


def _spare(found: Survey, table: Table, fields: Sequence[Field]) -> frozenset[int]:
    """Empty columns at either edge that have no name, or a name that no row reaches."""
    used = [index for index, field in enumerate(fields) if not field.empty] or [0]
    named = [index for index, field in enumerate(fields) if field.name]
    widest = max(len(line.pattern) for line in table.lines)
    if named and named[-1] < widest:
        used += named
    return frozenset(range(len(fields))) - frozenset(range(min(used), max(used) + 1))


def _notes(found: Survey, table: Table, names: Sequence[str]) -> tuple[str, ...]:
    notes = []
    if others := [name for name in names if name != table.name]:
        notes.append(f"Read the table “{table.name}”. The file also offers {listed(others)}.")
    if len(table.spans) > 1:
        notes.append(f"The table comes in {counted(len(table.spans), 'part')}, which were joined.")
    findings = Findings()
    for line in _margins(found, table):
        findings.footer.add(line.number, line.text)
    return (*notes, *findings.notes([]))


def _margins(found: Survey, table: Table) -> list[Line]:
    """Lines with numbers that were left out, between the names and the rows or below the table."""
    first, last = table.spans[0][0], table.spans[-1][1] if found.whole else END
    top = table.header.names.number if table.header.names else first
    following = (other.header.names.number if other.header.names else other.spans[0][0] for other in found.tables)
    end = min((number - 1 for number in following if number > last), default=END)
    return [
        line
        for line in found.lines
        if (top < line.number < first or last < line.number < end)
        and numbers_in(line.pattern)
        and line is not table.header.units
    ]


def _header_doubts(found: Survey, table: Table, fields: Sequence[Field], options: ReadOptions) -> tuple[str, ...]:
    """Names that do not line up with the data may sit over the wrong columns."""
    above = table.header.names or next((line for line in table.preamble[::-1] if NUMBER not in line.pattern), None)
    if above is None or options.header_line is not None:
        return ()
    names = len(header_cells(above, table.template, found.splitter))
    cells = len(table.template.kinds.rstrip(EMPTY))
    if 1 < names < cells <= 2 * names and NUMBER not in above.pattern and _commas_clash(found, table):
        raise InputError(
            f"{found.source.name}, line {table.spans[0][0]}: {cells} cells stand under {names} names. The comma seems "
            "to be both the separator and the decimal mark. Export the file again with semicolons or decimal points."
        )
    if table.header.names and names < cells and not fields[cells - 1].empty:
        return (f"Line {above.number} has {names} names (“{excerpt(above.text)}”), but the rows have {cells} cells.",)
    return ()


def _commas_clash(found: Survey, table: Table) -> bool:
    pointed = any(
        re.search(r"(?:^|,)\s*[+-]?\d*\.\d+(?:[eE][+-]?\d+)?\s*(?:,|$)", line.text) for line in table.lines[:50]
    )
    return found.splitter.separator == "," and not pointed
