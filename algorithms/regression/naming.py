"""What terms and the units of their coefficients are called."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from algorithms.expressions.features import Feature
from algorithms.regression.polynomial import Term

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def term_name(term: Term, features: Sequence[Feature]) -> str:
    """'1', 'T', 'T²·ln(p)'."""
    names = (f"({features[j].name})" if features[j].is_indicator else features[j].model_name for j in term)
    return "·".join(name + _exponent(power) for name, power in Counter(names).items()) or "1"


def coefficient_unit(term: Term, features: Sequence[Feature], target: Feature) -> str:
    """The target's unit over the term's: 'V/°C²'. A logarithm has no unit."""
    above = target.model_unit
    below = [features[j].model_unit for j in term if features[j].model_unit]
    if above in below:
        below.remove(above)
        above = ""
    if not below:
        return above
    divisor = _product(below)
    return f"{_bracketed(above) or 1}/{f'({divisor})' if len(set(below)) > 1 else divisor}"


def _product(units: Iterable[str]) -> str:
    return "·".join(_bracketed(unit) + _exponent(power) for unit, power in Counter(units).items())


def _bracketed(unit: str) -> str:
    return f"({unit})" if any(mark in "/·*^ " or mark.isdigit() for mark in unit) else unit


def _exponent(power: int) -> str:
    return str(power).translate(_RAISED) if power > 1 else ""
