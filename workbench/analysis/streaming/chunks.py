"""Files as a run of data sets, each small enough to hold."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

from algorithms.base.monitor import Monitor
from workbench.analysis.origin import Origin
from workbench.data.dataset import Dataset
from workbench.data.hdf5 import is_hdf5
from workbench.data.reading import read, read_chunks, read_many, read_start
from workbench.data.steps import needs_whole

WHOLE_BYTES = 32_000_000
CHUNK_ROWS = 100_000
CHUNK_VALUES = 2_500_000
GLANCE_ROWS = 100


def size_on_disk(paths: Iterable[Path | str]) -> int:
    """The files' bytes. One that is not there counts for nothing: its reader will say what is wrong."""
    return sum(path.stat().st_size for path in map(Path, paths) if path.is_file())


def chunk_rows(columns: int) -> int:
    return min(max(CHUNK_VALUES // columns, GLANCE_ROWS), CHUNK_ROWS)


def in_pieces(origin: Origin, monitor: Monitor) -> Iterator[Dataset]:
    """The files in chunks, or whole if they are small. A small HDF5 file may unpack to any size, so is cut up too."""
    path, options = Path(origin.paths[0]), origin.options
    if len(origin.paths) > 1 or needs_whole(options.but(join=None)):
        return iter([read_many(origin.paths, options, origin.combine, monitor)])
    if (size := size_on_disk([path])) <= WHOLE_BYTES and not (size > WHOLE_BYTES // 100 and is_hdf5(path)):
        return iter([read(path, options, monitor)])
    width = len(read_start([path], options, rows=GLANCE_ROWS, monitor=monitor.quiet()).columns)
    return read_chunks(path, options, chunk_rows(width), monitor)
