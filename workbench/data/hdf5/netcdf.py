"""netCDF's dimensions, and the attributes that the CF conventions define for any dataset."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.data.hdf5.fields import ColumnCells, Decode, Piece, StoredColumn, named_cells, number_cells
from workbench.data.hdf5.tree import TreeEntry

_GAP_MARKS = ("_FillValue", "missing_value", "valid_range", "valid_min", "valid_max")
_CONVENTIONS = (*_GAP_MARKS, "scale_factor", "add_offset", "flag_meanings", "_Unsigned")


def is_variable(entry: TreeEntry) -> bool:
    return entry.has("_Netcdf4Dimid") or entry.has("_Netcdf4Coordinates")


def is_bare_dimension(entry: TreeEntry) -> bool:
    """A dimension with no coordinates is kept as a dataset of zeros."""
    return entry.has("NAME") and entry.text("NAME").startswith("This is a netCDF dimension but not")


def scale(entry: TreeEntry, axis: int) -> TreeEntry | None:
    """The dataset that names an axis and may give its coordinates."""
    if entry.has("CLASS") and entry.text("CLASS") == "DIMENSION_SCALE":
        return entry if axis == 0 else None
    scales = entry.attribute("DIMENSION_LIST")
    if axis >= len(scales) or not len(scales[axis]):
        return None
    item = entry.item.file[scales[axis][0]]
    path = entry.opened.text(item.name or "")
    return TreeEntry(entry.opened, path.rpartition("/")[2], path, item)


def padded(piece: Piece, rows: int) -> Piece:
    """The field with gaps after its end: along an unlimited dimension, a variable ends where it was last written."""

    def pad(field: StoredColumn) -> StoredColumn:
        def read(start: int, stop: int) -> ColumnCells:
            first = min(start, piece.rows - 1)
            cells, places = field.read(first, min(stop, piece.rows)), np.arange(start, stop)
            taken = np.minimum(places, piece.rows - 1) - first
            numbers, codes = (None if part is None else part[taken] for part in (cells.numbers, cells.codes))
            return ColumnCells(numbers, codes, cells.levels).without(places >= piece.rows)

        return replace(field, read=read)

    return piece if piece.rows == rows else replace(piece, rows=rows, fields=lambda: [*map(pad, piece.fields())])


def unpacker(entry: TreeEntry) -> Decode | None:
    """Applies fill values, the valid range, packing and flag names. None if the dataset has none of these."""
    if not (is_variable(entry) or any(map(entry.has, _CONVENTIONS))):
        return None
    stored = entry.item.dtype
    unsigned = stored.kind == "i" and entry.text("_Unsigned").lower() == "true"
    meant = np.dtype(f"u{stored.itemsize}") if unsigned else stored

    def numbers(name: str) -> list[Any]:
        values = entry.attribute(name)
        return list(values) if values.dtype.kind in "iuf" else []

    def raw(name: str) -> list[Any]:
        """In the dataset's own precision: a float32 never equals the float64 -999.9."""
        return [v.astype(meant) if stored.kind == "f" or v.dtype == stored else v for v in numbers(name)]

    fills = raw("_FillValue") + raw("missing_value")
    # netCDF's default fill value is one that a byte may well hold in earnest.
    if is_variable(entry) and not entry.has("_FillValue") and stored.itemsize > 1 and entry.item.fillvalue:
        fills.append(np.asarray(entry.item.fillvalue).astype(meant))
    lows, highs = raw("valid_range")[:1] + raw("valid_min"), raw("valid_range")[1:] + raw("valid_max")
    factor, offset = numbers("scale_factor"), numbers("add_offset")
    meanings, flags = entry.text("flag_meanings").split(), raw("flag_values")
    named = len(meanings) == len(flags) and not entry.has("flag_masks")
    names = dict(zip(map(float, flags), meanings, strict=True)) if named else {}

    def unpack(values: NDArray[Any]) -> ColumnCells:
        values = values.astype(meant, copy=False)
        tests = [values == fill for fill in fills]
        tests += [values < low for low in lows] + [values > high for high in highs]
        if factor or offset:
            values = values.astype(np.float64) * (factor or [1])[0] + (offset or [0])[0]
        gaps = np.any(tests, axis=0) if tests else None
        if gaps is not None and gaps.any():
            values = np.where(gaps, values.dtype.type(0), values)
        return (named_cells(values, names) if names else number_cells(values)).without(gaps)

    return unpack
