"""Finding a rule's features in another data set, in the rule's units."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from algorithms.errors import InputError
from workbench.data.dataset import Column, Dataset, listed, suggestion
from workbench.data.units import Conversion, conversion


def matched(dataset: Dataset, features: Sequence[tuple[str, str]]) -> tuple[NDArray[np.float64], list[str]]:
    """The rows × features matrix for (name, unit) pairs, and notes on what was converted or assumed."""
    columns = _find(dataset, [name for name, _ in features])
    matrix, notes = dataset.matrix(column.name for column in columns), []
    changes, unstated = dict[int, Conversion](), []
    for index, (column, (name, unit)) in enumerate(zip(columns, features, strict=True)):
        if column.name != name:
            notes.append(f"Column “{column.name}” was taken for “{name}”.")
        if unit and not column.unit:
            unstated.append(f"{name} in {unit}")
        elif column.unit and not unit:
            notes.append(
                f"{name} is in {column.unit} here, and the rule has no unit for it: used as it stands."
            )
        elif not (change := _conversion(dataset, column, unit)).identity:
            changes[index] = change
            notes.append(f"{name} was converted from {column.unit} to {unit}.")
    if unstated:
        notes.append(f"{dataset.name} does not give every unit. Assumed: {listed(unstated)}.")
    if changes:
        matrix = matrix.copy(order="F")
        for index, change in changes.items():
            matrix[:, index] = change(matrix[:, index])
    return matrix, notes


def _conversion(dataset: Dataset, column: Column, unit: str) -> Conversion:
    try:
        return conversion(column.unit, unit)
    except InputError:
        raise InputError(
            f"Column “{column.name}” of {dataset.name} is in {column.unit}, which cannot be converted to {unit}."
        ) from None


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
