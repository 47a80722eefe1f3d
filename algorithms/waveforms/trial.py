"""Trying a few measures against many, with all the choosing repeated inside each fold."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import parallel_map
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor
from algorithms.sampling.folds import Folds
from algorithms.sampling.scoring import brier_losses, tuning_weights
from algorithms.waveforms.weighing import gathered, rank_knots, ranked, ridge, row_weights, standardised, stepwise

COUNTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)  # of a few
MANY = 400
FARTHEST = 4.0  # standard scores
FOLDED_SAY = 0.5  # of a distance from the usual, which not every method can use
SHARPNESSES = np.geomspace(1, 32, 16)
TEMPERINGS = np.geomspace(1 / 32, 1, 6)
TRIFLE, TOLERATED = 0.005, 0.06  # of the loss of a constant decision: among the few, and against the many
LUCKY_ROWS = 8  # of thousands of measures, a few suit so many more rows by luck alone
BEYOND_DOUBT = 4.0  # a lead in log-density on the fewest measures; if every held-out row has it, nothing more is tried


@dataclass(frozen=True, eq=False)
class MeasureTrial:
    """Cross-validated feature selection among the measures of curves."""

    measures: Floats  # rows × measures
    says: Floats  # see `MeasurePool.says`
    beside: Floats  # rows × ordinary columns, which compete with them
    y: Ints
    classes: int
    monitor: Monitor

    def choice(self, folds: Folds, may_weigh_many: bool) -> tuple[list[int], float | None]:
        """The measures to use and, if they are many, the sharpness of their weighted sum."""
        parts = [own for own in map(folds.trains, range(folds.count)) if len(set(self.y[own])) > 1 and not own.all()]
        every = np.ones(len(self.y), bool)
        if not parts:
            return self._as_measures(self._picked(every, self.classes - 1)), None
        few, judged = np.zeros((len(COUNTS), self.classes, len(self.y))), ~np.all(parts, axis=0)
        for own, found in zip(parts, parallel_map(self._few_scores, parts, self.monitor), strict=True):
            few[..., ~own] = found
        for count, scores in zip(COUNTS, few[..., judged], strict=True):
            if _least_lead(scores, self.y[judged]) > BEYOND_DOUBT * max(count / (self.classes - 1), 1) ** 2:
                return self._as_measures(self._picked(every, count)), None
        shares = self._weights * judged
        losses = [self._calibrated(scores, TEMPERINGS, shares)[0] for scores in few]
        best = min(losses, key=shares.__matmul__)
        size = next(i for i, own in enumerate(losses) if self._gap(own, best, shares, -0.5) <= TRIFLE)
        if may_weigh_many:
            scores = np.zeros(few.shape[1:])
            for own, found in zip(parts, parallel_map(self._many_scores, parts, self.monitor), strict=True):
                scores[:, ~own] = found
            many, sharpness = self._calibrated(scores, SHARPNESSES, shares)
            is_of_use = self._gap(many, 0 * many, shares, 1) < 1
            if is_of_use and self._gap(best, many, shares, 1) + LUCKY_ROWS / len(self.y) > TOLERATED:
                return self._as_measures(self._gathered(every)), sharpness
        return self._as_measures(self._picked(every, COUNTS[size])), None

    @lazy
    def _weights(self) -> Floats:
        return row_weights(self.y, self.classes)

    @lazy
    def _values(self) -> Floats:
        return np.hstack([self.beside, self.measures])

    @lazy
    def _ranks(self) -> Floats:
        return np.ascontiguousarray(standardised(ranked(self._values, rank_knots(self._values))))

    @lazy
    def _scores(self) -> Floats:
        """Each value, and then its distance from the usual one, since faults may lie on both sides of good parts."""
        scores = standardised(standardised(self._values).clip(-FARTHEST, FARTHEST))
        counts = np.bincount(self.y)
        usual = self.y == self.y[(counts[self.y] == counts.max()).argmax()]
        return np.hstack([scores, standardised(abs(scores - scores[usual].mean(axis=0)))])

    def _as_measures(self, columns: list[int]) -> list[int]:
        places = dict.fromkeys(j % self._values.shape[1] - self.beside.shape[1] for j in columns)
        return [j for j in places if j >= 0]

    def _problem(self, rows: Bools) -> tuple[Floats, Floats]:
        return np.eye(self.classes)[self.y[rows]], row_weights(self.y[rows], self.classes)

    def _picked(self, rows: Bools, count: int) -> list[int]:
        says = np.append(np.ones(self.beside.shape[1]), self.says)
        return stepwise(self._scores[rows], *self._problem(rows), np.append(says, FOLDED_SAY * says), count)

    def _gathered(self, rows: Bools) -> list[int]:
        return gathered(self._ranks[rows], *self._problem(rows), MANY)

    def _few_scores(self, trains: Bools) -> Floats:
        """Counts × classes × held-out rows: the log-densities of a linear discriminant on the first few picks."""
        Z, (targets, weights) = standardised(self._scores[:, self._picked(trains, COUNTS[-1])]), self._problem(trains)
        means = targets.T @ Z[trains] / np.maximum(targets.sum(axis=0), 1)[:, None]
        strays = Z[trains] - targets @ means
        pooled = strays.T * weights @ strays + np.eye(Z.shape[1]) * (1e-3 + 0.5 / len(strays))
        scores = []
        for n in COUNTS:
            slopes = np.linalg.solve(pooled[:n, :n], means[:, :n].T).T
            scores.append(slopes @ Z[~trains, :n].T - np.vecdot(slopes, means[:, :n])[:, None] / 2)
        return np.array(scores)

    def _many_scores(self, trains: Bools) -> Floats:
        """Classes × held-out rows."""
        Z, (targets, weights) = self._ranks[:, self._gathered(trains)], self._problem(trains)
        self.monitor.check()
        scores: Floats = (Z[~trains] - weights @ Z[trains]) @ ridge(Z[trains], targets, weights) + weights @ targets
        return scores.T

    def _calibrated(self, scores: Floats, factors: Floats, shares: Floats) -> tuple[Floats, float]:
        """Each row's loss at the best factor on the scores, and that factor."""
        losses = brier_losses(factors[:, None, None] * scores, self.y, np.ones(self.classes))
        totals = losses @ shares
        best = int((totals <= totals.min() * (1 + 1e-6) + 1e-3).argmax())
        return losses[best], float(factors[best])

    def _gap(self, losses: Floats, rival: Floats, shares: Floats, errors: float) -> float:
        """By how much `losses` are worse, plus so many standard errors, as a share of a constant decision's loss."""
        weights, gaps, say = tuning_weights(np.bincount(self.y)), losses - rival, shares / shares.sum()
        mean = float(say @ gaps)
        error = float(np.linalg.norm(say * (gaps - mean)))
        return (mean + errors * error) / float(1 - weights @ weights)


def _least_lead(scores: Floats, y: Ints) -> float:
    """The least by which a row's own class is ahead of all others, in classes × rows."""
    is_own = np.arange(len(scores))[:, None] == y
    return float((scores[y, np.arange(len(y))] - np.where(is_own, -np.inf, scores).max(axis=0)).min())
