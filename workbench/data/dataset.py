"""A table in memory: immutable columns with units and roles, and where they came from."""

from __future__ import annotations

import copy
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from algorithms.base.errors import InputError
from algorithms.base.lazy import lazy
from algorithms.base.names import suggestion
from algorithms.expressions.formulas import Derived
from workbench.data.options import ReadOptions
from workbench.data.spec_limits import SpecLimits
from workbench.data.summaries import Summary, summarise_numbers, summarise_text

Codes = NDArray[np.int32]
Rows = slice | Sequence[int] | NDArray[np.integer[Any]] | NDArray[np.bool_]


class Role(StrEnum):
    """What a column is for."""

    feature = "feature"
    label = "label"
    target = "target"
    group = "group"
    weights = "weights"
    identifier = "identifier"
    ignored = "ignored"


@dataclass(frozen=True, eq=False)
class Column:
    """One column: float64 numbers with NaN for a gap, or text as int32 codes into `levels` with -1 for a gap."""

    name: str
    values: NDArray[Any]
    levels: Sequence[str] | None = None
    unit: str = ""
    role: Role = Role.feature
    logarithm: bool = False
    # The cells as text, where the numbers alone would not give them back: 007, or 19 digits.
    spelling: Column | None = None
    # The numbers that were read as gaps, such as -200.
    missing_codes: tuple[float, ...] = ()
    limits: SpecLimits | None = None
    derived: Derived | None = None  # the formula that made it
    curve: str = ""  # the name of the waveform that it is a sample of
    _cache: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def numeric(self) -> bool:
        return self.levels is None

    @property
    def title(self) -> str:
        """The name that people know it by: its own or, for a sample, that of its curve."""
        return self.curve or self.name

    @property
    def heading(self) -> str:
        stated = not self.unit or self.name.endswith((f"[{self.unit}]", f"({self.unit})"))
        return self.name if stated else f"{self.name} [{self.unit}]"

    def used_as(self, role: Role, *, logarithm: bool = False) -> Column:
        """The same cells in another role. Whatever was already computed from them is kept."""
        other = copy.copy(self)
        vars(other).update(role=role, logarithm=logarithm)
        return other

    def take(self, rows: Rows) -> Column:
        spelling = self.spelling.take(rows) if self.spelling else None
        limits = self.limits.take(rows) if self.limits else None
        return replace(self, values=self.values[rows], spelling=spelling, limits=limits)

    def gaps(self) -> NDArray[np.bool_]:
        return np.isnan(self.values) if self.levels is None else self.values < 0

    def text(self, rows: Rows = slice(None)) -> list[str]:
        """The cells as the user would recognise them, empty for a gap."""
        if self.spelling:
            return self.spelling.text(rows)
        cells, levels = self.values[rows].tolist(), self.levels
        if levels is None:
            return [number_text(cell) for cell in cells]
        return [levels[code] if code >= 0 else "" for code in cells]

    def coded(self) -> tuple[Codes, tuple[str, ...]]:
        """Codes (-1 for a gap) into the values that occur, in natural order, for use as label or group."""
        if self.spelling:
            return self.spelling.coded()
        if "coded" not in self._cache:
            coded = _code_numbers(self.values) if self.levels is None else _code_text(self.values, self.levels)
            self._cache["coded"] = coded
        codes, levels = self._cache["coded"]
        return codes, levels

    @property
    def summary(self) -> Summary:
        if "summary" not in self._cache:
            summarise = summarise_numbers if self.numeric else summarise_text
            self._cache["summary"] = summarise(self.values)
        summary: Summary = self._cache["summary"]
        return summary

    def standing_for(self, dataset: Dataset) -> Column:
        """A column that stands for the whole curve whose first sample this is. Its mean and spread are of some rows."""
        samples = dataset.curves[self.curve]
        if "curve" not in self._cache:
            block = dataset.matrix(sample.name for sample in samples)
            some = summarise_numbers(block[:: block.size // 500_000 + 1].ravel())
            low, high = (float(end.reduce(block, axis=None, initial=math.nan)) for end in (np.fmin, np.fmax))
            self._cache["curve"] = replace(some, missing=int(np.isnan(block).any(axis=1).sum()), min=low, max=high)
        is_used = any(sample.role == Role.feature for sample in samples)
        whole = replace(self, name=self.curve, role=Role.feature if is_used else Role.ignored)
        whole._cache["summary"] = self._cache["curve"]
        return whole


@dataclass(frozen=True)
class Source:
    """A file that rows came from. `path` is None for pasted or generated data, `table` empty for its only table."""

    path: Path | None
    name: str
    sha256: str = ""
    table: str = ""
    rate: float | None = None  # of a recording, in hertz


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table of equally long columns, with its sources and the notes on how it was read."""

    name: str
    columns: tuple[Column, ...]
    sources: tuple[Source, ...] = ()
    # Every table that the file offers, named as `ReadOptions.table` takes them.
    tables: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    # Real ambiguities for which a guess was made. They open the import preview.
    doubts: tuple[str, ...] = ()
    # Neighbouring rows are alike, so validation must hold out contiguous blocks.
    ordered: bool = False
    # A file per class: the row counts say nothing about the real class rates.
    rates_unknown: bool = False
    # The file states every role, so none is to be proposed.
    roles_saved: bool = False
    read_as: ReadOptions = field(default_factory=ReadOptions)
    # Rows that the user excluded, and rows of classes left out.
    excluded: NDArray[np.bool_] | None = None
    # Columns that are ignored because they give the label away.
    giveaways: tuple[str, ...] = ()
    # Samples a second, of its curves or else of its rows. Where files differ in this, only their sources have it.
    rate: float | None = None
    # An edit chose the label, which is otherwise a guess.
    label_chosen: bool = False

    @property
    def rows(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def column(self, name: str) -> Column:
        """The column of this name, which may be given with its unit as the file has it."""
        for column in self.columns:
            if column.name == name:
                return column
        for column in self.columns:
            if column.unit and _squeezed(name) == _squeezed(column.heading):
                return column
        titles = list(dict.fromkeys(column.title for column in self.columns))
        raise InputError(f"{self.name} has no column “{name}”. {suggestion(name, titles)}")

    @lazy
    def curves(self) -> dict[str, list[Column]]:
        """The samples of each waveform, by its name."""
        curves: dict[str, list[Column]] = {}
        for column in self.columns:
            if column.curve:
                curves.setdefault(column.curve, []).append(column)
        return curves

    def columns_called(self, name: str) -> list[Column]:
        """The samples of the curve of this name, or else the one column."""
        return self.curves.get(name) or [self.column(name)]

    def having(self, role: Role) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role == role)

    def take(self, rows: Rows) -> Dataset:
        """Only these rows, none of them marked as excluded."""
        return replace(self, columns=tuple(column.take(rows) for column in self.columns), excluded=None)

    def matrix(self, names: Iterable[str]) -> NDArray[np.float64]:
        """Rows × names, raw (no logarithms) and read-only: a view wherever the columns lie evenly spaced."""
        by_name = {column.name: column for column in self.columns}
        columns = [by_name.get(name) or self.column(name) for name in names]
        for column in columns:
            if not column.numeric:
                raise InputError(f"Column “{column.name}” of {self.name} holds text, not numbers.")
        matrix = _view([column.values for column in columns])
        if matrix is None:
            matrix = np.empty((self.rows, len(columns)), order="F")
            for index, column in enumerate(columns):
                matrix[:, index] = column.values
        matrix.flags.writeable = False
        return matrix


def number_text(value: float) -> str:
    """The shortest text that reads back as this number: 1, not 1.0. Empty for NaN."""
    return repr(value).removesuffix(".0") if value == value else ""


def natural_key(text: str) -> tuple[Any, ...]:
    """Sorts numbers by value, and B2 before B10."""
    if re.fullmatch(r"[+-]?\d{1,300}(\.\d*)?([eE][+-]?\d{1,3})?", text):
        return (0, float(text), text)
    parts = re.split(r"(\d{1,300})", text.casefold())
    return (1, [int(part) if index % 2 else part for index, part in enumerate(parts)], text)


def _squeezed(heading: str) -> str:
    return re.sub(r"[\s()\[\]/,]", "", heading)


def _view(arrays: list[NDArray[np.float64]]) -> NDArray[np.float64] | None:
    if not arrays:
        return None
    first = arrays[0]
    if len(arrays) == 1:
        return first[:, None]
    steps = {after.ctypes.data - before.ctypes.data for before, after in pairwise(arrays)}
    together = all(array.base is first.base and array.strides == first.strides for array in arrays)
    if first.base is None or not together or len(steps) > 1 or min(steps) <= 0:
        return None
    return np.lib.stride_tricks.as_strided(first, (len(first), len(arrays)), (first.strides[0], steps.pop()))


def _code_numbers(values: NDArray[np.float64]) -> tuple[Codes, tuple[str, ...]]:
    distinct = np.unique(values)
    distinct = distinct[~np.isnan(distinct)] + 0.0
    codes = np.searchsorted(distinct, values).astype(np.int32)
    codes[codes == len(distinct)] = -1
    return codes, tuple(number_text(value) for value in distinct.tolist())


def _code_text(codes: Codes, levels: Sequence[str]) -> tuple[Codes, tuple[str, ...]]:
    used = np.flatnonzero(np.bincount(codes + 1)[1:]).tolist()
    names = tuple(sorted({levels[code] for code in used}, key=natural_key))
    place = {name: index for index, name in enumerate(names)}
    recode = np.full(len(levels) + 1, -1, np.int32)
    recode[used] = [place[levels[code]] for code in used]
    return recode[codes], names
