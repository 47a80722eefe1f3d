"""The forms that a fitted classifier takes. Each gives log-densities (classes × rows) for `points`."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from algorithms.arrays import Floats, Ints
from algorithms.densities.gaussian import Normals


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
        scores = self.weights @ (points - self.centre[:, None])
        scores += self.offsets[:, None]
        return scores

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
        for k, (start, end) in enumerate(itertools.pairwise([0, *itertools.accumulate(self.counts)])):
            terms = self.components[start:end].log_densities(points)
            terms += np.log(self.weights[start:end, None])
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
