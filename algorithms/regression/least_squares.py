"""Least squares by orthogonal factorisation."""

from __future__ import annotations

from algorithms.monitor import Monitor
from algorithms.regression.design import Design, TermOptions
from algorithms.regression.factor import factor_of
from algorithms.regression.readings import Readings
from algorithms.regression.solution import Solution, solve


def fit_least_squares(readings: Readings, design: Design, options: TermOptions, monitor: Monitor) -> Solution:
    return solve(factor_of(readings, design, monitor), readings.features, monitor)
