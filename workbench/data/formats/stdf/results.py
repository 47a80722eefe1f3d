"""The results in a block of records, as arrays."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from algorithms.base.arrays import Ints
from workbench.data.formats.stdf.catalogue import Catalogue, described
from workbench.data.formats.stdf.records import RecordBlock, RecordFields, RecordType

# `record` counts through the file, and `site` is the head and the site together.
RESULT = np.dtype(
    [("record", "i8"), ("slot", "i4"), ("value", "f4"), ("site", "u2"), ("failed", "?"), ("void", "?")], align=True
)
Results = NDArray[np.void]

# Bits of TEST_FLG. Alarm, no valid value, unreliable, timeout and abort each make a result void.
_VOID, _NOT_EXECUTED, _NO_VERDICT, _FAILED = 0x2F, 0x10, 0x40, 0x80
# Bits of PARM_FLG: scale error, drift and oscillation.
_UNSTEADY = 0x07
_PASSES_ON_LOW, _PASSES_ON_HIGH = 0x40, 0x80
_FIRST_RESULT = 12  # bytes into an MPR, but for the pins' states
_MIXERS = np.random.default_rng(0).integers(2**63, size=2**13 + 2, dtype=np.uint64) * 2 + 1


class ResultReader:
    """Nearly every record repeats an earlier one but for its site, flags and results, so few need taking apart."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._known: dict[tuple[int, int, bytes], int] = {}

    def forget_defaults(self) -> None:
        self._known.clear()
        self._catalogue.forget_defaults()

    def read(self, block: RecordBlock) -> Results:
        """In the file's order, without the tests that were not executed. A functional test reads 1 if it failed."""
        records = block.having(RecordType.PTR, RecordType.MPR, RecordType.FTR)
        kinds, starts, ends = block.kinds[records], block.starts[records], block.ends[records]
        functional, several = kinds == RecordType.FTR, np.flatnonzero(kinds == RecordType.MPR)
        firsts, counts, shapes = starts + 8, np.ones(len(records), np.intp), np.zeros(len(records), np.intp)
        pins = block.field(records[several], 8, "u2").astype(np.intp)
        firsts[several] = starts[several] + _FIRST_RESULT + (pins + 1) // 2
        claimed = block.field(records[several], 10, "u2")
        counts[several] = np.clip((ends[several] - firsts[several]) // 4, 0, claimed)
        shapes[several] = pins << 16 | counts[several]
        tails = np.where(functional, starts + 7, np.minimum(firsts + 4 * counts, ends))
        slots = self._slots(block, kinds << 32 | block.at(starts, "u4"), shapes, starts, tails, ends)

        flags = block.at(starts + 6, "u1")
        results = np.empty(len(records), RESULT)
        results["record"], results["slot"], results["site"] = records + block.first, slots, block.at(starts + 4, "u2")
        results["failed"] = flags & (_NO_VERDICT | _FAILED) == _FAILED
        results["void"] = (flags & _VOID > 0) | (~functional & (block.at(starts + 7, "u1") & _UNSTEADY > 0))
        counts[flags & _NOT_EXECUTED > 0] = 0
        if (counts != 1).any():
            own = np.repeat(np.arange(len(records)), counts)
            places = np.arange(len(own)) - (np.cumsum(counts) - counts)[own]
            results, firsts, ends = results.take(own), firsts[own] + 4 * places, ends[own]
            functional, flags = functional[own], flags[own]
            results["slot"] += places
        values = np.where(functional, results["failed"], block.at(firsts, "f4"))
        values[results["void"] | np.where(functional, flags & _NO_VERDICT > 0, firsts + 4 > ends)] = np.nan
        results["value"] = values
        return results

    def _slots(self, block: RecordBlock, tests: Ints, shapes: Ints, starts: Ints, tails: Ints, ends: Ints) -> Ints:
        """Each record's first slot. `tests` is its kind and number, `shapes` its counts of pins and results."""
        # A functional test's cycle counts and failing pins differ from part to part, and say nothing about the test.
        functional = np.flatnonzero(tests >> 32 == RecordType.FTR)
        tails[functional] = _functional_texts(block, tails[functional], ends[functional])
        models = np.empty(len(tests), np.intp)
        for alike in groups((ends - tails + 7) // 8):
            models[alike] = alike[_first_equal(_words(block, tests[alike], shapes[alike], tails[alike], ends[alike]))]
        distinct = np.flatnonzero(models == np.arange(len(tests)))
        found = []
        records = (a[distinct].tolist() for a in (tests, shapes, starts, tails, ends))
        for test, shape, start, tail, end in zip(*records, strict=True):
            key = (test, shape, block.data[tail:end])
            if (slot := self._known.get(key)) is None:
                kind, (pins, count) = RecordType(test >> 32), divmod(shape, 2**16)
                said = described(kind, test & 0xFFFFFFFF, pins, RecordFields(key[2], block.order))
                flags = block.data[start + 7] if start + 7 < end else 0
                said = replace(said, inclusive=(bool(flags & _PASSES_ON_LOW), bool(flags & _PASSES_ON_HIGH)))
                slot = self._known[key] = self._catalogue.add(said, count if kind == RecordType.MPR else 1)
            found.append(slot)
        slots = np.empty(len(tests), np.intp)
        slots[distinct] = found
        return slots.take(models)


def _functional_texts(block: RecordBlock, flags: Ints, ends: Ints) -> Ints:
    """Where VECT_NAM stands in each FTR, given where its OPT_FLAG does."""

    def count(places: Ints) -> Ints:
        return np.where(places + 2 <= ends, block.at(np.minimum(places, ends), "u2"), 0).astype(np.intp)

    returned, programmed = count(flags + 27), count(flags + 29)
    failing = flags + 31 + 2 * (returned + programmed) + (returned + 1) // 2 + (programmed + 1) // 2
    texts: Ints = np.minimum(failing + 2 + (count(failing) + 7) // 8, ends)
    return texts


def groups(keys: NDArray[np.integer]) -> Iterator[Ints]:
    """The places of each value of these 16-bit keys, in order."""
    order = np.argsort(keys.astype(np.uint16), kind="stable")
    return filter(len, np.split(order, np.flatnonzero(np.diff(keys[order])) + 1))


def _words(block: RecordBlock, tests: Ints, shapes: Ints, tails: Ints, ends: Ints) -> NDArray[np.uint64]:
    """A row of numbers for each record, equal where the records say the same. Their tails fill equally many."""
    lengths = ends - tails
    width = (int(lengths[0]) + 7) // 8
    words = np.empty((len(tests), width + 2), "<u8")
    words[:, 0], words[:, 1] = tests, shapes << 16 | lengths
    if width:
        words[:, 2:] = block.at(tails, f"V{8 * width}").view("<u8").reshape(-1, width)
        words[:, -1] <<= (8 * (8 * width - lengths)).astype(np.uint64)  # drops what belongs to the next record
    return words


def _first_equal(rows: NDArray[np.uint64]) -> Ints:
    """For each row, the first that equals it. A row whose hash misleads stands for itself."""
    hashes = (rows ^ rows >> 29) @ _MIXERS[: rows.shape[1]]
    order = np.argsort(hashes)
    starts = np.flatnonzero(np.diff(hashes[order], prepend=~hashes[order[:1]]))
    firsts = np.empty(len(rows), np.intp)
    firsts[order] = np.repeat(np.minimum.reduceat(order, starts), np.diff(starts, append=len(rows)))
    if not np.array_equal(models := rows.take(firsts, axis=0), rows):
        firsts = np.where((models == rows).all(axis=1), firsts, np.arange(len(rows)))
    return firsts
