"""What the tree browser shows: a group's members, and the first cells of a table."""

from __future__ import annotations

from typing import Any

import h5py
import numpy as np

from algorithms.base.errors import InputError
from workbench.data import limits
from workbench.data.columns import unique_names
from workbench.data.hdf5 import frames, layouts, matlab
from workbench.data.hdf5.choice import by_paths
from workbench.data.hdf5.datasets import UNIT_ATTRIBUTES
from workbench.data.hdf5.messages import Node, NodeListing, TablePreview
from workbench.data.hdf5.stored import check_storage
from workbench.data.hdf5.tree import UNREADABLE, TooLarge, TreeEntry, check_depth, damaged
from workbench.data.options import ReadOptions

_PREVIEW_ROWS = 50
_PREVIEW_COLUMNS = 50


def listing(root: TreeEntry, options: ReadOptions) -> NodeListing:
    trail = layouts.locate(root, options.table or "/")
    check_depth(len(trail) - 1)
    if not layouts.has_members(trail[-1]):
        return NodeListing(())
    above = {entry.identity: entry.path for entry in reversed(trail)}
    return NodeListing(tuple(_node(entry, above) for entry in layouts.members(trail[-1])))


def preview(root: TreeEntry, options: ReadOptions) -> TablePreview:
    try:
        table = by_paths(root, options)
        limits.check_columns(table.width, table.name)
        parts = table.fields()
        fields, rows = parts[0][:_PREVIEW_COLUMNS], min(table.parts[0].rows, _PREVIEW_ROWS)
        columns = [field.read(0, rows).text() for field in fields]
    except (InputError, TooLarge) as error:
        return TablePreview(problem=str(error)[:1].upper() + str(error)[1:])
    names = unique_names(field.name for field in fields)
    headings = (f"{name} [{f.unit}]" if f.unit else name for name, f in zip(names, fields, strict=True))
    return TablePreview(tuple(headings), tuple(zip(*columns, strict=True)), table.rows, len(parts[0]))


def _node(entry: TreeEntry, above: dict[Any, str]) -> Node:
    shape, kind = None, "link"
    try:
        if entry.problem:
            raise InputError(entry.problem)
        shape, kind = _shape(entry), _type(entry)
        if entry.identity in above:
            raise InputError(f"it is a link back to {above[entry.identity]}")
        matlab.check_readable(entry)
        if entry.is_dataset:
            check_storage(entry)
        unit = ", ".join(entry.texts(*UNIT_ATTRIBUTES))
        return Node(entry.name, entry.path, layouts.has_members(entry), shape, kind, unit)
    except InputError as error:
        problem = str(error)
    except UNREADABLE as error:
        problem = str(damaged(error, ", or of a type that cannot be read"))
    return Node(entry.name, entry.path, shape=shape, type=kind, problem=f"I{problem[1:]}.")


def _shape(entry: TreeEntry) -> tuple[int, ...] | None:
    """As the program that wrote it would show it."""
    if not entry.is_dataset or entry.item.shape is None:
        return None
    if entry.has("MATLAB_empty"):
        return (0, 0)
    return tuple(entry.item.shape[:: -1 if matlab.class_of(entry) else 1])


def _type(entry: TreeEntry) -> str:
    if frames.is_frame(entry):
        return f"pandas {entry.text('pandas_type').removesuffix('_table')}"
    if named := entry.text("MATLAB_class", "NX_class"):
        return named
    if entry.is_dataset:
        return _value_type(entry.item.dtype)
    return "group" if entry.is_group else "data type"


def _value_type(dtype: np.dtype[Any]) -> str:
    if dtype.names:
        return f"table of {len(dtype.names)} fields"
    if dtype.shape:
        return f"arrays of {_value_type(dtype.base)}"
    checks = {
        "text": h5py.check_string_dtype,
        "enum": h5py.check_enum_dtype,
        "references": h5py.check_ref_dtype,
        "ragged arrays": h5py.check_vlen_dtype,
    }
    return next((name for name, check in checks.items() if check(dtype) is not None), dtype.name)
