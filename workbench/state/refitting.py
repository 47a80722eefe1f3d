"""Keeps the rule in step with the document, redoing only what a change has outdated."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.traces import Journal
from algorithms.sampling.folds import bounded_rows
from algorithms.stakes import Stakes
from workbench.analysis import pipeline
from workbench.analysis.drift_report import DriftReport
from workbench.analysis.entry import Entry, NamedRule
from workbench.analysis.kinds import kind_for
from workbench.analysis.measured import with_measured
from workbench.analysis.outcome import Fitted, Outcome
from workbench.analysis.problem import Problem
from workbench.analysis.relabelling import prepared
from workbench.analysis.settings import Settings
from workbench.data.dataset import Dataset
from workbench.data.edits import Edits, edited
from workbench.state.document import Document
from workbench.state.jobs import Jobs
from workbench.state.judging import DriftSoFar, judged, meets_new_rows, problem_under, warm_up, warm_up_hints
from workbench.state.snapshot import Phase

MOST_CORRELATED = 300  # features; with more, the rule shown while a search runs ignores correlations, to be quick
FIRST_ROWS = 200_000  # that it learns from
SETTLING_TIME = 0.25  # s; a cost that is being dragged should not start a search at every step


@dataclass(frozen=True)
class Request:
    """All that an analysis depends on. The later a field stands, the less work a change to it outdates."""

    raw: Dataset
    edits: Edits
    applied: NamedRule | None
    settings: Settings
    test: tuple[Dataset, Edits] | None

    @staticmethod
    def of(entry: Entry, test: Entry | None) -> Request:
        if entry.applied:
            return Request(entry.raw, entry.edits, entry.applied, Settings(), None)
        return Request(entry.raw, entry.edits, None, entry.settings, (test.raw, test.edits) if test else None)

    def same_problem(self, other: Request) -> bool:
        same_kind = kind_for(self.settings.method, False) is kind_for(other.settings.method, False)
        # The default method follows the data, and may be of another kind.
        same_kind &= (self.settings.method is None) == (other.settings.method is None) or not self._has_limits
        return same_kind and (self.raw, self.edits, self.applied) == (other.raw, other.edits, other.applied)

    @property
    def _has_limits(self) -> bool:
        return bool(self.edits.spec_limits) or any(column.limits for column in self.raw.columns)

    def same_fit(self, other: Request, problem: Problem) -> bool:
        method = pipeline.method_of(self.settings, problem)
        return (
            method is pipeline.method_of(other.settings, problem)
            and self.settings.options.get(method.name, {}) == other.settings.options.get(method.name, {})
            and (not method.follows_costs or self.settings.stakes == other.settings.stakes)
        )

    def same_validation(self, other: Request) -> bool:
        return (self.settings.validation, self.test) == (other.settings.validation, other.test)


@dataclass(frozen=True)
class Progress:
    """How far the analysis of one data set has come."""

    request: Request
    phase: Phase
    journal: Journal
    problem: Problem | None = None
    fitted: Fitted | None = None
    outcome: Outcome | None = None
    failure: str = ""
    drift: DriftReport | None = None
    keeps_figures: bool = False  # the last rule's stay on show, at the new costs, until the next rule has its own


class Refitter:
    """Starts the jobs that a change calls for, and keeps each data set's last analysis. For the owner's thread."""

    def __init__(self, jobs: Jobs, changed: Callable[[], None]) -> None:
        self._jobs, self._changed = jobs, changed
        self._known: dict[int, Progress] = {}
        self._key: int | None = None
        self._stakes = Stakes()

    @property
    def progress(self) -> Progress | None:
        return None if self._key is None else self._known[self._key]

    def outcome_of(self, entry: Entry) -> Outcome | None:
        """The data set's own rule, if it was finished under its present settings."""
        known = self._known.get(entry.key)
        if known and known.phase == Phase.DONE and known.request.same_problem(Request.of(entry, None)):
            return known.outcome if known.request.settings == entry.settings and not entry.applied else None
        return None

    def take(self, entry: Entry, outcome: Outcome, drift: DriftReport | None) -> None:
        """Keep an analysis that was finished elsewhere. Call `follow` next."""
        if entry.key == self._key:
            self._jobs.drop("analysis")
            self._jobs.drop("decision")
        done = Progress(Request.of(entry, None), Phase.DONE, Journal(), outcome.problem, outcome.fitted, outcome)
        self._known[entry.key] = replace(done, drift=drift)

    def follow(self, document: Document, *, resume: bool = False) -> None:
        entry = document.active
        self._known = {key: known for key, known in self._known.items() if document.entry(key)}
        switched, self._key = self._key != document.active_key, document.active_key
        if switched:
            self._jobs.drop("analysis")
            self._jobs.drop("decision")
        if entry is None:
            return
        request, old = Request.of(entry, document.test), self._known.get(entry.key)
        self._stakes = entry.settings.stakes
        interrupted = old is not None and old.phase != Phase.DONE and (switched or resume)
        if old and request == old.request and not interrupted and not switched:
            return
        if not (old and old.problem and request.same_problem(old.request)):
            self._jobs.drop("decision")
            self._start(Progress(request, Phase.FITTING, Journal()))
            return
        same_fit = request.same_fit(old.request, old.problem)
        if same_fit and request.same_validation(old.request) and not interrupted and old.phase != Phase.FAILED:
            self._known[entry.key] = replace(old, request=request)
        elif same_fit and old.fitted and old.phase != Phase.FITTING:
            self._start(replace(old, request=request, phase=Phase.VALIDATING, failure="", keeps_figures=False))
        else:
            only_costs = request.settings.but(stakes=old.request.settings.stakes) == old.request.settings
            has_figures = old.keeps_figures if old.phase == Phase.FITTING else old.phase == Phase.DONE
            keeps = only_costs and has_figures and request.same_validation(old.request)
            start = replace(old, request=request, phase=Phase.FITTING, failure="", keeps_figures=keeps)
            self._start(start, SETTLING_TIME * only_costs)
        self._decide()

    def _start(self, start: Progress, delay: float = 0.0) -> None:
        stage = "Fitting" if start.phase == Phase.FITTING else "Validating"
        monitor = self._jobs.start(
            "analysis",
            lambda monitor: self._analyse(start, monitor),
            lambda changes: self._update(**changes),
            failed=lambda error: self._halt(Phase.FAILED, str(error)),
            stopped=lambda: self._halt(Phase.STOPPED, ""),
            stage=stage,
            delay=delay,
        )
        assert self._key is not None
        self._known[self._key] = replace(start, journal=monitor.journal) if start.phase == Phase.FITTING else start

    def _analyse(self, start: Progress, monitor: Monitor) -> dict[str, Any]:
        """Fit and validate, on a worker. It publishes each step as it ends, and returns the last."""
        request, problem, fitted, settings = start.request, start.problem, start.fitted, start.request.settings
        applied = request.applied

        def publish(**changes: Any) -> None:
            self._jobs.publish(monitor, lambda: self._update(**changes))

        def shown(fitted: Fitted) -> dict[str, Any]:
            return {"fitted": fitted, "outcome": pipeline.decide(fitted, settings.stakes, monitor)}

        if problem is None:
            if applied:
                problem = problem_under(applied, request.raw, request.edits)
            else:
                problem = pipeline.pose(edited(request.raw, request.edits), settings)
            warm_up(problem)
            if not applied and len(problem.sample) > FIRST_ROWS:  # the docks' work on so many would hold it up
                with suppress(InputError):  # it is raised again below, once the problem is on show
                    fitted = _first_look(problem, settings, monitor)
            publish(problem=problem, **(shown(fitted) if fitted else {}))
            warm_up_hints(problem, monitor)
        if applied:
            changes = shown(judged(applied, problem, monitor))
            if meets_new_rows(applied, request.raw):
                changes["drift"] = DriftSoFar(applied, request.edits).of(problem.dataset, monitor)
            return changes | {"phase": Phase.DONE}
        begun = None
        if start.phase == Phase.FITTING:
            method = pipeline.method_of(settings, problem)
            if fitted is None and (first := _first_look(problem, settings, monitor)):
                publish(**shown(first))
            monitor.report(f"Fitting: {method.title}", 0)
            begun = None if request.test else pipeline.begin_validation(problem, settings, monitor)
            fitted = with_measured(pipeline.fit(problem, settings, monitor), monitor)
        assert fitted is not None
        fitted = replace(fitted, held_out=None, held_out_rows=None, limits=None, findings=(), lot_yield=None)
        if not start.keeps_figures:
            publish(**shown(fitted), phase=Phase.VALIDATING)
        test = prepared(*request.test, request.raw, request.edits) if request.test else None
        return shown(pipeline.validate(fitted, settings, monitor, test, begun)) | {"phase": Phase.DONE}

    def _halt(self, phase: Phase, failure: str) -> None:
        """Record a failure or a stop. A rule that was fitted under other settings is taken off the screen."""
        assert self.progress is not None
        stale = {"fitted": None, "outcome": None} if self.progress.phase == Phase.FITTING else {}
        self._update(phase=phase, failure=failure, **stale)

    def _update(self, **changes: Any) -> None:
        assert self._key is not None
        if "fitted" in changes:
            self._jobs.drop("decision")
        self._known[self._key] = replace(self._known[self._key], **changes)
        if "fitted" in changes:
            self._decide()
        self._changed()

    def _decide(self) -> None:
        """Bring the outcome up to the stakes, from the scores that are already there."""
        progress, stakes = self.progress, self._stakes
        if not (progress and progress.fitted and progress.outcome):
            return
        if progress.outcome.stakes != stakes or self._jobs.running("decision"):
            fitted = progress.fitted
            self._jobs.start(
                "decision",
                lambda monitor: pipeline.decide(fitted, stakes, monitor),
                lambda outcome: self._update(outcome=outcome),
                failed=self._refused,
                queue=True,
            )

    def _refused(self, error: InputError) -> None:
        self._jobs.drop("analysis")
        self._update(phase=Phase.FAILED, failure=str(error), fitted=None, outcome=None)


def _first_look(problem: Problem, settings: Settings, monitor: Monitor) -> Fitted | None:
    """A quick rule to show while a search runs, if one will. It has no notes, which would advise that very search."""
    if not (pipeline.method_of(settings, problem).follows_costs and problem.label) or problem.mapping.curves:
        return None
    sample, method = problem.sample, "qda" if len(problem.features) <= MOST_CORRELATED else "naive"
    settings = Settings(method=method, stakes=settings.stakes)
    if len(sample) <= FIRST_ROWS:
        return replace(pipeline.fit(problem, settings, monitor.quiet()), notes=())
    few = replace(problem, sample=sample.take(bounded_rows(sample, FIRST_ROWS)))
    first = pipeline.fit(few, settings, monitor.quiet())
    assert first.fit
    rule = replace(first.rule, notes=())  # they would count the wrong rows
    return replace(first, problem=problem, rule=rule, fit=replace(first.fit, outliers=None), notes=())
