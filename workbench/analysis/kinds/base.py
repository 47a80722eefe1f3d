"""The interface of a kind of rule. Each kind answers these, so that nothing else need ask which kind it has."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from algorithms.assess.validation import Validation
from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor
from algorithms.compare import Trial
from algorithms.methods import Method, methods_of
from algorithms.rules.base import BaseRule
from algorithms.stakes import Stakes
from workbench.analysis.outcome import AnyHeldOut, Fitted, Outcome
from workbench.analysis.problem import Problem, problem_of
from workbench.data.dataset import Dataset

R = TypeVar("R", bound=BaseRule)
L = TypeVar("L")  # a method of the kind with its options set
H = TypeVar("H")  # what its rules made of held-out rows
Rows = Literal["test", "training"]
Begun = Callable[[], AnyHeldOut]  # finishes a validation


class Yardstick(NamedTuple):
    """How the figure by which methods are compared is named and printed."""

    heading: str  # "Cost"
    meaning: str  # "Cost per 1,000 rows"
    number: Callable[[float], str]
    assumptions: str = ""


class Sums(Protocol):
    """Running sums over a file that is read piece by piece, from which a method learns as if from every row."""

    def add(self, values: Floats, y: Ints, classes: tuple[str, ...], monitor: Monitor) -> None:
        """Take in a chunk: rows × (inputs, then any target and weights). `y` indexes the `classes` so far."""

    def refit(self, fitted: Fitted, stakes: Stakes, monitor: Monitor) -> Fitted:
        """`fitted`, which saw only a sample, with the rule that all the rows give."""

    def notes(self) -> list[str]:
        """Sentences on the rows that the sums left out."""


class Kind(ABC, Generic[R, L, H]):
    """How one kind of rule is posed, fitted, judged and compared. `pipeline` calls these in turn."""

    rule_type: type[R]
    method_type: type[Method]
    default_method: str
    for_target: bool
    needs_truth = True  # whether it can learn only from rows with a label or a target
    advice: str  # follows the name of one of its methods, where the data do not suit it
    stream_advice = ""  # on the methods that learn from every row of a streamed file
    measure: str  # the key of the headline figure in `scores`

    @property
    def methods(self) -> dict[str, Method]:
        return dict(methods_of(self.method_type))

    def owns(self, rule: BaseRule) -> bool:
        return isinstance(rule, self.rule_type)

    def pose(self, dataset: Dataset) -> Problem:
        """The problem that this kind learns from."""
        return problem_of(dataset)

    def check(self, problem: Problem) -> None:
        """Raise an `InputError` that says why, if no rule can be made."""
        problem.check_learnable()

    @abstractmethod
    def with_truth(self, problem: Problem, rule: R, label_name: str) -> Problem:
        """A problem made for a finished rule, with the column that says what is right if the data have one."""

    @abstractmethod
    def own_stakes(self, problem: Problem, stakes: Stakes) -> Stakes:
        """The user's stakes, without what has no bearing on this kind of rule and these classes."""

    @abstractmethod
    def fit(self, problem: Problem, learner: L, stakes: Stakes, monitor: Monitor) -> Fitted: ...

    @abstractmethod
    def hold_out(self, problem: Problem, learner: L, rule: R, validation: Validation, monitor: Monitor) -> AnyHeldOut:
        """Judge the method by fitting it again without each fold of the rows."""

    def begin_hold_out(
        self, problem: Problem, learner: L, stakes: Stakes, validation: Validation, monitor: Monitor
    ) -> Begun | None:
        """`hold_out`, begun before the rule is fitted, if helpers can get on with it meanwhile."""
        return None

    @abstractmethod
    def judge(self, problem: Problem, rule: R, rows: Rows, monitor: Monitor) -> AnyHeldOut:
        """Judge a finished rule on these rows, as it stands."""

    def with_findings(self, fitted: Fitted, validation: Validation, monitor: Monitor) -> Fitted:
        """A rule that was fitted and judged, with what else its rows show."""
        return fitted

    @abstractmethod
    def decide(self, fitted: Fitted, rule: R, held_out: H | None, stakes: Stakes, monitor: Monitor | None) -> Outcome:
        """The rule and the held-out results of `fitted`, under these stakes. An applied rule keeps its own."""

    @abstractmethod
    def sums(self, model: Problem, learner: L) -> Sums | None:
        """Empty sums for a streamed file with the columns of `model`. None if the method takes a sample instead."""

    @abstractmethod
    def trials(
        self, problem: Problem, learners: Sequence[L], stakes: Stakes, validation: Validation, monitor: Monitor
    ) -> Iterator[Trial]:
        """Each learner on the same folds, as soon as it is done."""

    @abstractmethod
    def scores(self, problem: Problem, held_out: H, stakes: Stakes) -> dict[str, Any]:
        """A trial's figures, in the form of `Outcome.scores`."""

    @abstractmethod
    def yardstick(self, problem: Problem, stakes: Stakes, least: float) -> Yardstick:
        """The name and format of the compared figure. `least` is the best among those to be shown."""


AnyKind = Kind[Any, Any, Any]
