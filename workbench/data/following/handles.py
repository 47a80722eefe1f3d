"""Looking at another program's file without standing in its way."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

_READ, _SHARE_READ_WRITE_DELETE, _OPEN_EXISTING = 0x80000000, 7, 3


class Stamp(NamedTuple):
    """What changes when a file does. Some network drives give no inode, so content has the last word."""

    size: int
    modified: int  # in nanoseconds, by the clock of whoever keeps the file
    inode: int


def stamp_of(path: Path) -> Stamp:
    status = path.stat()
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ino)


def opened(path: Path) -> IO[bytes]:
    """The file for reading. Python's own `open` would keep others on Windows from renaming or deleting it."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt
        from ctypes import wintypes

        create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
        create.restype = ctypes.c_ssize_t
        handle = create(str(path), wintypes.DWORD(_READ), _SHARE_READ_WRITE_DELETE, None, _OPEN_EXISTING, 0, None)
        if handle == -1:
            raise ctypes.WinError(ctypes.get_last_error())
        return os.fdopen(msvcrt.open_osfhandle(handle, os.O_RDONLY), "rb")
    return path.open("rb")


@contextmanager
def stand_in(path: Path, content: bytes | None = None) -> Iterator[Path]:
    """A file of the same name with this content, or a copy, for readers that lock a file or hold it for long."""
    with tempfile.TemporaryDirectory(prefix="quadric-", ignore_cleanup_errors=True) as folder:
        copy = Path(folder, path.name)
        if content is None:
            with opened(path) as source, copy.open("wb") as target:
                shutil.copyfileobj(source, target)
        else:
            copy.write_bytes(content)
        yield copy
