"""Whether a regression's errors wander along the file, as those of a drifting sensor do."""

from __future__ import annotations

import numpy as np
import scipy

from algorithms.base.arrays import Floats

STRETCHES, LEAST_ROWS = 20, 5  # rows in a stretch
LEAST_SHARE = 0.1  # of the errors' variance; less is not worth a word
CHANCE = 1e-4


def stretch_means(errors: Floats) -> tuple[Floats, Floats]:
    """The middle place and the mean of each stretch of errors that are in the order of the file. NaN is passed over."""
    known = np.flatnonzero(np.isfinite(errors))
    parts = np.array_split(known, min(STRETCHES, len(known) // LEAST_ROWS) or 1) if len(known) else []
    return np.array([rows.mean() for rows in parts]), np.array([errors[rows].mean() for rows in parts])


def drift_range(errors: Floats) -> tuple[float, float] | None:
    """The lowest and highest mean error of a stretch, if they differ beyond chance and by enough to matter."""
    errors = errors[np.isfinite(errors)]
    if len(errors):  # a wild point must not hide the drift
        errors = errors.clip(*np.quantile(errors, [0.02, 0.98]))
    means, size = stretch_means(errors)[1], abs(errors).max(initial=0)
    if len(means) < 4 or not np.ptp(errors):
        return None
    share = min(float((means / size).var() / (errors / size).var()), 1)
    chance = scipy.special.betaincc((len(means) - 1) / 2, (len(errors) - len(means)) / 2, share)
    return (float(means.min()), float(means.max())) if share > LEAST_SHARE and chance < CHANCE else None
