"""The fitted form of Parzen windows: a kernel on every stored row."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import row_blocks, spans_of
from algorithms.base.lazy import lazy
from algorithms.models.mixtures import log_sum_exp
from algorithms.models.model import Model

Kernel = Literal["gaussian", "exponential", "epanechnikov", "quartic", "triangular", "rectangular"]
Distance = Literal["euclidean", "city-block"]

EDGE = 1 - 1e-9  # of a bounded window: a row on its rim is outside in any units, whatever the rounding
FAINT = 1e-280  # a sum of kernels below this may have lost digits to underflow
MANY_ROWS, MANY_TERMS = 5000, 100_000  # stored, and in a call: enough to repay loading Numba
FEW_ROWS = 200  # a search on fewer has no other need of Numba


@dataclass(frozen=True, eq=False)
class Parzen(Model):
    """Kernel density estimates of the classes.

    ln p_k(x) = ln Σ_i w_i K(ρ(z, z_i) / h_k) − n ln h_k over the rows of class k, where z = factor (x − centre).
    """

    centre: Floats  # features
    factor: Floats  # a multiplier for each feature, or a matrix, features × features
    rows: Floats  # z_i, stored rows × features: those of class 0, then those of class 1, and so on
    weights: Floats  # per stored row, above zero
    counts: tuple[int, ...]  # stored rows per class
    widths: Floats  # h_k, per class
    kernel: Kernel = "gaussian"
    distance: Distance = "euclidean"
    neighbours: int = 0  # if not 0, each h_k is raised to the distance of the next stored row after so many

    @property
    def size(self) -> int:
        return self.centre.size + self.factor.size + self.rows.size + self.weights.size + self.widths.size

    @lazy
    def spans(self) -> list[slice]:
        """Where each class lies in `rows`."""
        return spans_of(self.counts)

    def log_densities(self, points: Floats) -> Floats:
        z = scaled(points, self.centre, self.factor)
        if (self.kernel, self.distance, self.neighbours) != ("gaussian", "euclidean", 0):
            return self._in_logs(z)
        sums = np.array([self._gaussian_sums(k, z) for k in range(len(self.counts))])
        densities: Floats = np.log(np.maximum(sums, FAINT)) - z.shape[1] * np.log(self.widths)[:, None]
        if len(far := np.flatnonzero(~(sums > FAINT).all(axis=0))):
            densities[:, far] = self._in_logs(z[far])
        return densities

    @property
    def has_marginals(self) -> bool:
        return self.factor.ndim == 1

    def marginal_log_densities(self, points: Floats) -> Floats:
        z, densities = scaled(points, self.centre, self.factor), np.empty((len(self.counts), points.shape[1]))
        for block in self.blocks(len(z)):
            distances = partial_distances(z[block], self.rows, self.distance)
            densities[:, block] = self.log_densities_at(distances, np.isfinite(z[block]).sum(axis=1))
        return densities

    def distances(self, z: Floats) -> Floats:
        """ρ: rows of z × stored rows."""
        return _distances(z, self.rows, self.distance)

    def blocks(self, queries: int) -> list[slice]:
        """Blocks of query rows that are small enough for `log_densities_at`."""
        return row_blocks(queries, max(*self.counts, len(self.rows) // 8), least=1)

    def log_densities_at(self, distances: Floats, dimensions: Ints | None = None) -> Floats:
        """Log-densities (classes × queries) from `distances`. An infinite entry leaves that stored row out."""
        widths = self.widths[:, None]
        if self.neighbours:
            widths = np.maximum(widths, np.partition(distances, self.neighbours, axis=1)[:, self.neighbours])
        densities = np.empty((len(self.counts), len(distances)))
        for k, span in enumerate(self.spans):
            terms = log_kernel(self.kernel, distances[:, span] / widths[k, :, None])
            terms += self._log_weights[span]
            densities[k] = log_sum_exp(terms.T)
        densities -= (self.rows.shape[1] if dimensions is None else dimensions) * np.log(widths)
        return densities

    @lazy
    def _log_weights(self) -> Floats:
        return np.log(self.weights)

    def _in_logs(self, z: Floats) -> Floats:
        densities = np.empty((len(self.counts), len(z)))
        for block in self.blocks(len(z)):
            densities[:, block] = self.log_densities_at(self.distances(z[block]))
        return densities

    @lazy
    def _expansions(self) -> list[tuple[Floats, float, Floats]]:
        """For each class, the mean and unit in u = (z − mean) / unit, and columns of (u_i, log₂ w_i − ½|u_i|², 1)."""
        expansions = []
        for span, width in zip(self.spans, self.widths.tolist(), strict=True):
            rows, unit = self.rows[span], width * math.sqrt(math.log(2))  # powers of 2 are quicker than those of e
            mean = rows.sum(axis=0) / len(rows)
            u = (rows - mean) / unit
            stored: Floats = np.ones((len(mean) + 2, len(u)))
            stored[:-2], stored[-2] = u.T, np.log2(self.weights[span]) - 0.5 * np.vecdot(u, u)
            expansions.append((mean, unit, stored))
        return expansions

    def _gaussian_sums(self, k: int, z: Floats) -> Floats:
        """−½|u − u_i|² = u·u_i − ½|u_i|² − ½|u|², so one matrix product gives every exponent."""
        mean, unit, stored = self._expansions[k]
        u = (z - mean) / unit
        queries = np.ones((len(u), len(mean) + 2))
        queries[:, :-2], queries[:, -1] = u, -0.5 * np.vecdot(u, u)
        sums, powers_summed = np.zeros(len(z)), self._summing(len(z))
        for block in row_blocks(len(z), 2 * stored.shape[1], least=4):
            sums[block] = powers_summed(queries[block] @ stored)
        return sums

    def _summing(self, queries: int) -> Callable[[Floats], Floats]:
        if len(self.rows) <= MANY_ROWS or queries * len(self.rows) <= MANY_TERMS:
            return _powers_summed
        from algorithms.models import powers

        return powers.powers_summed


def _powers_summed(exponents: Floats) -> Floats:
    """Σ 2^t along each row, which overwrites `exponents`. `@` would hold up other threads."""
    sums: Floats = np.exp2(exponents, out=exponents).dot(np.ones(exponents.shape[1]))
    return sums


def _distances(z: Floats, rows: Floats, distance: Distance) -> Floats:
    metric: Literal["euclidean", "cityblock"] = "euclidean" if distance == "euclidean" else "cityblock"
    distances: Floats = scipy.spatial.distance.cdist(z, rows, metric)
    return distances


def partial_distances(z: Floats, rows: Floats, distance: Distance) -> Floats:
    """Rows of z × `rows`, over the coordinates in which the former are finite. Quickest if `rows` lie by column."""
    if len(rows) < FEW_ROWS and np.isfinite(z).all():
        return _distances(z, rows, distance)
    from algorithms.models.spacing import summed_gaps

    # Copies have the one layout that the loop is compiled for.
    sums = summed_gaps(np.array(z, order="C"), np.require(rows.T, requirements=["C", "W"]), distance == "euclidean")
    return np.sqrt(sums, out=sums) if distance == "euclidean" else sums


def scaled(points: Floats, centre: Floats, factor: Floats) -> Floats:
    """z = factor (x − centre), as rows × features, from points that are features × rows."""
    offsets = points.T - centre
    return np.ascontiguousarray(offsets * factor if factor.ndim == 1 else offsets @ factor.T)


def log_kernel(kernel: Kernel, u: Floats) -> Floats:
    """ln K(u), with K(0) = 1. It may overwrite `u`."""
    if kernel == "gaussian":
        u *= u
        u *= -0.5
        return u
    if kernel == "exponential":
        return np.negative(u, out=u)
    inside = u < EDGE
    logs = np.full(u.shape, -np.inf)
    near = u[inside]
    if kernel == "rectangular":
        logs[inside] = 0
    elif kernel == "triangular":
        logs[inside] = np.log1p(-near)
    else:
        logs[inside] = np.log1p(-near * near) * (2 if kernel == "quartic" else 1)
    return logs


def kernel_spread(kernel: Kernel, distance: Distance, n: int) -> float:
    """The standard deviation along one of n features of a window of width 1."""
    mean_square = {  # of the radius u, whose density is u^(n−1) K(u)
        "gaussian": n,
        "exponential": n * (n + 1),
        "epanechnikov": n / (n + 4),
        "quartic": n / (n + 6),
        "triangular": n * (n + 1) / ((n + 2) * (n + 3)),
        "rectangular": n / (n + 2),
    }[kernel]
    return math.sqrt(mean_square / (n if distance == "euclidean" else n * (n + 1) / 2))
