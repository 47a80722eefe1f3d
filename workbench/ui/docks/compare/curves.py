"""The present rule's trade-offs, from its held-out evidence."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

from algorithms.assess.curves import OperatingPoint, point_for_misses
from algorithms.base.errors import InputError
from algorithms.base.phrases import percent
from algorithms.stakes import Stakes
from workbench.analysis.problem import Problem
from workbench.quantities import Scale
from workbench.state.views.reliability import calibration_graph
from workbench.state.views.tradeoffs import cost_route, reject_route, roc_route
from workbench.ui.docks.compare.route_view import RouteView
from workbench.ui.docks.compare.view import ClassChoice, CompareView
from workbench.ui.hub import Hub
from workbench.ui.plots.graph import show_graph
from workbench.ui.widgets import Field, enable, label

MOST_AIMS = 4


@dataclass(frozen=True)
class Aim:
    """A miss rate to aim at. A search may answer the new cost with another rule, which is then aimed again."""

    k: int
    most: float  # the share of class k that may be missed
    stakes: Stakes  # those that the last aim set
    aims: int = 0


class RocView(RouteView):
    title = "ROC curve"
    help = "Faults caught against false alarms. Drag the point, or use the arrow keys, to set the cost of a miss."
    route_of = staticmethod(roc_route)

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._target: Aim | None = None
        self.classes = ClassChoice()
        self.classes.chosen.connect(self._choose_class)
        self.most_missed = Field("Sets the cost that misses at most this share of the class's held-out rows.", "%")
        self.most_missed.setFixedWidth(52)
        self.most_missed.entered.connect(self._enter_target)
        self.bar.insertWidget(0, self.classes)
        self.bar.addWidget(label("Miss at most", "muted"))
        self.bar.addWidget(self.most_missed)

    def take_choices(self, other: Self) -> None:
        self.classes.take_choices(other.classes)

    def forget(self) -> None:
        self._drop_target()
        super().forget()

    def show_view(self, problem: Problem) -> None:
        snapshot = self.snapshot
        enable(self.most_missed, self._why_no_target())
        if self._target and self._target.stakes != snapshot.settings.stakes:
            self._drop_target()
        if self.dragging or not (evidence := self.evidence()) or _awaits_stakes(self):
            return
        k = self.classes.show_classes(problem.classes, evidence[1])
        self.trace(lambda monitor: self.route_of(*evidence, k, problem.ranks[k], monitor))
        if self._target and snapshot.final and snapshot.final.assessment:
            self._check(self._target, snapshot.final.assessment.misses[self._target.k].rate or 0)

    def pick(self, value: float, continuing: bool) -> None:
        self.classes.hold()
        name = self.classes.value
        self.session.configure(f"Cost of {name}", self.snapshot.settings.with_cost(name, value), continuing=continuing)

    def _why_no_target(self) -> str:
        entry = self.snapshot.entry
        if entry and entry.applied:
            return "A finished rule keeps its own costs."
        return "" if self.snapshot.outcome else "There is no rule yet."

    def _choose_class(self) -> None:
        self._drop_target()
        self.present_again()

    def _drop_target(self) -> None:
        self._target = None
        self.session.jobs.drop(self.most_missed)
        self.most_missed.show_text("")

    def _enter_target(self, typed: str) -> None:
        self._drop_target()
        try:
            if typed and self.problem and self.classes.value in self.problem.classes:
                most = Scale(0, "%").parse(typed) / 100
                self._target = Aim(self.problem.classes.index(self.classes.value), most, self.snapshot.settings.stakes)
                self.most_missed.show_text(f"{100 * most:g}%")
                self.present_again()
        except InputError as error:
            self._refuse(error)

    def _check(self, target: Aim, missed: float) -> None:
        evidence = self.evidence()
        if not evidence or (target.aims and missed <= target.most + 1e-12):
            return
        if target.aims == MOST_AIMS:
            cause = f"Each cost leads to another rule, and this one misses {percent(missed)}."
            self._refuse(InputError(f"{cause} Choose one method in Rule, and set the target again."))
            return

        def aim(point: OperatingPoint) -> None:
            self.pick(point.cost, continuing=bool(target.aims))
            self._target = replace(target, stakes=self.snapshot.settings.stakes, aims=target.aims + 1)

        self.session.jobs.start(
            self.most_missed,
            lambda monitor: point_for_misses(*evidence, target.k, target.most, monitor),
            aim,
            failed=self._refuse,
        )

    def _refuse(self, error: InputError) -> None:
        self._drop_target()
        self.session.refuse(str(error))


class CostView(RocView):
    title = "Cost curve"
    help = "What the rule costs, as a share of the cost with no rule, for any cost of a miss. Drag the point to set it."
    route_of = staticmethod(cost_route)


class RejectView(RouteView):
    title = "Reject curve"
    help = "Errors against the share of doubtful rows that get no decision. Drag the point to set what that costs."

    def show_view(self, problem: Problem) -> None:
        if (evidence := self.evidence()) and not _awaits_stakes(self):
            self.trace(lambda monitor: reject_route(*evidence, monitor))

    def pick(self, value: float | None, continuing: bool) -> None:
        settings = self.snapshot.settings.with_stakes(reject_cost=value)
        self.session.configure("Change cost of no decision", settings, continuing=continuing)


class CalibrationView(CompareView):
    title = "Stated chances"
    help = "Whether the stated chances are true: of the rows given a 1% chance of a fault, was 1% faulty?"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.classes = ClassChoice()
        self.classes.chosen.connect(self.present_again)
        self.bar.insertWidget(0, self.classes)

    def take_choices(self, other: Self) -> None:
        self.classes.take_choices(other.classes)

    def show_view(self, problem: Problem) -> None:
        if evidence := self.evidence():
            k = self.classes.show_classes(problem.classes, evidence[1])
            self.compute(
                lambda monitor: calibration_graph(*evidence, k, problem.ranks[k], monitor),
                lambda graph: show_graph(self.plot, graph),
                queue=True,
            )


def _awaits_stakes(view: CompareView) -> bool:
    """Whether the outcome is still that of an earlier cost, whose curve would pull the point back."""
    outcome = view.snapshot.outcome
    return outcome is not None and outcome.stakes != view.snapshot.settings.stakes
