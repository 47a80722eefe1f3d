"""Fitting files that are larger than memory, in one pass.

Moments and triangular factors merge, so the normal rules and least squares learn from every row. A bounded sample
of the rows serves for all else: the novelty guard, tuning, the held-out figures and the other methods.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted, shares_lost
from algorithms.methods import Classifier, Method, Regressor
from algorithms.regression.factor import Factor
from algorithms.regression.readings import Readings
from algorithms.regression.training import RegressionLearner
from algorithms.rules.fits import Context
from algorithms.sampling.labels import MOST_CLASSES, check_class_count
from algorithms.sampling.moments import Moments, moments_of
from algorithms.sampling.sample import Sample
from algorithms.sampling.wild import misread_note, wild_rows
from workbench.analysis import pipeline
from workbench.analysis.entry import Entry
from workbench.analysis.pipeline import Fitted, Outcome
from workbench.analysis.problem import Problem, problem_of
from workbench.analysis.settings import Settings
from workbench.analysis.streaming.chunks import size_on_disk
from workbench.analysis.streaming.passing import Pass
from workbench.analysis.streaming.reservoir import Reservoir
from workbench.data.columns import coded_column, number_column, text_column
from workbench.data.dataset import Column, Dataset, Role, number_text
from workbench.data.limits import check_memory
from workbench.data.parts import naming_columns, part_keys

STREAM_BYTES = 500_000_000
SAMPLE_ROWS = 200_000
SAMPLE_VALUES = 5_000_000
LEAST_SAMPLE_ROWS = 2_000


def learns_from_stream(method: Method) -> bool:
    return (isinstance(method, Classifier) and method.from_moments) or (
        isinstance(method, Regressor) and method.from_factor
    )


def is_large(paths: tuple[str, ...]) -> bool:
    return size_on_disk(paths) > STREAM_BYTES


def analyse_stream(start: Entry, monitor: Monitor, test: Dataset | None = None) -> tuple[Dataset, Outcome]:
    """`start.raw` is `passing.start_of` its origin. It gives the sample, with the notes on reading, and the outcome."""
    reading, settings = Pass(start), start.settings
    gathering = _Gathering(problem_of(reading.model), settings)
    for chunk in reading.chunks(monitor):
        gathering.add(chunk, monitor)
    dataset = reading.described(gathering.sample())
    problem = problem_of(dataset)
    problem.check_learnable()
    pinned = gathering.with_true_priors(problem)
    fitted = pipeline.validate(gathering.fit(problem, pinned, monitor), pinned, monitor, test)
    if test is None and fitted.held_out is not None and dataset.rows < gathering.rows:
        description = f"{fitted.held_out.description}, on {dataset.rows:,} of {gathering.rows:,} rows"
        fitted = replace(fitted, held_out=replace(fitted.held_out, description=description))
    outcome = pipeline.decide(replace(fitted, notes=(*gathering.notes(problem), *fitted.notes)), pinned.stakes, monitor)
    return dataset, replace(outcome, stakes=settings.stakes)


class _Gathering:
    """All that is kept of the rows. Classes are numbered as they turn up."""

    def __init__(self, model: Problem, settings: Settings) -> None:
        model.check_roles()
        self._model, self._settings = model, settings
        self._method = pipeline.method_of(settings, model)
        if isinstance(self._method, Regressor) and not self._method.from_factor:
            raise InputError(
                f"{self._method.name} needs all the rows in memory, in their order. Use least-squares, which reads "
                "them piece by piece, or choose a stretch with --first-line and --last-line."
            )
        pipeline.learner_of(settings, model)  # a wrong option is refused before the long read
        self._columns = [each.name for each in model.mapping.inputs] + ([model.target.name] if model.target else [])
        self._reservoir = Reservoir(min(max(SAMPLE_VALUES // len(self._columns), LEAST_SAMPLE_ROWS), SAMPLE_ROWS))
        naming = naming_columns(model.dataset)
        self._has_parts, self._named = bool(naming), list(dict.fromkeys([*naming, *model.dataset.having(Role.group)]))
        self._random = np.random.default_rng(0)
        self._classes: dict[str, int] = {}
        self._unlabelled = 0
        self._moments: Moments | None = None  # of the rows without gaps or misreadings
        self._misread = np.zeros(MOST_CLASSES, np.int64)
        self._misread_in: dict[str, None] = {}
        self._factor: Factor | None = None

    @property
    def rows(self) -> int:
        return int(self._reservoir.counts.sum())

    def add(self, chunk: Dataset, monitor: Monitor) -> None:
        values, y = chunk.matrix(self._columns), self._class_numbers(chunk)
        named = [chunk.column(column.name) for column in self._named]
        chance = self._random.random(chunk.rows)
        # A part's runs are kept or dropped together, so that the sample shows how often parts were retested.
        keys = part_keys(named[0], chance) if self._has_parts else chance
        self._reservoir.add(keys, y, values, lambda rows: _cells(named, rows))
        if (known := y >= 0).sum() < len(y):
            self._unlabelled += len(y) - int(known.sum())
            values, y = values[known], y[known]
        if not len(y):
            return
        if isinstance(self._method, Regressor):
            assert self._model.target is not None
            readings = Readings(values[:, :-1], values[:, -1], self._model.mapping, self._model.target)
            options = self._method.learner(self._settings.options.get(self._method.name, {})).options
            factor = Factor.of(readings, options, monitor)
            self._factor = self._factor + factor if self._factor else factor
        elif self._method.from_moments:
            self._add_moments(values, y, monitor)

    def sample(self) -> Dataset:
        model = self._model.dataset
        if not self.rows:
            raise InputError(f"{model.name} has no row left to learn from.")
        rows = self._reservoir.rows()
        columns = [
            number_column(column.name, values, column.unit).used_as(column.role, logarithm=column.logarithm)
            for column, values in zip(map(model.column, self._columns), rows.values.T, strict=True)
        ]
        columns += [coded_column(label.name, rows.y, self._classes, Role.label) for label in model.having(Role.label)]
        columns += [_restored(column, cells) for column, cells in zip(self._named, rows.names.T, strict=True)]
        return replace(model, columns=tuple(columns))

    def with_true_priors(self, problem: Problem) -> Settings:
        """The sample favours the rare classes, so its own counts would mislead."""
        if problem.target:
            return self._settings
        parts = self._reservoir.counts[self._order(problem)] * (problem.sample.part_counts / problem.sample.counts)
        priors = self._settings.stakes.policy(problem.classes, parts).priors
        return self._settings.with_stakes(priors=dict(zip(problem.classes, priors.tolist(), strict=True)))

    def fit(self, problem: Problem, settings: Settings, monitor: Monitor) -> Fitted:
        # This also refuses whatever the rows cannot teach, in the usual words.
        fitted = pipeline.fit(problem, settings, monitor)
        if problem.dataset.rows == self.rows or not learns_from_stream(self._method):
            return fitted
        learner = fitted.learner
        if isinstance(learner, RegressionLearner):
            assert self._factor is not None and problem.target is not None
            return replace(fitted, rule=learner.from_factor(self._factor, problem.mapping, problem.target, monitor))
        assert learner is not None and self._moments is not None
        moments = self._moments.of_classes(self._order(problem))
        policy = pipeline.policy_of(settings.stakes, problem)
        trained = learner.train(
            problem.sample.take(np.flatnonzero(problem.sample.complete), moments), Context(policy, monitor)
        )
        return replace(fitted, rule=trained.rule(problem.classes, problem.mapping, policy), fit=trained.fit)

    def notes(self, problem: Problem) -> Iterator[str]:
        kept, name = problem.dataset.rows, self._method.name
        drawn = f"{kept:,} of them, drawn at random{' from each class' if problem.label else ''}"
        if kept < self.rows and learns_from_stream(self._method):
            yield f"The rule learnt from all {self.rows:,} rows, read piece by piece. Checks and tuning used {drawn}."
        elif kept < self.rows:
            yield f"Of the {self.rows:,} rows, {name} learnt from only {drawn}. qda and lda would use them all."
        yield from pipeline.rate_notes(problem, self._settings.stakes)
        if self._unlabelled and problem.label:
            yield f"Left out {counted(self._unlabelled, 'row')} with no {problem.label.name}."
        if self._moments is None or kept == self.rows:
            return
        totals, misread = self._reservoir.counts[: len(self._classes)], self._misread[: len(self._classes)]
        if (lost := totals - misread - _widened(self._moments, len(totals)).counts).any():
            shares = shares_lost(list(self._classes), lost.tolist(), totals.tolist())
            yield f"Left out {counted(int(lost.sum()), 'training row')} with gaps: {shares}."
        if misread.any():
            yield misread_note(int(misread.sum()), list(self._misread_in))

    def _class_numbers(self, chunk: Dataset) -> Ints:
        for label in chunk.having(Role.label):
            codes, levels = label.coded()
            numbers = [self._classes.setdefault(level, len(self._classes)) for level in levels]
            check_class_count(len(self._classes), f"{chunk.name}: {label.name}")
            return np.array([*numbers, -1], np.int16)[codes]
        return np.zeros(chunk.rows, np.int16)

    def _order(self, problem: Problem) -> Ints:
        return np.array([self._classes[name] for name in problem.classes])

    def _add_moments(self, values: Floats, y: Ints, monitor: Monitor) -> None:
        features, classes = self._model.features, len(self._classes)
        check_memory(3 * 8 * classes * len(features) ** 2, f"A stream of {len(features):,} features")
        X = self._model.mapping.table(values)
        # Rows with gaps go to a spare class, which is then dropped.
        codes = np.where(np.isfinite(X).all(axis=1), y, np.int16(classes))
        part = moments_of(X, codes, classes + 1, monitor=monitor).of_classes(slice(classes))
        whole, names = np.flatnonzero(codes < classes), tuple(feature.name for feature in features)
        sample = Sample(X, y, tuple(self._classes), names, monitor=monitor).take(whole, part)
        if len((wild := wild_rows(sample)).gross):
            self._misread += np.bincount(sample.y[wild.gross], minlength=MOST_CLASSES)
            self._misread_in |= dict.fromkeys(names[j] for j in wild.columns)
            part = sample.take(np.delete(np.arange(len(sample)), wild.gross)).moments
        self._moments = part if self._moments is None else _widened(self._moments, classes) + part


def _cells(columns: list[Column], rows: Ints) -> NDArray[np.object_]:
    cells = np.empty((len(rows), len(columns)), object)
    for place, column in enumerate(columns):
        cells[:, place] = column.values[rows] if column.numeric and not column.spelling else column.text(rows)
    return cells


def _restored(model: Column, cells: NDArray[np.object_]) -> Column:
    """The column that `_cells` took apart."""
    if model.numeric and not any(isinstance(cell, str) for cell in cells):
        return number_column(model.name, cells.astype(float), model.unit, model.role)
    return text_column(model.name, (cell if isinstance(cell, str) else number_text(cell) for cell in cells), model.role)


def _widened(moments: Moments, classes: int) -> Moments:
    more, same = (0, classes - len(moments.counts)), (0, 0)
    return Moments(
        np.pad(moments.counts, more), np.pad(moments.means, (more, same)), np.pad(moments.scatter, (more, same, same))
    )
