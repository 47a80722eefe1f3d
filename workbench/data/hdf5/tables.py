"""A table: pieces side by side, or several such parts stacked."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorithms.base.errors import InputError
from workbench.data.dataset import Role
from workbench.data.hdf5 import naming
from workbench.data.hdf5.fields import ColumnCells, Piece, PieceKind, StoredColumn
from workbench.units import conversion


@dataclass(frozen=True, eq=False)
class TablePart:
    """Equally long pieces, side by side. `key` is its name among its neighbours, and its class if it is stacked."""

    key: str
    pieces: tuple[Piece, ...]
    labelled: bool = False

    @property
    def rows(self) -> int:
        return self.pieces[0].rows

    @property
    def width(self) -> int:
        return sum(piece.width for piece in self.pieces)

    @property
    def form(self) -> frozenset[tuple[object, ...]]:
        """A key that is equal for parts with the same columns."""
        alone = len(self.pieces) == 1
        return frozenset(
            ("" if alone else piece.key, piece.width, piece.is_text, frozenset(piece.names)) for piece in self.pieces
        )

    def fields(self) -> list[StoredColumn]:
        """Columns that would share a name are told apart by where they come from."""
        found = [(piece, field) for piece in self.pieces for field in piece.fields()]
        if not found:
            raise InputError(f"{self.pieces[0].entry.path} holds neither numbers nor text.")
        owners = Counter(name for _, name in {(piece, field.name) for piece, field in found})
        return [replace(f, name=_qualified(piece, f.name)) if owners[f.name] > 1 else f for piece, f in found]


def _qualified(piece: Piece, name: str) -> str:
    folder = posixpath.basename(posixpath.dirname(piece.entry.path))
    owner = piece.alias or (folder if piece.kind is PieceKind.vector else piece.key)
    return f"{owner} {name}".strip()


@dataclass(frozen=True, eq=False)
class CandidateTable:
    """A table that the file offers: one part, or several stacked."""

    name: str
    parts: tuple[TablePart, ...]
    # How strongly the file's own conventions point to this table.
    standing: int = 0
    notes: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    ordered: bool = False
    rates_unknown: bool = False

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    @property
    def width(self) -> int:
        return self.parts[0].width + (len(self.parts) > 1)

    @property
    def pieces(self) -> list[Piece]:
        return [piece for part in self.parts for piece in part.pieces]

    @property
    def transposed(self) -> bool | None:
        """Whether every matrix was turned. None unless all agree, so that giving it back reads the same table."""
        answers = {piece.turned for piece in self.pieces if piece.kind is PieceKind.matrix}
        return answers.pop() if len(answers) == 1 else None

    def fields(self) -> list[list[StoredColumn]]:
        """For each part, the same columns in the same order."""
        if len(self.parts) == 1:
            return [self.parts[0].fields()]
        first = _stackable(self.parts[0])
        name, role = ("source", Role.group) if self.parts[0].labelled else ("class", Role.label)
        return [[*_like(first, part), _constant(name, part.key, role)] for part in self.parts]


def stacked(name: str, parts: Sequence[TablePart]) -> CandidateTable:
    """The parts' names are the class, unless the parts have labels of their own."""
    return CandidateTable(name, tuple(parts), ordered=not parts[0].labelled, rates_unknown=not parts[0].labelled)


def _stackable(part: TablePart) -> list[StoredColumn]:
    """A dataset that is named for its class must not lend that name to its column."""
    fields, [piece, *others] = part.fields(), part.pieces
    if others or len(fields) > 1 or piece.names or (piece.alias and not naming.is_anonymous(piece.entry.name)):
        return fields
    return [replace(fields[0], name="value")]


def _like(first: list[StoredColumn], part: TablePart) -> list[StoredColumn]:
    fields = _stackable(part)
    by_name = {field.name: field for field in fields}
    if len(by_name) == len(first) and all(model.name in by_name for model in first):
        fields = [by_name[model.name] for model in first]
    if len(fields) != len(first):
        raise InputError(f"{part.key} has {len(fields)} columns where the first dataset has {len(first)}.")
    return [_converted(field, model, part.key) for field, model in zip(fields, first, strict=True)]


def _converted(field: StoredColumn, model: StoredColumn, key: str) -> StoredColumn:
    if field.is_numeric() != model.is_numeric():
        raise InputError(f"column “{model.name}” is text in one dataset and numbers in another, {key}.")
    if field.unit == model.unit or not (field.unit and model.unit):
        return field
    try:
        convert = conversion(field.unit, model.unit)
    except InputError as error:
        raise InputError(f"column “{model.name}” has another unit in {key}. {error}") from error

    def read(start: int, stop: int) -> ColumnCells:
        return ColumnCells(convert(np.asarray(field.read(start, stop).numbers, float)))

    return replace(field, read=read, unit=model.unit)


def _constant(name: str, text: str, role: Role) -> StoredColumn:
    return StoredColumn(
        name, lambda start, stop: ColumnCells(None, np.zeros(stop - start, np.int32), [text]), role=role
    )
