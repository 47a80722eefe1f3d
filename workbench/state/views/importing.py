"""How an origin would be read, worked out from no more than the start of large files."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.options import describe, parse
from algorithms.base.phrases import counted
from algorithms.waveforms.finding import LEAST_BY_NAME
from workbench.analysis import spelling
from workbench.analysis.origin import Origin
from workbench.data import hdf5
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.delimited.source import TextSource
from workbench.data.options import Ambiguous, ReadOptions
from workbench.data.reading import column_names, raw_lines, read_pasted, read_start
from workbench.data.steps import STEP_OPTIONS
from workbench.data.steps.long_log import COLUMN_OPTIONS
from workbench.data.steps.windows import is_cut
from workbench.data.texts import SOFT_BREAK
from workbench.quantities import Scale

READ_WHOLE = 3_000_000  # bytes; anything smaller is read at once, so that its preview is exact
FIRST_ROWS = 2_000
MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 200, 400, 12_000
LINES_OF_DATA, MOST_LINES, MOST_LINE_LENGTH = 1_000, 100_000, 400
LINE_OPTIONS = ("header_line", "units_line", "first_line", "last_line")
TREE_OPTIONS = ("missing", "transposed")  # HDF5 has no lines or separators


@dataclass(frozen=True)
class Heading:
    name: str
    kind: str = ""  # "number [mV]", "text", "3 classes"
    role: str = ""
    numeric: bool = True


@dataclass(frozen=True)
class Corner:
    """The top left of a table, as text."""

    headings: tuple[Heading, ...] = ()
    columns: tuple[tuple[str, ...], ...] = ()
    extent: str = ""


@dataclass(frozen=True, eq=False)
class TrialRead:
    """Either a data set or a failure. The lines, and the choice of tables, are there in both cases."""

    origin: Origin
    dataset: Dataset | None = None
    whole: bool = False
    failure: str = ""
    tables: tuple[str, ...] = ()
    must_choose: bool = False
    is_tree: bool = False  # HDF5
    lines: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # of the file's own columns, before any table step
    corner: Corner = Corner()

    @property
    def read_as(self) -> ReadOptions:
        """The options that the file was read with or, where reading failed, only those that the user gave."""
        if self.dataset is None:
            return self.origin.options
        read_as = self.dataset.read_as
        return (
            read_as if read_as.transposed else msgspec.structs.replace(read_as, thousands=read_as.thousands or "none")
        )

    def failed(self, error: InputError) -> TrialRead:
        tables = error.tables if isinstance(error, Ambiguous) else ()
        return replace(
            self,
            dataset=None,
            whole=False,
            failure=str(error),
            tables=tables,
            must_choose=bool(tables),
            corner=Corner(),
        )


def reading_of(origin: Origin, monitor: Monitor) -> TrialRead:
    reading = TrialRead(origin, is_tree=bool(origin.paths) and hdf5.is_hdf5(Path(origin.paths[0])))
    try:
        if whole := _size(origin) <= READ_WHOLE:
            dataset = origin.load(monitor)
        else:
            dataset = read_start(origin.paths, origin.options, origin.combine, FIRST_ROWS, monitor)
        reading = replace(reading, dataset=dataset, whole=whole, tables=dataset.tables, corner=_corner(dataset, whole))
    except InputError as error:
        reading = reading.failed(error)
    with suppress(InputError):  # the failure above has already said why
        if not reading.is_tree:
            reading = replace(reading, lines=_lines(origin, reading.read_as))
        elif reading.failure and origin.options.table:
            reading = replace(reading, corner=_node_corner(Path(origin.paths[0]), origin.options.table, monitor))
    with suppress(InputError):
        as_it_is = reading.dataset.names if reading.dataset and not reading.read_as.pivot else ()
        reading = replace(reading, names=as_it_is or _names(origin, monitor))
    return reading


def _names(origin: Origin, monitor: Monitor) -> tuple[str, ...]:
    if origin.pasted is None:
        return column_names(origin.paths[0], origin.options)
    return read_pasted(origin.pasted, origin.options.but(pivot=False), monitor).names


def corrected(origin: Origin, **changes: Any) -> Origin:
    """The origin with a reading option changed. Choosing another table forgets the line numbers."""
    if changes.get("table", origin.options.table) != origin.options.table:
        changes = dict.fromkeys(LINE_OPTIONS) | changes
    return msgspec.structs.replace(origin, options=msgspec.structs.replace(origin.options, **changes))


def entered(name: str, typed: object) -> object:
    """The value of a reading option for what was typed or chosen. None is to guess."""
    option = next(option for option in describe(ReadOptions) if option.name == name)
    if isinstance(typed, str) and typed:
        if name == "rate":
            typed = Scale.of(1, "Hz").parse(typed)
        elif option.kind == "texts":
            typed = spelling.names(typed)
    if typed is None or typed == "":  # an empty name means that there is no such column
        return typed if name in COLUMN_OPTIONS else None
    try:
        return getattr(parse(ReadOptions, {name: typed}, "Import"), name)
    except InputError:
        wanted = "a whole number above 0" if option.kind == "integer" else "above 0, as in 12 kHz"
        told = f"“{typed}” is not a line number." if name in LINE_OPTIONS else f"{option.title} must be {wanted}."
        raise InputError(told) from None


def idle_options(given: ReadOptions, reading: TrialRead) -> set[str]:
    """The reading options that have no bearing on these files."""
    guessed, idle, is_alone = reading.read_as, set[str](), len(reading.origin.paths) < 2
    is_long = guessed.pivot or given.pivot or any(getattr(given, name) for name in COLUMN_OPTIONS)
    idle |= {"unit_columns"} if is_long else {*COLUMN_OPTIONS}
    if given.hidden_rows is None and guessed.hidden_rows is None and reading.dataset:
        idle.add("hidden_rows")  # it was read, and has none
    if is_alone:
        idle |= {"join", "join_key"}
    if is_cut(guessed) or is_cut(given):
        idle |= {"waveform", "pivot", "unit_columns", "one_hot", "join", "join_key", "retests"}
    else:
        idle |= {"window", "channels"}
        if is_alone and (is_long or guessed.header_line is not None):
            idle.add("recordings")
        if not (len(reading.names) >= LEAST_BY_NAME or given.waveform or given.rate):
            idle.add("waveform")
    if {"waveform", "recordings"} <= idle:
        idle.add("rate")
    if reading.is_tree:
        idle |= {*ReadOptions.__struct_fields__} - {*TREE_OPTIONS, *STEP_OPTIONS}
    return idle


def line_part(number: int, read_as: ReadOptions) -> str:
    """'names', 'units', 'data', or '' for a line that is left out."""
    if number == read_as.header_line:
        return "names"
    if number == read_as.units_line:
        return "units"
    first, last = read_as.first_line, read_as.last_line
    return "data" if read_as.transposed or (first and first <= number <= (last or number)) else ""


def _size(origin: Origin) -> int:
    """The bytes on disk. Pasted text has none, so it is always read whole."""
    try:
        return sum(Path(path).stat().st_size for path in origin.paths)
    except OSError:
        return 0  # reading it says what is wrong


def _lines(origin: Origin, read_as: ReadOptions) -> tuple[str, ...]:
    count = min((read_as.first_line or 0) + LINES_OF_DATA, MOST_LINES)
    if origin.pasted is None:
        lines = raw_lines(origin.paths[0], msgspec.structs.replace(origin.options, table=read_as.table), count)
    else:
        source = TextSource(origin.title, origin.pasted.encode(errors="replace"), "utf-8")
        lines = list(islice((line for block in source.blocks() for line in block.lines()), count))
    return tuple(line[:MOST_LINE_LENGTH].replace(SOFT_BREAK, "↵").replace("\t", " → ") for line in lines)


def _corner(dataset: Dataset, whole: bool) -> Corner:
    columns = dataset.columns[:MOST_COLUMNS]
    rows = slice(min(MOST_ROWS, MOST_CELLS // max(len(columns), 1)))
    cells = tuple(tuple(column.text(rows)) for column in columns)
    extent = _extent(dataset.rows, len(dataset.columns), len(columns))
    return Corner(tuple(map(_heading, columns)), cells, extent if whole else f"From the first {extent}")


def _heading(column: Column) -> Heading:
    if column.role == Role.label:
        return Heading(column.name, counted(column.summary.distinct, "class", "classes"), column.role, numeric=False)
    kind = "number" if column.numeric else "text"
    return Heading(column.name, f"{kind} [{column.unit}]" if column.unit else kind, column.role, column.numeric)


def _node_corner(path: Path, inner: str, monitor: Monitor) -> Corner:
    """What a node holds, even if it is nothing to make a rule from."""
    found = hdf5.preview(path, inner, monitor)
    if found.problem:
        return Corner()
    headings = tuple(Heading(name, numeric=False) for name in found.headings)
    return Corner(headings, tuple(zip(*found.cells, strict=True)), _extent(found.rows, found.columns, len(headings)))


def _extent(rows: int, columns: int, shown: int) -> str:
    return f"{counted(rows, 'row')} × {counted(columns, 'column')}" + f" ({shown:,} shown)" * (shown < columns)
