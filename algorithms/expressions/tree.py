"""An expression: a tree of operations on a rule's inputs. It is data, and is never run as code."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.expressions.operations import OPERATIONS


@dataclass(frozen=True)
class Reading:
    """The value of the input with this name."""

    name: str


@dataclass(frozen=True)
class Constant:
    value: float


@dataclass(frozen=True)
class Call:
    operation: str  # a key of OPERATIONS
    operands: tuple[Expression, ...]


Expression = Reading | Constant | Call


@np.errstate(all="ignore")
def evaluate(expression: Expression, read: Callable[[str], Floats]) -> Floats:
    """A value for each row, NaN where there is none. `read` gives an input's values by its name."""
    match expression:
        case Reading(name):
            return read(name)
        case Constant(value):
            return np.array(value)
        case Call(operation, operands):
            return OPERATIONS[operation].compute(*(evaluate(operand, read) for operand in operands))


def names_read(expression: Expression) -> Iterator[str]:
    """The inputs that it reads, from left to right, with repeats."""
    if isinstance(expression, Reading):
        yield expression.name
    elif isinstance(expression, Call):
        for operand in expression.operands:
            yield from names_read(operand)
