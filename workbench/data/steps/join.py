"""Setting files side by side, by a key or by row order. Rows are never multiplied, and none is dropped in silence."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Ints
from algorithms.base.errors import InputError
from algorithms.base.notes import about
from algorithms.base.phrases import counted, listed
from workbench.data.columns import unique_names
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.options import ReadOptions
from workbench.data.parts import joint_codes, value_codes
from workbench.data.roles.looks import FEW_NUMBERS, FEW_WORDS, Look
from workbench.data.steps.common import after_step, numbered, occurrences, with_gaps
from workbench.data.vocabulary import Hint, Naming, axis, hint, naming, squeezed

Keys = list[tuple[Column, Column]]  # each in the main table and in the other

_MOST_FILES = 5
_LABEL_FILE_COLUMNS = 3


def calls_for_join(parts: Sequence[Dataset]) -> bool:
    """Whether the files hold different columns of the same parts, and so cannot be stacked."""
    main, *others = _widest_first(parts)
    return len(parts) <= _MOST_FILES and all(
        _complements(main, other) and (_proposed_keys(main, other) or _labels_each_row(other, main)) for other in others
    )


def _labels_each_row(other: Dataset, main: Dataset) -> bool:
    """Equal lengths alone may be chance."""
    labels = (column.role == Role.label or hint(column.name) == Hint.LABEL for column in _labelled(other, main))
    return main.rows == other.rows and any(labels)


def joined(parts: Sequence[Dataset], options: ReadOptions) -> Dataset:
    """The rows of the widest file, with the others' columns beside them."""
    main, *others = _widest_first(parts)
    whole = replace(
        main,
        name=listed([part.name for part in (main, *others)], 3),
        sources=tuple(source for part in parts for source in part.sources),
        notes=tuple(about(part.name, note) for part in parts for note in part.notes),
        doubts=tuple(about(part.name, text) for part in parts for text in part.doubts),
        roles_saved=all(part.roles_saved for part in parts),
    )
    for other in others:
        keys = _proposed_keys(main, other) if options.join_key is None else _named_keys(main, other, options.join_key)
        rows, told = _by_key(main, other, keys) if keys else _by_order(main, other)
        used = [theirs for _, theirs in keys]
        added = _renamed([column for column in _labelled(other, whole) if column not in used], other, whole)
        whole = replace(whole, read_as=whole.read_as.but(one_hot=whole.read_as.one_hot or other.read_as.one_hot))
        spelt = tuple(ours.name if ours.name == theirs.name else f"{ours.name}={theirs.name}" for ours, theirs in keys)
        columns = (*whole.columns, *(with_gaps(column, rows) for column in added))
        whole = after_step(whole, columns, told, join=True, join_key=spelt)
    return whole


def _widest_first(parts: Sequence[Dataset]) -> list[Dataset]:
    return sorted(parts, key=lambda part: -sum(column.numeric for column in part.columns))


def _is_nameless(dataset: Dataset) -> bool:
    return dataset.names[0] == "column 1" and dataset.names[-1].startswith("column ")


def _names_parts(column: Column) -> bool:
    return hint(column.name, column.unit) in (Hint.SERIAL, Hint.BATCH, Hint.TIME) or bool(axis(column.name))


def _complements(main: Dataset, other: Dataset) -> bool:
    if _is_nameless(main) and _is_nameless(other):
        return len(other.columns) <= _LABEL_FILE_COLUMNS and len(main.columns) > 2 * len(other.columns)
    ours, theirs = (
        {squeezed(column.name) for column in part.columns if not _names_parts(column)} for part in (main, other)
    )
    shared = [column for column in other.columns if squeezed(column.name) in ours & theirs]
    return bool(ours and theirs - ours) and not any(c.numeric or hint(c.name) == Hint.LABEL for c in shared)


def _proposed_keys(main: Dataset, other: Dataset) -> Keys:
    """The surest pair of identifiers, and as many more as it takes to tell the other file's rows apart."""
    ours, theirs = ([column for column in part.columns if _names_parts(column)] for part in (main, other))
    pairs = [(own, their) for own in ours for their in theirs if squeezed(own.name) == squeezed(their.name)]
    if not any(naming(own.name) >= Naming.ID for own, _ in pairs):
        named = [
            (own, their) for own in ours for their in theirs if min(naming(own.name), naming(their.name)) >= Naming.ID
        ]
        pairs += [pair for pair in named if np.isin(*_key_codes(*pair)).any()][:1]
    pairs.sort(key=lambda pair: (-naming(pair[0].name), hint(pair[0].name) == Hint.TIME))
    for count in range(1, len(pairs) + 1):
        if joint_codes(*(value_codes(their) for _, their in pairs[:count])).max() + 1 == other.rows:
            return pairs[:count]
    return pairs[:1]


def _named_keys(main: Dataset, other: Dataset, names: Sequence[str]) -> Keys:
    pairs = [
        (name, name) if name in main.names else (name.partition("=")[0], name.rpartition("=")[2]) for name in names
    ]
    return [(main.column(ours), other.column(theirs)) for ours, theirs in pairs]


