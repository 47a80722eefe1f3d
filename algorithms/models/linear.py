"""A linear score for each class."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.lazy import lazy
from algorithms.models.model import Model

MOST_CANCELLED = 1e3  # terms of this size leave a score right to about 1e-13


@dataclass(frozen=True, eq=False)
class Linear(Model):
    """w_k · (x − centre) + b_k. Measuring from a centre keeps the digits of a column with a large offset."""

    centre: Floats  # features
    weights: Floats  # classes × features
    offsets: Floats  # classes
    pooled_factor: Floats | None = None  # of any covariance that the classes share: lower-triangular W, or its diagonal

    propagates_lapses = True

    def log_densities(self, points: Floats) -> Floats:
        offsets = self._plain_offsets
        if offsets is None:
            points, offsets = points - self.centre[:, None], self.offsets
        return self.weights @ points + offsets[:, None]

    @lazy
    def _plain_offsets(self) -> Floats | None:
        """b_k − w_k · centre, which saves a pass over the rows, unless it would cost digits that matter."""
        is_safe = (np.abs(self.weights) @ np.abs(self.centre)).max() < MOST_CANCELLED
        return self.offsets - self.weights @ self.centre if is_safe else None

    @property
    def size(self) -> int:
        return self.centre.size + self.weights.size + self.offsets.size
