"""A fitted regression, and its predictions."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor
from algorithms.expressions.features import Feature, FeatureMap
from algorithms.policy import Reason
from algorithms.regression.band import Band
from algorithms.regression.naming import coefficient_unit, term_name
from algorithms.regression.polynomial import Polynomial, Term
from algorithms.regression.solution import Predictor
from algorithms.rules.base import BaseRule, Result


@dataclass(frozen=True, eq=False)
class Predictions:
    """A regression's answer for each row or, where it has none, the reason."""

    values: Floats  # NaN for no prediction
    reasons: Ints  # a Reason per row: NONE, MISSING, NOVEL or UNSEEN


@dataclass(frozen=True, eq=False, kw_only=True)
class Regression(BaseRule):
    """A rule that gives each row a number.

    If the target asks for a logarithm, the model, its coefficients and its residuals are those of ln(target);
    predictions are still of the target itself.
    """

    target: Feature
    columns: tuple[int, ...]  # the features that the model reads
    model: Predictor
    lows: Floats  # the range guard, for each of `columns`
    highs: Floats
    intercept: bool
    standard_errors: Floats  # for each of `terms`; NaN where the method or the rows give none
    residual_sd: float  # on the training rows, as is R²; NaN where there is none
    r_squared: float
    novelty: bool = True
    error_root: Floats | None = None  # see `Solution`
    band: Band | None = None  # a rule from version 1 of the rule file has none
    outliers: Ints | None = None  # rows of the training table that the fit set aside

    @property
    def model_mapping(self) -> FeatureMap:
        return self.mapping.narrowed(self.columns)

    @property
    def column_units(self) -> dict[str, str]:
        return super().column_units | {self.target.name: self.target.unit}

    @property
    def size(self) -> int:
        return self.model.size

    def narrowed(self) -> Self:
        return replace(self, mapping=self.model_mapping, columns=tuple(range(len(self.columns))))

    @property
    def polynomial(self) -> Polynomial | None:
        """None for a network, which has no terms or coefficients."""
        return self.model if isinstance(self.model, Polynomial) else None

    @property
    def terms(self) -> tuple[str, ...]:
        """Such as '1', 'T' and 'T²'."""
        features = self.model_features
        return tuple(term_name(term, features) for term in self._multiplied_out[0])

    @property
    def coefficients(self) -> Floats:
        """Of `terms`, in the file's own units. They are for reading: `model` keeps more digits."""
        return self._multiplied_out[1]

    @property
    def coefficient_units(self) -> tuple[str, ...]:
        features = self.model_features
        return tuple(coefficient_unit(term, features, self.target) for term in self._multiplied_out[0])

    @lazy
    def _multiplied_out(self) -> tuple[tuple[Term, ...], Floats]:
        if not isinstance(self.model, Polynomial):
            return (), np.empty(0)
        terms, matrix = self.model.multiplied_out(self.intercept)
        with np.errstate(invalid="ignore", over="ignore"):
            return terms, matrix @ np.append(self.model.offset, self.model.weights)

    @np.errstate(invalid="ignore", over="ignore")
    def about(self, centres: Floats) -> tuple[tuple[Term, ...], Floats, Floats]:
        """The terms in x − centres, their coefficients, and their standard errors or NaN."""
        assert isinstance(self.model, Polynomial)
        terms, matrix = self.model.multiplied_out(self.intercept, centres)
        coefficients = matrix @ np.append(self.model.offset, self.model.weights)
        if self.error_root is not None:
            return terms, coefficients, np.hypot.reduce(matrix @ self.error_root, axis=1)
        # A coefficient that the centres leave as it was keeps its standard error.
        plain_terms, plain = self.model.multiplied_out(self.intercept)
        known = dict(zip(plain_terms, zip(plain, self.standard_errors.tolist(), strict=True), strict=True))
        errors = [
            known[term][1] if term in known and np.array_equal(row, known[term][0]) else math.nan
            for term, row in zip(terms, matrix, strict=True)
        ]
        return terms, coefficients, np.array(errors)

    def replayed(self, model: Polynomial) -> Regression:
        """The rule as it stood in a frame of its fit. A frame's model takes all of the mapping's features."""
        errors = np.full(len(model.multiplied_out(self.intercept)[0]), math.nan)
        reach = np.full(len(model.columns), math.inf)
        early = replace(self, columns=model.columns, model=model.narrowed(model.columns), lows=-reach, highs=reach)
        early = replace(early, band=None)
        return replace(early, standard_errors=errors, residual_sd=math.nan, r_squared=math.nan, error_root=None)

    def predict(self, X: ArrayLike) -> Floats:
        """A number for each row, or NaN for no prediction."""
        return self.decide(X).values

    def decide(self, X: ArrayLike, monitor: Monitor | None = None) -> Predictions:
        matrix = self.matrix(X)
        whole = Predictions(np.empty(len(matrix)), np.empty(len(matrix), np.int8))

        def fill(block: slice) -> None:
            part = self.decide_points(self.mapping.points(matrix, block, self.columns))
            whole.values[block], whole.reasons[block] = part.values, part.reasons

        parallel_map(fill, self.blocks(len(matrix)), monitor)
        if (refusals := self.refusals(matrix)) is not None:
            np.copyto(whole.reasons, refusals, "unsafe", refusals > 0)
        return whole

    def interval(self, X: ArrayLike, monitor: Monitor | None = None) -> Floats:
        """Rows × (low, high): where 95% of measurements fall. NaN where there is no prediction."""
        matrix = self.matrix(X)
        return self._interval(matrix, self.decide(matrix, monitor).values, monitor)

    def _interval(self, matrix: Floats, predictions: Floats, monitor: Monitor | None) -> Floats:
        ends = np.empty((len(matrix), 2))

        def fill(block: slice) -> None:
            ends[block] = self.interval_around(self.mapping.points(matrix, block, self.columns), predictions[block])

        parallel_map(fill, self.blocks(len(matrix)), monitor)
        return ends

    @np.errstate(invalid="ignore", over="ignore")
    def interval_around(self, points: Floats, predictions: Floats) -> Floats:
        """`interval` for a block of points and their predictions."""
        band, model, values = self.band, self.model, self.target.to_model(predictions)
        if band is None:
            return np.full((len(values), 2), math.nan)
        variances = band.noise.variances(points, values)
        if not isinstance(model, Polynomial):
            variances += band.remoteness.variances(1 - model.bumps(points).max(axis=1)) if band.remoteness else 0
        elif self.error_root is not None:
            variances += np.square(self.error_root.T @ model.values(points)).sum(axis=0)
        return self.target.to_readings(values[:, None] + np.outer(band.multiplier * np.sqrt(variances), [-1, 1]))

    def blocks(self, rows: int) -> list[slice]:
        return row_blocks(rows, len(self.model.terms if isinstance(self.model, Polynomial) else self.model.centres))

    def results(self, X: ArrayLike, monitor: Monitor | None = None) -> list[Result]:
        found = self.decide(matrix := self.matrix(X), monitor)
        low, high = self._interval(matrix, found.values, monitor).T
        rows = np.flatnonzero(self.has_cause(found))
        return [
            Result("prediction", found.values),
            Result.of_reasons(found.reasons),
            Result("low", low),
            Result("high", high),
            Result.of_causes(self.causes(matrix, found, rows), rows, len(matrix)),
        ]

    def has_cause(self, found: Predictions) -> Bools:
        """Which rows have no prediction."""
        has: Bools = found.reasons != 0
        return has

    def causes(self, X: Floats, found: Predictions, rows: Ints) -> list[str]:
        """For some rows of the matrix that gave `found`, the readings that are missing or out of range."""
        X, reasons = X[rows], found.reasons[rows]

        def blame(block: slice) -> tuple[Bools, Bools]:
            points = self.mapping.points(X, block, self.columns)
            outside = (points < self.lows[:, None]) | (points > self.highs[:, None])
            blamed = np.where(reasons[block] == Reason.MISSING, ~np.isfinite(points), outside)
            return blamed, np.zeros((len(self.inputs), points.shape[1]), bool)

        return self._in_words(X, blame)

    @np.errstate(invalid="ignore", over="ignore")
    def decide_points(self, points: Floats) -> Predictions:
        """Predictions for a block of points with a row for each of `columns`, as the mapping gives them."""
        points = np.ascontiguousarray(points)
        values = self.model.predict(points)
        if self.target.logarithm:
            np.exp(values, out=values)  # it may overflow, which gives no prediction
        novel = ~np.isfinite(values)
        if self.novelty:
            novel |= ((points < self.lows[:, None]) | (points > self.highs[:, None])).any(axis=0)
        reasons = np.zeros(len(values), np.int8)
        reasons[novel] = Reason.NOVEL
        reasons[~np.isfinite(points).all(axis=0)] = Reason.MISSING
        values[reasons != 0] = math.nan
        return Predictions(values, reasons)
