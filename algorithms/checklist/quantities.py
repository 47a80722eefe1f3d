"""What a limit can be put on: a measurement, a category, a formula of a pair, or a measurement by variant."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.lazy import lazy
from algorithms.expressions.categories import lookup, seen_categories
from algorithms.expressions.features import Feature
from algorithms.expressions.tree import Call, Constant, Expression, Reading, evaluate
from algorithms.sampling.sample import Sample

ROUNDING = 1e-14  # values that differ by less than this share of their operands are equal
MOST_KEPT = 48  # quantities whose values are remembered
WILD = 6.0  # standard deviations, at which standard scores are cut off


class QuantityForm(Enum):
    """The ways in which a quantity is made from the sample's columns."""

    READING = auto()
    CATEGORY = auto()  # 1 for one category, and 0 for the others
    BY_VARIANT = auto()  # (reading − level) / scale, where a category sets both
    PRODUCT = auto()
    RATIO = auto()
    DIFFERENCE = auto()  # first − weight × second


FORMULAS = (QuantityForm.PRODUCT, QuantityForm.RATIO, QuantityForm.DIFFERENCE)


@dataclass(frozen=True)
class Level:
    """A measurement's normal level in one variant."""

    category: int
    centre: float
    scale: float  # what a deviation from the centre is divided by
    spread: float  # of the variant's ordinary rows


@dataclass(frozen=True)
class Quantity:
    """Something that a limit can be put on: a reading, a category, or a formula of two columns."""

    form: QuantityForm
    columns: tuple[int, ...]  # of the sample; BY_VARIANT has the measurement and then the category
    weight: float = 1.0
    category: int = 0
    levels: tuple[Level, ...] = ()

    @property
    def pair(self) -> frozenset[int] | None:
        """The two measurements of a formula."""
        return frozenset(self.columns) if self.form in FORMULAS else None


