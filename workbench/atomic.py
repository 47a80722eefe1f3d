"""Writing a file so that a failure, or a killed process, leaves the old one whole."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from algorithms.base.errors import InputError

_unfinished: set[Path] = set()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes its place if the block ends without error."""
    target = path.resolve()
    scratch = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    _unfinished.add(scratch)
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is a folder or a device, not a file.")
        scratch.touch(exist_ok=False)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            scratch.unlink()
        _unfinished.discard(scratch)


def remove_unfinished() -> None:
    """For a process that is about to end without waiting for its cancelled writers."""
    for scratch in _unfinished.copy():
        with suppress(OSError):
            scratch.unlink()


def is_same_file(path: Path, other: Path | str) -> bool:
    """Whether both exist and are one file, through whatever links."""
    try:
        return path.samefile(other)
    except (OSError, ValueError):
        return False


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)
