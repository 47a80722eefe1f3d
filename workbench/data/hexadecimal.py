"""Telling columns of hexadecimal that has no 0x before it."""

from __future__ import annotations

import re
from collections.abc import Iterable

DIGITS = re.compile(r"[0-9A-F]{1,16}|[0-9a-f]{1,16}")
# 1E5 may be a hundred thousand, but nobody writes that as 01E5.
_DECIMAL = re.compile(r"\d+|[1-9]\d*[eE]\d+")


def is_hexadecimal(cells: Iterable[str]) -> bool:
    """Whether these filled cells are, and not whole numbers with a stray word among them, nor codes such as A12."""
    distinct = set[str]()
    for cell in cells:
        if not DIGITS.fullmatch(cell):
            return False
        distinct.add(cell)
    lettered = [cell for cell in distinct if not _DECIMAL.fullmatch(cell)]
    padded = len(set(map(len, distinct))) == 1 and any(cell[0] == "0" for cell in distinct)
    if padded and any(not cell.isalpha() for cell in lettered):
        return True
    letters = {letter for cell in lettered if not cell.isalpha() for letter in cell if letter.isalpha()}
    last_digits = {cell[-1].isdigit() for cell in distinct}
    return len(letters) > 1 and len(last_digits) > 1 and 8 * len(lettered) > len(distinct)
