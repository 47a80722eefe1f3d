"""One column's readings as a histogram, and how many of them any limits would let through."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.expressions.features import Feature
from workbench.analysis.problem import problem_of
from workbench.data.dataset import Column, Dataset, Role
from workbench.state.views.profile import along_feature
from workbench.state.views.ruler import Ruler


class LimitCounts(NamedTuple):
    """How many rows lie below, within and above two limits."""

    below: int
    inside: int
    above: int


@dataclass(frozen=True, eq=False)
class Spread:
    ruler: Ruler
    edges: Floats
    counts: Floats  # between the edges
    ordered: Floats  # every reading
    gaps: int

    @property
    def count_ruler(self) -> Ruler:
        return Ruler.between(Feature("Rows"), 0, 1.12 * self.counts.max(initial=1), whole=True)

    def split(self, low: float | None, high: float | None) -> LimitCounts:
        """How many readings lie below, within and above two limits. One on a limit is within."""
        below = int(np.searchsorted(self.ordered, -math.inf if low is None else low, "left"))
        end = int(np.searchsorted(self.ordered, math.inf if high is None else high, "right"))
        return LimitCounts(below, end - below, len(self.ordered) - end)

    def outline(self, low: float, high: float) -> tuple[Floats, Floats]:
        """The outline of the bars, or of the parts of them, that lie between two values."""
        edges = self.edges.clip(low, high)
        return np.repeat(edges, 2), np.r_[0, np.repeat(self.counts * (np.diff(edges) > 0), 2), 0]


def spread_of(column: Column) -> Spread:
    profile = along_feature(
        problem_of(Dataset(column.name, (replace(column, derived=None).used_as(Role.feature),))), 0, "normal"
    )
    edges, densities = profile.bars[0]
    ordered = np.sort(column.values[~column.gaps()])
    counts = np.round(densities * np.diff(edges) * len(profile.ordered[0]))
    return Spread(profile.ruler, edges, counts, ordered, len(column.values) - len(ordered))
