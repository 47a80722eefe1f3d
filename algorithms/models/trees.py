"""A sum of shallow trees, which follows steps, counts and codes, whatever their scale."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.models.model import Model


@dataclass(frozen=True, eq=False)
class Trees(Model):
    """Full trees of one depth. Node i leads to 2i + 2 if its feature is above its cut, and else to 2i + 1.

    The leaves that a row reaches add up to each class's log-density less that of the first class.
    """

    features: Ints  # trees × nodes
    cuts: Floats  # trees × nodes
    shares: Floats  # trees × nodes: of the training rows there, those above the cut
    leaves: Floats  # trees × (nodes + 1) × (classes − 1)

    def log_densities(self, points: Floats) -> Floats:
        """Where a reading is not finite, both branches count by their `shares`."""
        from algorithms.models.walks import add_leaves

        sums = np.zeros((points.shape[1], self.leaves.shape[2] + 1))
        # A copy has the one layout that the walk is compiled for.
        add_leaves(np.array(points.T, order="C"), self.features, self.cuts, self.shares, self.leaves, sums)
        return np.ascontiguousarray(sums.T)

    @property
    def has_marginals(self) -> bool:
        return True

    def marginal_log_densities(self, points: Floats) -> Floats:
        return self.log_densities(points)

    @property
    def size(self) -> int:
        return 3 * self.cuts.size + self.leaves.size
