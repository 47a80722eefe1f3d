"""A graph with points that the user can choose among."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic, TypeVar

from workbench.state.views.graph import Graph

T = TypeVar("T")


@dataclass(frozen=True)
class Stop(Generic[T]):
    x: float
    y: float
    caption: str
    value: T  # what choosing it would set


@dataclass(frozen=True, eq=False)
class Route(Generic[T]):
    graph: Graph
    stops: tuple[Stop[T], ...]  # from left to right
    present: int | None = None
