"""What the table steps share."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from algorithms.base.arrays import Ints
from algorithms.base.notes import Note, Topic
from workbench.data.dataset import Column, Dataset


def after_step(dataset: Dataset, columns: Iterable[Column], text: str, **settings: Any) -> Dataset:
    """The data set with these columns, a note on the step, and the step's settings in `read_as`."""
    notes = (*dataset.notes, Note(text, Topic.step, tuple(settings)[:1]))
    return replace(dataset, columns=tuple(columns), notes=notes, read_as=dataset.read_as.but(**settings))


def words_in(column: Column) -> Column | None:
    """The column as text, if it holds words. One that is empty at the top of a file is read as spelled numbers."""
    if column.levels is not None:
        return column
    return column.spelling if column.spelling and np.isnan(column.values).all() else None


def numbered(codes: Ints) -> tuple[Ints, Ints]:
    """The codes renumbered from 0 in order of appearance, and the row in which each first appears."""
    import pandas as pd

    fresh = pd.factorize(codes)[0]
    highest = np.maximum.accumulate(fresh)
    return fresh, np.searchsorted(highest, np.arange(highest.max(initial=-1) + 1))


def occurrences(codes: Ints) -> Ints:
    """For each row, how many earlier rows have its code."""
    order = np.argsort(codes, kind="stable")
    counts = np.empty(len(codes), np.int64)
    counts[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return counts


def with_gaps(column: Column, rows: Ints) -> Column:
    """These rows of the column, with a gap wherever `rows` is −1."""
    gap = np.nan if column.numeric else -1
    values = np.append(column.values, np.array(gap, column.values.dtype))[rows]
    spelling = with_gaps(column.spelling, rows) if column.spelling else None
    return replace(column, values=values, spelling=spelling, limits=column.limits and column.limits.take(rows))
