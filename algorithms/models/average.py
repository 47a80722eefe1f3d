"""The average of several models' posteriors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.models.model import Model


@dataclass(frozen=True, eq=False)
class Member:
    """One of the models that are averaged."""

    columns: tuple[int, ...]  # the features that it reads
    model: Model


@dataclass(frozen=True, eq=False)
class Average(Model):
    """The posteriors are taken under `weights`, which are then divided out again to leave densities."""

    members: tuple[Member, ...]
    weights: Floats  # per class

    def log_densities(self, points: Floats) -> Floats:
        return averaged([each.model.log_densities(points[list(each.columns)]) for each in self.members], self.weights)

    @property
    def has_marginals(self) -> bool:
        return all(each.model.has_marginals for each in self.members)

    def marginal_log_densities(self, points: Floats) -> Floats:
        parts = [each.model.marginal_log_densities(points[list(each.columns)]) for each in self.members]
        return averaged(parts, self.weights)

    @property
    def size(self) -> int:
        return self.weights.size + sum(each.model.size for each in self.members)


@np.errstate(invalid="ignore", divide="ignore")
def averaged(log_densities: Sequence[Floats], weights: Floats) -> Floats:
    """One set of log-densities (classes × rows) from several. One that gives a row no density has no say on it."""
    total = np.zeros(log_densities[0].shape)
    for own in log_densities:
        shares = np.exp(own - own.max(axis=0))
        total += np.fmax(shares / (weights @ shares), 0)  # NaN counts as 0
    return np.log(total)
