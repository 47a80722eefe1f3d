"""The columns of an STDF file's tests, with their names, units and limits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.monitor import Monitor
from workbench.data.columns import unique_names
from workbench.data.dataset import Column, Role
from workbench.data.formats.stdf.catalogue import Test
from workbench.data.formats.stdf.runs import EndedRuns, Names
from workbench.data.spec_limits import SpecLimits

VERDICTS = ("PASS", "FAIL")


def columns_of_tests(runs: EndedRuns, rows: Ints, monitor: Monitor) -> tuple[list[Column], list[str]]:
    """The columns, and for each test of the catalogue its column's name. `rows` has each run's row."""
    tests, places = _merged(runs)
    names = unique_names(_name(test, runs.names) for test in tests)
    # Measurements come first in the block, so that they lie evenly spaced.
    layout = np.argsort(np.argsort([test.functional for test in tests], kind="stable"))
    lines = np.append(layout, -1)[places[np.array(runs.catalogue.columns, np.intp)]]
    block = np.full((len(tests), len(rows)), np.nan)
    limits = _Limits(runs, lines, block.shape)
    while runs.cells:
        monitor.check()
        first, own, slots, values = runs.cells.pop()
        own_rows = rows[first:][own]
        with np.errstate(invalid="ignore"):  # a signalling NaN is a gap like any other
            block.reshape(-1)[lines[slots] * len(rows) + own_rows] = values
        limits.add(own_rows, slots.astype(np.intp))
    columns = [
        Column(name, np.nan_to_num(block[line], nan=-1).astype(np.int32), VERDICTS, role=Role.ignored)
        if test.functional
        else Column(name, block[line], unit=test.unit, limits=limits.of(line))
        for name, test, line in zip(names, tests, layout.tolist(), strict=True)
    ]
    return columns, [names[place] if place >= 0 else "" for place in places.tolist()]


def with_trusted_flags(tests: list[Column], passed: Bools) -> list[Column]:
    """Some testers never fill in whether a result on a limit passes. Those pass a part that their flags would fail."""

    def belies(column: Column) -> bool:
        if not (column.limits and column.limits.inclusive):
            return False
        sides = zip(column.limits.of_each_row(len(passed)).T, column.limits.inclusive, strict=True)
        return any(not passes and (passed & (column.values == limit)).any() for limit, passes in sides)

    if not any(map(belies, tests)):
        return tests
    return [replace(each, limits=each.limits and replace(each.limits, inclusive=None)) for each in tests]


class _Limits:
    """Keeps limits row by row only for the columns whose results had more than one pair."""

    def __init__(self, runs: EndedRuns, lines: Ints, shape: tuple[int, int]) -> None:
        used = np.zeros(len(lines), bool)
        for cells in runs.cells:
            used[cells.slots] = True
        self._pairs: Floats = np.array(runs.catalogue.limits).reshape(-1, 2)
        self._inclusive = runs.catalogue.inclusive
        self._lines, self._usual = lines, np.zeros(shape[0], np.intp)
        self._usual[lines[used]] = np.flatnonzero(used)
        usual = self._pairs[self._usual[lines[used]]]
        differs = ((self._pairs[used] != usual) & ~(np.isnan(self._pairs[used]) & np.isnan(usual))).any(axis=1)
        changing = np.unique(lines[used][differs])
        self._places = np.full(shape[0], -1)
        self._places[changing] = np.arange(len(changing))
        self._slots = np.full((len(changing), shape[1]), -1, np.int32)

    def add(self, rows: Ints, slots: Ints) -> None:
        if len(self._slots):
            places = self._places[self._lines[slots]]
            self._slots[places[places >= 0], rows[places >= 0]] = slots[places >= 0]

    def of(self, line: int) -> SpecLimits | None:
        limits = self._bounds(line)
        return limits and replace(limits, inclusive=self._inclusive[self._usual[line]])

    def _bounds(self, line: int) -> SpecLimits | None:
        if self._places[line] < 0:
            return SpecLimits.of_rows(*self._pairs[self._usual[line], :, None])
        slots = self._slots[self._places[line]]
        return SpecLimits.of_rows(*np.where(slots[:, None] < 0, np.nan, self._pairs[slots]).T)


def _merged(runs: EndedRuns) -> tuple[list[Test], Ints]:
    """The tests that some run has, and the place among them of each test of the catalogue, or -1.

    Some testers write the channel into a test's name, or list other pins, on each site. Those are still one test.
    """
    sites: defaultdict[int, set[int]] = defaultdict(set)
    for site, columns in runs.columns_of.items():
        for column in columns:
            sites[column].add(site)
    catalogue = list(runs.catalogue.tests)
    kin: defaultdict[Test, list[int]] = defaultdict(list)
    for column in sorted(sites):
        test = catalogue[column]
        pin = "" if test.pin is None else runs.names.pins.get(test.pin) or str(test.pin)
        kin[test._replace(text=f"{_without_channel(test.text)}\n{pin}", pin=None)].append(column)
    tests, places = list[Test](), np.full(len(catalogue), -1)
    for family in kin.values():
        apart = sum(len(sites[column]) for column in family) == len(set().union(*map(sites.__getitem__, family)))
        for members in [family] if apart else [[column] for column in family]:
            places[members] = len(tests)
            tests.append(catalogue[members[0]]._replace(text=_common_text([catalogue[at].text for at in members])))
    return tests, places


def _without_channel(text: str) -> str:
    start, _, last = text.rpartition(" ")
    return start if start and any(map(str.isdigit, last)) else text


def _common_text(texts: Sequence[str]) -> str:
    return texts[0] if len(set(texts)) == 1 else _without_channel(texts[0])


def _name(test: Test, names: Names) -> str:
    words = [str(test.number), test.text or names.tests.get(test.number, "")]
    if test.pin is not None:
        words.append(names.pins.get(test.pin) or f"pin {test.pin}")
    words += [f"result {test.place}"] * bool(test.place) + [f"#{test.turn}"] * (test.turn > 1)
    return " ".join(filter(None, words))
