"""The cross-validation that all candidates share: its rows, folds and score."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from algorithms.assess.dependence import STRETCHES
from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor
from algorithms.policy import Policy
from algorithms.rules.census import Census
from algorithms.rules.fits import Context
from algorithms.sampling.folds import Folds, make_folds, stretches
from algorithms.sampling.sample import Sample, fair_share
from algorithms.sampling.scoring import brier_losses

MOST_ROWS = 4000
MOST_OF_A_CLASS = 2000
LEAST_OF_A_CLASS = 30
FOLDS, FEWER_FOLDS = 5, 3  # fewer take half the time, and plentiful rows hardly miss those that are held out
PLENTY_OF_ROWS, PLENTY_OF_FAULTS, PLENTY_OF_A_CLASS = 1000, 200, 40
ROWS_PER_ODDS = 100  # a class thinned to ℓ rows can show odds of up to ℓ / this against the others
LEAST_WEIGHT = 1e-6
LEEWAY = 0.25  # standard errors by which a simpler rule may trail the best
CLEARLY = 2.0  # standard errors
BEHIND = 1.1  # times a leader's loss: a rule that is a standard error beyond that is out of a race
UNDECIDED = 0.5  # of the mean loss of a constant decision
NEGLIGIBLE = 0.01  # of a score
PERFECT = 1e-4  # of the score of a constant decision


@dataclass(frozen=True, eq=False)
class Bench:
    """The rows and folds on which candidates are cross-validated, and the score that compares them.

    The score is the Brier score of the posteriors, with each class weighted by cost × prior. The best decision is then
    the likeliest class, so the score is most sensitive where the user's boundary lies.
    """

    sample: Sample
    weights: Floats  # per class; they sum to one
    regrets: Floats | None  # if some mistakes on a class cost more than others
    folds: Folds
    judged: Bools  # rows whose class has rows outside their fold, so that a rule can know it
    monitor: Monitor

    @staticmethod
    def of(whole: Sample, context: Context) -> Bench:
        """The bench for a sample. Large classes are subsampled, and rare ones stay whole."""
        quota = min(max(fair_share(whole.counts, MOST_ROWS), LEAST_OF_A_CLASS), MOST_OF_A_CLASS)
        few = whole.thinned(quota)
        sample = few.transformed(lambda points: points)
        if sample.groups is not None:
            sample = replace(sample, groups=np.unique(sample.groups, return_inverse=True)[1])
        weights = context.policy.weights
        weights = np.maximum(weights / (weights.sum() or 1), LEAST_WEIGHT)
        resolved = (weights.sum() - weights) * quota / min(ROWS_PER_ODDS, quota)
        weights = np.where(whole.counts > quota, np.minimum(weights, resolved), weights)
        folds = make_folds(sample, FEWER_FOLDS if is_plentiful(sample) else FOLDS)
        judged = _judged(sample, folds)
        return Bench(sample, weights / weights.sum(), _regrets(context.policy), folds, judged, context.monitor)

    def in_all_folds(self) -> Bench:
        folds = make_folds(self.sample, FOLDS)
        return replace(self, folds=folds, judged=_judged(self.sample, folds))

    def within(self, rows: Bools) -> Bench:
        return replace(self, judged=self.judged & rows)

    @property
    def can_judge(self) -> bool:
        return len(np.unique(self.sample.y[self.judged])) > 1

    @property
    def grouped(self) -> bool:
        return self.folds.kind == "grouped"

    @lazy
    def clusters(self) -> list[Ints]:
        """Each grouping of dependent rows, as a code for each row: repeats of a part, and batches or stretches."""
        sample = self.sample
        found = [] if sample.twins is None else [sample.twins]
        if self.grouped and sample.groups is not None:
            found.append(sample.groups)
        elif self.folds.kind == "contiguous":
            found.append(stretches(sample.y, STRETCHES))
        return found

    @lazy
    def censuses(self) -> list[Census] | None:
        """Of the lapses in each fold's training rows and, last, in all rows. None if nothing was imputed."""
        if self.sample.original is None:
            return None
        return [*(Census.of(training) for training, _ in self.folds.splits(self.sample)), Census.of(self.sample)]

    @lazy
    def _says(self) -> Floats:
        return self.judged * (1.0 if self.sample.weights is None else self.sample.weights)

    @lazy
    def _shares(self) -> Floats:
        """Each row's weight in a score."""
        y = self.sample.y
        counts = np.bincount(y, self._says, len(self.weights))
        weights: Floats = (self.weights / np.where(counts, counts, 1))[y] * self._says
        return weights / float(self.guess @ weights)

    @lazy
    def guess(self) -> Floats:
        """Each row's loss under a constant decision."""
        return brier_losses(np.zeros((len(self.weights), len(self.sample))), self.sample.y, self.weights, self.regrets)

    @lazy
    def _nuisance(self) -> float:
        """What a row with no decision costs beyond a guess. More would favour passing parts without measuring."""
        return UNDECIDED * float(
            self.weights
            @ (np.bincount(self.sample.y, self.guess, len(self.weights)) / np.maximum(self.sample.counts, 1))
        )

    def losses(self, parts: Iterable[tuple[Ints, Floats]]) -> Floats:
        """Losses (settings × rows), from each fold's held-out rows and log-densities (settings × classes × rows)."""
        found = []
        for rows, densities in parts:
            self.monitor.check()
            own = brier_losses(densities, self.sample.y[rows], self.weights, self.regrets)
            found.append((rows, own + self._nuisance * np.isnan(densities[:, 0])))
        losses = np.zeros((len(found[0][1]), len(self.sample)))
        for rows, part in found:
            losses[:, rows] = part
        return losses

    def raced(self, parts: Iterable[tuple[Ints, Floats]], leader: Floats | None) -> Floats | None:
        """`losses`, or None as soon as the folds so far put even the best setting far behind the `leader`'s losses."""
        if leader is None:
            return self.losses(parts)
        losses, so_far = np.zeros((1, len(leader))), np.zeros(len(leader))
        for rows, densities in parts:
            losses, so_far[rows] = losses + self.losses([(rows, densities)]), leader[rows]
            if self.beats(BEHIND * so_far, losses[self.best(losses)], 1.0):
                return None
        return losses

    def scores(self, losses: Floats) -> Floats:
        """The weighted mean loss: 1 is a constant decision and 0 is perfect. Nearly perfect scores tie."""
        scores: Floats = np.maximum(losses @ self._shares, PERFECT)
        return scores

    def score(self, losses: Floats) -> float:
        return float(self.scores(losses))

    def best(self, losses: Floats) -> int:
        """The index of the first setting with the lowest score."""
        scores = self.scores(losses)
        return int((scores <= scores.min() * (1 + 1e-5)).argmax())

    def rivals(self, losses: Floats, best: Floats, errors: float) -> bool:
        """Whether `losses` are worse than `best` by a negligible amount, or by at most `errors` standard errors."""
        gap, error = self._gap(losses, best)
        return gap <= max(errors * error, self._trifle(best))

    def matches(self, losses: Floats, best: Floats) -> bool:
        """Whether `losses` are as good as `best` even with a standard error added: stricter than `rivals`."""
        return sum(self._gap(losses, best)) <= self._trifle(best)

    def beats(self, losses: Floats, other: Floats, errors: float) -> bool:
        """Whether `losses` are lower than `other` by more than so many standard errors."""
        gap, error = self._gap(other, losses)
        return gap > errors * error + PERFECT

    def _trifle(self, losses: Floats) -> float:
        return NEGLIGIBLE * self.score(losses) + PERFECT

    def _gap(self, losses: Floats, best: Floats) -> tuple[float, float]:
        """The difference in score and its standard error, in which a cluster counts as one observation."""
        gaps, y = (losses - best) * self._shares, self.sample.y
        means = np.bincount(y, gaps) / np.maximum(np.bincount(y, self._says), 1e-9)
        strays = gaps - means[y] * self._says
        sums = [strays, *(np.bincount(codes, strays) for codes in self.clusters)]
        return float(gaps.sum()), math.sqrt(max(own @ own for own in sums))


def is_plentiful(sample: Sample) -> bool:
    """A hundred faults are not: with a third of them held out, their clusters are sometimes missed."""
    least, second = int(sample.counts.min()), int(np.sort(sample.counts)[-2:][0])
    return len(sample) >= PLENTY_OF_ROWS and second >= PLENTY_OF_FAULTS and least >= PLENTY_OF_A_CLASS


def _judged(sample: Sample, folds: Folds) -> Bools:
    table = np.zeros((len(sample.classes), folds.count), np.int64)
    np.add.at(table, (sample.y, folds.of_row), 1)
    judged: Bools = table[sample.y, folds.of_row] < sample.counts[sample.y]
    return judged


def _regrets(policy: Policy) -> Floats | None:
    """The loss matrix with each row centred and divided by its class's cost. None if the weights say it all."""
    if policy.is_weighted_maximum:
        return None
    costs = policy.weights / policy.priors
    regrets: Floats = (policy.losses - policy.losses.mean(axis=1, keepdims=True)) / np.where(costs, costs, 1)[:, None]
    return regrets
