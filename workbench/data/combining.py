"""Several files as one data set: stacked, or with one class to a file."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.names import class_key
from algorithms.base.notes import about
from algorithms.base.phrases import listed
from workbench.data.classes import VERDICTS
from workbench.data.columns import coded_column, sides_of, unique_names
from workbench.data.curves import hertz, with_curves
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.folders import FEW_FILES
from workbench.data.limits import check_size
from workbench.data.matching import unit_change
from workbench.data.missing_codes import converted
from workbench.data.roles import with_lot_as_group, with_proposed_roles
from workbench.data.spec_limits import SpecLimits
from workbench.data.texts import Texts, joined
from workbench.data.vocabulary import Hint, hint
from workbench.privacy import folder_name, full_path

Combine = Literal["auto", "stack", "classes"]
_MOST_REMARKS = 40


def combined(parts: Sequence[Dataset], combine: Combine, monitor: Monitor) -> Dataset:
    """One data set, with roles proposed, from files as they were read."""
    notes, rates = _by_file(parts, lambda part: part.notes), {part.rate for part in parts}
    columns = stacked_columns(parts, notes, monitor)
    if len(rates - {None}) > 1 and any(part.curves for part in parts):
        found = listed([f"{part.name} has {hertz(part.rate)}" for part in parts if part.rate])
        raise InputError(f"Waveforms of different sample rates cannot share columns: {found}.")
    if len(rates - {None}) > 1:
        notes.append(f"The sample rates differ: {listed([f'{rate:g} Hz' for rate in sorted(filter(None, rates))])}.")
    dataset = Dataset(
        listed([part.name for part in parts], 3),
        tuple(columns),
        sources=tuple(source for part in parts for source in part.sources),
        notes=_first_few(notes),
        doubts=_first_few(_by_file(parts, lambda part: part.doubts)),
        roles_saved=all(part.roles_saved for part in parts),
        read_as=parts[0].read_as,
        rate=parts[0].rate if len(rates) == 1 else None,
    )
    if not any(part.curves for part in parts):  # each file may have had too few rows
        dataset = with_curves(dataset, dataset.read_as)
    columns = list((with_lot_as_group(dataset) if dataset.roles_saved else dataset).columns)
    paths = [part.sources[0].path or Path(part.name) for part in parts]
    files = np.repeat(np.arange(len(parts), dtype=np.int32), [part.rows for part in parts])
    file_name, class_name = unique_names([*dataset.names, "file", "class"])[-2:]
    file_column = coded_column(file_name, files, _file_names(paths), Role.identifier)
    stacked = with_proposed_roles(replace(dataset, columns=(file_column, *columns)), monitor)
    classes = _class_names(paths)
    verdicts = _are_verdicts(classes)
    # A great many files that each have a name of their own are parts, not classes.
    no_classes = len(set(classes)) < 2 or len(set(classes)) > max(FEW_FILES, len(parts) / 2)
    labels = [label for label in stacked.having(Role.label) if _is_real_label(label, verdicts)]
    if combine == "stack" or (combine == "auto" and (labels or no_classes)):
        one_each = (
            bool(labels) and len(files) > len(parts) and (_classes_by_file(labels[0], files).sum(axis=0) == 1).all()
        )
        return _validated(replace(stacked, rates_unknown=bool(one_each)), file_name, files)
    # A label inside the files would give the answer away as a feature.
    old = {label.name for label in labels}
    label = coded_column(class_name, files, classes, Role.label)
    columns = [column.used_as(Role.identifier) if column.name in old else column for column in columns]
    columns = [column.used_as(Role.feature) if column.role == Role.label else column for column in columns]
    dataset = with_proposed_roles(replace(dataset, columns=(file_column, *columns, label), rates_unknown=True), monitor)
    columns = [column.used_as(Role.ignored) if column.name in old else column for column in dataset.columns]
    return _validated(replace(dataset, columns=tuple(columns)), file_name, files)


def _by_file(parts: Sequence[Dataset], remarks: Callable[[Dataset], Sequence[str]]) -> list[str]:
    """Each remark once, after the names of the files that it is about."""
    names: dict[str, list[str]] = {}
    for part in parts:
        for remark in remarks(part):
            names.setdefault(remark, []).append(part.name)
    return [about(listed(files, 3), remark) for remark, files in names.items()]


def _first_few(remarks: Sequence[str]) -> tuple[str, ...]:
    rest = len(remarks) - _MOST_REMARKS
    return (*remarks[:_MOST_REMARKS], f"There are {rest:,} more such remarks.") if rest > 1 else tuple(remarks)


def _is_real_label(label: Column, verdicts: bool) -> bool:
    """Not merely a column of few values that the files happen to have. `verdicts`: they are named PASS and so on."""
    if verdicts:
        return hint(label.name) == Hint.LABEL
    return hint(label.name) != Hint.NONE or label.name.startswith("column ") or not label.numeric


def _classes_by_file(label: Column, files: NDArray[np.int32]) -> NDArray[np.bool_]:
    codes, levels = label.coded()
    occurs = np.zeros((len(levels) + 1, int(files[-1]) + 1), bool)
    occurs[codes, files] = True
    return occurs[:-1]


def _validated(dataset: Dataset, file_name: str, files: NDArray[np.int32]) -> Dataset:
    """The file is the group only if every class spans several: else a held-out file would take its class along."""
    labels = dataset.having(Role.label)
    if dataset.having(Role.group) or not labels or len(files) == files[-1] + 1:
        return dataset
    if not (_classes_by_file(labels[0], files).sum(axis=1) > 1).all():
        return replace(dataset, ordered=True)
    columns = (column.used_as(Role.group) if column.name == file_name else column for column in dataset.columns)
    return replace(dataset, columns=tuple(columns))


def _file_names(paths: Sequence[Path]) -> list[str]:
    names = [path.name for path in paths]
    return unique_names(
        names if len(set(names)) == len(names) else [f"{folder_name(full_path(path))}/{path.name}" for path in paths]
    )


def _class_names(paths: Sequence[Path]) -> list[str]:
    """PASS_1 and PASS_2 are one class. Files sorted into folders take the folders' names."""
    stems = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    folders = [folder_name(full_path(path)) for path in paths]
    unnumbered = _unnumbered(stems)
    if len(set(unnumbered)) < 2 or not all(unnumbered):
        return folders if len(set(folders)) > 1 else stems
    names = _without_common_words(unnumbered)
    # Names that each keep to one folder only tell its files apart.
    are_finer = len(set(folders)) < len(set(names)) == len(set(zip(names, folders, strict=True)))
    by_folder = len(set(folders)) > 1 and not _are_verdicts(names) and (are_finer or _are_verdicts(folders))
    return folders if by_folder else names


