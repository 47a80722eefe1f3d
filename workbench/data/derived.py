"""Columns that formulas make, and the way back from features to the raw columns that a rule takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from algorithms.base.blocks import row_blocks
from algorithms.expressions.features import Feature, FeatureMap, Input
from algorithms.expressions.formulas import Derived, Scope
from algorithms.expressions.tree import names_read, parts
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.matching import matched


def scope_of(dataset: Dataset) -> Scope:
    """For the next formula of this data set."""
    raw = [column for column in dataset.columns if not column.derived]
    scope = Scope([Input(column.name, column.unit) for column in raw], {c.name for c in raw if not c.numeric})
    for column in dataset.columns:
        if column.derived:
            scope.add(column.derived.text)
    return scope


def with_formulas(dataset: Dataset, formulas: Sequence[str]) -> Dataset:
    """With a feature for each formula, and a note on each unit that was converted."""
    if not formulas:
        return dataset
    scope = scope_of(dataset)
    made = [scope.add(text) for text in formulas]
    notes = [f"Formula {each.feature.name}: {note}" for each in made for note in each.notes]
    columns = [derived_column(each, dataset, dataset) for each in made]
    return replace(dataset, columns=(*dataset.columns, *columns), notes=(*dataset.notes, *notes))


def derived_column(derived: Derived, home: Dataset, dataset: Dataset) -> Column:
    """A formula that was written for the columns of `home`, worked out on `dataset`, whose units may differ."""
    mapping = mapping_of(home, [derived.feature])
    matrix, values = matched(dataset, mapping.inputs)[0], np.empty(dataset.rows)
    for block in row_blocks(dataset.rows, len(mapping.inputs)):
        values[block] = mapping.readings(matrix, block, derived.feature)
    return Column(derived.feature.name, values, unit=derived.feature.unit, derived=derived)


def feature_of(column: Column) -> Feature:
    formula = column.derived.feature.formula if column.derived else None
    return Feature(column.name, column.unit, column.logarithm, formula, _categories(column))


def mapping_of(dataset: Dataset, features: Sequence[Feature]) -> FeatureMap:
    """To these features from the raw columns that they read, in the order of the file."""
    read = {name for feature in features for name in names_read(feature.expression)}
    inputs = (Input(c.name, c.unit, _categories(c)) for c in dataset.columns if c.name in read)
    return FeatureMap(tuple(inputs), tuple(features))


def columns_used(dataset: Dataset, read: FeatureMap) -> set[str]:
    """The titles of the inputs of a rule's `model_mapping`, and the formulas that are part of its features."""
    made = {column.name: column.derived.feature.formula for column in dataset.columns if column.derived}
    within = {part for feature in read.features for part in parts(feature.expression)} if made else set()
    titles = {column.name: column.title for column in dataset.columns}
    inputs = {titles.get(each.name, each.name) for each in read.inputs}
    return inputs | {name for name, formula in made.items() if formula in within}


def built_on_answer(dataset: Dataset, limited: str | None) -> list[str]:
    """The formulas among the features that rest on the label, the target, or the column `limited` by a label."""
    answers = {column.name for role in (Role.label, Role.target) for column in dataset.having(role)} | {limited}
    return [column.name for column in dataset.having(Role.feature) if column.derived and column.derived.uses & answers]


def _categories(column: Column) -> tuple[str, ...]:
    return () if column.numeric else column.coded()[1]
