"""A data set's spec limits as a rule, and what they say about its label and its tests."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from algorithms.assess.capability import Capability, capability
from algorithms.assess.heldout import HeldOut
from algorithms.assess.metrics import Assessment, assess
from algorithms.assess.redundancy import redundancy
from algorithms.assess.validation import Validation, judged_on
from algorithms.base.arrays import Bools, Ints
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted, listed, percent
from algorithms.models.spec import Spec, outside
from algorithms.policy import Policy
from algorithms.rules.rule import Rule
from algorithms.spec import SpecLearner, SpecOptions, spec_classes, spec_policy
from algorithms.stakes import Stakes
from workbench.analysis.problem import Problem, dataset_rows, problem_of, rows_for, untested_rows, with_classes
from workbench.analysis.wording import counts_errors, risk_number
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.named_tests import ALSO_FAILED, WAIVED, named_rows
from workbench.data.spec_limits import VOID_RESULTS

NO_LIMITS = "has no spec limits. Type them in Measurements, or open a file of limits; or give --spec or --spec-file."
CAPABLE = 1.33  # the usual least Cpk
MOST_ESCAPES = 0.05  # of all parts; where a cut might let more through, too few rows have shown what the tests catch
AGREEMENT = 0.95  # of the rows that either calls faulty, for the label to restate the limits


def limited(dataset: Dataset) -> list[Column]:
    """The measurements that have spec limits, whether or not a rule may use them."""
    return [column for column in dataset.columns if column.limits and column.role in (Role.feature, Role.ignored)]


def failures_of(column: Column) -> Bools:
    """Which rows read outside the limits that they were tested to."""
    assert column.limits is not None
    pairs, latest = column.limits.by_row, np.array([column.limits.low, column.limits.high], float)
    pairs = latest[None] if pairs is None else np.where(np.isnan(pairs).all(axis=1, keepdims=True), latest, pairs)
    return outside(column.values, *column.limits.passing(pairs).T)


def counted_rows(dataset: Dataset) -> slice | Ints:
    """The rows that were tested and are not excluded, whether or not they have a label."""
    left_out = untested_rows(dataset) | (False if dataset.excluded is None else dataset.excluded)
    return np.flatnonzero(~left_out) if left_out.any() else slice(None)


def group_codes(dataset: Dataset) -> Ints | None:
    """The subgroups for Cpk, on the rows that count."""
    return next((column.coded()[0][counted_rows(dataset)] + 1 for column in dataset.having(Role.group)), None)


def capability_of(column: Column, rows: slice | Ints, groups: Ints | None) -> Capability:
    """The column's Cpk and Ppk on these rows, against its latest limits."""
    low, high = (column.limits.low, column.limits.high) if column.limits else (None, None)
    return capability(column.values[rows], low, high, groups)


def index_text(index: float) -> str:
    """A Cpk or Ppk, or nothing where there is none."""
    form = ".2f" if abs(index) < 100 else ".0f" if abs(index) < 1e6 else ".0e"
    return "" if math.isnan(index) else f"{index:z{form}}".replace("-", "−")


def spec_problem(dataset: Dataset) -> Problem:
    """The problem for the method `spec`: raw readings, every test that the user left in, and two classes or more."""
    has_limits = any(column.limits for column in dataset.having(Role.feature))

    def plain(column: Column) -> Column:
        is_tally = column.name == VOID_RESULTS and column.numeric and has_limits
        if column.role == Role.ignored and (is_tally or (column.limits and column.name in dataset.giveaways)):
            return column.used_as(Role.feature)
        return column.used_as(column.role) if column.limits and column.logarithm else column

    problem = problem_of(replace(dataset, columns=tuple(map(plain, dataset.columns))))
    classes = spec_classes(problem.classes)
    if not problem.label or classes == problem.classes:
        return replace(problem, classes=classes)
    y = np.full(len(problem.sample), classes.index(problem.classes[0]) if problem.classes else 0, np.int16)
    return replace(problem, classes=classes, sample=replace(problem.sample, y=y, classes=classes))


