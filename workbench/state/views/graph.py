"""A chart of curves and points as a value, so that it can be worked out and tested without Qt."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from algorithms.base.arrays import Floats
from algorithms.expressions.features import Feature
from algorithms.policy import Policy
from workbench.analysis.wording import risk_axis
from workbench.state.views.ruler import Ruler

T = TypeVar("T")
# "linked" is a line with a dot at each point, and "broad" a pale band for a line to be compared with.
# A "band" shows only its bounds.
Style = Literal["line", "thin", "band", "faint", "broad", "dashed", "linked", "dots", "ring"]


@dataclass(frozen=True, eq=False)
class Series:
    """One curve or set of points. Its values are readings, also where a ruler is logarithmic."""

    name: str
    xs: ArrayLike
    ys: ArrayLike
    colour: int | None = None  # a rank, or None for grey
    style: Style = "line"
    bounds: ArrayLike | None = None  # points × (low, high)


@dataclass(frozen=True)
class Legend:
    text: str
    colour: int | None = None
    style: Style = "line"


@dataclass(frozen=True)
class Label:
    text: str
    x: float
    y: float
    colour: int | None = None
    side: int = 0  # −1 stands to the left of the point, clear of a ring around it


@dataclass(frozen=True, eq=False)
class Graph:
    x: Ruler
    y: Ruler
    series: tuple[Series, ...]
    legend: tuple[Legend, ...] = ()
    labels: tuple[Label, ...] = ()
    caption: str = ""


@dataclass(frozen=True)
class Stop(Generic[T]):
    """A point of a graph that the user can choose."""

    x: float
    y: float
    caption: str
    value: T  # what choosing it would set


@dataclass(frozen=True, eq=False)
class Route(Generic[T]):
    """A graph with points to choose among."""

    graph: Graph
    stops: tuple[Stop[T], ...]  # from left to right
    present: int | None = None


def plotted(feature: Feature, readings: ArrayLike) -> Floats:
    """Readings as a ruler takes them, with NaN where there is no logarithm."""
    return feature.to_model(np.asarray(readings, float))


def spanning(feature: Feature, parts: Iterable[ArrayLike]) -> Ruler:
    """A ruler for all these readings. If they are whole numbers, so are its ticks."""
    readings = np.concatenate([[], *(np.ravel(part) for part in parts)])
    values = plotted(feature, readings)
    shown = np.isfinite(values)
    if not shown.any():
        return Ruler(feature)
    low, high = values[shown].min(), values[shown].max()
    whole = bool((readings[shown] % 1 == 0).all())
    return Ruler.between(feature, low, high if high > low or not whole else low + 1, whole)


def risk_feature(policy: Policy) -> tuple[Feature, float]:
    """The axis for a risk, and what to multiply the risk by."""
    name, unit, factor = risk_axis(policy)
    return Feature(name, unit), factor


def legend_of(series: Iterable[Series]) -> tuple[Legend, ...]:
    return tuple(Legend(each.name, each.colour, each.style) for each in series if each.name)
