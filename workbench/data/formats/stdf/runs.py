"""Gathering records into test runs. The records of several sites may interleave."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from algorithms.base.arrays import Ints
from workbench.data.formats.stdf.catalogue import Catalogue
from workbench.data.formats.stdf.records import RecordBlock, RecordType, decoded
from workbench.data.formats.stdf.results import ResultReader, Results, groups

NO_PLACE, NO_BIN = -32768, 65535
# The fields of a PRR: each one's offset, its type, and what it is if the record ends before it.
_FIELDS = {
    "head": (0, "u1", 0),
    "site": (1, "u1", 0),
    "flags": (2, "u1", 0),
    "hard_bin": (5, "u2", NO_BIN),
    "soft_bin": (7, "u2", NO_BIN),
    "x": (9, "i2", NO_PLACE),
    "y": (11, "i2", NO_PLACE),
}
_PART_ID = 17
# `began` and `ended` count records. `failed` is the column of the first test that failed, or -1.
RUN = np.dtype(
    [("began", "i8"), ("ended", "i8"), ("failed", "i4"), ("voids", "i4")]
    + [(name, code) for name, (_, code, _) in _FIELDS.items()]
)


class PackedResults(NamedTuple):
    """Results in the smallest types that hold them, since all are kept until the table's size is known."""

    first_run: int
    runs: NDArray[np.unsignedinteger]
    slots: NDArray[np.unsignedinteger]
    values: NDArray[np.float32]


@dataclass
class Names:
    """What the rare records say. Lots and wafers are keyed by the record that starts them."""

    lots: dict[int, str] = field(default_factory=dict)
    wafers: defaultdict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))  # by head
    pins: dict[int, str] = field(default_factory=dict)
    tests: dict[int, str] = field(default_factory=dict)

    def add(self, block: RecordBlock) -> None:
        for record in block.having(
            RecordType.MIR, RecordType.WIR, RecordType.WRR, RecordType.PMR, RecordType.TSR
        ).tolist():
            fields, place = block.fields(record), block.first + record
            match block.kinds[record]:
                case RecordType.MIR:
                    self.lots[place] = fields.skip(15).text()
                case RecordType.WIR:
                    wafers = self.wafers[fields.number("B")]
                    wafers[place] = fields.skip(5).text() or f"wafer {len(wafers) + 1}"
                case RecordType.WRR:
                    # The name given at the end overrides that at the start.
                    wafers = self.wafers[fields.number("B")]
                    if wafers and (name := fields.skip(25).text()):
                        wafers[next(reversed(wafers))] = name
                case RecordType.PMR:
                    index = fields.number("H")
                    channel, physical, logical = fields.skip(2).text(), fields.text(), fields.text()
                    self.pins.setdefault(index, logical or physical or channel)
                case RecordType.TSR:
                    number = fields.skip(3).number("I")
                    self.tests[number] = self.tests.get(number) or fields.skip(12).text()


