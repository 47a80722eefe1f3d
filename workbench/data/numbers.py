"""Numbers as people and instruments spell them: decimal marks, digit groups, units and missing values."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from algorithms.base.errors import InputError
from workbench.data.hexadecimal import DIGITS
from workbench.units import conversion, is_unit, prefix_scale

_MISSING_WORDS = "na n/a n.a. n.a nan -nan +nan nan% null none nil missing nd n.d. k.a. <na> ? - -- --- ---- – — . *"
MISSING = frozenset(
    spelling
    for word in [*_MISSING_WORDS.split(), "#n/a", "#nv", "1.#qnan", "-1.#ind", "1.#ind"]
    for spelling in (word, word.upper(), word.title(), word.replace("nan", "NaN"))
)
# Among words, NA or None may well be a class.
MISSING_IN_TEXT = frozenset({"?", "#N/A", "nan", "NaN"})
# What instruments write for a reading beyond their range. OPEN is neither: it is over in ohms, and under in amperes.
_BOUND = r"=? ?(?:[-+]?[.,]?\d[-+\d.,eE]* ?[^\d\s]{0,8}|[a-z]{2,5}\b)"
_OVER = rf"over(?:[ _-]?(?:load|range|flow)(?:ed)?)?|ovl?d?|ovfl?|ofl|o\.?l\.?|[>≥]{_BOUND}"
_UNDER = rf"under(?:[ _-]?(?:load|range|flow))?|ufl|bdl|bloq|[<≤]{_BOUND}"
_BEYOND = re.compile(rf"([+-]?) ?(?:({_OVER})|{_UNDER})[ .!]?", re.IGNORECASE)
# What instruments and spreadsheets write where a reading failed.
FAULT = re.compile(
    r"[+-]?(?:over\w*|under\w*|ovl?d?|ovfl?|ol|o\.l|open|short|err(?:or)?|fail(?:ed)?|fault|time ?out|invalid|no ?data"
    r"|out of range|oor|skip(?:ped)?|abort(?:ed)?|n[/.]?[at]"
    r"|n[/.]? ?[cm]|(?:no|not|keine?|nicht)[ _-](?:contact|connect|test|meas|read|sig|val|res|resp|kontakt|mess|gem"
    r"|wert|avail|run|part|dut)\w*|un(?:test|measur|connect)ed|disconnected|defe[ck]t\w*|fehler|offen|ungültig"
    r"|nan)[ .!]?\d*|#\S{2,}|[<>] ?[-+\d.,eE]+|\*+|\?+|" + _BEYOND.pattern,
    re.IGNORECASE,
)

_EXPONENT = r"(?:[eEdD][+-]\d{1,4}|[eE]\d{1,4})?"
_PLAIN = re.compile(rf"[+-]?(?:\d+(?:([.,])\d*)?|([.,])\d+){_EXPONENT}(?<!,)", re.ASCII)
_GROUPED = re.compile(r"[+-]?\d{1,3}(?:,\d\d(?=,))*([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?", re.ASCII)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_ALPHABETS = {mark: np.isin(np.arange(256), list(f"0123456789+-eE\n{mark}".encode())) for mark in ".,"}
# Testers mark readings outside their limits. A letter needs a space or brackets: 12F is a code.
_FLAG = r"(?:[FHL]|HH|LL|HI|LO|HIGH|LOW|FAIL|NG)"
_FLAG_AFTER = rf"(?: ?[*!↑↓]+| +{_FLAG}| ?\({_FLAG}\)|)"
_FLAGGED = re.compile(rf"\*?([+-]?[\d.,]*\d(?:[eE][+-]?\d+)?){_FLAG_AFTER}", re.ASCII)
_WITH_UNIT = re.compile(rf"(.*\d) ?([^\d\s.,+-]\S{{0,11}}?){_FLAG_AFTER}")
_HEXADECIMAL = re.compile(r"[+-]?0[xX][0-9A-Fa-f]{1,16}")
# As accounts and some loggers sign a number: (1.5), 1.5- and 1.5+. But 2+ is a grade.
_SIGNED_AFTER = re.compile(r"\( *([\d.][^()]*?) *\)|([\d.][^+-]*?) ?-|(\d*[.,]\d+) ?\+")
_INFINITE = re.compile(r"[+-]?(?:inf|infinity|∞|1\.#inf)", re.IGNORECASE)
# The unit of cells such as 4.7k and 10n, which have a prefix and no unit.
PREFIXED = "1"
COMPARISONS = "<>=≤≥ \t"
_OTHER = {".": ",", ",": "."}
_LOOKALIKES = str.maketrans({"−": "-", "–": "-", "’": "'"})


def normalised(cell: str) -> str:
    """Plain digits, signs and spaces in place of their typographic forms."""
    cell = cell if cell.isascii() else unicodedata.normalize("NFKC", cell).translate(_LOOKALIKES)
    cell = cell.strip()
    if cell.endswith((")", "-", "+")) and len(cell) < 50 and (signed := _SIGNED_AFTER.fullmatch(cell)):
        size = signed[1] or signed[2] or signed[3]
        if is_number(size) or (signed[1] and split_quantity(size)):
            return size if signed[3] else "-" + size
    # Some meters keep a fixed place for the sign.
    return cell[0] + cell[1:].lstrip() if cell[:2] in ("+ ", "- ") else cell


def is_number(cell: str) -> bool:
    """Whether a normalised cell is a number under either decimal mark."""
    return bool(
        _PLAIN.fullmatch(cell) or _GROUPED.fullmatch(cell) or _INFINITE.fullmatch(cell) or _HEXADECIMAL.fullmatch(cell)
    )


def beyond_range(cell: str) -> float | None:
    """+inf for a cell such as OVER or >1000, −inf for one such as <0.05 or -OL, and None for any other."""
    match = _BEYOND.fullmatch(normalised(cell)) if len(cell) < 50 else None
    return None if match is None else math.inf if match[2] and match[1] != "-" else -math.inf


def unflagged(cell: str) -> str | None:
    """The number in a normalised cell such as `2.16*` or `2.16 (F)`. None if it has no flag."""
    match = _FLAGGED.fullmatch(cell)
    return match[1] if match and match[1] != cell and is_number(match[1]) else None


def split_quantity(cell: str) -> tuple[str, str] | None:
    """`4.7 mV` or `4.7 mV (F)` as number and unit."""
    match = _WITH_UNIT.fullmatch(cell) if len(cell) < 50 else None
    return (
        (match[1], match[2])
        if match and is_number(match[1]) and (is_unit(match[2]) or prefix_scale(match[2]))
        else None
    )


@dataclass(frozen=True)
class NumberStyle:
    """How one column writes its numbers. `unit` is set if the cells carry it, and `caption` for T=21.5."""

    decimal: str = "."
    thousands: str = ""
    unit: str = ""
    caption: str = ""
    hexadecimal: bool = False
    limits: bool = False  # so that <3.5 is a number, and no reading under range

    def parse(self, cell: str) -> float | None:
        """A cell's value. None for anything but a number, and for a 1,234 that this style does not settle."""
        cell = normalised(cell.lstrip(COMPARISONS if self.limits else None).removeprefix(self.caption))
        if self.hexadecimal:
            return float(int(cell, 16)) if DIGITS.fullmatch(cell) or _HEXADECIMAL.fullmatch(cell) else None
        if (either := _EITHER.fullmatch(cell)) and either[1] != self.decimal:
            return float(cell.replace(either[1], "")) if either[1] == self.thousands else None
        if _PLAIN.fullmatch(cell):
            return float(cell.replace(",", ".").lower().replace("d", "e"))
        if (grouped := _GROUPED.fullmatch(cell)) and (grouped[2] or grouped[1] != self.decimal):
            whole, _, fraction = cell.rpartition(grouped[2]) if grouped[2] else (cell, "", "")
            return float(re.sub(r"[.,' ]", "", whole) + "." + fraction)
        if _INFINITE.fullmatch(cell):
            return -math.inf if cell[0] == "-" else math.inf
        if _HEXADECIMAL.fullmatch(cell):
            return float(int(cell, 16))
        return self._parse_quantity(cell) if self.unit else None

    def parse_flagged(self, cell: str) -> float | None:
        """The value of a cell such as 2.16 F. None where the cells carry units, since F and H are then units too."""
        number = None if self.unit else unflagged(normalised(cell))
        return None if number is None else self.parse(number)

    def parse_all(self, cells: Sequence[str]) -> tuple[NDArray[np.float64], list[int]]:
        """Each cell's value: infinite beyond the range, and NaN where it has none. Also the places of the NaNs."""
        together = "\n".join(cells)
        plain = together.replace(",", ".").split("\n")
        odd: Sequence[int] = range(len(cells))
        values = np.empty(len(cells))
        if len(plain) == len(cells) and not self.hexadecimal:
            content = np.frombuffer(together.encode(), np.uint8)
            foreign = np.flatnonzero(~_ALPHABETS[self.decimal][content])
            unusual = np.unique(np.searchsorted(np.flatnonzero(content == ord("\n")), foreign)).tolist()
            for place in unusual:
                plain[place] = "0"
            with suppress(ValueError):
                values, odd = np.array(plain, np.float64), unusual
        parsed = [self.parse(cells[place]) for place in odd]
        parsed = [
            beyond_range(cells[place]) if value is None else value for place, value in zip(odd, parsed, strict=True)
        ]
        values[list(odd)] = [math.nan if value is None else value for value in parsed]
        return values, [place for place, value in zip(odd, parsed, strict=True) if value is None]

    def _parse_quantity(self, cell: str) -> float | None:
        quantity = split_quantity(cell)
        if not quantity or not (change := _change(quantity[1], self.unit)):
            return None
        number = self.parse(quantity[0])
        return None if number is None else number * change[0] + change[1]


