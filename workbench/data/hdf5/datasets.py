"""The columns of one dataset: a vector, a matrix or compound records."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import itemgetter
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from workbench.data.hdf5 import naming, netcdf
from workbench.data.hdf5.fields import (
    ColumnCells,
    Decode,
    Piece,
    PieceKind,
    StoredColumn,
    Verbatim,
    decoder,
    is_text,
    number_cells,
    reading_numbers,
    text_cells,
)
from workbench.data.hdf5.stored import Stored, check_storage, holds_channels
from workbench.data.hdf5.tree import TreeEntry

UNIT_ATTRIBUTES = ("units", "unit", "column_units", "unit_string", "engineering_units")
_NAME_ATTRIBUTES = (
    *("columns", "column_names", "columnnames", "column names", "col_names", "colnames", "feature_names"),
    *("features", "names", "header", "headers", "channels", "channel_names", "variables", "fields", "labels"),
)
_GROUP_ATTRIBUTES = ("columns", "column_names", "feature_names", "channel_names")
_FEW_COLUMNS = 50

Pick = Callable[[NDArray[Any]], NDArray[Any]]


class Leaf(NamedTuple):
    """One number or text inside a stored element, and how to pick it from a vector of elements."""

    member: str
    name: str
    dtype: np.dtype[Any]
    pick: Pick


def leaves(dtype: np.dtype[Any], member: str = "", name: str = "", pick: Pick = np.asarray) -> Iterator[Leaf]:
    def then(step: Pick) -> Pick:
        return lambda cells: step(pick(cells))

    if dtype.names:
        for part in dtype.names:
            inner = f"{name}.{part}" if name else part
            yield from leaves(dtype[part], member or part, inner, then(itemgetter(part)))
    elif dtype.shape:
        for place, index in enumerate(np.ndindex(dtype.shape), 1):
            inner = name if math.prod(dtype.shape) == 1 else f"{name}_{place}".lstrip("_")
            yield from leaves(dtype.base, member, inner, then(itemgetter((slice(None), *index))))
    elif dtype.kind == "c":
        for part, step in (("real", np.real), ("imag", np.imag)):
            yield Leaf(member, f"{name}.{part}".lstrip("."), np.dtype(float), then(step))
    else:
        yield Leaf(member, name, dtype, pick)


def count_leaves(dtype: np.dtype[Any]) -> int:
    if dtype.names:
        return sum(count_leaves(dtype[part]) for part in dtype.names)
    return math.prod(dtype.shape) * count_leaves(dtype.base) if dtype.shape else 1 + (dtype.kind == "c")


def stored_field(stored: Stored, name: str, decode: Decode, cell: int = 0, pick: Pick = np.asarray) -> StoredColumn:
    def read(start: int, stop: int) -> ColumnCells:
        blanks = stored.blanks(start, stop)
        cells = decode(pick(stored.read(start, stop)[:, cell]))
        return cells if blanks is None else cells.without(blanks[:, cell])

    extent = stored.extent(cell, pick) if decode is number_cells else None
    return StoredColumn(name, Verbatim(read, extent) if extent else read)


def listed_in(entry: TreeEntry, attributes: Sequence[str], count: int) -> list[str]:
    """An attribute that lists `count` texts: as an array, as JSON, or with separators."""
    for attribute in filter(entry.has, attributes):
        texts = entry.texts(attribute)
        if len(texts) == 1 < count:
            joined = texts[0]
            splits = (re.split(mark, joined.strip()) for mark in ("\t", ";", ",", r"\s+"))
            texts = next((parts for parts in splits if len(parts) == count), [])
            with suppress(ValueError):
                texts = [str(text) for text in json.loads(joined)] if joined.startswith("[") else texts
        if len(texts) == count:
            return [text.strip() for text in texts]
    return []


def dataset_piece(entry: TreeEntry, *, column_major: bool = False) -> Piece | None:
    """The columns of a dataset. None if it is empty, or of a type that makes no column."""
    dataset = entry.item
    shape, dtype = dataset.shape, dataset.dtype
    if shape is None or not dataset.size or netcdf.is_bare_dimension(entry):
        return None
    if not (dtype.names or dtype.shape or dtype.kind == "c" or decoder(entry, dtype)):
        return None
    check_storage(entry)
    if dtype == "S1" and len(shape) == 2 and netcdf.is_variable(entry):
        return _characters(entry)
    if dtype.names and dataset.size == 1 and (record := _record_of_vectors(entry)):
        return record
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    if len(shape) == 2 and len(axes) == 1 and listed_in(entry, _NAME_ATTRIBUTES, dataset.size):
        return _piece(entry, 1 - axes[0], PieceKind.matrix)
    if not column_major and _is_one_part(entry):
        return replace(_piece(entry, 0, PieceKind.matrix), turn=lambda: _piece(entry, 1, PieceKind.vector))
    axes = axes[::-1] if column_major else axes
    if len(axes) == 2:
        upright, turned = (_piece(entry, axis, PieceKind.matrix) for axis in axes)
        return replace(upright, turn=lambda: replace(turned, turned=True))
    return _piece(entry, axes[0] if axes else 0, PieceKind.cube if len(axes) > 2 else PieceKind.vector)


def _is_one_part(entry: TreeEntry) -> bool:
    """Whether a 1 × n dataset is a matrix with a single row so far, and not a vector that lies on its side."""
    dataset = entry.item
    if dataset.ndim != 2 or dataset.shape[0] != 1 or dataset.size == 1 or is_text(dataset.dtype):
        return False
    growing = dataset.maxshape[0] is None and dataset.maxshape[1] is not None
    return growing or (dataset.size <= _FEW_COLUMNS and naming.is_matrix(entry.name))


def _column_names(entry: TreeEntry, width: int) -> list[str]:
    """From the matrix's own attributes, or else from those of its group."""
    group = replace(entry, item=entry.item.parent)
    return listed_in(entry, _NAME_ATTRIBUTES, width) or listed_in(group, _GROUP_ATTRIBUTES, width)


