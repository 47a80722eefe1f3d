"""From the lines of a growing log that is no table to its rows: JSON Lines, and the logs of in-circuit testers."""

from __future__ import annotations

import json
from collections.abc import Iterator
from types import ModuleType

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.data.dataset import Dataset
from workbench.data.delimited.findings import excerpt
from workbench.data.delimited.testers import runs_table
from workbench.data.delimited.testers.runs import BoardRun
from workbench.data.formats.json_records import read_json
from workbench.data.options import ReadOptions


def is_record(text: str) -> bool:
    try:
        return isinstance(json.loads(text, strict=False), dict)
    except (ValueError, RecursionError):
        return False


class JsonFeed:
    """Turns the new lines of a JSON Lines file into rows."""

    def __init__(self, name: str, options: ReadOptions, notices: list[str]) -> None:
        self._name, self._options, self._notices = name, options.but(encoding=None), notices

    def is_row(self, text: str) -> bool:
        return is_record(text)

    def rows(self, lines: list[str], monitor: Monitor) -> Iterator[Dataset]:
        records = list[str]()
        for text in filter(str.strip, lines):
            if is_record(text):
                records.append(text)
            else:
                self._notices.append(f"Left out a line of {self._name} that is no record: “{excerpt(text)}”.")
        try:
            tables = (
                [read_json(f"[{','.join(records)}]".encode(), self._name, self._options, monitor)] if records else []
            )
        except InputError as error:
            self._notices.append(str(error))
        else:
            yield from tables


class TesterFeed:
    """Turns the new lines of a tester's log into runs. It keeps the last few runs' lines, and reads them again."""

    def __init__(self, name: str, options: ReadOptions, tester: ModuleType) -> None:
        self._name, self._options, self._tester = name, options, tester
        self._lines: list[str] = []
        self._open: list[BoardRun] = []  # nothing has followed them yet
        self._given = 0  # of the runs in those lines
        self._total = 0

    @property
    def is_waiting(self) -> bool:
        return bool(self._open)

    def is_row(self, text: str) -> bool:
        return True

    def rows(self, lines: list[str], monitor: Monitor) -> Iterator[Dataset]:
        self._lines += lines
        runs, ends = self._runs(self._lines)
        closed = sum(end < len(self._lines) for end in ends)
        self._open = runs[max(closed, self._given) :]
        yield from self._give(runs[self._given : closed])
        if earlier := [end for end in ends[:closed] if end < ends[closed - 1]]:
            rest = self._runs(self._lines[earlier[-1] :])[0]
            # Some logs name their columns only once, and cannot be cut.
            if rest and repr(rest) == repr(runs[-len(rest) :]) and len(runs) - len(rest) <= self._given:
                self._lines, self._given = self._lines[earlier[-1] :], self._given - (len(runs) - len(rest))

    def rest(self, *, broken_off: bool) -> Iterator[Dataset]:
        """The last runs of a log that has come to rest. Most logs have no mark for the end of a run."""
        if broken_off or all(run.finished for run in self._open):
            runs, self._open = self._open, []
            yield from self._give(runs)

    def _give(self, runs: list[BoardRun]) -> Iterator[Dataset]:
        before, self._total, self._given = self._total, self._total + len(runs), self._given + len(runs)
        if runs:
            yield runs_table(runs, before, self._name, (), self._options)

    def _runs(self, lines: list[str]) -> tuple[list[BoardRun], list[int]]:
        """The runs, and for each the line at which it was seen to be over."""
        place, runs, ends = 0, list[BoardRun](), list[int]()

        def counting() -> Iterator[str]:
            nonlocal place
            while place < len(lines):
                yield lines[place]
                place += 1

        for run in self._tester.runs(counting()) if self._tester.START.search("\n".join(lines)) else ():
            runs.append(run)
            ends.append(place)
        return runs, ends