@dataclass(frozen=True, eq=False)
class SearchRows:
    """Labelled rows, laid out for a search that reads each feature many times. They may have gaps."""

    points: Floats  # features × rows
    y: Ints
    weights: Floats  # each row's share of its part
    features: tuple[Feature, ...]
    classes: int
    otherwise: int  # the class of a row for which no line holds
    seen: dict[int, list[int]]  # for each text column, the categories that a rule may know

    @staticmethod
    def of(sample: Sample, otherwise: int, seen: dict[int, list[int]] | None = None) -> SearchRows:
        points = np.ascontiguousarray(sample.as_read.points())
        features = tuple(sample.descriptions)
        if seen is None:
            seen = {j: seen_categories(points[j]) for j, feature in enumerate(features) if feature.categories}
        weights = np.ones(len(sample)) if sample.weights is None else sample.weights
        return SearchRows(points, sample.y, weights, features, len(sample.classes), otherwise, seen)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints) -> SearchRows:
        return replace(self, points=self.points.take(rows, axis=1), y=self.y[rows], weights=self.weights[rows])

    def expression(self, quantity: Quantity) -> Expression:
        """The quantity as a formula that reads the sample's features by name."""
        first, second = (Reading(self.features[quantity.columns[place]].name) for place in (0, -1))
        text = self.features[quantity.columns[-1]]
        match quantity.form:
            case QuantityForm.READING:
                return first
            case QuantityForm.CATEGORY:
                return lookup(text, {k: float(k == quantity.category) for k in self.seen[quantity.columns[0]]})
            case QuantityForm.BY_VARIANT:
                centres = lookup(text, {level.category: level.centre for level in quantity.levels})
                scales = lookup(text, {level.category: level.scale for level in quantity.levels})
                return Call("divide", (Call("subtract", (first, centres)), scales))
            case QuantityForm.PRODUCT:
                return Call("multiply", (first, second))
            case QuantityForm.RATIO:
                return Call("divide", (first, second))
            case QuantityForm.DIFFERENCE:
                size = abs(quantity.weight)
                weighted = second if size == 1 else Call("multiply", (Constant(size), second))
                return Call("subtract" if quantity.weight > 0 else "add", (first, weighted))

    def values(self, quantity: Quantity) -> Floats:
        """A value for each row. Never write to it."""
        recent = self._recent
        values = recent.pop(quantity, None)
        if values is None:
            values = self.worked_out(quantity)
            if len(recent) >= MOST_KEPT:
                del recent[next(iter(recent))]
        recent[quantity] = values
        return values

    def worked_out(self, quantity: Quantity) -> Floats:
        """The same without remembering it, and so from any thread."""
        return evaluate(self.expression(quantity), lambda name: self.points[self._places[str(name)]])

    def grain(self, quantity: Quantity) -> float:
        """The rounding error that a subtraction leaves, beyond that of the result's own size."""
        size = ROUNDING * abs(float(self.centres[quantity.columns[0]]))
        if quantity.form == QuantityForm.BY_VARIANT:
            return ROUNDING * max(abs(level.centre / level.scale) for level in quantity.levels)
        return size if quantity.form == QuantityForm.DIFFERENCE else 0.0

    def products(self, first: int, second: int) -> list[Quantity]:
        """The product and the ratio, as far as they mean anything."""
        if self.features[first].logarithm or self.features[second].logarithm:
            return []
        orders = [pair for pair in ((first, second), (second, first)) if self._keeps_its_sign[pair[1]]]
        return [
            Quantity(QuantityForm.PRODUCT, (first, second)),
            *(Quantity(QuantityForm.RATIO, pair) for pair in orders[:1]),
        ]

    def differences(self, first: int, second: int, angles: Floats) -> tuple[list[Quantity], Floats]:
        """The weighted difference that rises along each angle, and the sign that it needs for that.

        Angles lie in the plane where the pair's ordinary rows form a round cloud, so that they are as dense across a
        tight relation as along it.
        """
        if (first, second) not in self._axes:
            a, b = self.scores[[first, second]][:, self.ordinary]
            self._axes[first, second] = np.maximum(np.std([a + b, a - b], axis=1), 1e-6)
        along, across = self._axes[first, second]
        sums, gaps = np.cos(angles) / along, np.sin(angles) / across
        of_first = np.where(sums + gaps, sums + gaps, 1e-9)
        weights = (gaps - sums) / of_first * self.spreads[first] / self.spreads[second]
        return [Quantity(QuantityForm.DIFFERENCE, (first, second), w) for w in weights.tolist()], np.sign(of_first)

    @lazy
    def measurements(self) -> list[int]:
        return [j for j, feature in enumerate(self.features) if not feature.categories]

    @lazy
    def ordinary(self) -> Ints:
        """The rows of the class `otherwise`; all rows, if it has hardly any."""
        rows = np.flatnonzero(self.y == self.otherwise)
        return rows if len(rows) > 2 else np.arange(len(self))

    @property
    def centres(self) -> Floats:
        return self._normal[0]

    @property
    def spreads(self) -> Floats:
        return self._normal[1]

    @lazy
    def scores(self) -> Floats:
        """Features × rows, in standard deviations of the ordinary rows. A gap scores 0."""
        with np.errstate(over="ignore"):
            return np.nan_to_num(np.clip((self.points - self.centres[:, None]) / self.spreads[:, None], -WILD, WILD))

    @lazy
    def _normal(self) -> list[Floats]:
        rows = self.ordinary[:: len(self.ordinary) // 2000 + 1]
        return list(np.array([centre_and_spread(values[rows], values) for values in self.points]).T)

    @lazy
    def _keeps_its_sign(self) -> Bools:
        """Whether a feature can be a divisor: it never reads 0, or crosses it."""
        finite = np.where(np.isfinite(self.points), self.points, np.nan)
        keeps: Bools = np.logical_not(np.any(finite <= 0, axis=1) & np.any(finite >= 0, axis=1))
        return keeps

    @lazy
    def _recent(self) -> dict[Quantity, Floats]:
        return {}

    @lazy
    def _axes(self) -> dict[tuple[int, int], Floats]:
        return {}

    @lazy
    def _places(self) -> dict[str, int]:
        return {feature.name: j for j, feature in enumerate(self.features)}


def centre_and_spread(values: Floats, others: Floats) -> tuple[float, float]:
    """The mean and standard deviation, with the outer 2% drawn in. Values that hardly vary take that of `others`."""
    ordered = np.sort(values[np.isfinite(values)])
    if len(ordered):
        centre, outer = float(ordered[len(ordered) // 2]), len(ordered) // 50
        if ordered[outer] < ordered[-1 - outer]:
            drawn_in = np.clip(ordered, ordered[outer], ordered[-1 - outer])
            return float(drawn_in.mean()), float(drawn_in.std())
    else:
        centre = 0.0
    finite = others[np.isfinite(others)]
    return centre, (float(finite.std()) if len(finite) else 0.0) or abs(centre) or 1.0
