"""What the views of Compare have in common."""

from __future__ import annotations

from typing import Any, ClassVar, Self

from PySide6.QtGui import QHideEvent

from algorithms.assess.heldout import HeldOut
from algorithms.base.errors import InputError
from algorithms.base.options import Options
from algorithms.methods import METHODS, AnyLearner
from algorithms.policy import Policy
from workbench.analysis import pipeline
from workbench.analysis.problem import Problem
from workbench.analysis.wording import fault_class
from workbench.state.snapshot import Phase, Snapshot, why_no_rule
from workbench.state.views.inquiry import Inquiry
from workbench.state.views.naming import own_options
from workbench.ui.hub import Hub
from workbench.ui.panel import PlotPanel
from workbench.ui.widgets import Choice, boxed, button, column, row


class CompareView(PlotPanel):
    """One view of Compare. Its `controls` stand beside the list of views; its `inquiry` stops while it is hidden."""

    help: ClassVar[str]
    for_targets: ClassVar[bool] = False

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.problem: Problem | None = None
        self.inquiry = Inquiry[Any](self.session.jobs, self.present_again)
        self.resume = button("Resume", "Go on with the work that was cancelled.", self.inquiry.restart, "quiet")
        self.resume.hide()
        self.bar = row(None, self.resume, spacing=4)
        self.controls = boxed(self.bar)
        self.controls.setParent(self)  # until a dock takes them; in a report none does
        self.controls.hide()
        self.body = column(self.plot, spacing=2)
        self.setLayout(self.body)

    @classmethod
    def suits(cls, snapshot: Snapshot) -> bool:
        return cls.for_targets or not (snapshot.problem and snapshot.problem.target)

    def subject(self, snapshot: Snapshot) -> Problem | None:
        return snapshot.problem

    def forget(self) -> None:
        """Drop all that was known of another problem."""
        self.inquiry.forget()
        self.say("")

    def show_view(self, problem: Problem) -> None:
        """Show the view for this problem, or raise an `InputError` that says why there is nothing to show."""
        raise NotImplementedError

    def refresh(self) -> None:
        if (problem := self.subject(self.snapshot)) is not self.problem:
            self.problem = problem
            self.forget()
        super().refresh()

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return snapshot.entry, snapshot.problem, snapshot.outcome, snapshot.phase

    def present(self, snapshot: Snapshot) -> None:
        try:
            if self.problem is None:
                raise InputError(why_no_rule(snapshot))
            self.show_view(self.problem)
        except InputError as obstacle:
            self.say(str(obstacle))
        self.resume.setVisible(self.inquiry.stopped)

    def hideEvent(self, event: QHideEvent) -> None:
        self._shown = None
        self.inquiry.pause()

    def learner(self, problem: Problem) -> AnyLearner | None:
        """The present rule's method with its options. None if a finished rule is applied."""
        entry = self.snapshot.entry
        return pipeline.learner_of(entry.settings, problem) if entry and not entry.applied else None

    def check_comparable(self, problem: Problem) -> None:
        if self.learner(problem) is None:
            raise InputError("A finished rule is applied to these rows. Fit a rule to them to compare it with others.")
        problem.check_learnable()

    def policy(self, problem: Problem) -> Policy:
        """The priors and costs for rules that are yet to be fitted, so there need be no rule now."""
        self.check_comparable(problem)
        return problem.policy(self.snapshot.settings.stakes)

    def evidence(self) -> tuple[HeldOut, Policy] | None:
        """The present rule's held-out results and policy. None while they are on their way and the picture stays."""
        snapshot, outcome = self.snapshot, self.snapshot.outcome
        if outcome and snapshot.policy and isinstance(held_out := outcome.fitted.held_out, HeldOut):
            return (held_out, snapshot.policy) if outcome.assessment else None
        if snapshot.busy and not self.plot.message:
            return None
        if snapshot.phase == Phase.DONE and outcome:
            raise InputError("These rows have no label to judge the rule by.")
        raise InputError(snapshot.failure or why_no_rule(snapshot))

    def adopt(self, method: str, options: Options, *, continuing: bool = False) -> None:
        settings = self.snapshot.settings.with_method(method, own_options(options))
        self.session.configure(f"Use {METHODS[method].title}", settings, continuing=continuing)


class ClassChoice(Choice):
    """A list of classes, which shows the fault until the user chooses another."""

    def __init__(self) -> None:
        super().__init__("The class to set against all the others.")
        self.setMaximumWidth(110)
        self._wanted = ""
        self.chosen.connect(self._keep)

    def take_choices(self, other: Self) -> None:
        self._wanted = other._wanted

    def show_classes(self, classes: tuple[str, ...], policy: Policy) -> int:
        """Offer these classes, and return the index of the chosen one."""
        if self._wanted not in classes:
            self._wanted = ""
        self.offer([(name, name) for name in classes])
        self.show_value(self._wanted or classes[fault_class(classes, policy)])
        return classes.index(self.value)

    def hold(self) -> None:
        """Stay on this class, even if a lower cost makes another one the costliest."""
        self._keep(self.value)

    def _keep(self, name: str) -> None:
        self._wanted = name