def _unnumbered(stems: Sequence[str]) -> list[str]:
    """Without counters and dates. Digits that belong to a code stay, as in OR007@6_0."""
    stems = [re.sub(r"^[\d\s_.-]+(?=\D)", "", stem) for stem in stems]
    codes = [re.sub(r"(?:^|[\s_.(-]+)\d[\d\s_.()-]*$", "", stem) for stem in stems]
    words = [re.sub(r"(?<=[^\W\d])\d+$", "", code) for code in codes]
    are_counted = codes == stems and (len(set(words)) < len(set(codes)) or all(len(word) > 2 for word in words))
    return words if are_counted or _are_verdicts(words) else codes


def _are_verdicts(names: Sequence[str]) -> bool:
    return all(class_key(name) in VERDICTS for name in set(names))


def _without_common_words(names: Sequence[str]) -> list[str]:
    starts = [names[0][: mark.end()] for mark in re.finditer(r"[\s_-]", names[0])]
    prefix = max((start for start in starts if all(name.startswith(start) for name in names)), default="")
    return [name.removeprefix(prefix) or name for name in names]


def stacked(chunks: Sequence[Dataset], monitor: Monitor) -> Dataset:
    """Pieces of one table, end to end. It has the last one's notes."""
    return replace(chunks[-1], columns=tuple(stacked_columns(chunks, [], monitor))) if len(chunks) > 1 else chunks[0]


