"""A test set is labelled like the data set that it judges, so that the user need not make each edit twice."""

from __future__ import annotations

from dataclasses import replace

from workbench.analysis.corrections import corrections_in, with_corrections
from workbench.analysis.recordings import named_after
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.derived import derived_column
from workbench.data.edits import Edits, edited
from workbench.data.matching import unit_change


def has_own_label(edits: Edits) -> bool:
    """Whether the user has said what is right for these rows: by a role, by limits, or by changing the classes."""
    named = any(role in (Role.label, Role.target) for _, role in edits.roles)
    return bool(named or edits.limit_label or edits.merged or edits.left_out)


def prepared(raw: Dataset, edits: Edits, training_raw: Dataset, training: Edits) -> Dataset:
    """The test set with its own edits and, unless those give it a label, the training set's label and mergers."""
    raw = _corrected_like(raw, edits, training_raw, training)
    raw = named_after(raw, [name for label in training_raw.having(Role.label) for name in label.coded()[1]])
    dataset, limits = edited(raw, edits), training.limit_label
    if has_own_label(edits):
        return dataset
    model = edited(training_raw, training.columns_only(training.roles))
    for answer in [model.column(limits.column)] if limits else model.having(Role.target):
        if answer.derived and answer.name not in dataset.names:
            made = derived_column(answer.derived, model, dataset).used_as(Role.ignored)
            dataset = replace(dataset, columns=(*dataset.columns, made))
    if limits:
        dataset = _in_unit_of(model.column(limits.column), dataset)
    labels = model.having(Role.label)
    roles = tuple((label.name, Role.label) for label in labels if label.name in dataset.names)
    dataset = edited(dataset, Edits(limit_label=limits, roles=roles))
    levels = {level for label in dataset.having(Role.label) for level in label.coded()[1]}
    # Classes that were left out are unknown to the rule, so the figures leave them out too.
    return edited(dataset, Edits(merged=tuple(pair for pair in training.merged if pair[0] in levels)))


def _corrected_like(raw: Dataset, edits: Edits, training_raw: Dataset, training: Edits) -> Dataset:
    """The test set with the training set's units and missing codes, except where the user has given it its own."""
    own = {column.name for name, _ in edits.missing_codes for column in raw.columns_called(name)}
    has_own_codes = raw.read_as.missing not in (None, training_raw.read_as.missing)
    corrections = (
        each.unit_only if each.name in own or (has_own_codes and not each.only_these) else each
        for each in corrections_in(training_raw, training)
    )
    units = {column.name: unit for name, unit in training.units for column in training_raw.columns_called(name)}
    return with_corrections(raw, corrections, dict.fromkeys(training_raw.names, "") | units)


def _in_unit_of(model: Column, dataset: Dataset) -> Dataset:
    own, notes = dataset.column(model.name), list(dataset.notes)
    values = unit_change(dataset, own, model.unit, notes)(dataset.matrix([own.name])[:, 0])
    columns = (replace(own, values=values, unit=model.unit) if column is own else column for column in dataset.columns)
    return replace(dataset, columns=tuple(columns), notes=tuple(notes))
