"""Process capability: how far a measurement's mean lies from its nearer limit, in three standard deviations."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats, Ints

D2 = 1.128  # the mean range of two normal readings, in sigmas, as the tables of control charts give it
LEAST_SORTED = 12  # readings; so many that only ever rise or fall were sorted


@dataclass(frozen=True)
class Capability:
    """Cpk uses the short-term sigma, `within`, and Ppk the `overall` one. NaN is a figure that is not defined."""

    mean: float = math.nan
    overall: float = math.nan  # the sample standard deviation
    within: float = math.nan
    pooled: bool = False  # `within` is pooled within groups, and otherwise the mean moving range ÷ d2
    cpk: float = math.nan
    ppk: float = math.nan


def capability(values: Floats, low: float | None, high: float | None, groups: Ints | None = None) -> Capability:
    """Of readings in the order in which they were taken. Gaps and over-range readings are left out."""
    known = np.isfinite(values)
    if len(readings := values[known]) < 2:
        return Capability(float(readings[0]) if len(readings) else math.nan)
    # About the first reading, equal ones have exactly no spread; and scaled, the squares stay in range.
    offsets = readings - readings[0]
    scale = float(abs(offsets).max()) or 1.0
    offsets /= scale
    mean, overall = float(readings[0] + scale * offsets.mean()), scale * float(offsets.std(ddof=1))
    pooled = math.nan if groups is None else _pooled_sigma(offsets, groups[known])
    within = scale * (_moving_range_sigma(offsets) if math.isnan(pooled) else pooled)
    rooms = [mean - low if low is not None else math.inf, high - mean if high is not None else math.inf]
    cpk, ppk = (min(rooms) / (3 * s) if s > 0 and min(rooms) < math.inf else math.nan for s in (within, overall))
    return Capability(mean, overall, within, not math.isnan(pooled), cpk, ppk)


def _pooled_sigma(offsets: Floats, groups: Ints) -> float:
    """NaN unless there are several groups, with two readings each on average."""
    sizes = np.bincount(groups)
    count = np.count_nonzero(sizes)
    if count < 2 or len(offsets) < 2 * count:
        return math.nan
    firsts = np.zeros(len(sizes))
    firsts[groups] = offsets
    offsets = offsets - firsts[groups]
    residuals = offsets - (np.bincount(groups, offsets) / np.maximum(sizes, 1))[groups]
    return math.sqrt(residuals @ residuals / (len(offsets) - count))


def _moving_range_sigma(offsets: Floats) -> float:
    """NaN for readings that were sorted by size, whose steps say nothing of the process."""
    steps = np.diff(offsets)
    is_sorted = steps.min() * steps.max() >= 0 and np.count_nonzero(steps) >= LEAST_SORTED - 1
    return math.nan if is_sorted else float(abs(steps).mean()) / D2
