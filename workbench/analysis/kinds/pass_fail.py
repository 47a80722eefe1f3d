"""What spec limits and screens share: they pass or fail a part, need no label, and follow no costs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from algorithms.assess.validation import Validation
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.compare import Trial
from algorithms.policy import Policy
from algorithms.spec import spec_policy
from algorithms.stakes import Stakes
from workbench.analysis.findings import Finding
from workbench.analysis.kinds.classifier import ClassifierKind, ClassifierOutcome
from workbench.analysis.problem import Problem


class PassFailKind(ClassifierKind):
    """A classifier whose limits alone decide. A label, if there is one, only judges it."""

    needs_truth, stream_advice = False, ""
    advice = "passes or fails parts, so it takes no --target."
    why_not_compared: str

    def policy(self, problem: Problem, stakes: Stakes) -> Policy:
        return spec_policy(problem.policy(stakes))

    def sums(self, model: Problem, learner: Any) -> None:
        return None

    def trials(
        self, problem: Problem, learners: Sequence[Any], stakes: Stakes, validation: Validation, monitor: Monitor
    ) -> Iterator[Trial]:
        raise InputError(self.why_not_compared)


@dataclass(frozen=True, eq=False)
class PassFailOutcome(ClassifierOutcome):
    """The outcome of such a rule, which has no findings on what it has learnt or costs."""

    def findings(self) -> tuple[Finding, ...]:
        return self.fitted.findings
