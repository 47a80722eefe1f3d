"""Which rows have been handed out, so that a file that is copied, renamed or written anew doubles none."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from algorithms.base.arrays import Bools
from workbench.data.dataset import Column

Keys = NDArray[np.uint64]
_DISTINCT = 0.9  # where this share of the rows differ, a row that comes again is the same part


def keys_of(columns: Iterable[Column], rows: int) -> Keys:
    """A hash of each row. It heeds neither the columns' order, nor gaps, nor whether digits were read as text."""
    keys = np.zeros(rows, np.uint64)
    for column in columns:
        cells = np.zeros(rows, np.int64)
        if text := column.spelling or (None if column.numeric else column):
            cells = np.array([*map(_hash_of_text, text.levels or ()), 0], np.int64)[text.values]
        if column.numeric:
            cells = np.where(np.isnan(column.values), cells, ~(column.values + 0.0).view(np.int64))
        mixed = (cells ^ hash(column.name)).view(np.uint64)
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's
            mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(factor)
        keys += np.where(cells == 0, np.uint64(0), mixed)
    return keys


def _hash_of_text(text: str) -> int:
    return ~int(np.float64(text).view(np.int64)) if text.isdecimal() and text.isascii() else hash(text)


@dataclass(eq=False)
class Trail:
    """The rows that one file has given, in order, under whatever names it has had."""

    path: Path
    keys: array[int] = field(default_factory=lambda: array("Q"))

    def part(self, start: int, count: int | None = None) -> Keys:
        return np.array(self.keys[start : None if count is None else start + count], np.uint64)

    @property
    def has_distinct_rows(self) -> bool:
        return len(np.unique(self.part(0))) >= _DISTINCT * len(self.keys)


class RowLedger:
    """The trail of every file so far, by which a copied or renamed file is known again."""

    def __init__(self) -> None:
        self._by_first_row: dict[int, list[Trail]] = {}
        self._by_path: dict[Path, Trail] = {}

    def trail_for(self, path: Path, keys: Keys, least: int, is_kin: Callable[[Path], bool]) -> Trail:
        """The trail of the file that begins with these rows. `least` rows make one part.

        Two parts may have the very same readings, so one part alone makes no copy, unless the files are kin.
        """
        for trail in reversed(self._by_first_row.get(int(keys[0]), ())):
            same = _agreeing(keys, trail.part(0, len(keys)))
            if same > least or (same == min(len(keys), len(trail.keys)) and is_kin(trail.path)):
                return self._note(trail, path, keys)
        earlier = self._by_path.get(path)  # a log of fixed length drops its oldest rows
        if earlier and len(keys) > least and np.isin(keys[: least + 1], earlier.part(0)).all():
            return self._note(earlier if earlier.has_distinct_rows else Trail(path), path, keys)
        return self._note(Trail(path), path, keys)

    def fork(self, trail: Trail, shared: int, path: Path) -> Trail:
        own = Trail(path, trail.keys[:shared])
        return self._note(own, path, own.part(0, 1)) if shared else own

    def _note(self, trail: Trail, path: Path, keys: Keys) -> Trail:
        if trail not in (alike := self._by_first_row.setdefault(int(keys[0]), [])):
            alike.append(trail)
        trail.path, self._by_path[path] = path, trail
        return trail


class TrailPlace:
    """How far along its trail one reading of a file has come."""

    def __init__(self, ledger: RowLedger, trail: Trail) -> None:
        self._ledger, self.trail, self._at = ledger, trail, 0
        self._given = Counter[int]()  # the rows that the trail has beyond the place where the file left it

    def new_among(self, keys: Keys) -> Bools:
        """Which of the file's next rows have not been handed out. They then count as handed out."""
        same = _agreeing(keys, self.trail.part(self._at, len(keys)))
        self._at += same
        new = np.arange(len(keys)) >= same
        if same == len(keys):
            return new
        if self._at < len(self.trail.keys) and self.trail.has_distinct_rows:
            self._given.update(self.trail.keys[self._at :])
        elif self._at < len(self.trail.keys):
            self.trail = self._ledger.fork(self.trail, self._at, self.trail.path)
        for row, key in enumerate(keys[same:].tolist() if self._given else (), same):
            if self._given[key]:
                self._given[key] -= 1
                new[row] = False
        self.trail.keys.frombytes(keys[new].tobytes())
        self._at = len(self.trail.keys)
        return new


def _agreeing(keys: Keys, others: Keys) -> int:
    """How many rows at the start are the same."""
    return int(np.append(keys[: len(others)] != others, True).argmax())
