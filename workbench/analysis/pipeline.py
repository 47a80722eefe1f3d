"""From a problem and settings to a rule and its figures. The window and the command line both go this way.

`fit` and `validate` are slow and know nothing of costs. `decide` is quick, and runs again when they change.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from algorithms.assess import validation as classes_validation
from algorithms.assess.checks import data_notes, shape_notes
from algorithms.assess.heldout import HeldOut
from algorithms.assess.metrics import Assessment, assess
from algorithms.assess.notes import result_notes
from algorithms.assess.validation import Validation
from algorithms.base.arrays import Ints
from algorithms.base.errors import InputError
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor
from algorithms.base.options import parse
from algorithms.linear.threshold import ThresholdOptions
from algorithms.methods import DEFAULT_CLASSIFIER, DEFAULT_REGRESSOR, METHODS, Classifier, Regressor, method_named
from algorithms.policy import Decisions, Policy
from algorithms.regression import validation as target_validation
from algorithms.regression.rule import Predictions, Regression
from algorithms.regression.training import RegressionLearner
from algorithms.regression.validation import Accuracy
from algorithms.rules.fits import Context, Fit
from algorithms.rules.rule import Rule
from algorithms.rules.training import Learner
from algorithms.stakes import Stakes
from workbench.analysis.entry import NamedRule
from workbench.analysis.problem import Problem, dataset_rows, problem_for
from workbench.analysis.settings import Settings
from workbench.data.dataset import Dataset
from workbench.export.words import rule_in_words

SCREENED = "These same rows chose the features, so the figure flatters the rule. A test set would not."
RATES_UNKNOWN = "Each class came from its own file, so the row counts are not the real class rates. Set the priors."


@dataclass(frozen=True, eq=False)
class Fitted:
    problem: Problem
    rule: Rule | Regression  # under the stakes that were in force when it was fitted
    learner: Learner | RegressionLearner | None  # None for a finished rule that is only applied
    fit: Fit | None = None
    applied: NamedRule | None = None
    held_out: HeldOut | Accuracy | None = None
    held_out_rows: Ints | None = None  # of the data set; None if they are a test set's
    notes: tuple[str, ...] = ()

    @property
    def outliers(self) -> Ints:
        """Rows of the data set that the fit set aside."""
        found = self.fit.outliers if self.fit else None
        return np.empty(0, int) if found is None else dataset_rows(self.problem.sample, found)


@dataclass(frozen=True, eq=False)
class Outcome:
    fitted: Fitted
    rule: Rule | Regression
    stakes: Stakes
    words: str
    assessment: Assessment | None = None
    notes: tuple[str, ...] = ()

    @property
    def problem(self) -> Problem:
        return self.fitted.problem

    @property
    def accuracy(self) -> Accuracy | None:
        return self.fitted.held_out if isinstance(self.fitted.held_out, Accuracy) else None

    @lazy
    def decisions(self) -> Decisions | Predictions:
        """The rule on every row of the data set. Slow, so ask on a worker."""
        return self.rule.decide(self.problem.matrix)


def method_of(settings: Settings, problem: Problem) -> Classifier | Regressor:
    """The chosen method if it suits a label or a target, whichever the problem has, or else the default."""
    kind, default = (Regressor, DEFAULT_REGRESSOR) if problem.target else (Classifier, DEFAULT_CLASSIFIER)
    method = method_named(settings.method or default)
    suited = method if isinstance(method, kind) else METHODS[default]
    assert isinstance(suited, Classifier | Regressor)
    return suited


def learner_of(settings: Settings, problem: Problem) -> Learner | RegressionLearner:
    method = method_of(settings, problem)
    return method.learner(settings.options.get(method.name, {}))


def validation_of(settings: Settings) -> Validation:
    return parse(Validation, settings.validation, "Validation")


def policy_of(stakes: Stakes, problem: Problem) -> Policy:
    return problem.own_stakes(stakes).policy(problem.classes, problem.sample.part_counts)


def fit(problem: Problem, settings: Settings, monitor: Monitor) -> Fitted:
    problem.check_learnable()
    learner = learner_of(settings, problem)
    if isinstance(learner, RegressionLearner):
        return Fitted(problem, learner.train_on(problem.readings, monitor), learner)
    policy = policy_of(settings.stakes, problem)
    trained = learner.train(problem.sample, Context(policy, monitor))
    notes = (*data_notes(problem.sample, monitor.quiet()), *shape_notes(problem.sample, trained, monitor.quiet()))
    return Fitted(problem, trained.rule(problem.classes, problem.mapping, policy), learner, trained.fit, notes=notes)


def validate(fitted: Fitted, settings: Settings, monitor: Monitor, test: Dataset | None = None) -> Fitted:
    problem, learner, rule = fitted.problem, fitted.learner, fitted.rule
    if test is not None:
        tested = problem_for(rule, test, problem.label.name if problem.label else "")
        if not (tested.label or tested.target):
            wanted = problem.label or problem.target
            raise InputError(f"The test set {test.name} has no {wanted and wanted.name} to judge the rule by.")
        notes = (*fitted.notes, *(f"{test.name}: {note}" for note in tested.notes))
        return replace(fitted, held_out=_judged(rule.narrowed(), tested, test.name, monitor), notes=notes)
    sample, scheme, group = problem.sample, validation_of(settings), problem.group_name
    held_out: HeldOut | Accuracy
    if isinstance(learner, RegressionLearner):
        held_out = target_validation.hold_out(problem.readings, learner, monitor, scheme, sample, group)
    else:
        assert learner is not None and isinstance(rule, Rule)
        if isinstance(learner.options, ThresholdOptions) and learner.options.limits:
            # Whoever set the limits saw every row, so no fold could be unseen.
            held_out = classes_validation.judged_on(rule.fitted, sample, "training", monitor)
        else:
            held_out = classes_validation.hold_out(sample, learner, Context(rule.policy, monitor), scheme, group)
    if set(settings.screened) == set(sample.features):
        held_out = replace(held_out, notes=(*held_out.notes, SCREENED))
    return replace(fitted, held_out=held_out, held_out_rows=dataset_rows(sample, held_out.rows))


def applied(named: NamedRule, problem: Problem, monitor: Monitor) -> Fitted:
    """A finished rule on a problem made for it, judged on those rows if they say what is right."""
    rule = named.stored.rule
    fitted = Fitted(problem, rule, None, applied=named)
    if not (problem.label or problem.target) or not len(problem.sample):
        return fitted
    learnt_from = {source.sha256 for source in named.stored.provenance.sources if source.sha256}
    seen = any(source.sha256 in learnt_from for source in problem.dataset.sources)
    held_out = _judged(rule, problem, None if seen else problem.dataset.name, monitor)
    return replace(fitted, held_out=held_out, held_out_rows=dataset_rows(problem.sample, held_out.rows))


def decide(fitted: Fitted, stakes: Stakes, monitor: Monitor | None = None) -> Outcome:
    """A rule that is only applied keeps its own priors and costs."""
    problem, rule, held_out = fitted.problem, fitted.rule, fitted.held_out
    if not fitted.applied and isinstance(rule, Rule):
        rule = replace(rule, policy=policy_of(stakes, problem))
    elif not fitted.applied and isinstance(rule, Regression):
        rule = replace(rule, novelty=stakes.novelty)
    assessment, notes = None, held_out.notes if held_out is not None else ()
    if isinstance(held_out, HeldOut) and isinstance(rule, Rule):
        assessment = assess(held_out, rule.policy, monitor)
        notes = result_notes(held_out, assessment, rule.policy)
    if not fitted.applied:
        notes += rate_notes(problem, stakes)
    every_note = (*notes, *fitted.notes, *rule.notes, *problem.notes)
    return Outcome(fitted, rule, stakes, rule_in_words(rule), assessment, tuple(dict.fromkeys(every_note)))


def rate_notes(problem: Problem, stakes: Stakes) -> tuple[str, ...]:
    return (RATES_UNKNOWN,) if problem.dataset.rates_unknown and not stakes.priors else ()


def analyse(problem: Problem, settings: Settings, monitor: Monitor, test: Dataset | None = None) -> Outcome:
    """All three steps at once."""
    return decide(validate(fit(problem, settings, monitor), settings, monitor, test), settings.stakes, monitor)


def _judged(rule: Rule | Regression, problem: Problem, test_name: str | None, monitor: Monitor) -> HeldOut | Accuracy:
    """Without a name, these are the rows that the rule was fitted to."""
    judged: HeldOut | Accuracy
    if isinstance(rule, Rule):
        judged = classes_validation.judged_on(rule.fitted, problem.sample, "test" if test_name else "training", monitor)
    else:
        judged = target_validation.judged_on(
            rule, problem.readings, "test" if test_name else "training", monitor, problem.sample
        )
    return replace(judged, description=test_name) if test_name else judged
