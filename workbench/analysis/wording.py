"""A rule's figures in a test engineer's words, for Result, the report and the command line alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorithms.assess.heldout import HeldOut
from algorithms.assess.metrics import Assessment, Interval
from algorithms.base.arrays import Ints
from algorithms.base.phrases import after_count, counted, listed, percent, spoken
from algorithms.models.oddness import Oddness
from algorithms.models.spec import Spec
from algorithms.policy import Policy, Reason
from algorithms.rules.rule import Rule
from algorithms.sampling.labels import is_good

MOST_NAMED = 4  # classes in one sentence
MOST_IN_MATRIX = 12
RARE = 0.2  # of the rows
UNPRICED = "So far an escape costs no more than a false alarm."


@dataclass(frozen=True)
class Figures:
    """A rule's held-out figures, as sentences."""

    headline: str  # "Costs 105 per 1,000 rows"
    basis: str  # its interval, and the rows that it was judged on
    lines: tuple[str, ...]
    assumptions: str = ""  # the priors and costs behind the headline
    unpriced: str = ""  # the fault whose cost the user should be asked for


def counts_errors(policy: Policy) -> bool:
    """Whether the risk is simply the share of rows not judged rightly."""
    return bool((policy.charges == 1 - np.eye(*policy.charges.shape)).all())


def risk_number(risk: float, policy: Policy) -> str:
    """A risk as a bare figure: '3.1%' where mistakes are counted, or '105' for a cost per 1,000 rows."""
    return percent(min(risk, 1)) if counts_errors(policy) else _rounded(1000 * risk)


def risk_text(risk: float, policy: Policy) -> str:
    return risk_number(risk, policy) + (" wrong" if counts_errors(policy) else " per 1,000")


def risk_axis(policy: Policy) -> tuple[str, str, float]:
    """The name and unit of a plotted risk, and what to multiply the risk by."""
    return ("Wrong", "%", 100.0) if counts_errors(policy) else ("Cost per 1,000 rows", "", 1000.0)


def passing_class(rule: Rule | None) -> int | None:
    """The class that spec limits or a screen pass, whatever its name. None for a rule that only tells classes apart."""
    model = rule.fitted.model if rule else None
    return model.otherwise if isinstance(model, Spec | Oddness) else None


def fault_class(classes: Sequence[str], policy: Policy, passing: int | None = None) -> int:
    """The class that the user is on the look-out for: never a good one, but the costliest to miss, then the rarest."""
    return min(
        range(len(classes)),
        key=lambda k: (_is_good(classes, k, passing), -policy.worst_losses[k], policy.priors[k]),
    )


def _is_good(classes: Sequence[str], k: int, passing: int | None) -> bool:
    return is_good(classes[k]) if passing is None else k == passing


def misses_text(classes: tuple[str, ...], confusion: Ints, policy: Policy, passing: int | None) -> str:
    """'misses 12 of 87 FAIL; 3.1% false alarms', from a confusion matrix."""
    totals = confusion.sum(axis=1)
    missed = totals - confusion.diagonal()
    if len(classes) > 2:
        return f"misjudges {missed.sum():,} of {totals.sum():,}"
    k = fault_class(classes, policy, passing)
    alarms = percent(missed[1 - k] / max(totals[1 - k], 1))
    return f"misses {missed[k]:,} of {totals[k]:,} {after_count(classes[k])}; {alarms} false alarms"


def stakes_text(classes: tuple[str, ...], policy: Policy, passing: int | None = None) -> str:
    order = np.argsort(policy.priors, kind="stable").tolist()
    if len(classes) > 2 and np.ptp(policy.priors) < 1e-12:
        priors = "equally common classes"
    elif len(classes) > MOST_NAMED:
        priors = f"class shares from {percent(policy.priors.min())} to {percent(policy.priors.max())}"
    else:
        shown = [fault_class(classes, policy, passing)] if len(classes) == 2 else order
        priors = listed([f"{percent(policy.priors[k])} {after_count(classes[k])}" for k in shown], MOST_NAMED)
    if not policy.is_weighted_maximum or policy.losses.diagonal().any():
        costs = "a cost for each kind of mistake"
    elif np.ptp(policy.worst_losses) == 0:
        costs = "that all mistakes cost the same"
    else:
        dearest = np.argsort(-policy.worst_losses, kind="stable").tolist()
        each = [
            f"{('row with ' if k == dearest[0] else 'one with ') * (' = ' in classes[k])}{classes[k]} "
            f"costs {_rounded(policy.worst_losses[k])}"
            for k in dearest
        ]
        costs = f"that a misjudged {listed(each, MOST_NAMED)}"
    reject = "" if policy.reject_cost is None else f"; no decision costs {_rounded(policy.reject_cost)}"
    return f"Assumes {priors}, and {costs}{reject}."


