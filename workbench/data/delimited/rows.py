"""Telling a table's rows from the lines around and between them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property, lru_cache

from algorithms.base.monitor import Monitor
from workbench.data.delimited.cells import (
    COMMENT,
    DATE,
    EMPTY,
    GAP,
    NUMBER,
    QUANTITY,
    WORD,
    Splitter,
    numbers_in,
    spread,
)
from workbench.data.numbers import FAULT
from workbench.data.vocabulary import limit_side, names_nominal, tolerance_sides
from workbench.units import bare_unit, is_unit

# Beyond this many lines of one pattern in a row, the rest are only counted.
_KEPT_LINES = 20_000
_SUMMARY = re.compile(
    r"(?:grand |sub)?totals?|sum(?:me)?|gesamt|mean|average|avg|mittel(?:wert)?|median|min(?:imum)?|max(?:imum)?"
    r"|range|count|anzahl|sd|sigma|st(?:an)?d(?:ard)?[ ._]*(?:dev(?:iation)?|abw\w*)?|variance|cpk?|yield|nominal"
    r"|[lu][sct]?l|[ou][gt]w?|(?:lo|low|lower|hi|high|upper|min|max)[ ._]*(?:spec|lim|limit|tol)\w*(?: limit)?"
    r"|(?:limits?|spec)[ _]?(?:l|lo|low|lower|h|hi|high|u|upper|min|max)?|[-+]? ?tol|tolerance"
    r"|(?:obere|untere)r? (?:toleranz|grenz)\w*|[上下]限值?|tests?[ _]?(?:#|no|num|number)",
    re.IGNORECASE,
)
# Captions of a block of computed rows. Not Min or Nominal, which also caption real runs.
_STATISTICS = re.compile(
    r"averages?|avg|means?|(?:mean|average) values?|medians?|mittelwerte?|durchschnitt|moyennes?|summary|statisti[ck]s?"
    r"|totals?|st(?:an)?d(?:ard)?[ ._]*dev(?:iations?)?|平均值?",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"\d+")


@dataclass
class TextLine:
    """A line that is not blank. In a long table it also stands for like rows after it, up to `last`."""

    number: int
    text: str
    pattern: str
    last: int
    rows: int = 1


def surveyed(numbered: Iterable[tuple[int, str]], splitter: Splitter, monitor: Monitor) -> Iterator[TextLine]:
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
        if line and usual and not summary_word(text, splitter):
            line.last, line.rows = number, line.rows + 1
        else:
            yield (line := TextLine(number, text, pattern, number))


class LineKind(Enum):
    """How a line compares with a table's rows."""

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
    # Words that a text column repeats, such as FAIL, each with the column's place.
    classes: frozenset[tuple[int, str]] = frozenset()
    # The first column could hold row names: 1, 2, 3, or words that never repeat.
    row_names: bool = False
    # How a text column spells its serials, with 0 for each number, and the column's place.
    serials: frozenset[tuple[int, str]] = frozenset()
    # Lines of unfamiliar words that were found among the rows.
    worded_rows: frozenset[str] = frozenset()
    # The first column numbers the parts.
    counted: bool = False

    @classmethod
    def of(
        cls, lines: Sequence[TextLine], splitter: Splitter, worded_rows: frozenset[str] = frozenset()
    ) -> Template | None:
        """The template of the width that holds the most numbers. None if there are no numbers."""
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
            if numbers_in(pattern) and not clashes(kinds, pattern):
                rows[len(pattern)] += count
        widths = [width, *(cells for cells, count in rows.items() if count >= max(2, rows.total() / 20))]
        sound = [line for line in spread(lines, 300) if numbers_in(line.pattern) and not clashes(kinds, line.pattern)]
        classes = _classes(sound, kinds, splitter) if WORD in kinds else frozenset()
        least = min(*widths, len(kinds.rstrip(EMPTY)))
        serials = _serials(sound, kinds, splitter) if WORD in kinds else frozenset()
        row_names = _has_row_names(lines[:12], kinds, splitter)
        counted = kinds[0] == NUMBER and _counts_parts(sound[:50], splitter)
        template = cls(kinds.ljust(max(widths), EMPTY), least, classes, row_names, serials, worded_rows, counted)
        return template.knowing(lines, splitter)

    def knowing(self, lines: Sequence[TextLine], splitter: Splitter) -> Template:
        """The template, extended to count lines of words that directly follow a row, unless they repeat a header."""
        rows, headers, after_row, worded = set(self.worded_rows), set[str](), False, False
        for before, line in zip([None, *lines], lines, strict=False):
            joined = before is not None and before.last + 1 == line.number
            if _fit(self.kinds, self.least, line.pattern) == LineKind.ROW and numbers_in(line.pattern):
                after_row, worded = True, False
                continue
            if not (joined and (after_row or worded)):
                headers.add(line.text)
            after_row = after_row and joined and line.text not in headers
            if after_row and self.fit(line, splitter) != LineKind.ROW:
                after_row = self.may_be_failed_row(line, splitter)
                rows.update([line.text] * after_row)
            worded = len(line.pattern) >= self.least
        return replace(self, worded_rows=frozenset(rows))

    @cached_property
    def numbers(self) -> int:
        return numbers_in(self.kinds)

    def widened(self, width: int) -> Template:
        return replace(self, kinds=self.kinds.ljust(width, EMPTY))

    def fit(self, line: TextLine, splitter: Splitter) -> LineKind:
        fit = _fit(self.kinds, self.least, line.pattern)
        return LineKind.ROW if fit in (LineKind.NAMES, LineKind.OTHER) and self.is_failed_row(line, splitter) else fit

    def is_summary(self, line: TextLine, splitter: Splitter) -> bool:
        """Whether a line among the rows is captioned like a limit or a total, and lacks a word that parts have."""
        if line.pattern[0] != WORD or (WORD, EMPTY) not in zip(self.kinds, line.pattern, strict=False):
            return False
        word = summary_word(line.text, splitter)
        return bool(word) and (0, word) not in self.classes

    def is_failed_row(self, line: TextLine, splitter: Splitter) -> bool:
        """Whether a line without readings is a row all the same: it names a part or a class, or says OVER or n.c."""
        if line.pattern == COMMENT or len(line.pattern) > len(self.kinds) + 1:
            return False
        cells = [cell.strip() for cell in splitter.split(line.text)]
        readings, words = self._readings(cells, line.pattern)
        if 2 * sum(is_unit(bare_unit(word)) for word in words) > len(readings):
            return False
        named = not self.serials.isdisjoint((place, _DIGITS.sub("0", cell)) for place, cell in enumerate(cells))
        numbered = self.counted and cells[0].isdigit()
        failed = bool(words) and all(map(FAULT.fullmatch, words))
        if len(line.pattern) < self.least:
            # One word may stand for all the readings.
            return len(words) == 1 and len(readings) < 3 and (named or (failed and line.pattern[0] == NUMBER))
        if named or line.text in self.worded_rows or not self.classes.isdisjoint(enumerate(cells)):
            return True
        full = len(readings) == self.numbers
        if full and words and (numbered or (DATE, DATE) in zip(self.kinds, line.pattern, strict=False)):
            return True
        # The first reading may be a counter, which works when nothing else does.
        alone = len(words) + (line.pattern[0] == NUMBER) >= len(readings)
        return failed and (alone or (full and clashes(self.kinds, line.pattern) > 0))

    def may_be_failed_row(self, line: TextLine, splitter: Splitter) -> bool:
        """Whether it is one if it follows a row: names differ from each other, and none is a word such as OVER."""
        if line.pattern == COMMENT or not self.least <= len(line.pattern) <= len(self.kinds):
            return False
        readings, words = self._readings([cell.strip() for cell in splitter.split(line.text)], line.pattern)
        if not words or len(readings) < self.numbers or summary_word(line.text, splitter):
            return False
        if any(is_unit(bare_unit(word)) for word in words):
            return False
        repeated = len(set(words)) == 1 < len(readings) and any(map(str.isalpha, words[0]))
        return repeated or 2 * sum(bool(FAULT.fullmatch(word)) for word in words) >= len(words)

    def _readings(self, cells: Sequence[str], pattern: str) -> tuple[list[str], list[str]]:
        """The filled cells where the numbers belong, and those of them that are no numbers."""
        trios = zip(self.kinds, cells, pattern, strict=False)
        filled = [
            (cell, own not in (usual, NUMBER)) for usual, cell, own in trios if usual in (NUMBER, QUANTITY) and cell
        ]
        return [cell for cell, _ in filled], [cell for cell, worded in filled if worded]


