"""The rows that are kept of a file that is read piece by piece, and what they stand for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.phrases import listed
from algorithms.sampling.labels import check_class_count
from workbench.analysis.problem import Problem, dataset_rows, unlabelled_note, untested_note, untested_rows
from workbench.analysis.streaming.reservoir import Reservoir
from workbench.data.classes import tidied
from workbench.data.columns import coded_column, number_column, text_column
from workbench.data.dataset import Column, Dataset, Role, number_text
from workbench.data.derived import derived_column
from workbench.data.parts import naming_columns, part_keys
from workbench.data.spec_limits import SpecLimits

SAMPLE_ROWS = 200_000
SAMPLE_VALUES = 5_000_000
LEAST_SAMPLE_ROWS = 2_000


class RowSample:
    """A bounded random sample of a file's rows, with the columns of `model`. Classes are numbered as they turn up."""

    def __init__(self, model: Problem) -> None:
        self._model, inputs = model.dataset, model.mapping.inputs
        texts = [model.dataset.column(each.name) for each in inputs if each.categories]
        self._columns = [each.name for each in inputs if not each.categories]
        self._columns += [column.name for role in (Role.target, Role.weights) for column in model.dataset.having(role)]
        width = len(self._columns) + len(texts)
        self._reservoir = Reservoir(min(max(SAMPLE_VALUES // width, LEAST_SAMPLE_ROWS), SAMPLE_ROWS))
        naming = naming_columns(model.dataset)
        self._has_parts = bool(naming)
        self._named = list(dict.fromkeys([*naming, *model.dataset.having(Role.group), *texts]))
        self._random = np.random.default_rng(0)
        self.classes: dict[str, int] = {}
        self._unlabelled = self._untested = 0
        self._limits: dict[str, SpecLimits] = {}  # the latest; a sample has no place for each row's own
        self._changed_limits: dict[str, None] = {}

    @property
    def rows(self) -> int:
        """How many rows have counted so far, kept or not."""
        return int(self._reservoir.counts.sum())

    def add(self, chunk: Dataset) -> tuple[Floats, Ints]:
        """Offer a chunk's rows. Return their numbers (inputs, then any target and weights) and their classes.

        A row that does not count has the class −1.
        """
        values, y, untested = chunk.matrix(self._columns), self._class_numbers(chunk), untested_rows(chunk)
        self._untested += int(untested.sum())
        self._unlabelled += int((y[~untested] < 0).sum())
        y[untested] = -1
        named = [chunk.column(column.name) for column in self._named]
        self._note_limits(chunk)
        chance = self._random.random(chunk.rows)
        # A part's runs are kept or dropped together, so that the sample shows how often parts were retested.
        keys = part_keys(named[0], chance) if self._has_parts else chance
        self._reservoir.add(keys, y, values, lambda rows: _cells(named, rows))
        return values, y

    def dataset(self) -> Dataset:
        """The rows that were kept, with any formulas worked out again."""
        model = self._model
        if not self.rows:
            raise InputError(f"{model.name} has no row left to learn from.")
        rows = self._reservoir.rows()
        columns = [
            Column(column.name, values, None, column.unit, column.role, column.logarithm, curve=column.curve)
            for column, values in zip(map(model.column, self._columns), rows.values.T, strict=True)
        ]
        columns += [coded_column(label.name, rows.y, self.classes, Role.label) for label in model.having(Role.label)]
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

    def true_counts(self, problem: Problem) -> Floats:
        """How many parts of the whole file are of each class of `problem`, which was posed from `dataset`."""
        assert problem.label
        # The problem's classes need not be the label's: a screen joins all faults, and adds a class that is lacking.
        (codes, levels), sample = problem.label.coded(), problem.sample
        codes = codes[dataset_rows(sample, np.arange(len(sample)))]
        stands_for = self._reservoir.counts[[self.classes[name] for name in levels]][codes] / np.bincount(codes)[codes]
        weights = stands_for if sample.weights is None else stands_for * sample.weights
        return np.bincount(sample.y, weights, len(problem.classes)).astype(float)

    def notes(self) -> Iterator[str]:
        if self._changed_limits:
            yield f"The limits of {listed(list(self._changed_limits))} changed within the file. The latest are used."
        if self._untested:
            yield untested_note(self._untested)
        for label in self._model.having(Role.label) if self._unlabelled else ():
            yield unlabelled_note(self._unlabelled, label)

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
            numbers = [self.classes.setdefault(level, len(self.classes)) for level in levels]
            check_class_count(len(self.classes), f"{chunk.name}: {label.name}")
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
