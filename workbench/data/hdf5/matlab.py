"""MATLAB 7.3: arrays stored with their axes reversed, and cells and struct arrays as references."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import h5py
import numpy as np

from algorithms.base.errors import InputError
from workbench.data.dataset import number_text
from workbench.data.hdf5.datasets import dataset_piece
from workbench.data.hdf5.fields import ColumnCells, Piece, PieceKind, StoredColumn, text_cells
from workbench.data.hdf5.stored import Stored
from workbench.data.hdf5.tree import TreeEntry, check_count

BOOKKEEPING = ("#refs#", "#subsystem#")
_CELLS_SAMPLED = 20


def class_of(entry: TreeEntry) -> str:
    return entry.text("MATLAB_class")


def holds_references(entry: TreeEntry) -> bool:
    return entry.is_dataset and h5py.check_ref_dtype(entry.item.dtype) is h5py.Reference


def is_struct_array(entry: TreeEntry) -> bool:
    """Whether its fields are arrays of references that, unlike cell arrays, have no class."""
    if not entry.is_group or entry.element is not None or class_of(entry) != "struct":
        return False
    return any(holds_references(field) and not class_of(field) for field in map(entry.child, entry.links()[:1]))


def check_readable(entry: TreeEntry) -> None:
    if entry.has("MATLAB_sparse"):
        raise InputError("it is a sparse matrix: save full(...) of it")
    if entry.has("MATLAB_object_decode"):
        raise InputError(
            f"it is a MATLAB {class_of(entry)}, whose layout is not published: "
            "use writetable, or save it as a matrix, a struct or a cellstr"
        )


def members(entry: TreeEntry) -> list[TreeEntry]:
    """What a cell array, a struct array or one of its elements holds, named as MATLAB would."""
    if entry.element is not None:
        fields = map(entry.child, entry.links())
        return [_target(field, entry.element, field.name, f"{entry.path}.{field.name}") for field in fields]
    count = entry.item.size if entry.is_dataset else entry.child(entry.links()[0]).item.size
    check_count(count)
    if entry.is_dataset:
        return [_target(entry, at, f"{entry.name}{{{at + 1}}}", f"{entry.path}{{{at + 1}}}") for at in range(count)]
    return [
        replace(entry, name=f"{entry.name}({at + 1})", path=f"{entry.path}({at + 1})", element=at)
        for at in range(count)
    ]


def _target(references: TreeEntry, place: int, name: str, path: str) -> TreeEntry:
    references.opened.watchdog.feed()
    dataset = references.item
    reference = dataset[np.unravel_index(place, dataset.shape)]
    if not reference:
        return TreeEntry(references.opened, name, path, problem="it refers to nothing")
    return TreeEntry(references.opened, name, path, dataset.file[reference])


def holds_values(references: TreeEntry) -> bool:
    """Whether these cells are each one number or text, so that together they make columns."""
    places = range(0, references.item.size, references.item.size // _CELLS_SAMPLED + 1)
    return all(_value(_target(references, place, "", "")) is not ... for place in places)


def matlab_piece(entry: TreeEntry) -> Piece | None:
    if entry.has("MATLAB_empty"):
        return None
    if holds_references(entry):
        return _cell_piece(entry) if entry.item.ndim == 2 and entry.item.size and holds_values(entry) else None
    if class_of(entry) != "char":
        return dataset_piece(entry, column_major=True)
    stored = Stored(entry, axis=1)
    field = StoredColumn(entry.name, lambda start, stop: text_cells(map(_characters, stored.read(start, stop))))
    return Piece(entry, PieceKind.vector, stored.rows, 1, lambda: [field], is_text=True)


def _characters(codes: Any) -> str:
    """The rows of a char matrix are padded with spaces."""
    encoding, width = ("utf-32-le", "<u4") if codes.itemsize == 4 else ("utf-16-le", "<u2")
    return str(codes.astype(width).tobytes().decode(encoding, "replace").rstrip(" \0"))


def _value(cell: TreeEntry) -> Any:
    """One number or text; None for an empty cell; Ellipsis for anything larger."""
    if cell.problem or cell.has("MATLAB_empty"):
        return None
    if not cell.is_dataset or cell.item.dtype.kind not in "biuf" or cell.has("MATLAB_object_decode"):
        return ...
    if class_of(cell) == "char":
        return _characters(cell.item[()]) if cell.item.shape[-1] == 1 else ...
    return float(cell.item[()].item()) if cell.item.size == 1 else ...


def _cell_piece(entry: TreeEntry) -> Piece:
    stored = Stored(entry, axis=1 if entry.item.shape[1] > 1 else 0)
    file = entry.item.file

    def values(column: int, start: int, stop: int) -> list[Any]:
        found = []
        for row, reference in enumerate(stored.read(start, stop)[:, column], start + 1):
            entry.opened.watchdog.feed()
            found.append(_value(TreeEntry(entry.opened, "", "", file[reference])) if reference else None)
            if found[-1] is ...:
                raise InputError(f"row {row:,} of {entry.path} holds more than one number or text.")
        return found

    def is_text(column: int, start: int) -> bool:
        sample = values(column, start, min(start + _CELLS_SAMPLED, stored.rows))
        return sum(isinstance(cell, str) for cell in sample) > sum(isinstance(cell, float) for cell in sample)

    # A sheet read with readcell has its names in the first row.
    top = [values(column, 0, 1)[0] for column in range(stored.width)]
    named = stored.width > 1 and stored.rows > 1 and all(isinstance(cell, str) for cell in top)
    skip = int(named and not all(is_text(column, 1) for column in range(stored.width)))
    texts = [is_text(column, skip) for column in range(stored.width)]

    def field(column: int) -> StoredColumn:
        def read(start: int, stop: int) -> ColumnCells:
            cells = values(column, start + skip, stop + skip)
            if texts[column]:
                return text_cells(
                    cells,
                    lambda cell: cell if isinstance(cell, str) else number_text(math.nan if cell is None else cell),
                )
            for row, cell in enumerate(cells, start + skip + 1):
                if isinstance(cell, str):
                    raise InputError(f"row {row:,} of {entry.path} holds the text “{cell}” among numbers.")
            return ColumnCells(np.array(cells, float))

        name = entry.name if stored.width == 1 else f"{entry.name}_{column + 1}"
        return StoredColumn(name, read).titled(top[column] if skip else name)

    fields = [*map(field, range(stored.width))]
    kind, names = (PieceKind.vector, ()) if stored.width == 1 else (PieceKind.records, tuple(f.name for f in fields))
    return Piece(entry, kind, stored.rows - skip, stored.width, lambda: list(fields), all(texts), names)
