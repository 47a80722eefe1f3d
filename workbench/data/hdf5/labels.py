"""Recognising the label among a table's pieces, and giving its classes their names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from workbench.data.dataset import Role
from workbench.data.hdf5 import matlab, naming
from workbench.data.hdf5.datasets import listed_in
from workbench.data.hdf5.fields import ColumnCells, Piece, PieceKind, StoredColumn, named_cells
from workbench.data.limits import MAX_CLASSES
from workbench.data.vocabulary import Hint, hint

_CLASS_ATTRIBUTES = ("classes", "class_names", "classnames", "target_names", "label_names", "categories")
_ROWS_AT_A_TIME = 2**20
_FEW_CLASSES = 20


def is_named_label(piece: Piece, *, beside_matrix: bool = True) -> bool:
    names = (piece.key, piece.entry.name, *(piece.names if piece.kind is PieceKind.vector else ()))
    return any(naming.is_label(name) or (beside_matrix and naming.is_response(name)) for name in names)


def is_discrete(piece: Piece) -> bool:
    """Whether it has few values, some of which repeat: otherwise they are readings, or a list of names."""
    if piece.kind is not PieceKind.vector or piece.width != 1:
        return False
    cells = piece.sample()
    values = np.asarray(cells.numbers if cells.codes is None else cells.codes, float)
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    return len(distinct) <= min(MAX_CLASSES, len(values) - 1, max(_FEW_CLASSES, len(values) // 5)) and bool(
        np.all(distinct % 1 == 0)
    )


def from_one_hot(piece: Piece) -> Piece:
    """A label stored as a column of 0 and 1 for each class, as the number of that column. Else unchanged."""
    if piece.kind is not PieceKind.matrix or piece.is_text or not is_named_label(piece):
        return piece
    upright = piece.turn() if piece.turn and piece.width > piece.rows else piece
    if upright.width > MAX_CLASSES:
        return piece
    columns, first = upright.fields(), int(bool(matlab.class_of(piece.entry)))

    def read(start: int, stop: int) -> ColumnCells:
        marks = np.array([column.read(start, stop).numbers for column in columns])
        clear = ((marks == 1).sum(axis=0) == 1) & ((marks == 0).sum(axis=0) == len(columns) - 1)
        places = marks.argmax(axis=0)
        spelled = ColumnCells(places + first, places, upright.names) if upright.names else ColumnCells(places + first)
        return spelled.without(~clear)

    vector = upright.with_fields([StoredColumn(piece.key, read)], kind=PieceKind.vector, names=(), turn=None)
    return vector if np.isnan(np.asarray(vector.sample().numbers, float)).mean() < 0.1 else piece


def with_label(pieces: Sequence[Piece], lists: Sequence[Piece], *, chosen: bool) -> tuple[list[Piece], bool]:
    """Marks the label or the target, if there is one. The user may have `chosen` a vector to be it."""
    vectors = [piece for piece in pieces if piece.kind is PieceKind.vector and piece.width == 1]
    beside_matrix = any(piece.kind is not PieceKind.vector or piece.key == "X" for piece in pieces)
    named = [piece for piece in vectors if is_named_label(piece, beside_matrix=beside_matrix)]
    if beside_matrix and len(vectors) == 1 and (chosen or _may_be_label(vectors[0], pieces)):
        named = vectors
    labels = [piece for piece in named if is_discrete(piece)]
    targets = [piece for piece in named if beside_matrix and naming.is_response(piece.key)]
    if len(pieces) == 1 or not (labels or targets):
        # Among named columns the caller finds the label.
        return list(pieces), any(naming.is_label(n) for p in pieces if p.kind is PieceKind.records for n in p.names)
    found = min(labels or targets, key=lambda piece: not naming.is_response(piece.key))
    field = found.fields()[0]
    if labels and field.is_numeric():
        field = _with_class_names(field, found, lists)
    marked = found.with_fields([replace(field, role=Role.target if not labels and field.is_numeric() else Role.label)])
    others = [piece for piece in pieces if piece is not found]
    after_matrices = [place for place, piece in enumerate(others, 1) if piece.kind is not PieceKind.vector]
    others.insert(max(after_matrices, default=pieces.index(found)), marked)
    return others, True


def _may_be_label(vector: Piece, pieces: Sequence[Piece]) -> bool:
    """The only vector beside a matrix is its label in any language, unless it is plainly something else."""
    if vector.dimension or any(piece.kind is PieceKind.records for piece in pieces) or vector.fields()[0].unit:
        return False
    return hint(vector.key, "") in (Hint.NONE, Hint.MAYBE_LABEL, Hint.LABEL) and not _is_constant(vector)


def _is_constant(vector: Piece) -> bool:
    last = vector.fields()[0].read(vector.rows - 1, vector.rows)
    return len({*vector.sample().text(), *last.text()}) == 1


def _with_class_names(field: StoredColumn, piece: Piece, lists: Sequence[Piece]) -> StoredColumn:
    counts = (len(piece.entry.attribute(name)) for name in _CLASS_ATTRIBUTES)
    names = listed_in(piece.entry, _CLASS_ATTRIBUTES, count) if (count := max(counts)) > 1 else []
    legends = [other for other in lists if naming.lists_classes(other.key) and other.rows <= MAX_CLASSES]
    if not names and len(legends) == 1:
        names = legends[0].sample().text()
    if not names:
        return field

    @cache
    def legend() -> dict[float, str]:
        """Codes count from 0, or from 1 as in MATLAB. If neither fits, the names are not theirs."""
        codes: set[float] = set()
        for start in range(0, piece.rows, _ROWS_AT_A_TIME):
            found = np.unique(np.asarray(field.read(start, min(start + _ROWS_AT_A_TIME, piece.rows)).numbers))
            codes.update(found[found == found][: len(names) + 1].tolist())
        bases = (1, 0) if matlab.class_of(piece.entry) else (0, 1)
        fitting = (dict(enumerate(names, base)) for base in bases if codes <= {*range(base, base + len(names))})
        return {float(code): name for code, name in next(fitting, {}).items()}

    def read(start: int, stop: int) -> ColumnCells:
        cells = field.read(start, stop)
        numbers = np.asarray(cells.numbers)
        return named_cells(numbers, legend())._replace(numbers=numbers) if legend() else cells

    return replace(field, read=read)
