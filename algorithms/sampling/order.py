"""What the order of the rows says: that it may be time, or that the file was sorted."""

from __future__ import annotations

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.sampling.sample import Sample

ROWS_SEEN, VALUES_SEEN, LEAST_ROWS = 2000, 100_000, 100
MOST_FEATURES = 20
ROWS_SCREENED, ROWS_PER_DIRECTION = 64, 30
LEAST_STEPS = 4  # fewer are a setting that was changed now and then
SWEEP = 0.97  # the rank correlation of a target with the order of the rows
LARGEST = 1e150  # that can be squared; the fit refuses a feature beyond it
LEAST_VALUES = 25  # of a feature; one with fewer may be a setting that an experiment steps through
ALIKE = 0.6  # the scatter from row to row over that of independent rows; two readings of each part give 0.5


def sorted_by(sample: Sample) -> str | None:
    """The reading that the rows are sorted by, if any. Their order is then not time, and stretches would mislead."""
    if sample.ordered or len(sample) < LEAST_STEPS:
        return None
    if sample.targets is not None and _is_sweep(sample.targets):
        return "the target"
    spread = np.linspace(0, len(sample) - 1, min(len(sample), ROWS_SCREENED)).astype(np.intp)
    for j in np.flatnonzero(_steady_steps(sample.points(spread), sample.y[spread]) > 0).tolist():
        if _steady_steps(sample.select([j]).points(), sample.y)[0] >= LEAST_STEPS:
            # A count of hours rises too, but the other readings then wander with it.
            return None if neighbours_are_alike(sample) else sample.features[j]
    return None


@np.errstate(over="ignore", invalid="ignore")
def _steady_steps(points: Floats, y: Ints) -> Ints:
    """For each feature, how often it changes within a class, or 0 if it is not monotonic."""
    order = y.argsort(kind="stable")
    steps = np.diff(points[:, order])[:, np.diff(y[order]) == 0]
    ups, downs = (steps > 0).sum(axis=1), (steps < 0).sum(axis=1)
    return np.where(ups * downs, 0, ups + downs)


def _is_sweep(targets: Floats) -> bool:
    """Whether the target rises or falls with the row number, as when a calibration steps through its range."""
    some = targets[:: 1 + len(targets) // ROWS_SEEN]
    ranks = np.searchsorted(np.sort(some), some)
    return bool(ranks.any() and abs(np.corrcoef(ranks, np.arange(len(some)))[0, 1]) > SWEEP)


def neighbours_are_alike(sample: Sample) -> bool:
    """Whether consecutive rows are autocorrelated along at least two directions, by von Neumann's ratio.

    Sorting the rows makes them alike along only one, however many features follow the one sorted by.
    """
    n = len(sample.features)
    if len(sample) < LEAST_ROWS or n < 2:
        return False
    seen = slice(max(min(ROWS_SEEN, VALUES_SEEN // n), 2 * LEAST_ROWS))
    points, y = sample.points(seen), sample.y[seen]
    points = points[~(abs(points) > LARGEST).any(axis=1)]
    points = points[(np.diff(np.sort(points)) > 0).sum(axis=1) >= LEAST_VALUES]
    complete = np.isfinite(points).all(axis=0)
    if len(points) < 2 or complete.sum() < LEAST_ROWS:
        return False
    ratios = _ratios([points[:, complete & (y == k)] for k in np.unique(y[complete])])
    # Among many directions and few rows, the least ratios are small by chance.
    telling = 1 if complete.sum() >= ROWS_PER_DIRECTION * len(ratios) else len(ratios) // 2
    return len(ratios) > 1 and bool(ratios[telling] < ALIKE)


def _ratios(members: list[Floats]) -> Floats:
    """Half of von Neumann's ratio, sorted, along directions that are uncorrelated within the classes."""
    offsets = np.hstack([own - own.mean(axis=1, keepdims=True) for own in members])
    sigmas = offsets.std(axis=1, keepdims=True)
    sigmas[sigmas == 0] = np.inf
    steps = np.hstack([np.diff(own) for own in members]) / sigmas
    # Of many features some serve, chosen in a way that the order of the columns cannot change.
    some = np.vecdot(steps, steps).argsort()[:: -(-len(steps) // MOST_FEATURES)]
    axes, spreads, _ = np.linalg.svd((offsets / sigmas)[some], full_matrices=False)
    kept = spreads > 1e-4 * spreads[0]
    whitened = (axes[:, kept] / spreads[kept]).T @ steps[some]
    ratios: Floats = np.linalg.eigvalsh(whitened @ whitened.T) / 2
    return ratios
