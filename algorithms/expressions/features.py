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
from algorithms.expressions.curves import Curve, Measure
from algorithms.expressions.measuring import Gauge, flaws_of
from algorithms.expressions.operations import logarithm
from algorithms.expressions.tree import (
    Call,
    Expression,
    Lookup,
    Reading,
    evaluate,
    lookups,
    names_read,
    parts,
    substituted,
)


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
        read = dict.fromkeys(names_read(*(feature.expression for feature in features)))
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

    def places_of_samples(self, curve: Curve) -> list[int]:
        return [self._places[name] for name in curve.samples]

    def points(self, X: Floats, rows: slice | Ints = slice(None), columns: Sequence[int] | None = None) -> Floats:
        """Some rows of X (rows × inputs) as features × rows, for all features or those in `columns`.

        Where nothing has to be worked out it may be a view of X, so never write to it.
        """
        if self.is_plain:
            return points_of(X, rows, columns)
        if columns is None or list(columns) == list(range(len(self.features))):
            return self._worked_out(X, rows)
        return FeatureMap(self.inputs, tuple(self.features[j] for j in columns))._worked_out(X, rows)

    def readings(self, X: Floats, rows: slice | Ints, feature: Feature) -> Floats:
        """One feature in its own unit, with no logarithm taken."""
        return FeatureMap(self.inputs, (replace(feature, logarithm=False),))._worked_out(X, rows).ravel()

    def flaws(self, X: Floats, rows: slice = slice(None)) -> Ints | None:
        """For each row, the `Reason` why a curve of it cannot be measured, or 0. None if no curve is measured."""
        found = None
        for gauge, samples, _ in self._gauges:
            own = flaws_of(gauge.curve, X[rows][:, samples])
            found = own if found is None else np.where(found, found, own)
        return found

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

    def _worked_out(self, X: Floats, rows: slice | Ints) -> Floats:
        points = np.empty((len(self.features), count := len(X[rows, :0])))
        measured = np.empty((len(self.measures), count))
        for gauge, samples, places in self._gauges:
            measured[places] = gauge(X[rows][:, samples]).T

        def read(source: str | Measure) -> Floats:
            if isinstance(source, Measure):
                values: Floats = measured[self.measures[source]]
                return values
            return X[rows, self._places[source]].astype(np.float64)

        bare, sources, logged, others = self._routes
        if len(bare):  # hundreds of measures are taken at one stroke
            points[bare] = measured[sources]
            sizes = points[logged]
            points[logged] = np.log(sizes) if (sizes > 0).all() else np.where(np.isnan(sizes), sizes, logarithm(sizes))
        for j in others:
            points[j] = evaluate(self.features[j].expression, read)
        return points

    @lazy
    def _routes(self) -> tuple[Ints, Ints, Ints, list[int]]:
        """The features that are just a measure, their places among those, the ones with a logarithm, and the rest."""
        bare = {j: self.measures[f.formula] for j, f in enumerate(self.features) if isinstance(f.formula, Measure)}
        logged = np.array([j for j in bare if self.features[j].logarithm], np.intp)
        others = [j for j in range(len(self.features)) if j not in bare]
        return np.array([*bare], np.intp), np.array([*bare.values()], np.intp), logged, others

    @lazy
    def measures(self) -> dict[Measure, int]:
        """The measures of curves that the features read, numbered in the order of first use."""
        found = (part for each in self.features if each.formula for part in parts(each.formula))
        return {part: i for i, part in enumerate(dict.fromkeys(p for p in found if isinstance(p, Measure)))}

    @lazy
    def _gauges(self) -> list[tuple[Gauge, slice | Ints, Ints]]:
        """For each curve that is measured, its gauge, the columns of its samples, and the places of its measures."""
        found: list[tuple[Gauge, slice | Ints, Ints]] = []
        for curve in dict.fromkeys(each.curve for each in self.measures):
            own = {each: i for each, i in self.measures.items() if each.curve == curve}
            columns = np.array(self.places_of_samples(curve))
            samples = slice(columns[0], columns[-1] + 1) if (np.diff(columns) == 1).all() else columns
            found.append((Gauge(list(own)), samples, np.array([*own.values()])))
        return found

    @lazy
    def _places(self) -> dict[str, int]:
        return {each.name: place for place, each in enumerate(self.inputs)}

    @lazy
    def is_plain(self) -> bool:
        """Whether the features are just the inputs."""
        return [feature.expression for feature in self.features] == [Reading(each.name) for each in self.inputs]
