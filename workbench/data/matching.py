"""Finding a rule's features in another data set, in the rule's units."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from algorithms.base.errors import InputError
from algorithms.base.names import indices_among, suggestion
from algorithms.base.phrases import listed
from algorithms.expressions.features import Input
from workbench.data.columns import sides_of
from workbench.data.dataset import Column, Dataset
from workbench.units import Conversion, conversion


def matched(dataset: Dataset, inputs: Sequence[Input]) -> tuple[NDArray[np.float64], list[str]]:
    """The rows × inputs matrix, and notes on what was converted or assumed."""
    notes, columns, changes = list[str](), [], []
    for column, each in zip(_find(dataset, inputs, notes), inputs, strict=True):
        if column.name != each.name:
            notes.append(f"Column “{column.name}” was taken for “{each.name}”.")
        columns.append(_category_indices(column, each.categories, notes) if each.categories else _as_numbers(column))
        changes.append(Conversion() if each.categories else unit_change(dataset, column, each.unit, notes))
    if not columns:
        return dataset.matrix(()), notes
    matrix = replace(dataset, columns=tuple(columns)).matrix(column.name for column in columns)
    if not all(change.identity for change in changes):
        matrix = matrix.copy(order="F")
        for index, change in enumerate(changes):
            matrix[:, index] = change(matrix[:, index])
    return matrix, list(dict.fromkeys(notes))


def available(dataset: Dataset, needed: Sequence[Input], optional: Sequence[Input], notes: list[str]) -> set[str]:
    """The names of the `optional` inputs that the data set has. One that it has in another form adds a note."""
    names = set()
    for each, candidates in zip(optional, _candidates(dataset, [*needed, *optional])[len(needed) :], strict=True):
        if len(candidates) != 1:
            continue
        column = candidates[0]
        try:
            unit_change(dataset, column, each.unit, [])
        except InputError:
            notes.append(
                f"{column.name} was not checked: it is in {column.unit}, and the rule knows it in {each.unit}."
            )
            continue
        if _as_numbers(column).numeric:
            names.add(each.name)
        else:
            notes.append(f"{column.name} was not checked: it holds text, not numbers.")
    return names


def _as_numbers(column: Column) -> Column:
    return column if column.numeric else sides_of(column) or column


def unit_change(dataset: Dataset, column: Column, unit: str, notes: list[str]) -> Conversion:
    """What takes the column to `unit`. A conversion, or a unit that one side does not state, adds a note."""
    where = f"{column.title} in {dataset.name}"
    if column.unit and unit:
        try:
            change = conversion(column.unit, unit)
        except InputError:
            raise InputError(f"{where} is in {column.unit}, which cannot be converted to {unit}.") from None
        if not change.identity:
            notes.append(f"{where} was converted from {column.unit} to {unit}.")
        return change
    if unit:
        notes.append(f"{where} has no unit, and was taken to be in {unit}.")
    elif column.unit:
        notes.append(f"{where} is in {column.unit}, where no unit was expected. It was used as it stands.")
    return Conversion()


def _category_indices(column: Column, categories: tuple[str, ...], notes: list[str]) -> Column:
    """As numbers: NaN for a gap, and −1 for a value that is none of the categories."""
    codes, levels = column.coded()
    if column.numeric:  # in a file without variant A, variant 01 reads as the number 1
        plain = [re.sub(r"^0+(?=\d+$)", "", name) for name in categories]
        levels = tuple(categories[plain.index(level)] if plain.count(level) == 1 else level for level in levels)
    indices = indices_among(levels, categories)
    if unseen := [f"“{level}”" for level, index in zip(levels, indices, strict=True) if index < 0]:
        notes.append(f"In {column.name}, the rule has never seen {listed(unseen, joint='or')}.")
    return Column(column.name, np.array([*indices, np.nan])[codes])


def _candidates(dataset: Dataset, inputs: Sequence[Input]) -> list[list[Column]]:
    """For each input, the column of that name, or else the unclaimed ones that differ only in case or spacing."""
    exact, names = {column.name: column for column in dataset.columns}, [each.name for each in inputs]
    loose: dict[str, list[Column]] = {}
    for name in exact.keys() - set(names):
        loose.setdefault(loose_name(name), []).append(exact[name])
    return [[exact[name]] if name in exact else loose.pop(loose_name(name), []) for name in names]


def _find(dataset: Dataset, inputs: Sequence[Input], notes: list[str]) -> list[Column]:
    found, absent, skipped = [], [], []
    for each, candidates in zip(inputs, _candidates(dataset, inputs), strict=True):
        if len(candidates) == 1:
            found.append(candidates[0])
        elif each.may_be_absent and not candidates:
            found.append(Column(each.name, np.full(dataset.rows, np.nan), unit=each.unit))
            skipped.append(each.name)
        else:
            absent.append(each.name)
    if skipped:
        notes.append(f"{dataset.name} has no {listed(skipped, joint='or')}, which a part need not have to pass.")
    if absent:
        raise InputError(
            f"{dataset.name} lacks {'a column' if len(absent) == 1 else 'columns'} that the rule needs: "
            f"{listed(absent, 20)}. {suggestion(absent[0], dataset.names)}"
        )
    return found


def loose_name(name: str) -> str:
    # In a short symbol the case tells quantities apart: t is a time and T a temperature.
    name = re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name))
    return name.casefold() if len(name) > 2 else name
