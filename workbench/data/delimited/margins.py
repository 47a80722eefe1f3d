"""The lines at a table's edges that look like rows and are none: limits, totals and remarks."""

from __future__ import annotations

import re
from collections.abc import Sequence

from workbench.data.delimited.cells import DATE, EMPTY, NUMBER, WORD, Splitter, numbers_in, spread
from workbench.data.delimited.rows import LineKind, Template, TextLine, clashes, heads_statistics, summary_word

_EDGE_LINES = 10
# Mean, deviation, coefficient of variation and count, as materials testers caption them.
_STATISTIC = re.compile("x\u0304?|[snvVνσµμ]")


def trimmed_start(lines: Sequence[TextLine], template: Template, splitter: Splitter) -> int:
    """How many lines at the top are limits, settings or the like, and not rows."""
    start = int(bool(lines) and _is_bracketed_heading(lines[0], splitter))
    while start < len(lines) and _is_margin(lines, start, template, splitter):
        start += 1
    return start


def trimmed_end(lines: Sequence[TextLine], template: Template, splitter: Splitter) -> int:
    """How many lines are left without the footer: totals, remarks and a row that was cut off."""
    end = len(lines)
    while end and _is_margin(lines, end - 1, template, splitter):
        end -= 1
    if (blocks := statistics_blocks(lines[:end], template, splitter)) and blocks[-1].stop == end:
        return trimmed_end(lines[: blocks[-1].start], template, splitter)
    # After an empty line, half-filled lines such as "Operator;7" are a footer, whatever they say.
    for start in range(end - 1, max(end - 30, 1), -1):
        if not _is_thin(lines[start].pattern, template):
            break
        if lines[start].number > lines[start - 1].last + 1 == lines[start - 2].last + 2:
            return start
    return end


def statistics_blocks(lines: Sequence[TextLine], template: Template, splitter: Splitter) -> list[range]:
    """The places of rows under a caption such as Average, with it, up to the next caption."""
    sparse = template.kinds[0] == EMPTY or 2 * sum(line.pattern[0] == EMPTY for line in lines) > len(lines)
    captions = [
        place
        for place, line in enumerate(lines)
        if (line.pattern.strip(EMPTY) == WORD and len(template.kinds) > 1) or (sparse and line.pattern[0] == WORD)
    ]
    blocks = list[range]()
    for start, stop in zip(captions, [*captions[1:], len(lines)], strict=False):
        rows = sum(line.rows for line in lines[start:stop] if numbers_in(line.pattern))
        # Statistics are no more than the rows that they sum up.
        if 0 < rows <= start and heads_statistics(lines[start], splitter):
            blocks.append(range(blocks.pop().start if blocks and blocks[-1].stop == start else start, stop))
    return blocks


def _is_bracketed_heading(line: TextLine, splitter: Splitter) -> bool:
    """Column numbers (1), (2), (3) and units (V), (1) are no negative readings."""
    cells = [cell.strip() for cell in splitter.split(line.text) if cell.strip()]
    if len(cells) < 2 or not all(cell[0] + cell[-1] == "()" for cell in cells):
        return False
    return WORD in line.pattern or cells == [f"({place})" for place in range(1, len(cells) + 1)]


def _is_thin(pattern: str, template: Template) -> bool:
    return 2 * (len(pattern) - pattern.count(EMPTY)) <= len(template.kinds) - template.kinds.count(EMPTY)


def _is_margin(lines: Sequence[TextLine], index: int, template: Template, splitter: Splitter) -> bool:
    line, fit = lines[index], template.fit(lines[index], splitter)
    pattern = line.pattern
    lead = len(pattern) - len(pattern.lstrip(EMPTY))
    if fit == LineKind.LONG or (fit == LineKind.SHORT and index < len(lines) - 1 and pattern[0] not in (WORD, EMPTY)):
        return bool(clashes(template.kinds, pattern)) or len(pattern) > 2 * len(template.kinds)
    if fit == LineKind.ROW and _describes_columns(lines, index, template, splitter):
        return True
    if fit != LineKind.ROW or pattern[lead] != WORD:
        return fit != LineKind.ROW
    if word := summary_word(line.text, splitter):
        # A class may be called Nominal or Max, but then it has more rows than one.
        return not any(other.text.lstrip(' "').startswith(word) for other in spread(lines, 2000) if other is not line)
    if template.is_failed_row(line, splitter):
        return False
    if template.kinds[lead] in (NUMBER, DATE):
        pairs = zip(template.kinds, pattern, strict=False)
        return _is_thin(pattern, template) or any(usual in (WORD, DATE) and cell == EMPTY for usual, cell in pairs)
    # A lone word is a remark, unless it is spelled like its neighbour's: the serial of a part that was not measured.
    neighbour = lines[index - 1] if index else lines[min(1, len(lines) - 1)]
    own, other = (re.sub(r"\w+", "a", splitter.split(row.text)[0].strip()) for row in (line, neighbour))
    return len(pattern.replace(EMPTY, "")) == 1 and (own != other or abs(line.number - neighbour.last) > 1)


def _describes_columns(lines: Sequence[TextLine], index: int, template: Template, splitter: Splitter) -> bool:
    """Whether, in any language, a line has a caption or nothing where each row names its part, and lacks more."""
    line, edge = lines[index], min(_EDGE_LINES, len(lines) // 3)
    if line.pattern[0] not in (WORD, EMPTY) or not edge or template.is_failed_row(line, splitter):
        return False
    body = spread(lines[edge:-edge], 200)
    caption, *firsts = (splitter.split(row.text)[0].strip() for row in (line, *body))
    numbered = all(re.search(r"\d", first) for first in firsts)
    repeated = 3 * len(set(firsts)) <= len(firsts) and all(firsts)
    # A blank among readings, or at the foot of the table, is only a gap.
    readings = template.kinds[0] == NUMBER and not all(map(str.isdigit, firsts))
    if not caption and (readings or 2 * index > len(lines)):
        return False
    if re.search(r"\d", caption) or caption in firsts or not (numbered or repeated):
        return False
    blanks = (place for place, cell in enumerate(line.pattern) if place and cell == EMPTY)
    lacking = any(all(row.pattern[place : place + 1].strip(EMPTY) for row in body) for place in blanks)
    return lacking or (numbered and bool(_STATISTIC.fullmatch(caption)))
