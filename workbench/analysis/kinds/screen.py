"""Rules from good parts alone. They are classifiers that need no label, and that known faults only judge."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from algorithms.assess.heldout import HeldOut
from algorithms.assess.metrics import Assessment
from algorithms.assess.validation import Validation
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import percent
from algorithms.methods import LotScreening, Method, Screening
from algorithms.policy import Policy
from algorithms.rules.base import BaseRule
from algorithms.rules.rule import Rule
from algorithms.rules.screen import Screen
from algorithms.screen.learner import ScreenLearner, screen_classes
from algorithms.stakes import Stakes
from algorithms.waveforms.choosing import ENOUGH_RECORDINGS
from workbench.analysis.kinds import classifier_report
from workbench.analysis.kinds.pass_fail import PassFailKind, PassFailOutcome
from workbench.analysis.outcome import Fitted
from workbench.analysis.problem import Problem, labelled, problem_of, with_classes
from workbench.analysis.wording import Figures
from workbench.data.columns import coded_column
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.roles.categories import labelling_kinds
from workbench.export.report_parts import Fact, Facts, Part

_ALL_GOOD = "{} is read as a kind of part, so every part counts as good. If it marks faults, choose it as the label."


class ScreenKind(PassFailKind):
    """Screens, which learn from good parts alone."""

    method_type: type[Method] = Screening
    default_method = "screen"
    why_not_compared = "A screen compares its own shapes as it is fitted. Choose another method to compare methods."

    @property
    def outcome_type(self) -> type[ScreenOutcome]:
        return ScreenOutcome

    @property
    def methods(self) -> dict[str, Method]:
        return {name: method for name, method in super().methods.items() if type(method) is self.method_type}

    def owns(self, rule: BaseRule) -> bool:
        return isinstance(rule, Screen)

    def pose(self, dataset: Dataset) -> Problem:
        # A test that gives the label away cannot do so here, since no fault is learnt from.
        tests = {c.name for c in dataset.having(Role.ignored) if c.limits and c.name in dataset.giveaways}
        # Nor are the parts of a second supplier faults.
        kinds = {column.name for column in labelling_kinds(dataset)}
        columns = tuple(c.used_as(Role.feature) if c.name in tests | kinds else c for c in dataset.columns)
        problem = problem_of(_without_numbered_files(replace(dataset, columns=columns)))
        if not problem.label:
            notes = (*problem.notes, *map(_ALL_GOOD.format, kinds))
            return replace(problem, classes=screen_classes((), np.empty(0))[0], notes=notes)
        classes, _, codes = screen_classes(problem.classes, problem.sample.counts)
        sample = replace(problem.sample, y=codes[problem.sample.y], classes=classes)
        return replace(problem, classes=classes, sample=sample)

    def check(self, problem: Problem) -> None:
        problem.check_features()

    def with_truth(self, problem: Problem, rule: Rule, label_name: str) -> Problem:
        """Every class but the good one is a fault, whatever its name."""
        assert isinstance(rule, Screen)
        found, good = with_classes(problem, rule.class_names, label_name), rule.oddness.otherwise
        if not found.label:
            return found
        own = labelled(problem, found.label, (rule.class_names[good],)).sample
        whole = labelled(problem, found.label, found.label.coded()[1])
        rows = [np.arange(len(each)) if each.rows is None else each.rows for each in (whole.sample, own)]
        y = np.where(np.isin(rows[0], rows[1]), good, 1 - good).astype(np.int16)
        return replace(whole, classes=found.classes, sample=replace(whole.sample, y=y, classes=found.classes))

    def fit(self, problem: Problem, learner: Any, stakes: Stakes, monitor: Monitor) -> Fitted:
        good, sample = _good_class(problem), problem.sample
        if not problem.label:
            sample = replace(sample, y=np.full(len(sample), good, np.int16), classes=problem.classes)
        trained = _within_limits(learner, problem).train(sample, good, monitor)
        rule = trained.rule(problem.classes, problem.mapping, problem.policy(stakes))
        return Fitted(problem, rule, learner, trained.fit)

    def hold_out(self, problem: Problem, learner: Any, rule: Rule, validation: Validation, monitor: Monitor) -> HeldOut:
        folds, own = validation.divide(problem.sample), _within_limits(learner, problem)
        return own.hold_out(problem.sample, _good_class(problem), folds, problem.group_name, monitor)

    def result_notes(
        self, fitted: Fitted, held_out: HeldOut, assessment: Assessment, policy: Policy
    ) -> tuple[str, ...]:
        """The notes on a classifier weigh it by costs, which a screen does not follow."""
        return held_out.notes


class LotKind(ScreenKind):
    """Part average testing. The group column is an input of its rule, which has limits for each lot."""

    method_type, default_method = LotScreening, "pat"

    def owns(self, rule: BaseRule) -> bool:
        return isinstance(rule, Screen) and rule.method in self.methods

    def pose(self, dataset: Dataset) -> Problem:
        return super().pose(replace(dataset, columns=tuple(map(_as_lot, dataset.columns))))

    def hold_out(self, problem: Problem, learner: Any, rule: Rule, validation: Validation, monitor: Monitor) -> HeldOut:
        """In use too, a lot's limits come from the very parts that they judge."""
        return self.judge(problem, rule, "training", monitor)


