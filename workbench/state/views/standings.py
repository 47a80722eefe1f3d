"""Every method on the same folds. The evidence is kept, so that a change of cost refits nothing."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from algorithms.assess.heldout import HeldOut
from algorithms.assess.metrics import Interval, assess
from algorithms.assess.validation import Validation
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.compare import side_by_side
from algorithms.methods import METHODS, Classifier, Regressor
from algorithms.policy import Policy
from algorithms.regression.training import RegressionLearner
from algorithms.regression.validation import Accuracy, hold_out
from algorithms.rules.fits import Context
from algorithms.rules.rule import Rule
from algorithms.rules.training import Learner
from workbench.analysis.pipeline import Outcome
from workbench.analysis.problem import Problem
from workbench.analysis.wording import counts_errors, risk_number
from workbench.quantities import Scale, quantity
from workbench.state.views.bars import BarRow, Bars
from workbench.state.views.naming import AnyLearner, option_phrases, own_options

WIDEST = (
    1.5  # times the middle method's upper bound; worse ones run off the end, so that the good ones can be told apart
)


@dataclass(frozen=True, eq=False)
class Trial:
    learner: AnyLearner
    evidence: HeldOut | Accuracy | None = None
    size: int = 0
    seconds: float | None = None
    error: str = ""  # why there is no evidence


def contenders(problem: Problem) -> list[AnyLearner]:
    """Each method that suits the problem, with its default options."""
    methods = [method for method in METHODS.values() if isinstance(method, Classifier | Regressor)]
    return [method.learner({}) for method in methods if isinstance(method, Regressor) == bool(problem.target)]


def follows_costs(learner: AnyLearner) -> bool:
    method = METHODS[learner.method]
    return isinstance(method, Classifier) and method.follows_costs


def trials(
    problem: Problem, learners: Sequence[AnyLearner], policy: Policy | None, validation: Validation, monitor: Monitor
) -> Iterator[Trial]:
    problem.check_learnable()
    for index, regressor in enumerate(learners):
        if isinstance(regressor, RegressionLearner):
            monitor.report(f"Comparing: {_title(regressor)}, {index + 1} of {len(learners)}", index / len(learners))
            yield _regression_trial(problem, regressor, validation, monitor.quiet())
    if policy:
        queue = [learner for learner in learners if isinstance(learner, Learner)]
        named = [(_title(learner), learner) for learner in queue]
        entries = side_by_side(problem.sample, named, Context(policy, monitor), validation, problem.group_name)
        for learner, entry in zip(queue, entries, strict=True):
            yield Trial(learner, entry.held_out, entry.size, entry.seconds, entry.error)


def with_present(done: Mapping[AnyLearner, Trial], outcome: Outcome | None) -> dict[AnyLearner, Trial]:
    """The present rule need not wait for its turn if it has been judged on the same folds already."""
    bases = {trial.evidence.description for trial in done.values() if trial.evidence}
    if outcome and isinstance(outcome.rule, Rule) and (learner := outcome.fitted.learner):
        evidence = outcome.fitted.held_out
        if evidence and evidence.description in bases:
            return {learner: Trial(learner, evidence, outcome.rule.scorer.model.size), **done}
    return dict(done)


def standings(
    problem: Problem,
    learners: Sequence[AnyLearner],
    done: Mapping[AnyLearner, Trial],
    present: AnyLearner | None,
    policy: Policy | None,
) -> Bars:
    """Slow, since it judges all the evidence under the policy."""
    evidence = {learner: found for learner in learners if learner in done and (found := done[learner].evidence)}
    risks = {learner: risk for learner, found in evidence.items() if math.isfinite((risk := _risk(found, policy))[0])}
    least = min((risk for risk, _ in risks.values()), default=0.0)
    highs = sorted(high for _, (_, high) in risks.values()) or [1.0]
    reach = min(highs[-1], WIDEST * highs[len(highs) // 2]) or 1.0
    scale = Scale.of(least, problem.target.unit if problem.target else "")
    basis = next((found.description for found in evidence.values()), "")

    def number(risk: float) -> str:
        return risk_number(risk, policy) if policy else scale.number(risk, risk / 100)

    def row(learner: AnyLearner) -> BarRow:
        trial, title, summary = done.get(learner), _title(learner), METHODS[learner.method].summary
        if trial is None or learner not in risks:
            remark, cause = ("no rule", trial.error or "No row got a prediction.") if trial else ("…", summary)
            cells = (title, "", "", "", "")
            return BarRow(cells, f"{title}\n{cause}", remark=remark, present=learner == present, subject=learner)
        (risk, (low, high)), judged = risks[learner], evidence[learner].description
        seconds = "" if trial.seconds is None else quantity(float(f"{max(trial.seconds, 0.001):.2g}"), "s")
        return BarRow(
            (title, number(risk) + "*" * (judged != basis), "", f"{trial.size:,}", seconds),
            f"{title}\n{summary}\n95% interval {number(low)} to {number(high)}, judged on {judged}.",
            risk / reach,
            (low / reach, high / reach),
            order=(risk, risk, trial.size, trial.seconds or 0),
            present=learner == present,
            best=number(risk) == number(least),
            subject=learner,
        )

    figure, meaning = _figure(policy, scale)
    headings = (
        ("Method", "Click a method, or press Enter on it, to make it the rule."),
        (figure, f"{meaning}, on rows that the rule had not seen."),
        ("Interval", "Methods whose 95% intervals mostly overlap are about as good. The scale starts at zero."),
        ("Size", "How many numbers the rule stores."),
        ("Time", "For one fit."),
    )
    others = sorted({found.description for found in evidence.values()} - {basis})
    caption = f"{meaning}, on {basis}." + "".join(f" * {other.capitalize()}." for other in others) if basis else ""
    return Bars(headings, tuple(map(row, learners)), caption)


def _title(learner: AnyLearner) -> str:
    """One with options of its own goes by its short name, which leaves them room."""
    phrases = option_phrases(learner.options, list(own_options(learner.options)))
    return ", ".join([learner.method, *phrases]) if phrases else METHODS[learner.method].title


def _figure(policy: Policy | None, scale: Scale) -> tuple[str, str]:
    if policy is None:
        return "RMS", f"RMS error in {scale.unit}" if scale.unit else "RMS error"
    return ("Wrong", "Share wrong or undecided") if counts_errors(policy) else ("Cost", "Cost per 1,000 rows")


def _risk(evidence: HeldOut | Accuracy, policy: Policy | None) -> tuple[float, Interval]:
    if isinstance(evidence, Accuracy):
        return evidence.rmse, evidence.rmse_interval
    assert policy is not None
    assessment = assess(evidence, policy)
    return assessment.risk, assessment.risk_interval


def _regression_trial(problem: Problem, learner: RegressionLearner, validation: Validation, monitor: Monitor) -> Trial:
    readings = problem.readings
    try:
        accuracy = hold_out(readings, learner, monitor, validation, problem.sample, problem.group_name)
        start = time.perf_counter()  # only now, so that compiling the method's loops is not counted
        size = learner.train_on(readings, monitor).model.size
    except InputError as error:
        return Trial(learner, error=str(error))
    return Trial(learner, accuracy, size, time.perf_counter() - start)
