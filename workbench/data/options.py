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


GUESS = ReadOptions()


class Ambiguous(InputError):
    """The file holds several tables and none stands out: read it again with one of `tables`."""

    def __init__(self, message: str, tables: Sequence[str]) -> None:
        super().__init__(message)
        self.tables = tuple(tables)
