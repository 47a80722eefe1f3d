"""Compiled distances between many rows. Import it on first use, since Numba is slow to load."""

from __future__ import annotations

import math

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.compiling import compiled


@compiled
def summed_gaps(z: Floats, points: Floats, squared: bool) -> Floats:
    """Rows of z × columns of `points`: the sum of their differences' sizes or squares, where z is finite."""
    sums = np.zeros((len(z), points.shape[1]))
    for i in range(len(z)):
        for j in range(len(points)):
            value = z[i, j]
            if math.isfinite(value):
                for k in range(points.shape[1]):
                    gap = points[j, k] - value
                    sums[i, k] += gap * gap if squared else abs(gap)
    return sums
