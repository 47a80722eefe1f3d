"""A rule that gives each row a class."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import parallel_map, points_of, row_blocks
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor
from algorithms.base.names import class_name
from algorithms.expressions.features import Feature, FeatureMap, Input
from algorithms.expressions.refusals import UNDEFINED, UNSEEN
from algorithms.expressions.tables import numeric_columns
from algorithms.models.model import Model
from algorithms.models.spec import Spec
from algorithms.policy import Decisions, Policy, Reason
from algorithms.rules.base import BaseRule, Result
from algorithms.rules.causes import blamed_features, good_class
from algorithms.rules.scorer import Scorer
from algorithms.rules.watch import Watch


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule(BaseRule):
    """A classifier: a fitted model and guard, and the policy that turns their evidence into decisions."""

    classes: tuple[Hashable, ...]
    fitted: Scorer
    policy: Policy

    @lazy
    def scorer(self) -> Scorer:
        """`fitted`, with the limits of a threshold worked out for this policy."""
        return self.fitted.settled(self.policy)

    @property
    def class_names(self) -> tuple[str, ...]:
        return tuple(map(class_name, self.classes))

    @property
    def model_mapping(self) -> FeatureMap:
        read = self.mapping.narrowed(self.fitted.columns)
        if isinstance(model := self.fitted.model, Spec):
            needed = {each.name for each in read.narrowed(np.flatnonzero(~model.optional).tolist()).inputs}
            read = replace(read, inputs=tuple(replace(i, may_be_absent=i.name not in needed) for i in read.inputs))
        return read.then(self.fitted.learnt.features) if self.fitted.learnt else read

    @property
    def size(self) -> int:
        return self.fitted.model.size

    @property
    def judges_lapses(self) -> bool:
        return self.fitted.known_lapses is not None

    def replayed(self, model: Model) -> Rule:
        """As it stood in a frame of its fit."""
        return replace(self, fitted=replace(self.fitted, model=model))

    def narrowed(self) -> Self:
        mapping = self.model_mapping
        fitted = replace(self.fitted, columns=tuple(range(len(mapping.features))), learnt=None)
        return replace(self, mapping=mapping, fitted=fitted)

    @property
    def optional_inputs(self) -> tuple[Input, ...]:
        taken = {each.name for each in self.inputs}
        return tuple(each for each in self.fitted.watch.inputs if each.name not in taken) if self.fitted.watch else ()

    def with_optional(self, names: Collection[str]) -> Self:
        inputs = (*self.inputs, *(each for each in self.optional_inputs if each.name in names))
        watched = self.fitted.watch.among([each.name for each in inputs])[0].inputs if self.fitted.watch else ()
        known = {feature.name for feature in self.mapping.features}
        more = [Feature(each.name, each.unit) for each in watched if each.name not in known]
        return replace(self, mapping=FeatureMap(inputs, (*self.mapping.features, *more))) if more else self

    def predict(self, X: ArrayLike) -> NDArray[np.object_]:
        """A class for each row, or None for no decision."""
        labels, (rule, matrix) = self._labels, self.given(X)
        if len(matrix) == 1:  # as a tester asks, part by part
            return labels.take(rule._decide_block(matrix, slice(1)).choices)
        choices, blocks = np.empty(len(matrix), np.int16), rule._blocks(len(matrix))
        parallel_map(lambda block: np.copyto(choices[block], rule._decide_block(matrix, block).choices), blocks)
        return labels.take(choices)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Posteriors, rows × classes; NaN for a row that lacks too much to have any, or that has no density."""
        return self._per_class(X, lambda points: self.policy.posteriors(self.scorer.log_densities(points)[0]))

    def membership(self, X: ArrayLike) -> Floats:
        """How typical each row is of each class, from 0 to 1. Rows × classes, which need not sum to one."""
        return self._per_class(X, self.fitted.memberships)

    def decide(self, X: ArrayLike, monitor: Monitor | None = None) -> Decisions:
        rule, matrix = self.given(X)
        decide = functools.partial(rule._decide_block, matrix)
        decisions = Decisions.in_blocks(decide, rule._blocks(len(matrix)), len(self.classes), monitor)
        if (refusals := rule.refusals(matrix)) is not None:
            np.copyto(decisions.reasons, refusals, "unsafe", refusals > 0)
        return decisions

    def results(self, X: ArrayLike, monitor: Monitor | None = None) -> list[Result]:
        (rule, matrix), classes = self.given(X), self.class_names
        found = rule.decide(matrix, monitor)
        rows = np.flatnonzero(rule.has_cause(found))
        causes = Result.of_causes(rule.causes(matrix, found, rows), rows, len(matrix))
        posteriors = [Result(f"p_{name}", shares) for name, shares in zip(classes, found.posteriors, strict=True)]
        return [Result("decision", found.choices, classes), Result.of_reasons(found.reasons), *posteriors, causes]

    def has_cause(self, found: Decisions) -> Bools:
        """Which rows are faults, or could not be judged."""
        good = good_class(self.class_names, self.policy)
        has: Bools = (found.reasons != 0) | (good is not None and found.choices != good)
        return has

    def causes(self, X: Floats, found: Decisions, rows: Ints) -> list[str]:
        """For some rows of the matrix that gave `found`, the readings behind the decision: 'R = 0 Ω; V over range'."""
        X, reasons, scorer = X[rows], found.reasons[rows], self.scorer
        good = good_class(self.class_names, self.policy)
        good = int(self.policy.priors.argmax()) if good is None else good
        posteriors = found.posteriors[:, rows]
        nearest = np.where(
            np.isnan(posteriors[0]), good, (self.policy.losses.T @ np.nan_to_num(posteriors)).argmin(axis=0)
        )
        classes = np.where(reasons == 0, found.choices[rows], nearest)

        def blame(block: slice) -> tuple[Bools, Bools]:
            inputs = np.zeros((len(self.inputs), len(reasons[block])), bool)
            if self.watched:
                watch, places = self.watched
                outside = watch.outside(classes[block], points_of(X, block, places))
                inputs[places] = outside & (reasons[block] == Reason.NOVEL)
            points = scorer.model_points(self.mapping.points(X, block, scorer.columns))
            return blamed_features(scorer, points, classes[block], reasons[block], good, inputs.sum(axis=0) > 0), inputs

        return self._in_words(X, blame)

    @lazy
    def watched(self) -> tuple[Watch, list[int]] | None:
        """The watch on those of `inputs` that it covers, and their places. None if it has no say."""
        if not (self.fitted.watch and self.policy.novelty):
            return None
        watch, places = self.fitted.watch.among([each.name for each in self.inputs])
        return (watch, places) if places else None

    def given(self, X: ArrayLike) -> tuple[Self, Floats]:
        """The rule with the optional inputs that a caller's table names, and that table as its matrix."""
        if not self.fitted.watch:
            return self, self.matrix(X)
        rule = self.with_optional(numeric_columns(X, self.inputs, self.optional_inputs))
        return rule, rule.matrix(X)

    @lazy
    def _labels(self) -> NDArray[np.object_]:
        return np.fromiter([*self.classes, None], dtype=object)

    def _blocks(self, rows: int) -> list[slice]:
        return scoring_blocks(rows, self.fitted, len(self.classes), len(self.watched[1]) if self.watched else 0)

    def _points(self, X: Floats, block: slice) -> Floats:
        points, refusals = self.mapping.points(X, block, self.fitted.columns), self.refusals(X, block)
        # The readings of an unknown variant say nothing, even to a model that can do without the variant.
        if refusals is None or not refusals.any():
            return points
        return np.where(refusals == Reason.UNSEEN, UNSEEN, np.where(refusals, UNDEFINED, points))

    def _decide_block(self, X: Floats, block: slice) -> Decisions:
        stops = self.watched[0].stops(points_of(X, block), self.watched[1]) if self.watched else None
        # A flawed curve's own measures leave its row missing, so it need not be looked at twice.
        has_text = bool(self._known_categories)
        points = self._points(X, block) if has_text else self.mapping.points(X, block, self.fitted.columns)
        return self.scorer.decide(points, self.policy, stops)

    def _per_class(self, X: ArrayLike, values: Callable[[Floats], Floats]) -> Floats:
        matrix = self.matrix(X)
        whole = np.empty((len(self.classes), len(matrix)))
        parallel_map(
            lambda block: np.copyto(whole[:, block], values(self._points(matrix, block))), self._blocks(len(matrix))
        )
        return whole.T


def scoring_blocks(rows: int, scorer: Scorer, classes: int, watched: int = 0) -> list[slice]:
    """Blocks that fit the cache and, for a large model, take only milliseconds each."""
    # Deciding is many light steps over classes × rows, which suit longer blocks than the features do.
    return row_blocks(rows, max((len(scorer.columns) + watched) // 2, classes, scorer.model.size // 100))
