"""The one table of operations that an expression may use.

NaN is a gap. +inf is a reading over range, and −inf one under it, such as `<0.05`: its size and even its sign are
unknown. A result is ±inf where it surely lies beyond the range on that side, and a gap where it is undetermined.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Bools, Floats


@dataclass(frozen=True)
class Operation:
    """An operation's name and arithmetic. `compute` takes a vector per operand, and gives NaN where undefined."""

    name: str  # as the rule file spells it
    operands: int
    compute: Callable[..., Floats]

    def undefined(self, *operands: Floats) -> Bools:
        """Where a number lies outside the domain, so that no reading in place of a gap or overload would help."""
        return np.isnan(self.compute(*(np.where(np.isfinite(each), each, 1.0) for each in operands)))


def logarithm(values: Floats) -> Floats:
    """The natural logarithm. Zero or less has none. A reading under range stays so."""
    return np.where(values == -np.inf, values, np.log(np.where(values > 0, values, np.nan)))


def _where(defined: Callable[..., object], compute: Callable[..., Floats]) -> Callable[..., Floats]:
    return lambda *operands: np.where(np.asarray(defined(*operands)), compute(*operands), np.nan)


def _has_product(left: Floats, right: Floats) -> object:
    return ~(np.isinf(left) & np.isinf(right)) | ((left > 0) & (right > 0))


def _has_quotient(_above: Floats, below: Floats) -> object:
    return np.isfinite(below) & (below != 0)


def _has_power(base: Floats, exponent: Floats) -> object:
    return np.isfinite(exponent) & (base > -np.inf) & ((exponent > 0) | (np.isfinite(base) & (base != 0)))


def _has_angle(rise: Floats, run: Floats) -> object:
    return np.isfinite(rise) & np.isfinite(run) & ((rise != 0) | (run != 0))


def _is_not_under_range(values: Floats) -> object:
    return values > -np.inf


_TABLE = (
    Operation("add", 2, np.add),
    Operation("subtract", 2, np.subtract),
    Operation("multiply", 2, _where(_has_product, np.multiply)),
    Operation("divide", 2, _where(_has_quotient, np.divide)),
    Operation("power", 2, _where(_has_power, np.power)),
    Operation("min", 2, np.minimum),
    Operation("max", 2, np.maximum),
    Operation("abs", 1, _where(_is_not_under_range, np.abs)),
    Operation("sqrt", 1, np.sqrt),
    Operation("exp", 1, _where(_is_not_under_range, np.exp)),
    Operation("ln", 1, logarithm),
    Operation("log10", 1, _where(lambda values: values > 0, np.log10)),
    Operation("sin", 1, np.sin),
    Operation("cos", 1, np.cos),
    Operation("tan", 1, np.tan),
    Operation("asin", 1, np.arcsin),
    Operation("acos", 1, np.arccos),
    Operation("atan", 1, _where(np.isfinite, np.arctan)),
    Operation("atan2", 2, _where(_has_angle, np.arctan2)),
)
OPERATIONS = {operation.name: operation for operation in _TABLE}
