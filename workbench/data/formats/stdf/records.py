"""Cutting an STDF stream into records, a block at a time, and reading their fields."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from io import BufferedReader
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from algorithms.base.arrays import Ints
from algorithms.base.errors import InputError

BLOCK_BYTES = 2**20
HEADER = 4  # bytes: the length of what follows, the type and the subtype
# The standard's groups of records, and those that it leaves to the makers of testers.
_TYPES = np.isin(np.arange(256), [0, 1, 2, 5, 10, 15, 20, 50, 180, 181, *range(200, 256)])
_BYTE_ORDERS = {b"\2\0\0\x0a": "<", b"\0\2\0\x0a": ">"}


class RecordType(IntEnum):
    """A record's type × 256 + its subtype, under the standard's abbreviation."""

    FAR = 10  # file attributes
    MIR = 256 + 10  # start of a lot
    MRR = 256 + 20  # end of a lot
    PMR = 256 + 60  # a pin's names
    WIR = 2 * 256 + 10  # start of a wafer
    WRR = 2 * 256 + 20  # end of a wafer
    PIR = 5 * 256 + 10  # start of a part
    PRR = 5 * 256 + 20  # end of a part
    TSR = 10 * 256 + 30  # a test's summary
    PTR = 15 * 256 + 10  # one result
    MPR = 15 * 256 + 15  # several results
    FTR = 15 * 256 + 20  # a functional test


# A shorter record could not say what it is about.
_LEAST_BYTES = np.zeros(2**16, np.intp)
_LEAST_BYTES[[0, RecordType.PIR, RecordType.PRR, RecordType.PTR, RecordType.MPR, RecordType.FTR]] = 2**16, 2, 7, 8, 8, 7


class RecordFields:
    """A record's fields in turn. The standard lets a record end after any of them, so each may be absent."""

    def __init__(self, body: bytes, order: str) -> None:
        self._body, self._order, self._at = body, order, 0

    def skip(self, count: int) -> RecordFields:
        self._at += count
        return self

    def numbers(self, code: str, count: int) -> tuple[Any, ...]:
        """`count` numbers of this `struct` code, or none."""
        start, layout = self._at, f"{self._order}{count}{code}"
        self._at += struct.calcsize(layout)
        return struct.unpack_from(layout, self._body, start) if self._at <= len(self._body) else ()

    def number(self, code: str) -> Any:
        return next(iter(self.numbers(code, 1)), None)

    def text(self) -> str:
        length = self.number("B") or 0
        self._at += length
        return decoded(self._body[self._at - length : self._at])


def decoded(text: bytes) -> str:
    """With single spaces. The standard asks for ASCII, but µ and Ω are met in either of two encodings."""
    try:
        words = text.decode()
    except UnicodeDecodeError:
        words = text.decode("latin-1")
    return " ".join(words.replace("\0", " ").split())


@dataclass(frozen=True)
class RecordBlock:
    """Whole records. Each one's fields lie in `data` from its `starts` to its `ends`."""

    data: bytes
    order: str
    # How many records came before these.
    first: int
    kinds: Ints
    starts: Ints
    ends: Ints

    def having(self, *kinds: RecordType) -> Ints:
        return np.flatnonzero(np.logical_or.reduce([self.kinds == kind for kind in kinds]))

    def fields(self, record: int) -> RecordFields:
        return RecordFields(self.data[self.starts[record] : self.ends[record]], self.order)

    def at(self, places: Ints, code: str) -> NDArray[Any]:
        """The values of this NumPy type that begin at these bytes."""
        dtype = np.dtype(self.order + code)
        everywhere = np.ndarray(len(self._padded) - dtype.itemsize + 1, dtype, self._padded, strides=(1,))
        found: NDArray[Any] = everywhere[places]
        return found

    def field(self, records: Ints, offset: int, code: str, absent: float = 0) -> NDArray[Any]:
        """A field at a fixed place in each of these records."""
        places = self.starts[records] + offset
        return np.where(places + np.dtype(code).itemsize <= self.ends[records], self.at(places, code), absent)

    @cached_property
    def _padded(self) -> bytes:
        """With room for the absent fields of the last record."""
        return self.data + bytes(64)


class Records:
    """The blocks of a stream. Once they are used up, `flaw` says why the stream ended early, if it did."""

    def __init__(self, stream: BufferedReader, name: str) -> None:
        self._stream, self._name = stream, name
        self.flaw = ""

    def __iter__(self) -> Iterator[RecordBlock]:
        data, offset, count, last = self._read(), 0, 0, 0
        order = self._byte_order(data)
        while True:
            edges = _edges(data, order)
            array = np.frombuffer(data, np.uint8)
            kinds = array[edges[:-1] + 2].astype(np.intp) * 256 + array[edges[:-1] + 3]
            unsound = np.flatnonzero(~_TYPES[kinds >> 8] | (np.diff(edges) - HEADER < _LEAST_BYTES[kinds]))
            sound = int(unsound[0]) if len(unsound) else len(kinds)
            # Files may be joined end to end. Each then starts a block, since it has defaults of its own.
            cuts = sorted({0, *np.flatnonzero(kinds[:sound] == RecordType.FAR).tolist(), sound})
            for start, stop in pairwise(cuts):
                places = edges[start : stop + 1]
                own = places - places[0]
                yield RecordBlock(
                    data[places[0] : places[-1]], order, count + start, kinds[start:stop], own[:-1] + HEADER, own[1:]
                )
            count, offset, data = count + sound, offset + int(edges[sound]), data[edges[sound] :]
            last = kinds[sound - 1] if sound else last
            if len(unsound) or not (more := self._read()):
                # Tapes and some transfers pad a whole file with zeros.
                if last != RecordType.MRR or data.strip(b"\0\x1a\r\n "):
                    self.flaw = f"{'is damaged' if len(unsound) else 'is cut off'} at byte {offset:,}"
                return
            data += more

    def _read(self) -> bytes:
        pieces, size = [], 0
        try:
            # In pieces, since an unpacker that meets the cut loses what it has unpacked in the same call.
            while size < BLOCK_BYTES and (piece := self._stream.read1(BLOCK_BYTES - size)):
                pieces.append(piece)
                size += len(piece)
        except EOFError:
            pass  # the missing end of the lot tells
        return b"".join(pieces)

    def _byte_order(self, data: bytes) -> str:
        if len(data) < HEADER + 2:
            raise InputError(f"{self._name} is cut off in its first record.")
        processor, version = data[HEADER : HEADER + 2]
        if version != 4:
            raise InputError(f"{self._name} is STDF of version {version}, and Quadric reads version 4.")
        if processor == 0:
            raise InputError(f"{self._name} holds the numbers of a VAX or PDP-11, which Quadric does not read.")
        return _BYTE_ORDERS[data[:HEADER]]


def _edges(data: bytes, order: str) -> Ints:
    """Where each whole record starts, and where the last one ends. Only this step visits records one by one."""
    low, high = (data, data[1:]) if order == "<" else (data[1:], data)
    edges, at, last = [0], 0, len(data) - HEADER
    while at <= last:
        at += low[at] + high[at] * 256 + 4
        edges.append(at)
    return np.fromiter(edges, np.intp, len(edges) - (at > len(data)))
