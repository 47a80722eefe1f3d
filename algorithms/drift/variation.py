"""How channels vary within a batch and between batches, by analysis of variance, and what that means for an average."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy

from algorithms.base.arrays import Bools, Floats, Ints

BY_CHANCE = 0.005  # where no column names the batches, stretches must differ more surely than this
BORROWED_ROWS = 3  # of the pooled scatter, which steady that of a class with few rows
LEAST_UNITS, SURE_LAG = 8, 2.0  # to look for persistence; the sigmas by which neighbours must then be alike


class Variation(NamedTuple):
    """The means of the channels, and their variances within and between batches."""

    means: Floats  # kinds × channels
    within: Floats  # kinds × channels: variances
    between: Floats  # channels
    persistence: Floats


@dataclass(frozen=True, eq=False)
class Wander:
    """The batch-to-batch variance of each channel in a stable process: a random effect."""

    variances: Floats
    persistence: Floats
    freedom: Floats  # the degrees of freedom behind `variances`
    trained: Floats  # for each kind of row, how many batches the training data had
    batch_rows: float | None  # None where batches are counted by their names, and not by the rows

    def left(self, batches: Floats) -> Floats:
        """… × channels: the share of `variances` that remains in an average over so many batches."""
        count, memory = batches[..., None], self.persistence
        # It is 1 for one batch, and tends to τ / m. Less than a stretch may hold a whole batch that nobody named.
        left: Floats = memory / np.sqrt(memory**2 + np.maximum(count, 1) ** 2 - 1) / np.minimum(count, 1)
        return left


@np.errstate(invalid="ignore", divide="ignore")
def variation_of(scores: Floats, counted: Bools, kinds: Ints, kind_count: int, units: Ints, named: bool) -> Variation:
    """Of channels × rows, of which only the `counted` cells count. `units` are batches if `named`, else stretches."""
    members = np.eye(kind_count)[kinds]
    counts = counted @ members
    means = np.nan_to_num(scores @ members / counts)
    residuals = counted * (scores - means[:, kinds])
    squares, freedom = np.square(residuals) @ members, (counts - 1).clip(0)
    pooled = np.nan_to_num(squares.sum(axis=1) / freedom.sum(axis=1))[:, None]
    totals = (squares + BORROWED_ROWS * pooled) / (freedom + BORROWED_ROWS)
    within, between, persistence = _split(residuals, counted, units, named)
    share = np.nan_to_num(within / (within + between), nan=1)[:, None]
    # A wide class is wide within each batch, and a narrow one cannot wander by more than it has.
    return Variation(means.T, np.maximum(totals - between[:, None], totals * share).T, between, persistence)


def _split(residuals: Floats, counted: Bools, units: Ints, named: bool) -> tuple[Floats, Floats, Floats]:
    order = np.flatnonzero(units >= 0)
    order = order[units[order].argsort(kind="stable")]
    starts = np.flatnonzero(np.diff(units[order], prepend=-1))
    residuals, counted = residuals[:, order], counted[:, order]
    sizes, sums = np.add.reduceat(counted, starts, axis=1, dtype=float), np.add.reduceat(residuals, starts, axis=1)
    rows, seen = sizes.sum(axis=1), np.count_nonzero(sizes, axis=1)
    centred = np.nan_to_num(sums / sizes - (sums.sum(axis=1) / rows)[:, None])
    among = (sizes * centred**2).sum(axis=1)
    inside = (np.square(residuals).sum(axis=1) - sums.sum(axis=1) ** 2 / rows - among).clip(0)
    within = np.nan_to_num(inside / (rows - seen), posinf=0) * (rows > seen)
    usual_size = (rows - np.square(sizes).sum(axis=1) / rows) / (seen - 1)
    between = np.where(seen > 1, (among / (seen - 1) - within) / usual_size, 0).clip(0)
    if not named:
        between *= scipy.special.betaincc((seen - 1) / 2, (rows - seen) / 2, among / (among + inside)) < BY_CHANCE
    return within, between, _persistence(centred, between)


def _persistence(means: Floats, between: Floats) -> Floats:
    """τ = 1 + 2 Σ ρₖ over the lags at which batches are still alike, as in Geyer's initial sequence."""
    count = means.shape[1]
    if count < LEAST_UNITS:
        return np.ones(len(means))
    covariances = np.fft.irfft(abs(np.fft.rfft(means, 2 * count)) ** 2)[:, : count // 2] / count
    bars = np.append(SURE_LAG, np.full(count // 2 - 2, SURE_LAG / 4)) * covariances[:, :1] / np.sqrt(count)
    alike = np.logical_and.accumulate(covariances[:, 1:] > bars, axis=1)
    memory = 1 + 2 * np.where(between > 0, (covariances[:, 1:] * alike).sum(axis=1) / between, 0)
    # Taking out the mean of a wandering series hides part of its persistence.
    persistence: Floats = np.minimum(memory / (1 - (memory - 1) / count).clip(0.25), count)
    return persistence
