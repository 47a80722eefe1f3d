"""A regression's polynomial as people read it: about round centres, with the digits that reproduce the fit.

Multiplied out, the powers of a feature far from zero cancel so finely that no printed coefficients would do.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from algorithms.expressions.features import Feature
from algorithms.regression.naming import coefficient_unit, term_name
from algorithms.regression.polynomial import Polynomial, Term
from algorithms.regression.rule import Regression
from workbench.quantities import Scale

FAR_LINE = 1e5  # half ranges from zero, beyond which even a straight line is centred
ROUNDING = 1e-13  # of the fit's span: what arithmetic leaves of an exact fit


@dataclass(frozen=True)
class PrintedTerm:
    """The numbers are in `unit`."""

    name: str  # such as '(wl − 1550 nm)²'; empty for the constant
    unit: str
    coefficient: float
    standard_error: float  # NaN where there is none
    resolution: float  # with every coefficient rounded to its own, the fit moves by under a tenth of its RMS error


@np.errstate(all="ignore")
def printed_terms(rule: Regression, prefixes: bool = True) -> list[PrintedTerm]:
    """With `prefixes`, in units that suit the target's spread and each feature's size; otherwise in the file's."""
    model, features = rule.polynomial, rule.model_features
    if model is None:
        return []
    centres = np.array([_centre(model, j) for j in range(len(features))])
    terms, coefficients, errors = rule.about(centres)
    reaches = abs(model.centre - centres) + model.scale
    tolerance = _tolerance(rule, model) / max(len(terms), 1)
    target_scale = _scale(rule.target, float(abs(model.weights).sum()) * prefixes)
    # A feature reads best as the file has it, such as 1550 nm, unless its numbers are then unwieldy.
    scales = [
        _scale(feature, 0 if not prefixes or (1e-3 if centre else 1) <= reach < 1e4 else reach)
        for feature, centre, reach in zip(features, centres.tolist(), reaches.tolist(), strict=True)
    ]
    shown = [_shifted(*parts) for parts in zip(features, centres.tolist(), scales, strict=True)]
    printed = []
    for term, coefficient, error in zip(terms, coefficients.tolist(), errors.tolist(), strict=True):
        scale = target_scale if term else _scale(rule.target, 0)
        factor = scale.factor / math.prod(scales[j].factor for j in term)
        unit = coefficient_unit(term, shown, replace(rule.target, unit=scale.unit))
        resolution = float(tolerance / reaches[list(term)].prod())
        printed.append(PrintedTerm(_name(term, shown), unit, coefficient * factor, error * factor, resolution * factor))
    return printed


def _centre(model: Polynomial, j: int) -> float:
    """The roundest number in the middle half of feature j's range, or zero where that serves as well."""
    middle, reach = float(model.centre[j]), float(model.scale[j])
    is_curved = any(j in term and len(term) > 1 for term in model.terms)
    if abs(middle) <= reach * (1 if is_curved else FAR_LINE):
        return 0.0
    roundings = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next(centre for centre in roundings if abs(centre - middle) <= reach / 2)


def _tolerance(rule: Regression, model: Polynomial) -> float:
    """How far all the rounding together may move a prediction."""
    span = float(abs(model.weights).sum())
    # The RMS error of few rows is well under the residual deviation, and without that, R² must tell.
    error = rule.residual_sd / 2
    if not math.isfinite(error):
        error = span * 1e-2 * math.sqrt(max(1 - rule.r_squared, 0)) if math.isfinite(rule.r_squared) else span * 1e-5
    return max(min(error / 10, span * 1e-3), span * ROUNDING, 8 * math.ulp(model.offset))


def _scale(feature: Feature, size: float) -> Scale:
    """A size of zero keeps the file's unit."""
    return Scale.of(size, feature.model_unit)


def _shifted(feature: Feature, centre: float, scale: Scale) -> Feature:
    name = term_name((0,), [feature])
    if centre:
        name = f"({name} {'−' if centre > 0 else '+'} {scale.text(abs(centre), _last_place(centre))})"
    return Feature(name, scale.unit)


def _last_place(value: float) -> float:
    """The resolution that shows every digit."""
    digits, _, exponent = np.format_float_scientific(abs(value), trim="-").partition("e")
    return float(f"2e{int(exponent) - len(digits.partition('.')[2])}")


def _name(term: Term, features: list[Feature]) -> str:
    return term_name(term, features) if term else ""
