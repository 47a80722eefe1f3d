"""What the run chart can show of each row, with the limits that go with it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Bools, Floats
from algorithms.base.monitor import Monitor
from algorithms.expressions.features import Feature
from algorithms.models.checklist import Checklist
from algorithms.models.spec import Spec
from algorithms.policy import Decisions
from algorithms.regression.rule import Regression
from algorithms.rules.rule import Rule
from algorithms.rules.screen import Screen
from workbench.analysis.outcome import Outcome
from workbench.analysis.problem import Problem
from workbench.analysis.wording import passing_class
from workbench.data.dataset import Column, Role
from workbench.data.matching import loose_name
from workbench.state.views.ruler import Ruler

SCORE = ""  # in place of a column's name
LEAST_SHARE = 1e-6  # a smaller probability stands at the foot of the chart
SKEW = 12  # of the largest usual reading to the median, from which the axis is logarithmic
_TYPICAL_ROWS, _PROBES, _MOST_INPUTS = 5000, 121, 2000


@dataclass(frozen=True, eq=False)
class RunSeries:
    """One value for each row, and the limits to draw with it."""

    feature: Feature
    readings: Floats  # for every row of the data set, without any logarithm
    column: Column | None = None
    limits: tuple[float, ...] = ()  # the rule's


def series_on_offer(problem: Problem, outcome: Outcome | None) -> list[tuple[str, str]]:
    """Names and titles. The measurements that the rule reads come first."""
    used = {loose_name(each.name) for each in outcome.rule.used_inputs} if outcome else set()
    columns = [
        column
        for column in problem.dataset.columns
        if column.numeric and not column.curve
        if column.role in (Role.feature, Role.target) or column.limits or loose_name(column.name) in used
    ]
    columns.sort(key=lambda column: loose_name(column.name) not in used)
    score, readings = [(SCORE, "The rule's score")] * bool(outcome), [(column.name, column.name) for column in columns]
    rule = outcome.classifier if outcome else None
    # Under a list of limits, all rows that pass have the same score.
    return readings + score if rule and isinstance(rule.fitted.model, Spec | Checklist) else score + readings


def series_of(name: str, problem: Problem, outcome: Outcome | None, monitor: Monitor) -> RunSeries:
    if name == SCORE:
        assert outcome is not None
        return _score(outcome, monitor)
    column = problem.dataset.column(name)
    some = column.values[:: len(column.values) // _TYPICAL_ROWS + 1]
    some = some[np.isfinite(some)]
    is_skewed = bool(len(some) and some.min() > 0 and np.quantile(some, 0.999) > SKEW * np.median(some))
    feature = Feature(name, column.unit, column.logarithm or (is_skewed and not (column.values <= 0).any()))
    rule = outcome.classifier if outcome else None
    is_spec = outcome and rule and isinstance(rule.fitted.model, Spec) and not outcome.fitted.applied  # drawn anyway
    limits = _rule_limits(column, feature, outcome) if outcome and rule and not is_spec else ()
    return RunSeries(feature, column.values, column, limits)


def good_class(outcome: Outcome) -> int:
    """The class that passes, or else the best of those that count. The first in rank may have been left out."""
    passing, ranks = passing_class(outcome.classifier), outcome.problem.ranks
    return ranks.index(min(ranks)) if passing is None else passing


def stopped_rows(outcome: Outcome) -> Bools | None:
    """The rows that a rule of two classes does not pass."""
    if len(outcome.problem.classes) != 2 or not isinstance(found := outcome.decisions, Decisions):
        return None
    return np.asarray(found.choices != good_class(outcome))


def _score(outcome: Outcome, monitor: Monitor) -> RunSeries:
    rule, problem = outcome.rule, outcome.problem
    if isinstance(rule, Screen):
        return RunSeries(Feature("Score", logarithm=True), rule.score(problem.matrix, monitor).clip(0.01), limits=(1,))
    found = outcome.decisions
    if not isinstance(found, Decisions):
        assert isinstance(rule, Regression)
        return RunSeries(Feature(f"Predicted {rule.target.name}", rule.target.unit), found.values)
    assert isinstance(rule, Rule)
    good, classes = good_class(outcome), problem.spoken_classes
    shares = np.maximum(1 - found.posteriors[good], LEAST_SHARE)
    if len(classes) != 2:
        return RunSeries(Feature(f"Chance of any but {classes[good]}", logarithm=True), shares)
    losses, fault = rule.policy.losses, 1 - good
    alarm, escape = losses[good, fault] - losses[good, good], losses[fault, good] - losses[fault, fault]
    limit, judged = float(alarm / (alarm + escape)), found.reasons == 0
    # Fixed limits, as a checklist has, do not go by the probability.
    decides = np.array_equal(shares[judged] > limit, found.choices[judged] == fault)
    return RunSeries(Feature(f"Chance of {classes[fault]}", logarithm=True), shares, limits=(limit,) * decides)


def _rule_limits(column: Column, feature: Feature, outcome: Outcome) -> tuple[float, ...]:
    """Where the decision changes as this reading leaves its usual value, while all the others keep theirs."""
    rule, problem = outcome.classifier, outcome.problem
    assert rule is not None
    places = [j for j, each in enumerate(rule.inputs) if loose_name(each.name) == loose_name(column.name)]
    if not places or rule.inputs[places[0]].unit != column.unit or len(rule.inputs) > _MOST_INPUTS:
        return ()
    some = problem.matrix[:: len(problem.matrix) // _TYPICAL_ROWS + 1]
    ruler = Ruler.over(feature, feature.to_model(some[:, places[0]]))
    if not len(some := some[rule.decide(some).choices == good_class(outcome)]):
        return ()
    # The lower median, which for a category is one that occurs. Gaps sort last.
    usual = np.sort(some, axis=0)[np.maximum((~np.isnan(some)).sum(axis=0) - 1, 0) // 2, np.arange(some.shape[1])]

    def passes(values: Floats) -> Bools:
        rows = np.tile(usual, (len(values), 1))
        rows[:, places[0]] = feature.to_readings(values)
        return np.asarray(rule.decide(rows).choices == good_class(outcome))

    limits = []
    for end in (-1, 2):
        inner, outer = feature.to_model(usual[places[:1]])[0], ruler.value(end)
        for _ in range(3):  # each round is a hundred times finer
            probes = np.linspace(inner, outer, _PROBES)
            if not (first := int(passes(probes).argmin())):
                break
            inner, outer = probes[first - 1 : first + 1]
        else:
            limits.append(float(feature.to_readings(np.array(inner))))
    return tuple(limits)
