"""From rows to a regression: what every method needs before and after its own fit."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from algorithms.base.errors import Unlearnable
from algorithms.base.monitor import Monitor
from algorithms.base.notes import omission
from algorithms.base.phrases import counted, listed
from algorithms.expressions.features import Feature, FeatureMap
from algorithms.expressions.tree import Lookup
from algorithms.regression.design import Design, TermOptions
from algorithms.regression.factor import Factor, calm_blas
from algorithms.regression.readings import Readings
from algorithms.regression.rule import Regression
from algorithms.regression.solution import Solution, solve
from algorithms.sampling.wild import misread_note

REACH = 20  # the guard lets a feature go this many times its training range beyond either end

FitRegression = Callable[[Readings, Design, Any, Monitor], Solution]


@dataclass(frozen=True)
class RegressionLearner:
    """A method with its options set."""

    method: str
    fit: FitRegression
    options: TermOptions

    def train(
        self, X: ArrayLike, y: ArrayLike, features: tuple[Feature, ...], target: Feature, monitor: Monitor
    ) -> Regression:
        """Leave out rows with gaps or gross misreadings, and constant features; fit; and add the guard."""
        return self.train_on(Readings.of(X, y, features, target), monitor)

    def train_on(self, readings: Readings, monitor: Monitor) -> Regression:
        complete, design = self.prepare(readings, monitor)
        with calm_blas():
            solution = self.fit(complete, design, self.options, monitor)
            return _finished(self.method, solution, design, complete.mapping, readings.target)

    def prepare(self, readings: Readings, monitor: Monitor) -> tuple[Readings, Design]:
        """The complete rows and their design, if there is anything to learn from them."""
        complete, extent = readings.with_indicators().usable(monitor)
        design = _without_idle_products(Design.of(self.options, extent), complete.features)
        _check(design, complete.features, readings.target)
        return complete, design

    def from_factor(self, factor: Factor, mapping: FeatureMap, target: Feature, monitor: Monitor) -> Regression:
        """Least squares for rows that are no longer at hand, such as the sum of the factors of a file's chunks."""
        _check(factor.design, mapping.features, target)
        return _finished(self.method, solve(factor, mapping.features, monitor), factor.design, mapping, target)


def _without_idle_products(design: Design, features: tuple[Feature, ...]) -> Design:
    """An indicator's square is the indicator, and the product of two of one category is zero."""
    owners = {j: each.formula.category for j, each in enumerate(features) if isinstance(each.formula, Lookup)}
    if not owners:
        return design
    read = [[owners[j] for j in term if j in owners] for term in design.terms]
    return replace(
        design, terms=tuple(t for t, own in zip(design.terms, read, strict=True) if len(set(own)) == len(own))
    )


def _check(design: Design, features: tuple[Feature, ...], target: Feature) -> None:
    extent = design.extent
    if extent.rows < 2:
        cause = f" The rest have gaps, {_culprits(design, features, target)}." if extent.skipped else ""
        raise Unlearnable(f"A regression needs at least two complete rows, and there are {extent.rows}.{cause}")
    idle = design.idle
    if len(features) in idle:
        raise Unlearnable(f"Nothing to predict: {target.name} is the same in every row.")
    if len(idle) == len(features):
        names = listed([feature.name for feature in features])
        raise Unlearnable(f"Nothing to learn from: {names} never changes from row to row.")


def _culprits(design: Design, features: tuple[Feature, ...], target: Feature) -> str:
    gaps, columns = design.extent.gaps, (*features, target)
    return f"most often in {listed([columns[j].name for j in np.flatnonzero(gaps == gaps.max())])}"


@np.errstate(over="ignore", invalid="ignore")
def _finished(method: str, solution: Solution, design: Design, mapping: FeatureMap, target: Feature) -> Regression:
    features = mapping.features
    extent, columns, model = design.extent, solution.model.columns, solution.model.narrowed()
    if not columns:
        raise Unlearnable("Nothing to learn from: the features change only in their last digit.")
    notes: list[str] = []
    if extent.skipped:
        share = f"{extent.skipped:,} of {counted(extent.rows + extent.skipped, 'training row')}"
        notes.append(omission(f"Left out {share} with gaps, {_culprits(design, features, target)}."))
    if extent.misread:
        notes.append(misread_note(extent.misread, [features[j].name for j in sorted(extent.misread_in)]))
    if idle := design.idle:
        notes.append(omission(f"Left out {listed([features[j].name for j in idle])}: the same in every row."))
    terms, matrix = model.multiplied_out(design.intercept)
    errors = np.full(len(terms), math.nan)
    if solution.error_root is not None:
        errors = np.hypot.reduce(matrix @ solution.error_root, axis=1)
    reach = (2 * REACH + 1) * model.scale
    return Regression(
        method=method,
        mapping=mapping,
        target=target,
        columns=columns,
        model=model,
        lows=model.centre - reach,
        highs=model.centre + reach,
        intercept=design.intercept,
        standard_errors=errors,
        residual_sd=solution.residual_sd,
        r_squared=solution.r_squared,
        notes=(*notes, *solution.notes),
        summary=solution.summary,
        error_root=solution.error_root,
    )
