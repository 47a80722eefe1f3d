"""The model of a screen: how far a row lies from the good parts, as a score that passes up to 1."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from algorithms.base.arrays import Bools, Floats
from algorithms.base.blocks import row_blocks
from algorithms.models.model import Linewise
from algorithms.models.normals import Normals
from algorithms.models.spec import outside
from algorithms.models.warps import Warp, warped

ShapeName = Literal["limits", "normal", "mixture", "neighbours", "lots"]

NEIGHBOURS = 20
NEAREST_SAY = 0.1  # a row amid its neighbours is still odd if all of them are far
TIE_WEIGHT = 0.01  # keeps their mean steady where all are equally far
OFF_SCALE = 1000.0  # the highest score, which a reading outside the hard limits gets at once
STEEPNESS = 8.0  # of the odds on a fault, which only rank rows: a screen knows no density of faults
FAR_OUT = 4.0  # sigmas
MOST_BEYOND = 6  # of the readings beyond their own limits, the farthest are named
MOST_CAUSES, LEAST_SHARE = 3, 0.4  # of readings that are off together, and of the part that the leading one has


@dataclass(frozen=True, eq=False)
class Shape:
    """Where good parts lie, and a distance from there. With z = W (x − μ) on the warped features, that is:

    - limits: the largest |z_j|;
    - lots: the same, from the normal whose index is the last feature;
    - normal, mixture: the least √(|z|² + penalty) over the normals;
    - neighbours: √(a² + b² / 10), where z is a from the mean of its nearest `rows`, and b from the very nearest.

    Its methods take features × rows. A gap (NaN) counts as the likeliest value, given the other readings.
    """

    name: ShapeName
    warps: tuple[Warp | None, ...]
    normals: Normals
    penalties: Floats  # for each normal: a small or wide cluster reaches less far
    rows: Floats | None = None  # stored rows × features, as z

    @property
    def size(self) -> int:
        stored = 0 if self.rows is None else self.rows.size
        return self.normals.size + stored + sum(warp.size for warp in self.warps if warp)

    def distances(self, points: Floats) -> Floats:
        if self.name in ("limits", "lots"):
            distances = abs(self._standardised(points)).max(axis=0)
        elif self.rows is not None:
            a, b = np.square(self._from_neighbours(self._whitened(points)[0])).sum(axis=1)
            distances = np.sqrt(a + NEAREST_SAY * b)
        else:
            distances = np.sqrt(self._squares(self._whitened(points)).min(axis=0))
        return np.asarray(distances)

    def causes(self, points: Floats, limit: float) -> Bools:
        """Features × rows: the readings that do most to put each row beyond the limit."""
        if self.name in ("limits", "lots"):
            sizes = abs(self._standardised(points))
            return np.asarray((sizes > limit) & (sizes >= np.sort(sizes, axis=0)[-min(MOST_BEYOND, len(sizes))]))
        whitened = self._whitened(points)
        if self.rows is not None:
            whitened = [np.mean(self._from_neighbours(whitened[0]), axis=0)]
        nearest, parts = self._squares(whitened).argmin(axis=0), np.zeros(points.shape)
        for k, (z, factor) in enumerate(zip(whitened, self.normals.factors, strict=True)):
            # The squared distance would fall by this much if the reading were left out.
            pulls = z if self.normals.is_diagonal else (factor / np.linalg.norm(factor, axis=0)).T @ z
            # But one that is far out on its own is the cause, and not the others that it no longer fits.
            alone = z if self.normals.is_diagonal else self.normals.roots[k] @ z / self.normals.sigmas[k, :, None]
            has_a_part = abs(pulls) >= LEAST_SHARE * abs(pulls).max(axis=0)
            alone = np.where(
                (abs(alone) > np.where(has_a_part, min(limit, FAR_OUT), limit)) & ~np.isnan(points), alone, 0
            )
            pulls = np.where(alone.any(axis=0), alone, pulls)
            parts = np.where((nearest == k) & ~np.isnan(points), np.square(pulls), parts)
        ordered = np.sort(parts, axis=0)
        leading: Bools = parts >= np.maximum(ordered[-min(MOST_CAUSES, len(parts))], LEAST_SHARE * ordered[-1])
        return leading

    def _standardised(self, points: Floats) -> Floats:
        own = np.nan_to_num(points[-1]).astype(np.intp) if self.name == "lots" else np.zeros(1, np.intp)
        z: Floats = (warped(points, self.warps) - self.normals.centres[own].T) * self.normals.factors[own].T
        return np.where(np.isnan(z), 0, z)

    def _whitened(self, points: Floats) -> list[Floats]:
        points = warped(points, self.warps) if any(self.warps) else points
        if np.isnan(points).any():
            return [z for z, _ in self.normals.marginal_offsets(points)]
        return [self.normals.whitened(k, points) for k in range(len(self.normals))]

    def _squares(self, whitened: list[Floats]) -> Floats:
        return np.array([np.einsum("ij,ij->j", z, z) + own for z, own in zip(whitened, self.penalties, strict=True)])

    def _from_neighbours(self, z: Floats) -> tuple[Floats, Floats]:
        """The offsets of z from a weighted mean of its nearest stored rows, and from the very nearest.

        The weights are Shepard's, one over the squared distance, so they follow the good parts' own spacing. They fall
        to zero at the last neighbour, so it does not matter which of two tied rows is taken.
        """
        assert self.rows is not None
        count, halves = min(NEIGHBOURS, len(self.rows)), np.vecdot(self.rows, self.rows) / 2
        from_mean, from_nearest = np.empty((2, *z.shape))
        for block in row_blocks(z.shape[1], max(len(self.rows), count * len(z)), least=16):
            own = z[:, block].T
            offsets = own[:, None] - self.rows[np.argpartition(halves - own @ self.rows.T, count - 1)[:, :count]]
            squares = np.vecdot(offsets, offsets)
            nearness = squares.min(axis=1, keepdims=True) / np.where(squares > 0, squares, 1)
            weights = nearness - nearness.min(axis=1, keepdims=True)
            from_mean[:, block] = np.einsum("ik,ikj->ji", weights, offsets) / (weights.sum(axis=1) + TIE_WEIGHT)
            from_nearest[:, block] = offsets[np.arange(len(own)), squares.argmin(axis=1)].T
        return from_mean, from_nearest


@dataclass(frozen=True, eq=False)
class HardLimits:
    """A screen's checks on each reading alone: its limits, and whether it may lack. One entry for each feature."""

    lows: Floats  # finite hard limits: the spec's, the one value that good parts have, or else very far out
    highs: Floats
    under: Floats  # the value that stands in for a reading under range; infinite unless good parts have such
    over: Floats
    optional: Bools  # a good row may lack it
    fewest: int  # readings, below which no row passes

    def held(self, points: Floats) -> tuple[Floats, Bools]:
        """The points with their stand-ins and clipped to the hard limits, and which of them were outside."""
        if (beyond := np.isinf(points)).any():
            points = np.where(beyond, np.where(points > 0, self.over[:, None], self.under[:, None]), points)
        lows, highs = self.lows[:, None], self.highs[:, None]
        return np.clip(points, lows, highs), outside(points, lows, highs)

    def lacking(self, points: Floats) -> Bools:
        """Which rows have too little to pass."""
        gaps = np.isnan(points)
        lacking: Bools = gaps[~self.optional].any(axis=0) | (len(points) - gaps.sum(axis=0) < self.fewest)
        return lacking


