"""Looking at another program's file without standing in its way."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from workbench.access import opened_shared


class Stamp(NamedTuple):
    """What changes when a file does. Some network drives give no inode, so content has the last word."""

    size: int
    modified: int  # in nanoseconds, by the clock of whoever keeps the file
    inode: int


def stamp_of(path: Path) -> Stamp:
    status = path.stat()
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ino)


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
