"""The user's changes to a data set, as a recipe that can be undone, saved and replayed after a reload."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.phrases import listed
from workbench.data.classes import renamed_classes, tidied
from workbench.data.columns import coded_column, unique_names
from workbench.data.dataset import Column, Dataset, Role, number_text, suggestion
from workbench.data.limits import MAX_CLASSES
from workbench.data.missing_codes import recoded
from workbench.data.roles.giveaways import following_label

_OUTCOMES = (Role.label, Role.target)


class LimitLabel(msgspec.Struct, frozen=True, omit_defaults=True):
    """A new label column: `inside` where low ≤ column ≤ high, in the column's unit, else `outside`."""

    column: str
    low: float | None = None
    high: float | None = None
    inside: str = "PASS"
    outside: str = "FAIL"
    name: str = ""

    @property
    def label_name(self) -> str:
        return self.name or f"{self.column} in limits"


class Edits(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    # (column, the unit that its numbers are in). Nothing is converted.
    units: tuple[tuple[str, str], ...] = ()
    # (column, all the codes that mean no reading in it), in place of those that were found.
    missing_codes: tuple[tuple[str, tuple[str, ...]], ...] = ()
    # (column, role), applied in order.
    roles: tuple[tuple[str, Role], ...] = ()
    logarithms: tuple[str, ...] = ()
    limit_label: LimitLabel | None = None
    # (class as in the file, class that it becomes).
    merged: tuple[tuple[str, str], ...] = ()
    # Classes, named as they are after merging.
    left_out: tuple[str, ...] = ()
    # Rows, counted from 0 and increasing.
    excluded: tuple[int, ...] = ()

    @property
    def corrections(self) -> Edits:
        """Only what says how the cells are to be read: the units and the missing codes."""
        return Edits(units=self.units, missing_codes=self.missing_codes)

    def with_unit(self, column: str, unit: str | None) -> Edits:
        """None goes back to the unit that was read."""
        others = tuple(pair for pair in self.units if pair[0] != column)
        return msgspec.structs.replace(self, units=others if unit is None else (*others, (column, unit)))

    def with_missing_codes(self, column: str, codes: tuple[str, ...] | None) -> Edits:
        """None goes back to the codes that were found."""
        others = tuple(pair for pair in self.missing_codes if pair[0] != column)
        return msgspec.structs.replace(self, missing_codes=others if codes is None else (*others, (column, codes)))

    def with_role(self, column: str, role: Role) -> Edits:
        """Choosing another label or a target forgets what was done to the old label's classes."""
        roles = (*(pair for pair in self.roles if pair[0] != column), (column, role))
        if role in _OUTCOMES:
            return msgspec.structs.replace(self, roles=roles, merged=(), left_out=())
        return msgspec.structs.replace(self, roles=roles)

    def with_merged(self, classes: Sequence[str], into: str) -> Edits:
        """`classes` are named as they are now, after any earlier merging, and include `into` if it is one."""
        earlier = {old: into if now in classes else now for old, now in self.merged}
        made = {now for _, now in self.merged}
        merged = {name: into for name in classes if name not in made} | earlier
        left_out = tuple(name for name in self.left_out if name not in classes)
        return msgspec.structs.replace(self, merged=tuple(merged.items()), left_out=left_out)

    def with_limit_label(self, label: LimitLabel | None) -> Edits:
        stale = {made.label_name for made in (self.limit_label, label) if made} | {label.column if label else ""}
        roles = tuple(pair for pair in self.roles if pair[0] not in stale and pair[1] not in _OUTCOMES)
        return msgspec.structs.replace(self, limit_label=label, roles=roles, merged=(), left_out=())


def edited(raw: Dataset, edits: Edits) -> Dataset:
    """`raw` with the edits made. The two share their arrays."""
    dataset = _with_missing_codes(_with_units(raw, edits.units), edits.missing_codes)
    dataset = _with_limit_label(dataset, edits.limit_label) if edits.limit_label else dataset
    dataset = _with_roles(dataset, edits.roles)
    dataset = following_label(dataset, raw, {dataset.column(name).name for name, _ in edits.roles})
    dataset = _with_logarithms(dataset, edits.logarithms)
    dataset = _with_merged(dataset, dict(edits.merged))
    return _with_excluded(dataset, edits)


def _with_units(dataset: Dataset, units: tuple[tuple[str, str], ...]) -> Dataset:
    changed = [replace(dataset.column(name), unit=unit) for name, unit in units]
    return _with_columns(dataset, {column.name: column for column in changed}) if changed else dataset


def _with_missing_codes(dataset: Dataset, codes: tuple[tuple[str, tuple[str, ...]], ...]) -> Dataset:
    if not codes:
        return dataset
    changed, names = {}, dict[tuple[str, ...], list[str]]()
    for name, own in codes:
        column = dataset.column(name)
        changed[column.name] = recoded(column, own)
        names.setdefault(own, []).append(column.name)
    notes = [
        f"As you set, {listed(own) or 'no code'} mean{'s' * (len(own) < 2)} missing in {listed(columns)}."
        for own, columns in names.items()
    ]
    return replace(_with_columns(dataset, changed), notes=(*dataset.notes, *notes))


def _with_roles(dataset: Dataset, roles: tuple[tuple[str, Role], ...]) -> Dataset:
    columns = {column.name: column for column in dataset.columns}
    for name, role in roles:
        column = columns.get(name) or columns[dataset.column(name).name]
        _check_role(column, role, dataset.name)
        # An old label or target is never made a feature unasked: it would give the answer away.
        rivals = _OUTCOMES if role in _OUTCOMES else (Role.group,) if role == Role.group else ()
        if rivals:
            columns |= {key: old.used_as(Role.ignored) for key, old in columns.items() if old.role in rivals}
        columns[column.name] = column.used_as(role)
    notes = list(dataset.notes)
    for column in dataset.columns:
        if columns[column.name].role == Role.label != column.role:
            columns[column.name] = tidied(columns[column.name], notes)
    return replace(dataset, columns=tuple(columns.values()), notes=tuple(notes))


def _check_role(column: Column, role: Role, where: str) -> None:
    if role in (Role.feature, Role.target) and not column.numeric:
        raise InputError(f"Column “{column.name}” of {where} holds text, so it cannot be a {role}.")
    if role == Role.label and column.summary.distinct > MAX_CLASSES:
        remedy = " Make a label from its limits, or use it as the target." if column.numeric else ""
        raise InputError(
            f"Column “{column.name}” of {where} has {column.summary.distinct:,} different values, "
            f"and a label may have {MAX_CLASSES} classes.{remedy}"
        )


def _with_limit_label(dataset: Dataset, label: LimitLabel) -> Dataset:
    source = dataset.column(label.column)
    values = dataset.matrix([source.name])[:, 0]
    low, high = -np.inf if label.low is None else label.low, np.inf if label.high is None else label.high
    if label.low is None and label.high is None:
        raise InputError(f"Give a lower or an upper limit for {source.name}, or both.")
    if not low <= high:
        raise InputError(
            f"The lower limit of {source.name}, {number_text(low)}, must be below the upper, {number_text(high)}."
        )
    codes = np.where(np.isnan(values), -1, (values < low) | (values > high))
    name = unique_names([*dataset.names, label.label_name])[-1]
    made = coded_column(name, codes, (label.inside, label.outside), Role.label)
    dataset = replace(dataset, columns=(*dataset.columns, made), rates_unknown=False)
    return _with_roles(dataset, ((source.name, Role.ignored), (name, Role.label)))


def _with_logarithms(dataset: Dataset, names: tuple[str, ...]) -> Dataset:
    changed = {}
    for column in map(dataset.column, names):
        if not column.summary.max > 0:
            raise InputError(f"Column “{column.name}” of {dataset.name} has no positive number, so no logarithm.")
        changed[column.name] = column.used_as(column.role, logarithm=True)
    return _with_columns(dataset, changed)


def _with_merged(dataset: Dataset, names: dict[str, str]) -> Dataset:
    labels = dataset.having(Role.label)
    if not names or not labels:
        return dataset
    _check_classes(labels[0], list(names))
    return _with_columns(dataset, {labels[0].name: renamed_classes(labels[0], names)})


def _with_excluded(dataset: Dataset, edits: Edits) -> Dataset:
    if not edits.excluded and not edits.left_out:
        return dataset
    rows = np.array(edits.excluded, dtype=np.intp)
    if len(beyond := rows[(rows < 0) | (rows >= dataset.rows)]):
        raise InputError(
            f"{dataset.name} has {dataset.rows:,} rows, so these cannot be excluded: "
            f"{listed([str(row + 1) for row in beyond.tolist()])}."
        )
    mask = np.zeros(dataset.rows, bool)
    mask[rows] = True
    for label in dataset.having(Role.label):
        _check_classes(label, list(edits.left_out))
        codes, levels = label.coded()
        mask |= np.array([*(level in edits.left_out for level in levels), False])[codes]
    return replace(dataset, excluded=mask)


def _check_classes(label: Column, names: list[str]) -> None:
    levels = label.coded()[1]
    for name in names:
        if name not in levels:
            raise InputError(f"{label.name} has no class “{name}”. {suggestion(name, levels)}")


def _with_columns(dataset: Dataset, changed: dict[str, Column]) -> Dataset:
    return replace(dataset, columns=tuple(changed.get(column.name, column) for column in dataset.columns))
