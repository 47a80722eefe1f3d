"""Directions worth looking along: between the class centres, Fisher's canonical axes, principal axes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.models.covariance import pooled_covariance
from algorithms.models.line import Direction
from algorithms.sampling.sample import Sample


@dataclass(frozen=True, eq=False)
class Axes:
    """Axes in order of merit. Along each, the rarest class lies on the high side."""

    centre: Floats
    weights: Floats  # axes × features, per unit of each feature
    shares: Floats  # of the separation, or for principal axes of the variance

    def direction(self, index: int) -> Direction:
        return Direction(self.centre, self.weights[index])


def canonical_axes(sample: Sample) -> Axes:
    """S_b v = λ S_w v, scaled to unit spread within the classes.

    With two classes one axis holds all the separation. The next ones show where the classes' spreads differ.
    """
    factor = pooled_covariance(sample.moments, sample.features).factor
    return _separating_axes(sample, factor)


def centre_axes(sample: Sample, standardize: bool = True) -> Axes:
    """Unit axes, the first along the line between the class centres (or nearest to them all)."""
    return _separating_axes(sample, np.diag(_inverse_units(sample, standardize)))


def principal_axes(sample: Sample, standardize: bool = True) -> Axes:
    inverse_units = _inverse_units(sample, standardize)
    spreads, axes = np.linalg.eigh(sample.moments.total() * inverse_units * inverse_units[:, None])
    spreads = np.maximum(spreads[::-1], 0)
    return _oriented(sample, axes.T[::-1] * inverse_units, spreads / spreads.sum())


def _separating_axes(sample: Sample, scaling: Floats) -> Axes:
    moments = sample.moments
    centres = ((moments.means - moments.centre) * np.sqrt(moments.counts)[:, None]) @ scaling.T
    _, strengths, axes = np.linalg.svd(centres)
    rank = min(len(sample.classes) - 1, len(axes))
    shares = np.zeros(len(axes))
    shares[:rank] = strengths[:rank] ** 2 / ((strengths**2).sum() or 1)
    if rank == 1 < len(axes):
        rest = axes[1:] @ scaling
        first, second = moments.covariances()[:2]
        differences, turns = np.linalg.eigh(rest @ (first - second) @ rest.T)
        axes[1:] = turns.T[np.argsort(-abs(differences))] @ axes[1:]
    return _oriented(sample, axes @ scaling, shares)


def _inverse_units(sample: Sample, standardize: bool) -> Floats:
    variances = sample.diagonal_moments.total()
    return 1 / np.sqrt(np.where(variances > 0, variances, 1)) if standardize else np.ones(len(variances))


def _oriented(sample: Sample, weights: Floats, shares: Floats) -> Axes:
    moments = sample.moments
    rarest = np.lexsort((-sample.appearance, moments.counts))[0]
    low_side = weights @ (moments.means[rarest] - moments.centre) < 0
    return Axes(moments.centre, np.where(low_side[:, None], -weights, weights), shares)
