"""Clumps of outliers too near their class for any one row's distance to tell.

Among ten features a row 5σ out is nothing odd. A tenth of the rows 5σ out in one direction, beyond a valley, is.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Bools, Floats
from algorithms.models.normals import Normals

LEAST_ROWS = 5
LEAST_DISTANCE = 4  # between the centres, in the class's sigmas
SKEWED = 0.5  # the skewness of the other rows, beyond which the valley must be deep
ROWS_PER_FEATURE = 8  # with fewer, some direction always parts a few rows from the rest
SEARCH_ROWS = 2000
STARTS = 40
STEPS = 6


@dataclass(frozen=True, eq=False)
class Clump:
    """A cluster of outliers: all that lies beyond a plane."""

    direction: Floats
    cut: float

    def holds(self, points: Floats) -> Bools:
        return self.direction @ points > self.cut


def find_clump(points: Floats, padding: Floats, most: float) -> Clump | None:
    """Find the direction in which the rows best fall in two, and refine it by Fisher's discriminant.

    `padding` is added to each covariance, and `most` is the largest share of the rows that a clump may hold.
    """
    points = points[:, :: 1 + points.shape[1] // SEARCH_ROWS]
    n, rows = points.shape
    if most * rows < LEAST_ROWS or rows < ROWS_PER_FEATURE * n:
        return None
    inside = _best_split(_whitened(points, padding), int(most * rows))
    for _ in range(STEPS):
        others = points[:, ~inside]
        centre = others.mean(axis=1)
        step = points[:, inside].mean(axis=1) - centre
        direction = np.linalg.solve(np.cov(others) + padding, step)
        distance = math.sqrt(direction @ step)
        if distance < LEAST_DISTANCE / 2:
            return None
        direction /= distance
        along = direction @ points - direction @ centre
        # Where two normals of one spread cross, weighted by their rows.
        before, inside = inside, along > distance / 2 + math.log(rows / inside.sum() - 1) / distance
        if not LEAST_ROWS <= inside.sum() <= most * rows:
            return None
        if (inside == before).all():
            break
    if distance < LEAST_DISTANCE or not _stands_apart(along, inside, n):
        return None
    if _is_clumpy(_whitened(points[:, ~inside], padding)):  # then this is one batch among many
        return None
    # Cut midway: an outlier that stays in does more harm than a sound row that goes.
    return Clump(direction, distance / 2 + float(direction @ centre))


def _whitened(points: Floats, padding: Floats) -> Floats:
    return Normals.of(points.mean(axis=1)[None], (np.cov(points) + padding)[None]).whitened(0, points)


def _is_clumpy(whitened: Floats) -> bool:
    """Whether the rows form several large clusters, which shows as a low Mardia's kurtosis."""
    n, rows = whitened.shape
    squares = (whitened * whitened).sum(axis=0)
    kurtosis = (squares * squares).mean() / squares.mean() ** 2 * n * n
    return bool(kurtosis < n * (n + 2) * (rows - 1) / (rows + 1) - 3 * math.sqrt(8 * n * (n + 2) / rows))


def _best_split(whitened: Floats, most: int) -> Bools:
    """A mask of the likeliest clump. A clump skews the rows, so the directions of greatest skew are tried."""
    rows = whitened.shape[1]
    along = whitened[:, :: 1 + rows // STARTS].T @ whitened
    for _ in range(STEPS):
        directions = (np.maximum(along, 0) ** 2) @ whitened.T
        along = directions / np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), math.ulp(1)) @ whitened
    counts = np.arange(LEAST_ROWS, most + 1)
    sums = np.sort(along, axis=1)[:, ::-1].cumsum(axis=1)[:, counts - 1]
    gains = _gain(counts / rows, sums * sums / (counts * (rows - counts)))
    start, size = np.unravel_index(gains.round(9).argmax(), gains.shape)
    inside = np.zeros(rows, bool)
    inside[along[start].argsort()[-counts[size] :]] = True
    return inside


def _gain(share: Floats, between: Floats) -> Floats:
    """The log-likelihood per row that two normals add to one, where that part of the variance lies `between` them."""
    return share * np.log(share) + (1 - share) * np.log(1 - share) - np.log(np.maximum(1 - between, math.ulp(1))) / 2


def _stands_apart(along: Floats, inside: Bools, n: int) -> bool:
    """Whether two normals explain the rows better than one by more than chance, and a valley lies between them."""
    rows, share = len(along), np.asarray(inside.mean())
    between = share / (1 - share) * (along[inside].mean() - along.mean()) ** 2 / along.var()
    if rows * _gain(share, between) < n + math.log(rows):
        return False
    # A skewed class passes that test too, but its tail only ever thins out.
    middle = float(np.median(along[inside]))
    peak, valley = (np.count_nonzero(abs(along - at) < middle / 5) for at in (middle, 0.6 * middle))
    core = along[~inside] - along[~inside].mean()
    skewed = (core**3).mean() > SKEWED * core.std() ** 3
    return bool(peak > (3 * valley + LEAST_ROWS if skewed else valley))
