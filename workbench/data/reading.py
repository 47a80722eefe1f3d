"""Opening files of any supported kind. The format is told by content, and heavy libraries load on first use."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from threading import Event

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import listed
from workbench import access
from workbench.data.classes import tidied
from workbench.data.combining import Combine, combined
from workbench.data.dataset import Dataset, Role, Source
from workbench.data.folders import FEW_FILES, files_in, read_each
from workbench.data.options import GUESS, Ambiguous, ReadOptions
from workbench.data.readers import Reader, named_table, reader_of
from workbench.data.roles import with_proposed_roles
from workbench.data.sentinels import without_sentinels
from workbench.data.steps import needs_whole, with_chunk_steps, with_file_steps, with_last_steps
from workbench.data.steps.join import calls_for_join, joined
from workbench.data.steps.one_hot import without_flags
from workbench.data.steps.pivot import pivoted_alike
from workbench.data.steps.windows import calls_for_windows, windowed
from workbench.privacy import full_path

_SMALL_BYTES = 2**18


def read(path: Path | str, options: ReadOptions = GUESS, monitor: Monitor | None = None) -> Dataset:
    """The table of a file or a folder, with roles proposed. Raises `Ambiguous` if the user must choose one."""
    return read_many([path], options, monitor=monitor)


def read_pasted(text: str, options: ReadOptions = GUESS, monitor: Monitor | None = None) -> Dataset:
    from workbench.data.delimited.offers import Sheet
    from workbench.data.delimited.reader import read_text
    from workbench.data.delimited.source import TextSource
    from workbench.data.formats.json_records import is_json, read_json

    monitor, content, name = monitor or Monitor(), text.encode(errors="replace"), "The pasted text"
    if is_json(text):
        dataset = read_json(content, name, options, monitor)
    else:
        dataset = read_text([Sheet("", TextSource(name, content, "utf-8"))], options, monitor)
    source = Source(None, "Pasted table", hashlib.sha256(content).hexdigest(), dataset.read_as.table or "")
    dataset = with_file_steps(replace(dataset, name=source.name, sources=(source,)), options, monitor)
    return with_last_steps(with_proposed_roles(without_sentinels(dataset, options.missing, monitor), monitor), options)


def read_many(
    paths: Sequence[Path | str], options: ReadOptions = GUESS, combine: Combine = "auto", monitor: Monitor | None = None
) -> Dataset:
    """Several files or folders as one data set. "auto" stacks files that have a label, and else makes each a class."""
    monitor = monitor or Monitor()
    files, parsed = files_in(paths, monitor), dict[Path, Dataset]()
    if len(files) > FEW_FILES:
        from workbench.data.delimited.batches import read_alike

        parsed = read_alike(files, options, monitor)
    parts, skipped = _each(files, paths, monitor, lambda path, inner: _read(path, options, inner, parsed.get(path)))
    return with_last_steps(_titled(_together(parts, options, combine, monitor), paths, skipped), options)


def read_start(
    paths: Sequence[Path | str],
    options: ReadOptions = GUESS,
    combine: Combine = "auto",
    rows: int = 1_000,
    monitor: Monitor | None = None,
) -> Dataset:
    """The first `rows` rows of each file as one data set, for a preview. It has no SHA-256."""

    def start(path: Path, inner: Monitor) -> Dataset:
        # Dropping the iterator stops the reading.
        chunk = next(_chunks(path, options, rows, inner))
        source = Source(path, path.name, table=chunk.read_as.table or "", rate=chunk.rate)
        read_as = chunk.read_as if chunk.rows < rows else chunk.read_as.but(last_line=options.last_line)
        chunk = replace(chunk.take(slice(rows)), name=path.name, sources=(source,), read_as=read_as)
        return without_sentinels(chunk, options.missing, inner)

    parts, skipped = _each(files_in(paths, monitor or Monitor()), paths, monitor or Monitor(), start)
    if needs_whole(options) or calls_for_windows(parts, options) or _are_joined(parts, options, combine):
        return read_many(paths, options, combine, monitor)
    return without_flags(_titled(_together(parts, options, combine, monitor or Monitor()), paths, skipped))


def _each(
    files: Sequence[Path], paths: Sequence[Path | str], monitor: Monitor, reader: Callable[[Path, Monitor], Dataset]
) -> tuple[list[Dataset], list[str]]:
    """A data set for each file, and notes on the files that were skipped. `paths` are what the user named."""
    if len(files) == 1:
        return [reader(files[0], monitor)], []
    in_folders = not set(map(Path, paths)).issuperset(files)
    return read_each(files, reader, monitor, skipping=in_folders or len(files) > FEW_FILES)


def _titled(dataset: Dataset, paths: Sequence[Path | str], skipped: Sequence[str]) -> Dataset:
    """Named after its folder, if it is one."""
    name = full_path(Path(paths[0])).name if len(paths) == 1 < len(dataset.sources) else ""
    return replace(dataset, name=name or dataset.name, notes=(*skipped, *dataset.notes))


def _are_joined(parts: Sequence[Dataset], options: ReadOptions, combine: Combine) -> bool:
    if len(parts) < 2 or options.join is False:
        return False
    return bool(options.join or options.join_key is not None or (combine == "auto" and calls_for_join(parts)))


def _together(parts: Sequence[Dataset], options: ReadOptions, combine: Combine, monitor: Monitor) -> Dataset:
    if calls_for_windows(parts, options):
        return windowed(parts, options, partial(combined, combine=combine, monitor=monitor), monitor)
    if _are_joined(parts, options, combine):
        parts = [joined(parts, options)]
    parts = pivoted_alike(parts, monitor)
    return combined(parts, combine, monitor) if len(parts) > 1 else with_proposed_roles(parts[0], monitor)


def read_chunks(
    path: Path | str, options: ReadOptions = GUESS, rows: int = 100_000, monitor: Monitor | None = None
) -> Iterator[Dataset]:
    """A file in chunks of at most `rows` rows, each with the first chunk's columns, types and roles.

    Match classes by name: each chunk has its own codes. The last chunk's notes cover the whole file. A test that a long
    log first has in a later chunk is an extra column there. Every run of a part is kept.
    """
    path, monitor = Path(path), monitor or Monitor()
    source, first = Source(path, path.name), None
    spellings, notes, codes = dict[str, list[str]](), list[str](), dict[str, tuple[float, ...]]()
    for chunk in _chunks(path, options, rows, monitor):
        own_notes = chunk.notes
        chunk = without_sentinels(replace(chunk, notes=()), options.missing, monitor, codes)
        codes = {column.name: column.missing_codes for column in chunk.columns}
        notes += [note for note in chunk.notes if note not in notes]
        if first is None:
            first = without_flags(with_proposed_roles(replace(chunk, notes=()), monitor))
            source = replace(source, sha256=_sha256(path, Event(), monitor), table=chunk.read_as.table or "")
            notes += first.notes
        roles = {model.name: model.role for model in first.columns}
        columns = [column.used_as(roles.get(column.name, column.role)) for column in chunk.columns]
        columns = [tidied(column, notes, spellings) if column.role == Role.label else column for column in columns]
        notes = list(dict.fromkeys(notes))
        chunk = replace(chunk, name=path.name, sources=(source,), notes=(*own_notes, *notes))
        for start in range(0, chunk.rows, rows):
            yield replace(chunk, columns=tuple(column.take(slice(start, start + rows)) for column in columns))


def column_names(path: Path | str, options: ReadOptions = GUESS) -> tuple[str, ...]:
    """The file's own columns, before any table step."""
    return next(_plain_chunks(Path(path), options, 100, Monitor())).names


