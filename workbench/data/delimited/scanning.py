"""A compiled reader for blocks of plain numbers. Import it on first use, since Numba is slow to load.

It gives the very numbers that pandas does, in half the time, and leaves any block that is less plain to pandas.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from algorithms.base.arrays import Bools, Floats
from algorithms.base.compiling import compiled_lean

# Floats hold these exactly, so that one product or quotient of them is correctly rounded.
_POWERS, _EXACT_DIGITS = np.array([float(10**exponent) for exponent in range(23)]), 15
_NEWLINE, _QUOTE, _SPACE, _PLUS, _MINUS, _ZERO, _NINE, _E, _CAPITAL_E = b'\n" +-09eE'


Bytes = NDArray[np.uint8]
Place = Any  # in the data, as an unsigned number, which spares each index a test
_ONE = np.uint64(1)


@compiled_lean
def scan(data: Bytes, separator: int, point: int, is_number: Bools, numbers: Floats, texts: Bytes) -> int:
    """Fills `numbers` (fields that are numbers × rows), and `texts` with the lines of the other fields.

    It returns the length of those lines, or −1 if the block is not plain. `data` ends with a newline, and `texts` is
    as long. An empty cell is NaN.
    """
    at, written, fields = np.uint64(0), np.uint64(0), len(is_number)
    for row in range(numbers.shape[1]):
        if at >= len(data):
            return -1
        place = 0
        for field in range(fields):
            if is_number[field]:
                value, at = _number(data, at, point)
                numbers[place, row], place = value, place + 1
            elif data[at] != _SPACE:
                while data[at] != separator and data[at] != _NEWLINE and data[at] != _QUOTE:
                    texts[written], at, written = data[at], at + _ONE, written + _ONE
                texts[written], written = separator, written + _ONE
            if data[at] != (separator if field + 1 < fields else _NEWLINE):
                return -1
            at += _ONE
        if place < fields:
            texts[written - _ONE] = _NEWLINE
    return int(np.int64(written)) if at == len(data) else -1


@compiled_lean
def _number(data: Bytes, start: Place, point: int) -> tuple[float, Place]:
    """The number at `start`, and the place after it. NaN and `start` if no plain number is there."""
    sign, first = _sign(data, start)
    whole, at = _digits(data, first, 0)
    digits, exponent = int(np.int64(at - first)), 0
    if data[at] == point:
        whole, at = _digits(data, at + _ONE, whole)
        exponent = digits + 1 - int(np.int64(at - first))
    is_plain = 0 < digits - exponent <= _EXACT_DIGITS
    if data[at] == _E or data[at] == _CAPITAL_E:
        direction, first = _sign(data, at + _ONE)
        power, at = _digits(data, first, 0)
        exponent, is_plain = exponent + direction * power, is_plain and 0 < at - first <= 3
    if not is_plain or abs(exponent) >= len(_POWERS):
        return np.nan, start
    return sign * (whole * _POWERS[exponent] if exponent > 0 else whole / _POWERS[-exponent]), at


@compiled_lean
def _sign(data: Bytes, at: Place) -> tuple[int, Place]:
    return -1 if data[at] == _MINUS else 1, at + np.uint64(data[at] == _MINUS or data[at] == _PLUS)


@compiled_lean
def _digits(data: Bytes, at: Place, whole: int) -> tuple[int, Place]:
    while _ZERO <= data[at] <= _NINE:
        whole, at = 10 * whole + (int(np.int64(data[at])) - _ZERO), at + _ONE
    return whole, at