def _counts_parts(rows: Sequence[TextLine], splitter: Splitter) -> bool:
    firsts = [splitter.split(row.text)[0].strip() for row in rows]
    return len(firsts) > 2 and all(map(str.isdigit, firsts)) and 2 * len(set(firsts)) > len(firsts)


def _serials(rows: Sequence[TextLine], kinds: str, splitter: Splitter) -> frozenset[tuple[int, str]]:
    words = {
        (place, cell.strip())
        for row in rows
        for place, (usual, cell) in enumerate(zip(kinds, splitter.split(row.text), strict=False))
        if usual == WORD and _DIGITS.search(cell)
    }
    spellings = Counter((place, _DIGITS.sub("0", word)) for place, word in words)
    return frozenset(spelling for spelling, count in spellings.items() if count > len(rows) / 10)


def _has_row_names(rows: Sequence[TextLine], kinds: str, splitter: Splitter) -> bool:
    firsts = [splitter.split(row.text)[0] for row in rows]
    counts = ([str(start + step) for step in range(len(rows))] for start in (0, 1))
    return len(rows) > 2 and (len(set(firsts)) == len(rows) if kinds[0] == WORD else firsts in counts)


def _classes(rows: Sequence[TextLine], kinds: str, splitter: Splitter) -> frozenset[tuple[int, str]]:
    words = Counter(
        (place, cell.strip())
        for row in rows
        for place, (usual, cell) in enumerate(zip(kinds, splitter.split(row.text), strict=False))
        if usual == WORD and cell.strip()
    )
    # A line that names its numbers, such as "Time,400,410", repeats with each table. A class is commoner.
    return frozenset(word for word, count in words.items() if word[0] or count > max(2, len(rows) / 20))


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


