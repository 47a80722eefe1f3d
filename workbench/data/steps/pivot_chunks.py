"""Long to wide on a file in chunks. A run that may go on in the next chunk is held back for it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from algorithms.base.monitor import Monitor
from algorithms.base.notes import Note, Topic, as_note
from workbench.data.combining import stacked
from workbench.data.dataset import Column, Dataset
from workbench.data.matching import unit_change
from workbench.data.missing_codes import converted
from workbench.data.options import ReadOptions
from workbench.data.steps.common import with_gaps
from workbench.data.steps.long_log import LongLog, codes_of, long_log, may_prove_long
from workbench.data.steps.pivot import grid_of, pivoted

BATCH_LINES = 200_000
MOST_SITES = 50  # a tester logs one test for so many parts at once, at most


def pivoted_chunks(chunks: Iterator[Dataset], options: ReadOptions, monitor: Monitor) -> Iterator[Dataset]:
    """The chunks turned wide if they are a long log. One that is sorted by test comes in one piece."""
    first = next(chunks)
    log = long_log(first, options)
    if not log and not may_prove_long(first, options):
        yield from chain([first], chunks)
        return
    if not log or not _is_in_time_order(log, first.rows):
        yield pivoted(stacked([first, *chunks], monitor), options, monitor)
        return
    options, waiting, is_whole = options.but(**log.settings), [first], True
    for chunk in chunks:
        if sum(each.rows for each in waiting) >= BATCH_LINES:
            lines = stacked(waiting, monitor)
            held = _of_open_runs(lines, options)
            waiting = [lines.take(held)]
            if not held.all():
                is_whole = False
                yield _uncounted(pivoted(lines.take(~held), options, monitor.quiet()))
        waiting.append(chunk)
    last = pivoted(stacked(waiting, monitor), options, monitor.quiet())
    yield last if is_whole else _uncounted(last)


def conformed(chunk: Dataset, first: Dataset) -> Dataset:
    """The chunk with the first one's columns, in their order and units. Tests that are new in it follow."""
    own, columns = {column.name: column for column in chunk.columns}, list[Column]()
    for model in first.columns:
        column = own.pop(model.name, None)
        if column is None:
            column = with_gaps(replace(model, limits=None), np.full(chunk.rows, -1))
        elif column.numeric and column.unit != model.unit:
            column = converted(column, unit_change(chunk, column, model.unit, []), model.unit)
        columns.append(column)
    return replace(chunk, columns=(*columns, *(column for column in own.values() if column.numeric)))


def _is_in_time_order(log: LongLog, rows: int) -> bool:
    return bool(MOST_SITES * np.count_nonzero(np.diff(codes_of(log.test, rows))) > rows)


def _of_open_runs(lines: Dataset, options: ReadOptions) -> np.ndarray:
    """Which lines belong to a run that has one among the last quarter."""
    log = long_log(lines, options)
    assert log is not None
    runs = grid_of(log, None, lines).run
    return np.isin(runs, runs[-(lines.rows // 4) :])


def _uncounted(chunk: Dataset) -> Dataset:
    """The note's counts would hold for one chunk only."""
    told = Note("Turned long to wide, a row for each run of a part.", Topic.step, ("pivot",))
    return replace(chunk, notes=tuple(told if as_note(note).topic == Topic.step else note for note in chunk.notes))
