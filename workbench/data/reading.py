"""Opening files of any supported kind. The format is told by content, and heavy libraries load on first use."""

from __future__ import annotations

import hashlib
import stat
import zipfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from enum import Enum, auto
from itertools import islice
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

import msgspec

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.data.classes import tidied
from workbench.data.combining import Combine, combined
from workbench.data.dataset import Dataset, Role, Source
from workbench.data.options import GUESS, ReadOptions
from workbench.data.roles import with_proposed_roles
from workbench.data.sentinels import without_sentinels
from workbench.data.source import SOFT_BREAK, TextSource

if TYPE_CHECKING:
    from workbench.data.offers import Sheet


class _Format(Enum):
    TEXT = auto()
    SPREADSHEET = auto()
    HDF5 = auto()


def read(path: Path | str, options: ReadOptions = GUESS, monitor: Monitor | None = None) -> Dataset:
    """The file's table, with roles proposed. Raises `Ambiguous` if the user must choose among several."""
    monitor = monitor or Monitor()
    return with_proposed_roles(_read(Path(path), options, monitor), monitor)


def read_pasted(text: str, options: ReadOptions = GUESS, monitor: Monitor | None = None) -> Dataset:
    from workbench.data.offers import Sheet
    from workbench.data.text import read_text

    monitor, content, name = monitor or Monitor(), text.encode(errors="replace"), "The pasted text"
    dataset = read_text([Sheet("", TextSource(name, content, "utf-8"))], options, monitor)
    source = Source(None, "Pasted table", hashlib.sha256(content).hexdigest(), dataset.read_as.table or "")
    dataset = replace(dataset, name=source.name, sources=(source,))
    return with_proposed_roles(without_sentinels(dataset, options.missing, monitor), monitor)


def read_many(
    paths: Sequence[Path | str], options: ReadOptions = GUESS, combine: Combine = "auto", monitor: Monitor | None = None
) -> Dataset:
    """Several files as one data set. "auto" stacks files that have a label, and else makes each a class."""
    return _combined(paths, combine, monitor or Monitor(), lambda path, inner: _read(path, options, inner))


def read_start(
    paths: Sequence[Path | str],
    options: ReadOptions = GUESS,
    combine: Combine = "auto",
    rows: int = 1_000,
    monitor: Monitor | None = None,
) -> Dataset:
    """As `read_many`, for a preview: at most `rows` rows of each file, and no SHA-256."""

    def start(path: Path, inner: Monitor) -> Dataset:
        # Dropping the iterator stops the reading.
        chunk = next(_chunks(path, options, rows, inner))
        columns = tuple(column.take(slice(rows)) for column in chunk.columns)
        source = Source(path, path.name, table=chunk.read_as.table or "")
        read_as = (
            chunk.read_as if chunk.rows < rows else msgspec.structs.replace(chunk.read_as, last_line=options.last_line)
        )
        chunk = replace(chunk, name=path.name, columns=columns, sources=(source,), read_as=read_as)
        return without_sentinels(chunk, options.missing, inner)

    return _combined(paths, combine, monitor or Monitor(), start)


def _combined(
    paths: Sequence[Path | str], combine: Combine, monitor: Monitor, reader: Callable[[Path, Monitor], Dataset]
) -> Dataset:
    # The same rows twice would be both learned from and held out.
    files = list({Path(path).resolve(): Path(path) for path in paths}.values())
    if not files:
        raise InputError("No file was given.")
    if len(files) == 1:
        return with_proposed_roles(reader(files[0], monitor), monitor)
    parts: list[Dataset] = []
    for path in files:
        monitor.report(f"Reading {path.name}", len(parts) / len(files))
        parts.append(reader(path, monitor.quiet()))
    return combined(parts, combine, monitor)


