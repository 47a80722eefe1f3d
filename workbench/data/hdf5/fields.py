"""Columns that are still in the file, and how stored values become numbers or text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from workbench.data.columns import EXACT_INTEGERS
from workbench.data.dataset import Role, number_text
from workbench.data.hdf5.messages import FileExtent
from workbench.data.hdf5.tree import TreeEntry
from workbench.data.numbers import FAULT, MISSING, Marks, NumberStyle, commonest, normalised
from workbench.units import bare_unit, split_unit

_SAMPLE_ROWS = 1_000


class ColumnCells(NamedTuple):
    """A stretch of one column: numbers, or text as codes into levels with -1 for a gap, or numbers with spellings."""

    numbers: NDArray[Any] | None = None
    codes: NDArray[Any] | None = None
    levels: Sequence[str] = ()

    def text(self) -> list[str]:
        if self.codes is not None:
            return [self.levels[code] if code >= 0 else "" for code in self.codes.tolist()]
        return [number_text(float(number)) for number in np.asarray(self.numbers).tolist()]

    def without(self, gaps: NDArray[np.bool_] | None) -> ColumnCells:
        if gaps is None or not gaps.any():
            return self
        numbers = None if self.numbers is None else np.where(gaps, np.nan, self.numbers)
        return ColumnCells(numbers, None if self.codes is None else np.where(gaps, -1, self.codes), self.levels)


Decode = Callable[[NDArray[Any]], ColumnCells]


@dataclass(frozen=True)
class Verbatim:
    """Reads numbers just as they lie in the file. Whatever wraps it to change them hides the extent."""

    read: Callable[[int, int], ColumnCells]
    extent: FileExtent

    def __call__(self, start: int, stop: int) -> ColumnCells:
        return self.read(start, stop)


@dataclass(frozen=True)
class StoredColumn:
    """A column that is still in the file, and how to read a stretch of it."""

    name: str
    read: Callable[[int, int], ColumnCells]
    unit: str = ""
    role: Role | None = None
    logarithm: bool = False
    limits: tuple[float, ...] = ()

    @property
    def extent(self) -> FileExtent | None:
        return self.read.extent if isinstance(self.read, Verbatim) else None

    def is_numeric(self) -> bool:
        return self.read(0, 1).numbers is not None

    def titled(self, heading: str, unit: str = "") -> StoredColumn:
        """A unit in the heading, as in `U [mV]`, counts where the file states no other."""
        name, inside = split_unit(heading)
        stated = bare_unit(unit) or self.unit
        return replace(self, name=heading if stated and stated != inside else name, unit=stated or inside)


class PieceKind(Enum):
    vector = auto()
    matrix = auto()
    # Three axes or more: a row for each step along the first.
    cube = auto()
    # Columns that have names of their own.
    records = auto()


@dataclass(frozen=True, eq=False)
class Piece:
    """The columns that one dataset, or one pandas frame, can give to a table. None is read until asked for."""

    entry: TreeEntry
    kind: PieceKind
    rows: int
    width: int
    fields: Callable[[], list[StoredColumn]]
    is_text: bool = False
    # The names of its columns, where the file gives them.
    names: tuple[str, ...] = ()
    # The same matrix with rows and columns exchanged.
    turn: Callable[[], Piece] | None = None
    turned: bool = False
    # The netCDF dimension that the rows run along.
    dimension: str = ""
    # The group that it stands for, being all that the group holds.
    alias: str = ""
    doubt: str = ""

    @property
    def key(self) -> str:
        """Its name among its neighbours."""
        return self.alias or self.entry.name

    def sample(self, rows: int = 10_000) -> ColumnCells:
        return self.fields()[0].read(0, min(rows, self.rows))

    def renamed(self, rename: Callable[[int, str], str]) -> Piece:
        """`rename` is given each column's place, from 1, and its name."""
        return replace(
            self, fields=lambda: [replace(f, name=rename(at, f.name)) for at, f in enumerate(self.fields(), 1)]
        )

    def with_fields(self, fields: list[StoredColumn], **changes: Any) -> Piece:
        return replace(self, fields=lambda: list(fields), width=len(fields), **changes)


def text_cells(cells: Iterable[Any], spell: Callable[[Any], str] = str) -> ColumnCells:
    seen: dict[Any, int] = {}
    codes = np.array([seen.setdefault(cell, len(seen)) for cell in cells], np.int32)
    return ColumnCells(None, codes, [spell(cell) for cell in seen])


def named_cells(values: NDArray[Any], names: Mapping[Any, str]) -> ColumnCells:
    """Text for numbers that stand for names. A number with no name is spelled as a number."""
    distinct, codes = np.unique(values, return_inverse=True)
    return ColumnCells(None, codes, [names.get(value, number_text(float(value))) for value in distinct.tolist()])


def number_cells(values: NDArray[Any]) -> ColumnCells:
    if values.dtype.kind == "b":
        return ColumnCells(values, (values != 0).astype(np.int32), ("False", "True"))
    long = values.dtype.kind in "iu" and values.itemsize == 8
    if long and max(int(values.max()), -int(values.min())) > EXACT_INTEGERS:
        return text_cells(values.tolist())._replace(numbers=values)
    return ColumnCells(values)


def fixed_text_cells(values: NDArray[Any], spell: Callable[[Any], str]) -> ColumnCells:
    if values.dtype.kind != "S" or values.itemsize > 8:
        return text_cells(values.tolist(), spell)
    # Short labels sort several times faster as integers.
    distinct, codes = np.unique(values.astype("S8").view(np.uint64), return_inverse=True)
    return ColumnCells(None, codes, [spell(cell) for cell in distinct.view("S8").tolist()])


def reading_numbers(field: StoredColumn, rows: int) -> StoredColumn:
    """A text field as numbers, if that is what its first cells spell. They keep their spelling."""
    words = {word for level in field.read(0, min(rows, _SAMPLE_ROWS)).levels if (word := normalised(level))} - MISSING
    readings = [word for word in words if not FAULT.fullmatch(word)]
    style = NumberStyle(commonest(Marks.of(readings).decimals) or ".")
    if not readings or any(style.parse(word) is None for word in readings):
        return field

    def read(start: int, stop: int) -> ColumnCells:
        cells = field.read(start, stop)
        return cells._replace(numbers=np.append(style.parse_all(cells.levels)[0], np.nan)[cells.codes])

    return replace(field, read=read)


def is_text(dtype: np.dtype[Any]) -> bool:
    return bool(h5py.check_string_dtype(dtype) or h5py.check_enum_dtype(dtype))


def decoder(entry: TreeEntry, dtype: np.dtype[Any]) -> Decode | None:
    """The function that turns stored values into cells. None for references, ragged arrays and the like."""
    spell = entry.opened.text
    if h5py.check_string_dtype(dtype):
        return lambda values: fixed_text_cells(values, spell)
    if members := h5py.check_enum_dtype(dtype):
        names = {value: spell(name) for name, value in members.items()}
        return lambda values: named_cells(values, names)
    return number_cells if dtype.kind in "biuf" else None
