"""Regression that learns row by row, and so can follow a plant that drifts."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Annotated

import numpy as np
import scipy
from msgspec import Meta

from algorithms.base.arrays import Floats
from algorithms.base.blocks import BLOCK_VALUES
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted
from algorithms.linear.paths import MOST_PATHS, Paths
from algorithms.linear.summator import Normalized, Passes, Step, Summator
from algorithms.regression.design import Design, TermOptions
from algorithms.regression.factor import Factor, factor_of
from algorithms.regression.naming import term_name
from algorithms.regression.polynomial import Polynomial, term_values
from algorithms.regression.readings import Readings
from algorithms.regression.solution import Solution, solve

NOTHING_KNOWN = 1e-30  # the start of Q's diagonal: far too small to bias the answer
CALL_WORK = 20_000_000  # rows × columns² in one call
SCALING_VALUES = 16_000  # LMS needs only a rough mean and spread of each term
NEAR_ENOUGH = 1.001  # times the least squared error
FAR_OFF = 1.05


class RlsOptions(TermOptions, frozen=True):
    forgetting: Annotated[
        float,
        Meta(
            title="Forgetting factor",
            description="Each new row multiplies the weight of all earlier ones by this. 1 keeps every row; 0.99 "
            "remembers about the last 100, and so follows a drift.",
            gt=0,
            le=1,
        ),
    ] = 1.0

    @property
    def follows_drift(self) -> bool:
        return self.forgetting < 1


class LmsOptions(TermOptions, frozen=True):
    step: Step = None
    normalized: Normalized = False
    passes: Passes = None

    @property
    def follows_drift(self) -> bool:
        return self.passes == 1

    @property
    def is_least_squares(self) -> bool:
        return False


def fit_rls(readings: Readings, design: Design, options: RlsOptions, monitor: Monitor) -> Solution[Polynomial]:
    """Recursive least squares on a triangular factor of Q. The rank-one formula for Q⁻¹ would lose half the digits."""
    from algorithms.linear import loops

    width, forgetting = len(design.columns), float(options.forgetting)
    upper, known, totals = np.eye(width), np.full(width, NOTHING_KNOWN), np.zeros(width)
    tracer = _Tracer(readings, design, monitor, with_batch=monitor.journal.recording)
    errors = np.empty(len(readings))
    for stretch in tracer.paths.stretches(len(readings), min(BLOCK_VALUES // width, CALL_WORK // width**2)):
        rows = np.ascontiguousarray(design.values(readings.points(stretch)).T)
        loops.givens(rows, upper, known, totals, stretch.start, forgetting)
        errors[stretch] = rows[:, -1]
        if tracer.paths.due:
            weights = scipy.linalg.solve_triangular(upper[:-1, :-1], upper[:-1, -1], check_finite=False)
            tracer.add(float(np.mean(errors[stretch] ** 2)), weights)
    solution = solve(Factor(design, np.sqrt(known)[:, None] * upper), readings.features, monitor, forgetting)
    tracer.paths.finish(solution.model)
    memory = "forgetting none, so it ends at the least-squares answer"
    if options.follows_drift:
        memory = f"remembering about the last {min(round(1 / (1 - forgetting)), len(readings)):,}"
    summary = f"Followed {counted(len(readings), 'row')} in order, {memory}."
    return replace(solution, summary=summary, errors_ahead=errors * design.scaling[1][-1])


def fit_lms(readings: Readings, design: Design, options: LmsOptions, monitor: Monitor) -> Solution[Polynomial]:
    tracer = _Tracer(readings, design, monitor, with_batch=monitor.journal.recording or not options.follows_drift)
    run = _LmsRun(readings, design, options, tracer, monitor)
    least = 0.0 if options.follows_drift else tracer.least_error
    error, summary = run.summator.descend(run.one_pass, len(readings), options.passes, NEAR_ENOUGH * least)
    notes, variance = run.summator.notes, run.target_variance()
    if tracer.batch and not options.follows_drift:
        if tracer.batch.repaired:
            notes += ("Some terms follow from the others, so they share their weight: trust only the predictions.",)
        elif error > FAR_OFF * least + 1e-6 * variance:
            notes += ("The error is still above that of least squares. Try rls, more passes or another step.",)
    model, unit = design.polynomial(run.weights()[run.kept], run.kept), float(design.scaling[1][-1])
    tracer.paths.finish(model)
    ahead = run.errors * unit if options.follows_drift else None
    return Solution(model, unit * math.sqrt(error), 1 - error / variance, None, notes, summary, errors_ahead=ahead)


class _Tracer:
    """Traces weights on the design's columns in the target's own units, beside the batch answer."""

    def __init__(self, readings: Readings, design: Design, monitor: Monitor, with_batch: bool) -> None:
        self._design, self._unit = design, float(design.scaling[1][-1])
        self.batch, self.least_error, best = None, 0.0, None
        if with_batch:
            factor = factor_of(readings, design, monitor)
            self.batch = solve(factor, readings.features, monitor)
            weights = design.weights_of(self.batch.model)
            self.least_error = float(np.sum((factor.triangle @ np.append(weights, -1)) ** 2)) / len(readings)
            best = self._in_units(self.least_error, weights)
        names = [term_name(term, readings.features) for term in design.columns[:-1][:MOST_PATHS] if with_batch]
        self.paths = Paths(monitor, ["offset" if name == "1" else name for name in names], best)

    @np.errstate(over="ignore", invalid="ignore")
    def add(self, squared_error: float, weights: Floats) -> None:
        self.paths.add(*self._in_units(squared_error, weights), lambda: self._design.polynomial(weights))

    def _in_units(self, squared_error: float, weights: Floats) -> tuple[float, Floats]:
        return squared_error * self._unit * self._unit, weights * self._unit


class _LmsRun:
    """The summator on standardised terms. Its targets are those of the design, within ±1."""

    def __init__(
        self, readings: Readings, design: Design, options: LmsOptions, tracer: _Tracer, monitor: Monitor
    ) -> None:
        self._readings, self._design, self._tracer, self._monitor = readings, design, tracer, monitor
        self._once, self._plain = options.follows_drift, options.degree == 1
        self._longest = max(2 * BLOCK_VALUES // len(design.terms), 1)
        centre, scale = design.scaling
        self._targets = (readings.targets(slice(None)) - centre[-1]) / scale[-1]
        self.errors = self._targets.copy()
        self._means, self._gains = self._standardisation()
        self.kept = [*range(design.intercept), *(np.flatnonzero(self._gains) + design.intercept).tolist()]
        # Plain features go to the loop as they are, so both scalings are folded into one.
        means, gains = self._means, self._gains
        if self._plain:
            means, gains = centre[:-1] + means * scale[:-1], gains / scale[:-1]
        self.summator = Summator(means, gains, 1, design.intercept, options.step, options.normalized)

    def _standardisation(self) -> tuple[Floats, Floats]:
        design, rows = self._design, len(self._readings)
        some, most = self._readings, max(SCALING_VALUES // len(design.terms), 250)
        if rows > most:
            some = some.take(np.random.default_rng(0).integers(rows, size=most))
        values = design.values(some.points(slice(None)))[design.intercept : -1]
        means = values.sum(axis=1) * (design.intercept / len(some))
        values -= means[:, None]
        variances = np.einsum("ij,ij->i", values, values) / len(some)
        # One row at the end of its range gives a feature this much spread, even if that row was not looked at.
        gains = 1 / np.sqrt(np.maximum(variances, 1 / rows))
        if idle := set(design.idle):
            gains[[not idle.isdisjoint(term) for term in design.terms]] = 0
        return means, gains

    def _rows(self, stretch: slice) -> Floats:
        points = self._readings.inputs(stretch)
        if self._plain:
            return points.T
        centre, scale = self._design.scaling
        return term_values((points - centre[:-1, None]) / scale[:-1, None], self._design.terms).T

    def one_pass(self) -> float:
        """Learn from every row. Returns the final weights' squared error or, under drift, that of the second half."""
        paths, rows = self._tracer.paths, len(self._targets)
        self.errors[:] = self._targets
        for stretch in paths.stretches(rows, self._longest):
            error = self.summator.learn(self._rows(stretch), self.errors[None, stretch])
            if paths.due:
                self._tracer.add(error, self.weights())
            self.summator.check(error, paths.seen)
        if not self._once:
            self.errors[:] = self._targets
            for start in range(0, rows, self._longest):
                self._monitor.check()
                stretch = slice(start, start + self._longest)
                self.summator.measure(self._rows(stretch), self.errors[None, stretch])
        counted_errors = self.errors[rows // 2 if self._once else 0 :]
        return float(np.einsum("i,i", counted_errors, counted_errors)) / len(counted_errors)

    @np.errstate(over="ignore", invalid="ignore")
    def weights(self) -> Floats:
        learnt = self.summator.weights[0]
        slopes: Floats = learnt[:-1] * self._gains
        return np.append(learnt[-1] - slopes @ self._means, slopes) if self._design.intercept else slopes

    def target_variance(self) -> float:
        about = self._targets - self._targets.mean() if self._design.intercept else self._targets
        return float(np.einsum("i,i", about, about)) / len(about)
