"""Tables that must be rewritten before they can be read: on their side, side by side, folded or oddly quoted."""

from __future__ import annotations

import re

from workbench.data.delimited.cells import COMMENT, EMPTY, NUMBER, SPACES, WORD, kind, unquoted
from workbench.data.delimited.header import header_cells
from workbench.data.delimited.source import TextSource
from workbench.data.delimited.survey import Survey
from workbench.data.limits import check_columns
from workbench.data.options import ReadOptions
from workbench.units import is_unit, split_unit

_TEXT_FORMULA = re.compile(r'(?<![^,;\t])(?:="([^"]*)"|"=""([^"]*)""")(?![^,;\t])')
_LIST = re.compile(r"\s*[\[(]([^\[\]()]*)[\])],?\s*")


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


def plainer(found: Survey) -> TextSource | None:
    """The source in the usual notation. None if it is in that already."""
    return _unwrapped(found) or _without_formulas(found) or _requoted(found) or _unfolded(found)


def _unwrapped(found: Survey) -> TextSource | None:
    """Without the quotes that a spreadsheet puts round each line when it has opened a CSV file as one column."""
    wrapped = sum(line.text[0] == line.text[-1] == '"' and len(line.pattern) == 1 for line in found.lines)
    return None if found.tables or 2 * wrapped <= len(found.lines) else found.source.rewritten(unquoted)


def _without_formulas(found: Survey) -> TextSource | None:
    """With 007 for ="007", which is how programs keep a spreadsheet from dropping the zeros."""
    if 2 * sum("=" in line.text and bool(_TEXT_FORMULA.search(line.text)) for line in found.lines) <= len(found.lines):
        return None
    return found.source.rewritten(lambda line: _TEXT_FORMULA.sub(r'"\1\2"', line))


def _requoted(found: Survey) -> TextSource | None:
    """With double quotes for single ones, and without the brackets of lists that a script has printed."""
    lines = [line.text for line in found.lines if line.pattern != COMMENT]
    mark = "\\s" if found.splitter.separator == SPACES else re.escape(found.splitter.separator)
    quoted = re.compile(rf"""("[^"]*")|(?<![^{mark}]) *'((?:[^'\\]|\\.|'')*+)' *?(?![^{mark}])""")
    # (1.5) is a negative number and no list, and so is (1,5) under a single name.
    lists = [line for line in lines if _LIST.fullmatch(line)]
    listed = 2 * sum(kind(line) != NUMBER or ("," in line and "," in lines[0]) for line in lists) > len(lines)
    if not listed and not any(match[2] for line in lines if "'" in line for match in quoted.finditer(line)):
        return None

    def cell(match: re.Match[str]) -> str:
        return match[1] or found.splitter.join([re.sub(r"[\\']'", "'", match[2])])

    def line(text: str) -> str:
        return quoted.sub(cell, inner[1] if listed and (inner := _LIST.fullmatch(text)) else text)

    return found.source.rewritten(line)


def _unfolded(found: Survey) -> TextSource | None:
    """With each row on one line, where it goes on in shorter, indented ones as for three ports in Touchstone."""
    rows = [line for line in found.lines[:500] if set(line.pattern) == {NUMBER}]
    if found.splitter.separator != SPACES or len(rows) < 6:
        return None
    width, depth = len(rows[0].pattern), _indent(rows[0].text)
    starts = [place for place, row in enumerate(rows) if len(row.pattern) >= width]
    if len(starts) < 3 or starts[1] == 1 or starts != list(range(0, len(rows), starts[1])):
        return None
    if any(_indent(row.text) <= depth for row in rows if len(row.pattern) < width):
        return None
    lines, start = list[str](), 0
    for text in (text for block in found.source.blocks() for text in block.lines()):
        pattern = found.splitter.pattern(text)
        goes_on = set(pattern) == {NUMBER} and len(pattern) < width and len(lines) >= rows[0].number
        if goes_on:
            lines[start] += text
        elif NUMBER in pattern:
            start = len(lines)
        # Fillers keep the numbering. The comments above name only a part of each row.
        filler = COMMENT if len(lines) >= rows[0].number else ""
        lines.append(filler if goes_on or pattern == COMMENT else text)
    return TextSource(found.source.name, "\n".join(lines).encode(), "utf-8")


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def sides(found: Survey) -> dict[str, TextSource]:
    """Tables that stand side by side, by name: parted by an empty column, with like names or unlike lengths."""
    if len(found.tables) != 1 or found.splitter.separator == SPACES:
        return {}
    table, splitter = found.tables[0], found.splitter
    names = header_cells(table.header.names, table.template, splitter)
    patterns = {line.pattern for line in table.lines}
    used = (name or any(row[at : at + 1].strip(EMPTY) for row in patterns) for at, name in enumerate(names))
    spans = [slice(*match.span()) for match in re.finditer("x+", "".join("x" if cell else " " for cell in used))]
    if len(spans) < 2 or not all(
        all(names[span]) and len(names[span]) > 1 and any(NUMBER in row[span] for row in patterns) for span in spans
    ):
        return {}
    filled = [[bool(line.pattern[span].strip(EMPTY)) for line in table.lines] for span in spans]
    ends_early = any(not rows[-1] and rows == sorted(rows, reverse=True) for rows in filled)
    if not ends_early and len({tuple(names[span]) for span in spans}) == len(spans):
        return {}

    def side(span: slice) -> TextSource:
        return found.source.rewritten(lambda line: splitter.join(splitter.split(line)[span]))

    return {f"columns {span.start + 1} to {span.stop}": side(span) for span in spans}
