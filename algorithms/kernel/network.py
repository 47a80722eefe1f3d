"""The centres and weights of a radial basis network, by regularised least squares."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import scipy
from msgspec import Meta

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted
from algorithms.base.traces import Chart
from algorithms.kernel.widths import DIGITS, Widths
from algorithms.models.radial import RadialNetwork, bumps, distances
from algorithms.sampling.smoothers import RidgeFolds

RIDGES = Chart("Choice of penalty", "ridge penalty", "held-out squared error", log_x=True)
MOST_CENTRES = 1000
CANDIDATES = 1.5  # rows for each centre allowed
UNEXPLAINED = 0.1  # of the noise: once no row's bump is newer than this, more centres add nothing
STIFFER = 8.0  # the step by which the penalty rises while held-out rows gain from it
BRIEF_ROWS = 512

Centres = Annotated[
    int,
    Meta(
        ge=2,
        le=2 * MOST_CENTRES,
        title="Most centres",
        description="Fewer make a smaller rule, which follows less detail. It stops sooner if more add nothing.",
    ),
]


@dataclass(frozen=True, eq=False)
class NetworkFit:
    """A network, and what it gave for each training row without that row's fold."""

    network: RadialNetwork
    residuals: Floats  # rows × outputs
    remoteness: Floats  # 1 − the highest bump of a centre from another fold
    whitening: Floats  # takes bumps to coordinates in which the penalty is a plain sum of squares
    ridge: float
    error: float  # the weighted mean square of `residuals`

    def refitted(self, points: Floats, outputs: Floats, says: Floats, monitor: Monitor) -> RadialNetwork:
        """The same centres and penalty, with weights from any number of rows."""
        network, size = self.network, len(self.whitening)
        products, sums = np.zeros((size, size)), np.zeros((size, outputs.shape[1]))

        def part(block: slice) -> tuple[Floats, Floats]:
            values = network.bumps(points[:, block]) * np.sqrt(says[block, None])
            return values.T @ values, values.T @ ((outputs[block] - network.offsets) * np.sqrt(says[block, None]))

        blocks = row_blocks(len(outputs), size, least=2000)
        for start in range(0, len(blocks), 4):
            for more_products, more_sums in parallel_map(part, blocks[start : start + 4], monitor):
                products += more_products
                sums += more_sums
        normal = self.whitening @ products @ self.whitening.T + self.ridge * np.eye(size)
        return replace(network, weights=np.linalg.solve(normal, self.whitening @ sums).T @ self.whitening)


def fit_network(
    points: Floats, outputs: Floats, says: Floats, of_row: Ints, widths: Widths, most_centres: int, monitor: Monitor
) -> NetworkFit:
    """`points` (features × rows) has the features of `widths`. Each row has `outputs`, a weight, and a fold."""
    z, offsets = widths.scaling(points).round(DIGITS), says @ outputs / says.sum()
    chosen, whitening = _centres(z, widths.noise, most_centres)
    values, roots = bumps(distances(z, z[chosen])), np.sqrt(says)[:, None]
    remoteness = 1 - values.max(axis=1, initial=0, where=of_row[:, None] != of_row[chosen])
    monitor.check()
    basis, triangle = values * roots, np.asfortranarray(whitening)
    for start in range(0, len(basis), BRIEF_ROWS):  # SciPy holds the interpreter while it works
        rows = slice(start, start + BRIEF_ROWS)
        basis[rows] = scipy.linalg.blas.dtrmm(1.0, triangle, basis[rows].T, lower=1, overwrite_b=True).T
    ridges = RidgeFolds(basis, (outputs - offsets) * roots, of_row)
    best, least, ridge, series = None, math.inf, widths.noise, counted(len(chosen), "centre")
    while True:
        residuals = ridges.residuals(ridge, monitor)
        error = float(np.mean(residuals * residuals))
        monitor.journal.point(RIDGES, series, ridge, error)
        if best and not error < 0.995 * least:
            break
        best, least, ridge = (ridge, residuals), error, STIFFER * ridge
    ridge, residuals = best
    monitor.journal.choose(RIDGES, series, ridge)
    network = RadialNetwork(widths.scaling, z[chosen], ridges.weights(ridge).T @ whitening, offsets)
    return NetworkFit(network, residuals / roots, remoteness, whitening, ridge, least)


def _centres(z: Floats, noise: float, most: int) -> tuple[Ints, Floats]:
    """Rows for centres, each the one least like those before it, and the inverse Cholesky factor of their bumps."""
    rows = np.unique(np.linspace(0, len(z) - 1, min(len(z), int(CANDIDATES * most))).astype(np.intp))
    products = bumps(distances(z[rows], z[rows]))
    np.fill_diagonal(products, 1 + 1e-8 * np.linspace(2, 1, len(rows)))  # of equals, the first
    root, order, rank, _ = scipy.linalg.lapack.dpstrf(products, tol=max(UNEXPLAINED * min(noise, 0.1), 1e-6), lower=1)
    rank = min(rank, most)
    return rows[order[:rank] - 1], scipy.linalg.lapack.dtrtri(np.tril(root[:rank, :rank]), lower=1)[0]
