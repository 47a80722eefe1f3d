"""A bounded random sample of each class, drawn from rows that pass by only once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from algorithms.base.arrays import Floats, Ints
from algorithms.sampling.labels import MOST_CLASSES
from algorithms.sampling.sample import fair_share

SLACK = 1.25  # rows may pile up to this many times the limit before they are thinned


@dataclass(frozen=True, eq=False)
class KeptRows:
    """Rows of a reservoir, each with its random key and its class."""

    keys: Floats
    y: Ints
    values: Floats  # rows × columns
    names: NDArray[np.object_]  # rows × columns of groups and parts; a table of all the names could grow without bound

    def take(self, rows: Ints) -> KeptRows:
        return KeptRows(self.keys[rows], self.y[rows], self.values[rows], self.names[rows])


class Reservoir:
    """A stratified reservoir sample: each row has a random key, and each class keeps its lowest keys.

    The rows kept are in their first order, and do not depend on how they were cut into chunks.
    """

    def __init__(self, most: int) -> None:
        self.counts = np.zeros(MOST_CLASSES, np.int64)  # of all the rows offered
        self._most = most
        self._bars = np.ones(MOST_CLASSES)  # no row with a higher key can be kept
        self._parts: list[KeptRows] = []

    def add(self, keys: Floats, y: Ints, values: Floats, names: Callable[[Ints], NDArray[np.object_]]) -> None:
        """Offer rows to the sample, passing over class −1. `names` is asked only about the rows that are kept."""
        self.counts += np.bincount(y[y >= 0], minlength=MOST_CLASSES)
        kept = np.flatnonzero((keys < self._bars[y]) & (y >= 0))
        self._parts.append(KeptRows(keys[kept], y[kept], values[kept], names(kept)))
        if sum(len(part.y) for part in self._parts) > SLACK * self._most:
            self._parts = [self.rows()]

    def rows(self) -> KeptRows:
        held = KeptRows(
            *(np.concatenate([getattr(part, field.name) for part in self._parts]) for field in fields(KeptRows))
        )
        self._parts = [held]
        share = fair_share(self.counts, self._most)
        for k in np.flatnonzero(np.bincount(held.y) > share):
            self._bars[k] = np.partition(held.keys[held.y == k], share)[share]
        return held.take(np.flatnonzero(held.keys < self._bars[held.y]))
