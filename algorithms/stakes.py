"""Priors and costs as the user gives them: by class name, and only where they differ from the default."""

from __future__ import annotations

import math
from collections.abc import Sequence

import msgspec
import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.phrases import listed
from algorithms.policy import Policy


class Stakes(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The user's priors and costs by class name. `policy` turns them into arrays for some classes."""

    priors: dict[str, float] = {}  # the other classes share the rest by their counts
    costs: dict[str, float] = {}  # of misjudging a row of that true class
    losses: dict[str, dict[str, float]] = {}  # true class → decided class → loss; overrides `costs`
    reject_cost: float | None = None
    undecided: str | None = None  # the class for rows that would get no decision
    novelty: bool = True

    def policy(self, classes: Sequence[str], counts: Ints | Floats) -> Policy:
        if self.reject_cost is not None:
            _check_cost(self.reject_cost, "The reject cost")
        fallback = None if self.undecided is None else _index(classes, self.undecided, "undecided rows")
        return Policy(self._priors(classes, counts), self._losses(classes), self.reject_cost, fallback, self.novelty)

    def _priors(self, classes: Sequence[str], counts: Ints | Floats) -> Floats:
        sizes, given = np.where(counts, counts, 1), np.zeros(len(classes))
        for name, prior in self.priors.items():
            if not 0 < prior < math.inf:
                raise InputError(f"The prior of {name} must be above zero, not {prior:g}.")
            given[_index(classes, name, "a prior")] = prior
        others = sizes * (given == 0)
        if not others.any():
            return given / math.fsum(given)
        rest = 1 - math.fsum(given)
        if rest <= 0:
            left = listed([name for name, count in zip(classes, others, strict=True) if count])
            raise InputError(f"The priors add up to {1 - rest:g}, which leaves nothing for {left}.")
        priors: Floats = given + others * rest / others.sum()
        return priors

    def _losses(self, classes: Sequence[str]) -> Floats:
        losses = 1 - np.eye(len(classes))
        if not (self.costs or self.losses):
            return losses
        for name, cost in self.costs.items():
            losses[_index(classes, name, "a cost")] *= _check_cost(cost, f"The cost of misjudging {name}")
        for true, row in self.losses.items():
            for decided, loss in row.items():
                cell = _index(classes, true, "a loss"), _index(classes, decided, "a loss")
                losses[cell] = _check_cost(loss, f"The loss for deciding {decided} on a true {true}")
        for name, right, least in zip(classes, losses.diagonal(), losses.min(axis=1), strict=True):
            if right > least:
                raise InputError(f"Judging {name} rightly costs {right:g}, which is more than misjudging it.")
        if (losses == losses[:, :1]).all():
            raise InputError("No mistake costs anything, so no decision is better than another. Raise a cost.")
        return losses


def _check_cost(cost: float, what: str) -> float:
    if not 0 <= cost < math.inf:
        cause = "cannot be negative" if cost < 0 else "must be a finite number"
        raise InputError(f"{what} {cause}: it is {cost:g}.")
    return cost


def _index(classes: Sequence[str], name: str, purpose: str) -> int:
    if name not in classes:
        raise InputError(f"There is no class '{name}', named for {purpose}. The classes are {listed(classes, 12)}.")
    return classes.index(name)
