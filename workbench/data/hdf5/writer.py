"""Saving a data set as a dataset per column, with units and roles as attributes."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.data.columns import unique_names
from workbench.data.dataset import Column, Dataset

FORMAT = "quadric-data"
# The group with the text of numbers that would not give it back, such as 007.
SPELLINGS = "#spellings"
# The group with spec limits: for each column, lines of (first row, low, high).
LIMITS = "#limits"
_ROWS_AT_A_TIME = 2**16
# Text of a fixed length is far quicker, but every cell takes the room of the longest.
_LONGEST_FIXED_TEXT = 64


def write_hdf5(dataset: Dataset, path: Path, monitor: Monitor | None = None) -> None:
    """Save a data set straight to `path`, which should be a scratch path from `workbench.atomic.replacing`."""
    import h5py

    monitor = monitor or Monitor()
    links = unique_names(re.sub(r"[/\0]|^[.#]", "_", name) for name in dataset.names)
    with h5py.File(path, "w", track_order=True, locking=False) as file:
        file.attrs.update(format=FORMAT, ordered=dataset.ordered, rates_unknown=dataset.rates_unknown)
        for place, (link, column) in enumerate(zip(links, dataset.columns, strict=True)):
            monitor.report("Saving", place / len(links))
            _check_text(column, column.name + column.unit)
            attributes = _write_column(file, link, column, monitor).attrs
            attributes.update(long_name=column.name, units=column.unit, role=column.role.value)
            if column.logarithm:
                attributes["logarithm"] = True
            if column.limits:
                attributes["limited"] = True
                file.require_group(LIMITS)[link] = column.limits.changes()
            if column.spelling:
                attributes["spelled"] = True
                _write_column(file.require_group(SPELLINGS), link, column.spelling, monitor)


def _check_text(column: Column, text: str) -> None:
    if "\0" in text:
        raise InputError(f"Column “{column.name}” holds a NUL character, which HDF5 cannot store. Save as CSV.")


def _write_column(group: Any, link: str, column: Column, monitor: Monitor) -> Any:
    import h5py

    words = None
    if column.levels is not None:
        _check_text(column, "".join(column.levels))
        encoded = [*(level.encode() for level in column.levels), b""]
        longest = max(1, *map(len, encoded))
        words = np.array(encoded, h5py.string_dtype(length=longest if longest <= _LONGEST_FIXED_TEXT else None))
    stored = group.create_dataset(link, column.values.shape, np.float64 if words is None else words.dtype)
    for start in range(0, len(column.values), _ROWS_AT_A_TIME):
        monitor.check()
        values = column.values[start : start + _ROWS_AT_A_TIME]
        stored[start : start + len(values)] = values if words is None else words[values]
    return stored