def spec_learner(problem: Problem) -> SpecLearner:
    """The method `spec`, with the latest limits of the problem's features."""
    features = problem.dataset.having(Role.feature)
    limits = {c.name: c.limits.latest_passing for c in features if c.limits}
    settled = tuple(c.name for c in features if c.limits and c.limits.inclusive)
    if not limits:
        raise InputError(f"{problem.dataset.name} {NO_LIMITS}")
    tallies = tuple(column.name for column in features if column.name == VOID_RESULTS and column.numeric)
    return SpecLearner("spec", SpecOptions(), dict.fromkeys(tallies, (None, 0.0)) | limits, tallies, settled)


def spec_rule(problem: Problem, learner: SpecLearner, stakes: Stakes, monitor: Monitor) -> Rule:
    trained = learner.train(replace(problem.sample, classes=problem.classes), monitor, problem.label is not None)
    return trained.rule(problem.classes, problem.mapping, spec_policy(problem.policy(stakes)))


@dataclass(frozen=True, eq=False)
class LimitsReview:
    """How all of a data set's spec limits do against its label."""

    good: int  # the class of a row within them
    held_out: HeldOut | None  # on the rows that judged the fitted rule; None if the rule is the limits themselves
    restatement: tuple[str, ...] = ()  # sentences, if the label only restates the limits
    droppable: tuple[str, ...] = ()  # tests

    def beside(self, fitted: Assessment, policy: Policy) -> dict[str, dict[str, float]]:
        """The escapes, false alarms, undecided rows and risk of the fitted rule and of the limits."""
        if self.held_out is None:
            return {}
        both = {"rule": fitted, "spec": assess(self.held_out, spec_policy(policy))}
        return {name: _errors(assessment, self.good) for name, assessment in both.items()}


def beside_table(beside: dict[str, dict[str, float]], policy: Policy) -> list[list[str]]:
    """`LimitsReview.beside` as a table with its heading."""
    if not beside:
        return []
    titles = {"escapes": "Escapes", "false_alarms": "False alarms", "undecided": "No decision"}
    rows = [[title, *(f"{own[key]:,}" for own in beside.values())] for key, title in titles.items()]
    risks = [risk_number(own["risk"], policy) for own in beside.values()]
    shown = rows if any(own["undecided"] for own in beside.values()) else rows[:2]
    return [["", "This rule", "Spec limits"], *shown, ["Wrong" if counts_errors(policy) else "Cost per 1,000", *risks]]


def review_limits(
    problem: Problem,
    beside: HeldOut | None,
    validation: Validation,
    test: Dataset | None,
    monitor: Monitor,
    *,
    in_use: bool,
) -> LimitsReview | None:
    """Judge the limits as the fitted rule was judged in `beside`. None without limits or without a label.

    They are `in_use` if that rule is some or all of them.
    """
    tests = {column.name for column in limited(problem.dataset)}
    if not (tests and problem.label):
        return None
    roles = (c.used_as(Role.feature) if c.name in tests else c for c in problem.dataset.columns)
    whole = spec_problem(replace(problem.dataset, columns=tuple(roles)))
    if whole.classes != problem.classes or not whole.label or whole.label.name != problem.label.name:
        return None
    monitor.report("Judging the spec limits", 0)
    learner = spec_learner(whole)
    rule = spec_rule(whole, learner, Stakes(), monitor)
    model = rule.fitted.model
    assert isinstance(model, Spec)
    held_out = None
    if beside and test:
        held_out = _on_test_set(rule, test, problem.label.name, monitor)
    elif beside and beside.kind in ("test", "training"):
        held_out = judged_on(rule.fitted, whole.sample, "training", monitor)
    elif beside:
        held_out = learner.hold_out(whole.sample, validation.divide(problem.sample), problem.group_name, monitor)
    return LimitsReview(model.otherwise, held_out, *_restatement(whole, rule, in_use, monitor))


def _on_test_set(rule: Rule, test: Dataset, label: str, monitor: Monitor) -> HeldOut | None:
    try:
        tested = with_classes(rows_for(rule, test), rule.class_names, label)
    except InputError:  # it has only the measurements that the fitted rule needs
        return None
    return judged_on(rule.narrowed().fitted, tested.sample, "test", monitor)


def _errors(assessment: Assessment, good: int) -> dict[str, float]:
    confusion, right = assessment.confusion, int(assessment.confusion[good, good])
    return {
        "escapes": int(confusion[:, good].sum()) - right,
        "false_alarms": int(confusion[good, :-1].sum()) - right,
        "undecided": assessment.undecided,
        "risk": assessment.risk,
    }


