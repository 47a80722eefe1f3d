"""Which docks suit which data. Between Data and Result there are three places, and each shows one dock at a time."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from algorithms.assess.checks import noise_looks_separated
from algorithms.methods import Regressor
from workbench.analysis.spec_limits import limited
from workbench.state.snapshot import Snapshot
from workbench.ui.docks.checklist import ChecklistPanel
from workbench.ui.docks.pair import PairPanel
from workbench.ui.docks.regression import FittedPanel
from workbench.ui.docks.waveforms import curves_in

MOST_SLICED = 12  # features; with more, a slice through two of them says less than a projection of them all


class Layout(IntEnum):
    """A saved state has this number as its version."""

    USUAL = 0
    LIMITS = 1
    WAVEFORMS = 2
    TARGET = 3


@dataclass(frozen=True)
class DockPlan:
    """The docks of each place by name, the front one first. A dock that is not named joins the lead."""

    lead: tuple[str, ...]  # above, as wide as the other two
    left: tuple[str, ...]
    right: tuple[str, ...]
    lead_share: float = 0.49  # of the height


_DETAILS = ("Checklist", "Rows", "Compare", "Convergence")
PLANS = {
    Layout.USUAL: DockPlan(("Decision regions", "Projection"), ("Threshold",), ("Measurements", *_DETAILS)),
    Layout.LIMITS: DockPlan(("Measurements", "Projection", "Decision regions"), ("Threshold",), _DETAILS, 0.5),
    Layout.WAVEFORMS: DockPlan(
        ("Waveforms",), ("Projection", "Decision regions", "Threshold"), ("Measurements", *_DETAILS)
    ),
    Layout.TARGET: DockPlan(("Projection", "Measurements"), ("Threshold",), ("Decision regions", *_DETAILS), 0.5),
}


def layout_for(snapshot: Snapshot) -> Layout:
    if curves_in(snapshot):
        return Layout.WAVEFORMS
    if FittedPanel.suits(snapshot):
        return Layout.TARGET
    return Layout.LIMITS if snapshot.problem and limited(snapshot.problem.dataset) else Layout.USUAL


def fronts_for(snapshot: Snapshot, layout: Layout) -> tuple[str, str, str]:
    """The dock that has most to say in each place."""
    plan = PLANS[layout]
    lead, right = plan.lead[0], next(name for name in plan.right if name != ChecklistPanel.title)
    if snapshot.drift or snapshot.is_followed:
        return "Run chart", plan.left[0], "Rows"
    if PairPanel.suits(snapshot):
        return lead, plan.left[0], "Rows"  # the table helps to choose a label
    if not ChecklistPanel.absence(snapshot):
        return lead, plan.left[0], ChecklistPanel.title
    if layout == Layout.USUAL and _is_better_projected(snapshot):
        lead = "Projection"
    is_one_number = snapshot.measured.problem and len(snapshot.measured.problem.features) == 1
    return lead, "Threshold" if is_one_number else plan.left[0], "Convergence" if _is_stepwise(snapshot) else right


def _is_better_projected(snapshot: Snapshot) -> bool:
    """Whether the rule reads too many features for a slice to say much, and a projection would not flatter it."""
    if (problem := snapshot.problem) is None or (problem.label and noise_looks_separated(problem.sample)):
        return False
    read = snapshot.classifier.fitted.columns if snapshot.classifier else problem.features
    return len(read) > (MOST_SLICED if len(problem.classes) < 3 else 2)


def _is_stepwise(snapshot: Snapshot) -> bool:
    """Whether the user chose a method whose steps can be replayed, and are worth watching."""
    method = snapshot.method
    if isinstance(method, Regressor):
        return method.takes_rows_in_turn
    return bool(method and not method.follows_costs and snapshot.journal.frames())
