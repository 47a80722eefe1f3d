"""Which terms a regression has, and their values on rows."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.lazy import lazy
from algorithms.base.options import Options
from algorithms.regression.polynomial import Polynomial, Term, term_values
from algorithms.regression.readings import Extent, Readings

MOST_TERMS = 2000
MOST_DEGREE = 15


Products = Annotated[
    bool,
    Meta(
        title="Products",
        description="Also multiply different features, for when the effect of one depends on another.",
        extra={"when": {"degree": list(range(2, MOST_DEGREE + 1))}},
    ),
]


class RegressionOptions(Options, frozen=True):
    @property
    def follows_drift(self) -> bool:
        """Whether the fit describes the latest rows, and not all of them alike."""
        return False

    @property
    def is_least_squares(self) -> bool:
        """Whether the fit ends at the least-squares answer for `polynomial`."""
        return False

    @property
    def selects_features(self) -> bool:
        return not (self.is_least_squares or self.follows_drift)

    @property
    def polynomial(self) -> TermOptions:
        """The terms that the rows are prepared for."""
        return TermOptions()


class TermOptions(RegressionOptions, frozen=True):
    degree: Annotated[
        int,
        Meta(
            title="Degree",
            description="1 fits a straight line or a plane, 2 adds squares, 3 adds cubes, and so on.",
            ge=1,
            le=MOST_DEGREE,
        ),
    ] = 1
    products: Products = True
    intercept: Annotated[
        bool,
        Meta(title="Offset (intercept)", description="Fit a constant term. Without it, inputs of zero predict zero."),
    ] = True

    @property
    def is_least_squares(self) -> bool:
        return not self.follows_drift

    @property
    def polynomial(self) -> TermOptions:
        return self

    def terms(self, features: int) -> tuple[Term, ...]:
        count = math.comb(features + self.degree, features) - 1 if self.products else features * self.degree
        if count > MOST_TERMS:
            remedy = "Use fewer features" + (", a lower degree or no products" if self.degree > 1 else "")
            raise InputError(
                f"{features:,} features at degree {self.degree} make {count:,} terms, "
                f"and the most is {MOST_TERMS:,}. {remedy}."
            )
        degrees = range(1, self.degree + 1)
        if not self.products:
            return tuple((j,) * degree for degree in degrees for j in range(features))
        return tuple(term for d in degrees for term in itertools.combinations_with_replacement(range(features), d))


@dataclass(frozen=True, eq=False)
class Design:
    """The columns of the least-squares problem: the constant if there is one, the terms, and last the target.

    The target counts as one more feature, centred and scaled like the others.
    """

    terms: tuple[Term, ...]
    intercept: bool
    extent: Extent

    @staticmethod
    def of(options: RegressionOptions, extent: Extent) -> Design:
        return Design(options.polynomial.terms(len(extent.lows) - 1), options.polynomial.intercept, extent)

    @lazy
    def scaling(self) -> tuple[Floats, Floats]:
        """A centre and a scale that bring each feature within ±1. Without an intercept, zero has to stay zero."""
        lows, highs = self.extent.lows, self.extent.highs
        if not self.extent.rows:
            return np.zeros(len(lows)), np.ones(len(lows))
        centre = lows / 2 + highs / 2 if self.intercept else np.zeros(len(lows))
        scale = np.maximum(highs - centre, centre - lows)
        scale[scale == 0] = 1
        return centre, scale

    @lazy
    def idle(self) -> list[int]:
        """The constant features. Without an intercept, a constant other than zero stands in for one."""
        bounds = enumerate(zip(self.extent.lows.tolist(), self.extent.highs.tolist(), strict=True))
        return [j for j, (low, high) in bounds if low == high and (self.intercept or not low)]

    @lazy
    def columns(self) -> tuple[Term, ...]:
        return (*[()] * self.intercept, *self.terms, (len(self.extent.lows) - 1,))

    def values(self, points: Floats) -> Floats:
        """The design matrix, columns × rows, from `Readings.points`, which it overwrites."""
        centre, scale = self.scaling
        points -= centre[:, None]
        points /= scale[:, None]
        return term_values(points, self.columns)

    def weighted_values(self, readings: Readings, block: slice) -> Floats:
        """`values` for a block of rows, each times the root of its weight."""
        values = self.values(readings.points(block))
        return values if readings.weights is None else values * np.sqrt(readings.says(block))

    def weights_of(self, model: Polynomial) -> Floats:
        """The reverse of `polynomial`, with zeros for the terms that the model lacks."""
        centre, scale = self.scaling
        found = dict(zip(model.terms, model.weights.tolist(), strict=True)) | {(): model.offset - centre[-1]}
        weights: Floats = np.array([found.get(term, 0.0) for term in self.columns[:-1]]) / scale[-1]
        return weights

    def polynomial(self, weights: Floats, kept: Sequence[int] | None = None) -> Polynomial:
        """The model with these weights on the columns before the target, or on those that are `kept`."""
        centre, scale = self.scaling
        terms = self.terms if kept is None else tuple(self.columns[index] for index in kept[self.intercept :])
        with np.errstate(over="ignore"):
            weights = weights * scale[-1]
        offset = float(weights[0] + centre[-1]) if self.intercept else 0.0
        return Polynomial(centre[:-1], scale[:-1], terms, weights[self.intercept :], offset)
