"""What opening a file does to the document."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.phrases import listed
from algorithms.expressions.features import Input
from algorithms.rules.screen import Screen
from workbench.analysis.entry import Entry, NamedRule
from workbench.analysis.origin import Origin
from workbench.analysis.spec_limits import limited
from workbench.data.columns import coded_column, number_column
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.edits import Edits, edited
from workbench.data.limit_files import LimitsFile, parted
from workbench.data.matching import matched
from workbench.state.document import Document
from workbench.state.project import PROJECT_SUFFIX
from workbench.state.session import check_fits

if TYPE_CHECKING:
    from workbench.analysis.outcome import Outcome

# In the order in which they are tried after a reload. Any other edit is tried first, and goes by the name of its field.
_EDIT_NAMES = {
    "units": "the units that you set",
    "missing_codes": "the missing codes that you set",
    "formulas": "the formulas",
    "spec_limits": "the spec limits that you set",
    "limit_label": "the label made from limits",
    "roles": "the roles that you set",
    "logarithms": "the logarithms",
    "merged": "the merged classes",
    "left_out": "the classes left out",
    "excluded": "the excluded rows",
}


@dataclass(frozen=True)
class SortedFiles:
    projects: list[Path]
    rules: list[tuple[Path, NamedRule]]
    data: list[Path]
    limits: dict[Path, LimitsFile] = field(default_factory=dict)


def sorted_files(paths: Sequence[Path], active: Entry | None = None) -> SortedFiles:
    """The paths, sorted into projects, rules and data. It reads the rule files, so call it on a worker."""
    from workbench.export.rulefile import is_rule_file, read_rule

    files = SortedFiles([], [], [])
    for path in paths:
        if path.suffix.lower() == PROJECT_SUFFIX:
            files.projects.append(path)
        elif is_rule_file(path):
            files.rules.append((path, NamedRule(path.name, read_rule(path))))
        else:
            files.data.append(path)
    if files.projects and len(paths) > 1:
        raise InputError(f"{files.projects[0].name} is a project, which takes the whole window. Open it by itself.")
    data, limits = parted(files.data)
    # Alone, a file is one of limits only if it names columns of the data set that is open.
    if limits and (data or (active and all(_has_columns(active, each) for each in limits.values()))):
        return replace(files, data=data, limits=limits)
    return files


def with_limits(entry: Entry, limits: LimitsFile) -> tuple[Entry, list[str]]:
    """The entry with the limits of a file; a sentence on what was taken; and another if some tests were not found."""
    found, notes = limits.matched(edited(entry.raw, entry.edits.columns_only()))
    edits = entry.edits.with_spec_limits(found)
    edited(entry.raw, edits.columns_only())
    return replace(entry, edits=edits), notes


def _has_columns(entry: Entry, limits: LimitsFile) -> bool:
    return limits.names_any(edited(entry.raw, entry.edits.columns_only()))


def with_rule(document: Document, rule: NamedRule) -> Document:
    """The document with a rule applied to the active data set or, if there is none, to its own check rows."""
    entry = document.active
    if entry is None or _only_shows_a_rule(entry):
        features = rule.stored.rule.inputs
        columns = map(_check_column, features, rule.stored.check_rows.T)
        name = f"Check rows of {rule.name}"
        entry = Entry(
            name, Dataset(name, tuple(columns), notes=("Open a data file to apply the rule to it.",)), Origin()
        )
    check_fits(rule, entry)
    return replace(document.with_entry(replace(entry, applied=rule)), rules=(*document.rules, rule))


def with_data(document: Document, entry: Entry) -> Document:
    """The document with a new data set. A rule file that was in use stays so, if the new data have its inputs."""
    before = document.active
    if before and before.applied in document.rules and before.applied:
        with suppress(InputError):
            check_fits(before.applied, entry)
            entry = replace(entry, applied=before.applied)
            document = document.without(before.key) if _only_shows_a_rule(before) else document
    return document.with_entry(entry)


def is_for_rule(outcome: Outcome, entry: Entry) -> bool:
    """Whether new data are later parts for the rule on screen: they have its inputs, and need no rule of their own."""
    from workbench.analysis.kinds.screen import LotKind

    rule, raw = outcome.rule, entry.raw
    is_same = {source.sha256 for source in raw.sources} == {source.sha256 for source in outcome.problem.dataset.sources}
    has_classes = any(column.summary.distinct > 1 for column in raw.having(Role.label))
    has_own = has_classes or bool(raw.having(Role.target) or limited(raw))
    # Limits that were found for each lot hold for no other.
    if (
        is_same
        or not entry.origin.paths
        or rule.method in LotKind().methods
        or (has_own and not isinstance(rule, Screen))
    ):
        return False
    try:
        matched(raw.take(slice(1)), rule.used_inputs)
    except InputError:
        return False
    return True


def reloaded(entry: Entry, dataset: Dataset) -> tuple[Entry, str]:
    """The entry with new rows and the edits that still make sense, and a sentence on any that do not."""
    edits, lost = Edits(), []
    others = {key: f"the {key.replace('_', ' ')}" for key in Edits.__struct_fields__ if key not in _EDIT_NAMES}
    for key, name in (others | _EDIT_NAMES).items():
        value = getattr(entry.edits, key)
        trial = msgspec.structs.replace(edits, **{key: value})
        try:
            edited(dataset, trial)
        except InputError:
            lost.append(name)
        else:
            moved = key == "excluded" and value and not _same_rows(entry.raw, dataset, list(value))
            edits, lost = (edits, [*lost, name]) if moved else (trial, lost)
    sentence = f"{entry.name} has changed, so {listed(lost)} no longer apply. Undo brings back the old rows."
    return replace(entry, raw=dataset, edits=edits), sentence * bool(lost)


def _check_column(read: Input, values: Floats) -> Column:
    if not read.categories:
        return number_column(read.name, values, read.unit)
    codes = np.where(values < 0, len(read.categories), np.nan_to_num(values, nan=-1))
    return coded_column(read.name, codes, (*read.categories, "(another)"), Role.feature)


def _only_shows_a_rule(entry: Entry) -> bool:
    return entry.applied is not None and entry.origin == Origin() and not entry.raw.sources


def _same_rows(old: Dataset, new: Dataset, rows: list[int]) -> bool:
    """Whether these row numbers still mean the same parts, judged on a sample of their cells."""
    some = rows[:: len(rows) // 200 + 1]
    shared = [name for name in old.names if name in new.names][:50]
    return bool(shared) and all(old.column(name).text(some) == new.column(name).text(some) for name in shared)
