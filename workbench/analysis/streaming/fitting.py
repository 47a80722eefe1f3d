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
from algorithms.base.notes import omission
from algorithms.base.phrases import counted, listed
from algorithms.drift.summary import with_excerpt
from algorithms.sampling.labels import check_class_count
from workbench.analysis import pipeline
from workbench.analysis.entry import Entry
from workbench.analysis.outcome import AnyRule, Fitted, Outcome
from workbench.analysis.problem import Problem, dataset_rows
from workbench.analysis.settings import Settings
from workbench.analysis.streaming.chunks import size_on_disk
from workbench.analysis.streaming.passing import Pass
from workbench.analysis.streaming.reservoir import Reservoir
from workbench.data.classes import tidied
from workbench.data.columns import coded_column, number_column, text_column
from workbench.data.dataset import Column, Dataset, Role, number_text
from workbench.data.derived import derived_column
from workbench.data.matching import matched
from workbench.data.parts import naming_columns, part_keys
from workbench.data.spec_limits import SpecLimits

STREAM_BYTES = 500_000_000
SAMPLE_ROWS = 200_000
SAMPLE_VALUES = 5_000_000
LEAST_SAMPLE_ROWS = 2_000
RARE_CATEGORY = "To use them all, the first rows and those drawn must each have every category."


def is_large(paths: tuple[str, ...]) -> bool:
    return size_on_disk(paths) > STREAM_BYTES


def analyse_stream(start: Entry, monitor: Monitor, test: Dataset | None = None) -> tuple[Dataset, Outcome]:
    """Fit and judge a rule in one pass over an entry whose `raw` is only `start_of` its files.

    It returns the sampled rows, with the notes on reading, and the outcome.
    """
    reading, settings = Pass(start), start.settings
    gathering = _Gathering(pipeline.pose(reading.model, settings), settings)
    for chunk in reading.chunks(monitor):
        gathering.add(chunk, monitor)
    dataset = reading.described(gathering.sample())
    problem = pipeline.pose(dataset, settings)
    pipeline.kind_chosen(settings, problem).check(problem)
    pinned = gathering.with_true_priors(problem)
    fitted = pipeline.validate(gathering.fit(problem, pinned, monitor), pinned, monitor, test)
    if test is None and fitted.held_out is not None and dataset.rows < gathering.rows:
        description = f"{fitted.held_out.description}, on {dataset.rows:,} of {gathering.rows:,} rows"
        fitted = replace(fitted, held_out=replace(fitted.held_out, description=description))
    fitted = replace(fitted, findings=(), lot_yield=None)  # they would count only the rows of the sample
    outcome = pipeline.decide(replace(fitted, notes=(*gathering.notes(problem), *fitted.notes)), pinned.stakes, monitor)
    return dataset, replace(outcome, rule=gathering.with_excerpt(outcome), stakes=settings.stakes)