def read_chunks(
    path: Path | str, options: ReadOptions = GUESS, rows: int = 100_000, monitor: Monitor | None = None
) -> Iterator[Dataset]:
    """At most `rows` rows at a time, in bounded memory, each with the first chunk's columns, types and roles.

    Match classes by name: each chunk has its own codes. The last chunk's notes cover the whole file.
    """
    path, monitor = Path(path), monitor or Monitor()
    source, first = Source(path, path.name), None
    spellings, notes, codes = dict[str, list[str]](), list[str](), dict[str, tuple[float, ...]]()
    for chunk in _chunks(path, options, rows, monitor):
        own_notes = chunk.notes
        chunk = without_sentinels(replace(chunk, notes=()), options.missing, monitor, codes)
        codes = {column.name: column.missing_codes for column in chunk.columns}
        notes += [note for note in _without_counts(chunk.notes) if note not in notes]
        if first is None:
            first = with_proposed_roles(replace(chunk, notes=()), monitor)
            source = replace(source, sha256=_sha256(path, Event(), monitor), table=chunk.read_as.table or "")
            notes += first.notes if chunk.rows < rows else [note for note in first.notes if "have gaps in" not in note]
        columns = [column.used_as(model.role) for column, model in zip(chunk.columns, first.columns, strict=True)]
        columns = [tidied(column, notes, spellings) if column.role == Role.label else column for column in columns]
        notes = list(dict.fromkeys(notes))
        chunk = replace(chunk, name=path.name, sources=(source,), notes=(*own_notes, *notes))
        for start in range(0, chunk.rows, rows):
            yield replace(chunk, columns=tuple(column.take(slice(start, start + rows)) for column in columns))


def raw_lines(path: Path | str, options: ReadOptions = GUESS, count: int = 200) -> list[str]:
    """The first lines of a text file or of the chosen sheet, numbered as the options count them. HDF5 has none."""
    path = Path(path)
    if (kind := _format(path)) == _Format.HDF5:
        return []
    if kind == _Format.TEXT:
        source = TextSource(path.name, path, options.encoding)
    else:
        sheets = _sheets(path, kind, options, Monitor())
        named = (sheet for sheet in sheets if f"{options.table}: ".startswith(f"{sheet.name}: "))
        shown = (sheet for sheet in sheets if not sheet.hidden and next(sheet.source.blocks()).count)
        source = (next(named, None) or next(shown, sheets[0])).source
    lines = (line for block in source.blocks() for line in block.lines())
    return [line.replace(SOFT_BREAK, "↵") for line in islice(lines, count)]


def _read(path: Path, options: ReadOptions, monitor: Monitor) -> Dataset:
    kind, stop = _format(path), Event()
    with ThreadPoolExecutor(1) as pool:
        digest = pool.submit(_sha256, path, stop, monitor)
        try:
            if kind == _Format.HDF5:
                from workbench.data.hdf5 import read_hdf5

                dataset = read_hdf5(path, options, monitor)
            else:
                from workbench.data.text import read_text

                dataset = read_text(_sheets(path, kind, options, monitor), options, monitor)
            source = Source(path, path.name, digest.result(), dataset.read_as.table or "")
        finally:
            stop.set()
    return without_sentinels(replace(dataset, name=path.name, sources=(source,)), options.missing, monitor)


def _chunks(path: Path, options: ReadOptions, rows: int, monitor: Monitor) -> Iterator[Dataset]:
    if (kind := _format(path)) == _Format.HDF5:
        from workbench.data.hdf5 import hdf5_chunks

        return hdf5_chunks(path, options, rows, monitor)
    from workbench.data.text import text_chunks

    return text_chunks(_sheets(path, kind, options, monitor), options, rows, monitor)


def _without_counts(notes: Sequence[str]) -> list[str]:
    return [note.rpartition(" (")[0] + "." for note in notes]


def _sheets(path: Path, kind: _Format, options: ReadOptions, monitor: Monitor) -> list[Sheet]:
    if kind == _Format.SPREADSHEET:
        from workbench.data.sheets import read_sheets

        return read_sheets(path, monitor)
    from workbench.data.offers import Sheet

    return [Sheet("", TextSource(path.name, path, options.encoding))]


def _format(path: Path) -> _Format:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise InputError(f"Cannot read {path}: it is a folder, a pipe or a device, not a file.")
        with path.open("rb") as file:
            start = file.read(8)
        if start.startswith(b"\xd0\xcf\x11\xe0") or (start.startswith(b"PK\x03\x04") and _is_workbook(path)):
            return _Format.SPREADSHEET
        from workbench.data.hdf5 import is_hdf5

        return _Format.HDF5 if is_hdf5(path) else _Format.TEXT
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error


def _is_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name == "content.xml" or name.startswith("xl/") for name in archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{path.name} is a damaged or incomplete spreadsheet or archive: {error}.") from error


def _sha256(path: Path, stop: Event, monitor: Monitor) -> str:
    digest, buffer = hashlib.sha256(), memoryview(bytearray(2**21))
    try:
        with path.open("rb", buffering=0) as file:
            while not stop.is_set() and (size := file.readinto(buffer)):
                monitor.check()
                digest.update(buffer[:size])
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    return digest.hexdigest()
