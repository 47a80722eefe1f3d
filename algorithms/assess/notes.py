"""Plain words on why a result may be worth less than it looks. These follow every change of cost."""

from __future__ import annotations

import numpy as np

from algorithms.assess.heldout import HeldOut
from algorithms.assess.metrics import Assessment
from algorithms.base.phrases import after_count, counted, listed, percent, spoken
from algorithms.policy import TIE, Policy, Reason
from algorithms.sampling.labels import is_fault

HARDLY_ANY = 0.05  # of the rows of the other classes
MANY_UNDECIDED = 0.02


def result_notes(held_out: HeldOut, assessment: Assessment, policy: Policy, label: str = "") -> tuple[str, ...]:
    """Warnings on a result, the gravest first. They include the notes on the validation itself."""
    classes = spoken(held_out.classes, label)
    absent = [name for name, misses in zip(classes, assessment.misses, strict=True) if not misses.rows]
    notes = []
    if len(classes) - len(absent) > 1:
        notes += _one_sided(classes, assessment, policy) or _never_recognised(classes, assessment)
        notes += _against_constant(classes, assessment)
    if absent:
        notes.append(f"The rows judged hold no {listed(absent, joint='or')}, so the figures leave out such misses.")
    notes += _undecided(assessment)
    if held_out.kind == "training":
        notes.append("This is judged on the training rows, so expect worse on new ones.")
    return (*notes, *held_out.notes)


def _one_sided(classes: tuple[str, ...], assessment: Assessment, policy: Policy) -> list[str]:
    decided = assessment.confusion[:, :-1]
    k = int(decided.sum(axis=0).argmax())
    others = [s for s, misses in enumerate(assessment.misses) if s != k and misses.rows]
    rows = sum(assessment.misses[s].rows for s in others)
    caught, taken = int(decided.diagonal()[others].sum()), int(decided[others, k].sum())
    elsewhere = int(decided.sum() - decided[:, k].sum())
    if caught > HARDLY_ANY * rows or taken <= rows / 2 or elsewhere > HARDLY_ANY * assessment.rows:
        return []
    missed = (
        f"{rows - caught:,} of {rows:,} {listed([after_count(classes[others[0]]), *(classes[s] for s in others[1:])])}"
    )
    nearly = "nearly " if elsewhere else ""
    # The usual class is the one that passes, unless misjudging it is the costly mistake or its name says otherwise.
    is_usual = policy.priors[k] > 0.5 and policy.worst_losses[k] <= np.delete(policy.worst_losses, k).max()
    if is_usual and not is_fault(classes[k]):
        return [f"The rule passes {nearly}everything as {classes[k]}: it misses {missed}."]
    return [f"The rule calls {nearly}everything {classes[k]}: it misjudges {missed}."]


def _never_recognised(classes: tuple[str, ...], assessment: Assessment) -> list[str]:
    lost = [name for name, misses in zip(classes, assessment.misses, strict=True) if misses.rate == 1]
    return [f"The rule never recognises {listed(lost, joint='or')}."] if lost else []


def _against_constant(classes: tuple[str, ...], assessment: Assessment) -> list[str]:
    constant = f"deciding {classes[assessment.constant]} for every row without measuring"
    if assessment.risk >= assessment.constant_risk * (1 - TIE):
        return [f"The rule is no better than a constant decision: {constant}."]
    if assessment.risk_interval[1] >= assessment.constant_risk:
        return [f"The rule may be no better than a constant decision ({constant}): these rows cannot tell."]
    return []


def _undecided(assessment: Assessment) -> list[str]:
    """Notes on rows with no decision. Doubt is left out: the user asked for that by setting a reject cost."""
    return [
        f"The rule cannot judge {counted(count, 'row')} ({percent(count / assessment.rows)}): {reason.text}."
        for reason, count in assessment.reasons.items()
        if reason != Reason.DOUBT and count > max(MANY_UNDECIDED * assessment.rows, 2)
    ]
