"""Dividing rows into folds. No division depends on the units or on the order of the classes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from algorithms.base.arrays import Bools, Ints
from algorithms.sampling.moments import Moments
from algorithms.sampling.order import sorted_by
from algorithms.sampling.sample import Sample, fair_share
from algorithms.sampling.twins import first_rows

# With one stretch to a fold, a kind of fault that came in one spell could be held out whole, and never learnt.
STRETCHES_PER_FOLD = 3


@dataclass(frozen=True, eq=False)
class Folds:
    """A division of rows for cross-validation: `of_row` is the fold in which each row is held out."""

    kind: Literal["stratified", "grouped", "contiguous", "time"]
    of_row: Ints  # in time order, −1 for the first period, which only trains
    count: int
    sorted_by: str | None = None  # the reading that rules out stretches

    def splits(self, sample: Sample) -> Iterator[tuple[Sample, Ints]]:
        """For each fold, the sample to train on and the rows held out."""
        return map(self.splitter(sample), range(self.count))

    def splitter(self, sample: Sample) -> Callable[[int], tuple[Sample, Ints]]:
        """A function that gives one fold's split, and that any thread may call."""
        parts = self._moments(sample)

        def split(fold: int) -> tuple[Sample, Ints]:
            others = [part for index, part in enumerate(parts) if index != fold]
            moments = functools.reduce(Moments.__add__, others) if others else None
            return sample.take(np.flatnonzero(self.trains(fold)), moments), np.flatnonzero(self.of_row == fold)

        return split

    def stage(self, fold: int, group_name: str) -> tuple[str, float]:
        """What to tell a monitor as that fold begins, such as "Validating by Batch, round 2 of 5"."""
        manners = {"grouped": f" by {group_name}", "contiguous": " in stretches", "time": " in time order"}
        return f"Validating{manners.get(self.kind, '')}, round {fold + 1} of {self.count}", fold / self.count

    def description(self, group_name: str) -> str:
        sets = {
            "grouped": f"sets by {group_name}",
            "contiguous": "stretches of the file",
            "time": "periods in time order",
        }
        reason = f", as the rows are sorted by {self.sorted_by}" if self.sorted_by else ""
        return f"{self.count} {sets.get(self.kind, 'random sets')}{reason}"

    def trains(self, fold: int) -> Bools:
        """Which rows that fold's rule learns from."""
        training: Bools = self.of_row < fold if self.kind == "time" else self.of_row != fold
        return training

    def _moments(self, sample: Sample) -> list[Moments]:
        """Each fold's moments, from one pass over the rows. Empty if they would take more room than the rows."""
        classes = len(sample.classes)
        cells = self.count * classes
        if self.kind == "time" or self.count > 20 or cells * len(sample.features) > len(sample):
            return []
        codes = (self.of_row * classes + sample.y).astype(np.int16)
        moments = sample.moments_by(codes, cells)
        return [moments.of_classes(slice(start, start + classes)) for start in range(0, cells, classes)]


def make_folds(sample: Sample, count: int, seed: int = 0) -> Folds:
    """The default folds, for validation and all tuning: whole groups, or else contiguous stretches of each class.

    Random rows serve only where the order cannot be time. Twins always share a fold.
    """

    def divide(distinct: Sample) -> Folds:
        if distinct.groups is not None and has_spread_groups(distinct):
            return _grouped(distinct, distinct.groups, count)
        if (reading := sorted_by(distinct)) is not None:
            return replace(stratified_folds(distinct, count, seed), sorted_by=reading)
        return contiguous_folds(distinct, count)

    return with_twins_together(sample, divide)


def with_twins_together(sample: Sample, divide: Callable[[Sample], Folds]) -> Folds:
    """Folds that keep twins together: `divide` deals out the first of each set, and the others follow it."""
    twins = usable_twins(sample)
    if twins is None:
        return divide(sample)
    firsts, places = np.unique(twins, return_inverse=True)
    folds = divide(sample.take(firsts))
    return replace(folds, of_row=folds.of_row[places])


def usable_twins(sample: Sample) -> Ints | None:
    """`sample.twins`, or None if each class is a single part, since holding that out would hold out the class."""
    twins = sample.twins
    return twins if twins is not None and has_spread_groups(replace(sample, groups=twins)) else None