@dataclass(frozen=True, eq=False)
class Oddness(Linewise):
    """A row fails if its distance from the good parts is over `limit`, whatever the costs. There are two classes."""

    shape: Shape
    limit: float
    bounds: HardLimits
    otherwise: int  # the good class

    @property
    def size(self) -> int:
        return self.shape.size + 2 * len(self.bounds.lows) + 1

    def scores(self, points: Floats) -> Floats:
        """The distance as a multiple of the limit. NaN for a row that has not failed, but lacks too much to pass."""
        held, off = self.bounds.held(points)
        scores = np.where(off.any(axis=0), OFF_SCALE, np.minimum(self.shape.distances(held) / self.limit, OFF_SCALE))
        return np.where((scores <= 1) & self.bounds.lacking(points), np.nan, scores)

    def log_densities(self, points: Floats) -> Floats:
        odds = STEEPNESS * (np.log1p(self.scores(points)) - math.log(2))
        return np.outer(np.arange(2) != self.otherwise, odds)

    def candidates(self, points: Floats) -> Bools:
        scores = self.scores(points)
        return np.array([scores <= 1 if k == self.otherwise else scores > 1 for k in range(2)])

    def causes(self, points: Floats) -> Bools:
        held, off = self.bounds.held(points)
        return np.where(off.any(axis=0), off, self.shape.causes(held, self.limit) & (self.scores(points) > 1))
