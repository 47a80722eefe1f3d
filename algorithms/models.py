"""The forms that a fitted classifier takes. Each gives log-densities (classes × rows) for `points`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from algorithms.arrays import Floats, Ints
from algorithms.blocks import is_by_column, spans_of
from algorithms.densities.gaussian import Normals
from algorithms.lazy import lazy

MOST_CANCELLED = 1e3  # terms of this size leave a score right to about 1e-13


class Model(Protocol):
    def log_densities(self, points: Floats) -> Floats:
        """Features × rows in, classes × rows out, up to a constant per row. Leaves `points` alone."""

    @property
    def size(self) -> int:
        """How many numbers the model stores."""


@dataclass(frozen=True, eq=False)
class Linear:
    """w_k · (x − centre) + b_k. Measuring from a centre keeps the digits of a column with a large offset."""

    centre: Floats  # features
    weights: Floats  # classes × features
    offsets: Floats  # classes

    def log_densities(self, points: Floats) -> Floats:
        offsets = self._plain_offsets
        if offsets is None:
            points, offsets = points - self.centre[:, None], self.offsets
        # BLAS is twice as fast when both matrices are laid out the same way.
        scores = (points.T @ self.weights.T.copy()).T if is_by_column(points) else self.weights @ points
        return np.add(scores, offsets[:, None], order="C")

    @lazy
    def _plain_offsets(self) -> Floats | None:
        """b_k − w_k · centre, which saves a pass over the rows, unless it would cost digits that matter."""
        is_safe = (np.abs(self.weights) @ np.abs(self.centre)).max() < MOST_CANCELLED
        return self.offsets - self.weights @ self.centre if is_safe else None

    @property
    def size(self) -> int:
        return self.centre.size + self.weights.size + self.offsets.size


@dataclass(frozen=True, eq=False)
class Mixtures:
    """p_k(x) = Σ_j w_j N(x; μ_j, Σ_j) over the components of class k."""

    components: Normals  # those of class 0, then those of class 1, and so on
    weights: Floats  # per component; they sum to one within each class
    counts: tuple[int, ...]  # components per class

    @property
    def owners(self) -> Ints:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def log_densities(self, points: Floats) -> Floats:
        densities = np.empty((len(self.counts), points.shape[1]))
        for k, own in enumerate(spans_of(self.counts)):
            terms = self.components[own].log_densities(points)
            terms += np.log(self.weights[own, None])
            densities[k] = log_sum_exp(terms)
        return densities

    @property
    def size(self) -> int:
        return self.components.size + self.weights.size


def log_sum_exp(terms: Floats) -> Floats:
    """ln Σ exp down each column, which overwrites `terms`. SciPy's is several times slower."""
    peaks = terms.max(axis=0)
    peaks[np.isneginf(peaks)] = 0
    terms -= peaks
    with np.errstate(divide="ignore"):
        total: Floats = np.log(np.exp(terms, out=terms).sum(axis=0)) + peaks
    return total
