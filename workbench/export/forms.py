"""Version 1 of the rule file: the forms that a model takes.

Every later release must open what these structs describe, so they borrow no type from the mathematics,
and a field is never renamed or given a new meaning. docs/rule-file.md says how each form is evaluated.
"""

from __future__ import annotations

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

Label = str | int | float | bool
Positive = Annotated[float, Meta(gt=0)]
Count = Annotated[int, Meta(ge=0)]


class Part(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A misspelt field is refused: to pass over it would quietly change the rule."""


class Form(Part, frozen=True, tag_field="form"):
    """One of several alternatives, named by its field `form`."""


class Normal(Part, frozen=True, kw_only=True):
    """A normal density, by its centre and the lower-triangular factor W for which WᵀW is the inverse covariance."""

    centre: list[float]
    diagonal: list[Positive]
    below: list[list[float]] = []


class Component(Normal, frozen=True, kw_only=True):
    """A normal density with its share of a mixture."""

    weight: Positive


class Linear(Form, frozen=True, tag="linear"):
    """Weights and an offset for each class, measured from one centre."""

    centre: list[float]
    weights: list[list[float]]
    offsets: list[float]


class Normals(Form, frozen=True, tag="normals"):
    """A normal density for each class."""

    classes: list[Normal]


class Mixtures(Form, frozen=True, tag="mixtures"):
    """A weighted sum of normal densities for each class."""

    classes: list[Annotated[list[Component], Meta(min_length=1)]]


class Intervals(Part, frozen=True):
    """Limits from low to high, and the class that wins below, between and above them."""

    limits: list[float]
    winners: list[Label | None]


class Line(Form, frozen=True, kw_only=True, tag="line"):
    """Intervals along one direction, and the classes' densities along it."""

    intervals: Intervals | None = None
    centre: list[float]
    weights: list[float]
    densities: Normals | Mixtures


class Windows(Part, frozen=True):
    """The weighted rows that one class's windows sit on, in scaled coordinates."""

    width: Positive
    weights: Annotated[list[Positive], Meta(min_length=1)]
    rows: list[list[float]]


class Parzen(Form, frozen=True, kw_only=True, tag="parzen"):
    """Windows on stored rows. Features are scaled either one by one (`scales`) or by a matrix (`factor`)."""

    kernel: Literal["gaussian", "exponential", "epanechnikov", "quartic", "triangular", "rectangular"]
    distance: Literal["euclidean", "city-block"]
    neighbours: Count
    centre: list[float]
    scales: list[float] = []
    factor: list[list[float]] = []
    classes: list[Windows]


class Asinh(Form, frozen=True, tag="asinh"):
    """asinh((x − centre) / scale)."""

    centre: float
    scale: Positive


class Knots(Form, frozen=True, tag="knots"):
    """Straight between the knots, and beyond them at the slope from the first to the last."""

    xs: Annotated[list[float], Meta(min_length=2)]
    ys: list[float]


class Warped(Form, frozen=True, tag="warped"):
    """A model of features that have each passed through an increasing map, or through none."""

    warps: list[Asinh | Knots | None]
    inner: Model


Model = Linear | Normals | Mixtures | Line | Parzen | Warped


class Polynomial(Form, frozen=True, tag="polynomial"):
    """A weighted sum of products of centred and scaled features. A term lists its features, counted from 0."""

    centre: list[float]
    scale: list[Positive]
    terms: list[Annotated[list[Count], Meta(min_length=1, max_length=15)]]
    weights: list[float]
    offset: float
