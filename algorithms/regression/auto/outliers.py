"""Wild points: the few rows whose target lies far beyond the scatter of the rows around them."""

from __future__ import annotations

import numpy as np
import scipy

from algorithms.base.arrays import Floats, Ints
from algorithms.sampling.wild import most_wild

CHANCE = 1e-4  # that normal noise loses a row
NEIGHBOURS = 15
FAR = 8.0  # times the typical residual of its neighbours, which allows for noise that grows, and for heavy tails
ROUNDING = 1e-9  # of the target's range


def wild_points(axes: Floats, targets: Floats, fitted_order: Ints) -> Ints:
    """By externally studentised residuals, taking out the worst row at a time, so that none hides another.

    `axes` are an orthonormal basis of the weighted terms. `fitted_order` sorts the rows by their prediction.
    """
    rows, found = fitted_order, list[int]()
    taken = 0
    while len(found) < most_wild(len(targets)) and (freedom := len(rows) - axes.shape[1] - 1) >= 3:
        own = np.linalg.qr(axes[rows])[0]
        residuals, room = targets[rows] - own @ (targets[rows] @ own), np.maximum(1 - np.vecdot(own, own), 1e-9)
        sizes = abs(residuals) / np.sqrt(room)
        worst = int(sizes.argmax())
        rest = np.delete(residuals + own @ own[worst] * residuals[worst] / room[worst], worst)
        first = min(max(worst - NEIGHBOURS // 2, 0), max(len(rest) - NEIGHBOURS, 0))
        around = max(float(np.quantile(abs(rest[first : first + NEIGHBOURS]), 0.7)), ROUNDING * float(np.ptp(targets)))
        sigma = np.linalg.norm(rest) / np.sqrt(freedom)
        found.append(int(rows[worst]))
        if sizes[worst] > max(-scipy.special.stdtrit(freedom, CHANCE / len(rows) / 2) * sigma, FAR * around):
            taken = len(found)
        elif len(found) > taken + 1:
            break
        rows = np.delete(rows, worst)
    return np.sort(found[:taken]).astype(np.intp)
