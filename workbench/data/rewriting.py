"""Tables that must be rewritten before they can be read: on their side, or with whole lines in quotes."""

from __future__ import annotations

from workbench.data.cells import EMPTY, NUMBER, WORD, unquoted
from workbench.data.limits import check_columns
from workbench.data.options import ReadOptions
from workbench.data.source import TextSource
from workbench.data.survey import Survey
from workbench.data.units import is_unit, split_unit


def looks_transposed(found: Survey) -> bool:
    """Whether each long line is one quantity: its name, then a reading or a class for every part."""
    width = max((len(line.pattern.rstrip(EMPTY)) for line in found.lines), default=0)
    lines = [line for line in found.lines if len(line.pattern) >= width]
    if (
        not found.whole
        or not 2 <= len(lines) <= width / 2
        or any(line.pattern[0] not in (WORD, EMPTY) for line in lines)
    ):
        return False
    rows = [found.splitter.split(line.text) for line in lines]
    if len({row[0] for row in rows}) < len(rows) or not any(NUMBER in line.pattern for line in lines):
        return False
    worded = [row[1:] for row, line in zip(rows, lines, strict=True) if line.pattern.count(WORD) > 0.8 * width]
    classes = any(1 < len(set(row)) <= width / 3 and not any(map(is_unit, set(row))) for row in worded)
    return classes or 2 * sum(is_unit(split_unit(row[0])[1]) for row in rows) >= len(rows)


def transposed(found: Survey, options: ReadOptions) -> TextSource:
    """The same cells with lines and columns swapped, leaving out titles and other short lines."""
    source, splitter = found.source, found.splitter
    first, last = options.first_line or 1, options.last_line
    rows = []
    for block in source.blocks():
        lines = (line for number, line in enumerate(block.lines(), block.first) if first <= number <= (last or number))
        rows += [splitter.split(line) for line in lines if line.strip() and not splitter.is_comment(line)]
        check_columns(len(rows), f"{source.name}, once transposed,")
    filled = [sum(map(bool, row)) for row in rows]
    rows = [row for row, count in zip(rows, filled, strict=True) if count > 2 or 2 * count > max(filled)]
    width = max(map(len, rows), default=0)
    swapped = zip(*(row + [""] * (width - len(row)) for row in rows), strict=True)
    return TextSource(source.name, "\n".join(map(splitter.join, swapped)).encode(), "utf-8")


def unwrapped(found: Survey) -> TextSource | None:
    """Without the quotes that a spreadsheet puts round each line when it has opened a CSV file as one column."""
    wrapped = sum(line.text[0] == line.text[-1] == '"' and len(line.pattern) == 1 for line in found.lines)
    if found.tables or 2 * wrapped <= len(found.lines):
        return None
    lines = (line for block in found.source.blocks() for line in block.lines())
    return TextSource(found.source.name, "\n".join(map(unquoted, lines)).encode(), "utf-8")
