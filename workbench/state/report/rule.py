"""The report's parts on the rule and on how good it is."""

from __future__ import annotations

import math

import numpy as np

from algorithms.base.phrases import listed, percent
from algorithms.methods import METHODS
from algorithms.policy import Policy
from algorithms.regression.rule import Regression
from algorithms.rules.rule import Rule
from workbench.analysis.pipeline import Outcome
from workbench.analysis.wording import MOST_IN_MATRIX, UNPRICED, confusion_rows, figures_of
from workbench.export.report import Facts, Part, Table, Text
from workbench.export.rulefile import Source
from workbench.quantities import quantity
from workbench.state.snapshot import Snapshot
from workbench.state.views.residuals import coefficient_rows
from workbench.state.views.result import extras_of


def summary(outcome: Outcome, snapshot: Snapshot) -> list[Part]:
    parts: list[Part] = [Text(outcome.words, "words")]
    if figures := figures_of(outcome):
        parts += [Text(figures.headline, "headline"), Text(figures.basis, "muted"), *map(Text, figures.lines)]
        if figures.unpriced:
            parts.append(Text(f"{UNPRICED} Give the cost of an escape before the rule is used."))
    elif outcome.fitted.applied:
        parts.append(Text("These rows do not say what is right, so the rule has not been judged on them.", "muted"))
    else:
        parts.append(Text(f"The rule has not been judged on held-out rows. {snapshot.failure}".strip(), "note"))
    parts += map(Text, extras_of(outcome, snapshot.truth).lines)
    if figures and figures.assumptions:
        parts.append(Text(figures.assumptions, "muted"))
    return parts + [Text(note, "note") for note in outcome.notes]


def figures(outcome: Outcome) -> list[Part]:
    held_out, assessment, accuracy = outcome.fitted.held_out, outcome.assessment, outcome.accuracy
    if held_out is None:
        return []
    judged = [("Judged on", held_out.description), ("Rows judged", f"{len(held_out.rows):,}")]
    if accuracy and isinstance(outcome.rule, Regression):
        bias = quantity(accuracy.bias, outcome.rule.target.unit, abs(accuracy.bias) / 100)
        biased = [("Mean error", f"{bias} (predicted minus measured)")] * math.isfinite(accuracy.bias)
        return [Facts([*judged, ("No prediction", f"{accuracy.unpredicted:,}"), *biased])]
    assert assessment is not None
    classes = outcome.problem.classes
    rates = [["True class", "Rows", "Wrong class", "No decision", "Missed", "95% interval"]]
    for name, own in zip(classes, assessment.misses, strict=True):
        shares = ["", ""] if own.rate is None else [percent(own.rate), " to ".join(map(percent, own.interval))]
        rates.append([name, f"{own.rows:,}", f"{own.wrong:,}", f"{own.undecided:,}", *shares])
    confusion, is_matrix = confusion_rows(classes, assessment.confusion)
    mix_ups: list[Part] = [
        Text("Confusion matrix" if is_matrix else "Commonest mix-ups", "subheading"),
        Table(confusion, (0,) if is_matrix else (0, 1), is_matrix),
    ]
    return [Facts(judged), *mix_ups * (len(confusion) > 1), Text("Each class", "subheading"), Table(rates)]


def description(outcome: Outcome) -> list[Part]:
    rule, applied = outcome.rule, outcome.fitted.applied
    facts: list[tuple[str, str | Text]] = []
    if applied:
        facts.append(("Rule", f"{applied.name}, fitted earlier and applied here unchanged"))
        for source in applied.stored.provenance.sources:
            facts += source_facts("Fitted to", source)
    facts.append(("Method", METHODS[rule.method].title if rule.method in METHODS else rule.method))
    facts += [("The fit", rule.summary)] * bool(rule.summary)
    inputs = [f.name + f" [{f.unit}]" * bool(f.unit) + " (logarithm)" * f.logarithm for f in rule.model_features]
    facts.append(("It reads", listed(inputs, len(inputs)) or "nothing"))
    if isinstance(rule, Regression):
        return [Facts([*facts, *_range_guard(rule)]), *_coefficients(rule)]
    return [Facts([*facts, *_safeguards(rule)]), *_stakes(outcome, rule.policy)]


