"""Leaving out the features whose gaps would cost too many rows."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from algorithms.base.notes import Note, Topic
from algorithms.base.phrases import listed
from workbench.data.dataset import Column, Dataset, Role

LEAST_READINGS, LEAST_SHARE = 10, 0.02


class _Unproposed(Note):
    reason: str
    names: Sequence[str]

    def __new__(cls, reason: str, names: Sequence[str] = ()) -> _Unproposed:
        note = super().__new__(cls, f"Not proposed as features, since {reason}: {listed(names)}.", Topic.proposal)
        assert isinstance(note, _Unproposed)
        note.reason, note.names = reason, names
        return note

    def __getnewargs__(self) -> tuple[str, Sequence[str]]:  # type: ignore[override]
        return self.reason, self.names


def still_true(notes: Sequence[str], chosen: Container[str]) -> Iterator[str]:
    """The notes, without what they said of columns to which the user has since given a role."""
    for note in notes:
        if not isinstance(note, _Unproposed):
            yield note
        elif names := [name for name in note.names if name not in chosen]:
            yield _Unproposed(note.reason, names)


def without_costly_gaps(dataset: Dataset, chosen: Container[str] = ()) -> Dataset:
    """The data set with such features ignored, unless they were `chosen`. Only a regression needs complete rows."""
    # In text, a gap that is common is one more category.
    plain = [c for c in dataset.having(Role.feature) if c.numeric and not (c.limits or c.curve or c.name in chosen)]
    gaps = {column: int(np.count_nonzero(column.gaps())) for column in plain}
    if dataset.having(Role.target):
        left_out, reason = _sparse(gaps, dataset.rows), "too many rows would be lost to their gaps"
    else:
        left_out, reason = _nearly_empty(gaps, dataset.rows), "they have almost no readings"
    if not (names := [column.name for column in plain if column in left_out]):
        return dataset
    columns = tuple(column.used_as(Role.ignored) if column.name in names else column for column in dataset.columns)
    return replace(dataset, columns=columns, notes=(*dataset.notes, _Unproposed(reason, names)))


def _nearly_empty(gaps: Mapping[Column, int], rows: int) -> set[Column]:
    least, fewest = max(LEAST_READINGS, LEAST_SHARE * rows), min(gaps.values(), default=0)
    return {column for column, count in gaps.items() if rows - count < min(least, count / 4) and count > fewest}


def _sparse(gaps: Mapping[Column, int], rows: int) -> set[Column]:
    """The emptiest, so that most rows are complete in the others. Leaving out the fullest would save none."""
    lacking, left_out, fewest = np.zeros(rows, bool), set[Column](), min(gaps.values(), default=0)
    for column in sorted(filter(gaps.__getitem__, gaps), key=gaps.__getitem__):
        wider = lacking | column.gaps()
        bearable = 0.2 if gaps[column] > max(2, rows / 20) else 0.5
        if np.count_nonzero(wider) > bearable * rows and gaps[column] > fewest:
            left_out.add(column)
        else:
            lacking = wider
    return left_out
