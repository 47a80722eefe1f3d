"""An expression as people write it: Torque × Speed, or T2 − 0.98 × T1."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from algorithms.expressions.curve_names import name_of
from algorithms.expressions.curves import Measure
from algorithms.expressions.features import Feature, Input
from algorithms.expressions.symbols import Unit
from algorithms.expressions.tree import Call, Constant, Expression, Lookup, Reading

_SUM, _PRODUCT, _POWER, _ATOM = range(4)
_SIGNS = {"add": (" + ", _SUM), "subtract": (" − ", _SUM), "multiply": (" × ", _PRODUCT), "divide": (" / ", _PRODUCT)}
_SQUARES: dict[Expression, str] = {Constant(2): "²", Constant(3): "³"}
_PLAIN_NAME = re.compile(r"(?!\d+$)[\w.]+(?: [\w.]+)*")


def spelled(expression: Expression, digits: int = 6, name: Callable[[str], str] | None = None) -> str:
    """With constants to so many digits, and only the brackets that it needs. `name` writes an input's name."""
    if isinstance(expression, Reading) and name is None:
        return expression.name
    return _spelled(expression, digits, name or _readable)[0]


def found_feature(expression: Expression, inputs: Sequence[Input | Feature]) -> Feature:
    """A formula that a search found, as a feature that is named by its spelling and has its unit.

    Nothing is converted: a weighted difference is in the unit of its first term.
    """
    unit = _unit(expression, {each.name: each.unit for each in inputs})
    return Feature(spelled(expression), "" if unit is None else str(unit), formula=expression)


def quoted(name: str) -> str:
    """A name as a formula can always hold it."""
    return '"' + name.replace('"', '""') + '"'


def typed(name: str) -> str:
    """A name as a formula is best given it: in quotes unless it is one word."""
    return name if name.isidentifier() else quoted(name)


def _readable(name: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) else quoted(name)


def _spelled(expression: Expression, digits: int, name: Callable[[str], str]) -> tuple[str, int]:
    """The text, and how tightly it binds."""

    def operand(inner: Expression, least: int) -> str:
        text, binding = _spelled(inner, digits, name)
        return text if binding >= least else f"({text})"

    match expression:
        case Reading():
            return name(expression.name), _ATOM
        case Measure():
            return name(name_of(expression)), _ATOM
        case Constant(value):
            return f"{value:.{digits}g}".replace("-", "−", value < 0), _SUM if value < 0 else _ATOM
        case Call("multiply", (Constant(-1), right)):
            return "−" + operand(right, _POWER), _SUM
        case Call("power", (base, exponent)):
            return operand(base, _ATOM) + (_SQUARES.get(exponent) or "^" + operand(exponent, _ATOM)), _POWER
        case Call(operation, (left, right)) if operation in _SIGNS:
            sign, binding = _SIGNS[operation]
            first = operand(left, _SUM if isinstance(left, Constant) else binding)
            return first + sign + operand(right, binding + 1), binding
        case Lookup(category):
            return f"level({operand(category, _SUM)})", _ATOM
        case Call(operation, operands):
            return f"{operation}({', '.join(operand(each, _SUM) for each in operands)})", _ATOM


def _unit(expression: Expression, units: dict[str, str]) -> Unit | None:
    """None where it is not known."""
    if isinstance(expression, Reading):
        return Unit.of(units[expression.name]) if units[expression.name] else None
    if isinstance(expression, Constant):
        return Unit()
    if isinstance(expression, Lookup | Measure):
        return None
    match expression.operation, [_unit(operand, units) for operand in expression.operands]:
        case "multiply", [Unit() as left, Unit() as right]:
            return left * right
        case "divide", [Unit() as left, Unit() as right]:
            return left / right
        case "subtract", [Unit() as left, right] if left == right:
            return left.difference
        case "add" | "subtract" | "min" | "max" | "abs", [first, *_]:
            return first
    return None
