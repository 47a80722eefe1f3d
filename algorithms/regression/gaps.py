"""Which features are worth the rows that their gaps cost, since a regression needs every reading that it uses."""

from __future__ import annotations

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.regression.readings import Readings

JUDGED_ROWS = 2000
BEARABLE = 0.1  # of the rows may go to gaps without a reason
MOST_LOST = 0.6  # even to a feature that tells
TELLING = 0.5  # of the squared error of a plane, which such a feature must remove


def costly_features(readings: Readings) -> list[int]:
    """Those whose gaps would cost many rows, and that say little which the fuller features do not."""
    points = readings.thinned(JUDGED_ROWS).points(slice(None))
    points = points[:, np.isfinite(points[-1])]
    present, usable = np.isfinite(points[:-1]), np.ones(points.shape[1], bool)
    kept, costly, allowed = list[int](), list[int](), BEARABLE * len(usable)
    for j in np.argsort(-present.sum(axis=1), kind="stable").tolist():
        left = usable & present[j]
        lost = int(np.count_nonzero(~left))
        if kept and lost > allowed and (lost > MOST_LOST * len(left) or not _tells(points[:, left], kept, j)):
            costly.append(j)
        else:
            kept.append(j)
            usable, allowed = left, max(allowed, lost)
    return sorted(costly)


def _tells(points: Floats, kept: list[int], j: int) -> bool:
    offsets = points[[*kept, j, -1]] - points[[*kept, j, -1]].mean(axis=1, keepdims=True)
    sizes = abs(offsets).max(axis=1, keepdims=True)
    *others, own, target = offsets / np.where(sizes, sizes, 1)
    pair = np.column_stack([own, target])
    own, target = (pair - np.transpose(others) @ np.linalg.lstsq(np.transpose(others), pair)[0]).T
    return bool((own @ target) ** 2 > TELLING * (own @ own) * (target @ target))
