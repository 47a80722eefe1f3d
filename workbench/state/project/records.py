"""Version 1 of a project's contents.

These repeat the fields of the program's own settings on purpose: those may change, and these may not.
A change here takes a new `container.VERSION`, and every earlier version must still be read.
"""

from __future__ import annotations

from typing import Annotated, Any, Literal

import msgspec

Count = Annotated[int, msgspec.Meta(ge=0)]
Role = Literal["feature", "label", "target", "group", "identifier", "ignored"]


class Record(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Array(Record, frozen=True):
    """A one-dimensional HDF5 dataset, whose values lie end to end from byte `offset` of the file."""

    path: str
    offset: Count
    length: Count


class Levels(Record, frozen=True):
    text: Array  # UTF-8, with nothing between one level and the next
    lengths: Array  # int32, in characters


class Column(Record, frozen=True):
    name: str
    unit: str
    role: Role
    logarithm: bool
    values: Array  # float64; or, with `levels`, int32 codes and −1 for a gap
    levels: Levels | None = None
    spelling: Column | None = None
    missing_codes: tuple[float, ...] = ()  # the NaN of each of their cells says which it was
    limits: Array | None = None  # float64: first row, low and high (NaN for none) of each stretch of rows


class Source(Record, frozen=True):
    path: str | None
    name: str
    sha256: str
    table: str


class ReadOptions(Record, frozen=True):
    table: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    header_line: int | None = None
    units_line: int | None = None
    first_line: int | None = None
    last_line: int | None = None
    missing: tuple[str, ...] | None = None
    hexadecimal: tuple[str, ...] | None = None
    transposed: bool | None = None
    hidden_rows: bool | None = None


class Table(Record, frozen=True):
    """A data set as it was read."""

    name: str
    rows: Count
    columns: tuple[Column, ...]
    sources: tuple[Source, ...]
    tables: tuple[str, ...]
    notes: tuple[str, ...]
    doubts: tuple[str, ...]
    ordered: bool
    rates_unknown: bool
    roles_saved: bool
    read_as: ReadOptions
    excluded: Array | None = None  # int64 rows
    giveaways: tuple[str, ...] = ()


class Recipe(Record, frozen=True):
    name: str
    rows: int | None = None
    seed: int = 0
    options: dict[str, bool | int | float | str] = {}


class Origin(Record, frozen=True):
    paths: tuple[str, ...] = ()
    pasted: Array | None = None  # UTF-8
    recipe: Recipe | None = None
    options: ReadOptions = ReadOptions()
    combine: str = "auto"


class LimitLabel(Record, frozen=True):
    column: str
    low: float | None = None
    high: float | None = None
    inside: str = "PASS"
    outside: str = "FAIL"
    name: str = ""


class Edits(Record, frozen=True):
    units: tuple[tuple[str, str], ...] = ()
    missing_codes: tuple[tuple[str, tuple[str, ...]], ...] = ()
    roles: tuple[tuple[str, Role], ...] = ()
    logarithms: tuple[str, ...] = ()
    limit_label: LimitLabel | None = None
    merged: tuple[tuple[str, str], ...] = ()
    left_out: tuple[str, ...] = ()
    excluded: Array | None = None  # int64 rows


class Stakes(Record, frozen=True):
    priors: dict[str, float] = {}
    costs: dict[str, float] = {}
    losses: dict[str, dict[str, float]] = {}
    reject_cost: float | None = None
    undecided: str | None = None
    novelty: bool = True


class Settings(Record, frozen=True):
    method: str | None = None
    options: dict[str, dict[str, Any]] = {}
    stakes: Stakes = Stakes()
    validation: dict[str, Any] = {}
    screened: tuple[str, ...] = ()


class Rule(Record, frozen=True):
    name: str
    json: Array  # a whole rule file, which has a version of its own


class Entry(Record, frozen=True):
    name: str
    table: Count
    origin: Origin
    edits: Edits
    settings: Settings
    applied: Count | None = None  # among the work's rules
    fitted: Array | None = None  # a whole rule file


class Work(Record, frozen=True):
    """All but the cells. Tables, rules and entries are referred to by their places."""

    entries: tuple[Entry, ...]
    rules: tuple[Rule, ...]
    opened: tuple[Count, ...]  # the rules that are on offer for every data set
    active: Count | None
    test: Count | None
    layout: Array


class Link(Record, frozen=True):
    """Where to look for a source file."""

    path: str  # from the project's folder, with forward slashes
    relative: bool = False  # if not, the file lay elsewhere, and `path` is only the end of its path


class Project(Record, frozen=True):
    tables: tuple[Table, ...]
    work: Work
    links: dict[str, Link] = {}  # by the keys that stand for paths in each Source and Origin


class Draft(Record, frozen=True):
    """Unsaved work. Each table is a file of its own beside it, so that it is written only once."""

    tables: tuple[Annotated[str, msgspec.Meta(pattern=r"^\w+$")], ...]
    work: Work
    project: str | None
    seal: str = ""  # of the project's file, when it was last opened or saved
