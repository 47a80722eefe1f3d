"""Fitting each shape to good rows. All points here are features × rows, and have no gaps."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.lazy import lazy
from algorithms.models.normals import Normals
from algorithms.models.oddness import Shape, ShapeName
from algorithms.models.warps import Asinh, Warp, warped
from algorithms.sampling.sample import spread_rows

MOST_CORRELATED = 400  # features; with more, their correlations are ignored
MOST_STORED = 2000
MOST_STEERING = 500  # rows
LEAST_SHRINKAGE = 1e-3  # so that an exact relation between features may be out by a thirtieth of their spread
WARP_SCALES = (1.0, 0.5, 0.25, 0.12, 0.06)  # of the span of the middle nine tenths


@dataclass(frozen=True, eq=False)
class Recipe:
    """A kind of shape with the rows and warps for it, which can be fitted to any subset of those rows."""

    name: ShapeName
    points: Floats
    warps: tuple[Warp | None, ...]
    clusters: Ints | None = None  # of each row, for a mixture
    is_batched: bool = False

    @lazy
    def _warped(self) -> Floats:
        return warped(self.points, self.warps)

    @lazy
    def _spreads(self) -> Floats:
        """For a feature that never changes in a part of the rows."""
        return spreads_of(self._warped)

    def blind_to_all_but(self, rows: Ints) -> Recipe:
        """With warps that only these rows have steered, if they are few enough for that to matter."""
        if not any(self.warps) or len(rows) > MOST_STEERING:
            return self
        return replace(self, warps=unskewing(self.points[:, rows]))

    def fit(self, rows: Ints) -> Shape:
        points, stored = self._warped[:, rows], None
        penalties: Floats = np.zeros(1)
        if self.name == "limits":
            centre, sigmas = wide_sigmas(points, self._spreads)
            normals = Normals(centre[None], 1 / sigmas[None])
        elif self.name == "neighbours":
            normals = _yardstick(points, self._spreads, self.is_batched)
        elif self.clusters is None:
            normals = shrunk_normal(points, self._spreads, self.is_batched)
        else:
            normals, penalties = self._mixture(points, self.clusters[rows])
        if self.name == "neighbours":
            few = points if len(rows) <= MOST_STORED else points[:, spread_rows(len(rows), MOST_STORED)]
            stored = np.ascontiguousarray(normals.whitened(0, np.unique(few, axis=1)).T)
        return Shape(self.name, self.warps, normals, penalties, stored)

    def _mixture(self, points: Floats, clusters: Ints) -> tuple[Normals, Floats]:
        counts = np.bincount(clusters)
        kept = np.flatnonzero(counts >= min(3, counts.max()))
        parts = [shrunk_normal(points[:, clusters == k], self._spreads / 10, self.is_batched) for k in kept]
        normals = Normals(np.vstack([own.centres for own in parts]), np.concatenate([own.factors for own in parts]))
        peaks = np.log(counts[kept]) + normals.log_determinants
        return normals, 2 * (peaks.max() - peaks)


def spreads_of(points: Floats, otherwise: Floats | None = None) -> Floats:
    """Standard deviations. A constant has hard limits to judge it, so any positive number will do for its own."""
    if otherwise is None:
        otherwise = np.where(points[:, 0] != 0, abs(points[:, 0]), 1)
    return np.where(np.ptp(points, axis=1) > 0, points.std(axis=1), otherwise)


def wide_sigmas(points: Floats, otherwise: Floats) -> tuple[Floats, Floats]:
    """Centres and sigmas from the middle nine tenths, which neither a few faults nor coarse readings upset."""
    low, high = np.quantile(points, [0.05, 0.95], axis=1)
    return low / 2 + high / 2, np.where(high > low, (high - low) / 3.29, spreads_of(points, otherwise))


def _yardstick(points: Floats, spreads: Floats, is_batched: bool) -> Normals:
    """What neighbours measure by: the mean of the squared distances with the correlations and without them.

    Whitening alone shows a broken relation, but squeezes the long directions, along which clusters and bends lie.
    """
    normal = shrunk_normal(points, spreads, is_batched)
    if normal.is_diagonal:
        return normal
    sigmas = spreads_of(points, spreads)
    whitening = normal.factors[0] * sigmas
    covariance = np.linalg.inv((whitening.T @ whitening + np.eye(len(sigmas))) / 2)
    return Normals(normal.centres, Normals.of(normal.centres, covariance[None]).factors / sigmas)


def shrunk_normal(points: Floats, spreads: Floats, is_batched: bool = False) -> Normals:
    """A normal whose correlations are shrunk toward none, by as much as they are noise (the OAS estimate)."""
    (n, rows), centre, sigmas = points.shape, points.mean(axis=1), spreads_of(points, spreads)
    if n == 1 or n > MOST_CORRELATED:
        return Normals(centre[None], 1 / sigmas[None])
    standard = (points - centre[:, None]) / sigmas[:, None]
    correlations = standard @ standard.T / rows
    np.fill_diagonal(correlations, 1)
    square = float(np.square(correlations).sum())
    shrinkage = (square + n * n) / ((rows + 1) * (square - n)) if square > n else 1.0
    # The estimate suits the covariance, but fills in the thin directions, and those are where odd parts show.
    # So the more rows there are for each feature, the less of it is taken; but more where the rows come in
    # batches, since a new batch may lie off in any direction.
    shrinkage = max(min(shrinkage, 1.0) ** min(max(rows / n, 1), 2 if is_batched else 4), LEAST_SHRINKAGE)
    correlations *= 1 - shrinkage
    np.fill_diagonal(correlations, 1)
    return Normals(centre[None], Normals.of(centre[None], correlations[None]).factors / sigmas)


def unskewing(points: Floats) -> tuple[Warp | None, ...]:
    """For each clearly lopsided feature, the map that evens its two tails. Quantiles keep faults from steering it."""
    clear = 0.2 + 3 / math.sqrt(points.shape[1])

    def skew(three: Floats) -> float:
        return math.log((three[2] - three[1]) / (three[1] - three[0]))

    def warp(three: Floats) -> Warp | None:
        if not (np.diff(three) > 1e-9 * np.ptp(three)).all() or abs(skew(three)) < clear:
            return None
        span, side = float(np.ptp(three)), math.copysign(1, skew(three))
        edge = float(three[0] if side > 0 else three[2])
        tried = [Asinh(edge - side * scale * span / 2, scale * span) for scale in WARP_SCALES]
        return min(tried, key=lambda each: abs(skew(each(three))))

    return tuple(map(warp, np.quantile(points, [0.05, 0.5, 0.95], axis=1).T))
