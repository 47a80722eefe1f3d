"""A rule's decisions as CSV, for `quadric apply` and for the window."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import IO

import numpy as np

from algorithms.base.monitor import Monitor
from algorithms.base.phrases import after_count, counted, listed
from algorithms.policy import Reason
from algorithms.rules.base import BaseRule, Result
from workbench.analysis.problem import taking
from workbench.data.columns import coded_column, number_column, unique_names
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.matching import matched
from workbench.data.steps.windows import file_column
from workbench.data.writing import write_csv

VALUES_AT_ONCE = 1_000_000


@dataclass
class Counts:
    """A running tally of what a rule made of rows."""

    answer: str = "decision"
    rows: int = 0
    results: Counter[str] = field(default_factory=Counter)  # by class, or else all "predicted"
    reasons: Counter[Reason] = field(default_factory=Counter)  # also where the class for undecided rows stepped in
    recordings: dict[str, Counts] = field(default_factory=dict)  # where the rows are windows, those of each file

    def add(self, results: list[Result]) -> Counts:
        (self.answer, answers, classes), reasons = results[0], results[1].values.astype(int)
        self.rows += len(reasons)
        self.reasons.update({Reason(code): n for code, n in enumerate(np.bincount(reasons).tolist()) if code and n})
        if classes is None:
            self.results["predicted"] += int(np.isfinite(answers).sum())
        else:
            counts = np.bincount(answers.astype(int) + 1, minlength=len(classes) + 1)[1:].tolist()
            self.results.update(dict(zip(classes, counts, strict=True)))
        return self

    def add_recordings(self, files: Column, results: list[Result]) -> None:
        for code in np.unique(files.values).tolist():
            own = files.values == code
            counts = self.recordings.setdefault(files.text([int(own.argmax())])[0], Counts())
            counts.add([result._replace(values=result.values[own]) for result in results[:2]])

    @property
    def verdict(self) -> str:
        """A recording's verdict, which is the class of more than half its windows, and then its tally."""
        name, count = max(self.results.items(), key=lambda item: item[1], default=("", 0))
        verdict = f"{name if 2 * count > self.rows else 'no verdict'}. " * (self.answer == "decision")
        return verdict + self._tally("window")

    @property
    def text(self) -> str:
        """The tally, and then a line for each recording."""
        lines = [f"{name}: {counts.verdict}" for name, counts in self.recordings.items()]
        return "\n".join([self._tally("window" if lines else "row"), *lines])

    def _tally(self, noun: str) -> str:
        """'5,000 rows: 120 FAIL, 4,877 PASS and 3 with no decision (missing value: 3).'"""
        results = [f"{n:,} {after_count(name)}" for name, n in self.results.items() if n]
        causes = "; ".join(f"{reason.text}: {count:,}" for reason, count in sorted(self.reasons.items()))
        if undecided := self.rows - self.results.total():
            results.append(f"{undecided:,} with no {self.answer} ({causes})")
        replaced = f" Given the class for undecided rows: {causes}." if causes and not undecided else ""
        return f"{counted(self.rows, noun)}: {listed(results, 12) or 'none'}.{replaced}"


def write_decisions(
    rule: BaseRule, chunks: Iterable[Dataset], stream: IO[bytes], monitor: Monitor, counts: Counts | None = None
) -> tuple[tuple[str, ...], Counts]:
    """Write a CSV line for every row, excluded ones too. Return notes on converted or renamed columns, and a tally.

    With the `counts` of earlier rows, it goes on after them.
    """
    counts, notes = counts or Counts(), dict[str, None]()
    for chunk in chunks:
        own = taking(rule, chunk, unchecked := list[str]())
        notes |= dict.fromkeys(unchecked)
        step = max(VALUES_AT_ONCE // (len(own.inputs) + len(own.results(np.empty((0, len(own.inputs)))))), 1)
        for start in range(0, chunk.rows, step):
            monitor.check()
            if start:  # between chunks, their reader reports
                monitor.report("Writing decisions", start / chunk.rows)
            part = replace(chunk, columns=tuple(column.take(slice(start, start + step)) for column in chunk.columns))
            matrix, remarks = matched(part, own.inputs)
            notes |= dict.fromkeys(remarks)
            results = own.results(matrix, monitor)
            columns = list(map(_column, results))
            write_csv(stream, [*_identifiers(part, columns), *columns], not counts.rows, monitor.quiet())
            counts.add(results)
            if files := file_column(part):
                counts.add_recordings(files, results)
    return tuple(notes), counts


def _column(result: Result) -> Column:
    name, values, levels = result
    return number_column(name, values) if levels is None else coded_column(name, values, levels)


def _identifiers(part: Dataset, results: list[Column]) -> list[Column]:
    """The identifier columns to copy, each with its unit in its name and renamed if a result has that name."""
    columns = [column for column in part.columns if column.role == Role.identifier or column is file_column(part)]
    headings = unique_names([*(column.name for column in results), *(column.heading for column in columns)])
    return [replace(column, name=name, unit="") for column, name in zip(columns, headings[len(results) :], strict=True)]