@dataclass(frozen=True, eq=False)
class ScreenOutcome(PassFailOutcome):
    rule: Screen

    def figures(self) -> Figures | None:
        if not (figures := super().figures()):
            return None
        assert self.assessment and self.held_out
        good = self.rule.oddness.otherwise
        passing, faults = self.assessment.misses[good], self.assessment.misses[1 - good]
        stops = [f"stops {percent(passing.rate)} of good parts"] if passing.rate is not None else []
        catches = [f"catches {percent(1 - faults.rate)} of known faults"] if faults.rate is not None else []
        basis = f"Judged on {self.held_out.description}."
        if stops:
            basis += f" The share stopped has a 95% interval of {' to '.join(map(percent, passing.interval))}."
        basis += " No fault was learnt from." * bool(catches)
        return Figures(", ".join(stops + catches).capitalize(), basis, figures.lines[:-1])

    def guard(self) -> tuple[bool, str]:
        return True, "A screen is its own guard: a row unlike the good parts fails."

    def report_rule(self, facts: list[Fact]) -> list[Part]:
        gaps = "may pass only if good parts often lacked it too. Otherwise, unless it fails, it"
        own = [
            ("Score", "The distance from the good parts, as a multiple of the limit. Above 1 a row fails."),
            ("Missing values", f"A row that lacks a reading {gaps} {classifier_report.fate(self.rule)}."),
        ]
        return [Facts([*facts, *own])]


def _without_numbered_files(dataset: Dataset) -> Dataset:
    """Files such as run_1 and run_2 are batches of good parts, though each was made a class for want of a label."""
    labels = dataset.having(Role.label)
    names = labels[0].coded()[1] if labels and dataset.rates_unknown else ()
    if len(names) != len(dataset.sources) or len({name.rstrip("0123456789") for name in names}) != 1:
        return dataset
    # With one of very few held out, the others show nothing of how files differ, and the limit would pass anything.
    role = Role.ignored if dataset.having(Role.group) or len(names) < ENOUGH_RECORDINGS else Role.group
    columns = tuple(column.used_as(role) if column is labels[0] else column for column in dataset.columns)
    return replace(dataset, columns=columns, rates_unknown=False)


def _good_class(problem: Problem) -> int:
    return screen_classes(problem.classes, problem.sample.counts if problem.label else np.zeros(2))[1]


def _within_limits(learner: ScreenLearner, problem: Problem) -> ScreenLearner:
    """With the latest spec limits, as the model reads its features."""
    known = {c.name: np.array([c.limits.low, c.limits.high], float) for c in problem.dataset.columns if c.limits}
    pairs = {each.name: each.to_model(known[each.name]) for each in problem.features if each.name in known}
    return replace(learner, limits={name: (float(low), float(high)) for name, (low, high) in pairs.items()})


def _as_lot(column: Column) -> Column:
    """A group of several lots becomes the only text among the features."""
    if column.role == Role.group and column.summary.distinct > 1:
        return coded_column(column.name, *column.coded()).used_as(Role.feature)
    return column.used_as(Role.ignored) if column.role == Role.feature and not column.numeric else column