class _Gathering:
    """All that is kept of the rows. Classes are numbered as they turn up."""

    def __init__(self, model: Problem, settings: Settings) -> None:
        kind = pipeline.kind_chosen(settings, model)
        if kind.needs_truth:
            model.check_roles()  # the first rows may all be of one class
        else:
            kind.check(model)
        self._model, self._settings = model, settings
        self._learner = pipeline.learner_of(settings, model)  # a wrong option is refused before the long read
        # The sums are of the indicators of the first rows' categories, and so end if another one turns up.
        self._summed = model.in_numbers()
        self._sums = kind.sums(self._summed, self._learner)
        self._texts = [model.dataset.column(each.name) for each in model.mapping.inputs if each.categories]
        self._has_rare_category = False
        self._columns = [each.name for each in model.mapping.inputs if not each.categories]
        self._columns += [column.name for role in (Role.target, Role.weights) for column in model.dataset.having(role)]
        width = len(self._columns) + len(self._texts)
        self._reservoir = Reservoir(min(max(SAMPLE_VALUES // width, LEAST_SAMPLE_ROWS), SAMPLE_ROWS))
        naming = naming_columns(model.dataset)
        self._has_parts = bool(naming)
        self._named = list(dict.fromkeys([*naming, *model.dataset.having(Role.group), *self._texts]))
        self._random = np.random.default_rng(0)
        self._classes: dict[str, int] = {}
        self._unlabelled = 0
        self._limits: dict[str, SpecLimits] = {}  # the latest; a sample has no place for each row's own
        self._changed_limits: dict[str, None] = {}

    @property
    def rows(self) -> int:
        return int(self._reservoir.counts.sum())

    def add(self, chunk: Dataset, monitor: Monitor) -> None:
        values, y = chunk.matrix(self._columns), self._class_numbers(chunk)
        named = [chunk.column(column.name) for column in self._named]
        self._note_limits(chunk)
        chance = self._random.random(chunk.rows)
        # A part's runs are kept or dropped together, so that the sample shows how often parts were retested.
        keys = part_keys(named[0], chance) if self._has_parts else chance
        self._reservoir.add(keys, y, values, lambda rows: _cells(named, rows))
        if self._sums and self._texts:
            values = self._with_categories(chunk, values)
        if (known := y >= 0).sum() < len(y):
            self._unlabelled += len(y) - int(known.sum())
            values, y = values[known], y[known]
        if self._sums and len(y):
            self._sums.add(values, y, tuple(self._classes), monitor)

    def sample(self) -> Dataset:
        model = self._model.dataset
        if not self.rows:
            raise InputError(f"{model.name} has no row left to learn from.")
        rows = self._reservoir.rows()
        columns = [
            Column(column.name, values, None, column.unit, column.role, column.logarithm, curve=column.curve)
            for column, values in zip(map(model.column, self._columns), rows.values.T, strict=True)
        ]
        columns += [coded_column(label.name, rows.y, self._classes, Role.label) for label in model.having(Role.label)]
        columns += [_restored(column, cells) for column, cells in zip(self._named, rows.names.T, strict=True)]
        columns = [replace(c, limits=self._limits[c.name]) if c.name in self._limits else c for c in columns]
        held = replace(model, columns=tuple(columns))
        kept = {column.name: column for column in columns}
        for column in model.having(Role.feature):
            if column.derived:
                made = derived_column(column.derived, model, held)
                kept[column.name] = made.used_as(Role.feature, logarithm=column.logarithm)
            elif not column.numeric:
                kept[column.name] = tidied(kept[column.name], [])
        return replace(model, columns=tuple(kept[name] for name in model.names if name in kept))

    def with_true_priors(self, problem: Problem) -> Settings:
        """The settings with the whole file's class rates as priors, since the sample favours the rare classes."""
        if not problem.label:
            return self._settings
        priors = self._settings.stakes.policy(problem.classes, self._true_counts(problem)).priors
        return self._settings.with_stakes(priors=dict(zip(problem.classes, priors.tolist(), strict=True)))

    def with_excerpt(self, outcome: Outcome) -> AnyRule:
        """The rule with an excerpt of the sample, which says what that stands for in the whole file."""
        problem = outcome.problem
        counts = self._true_counts(problem) if problem.label else None
        thinning = self.rows / problem.dataset.rows
        rows = problem.matrix, problem.sample, counts is not None, problem.targets
        return with_excerpt(outcome.rule, *rows, thinning, counts)

    def _true_counts(self, problem: Problem) -> Floats:
        assert problem.label
        # The problem's classes need not be the label's: a screen joins all faults, and adds a class that is lacking.
        (codes, levels), sample = problem.label.coded(), problem.sample
        codes = codes[dataset_rows(sample, np.arange(len(sample)))]
        stands_for = self._reservoir.counts[[self._classes[name] for name in levels]][codes] / np.bincount(codes)[codes]
        weights = stands_for if sample.weights is None else stands_for * sample.weights
        return np.bincount(sample.y, weights, len(problem.classes)).astype(float)

    def fit(self, problem: Problem, settings: Settings, monitor: Monitor) -> Fitted:
        # This also refuses whatever the rows cannot teach, in the usual words.
        fitted = pipeline.fit(problem, settings, monitor)
        if self._sums and problem.mapping != self._model.mapping:
            self._sums, self._has_rare_category = None, True
        if not self._sums or problem.dataset.rows == self.rows:
            return fitted
        summed = problem
        if self._texts:
            sample = problem.sample.mapped(self._model.sample.numeric_features())
            summed = replace(problem, mapping=self._summed.mapping, sample=sample)
        return replace(self._sums.refit(replace(fitted, problem=summed), settings.stakes, monitor), problem=problem)

    def notes(self, problem: Problem) -> Iterator[str]:
        kept, name = problem.dataset.rows, self._learner.method
        drawn = f"{kept:,} of them, drawn at random{' from each class' if problem.label else ''}"
        if kept < self.rows and self._sums:
            yield f"The rule learnt from all {self.rows:,} rows, read piece by piece. Checks and tuning used {drawn}."
        elif kept < self.rows:
            why = RARE_CATEGORY if self._has_rare_category else "qda and lda would use them all."
            yield f"Of the {self.rows:,} rows, {name} learnt from only {drawn}. {why}"
        if self._changed_limits:
            yield f"The limits of {listed(list(self._changed_limits))} changed within the file. The latest are used."
        yield from pipeline.rate_notes(problem, self._settings.stakes)
        if self._unlabelled and problem.label:
            yield omission(f"Left out {counted(self._unlabelled, 'row')} with no {problem.label.name}.")
        if self._sums and kept < self.rows:
            yield from self._sums.notes()

    def _with_categories(self, chunk: Dataset, values: Floats) -> NDArray[np.float64]:
        """`values` with the text inputs put in their places among the numeric ones, before any target and weights."""
        inputs = self._model.mapping.inputs
        matrix = matched(chunk, inputs)[0]
        if any((matrix[:, j] < 0).any() for j, each in enumerate(inputs) if each.categories):
            self._sums, self._has_rare_category = None, True
        return np.column_stack([matrix, values[:, len(inputs) - len(self._texts) :]])

    def _note_limits(self, chunk: Dataset) -> None:
        for column in chunk.columns:
            if now := column.limits:
                before = self._limits.get(column.name, now)
                if now.by_row is not None or (before.low, before.high) != (now.low, now.high):
                    self._changed_limits[column.name] = None
                self._limits[column.name] = replace(now, by_row=None)

    def _class_numbers(self, chunk: Dataset) -> Ints:
        for label in chunk.having(Role.label):
            codes, levels = label.coded()
            numbers = [self._classes.setdefault(level, len(self._classes)) for level in levels]
            check_class_count(len(self._classes), f"{chunk.name}: {label.name}")
            return np.array([*numbers, -1], np.int16)[codes]
        return np.zeros(chunk.rows, np.int16)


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