def stacked_columns(parts: Sequence[Dataset], notes: list[str], monitor: Monitor) -> list[Column]:
    """Columns are matched by name and take the first unit given. One that a file lacks has gaps there."""
    by_name = [{column.name: column for column in part.columns} for part in parts]
    names = list(dict.fromkeys(name for part in parts for name in part.names))
    _check_shared(parts, by_name)
    lacking: dict[tuple[str, ...], list[str]] = {}
    for part, own in zip(parts, by_name, strict=True):
        if len(own) < len(names):
            lacking.setdefault(tuple(name for name in names if name not in own), []).append(part.name)
    for absent, files in lacking.items():
        verb, whose = ("lacks", "its") if len(files) == 1 else ("lack", "their")
        notes.append(f"{listed(files, 3)} {verb} {listed(absent)}, so {whose} rows have gaps there.")
    rows = sum(part.rows for part in parts)
    check_size(rows, len(names), listed([part.name for part in parts], 3))
    pieces = {name: [own.get(name) for own in by_name] for name in names}
    numeric = [name for name in names if _is_numeric(pieces[name])]
    block = dict(zip(numeric, np.empty((len(numeric), rows)), strict=True))
    columns = []
    for name in names:
        monitor.check()
        columns.append(_column(pieces[name], parts, block.get(name), notes))
    return columns


def _check_shared(parts: Sequence[Dataset], by_name: Sequence[dict[str, Column]]) -> None:
    shared = {name for name, column in by_name[0].items() if column.numeric}
    for part, own in zip(parts, by_name, strict=True):
        # A part that failed its first test has no numbers at all.
        if not (shared := shared & own.keys()) and part.rows > 1 < parts[0].rows:
            raise InputError(
                f"{part.name} has no column of numbers in common with the files before it. "
                f"It has {listed(part.names)}, and {parts[0].name} has {listed(parts[0].names)}."
            )
        if len(own) != len(by_name[0]) and part.read_as.header_line == 0:
            raise InputError(
                f"{part.name} has {len(own)} columns and {parts[0].name} has {len(by_name[0])}. "
                "Without names they cannot be matched."
            )


def _is_numeric(pieces: Sequence[Column | None]) -> bool:
    """A file in which the column is all gaps or all overloads does not make it text."""
    present = [piece for piece in pieces if piece]
    if len({piece.numeric for piece in present}) == 1:
        return present[0].numeric
    numbers = sum(piece.summary.distinct for piece in present if piece.numeric)
    words = sum(piece.summary.distinct for piece in present if not piece.numeric and not sides_of(piece))
    return numbers > 4 * words


def _column(
    pieces: Sequence[Column | None], parts: Sequence[Dataset], values: NDArray[np.float64] | None, notes: list[str]
) -> Column:
    present = [piece for piece in pieces if piece]
    first, unit = present[0], next((piece.unit for piece in present if piece.unit), "")
    text = None
    if values is None or any(piece.spelling for piece in present):
        text = Column(
            first.name, *joined([_texts(piece, part.rows) for piece, part in zip(pieces, parts, strict=True)])
        )
    if values is None:
        assert text is not None
        return replace(text, unit=unit, role=first.role)
    start, codes, limits = 0, dict[float, None](), list[tuple[SpecLimits | None, int]]()
    for piece, part in zip(pieces, parts, strict=True):
        stretch = values[start : (start := start + part.rows)]
        stretch[:] = np.nan
        if piece and piece.numeric:
            own = piece if piece.unit == unit else converted(piece, unit_change(part, piece, unit, notes), unit)
            stretch[:] = own.values
            codes |= dict.fromkeys(own.missing_codes)
            limits.append((own.limits, part.rows))
            continue
        limits.append((None, part.rows))
        if piece and (sides := sides_of(piece)):
            stretch[:] = sides.values
        elif piece and piece.summary.distinct:
            notes.append(f"{part.name} has only words in {piece.name}, which were read as missing.")
    column = Column(first.name, values, unit=unit, role=first.role, spelling=text, missing_codes=tuple(codes))
    return replace(column, limits=SpecLimits.stacked(limits), curve=next((c.curve for c in present if c.curve), ""))


def _texts(piece: Column | None, rows: int) -> Texts:
    if piece is None:
        return Texts.of(np.full(rows, -1), [])
    piece = piece.spelling or piece
    codes, levels = piece.coded() if piece.levels is None else (piece.values, piece.levels)
    return Texts.of(codes, list(levels))
