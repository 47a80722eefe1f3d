"""Classes with exact densities. Each kind turns standard normal noise into rows of those densities."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from algorithms.base.arrays import Floats, Ints
from algorithms.models.mixtures import Mixtures
from algorithms.models.model import Model
from algorithms.models.normals import Normals
from algorithms.models.roots import normal_threshold
from algorithms.policy import Policy


class Population(Model):
    """A true model that rows can be drawn from. Its densities integrate to one."""

    @abstractmethod
    def place(self, y: Ints, noise: Floats, rng: np.random.Generator) -> Floats:
        """Points of the classes `y`, from standard normal `noise` of the same shape, which it may overwrite."""

    @abstractmethod
    def exact_risk(self, policy: Policy) -> float | None:
        """The Bayes risk, if there is a formula for it."""

    @property
    @abstractmethod
    def essence(self) -> tuple[Population, int]:
        """The simplest population with the same Bayes risk, and its number of features."""


def choices_of(policy: Policy) -> Floats:
    """The losses, true class × what a rule may do. With a fallback class, no decision is not a separate choice."""
    return policy.losses if policy.reject_cost is None or policy.fallback is not None else policy.charges


def unavoidable_risk(policy: Policy) -> float:
    """What the right decisions cost. The policy's weights cover only the loss above that."""
    return float(policy.priors @ policy.losses.diagonal())


@dataclass(frozen=True, eq=False)
class NormalClasses(Mixtures, Population):
    """Each class is one normal density, or a mixture of them."""

    @staticmethod
    def of(centres: ArrayLike, covariances: ArrayLike) -> NormalClasses:
        """One normal to a class. `covariances` holds a matrix, or a row of variances, for each."""
        normals = Normals.of(np.asarray(centres, float), np.asarray(covariances, float))
        return NormalClasses(normals, np.ones(len(normals)), (1,) * len(normals))

    @staticmethod
    def blobs(centres: Sequence[ArrayLike], sigmas: ArrayLike) -> NormalClasses:
        """For each class, equally likely blobs round its own list of centres, all with the same `sigmas`."""
        by_class = [np.asarray(own, float) for own in centres]
        stacked, counts = np.concatenate(by_class), tuple(map(len, by_class))
        variances = np.broadcast_to(np.square(sigmas), stacked.shape)
        return NormalClasses(Normals.of(stacked, variances), 1 / np.repeat(counts, counts), counts)

    def place(self, y: Ints, noise: Floats, rng: np.random.Generator) -> Floats:
        normals, chosen = self.components, self._choose_components(y, rng)
        if normals.is_diagonal:
            noise /= normals.factors.T.take(chosen, axis=1)
        else:
            for j, root in enumerate(normals.roots):
                rows = np.flatnonzero(chosen == j)
                noise[:, rows] = root @ noise[:, rows]
        noise += normals.centres.T.take(chosen, axis=1)
        return noise

    def _choose_components(self, y: Ints, rng: np.random.Generator) -> Ints:
        if max(self.counts) == 1:
            return y
        # Each class's weights add up to one, so class k owns the stretch from k to k + 1 of their running sum.
        ends = np.cumsum(self.counts)
        chosen = np.searchsorted(np.cumsum(self.weights), y + rng.random(len(y)))
        return chosen.clip((ends - self.counts)[y], ends[y] - 1)

    @cached_property
    def distance(self) -> float | None:
        """The Mahalanobis distance between two normal classes with one covariance; None for any other case."""
        normals = self.components
        if self.counts != (1, 1) or not np.array_equal(*normals.factors):
            return None
        return math.sqrt(normals.squared_distance(0, normals.centres[1, :, None])[0])

    @property
    def essence(self) -> tuple[NormalClasses, int]:
        normals = self.components
        if self.distance is not None:
            return NormalClasses.of([[0.0], [self.distance]], [[1], [1]]), 1
        if not normals.is_diagonal:
            return self, normals.centres.shape[1]
        # An independent feature that is the same in every component cancels from every posterior.
        telling = (np.ptp(normals.centres, axis=0) > 0) | (np.ptp(normals.factors, axis=0) > 0)
        telling[0] |= not telling.any()
        kept = Normals(normals.centres[:, telling], normals.factors[:, telling])
        return NormalClasses(kept, self.weights, self.counts), int(telling.sum())

    def exact_risk(self, policy: Policy) -> float | None:
        """The Bayes risk from Φ, where the classes come down to single normals on a line; otherwise None."""
        line, features = self.essence
        may_reject = choices_of(policy).shape[1] > len(self.counts)
        by_weight = len(self.counts) == 2 or policy.is_weighted_maximum
        if features > 1 or max(self.counts) > 1 or may_reject or not by_weight:
            return None
        means, sigmas = line.components.centres.ravel(), 1 / line.components.factors.ravel()
        avoidable = normal_threshold(means.tolist(), sigmas.tolist(), policy.weights.tolist()).risk
        return avoidable + unavoidable_risk(policy)


@dataclass(frozen=True, eq=False)
class LogNormal(Population):
    """Normal classes, with some features replaced by their exponentials. That changes no posterior."""

    logarithms: NormalClasses
    columns: tuple[int, ...]

    def log_densities(self, points: Floats) -> Floats:
        columns, points = list(self.columns), points.copy()
        positive = points[columns] > 0
        points[columns] = np.log(np.where(positive, points[columns], 1))
        densities = self.logarithms.log_densities(points) - points[columns].sum(axis=0)
        return np.where(positive.all(axis=0), densities, -np.inf)

    @property
    def size(self) -> int:
        return self.logarithms.size

    def place(self, y: Ints, noise: Floats, rng: np.random.Generator) -> Floats:
        points = self.logarithms.place(y, noise, rng)
        points[list(self.columns)] = np.exp(points[list(self.columns)])
        return points

    def exact_risk(self, policy: Policy) -> float | None:
        return self.logarithms.exact_risk(policy)

    @property
    def essence(self) -> tuple[Population, int]:
        return self.logarithms.essence


@dataclass(frozen=True, eq=False)
class SplitCloud(Population):
    """A standard normal cloud in the plane, cut through its centre, with the two halves moved apart."""

    direction: Floats  # the unit vector across the cut, from the first class's half to the second's
    gap: float
    strays: float  # the share of each class that lies in the other's half

    @property
    def shares(self) -> Floats:
        """Class × half."""
        return np.array([[1 - self.strays, self.strays], [self.strays, 1 - self.strays]])

    def log_densities(self, points: Floats) -> Floats:
        across = self.direction @ points
        closed = points - np.outer(self.direction, np.copysign(self.gap / 2, across))
        cloud = Normals(np.zeros((1, 2)), np.ones((1, 2))).log_densities(closed)
        with np.errstate(divide="ignore"):
            halves = np.log(2 * self.shares)[:, (across > 0).astype(np.intp)]
        return np.where(np.abs(across) < self.gap / 2, -np.inf, cloud + halves)

    @property
    def size(self) -> int:
        return self.direction.size + 2

    def place(self, y: Ints, noise: Floats, rng: np.random.Generator) -> Floats:
        sides = np.where((y == 1) != (rng.random(len(y)) < self.strays), 1, -1)
        across = self.direction @ noise
        noise += np.outer(self.direction, sides * (np.abs(across) + self.gap / 2) - across)
        return noise

    def exact_risk(self, policy: Policy) -> float:
        """The posterior is constant over each half, so each half takes its cheapest choice whole."""
        return float(((choices_of(policy).T * policy.priors) @ self.shares).min(axis=0).sum())

    @property
    def essence(self) -> tuple[Population, int]:
        return self, 2
