"""Whether a regression's errors wander along the file, as those of a drifting sensor do."""

from __future__ import annotations

import numpy as np
import scipy

from algorithms.base.arrays import Bools, Floats, Ints

STRETCHES, LEAST_ROWS = 20, 5  # rows in a stretch
LEAST_SHARE = 0.1  # of the errors' variance; less is not worth a word
CHANCE = 1e-4


def stretch_means(errors: Floats) -> tuple[Floats, Floats]:
    """The middle place and the mean of each stretch of errors that are in the order of the file. NaN is passed over."""
    known = np.isfinite(errors)
    stretch = _stretches(known)[known]
    sizes = np.bincount(stretch)
    return np.bincount(stretch, np.flatnonzero(known)) / sizes, np.bincount(stretch, errors[known]) / sizes


def drift_range(errors: Floats) -> tuple[float, float] | None:
    """The lowest and highest mean error of a stretch, if they differ beyond chance and by enough to matter."""
    drifts, means = wandering(errors[None])
    return (float(np.nanmin(means)), float(np.nanmax(means))) if drifts[0] else None


@np.errstate(invalid="ignore", divide="ignore")
def wandering(series: Floats) -> tuple[Bools, Floats]:
    """Whether each series (series × rows) wanders, and its mean in each stretch."""
    if not series.size:
        return np.zeros(len(series), bool), np.empty((len(series), 0))
    known = np.isfinite(series)
    series, counts = np.where(known, series, np.nan), known.sum(axis=1)
    # A wild point must not hide the drift.
    ends = np.take_along_axis(np.sort(series), np.outer(counts - 1, [0.02, 0.98]).round().astype(int), 1)
    low, span = ends[:, :1], np.diff(ends)
    shares = ((series - low) / span).clip(0, 1)
    cells = (_stretches(known) + STRETCHES * np.arange(len(series))[:, None])[known]
    sizes, sums, squares = (
        np.bincount(cells, shares[known] ** power, len(series) * STRETCHES).reshape(-1, STRETCHES) for power in range(3)
    )
    means, stretches, level = sums / sizes, np.count_nonzero(sizes, axis=1), sums.sum(axis=1) ** 2 / counts
    between = ((np.nansum(sums * means, axis=1) - level) / (squares.sum(axis=1) - level)).clip(0, 1)
    chance = scipy.special.betaincc((stretches - 1) / 2, (counts - stretches) / 2, between)
    return (stretches >= 4) & (between > LEAST_SHARE) & (chance < CHANCE), low + span * means


def _stretches(known: Bools) -> Ints:
    """The stretch in which each known value lies, along the last axis."""
    counts = known.sum(axis=-1, keepdims=True)
    stretches: Ints = (known.cumsum(axis=-1) - 1) * (counts // LEAST_ROWS).clip(1, STRETCHES) // counts.clip(1)
    return stretches
