"""An expression: a tree of operations on a rule's inputs. It is data, and is never run as code."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.expressions.curves import Curve, Measure
from algorithms.expressions.operations import OPERATIONS
from algorithms.expressions.refusals import UNSEEN, with_marks


@dataclass(frozen=True)
class Reading:
    """The value of the input with this name."""

    name: str


@dataclass(frozen=True)
class Constant:
    """A number in an expression."""

    value: float


@dataclass(frozen=True)
class Call:
    """An operation on other expressions."""

    operation: str  # a key of OPERATIONS
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Lookup:
    """A number for each category of a text input, by the category's index. None where it has none."""

    category: Expression
    values: tuple[float | None, ...]
    gap: float | None = None  # for a row that gives no category


Expression = Reading | Constant | Call | Lookup | Measure
GAP = -2  # stands for a missing category where indices are whole numbers; −1 is an unknown one


@np.errstate(all="ignore")
def evaluate(expression: Expression, read: Callable[[str | Measure], Floats]) -> Floats:
    """A value for each row, NaN where there is none. `read` gives an input's values by its name, and a measure's."""
    match expression:
        case Measure():
            return read(expression)
        case Reading(name):
            return read(name)
        case Constant(value):
            return np.array(value)
        case Call(operation, operands):
            own, given = OPERATIONS[operation], [evaluate(operand, read) for operand in operands]
            result = own.compute(*given)
            return with_marks(result, given, own.undefined(*given)) if np.isnan(result).any() else result
        case Lookup(category, values, gap):
            table = np.array([*(UNSEEN if value is None else value for value in values), gap, UNSEEN], float)
            return table[category_indices(evaluate(category, read), len(values))]


def category_indices(codes: Floats, count: int) -> Ints:
    """As whole numbers: GAP for NaN, and −1 for anything that is not the index of one of `count` categories."""
    is_index = (codes >= 0) & (codes < count) & (codes == np.floor(codes))
    return np.where(is_index, codes, np.where(np.isnan(codes), GAP, -1)).astype(np.intp)


def parts(expression: Expression) -> Iterator[Expression]:
    """The expression and all those within it, from left to right."""
    yield expression
    if isinstance(expression, Call | Lookup):
        for inner in expression.operands if isinstance(expression, Call) else [expression.category]:
            yield from parts(inner)


def lookups(expression: Expression) -> Iterator[Lookup]:
    return (part for part in parts(expression) if isinstance(part, Lookup))


def substituted(expression: Expression, meanings: Mapping[str, Expression]) -> Expression:
    """With each name that it reads replaced by what that name stands for."""
    match expression:
        case Reading(name):
            return meanings.get(name, expression)
        case Call(operation, operands):
            return Call(operation, tuple(substituted(operand, meanings) for operand in operands))
        case Lookup(category, values, gap):
            return Lookup(substituted(category, meanings), values, gap)
    return expression


def names_read(*expressions: Expression) -> Iterator[str]:
    """The inputs that they read, from left to right, with repeats. A curve's samples come only once."""
    curves: set[Curve] = set()
    for part in (part for expression in expressions for part in parts(expression)):
        if isinstance(part, Reading):
            yield part.name
        elif isinstance(part, Measure) and part.curve not in curves:
            curves.add(part.curve)
            yield from part.curve.samples
