"""Logs of in-circuit testers, in which start and end lines part the runs and few lines are a table's rows.

Each tester's module has `START`, a pattern for the top of its log, and `runs(lines)`. The runs become a long table,
which the pivot then turns wide like any other.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from types import ModuleType

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted
from workbench.data.columns import number_column, text_column
from workbench.data.dataset import Dataset, Role
from workbench.data.delimited.source import TextSource
from workbench.data.delimited.testers import genrad, i3070, spea, spectrum, takaya
from workbench.data.delimited.testers.runs import BoardRun
from workbench.data.options import ReadOptions

TESTERS = (spea, takaya, genrad, spectrum, i3070)
_ROLES = {"Serial": Role.identifier}
_TOP_BYTES = 8_000
_CHUNK_RUNS = 200


def tester_of(source: TextSource, options: ReadOptions) -> ModuleType | None:
    """The module for this text. None if it is no such log, or the user reads it line by line."""
    if options.pivot is False or options.header_line is not None or options.first_line:
        return None
    top = source.top(_TOP_BYTES)
    return next((tester for tester in TESTERS if tester.START.search(top)), None)


def long_tables(
    tester: ModuleType, source: TextSource, options: ReadOptions, monitor: Monitor, *, whole: bool
) -> Iterator[Dataset]:
    """The log as a table with a line for each step, whole or a few hundred runs at a time."""

    def lines() -> Iterator[str]:
        for block in source.blocks():
            monitor.report(f"Reading {source.name}", block.progress)
            yield from block.lines()

    runs, done, counts = tester.runs(lines()), 0, Counter[str]()
    while some := list(islice(runs, None if whole else _CHUNK_RUNS)):
        counts.update(retried=sum(run.retried for run in some), unfinished=sum(not run.finished for run in some))
        counts.update(overruled=sum(run.is_overruled for run in some))
        yield runs_table(some, done, source.name, _notes(tester.TITLE, counts), options)
        done += len(some)
    if not done:
        raise InputError(f"{source.name} looks like a log of {tester.TITLE}, but holds no run.")


def _notes(title: str, counts: Counter[str]) -> tuple[str, ...]:
    notes = [f"Read as a log of {title}."]
    if counts["retried"]:
        notes.append(f"The tester repeated {counted(counts['retried'], 'step')} within a run. The last try counts.")
    if counts["unfinished"]:
        notes.append(f"{counted(counts['unfinished'], 'run')} broke off, and cannot count as passed.")
    if counts["overruled"]:
        runs = counted(counts["overruled"], "run")
        notes.append(f"The tester passed {runs} in spite of a failed step. Its verdict counts.")
    return tuple(notes)


def runs_table(
    runs: Sequence[BoardRun], before: int, name: str, notes: tuple[str, ...], options: ReadOptions
) -> Dataset:
    steps = [run.judged_steps() for run in runs]
    owners = np.repeat(np.arange(len(runs)), list(map(len, steps)))
    tests, values, units, lows, highs, verdicts = zip(*(step for own in steps for step in own), strict=True)
    facts = dict.fromkeys(key for run in runs for key in ("Serial", *run.facts))
    columns = (
        number_column("Record", owners + before + 1),
        *(
            text_column(key, (run.facts.get(key) for run in runs), _ROLES.get(key, Role.ignored)).take(owners)
            for key in facts
        ),
        text_column("Result", (run.result for run in runs), Role.label).take(owners),
        text_column("Test", tests),
        number_column("Value", values),
        text_column("Unit", units),
        number_column("Low", lows),
        number_column("High", highs),
        text_column("Step result", verdicts),
    )
    read_as = options.but(pivot=True, part_columns=("Record",), test_columns=("Test",), value_column="Value")
    return Dataset(name, columns, notes=notes, read_as=read_as.but(unit_column="Unit", verdict_column="Step result"))
