"""Finding which lines of a long log make one run of a part."""

from __future__ import annotations

import numpy as np

from algorithms.base.arrays import Ints
from workbench.data.parts import joint_codes
from workbench.data.steps.common import numbered, occurrences

_FEW_PARTS = 3
_USUAL = 0.8  # of the parts must repeat a test alike for that to be part of the program


def runs_of(parts: Ints, tests: Ints) -> tuple[Ints, Ints | None]:
    """Each line's run, and which reading of its test within that run it is (None if always the first).

    Both arguments count from 0 in order of appearance. A test that comes again begins a new run of its part, unless
    the program measures it several times.
    """
    lines, part_count = np.bincount(parts), int(parts.max()) + 1
    seen = np.zeros((part_count, int(tests.max()) + 1), bool)
    seen[parts, tests] = True
    retested = seen.sum(axis=1) < lines
    if not retested.any():
        return parts, None
    rows = np.flatnonzero(retested[parts])
    rows = rows[np.argsort(parts[rows], kind="stable")]
    part, test = parts[rows], tests[rows]
    earlier = occurrences(part * seen.shape[1] + test)
    times = _times_in_a_run(test, earlier, seen.sum(axis=0), part_count)[test]
    repeats, runs = np.zeros(len(parts), np.int64), parts.copy()
    repeats[rows] = earlier % times
    slots = joint_codes(part, test, repeats[rows])
    in_order = joint_codes(part, earlier // times) if _is_sorted_by_test(part, test, earlier // times) else None
    runs[rows] = part_count + (_in_time_order(part, slots) if in_order is None else in_order)
    return runs, repeats if repeats.any() else None


def _times_in_a_run(test: Ints, earlier: Ints, having: Ints, part_count: int) -> Ints:
    """For each test, how often one run measures it. `having` is the number of parts with each test."""
    times = np.ones(len(having), np.int64)
    if part_count < _FEW_PARTS:  # too few to show what is usual, so a run begins with the opening test
        np.maximum.at(times, test, earlier + 1)
        return np.asarray(-(-times // times[test[0]]))
    # How many parts have a second, a third, ... line of each test.
    pairs, counts = np.unique(test[earlier > 0] * len(test) + earlier[earlier > 0], return_counts=True)
    tests = pairs // len(test)
    np.add.at(times, tests, (counts >= _USUAL * having[tests]) & (counts >= _FEW_PARTS))
    common = times[having >= _USUAL * having.max()].min()  # if every test comes twice, those are two runs
    return np.asarray(np.maximum(times // common, 1))


def _is_sorted_by_test(part: Ints, test: Ints, rounds: Ints) -> bool:
    """Whether a part's lines go A, A, B, B, and not A, B, A, B."""
    again = np.flatnonzero(rounds > 0)
    if not len(again) or (test[again] != test[again - 1]).any():
        return False
    return len(numbered(joint_codes(part[again], test[again]))[1]) > len(np.unique(part[again]))


def _in_time_order(part: Ints, slots: Ints) -> Ints:
    """Run numbers for lines sorted by part: a run ends before the first line whose slot it has filled already."""
    order = np.argsort(slots, kind="stable")
    ends = np.searchsorted(part, part, "right")
    same = slots[order[1:]] == slots[order[:-1]]
    ends[order[:-1][same]] = order[1:][same]
    ends = np.minimum.accumulate(ends[::-1])[::-1]
    starts, line = np.zeros(len(part), np.int64), 0
    while line < len(part):
        starts[line], line = 1, ends.item(line)
    return np.cumsum(starts) - 1
