"""The one thing that is most worth doing next."""

from __future__ import annotations

from typing import NamedTuple

from algorithms.expressions.curves import SPECTRA
from algorithms.methods import Classifier
from workbench.analysis.entry import Entry
from workbench.analysis.wording import UNPRICED
from workbench.data.steps.windows import is_cut
from workbench.state.snapshot import Phase, Snapshot


class NextStep(NamedTuple):
    command: str  # a link that Result follows
    title: str
    reason: str = ""


OFFER = "offer-"  # a link, followed by the place of its finding
APPLY = "apply-"  # a link, followed by the key of a data set
USE_LIMITS = NextStep("spec", "Use the spec limits", "They give this label exactly.")
PRICE = NextStep("stakes", "Give the cost of an escape", UNPRICED)
RATE = NextStep("sample-rate", "Give the sample rate", "The files state none, so the bands are not yet in hertz.")
LOOK = NextStep("show-measurements", "See what each measurement tells", "This rule is no better than having none.")
SAVE_DECISIONS = NextStep("save-decisions", "Save the decisions…")
EXPORT = NextStep("export", "Export the rule…")


def next_step(snapshot: Snapshot, earlier: Entry | None) -> NextStep | None:
    """`earlier` is a data set of which this one looks like a later lot. Its rule need not wait for a new one."""
    if earlier:
        reason = "That shows how it does on these rows, and whether they have drifted."
        return NextStep(f"{APPLY}{earlier.key}", f"Apply the rule of {earlier.name}", reason)
    if snapshot.phase != Phase.DONE or (outcome := snapshot.outcome) is None:
        return None
    if outcome.fitted.applied:
        return SAVE_DECISIONS
    for place, finding in enumerate(outcome.findings()):
        if finding.offer and finding.offer.urgency:
            return NextStep(f"{OFFER}{place}", finding.offer.title, finding.offer.urgency)
    review, figures, judged = outcome.fitted.limits, outcome.figures(), outcome.assessment
    is_learnt = isinstance(snapshot.method, Classifier)
    if is_learnt and review and review.restatement:
        return USE_LIMITS
    if any(region.domain in SPECTRA and not region.curve.rate for region in outcome.rule.regions) and is_cut(
        outcome.problem.dataset.read_as
    ):
        return RATE
    if figures and figures.unpriced:
        return PRICE
    return LOOK if is_learnt and judged and judged.risk >= judged.constant_risk else EXPORT
