"""Whether posteriors mean what they say: of the rows given a 1% chance of FAIL, did 1% fail?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.assess.dependence import Clusters
from algorithms.assess.heldout import HeldOut
from algorithms.assess.intervals import effective_sizes, share_bounds
from algorithms.assess.metrics import Interval, priors_among
from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.monitor import Monitor
from algorithms.policy import Policy

# Even on the scale of log-odds, where 0.1% and 1% lie as far apart as 10% and 50%.
_LOW_EDGES = np.array([1e-5, 1e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.25])
EDGES = np.concatenate([_LOW_EDGES, [0.5], 1 - _LOW_EDGES[::-1]])
LEAST_ROWS = 10


@dataclass(frozen=True)
class CalibrationBin:
    """A point of a reliability diagram."""

    rows: int
    predicted: float  # the mean posterior
    observed: float  # the share that is of the class, as it would be under the priors in force
    interval: Interval  # 95%, on `observed`


def calibration(
    held_out: HeldOut, policy: Policy, k: int, monitor: Monitor | None = None
) -> tuple[CalibrationBin, ...]:
    """The reliability diagram of class k, by rising posterior. Rows with no posterior are left out."""
    posteriors = held_out.decide(policy, monitor).posteriors[k]
    rows = np.flatnonzero(~np.isnan(posteriors))
    if not len(rows):
        return ()
    posteriors, y = posteriors[rows], held_out.y[rows]
    bins, own = _bins(posteriors), y == k
    class_weights = priors_among(held_out.counts, policy) / np.maximum(held_out.counts, 1)
    weights = class_weights[y]
    sizes, masses = np.bincount(bins), np.bincount(bins, weights)
    hits, other_masses = np.bincount(bins, own), np.bincount(bins, weights * ~own)
    # Bounds on the plain share are carried over by the ratio of the weights of a row inside and outside the class.
    usual = np.delete(class_weights * held_out.counts, k).sum() / max(len(held_out) - held_out.counts[k], 1)
    other_weights = np.where(hits < sizes, other_masses / np.maximum(sizes - hits, 1), usual)
    shares = np.array([hits / sizes, *_bounds(held_out, rows, bins, own)])
    if class_weights[k] and usual:
        shares = shares * class_weights[k] / (shares * class_weights[k] + (1 - shares) * other_weights)
    predicted = np.bincount(bins, weights * posteriors) / masses
    return tuple(
        CalibrationBin(size, mean, observed, (low, high))
        for size, mean, (observed, low, high) in zip(sizes.tolist(), predicted.tolist(), shares.T.tolist(), strict=True)
    )


def _bins(posteriors: Floats) -> Ints:
    """Each posterior's bin. A bin with few rows joins the next, and the last the one before."""
    places = np.searchsorted(EDGES, posteriors)
    joined, current, filled = [], 0, 0
    for size in np.bincount(places).tolist():
        joined.append(current)
        filled += size
        if filled >= LEAST_ROWS:
            current, filled = current + 1, 0
    bins: Ints = np.minimum(joined, max(current - 1, 0))[places]
    return bins


def _bounds(held_out: HeldOut, rows: Ints, bins: Ints, own: Bools) -> Floats:
    """95% bounds on each bin's share, allowing for groups. Stretches are cut by class, so they cannot serve."""
    count, cells = int(bins.max()) + 1, held_out.clusters.cells
    if cells is None or held_out.groups is None:
        cells, sizes = None, np.bincount(bins)[None]
    else:
        cells = cells[rows] // len(held_out.classes) * count + bins
        sizes = np.bincount(cells, minlength=len(held_out.clusters.sizes) * count).reshape(-1, count)
    companions = (sizes * sizes).sum(axis=0) / sizes.sum(axis=0) - 1
    by_bin = Clusters(cells, sizes.astype(float), companions)
    hits = by_bin.sums(np.flatnonzero(own), bins[own])
    runs = len(held_out) / held_out.part_counts.sum()
    return share_bounds(hits.sum(axis=0) / sizes.sum(axis=0), effective_sizes(by_bin, hits) / runs)
