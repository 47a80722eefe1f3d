"""Forward selection from moments alone. Each step adds the feature that says most, given those before it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.blocks import row_blocks
from algorithms.models.covariance import pooled_variances
from algorithms.rules.census import Census
from algorithms.sampling.moments import Moments

BORROWED_ROWS = 10  # the pooled covariance counts for this many rows of each class
RESOLUTION = 1e-10  # of a variance: what is left below this is rounding
RIDGE = 0.002  # of each pooled variance, so that a copy of a chosen feature has nothing to add


@dataclass(frozen=True, eq=False)
class ForwardSelection:
    """The order in which forward selection adds features, and the normal densities along the way."""

    order: list[int]
    supported: int  # how many of the first steps gained more than chance would
    means: Floats  # classes × steps; infinite for a class with no rows
    roots: Floats  # Cholesky factors of the covariances in that order: one for each class, or one for all

    @staticmethod
    def of(
        moments: Moments, design_effects: Floats, steps: int, census: Census | None = None, *, curved: bool
    ) -> ForwardSelection:
        """Select `steps` features. If `curved`, each class has its own covariance, so two-sided faults count.

        A feature's gain is ℓ ln(its residual variance over all rows) − Σ_k ℓ_k ln(its residual variance in class k).
        That is a likelihood ratio: for a useless feature it follows χ² times its design effect.
        """
        counts, (covariances, sizes) = moments.counts, _covariances(moments, curved=curved)
        n = covariances.shape[1]
        # A step adds a mean to each class and, if curved, a variance and a slope on each earlier feature.
        others = max(int(np.count_nonzero(counts)) - 1, 1)
        freedoms = others * (np.arange(2.0, steps + 2) if curved else np.ones(steps))
        design_effects = design_effects * census.inflation if census else design_effects
        bars = np.outer(_bar(freedoms, n), design_effects) - (census.side_gains if census else 0)
        promises = None
        if curved:
            pair_bars = _bar(np.array(5.0 * others), n**2 // 2) * design_effects
            promises = _pair_gains(covariances, sizes)
            promises -= np.maximum.outer(pair_bars, pair_bars)
        order, gains, roots = _pivoted(covariances, sizes, bars, promises)
        means = np.where(counts[:, None] > 0, moments.means[:, order], np.inf)
        return ForwardSelection(order, int(np.cumprod(gains > 0).sum()), means, roots[:-1])

    @np.errstate(invalid="ignore")
    def log_densities(self, points: Floats, sizes: list[int]) -> Floats:
        """Log-densities on the finite values among the first `sizes` features, sizes × classes × rows."""
        known = np.isfinite(self.means[:, 0])
        sigmas = self.roots.diagonal(axis1=1, axis2=2)
        offsets = points[self.order] - np.where(known[:, None], self.means, self.means[known][0])[:, :, None]
        z = np.linalg.inv(self.roots / sigmas[:, :, None]) @ (offsets / sigmas[:, :, None])
        terms = -0.5 * z * z - np.log(sigmas)[:, :, None]
        rows = np.flatnonzero(~np.isfinite(offsets[0]).all(axis=0))
        for block in row_blocks(len(rows), self.means.size * len(self.order) // 8, least=1):
            terms[:, :, rows[block]] = self._marginal_terms(offsets[:, :, rows[block]] / sigmas[:, :, None], sigmas)
        densities: Floats = (np.arange(len(self.order)) < np.array(sizes)[:, None]) @ terms
        densities[~known] = -np.inf
        return densities.swapaxes(0, 1)

    def _marginal_terms(self, offsets: Floats, sigmas: Floats) -> Floats:
        """Each step's term for rows with gaps. A missing feature is cut loose from the others, and so adds nothing."""
        present, roots = np.isfinite(offsets[0]).T, self.roots / sigmas[:, :, None]
        packed = np.packbits(present, axis=1)
        _, firsts, kinds = np.unique(packed, axis=0, return_index=True, return_inverse=True)
        pairs = present[firsts, :, None] & present[firsts, None, :]
        own = np.linalg.cholesky(np.where(pairs, (roots @ roots.mT)[:, None], np.eye(len(self.order))))
        z = np.matvec(np.linalg.inv(own)[:, kinds], np.where(present, offsets.mT, 0))
        scales = own.diagonal(axis1=2, axis2=3)[:, kinds] * sigmas[:, None]
        terms: Floats = (-0.5 * z * z - present * np.log(scales)).mT
        return terms


