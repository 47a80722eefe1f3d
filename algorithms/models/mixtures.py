"""A weighted sum of normal densities for each class."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import spans_of
from algorithms.models.model import Model
from algorithms.models.normals import Normals


@dataclass(frozen=True, eq=False)
class Mixtures(Model):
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
    def has_marginals(self) -> bool:
        return True

    def marginal_log_densities(self, points: Floats) -> Floats:
        terms = self.components.marginal_log_densities(points) + np.log(self.weights)[:, None]
        return np.array([log_sum_exp(terms[own]) for own in spans_of(self.counts)])

    @property
    def size(self) -> int:
        return self.components.size + self.weights.size


def log_sum_exp(terms: Floats) -> Floats:
    """ln Σ exp down each column, which overwrites `terms`. SciPy's is several times slower."""
    peaks = terms.max(axis=0)
    terms -= np.where(peaks == -np.inf, 0, peaks)
    np.maximum(terms, -700, out=terms)  # `exp` is ten times slower where it underflows
    total: Floats = np.log(np.exp(terms, out=terms).sum(axis=0)) + peaks
    return total
