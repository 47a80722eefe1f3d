"""From a problem and settings to a rule and its figures. The window and the command line both go this way.

`fit` and `validate` are slow and know nothing of costs. `decide` is quick, and runs again when they change.
"""

from __future__ import annotations

from dataclasses import replace

from algorithms.assess.heldout import HeldOut
from algorithms.assess.validation import Validation
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.options import parse
from algorithms.methods import AnyLearner, Method, method_named
from algorithms.spec import SpecLearner
from algorithms.stakes import Stakes
from workbench.analysis.entry import NamedRule
from workbench.analysis.kinds import kind_for, kind_of
from workbench.analysis.kinds.base import AnyKind, Begun
from workbench.analysis.kinds.spec import SpecKind
from workbench.analysis.outcome import AnyHeldOut, AnyRule, Fitted, Outcome
from workbench.analysis.problem import Problem, dataset_rows, rows_for, taking
from workbench.analysis.recordings import check_rate
from workbench.analysis.repeating import with_recorded_mergers
from workbench.analysis.settings import Settings
from workbench.analysis.spec_limits import limited, restates_limits, review_limits, spec_problem
from workbench.data.dataset import Dataset, Role

SCREENED = "These same rows chose the features, so the figure flatters the rule. A test set would not."
RATES_UNKNOWN = (
    "Each class came from its own file, so the row counts are not the real class rates. Give each class's share."
)


def kind_chosen(settings: Settings, problem: Problem) -> AnyKind:
    return kind_for(settings.method or problem.proposed, problem.target is not None)


def pose(dataset: Dataset, settings: Settings) -> Problem:
    """The problem that the chosen method learns from."""
    if settings.method is None and (own := _of_tester(dataset)):
        return own
    return kind_for(settings.method, bool(dataset.having(Role.target))).pose(dataset)


def proposed_method(dataset: Dataset) -> str | None:
    """The default method for these data, if it is not the usual one."""
    return own.proposed if (own := _of_tester(dataset)) else None


def _of_tester(dataset: Dataset) -> Problem | None:
    """The problem of the spec limits, if the label only restates them: a fitted rule could at best imitate that."""
    if not (dataset.having(Role.label) and limited(dataset)):
        return None
    problem = spec_problem(dataset)
    return replace(problem, proposed=SpecKind.default_method) if restates_limits(problem, Monitor()) else None


def method_of(settings: Settings, problem: Problem) -> Method:
    """The chosen method if it suits the problem, or else the default one."""
    kind = kind_chosen(settings, problem)
    name = method_named(settings.method).name if settings.method else ""
    return kind.methods.get(name) or kind.methods[kind.default_method]


def learner_of(settings: Settings, problem: Problem) -> AnyLearner:
    return settings.learner(method_of(settings, problem))


def validation_of(settings: Settings) -> Validation:
    return parse(Validation, settings.validation, "Validation")


def problem_for(rule: AnyRule, dataset: Dataset, label_name: str = "") -> Problem:
    """A data set as a finished rule sees it: with the rule's features, units, and classes or target."""
    check_rate(rule, dataset)
    return kind_of(rule).with_truth(rows_for(rule, dataset), rule, label_name)


def problem_under(named: NamedRule, dataset: Dataset, label_name: str = "") -> Problem:
    """A data set as a saved rule sees it. That rule also knows its label's name and which classes were merged."""
    label_name = label_name or named.label
    return problem_for(named.stored.rule, with_recorded_mergers(named.stored, dataset, label_name), label_name)


def fit(problem: Problem, settings: Settings, monitor: Monitor) -> Fitted:
    (kind := kind_chosen(settings, problem)).check(problem)
    return kind.fit(problem, learner_of(settings, problem), settings.stakes, monitor)


def begin_validation(problem: Problem, settings: Settings, monitor: Monitor) -> Begun | None:
    """Start the folds on other cores before `fit`, if the method allows. Pass the result to `validate`."""
    kind = kind_chosen(settings, problem)
    try:
        kind.check(problem)
        learner = learner_of(settings, problem)
        return kind.begin_hold_out(problem, learner, settings.stakes, validation_of(settings), monitor)
    except InputError:  # `fit` or `validate` will say so in its turn
        return None


