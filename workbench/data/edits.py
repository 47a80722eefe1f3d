"""The user's changes to a data set, as a recipe that can be undone, saved and replayed after a reload."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.names import suggestion
from algorithms.base.phrases import listed
from workbench.data.classes import has_classes, renamed_classes, tidied
from workbench.data.columns import coded_column, unique_names
from workbench.data.dataset import Column, Dataset, Role, number_text
from workbench.data.derived import built_on_answer, with_formulas
from workbench.data.limits import MAX_CLASSES
from workbench.data.missing_codes import recoded
from workbench.data.roles.categories import labelling_kinds
from workbench.data.roles.gaps import still_true, without_costly_gaps
from workbench.data.roles.giveaways import following_label
from workbench.data.spec_limits import SpecLimits

_OUTCOMES = (Role.label, Role.target)
_LAST_VALUES: WeakKeyDictionary[Dataset, tuple[object, Dataset]] = WeakKeyDictionary()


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


class ColumnLimits(msgspec.Struct, frozen=True, omit_defaults=True):
    """A column's spec limits in its own unit, in place of any that were read. With neither, it has none."""

    column: str
    low: float | None = None
    high: float | None = None


class Edits(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All that the user has changed about a data set's columns, classes and rows. `edited` makes the changes."""

    # (column, the unit that its numbers are in). Nothing is converted.
    units: tuple[tuple[str, str], ...] = ()
    # (column, all the codes that mean no reading in it), in place of those that were found.
    missing_codes: tuple[tuple[str, tuple[str, ...]], ...] = ()
    # Each makes a column, as in "P = Torque * Speed", and may use those before it.
    formulas: tuple[str, ...] = ()
    spec_limits: tuple[ColumnLimits, ...] = ()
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

    def columns_only(self, roles: tuple[tuple[str, Role], ...] = ()) -> Edits:
        """Only what makes the columns and their values, with these roles."""
        return msgspec.structs.replace(
            self.corrections,
            formulas=self.formulas,
            spec_limits=self.spec_limits,
            limit_label=self.limit_label,
            roles=roles,
        )

    def with_unit(self, column: str, unit: str | None) -> Edits:
        """The edits with this column's unit set. None goes back to the unit that was read."""
        others = tuple(pair for pair in self.units if pair[0] != column)
        return msgspec.structs.replace(self, units=others if unit is None else (*others, (column, unit)))

    def with_missing_codes(self, column: str, codes: tuple[str, ...] | None) -> Edits:
        """The edits with this column's missing codes set. None goes back to those that were found."""
        others = tuple(pair for pair in self.missing_codes if pair[0] != column)
        return msgspec.structs.replace(self, missing_codes=others if codes is None else (*others, (column, codes)))

    def with_spec_limits(self, limits: Sequence[ColumnLimits]) -> Edits:
        """The edits with these limits set, in place of any that were set on the same columns."""
        by_column = {each.column: each for each in (*self.spec_limits, *limits)}
        return msgspec.structs.replace(self, spec_limits=tuple(by_column.values()))

    def with_role(self, column: str, role: Role) -> Edits:
        """The edits with this role given. A new label or target forgets what was done to the old label's classes."""
        roles = (*(pair for pair in self.roles if pair[0] != column), (column, role))
        if role in _OUTCOMES:
            return msgspec.structs.replace(self, roles=roles, merged=(), left_out=())
        return msgspec.structs.replace(self, roles=roles)

    def with_merged(self, classes: Sequence[str], into: str) -> Edits:
        """The edits with `classes`, named as after any earlier merging, merged `into` one, which may be among them."""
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
    dataset, rows = with_roles(with_cell_edits(raw, edits), raw, edits), RowEdits(edits)
    for column in map(dataset.column, edits.logarithms):
        if not column.summary.max > 0:
            raise InputError(f"Column “{column.name}” of {dataset.name} has no positive number, so no logarithm.")
    dataset = rows.made(dataset)
    rows.check(dataset.name)
    return dataset


def with_cell_edits(dataset: Dataset, edits: Edits) -> Dataset:
    """The first stage, which takes any piece of a table: units, missing codes and new columns."""
    dataset = _with_spec_limits(_with_values(dataset, edits), edits.spec_limits)
    return _with_limit_label(dataset, edits.limit_label) if edits.limit_label else dataset


def _with_values(raw: Dataset, edits: Edits) -> Dataset:
    """With units, missing codes and formulas. The last result is kept, so that other edits need no pass over rows."""
    if not (edits.missing_codes or edits.formulas):
        return _with_units(raw, edits.units)
    recipe, known = (edits.corrections, edits.formulas), _LAST_VALUES.get(raw)
    if known is None or known[0] != recipe:
        corrected = _with_missing_codes(_with_units(raw, edits.units), edits.missing_codes)
        known = _LAST_VALUES[raw] = recipe, with_formulas(corrected, edits.formulas)
    return known[1]


def with_roles(dataset: Dataset, raw: Dataset, edits: Edits) -> Dataset:
    """The second stage: roles and logarithms. A table that is read in pieces takes them from its first rows."""
    dataset = _with_roles(dataset, edits.roles)
    chosen = {column.name for name, _ in edits.roles for column in dataset.columns_called(name)}
    limited = dataset.column(edits.limit_label.column).name if edits.limit_label else None
    if limited or any(role in _OUTCOMES for _, role in edits.roles):
        kinds = [column for column in labelling_kinds(raw) if column.name not in chosen]
        dataset = _with_columns(dataset, {column.name: column.used_as(Role.feature) for column in kinds})
        dataset = replace(dataset, label_chosen=True)
    dataset = following_label(dataset, raw, chosen, built_on_answer(dataset, limited))
    dataset = replace(dataset, notes=tuple(still_true(dataset.notes, chosen))) if chosen else dataset
    if dataset.having(Role.target) and not (raw.having(Role.target) or raw.roles_saved):
        dataset = without_costly_gaps(dataset, chosen)
    logged = map(dataset.column, edits.logarithms)
    return _with_columns(dataset, {column.name: column.used_as(column.role, logarithm=True) for column in logged})


class RowEdits:
    """The last stage: merged classes and excluded rows. Give it a table's pieces in order, then `check`."""

    def __init__(self, edits: Edits) -> None:
        self._merged, self._left_out = dict(edits.merged), edits.left_out
        self._excluded = np.array(edits.excluded, np.intp)
        self._rows = 0
        self._classes: dict[str, dict[str, None]] = {}  # of the label, as the file spells them

    def made(self, piece: Dataset) -> Dataset:
        rows = self._excluded - self._rows
        self._rows += piece.rows
        if not (self._merged or self._left_out or len(rows)):
            return piece
        mask = np.zeros(piece.rows, bool)
        mask[rows[(rows >= 0) & (rows < piece.rows)]] = True
        for label in piece.having(Role.label):
            self._classes.setdefault(label.name, {}).update(dict.fromkeys(label.coded()[1]))
            label = renamed_classes(label, self._merged) if self._merged else label
            codes, levels = label.coded()
            mask |= np.array([*(level in self._left_out for level in levels), False])[codes]
            piece = _with_columns(piece, {label.name: label})
        return replace(piece, excluded=mask) if self._left_out or len(rows) else piece

    def check(self, where: str) -> None:
        """Refuse edits that name a class or a row that no piece had."""
        for label, found in self._classes.items():
            merged = list(dict.fromkeys(self._merged.get(name, name) for name in found))
            for named, classes in ((self._merged, list(found)), (self._left_out, merged)):
                if strangers := [name for name in named if name not in classes]:
                    raise InputError(f"{label} has no class “{strangers[0]}”. {suggestion(strangers[0], classes)}")
        if len(beyond := self._excluded[(self._excluded < 0) | (self._excluded >= self._rows)]):
            rows = listed([str(row + 1) for row in beyond.tolist()])
            raise InputError(f"{where} has {self._rows:,} rows, so these cannot be excluded: {rows}.")


def _with_units(dataset: Dataset, units: tuple[tuple[str, str], ...]) -> Dataset:
    changed = [replace(column, unit=unit) for name, unit in units for column in dataset.columns_called(name)]
    return _with_columns(dataset, {column.name: column for column in changed}) if changed else dataset


def _with_missing_codes(dataset: Dataset, codes: tuple[tuple[str, tuple[str, ...]], ...]) -> Dataset:
    if not codes:
        return dataset
    changed, names = dict[str, Column](), dict[tuple[str, ...], list[str]]()
    for name, own in codes:
        columns = dataset.columns_called(name)
        changed |= {column.name: recoded(column, own) for column in columns}
        names.setdefault(own, []).append(name if name in dataset.curves else columns[0].name)
    notes = [
        f"As you set, {listed(own) or 'no code'} mean{'s' * (len(own) < 2)} missing in {listed(columns)}."
        for own, columns in names.items()
    ]
    return replace(_with_columns(dataset, changed), notes=(*dataset.notes, *notes))


def _with_spec_limits(dataset: Dataset, limits: tuple[ColumnLimits, ...]) -> Dataset:
    """A column that is given limits is a test, so it is no longer set aside."""
    by_name, changed = {column.name: column for column in dataset.columns}, {}
    for each in limits:
        column = by_name.get(each.column) or dataset.column(each.column)
        if not column.numeric:
            raise InputError(f"Column “{column.name}” of {dataset.name} holds text, so it can have no limits.")
        _check_order(column.name, each.low, each.high)
        own = None if (each.low, each.high) == (None, None) else SpecLimits(each.low, each.high)
        role = Role.feature if own and not column.limits and column.role == Role.ignored else column.role
        changed[column.name] = replace(column, limits=own, role=role)
    return _with_columns(dataset, changed) if changed else dataset


def _check_order(name: str, low: float | None, high: float | None) -> None:
    if low is not None and high is not None and not low <= high:
        raise InputError(
            f"The lower limit of {name}, {number_text(low)}, must be below the upper, {number_text(high)}."
        )


def _with_roles(dataset: Dataset, roles: tuple[tuple[str, Role], ...]) -> Dataset:
    columns = {column.name: column for column in dataset.columns}
    for name, role in roles:
        if name in dataset.curves:
            if role not in (Role.feature, Role.ignored):
                raise InputError(f"“{name}” of {dataset.name} is a waveform, so it cannot be the {role}.")
            columns |= {sample.name: sample.used_as(role) for sample in dataset.curves[name]}
            continue
        column = columns.get(name) or columns[dataset.column(name).name]
        _check_role(column, role, dataset.name)
        # An old label or target is never made a feature unasked: it would give the answer away.
        rivals = _OUTCOMES if role in _OUTCOMES else (role,) if role in (Role.group, Role.weights) else ()
        if rivals:
            columns |= {key: old.used_as(Role.ignored) for key, old in columns.items() if old.role in rivals}
        columns[column.name] = column.used_as(role)
    notes = list(dataset.notes)
    for column in dataset.columns:
        if has_classes(columns[column.name]) and not has_classes(column):
            columns[column.name] = tidied(columns[column.name], notes)
    return replace(dataset, columns=tuple(columns.values()), notes=tuple(notes))


def _check_role(column: Column, role: Role, where: str) -> None:
    if role in (Role.target, Role.weights) and not column.numeric:
        raise InputError(f"Column “{column.name}” of {where} holds text, so it cannot be the {role}.")
    if role == Role.feature and not column.numeric and not 0 < column.summary.distinct <= MAX_CLASSES:
        raise InputError(
            f"Column “{column.name}” of {where} holds text with {column.summary.distinct:,} different values, "
            f"and a feature may have 1 to {MAX_CLASSES} categories."
        )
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
    _check_order(source.name, label.low, label.high)
    codes = np.where(np.isnan(values), -1, (values < low) | (values > high))
    name = unique_names([*dataset.names, label.label_name])[-1]
    made = coded_column(name, codes, (label.inside, label.outside), Role.label)
    dataset = replace(dataset, columns=(*dataset.columns, made), rates_unknown=False)
    return _with_roles(dataset, ((source.name, Role.ignored), (name, Role.label)))


def _with_columns(dataset: Dataset, changed: dict[str, Column]) -> Dataset:
    return replace(dataset, columns=tuple(changed.get(column.name, column) for column in dataset.columns))
