"""Telling a table's rows from the lines around and between them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import zip_longest

from algorithms.monitor import Monitor
from workbench.data.cells import COMMENT, DATE, EMPTY, GAP, NUMBER, QUANTITY, WORD, Splitter, numbers_in

# Beyond this many lines of one pattern in a row, the rest are only counted.
_KEPT_LINES = 2_000
_SUMMARY = re.compile(
    r"(?:grand |sub)?totals?|sum(?:me)?|gesamt|mean|average|avg|mittel(?:wert)?|median|min(?:imum)?|max(?:imum)?"
    r"|range|count|anzahl|sd|sigma|st(?:an)?d(?:ard)?[ ._]*(?:dev(?:iation)?|abw\w*)?|variance|cpk?|yield|nominal"
    r"|[lu][sct]?l|[ou][gt]w?|(?:lo|low|lower|hi|high|upper|min|max)[ ._]*(?:spec|lim|limit|tol)\w*(?: limit)?"
    r"|limits?(?:[ _](?:lo|low|hi|high|min|max))?|tolerance|sollwert|test[ _]?(?:#|no|num|number)",
    re.IGNORECASE,
)


@dataclass
class Line:
    """A line that is not blank. In a long table it also stands for like rows after it, up to `last`."""

    number: int
    text: str
    pattern: str
    last: int
    rows: int = 1


def surveyed(numbered: Iterable[tuple[int, str]], splitter: Splitter, monitor: Monitor) -> Iterator[Line]:
    """The line last yielded may still grow to stand for more rows."""
    line, seen = None, Counter[str]()
    for number, text in numbered:
        monitor.check()
        pattern = splitter.pattern(text)
        if not pattern.strip(EMPTY):
            continue
        if not numbers_in(pattern):
            seen.clear()
        seen[pattern] += 1
        usual = line and min(seen[pattern], seen[line.pattern]) > _KEPT_LINES
        if line and usual and not _summary_word(text, splitter):
            line.last, line.rows = number, line.rows + 1
        else:
            yield (line := Line(number, text, pattern, number))


class Fit(Enum):
    ROW = auto()
    # Numbers where they belong, but too few or too many cells.
    SHORT = auto()
    LONG = auto()
    # Several different words where the numbers belong.
    NAMES = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Template:
    """The usual kind of each column, and the fewest cells that a sound row has."""

    kinds: str
    least: int

    @classmethod
    def of(cls, lines: Sequence[Line]) -> Template | None:
        """For the width that holds the most numbers. None if there are no numbers."""
        patterns, numbers, rows = Counter[str](), Counter[int](), Counter[int]()
        for line in lines:
            patterns[line.pattern] += line.rows
        for pattern, count in patterns.items():
            numbers[len(pattern)] += count * numbers_in(pattern)
        if not numbers.total():
            return None
        width = numbers.most_common(1)[0][0]
        usual = [item for item in patterns.most_common() if len(item[0]) == width and numbers_in(item[0])]
        kinds = _usual_kinds(usual[:300])
        for pattern, count in patterns.items():
            if numbers_in(pattern) and not _clashes(kinds, pattern):
                rows[len(pattern)] += count
        widths = [width, *(cells for cells, count in rows.items() if count >= max(2, rows.total() / 20))]
        return cls(kinds.ljust(max(widths), EMPTY), min(*widths, len(kinds.rstrip(EMPTY))))

    @cached_property
    def numbers(self) -> int:
        return numbers_in(self.kinds)

    def widened(self, width: int) -> Template:
        return Template(self.kinds.ljust(width, EMPTY), self.least)

    def fit(self, pattern: str) -> Fit:
        return _fit(self, pattern)


def _usual_kinds(patterns: Sequence[tuple[str, int]]) -> str:
    total, kinds = sum(count for _, count in patterns), []
    for cells in zip(*(pattern for pattern, _ in patterns), strict=True):
        votes = Counter[str]()
        for cell, (_, count) in zip(cells, patterns, strict=True):
            votes[cell] += count
        filled = total - votes.pop(EMPTY, 0)
        votes.pop(GAP, 0)
        best = max(votes, key=lambda cell: (votes[cell], cell == NUMBER), default=EMPTY)
        kinds.append(best if filled >= total / 10 else EMPTY)
    return "".join(kinds)


def _clashes(kinds: str, pattern: str) -> int:
    """How many cells hold no number where the table has numbers."""
    return sum(
        usual in (NUMBER, QUANTITY) and cell in (WORD, DATE, QUANTITY) and cell != usual
        for usual, cell in zip(kinds, pattern, strict=False)
    )


@lru_cache(maxsize=4096)
def _fit(template: Template, pattern: str) -> Fit:
    if pattern == COMMENT:
        return Fit.OTHER
    pairs = list(zip(template.kinds, pattern, strict=False))
    clashes = _clashes(template.kinds, pattern)
    agree = sum(usual in (NUMBER, QUANTITY, DATE) and cell in (usual, NUMBER) for usual, cell in pairs)
    dated = (DATE, DATE) in pairs
    if clashes > agree and not dated:
        return Fit.NAMES if clashes >= min(2, template.numbers) else Fit.OTHER
    if len(pattern.rstrip(EMPTY)) > len(template.kinds):
        return Fit.LONG if agree else Fit.OTHER
    if len(pattern) < template.least:
        return Fit.SHORT if agree and not clashes else Fit.OTHER
    return Fit.ROW


def is_names(line: Line, template: Template, splitter: Splitter) -> bool:
    """Whether this line could head a table. A row of ERR, ERR, ERR could not."""
    if line.pattern == COMMENT or (template.fit(line.pattern) != Fit.NAMES and numbers_in(line.pattern)):
        return False
    pairs = zip_longest(template.kinds, splitter.split(line.text), fillvalue="")
    words = [cell.strip() for usual, cell in pairs if usual != WORD and cell.strip()]
    repeated = len(words) > 1 and len(set(words)) == 1
    return not repeated and template.fit(line.pattern) != Fit.ROW and WORD in line.pattern


def trimmed_start(lines: Sequence[Line], template: Template, splitter: Splitter) -> int:
    """How many lines at the top are limits, settings or the like, and not rows."""
    start = 0
    while start < len(lines) and _is_margin(lines, start, template, splitter):
        start += 1
    return start


def trimmed_end(lines: Sequence[Line], template: Template, splitter: Splitter) -> int:
    """How many lines are left without the footer: totals, remarks and a row that was cut off."""
    end = len(lines)
    while end and _is_margin(lines, end - 1, template, splitter):
        end -= 1
    # After an empty line, half-filled lines such as "Operator;7" are a footer, whatever they say.
    for start in range(end - 1, max(end - 30, 1), -1):
        if not _is_thin(lines[start].pattern, template):
            break
        if lines[start].number > lines[start - 1].last + 1 == lines[start - 2].last + 2:
            return start
    return end


def _is_thin(pattern: str, template: Template) -> bool:
    return 2 * (len(pattern) - pattern.count(EMPTY)) <= len(template.kinds) - template.kinds.count(EMPTY)


def _is_margin(lines: Sequence[Line], index: int, template: Template, splitter: Splitter) -> bool:
    line = lines[index]
    pattern, fit = line.pattern, template.fit(line.pattern)
    lead = len(pattern) - len(pattern.lstrip(EMPTY))
    if fit == Fit.LONG or (fit == Fit.SHORT and index < len(lines) - 1 and lead == 0 and pattern[0] != WORD):
        return bool(_clashes(template.kinds, pattern)) or len(pattern) > 2 * len(template.kinds)
    if fit != Fit.ROW or (len(pattern.replace(EMPTY, "")) == 1 and pattern[lead] in (WORD, DATE)):
        return True
    if pattern[lead] != WORD:
        return False
    if word := _summary_word(line.text, splitter):
        # A class may be called Nominal or Max, but then it has more rows than one.
        return sum(word in other.text for other in lines[:: max(1, len(lines) // 2000)] if other is not line) < 1
    unfilled = any(
        usual in (WORD, DATE) and cell == EMPTY for usual, cell in zip(template.kinds, pattern, strict=False)
    )
    return template.kinds[lead] in (NUMBER, DATE) and (unfilled or _is_thin(pattern, template))


def _summary_word(text: str, splitter: Splitter) -> str:
    first = re.match(r'[\s",;|]*([^\W\d][^\t",;|]{0,30})', text)
    word = splitter.split(first[1])[0].strip(" :.") if first else ""
    return word if _SUMMARY.fullmatch(word) else ""
