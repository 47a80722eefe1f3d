"""The means and covariances of each class in a streamed file, which are all that the normal rules need."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor
from algorithms.rules.fits import Context
from algorithms.rules.training import Learner
from algorithms.sampling.imputation import DONOR_ROWS, imputed, lapses_note
from algorithms.sampling.labels import MOST_CLASSES
from algorithms.sampling.moments import Moments
from algorithms.sampling.sample import Sample
from algorithms.sampling.wild import misread_note, wild_rows
from algorithms.stakes import Stakes
from workbench.analysis.outcome import Fitted
from workbench.analysis.problem import Problem
from workbench.data.limits import check_memory


class MomentSums:
    """The `Sums` of the normal rules: each class's count, mean and scatter."""

    def __init__(self, model: Problem, learner: Learner) -> None:
        self._mapping, self._learner = model.mapping, learner
        self._classes: tuple[str, ...] = ()
        self._moments: Moments | None = None  # with gaps imputed, and without misreadings
        self._donors = np.empty((0, len(model.features))), np.empty(0, np.int16)  # earlier rows, for a chunk of gaps
        self._totals, self._with_gaps = np.zeros((2, MOST_CLASSES), np.int64)
        self._misread, self._misread_in = 0, dict[str, None]()

    def add(self, values: Floats, y: Ints, classes: tuple[str, ...], monitor: Monitor) -> None:
        features, count = self._mapping.features, len(classes)
        names = tuple(feature.name for feature in features)
        check_memory(3 * 8 * count * len(names) ** 2, f"A stream of {len(names):,} features")
        sample = Sample(self._mapping.table(values), y, classes, names, monitor=monitor, described=features)
        self._classes = classes
        self._totals += np.bincount(y, minlength=MOST_CLASSES)
        if not np.isfinite(sample.moments.means).all():
            X, codes = np.concatenate([sample.X, self._donors[0]]), np.concatenate([y, self._donors[1]])
            read = np.flatnonzero(np.isfinite(X).any(axis=0)).tolist()
            self._with_gaps += np.bincount(y[~sample.select(read).complete], minlength=MOST_CLASSES)
            if len(read) < len(names):  # a measurement that no row has had yet cannot be imputed
                return
            sample = imputed(replace(sample, source=X, y=codes)).take(np.arange(len(y)))
        if len(self._donors[1]) < DONOR_ROWS:
            few = sample.as_read.thinned(DONOR_ROWS // count)
            self._donors = np.concatenate([self._donors[0], few.X]), np.concatenate([self._donors[1], few.y])
        if len((wild := wild_rows(sample)).gross):
            self._misread += len(wild.gross)
            self._misread_in |= dict.fromkeys(names[j] for j in wild.columns)
            sample = sample.without(wild.gross)
        self._moments = sample.moments if self._moments is None else _widened(self._moments, count) + sample.moments

    def refit(self, fitted: Fitted, stakes: Stakes, monitor: Monitor) -> Fitted:
        problem, policy = fitted.problem, fitted.problem.policy(stakes)
        if self._moments is None:
            return fitted
        order = np.array([self._classes.index(name) for name in problem.classes])
        moments = _widened(self._moments, len(self._classes)).of_classes(order)
        if moments.rows <= len(problem.sample) or not moments.counts.all():
            return fitted
        trained = self._learner.train(replace(problem.sample, known_moments=moments), Context(policy, monitor))
        return replace(fitted, rule=trained.rule(problem.classes, problem.mapping, policy), fit=trained.fit)

    def notes(self) -> list[str]:
        partial, totals = (counts[: len(self._classes)].tolist() for counts in (self._with_gaps, self._totals))
        notes = [misread_note(self._misread, list(self._misread_in))] if self._misread else []
        return [lapses_note(self._classes, partial, totals), *notes] if any(partial) else notes


def _widened(moments: Moments, classes: int) -> Moments:
    more, same = (0, classes - len(moments.counts)), (0, 0)
    return Moments(
        np.pad(moments.counts, more), np.pad(moments.means, (more, same)), np.pad(moments.scatter, (more, same, same))
    )
