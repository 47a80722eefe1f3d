"""Readings in words, for the cause of a decision."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import row_blocks
from algorithms.expressions.features import Feature, FeatureMap, Input
from algorithms.expressions.tree import Reading, category_indices, parts

MOST_LISTED = 6


def in_words(
    mapping: FeatureMap, features: Sequence[Feature], X: Floats, blame: Callable[[slice], tuple[Bools, Bools]]
) -> list[str]:
    """A text for each row of X. `blame` gives, for a block, the blamed `features` and the blamed inputs, by rows."""
    texts: list[str] = []
    for block in row_blocks(len(X), X.shape[1] + len(features)):
        (of_features, of_inputs), rows = blame(block), X[block]
        named: list[list[str]] = [[] for _ in range(len(rows))]
        quantities = [*features, *(Feature(each.name) for each in mapping.inputs)]
        blamed = np.vstack([of_features, of_inputs])
        for j in np.flatnonzero(blamed.any(axis=1)).tolist():
            own = np.flatnonzero(blamed[j])
            for row, text in zip(own.tolist(), _readings(mapping, quantities[j], rows, own), strict=True):
                named[row].append(text)
        texts += [own[0] if len(own) == 1 else _joined(list(dict.fromkeys(own))) for own in named]
    return texts


def _joined(texts: list[str]) -> str:
    more = [f"and {len(texts) - MOST_LISTED + 1} more"] if len(texts) > MOST_LISTED else []
    return "; ".join(texts[: MOST_LISTED - len(more)] + more)


def _readings(mapping: FeatureMap, feature: Feature, X: Floats, rows: Ints) -> list[str]:
    """'R = 0 Ω' or, for a formula, 'P = 9300 W (Torque = 62 N·m, Speed = 150 rad/s)'."""
    read = (part.name for part in parts(feature.expression) if isinstance(part, Reading))  # and no curve's samples
    places = mapping.places_of([Input(name) for name in dict.fromkeys(read)])
    inputs = [_values(mapping.inputs[place], X[rows, place]) for place in places]
    if feature.formula is None:
        return inputs[0]
    together = list(map(", ".join, zip(*inputs, strict=True)))
    if any(mapping.inputs[place].categories for place in places):  # the number that a text stands for tells nobody
        return together
    values = _values(Input(feature.name, feature.unit), mapping.readings(X, rows, feature), 6, "has no value")
    return [f"{value} ({given})" for value, given in zip(values, together, strict=True)] if places else values


def _values(read: Input, values: Floats, digits: int = 12, gap: str = "missing") -> list[str]:
    name, unit = read.name, f" {read.unit}".rstrip()
    if read.categories:
        texts = [*(f"{name} = {text}" for text in read.categories), f"{name} {gap}", f"{name} unknown"]
        return [texts[index] for index in category_indices(values, len(read.categories)).tolist()]
    lapses = {math.inf: f"{name} over range", -math.inf: f"{name} under range"}
    return [
        f"{name} = {value:.{digits}g}{unit}" if math.isfinite(value) else lapses.get(value) or f"{name} {gap}"
        for value in values.tolist()
    ]
