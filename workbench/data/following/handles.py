"""Looking at another program's file without standing in its way."""

from __future__ import annotations

import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from workbench.access import opened_shared


class Stamp(NamedTuple):
    """What changes when a file does. Some network drives give no inode, so content has the last word."""

    size: int
    modified: int  # in nanoseconds, by the clock of whoever keeps the file
    inode: int


def stamps_of(paths: Iterable[Path]) -> dict[Path, Stamp]:
    """Of those that are still there, and are files. Opening a pipe would wait for ever."""
    found = {}
    for path in paths:
        with suppress(FileNotFoundError):
            if stat.S_ISREG((status := path.stat()).st_mode):
                found[path] = Stamp(status.st_size, status.st_mtime_ns, status.st_ino)
    return found


@contextmanager
def stand_in(path: Path, content: bytes | None = None) -> Iterator[Path]:
    """A file of the same name with this content, or a copy, for readers that lock a file or hold it for long."""
    with tempfile.TemporaryDirectory(prefix="quadric-", ignore_cleanup_errors=True) as folder:
        copy = Path(folder, path.name)
        if content is None:
            with opened_shared(path) as source, copy.open("wb") as target:
                shutil.copyfileobj(source, target)
        else:
            copy.write_bytes(content)
        yield copy
