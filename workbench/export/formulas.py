"""Numbers and short formulas for a sentence, with as many digits as it takes to work the rule out from them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from algorithms.base.phrases import listed
from algorithms.expressions.curves import Measure
from algorithms.expressions.features import Feature
from algorithms.expressions.spelling import spelled
from algorithms.expressions.tree import Lookup, names_read, parts
from algorithms.models.line import Direction
from algorithms.regression.naming import term_name
from algorithms.regression.rule import Regression
from algorithms.rules.base import BaseRule
from algorithms.rules.rule import Rule
from workbench.export.polynomials import PrintedTerm, printed_terms
from workbench.quantities import MOST_DIGITS, quantity

MOST_TERMS = 4  # besides a constant
MOST_CATEGORIES = 8
LARGEST_LOG = 700  # whose exponential is still a number


def reading(value: float, feature: Feature, resolution: float) -> str:
    """A value as the model sees it, in the feature's own unit."""
    if feature.logarithm:
        value = math.exp(min(max(value, -LARGEST_LOG), LARGEST_LOG))
        resolution *= value
    return number(value, feature.unit, resolution)


def number(value: float, unit: str, resolution: float) -> str:
    """A quantity shown to this resolution. A round one, such as a typed limit, keeps all of its digits."""
    if abs(value) < resolution * 1e-9:  # rounding's way to say zero
        return quantity(0.0, unit)
    is_round = math.isclose(value, float(f"{value:.7g}"), rel_tol=1e-14)
    return _quantity(value, unit, min(resolution, abs(value) * 1e-7) if is_round else resolution)


def score(rule: Rule, direction: Direction, resolution: float) -> str:
    """The formula that follows the word 'score'. Each term is a difference over a span, so it has no unit."""
    features, guard = rule.model_features, rule.fitted.guard
    if np.count_nonzero(direction.weights) > MOST_TERMS or any(feature.is_indicator for feature in features):
        return f"is a weighted sum of {names(features)}"
    extents = np.maximum(guard.highs - direction.centre, direction.centre - guard.lows).max(axis=0)
    parts = zip(features, direction.centre.tolist(), direction.weights.tolist(), extents.tolist(), strict=True)
    return "= " + _signed_sum(
        [
            (weight, _term(feature, centre, abs(weight), extent, resolution / MOST_TERMS))
            for feature, centre, weight, extent in parts
            if weight
        ]
    )


def limits_by_category(
    rule: Rule, direction: Direction, limit: float, resolution: float
) -> tuple[Feature, bool, str] | None:
    """For a score of one reading and one text input: the reading, whether the score rises with it, and its limits.

    Those read 'its limit by Size (14 W for S, 20 W for L)'. None for any other score.
    """
    mapping = rule.model_mapping
    readings = [j for j, feature in enumerate(mapping.features) if not feature.is_indicator]
    if len(readings) != 1 or len(mapping.known_categories) != 1 or not direction.weights[j := readings[0]]:
        return None
    ((place, text),) = ((place, each) for place, each in enumerate(mapping.inputs) if each.categories)
    rows = np.ones((len(text.categories) + 1, len(mapping.inputs)))
    rows[:, place] = [*range(len(text.categories)), math.nan]
    points, weight = mapping.points(rows), direction.weights[j]
    points[j] = direction.centre[j]
    limits = direction.centre[j] + (limit - direction(points)) / weight
    texts = [
        f"{reading(own, mapping.features[j], resolution / abs(weight))} for {name}"
        for own, name in sorted(
            zip(np.nan_to_num(limits, nan=math.inf).tolist(), [*text.categories, "none given"], strict=True)
        )
        if own < math.inf
    ]
    if len(texts) > MOST_CATEGORIES or text.name in names_read(mapping.features[j].expression):
        return None
    return mapping.features[j], weight > 0, f"its limit by {text.name} ({', '.join(texts)})"


def regression(rule: Regression) -> str:
    """Such as 'R = 100 Ohm + 0.39 Ohm/°C × T'."""
    target, model = term_name((0,), [rule.target]), rule.polynomial
    if model is None:
        return f"{target} from {names(rule.model_features)}, by a radial basis network"
    if len(model.terms) <= MOST_TERMS and (formula := _polynomial(rule)):
        return f"{target} = {formula}{_units_within(rule)}"
    degree = max(map(len, model.terms), default=1)
    shape = "a linear fit" if degree == 1 else f"a polynomial of degree {degree}"
    return f"{target} from {names(rule.model_features)}, by {shape}"


def _units_within(rule: Regression) -> str:
    """', with R in Ohm'. A logarithm or a root hides the unit that its argument must have."""
    unitless = [
        j for j, each in enumerate(rule.mapping.features) if each.formula and not each.unit and not each.is_indicator
    ]
    units = [f"{each.name} in {each.unit}" for each in rule.mapping.narrowed(unitless).inputs if each.unit]
    return f", with {listed(units)}" if units else ""


def _polynomial(rule: Regression) -> str | None:
    """None if the terms cancel so finely that no reader could use them."""
    terms = printed_terms(rule)
    if len(terms) > MOST_TERMS + 1 or not all(abs(t.coefficient) < t.resolution * 10**MOST_DIGITS for t in terms):
        return None
    parts = [(term.coefficient, _product(term)) for term in terms if abs(term.coefficient) > term.resolution / 2]
    return _signed_sum(parts) if parts else "0"


def _product(term: PrintedTerm) -> str:
    """Such as '3 dB/pF × C_par'."""
    factor = _quantity(abs(term.coefficient), term.unit, term.resolution)
    return f"{factor.replace(' 1/', '/', 1)} × {term.name}" if term.name else factor


def _term(feature: Feature, centre: float, weight: float, extent: float, resolution: float) -> str:
    """weight × (feature − centre), right to `resolution` for values within `extent` of the centre."""
    step = resolution / weight
    if feature.logarithm:
        return f"{_quantity(weight, '', resolution / extent)} × ln({feature.name} / {reading(centre, feature, step)})"
    span = _quantity(1 / weight, feature.unit, step / extent / weight)
    if abs(centre) < step / 2:
        return f"{feature.name} / {span}"
    return f"({feature.name} {'−' if centre > 0 else '+'} {_quantity(abs(centre), feature.unit, step)}) / {span}"


def _quantity(value: float, unit: str, resolution: float) -> str:
    return quantity(value, unit, resolution if 0 < resolution < math.inf else None)


def _signed_sum(terms: Sequence[tuple[float, str]]) -> str:
    text = " ".join(f"{'−' if sign < 0 else '+'} {term}" for sign, term in terms)
    return text[2:] if text.startswith("+") else "−" + text[2:]


def names(features: Sequence[Feature]) -> str:
    """The features as a short list. Indicators go by their text input's name, and many measures by their count."""
    if len(others := [each for each in features if not isinstance(each.formula, Measure)]) < len(features) - 2:
        features = [Feature(f"{len(features) - len(others)} features of the waveform"), *others]
    return listed(list(dict.fromkeys(feature.subject for feature in features)), 4)


def definitions(rule: BaseRule) -> str:
    """The formulas whose names do not spell them out, such as '; P = Torque × Speed'."""
    made = [
        (each.name, each.formula)
        for each in rule.model_features
        if each.formula and not any(isinstance(part, Lookup | Measure) for part in parts(each.formula))
    ]
    texts = [f"{name} = {spelled(formula)}" for name, formula in made if name != spelled(formula)]
    return f"; {listed(texts, MOST_TERMS)}" if texts else ""
