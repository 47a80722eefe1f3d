"""The sample as the families that read only numbers see it: without text columns, and with any formulas added."""

from __future__ import annotations

from algorithms.base.errors import Unlearnable
from algorithms.base.phrases import listed
from algorithms.checklist.levels import by_variant
from algorithms.checklist.quantities import Quantity, SearchRows
from algorithms.expressions.categories import indicators, lookup
from algorithms.expressions.features import Feature
from algorithms.expressions.tree import Call, Reading

SETS_THE_LEVEL = 0.5  # the share of a measurement's variance from which it is taken from its variant's level
ROWS_PER_LEVEL = 8  # ordinary rows, on average: with fewer, the levels add more noise than they take away
UNLIKE_SPREADS = 1.5  # the ratio from which it is also divided by its variant's spread


def numeric_features(readings: SearchRows) -> list[Feature]:
    """A text column becomes indicators, and a measurement whose level it sets becomes the deviation from that level."""
    deviations = {
        j: quantity
        for j, (quantity, share) in by_variant(readings).items()
        if share > SETS_THE_LEVEL and len(readings.ordinary) >= ROWS_PER_LEVEL * len(quantity.levels)
    }
    found = []
    for j, feature in enumerate(readings.features):
        if feature.categories:
            found += indicators(feature, readings.points[j])
        else:
            found.append(_deviation(deviations[j], readings) if j in deviations else Feature(feature.name))
    if not found:
        names = listed([feature.name for feature in readings.features])
        raise Unlearnable(f"Nothing to learn from: {names} never changes, or never repeats.")
    return found


def _deviation(quantity: Quantity, readings: SearchRows) -> Feature:
    measured, text = (readings.features[j] for j in quantity.columns)
    centres = lookup(text, {level.category: level.centre for level in quantity.levels})
    spreads = {level.category: level.spread for level in quantity.levels}
    name, formula = f"{measured.model_name} for its {text.name}", Call("subtract", (Reading(measured.name), centres))
    if max(spreads.values()) > UNLIKE_SPREADS * min(spreads.values()):
        return Feature(name, formula=Call("divide", (formula, lookup(text, spreads))))
    return Feature(name, measured.model_unit, formula=formula)
