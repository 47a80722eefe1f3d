"""The table of file formats, and the interface that each format's reader has."""

from __future__ import annotations

import importlib
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.names import suggestion
from workbench import access
from workbench.data.dataset import Dataset
from workbench.data.options import ReadOptions
from workbench.data.packed import unpacked

_START_BYTES = 4096
NPY, MATLAB_5, PARQUET = rb"\x93NUMPY", rb".{124}(?:\0\x01IM|\x01\0MI)", rb"PAR1[^\t\n\r -~]"


class Reader:
    """Reads one format. A subclass needs only `read`; its module names an instance `READER`."""

    grows = False  # whether a file that is still being written gives just the rows that are complete

    def recognises(self, path: Path) -> bool:
        """A closer look at a file whose first bytes match the format's signature."""
        return True

    def tables(self, path: Path) -> tuple[str, ...]:
        """The names of the file's tables. If there are any, `read` finds one of them in `options.table`.

        A reader that can choose for itself lists none here, and fills `Dataset.tables` and `read_as.table` instead.
        """
        return ()

    def read(self, path: Path, options: ReadOptions, monitor: Monitor) -> Dataset:
        """The columns and notes. The caller adds the source, finds missing codes and proposes roles."""
        raise NotImplementedError

    def chunks(self, path: Path, options: ReadOptions, rows: int, monitor: Monitor) -> Iterator[Dataset]:
        """The same table in pieces of about `rows` rows, for files larger than memory."""
        yield self.read(path, options, monitor)

    def lines(self, path: Path, options: ReadOptions) -> Iterator[str]:
        """The file's own lines, for the import preview. A binary format has none."""
        return iter(())


@dataclass(frozen=True)
class Format:
    """A file format: how to recognise it, and where its reader is."""

    title: str
    suffixes: str  # the usual ones, for file dialogs only: the content tells the format
    signature: bytes  # a regular expression for the start of the file, once it is unpacked
    module: str  # within workbench.data; imported when a file first matches the signature

    @property
    def reader(self) -> Reader:
        reader: Reader = importlib.import_module(f"workbench.data.{self.module}").READER
        return reader


# The first that recognises a file reads it, so text comes last.
FORMATS = (
    Format("spreadsheet", "xlsx xlsm xlsb xls ods", rb"\xd0\xcf\x11\xe0|PK\x03\x04", "sheets.reader"),
    Format("STDF", "stdf std", rb"(?:\x02\0|\0\x02)\0\n", "formats.stdf.reader"),
    Format("TDMS", "tdms", rb"TDSm", "formats.tdms"),
    Format("WAV", "wav", rb"(?:RIFF|RIFX|RF64)....WAVE", "formats.wav"),
    Format("MATLAB", "mat", MATLAB_5, "hdf5.arrays"),
    Format("NumPy", "npy npz", NPY + rb"|PK\x03\x04", "hdf5.arrays"),
    Format("Parquet", "parquet", PARQUET, "hdf5.arrays"),
    Format("JSON", "json jsonl ndjson", rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*[\[{]", "formats.json_records"),
    Format("Touchstone", "s1p s2p s3p s4p ts", rb"", "formats.touchstone"),
    Format("HDF5", "h5 hdf5 hdf nc mat", rb"", "hdf5.reader"),
    Format("CSV or other text", "csv tsv txt dat log gz", rb"", "delimited.reader"),
)


def format_titles() -> str:
    """The formats in words, for help texts."""
    return ", ".join(kind.title for kind in reversed(FORMATS))


def reader_of(path: Path) -> Reader:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise InputError(f"Cannot read {path}: it is a folder, a pipe or a device, not a file.")
        access.opened(path).close()  # it waits for a virus scanner to let go
        start = start_of(path)
        matching = (kind.reader for kind in FORMATS if re.match(kind.signature, start, re.DOTALL))
        return next(reader for reader in matching if reader.recognises(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {access.cause(error)}.") from error


def named_table(file_name: str, options: ReadOptions, tables: Sequence[str]) -> str:
    """The table that the user names, or else the first."""
    if options.table and options.table not in tables:
        raise InputError(f"{file_name} has no table “{options.table}”. {suggestion(options.table, tables)}")
    return options.table or tables[0]


def start_of(path: Path) -> bytes:
    """The first bytes, unpacked. A damaged archive, or one of several files such as a workbook, shows its own."""
    with suppress(InputError, ValueError), unpacked(path, path.name) as (stream, _):
        return stream.read1(_START_BYTES)  # `read` would fail on a small archive that is cut off
    with path.open("rb") as file:
        return file.read(_START_BYTES)
