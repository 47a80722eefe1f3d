"""Inputs, features, and the map between them.

An input is a column as the file has it. A feature is a number that a model reads, worked out from the inputs.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import points_of
from algorithms.base.lazy import lazy
from algorithms.expressions.curves import Curve
from algorithms.expressions.operations import logarithm
from algorithms.expressions.tree import Call, Expression, Lookup, Reading, evaluate, lookups, names_read, substituted


@dataclass(frozen=True)
class Input:
    """A column that a rule takes, in the unit that it was learnt in."""

    name: str
    unit: str = ""
    categories: tuple[str, ...] = ()  # of a text column; a table then holds their indices
    may_be_absent: bool = field(default=False, compare=False)  # a file without this column has gaps in it


@dataclass(frozen=True)
class Feature:
    """A quantity with a name and a unit: the input of that name, or else a `formula` of inputs.

    With `logarithm` the model works on its natural logarithm, while people still read it in its own unit.
    """

    name: str
    unit: str = ""
    logarithm: bool = False
    formula: Expression | None = None
    categories: tuple[str, ...] = ()  # as for an `Input`

    @property
    def expression(self) -> Expression:
        """The value that the model reads."""
        quantity = self.formula or Reading(self.name)
        return Call("ln", (quantity,)) if self.logarithm else quantity

    @staticmethod
    def from_expression(name: str, unit: str, expression: Expression) -> Feature:
        """The feature whose `expression` this is."""
        is_logarithm = isinstance(expression, Call) and expression.operation == "ln"
        quantity = expression.operands[0] if isinstance(expression, Call) and is_logarithm else expression
        return Feature(name, unit, is_logarithm, None if quantity == Reading(name) else quantity)

    @property
    def is_indicator(self) -> bool:
        """Whether it is 1 for some categories of a text input, and 0 for the others."""
        return isinstance(self.formula, Lookup) and {*self.formula.values, self.formula.gap} <= {0, 1, None}

    @property
    def subject(self) -> str:
        """Its name or, for an indicator, that of its text input."""
        return next(names_read(self.expression)) if self.is_indicator else self.name

    @property
    def model_name(self) -> str:
        """The name of the value that the model reads: 'U', or 'ln(U)'."""
        return f"ln({self.name})" if self.logarithm else self.name

    @property
    def model_unit(self) -> str:
        return "" if self.logarithm else self.unit

    def to_model(self, readings: Floats) -> Floats:
        """Values in the feature's own unit, as the model reads them. NaN where there is no logarithm."""
        return logarithm(readings) if self.logarithm else readings

    def to_readings(self, values: Floats) -> Floats:
        """The inverse of `to_model`."""
        with np.errstate(over="ignore"):
            return np.where(values == -np.inf, values, np.exp(values)) if self.logarithm else values


@dataclass(frozen=True)
class FeatureMap:
    """How a table with a column for each of `inputs` becomes `features`."""

    inputs: tuple[Input, ...]
    features: tuple[Feature, ...]
    curves: tuple[Curve, ...] = ()  # among the features; a fit reads measures of these, and not their samples

    @staticmethod
    def of(features: Sequence[Feature]) -> FeatureMap:
        """For features that each read the input of their own name."""
        return FeatureMap(tuple(Input(each.name, each.unit, each.categories) for each in features), tuple(features))

    def narrowed(self, columns: Sequence[int]) -> FeatureMap:
        """Only these features, and only the inputs that they read, in the order of first use."""
        features = tuple(self.features[j] for j in columns)
        read = dict.fromkeys(name for feature in features for name in names_read(feature.expression))
        return FeatureMap(tuple(self.inputs[self._places[name]] for name in read), features)

    def then(self, learnt: Sequence[Feature]) -> FeatureMap:
        """The map from the same inputs to `learnt`, whose formulas read this map's features by name."""
        own = {feature.name: feature for feature in self.features}
        meanings = {name: feature.expression for name, feature in own.items()}
        return FeatureMap(
            self.inputs,
            tuple(
                own[each.name]
                if each.expression == Reading(each.name)
                else replace(each, formula=substituted(each.formula or Reading(each.name), meanings))
                for each in learnt
            ),
        )

    def places_of(self, inputs: Sequence[Input]) -> list[int]:
        return [self._places[each.name] for each in inputs]

    def points(self, X: Floats, rows: slice | Ints = slice(None), columns: Sequence[int] | None = None) -> Floats:
        """Some rows of X (rows × inputs) as features × rows, for all features or those in `columns`.

        Where nothing has to be worked out it may be a view of X, so never write to it.
        """
        if self.is_plain:
            return points_of(X, rows, columns)
        features = self.features if columns is None else [self.features[j] for j in columns]
        points = np.empty((len(features), len(X[rows, :0])))
        for values, feature in zip(points, features, strict=True):
            values[:] = self._evaluated(feature.expression, X, rows)
        return points

    def readings(self, X: Floats, rows: slice | Ints, feature: Feature) -> Floats:
        """One feature in its own unit, with no logarithm taken."""
        return self._evaluated(feature.formula or Reading(feature.name), X, rows)

    @lazy
    def known_categories(self) -> dict[str, Bools]:
        """For each text input, which of its categories the features have a value for."""
        known = {each.name: np.ones(len(each.categories), bool) for each in self.inputs if each.categories}
        for found in (found for feature in self.features for found in lookups(feature.expression)):
            known[next(names_read(found))] &= [value is not None for value in found.values]
        return known

    def table(self, X: Floats) -> Floats:
        """All of X as rows × features."""
        return X if self.is_plain else self.points(X).T

    def _evaluated(self, expression: Expression, X: Floats, rows: slice | Ints) -> Floats:
        return evaluate(expression, lambda name: X[rows, self._places[name]].astype(np.float64))

    @lazy
    def _places(self) -> dict[str, int]:
        return {each.name: place for place, each in enumerate(self.inputs)}

    @lazy
    def is_plain(self) -> bool:
        """Whether the features are just the inputs."""
        return [feature.expression for feature in self.features] == [Reading(each.name) for each in self.inputs]
