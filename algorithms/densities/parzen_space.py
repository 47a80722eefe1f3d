"""The space in which Parzen windows measure distance, and the rows that they keep there."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.monitor import Monitor
from algorithms.models.covariance import correlation_of, pooled_covariance
from algorithms.models.parzen import scaled
from algorithms.models.warps import Knots, Warp, warped
from algorithms.sampling.sample import Sample

Scaling = Literal["standardised", "whitened", "ranks"]

KNOTS_A_SIDE = 12
RANKED_ROWS = 20_000
MERGE_ROUNDS = 3
NEAR_TIE = 1e-9  # squared distances closer than this go to the earlier centre, whatever the rounding


@dataclass(frozen=True, eq=False)
class Space:
    """The transform into the space where distances are measured.

    z = factor (warped x − centre).
    """

    centre: Floats
    factor: Floats  # a multiplier for each feature, or a matrix
    warps: tuple[Warp | None, ...] | None = None

    def __call__(self, points: Floats) -> Floats:
        """Features × rows in, rows × features out."""
        return scaled(warped(points, self.warps) if self.warps else points, self.centre, self.factor)


def space_of(sample: Sample, scaling: Scaling) -> Space:
    if scaling == "ranks":
        points = sample.points(slice(None, None, -(-len(sample) // RANKED_ROWS)))
        # A feature that seldom moves may be still in the thinned rows.
        own = [row if np.ptp(row) else sample.select([j]).points()[0] for j, row in enumerate(points)]
        return Space(np.zeros(len(own)), np.ones(len(own)), tuple(rank_warp(values) for values in own))
    moments = sample.diagonal_moments
    if scaling == "standardised":
        return Space(moments.centre, 1 / np.sqrt(moments.total()))
    return Space(moments.centre, symmetric_whitening(pooled_covariance(sample.moments, sample.features).covariance))


def symmetric_whitening(covariance: Floats, shrinkage: float = 0.0) -> Floats:
    """The whitening matrix R^(−½) on standardised features. Unlike Cholesky's, it favours no order of columns."""
    spreads, axes = np.linalg.eigh(correlation_of(covariance))
    spreads = (1 - shrinkage) * spreads + shrinkage
    factor: Floats = (axes / np.sqrt(spreads)) @ axes.T / np.sqrt(covariance.diagonal())
    return factor


def rank_warp(values: Floats) -> Knots:
    """A piecewise linear map from a value to its rank, with unit spread. It mirrors when the feature's sign does."""
    ordered = np.sort(values)
    lower = np.arange(KNOTS_A_SIDE + 1) * (len(ordered) - 1) // (2 * KNOTS_A_SIDE)
    xs = np.unique(ordered[np.r_[lower, -1 - lower]])
    ranks = np.searchsorted(ordered, xs, "left") + np.searchsorted(ordered, xs, "right") - float(len(ordered))
    return Knots(xs, ranks / np.interp(ordered, xs, ranks).std(ddof=1))


def merged(z: Floats, most: int, monitor: Monitor) -> tuple[Floats, Ints, float]:
    """Up to `most` centres by k-means, the rows in each, and the variance per feature that merging removed."""
    centres = z[np.arange(most) * len(z) // most]
    for _ in range(MERGE_ROUNDS):
        cells = np.unique(_nearest(z, centres, monitor), return_inverse=True)[1]
        sizes = np.bincount(cells)
        centres = np.column_stack([np.bincount(cells, values) for values in z.T]) / sizes[:, None]
    return centres, sizes, float(((z - centres[cells]) ** 2).mean())


def _nearest(z: Floats, centres: Floats, monitor: Monitor) -> Ints:
    handicaps = 0.5 * (centres * centres).sum(axis=1) + NEAR_TIE * np.arange(len(centres))

    def nearest(block: slice) -> Ints:
        closeness = z[block] @ centres.T
        closeness -= handicaps
        cells: Ints = closeness.argmax(axis=1)
        return cells

    return np.concatenate(parallel_map(nearest, row_blocks(len(z), len(centres), least=16), monitor))
