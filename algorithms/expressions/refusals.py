"""Two NaNs that are no gaps: a row that has one gets no decision, however well its other readings would settle it.

They are told from a gap by their spare bits, so they travel in any table of features.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from algorithms.base.arrays import Bools, Floats

UNDEFINED = np.uint64(0x7FFE_0000_0000_0000).view(np.float64)  # such as a division by zero
UNSEEN = np.uint64(0x7FFF_0000_0000_0000).view(np.float64)  # the value of an unknown category


def marked(values: Floats, mark: np.float64) -> Bools:
    return np.asarray(np.asarray(values, np.float64).view(np.uint64) == mark.view(np.uint64))


def with_marks(result: Floats, operands: Sequence[Floats], undefined: Bools) -> Floats:
    """The result of an operation, marked where it is `undefined` or an operand has a mark."""
    result = np.where(undefined, UNDEFINED, result)
    for mark in (UNDEFINED, UNSEEN):
        for operand in operands:
            result = np.where(marked(operand, mark), mark, result)
    return result
