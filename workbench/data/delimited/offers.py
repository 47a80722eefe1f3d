"""The tables that a file's sheets offer, and the choice among them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from algorithms.base.monitor import Monitor
from workbench.data.delimited.cells import separator_name
from workbench.data.delimited.layout import TableLayout, choose
from workbench.data.delimited.rewriting import looks_transposed, plainer, sides, transposed
from workbench.data.delimited.source import TextSource
from workbench.data.delimited.survey import Survey, survey
from workbench.data.options import ReadOptions


@dataclass(frozen=True)
class Sheet:
    """A text file is a single sheet with no name."""

    name: str
    source: TextSource
    hidden: bool = False
    hidden_rows: Sequence[int] = ()


class OfferedTable(NamedTuple):
    """A table that can be chosen. `table` is None if none was found: the user's line numbers may still make one."""

    table: TableLayout | None
    sheet: Sheet
    found: Survey
    turned: bool


def chosen(
    sheets: Sequence[Sheet], options: ReadOptions, monitor: Monitor, whole: bool
) -> tuple[OfferedTable, tuple[str, ...]]:
    """The table to read, and the names of all."""
    offers, blanks = list[tuple[TableLayout, OfferedTable]](), list[OfferedTable]()
    for sheet in sheets:
        found, turned = _oriented(sheet.source, options, monitor, whole or bool(options.table and not sheet.name))
        blanks.append(OfferedTable(None, sheet, found, turned))
        if apart := {} if turned else sides(found):
            prefix = f"{sheet.name}: " if sheet.name else ""
            for name, source in apart.items():
                side = replace(sheet, name=prefix + name, source=source)
                offers += _offers(side, survey(source, options, monitor, whole=found.whole), turned)
            offers += _offers(replace(sheet, name=prefix + "all columns", hidden=True), found, turned)
        else:
            offers += _offers(sheet, found, turned)
    if not offers:
        return max(blanks, key=lambda offer: len(offer.found.lines)), ()
    tables = [table for table, _ in offers]
    shown = [table for table, offer in offers if options.table or not offer.sheet.hidden] or tables
    one_sheet = offers[0][1].sheet is offers[-1][1].sheet
    best = (_at_line(shown, options) if one_sheet else None) or choose(shown, options.table, sheets[0].source.name)
    return next(offer for table, offer in offers if table is best), tuple(table.name for table in tables)


def _offers(sheet: Sheet, found: Survey, turned: bool) -> list[tuple[TableLayout, OfferedTable]]:
    named = (replace(table, name=_table_name(sheet, table, len(found.tables))) for table in found.tables)
    return [(table, OfferedTable(table, sheet, found, turned)) for table in named]


def _oriented(source: TextSource, options: ReadOptions, monitor: Monitor, whole: bool) -> tuple[Survey, bool]:
    """The survey of a source whose lines are rows, and whether it had to be turned for that."""
    found = survey(source, options, monitor, whole=whole)
    if plain := plainer(found):
        found = survey(plain, options, monitor, whole=whole)
    if not (looks_transposed(found) if options.transposed is None else options.transposed):
        return found, False
    swapped = ReadOptions(separator=separator_name(found.splitter.separator))
    return survey(transposed(found, options), swapped, monitor, whole=True), True


def _table_name(sheet: Sheet, table: TableLayout, count: int) -> str:
    if not sheet.name:
        return table.name
    return sheet.name if count == 1 else f"{sheet.name}: {table.name}"


def _at_line(tables: Sequence[TableLayout], options: ReadOptions) -> TableLayout | None:
    """Within one sheet, a line given by the user tells which table is meant."""
    line = options.first_line or options.header_line
    if not line or options.table or options.transposed:
        return None
    return next((table for table in tables if line <= table.spans[-1][1]), tables[-1])
