"""Drawing centres and ellipses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from workbench.state.problem import Problem
from workbench.state.views.ellipses import Ellipse
from workbench.ui import theme
from workbench.ui.plots.plot import Plot

CROWD = 6  # with more ellipses than this the outer ones fade, and with four times as many they go


def draw_ellipses(plot: Plot, ellipses: Sequence[Ellipse], problem: Problem) -> list[Any]:
    items = []
    crowded, light = len(ellipses) > CROWD, theme.current() is theme.LIGHT
    for ellipse in ellipses:
        # A shade apart from the class's own points, so that it shows on top of them.
        own = theme.current().colour(problem.ranks[ellipse.owner])
        colour = own.darker(140) if light else own.lighter(135)
        items.append(plot.curve("", ellipse.inner[0], ellipse.inner[1], colour, 1.2 if crowded else 1.6))
        if len(ellipses) <= 4 * CROWD:
            items.append(
                plot.curve("", ellipse.outer[0], ellipse.outer[1], theme.faded(colour, 0.25 if crowded else 0.8), 1)
            )
        items.append(plot.dots("", ellipse.centre[:1], ellipse.centre[1:], colour, 10, "+"))
    return items
