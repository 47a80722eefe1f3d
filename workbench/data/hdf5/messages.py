"""What passes between the caller and the process that reads the file."""

from __future__ import annotations

from typing import IO, Any

import msgspec
from numpy.typing import NDArray

from workbench.data.dataset import Role
from workbench.data.options import ReadOptions


class Message(msgspec.Struct, frozen=True, tag=True, tag_field="message"):
    pass


class FileRequest(Message, frozen=True):
    """What every request says: the file, and how to read it."""

    # As the system spells it, which need not be valid text.
    path: bytes
    options: ReadOptions
    # Seconds that one step of reading may take before the file counts as damaged.
    patience: float


class Read(FileRequest, frozen=True):
    """Asks for a table. A `TableHeader` answers, then `RowBlock`s, which end at each multiple of `rows` if not 0."""

    rows: int


class List(FileRequest, frozen=True):
    """Asks for a `NodeListing` of `options.table`."""


class Peek(FileRequest, frozen=True):
    """Asks for a `TablePreview` of `options.table`."""


class Ready(Message, frozen=True):
    """The worker's first word, which tells a faulty installation from a faulty file."""


class FileExtent(Message, frozen=True):
    """Where a column of plain numbers lies in the file: `within` each row, for rows from `offset`."""

    offset: int
    row_bytes: int
    within: int
    dtype: str


class ColumnHeading(Message, frozen=True):
    name: str
    unit: str
    numeric: bool
    role: Role | None
    logarithm: bool
    limits: tuple[float, ...]  # `SpecLimits.changes`, line after line
    # If given, the caller reads the column itself, which is several times faster than the pipe.
    extent: FileExtent | None


class TableHeader(Message, frozen=True):
    """All that is known of a table before its rows are sent."""

    rows: int
    headings: tuple[ColumnHeading, ...]
    table: str
    tables: tuple[str, ...]
    transposed: bool | None
    notes: tuple[str, ...]
    doubts: dict[str, tuple[str, ...]]  # each with the options that settle it
    ordered: bool
    rates_unknown: bool
    rate: float | None


class RowBlock(Message, frozen=True):
    """Announces rows: float64 follows for each numeric column with no extent, then int32 codes for each in `levels`."""

    rows: int
    levels: dict[int, list[str]]


class Node(Message, frozen=True):
    """One line of the tree browser. `path` is what `children`, `preview` and `ReadOptions.table` take."""

    name: str
    path: str
    expandable: bool = False
    shape: tuple[int, ...] | None = None
    type: str = ""
    unit: str = ""
    # Why it cannot be read, as for a broken link.
    problem: str = ""


class NodeListing(Message, frozen=True):
    nodes: tuple[Node, ...]


class TablePreview(Message, frozen=True):
    """The top left corner, as text, of a table of `rows` × `columns`; or why there is no table."""

    headings: tuple[str, ...] = ()
    cells: tuple[tuple[str, ...], ...] = ()
    rows: int = 0
    columns: int = 0
    problem: str = ""


class Failure(Message, frozen=True):
    """An error, in place of any answer. It has `tables` if the remedy is to choose one."""

    reason: str
    tables: tuple[str, ...] = ()
    exceeds_memory: bool = False


_DECODER = msgspec.msgpack.Decoder(
    Read | List | Peek | Ready | TableHeader | RowBlock | NodeListing | TablePreview | Failure
)


def send(stream: IO[bytes], message: Message, *arrays: NDArray[Any]) -> None:
    encoded = msgspec.msgpack.encode(message)
    stream.write(len(encoded).to_bytes(8) + encoded)
    for array in arrays:
        stream.write(array.data)
    stream.flush()


def receive(stream: IO[bytes]) -> Message:
    size = int.from_bytes(stream.read(8))
    encoded = stream.read(size)
    if not size or len(encoded) < size:
        raise EOFError
    message: Message = _DECODER.decode(encoded)
    return message
