"""Reading a dataset a band of rows at a time."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from algorithms.base.errors import InputError
from algorithms.base.notes import Note, Topic
from workbench.data import limits
from workbench.data.hdf5.messages import FileExtent
from workbench.data.hdf5.tree import UNREADABLE, TreeEntry, cause

# A dataset with less than this share of its chunks written has a size that cannot be meant.
_LEAST_WRITTEN = 1e-3
_AHEAD_BYTES_PER_COLUMN = 2**23
_MOST_CHANNELS = 16
_AHEAD_BYTES = 2**27


def check_storage(entry: TreeEntry) -> None:
    """Raise the reason if the library would fail on this dataset, or would make up its values."""
    dataset = entry.item
    properties = dataset.id.get_create_plist()
    for place in range(properties.get_nfilters()):
        code, _, _, name = properties.get_filter(place)
        if not h5py.h5z.filter_avail(code):
            known_as = entry.opened.text(name) or code
            raise InputError(f"it is compressed with the filter {known_as}, which Quadric does not have")
    if properties.get_external_count() and not _stands_for_npy(dataset):
        raise InputError("its values are kept in a separate raw file")
    if properties.get_layout() == h5py.h5d.VIRTUAL:
        for source in dataset.virtual_sources():
            _check_source(entry, source.file_name, source.dset_name)
    elif dataset.size and not dataset.id.get_storage_size() and dataset not in entry.opened.held:
        raise InputError(f"it is declared as {shape_text(dataset.shape)}, but no value was ever written")


def _stands_for_npy(dataset: Any) -> bool:
    """Only `formats.copying` makes files in memory, and it points to no file but the one being read."""
    return bool(dataset.file.driver == "core" and dataset.external)


def _check_source(entry: TreeEntry, file_name: str, inner: str) -> None:
    opened = entry.opened
    source = TreeEntry(opened, "", "/", entry.item.file)
    if file_name != ".":
        source = TreeEntry(opened, "", "/", opened.file(opened.neighbour(entry.item, file_name)))
    for step in filter(None, inner.split("/")):
        source = source.child(step)
    if not source.is_dataset:
        raise InputError(f"it is assembled from {inner} in {file_name}, which does not exist")


def holds_channels(shape: tuple[int, ...], rows: int) -> bool:
    """Whether each row of an array is a few long channels, and no image."""
    sides = [side for side in shape if side > 1]
    if len(sides) != 3 or rows not in sides:
        return False
    sides.remove(rows)
    return min(sides) <= _MOST_CHANNELS and max(sides) >= 4 * min(sides) + _MOST_CHANNELS


def shape_text(shape: tuple[int, ...]) -> str:
    return " × ".join(f"{length:,}" for length in shape) or "one value"


class Stored:
    """A dataset as rows × cells, with rows along `axis`. All its columns share the band last read."""

    def __init__(self, entry: TreeEntry, axis: int = 0) -> None:
        self.entry, self.axis = entry, axis
        self.shape: tuple[int, ...] = entry.item.shape or (1,)
        self.rows = self.shape[axis]
        self.width = math.prod(self.shape[:axis] + self.shape[axis + 1 :])
        self._start = 0
        self._band: NDArray[Any] = np.empty(0)
        self._blanks: tuple[int, int, NDArray[np.bool_]] | None = None

    def read(self, start: int, stop: int) -> NDArray[Any]:
        end = self._start + len(self._band)
        if not self._start <= start < stop <= end:
            if self._start <= start < end:
                self._band = np.concatenate([self._band[start - self._start :], self._fetch(end, stop)])
            else:
                self._band = np.empty(0)  # Frees the old band before the new one is read.
                self._band = self._fetch(start, stop)
            self._start = start
        return self._band[start - self._start : stop - self._start]

    def whole(self) -> NDArray[Any]:
        limits.check_memory(self.rows * self.width * self.entry.item.dtype.itemsize, self.entry.path)
        return self.read(0, self.rows)

    def blanks(self, start: int, stop: int) -> NDArray[np.bool_] | None:
        """Which cells lie in chunks that were never written, and so would read as zeros."""
        if self._written is None:
            return None
        if not self._blanks or self._blanks[:2] != (start, stop):
            spans = zip(self._spans(start, stop), self._chunks, strict=True)
            places = np.ix_(*(np.arange(span.start, span.stop) // size for span, size in spans))
            self._blanks = (start, stop, self._as_rows(~self._written[places]))
        return self._blanks[2]

    def extent(self, cell: int, pick: Callable[[NDArray[Any]], NDArray[Any]]) -> FileExtent | None:
        """Where the part of a cell that `pick` takes lies in the file, if it is a plain number there."""
        if self._contiguous is None:
            return None
        offset, element = self._contiguous
        part = pick(element)
        # Longer integers may need their digits kept.
        if not (part.dtype.kind == "f" or (part.dtype.kind in "iu" and part.itemsize <= 4)):
            return None
        within, size = part.ctypes.data - element.ctypes.data, element.itemsize
        if math.prod(self.shape[: self.axis]) == 1:
            return FileExtent(offset, self.width * size, cell * size + within, part.dtype.str)
        if math.prod(self.shape[self.axis + 1 :]) == 1:
            return FileExtent(offset + cell * self.rows * size, size, within, part.dtype.str)
        return None

    @cached_property
    def _contiguous(self) -> tuple[int, NDArray[Any]] | None:
        """The offset and a model element, if the values lie in this very file as they would in memory."""
        dataset, dtype = self.entry.item, self.entry.item.dtype
        if _stands_for_npy(dataset):
            return dataset.external[0][1], np.zeros(1, dtype)
        offset = dataset.id.get_offset()
        if offset is None or dtype.hasobject or dtype.shape or dataset.file.filename != str(self.entry.opened.path):
            return None
        whole = dataset.id.get_storage_size() == dataset.size * dtype.itemsize
        return (
            (offset, np.zeros(1, dtype))
            if whole and dataset.id.get_type() == h5py.h5t.py_create(dtype, logical=True)
            else None
        )

    @cached_property
    def _chunks(self) -> tuple[int, ...]:
        return self.entry.item.chunks or ()

    @cached_property
    def _written(self) -> NDArray[np.bool_] | None:
        if not self._chunks:
            return None
        dataset = self.entry.item
        self.entry.opened.watchdog.feed(dataset.id.get_storage_size() // 100)
        grid = [-(-length // size) for length, size in zip(self.shape, self._chunks, strict=True)]
        share = dataset.id.get_num_chunks() / math.prod(grid)
        if share >= 1:
            return None
        if share < _LEAST_WRITTEN:
            shape = shape_text(self.shape)
            raise InputError(f"{self.entry.path} is declared as {shape}, but next to none of it was written.")
        written, corners = np.zeros(grid, bool), []
        dataset.id.chunk_iter(lambda chunk: corners.append(chunk.chunk_offset))
        written[tuple((np.array(corners) // self._chunks).T)] = True
        return written

    def _spans(self, start: int, stop: int) -> tuple[slice, ...]:
        spans = [slice(0, length) for length in self.shape]
        spans[self.axis] = slice(start, stop)
        return tuple(spans)

    def _as_rows(self, block: NDArray[Any]) -> NDArray[Any]:
        rows = np.moveaxis(block, self.axis, 0)
        return rows.reshape(len(rows), -1)

    def _fetch(self, start: int, stop: int) -> NDArray[Any]:
        """Reads on to the end of a chunk, where memory allows, so that none is decompressed twice."""
        if (array := self.entry.opened.held.get(self.entry.item)) is not None:
            return self._as_rows(array[self._spans(start, stop)])
        cell_bytes = self.entry.item.dtype.itemsize
        row_bytes, chunk_bytes = self.width * cell_bytes, 0
        if self._chunks:
            chunk_rows = self._chunks[self.axis]
            ahead = min(_AHEAD_BYTES_PER_COLUMN * max(row_bytes // 8, 1), _AHEAD_BYTES) // row_bytes
            stop = min(stop + min(-stop % chunk_rows, ahead), self.rows)
            chunk_bytes = math.prod(self._chunks) * cell_bytes
        if (needed := (stop - start) * row_bytes + chunk_bytes) > _AHEAD_BYTES:
            limits.check_memory(needed, self.entry.path)
        self.entry.opened.watchdog.feed(needed)
        try:
            return self._as_rows(_select(self.entry.item, self._spans(start, stop)))
        except UNREADABLE as error:
            place = f"{self.entry.path}, rows {start + 1:,} to {stop:,}"
            raise InputError(Note(f"it is damaged in {place} ({cause(error)}).", Topic.damaged)) from error


def _select(dataset: Any, spans: tuple[slice, ...]) -> NDArray[Any]:
    """One cell of the result is one element of the dataset, even where that element is an array."""
    block = np.zeros([span.stop - span.start for span in spans], [("cell", dataset.dtype)])
    stored_type = dataset.id.get_type()
    # PyTables keeps booleans as bit fields, which the library will copy but not convert.
    as_stored = stored_type.detect_class(h5py.h5t.BITFIELD) and stored_type.get_size() == block.itemsize
    cell_type = stored_type if as_stored and not block.dtype.hasobject else h5py.h5t.py_create(dataset.dtype)
    space = dataset.id.get_space()
    if dataset.shape:
        space.select_hyperslab(tuple(span.start for span in spans), block.shape)
    dataset.id.read(h5py.h5s.create_simple(block.shape), space, block, cell_type)
    return block if dataset.dtype.shape else block["cell"]