def validate(
    fitted: Fitted, settings: Settings, monitor: Monitor, test: Dataset | None = None, begun: Begun | None = None
) -> Fitted:
    """`fitted` with its results on rows that it has not seen: the test set's, or else each fold's in turn."""
    fitted = _held_out(fitted, settings, monitor, test, begun)
    fitted = _with_limits(fitted, validation := validation_of(settings), test, monitor)
    return kind_of(fitted.rule).with_findings(fitted, validation, monitor)


def _held_out(
    fitted: Fitted, settings: Settings, monitor: Monitor, test: Dataset | None, begun: Begun | None
) -> Fitted:
    problem, rule = fitted.problem, fitted.rule
    if test is not None:
        tested = problem_for(rule, test, problem.label.name if problem.label else "")
        if not tested.truth:
            wanted = problem.truth.name if problem.truth else "label"
            raise InputError(f"The test set {test.name} has no {wanted} to judge the rule by.")
        notes = (*fitted.notes, *(f"{test.name}: {note}" for note in tested.notes))
        return replace(fitted, held_out=_judged(taking(rule, test, []), tested, test.name, monitor), notes=notes)
    if not problem.truth:
        return fitted
    validation = validation_of(settings)
    held_out = begun() if begun else kind_of(rule).hold_out(problem, fitted.learner, rule, validation, monitor)
    if set(settings.screened) == set(problem.sample.features):
        held_out = replace(held_out, notes=(*held_out.notes, SCREENED))
    return replace(fitted, held_out=held_out, held_out_rows=dataset_rows(problem.sample, held_out.rows))


def applied(named: NamedRule, problem: Problem, monitor: Monitor) -> Fitted:
    """A finished rule on the rows of `problem_under`, judged on them if they say what is right."""
    rule = named.stored.rule.with_optional([each.name for each in problem.mapping.inputs])
    fitted = Fitted(problem, rule, None, applied=named)
    if not problem.truth or not len(problem.sample):
        return fitted
    seen = any(source.sha256 in named.source_hashes for source in problem.dataset.sources)
    held_out = _judged(rule, problem, None if seen else problem.dataset.name, monitor)
    fitted = replace(fitted, held_out=held_out, held_out_rows=dataset_rows(problem.sample, held_out.rows))
    return _with_limits(fitted, Validation(), None, monitor)


def _with_limits(fitted: Fitted, validation: Validation, test: Dataset | None, monitor: Monitor) -> Fitted:
    """A judged rule with the review of its data set's spec limits. A rule of those limits is not set beside itself."""
    has_all = all(column.role == Role.feature for column in limited(fitted.problem.dataset))
    in_use = isinstance(fitted.learner, SpecLearner)
    is_own = has_all and in_use
    beside = fitted.held_out if isinstance(fitted.held_out, HeldOut) and not is_own else None
    return replace(fitted, limits=review_limits(fitted.problem, beside, validation, test, monitor, in_use=in_use))


def decide(fitted: Fitted, stakes: Stakes, monitor: Monitor | None = None) -> Outcome:
    """The rule and its figures under these priors and costs. A rule that is only applied keeps its own."""
    outcome = kind_of(fitted.rule).decide(fitted, fitted.rule, fitted.held_out, stakes, monitor)
    rates = () if fitted.applied else rate_notes(fitted.problem, stakes)
    notes = (*outcome.notes, *rates, *fitted.notes, *outcome.rule.notes, *fitted.problem.notes)
    outcome = replace(outcome, notes=tuple(dict.fromkeys(notes)))
    _ = outcome.words  # worked out here, which is on a worker
    return outcome


def rate_notes(problem: Problem, stakes: Stakes) -> tuple[str, ...]:
    return (RATES_UNKNOWN,) if problem.dataset.rates_unknown and not stakes.priors else ()


def analyse(problem: Problem, settings: Settings, monitor: Monitor, test: Dataset | None = None) -> Outcome:
    """Fit, validate and decide in one call."""
    begun = begin_validation(problem, settings, monitor) if test is None else None
    return decide(validate(fit(problem, settings, monitor), settings, monitor, test, begun), settings.stakes, monitor)


def _judged(rule: AnyRule, problem: Problem, test_name: str | None, monitor: Monitor) -> AnyHeldOut:
    """A finished rule's results on the test set of this name or, without a name, on its training rows."""
    judged = kind_of(rule).judge(problem, rule, "test" if test_name else "training", monitor)
    return replace(judged, description=test_name) if test_name else judged