def _key_codes(ours: Column, theirs: Column) -> tuple[Ints, Ints]:
    """Equal codes for equal keys, and −1 for a gap. Case and leading zeros count only if one file's keys need them."""
    coded = [ours.coded(), theirs.coded()]
    loose = [[re.sub(r"^0+(?=\d)", "", level.casefold()) for level in levels] for _, levels in coded]
    exact = any(len(set(levels)) < len(levels) for levels in loose)
    seen: dict[str, int] = {}
    first, second = (
        np.array([*(seen.setdefault(key, len(seen)) for key in (levels if exact else keys)), -1])[codes]
        for (codes, levels), keys in zip(coded, loose, strict=True)
    )
    return first, second


def _by_order(main: Dataset, other: Dataset) -> tuple[Ints, str]:
    if main.rows != other.rows:
        raise InputError(
            f"{main.name} has {main.rows:,} rows and {other.name} has {other.rows:,}, so they cannot be joined by "
            "row order. Name a key that both have."
        )
    return np.arange(main.rows), f"Joined {other.name} by row order: both files have {main.rows:,} rows."


def _by_key(main: Dataset, other: Dataset, keys: Keys) -> tuple[Ints, str]:
    """For each row of the main file, its row in the other or −1; and a note."""
    names = listed([ours.name for ours, _ in keys])
    each = [np.concatenate(_key_codes(*pair)) for pair in keys]
    codes = np.where(np.min(each, axis=0) < 0, -1, joint_codes(*each))
    if _is_ambiguous(other, codes[main.rows :]):
        codes = _with_run_numbers(codes, main, other, keys[0][1])
    ours, theirs = codes[: main.rows], codes[main.rows :]
    row_of = np.full(codes.max() + 2, -1)
    row_of[theirs[theirs >= 0]] = np.flatnonzero(theirs >= 0)
    rows = row_of[ours]
    if (rows < 0).all():
        raise InputError(f"No {names} of {main.name} is in {other.name}, so they cannot be joined by it.")
    told = f"Joined {other.name} by {names}: {np.count_nonzero(rows >= 0):,} of {counted(main.rows, 'row')} matched."
    if len(alone := np.flatnonzero(rows < 0)):
        told += f" The others have gaps there: {_examples(keys[0][0], alone)}."
    if len(spare := np.flatnonzero(~np.isin(theirs, ours[ours >= 0]))):
        told += f" Left out {counted(len(spare), 'row')} of {other.name} with no match: {_examples(keys[0][1], spare)}."
    return rows, told


def _is_ambiguous(other: Dataset, keys: Ints) -> bool:
    """Whether some key has rows that differ."""
    known = np.flatnonzero(keys >= 0)
    codes, firsts = numbered(keys[known])
    cells = (value_codes(column)[known] for column in other.columns)
    return len(firsts) < len(known) and any((values != values[firsts][codes]).any() for values in cells)


def _with_run_numbers(codes: Ints, main: Dataset, other: Dataset, key: Column) -> Ints:
    """Retests pair off in order, if each has as many runs in both files."""
    sides = codes[: main.rows], codes[main.rows :]
    ours, theirs = (np.bincount(side + 1, minlength=codes.max() + 2)[sides[1] + 1] for side in sides)
    if len(unclear := np.flatnonzero((ours > 0) & (ours != theirs) & (theirs > 1) & (sides[1] >= 0))):
        row = unclear[0]
        raise InputError(
            f"{key.name} {key.text([row])[0]} has {theirs[row]} different rows in {other.name} and {ours[row]} in "
            f"{main.name}, so it is not clear which belong together. Add a second key, or remove the extra rows."
        )
    repeated = np.isin(codes, sides[1][theirs > 1])
    runs = np.concatenate([occurrences(side) for side in sides]) * repeated
    return np.where(codes < 0, -1, joint_codes(codes, runs))


def _examples(key: Column, rows: Ints) -> str:
    return listed([cell or "a blank" for cell in key.text(rows[:4])] + ["more"] * (len(rows) > 4))


def _labelled(other: Dataset, main: Dataset) -> list[Column]:
    """A narrow file's columns, with its only column of classes as the label unless the main file has one."""
    if len(other.columns) > _LABEL_FILE_COLUMNS or any(
        column.role == Role.label or hint(column.name) == Hint.LABEL for column in main.columns
    ):
        return list(other.columns)
    looks = [Look(column, place) for place, column in enumerate(other.columns) if not column.unit]
    looks = [look for look in looks if look.hint in (Hint.NONE, Hint.LABEL, Hint.MAYBE_LABEL)]
    classes = [look.column for look in looks if look.has_classes(FEW_NUMBERS if look.column.numeric else FEW_WORDS)]
    return [column.used_as(Role.label) if classes == [column] else column for column in other.columns]


def _renamed(columns: Sequence[Column], other: Dataset, main: Dataset) -> list[Column]:
    """A name that is taken gets its file's name in front."""
    stem, taken = other.name.partition(".")[0], set(main.names)
    wanted = [f"{stem} {column.name}" if column.name in taken else column.name for column in columns]
    names = unique_names([*main.names, *wanted])[len(main.columns) :]
    return [replace(column, name=name) for column, name in zip(columns, names, strict=True)]
