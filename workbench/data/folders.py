"""A folder, or a great many files, as the parts of one data set. What is not data is skipped, with a note."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted, listed
from workbench import access
from workbench.data.dataset import Dataset, natural_key
from workbench.data.limits import MAX_FILES, check_memory
from workbench.data.options import Ambiguous

# Up to this many files were picked one by one, and each is meant.
FEW_FILES = 20
_REASONS_TOLD = 3
# What a file manager, an editor or Quadric itself leaves beside the data.
_CLUTTER_STARTS, _CLUTTER_ENDS = (".", "~$", "__macosx"), ("thumbs.db", "desktop.ini", ".tdms_index", ".quadric")


def files_in(paths: Sequence[Path | str], monitor: Monitor) -> list[Path]:
    """The files themselves, and those in and below the folders in natural order. Each comes once."""
    files: dict[str, Path] = {}
    for path in map(Path, paths):
        for file in files_below(path, monitor) if os.path.isdir(path) else [path]:  # noqa: PTH112 - it never raises
            # The same rows twice would be both learned from and held out.
            files.setdefault(os.path.realpath(file), file)
            if len(files) > MAX_FILES:
                raise InputError(f"{path} holds over {MAX_FILES:,} files, which is the limit. Open a part of them.")
    if not files:
        raise InputError(f"Cannot read {paths[0]}: the folder holds no files." if paths else "No file was given.")
    return list(files.values())


def files_below(folder: Path, monitor: Monitor) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {access.cause(error)}.") from error

    def kept(names: list[str]) -> list[str]:
        clutter = {n for n in names if n.lower().startswith(_CLUTTER_STARTS) or n.lower().endswith(_CLUTTER_ENDS)}
        return sorted(set(names) - clutter, key=natural_key)

    for parent, folders, names in os.walk(folder, onerror=refuse):
        monitor.report(f"Looking through {folder.name}", 0)
        folders[:] = kept(folders)
        yield from (Path(parent, name) for name in kept(names))


def read_each(
    files: Sequence[Path], read: Callable[[Path, Monitor], Dataset], monitor: Monitor, *, skipping: bool
) -> tuple[list[Dataset], list[str]]:
    """A data set for each file, and notes on those that were skipped."""
    parts, refused, held = list[Dataset](), dict[Path, InputError](), 0
    for done, path in enumerate(files):
        monitor.report(f"Reading {path.name}", done / len(files))
        try:
            parts.append(read(path, monitor.quiet()))
        except InputError as error:
            if not skipping:
                raise
            refused[path] = error
            continue
        held += 8 * parts[-1].rows * len(parts[-1].columns)
        if held > 1e8:
            check_memory(held, f"Reading {counted(len(parts), 'file')}", "Open fewer of them.")
    unsettled = [error for error in refused.values() if isinstance(error, Ambiguous)]
    if len(unsettled) > len(parts):
        raise unsettled[0]
    reasons = " ".join(map(str, list(refused.values())[:_REASONS_TOLD]))
    if not parts:
        raise InputError(f"None of the {len(files):,} files holds data that Quadric reads. {reasons}")
    notes = [f"Skipped {_named([path.name for path in refused])}. {reasons}"] if refused else []
    # Two unlike files may be readings and their labels, to be joined.
    if skipping and len(parts) > 2 and (strangers := _strangers(parts)):
        notes.append(f"Skipped {_named([part.name for part in strangers])}, with other columns than the rest.")
        parts = [part for part in parts if part not in strangers]
    return parts, notes


def _strangers(parts: Sequence[Dataset]) -> dict[Dataset, None]:
    """The tables of another kind than most, such as a summary. A part that failed early merely lacks columns."""
    counts = Counter(name for part in parts for name in part.names)
    typical = max(parts, key=lambda part: (sum(counts[name] for name in part.names) / len(part.names), part.rows))
    core = set(typical.names)
    usual = core | {name for name, count in counts.items() if count > 1 and 10 * count >= counts[typical.names[0]]}

    def belongs(part: Dataset) -> bool:
        shared = core.intersection(part.names)
        return 2 * len(shared) > len(core) or (
            bool(shared) and 2 * len(usual.intersection(part.names)) > len(part.names)
        )

    return dict.fromkeys(part for part in parts if not belongs(part))


def _named(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{len(names):,} files: {listed(names)}"
