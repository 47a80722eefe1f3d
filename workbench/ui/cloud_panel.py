"""A panel that shows rows as points: with hovering, selection, and rings around the rows that matter."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF
from PySide6.QtGui import QColor, QHelpEvent
from PySide6.QtWidgets import QToolTip

from algorithms.base.arrays import Ints
from workbench.analysis.problem import Problem
from workbench.data.columns import coded_column, number_column
from workbench.data.dataset import Column, Role
from workbench.state.snapshot import NO_ROWS
from workbench.state.views.cloud import Box, Cloud, Colour, Pixels
from workbench.ui import theme
from workbench.ui.hub import Hub
from workbench.ui.panel import PlotPanel
from workbench.ui.plain_text import tip
from workbench.ui.plots.header import Key

MOST_RINGS = 1500
FEW_IN_VIEW = 3000
BIN = 2  # pixels
REACH = 7  # pixels from the pointer within which a row is found


def rgb(colour: QColor) -> Colour:
    return colour.red(), colour.green(), colour.blue()


def class_keys(problem: Problem) -> list[Key]:
    """A legend entry for each class, in the problem's order."""
    colours, names = theme.current(), problem.spoken_classes if len(problem.classes) == 2 else problem.classes
    return [
        Key(name, colours.colour(rank), theme.marker(rank)) for name, rank in zip(names, problem.ranks, strict=True)
    ]


def row_keys(problem: Problem) -> list[Key]:
    """How the rows are drawn: by class or, without a label, all alike."""
    colours = theme.current()
    plain = QColor(colours.muted) if problem.classes else colours.colour(0)
    return class_keys(problem) if problem.label else [Key("rows", plain, "o")]


def legend_order(keys: list[Key], problem: Problem) -> list[Key]:
    return [keys[k] for k in problem.listing_order] if len(keys) == len(problem.classes) else keys


def picture(pixels: Pixels, box: Box) -> pg.ImageItem:
    return pg.ImageItem(pixels, axisOrder="row-major", autoLevels=False, levels=None, rect=QRectF(*box))