def class_figures(held_out: HeldOut, assessment: Assessment, rule: Rule, label: str = "") -> Figures:
    policy, passing = rule.policy, passing_class(rule)
    classes, risk = spoken(held_out.classes, label), risk_number(assessment.risk, policy)
    undecided = " or undecided" if assessment.undecided else ""
    retested = assessment.parts < assessment.rows
    headline = f"{risk}{' of parts' * retested} wrong{undecided}"
    if not counts_errors(policy):
        headline = f"Costs {risk} per 1,000 {'parts' if retested else 'rows'}"
    low, high = (risk_number(end, policy) for end in assessment.risk_interval)
    lines = _miss_lines(classes, assessment, policy, passing)
    if assessment.reasons:
        causes = listed([f"{count:,} {_cause(reason)}" for reason, count in assessment.reasons.items()])
        treated = "No decision" if policy.fallback is None else f"Treated as {classes[policy.fallback]}"
        lines.append(f"{treated}: {causes}.")
    lines.append(
        f"With no rule (always {classes[assessment.constant]}): {risk_text(assessment.constant_risk, policy)}."
    )
    basis = interval_text(low, high, held_out.description, held_out.kind == "training")
    if retested:
        basis += f" A retested part counts once: the {assessment.rows:,} rows are {assessment.parts:,} parts."
    figures = Figures(headline, basis, tuple(lines), stakes_text(classes, policy, passing))
    if counts_errors(policy) and (escapes := _escapes(classes, assessment, policy, passing)):
        fault = held_out.classes[fault_class(classes, policy, passing)]
        return replace(figures, headline=escapes, basis=f"In all {headline}, {basis}", unpriced=fault)
    return figures


def _escapes(classes: tuple[str, ...], assessment: Assessment, policy: Policy, passing: int | None) -> str:
    """'33% escapes, 0.1% false alarms' where a class is rare, and the share of wrong rows misleads. Else empty."""
    good = max(range(len(classes)), key=lambda k: (_is_good(classes, k, passing), policy.priors[k]))
    faults = np.arange(len(classes)) != good
    parts = assessment.part_confusion[faults].sum()
    has_good_class = _is_good(classes, good, passing) or policy.priors[good] > 1 - RARE
    is_rare = policy.priors.min() < min(RARE, policy.priors.max() / 3)
    if not (has_good_class and is_rare and parts and assessment.misses[good].rows):
        return ""
    escaped = assessment.part_confusion[faults, good].sum()
    undecided, rows = assessment.confusion[faults, -1].sum(), assessment.confusion[faults].sum()
    held = f"; {undecided:,} of {counted(int(rows), 'fault')} got no decision" * bool(undecided)
    return f"{percent(escaped / parts)} escapes, {percent(assessment.misses[good].rate or 0)} false alarms{held}"


def _miss_lines(classes: tuple[str, ...], assessment: Assessment, policy: Policy, passing: int | None) -> list[str]:
    """Sentences on the misses and false alarms. Counts are of rows and rates of parts, which they say if need be."""
    misses, retested = assessment.misses, assessment.parts < assessment.rows
    by_part = " by part" * retested

    def among(k: int) -> str:
        own = misses[k]
        held = f", {own.undecided:,} of them undecided" * bool(own.undecided)
        whose = f"rows of {classes[k]}" if retested else after_count(classes[k])
        return f"{own.count:,} of {own.rows:,} {whose}{held}"

    def missing(k: int) -> str:
        own = misses[k]
        # A held part is no escape.
        escapes = len(classes) == 2 and _is_good(classes, 1 - k, passing) and not own.undecided
        rate = f"{'escape rate ' * escapes}{percent(own.rate or 0)}{by_part} {_between(own.interval)}"
        return f"Misses {among(k)}: {rate}."

    if len(classes) > 2:
        worst = sorted((k for k in range(len(classes)) if misses[k].count), key=lambda k: -(misses[k].rate or 0))
        return [missing(k) for k in worst[:2]]
    k = fault_class(classes, policy, passing)
    good = misses[1 - k]
    alarms = f"{percent(good.rate or 0)} false alarms{by_part}: {among(1 - k)}."
    return [missing(k)] * bool(misses[k].rows) + [alarms] * bool(good.rows)


def interval_text(low: str, high: str, description: str, on_training_rows: bool) -> str:
    if on_training_rows:
        return f"95% interval {low} to {high}, judged on the training rows, which flatters the rule."
    return f"95% interval {low} to {high}, on held-out rows ({description})."


def _cause(reason: Reason) -> str:
    return {Reason.MISSING: "with a missing value", Reason.TIE: "tied"}.get(reason, reason.text)


def _between(interval: Interval) -> str:
    return f"({percent(interval[0])} to {percent(interval[1])})"


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 100 <= value < 1e12 else f"{value:.3g}"


def confusion_rows(classes: tuple[str, ...], confusion: Ints) -> tuple[list[list[str]], bool]:
    """The confusion matrix as text with a heading, and True; or, for many classes, the commonest mix-ups and False."""
    if len(classes) == 2 and is_good(classes[1]):  # PASS first, as in every list and legend
        classes, confusion = classes[::-1], confusion[::-1, [1, 0, 2]]
    names = [*classes, "no decision"] if confusion[:, -1].any() else list(classes)
    if len(classes) > MOST_IN_MATRIX:
        wrong = confusion[:, : len(names)] * (1 - np.eye(len(classes), len(names), dtype=int))
        cells = [divmod(cell, len(names)) for cell in np.argsort(-wrong, axis=None, kind="stable")[:10].tolist()]
        mix_ups = [[classes[i], names[j], f"{wrong[i, j]:,}"] for i, j in cells if wrong[i, j]]
        return [["True", "Decided", "Rows"], *mix_ups], False
    short = len(classes) > 4
    heading = ["↓ true" if short else "True ↓  decided →", *classes] + ["none"] * (len(names) > len(classes))
    counts = confusion[:, : len(names)].tolist()
    body = [
        [name] + [f"{n:,}" if n or not short else "·" for n in row] for name, row in zip(classes, counts, strict=True)
    ]
    return [heading, *body], True
