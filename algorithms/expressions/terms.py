"""Arithmetic on expressions that have units. It writes each conversion into the expression."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from algorithms.base.errors import InputError
from algorithms.expressions.measures import Conversion, change_between, has_own_zero, named, simplified
from algorithms.expressions.operations import OPERATIONS
from algorithms.expressions.symbols import Unit
from algorithms.expressions.syntax import MOST_DEPTH
from algorithms.expressions.tree import Call, Constant, Expression, Reading

MOST_NODES = 400
MOST_UNIT_POWER = 8
_PURE, _RADIAN = Unit(), Unit.of("rad")


@dataclass(frozen=True)
class UnitTerm:
    """An expression with its unit, which is None where that is unknown."""

    expression: Expression
    unit: Unit | None
    # How many times the zero of its scale is in it: 1 for a temperature or a mean of them, 0 for a difference.
    zeros: float = 1.0
    # What bare numbers have done to it. That shows a conversion by hand, as in U / 1000.
    by_hand: Conversion = field(default_factory=Conversion)
    # A factor had no unit. It is taken for a pure number where that lets units be converted, and proves nothing.
    is_guessed: bool = False
    notes: tuple[str, ...] = ()
    nodes: int = 1
    depth: int = 1

    @staticmethod
    def reading(name: str, unit: str) -> UnitTerm:
        return UnitTerm(Reading(name), Unit.of(unit) if unit else None)

    @staticmethod
    def number(value: float) -> UnitTerm:
        if not math.isfinite(value):
            raise InputError("This has no value, or one that is too large.")
        return UnitTerm(Constant(value), _PURE, 0.0)

    @property
    def constant(self) -> float | None:
        return self.expression.value if isinstance(self.expression, Constant) else None


def applied(operation: str, operands: Sequence[UnitTerm]) -> UnitTerm:
    """One of OPERATIONS on these terms."""
    if all(term.constant is not None for term in operands):
        with np.errstate(all="ignore"):
            return UnitTerm.number(
                float(OPERATIONS[operation].compute(*(np.array(term.constant) for term in operands)))
            )
    match operation:
        case "add" | "subtract":
            return _sum(operation, *operands)
        case "multiply" | "divide":
            return _product(operation, *operands)
        case "power" | "sqrt":
            exponent = operands[1].constant if operation == "power" else 0.5
            return _call(operation, operands, _raised(operands[0].unit, exponent))
        case "min" | "max" | "abs":
            alike = _alike(*operands) if len(operands) > 1 else operands
            lead = next(term for term in alike if term.constant is None)
            return replace(_call(operation, alike, lead.unit), zeros=lead.zeros)
        case "sin" | "cos" | "tan":
            return _call(operation, [_angle(operands[0])], _PURE)
        case "asin" | "acos" | "atan" | "atan2":
            return _call(operation, _alike(*operands) if len(operands) > 1 else operands, _RADIAN)
    return _call(operation, operands, _PURE)


def finished(term: UnitTerm, stated: str | None) -> UnitTerm:
    """In the unit that the formula states, or else under the usual name of its own."""
    if stated is None:
        unit = term.unit and (named(term.unit, term.by_hand.scale) or named(term.unit, 1) or _unless_rezeroed(term))
    else:
        unit = Unit.of(stated) if stated else None
        if term.unit and unit and (change := change_between(term.unit, unit)):
            term = _converted(term, unit, change)
        elif term.unit and unit and term.unit.factors and term.by_hand == Conversion() and not term.is_guessed:
            raise InputError(f"This is in {term.unit}, which cannot be converted to {stated}.")
    zeros = 0.0 if str(unit).startswith("Δ") else term.zeros
    return replace(term, unit=unit, zeros=zeros, by_hand=Conversion(), is_guessed=term.is_guessed and stated is None)


def _unless_rezeroed(term: UnitTerm) -> Unit | None:
    """T + 273.15 is no longer in °C."""
    assert term.unit is not None
    if term.by_hand.offset and str(term.unit) in ("K", "°C", "°F"):
        for unit in map(Unit.of, ("K", "°C", "°F")):
            if (change := change_between(term.unit, unit)) and change.resembles(term.by_hand):
                return unit
    return term.unit


def _call(operation: str, operands: Sequence[UnitTerm], unit: Unit | None) -> UnitTerm:
    nodes, depth = 1 + sum(term.nodes for term in operands), 1 + max(term.depth for term in operands)
    if nodes > MOST_NODES or depth > MOST_DEPTH:
        raise InputError(
            f"With the formulas that it uses, a formula may have {MOST_NODES:,} parts and be {MOST_DEPTH} steps deep."
        )
    notes = tuple(dict.fromkeys(note for term in operands for note in term.notes))
    call, is_guessed = Call(operation, tuple(term.expression for term in operands)), any(t.is_guessed for t in operands)
    return UnitTerm(call, unit, 0.0, Conversion(), is_guessed, notes, nodes, depth)


def _sum(operation: str, left: UnitTerm, right: UnitTerm) -> UnitTerm:
    sign = 1 if operation == "add" else -1
    if right.constant is not None:
        by_hand = Conversion(left.by_hand.scale, left.by_hand.offset + sign * right.constant)
        return replace(_call(operation, (left, right), left.unit), zeros=left.zeros, by_hand=by_hand)
    if left.constant is not None:
        by_hand = Conversion(sign * right.by_hand.scale, left.constant + sign * right.by_hand.offset)
        return replace(_call(operation, (left, right), right.unit), zeros=sign * right.zeros, by_hand=by_hand)
    if operation == "add":
        _check_not_rise(left, right)
        _check_not_rise(right, left)
    left, right = _alike(left, right)
    zeros, unit = left.zeros + sign * right.zeros, left.unit or right.unit
    by_hand = Conversion(left.by_hand.scale) if left.by_hand.scale == right.by_hand.scale else Conversion()
    unit = unit.difference if unit and math.isclose(left.zeros, -sign * right.zeros) else unit
    return replace(_call(operation, (left, right), unit), zeros=zeros, by_hand=by_hand)


def _check_not_rise(temperature: UnitTerm, other: UnitTerm) -> None:
    if temperature.unit and has_own_zero(temperature.unit) and str(other.unit) == "K" and other.zeros:
        raise InputError(
            f"What is in K may be a temperature or a rise. Say which in a formula of its own, "
            f"as T [{temperature.unit}] = … or as Rise [Δ{temperature.unit}] = …"
        )


def _alike(left: UnitTerm, right: UnitTerm) -> tuple[UnitTerm, UnitTerm]:
    """Both in one unit. A bare number, or a column without a unit, is taken to be in the other's."""
    if left.unit is None or right.unit is None or left.constant is not None or right.constant is not None:
        return left, right
    if left.unit.difference == right.unit != left.unit and not has_own_zero(left.unit):  # dBm and dB
        return left, replace(right, unit=left.unit, zeros=0.0)
    if right.unit.difference == left.unit != right.unit and not has_own_zero(right.unit):
        return replace(left, unit=right.unit, zeros=0.0), right
    forth, back = change_between(right.unit, left.unit), change_between(left.unit, right.unit)
    if forth and back:
        is_rise = has_own_zero(right.unit) and not left.zeros
        if is_rise or (_is_done_by_hand(left, back) and not _is_done_by_hand(right, forth)):
            return _converted(left, right.unit, back), right
        return left, _converted(right, left.unit, forth)
    # In U − 0.47 × I the weight is in V/A.
    if _is_weighted(right):
        return left, replace(right, unit=left.unit, zeros=0.0, by_hand=Conversion())
    if _is_weighted(left):
        return replace(left, unit=right.unit, zeros=0.0, by_hand=Conversion()), right
    one, other = (str(term.unit) or "a pure number" for term in (left, right))
    raise InputError(f"{one} and {other} do not convert into each other, so they cannot be added or compared.")


