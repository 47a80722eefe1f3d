"""Handing a file to a library that is not to be trusted with a damaged one."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from algorithms.base.errors import Cancelled, InputError
from algorithms.base.monitor import Monitor
from workbench.data.limits import check_memory, check_unpacked
from workbench.data.packed import is_packed, unpacked

_PIECE_BYTES = 2**22
ADVICE = "Save a part of it."


def content_of(path: Path, monitor: Monitor) -> bytes:
    """All the bytes, unpacked."""
    size, pieces, read = path.stat().st_size, [], 0
    check_memory(size, path.name, ADVICE)
    with unpacked(path, path.name) as (stream, progress):
        while piece := stream.read(_PIECE_BYTES):
            monitor.report(f"Reading {path.name}", progress())
            check_unpacked(read := read + len(piece), progress() * size, path.name)
            pieces.append(piece)
    return b"".join(pieces)


def seekable(path: Path, monitor: Monitor) -> IO[bytes]:
    """The unpacked file. Reading from it reports progress, and is where Cancel takes effect."""
    if is_packed(path):
        return io.BytesIO(content_of(path, monitor))
    check_memory(path.stat().st_size, path.name, ADVICE)
    return io.BufferedReader(_Watched(path, monitor), 2**16)


class _Watched(io.FileIO):
    def __init__(self, path: Path, monitor: Monitor) -> None:
        super().__init__(path)
        self._monitor, self._stage, self._size = monitor, f"Reading {path.name}", max(path.stat().st_size, 1)

    def readinto(self, buffer: Any) -> int | None:
        self._monitor.report(self._stage, min(self.tell() / self._size, 1))
        return super().readinto(memoryview(buffer).cast("B")[:_PIECE_BYTES])


@contextmanager
def refusing_damage(name: str, kind: str) -> Iterator[None]:
    """Libraries report damage through nearly every built-in exception."""
    try:
        yield
    except (InputError, Cancelled):
        raise
    except MemoryError as error:
        raise InputError(f"{name} claims to hold more than fits in memory. It is probably damaged.") from error
    except Exception as error:
        cause = ascii(str(error) or type(error).__name__)[1:-1][:200].rstrip(".")
        raise InputError(
            f"Cannot read {name} as {kind}: it is damaged, cut off or of an unusual kind ({cause})."
        ) from error
