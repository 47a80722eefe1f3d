"""The novelty guard. A posterior only compares classes; this asks whether a row resembles its class at all."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import scipy

from algorithms.arrays import Bools, Floats, Ints
from algorithms.blocks import along_rows, points_of
from algorithms.densities.covariance import pooled_variances
from algorithms.densities.gaussian import Normals
from algorithms.moments import Moments
from algorithms.sample import WIDE, Sample

CALIBRATION_ROWS = 4000  # per class
BORROWED_ROWS = 3  # the pooled variances count for this many rows of each class
RARITY = 1500  # aim to stop one ordinary row in this many, even if tails fall off only as the cube
LIGHT_TAIL, HEAVY_TAIL = 0.2, 0.45  # powers γ for a class that looks normal, and at most; see `_tails`
ROWS_TO_JUDGE_A_TAIL = 300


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
            untypical[rows] = self.untypical_of(int(k), along_rows(points_of(points.T, rows)))
        return untypical

    def memberships(self, points: Floats) -> Floats:
        """Classes × rows: the share of a normal class that lies farther out than the row."""
        shares: Floats = scipy.special.gammaincc(len(points) / 2, self.normals.squared_distances(points) / 2)
        return shares


def fit_guard(sample: Sample) -> Guard:
    n = len(sample.features)
    moments = sample.diagonal_moments if n > WIDE else sample.moments
    counts, means = moments.counts, moments.means
    members = [along_rows(sample.points(sample.rows_of(k, CALIBRATION_ROWS))) for k in range(len(counts))]
    lows = np.array([points.min(axis=1) for points in members])
    highs = np.array([points.max(axis=1) for points in members])
    normals, sigmas = _steadied_normals(moments, highs.max(axis=0) - lows.min(axis=0))
    sides = np.array([means - lows, highs - means]) / sigmas
    extents, stretches = _tails(sides.max(axis=0), np.minimum(counts, CALIBRATION_ROWS)[:, None])
    reaches = np.array([_reach(normals, k, points, int(counts[k])) for k, points in enumerate(members)])
    # Squared distances of normal rows follow χ²; this is near its 99.9% point (Wilson and Hilferty).
    normal_reach = n * (1 - 2 / (9 * n) + 3.1 * math.sqrt(2 / (9 * n))) ** 3
    margins = np.maximum((RARITY / counts) ** (1 / 3), 1.5)
    # The ellipsoid leaves room for any one feature to lie as far out as the tails make likely.
    one_far_out = reaches + ((extents * stretches) ** 2).sum(axis=1) / n
    limits = np.maximum(margins**2 * np.maximum(reaches, normal_reach), one_far_out)
    below, above = np.maximum(sides, extents) * np.maximum(stretches, np.maximum(margins, 2)[:, None]) * sigmas
    return Guard(normals, limits, means - below, means + above)


def _steadied_normals(moments: Moments, spans: Floats) -> tuple[Normals, Floats]:
    """A normal for each class however few its rows, and its sigmas."""
    counts, own, n = moments.counts, moments.diagonal().scatter, len(spans)
    # A flag that a small class never happened to raise may yet be raised.
    borrowed = np.maximum(pooled_variances(moments), (own == 0) * spans * spans)
    divisors = (counts + (BORROWED_ROWS - 1))[:, None]
    variances = (own + BORROWED_ROWS * borrowed) / divisors
    covariances = variances
    if not moments.is_diagonal:
        # Correlations are trusted as far as the rows outnumber the features, and never to the last digit.
        trust = np.minimum(counts / (counts + n), 0.9999)[:, None, None]
        covariances = moments.scatter * (trust / divisors[:, None])
        np.einsum("kii->ki", covariances)[:] = variances
    return Normals.of(moments.means, covariances), np.sqrt(variances)


def _reach(normals: Normals, k: int, points: Floats, count: int) -> float:
    """The squared distance that 99.9% of the class's rows stay within."""
    distances = normals.squared_distance(k, points)
    rank = len(distances) - 1 - len(distances) // 1000
    reach = float(np.partition(distances, rank)[rank])
    # A row pulls the estimate toward itself; this is how far out it would lie had it been new.
    return reach / max(1 - reach / (count + BORROWED_ROWS) / (len(points) if normals.is_diagonal else 1), 0.25)


def _tails(farthest: Floats, rows: Ints) -> tuple[Floats, Floats]:
    """From each class's farthest value in each feature, in sigmas: how far to expect, and the stretch to allow.

    If a tail falls off as t^(−1/γ), a value p times rarer lies p^γ times farther. γ is judged by how far the rows
    outrun normal ones. A small class is judged on all its features together, and a large one on each alone.
    """
    n = farthest.shape[1]
    normal = np.sqrt(np.maximum(1.75 * np.log(rows) - 0.75, 1))  # about the farthest of so many normal values
    outrun = np.log(np.minimum(np.maximum(farthest / normal, 0.5), 3))
    own_say = rows / (rows + ROWS_TO_JUDGE_A_TAIL)
    outrun = own_say * outrun + (1 - own_say) / n * outrun.sum(axis=1, keepdims=True)
    powers = np.minimum(LIGHT_TAIL + outrun, HEAVY_TAIL)
    return np.maximum(normal * np.exp(outrun), 3), (RARITY * n / rows) ** powers
