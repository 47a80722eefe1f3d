"""Specification limits as a model: a row is good if every test that it needs has a reading within its limits."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.models.model import Linewise
from algorithms.policy import NO_DECISION


def outside(values: Floats, lows: Floats | float, highs: Floats | float) -> Bools:
    """Which readings fail. One on a limit does not, nor does a gap; one over range does, even on an open side."""
    return (values < lows) | (values > highs) | np.isinf(values)


@dataclass(frozen=True, eq=False)
class Spec(Linewise):
    """The limits decide, whatever the costs. Each feature is one test, and the arrays have an entry for each."""

    lows: Floats  # infinite on a side without a limit
    highs: Floats
    optional: Bools  # a good row may lack it
    verdicts: Ints  # the class of a row that fails this test first
    otherwise: int  # the good class
    fewest: int  # readings, below which no row is good
    log_shares: Floats  # classes × classes: ln of the share of a true class that the limits give to each class

    @property
    def size(self) -> int:
        return int(np.isfinite([self.lows, self.highs]).sum())

    def choices(self, points: Floats) -> Ints:
        """A class for each row, or NO_DECISION where no test fails but one that is needed has no reading."""
        failed, gaps = self.causes(points), np.isnan(points)
        whole = ~gaps[~self.optional].any(axis=0) & (len(points) - gaps.sum(axis=0) >= self.fewest)
        passed = np.where(whole, self.otherwise, NO_DECISION)
        return np.where(failed.any(axis=0), self.verdicts[failed.argmax(axis=0)], passed)

    def log_densities(self, points: Floats) -> Floats:
        choices = self.choices(points)
        return np.where(choices == NO_DECISION, np.nan, self.log_shares[:, choices])

    def candidates(self, points: Floats) -> Bools:
        candidates: Bools = np.arange(len(self.log_shares))[:, None] == self.choices(points)
        return candidates

    def causes(self, points: Floats) -> Bools:
        return outside(points, self.lows[:, None], self.highs[:, None])
