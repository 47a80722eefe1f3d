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

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.monitor import Monitor
from algorithms.linear.hyperplane import TrainingSet

MOST_WEIGHTS = 2000
LEAST_MARGIN = 1e-9  # in standard deviations; a narrower gap is rounding
SLACK = 0.01  # the margin found may fall short of the widest by this share
BATCH = 500  # rows that are taken up in one round
STEPS_PER_WEIGHT = 200  # far more than are ever needed: rounding must not make the search endless


@dataclass(frozen=True, eq=False)
class Verdict:
    """Whether the classes are linearly separable, and weights that separate them."""

    separable: bool | None  # None if it could not be settled
    weights: Floats | None = None  # if so, they lead by about one or more on every row


def separability(training: TrainingSet, hint: Floats, monitor: Monitor) -> Verdict:
    """Settle whether the classes are separable, starting from the rows on which the weights `hint` do worst."""
    classes = len(training.sample.classes)
    if classes == 2:
        return _Problem(training, np.arange(2), monitor).verdict(hint)
    whole = _Problem(training, np.arange(classes), monitor)
    # Time grows as the cube of the weights, and two classes that cannot be parted settle it for all.
    rows, rivals = whole.worst_rows(hint, np.inf)
    confusion = np.bincount(training.y[rows] + classes * rivals, minlength=classes**2).reshape(classes, classes)
    pair = np.array(divmod((confusion + confusion.T).argmax(), classes))
    if _Problem(training, pair, monitor).verdict(hint).separable is False:
        return Verdict(False)
    return whole.verdict(hint)


class _Problem:
    """The programme for the classes `among`. Only differences of scores matter, which saves one row of weights."""

    def __init__(self, training: TrainingSet, among: Ints, monitor: Monitor) -> None:
        self._training, self._monitor = training, monitor
        self._is_out = ~np.isin(np.arange(len(training.sample.classes)), among)
        self._codes = np.zeros((len(self._is_out), len(among) - 1))  # each class's weights, from those rows
        self._codes[among] = np.array([[0], [1]]) if len(among) == 2 else scipy.linalg.helmert(len(among)).T
        self._size = (len(among) - 1) * (len(training.centre) + 1)

    def verdict(self, hint: Floats) -> Verdict:
        if self._size > MOST_WEIGHTS:
            return Verdict(None)
        active, weights, enough = _ActiveSet(self._size + 1), hint, np.inf
        while len(inequalities := self._inequalities(*self.worst_rows(weights, enough))):
            if not active.approach(inequalities, self._monitor):
                return Verdict(None)
            if (squared_margin := active.residual @ active.residual) < LEAST_MARGIN**2:
                return Verdict(False)
            found = (-active.residual[:-1] / squared_margin).reshape(-1, hint.shape[1])
            weights, enough = (self._codes @ found)[-len(hint) :], 1 - 2 * SLACK
        return Verdict(True, weights)

    def worst_rows(self, weights: Floats, enough: float) -> tuple[Ints, Ints]:
        """The rows with the least margins, all under `enough`, and the nearest rival class of each."""
        training, most = self._training, max(BATCH, self._size)

        def worst(block: slice) -> tuple[Floats, Ints, Ints]:
            scores, own = training.scores(weights, block), (training.y[block], np.arange(block.stop - block.start))
            leads = np.where(self._is_out[training.y[block]], np.inf, scores[own])
            scores[own] = scores[self._is_out] = -np.inf
            leads -= scores.max(axis=0)
            rows = _least(leads, most)
            rows = rows[leads[rows] < enough]
            return leads[rows], rows + block.start, scores[:, rows].argmax(axis=0)

        parts = parallel_map(worst, row_blocks(len(training.y), max(weights.shape)), self._monitor)
        leads, rows, rivals = (np.concatenate(part) for part in zip(*parts, strict=True))
        chosen = _least(leads, most)
        return rows[chosen], rivals[chosen]

    def _inequalities(self, rows: Ints, rivals: Ints) -> Floats:
        """(z, 1) for each row."""
        training, ones = self._training, np.ones(len(rows))
        x = np.column_stack([(training.rows[rows] - training.centre) * training.gain, ones])
        z = (self._codes[training.y[rows]] - self._codes[rivals])[:, :, None] * x[:, None, :]
        return np.column_stack([z.reshape(len(rows), self._size), ones])


def _least(values: Floats, count: int) -> Ints:
    return np.sort(np.argpartition(values, count)[:count]) if len(values) > count else np.arange(len(values))


class _ActiveSet:
    """Non-negative least squares: the sum of vectors (z, 1) that is nearest to (0, 1). Q R holds the vectors."""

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
        q, r = scipy.linalg.qr_insert(
            self._q, self._r, vector.copy(), len(shares) - 1, "col", overwrite_qru=True, check_finite=False
        )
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
