"""A table without a single number, such as serials and verdicts. All other tables are found by their numbers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile

from algorithms.base.monitor import Monitor
from workbench.data.columns import MOST_SPELLINGS, text_column, unguarded, unique_names
from workbench.data.dataset import Dataset
from workbench.data.delimited.cells import NO_SEPARATOR, Splitter, find_splitter, separator_name, spread
from workbench.data.delimited.source import TextSource
from workbench.data.numbers import MISSING_IN_TEXT
from workbench.data.options import ReadOptions
from workbench.data.vocabulary import Hint, hint

_SEPARATORS = ("\t", ";", "|", ",")
_LEAST_REGULAR = 0.7  # the share of lines with the usual number of cells; the others are a title, or end in gaps


def read_text_only(source: TextSource, options: ReadOptions, monitor: Monitor) -> Dataset | None:
    """None if the text is no regular table, as with prose or a wrong separator."""
    lines = [line for block in source.blocks() for line in enumerate(block.lines(), block.first) if line[1].strip()]
    splitter, width = _splitter([text for _, text in lines], options.separator)
    rows = []
    for number, text in lines:
        monitor.check()
        cells = [unguarded(cell.strip()) for cell in splitter.split(text)]
        if any(cells) and not splitter.is_comment(text) and number <= (options.last_line or number):
            rows.append((number, cells))
    top = options.header_line or options.first_line or 0
    rows = list(dropwhile(lambda row: row[0] < top or (not top and not _starts_table(row[1], width)), rows))
    if len(rows) < 2 or any(any(cells[width:]) for _, cells in rows):
        return None
    (first, names), others = rows[0], [cells for _, cells in rows[1:]]
    is_named = _are_names(names, others) if options.header_line is None else options.header_line > 0
    body = [cells for number, cells in rows[is_named:] if number >= (options.first_line or 0)]
    columns = tuple(
        text_column(name, (_cell(cells, place) for cells in body))
        for place, name in enumerate(unique_names(_cell(names, place) if is_named else "" for place in range(width)))
    )
    if not body or (width == 1 and len(columns[0].coded()[1]) > min(MOST_SPELLINGS, len(body) / 2)):
        return None
    read_as = options.but(
        separator=separator_name(splitter.separator),
        header_line=first if is_named else 0,
        encoding=source.encoding or "utf-8",
    )
    return Dataset(source.name, columns, read_as=read_as)


def _splitter(lines: Sequence[str], separator: str | None) -> tuple[Splitter, int]:
    """The first that gives most lines one width, and that width."""
    sample = spread(lines, 200)
    for splitter in [find_splitter(lines[:1], separator)] if separator else map(Splitter, _SEPARATORS):
        for width, count in Counter(len(splitter.split(line)) for line in sample).most_common(1):
            if width > 1 and count >= _LEAST_REGULAR * len(sample):
                return splitter, width
    return Splitter(NO_SEPARATOR), 1


def _starts_table(cells: list[str], width: int) -> bool:
    return len(cells) >= width and sum(map(bool, cells)) >= min(width, 2)


def _are_names(first: list[str], others: list[list[str]]) -> bool:
    """A name never comes again in its column. Nor does a serial, but that has digits."""
    if any(cell and _cell(cells, place) == cell for cells in others for place, cell in enumerate(first)):
        return False
    return any(hint(cell) != Hint.NONE for cell in first) or not any(map(str.isdigit, first[0]))


def _cell(cells: list[str], place: int) -> str:
    return cells[place] if place < len(cells) and cells[place] not in MISSING_IN_TEXT else ""