class EndedRuns:
    """The runs that have ended, in that order, with their results."""

    def __init__(self, name: str) -> None:
        self.catalogue, self.names = Catalogue(name), Names()
        self.count = 0
        self.blocks: list[NDArray[np.void]] = []
        self.part_ids: list[str] = []
        self.cells: list[PackedResults] = []
        # The columns that each site has filled.
        self.columns_of: defaultdict[int, set[int]] = defaultdict(set)
        self._reader = ResultReader(self.catalogue)
        self._waiting: defaultdict[int, list[Results]] = defaultdict(list)
        self._open: dict[int, int] = {}  # by site, the record that began its run
        self._abandoned = self._strays = 0
        self._slot_columns = np.empty(0, np.intp)

    @property
    def unfinished(self) -> int:
        """Runs that began and never ended."""
        return self._abandoned + len(self._open)

    @property
    def strays(self) -> int:
        """Results that belong to no finished run."""
        return self._strays + sum(len(results) for site in self._waiting.values() for results in site)

    def add(self, block: RecordBlock) -> None:
        if block.kinds[0] == RecordType.FAR:
            self._reader.forget_defaults()
        self.names.add(block)
        results = self._reader.read(block)
        for site, own in _by_site(results["site"]):
            self._waiting[site].append(results.take(own))
        events = block.having(RecordType.PIR, RecordType.PRR)
        ending = block.kinds[events] == RecordType.PRR
        runs, numbers = self._ended(block, events[ending]), np.where(ending, np.cumsum(ending) - 1, -1)
        for site, own in _by_site(block.at(block.starts[events], "u2")):
            self._begin(site, runs, events[own] + block.first, numbers[own])
            if self._waiting.get(site):
                self._give(site, runs, events[own] + block.first, numbers[own])
        self.blocks.append(runs)
        self.count += len(runs)

    def columns(self, slots: NDArray[np.integer]) -> Ints:
        if new := self.catalogue.columns[len(self._slot_columns) :]:
            self._slot_columns = np.append(self._slot_columns, new)
        return self._slot_columns.take(slots)

    def _ended(self, block: RecordBlock, records: Ints) -> NDArray[np.void]:
        runs = np.zeros(len(records), RUN)
        runs["began"] = runs["ended"] = records + block.first
        runs["failed"] = -1
        for name, place in _FIELDS.items():
            runs[name] = block.field(records, *place)
        starts = block.starts[records] + _PART_ID + 1
        stops = np.minimum(starts + block.field(records, _PART_ID, "u1"), block.ends[records])
        self.part_ids += [decoded(block.data[a:b]) for a, b in zip(starts.tolist(), stops.tolist(), strict=True)]
        return runs

    def _begin(self, site: int, runs: NDArray[np.void], events: Ints, numbers: Ints) -> None:
        """`events` are a site's records that begin or end a run. `numbers` count into `runs`, or are -1 for a start."""
        before = np.append(self._open.pop(site, -1), np.where(numbers < 0, events, -1))
        if before[-1] >= 0:
            self._open[site] = int(before[-1])
        begun = before[:-1] >= 0
        self._abandoned += int(np.count_nonzero(begun & (numbers < 0)))
        runs["began"][numbers[begun & (numbers >= 0)]] = before[:-1][begun & (numbers >= 0)]

    def _give(self, site: int, runs: NDArray[np.void], events: Ints, numbers: Ints) -> None:
        """A result belongs to a run if the next event on its site ends that run."""
        waiting = self._waiting.pop(site)
        results = np.concatenate([each.view(f"V{each.itemsize}") for each in waiting]).view(waiting[0].dtype)
        stops = np.searchsorted(results["record"], events)
        self._waiting[site].append(results[stops[-1] :].copy())
        owners, results = np.repeat(numbers, np.diff(stops, prepend=0)), results[: stops[-1]]
        if strays := int(np.count_nonzero(owners < 0)):
            self._strays += strays
            owners, results = owners[owners >= 0], results[owners >= 0]
        if not len(results):
            return
        slots = self._one_to_a_cell(owners, results["slot"])
        columns, failed = self.columns(slots), np.flatnonzero(results["failed"])
        failing, firsts = np.unique(owners[failed], return_index=True)
        runs["failed"][failing] = columns[failed[firsts]]
        np.add.at(runs["voids"], owners[results["void"]], 1)
        self.columns_of[site].update(np.flatnonzero(np.bincount(columns)).tolist())
        small = (array.astype(np.min_scalar_type(array.max())) for array in (owners, slots))
        self.cells.append(PackedResults(self.count, next(small), next(small), results["value"].copy()))

    def _one_to_a_cell(self, owners: Ints, slots: NDArray[np.integer]) -> Ints:
        """Gives further columns to the results of a test that a run repeats."""
        slots = slots.astype(np.intp)
        while True:
            cells = owners << 32 | self.columns(slots)
            order = np.argsort(cells, kind="stable")
            again = np.diff(cells[order], prepend=-1) == 0
            if not again.any():
                return slots
            places = np.arange(len(cells))
            earlier = (places - np.maximum.accumulate(np.where(again, 0, places)))[again]
            pairs, which = np.unique(earlier << 32 | slots[order[again]], return_inverse=True)
            new = [self.catalogue.repeated(pair & 0xFFFFFFFF, pair >> 32) for pair in pairs.tolist()]
            slots[order[again]] = np.array(new)[which]


def _by_site(sites: NDArray[np.uint16]) -> list[tuple[int, Ints]]:
    return [(int(sites[own[0]]), own) for own in groups(sites)]