def raw_lines(path: Path | str, options: ReadOptions = GUESS, count: int = 200) -> list[str]:
    """The first lines of a text file or of the chosen sheet, numbered as the options count them."""
    return list(islice(reader_of(Path(path)).lines(Path(path), options), count))


def _read(path: Path, options: ReadOptions, monitor: Monitor, parsed: Dataset | None = None) -> Dataset:
    """One file's table after its own steps. `parsed` is its plain table, if that has been read already."""
    dataset, digest = (parsed, _sha256(path, Event(), monitor)) if parsed else _hashed(path, options, monitor)
    source = Source(path, path.name, digest, dataset.read_as.table or "", dataset.rate)
    dataset = with_file_steps(replace(dataset, name=path.name, sources=(source,)), options, monitor)
    return without_sentinels(dataset, options.missing, monitor)


def _hashed(path: Path, options: ReadOptions, monitor: Monitor) -> tuple[Dataset, str]:
    """The plain table, and the file's SHA-256."""
    reader, stop = reader_of(path), Event()
    with ThreadPoolExecutor(1) as pool:
        # Starting a thread takes longer than hashing a small file.
        checksum = partial(_sha256, path, stop, monitor)
        digest = pool.submit(checksum).result if path.stat().st_size > _SMALL_BYTES else checksum
        try:
            tables, chosen = _choice(reader, path, options)
            return _listing(reader.read(path, chosen, monitor), tables, chosen), digest()
        finally:
            stop.set()


def _chunks(path: Path, options: ReadOptions, rows: int, monitor: Monitor) -> Iterator[Dataset]:
    return with_chunk_steps(_plain_chunks(path, options, rows, monitor), options, monitor)


def _plain_chunks(path: Path, options: ReadOptions, rows: int, monitor: Monitor) -> Iterator[Dataset]:
    reader = reader_of(path)
    tables, chosen = _choice(reader, path, options)
    return (_listing(chunk, tables, chosen) for chunk in reader.chunks(path, chosen, rows, monitor))


def _choice(reader: Reader, path: Path, options: ReadOptions) -> tuple[tuple[str, ...], ReadOptions]:
    """The tables that the reader lists, and options that name one of them."""
    tables = reader.tables(path)
    if len(tables) > 1 and not options.table:
        raise Ambiguous(f"{path.name} holds several tables. Name one: {listed(tables, 20)}.", tables)
    return tables, options.but(table=named_table(path.name, options, tables)) if tables else options


def _listing(dataset: Dataset, tables: tuple[str, ...], chosen: ReadOptions) -> Dataset:
    return replace(dataset, tables=tables, read_as=chosen) if tables else dataset


def _sha256(path: Path, stop: Event, monitor: Monitor) -> str:
    digest, buffer = hashlib.sha256(), memoryview(bytearray(_SMALL_BYTES))
    try:
        with path.open("rb", buffering=0) as file:
            while not stop.is_set() and (size := file.readinto(buffer)):
                monitor.check()
                digest.update(buffer[:size])
    except OSError as error:
        raise InputError(f"Cannot read {path}: {access.cause(error)}.") from error
    return digest.hexdigest()
