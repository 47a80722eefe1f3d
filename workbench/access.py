"""Files that another program holds open, as Excel does for hours and a virus scanner for a moment."""

from __future__ import annotations

import errno
import sys
import time
from collections.abc import Callable
from io import BufferedReader
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

PAUSES = (0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.4, 0.5)  # s between tries


def patiently(step: Callable[[], T]) -> T:
    """Do a step on a file, and try it again for a short while if the file is held."""
    for pause in PAUSES:
        try:
            return step()
        except OSError as error:
            if not is_held(error):
                raise
        time.sleep(pause)
    return step()


def opened(path: Path) -> BufferedReader:
    """The file, open for reading as soon as it is free."""
    return patiently(lambda: opened_shared(path))


def opened_shared(path: Path) -> BufferedReader:
    """The file for reading. Python's own `open` would keep others on Windows from renaming or deleting it."""
    if sys.platform == "win32":
        return os.fdopen(_descriptor(path, _READ), "rb")
    return path.open("rb")


def cause(error: OSError) -> str:
    """What went wrong, to end a sentence such as 'Cannot read parts.csv: '."""
    if is_held(error):
        return "another program, such as Excel or a virus scanner, has it open. Close it there and try again"
    if isinstance(error, FileNotFoundError):
        return "No such file or directory"  # Windows has several wordings, in the system's language
    return (error.strerror or str(error)).rstrip(".")


def is_held(error: OSError) -> bool:
    if sys.platform == "win32" and isinstance(error, PermissionError):
        # With no name, it is a read or a write of bytes that are locked.
        return not error.filename or _is_permitted(error.filename2 or error.filename)
    return error.errno == errno.EBUSY  # how other systems tell of a file that is held on a Windows share


if sys.platform == "win32":
    import ctypes
    import msvcrt
    import os
    from ctypes import wintypes

    _READ, _WRITE_AND_DELETE, _SHARE_ALL, _OPEN_EXISTING = 0x80000000, 0x40010000, 7, 3
    _SHARING_VIOLATION = 32

    def _is_permitted(path: str | Path) -> bool:
        """Python has one error for a held file and a forbidden one. Windows itself tells them apart."""
        try:
            for rights in (_READ, _WRITE_AND_DELETE):
                os.close(_descriptor(path, rights))
        except OSError as error:
            return error.winerror == _SHARING_VIOLATION
        return True

    def _descriptor(path: str | Path, rights: int) -> int:
        create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
        create.restype = ctypes.c_ssize_t
        handle = create(str(path), wintypes.DWORD(rights), _SHARE_ALL, None, _OPEN_EXISTING, 0, None)
        if handle == -1:
            code = ctypes.get_last_error()
            raise OSError(None, ctypes.FormatError(code), str(path), code)
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)
