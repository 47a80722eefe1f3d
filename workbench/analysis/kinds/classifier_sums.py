"""The means and covariances of each class in a streamed file, which are all that the normal rules need."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor
from algorithms.base.notes import omission
from algorithms.base.phrases import counted, shares_lost
from algorithms.rules.fits import Context
from algorithms.rules.training import Learner
from algorithms.sampling.labels import MOST_CLASSES
from algorithms.sampling.moments import Moments, moments_of
from algorithms.sampling.sample import Sample
from algorithms.sampling.wild import misread_note, wild_rows
from algorithms.stakes import Stakes
from workbench.analysis.outcome import Fitted
from workbench.analysis.problem import Problem
from workbench.data.limits import check_memory


class MomentSums:
    def __init__(self, model: Problem, learner: Learner) -> None:
        self._mapping, self._learner = model.mapping, learner
        self._classes: tuple[str, ...] = ()
        self._moments: Moments | None = None  # of the rows without gaps or misreadings
        self._totals, self._with_gaps = np.zeros((2, MOST_CLASSES), np.int64)
        self._misread, self._misread_in = 0, dict[str, None]()

    def add(self, values: Floats, y: Ints, classes: tuple[str, ...], monitor: Monitor) -> None:
        names, count = tuple(feature.name for feature in self._mapping.features), len(classes)
        check_memory(3 * 8 * count * len(names) ** 2, f"A stream of {len(names):,} features")
        X = self._mapping.table(values)
        complete = np.isfinite(X).all(axis=1)
        self._classes = classes
        self._totals += np.bincount(y, minlength=MOST_CLASSES)
        self._with_gaps += np.bincount(y[~complete], minlength=MOST_CLASSES)
        # Rows with gaps go to a spare class, which is then dropped.
        part = moments_of(X, np.where(complete, y, np.int16(count)), count + 1, monitor=monitor)
        part = part.of_classes(slice(count))
        sample = Sample(X, y, classes, names, monitor=monitor).take(np.flatnonzero(complete), part)
        if len((wild := wild_rows(sample)).gross):
            self._misread += len(wild.gross)
            self._misread_in |= dict.fromkeys(names[j] for j in wild.columns)
            part = sample.take(np.delete(np.arange(len(sample)), wild.gross)).moments
        self._moments = part if self._moments is None else _widened(self._moments, count) + part

    def refit(self, fitted: Fitted, stakes: Stakes, monitor: Monitor) -> Fitted:
        assert self._moments is not None
        problem, policy = fitted.problem, fitted.problem.policy(stakes)
        moments = self._moments.of_classes(np.array([self._classes.index(name) for name in problem.classes]))
        sample = problem.sample.take(np.flatnonzero(problem.sample.complete), moments)
        trained = self._learner.train(sample, Context(policy, monitor))
        return replace(fitted, rule=trained.rule(problem.classes, problem.mapping, policy), fit=trained.fit)

    def notes(self) -> list[str]:
        lost, totals = (counts[: len(self._classes)].tolist() for counts in (self._with_gaps, self._totals))
        notes = [misread_note(self._misread, list(self._misread_in))] if self._misread else []
        if any(lost):
            shares = shares_lost(self._classes, lost, totals)
            notes.insert(0, omission(f"Left out {counted(sum(lost), 'training row')} with gaps: {shares}."))
        return notes


def _widened(moments: Moments, classes: int) -> Moments:
    more, same = (0, classes - len(moments.counts)), (0, 0)
    return Moments(
        np.pad(moments.counts, more), np.pad(moments.means, (more, same)), np.pad(moments.scatter, (more, same, same))
    )
