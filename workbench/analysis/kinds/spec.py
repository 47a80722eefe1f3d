"""The data set's own spec limits as its rule. It is a classifier that needs no label, and has no guard."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from algorithms.assess.heldout import HeldOut
from algorithms.assess.validation import Validation
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import listed
from algorithms.compare import Trial
from algorithms.methods import Specification
from algorithms.models.spec import Spec
from algorithms.policy import Policy
from algorithms.rules.base import BaseRule
from algorithms.rules.rule import Rule
from algorithms.spec import spec_policy
from algorithms.stakes import Stakes
from workbench.analysis.kinds.classifier import ClassifierKind
from workbench.analysis.outcome import Fitted
from workbench.analysis.problem import Problem
from workbench.analysis.spec_limits import limited, spec_learner, spec_problem, spec_rule
from workbench.data.dataset import Dataset, Role


class SpecKind(ClassifierKind):
    method_type, default_method, needs_truth = Specification, "spec", False
    advice = "passes or fails parts, so it takes no --target."

    def owns(self, rule: BaseRule) -> bool:
        return isinstance(rule, Rule) and isinstance(rule.fitted.model, Spec)

    def pose(self, dataset: Dataset) -> Problem:
        return spec_problem(dataset)

    def check(self, problem: Problem) -> None:
        spec_learner(problem)
        if not len(problem.sample):
            raise InputError(f"{problem.dataset.name} has no row left. Restore some rows or classes.")

    def fit(self, problem: Problem, learner: Any, stakes: Stakes, monitor: Monitor) -> Fitted:
        learner, tests = spec_learner(problem), limited(problem.dataset)
        changed = [c.name for c in tests if c.role == Role.feature and c.limits and c.limits.by_row is not None]
        unused = [column.name for column in tests if column.role != Role.feature]
        notes = [f"The limits of {listed(changed)} changed within the file. The rule has the latest."] * bool(changed)
        notes += [f"The rule leaves out the limits of the ignored {listed(unused)}."] * bool(unused)
        return Fitted(problem, spec_rule(problem, learner, stakes, monitor), learner, notes=tuple(notes))

    def hold_out(self, problem: Problem, learner: Any, rule: Rule, validation: Validation, monitor: Monitor) -> HeldOut:
        if len(problem.sample) < 2 * validation.folds:
            return self.judge(problem, rule, "training", monitor)
        folds = validation.divide(problem.sample)
        return spec_learner(problem).hold_out(problem.sample, folds, problem.group_name, monitor)

    def policy(self, problem: Problem, stakes: Stakes) -> Policy:
        return spec_policy(problem.policy(stakes))

    def sums(self, model: Problem, learner: Any) -> None:
        return None

    def trials(
        self, problem: Problem, learners: Sequence[Any], stakes: Stakes, validation: Validation, monitor: Monitor
    ) -> Iterator[Trial]:
        raise InputError("Spec limits are not fitted. Choose another method, and its figures stand beside theirs.")
