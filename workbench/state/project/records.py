"""The JSON record in a project file, version 2.

Edits, settings and reading options are stored as the program's own structs, so a new field with a default needs nothing
here. Any other change to those or to these takes a new `container.VERSION` and a step in `migration`.
"""

from __future__ import annotations

from typing import Annotated

import msgspec

from algorithms.base.notes import Topic
from workbench.analysis.origin import Origin
from workbench.analysis.settings import Settings
from workbench.data.dataset import Role
from workbench.data.edits import Edits
from workbench.data.options import ReadOptions

Count = Annotated[int, msgspec.Meta(ge=0)]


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
    curve: str = ""
    inclusive: tuple[bool, bool] | None = None  # whether a reading on each limit passes, if the file said so


class Source(Record, frozen=True):
    path: str | None
    name: str
    sha256: str
    table: str
    rate: float | None = None


class Note(Record, frozen=True):
    text: str
    topic: Topic = Topic.other
    options: tuple[str, ...] = ()


class Dataset(Record, frozen=True):
    """A data set as it was read."""

    name: str
    rows: Count
    columns: tuple[Column, ...]
    sources: tuple[Source, ...]
    tables: tuple[str, ...]
    notes: tuple[Note | str, ...]
    doubts: tuple[Note | str, ...]
    ordered: bool
    rates_unknown: bool
    roles_saved: bool
    read_as: ReadOptions
    excluded: Array | None = None  # int64 rows
    giveaways: tuple[str, ...] = ()
    rate: float | None = None


class Rule(Record, frozen=True):
    name: str
    json: Array  # a whole rule file, which has a version of its own


class Entry(Record, frozen=True):
    name: str
    table: Count
    origin: Origin  # without its text, which is `pasted`
    edits: Edits  # without its rows, which are `excluded`
    settings: Settings
    pasted: Array | None = None  # UTF-8
    excluded: Array | None = None  # int64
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
    last_seen: str = ""  # the full path, which only `migration` gives; it is never saved


class Project(Record, frozen=True):
    tables: tuple[Dataset, ...]
    work: Work
    links: dict[str, Link] = {}  # by the keys that stand for paths in each Source and Origin


class Draft(Record, frozen=True):
    """Unsaved work. Each table is a file of its own beside it, so that it is written only once."""

    tables: tuple[Annotated[str, msgspec.Meta(pattern=r"^\w+$")], ...]
    work: Work
    project: str | None
    seal: str = ""  # of the project's file, when it was last opened or saved
