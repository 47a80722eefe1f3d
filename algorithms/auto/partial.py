"""Scoring a candidate on held-out rows with gaps or overloads, as its finished rule would treat them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.lazy import lazy
from algorithms.rules.census import Census


@dataclass(frozen=True, eq=False)
class Partial:
    """A fold's held-out rows with their gaps and overloads, and the census of those in its training rows."""

    census: Census
    points: Floats
    weights: Floats  # per class, as on the bench

    def select(self, columns: Sequence[int]) -> Partial:
        return replace(self, census=self.census.select(columns), points=self.points[list(columns)])

    def of_rows(self, rows: Ints) -> Partial:
        return replace(self, points=self.points[:, rows])

    @lazy
    def rows(self) -> Ints:
        """Those that have a lapse."""
        return np.flatnonzero(~np.isfinite(self.points).all(axis=0))

    @np.errstate(invalid="ignore")
    def judged(self, densities: Floats) -> Floats:
        """From log-densities on the readings that are there (settings × classes × rows), those that are scored.

        The sides of over-range readings are added. A row that would get no decision has NaN.
        """
        lapses, points = self.census.lapses(), self.points[:, self.rows]
        judged: Floats = densities + lapses.within[:, None]
        parts = densities[:, :, self.rows] + lapses.log_shares_of(points)
        choices = np.nan_to_num(parts + np.log(self.weights)[:, None], nan=0).argmax(axis=1, keepdims=True)
        stopped = np.take_along_axis(lapses.unsettled(points, parts) | lapses.unusual(points), choices, axis=1)
        judged[:, :, self.rows] = np.where(stopped, np.nan, parts)
        return judged
