"""Whether a sample's rows repeat the rows before them, as repeated readings of a part or a recording do."""

from __future__ import annotations

import numpy as np

from algorithms.arrays import Floats
from algorithms.sample import Sample

ROWS_SEEN, VALUES_SEEN, LEAST_ROWS = 2000, 100_000, 100
MOST_FEATURES = 20
LARGEST = 1e150  # that can be squared; the fit refuses a feature beyond it
LEAST_VALUES = 25  # of a feature; one with fewer may be a setting that an experiment steps through
ALIKE = 0.6  # the scatter from row to row over that of independent rows; two readings of each part give 0.5


def neighbours_are_alike(sample: Sample) -> bool:
    """By von Neumann's ratio within the classes, along most directions.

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
    return len(ratios) > 1 and bool(ratios[len(ratios) // 2] < ALIKE)


def _ratios(members: list[Floats]) -> Floats:
    """Increasing, along directions that are uncorrelated within the classes."""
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
