"""Other methods on the same folds: all of them in a table, or some in a row from simple to flexible."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate

from algorithms.assess.validation import Validation
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.compare import Trial, ladder, sweep
from algorithms.methods import AnyLearner, method_named
from algorithms.rules.fits import Context
from algorithms.sampling.sample import Sample
from algorithms.stakes import Stakes
from algorithms.synthetic import Truth
from workbench.analysis import pipeline
from workbench.analysis.kinds.base import AnyKind
from workbench.analysis.problem import Problem
from workbench.state.refitting import SETTLING_TIME
from workbench.state.snapshot import Phase
from workbench.state.views.complexity import sweep_route
from workbench.state.views.standings import standings, with_present
from workbench.ui.dialogs.study import NO_TRUTH, StudyDialog
from workbench.ui.docks.compare.route_view import RouteView
from workbench.ui.docks.compare.table import TableView
from workbench.ui.hub import Hub
from workbench.ui.widgets import button, enable

MOST_TRIED = 4


class MethodsView(TableView):
    title = "Methods"
    help = "Every method on the same held-out rows. Click one to use it."
    for_targets = True

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._done: dict[AnyLearner, Trial] = {}
        self._tried: list[AnyLearner] = []  # with options of the user's own
        self._validation, self._stakes = Validation(), Stakes()  # what `_done` was found under
        self._searching = False
        self.study = button("Study…", "Measure methods against the truth, on fresh samples.", self._study, "quiet")
        self.bar.addWidget(self.study)
        self.table.chosen.connect(lambda learner: self.adopt(learner.method, learner.options))

    def forget(self) -> None:
        self._done, self._tried = {}, []
        super().forget()

    def show_view(self, problem: Problem) -> None:
        enable(self.study, "" if isinstance(self.snapshot.truth, Truth) else NO_TRUTH)
        present = self.learner(problem)
        self.check_comparable(problem)
        settings = self.snapshot.settings
        kind = pipeline.kind_chosen(settings, problem)
        self._keep_what_holds(kind)
        learners = self._listed([method.learner({}) for method in kind.methods.values()], present)
        classes = len(problem.classes)
        learners = [each for each in learners if each == present or kind.methods[each.method].is_quick_for(classes)]
        if self.inquiry.failure:
            raise InputError(self.inquiry.failure)
        if not (self.inquiry.running or self.inquiry.stopped or self.snapshot.busy):  # the rule's own figures first
            self._try(kind, problem, [learner for learner in learners if learner not in self._done])
        done = with_present(self._done, self.snapshot.final)
        self.compute(lambda _: standings(problem, settings, learners, done, present), self.show_bars, queue=True)

    def _try(self, kind: AnyKind, problem: Problem, missing: list[AnyLearner]) -> None:
        """Start the missing trials. Searches come last and alone, so that a change of cost interrupts nothing else."""
        steady = [learner for learner in missing if not kind.methods[learner.method].follows_costs]
        stakes, validation = self._stakes, self._validation

        def work(monitor: Monitor) -> Iterator[list[Trial]]:
            return accumulate([trial] for trial in kind.trials(problem, steady or missing, stakes, validation, monitor))

        if missing:
            self._searching = not steady
            self.inquiry.forget()
            self.inquiry.ask(missing, work, "Comparing", SETTLING_TIME * self._searching)

    def _keep_what_holds(self, kind: AnyKind) -> None:
        """Drop outdated trials: all of them for other folds, and those of searching methods for other costs."""
        settings = self.snapshot.settings
        self._done |= {trial.learner: trial for trial in self.inquiry.answer or ()}
        validation = pipeline.validation_of(settings)
        if validation != self._validation:
            self._done = {}
            self.inquiry.forget()
        elif settings.stakes != self._stakes:
            searches = {name for name, method in kind.methods.items() if method.follows_costs}
            self._done = {learner: trial for learner, trial in self._done.items() if learner.method not in searches}
            if self._searching:
                self.inquiry.forget()
        self._validation, self._stakes = validation, settings.stakes

    def _listed(self, usual: list[AnyLearner], present: AnyLearner | None) -> list[AnyLearner]:
        """The usual learners and the user's own. Limits set by hand are left out, since no fold was unseen."""
        outcome = self.snapshot.outcome if self.snapshot.phase == Phase.DONE else None
        by_hand = present and present.options.by_hand
        if outcome and present and present not in (*usual, *self._tried) and not by_hand:
            self._tried = [*self._tried, present][-MOST_TRIED:]
        order = [learner.method for learner in usual]
        return sorted((*usual, *self._tried), key=lambda learner: order.index(learner.method))

    def _study(self) -> None:
        StudyDialog(self.hub, self).show()


Contest = Callable[[Sample, Context, Validation, str], Iterator[Trial]]


class SweepView(RouteView):
    title = "Simple to flexible"
    help = "Whether a more flexible rule pays: one bell curve for each class, several clusters, or stored rows."
    caption = "From one normal for each class to a window on every row. Click a point to use it."

    def contest(self, present: AnyLearner | None) -> tuple[object, Contest]:
        """What the results depend on besides the folds, and the work that gives them."""
        return None, sweep

    def show_view(self, problem: Problem) -> None:
        policy, present = self.policy(problem), self.learner(problem)
        validation, (terms, contest) = pipeline.validation_of(self.snapshot.settings), self.contest(present)

        def work(monitor: Monitor) -> Iterator[list[Trial]]:
            entries = contest(problem.sample, Context(policy, monitor), validation, problem.group_name)
            return accumulate([entry] for entry in entries)

        self.inquiry.ask((validation, terms), work, "Comparing")
        entries = self.inquiry.so_far("Trying ever more flexible rules…")
        self.trace(lambda _: sweep_route(entries, policy, present, self.caption))

    def pick(self, value: Trial, continuing: bool) -> None:
        self.adopt(value.learner.method, value.learner.options, continuing=continuing)


class SimplicityView(SweepView):
    title = "Price of simplicity"
    help = "What a smaller rule would cost: the best rule of each kind, from one limit up, against its size."
    caption = "The best rule of each kind. Click a point to use it."

    def contest(self, present: AnyLearner | None) -> tuple[object, Contest]:
        options = dict(self.snapshot.settings.options.get("auto", {}))
        options.pop("rules", None)
        options = method_named("auto").own_options(options)
        return (self.snapshot.settings.stakes, options), partial(ladder, options=options)
