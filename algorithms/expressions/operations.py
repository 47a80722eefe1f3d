"""The one table of operations that an expression may use."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats


@dataclass(frozen=True)
class Operation:
    """An operation's name and arithmetic. `compute` takes a vector per operand, and gives NaN where undefined."""

    name: str  # as the rule file spells it
    operands: int
    compute: Callable[..., Floats]


def logarithm(values: Floats) -> Floats:
    """The natural logarithm. Zero or less has none, and so counts as a gap."""
    return np.log(np.where(values > 0, values, np.nan))


def _quotient(above: Floats, below: Floats) -> Floats:
    return above / np.where(below == 0, np.nan, below)


_TABLE = (
    Operation("ln", 1, logarithm),
    Operation("add", 2, np.add),
    Operation("subtract", 2, np.subtract),
    Operation("multiply", 2, np.multiply),
    Operation("divide", 2, _quotient),
)
OPERATIONS = {operation.name: operation for operation in _TABLE}
