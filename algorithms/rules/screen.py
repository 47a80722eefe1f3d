"""A rule that was learnt from good parts alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from algorithms.base.arrays import Floats
from algorithms.base.blocks import parallel_map
from algorithms.base.monitor import Monitor
from algorithms.models.oddness import Oddness
from algorithms.rules.base import Result
from algorithms.rules.rule import Rule


@dataclass(frozen=True, eq=False, kw_only=True)
class Screen(Rule):
    """A classifier that passes a row if it is like the good parts. Its posteriors only rank rows, as `score` does."""

    @property
    def oddness(self) -> Oddness:
        assert isinstance(self.fitted.model, Oddness)
        return self.fitted.model

    def score(self, X: ArrayLike, monitor: Monitor | None = None) -> Floats:
        """How odd each row is, from 0 to 1000. Above 1 it fails. NaN for a row that gets no decision."""
        matrix = self.matrix(X)

        def of_block(block: slice) -> Floats:
            return self.oddness.scores(self.fitted.model_points(self._points(matrix, block)))

        return np.concatenate([np.empty(0), *parallel_map(of_block, self._blocks(len(matrix)), monitor)])

    def results(self, X: ArrayLike, monitor: Monitor | None = None) -> list[Result]:
        decision, reason, *others = super().results(X, monitor)
        return [decision, reason, Result("score", self.score(X, monitor)), *others[len(self.classes) :]]
