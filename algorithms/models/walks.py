"""The compiled walk down a sum of trees. Import it on first use, since Numba is slow to load."""

from __future__ import annotations

import math

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.compiling import compiled


@compiled
def add_leaves(X: Floats, features: Ints, cuts: Floats, shares: Floats, leaves: Floats, sums: Floats) -> None:
    """Adds each row's leaves to all but the first column of `sums`."""
    trees, nodes = cuts.shape
    reach = np.ones(2 * nodes + 1)
    for i in range(len(X)):
        is_whole = True
        for j in range(X.shape[1]):
            is_whole &= math.isfinite(X[i, j])
        for t in range(trees):
            if is_whole:
                node = 0
                while node < nodes:
                    node = 2 * node + 1 + (X[i, features[t, node]] > cuts[t, node])
                for k in range(leaves.shape[2]):
                    sums[i, k + 1] += leaves[t, node - nodes, k]
                continue
            for node in range(nodes):
                value = X[i, features[t, node]]
                above = (1.0 if value > cuts[t, node] else 0.0) if math.isfinite(value) else shares[t, node]
                reach[2 * node + 1], reach[2 * node + 2] = reach[node] * (1 - above), reach[node] * above
            for leaf in range(nodes + 1):
                for k in range(leaves.shape[2]):
                    sums[i, k + 1] += reach[nodes + leaf] * leaves[t, leaf, k]
