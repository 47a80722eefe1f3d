"""The novelty guard. A posterior only compares classes; this asks whether a row resembles its class at all."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import scipy

from algorithms.arrays import Bools, Floats, Ints
from algorithms.densities.covariance import pooled_variances
from algorithms.densities.gaussian import Normals
from algorithms.sample import WIDE, Sample

CALIBRATION_ROWS = 4000  # per class
BORROWED_ROWS = 3  # the pooled variances count for this many rows of each class
RARITY = 1500  # aim to stop one ordinary row in this many, even if tails fall off only as the cube


@dataclass(frozen=True, eq=False)
class Guard:
    """A row is typical of a class inside both its ellipsoid and its box.

    The ellipsoid catches a broken relation between features. The box catches one wild feature among many.
    """

    normals: Normals
    limits: Floats  # classes: the largest squared distance
    lows: Floats  # classes × features
    highs: Floats

    def untypical_of(self, k: int, points: Floats) -> Bools:
        inside = ((points >= self.lows[k, :, None]) & (points <= self.highs[k, :, None])).all(axis=0)
        untypical: Bools = ~(inside & (self.normals.squared_distance(k, points) <= self.limits[k]))
        return untypical

    def untypical(self, points: Floats, choices: Ints) -> Bools:
        """Of the class that each row would be given."""
        untypical = np.zeros(len(choices), bool)
        for k in np.flatnonzero(np.bincount(choices)):
            rows = np.flatnonzero(choices == k)
            untypical[rows] = self.untypical_of(int(k), points[:, rows])
        return untypical

    def memberships(self, points: Floats) -> Floats:
        """Classes × rows: the share of a normal class that lies farther out than the row."""
        shares: Floats = scipy.special.gammaincc(len(points) / 2, self.normals.squared_distances(points) / 2)
        return shares


def fit_guard(sample: Sample) -> Guard:
    n = len(sample.features)
    moments = sample.diagonal_moments if n > WIDE else sample.moments
    counts = moments.counts
    borrowed = BORROWED_ROWS * pooled_variances(moments)
    own = moments.diagonal().scatter
    divisors = (counts + (BORROWED_ROWS - 1))[:, None]
    variances = (own + borrowed) / divisors
    if moments.is_diagonal:
        normals = Normals.of(moments.means, variances)
    else:
        # Correlations are trusted as far as the rows outnumber the features, and never to the last digit.
        trust = np.minimum(counts / (counts + n), 0.9999)[:, None, None]
        covariances = moments.scatter * (trust / divisors[:, None])
        np.einsum("kii->ki", covariances)[:] = variances
        normals = Normals.of(moments.means, covariances)
    limits, margins = np.empty((2, len(counts)))
    lows, highs = np.empty((2, len(counts), n))
    # Squared distances of normal rows follow χ²; this is near its 99.9% point (Wilson and Hilferty).
    normal_reach = n * (1 - 2 / (9 * n) + 3.1 * math.sqrt(2 / (9 * n))) ** 3
    for k, count in enumerate(counts.tolist()):
        points = np.ascontiguousarray(sample.points(sample.rows_of(k, CALIBRATION_ROWS)))
        distances = normals.squared_distance(k, points)
        rank = len(distances) - 1 - len(distances) // 1000
        reach = float(np.partition(distances, rank)[rank])
        # A row pulls the estimate toward itself; this is how far out it would lie had it been new.
        reach /= max(1 - reach / (count + BORROWED_ROWS) / (n if moments.is_diagonal else 1), 0.25)
        margins[k] = margin = max((RARITY / count) ** (1 / 3), 1.5)
        limits[k] = margin**2 * max(reach, normal_reach)
        lows[k], highs[k] = points.min(axis=1), points.max(axis=1)
    least = 3 * np.sqrt(variances)
    stretch = np.maximum(margins, 2.0)[:, None]
    return Guard(
        normals,
        limits,
        moments.means - stretch * np.maximum(moments.means - lows, least),
        moments.means + stretch * np.maximum(highs - moments.means, least),
    )
