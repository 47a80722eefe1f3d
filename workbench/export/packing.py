"""From a rule to the structs of the rule file."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any, cast

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.blocks import spans_of
from algorithms.expressions.features import Feature
from algorithms.models.line import Line
from algorithms.models.linear import Linear
from algorithms.models.mixtures import Mixtures
from algorithms.models.model import Model
from algorithms.models.normals import Normals
from algorithms.models.parzen import Parzen
from algorithms.models.warps import Asinh, Knots, Warp, Warped
from algorithms.policy import NO_DECISION, Reason
from algorithms.regression.rule import Regression
from algorithms.rules.rule import Rule
from algorithms.sampling.labels import class_name
from workbench.export import document, forms
from workbench.export.words import rule_in_words


@np.errstate(all="ignore")  # a coefficient that overflows is written as null
def packed(rule: Rule | Regression, provenance: document.Provenance, check_rows: Floats) -> document.Document:
    """`rule` reads all of its features."""
    head: dict[str, Any] = {
        "format": document.FORMAT,
        "version": document.VERSION,
        "in_words": rule_in_words(rule),
        "method": rule.method,
        "summary": rule.summary,
        "notes": rule.notes,
        "features": [_feature(feature) for feature in rule.features],
        "provenance": provenance,
    }
    return _classifier(rule, head, check_rows) if isinstance(rule, Rule) else _regression(rule, head, check_rows)


def _classifier(rule: Rule, head: dict[str, Any], check_rows: Floats) -> document.Classifier:
    labels = [_label(name) for name in rule.classes]
    policy, guard = rule.policy, rule.fitted.guard
    return document.Classifier(
        **head,
        classes=labels,
        policy=document.Policy(
            priors=policy.priors.tolist(),
            losses=policy.losses.tolist(),
            reject_cost=None if policy.reject_cost is None else float(policy.reject_cost),
            fallback=None if policy.fallback is None else labels[policy.fallback],
            novelty=bool(policy.novelty),
        ),
        model=_model(rule.scorer.model, labels),
        guard=[
            document.Region(**normal, limit=limit, lows=lows, highs=highs)
            for normal, limit, lows, highs in zip(
                _normals(guard.normals), guard.limits.tolist(), guard.lows.tolist(), guard.highs.tolist(), strict=True
            )
        ],
        checks=decision_checks(rule, check_rows),
    )


def _regression(rule: Regression, head: dict[str, Any], check_rows: Floats) -> document.Regression:
    model, terms = rule.model, [list(term) for term in rule.model.terms]
    table = zip(
        rule.terms, _with_gaps(rule.coefficients), rule.coefficient_units, _with_gaps(rule.standard_errors), strict=True
    )
    return document.Regression(
        **head,
        target=_feature(rule.target),
        model=forms.Polynomial(
            model.centre.tolist(), model.scale.tolist(), terms, model.weights.tolist(), float(model.offset)
        ),
        novelty=bool(rule.novelty),
        guard=document.Range(rule.lows.tolist(), rule.highs.tolist()),
        statistics=document.Statistics(
            bool(rule.intercept),
            [document.Coefficient(*row) for row in table],
            *_with_gaps(np.array([rule.residual_sd, rule.r_squared])),
        ),
        checks=prediction_checks(rule, check_rows),
    )


def decision_checks(rule: Rule, rows: Floats) -> list[document.DecisionCheck]:
    decisions = rule.decide(rows)
    return [
        document.DecisionCheck(
            values=_with_gaps(row),
            decision=None if choice == NO_DECISION else _label(rule.classes[choice]),
            reason=_reason(reason),
            posteriors=None if np.isnan(posteriors[0]) else posteriors.tolist(),
        )
        for row, choice, reason, posteriors in zip(
            rows, decisions.choices, decisions.reasons, decisions.posteriors.T, strict=True
        )
    ]


def prediction_checks(rule: Regression, rows: Floats) -> list[document.PredictionCheck]:
    predictions = rule.decide(rows)
    return [
        document.PredictionCheck(_with_gaps(row), value, _reason(reason))
        for row, value, reason in zip(rows, _with_gaps(predictions.values), predictions.reasons, strict=True)
    ]


def _feature(feature: Feature) -> document.Feature:
    return document.Feature(str(feature.name), feature.unit, bool(feature.logarithm))


def _reason(code: int) -> document.ReasonName | None:
    return cast(document.ReasonName, Reason(code).name.lower()) if code else None


def _with_gaps(values: Floats) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _label(name: Hashable) -> forms.Label:
    """Text, a number or a truth value stays what it is. Anything else is known by its text."""
    plain = name.item() if isinstance(name, np.generic) else name
    is_json = type(plain) in (str, int, bool) or (type(plain) is float and math.isfinite(plain))
    return cast(forms.Label, plain) if is_json else class_name(plain)


def _model(model: Model, labels: list[forms.Label]) -> forms.Model:
    match model:
        case Linear():
            return forms.Linear(model.centre.tolist(), model.weights.tolist(), model.offsets.tolist())
        case Normals() | Mixtures():
            return _densities(model)
        case Line():
            return _line(model, labels, with_intervals=True)
        case Parzen():
            return _parzen(model)
        case Warped(warps, inner):
            # Behind a warp only a line's densities decide.
            form = _line(inner, labels, with_intervals=False) if isinstance(inner, Line) else _model(inner, labels)
            return forms.Warped([_warp(warp) for warp in warps], form)
    raise TypeError(f"the rule file has no form for {type(model).__name__}")


def _normals(normals: Normals) -> list[dict[str, Any]]:
    """The fields of `forms.Normal` for each density."""
    return [
        {
            "centre": centre.tolist(),
            "diagonal": (factor if normals.is_diagonal else factor.diagonal()).tolist(),
            "below": [] if normals.is_diagonal else [factor[i, :i].tolist() for i in range(1, len(factor))],
        }
        for centre, factor in zip(normals.centres, normals.factors, strict=True)
    ]


def _densities(model: Normals | Mixtures) -> forms.Normals | forms.Mixtures:
    if isinstance(model, Normals):
        return forms.Normals([forms.Normal(**normal) for normal in _normals(model)])
    components = [
        forms.Component(**normal, weight=weight)
        for normal, weight in zip(_normals(model.components), model.weights.tolist(), strict=True)
    ]
    return forms.Mixtures([[part for part in components[own] if part.weight] for own in spans_of(model.counts)])


def _line(line: Line, labels: list[forms.Label], with_intervals: bool) -> forms.Line:
    intervals = None
    if with_intervals and line.intervals:
        winners = [None if k is None else labels[k] for k in line.intervals.winners]
        intervals = forms.Intervals([float(limit) for limit in line.intervals.limits], winners)
    centre, weights = line.direction.centre.tolist(), line.direction.weights.tolist()
    return forms.Line(intervals=intervals, centre=centre, weights=weights, densities=_densities(line.densities))


def _parzen(model: Parzen) -> forms.Parzen:
    return forms.Parzen(
        kernel=model.kernel,
        distance=model.distance,
        neighbours=int(model.neighbours),
        centre=model.centre.tolist(),
        scales=model.factor.tolist() if model.factor.ndim == 1 else [],
        factor=model.factor.tolist() if model.factor.ndim == 2 else [],
        classes=[
            forms.Windows(width, model.weights[own].tolist(), model.rows[own].tolist())
            for width, own in zip(model.widths.tolist(), model.spans, strict=True)
        ],
    )


def _warp(warp: Warp | None) -> forms.Asinh | forms.Knots | None:
    match warp:
        case Asinh(centre, scale):
            return forms.Asinh(float(centre), float(scale))
        case Knots(xs, ys):
            return forms.Knots(xs.tolist(), ys.tolist())
    return None