def _is_weighted(term: UnitTerm) -> bool:
    """Whether a factor of it may bear a unit. That of a mean does not."""
    return term.is_guessed or (abs(term.by_hand.scale) != 1 and not math.isclose(abs(term.zeros), 1))


def _is_done_by_hand(term: UnitTerm, change: Conversion) -> bool:
    done = Conversion(abs(term.by_hand.scale), term.by_hand.offset if change.offset else 0.0)
    return change != Conversion() and change.resembles(done)


def _converted(term: UnitTerm, unit: Unit, change: Conversion) -> UnitTerm:
    source, target = (str(each) or "a pure number" for each in (term.unit, unit))
    if _is_done_by_hand(term, change):
        note = f"The formula's own numbers convert {source} to {target}."
        return replace(
            term, unit=unit, zeros=term.zeros / change.scale, by_hand=Conversion(), notes=(*term.notes, note)
        )
    result = term
    if change.scale != 1:
        result = _call("multiply", (UnitTerm.number(change.scale), result), unit)
    if offset := change.offset * term.zeros:
        result = _call("add" if offset > 0 else "subtract", (result, UnitTerm.number(abs(offset))), unit)
    notes = term.notes if result is term else (*term.notes, f"Converted {source} to {target}.")
    return replace(result, unit=unit, zeros=term.zeros, by_hand=term.by_hand, notes=notes)