def _piece(entry: TreeEntry, axis: int, kind: PieceKind) -> Piece:
    stored, dtype = Stored(entry, axis), entry.item.dtype
    width = stored.width * count_leaves(dtype)
    names = _column_names(entry, width) if kind is PieceKind.matrix else []
    if kind is PieceKind.vector and dtype.names and dtype.names != ("real", "imag"):
        kind, names = PieceKind.records, list(dtype.names)
    scale = netcdf.scale(entry, axis) if netcdf.is_variable(entry) else None
    return Piece(
        entry,
        kind,
        stored.rows,
        width,
        lambda: _fields(Stored(entry, axis), kind, names),
        is_text(dtype),
        tuple(names),
        dimension=scale.name if scale else "",
    )


def _fields(stored: Stored, kind: PieceKind, names: list[str]) -> list[StoredColumn]:
    entry, dtype = stored.entry, stored.entry.item.dtype
    unpack = netcdf.unpacker(entry) if dtype.kind in "iuf" and not is_text(dtype) else None
    parts = list(leaves(np.dtype([("cell", dtype)]) if dtype.shape else dtype))
    stems = [""] if kind is PieceKind.records else _cell_names(stored)
    columns = [(cell, stem, leaf) for cell, stem in enumerate(stems) for leaf in parts]
    units = listed_in(entry, UNIT_ATTRIBUTES, len(columns))
    member_units = _member_units(entry)
    fields = []
    for place, (cell, stem, leaf) in enumerate(columns):
        inner = leaf.name.removeprefix("cell_") if dtype.shape else leaf.name
        name = names[place] if names and kind is PieceKind.matrix else ".".join(filter(None, (stem, inner)))
        if decode := unpack or decoder(entry, leaf.dtype):
            unit = units[place] if units else member_units.get(leaf.member, member_units[""])
            field = stored_field(stored, name, decode, cell, leaf.pick).titled(name, unit)
            fields.append(reading_numbers(field, stored.rows) if h5py.check_string_dtype(leaf.dtype) else field)
    return fields


def _member_units(entry: TreeEntry) -> dict[str, str]:
    """By member of a compound type, and under the empty name for all the rest."""
    members = entry.item.dtype.names or ()
    listed, common = listed_in(entry, UNIT_ATTRIBUTES, len(members)), entry.texts(*UNIT_ATTRIBUTES)
    units = {"": common[0] if len(common) == 1 else ""}
    for place, member in enumerate(members):
        stems = (member, member.lower(), f"field_{place}")
        own = entry.text(*(f"{stem}_{word}" for stem in stems for word in ("units", "unit")))
        units[member] = own or (listed[place] if listed else units[""])
    return units


def _cell_names(stored: Stored) -> list[str]:
    """A matrix's columns are numbered, unless a dimension scale names them. A long, narrow cube holds channels."""
    entry = stored.entry
    if stored.width == 1:
        return [entry.name]
    scale = netcdf.scale(entry, 1 - stored.axis) if len(stored.shape) == 2 else None
    if scale and scale.item.shape == (stored.width,) and (coordinates := dataset_piece(scale)):
        marks = coordinates.sample(stored.width).text()
        if coordinates.is_text and not netcdf.is_variable(entry):
            return marks
        return [f"{entry.name}_{mark}" for mark in marks]
    if holds_channels(stored.shape, stored.rows):
        sides = [side for axis, side in enumerate(stored.shape) if axis != stored.axis and side > 1]
        cells = (cell if sides[0] < sides[1] else cell[::-1] for cell in np.ndindex(*sides))
        return [f"channel {channel + 1} t{sample}" for channel, sample in cells]
    return [f"{entry.name}_{place}" for place in range(1, stored.width + 1)]


def _characters(entry: TreeEntry) -> Piece:
    """netCDF's classic text: a character to a cell."""
    stored = Stored(entry)

    def read(start: int, stop: int) -> ColumnCells:
        words = np.ascontiguousarray(stored.read(start, stop)).view(f"S{stored.width}")
        return text_cells(words.ravel().tolist(), lambda word: entry.opened.text(word).rstrip())

    return _piece(entry, 0, PieceKind.vector).with_fields([StoredColumn(entry.name, read)])


def _record_of_vectors(entry: TreeEntry) -> Piece | None:
    """A single record whose array members are equally long holds its columns in them."""
    dtype = entry.item.dtype
    members = [name for name in dtype.names if dtype[name].shape and decoder(entry, dtype[name].base)]
    shapes = {dtype[name].shape for name in members}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 1 or shape[0] < 2:
        return None
    stored, units = Stored(entry), _member_units(entry)

    def field(name: str) -> StoredColumn:
        decode = decoder(entry, dtype[name].base)
        assert decode
        column = StoredColumn(name, lambda start, stop: decode(stored.read(0, 1)[name][0, 0, start:stop]))
        return column.titled(name, units[name])

    return Piece(entry, PieceKind.records, shape[0], len(members), lambda: [*map(field, members)], names=(*members,))
