"""An HDF5 file of plain arrays and one JSON record, with a seal in the block that HDF5 leaves to its user.

The HDF5 library crashes or loops on some damaged files, so it only writes. The seal says where the record lies
and the record where each array does, which is all that reading takes.

The seal is `Quadric project` and a line feed, then, little-endian, the version (4 bytes), the offset and the length of
the record (8 bytes each), and the CRC-32 of the rest of the file. The HDF5 paths are:

- `contents`: the record, with names, units, roles, settings, links to the sources, and each array's place.
- `tables/T/C/values`: column C of table T, as float64 or, for text, int32 codes with −1 for a gap.
- `tables/T/C/level_text`, `level_lengths`: the texts end to end in UTF-8, and the characters in each.
- `tables/T/C/limits`: its spec limits, as the first row, low and high of each stretch of rows.
- `entries/E/rule`, `rules/R`: the fitted and the finished rules, each a whole rule file.
- `entries/E/excluded`, `entries/E/pasted`: excluded rows counted from 0, and pasted text.
- `layout`: the docks, as Qt stores them.
"""

from __future__ import annotations

import json
import os
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench import access, atomic
from workbench.state.project.migration import migrated
from workbench.state.project.records import Array, Record

VERSION = 2
MARK = b"Quadric project\n"
# The mark and the version come first in every version. Then the record's offset and length, and the CRC-32
# of all that follows the seal.
SEAL = struct.Struct("<16sIQQI")
NUMBERS, CODES, ROWS, BYTES = "<f8", "<i4", "<i8", "u1"

_USER_BLOCK = 512
_BLOCK = 2**22  # bytes between two looks at Cancel
R = TypeVar("R", bound=Record)


class Damaged(Exception):
    """The file contradicts itself."""


class ChangedOnDisk(InputError):
    """Someone else has saved the file. `seal` is the one that it has now."""

    def __init__(self, path: Path, seal: str) -> None:
        super().__init__(f"{path.name} has changed on disk since you opened or saved it.")
        self.seal = seal


class Writer:
    def __init__(self, file: Any, monitor: Monitor) -> None:
        import h5py

        self._file, self.monitor, self._links = file, monitor, h5py.h5p.create(h5py.h5p.LINK_CREATE)
        self._links.set_create_intermediate_group(True)

    def array(self, path: str, values: NDArray[Any], dtype: str) -> Array:
        # h5py's high-level calls take longer than writing a short column, and a table may have thousands.
        from h5py import h5d, h5s, h5t

        room, step = h5s.create_simple((len(values),)), _BLOCK // values.itemsize
        stored = h5d.create(self._file.id, path.encode(), h5t.py_create(np.dtype(dtype)), room, lcpl=self._links)
        for start in range(0, len(values), step):
            self.monitor.check()
            block = np.ascontiguousarray(values[start : start + step])
            room.select_hyperslab((start,), block.shape)
            stored.write(h5s.create_simple(block.shape), room, block)
        return Array(path, stored.get_offset() if len(values) else 0, len(values))

    def content(self, path: str, content: bytes) -> Array:
        return self.array(path, np.frombuffer(content, BYTES), BYTES)


class Reader:
    def __init__(self, stream: BufferedIOBase, monitor: Monitor) -> None:
        self._stream, self.monitor = stream, monitor
        self._size = os.fstat(stream.fileno()).st_size

    def fill(self, stored: Array, values: NDArray[Any]) -> None:
        self._check(stored, values.dtype)
        if stored.length != len(values):
            raise Damaged(f"{stored.path} has the wrong length")
        self._stream.seek(stored.offset)
        step = _BLOCK // values.itemsize
        for start in range(0, len(values), step):
            self.monitor.check()
            part = values[start : start + step]
            if self._stream.readinto(part.data) < part.nbytes:
                raise Damaged("it ends too soon")

    def array(self, stored: Array, dtype: str) -> NDArray[Any]:
        self._check(stored, np.dtype(dtype))
        values = np.empty(stored.length, dtype)
        self.fill(stored, values)
        return values

    def content(self, stored: Array) -> bytes:
        return self.array(stored, BYTES).tobytes()

    def _check(self, stored: Array, dtype: np.dtype[Any]) -> None:
        if stored.offset + stored.length * dtype.itemsize > self._size:
            raise Damaged("it ends too soon")


