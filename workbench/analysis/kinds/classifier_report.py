"""The parts of the report that only a classifier has."""

from __future__ import annotations

import numpy as np

from algorithms.assess.metrics import Assessment
from algorithms.base.phrases import percent
from algorithms.policy import Policy
from algorithms.rules.rule import Rule
from workbench.analysis.checklists import checklist_of
from workbench.analysis.outcome import Outcome
from workbench.analysis.wording import MOST_IN_MATRIX, confusion_rows
from workbench.export.report_parts import Fact, Facts, Part, Table, Text


def figures(facts: list[Fact], classes: tuple[str, ...], assessment: Assessment) -> list[Part]:
    retested = assessment.parts < assessment.rows
    facts = facts + [("Parts judged", f"{assessment.parts:,}")] * retested
    rates = [["True class", "Rows", "Wrong class", "No decision", "Parts missed" if retested else "Missed"]]
    rates[0].append("95% interval")
    for name, own in zip(classes, assessment.misses, strict=True):
        shares = ["", ""] if own.rate is None else [percent(own.rate), " to ".join(map(percent, own.interval))]
        rates.append([name, f"{own.rows:,}", f"{own.wrong:,}", f"{own.undecided:,}", *shares])
    confusion, is_matrix = confusion_rows(classes, assessment.confusion)
    mix_ups: list[Part] = [
        Text("Confusion matrix" if is_matrix else "Commonest mix-ups", "subheading"),
        Table(confusion, (0,) if is_matrix else (0, 1), is_matrix),
    ]
    return [Facts(facts), *mix_ups * (len(confusion) > 1), Text("Each class", "subheading"), Table(rates)]


def description(facts: list[Fact], rule: Rule, outcome: Outcome) -> list[Part]:
    lines: list[Part] = []
    if table := outcome.equation():
        counted_on = " The figures count all rows, and each row for the first line that holds." * (len(table[0]) > 2)
        caption = f"The first line that holds gives the class.{counted_on}"
        lines = [Text("The checklist", "subheading"), Table(table, (0, 1)), Text(caption, "muted")]
    return [Facts([*facts, *_safeguards(rule)]), *lines, *_stakes(outcome, rule.policy)]


def fate(rule: Rule) -> str:
    """What becomes of a row that the rule cannot judge."""
    return "gets no decision" if rule.policy.fallback is None else f"is treated as {rule.classes[rule.policy.fallback]}"


def _safeguards(rule: Rule) -> list[tuple[str, str]]:
    policy = rule.policy
    guard = f"On: a row unlike the training rows of the class that it would be given {fate(rule)}."
    doubt = "Off: the class with the lowest expected cost is given, however close the call."
    if policy.reject_cost is not None:
        doubt = f"No decision costs {policy.reject_cost:g}. "
        doubt += f"A row whose best decision is expected to cost more {fate(rule)}."
    unless = ", unless a line holds or no line needs that reading" * (checklist_of(rule) is not None)
    return [
        ("Novelty guard", guard if policy.novelty else "Off: even a row far from all training rows gets a class."),
        ("Doubtful rows", doubt),
        ("Missing values", f"A row that lacks one of these readings {fate(rule)}{unless}."),
    ]


def _stakes(outcome: Outcome, policy: Policy) -> list[Part]:
    classes, given = outcome.problem.classes, outcome.stakes.priors
    plain = policy.is_weighted_maximum and not policy.losses.diagonal().any()
    rows = [["Class", "Share", "Share from", "Cost of misjudging it" if plain else "Highest cost"]]
    counts = "the row counts" if outcome.problem.sample.parts is None else "the counts of parts"
    unless_given = "the remainder" if given else counts
    for name, prior, cost in zip(classes, policy.priors, policy.worst_losses, strict=True):
        origin = "the rule" if outcome.fitted.applied else "your setting" if name in given else unless_given
        rows.append([name, percent(prior), origin, f"{cost:g}"])
    parts: list[Part] = [Text("Shares and costs", "subheading"), Table(rows, (0, 2))]
    return parts if plain else [*parts, Text("The cost of each mistake", "subheading"), _losses(classes, policy)]


def _losses(classes: tuple[str, ...], policy: Policy) -> Table:
    if len(classes) <= MOST_IN_MATRIX:
        body = [[name, *(f"{loss:g}" for loss in row)] for name, row in zip(classes, policy.losses, strict=True)]
        return Table([["True ↓  decided →", *classes], *body], diagonal=True)
    rows = [["True", "Decided", "Cost"]]
    for k, (name, losses) in enumerate(zip(classes, policy.losses, strict=True)):
        values, counts = np.unique(np.delete(losses, k), return_counts=True)
        expected = np.where(np.arange(len(classes)) == k, 0, usual := values[counts.argmax()])
        rows += [[name, classes[j], f"{losses[j]:g}"] for j in np.flatnonzero(losses != expected)]
        rows.append([name, "any other class", f"{usual:g}"])
    return Table(rows, (0, 1))