def clashes(kinds: str, pattern: str) -> int:
    """How many cells hold no number where the table has numbers."""
    return sum(
        usual in (NUMBER, QUANTITY) and cell in (WORD, DATE, QUANTITY) and cell != usual
        for usual, cell in zip(kinds, pattern, strict=False)
    )


@lru_cache(maxsize=4096)
def _fit(kinds: str, least: int, pattern: str) -> LineKind:
    if pattern == COMMENT:
        return LineKind.OTHER
    pairs = list(zip(kinds, pattern, strict=False))
    wrong = clashes(kinds, pattern)
    agree = sum(usual in (NUMBER, QUANTITY, DATE) and cell in (usual, NUMBER) for usual, cell in pairs)
    if wrong > agree and (DATE, DATE) not in pairs:
        return LineKind.NAMES if wrong >= min(2, numbers_in(kinds)) else LineKind.OTHER
    if len(pattern.rstrip(EMPTY)) > len(kinds):
        return LineKind.LONG if agree else LineKind.OTHER
    if len(pattern) < least:
        return LineKind.SHORT if agree and not wrong else LineKind.OTHER
    return LineKind.ROW


def is_names(line: TextLine, template: Template, splitter: Splitter) -> bool:
    """Whether this line could head a table."""
    fit = template.fit(line, splitter)
    return WORD in line.pattern and (fit == LineKind.NAMES or (fit == LineKind.OTHER and not numbers_in(line.pattern)))


def heads_statistics(line: TextLine, splitter: Splitter) -> bool:
    """Whether a line begins with a caption such as Average."""
    if not line.pattern.lstrip(EMPTY).startswith(WORD):
        return False
    caption = next((cell for cell in splitter.split(line.text) if cell.strip()), "")
    return bool(_STATISTICS.fullmatch(caption.strip(" :.-=*")))


def summary_word(text: str, splitter: Splitter) -> str:
    first = re.match(r'[\s",;|]*((?:[-+] ?(?=[Tt][Oo][Ll])|[^\W\d])[^\t",;|]{0,30})', text)
    word = splitter.split(first[1])[0].strip(" :.->") if first else ""
    is_spec = len(word) > 6 and (limit_side(word) or names_nominal(word) or tolerance_sides(word))
    return word if _SUMMARY.fullmatch(word) or is_spec else ""