def _covariances(moments: Moments, *, curved: bool) -> tuple[Floats, Floats]:
    """The covariance within each class, or within all, and last that of all rows; and each one's weight in a gain."""
    counts, pooled = moments.counts, moments.pooled(unbiased=False)
    sizes = counts if curved else np.array([moments.rows])
    covariances = np.empty((len(sizes) + 1, *pooled.shape))  # filled in place, since wide tables make it large
    own, total = covariances[:-1], covariances[-1]
    if curved:
        np.add(moments.scatter, BORROWED_ROWS * pooled, out=own)
        own /= (counts + BORROWED_ROWS)[:, None, None]
    else:
        own[0] = pooled
    offsets = moments.means - moments.centre
    np.matmul(offsets.T * (counts / moments.rows), offsets, out=total)
    total += np.tensordot(sizes / moments.rows, own, 1) if curved else pooled
    ridge = (1 + RIDGE) * pooled_variances(moments, unbiased=False) - pooled.diagonal()
    np.einsum("kii->ki", covariances)[:] += ridge
    return covariances, np.append(-sizes, moments.rows)


def _bar(freedoms: Floats, rivals: int) -> Floats:
    """A critical value for the largest of `rivals` χ² values, by Laurent and Massart's bound."""
    luck = math.log(rivals + 1)
    bars: Floats = freedoms + 2 * np.sqrt(freedoms * luck) + 2 * luck
    return bars


def _pair_gains(covariances: Floats, sizes: Floats) -> Floats:
    """The gain of each two features from their correlation alone, as when a fault breaks a relation between them."""
    scales = covariances.diagonal(axis1=1, axis2=2) ** -0.5
    free = covariances * scales[:, :, None]
    free *= scales[:, None, :]
    np.maximum(np.subtract(1, np.square(free, out=free), out=free), RESOLUTION, out=free)
    np.einsum("kii->ki", free)[:] = 1
    return np.tensordot(sizes, np.log(free, out=free), 1)


def _pivoted(
    covariances: Floats, sizes: Floats, bars: Floats, promises: Floats | None
) -> tuple[list[int], Floats, Floats]:
    """Pivoted Cholesky of all the matrices at once. Returns the order, each step's margin, and the factors.

    Each step takes the column whose gain exceeds its critical value (`bars`) by most. If none does, it takes one of a
    pair that does so together (`promises`).
    """
    left = whole = covariances.diagonal(axis1=1, axis2=2)
    columns = np.zeros((len(covariances), *bars.shape))
    order: list[int] = []
    cleared = np.empty(len(bars))
    for step, bar in enumerate(bars):
        gains = sizes @ np.log(left) - bar
        gains[order] = -np.inf
        j = int(gains.argmax())
        cleared[step] = gains[j]
        # Promises take no account of features already chosen, so after the first step they are a last resort.
        if promises is not None and (gains[j] <= 0 or not step):
            promises[order] = promises[:, order] = -np.inf
            pair = divmod(int(promises.argmax()), len(gains))
            if promises[pair] > 2 * max(gains[j], 0):
                j, cleared[step] = max(pair, key=gains.__getitem__), promises[pair]
            elif promises[pair] <= 0:
                promises = None
        order.append(j)
        column = covariances[:, j] - np.vecmat(columns[:, :step, j], columns[:, :step])
        columns[:, step] = column = column / np.sqrt(left[:, j, None])
        left = np.maximum(left - column * column, RESOLUTION * whole)
    return order, cleared, np.tril(columns[:, :, order].mT)


def relevance(moments: Moments, weights: Floats) -> Floats:
    """Each feature's gain on its own, from diagonal moments."""
    shares = weights * (moments.counts > 0)
    shares /= shares.sum()
    own = (moments.scatter + BORROWED_ROWS * pooled_variances(moments)) / (moments.counts + BORROWED_ROWS)[:, None]
    offsets = moments.means - moments.centre
    gains: Floats = np.log(shares @ (own + (offsets - shares @ offsets) ** 2)) - shares @ np.log(own)
    return np.maximum(gains, 0)
