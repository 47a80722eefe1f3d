"""A checklist in words, with its limits in the file's units."""

from __future__ import annotations

import itertools
import math

import numpy as np

from algorithms.base.phrases import counted, listed
from algorithms.checklist.lines import FeatureLimit, WrittenLine, lines_of
from algorithms.models.checklist import Checklist
from algorithms.rules.rule import Rule
from workbench.export import formulas
from workbench.quantities import Scale

MOST_LINES = 8  # in one sentence
DIGITS = 1e-12  # of a limit, which is shown with all that it has


def checklist_in_words(rule: Rule, model: Checklist) -> str:
    """Such as 'FAIL if U × I > 9 W, or if T > 80 °C when Type is L, otherwise PASS'."""
    lines, names = lines_of(model, rule.model_features), rule.class_names
    if len(lines) > MOST_LINES:
        verdicts = listed(list(dict.fromkeys(names[line.verdict] for line in lines)), joint="or")
        found = f"{verdicts} by a checklist of {counted(len(lines), 'line')} on {formulas.names(rule.model_features)}"
    else:
        runs = itertools.groupby(lines, key=lambda line: line.verdict)
        found = "; else ".join(f"{names[k]} if {', or if '.join(map(line_in_words, run))}" for k, run in runs)
    return f"{found}, otherwise {names[model.otherwise]}"


def line_in_words(line: WrittenLine) -> str:
    """A line's limit and any condition, without the class that it gives."""
    if line.condition is None:
        return bounds_in_words(line.limit)
    return f"{bounds_in_words(line.limit)} {joint(line)} {bounds_in_words(line.condition)}"


def joint(line: WrittenLine) -> str:
    """The word before a line's condition."""
    is_window = math.isfinite(line.limit.low) and math.isfinite(line.limit.high)
    return "when" if is_window or (line.condition and line.condition.category) else "and"


def bounds_in_words(bounds: FeatureLimit) -> str:
    sides = [f"{sign} {text}" for sign, text in zip("<>", limit_numbers(bounds), strict=True) if text]
    return " ".join(filter(None, [subject(bounds), " or ".join(sides), scale_of(bounds).unit]))


def subject(bounds: FeatureLimit) -> str:
    """What the limits are on; for a category, the whole condition."""
    if category := bounds.category:
        return f"{category[0]} is {'not ' * math.isfinite(bounds.low)}{category[1]}"
    return bounds.feature.name


def readings(bounds: FeatureLimit) -> list[float | None]:
    """The lower and the upper limit in the feature's own unit. A category has neither."""
    ends = (bounds.low, bounds.high)
    in_unit = (float(f"{float(bounds.feature.to_readings(np.array(end))):.15g}") for end in ends)
    return [x if math.isfinite(end) and not bounds.category else None for x, end in zip(in_unit, ends, strict=True)]


def scale_of(bounds: FeatureLimit) -> Scale:
    """One SI prefix for both limits."""
    return Scale.of(max(abs(end or 0) for end in readings(bounds)), bounds.feature.unit)


def limit_numbers(bounds: FeatureLimit) -> list[str]:
    """The lower and the upper limit in the unit of `scale_of`; empty where there is none."""
    scale = scale_of(bounds)
    return ["" if end is None else scale.number(end, abs(end) * DIGITS) for end in readings(bounds)]
