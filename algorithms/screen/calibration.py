"""From the distances of held-out good rows to a limit that new ones pass, and to the rows that are not good."""

from __future__ import annotations

import math

import numpy as np
import scipy

from algorithms.base.arrays import Bools, Floats, Ints

MOST_FAULTS = 0.06  # of the rows, for them to be "a few"
BY_CHANCE = 0.002  # that a gap in the tail of good parts is taken for the start of faults
TAIL_ROWS = 30  # at most, from which a tail's length is judged
ROUNDING = 1e-9  # distances within this ratio are ties, which pass


def limit_for(distances: Floats, false_alarms: float, batches: Ints, power: float = 1.0) -> float:
    """The distance that a new good row exceeds with this chance, on average over training sets.

    Past the farthest row, the distances to this `power` are taken to have an exponential tail.
    """
    ordered, (common, count) = np.sort(distances), between_batches(distances, batches)
    # The farthest rows come several to a batch, so a new row passes them more often than their ranks say.
    companions, expected = (len(ordered) / count - 1) * common**1.5, false_alarms * len(ordered)
    share = false_alarms * expected / (expected + companions)
    middle, limit = float(np.median(ordered)), float(_quantile(ordered**power, share) ** (1 / power))
    if limit > middle:
        limit = middle + (limit - middle) * _widening(common, count, false_alarms)
    # If every held-out row lay on a stored one, any other reading is odd.
    return (limit or float(ordered[ordered > 0].min(initial=1.0)) / 2) * (1 + ROUNDING)


def _quantile(ordered: Floats, share: float) -> float:
    """A new row exceeds the r-th highest of n with chance r / (n + 1). Past the highest, the tail is extended."""
    n, rank = len(ordered), share * (len(ordered) + 1)
    if rank >= 1:
        return float(np.interp(-math.log(rank), -np.log(np.arange(n, 0, -1)), ordered))
    # In an exponential tail whose mean excess m comes from k rows, P(beyond a further t m) = (1 + t / k)^−k.
    k = min(max(n // 4, 2), TAIL_ROWS)
    start = ordered[-k - 1]
    return float(max(start + (ordered[-k:] - start).sum() * (((k + 1) / rank) ** (1 / k) - 1), ordered[-1]))


def tail_power(points: Floats, is_batched: bool) -> float:
    """For `limit_for`: 2 for normal features, as in χ², and less as their kurtosis rises or batches add to it."""
    varying = points[np.ptp(points, axis=1) > 0]
    standard = (varying - varying.mean(axis=1, keepdims=True)) / varying.std(axis=1, keepdims=True)
    excess = float(np.square(np.square(standard)).mean()) - 3 if len(varying) else 0.0
    return min(max(2 - excess, 0.1), 1 if is_batched else 2.5)


def as_batches(distances: Floats, stretches: Ints) -> Ints:
    """Stretches of a file, if they clearly differ as batches would. Otherwise one batch of all the rows."""
    common, count = between_batches(distances, stretches)
    return stretches * (common * (len(distances) / count - 1) > 3 * math.sqrt(2 / max(count - 1, 1)))


def between_batches(distances: Floats, batches: Ints) -> tuple[float, int]:
    """The share of the distances' variance that whole batches have in common, and the number of batches."""
    codes, n = np.unique(batches, return_inverse=True)[1], len(distances)
    sizes = np.bincount(codes)
    values = np.log1p(distances / (distances.mean() or 1))
    means = np.bincount(codes, values) / sizes
    if not 1 < len(sizes) < n or not np.ptp(values):
        return 0.0, len(sizes)
    within = np.square(values - means[codes]).sum() / (n - len(sizes))
    among = sizes @ np.square(means - values.mean()) / (len(sizes) - 1)
    common = max(among - within, 0) * (len(sizes) - 1) / (n - sizes @ sizes / n)
    return float(common / (common + within)), len(sizes)


def _widening(common: float, count: int, share: float) -> float:
    """A few batches show how batches differ only roughly: Student's t in place of the normal, as far as they matter."""
    if common < 1e-3 or share >= 0.5:
        return 1.0
    freedom = max((count - 1) / common**2, 2)
    return float(scipy.special.stdtrit(freedom, share) / scipy.special.ndtri(share)) * math.sqrt(1 + common / count)


def stragglers(distances: Floats, batches: Ints | None) -> Bools:
    """Which rows are outliers: the few beyond a gap that even a heavy tail would not leave, but no whole batch."""
    order, n = np.argsort(-distances, kind="stable"), int(np.count_nonzero(distances))
    most, found = max(int(MOST_FAULTS * n), 2), np.zeros(len(distances), bool)
    k = min(n // 3, max(TAIL_ROWS, most))
    if k < 4:
        return found
    # In a power-law tail these spacings are alike and exponential.
    spacings = -np.diff(np.log(distances[order[: most + k + 1]])) * np.arange(1, most + k + 1)
    totals = np.cumsum(spacings)
    below = totals[k:] - totals[:most]
    is_gap = spacings[:most] > below * ((most / BY_CHANCE) ** (1 / k) - 1)
    is_gap &= (below > 0) & (spacings[:most] > math.log(1.15) * np.arange(1, most + 1))
    found[order[: np.flatnonzero(is_gap).max(initial=-1) + 1]] = True
    if batches is not None:
        counts = np.bincount(batches, found)
        found &= ~((counts > 2) & (2 * counts > np.bincount(batches)))[batches]
    return found
