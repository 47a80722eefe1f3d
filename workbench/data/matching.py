"""Finding a rule's features in another data set, in the rule's units."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from algorithms.base.errors import InputError
from algorithms.base.phrases import listed
from workbench.data.dataset import Column, Dataset, suggestion
from workbench.units import Conversion, conversion


def matched(dataset: Dataset, features: Sequence[tuple[str, str]]) -> tuple[NDArray[np.float64], list[str]]:
    """The rows × features matrix for (name, unit) pairs, and notes on what was converted or assumed."""
    columns = _find(dataset, [name for name, _ in features])
    matrix, notes = dataset.matrix(column.name for column in columns), []
    changes = []
    for column, (name, unit) in zip(columns, features, strict=True):
        if column.name != name:
            notes.append(f"Column “{column.name}” was taken for “{name}”.")
        changes.append(unit_change(dataset, column, unit, notes))
    if not all(change.identity for change in changes):
        matrix = matrix.copy(order="F")
        for index, change in enumerate(changes):
            matrix[:, index] = change(matrix[:, index])
    return matrix, notes


def unit_change(dataset: Dataset, column: Column, unit: str, notes: list[str]) -> Conversion:
    """What takes the column to `unit`. A conversion, or a unit that one side does not state, adds a note."""
    where = f"{column.name} in {dataset.name}"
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


def _find(dataset: Dataset, names: Sequence[str]) -> list[Column]:
    """By exact name, or else by the one unclaimed name that differs only in case or spacing."""
    exact = {column.name: column for column in dataset.columns}
    loose: dict[str, list[Column]] = {}
    for name in exact.keys() - set(names):
        loose.setdefault(_loose(name), []).append(exact[name])
    found, absent = [], []
    for name in names:
        candidates = [exact[name]] if name in exact else loose.pop(_loose(name), [])
        if len(candidates) == 1:
            found.append(candidates[0])
        else:
            absent.append(name)
    if absent:
        raise InputError(
            f"{dataset.name} lacks {'a column' if len(absent) == 1 else 'columns'} that the rule needs: "
            f"{listed(absent, 20)}. {suggestion(absent[0], dataset.names)}"
        )
    return found


def _loose(name: str) -> str:
    # In a short symbol the case tells quantities apart: t is a time and T a temperature.
    name = re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", name))
    return name.casefold() if len(name) > 2 else name
