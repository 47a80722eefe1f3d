"""From rows to a regression: what every method needs before and after its own fit."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from algorithms.base.errors import InputError, Unlearnable
from algorithms.base.monitor import Monitor
from algorithms.base.notes import omission
from algorithms.base.phrases import counted, listed
from algorithms.expressions.features import Feature, FeatureMap
from algorithms.expressions.tree import Lookup, names_read
from algorithms.regression.calibration import MOST_TERMS, polynomial_band
from algorithms.regression.design import Design, RegressionOptions
from algorithms.regression.factor import Factor, calm_blas
from algorithms.regression.gaps import costly_features
from algorithms.regression.polynomial import Polynomial
from algorithms.regression.readings import Readings
from algorithms.regression.rule import Regression
from algorithms.regression.solution import Predictor, Solution, solve
from algorithms.regression.waveforms import with_measures
from algorithms.sampling.wild import misread_note

REACH = 1  # the guard lets a feature go this many times its training range beyond either end
WORTH_REGAINING = 0.97  # of the rows

FitRegression = Callable[[Readings, Design, Any, Monitor], Solution[Predictor]]


@dataclass(frozen=True)
class RegressionLearner:
    """A method with its options set."""

    method: str
    fit: FitRegression
    options: RegressionOptions
    takes_rows_in_turn: bool = False  # so it can neither weigh rows nor learn from a sample

    def train(
        self, X: ArrayLike, y: ArrayLike, features: tuple[Feature, ...], target: Feature, monitor: Monitor
    ) -> Regression:
        """Leave out rows with gaps or gross misreadings, and constant features; fit; and add the guard."""
        return self.train_on(Readings.of(X, y, features, target), monitor)

    def train_on(self, readings: Readings, monitor: Monitor) -> Regression:
        """A method that selects features runs again on its choice, if the others' gaps had cost it many rows."""
        if not self.options.selects_features and any(curve.is_guess for curve in readings.mapping.curves):
            readings = replace(readings, mapping=replace(readings.mapping, curves=()))
        if readings.mapping.curves:
            measured, summary, notes = with_measures(readings, monitor)
            rule = self.train_on(measured, monitor)
            return replace(rule, summary=f"{summary} {rule.summary}".strip(), notes=(*notes, *rule.notes))
        rule, rows = self._trained(readings, monitor)
        if not self.options.selects_features or rows > WORTH_REGAINING * len(readings):
            return rule
        read = {each.name for each in rule.used_inputs}
        narrow = readings.with_features([f for f in readings.features if read >= set(names_read(f.expression))])
        if rows > WORTH_REGAINING * narrow.with_indicators().without_gaps(monitor)[1].rows:
            return rule
        return self._trained(narrow, monitor.quiet())[0]

    def _trained(self, readings: Readings, monitor: Monitor) -> tuple[Regression, int]:
        """Also how many rows it learnt from."""
        complete, design = self.prepare(readings, monitor)
        with calm_blas():
            solution = self.fit(complete, design, self.options, monitor)
            notes = _omissions(design, complete.features, readings.target)
            if solution.on is not None:
                complete, extent = solution.on.without_gaps(monitor)
                design = replace(design, extent=extent)
            if isinstance(solution.model, Polynomial):
                solution = replace(solution, band=polynomial_band(solution, solution.model, complete, design.intercept))
            return _finished(self.method, solution, design, complete.mapping, complete.target, notes), len(complete)

    def prepare(self, readings: Readings, monitor: Monitor) -> tuple[Readings, Design]:
        """The complete rows and their design, if there is anything to learn from them."""
        if readings.weights is not None and self.takes_rows_in_turn:
            raise InputError(f"{self.method} takes no weights. Use auto, least-squares or kernel.")
        readings = readings.with_indicators()
        if self.options.selects_features and (costly := costly_features(readings)):
            readings = readings.with_features([each for j, each in enumerate(readings.features) if j not in costly])
        complete, extent = readings.usable(monitor)
        design = _without_idle_products(Design.of(self.options, extent), complete.features)
        _check(design, complete.features, readings.target)
        return complete, design

    def from_factor(
        self, factor: Factor, mapping: FeatureMap, target: Feature, monitor: Monitor, sampled: Regression | None = None
    ) -> Regression:
        """Least squares for rows that are no longer at hand, with the interval of a fit to a sample of them."""
        _check(factor.design, mapping.features, target)
        solution = solve(factor, mapping.features, monitor)
        band = sampled.band if sampled else None
        if sampled and band and band.noise.driver is not None:
            band = replace(band, noise=replace(band.noise, driver=sampled.columns[band.noise.driver]))
        notes = _omissions(factor.design, mapping.features, target)
        return _finished(self.method, replace(solution, band=band), factor.design, mapping, target, notes)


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


def _omissions(design: Design, features: tuple[Feature, ...], target: Feature) -> list[str]:
    extent, notes = design.extent, list[str]()
    if extent.skipped:
        share = f"{extent.skipped:,} of {counted(extent.rows + extent.skipped, 'training row')}"
        why = f", {_culprits(design, features, target)}"
        if 0 < (unknown := int(extent.gaps[-1])) < extent.skipped:
            gaps, others = extent.gaps[:-1], extent.skipped - unknown
            lacking = listed([features[j].name for j in np.flatnonzero(gaps == gaps.max())], 3, "or")
            why = f": {unknown:,} with no {target.name}, and {others:,} that lack a reading, most often {lacking}"
        notes.append(omission(f"Left out {share} with gaps{why}."))
    if extent.misread:
        notes.append(misread_note(extent.misread, [features[j].name for j in sorted(extent.misread_in)]))
    if idle := design.idle:
        notes.append(omission(f"Left out {listed([features[j].name for j in idle])}: the same in every row."))
    return notes


@np.errstate(over="ignore", invalid="ignore")
def _finished(
    method: str, solution: Solution[Predictor], design: Design, mapping: FeatureMap, target: Feature, notes: list[str]
) -> Regression:
    model, band, root = solution.model, solution.band, solution.error_root
    columns, errors = tuple(range(len(mapping.features))), np.empty(0)
    if isinstance(model, Polynomial):
        if not model.columns:
            raise Unlearnable("Nothing to learn from: the features change only in their last digit.")
        if solution.on is None:
            driver = None if band is None else band.noise.driver
            columns = tuple(sorted({*model.columns, *([] if driver is None else [driver])}))
            model = model.narrowed(columns)
            if band and driver is not None:
                band = replace(band, noise=replace(band.noise, driver=columns.index(driver)))
        terms, matrix = model.multiplied_out(design.intercept)
        errors = np.full(len(terms), math.nan) if root is None else np.hypot.reduce(matrix @ root, axis=1)
    centre, scale = (own[list(columns)] for own in design.scaling)
    return Regression(
        method=method,
        mapping=mapping,
        target=target,
        columns=columns,
        model=model,
        lows=centre - (2 * REACH + 1) * scale,
        highs=centre + (2 * REACH + 1) * scale,
        intercept=design.intercept,
        standard_errors=errors,
        residual_sd=solution.residual_sd,
        r_squared=solution.r_squared,
        notes=(*notes, *solution.notes),
        summary=solution.summary,
        error_root=root if root is not None and len(root) <= MOST_TERMS and np.isfinite(root).all() else None,
        band=band if band and math.isfinite(band.noise.floor) else None,
        outliers=solution.outliers,
    )