def utf8(text: str) -> bytes:
    """Text as bytes, even a file name that is not valid Unicode."""
    return text.encode(errors="surrogatepass")


def from_utf8(content: bytes) -> str:
    return content.decode(errors="surrogatepass")


def seal_of(path: Path) -> str | None:
    """The file's first bytes, which change with its contents. None if there is no file to read."""
    with suppress(OSError):
        if path.is_file():
            with access.opened(path) as stream:
                return stream.read(SEAL.size).hex()
    return None


def write(path: Path, fill: Callable[[Writer], Record], monitor: Monitor, expected: str | None = None) -> str:
    """Write the file and return its seal. `fill` writes the arrays and returns their record.

    With `expected`, a file that has another seal is not replaced. On Cancel or a failure, the old file stays whole.
    """
    _check_unchanged(path, expected)
    with atomic.replacing(path) as scratch:
        with _created(scratch) as file:
            file.attrs.update(format="quadric-project", version=VERSION)
            writer = Writer(file, monitor)
            # The standard encoder, since msgspec's turns an infinity into null and refuses such names.
            record = writer.content("contents", json.dumps(msgspec.to_builtins(fill(writer))).encode())
        with scratch.open("rb+") as stream:
            seal = SEAL.pack(MARK, VERSION, record.offset, record.length, _checksum(stream, monitor))
            stream.seek(0)
            stream.write(seal)
            stream.flush()
            os.fsync(stream.fileno())
        monitor.check()  # the disk may have taken long
        _check_unchanged(path, expected)
    return seal.hex()


@contextmanager
def reading(path: Path, kind: type[R], monitor: Monitor) -> Iterator[tuple[R, Reader]]:
    """Open a file for its record and a reader of its arrays. Any fault in the block becomes an InputError."""
    try:
        if path.exists() and not path.is_file():
            raise InputError("It is a folder or a device, not a file.")
        with access.opened(path) as stream:
            reader = Reader(stream, monitor)
            yield msgspec.convert(_record(reader, *_unsealed(stream, monitor)), kind), reader
    except InputError as error:
        raise InputError(f"Cannot open {path.name}. {error}") from error
    except OSError as error:
        raise InputError(f"Cannot open {path}: {access.cause(error)}.") from error
    except (Damaged, msgspec.ValidationError, json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"Cannot open {path.name}. It is damaged: {error}. Try another copy of it.") from error


def _check_unchanged(path: Path, expected: str | None) -> None:
    if expected is not None and (seal := seal_of(path)) and seal != expected:
        raise ChangedOnDisk(path, seal)


@contextmanager
def _created(path: Path) -> Iterator[Any]:
    """A new HDF5 file. A Python stream writes it, so that a full disk is a plain OSError and HDF5 can still close."""
    import h5py

    with path.open("rb+") as stream:
        file = h5py.File(stream, "w", userblock_size=_USER_BLOCK)
        try:
            yield file
        except BaseException:
            with suppress(Exception):  # the first fault is the one to report
                file.close()
            raise
        file.close()


def _record(reader: Reader, stored: Array, version: int) -> object:
    try:
        return migrated(json.loads(reader.content(stored)), version)
    except (AttributeError, KeyError, TypeError) as error:
        raise Damaged("its record has the wrong shape") from error


def _unsealed(stream: BufferedIOBase, monitor: Monitor) -> tuple[Array, int]:
    """Check the seal, and return where the record lies and the file's version."""
    seal = stream.read(SEAL.size)
    if not seal.startswith(MARK):
        raise InputError("It is not a Quadric project. If it holds data, give it another ending, such as .h5 or .csv.")
    _, version, offset, length, checksum = SEAL.unpack(seal.ljust(SEAL.size, b"\0"))
    if version > VERSION:
        raise InputError(
            f"It is from a newer Quadric: it has version {version} of the project file, "
            f"and this release reads up to version {VERSION}. Update Quadric to open it."
        )
    if not version or checksum != _checksum(stream, monitor):
        raise Damaged("it was cut short or changed after it was saved")
    return Array("contents", offset, length), version


def _checksum(stream: BufferedIOBase, monitor: Monitor) -> int:
    stream.seek(SEAL.size)
    checksum = 0
    while block := stream.read(_BLOCK):
        monitor.check()
        checksum = zlib.crc32(block, checksum)
    return checksum
