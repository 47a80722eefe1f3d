"""Which measurements are worth taking: the best few together."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from algorithms.assess.heldout import HeldOut
from algorithms.assess.selection import Selection, forward_selection
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import listed
from algorithms.methods import METHODS
from algorithms.rules.fits import Context
from algorithms.rules.training import Learner
from workbench.analysis import pipeline
from workbench.analysis.entry import Entry
from workbench.analysis.problem import Problem
from workbench.analysis.settings import Settings
from workbench.data.dataset import Role
from workbench.state.snapshot import Snapshot
from workbench.state.views.complexity import selection_route
from workbench.state.views.graph import Route
from workbench.ui.docks.compare.route_view import RouteView
from workbench.ui.hub import Hub
from workbench.ui.widgets import button, enable, explained

STAND_IN = Settings(method="rda")  # for methods too slow to be fitted to every set of features in every fold
OPTIMISTIC = "Result now flatters the rule, since its rows chose the features. This curve allows for the choice."


class SelectionView(RouteView):
    title = "Best features"
    help = "The best one, two, three… features together. Choose a number, and use just those."

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._count: int | None = None  # as the user chose it
        self._narrowed: Entry | None = None  # as the last click on `use` left it
        self._whole: HeldOut | None = None  # of the last rule that was given every feature
        self.use = button("Use these", "", self._use, "primary")
        self.bar.addWidget(self.use)

    def subject(self, snapshot: Snapshot) -> Problem | None:
        """The problem with all its features, even after Use, so that another point can still be chosen."""
        entry, narrowed = snapshot.entry, self._narrowed
        in_use = entry and narrowed and entry.raw is narrowed.raw and entry.edits is narrowed.edits
        return self.problem if in_use else snapshot.problem

    def forget(self) -> None:
        self._count = self._narrowed = self._whole = None
        super().forget()

    def say(self, message: str) -> None:
        enable(self.use, "No features have been chosen yet.")
        super().say(message)

    def show_view(self, problem: Problem) -> None:
        policy, settings, names = self.policy(problem), self.snapshot.settings, problem.sample.features
        if problem.sample.curves:
            raise InputError("Each fit chooses its own features of a waveform. To drop a channel, ignore it in Data.")
        if len(names) == 1:
            raise InputError(f"{names[0]} is the only feature, so there is nothing to choose.")
        method, validation = pipeline.method_of(settings, problem), pipeline.validation_of(settings)
        learner = pipeline.learner_of(settings if method.from_moments else STAND_IN, problem)
        assert isinstance(learner, Learner)

        def work(monitor: Monitor) -> Iterator[Selection]:
            yield forward_selection(problem.sample, learner, Context(policy, monitor), validation, problem.group_name)

        self.inquiry.ask((learner, validation), work, "Choosing features")
        outcome = self.snapshot.final
        if outcome and outcome.problem is problem and isinstance(held_out := outcome.fitted.held_out, HeldOut):
            self._whole = None if held_out.kind in ("test", "training") else held_out
        selection, count, whole = self.inquiry.so_far("Choosing features…"), self._count, self._whole
        warning = OPTIMISTIC * (problem is not self.snapshot.problem and self.snapshot.document.test is None)

        def route(_: Monitor) -> Route[tuple[str, ...]]:
            found = selection_route(selection, names, policy, METHODS[learner.method].title, count, whole)
            return replace(found, graph=replace(found.graph, caption=warning or found.graph.caption))

        self.trace(route)

    def show_stop(self, index: int | None) -> None:
        super().show_stop(index)
        chosen, problem = self._chosen(), self.snapshot.problem
        self.use.setText(f"Use these {len(chosen)}" if len(chosen) > 1 else "Use this one")
        explained(self.use, f"Keep {listed(chosen, 12)}, and ignore the other features. Undo brings them back.")
        enable(self.use, "These are in use." * bool(problem and set(chosen) == set(problem.sample.features)))

    def pick(self, value: tuple[str, ...], continuing: bool) -> None:
        self._count = len(value)
        self.session.jobs.drop(self)

    def _chosen(self) -> tuple[str, ...]:
        return self.route.stops[self.index].value if self.route and self.index is not None else ()

    def _use(self) -> None:
        entry, chosen = self.snapshot.entry, self._chosen()
        if entry and self.problem and chosen:
            edits = entry.edits
            for name in self.problem.sample.features:
                edits = edits.with_role(name, Role.feature if name in chosen else Role.ignored)
            self._count = len(chosen)
            self._narrowed = replace(entry, edits=edits, settings=entry.settings.but(screened=chosen))
            self.session.put("Use the best features", self._narrowed)
