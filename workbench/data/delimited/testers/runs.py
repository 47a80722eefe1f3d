"""One run of a board, as any in-circuit tester logs it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from workbench.data.numbers import NumberStyle
from workbench.data.verdicts import Verdict, verdict_of


class BoardStep(NamedTuple):
    """One measurement in a run, with its limits and verdict."""

    test: str
    value: float = math.nan
    unit: str = ""
    low: float = math.nan
    high: float = math.nan
    verdict: str = ""

    def retries(self, earlier: BoardStep) -> bool:
        alike = str((self.unit, self.low, self.high)) == str((earlier.unit, earlier.low, earlier.high))  # NaN included
        return alike and verdict_of(earlier.verdict) == Verdict.FAILED


@dataclass
class BoardRun:
    """One board's pass through the tester."""

    facts: dict[str, str] = field(default_factory=dict)  # such as Serial and Time
    steps: dict[str, BoardStep] = field(default_factory=dict)
    verdict: str = ""  # the tester's own, for the whole run
    finished: bool = True
    retried: int = 0

    def add(self, step: BoardStep) -> None:
        """A failed step that comes again with the same limits is a retry. Any other of that name is a further step."""
        name, count = step.test, 1
        while name in self.steps and not step.retries(self.steps[name]):
            count += 1
            name = f"{step.test}_{count}"
        self.retried += name in self.steps
        self.steps[name] = step._replace(test=name)

    @property
    def is_overruled(self) -> bool:
        """Whether the tester passed it although a step failed."""
        failed = (verdict_of(step.verdict) == Verdict.FAILED for step in self.steps.values())
        return verdict_of(self.verdict) == Verdict.PASSED and any(failed)

    @property
    def result(self) -> str:
        """The tester's own verdict or, without one, the worst of the steps. A run that broke off does not pass."""
        return self._word(verdict_of(self.verdict) or max(map(_verdict, self.steps.values()), default=Verdict.NONE))

    def judged_steps(self) -> list[BoardStep]:
        """The steps with PASS, FAIL or no verdict. A run that has none gets one, so that it is not lost."""
        return [
            step._replace(verdict=self._word(_verdict(step))) for step in self.steps.values() or [BoardStep("Overall")]
        ]

    def _word(self, verdict: Verdict) -> str:
        return {Verdict.NONE: "", Verdict.PASSED: "PASS" * self.finished, Verdict.FAILED: "FAIL"}[verdict]


def _verdict(step: BoardStep) -> Verdict:
    return verdict_of(step.verdict)


def number(cell: str) -> float:
    """NaN for a cell that holds none. Testers group no digits, so a comma is the decimal mark."""
    value = NumberStyle().parse(cell.replace(",", "."))
    return math.nan if value is None else value
