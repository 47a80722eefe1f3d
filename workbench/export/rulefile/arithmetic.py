"""The operations of an expression, in generated code."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from algorithms.expressions.operations import OPERATIONS
from algorithms.policy import Reason
from workbench.export.codegen.builder import Builder, Value, apply, function

# The name of an operation in generated code, where it differs; and where the operation has no value.
_SPELLINGS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "power": "pow", "ln": "log"}
_UNDEFINED: dict[str, Callable[..., Value]] = {
    "divide": lambda a, b: b.equals(0),
    "power": lambda a, b: (a.equals(0) & (b <= 0)) | ((a < 0) & apply("floor", b).differs(b)),
    "sqrt": lambda a: a < 0,
    "atan2": lambda a, b: a.equals(0) & b.equals(0),
    **dict.fromkeys(["ln", "log10"], lambda a: a <= 0),
    **dict.fromkeys(["asin", "acos"], lambda a: apply("abs", a) > 1),
    **dict.fromkeys(["sin", "cos", "tan"], lambda a: ~apply("is_finite", a)),
}
COMPARISONS = ("min", "max")  # the only operations that can make a number of a reading beyond the range
_SORTS = (-math.inf, -1.0, 0.0, 1.0, math.inf)


def strictly(code: Builder, operation: str, operands: list[Value]) -> Value:
    """On finite operands. A row is refused where the operation has no value."""
    if undefined := _UNDEFINED.get(operation):
        operands = [code.let("operand", each) if each.is_computed else each for each in operands]
        code.refuse(Reason.MISSING, undefined(*operands))
    return apply(_SPELLINGS.get(operation, operation), *operands)


def leniently(code: Builder, operation: str, operands: list[Value]) -> Value:
    """On operands that may be gaps or beyond the range. A row is refused where a number lies outside the domain."""
    if undefined := _UNDEFINED.get(operation):
        numbers = [apply("choose", apply("is_finite", each), each, 1.0) for each in operands]
        code.refuse(Reason.MISSING, undefined(*numbers))
    result, first, last = code.let("term", math.nan), operands[0], operands[-1]
    with code.when(~apply("is_gap", first) & ~apply("is_gap", last)):
        if operation in COMPARISONS:
            result.set(apply(operation, *operands))
            return result
        are_finite = code.let("are_finite", apply("is_finite", first) & apply("is_finite", last))
        with code.when(are_finite):
            result.set(apply(_SPELLINGS.get(operation, operation), *operands))
        if (sides := _sides(operation)).any():
            side = code.table(f"sides_of_{operation}", sides, "Where the result lies, by `sort_of` each operand.")
            for operand in operands:
                side = side[_sort_of(code, operand)]
            with code.when(side.differs(0)):
                result.set(apply("choose", side > 0, math.inf, -math.inf))
    return result


@np.errstate(all="ignore")
def _sides(operation: str) -> np.typing.NDArray[np.int64]:
    """1 where the result is over range, −1 where it is under, else 0. It has an axis of `_SORTS` for each operand."""
    own = OPERATIONS[operation]
    results = own.compute(*np.array(list(itertools.product(_SORTS, repeat=own.operands))).T)
    return np.where(np.isinf(results), np.sign(results), 0).astype(np.int64).reshape([len(_SORTS)] * own.operands)


@function("sort_of", "sort")
def _sort_of(code: Builder, v: Value) -> Value:
    """0 under range, 1 negative, 2 zero, 3 positive and 4 over range."""
    size = apply("choose", apply("is_finite", v), 1, 2)
    return apply("choose", v > 0, 2 + size, apply("choose", v < 0, 2 - size, 2))
