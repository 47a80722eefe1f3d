"""Drawing a `Graph`."""

from __future__ import annotations

import numpy as np
from PySide6.QtGui import QColor

from algorithms.base.arrays import Floats
from workbench.state.views.graph import Graph, Series, Style, plotted
from workbench.ui import theme
from workbench.ui.plots.header import Key
from workbench.ui.plots.overlays import Tag
from workbench.ui.plots.plot import Plot

_WIDTHS = {"line": 1.8, "thin": 1.0, "faint": 1.0, "broad": 5.0, "dashed": 1.2, "linked": 1.8}
_OPACITIES = {"thin": 0.85, "faint": 0.45, "broad": 0.3}
_SIGNS = {"dashed": "dashed", "broad": "area", "dots": "o", "ring": "ring"}


def show_graph(plot: Plot, graph: Graph) -> None:
    plot.begin(graph.x, graph.y)
    for series in graph.series:
        _draw(plot, graph, series)
    tags = [
        Tag(label.text, *position(plot, label.x, label.y), _colour(label.colour), label.side) for label in graph.labels
    ]
    plot.tags.set_tags(tags)
    plot.describe(graph.caption, keys_of(graph))


def keys_of(graph: Graph) -> list[Key]:
    return [Key(each.text, _colour(each.colour, each.style), _SIGNS.get(each.style, "line")) for each in graph.legend]


def position(plot: Plot, x: float, y: float) -> tuple[float, float]:
    """Where two readings stand in the plot's own coordinates."""
    across, up = plot.bottom.ruler, plot.left.ruler
    return float(across.position(plotted(across.feature, x))), float(up.position(plotted(up.feature, y)))


def _colour(rank: int | None, style: Style = "line") -> QColor:
    colours = theme.current()
    return theme.faded(colours.muted if rank is None else colours.colour(rank), _OPACITIES.get(style, 1))


def _draw(plot: Plot, graph: Graph, series: Series) -> None:
    xs, ys = plotted(graph.x.feature, series.xs), plotted(graph.y.feature, series.ys)
    colour, style = _colour(series.colour, series.style), series.style
    if series.bounds is not None:
        _draw_bounds(plot, graph, series, xs)
    if style in _WIDTHS:
        plot.curve(series.name, xs, ys, colour, _WIDTHS[style], dashed=style == "dashed")
    known = ~np.isnan(xs + ys)
    if style == "ring":
        ring = plot.dots(series.name, xs[known], ys[known], theme.faded(colour, 0), 14)
        ring.setPen(plot.pen(theme.current().text, width=1.6))
    elif style in ("dots", "linked") or (len(xs) == 1 and style == "line"):
        plot.dots(series.name if style == "dots" else "", xs[known], ys[known], colour)


def _draw_bounds(plot: Plot, graph: Graph, series: Series, xs: Floats) -> None:
    """A whisker through each dot, or a band around a line."""
    bounds = plotted(graph.y.feature, np.reshape(np.asarray(series.bounds), (-1, 2)))
    known = ~np.isnan(bounds).any(axis=1)
    xs, bounds = xs[known], bounds[known]
    colour = _colour(series.colour)
    if series.style == "dots" or len(xs) == 1:
        plot.curve("", np.repeat(xs, 2), bounds.ravel(), theme.faded(colour, 0.5), 1.5, connect="pairs")
    elif len(xs):
        around = np.append(xs, xs[::-1]), np.append(bounds[:, 0], bounds[::-1, 1])
        plot.area(*around, theme.faded(colour, 0.14), 10)
