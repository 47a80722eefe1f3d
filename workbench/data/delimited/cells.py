"""Splitting lines into cells, telling what kind each cell is, and finding the separator."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest
from statistics import median
from typing import TypeVar

from algorithms.base.errors import InputError
from workbench.data.hexadecimal import DIGITS, is_hexadecimal
from workbench.data.numbers import MISSING, is_number, normalised, split_quantity, unflagged
from workbench.data.options import SEPARATORS

T = TypeVar("T")

# A line's pattern has one of these letters for each cell.
NUMBER, QUANTITY, DATE, WORD, GAP, EMPTY = "n", "q", "d", "w", "?", "_"
# The whole pattern of a comment line.
COMMENT = "#"
SPACES = " "
# Stands for "one column": no text file separates with it.
NO_SEPARATOR = "\x1f"

_GOLDEN = 0.6180339887
_ZEROS = str.maketrans("123456789", "0" * 9)
_TIMES = re.compile(r"[xX](?<=[1-9].)")
_DAY = r"0{1,4}([-./])0{1,2}\1(?:0{1,4})\.?|00?[-. ]+[^\W\d]{3,9}[-., ]+00(?:00)?|[^\W\d]{3,9}\.? 00?,? 0000"
_CLOCK = r"0{1,4}:00(?::00)?(?:[.,:]0+)? ?(?:[AaPp][Mm])? ?(?:Z|[A-Z]{3,4})? ?(?:[+-]00:?(?:00)?)?"
_DATE = re.compile(rf"(?:[^\W\d]{{2,9}},? )?(?:{_DAY})(?:[T_, ]+{_CLOCK})?|{_CLOCK}|0{{8}}[T_]0{{4,6}}Z?")
# Not a spreadsheet's #N/A or #DIV/0!, nor a part number such as #12.
_COMMENT = re.compile(r" *(?:#(?!N/A|NV|[A-Z/0]+[!?]|\d+(?:[,;\t| ]|$))|%|!|//|;|(?i:@attribute\s))")
_SPACED_CELL = re.compile(r'"(?:[^"]|"")*+"(?![^ \t])|[^ \t]+')
# Where two separators explain the numbers equally well, the one that is rarer inside a cell wins.
_PREFERENCE = {"\t": 1.0, ";": 0.99, "|": 0.98, ",": 0.9, SPACES: 0.6, NO_SEPARATOR: 0.55}


@lru_cache(maxsize=20_000)
def _kind_of_shape(shape: str) -> str:
    shape = normalised(shape).translate(_ZEROS)
    if not shape:
        return EMPTY
    if len(shape) > 400:
        return WORD
    if shape in MISSING:
        return GAP
    if is_number(shape) or unflagged(shape):
        return NUMBER
    if _DATE.fullmatch(shape):
        return DATE
    return QUANTITY if split_quantity(shape) else WORD


def _shape(text: str) -> str:
    """With every digit a zero, a column has few different cells, and each is examined once."""
    # The size 2x4 must not come to look like hexadecimal.
    return (_TIMES.sub("×", text) if "x" in text or "X" in text else text).translate(_ZEROS)


def kind(cell: str) -> str:
    return _kind_of_shape(_shape(cell))


def numbers_in(pattern: str) -> int:
    return pattern.count(NUMBER) + pattern.count(QUANTITY)


def spread(items: Sequence[T], most: int) -> Sequence[T]:
    """At most `most` items from all over, at uneven steps so as not to keep time with a repeating pattern."""
    if len(items) <= most:
        return items
    return [items[int((index + index * _GOLDEN % 1) * len(items) / most)] for index in range(most)]


@dataclass(frozen=True)
class Splitter:
    """Splits lines into cells. `spans` holds the character positions of columns that are aligned with spaces."""

    separator: str
    spans: tuple[tuple[int, int], ...] = ()
    # The place and length of cells such as 01A0, which are no words.
    hexadecimal: frozenset[tuple[int, int]] = frozenset()

    def split(self, line: str) -> list[str]:
        if self.separator == SPACES:
            return self._split_spaces(line)
        if '"' not in line:
            return line.split(self.separator)
        try:
            return next(csv.reader([line], delimiter=self.separator, skipinitialspace=True, strict=True))
        except csv.Error:
            return [cell.strip().strip('"') for cell in line.split(self.separator)]

    def join(self, cells: Sequence[str]) -> str:
        return self.separator.join('"' + cell.replace('"', '""') + '"' for cell in cells)

    def is_comment(self, line: str) -> bool:
        match = _COMMENT.match(line)
        return match is not None and match[0][-1] != self.separator

    def pattern(self, line: str) -> str:
        if self.is_comment(line):
            return COMMENT
        shapes = self.split(_shape(line))
        if self.hexadecimal:
            shapes = [
                "0" if self._is_hexadecimal(place, shape.strip()) else shape for place, shape in enumerate(shapes)
            ]
        return "".join(map(_kind_of_shape, shapes))

    def _is_hexadecimal(self, place: int, cell: str) -> bool:
        return (place, len(cell)) in self.hexadecimal and bool(DIGITS.fullmatch(cell))

    def _split_spaces(self, line: str) -> list[str]:
        cells = [unquoted(cell) for cell in _SPACED_CELL.findall(line)] if '"' in line else line.split()
        if not self.spans or len(cells) == len(self.spans) or not cells:
            return cells
        return self._split_aligned(line) or cells

    def _split_aligned(self, line: str) -> list[str] | None:
        """Blank cells and cells of several words, told by where they stand."""
        cells = [""] * len(self.spans)
        for piece in re.finditer(r"\S+(?: (?![+-]?[\d.])\S+)*", line):
            under = [i for i, (low, high) in enumerate(self.spans) if piece.start() < high and piece.end() > low]
            if not under:
                return None
            cells[under[0]] = f"{cells[under[0]]} {piece[0]}".strip()
        return cells


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def find_splitter(lines: Sequence[str], separator: str | None) -> Splitter:
    """The splitter for the user's separator, or else the one that makes most digits into equal rows."""
    sample = [line for line in lines if line.strip()]
    sample = list(spread(sample, max(12, min(200, 20_000 * len(sample) // (1 + sum(map(len, sample)))))))
    if separator is not None:
        chosen = _named_separator(separator)
    elif lines and (hint := re.fullmatch(r'"?sep=([,;\t|])"?\W*', lines[0])):
        chosen = hint[1]
    else:
        present = [mark for mark in _PREFERENCE if mark == NO_SEPARATOR or any(mark in line for line in sample)]
        present += [SPACES] if "\t" in present else []
        chosen = max(present, key=lambda mark: _PREFERENCE[mark] * _digits_explained(sample, mark))
        if chosen == "," and _one_column_of_decimal_commas(lines):
            chosen = NO_SEPARATOR
    splitter = Splitter(chosen, _spans(sample) if chosen == SPACES else ())
    return replace(splitter, hexadecimal=_hexadecimal_cells(sample, splitter))


def _hexadecimal_cells(lines: Sequence[str], splitter: Splitter) -> frozenset[tuple[int, int]]:
    found = set[tuple[int, int]]()
    rows = [splitter.split(line) for line in lines[1:] if not splitter.is_comment(line)]
    for place, column in enumerate(zip_longest(*rows, fillvalue="")):
        cells = list(filter(DIGITS.fullmatch, map(str.strip, column)))
        if 3 * len(cells) > 2 * len(rows) and is_hexadecimal(cells):
            found.update((place, len(cell)) for cell in cells if len(cell) > 1)
    return frozenset(found)


def separator_name(separator: str) -> str:
    names = {mark: name for name, mark in SEPARATORS.items()} | {NO_SEPARATOR: "none"}
    return names.get(separator, separator)


def _named_separator(name: str) -> str:
    mark = (SEPARATORS | {"\\t": "\t", "space": SPACES, "none": NO_SEPARATOR}).get(name.lower(), name)
    if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
        raise InputError(f"The separator must be {', '.join(SEPARATORS)} or one such sign, not “{name}”.")
    return mark


def _digits_explained(lines: Sequence[str], separator: str) -> float:
    splitter, by_width = Splitter(separator), Counter[int]()
    for line in lines:
        if not splitter.is_comment(line):
            shapes = splitter.split(_shape(line))
            digits = sum(shape.count("0") for shape in shapes if _kind_of_shape(shape) in (NUMBER, QUANTITY, DATE))
            by_width[len(shapes)] += digits if len(shapes) > 1 or separator == NO_SEPARATOR else 0
    # Rows of another width count for something: many programs omit empty cells at the end.
    return (max(by_width.values(), default=0) + by_width.total()) / 2


def _one_column_of_decimal_commas(lines: Sequence[str]) -> bool:
    """Lines such as 1,5 under a single name."""
    filled = [line.strip() for line in lines[:200] if line.strip()]
    words = [line for line in filled if kind(line) not in (NUMBER, GAP)]
    return 0 < len(words) < max(len(filled) / 2, min(len(filled), 2)) and not any("," in line for line in words)


def _spans(lines: Sequence[str]) -> tuple[tuple[int, int], ...]:
    plain = Splitter(SPACES)
    patterns = [(line, pattern) for line in lines if numbers_in(pattern := plain.pattern(line))]
    usual_numbers = median(numbers_in(pattern) for _, pattern in patterns) if patterns else 0
    rows = [(line, len(pattern)) for line, pattern in patterns if 2 * numbers_in(pattern) > usual_numbers]
    if len(rows) < 3:
        return ()
    widths = Counter(width for _, width in rows)
    for width in sorted((width for width, _ in widths.most_common(2)), key=lambda width: -widths[width]):
        usual = [line for line, cells in rows if cells == width]
        inked = "".join("x" if set(marks) != {" "} else " " for marks in zip(*_padded(usual), strict=True))
        spans = tuple(match.span() for match in re.finditer("x+", inked))
        if len(spans) >= width and any("  " in line for line in usual) and not any("\t" in line for line in usual):
            return spans
    return ()


def _padded(lines: Sequence[str]) -> list[str]:
    longest = max(map(len, lines))
    return [line.ljust(longest) for line in lines]
