"""The prediction interval of a fitted polynomial."""

from __future__ import annotations

import math

import numpy as np
import scipy

from algorithms.regression.band import Band, calibrated_band, steady_band
from algorithms.regression.polynomial import Polynomial
from algorithms.regression.readings import Readings
from algorithms.regression.solution import Predictor, Solution
from algorithms.regression.trial import TrialRows
from algorithms.sampling.smoothers import held_out_residuals

MOST_ROWS = 2000
LEAST_FREEDOM = 20  # with less, the residuals cannot show more than their size
MOST_TERMS = 150  # beyond this, refitting costs too much, and the coefficients' covariance is too large to ship


def polynomial_band(solution: Solution[Predictor], model: Polynomial, readings: Readings, intercept: bool) -> Band:
    """`model` is the solution's, on the features of `readings`. Its own variance comes on top of this band's noise."""
    freedom = len(readings) - len(model.terms) - intercept
    if solution.errors_ahead is not None and len(readings) >= 2 * LEAST_FREEDOM:
        latest = slice(max(len(readings) // 2, len(readings) - MOST_ROWS), None)
        errors, points = solution.errors_ahead[latest], readings.inputs(latest)
        return calibrated_band(errors, points, model.predict(points), len(errors))
    if not math.isfinite(solution.residual_sd):  # the fit passes through every row, which says nothing of the next
        return steady_band(float(readings.targets(slice(None)).std(ddof=1)), len(readings) - 1)
    rows = TrialRows.of(readings, MOST_ROWS)
    if freedom < LEAST_FREEDOM or len(model.terms) > MOST_TERMS:
        typical = float(np.mean(1 / rows.readings.says(slice(None))))
        return steady_band(solution.residual_sd * math.sqrt(typical), freedom)
    roots, predictions = np.sqrt(rows.says), model.predict(rows.points)
    axes = scipy.linalg.orth((model.values(rows.points)[not intercept :] * roots).T)
    residuals = (rows.targets - predictions) * roots
    held_out = held_out_residuals(axes, residuals - axes @ (residuals @ axes), rows.of_row)
    # A held-out residual holds the model's own error too, which is added back row by row.
    noises = held_out * np.sqrt(np.maximum(1 - np.vecdot(axes, axes), 0)) / roots
    return calibrated_band(noises, rows.points, predictions, freedom)
