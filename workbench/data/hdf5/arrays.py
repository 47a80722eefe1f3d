"""MATLAB 5, npy, npz and Parquet files. Their libraries run in the HDF5 reader's child process, where they may crash.

The first three hold named arrays as HDF5 does, so `formats.copying` lets the same search find their tables.
"""

from __future__ import annotations

from pathlib import Path

from workbench.data.hdf5.reader import Hdf5Reader
from workbench.data.packed import ZIP, is_npz
from workbench.data.readers import start_of


class ArrayReader(Hdf5Reader):
    def recognises(self, path: Path) -> bool:
        return not start_of(path).startswith(ZIP) or is_npz(path)


READER = ArrayReader()