def _product(operation: str, left: UnitTerm, right: UnitTerm) -> UnitTerm:
    if operation == "divide" and right.constant == 0:
        raise InputError("This divides by zero.")
    number, other = (right.constant, left) if right.constant is not None else (left.constant, right)
    if number is not None and (operation == "multiply" or other is left):
        weight = number if operation == "multiply" else 1 / number
        by_hand = Conversion(weight * other.by_hand.scale, weight * other.by_hand.offset)
        return replace(_call(operation, (left, right), other.unit), zeros=weight * other.zeros, by_hand=by_hand)
    first, second = (term.by_hand.scale if term.constant is None else term.constant for term in (left, right))
    by_hand = Conversion(first * second if operation == "multiply" or not second else first / second)
    if left.unit is None and right.unit is None:
        return _call(operation, (left, right), None)
    left, right = (term if term.unit else replace(term, unit=_PURE, is_guessed=True) for term in (left, right))
    left, right = _on_one_scale(left, right) if str(left.unit) == "K" else _on_one_scale(right, left)[::-1]
    assert left.unit is not None and right.unit is not None
    unit = left.unit * right.unit if operation == "multiply" else left.unit / right.unit
    _check_powers(unit)
    term, simple = replace(_call(operation, (left, right), unit), by_hand=by_hand), simplified(unit)
    return _converted(term, simple, change_between(unit, simple) or Conversion())


def _on_one_scale(model: UnitTerm, other: UnitTerm) -> tuple[UnitTerm, UnitTerm]:
    """Two temperatures in the unit of the first, since their zeros differ."""
    assert model.unit is not None and other.unit is not None
    is_temperature = model.zeros and other.zeros and (has_own_zero(model.unit) or has_own_zero(other.unit))
    change = change_between(other.unit, model.unit) if is_temperature else None
    return model, _converted(other, model.unit, change) if change else other


def _raised(unit: Unit | None, exponent: float | None) -> Unit | None:
    if unit is None or exponent is None:
        return unit if unit == _PURE else None
    raised = unit**exponent
    return raised if all(abs(power) <= MOST_UNIT_POWER for _, power in raised.factors) else None


def _check_powers(unit: Unit) -> None:
    if any(abs(power) > 2 * MOST_UNIT_POWER for _, power in unit.factors):
        raise InputError(f"Nothing is measured in {unit}.")


def _angle(term: UnitTerm) -> UnitTerm:
    change = term.unit and term.unit.factors and change_between(term.unit, _RADIAN)
    return _converted(term, _RADIAN, change) if change else term
