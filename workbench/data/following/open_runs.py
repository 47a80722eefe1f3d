"""Holding back the lines of a long log until their run is over."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Bools, Ints
from algorithms.base.monitor import Monitor
from workbench.data.combining import stacked
from workbench.data.dataset import Dataset
from workbench.data.following.pile import only_rows
from workbench.data.matching import loose_name
from workbench.data.options import ReadOptions
from workbench.data.steps.long_log import long_log
from workbench.data.steps.pivot import grid_of
from workbench.data.steps.pivot_chunks import MOST_SITES
from workbench.units import split_unit

_KEPT_RUNS = 8  # the pivot needs a few parts to tell a repeated test from a retest


class Finished(NamedTuple):
    """Runs that are over. One run alone may show too little for the pivot, such as no reading at all."""

    lines: Dataset
    with_earlier: Dataset
    are_new: Bools  # for each run of `with_earlier`


class OpenRuns:
    """The last lines of a log. A run that was handed out stays for a while, so that a late line finds it."""

    def __init__(self, options: ReadOptions, tests: Collection[str], notices: list[str]) -> None:
        self._options, self._tests, self._notices = options, set(map(loose_name, tests)), notices
        self._lines: Dataset | None = None
        self._given = np.empty(0, bool)  # for each line
        self._in_parallel = False  # whether the lines of several parts have been seen to alternate

    @property
    def is_waiting(self) -> bool:
        return not self._given.all()

    def finished(self, new: Dataset | None, monitor: Monitor) -> Finished | None:
        """The runs that these new lines finish or, with None, all that are left."""
        pieces = [piece for piece in (self._lines, new) if piece]
        lines = stacked(pieces, monitor)
        log = long_log(lines, self._options)
        assert log is not None
        grid, was_given = grid_of(log, None, lines), np.append(self._given, np.zeros(new.rows if new else 0, bool))
        given = np.bincount(grid.run, was_given) > 0
        if (given[grid.run] & ~was_given).any():
            self._notices.append(f"{lines.name} gained readings of a part that had been judged without them.")
        tests = self._tests - set(map(loose_name, lines.names))  # a rule may also read what each line states
        names = [{loose_name(name), loose_name(split_unit(name)[0])} & tests for name in grid.names]
        wanted = np.array(list(map(bool, names)))[grid.test]
        had = np.bincount(grid.run, wanted)
        over = self._over(grid.run, grid.run_starts, had >= len(tests), given) if new else np.ones_like(given)
        done = given | over
        kept = ~done | (np.arange(len(done)) >= len(done) - (MOST_SITES if self._in_parallel else _KEPT_RUNS))
        self._lines, self._given = only_rows(lines, kept[grid.run]), done[grid.run][kept[grid.run]]
        if not (fresh := over & ~given).any():
            return None
        return Finished(lines.take(fresh[grid.run]), lines.take(done[grid.run]), fresh[done])

    def _over(self, run: Ints, starts: Ints, has_all: Bools, given: Bools) -> Bools:
        """A run is over once it has every test, or when one that began after its last line has come as far."""
        lengths, ends = np.bincount(run), np.zeros(len(starts), np.int64)
        ends[run] = np.arange(len(run))
        self._in_parallel |= bool((ends - starts >= lengths).any())
        usual = lengths[has_all & given]  # a run may go on with tests that nobody asks for
        complete = has_all & (lengths >= (np.median(usual) if len(usual) else 0))
        reach = np.where(complete, len(run) + 1, lengths)
        later = np.searchsorted(starts, ends, "right")
        furthest = np.append(np.maximum.accumulate(reach[::-1])[::-1], 0)[later]
        overtaken = furthest > lengths if self._in_parallel else furthest >= np.maximum(lengths, 2)
        return np.asarray(complete | overtaken | (len(starts) - later > MOST_SITES))
