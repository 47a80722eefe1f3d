"""How to read a file. The import preview and the command line are generated from these fields."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

import msgspec
from msgspec import Meta

from algorithms.base.errors import InputError

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "spaces": " "}
ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp932", "gb18030")


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """How to read a file. None means: find it from the file. Lines count from 1. `examples` are usual values."""

    table: Annotated[
        str | None,
        Meta(title="Table", description="Which table, sheet or HDF5 path to read, where there are several."),
    ] = None
    encoding: Annotated[
        str | None,
        Meta(title="Encoding", description="The character set of a text file.", examples=list(ENCODINGS)),
    ] = None
    separator: Annotated[
        str | None,
        Meta(
            title="Separator",
            description="What stands between columns: comma, semicolon, tab, bar, spaces or any one character.",
            examples=list(SEPARATORS),
        ),
    ] = None
    decimal: Annotated[
        str | None,
        Meta(title="Decimal mark", description="The point in 1.5 or the comma in 1,5.", examples=[".", ","]),
    ] = None
    thousands: Annotated[
        str | None,
        Meta(
            title="Thousands mark",
            description="What groups the digits in 1,000,000, or none.",
            examples=["none", ",", ".", "'", "space"],
        ),
    ] = None
    header_line: Annotated[
        int | None,
        Meta(title="Line of names", description="The line that names the columns, or 0 if there is none."),
    ] = None
    units_line: Annotated[
        int | None,
        Meta(title="Line of units", description="The line that gives the units, or 0 if there is none."),
    ] = None
    first_line: Annotated[
        int | None, Meta(title="First data line", description="The line that holds the first row of data.")
    ] = None
    last_line: Annotated[
        int | None, Meta(title="Last data line", description="The line that holds the last row of data.")
    ] = None
    missing: Annotated[
        tuple[str, ...] | None,
        Meta(
            title="Missing values",
            description="Words and numbers that stand for no reading, such as n/a or -9999. "
            "They replace the usual ones.",
        ),
    ] = None
    hexadecimal: Annotated[
        tuple[str, ...] | None,
        Meta(title="Hexadecimal", description="The columns whose numbers are hexadecimal, with no 0x before them."),
    ] = None
    transposed: Annotated[
        bool | None,
        Meta(title="Transposed", description="Each column of the file is one part, each row one quantity."),
    ] = None
    hidden_rows: Annotated[
        bool | None,
        Meta(title="Hidden rows", description="Read the rows that a spreadsheet hides or filters out."),
    ] = None
    # The table steps. An empty name means that there is no such column.
    pivot: Annotated[
        bool | None,
        Meta(title="Long to wide", description="Turn a line for each measurement into a row for each run of a part."),
    ] = None
    part_columns: Annotated[
        tuple[str, ...] | None, Meta(title="Part columns", description="In a long log, the columns that name a part.")
    ] = None
    test_columns: Annotated[
        tuple[str, ...] | None, Meta(title="Test columns", description="In a long log, the columns that name a test.")
    ] = None
    value_column: Annotated[str | None, Meta(title="Value column", description="In a long log, the readings.")] = None
    unit_column: Annotated[str | None, Meta(title="Unit column", description="In a long log, their units.")] = None
    low_column: Annotated[
        str | None, Meta(title="Low limit column", description="In a long log, the lower limits.")
    ] = None
    high_column: Annotated[
        str | None, Meta(title="High limit column", description="In a long log, the upper limits.")
    ] = None
    verdict_column: Annotated[
        str | None, Meta(title="Verdict column", description="In a long log, whether each line passed.")
    ] = None
    unit_columns: Annotated[
        bool | None,
        Meta(title="Units in a column", description="Convert readings by the unit that stands beside each of them."),
    ] = None
    one_hot: Annotated[
        tuple[str, ...] | None,
        Meta(title="Label from 0/1 columns", description="Make the label from these columns, one for each class."),
    ] = None
    join: Annotated[
        bool | None,
        Meta(title="Join the files", description="Set the files side by side, as columns of the same parts."),
    ] = None
    join_key: Annotated[
        tuple[str, ...] | None,
        Meta(
            title="Join key",
            description="The columns that match their rows, as A=B if the names differ. With none, row order does.",
        ),
    ] = None
    waveform: Annotated[
        bool | None,
        Meta(title="Waveform", description="The columns of numbers are the samples of a curve in each row."),
    ] = None
    recordings: Annotated[
        str | None,
        Meta(
            title="Recordings",
            description="Each file is a recording, to be read as windows, whole as one curve, or as rows of a table.",
            examples=["windows", "whole", "rows"],
        ),
    ] = None
    window: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(title="Window", description="How many samples of a recording make one row."),
    ] = None
    rate: Annotated[
        Annotated[float, Meta(gt=0, le=1e15)] | None,
        Meta(
            title="Sample rate",
            description="In hertz, for waveforms that state none. A faster recording is brought down to it.",
        ),
    ] = None
    channels: Annotated[
        tuple[str, ...] | None, Meta(title="Channels", description="The channels of a recording that are to be used.")
    ] = None
    retests: Annotated[
        str | None,
        Meta(
            title="Runs to keep",
            description="Of a part that was tested more than once: all, first or last.",
            examples=["all", "first", "last"],
        ),
    ] = None

    def but(self, **changes: object) -> ReadOptions:
        return msgspec.structs.replace(self, **changes)


GUESS = ReadOptions()


class Ambiguous(InputError):
    """The file holds several tables and none stands out: read it again with one of `tables`."""

    def __init__(self, message: str, tables: Sequence[str]) -> None:
        super().__init__(message)
        self.tables = tuple(tables)
