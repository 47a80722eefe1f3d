"""Which tests catch no part that the others miss, and what dropping them would risk."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from algorithms.base.arrays import Bools, Ints
from algorithms.base.monitor import Monitor

FOLDS = 10


@dataclass(frozen=True, eq=False)
class Redundancy:
    """Which tests catch no part that the others miss."""

    never_alone: Ints  # the tests that no part fails without failing another
    droppable: Ints  # those of them that can all go at once, with every failing part still caught
    escapes: int  # parts that got through, when the tests to drop were chosen without them
    most: float  # the share of all parts that would, at 95% confidence


def redundancy(failures: Bools, parts: int, monitor: Monitor) -> Redundancy:
    """`failures` are tests × the failing parts in their order, out of so many `parts` in all."""
    alone = failures[:, failures.sum(axis=0) == 1].any(axis=1)
    failing, escapes = failures[failures.any(axis=1)], 0
    # Tests chosen on some parts catch them all by construction, so only other parts can show the risk.
    for fold in np.array_split(np.arange(failures.shape[1]), FOLDS):
        kept = _cover(np.delete(failing, fold, axis=1), monitor)
        escapes += int((~failing[kept][:, fold].any(axis=0)).sum())
    most = float(scipy.special.betaincinv(escapes + 1, parts - escapes, 0.95)) if escapes < parts else 1.0
    return Redundancy(np.flatnonzero(~alone), np.flatnonzero(~_cover(failures, monitor)), escapes, most)


def _cover(failures: Bools, monitor: Monitor) -> Bools:
    """Few tests that between them catch every part: those that one fails alone, then greedily (set cover)."""
    kept = np.count_nonzero(failures[:, failures.sum(axis=0) == 1], axis=1) > 0
    left = failures[:, failures.any(axis=0) & ~failures[kept].any(axis=0)]
    while left.size:
        monitor.check()
        kept[best := left.sum(axis=1).argmax()] = True
        left = left[:, ~left[best]]
    return np.asarray(kept)
