"""Curves in a data set: runs of columns that are the samples of one waveform, and are handled as one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.notes import Note, Topic
from algorithms.base.phrases import listed
from algorithms.expressions.curves import LEAST_SAMPLES, Curve
from algorithms.expressions.features import Feature
from algorithms.sampling.sample import spread_rows
from algorithms.waveforms.finding import LEAST_BY_LIKENESS, LEAST_BY_NAME, SURVEYED_ROWS, find_curves
from workbench.data.columns import unique_names
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.options import ReadOptions
from workbench.data.vocabulary import Hint, hint

UNNAMED = "Waveform"


def with_curves(dataset: Dataset, options: ReadOptions) -> Dataset:
    """The data set with the samples of each curve marked, if it has any and they are not marked yet."""
    dataset = replace(dataset, read_as=dataset.read_as.but(waveform=options.waveform, rate=options.rate))
    if options.waveform is False or dataset.curves or not (found := _found(dataset, options)):
        return dataset
    titles = unique_names([*dataset.names, *(curve.name or UNNAMED for curve in found)])[len(dataset.columns) :]
    by_name = {column.name: column for column in dataset.columns}
    # A curve's samples stand together and in order, where its first one stood.
    placed: dict[str, list[Column]] = {name: [column] for name, column in by_name.items()}
    for title, curve in zip(titles, found, strict=True):
        placed |= {name: [] for name in curve.samples}
        placed[curve.samples[0]] = [replace(by_name[name], curve=title) for name in curve.samples]
    rate = options.rate or dataset.rate
    spans = [f"{curve.samples[0]} to {curve.samples[-1]}" for curve in found]
    told = f"Read {listed(spans)} as {'a waveform' if len(found) == 1 else 'waveforms'} in each row{at_rate(rate)}."
    notes = (*dataset.notes, Note(told, Topic.step, ("waveform",)))
    return replace(dataset, columns=tuple(each for run in placed.values() for each in run), notes=notes, rate=rate)


def at_rate(rate: float | None) -> str:
    return f", at {hertz(rate)}" if rate else ""


def hertz(rate: float) -> str:
    return f"{rate:,.10g} Hz"


def curves_of(dataset: Dataset) -> tuple[Curve, ...]:
    """The curves that a rule may measure. A lone one needs no name."""
    found, is_guess = [], curves_are_guessed(dataset)
    for title, columns in dataset.curves.items():
        names = tuple(column.name for column in columns if column.role == Role.feature and not column.logarithm)
        if len(names) >= LEAST_SAMPLES:
            name = title if len(dataset.curves) > 1 else ""
            found.append(Curve(name, names, columns[0].unit, dataset.rate, is_guess=is_guess))
    return tuple(found)


def curves_are_guessed(dataset: Dataset) -> bool:
    """Whether neither the user nor the file has said that there are curves."""
    return not (dataset.read_as.waveform or dataset.rate or dataset.read_as.recordings in ("windows", "whole"))


def folded(columns: Iterable[Column]) -> list[Column]:
    """The columns, with each curve's first sample standing for all of it."""
    firsts: dict[str, Column] = {}
    for column in columns:
        firsts.setdefault(column.title, column)
    return list(firsts.values())


def overview(dataset: Dataset) -> list[Column]:
    """The columns as people list them: each curve is one, with the summary of all its samples."""
    return [c.standing_for(dataset) if c.curve else c for c in folded(dataset.columns)]


def unfolded(columns: Iterable[Column], curves: Mapping[str, Sequence[Column]]) -> tuple[Column, ...]:
    """The columns with each curve's first sample replaced by all of its samples. It undoes `folded`."""
    return tuple(each for column in columns for each in (curves[column.curve] if column.curve else [column]))


def _found(dataset: Dataset, options: ReadOptions) -> tuple[Curve, ...]:
    """A test that has spec limits is no sample, unless the user says so."""
    wanted = options.waveform or _has_rate_and_parts(dataset, options)
    if not wanted and (len(dataset.columns) < LEAST_BY_NAME or dataset.read_as.pivot):
        return ()
    columns = [
        c for c in dataset.columns if c.numeric and c.role == Role.feature and (options.waveform or not c.limits)
    ]
    rows = spread_rows(dataset.rows, min(dataset.rows, SURVEYED_ROWS)) if dataset.rows else np.empty(0, int)
    if wanted:  # or they would be taken into a curve whose columns are not numbered
        columns = [c for c in columns if any(map(str.isdigit, c.name)) or hint(c.name, c.unit) == Hint.NONE]
    values = np.array([column.values[rows] for column in columns]).reshape(len(columns), len(rows))
    # A file without names has its class in its first or last column.
    while len(columns) > LEAST_SAMPLES and (ends := [end for end in (0, -1) if _is_class(values, end)]):
        del columns[ends[0]]
        values = np.delete(values, ends[0], axis=0)
    try:
        return find_curves([Feature(column.name, column.unit) for column in columns], values.T, wanted or None)
    except InputError as error:
        raise InputError(f"{dataset.name}: {error}") from None


def _has_rate_and_parts(dataset: Dataset, options: ReadOptions) -> bool:
    """Where the rows are labelled parts, a sample rate can only run along the columns."""
    is_wide = sum(bool(re.fullmatch(r"\D*\d+", name)) for name in dataset.names) >= LEAST_BY_LIKENESS
    return is_wide and bool(options.rate or (dataset.rate and dataset.having(Role.label)))


def _is_class(values: np.ndarray, end: int) -> bool:
    """Whether the first or last of columns × rows holds a few whole numbers, beside a column that does not."""

    def are_codes(cells: np.ndarray) -> bool:
        return bool((cells == np.round(cells)).all()) and 2 * len(np.unique(cells)) <= len(cells)

    return len(np.unique(values[end])) > 1 and are_codes(values[end]) and not are_codes(values[1 if end == 0 else -2])
