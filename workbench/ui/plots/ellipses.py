"""Drawing centres and ellipses."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from workbench.analysis.problem import Problem
from workbench.state.views.ellipses import Ellipse
from workbench.ui import theme
from workbench.ui.plots.plot import Plot

CROWD = 6  # with more ellipses than this the outer ones fade, and with four times as many they go


def draw_ellipses(plot: Plot, ellipses: Sequence[Ellipse], problem: Problem) -> list[Any]:
    """Draw them with one item for each colour, since an item takes a millisecond to add."""
    items, alike = [], defaultdict[int, list[Ellipse]](list)
    crowded, light = len(ellipses) > CROWD, theme.current() is theme.LIGHT
    for ellipse in ellipses:
        alike[problem.ranks[ellipse.owner] % len(theme.current().classes)].append(ellipse)
    for rank, group in alike.items():
        # A shade apart from the class's own points, so that it shows on top of them.
        own = theme.current().colour(rank)
        colour = own.darker(140) if light else own.lighter(135)
        items.append(plot.curve("", *_chained([each.inner for each in group]), colour, 1.2 if crowded else 1.6))
        if len(ellipses) <= 4 * CROWD:
            faint = theme.faded(colour, 0.25 if crowded else 0.8)
            items.append(plot.curve("", *_chained([each.outer for each in group]), faint, 1))
        xs, ys = np.transpose([each.centre for each in group])
        items.append(plot.dots("", xs, ys, colour, 10, "+"))
    return items


def _chained(outlines: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The outlines as one curve, with a NaN to break it between them."""
    xs, ys = np.hstack([part for outline in outlines for part in (outline, np.full((2, 1), np.nan))])
    return xs, ys
