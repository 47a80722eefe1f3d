"""A rule on a line: a projection, the classes' densities along it, and the intervals that each one wins."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.models.mixtures import Mixtures
from algorithms.models.model import Model
from algorithms.models.normals import Normals
from algorithms.models.roots import normal_threshold
from algorithms.policy import NO_DECISION, TIE, Policy

# Where to look for crossings, in sigmas from each component's centre.
_NEAR = np.linspace(0, 6, 49)[1:]
_FAR = np.geomspace(6, 2000, 24)[1:]
_PROBES = np.concatenate([-_FAR, -_NEAR, [0], _NEAR, _FAR])


@dataclass(frozen=True, eq=False)
class Direction:
    """t = weights · (x − centre). For a single feature the centre is 0 and the weight 1, so t is the reading."""

    centre: Floats
    weights: Floats

    def __call__(self, points: Floats) -> Floats:
        return self.weights @ (points - self.centre[:, None])

    @property
    def is_plain(self) -> bool:
        return len(self.weights) == 1 and self.weights[0] == 1 and self.centre[0] == 0


@dataclass(frozen=True)
class Intervals:
    """Limits that cut a line into intervals, and the class that each interval is given."""

    limits: tuple[float, ...]  # increasing
    winners: tuple[int | None, ...]  # one more than the limits; None where classes tie throughout

    @property
    def choices(self) -> Ints:
        return np.array([NO_DECISION if winner is None else winner for winner in self.winners])


@dataclass(frozen=True, eq=False)
class Line(Model):
    """The model of a threshold rule: class densities along one direction."""

    direction: Direction
    densities: Normals | Mixtures  # of t; they give the posteriors, and the limits unless those are fixed
    intervals: Intervals | None = None

    def log_densities(self, points: Floats) -> Floats:
        return self.densities.log_densities(self.direction(points)[None])

    @property
    def size(self) -> int:
        return 2 * len(self.direction.weights) + self.densities.size

    @property
    def components(self) -> Normals:
        return self.densities if isinstance(self.densities, Normals) else self.densities.components

    @property
    def tolerance(self) -> float:
        """A value this close to a limit is on it, which is a tie between the neighbours."""
        return TIE / float(self.components.factors.max())

    def settled(self, policy: Policy, within: Floats | None = None) -> Self:
        """The model with the Bayes limits for this policy, unless its limits are fixed already."""
        if within is not None and within.any():  # limits only ever judge a reading that is within range
            priors = policy.priors * np.exp(within)
            policy = replace(policy, priors=priors / priors.sum())
        return self if self.intervals else replace(self, intervals=self._bayes_intervals(policy))

    def candidates(self, points: Floats) -> Bools | None:
        """Which classes the limits allow, classes × rows: two for a row on a limit. None before `settled`."""
        if self.intervals is None:
            return None
        t, choices = self.direction(points), self.intervals.choices
        below = choices[np.searchsorted(self.intervals.limits, t - self.tolerance, side="left")]
        above = choices[np.searchsorted(self.intervals.limits, t + self.tolerance, side="right")]
        count = len(self.densities) if isinstance(self.densities, Normals) else len(self.densities.counts)
        classes = np.arange(count)[:, None]
        candidates: Bools = (classes == below) | (classes == above)
        return candidates

    def _bayes_intervals(self, policy: Policy) -> Intervals:
        centres, sigmas = self.components.centres.ravel(), 1 / self.components.factors.ravel()
        if isinstance(self.densities, Normals) and policy.is_weighted_maximum:
            exact = normal_threshold(centres.tolist(), sigmas.tolist(), policy.weights.tolist())
            if None not in exact.winners:
                return _without_idle_limits(exact.roots, exact.winners)
        # Probes are snapped to a lattice, so that the many kernels of a density estimate share them.
        step = sigmas[:, None] / 8
        probes = np.unique(centres[0] + step * np.round((centres[:, None] - centres[0]) / step + 8 * _PROBES))
        return self._searched_intervals(policy, probes)

    def _searched_intervals(self, policy: Policy, probes: Floats) -> Intervals:
        def winners_at(t: Floats) -> Ints:
            expected = policy.losses.T @ policy.posteriors(self.densities.log_densities(t[None]))
            choices, tied = policy.choose(policy.cheapest(expected))
            return np.where(tied, NO_DECISION, choices)

        found = winners_at(probes)
        if (found == NO_DECISION).all():
            return Intervals((), (None,))
        probes, found = probes[found != NO_DECISION], found[found != NO_DECISION]
        changes = np.flatnonzero(found[1:] != found[:-1])
        low, high, pair = probes[changes], probes[changes + 1], found[[changes, changes + 1]]
        margins = policy.losses[:, pair[1]] - policy.losses[:, pair[0]]
        for _ in range(52 if len(changes) else 0):
            middle = (low + high) / 2
            left_wins = (margins * policy.posteriors(self.densities.log_densities(middle[None]))).sum(axis=0) > 0
            low, high = np.where(left_wins, middle, low), np.where(left_wins, high, middle)
        return Intervals(tuple(high.tolist()), (int(found[0]), *pair[1].tolist()))


def _without_idle_limits(roots: tuple[float, ...], winners: tuple[int | None, ...]) -> Intervals:
    """The intervals without double roots, which change no decision."""
    kept = [i for i in range(len(roots)) if winners[i] != winners[i + 1]]
    return Intervals(tuple(roots[i] for i in kept), (winners[0], *(winners[i + 1] for i in kept)))
