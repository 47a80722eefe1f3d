"""A regression beside the rows that it was fitted to."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.expressions.features import Feature
from algorithms.regression.drift import stretch_means
from algorithms.regression.rule import Regression
from algorithms.sampling.sample import spread_rows
from workbench.analysis.problem import Problem, dataset_rows
from workbench.state.views.cloud import ROW_NUMBER, Cloud, problem_cloud, values_of
from workbench.state.views.ruler import Ruler

FITTED, ROW = -1, -2  # what residuals can be drawn against, besides a feature's column
CURVE_POINTS = 200
OUTLINE_ROWS, OUTLINE_POINTS = 4000, 24


def fitted_cloud(rule: Regression, problem: Problem, frame_of: Cloud | None, monitor: Monitor) -> Cloud:
    """The predictions against the measured values or, without any, against the row number."""
    fitted = _fitted(rule, problem, monitor)
    if problem.targets is None:
        return _cloud(problem, ROW_NUMBER, values_of(problem, None), _named(rule, "fitted"), fitted, frame_of)
    measured = _as_modelled(rule, problem, problem.targets)
    return _cloud(problem, _named(rule, "measured"), measured, _named(rule, "fitted"), fitted, frame_of)


def measured_cloud(rule: Regression, problem: Problem) -> Cloud:
    """The target against the only feature."""
    assert problem.targets is not None
    measured = _as_modelled(rule, problem, problem.targets)
    return problem_cloud(problem, problem.features[0], values_of(problem, 0), rule.target, measured)


@np.errstate(all="ignore")
def fitted_curve(rule: Regression, ruler: Ruler) -> tuple[Floats, Floats]:
    """From one edge of the plot to the other along the only input: its values, and 3 × the prediction, low and high."""
    xs = ruler.value(np.linspace(-0.04, 1.04, CURVE_POINTS))
    X, unguarded = ruler.feature.to_readings(xs)[:, None], replace(rule, novelty=False)
    return xs, rule.target.to_model(np.vstack([unguarded.predict(X), unguarded.interval(X).T]))


def interval_outline(rule: Regression, problem: Problem, against: int, monitor: Monitor) -> tuple[Floats, Floats]:
    """Places along what the residuals are drawn against, and the typical half width of the 95% interval at each."""
    some = spread_rows(len(problem.sample), min(len(problem.sample), OUTLINE_ROWS))
    X = problem.matrix[dataset_rows(problem.sample, some)]
    fitted, highs = rule.target.to_model(np.array([rule.decide(X, monitor).values, rule.interval(X, monitor)[:, 1]]))
    xs = fitted if against == FITTED else values_of(problem, None if against == ROW else against)[some]
    known = np.flatnonzero(np.isfinite(xs + highs))
    parts = np.array_split(known[xs[known].argsort()], min(OUTLINE_POINTS, len(known))) if len(known) else []
    places = [
        xs[rows[0] if i == 0 else rows[-1] if i == len(parts) - 1 else rows[len(rows) // 2]]
        for i, rows in enumerate(parts)
    ]
    return np.array(places), np.array([np.median((highs - fitted)[rows]) for rows in parts])


def residual_trend(cloud: Cloud) -> tuple[Floats, Floats]:
    """The mean residual of each stretch of a cloud that is drawn against the row number."""
    order = cloud.rows.argsort()
    places, means = stretch_means(cloud.y.value(cloud.places[1, order].astype(float)))
    return cloud.rows[order][places.round().astype(int)] + 1.0, means


def residual_cloud(rule: Regression, problem: Problem, against: int, frame_of: Cloud | None, monitor: Monitor) -> Cloud:
    if problem.targets is None:
        raise InputError(f"{problem.dataset.name} has no column {rule.target.name} to compare the predictions with.")
    fitted = _fitted(rule, problem, monitor)
    residuals = _as_modelled(rule, problem, problem.targets) - fitted
    residual = Feature("Residual of the logarithm") if rule.target.logarithm else Feature("Residual", rule.target.unit)
    if against == FITTED:
        return _cloud(problem, _named(rule, "fitted"), fitted, residual, residuals, frame_of)
    x, column = (ROW_NUMBER, None) if against == ROW else (problem.features[against], against)
    return _cloud(problem, x, values_of(problem, column), residual, residuals, frame_of)


def _named(rule: Regression, kind: str) -> Feature:
    return replace(rule.target, name=f"{rule.target.name}, {kind}")


def _fitted(rule: Regression, problem: Problem, monitor: Monitor) -> Floats:
    return _as_modelled(rule, problem, rule.decide(problem.matrix, monitor).values)


def _as_modelled(rule: Regression, problem: Problem, targets: Floats) -> Floats:
    values = targets if problem.sample.rows is None else targets[problem.sample.rows]
    return rule.target.to_model(values)


def _cloud(problem: Problem, x: Feature, xs: Floats, y: Feature, ys: Floats, frame_of: Cloud | None) -> Cloud:
    same_axes = frame_of is not None and (frame_of.x.feature, frame_of.y.feature) == (x, y)
    return problem_cloud(problem, x, xs, y, ys, frame_of if same_axes else None)
