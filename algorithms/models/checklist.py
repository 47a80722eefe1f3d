"""A checklist: lines of limits, of which the first that holds gives the class."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.models.model import Linewise
from algorithms.policy import NO_DECISION, Policy

UNJUDGED = -1  # in place of a line: none holds, but one of them lacks a reading


@dataclass(frozen=True)
class Limit:
    """It holds for a value below `low` or above `high`. An over-range reading lies beyond any limit on its side."""

    column: int
    low: float = -math.inf
    high: float = math.inf

    def holds(self, points: Floats) -> Bools:
        values = points[self.column]
        holds: Bools = (values < self.low) | (values > self.high)
        return holds


@dataclass(frozen=True)
class ChecklistLine:
    """One line: the class is `verdict` if the limit holds, and the condition too."""

    verdict: int
    limit: Limit
    condition: Limit | None = None

    @property
    def limits(self) -> tuple[Limit, ...]:
        return (self.limit, self.condition) if self.condition else (self.limit,)

    def holds(self, points: Floats) -> Bools:
        holds = self.limit.holds(points)
        return holds & self.condition.holds(points) if self.condition else holds

    def unjudged(self, points: Floats) -> Bools:
        """Where a gap leaves the line open. The limit needs no reading where the condition is known to be false."""
        gaps: Bools = np.isnan(points[self.limit.column])
        if self.condition:
            gaps = (gaps & self.condition.holds(points)) | np.isnan(points[self.condition.column])
        return gaps


@dataclass(frozen=True, eq=False)
class Checklist(Linewise):
    """The lines decide, whatever the costs. The posteriors come from the training rows that each line took."""

    checks: tuple[ChecklistLine, ...]
    otherwise: int  # the class where every line is judged and none holds
    log_shares: Floats  # classes × (lines + 1): ln of the share of a class that each line takes, and that none does

    @staticmethod
    def counted(
        checks: Sequence[ChecklistLine],
        otherwise: int,
        points: Floats,
        y: Ints,
        classes: int,
        weights: Floats | None = None,
    ) -> Checklist:
        """With the shares of these rows. One imagined row is added to each line, so that no posterior is 0 or 1."""
        counts = tally(checks, points, y, classes, weights)[:, :UNJUDGED] + 1 / classes
        return Checklist(tuple(checks), otherwise, np.log(counts / counts.sum(axis=1, keepdims=True)))

    @property
    def verdicts(self) -> Ints:
        """The class for each line and, last, for none."""
        return np.array([*(check.verdict for check in self.checks), self.otherwise])

    @property
    def size(self) -> int:
        return sum(2 * len(check.limits) for check in self.checks) + self.log_shares.size

    def risk(self, counts: Floats, policy: Policy) -> float:
        """The expected cost of a part, from a `tally` of these lines."""
        undecided = NO_DECISION if policy.fallback is None else policy.fallback
        charges = policy.charges[:, [*self.verdicts, undecided]]
        return float(policy.priors @ ((charges * counts).sum(axis=1) / np.maximum(counts.sum(axis=1), 1e-9)))

    def log_densities(self, points: Floats) -> Floats:
        """NaN for a row that cannot be judged."""
        lines = deciding_lines(self.checks, points)
        return np.where(lines == UNJUDGED, np.nan, self.log_shares[:, lines])

    def candidates(self, points: Floats) -> Bools:
        """Classes × rows: the class that the lines give."""
        verdicts = self.verdicts[deciding_lines(self.checks, points)]
        candidates: Bools = np.arange(len(self.log_shares))[:, None] == verdicts
        return candidates

    def causes(self, points: Floats) -> Bools:
        causes = np.zeros(points.shape, bool)
        for check in self.checks:
            causes[[limit.column for limit in check.limits]] |= check.holds(points)
        return causes


def deciding_lines(checks: Sequence[ChecklistLine], points: Floats) -> Ints:
    """For each row, the first line that holds; else UNJUDGED if a line lacks a reading; else the number of lines."""
    lines = np.full(points.shape[1], len(checks))
    if np.isnan(points).any():
        for check in checks:
            lines[check.unjudged(points)] = UNJUDGED
    for index in reversed(range(len(checks))):
        lines[checks[index].holds(points)] = index
    return lines


def tally(
    checks: Sequence[ChecklistLine], points: Floats, y: Ints, classes: int, weights: Floats | None = None
) -> Floats:
    """Classes × (lines + 2): the rows that each line takes, then those that none does, then the unjudged."""
    width = len(checks) + 2
    cells = y.astype(np.intp) * width + deciding_lines(checks, points) % width
    return np.bincount(cells, weights, classes * width).reshape(classes, width).astype(float)