class CloudPanel(PlotPanel):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.cloud: Cloud | None = None
        self._problem: Problem | None = None
        self._theme = theme.current()
        self._size = 6.0
        self._layers: dict[str, list[Any]] = {}
        self._selection = NO_ROWS
        self.plot.moved.connect(self._rebin)
        self.plot.view.boxed.connect(self._select_box)
        self.plot.view.clicked.connect(self._select_at)
        self.plot.viewport().installEventFilter(self)
        hub.changed.connect(self._let_go)
        hub.changed.connect(self._show_selection)

    @property
    def box(self) -> Box:
        (left, right), (bottom, top) = self.plot.view.viewRange()
        return Box(left, bottom, right - left, top - bottom)

    @property
    def pixels(self) -> tuple[int, int]:
        return max(int(self.plot.view.width()), 8), max(int(self.plot.view.height()), 8)

    def keys_of(self, problem: Problem) -> list[Key]:
        """How each of the cloud's classes is drawn."""
        return row_keys(problem)

    def show_cloud(self, cloud: Cloud, problem: Problem) -> None:
        """Draw the rows, unless they are there already, so that the layers above them can change quickly."""
        if cloud is self.cloud and self._theme is theme.current():
            return
        self.cloud, self._problem, self._theme, self._layers = cloud, problem, theme.current(), {}
        self.plot.begin(cloud.x, cloud.y)
        self.plot.numbers = lambda: _numbers(cloud, problem)
        self._size = float(np.interp(np.log10(len(cloud.rows) + 1), [1.5, 3.7], [8.5, 4.5]))
        for k, key in enumerate(self.keys_of(problem)):
            if not cloud.binned[k]:
                share = cloud.counts[k] / max(cloud.counts.max(), 1)
                opacity = float(np.interp(np.log10(cloud.counts[k] + 1), [2, 3.7], [0.85, 0.22]))
                self.plot.add(
                    pg.ScatterPlotItem(
                        *cloud.places[:, cloud.classes == k],
                        pen=None,
                        brush=theme.faded(key.colour, opacity),
                        symbol=key.sign,
                        size=self._size + (key.sign != "o") + 1.5 * (share < 0.2),
                    ),
                    11 - round(share, 1) + (problem.ranks[k] / 1e4 if problem.label else 0),
                )
        self._mark_beyond(cloud, problem)
        self._selection = NO_ROWS
        self._show_selection()
        self._rebin()
        self.hub.soon(self._let_go)  # not at once: the caller is still drawing

    def _mark_beyond(self, cloud: Cloud, problem: Problem) -> None:
        """A row over or under range stands at the edge, in an arrowhead that points beyond it."""
        some = cloud.beyond[:: len(cloud.beyond) // MOST_RINGS + 1]
        across, up = cloud.sides(some)
        arrows = np.where(across != 0, np.where(across > 0, "t2", "t3"), np.where(up > 0, "t1", "t"))
        for k, key in enumerate(self.keys_of(problem)):
            for arrow in np.unique(arrows[cloud.classes[some] == k]).tolist():
                places, pen = (
                    cloud.places[:, some[(cloud.classes[some] == k) & (arrows == arrow)]],
                    self.plot.pen(key.colour),
                )
                self.plot.add(pg.ScatterPlotItem(*places, pen=pen, brush=None, symbol=arrow, size=self._size + 9), 12)

    def layer(self, name: str, items: list[Any]) -> None:
        """Note items that were added to the plot, and remove the last ones of this name."""
        self.plot.remove(self._layers.get(name, ()))
        self._layers[name] = items

    def ring(self, name: str, rows: Ints, colour: QColor, symbol: str = "o", width: float = 1.0) -> None:
        """Mark rows of the data set."""
        items = []
        if self.cloud and len(found := self.cloud.find(rows, MOST_RINGS)):
            pen, size = self.plot.pen(colour, width=width), self._size + 4 + width
            rings = pg.ScatterPlotItem(*self.cloud.places[:, found], pen=pen, brush=None, symbol=symbol, size=size)
            items.append(self.plot.add(rings, 12 + 10 * width))
        self.layer(name, items)

    def say(self, message: str) -> None:
        self.cloud = self._problem = None
        self.session.jobs.drop((self, "bins"))
        super().say(message)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ToolTip or not isinstance(event, QHelpEvent):
            return False
        index = self._index_at(self.plot.view.mapSceneToView(self.plot.mapToScene(event.pos())))
        if index is not None:
            QToolTip.showText(event.globalPos(), tip(self.describe_row(index)), self.plot)
        return index is not None

    def describe_row(self, index: int) -> str:
        cloud, problem = self.cloud, self._problem
        assert cloud and problem
        row = int(cloud.rows[index])
        named = [*problem.dataset.having(Role.identifier)[:2], *problem.dataset.having(Role.group)]
        lines = [f"Row {row + 1:,}"] + [
            f"{column.name}: {column.text([row])[0]}" for column in (*named, problem.label) if column
        ]
        sides = cloud.sides(np.array([index])).ravel().tolist()
        for ruler, position, side in zip((cloud.x, cloud.y), cloud.places[:, index].tolist(), sides, strict=True):
            value = (ruler.text(ruler.value(position)), "over range", "under range")[side]
            lines += [f"{ruler.feature.name}: {value}"] * (not ruler.whole)
        return "\n".join(lines)

    def _index_at(self, place: QPointF) -> int | None:
        box, (width, height) = self.box, self.pixels
        across, up = REACH * box.width / width, REACH * box.height / height
        return self.cloud.nearest(Box(place.x() - across, place.y() - up, 2 * across, 2 * up)) if self.cloud else None

    def _is_current(self) -> bool:
        return self._problem is not None and self._problem is self.snapshot.problem

    def _select_at(self, place: QPointF) -> None:
        if self.cloud and self._is_current():
            index = self._index_at(place)
            self.session.select(NO_ROWS if index is None else self.cloud.rows[[index]])

    def _select_box(self, area: QRectF) -> None:
        if self.cloud and self._is_current():
            inside = self.cloud.within(Box(area.x(), area.y(), area.width(), area.height()))
            self.session.select(self.cloud.rows[inside])

    def _let_go(self) -> None:
        """A hidden panel must not keep a closed data set alive."""
        if self.cloud and not self._is_current() and not (self.isVisible() and self.suits(self.snapshot)):
            self.say("")

    def _show_selection(self) -> None:
        if self.snapshot.selection is not self._selection:
            self._selection = self.snapshot.selection
            self.ring("selection", self._selection, QColor(theme.current().text), "s", 1.6)

    def _rebin(self) -> None:
        cloud, box, (width, height) = self.cloud, self.box, self.pixels
        if not (cloud and self._problem and cloud.binned.any()):
            return
        if (some := cloud.across(box)).stop - some.start <= FEW_IN_VIEW:
            self._draw_each(cloud, some, self.keys_of(self._problem))
            return
        colours = [rgb(key.colour) for key in self.keys_of(self._problem)]

        def draw(pixels: Pixels) -> None:
            if cloud is self.cloud:
                self.layer("bins", [self.plot.add(picture(pixels, box), 5)])

        self.session.jobs.start(
            (self, "bins"),
            lambda monitor: cloud.image(box, width // BIN, height // BIN, colours, monitor),
            draw,
            queue=True,
        )

    def _draw_each(self, cloud: Cloud, some: slice, keys: list[Key]) -> None:
        """The rows of binned classes as markers, where a zoom has left only a few."""
        self.session.jobs.drop((self, "bins"))
        items = []
        for k in np.flatnonzero(cloud.binned).tolist():
            places, brush = cloud.places[:, some][:, cloud.classes[some] == k], theme.faded(keys[k].colour, 0.6)
            items.append(
                self.plot.add(pg.ScatterPlotItem(*places, pen=None, brush=brush, symbol=keys[k].sign, size=5), 5)
            )
        self.layer("bins", items)


def _numbers(cloud: Cloud, problem: Problem) -> list[Column]:
    columns = [number_column("row", cloud.rows + 1)]
    for ruler, positions in zip((cloud.x, cloud.y), cloud.places, strict=True):
        if ruler.feature in problem.features:  # the readings themselves, not what single precision left of them
            values = problem.mapping.readings(problem.matrix, cloud.rows, ruler.feature)
        else:
            values = ruler.reading(ruler.value(positions.astype(float)))
        if ruler.feature.categories:
            columns.append(coded_column(ruler.feature.name, values, ruler.feature.categories))
        elif not ruler.whole:
            columns.append(number_column(ruler.feature.name, values, ruler.feature.unit))
    return columns + [coded_column(label.name, cloud.classes, problem.classes) for label in [problem.label] if label]
