"""Which files there are to read: those of a folder, or one file and what its rotation leaves beside it."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.data.folders import files_below
from workbench.data.following.handles import Stamp, stamps_of

_MARK = r"(?:[ ._(-]+(?:\d[\dT:]*|old|bak|copy|tmp|part|gz|bz2|xz|zip)\)?|~)"


def is_rotation(name: str, of: str) -> bool:
    """Whether a name is made from another as log.csv.1, log-2026-03-01.csv or log.bak are from log.csv."""
    stem, suffix = map(re.escape, os.path.splitext(of))  # noqa: PTH122 - a name, not a path
    return name != of and bool(re.fullmatch(rf"{stem}{_MARK}*(?:{suffix})?{_MARK}*", name, re.IGNORECASE))


class WatchedPath:
    """One path that the user gave."""

    def __init__(self, path: Path) -> None:
        self.path, self.is_folder = path, path.is_dir()
        self._at_start = path.stat()
        if not (self.is_folder or path.is_file()):
            raise InputError(f"Cannot follow {path}: it is a pipe or a device, not a file.")
        self.is_restless = False  # the last search for rotated files may have been overtaken
        self._rotated: set[Path] = set()
        alike = () if self.is_folder else (own for own in self._beside() if is_rotation(own.name, path.name))
        self._strangers = stamps_of(alike)

    def files(self, monitor: Monitor) -> dict[Path, Stamp]:
        """Raises `OSError` while the folder cannot be reached."""
        if self.is_folder:
            return self._in_folder(monitor)
        self.path.parent.stat()
        found = stamps_of([*self._rotated, self.path])
        self._rotated &= found.keys()
        return found

    def _in_folder(self, monitor: Monitor) -> dict[Path, Stamp]:
        try:
            found = stamps_of(files_below(self.path, monitor.quiet()))
        except InputError as error:
            raise error.__cause__ or error from None
        # A drive that is no longer mounted leaves another folder, an empty one, in its place.
        if not found and not os.path.samestat(self.path.stat(), self._at_start):
            raise OSError(errno.ENOENT, "It is empty now")
        return found

    def forget(self, path: Path) -> None:
        self._rotated.discard(path)

    def find_rotated(self, holds_it: Callable[[Path, Stamp], bool]) -> dict[Path, Stamp]:
        """Where the file has gone, and any that came and went under its name meanwhile."""
        old = {stamp[:2] for stamp in self._strangers.values()}
        found = {}
        for path, stamp in stamps_of(self._beside()).items():
            is_new = stamp[:2] not in old and stamp.modified >= self._at_start.st_mtime_ns
            # Another station may write a file with a like name.
            is_stranger = path in self._strangers and self._strangers[path].inode == stamp.inode
            is_own = is_new and not is_stranger and is_rotation(path.name, self.path.name)
            with suppress(PermissionError):  # somebody else's file
                if is_own or holds_it(path, stamp):
                    found[path] = stamp
        self._rotated |= found.keys()
        return found

    def _beside(self) -> Iterator[Path]:
        """The other files of its folder, and those with a like name one folder down, as in an archive."""
        for entry in list(os.scandir(self.path.parent)):
            if entry.is_dir():
                with suppress(OSError):
                    yield from (own for own in Path(entry).iterdir() if own.name.startswith(self.path.stem))
            elif entry.name != self.path.name and entry.is_file():
                yield self.path.with_name(entry.name)
