"""The normal log-density, for the plug-in rules, mixtures, the novelty guard, generators and plots."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import along_rows, row_blocks
from algorithms.base.lazy import lazy
from algorithms.models.model import Model

BRIEF_INVERSE = 1000  # rows of a triangle that takes some 10 ms to invert
BAND = 64  # rows of a large factor that are multiplied at once, so as to skip most of its zeros


@dataclass(frozen=True, eq=False)
class Normals(Model):
    """Several normal densities. With one for each class, this is the model of a quadric rule."""

    centres: Floats  # densities × features
    # Lower-triangular W with WᵀW = Σ⁻¹: densities × features × features. For diagonal Σ, densities × features.
    factors: Floats

    propagates_lapses = True

    @staticmethod
    def of(centres: Floats, covariances: Floats) -> Normals:
        """From positive-definite covariances, or from rows of variances."""
        if covariances.ndim == 2:
            return Normals(centres, 1 / np.sqrt(covariances))
        if len(covariances) > 2 * covariances.shape[1]:  # many small ones are faster in one call
            return Normals(centres, np.linalg.inv(np.linalg.cholesky(covariances)) * np.tri(covariances.shape[1]))
        factors = [whitening(covariance) for covariance in covariances]
        if any(factor is None for factor in factors):
            raise np.linalg.LinAlgError("a covariance is not positive definite")
        return Normals(centres, np.array(factors))

    @staticmethod
    def alike(centres: Floats, factor: Floats) -> Normals:
        """With one covariance for all."""
        return Normals(centres, np.broadcast_to(factor, (len(centres), *factor.shape)))

    def __len__(self) -> int:
        return len(self.centres)

    def __getitem__(self, which: slice | Ints) -> Normals:
        return Normals(self.centres[which], self.factors[which])

    @property
    def is_diagonal(self) -> bool:
        return self.factors.ndim == 2

    @property
    def size(self) -> int:
        count, n = self.centres.shape
        return int(count * (n + (n if self.is_diagonal else n * (n + 1) // 2)))

    @lazy
    def log_determinants(self) -> Floats:
        """ln|W|, which is −½ ln|Σ|."""
        diagonals = self.factors if self.is_diagonal else self.factors.diagonal(axis1=1, axis2=2)
        logarithms: Floats = np.log(diagonals).sum(axis=1)
        return logarithms

    @lazy
    def log_peaks(self) -> Floats:
        """The log-density at each centre: ln|W| − (n/2) ln 2π."""
        peaks: Floats = self.log_determinants - 0.5 * self.centres.shape[1] * math.log(2 * math.pi)
        return peaks

    @lazy
    def roots(self) -> Floats:
        """Lower-triangular L with LLᵀ = Σ, for drawing samples and ellipses."""
        if self.is_diagonal:
            return np.eye(self.centres.shape[1]) / self.factors[:, None, :]
        if self.centres.shape[1] <= BAND:
            # The guard's are this small, so applying a rule does not wait for SciPy. The transpose needs no pivots.
            return np.ascontiguousarray(np.linalg.inv(self.factors.mT).mT)
        return np.array([lower_inverse(factor) for factor in self.factors])

    def halves(self, weights: Floats) -> Floats:
        """For each density, H = A W⁻¹ for these directions A (directions × features), so that HHᵀ = AΣAᵀ."""
        if self.is_diagonal:
            return weights / self.factors[:, None, :]
        if self.centres.shape[1] <= BAND:
            return weights @ self.roots
        solve = scipy.linalg.solve_triangular  # a few directions need no inverse
        return np.array([solve(factor.T, weights.T, check_finite=False).T for factor in self.factors])

    @property
    def covariances(self) -> Floats:
        """Densities × features × features, whatever the form."""
        roots = self.roots
        return roots * roots if self.is_diagonal else roots @ roots.mT

    @property
    def sigmas(self) -> Floats:
        """Each feature's standard deviation: densities × features."""
        return 1 / self.factors if self.is_diagonal else np.sqrt(np.vecdot(self.roots, self.roots))

    def whitened(self, j: int, points: Floats) -> Floats:
        """W (x − μ) for density j. Subtracting first keeps the digits that expanding the square would lose."""
        offsets: Floats = points - self.centres[j, :, None]
        if self.is_diagonal:
            offsets *= self.factors[j, :, None]
            return offsets
        factor, whitened = self.factors[j], np.empty(offsets.shape)
        for start in range(0, len(factor), BAND):
            end = start + BAND
            np.matmul(factor[start:end, :end], offsets[:end], out=whitened[start:end])
        return whitened

    def squared_distance(self, j: int, points: Floats) -> Floats:
        if self.is_diagonal:
            offsets = points - self.centres[j, :, None]
            squares: Floats = np.square(self.factors[j]) @ np.square(offsets, out=offsets)
        else:
            whitened = self.whitened(j, points)
            squares = np.einsum("ij,ij->j", whitened, whitened)
        return squares

    def squared_distances(self, points: Floats) -> Floats:
        if len(self) > 1:
            points = along_rows(points)
        distances = np.empty((len(self), points.shape[1]))
        for j in range(len(self)):
            distances[j] = self.squared_distance(j, points)
        return distances

    def log_densities(self, points: Floats) -> Floats:
        densities = self.squared_distances(points)
        densities *= -0.5
        densities += self.log_peaks[:, None]
        return densities

    @property
    def has_marginals(self) -> bool:
        return True

    def marginal_log_densities(self, points: Floats) -> Floats:
        squares, log_determinants = self.marginal_distances(points)
        return log_determinants - 0.5 * squares

    def marginal_distances(self, points: Floats) -> tuple[Floats, Floats]:
        """Squared distances and −½ ln|Σ| over each row's finite values. Both are densities × rows."""
        squares, log_determinants = np.empty((2, len(self), points.shape[1]))
        for j, (whitened, own) in enumerate(self.marginal_offsets(points)):
            squares[j], log_determinants[j] = np.square(whitened).sum(axis=0), own
        return squares, log_determinants

    def marginal_offsets(self, points: Floats) -> Iterator[tuple[Floats, Floats]]:
        """For each density, W (x − μ) with every absent value at its likeliest, and −½ ln|Σ| over the others.

        With the precision Λ = WᵀW and the absent features a, the distance is the least that any values of those give,
        and the determinant loses that of Λ_aa. So the work for a row grows only with the number of its gaps.
        """
        absent = ~np.isfinite(points)
        groups = [] if self.is_diagonal else list(_by_count(absent))
        for centre, factor, whole in zip(self.centres, self.factors, self.log_determinants, strict=True):
            scales = factor if self.is_diagonal else np.linalg.norm(factor, axis=0)  # units drop out
            offsets = np.where(absent, 0, points - centre[:, None]) * scales[:, None]
            log_determinants = whole - np.log(scales) @ absent
            if not self.is_diagonal:
                root = factor / scales
                precision = root.T @ root
                pulls = precision @ offsets
                for rows, gaps in groups:
                    among = precision[gaps[:, :, None], gaps[:, None, :]]
                    offsets[gaps, rows] = -np.linalg.solve(among, pulls[gaps, rows, None])[:, :, 0]
                    log_determinants[rows[:, 0]] -= 0.5 * np.linalg.slogdet(among).logabsdet
                offsets = root @ offsets
            yield offsets, log_determinants


