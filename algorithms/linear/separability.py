"""Whether hyperplanes can part the classes without a mistake: the linear programme (z_i, a) ≥ 1 for all i.

By Gordan's theorem it has no solution exactly when some mixture of the z_i is zero. So seek the mixture nearest to
zero, by Lawson and Hanson's active sets: it is either zero, or the solution with the widest margin. Only a few rows
are ever active, so the cost hardly grows with the rows. SciPy's solvers cannot be cancelled, and take seconds when
there are hundreds of features.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy

from algorithms.arrays import Floats, Ints
from algorithms.blocks import parallel_map, row_blocks, single_threaded_blas
from algorithms.linear.hyperplane import Lesson
from algorithms.monitor import Monitor

MOST_WEIGHTS = 2000
LEAST_MARGIN = 1e-9  # in standard deviations; a narrower gap is rounding
SLACK = 0.01  # the margin found may fall short of the widest by this share
BATCH = 500  # rows that are taken up in one round
STEPS_PER_WEIGHT = 200  # far more than are ever needed: rounding must not make the search endless


@dataclass(frozen=True, eq=False)
class Verdict:
    separable: bool | None  # None if it could not be settled
    weights: Floats | None = None  # if so, they lead by about one or more on every row


def separability(lesson: Lesson, hint: Floats, monitor: Monitor) -> Verdict:
    """The search starts with the rows on which the weights `hint` do worst."""
    if hint.size > MOST_WEIGHTS:
        return Verdict(None)
    mixture, weights, enough = _Mixture(hint.size + 1), hint, np.inf
    with single_threaded_blas():
        while len(inequalities := _worst_inequalities(lesson, weights, enough, monitor)):
            if not mixture.approach(inequalities, monitor):
                return Verdict(None)
            if (squared_margin := mixture.residual @ mixture.residual) < LEAST_MARGIN**2:
                return Verdict(False)
            weights, enough = (-mixture.residual[:-1] / squared_margin).reshape(hint.shape), 1 - 2 * SLACK
    return Verdict(True, weights)


def _worst_inequalities(lesson: Lesson, weights: Floats, enough: float, monitor: Monitor) -> Floats:
    """(z, 1) for the rows that lead their nearest rival class least, and by less than `enough`."""
    most = max(BATCH, weights.size)

    def worst(block: slice) -> tuple[Floats, Ints, Ints]:
        scores, own = lesson.scores(weights, block), (lesson.y[block], np.arange(block.stop - block.start))
        leads = scores[own]
        scores[own] = -np.inf
        leads -= scores.max(axis=0)
        rows = _least(leads, most)
        rows = rows[leads[rows] < enough]
        return leads[rows], rows + block.start, scores[:, rows].argmax(axis=0)

    parts = parallel_map(worst, row_blocks(len(lesson.y), max(weights.shape)), monitor)
    leads, rows, rivals = (np.concatenate(part) for part in zip(*parts, strict=True))
    chosen = _least(leads, most)
    rows, rivals, each = rows[chosen], rivals[chosen], np.arange(len(chosen))
    z = np.zeros((len(rows), len(lesson.sample.classes), weights.shape[1]))
    x = np.column_stack([(lesson.rows[rows] - lesson.centre) * lesson.gain, np.ones(len(rows))])
    z[each, lesson.y[rows]], z[each, rivals] = x, -x
    return np.column_stack([z[:, -len(weights) :].reshape(len(rows), weights.size), np.ones(len(rows))])


def _least(values: Floats, count: int) -> Ints:
    return np.sort(np.argpartition(values, count)[:count]) if len(values) > count else np.arange(len(values))


class _Mixture:
    """Positive shares of some vectors (z, 1), whose sum comes as near as they can to (0, 1). Q R holds the vectors."""

    def __init__(self, size: int) -> None:
        self._q: Floats = np.eye(size, order="F")
        self._r: Floats = np.empty((size, 0), order="F")
        self._shares: Floats = np.empty(0)
        self._steps_left = STEPS_PER_WEIGHT * size
        self.residual: Floats = self._q[-1].copy()

    def approach(self, vectors: Floats, monitor: Monitor) -> bool:
        """Take in vectors for as long as one brings the sum nearer. False if it ran out of steps."""
        while self._steps_left:
            monitor.check()
            self._steps_left -= 1
            gains, distance = vectors @ self.residual, self.residual @ self.residual
            if distance < LEAST_MARGIN**2 or gains.max() <= SLACK * distance:
                return True
            self._take(vectors[np.argmax(gains >= gains.max() * (1 - 1e-9))])
        return False

    def _take(self, vector: Floats) -> None:
        shares = np.append(self._shares, 0)
        q, r = scipy.linalg.qr_insert(self._q, self._r, vector, len(shares) - 1, "col", check_finite=False)
        while True:
            best = scipy.linalg.blas.dtrsv(r[: len(shares)], q[-1, : len(shares)])
            negative = np.flatnonzero(best < 0)
            if not len(negative):
                break
            # Go toward the best shares until one of them reaches zero, and let that vector go.
            reach = shares[negative] / (shares[negative] - best[negative])
            spent = int(negative[reach.argmin()])
            shares = np.maximum(np.delete(shares + reach.min() * (best - shares), spent), 0)
            q, r = scipy.linalg.qr_delete(q, r, spent, which="col", overwrite_qr=True, check_finite=False)
        self._q, self._r, self._shares = q, r, best
        self.residual = q[:, len(best) :] @ q[-1, len(best) :]