def has_several_groups(sample: Sample) -> bool:
    return sample.groups is not None and bool((sample.groups != sample.groups[0]).any())


def has_spread_groups(sample: Sample) -> bool:
    """Whether some class occurs in two groups. If none does, nothing shows how groups differ."""
    return sample.groups is not None and len(confined_classes(sample)) < int(np.count_nonzero(sample.counts))


def confined_classes(sample: Sample) -> list[int]:
    """The classes whose rows all lie in one group."""
    if sample.groups is None:
        return []
    a_group = np.zeros(len(sample.classes), sample.groups.dtype)
    a_group[sample.y] = sample.groups
    confined = sample.counts > 0
    confined[sample.y[a_group[sample.y] != sample.groups]] = False
    classes: list[int] = np.flatnonzero(confined).tolist()
    return classes


def stratified_folds(sample: Sample, count: int, seed: int = 0) -> Folds:
    count = min(count, len(sample))
    shuffled = sample.shuffled_rows(seed)
    by_class = shuffled[sample.appearance[sample.y[shuffled]].argsort(kind="stable")]
    of_row = np.empty(len(sample), np.int32)
    of_row[by_class] = np.arange(len(sample), dtype=np.int32) % count
    return Folds("stratified", of_row, count)


def contiguous_folds(sample: Sample, count: int) -> Folds:
    count = min(count, int(sample.counts.max()))
    return stratified_folds(sample, 2) if count < 2 else Folds("contiguous", _dealt_stretches(sample, count), count)


def _dealt_stretches(sample: Sample, count: int) -> Ints:
    """Each row's fold, dealt in stretches. A small class gets one stretch in each fold, so all hold some of it."""
    per_fold = np.clip(sample.counts // count, 1, STRETCHES_PER_FOLD)
    return stretches(sample.y, count * per_fold) % count


def stretches(y: Ints, count: int | Ints) -> Ints:
    """Cut each class into `count` contiguous stretches (one count, or one per class), and give each row's."""
    of_row = np.empty(len(y), np.int32)
    for k in np.flatnonzero(np.bincount(y)):
        rows = np.flatnonzero(y == k)
        of_row[rows] = np.arange(len(rows)) * (count if isinstance(count, int) else count[k]) // len(rows)
    return of_row


def time_folds(sample: Sample, count: int) -> Folds:
    """Forward-chaining folds: count + 1 periods in file order. A group goes to the period in which it starts."""
    starts: Ints = np.arange(len(sample))
    if sample.groups is not None and has_several_groups(sample):
        starts = first_rows(sample.groups)
    is_start = np.bincount(starts) > 0
    units = int(is_start.sum())
    periods = min(count + 1, units)
    return Folds("time", ((np.cumsum(is_start) - 1) * periods // units - 1)[starts], periods - 1)


def _grouped(sample: Sample, groups: Ints, count: int) -> Folds:
    """Deal out the groups so that each fold gets a like share of every class."""
    classes, codes = len(sample.classes), int(groups.max()) + 1
    table = np.bincount(groups.astype(np.int64) * classes + sample.appearance[sample.y], minlength=codes * classes)
    table = table.reshape(codes, classes)
    present = np.flatnonzero(table.any(axis=1))
    shares = table[present] / np.maximum(table.sum(axis=0), 1)
    # Sorted by the class that they matter most to and by how much, and dealt back and forth.
    starts = np.zeros(codes, np.intp)
    starts[groups] = first_rows(groups)
    order = np.lexsort((starts[present], -shares.max(axis=1), shares.argmax(axis=1)))
    count = min(count, len(present))
    rounds, seats = np.divmod(np.arange(len(present)), count)
    of_group = np.zeros(codes, np.int32)
    back = (rounds % 2 == 1) & (len(present) >= 4 * count)  # with few groups, a turn would pair up a class's own
    of_group[present[order]] = np.where(back, count - 1 - seats, seats)
    return Folds("grouped", of_group[groups], count)


def bounded_rows(sample: Sample, most: int) -> Ints:
    """The indices of about `most` rows at most. Only the largest classes are thinned, which leaves the risk fair."""
    if len(sample) <= most:
        return np.arange(len(sample))
    cap = max(fair_share(sample.counts, most), 1)
    return np.sort(np.concatenate([sample.rows_of(k, cap) for k in range(len(sample.classes))]))
