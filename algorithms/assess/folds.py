"""Dividing rows into folds. No division depends on the units or on the order of the classes."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from algorithms.arrays import Ints
from algorithms.moments import Moments, moments_of
from algorithms.sample import Sample


@dataclass(frozen=True, eq=False)
class Folds:
    kind: Literal["stratified", "grouped", "contiguous"]
    of_row: Ints
    count: int

    def splits(self, sample: Sample) -> Iterator[tuple[Sample, Ints]]:
        """For each fold, the sample to train on and the rows held out."""
        parts = self._moments(sample)
        for fold in range(self.count):
            others = [part for index, part in enumerate(parts) if index != fold]
            moments = functools.reduce(Moments.__add__, others) if others else None
            held_out = self.of_row == fold
            yield sample.take(np.flatnonzero(~held_out), moments), np.flatnonzero(held_out)

    def _moments(self, sample: Sample) -> list[Moments]:
        """One pass over the rows then serves every fold. Not worth it if the moments outweigh the rows."""
        classes = len(sample.classes)
        cells = self.count * classes
        if self.count > 20 or cells * len(sample.features) > len(sample):
            return []
        codes = (self.of_row * classes + sample.y).astype(np.int16)
        moments = moments_of(sample.X, codes, cells, monitor=sample.monitor)
        return [moments.of_classes(slice(start, start + classes)) for start in range(0, cells, classes)]


def make_folds(sample: Sample, count: int, seed: int = 0) -> Folds:
    """Whole groups if there are groups, stretches of each class if the rows are ordered, else stratified."""
    if sample.groups is not None and (sample.groups != sample.groups[0]).any():
        return _grouped(sample, sample.groups, count)
    count = min(count, len(sample))
    of_row = np.empty(len(sample), np.int32)
    if sample.ordered:
        count = min(count, max(int(sample.counts.max()), 2))
        for k in range(len(sample.classes)):
            rows = sample.rows_of(k)
            of_row[rows] = np.arange(len(rows)) * count // max(len(rows), 1)
        if of_row.any():
            return Folds("contiguous", of_row, count)
    shuffled = np.random.default_rng(seed).permutation(len(sample))
    by_class = shuffled[sample.appearance[sample.y[shuffled]].argsort(kind="stable")]
    of_row[by_class] = np.arange(len(sample), dtype=np.int32) % count
    return Folds("stratified", of_row, count)


def _grouped(sample: Sample, groups: Ints, count: int) -> Folds:
    """Deal out the groups so that each fold gets a like share of every class."""
    classes, codes = len(sample.classes), int(groups.max()) + 1
    table = np.bincount(groups.astype(np.int64) * classes + sample.appearance[sample.y], minlength=codes * classes)
    table = table.reshape(codes, classes)
    first_rows = np.full(codes, len(sample))
    first_rows[groups[::-1]] = np.arange(len(sample))[::-1]
    present = np.flatnonzero(table.any(axis=1))
    shares = table[present] / np.maximum(table.sum(axis=0), 1)
    # Sorted by the class that they matter most to and by how much, and dealt back and forth.
    order = np.lexsort((first_rows[present], -shares.max(axis=1), shares.argmax(axis=1)))
    count = min(count, len(present))
    rounds, seats = np.divmod(np.arange(len(present)), count)
    of_group = np.zeros(codes, np.int32)
    back = (rounds % 2 == 1) & (len(present) >= 4 * count)  # with few groups, a turn would pair up a class's own
    of_group[present[order]] = np.where(back, count - 1 - seats, seats)
    return Folds("grouped", of_group[groups], count)
