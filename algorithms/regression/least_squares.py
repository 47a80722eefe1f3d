"""Least squares from a triangular factor, and its learning curve."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted
from algorithms.base.traces import Chart
from algorithms.regression.design import Design, TermOptions
from algorithms.regression.factor import factor_of
from algorithms.regression.polynomial import Polynomial
from algorithms.regression.readings import Readings
from algorithms.regression.solution import Solution, solve

LEARNING = Chart("Learning curve", "training rows", "RMS error", log_x=True, log_y=True)
CURVE_VALUES = 400_000  # rows × columns that the curve may use
SIZES = 12
WIDE = 100  # columns; beyond that, fewer sizes are tried
ROWS_PER_POINT = 200  # small sets are dealt several times over, to steady the curve


def fit_least_squares(
    readings: Readings, design: Design, options: TermOptions, monitor: Monitor
) -> Solution[Polynomial]:
    solution = solve(factor_of(readings, design, monitor), readings.features, monitor)
    if monitor.journal.recording:
        _trace_learning(readings, design, monitor)
        monitor.journal.frame(LEARNING, len(readings), f"All {counted(len(readings), 'row')}", solution.model)
    weights = len(solution.model.terms) + design.intercept
    return replace(solution, summary=f"Solved for {counted(weights, 'coefficient')} on {len(readings):,} rows.")


def _trace_learning(readings: Readings, design: Design, monitor: Monitor) -> None:
    """Fit to more and more rows, drawn at random, and test on a fifth that is kept back."""
    width = len(design.columns)
    used = min(len(readings), max(CURVE_VALUES // width, 200))
    tested = max(used // 5, 1)
    largest = used - tested
    smallest = width + 1 if width + 1 < largest else max(largest // 2, 1)
    sizes = np.unique(np.geomspace(smallest, largest, SIZES if width <= WIDE else 3).round().astype(int))
    rng = np.random.default_rng(0)
    deals = [rng.choice(len(readings), used, replace=False) for _ in range(min(-(-ROWS_PER_POINT // used), 5))]
    for size in sizes.tolist():
        smaller, errors = replace(design, extent=replace(design.extent, rows=size)), np.zeros(2)
        for rows in deals:
            training, test = readings.take(rows[:size]), readings.take(rows[-tested:])
            model = solve(factor_of(training, smaller, monitor), readings.features, monitor).model
            errors += _rms_error(model, training), _rms_error(model, test)
        # An exact fit leaves only rounding, which has no place on a logarithmic axis but its floor.
        errors = np.maximum(errors / len(deals), np.finfo(float).eps * design.scaling[1][-1])
        monitor.journal.point(LEARNING, "training rows", size, errors[0])
        monitor.journal.point(LEARNING, "held-out rows", size, errors[1])
        monitor.journal.frame(LEARNING, size, counted(size, "row"), model)


def _rms_error(model: Polynomial, readings: Readings) -> float:
    errors: Floats = model.predict(readings.inputs(slice(None))) - readings.targets(slice(None))
    return float(np.hypot.reduce(errors) / np.sqrt(len(errors)))
