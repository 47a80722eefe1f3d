"""A radial basis network: weighted sums of bumps that sit on stored centres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.blocks import row_blocks
from algorithms.models.model import Model
from algorithms.models.warps import Warp, warped

FAR = 1000.0  # widths, at which a bump is zero; farther, a squared distance could overflow


@dataclass(frozen=True, eq=False)
class Scaling:
    """z_j = scales_j × (warps_j(x_j) − centre_j). A scale is one over the width of the bumps in that feature."""

    warps: tuple[Warp | None, ...]
    centre: Floats
    scales: Floats

    def __call__(self, points: Floats) -> Floats:
        """Features × rows in, rows × features out."""
        return ((warped(points, self.warps) if any(self.warps) else points).T - self.centre) * self.scales


@dataclass(frozen=True, eq=False)
class RadialNetwork(Model):
    """Output k is offsets_k + Σ_m weights_km × bump(‖z − centres_m‖)."""

    scaling: Scaling
    centres: Floats  # centres × features, scaled
    weights: Floats  # outputs × centres
    offsets: Floats  # outputs

    def bumps(self, points: Floats) -> Floats:
        """Rows × centres."""
        return bumps(distances(self.scaling(points).clip(-FAR, FAR), self.centres))

    def log_densities(self, points: Floats) -> Floats:
        outputs = np.empty((len(self.offsets), points.shape[1]))
        z = self.scaling(points).clip(-FAR, FAR)
        for block in row_blocks(len(z), 4 * len(self.centres), least=32):  # several passes, so within the cache
            outputs[:, block] = self.weights @ bumps(distances(z[block], self.centres)).T
        return outputs + self.offsets[:, None]

    def predict(self, points: Floats) -> Floats:
        """The only output of a regression."""
        values: Floats = self.log_densities(points)[0]
        return values

    @property
    def size(self) -> int:
        return self.centres.size + self.weights.size + self.offsets.size + 2 * len(self.scaling.scales)


def distances(z: Floats, centres: Floats) -> Floats:
    """Rows × centres, from one matrix product. It loses digits only near zero, where a bump is flat."""
    squares = z @ (-2 * centres.T)
    squares += np.vecdot(z, z)[:, None]
    squares += np.vecdot(centres, centres)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def bumps(r: Floats) -> Floats:
    """(1 + r) e^−r, Matérn's function of order 3/2. Real curves have more corners than a Gaussian bump can follow."""
    values = np.exp(-r)
    values *= 1 + r
    return values