def source_facts(title: str, source: Source) -> list[tuple[str, str | Text]]:
    facts: list[tuple[str, str | Text]] = [(title, source.name), ("SHA-256", Text(source.sha256, "code"))]
    return facts if source.sha256 else facts[:1]


def _safeguards(rule: Rule) -> list[tuple[str, str]]:
    policy = rule.policy
    fate = "gets no decision" if policy.fallback is None else f"is treated as {rule.classes[policy.fallback]}"
    guard = f"On: a row unlike the training rows of the class that it would be given {fate}."
    doubt = "Off: the class with the lowest expected cost is given, however close the call."
    if policy.reject_cost is not None:
        doubt = f"No decision costs {policy.reject_cost:g}. A row whose best decision is expected to cost more {fate}."
    return [
        ("Novelty guard", guard if policy.novelty else "Off: even a row far from all training rows gets a class."),
        ("Reject option", doubt),
        ("Missing values", f"A row that lacks one of these readings {fate}."),
    ]


def _stakes(outcome: Outcome, policy: Policy) -> list[Part]:
    classes, given = outcome.problem.classes, outcome.stakes.priors
    plain = policy.is_weighted_maximum and not policy.losses.diagonal().any()
    rows = [["Class", "Prior", "Prior from", "Cost of misjudging it" if plain else "Highest loss"]]
    for name, prior, cost in zip(classes, policy.priors, policy.worst_losses, strict=True):
        origin = "the rule" if outcome.fitted.applied else "your setting" if name in given else "the row counts"
        rows.append(
            [name, percent(prior), "the remainder" if given and origin == "the row counts" else origin, f"{cost:g}"]
        )
    parts: list[Part] = [Text("Priors and costs", "subheading"), Table(rows, (0, 2))]
    return parts if plain else [*parts, Text("Loss matrix", "subheading"), _losses(classes, policy)]


def _losses(classes: tuple[str, ...], policy: Policy) -> Table:
    if len(classes) <= MOST_IN_MATRIX:
        body = [[name, *(f"{loss:g}" for loss in row)] for name, row in zip(classes, policy.losses, strict=True)]
        return Table([["True ↓  decided →", *classes], *body], diagonal=True)
    rows = [["True", "Decided", "Loss"]]
    for k, (name, losses) in enumerate(zip(classes, policy.losses, strict=True)):
        values, counts = np.unique(np.delete(losses, k), return_counts=True)
        expected = np.where(np.arange(len(classes)) == k, 0, usual := values[counts.argmax()])
        rows += [[name, classes[j], f"{losses[j]:g}"] for j in np.flatnonzero(losses != expected)]
        rows.append([name, "any other class", f"{usual:g}"])
    return Table(rows, (0, 1))


def _range_guard(rule: Regression) -> list[tuple[str, str]]:
    guard = "On: a row outside the ranges below gets no prediction."
    return [
        ("It predicts", rule.target.name + ", fitted as its logarithm" * rule.target.logarithm),
        ("Novelty guard", guard if rule.novelty else "Off: the rule extrapolates without limit."),
        ("Missing values", "A row that lacks one of these readings gets no prediction."),
    ]


@np.errstate(over="ignore")
def _coefficients(rule: Regression) -> list[Part]:
    parts: list[Part] = [Text("Coefficients", "subheading"), Table(coefficient_rows(rule), (0, 3))]
    ranges = [["Feature", "From", "To"]]
    for feature, *ends in zip(rule.model_features, rule.lows, rule.highs, strict=True):
        low, high = feature.to_readings(np.array(ends)).tolist()
        ranges.append([feature.name, *span(low, high, feature.unit)])
    return [*parts, Text("Ranges of the guard", "subheading"), Table(ranges)] if rule.novelty else parts


def span(low: float, high: float, unit: str) -> list[str]:
    """Both ends, with the digits that tell them apart."""
    resolution = high / 100 - low / 100
    return [quantity(end, unit, resolution if 0 < resolution < math.inf else None) for end in (low, high)]