def whitening(covariance: Floats) -> Floats | None:
    """The inverse Cholesky factor, or None if there is none. Cholesky's accuracy does not depend on units."""
    if len(covariance) <= BRIEF_INVERSE:  # SciPy's has less overhead, but holds the interpreter
        root, failed = scipy.linalg.lapack.dpotrf(covariance.T)
        return None if failed else lower_inverse(root.T)
    try:
        return lower_inverse(np.linalg.cholesky(covariance))
    except np.linalg.LinAlgError:
        return None


def lower_inverse(triangle: Floats) -> Floats:
    """A large one goes by halves: SciPy holds the interpreter while it works, and a matrix product does not."""
    inverse: Floats
    if len(triangle) <= BRIEF_INVERSE:
        inverse = scipy.linalg.lapack.dtrtri(triangle.T)[0].T
    else:
        half, inverse = len(triangle) // 2, np.zeros(triangle.shape)
        first, second = slice(half), slice(half, None)
        for part in (first, second):
            inverse[part, part] = lower_inverse(triangle[part, part])
        inverse[second, first] = -inverse[second, second] @ (triangle[second, first] @ inverse[first, first])
    return inverse


def _by_count(absent: Bools) -> Iterator[tuple[Ints, Ints]]:
    """Blocks of rows with equally many gaps: the rows as a column, and each one's absent features."""
    counts = absent.sum(axis=0)
    for count in np.unique(counts[counts > 0]).tolist():
        rows = np.flatnonzero(counts == count)
        for block in row_blocks(len(rows), count * count, least=1):
            yield rows[block, None], absent.T[rows[block]].nonzero()[1].reshape(-1, count)
