"""Normal densities from fewer rows than features.

The covariances are those that `covariance.py` repairs such rows to. Each is a diagonal plus a sum over the rows, so it
is never formed, and its whitening takes features² × rows steps in place of features³.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.models.covariance import (
    borrowed_share,
    borrowing_note,
    oracle_shrinkage,
    pooled_variances,
    repair_notes,
)
from algorithms.models.normals import Normals, whitening
from algorithms.sampling.moments import Moments
from algorithms.sampling.sample import MOST_COVARIANCES, Sample

LEAST_FEATURES = 400  # and twice the rows; with fewer, the plain way is as quick
STEP = 128  # features that are whitened at once


def is_wide(sample: Sample) -> bool:
    n = len(sample.features)
    fits_memory = len(sample.classes) * n * n <= MOST_COVARIANCES
    return n >= max(LEAST_FEATURES, 2 * len(sample)) and fits_memory and not sample.is_streamed


@dataclass(frozen=True, eq=False)
class WideRows:
    """The pooled covariance as diag(`diagonal`) + `weight` × Σ d dᵀ, over each row's offset d from its class's mean."""

    moments: Moments  # diagonal
    offsets: Floats  # features × rows
    y: Ints
    unbiased: bool
    added: Floats  # the variances assumed where no class varies
    diagonal: Floats
    weight: float
    notes: tuple[str, ...]

    @staticmethod
    def of(sample: Sample, unbiased: bool) -> WideRows:
        moments = sample.diagonal_moments
        offsets, variances = sample.points() - moments.means[sample.y].T, pooled_variances(moments, unbiased)
        added, divisor = (
            variances - moments.pooled(unbiased),
            max(moments.pooled_freedom if unbiased else len(sample), 1),
        )
        scaled = offsets / np.sqrt(variances * divisor)[:, None]
        # The correlations' squares add up to those of the rows' products, which are far fewer.
        squares = float(np.square(scaled.T @ scaled).sum() + np.count_nonzero(added))
        shrinkage = oracle_shrinkage(len(variances), squares, moments.pooled_freedom)
        diagonal, notes = (1 - shrinkage) * added + shrinkage * variances, repair_notes(moments, sample.features, added)
        return WideRows(moments, offsets, sample.y, unbiased, added, diagonal, (1 - shrinkage) / divisor, notes)

    def pooled_factor(self) -> Floats:
        n = len(self.diagonal)
        return _whitening(self.diagonal, self.offsets * np.sqrt(self.weight), np.zeros((n, n)))

    def class_normals(self, classes: tuple[str, ...]) -> tuple[Normals, tuple[str, ...]]:
        n, counts = len(self.diagonal), self.moments.counts.tolist()
        factors = np.zeros((len(counts), n, n))
        for k, count in enumerate(counts):
            share = borrowed_share(count - 1, n)
            weights = share * self.weight + (self.y == k) * (1 - share) / max(count - self.unbiased, 1)
            weighed = self.offsets[:, weights > 0] * np.sqrt(weights[weights > 0])
            _whitening((1 - share) * self.added + share * self.diagonal, weighed, factors[k])
        notes = (borrowing_note(name, count, n) for name, count in zip(classes, counts, strict=True))
        return Normals(self.moments.means, factors), (*self.notes, *notes)


def _whitening(diagonal: Floats, rows: Floats, factor: Floats) -> Floats:
    """Fill the zeros of `factor` with the lower-triangular W for which WᵀW = (D + UUᵀ)⁻¹, where U is `rows`.

    Scaled by D, x = V z + noise. Each step takes from its features what those before them predict, as a Kalman filter
    does: P is the covariance of z so far, and the rest has the covariance I + V P Vᵀ.
    """
    scales = 1 / np.sqrt(diagonal)
    V = rows * scales[:, None]
    P, reading = np.eye(V.shape[1]), V * scales[:, None]
    for start in range(0, len(V), STEP):
        now = slice(start, start + STEP)
        shared = V[now] @ P
        own = whitening(np.eye(len(shared)) + shared @ V[now].T)
        assert own is not None
        gain = own @ shared
        factor[now, now] = own * scales[now]
        factor[now, :start] = -gain @ reading[:start].T
        P -= gain.T @ gain
    return factor
