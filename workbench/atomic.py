"""Writing a file so that a failure, or a killed process, leaves the old one whole."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from algorithms.base.errors import InputError
from workbench import access

_unfinished: set[Path] = set()
_ANYONE_WRITES = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
# Windows takes these for devices whatever their ending, and a name with a colon for a hidden part of another file.
_RESERVED = re.compile(r'(?i)(CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(COM|LPT)[1-9¹²³]) *(\..*)?|.*[<>:"|?*\x00-\x1f].*')


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place if the block ends without error."""
    if is_null_device(path):
        with tempfile.TemporaryDirectory() as folder:
            (discarded := Path(folder, "discarded")).touch()
            yield discarded
        return
    check_target(path)
    with _refusing(path), _scratch_for(target := path.resolve()) as scratch:
        yield scratch
        with access.patiently(lambda: scratch.open("rb+")) as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        access.patiently(lambda: scratch.replace(target))


def check_target(path: Path) -> None:
    """Refuse a path that cannot be replaced, before any work goes into it."""
    if is_null_device(path):
        return
    if sys.platform == "win32" and _RESERVED.fullmatch(path.name):
        raise InputError(f"Cannot write {path}: Windows does not allow a file of this name.")
    with _refusing(path):
        if not path.exists():
            return
        if not path.is_file():
            raise InputError(f"Cannot write {path}: it is a folder or a device, not a file.")
        if not path.stat().st_mode & _ANYONE_WRITES:
            raise InputError(f"Cannot write {path}: it is read-only. Use another name, or make it writable.")
        access.patiently(lambda: path.open("rb+")).close()


def is_null_device(path: Path) -> bool:
    """Whether it is /dev/null or, on Windows, NUL: the way to ask that an output be thrown away."""
    return os.path.normcase(path) == os.devnull


def remove_unfinished() -> None:
    """For a process that is about to end without waiting for its cancelled writers."""
    for scratch in _unfinished.copy():
        _remove(scratch)


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {access.cause(error)}.") from error


@contextmanager
def _scratch_for(target: Path) -> Iterator[Path]:
    scratch = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    _unfinished.add(scratch)
    try:
        scratch.touch(exist_ok=False)
        yield scratch
    finally:
        _remove(scratch)
        _unfinished.discard(scratch)


def _remove(scratch: Path) -> None:
    with suppress(OSError):
        scratch.chmod(stat.S_IRUSR | stat.S_IWUSR)  # Windows deletes no read-only file
    with suppress(OSError):
        access.patiently(scratch.unlink)


def is_same_file(path: Path, other: Path | str) -> bool:
    """Whether both exist and are one file, through whatever links."""
    try:
        return path.samefile(other)
    except (OSError, ValueError):
        return False


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
