"""A rule that gives each row a class."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import along_rows, parallel_map, row_blocks
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor
from algorithms.expressions.features import FeatureMap
from algorithms.models.line import Line
from algorithms.models.linear import Linear
from algorithms.models.model import Linewise, Model
from algorithms.models.normals import Normals
from algorithms.policy import Decisions, Evidence, Policy, Reason
from algorithms.rules.base import BaseRule, Result
from algorithms.rules.guard import Guard
from algorithms.sampling.labels import class_name


@dataclass(frozen=True, eq=False)
class Scorer:
    """The part of a rule that is learnt from rows, and knows nothing of priors or costs.

    Its methods take a block of `points` with a row for each of `columns`, as the rule's mapping gives them.
    """

    columns: tuple[int, ...]  # the features that it reads
    model: Model
    guard: Guard
    learnt: FeatureMap | None = None  # from those features to the ones that the model and guard read, if they differ

    def behind(self, mapping: FeatureMap) -> Scorer:
        """For a scorer of `mapping`'s features, the same scorer of that mapping's inputs."""
        read = mapping.narrowed(self.columns)
        read = read.then(self.learnt.features) if self.learnt else read
        return replace(self, columns=tuple(mapping.places_of(read.inputs)), learnt=None if read.is_plain else read)

    def model_points(self, points: Floats) -> Floats:
        """The block as the model and the guard read it."""
        return self.learnt.points(points.T) if self.learnt else points

    @np.errstate(invalid="ignore", over="ignore")
    def evidence(self, points: Floats) -> Evidence:
        points = along_rows(self.model_points(points))
        densities, missing = self._log_densities(points)
        untypical = np.array([self.guard.untypical_of(k, self._guarded(points, [k])) for k in range(len(densities))])
        return Evidence(densities, missing, untypical, self._candidates(points))

    @np.errstate(invalid="ignore", over="ignore")
    def decide(self, points: Floats, policy: Policy) -> Decisions:
        points = self.model_points(points)
        densities, missing = self._log_densities(points)
        return policy.decide_from(
            densities,
            missing,
            lambda choices: self.guard.untypical(self._guarded(points, choices), choices),
            self._candidates(points),
        )

    def log_densities(self, points: Floats) -> tuple[Floats, Bools]:
        return self._log_densities(self.model_points(points))

    @np.errstate(invalid="ignore", over="ignore")
    def memberships(self, points: Floats) -> Floats:
        return self.guard.memberships(self.model_points(points))

    @np.errstate(invalid="ignore", over="ignore")
    def _log_densities(self, points: Floats) -> tuple[Floats, Bools]:
        """Log-densities (classes × rows), and which rows have a gap. The densities of those are NaN."""
        if isinstance(self.model, Linewise):
            densities = self.model.log_densities(points)
            return densities, np.isnan(densities[0])
        missing = np.zeros(points.shape[1], bool)
        if isinstance(self.model, Linear | Normals):
            densities = self.model.log_densities(points)
            if np.isfinite(densities[0].sum()):  # any gap would show here
                return densities, missing
        if not np.isfinite(np.ones(len(points)) @ points).all():  # a sum is the fastest way to look
            missing[:] = ~np.isfinite(points).all(axis=0)
            points = np.where(missing, self.guard.normals.centres[0, :, None], points)
        densities = self.model.log_densities(points)
        if missing.any():
            densities[:, missing] = np.nan
        return densities, missing

    def _guarded(self, points: Floats, classes: Ints | list[int]) -> Floats:
        """The guard judges the readings that are there."""
        if not isinstance(self.model, Linewise):
            return points
        return np.where(np.isfinite(points), points, self.guard.normals.centres[classes].T)

    def _candidates(self, points: Floats) -> Bools | None:
        return self.model.candidates(points) if isinstance(self.model, Line | Linewise) else None


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule(BaseRule):
    """A classifier: a fitted model and guard, and the policy that turns their evidence into decisions."""

    classes: tuple[Hashable, ...]
    fitted: Scorer
    policy: Policy

    @lazy
    def scorer(self) -> Scorer:
        """`fitted`, with the limits of a threshold worked out for this policy."""
        model = self.fitted.model
        return replace(self.fitted, model=model.settled(self.policy)) if isinstance(model, Line) else self.fitted

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(map(class_name, self.classes))

    @property
    def model_mapping(self) -> FeatureMap:
        read = self.mapping.narrowed(self.fitted.columns)
        return read.then(self.fitted.learnt.features) if self.fitted.learnt else read

    @property
    def size(self) -> int:
        return self.fitted.model.size

    def replayed(self, model: Model) -> Rule:
        """As it stood in a frame of its fit."""
        return replace(self, fitted=replace(self.fitted, model=model))

    def narrowed(self) -> Self:
        mapping = self.model_mapping
        fitted = replace(self.fitted, columns=tuple(range(len(mapping.features))), learnt=None)
        return replace(self, mapping=mapping, fitted=fitted)

    def predict(self, X: ArrayLike) -> NDArray[np.object_]:
        """A class for each row, or None for no decision."""
        labels = np.fromiter([*self.classes, None], dtype=object)
        matrix, scorer = self.matrix(X), self.scorer
        choices = np.empty(len(matrix), np.int16)
        self._each_block(matrix, lambda block, x: np.copyto(choices[block], scorer.decide(x, self.policy).choices))
        return labels.take(choices)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Posteriors, rows × classes; NaN for a row with a gap or with no density."""
        return self._per_class(X, lambda points: self.policy.posteriors(self.scorer.log_densities(points)[0]))

    def membership(self, X: ArrayLike) -> Floats:
        """How typical each row is of each class, from 0 to 1. Rows × classes, which need not sum to one."""
        return self._per_class(X, self.fitted.memberships)

    def decide(self, X: ArrayLike, monitor: Monitor | None = None) -> Decisions:
        matrix, scorer = self.matrix(X), self.scorer
        blocks, read = self._blocks_of(matrix)
        decisions = Decisions.in_blocks(
            lambda block: scorer.decide(read(block), self.policy), blocks, len(self.classes), monitor
        )
        if (unseen := self.unseen(matrix)) is not None:
            decisions.reasons[unseen] = Reason.UNSEEN
        return decisions

    def results(self, X: ArrayLike, monitor: Monitor | None = None) -> list[Result]:
        found, classes = self.decide(X, monitor), self.class_names
        posteriors = [Result(f"p_{name}", shares) for name, shares in zip(classes, found.posteriors, strict=True)]
        return [Result("decision", found.choices, classes), Result.of_reasons(found.reasons), *posteriors]

    def _per_class(self, X: ArrayLike, values: Callable[[Floats], Floats]) -> Floats:
        matrix = self.matrix(X)
        whole = np.empty((len(self.classes), len(matrix)))
        self._each_block(matrix, lambda block, points: np.copyto(whole[:, block], values(points)))
        return whole.T

    def _each_block(self, X: Floats, work: Callable[[slice, Floats], Any]) -> None:
        blocks, read = self._blocks_of(X)
        parallel_map(lambda block: work(block, read(block)), blocks)

    def _blocks_of(self, X: Floats) -> tuple[list[slice], Callable[[slice], Floats]]:
        """The row blocks of X, and a function that gives one block's points."""
        blocks = scoring_blocks(len(X), self.fitted, len(self.classes))

        def read(block: slice) -> Floats:
            points, unseen = self.mapping.points(X, block, self.fitted.columns), self.unseen(X, block)
            # The readings of an unknown variant say nothing, even to a model that can do without the variant.
            return points if unseen is None else np.where(unseen, np.nan, points)

        return blocks, read


def scoring_blocks(rows: int, scorer: Scorer, classes: int) -> list[slice]:
    """Blocks that fit the cache and, for a large model, take only milliseconds each."""
    # Deciding is many light steps over classes × rows, which suit longer blocks than the features do.
    return row_blocks(rows, max(len(scorer.columns) // 2, classes, scorer.model.size // 100))