@lru_cache(maxsize=256)
def _change(from_unit: str, to_unit: str) -> tuple[float, float] | None:
    if to_unit == PREFIXED:
        return (scale, 0) if (scale := prefix_scale(from_unit)) else None
    try:
        change = conversion(from_unit, to_unit)
    except InputError:
        return None
    return change.scale, change.offset


@dataclass(frozen=True)
class Marks:
    """What a column's numbers show: the decimal and group marks they prove, and an unsettled 1,234."""

    decimals: Counter[str]
    groups: Counter[str]
    unsettled: str

    @classmethod
    def of(cls, numbers: Sequence[str]) -> Marks:
        decimals, groups, unsettled = Counter[str](), Counter[str](), ""
        for cell in numbers:
            if _EITHER.fullmatch(cell):
                unsettled = unsettled or cell
            elif plain := _PLAIN.fullmatch(cell):
                if mark := plain[1] or plain[2]:
                    decimals[mark] += 1
            elif grouped := _GROUPED.fullmatch(cell):
                groups[grouped[1]] += 1
                decimals.update(grouped[2] or _OTHER.get(grouped[1], ""))
        return cls(decimals, groups, unsettled)

    def style(self, decimal: str, unit: str = "") -> NumberStyle:
        """The style under this decimal mark. The other mark groups digits unless it is a decimal mark too."""
        other = _OTHER[decimal]
        if self.groups:
            return NumberStyle(decimal, commonest(self.groups), unit)
        grouping = other in self.unsettled and not self.decimals[other]
        return NumberStyle(decimal, other if grouping else "", unit)


def commonest(counts: Counter[str]) -> str:
    return counts.most_common(1)[0][0] if counts else ""


def regrouped(numbers: Sequence[str]) -> list[str]:
    """The cells like 50.026.184, with several groups and no decimals."""
    return [cell for cell in numbers if re.fullmatch(r"-?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})+", cell)]


def lost_decimal_mark(cells: Sequence[str]) -> bool:
    """Whether a spreadsheet took the decimal mark of these `regrouped` cells for a thousands mark.

    It drops the mark, so where trailing zeros were not written, none ends in 0 and a steady reading
    jumps tenfold.
    """
    if any(cell.endswith("0") for cell in cells):
        return False
    steps = [abs(after - before) for before, after in pairwise(_magnitude(cell) for cell in cells)]
    steady = sum(abs(step - round(step)) < 0.02 for step in steps) >= 0.8 * len(steps)
    return len(set(cells)) >= 60 or (steady and any(step > 0.9 for step in steps))


def _magnitude(cell: str) -> float:
    return math.log10(float(re.sub(r"\D", "", cell)))
