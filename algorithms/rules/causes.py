"""Which readings are behind a fault or a non-decision."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.models.model import Linewise
from algorithms.models.normals import Normals
from algorithms.policy import Policy, Reason
from algorithms.rules.scorer import Scorer
from algorithms.sampling.labels import is_good

MOST_NAMED = 3  # of the readings that a model weighs together
LEAST_SHARE = 0.4  # of the largest part in the evidence, for another reading to be named
BESIDE_AN_OVERLOAD = 9.0  # in squared sigmas: less is not worth naming there


def good_class(classes: Sequence[str], policy: Policy) -> int | None:
    """The class from which a fault departs. None for several classes of like standing, where none is a fault."""
    k = min(range(len(classes)), key=lambda k: (not is_good(classes[k]), policy.worst_losses[k], -policy.priors[k]))
    return k if is_good(classes[k]) or len(classes) == 2 or policy.priors[k] > 0.5 else None


@np.errstate(invalid="ignore", over="ignore")
def blamed_features(scorer: Scorer, points: Floats, classes: Ints, reasons: Ints, good: int, stopped: Bools) -> Bools:
    """Which of the model's features (× rows) are behind each row's class, or its lack of one.

    `classes` are those that the rows got or came nearest to. The `stopped` rows are explained by the watch already.
    """
    guard, lapsed = scorer.guard, ~np.isfinite(points)
    lapses = scorer.known_lapses
    unusual = np.isinf(points)
    if lapses:
        unusual &= ~np.where(points > 0, lapses.usual[good, -1, :, None], lapses.usual[good, 0, :, None])
    is_novel = np.isin(reasons, (Reason.NOVEL, Reason.NO_DENSITY))
    own, usual = _distance_parts(guard.normals, points, classes), _distance_parts(guard.normals, points, good)
    blamed = np.where(is_novel, ~lapsed & ((points < guard.lows[classes].T) | (points > guard.highs[classes].T)), False)
    blamed |= unusual
    # A fault is what is far from the good parts and not from its own class. A novel row is far from its own.
    parts = np.where(is_novel | (classes == good), own, usual - own)
    is_explained = blamed.any(axis=0) | stopped
    blamed |= _leading(parts) & ~lapsed & (~is_explained | (~is_novel & (parts > BESIDE_AN_OVERLOAD)))
    if isinstance(scorer.model, Linewise):
        on_lines = scorer.model.causes(points)
        blamed = np.where(on_lines.any(axis=0) & ~is_novel, on_lines, blamed)
    # Where only a side that good parts also show is left, as below detection, that is all there is to name.
    blamed |= np.isinf(points) & ~(blamed.any(axis=0) | stopped)
    return np.where(reasons == Reason.MISSING, np.isnan(points) | unusual, blamed)


def _distance_parts(normals: Normals, points: Floats, classes: Ints | int) -> Floats:
    """Each feature's part in the squared distance of each row from its class. A lapse has none."""
    parts, each = np.zeros(points.shape), np.broadcast_to(classes, points.shape[1])
    for k in np.unique(each).tolist():
        rows = each == k
        offsets = points[:, rows] - normals.centres[k, :, None]
        own = np.square(offsets / normals.sigmas[k, :, None])
        if not normals.is_diagonal:
            together = offsets * (normals.factors[k].T @ (normals.factors[k] @ offsets))
            own = np.where(np.isfinite(together).all(axis=0), together, own)
        parts[:, rows] = np.where(np.isfinite(offsets), np.nan_to_num(own), 0)
    return parts


def _leading(parts: Floats) -> Bools:
    ordered = np.sort(parts, axis=0)
    least = np.maximum(ordered[-min(MOST_NAMED, len(parts))], np.minimum(ordered[-1], LEAST_SHARE * ordered[-1]))
    leading: Bools = parts >= least
    return leading