def restates_limits(problem: Problem, monitor: Monitor) -> bool:
    """Whether the label of a `spec_problem` is just the tester's verdict on the limits that are in use."""
    if not (problem.label and len(problem.sample) and any(c.limits for c in problem.dataset.having(Role.feature))):
        return False
    return _agreement(problem, spec_rule(problem, spec_learner(problem), Stakes(), monitor), monitor) is not None


class _Agreement(NamedTuple):
    columns: list[Column]  # the rule's tests
    failed: Bools  # those × the rows that fail any
    tested: int  # rows
    differing: int  # those of them on which the label and the limits disagree


def _agreement(problem: Problem, rule: Rule, monitor: Monitor) -> _Agreement | None:
    """None unless the label only restates the limits, but for the exceptions that the tester itself has logged."""
    dataset, model = problem.dataset, rule.fitted.model
    assert isinstance(model, Spec)
    by_name, waived = {column.name: column for column in dataset.columns}, named_rows(dataset, WAIVED)
    columns = [by_name[feature.name] for feature in rule.model_features]
    rows = dataset_rows(problem.sample, np.arange(len(problem.sample)))
    failed, gaps = np.zeros((2, len(columns), len(rows)), bool)
    for j, column in enumerate(columns):
        monitor.check()
        own = failures_of(column) if column.limits else column.values > 0
        own[waived.get(column.name, [])] = False
        failed[j], gaps[j] = own[rows], np.isnan(column.values[rows]) | (not column.limits)
    tested, faulty = ~gaps.all(axis=0) | failed.any(axis=0), problem.sample.y != model.otherwise
    named = faulty & ~by_name[ALSO_FAILED].gaps()[rows] if ALSO_FAILED in by_name else np.zeros(len(rows), bool)
    # A faulty part that fails no test but lacks one that it needs was stopped there.
    needed = gaps & ~model.optional[:, None]
    stopped = np.flatnonzero(tested & faulty & ~failed.any(axis=0) & needed.any(axis=0))
    failed[needed[:, stopped].argmax(axis=0), stopped] = True
    caught, faulty = failed.any(axis=0) | (named & tested), faulty & tested
    guessed = np.count_nonzero(~named[stopped])
    if (caught & faulty).sum() < max(AGREEMENT * (caught | faulty).sum(), guessed + faulty.any()):
        return None
    return _Agreement(columns, failed[:, failed.any(axis=0)], int(tested.sum()), int((caught != faulty).sum()))


def _restatement(
    problem: Problem, rule: Rule, is_in_use: bool, monitor: Monitor
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Sentences on a label that only restates the limits, and the tests that could be dropped. Else both are empty."""
    if (agreement := _agreement(problem, rule, monitor)) is None:
        return (), ()
    columns, failed, count, differing = agreement
    agreeing = f"{count - differing:,} of {count:,}" if differing else f"all {count:,}"
    lines = [
        f"The label only restates the spec limits: the two agree on {agreeing} rows with readings. "
        "A fitted rule can at best imitate them."
    ]
    if is_in_use:
        lines = ["The label only restates the spec limits, so a fitted rule could at best imitate this one."]
    found = redundancy(failed, count, monitor) if failed.size else None
    if found is None or found.most > MOST_ESCAPES:
        return (*lines, "These rows are too few to show which tests could be dropped."), ()
    names = [column.name if column.limits else "" for column in columns]
    droppable, never_alone = ([names[j] for j in own if names[j]] for own in (found.droppable, found.never_alone))
    if not droppable:
        return (*lines, "Every test fails some part alone, so none can be dropped."), ()
    together = "" if len(droppable) == len(never_alone) else f", {len(droppable):,} of them at once"
    idle = f"{len(never_alone):,} of {counted(sum(map(bool, names)), 'test')} never fail{'s' * (len(never_alone) == 1)}"
    lines.append(
        f"{idle} alone and could be dropped{together}: {listed(droppable, 3)}. "
        f"Held out, such a cut missed {found.escapes:,} of {counted(failed.shape[1], 'failing row')}, "
        f"so up to {percent(found.most)} of all parts would escape (95% bound)."
    )
    return tuple(lines), tuple(droppable)
