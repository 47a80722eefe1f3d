"""The new rows as a bounded list of cells: runs of neighbouring rows, each with its sums."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints

CELL_ROWS = 25
LEAST_BATCH = 10  # rows; shorter batches share a cell
MOST_NAMES = 100_000  # of batches, that are remembered


@dataclass(frozen=True)
class Mark:
    """A place in the new data. The batch and the time are as the file has them, or empty."""

    row: int  # from 0
    batch: str = ""
    time: str = ""
    file: str = ""  # where there are several


class CellCutter:
    """Cuts rows into cells, at each new batch and every `step` rows, in a way that chunking does not change."""

    def __init__(self, step: int) -> None:
        self.step, self.rows, self.runs, self.batches = step, 0, 0, 0
        self._name, self._length = "", 0  # of the latest run
        self._names: set[str] = set()

    @property
    def are_batches(self) -> bool:
        """Whether each run is a named batch. Cavities and test sites take turns instead, and so do shuffled rows."""
        return self.runs <= 2 * self.batches

    def cut(self, codes: Ints, names: Sequence[str]) -> tuple[Bools, Ints]:
        """Which rows start a cell, and each row's place in its run. `codes` index `names`, with −1 for none."""
        names, index = [*names, ""], np.arange(len(codes))
        begins = np.append(not self.rows or names[codes[0]] != self._name, codes[1:] != codes[:-1])
        places = index - np.maximum.accumulate(np.where(begins, index, -self._length))
        before, numbers = np.append(self._length, places[:-1] + 1), self.rows + index
        is_full = (before >= LEAST_BATCH) | (numbers // CELL_ROWS > (numbers - before) // CELL_ROWS) | (numbers == 0)
        fresh = {names[code] for code in np.unique(codes[begins]).tolist()} - self._names - {""}
        self._names = fresh if len(self._names) > MOST_NAMES else self._names
        self._names |= fresh
        self.rows, self.runs, self.batches = (
            self.rows + len(codes),
            self.runs + int(begins.sum()),
            self.batches + len(fresh),
        )
        self._name, self._length = names[codes[-1]], int(places[-1]) + 1
        return np.where(begins, is_full, places % self.step == 0), places


class CellLedger:
    """Cells of sums, in order. When it is full, older cells merge, while the latest keep their detail."""

    def __init__(self, capacity: int, width: int) -> None:
        self._sums = np.zeros((capacity, width))  # the first column counts rows
        self._opening = np.zeros(capacity, bool)
        self.marks: list[Mark] = []

    @property
    def sums(self) -> Floats:
        return self._sums[: len(self.marks)]

    @property
    def opening(self) -> Bools:
        """Which cells start with the first row of a batch."""
        return self._opening[: len(self.marks)]

    def add(self, values: Floats, cuts: Bools, opening: Bools, marks: list[Mark]) -> None:
        """Add columns × rows. A row among `cuts` starts a cell, and has one of the `marks`."""
        starts = np.flatnonzero(cuts)
        sums = np.add.reduceat(values, np.union1d([0], starts), axis=1).T
        if not cuts[0]:
            self.sums[-1] += sums[0]
            sums = sums[1:]
        done = 0
        while done < len(starts):
            if len(self.marks) == len(self._sums):
                self._merge()
            held = len(self.marks)
            part = slice(done, done := min(done + len(self._sums) - held, len(starts)))
            self.marks += marks[part]
            self.sums[held:], self.opening[held:] = sums[part], opening[starts[part]]

    def _merge(self) -> None:
        """Free an eighth of the cells, by joining the shortest pairs of neighbours outside the latest quarter."""
        quarter = len(self.marks) // 4
        lengths = self.sums[: 3 * quarter, 0]
        kept, taken, joined = np.ones(len(self.marks), bool), set[int](), 0
        for first in (lengths[:-1] + lengths[1:]).argsort(kind="stable").tolist():
            if joined < quarter // 2 + 1 and taken.isdisjoint((first, first + 1)):
                taken |= {first, first + 1}
                kept[first + 1], joined = False, joined + 1
        starts = np.flatnonzero(kept)
        sums, opening = np.add.reduceat(self.sums, starts), self.opening[starts]
        self.marks = [self.marks[start] for start in starts.tolist()]
        self.sums[:], self.opening[:] = sums, opening
