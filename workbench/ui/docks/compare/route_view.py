"""A view with a point that moves along a curve, by mouse or by keyboard."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent, QMouseEvent

from algorithms.base.arrays import Floats
from algorithms.base.monitor import Monitor
from workbench.state.views.graph import Route
from workbench.ui import theme
from workbench.ui.docks.compare.view import CompareView
from workbench.ui.hub import Hub
from workbench.ui.plots.graph import keys_of, position, show_graph

REACH = 12  # pixels from the curve, within which a press takes the point and does not pan
# The point follows the mouse at once. The other docks are slower, and follow after some moves or at a rest.
MOST_MOVES, RESTING_TIME = 10, 120  # ms
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_PageDown: -10, Qt.Key.Key_PageUp: 10}


class RouteView(CompareView):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.route: Route[Any] | None = None
        self.index: int | None = None
        self.dragging = False
        self._picked: int | None = None  # the stop that the session was last told of
        self._continuing, self._moves = False, 0
        self._rest = QTimer(self, singleShot=True, interval=RESTING_TIME)
        self._rest.timeout.connect(self._catch_up)
        self._places = np.empty((0, 2))
        self._handle = pg.ScatterPlotItem()
        self.plot.setAccessibleDescription("Drag the point, or move it with Left, Right, Page Up and Page Down.")
        self.plot.viewport().setMouseTracking(True)
        self.plot.viewport().installEventFilter(self)
        self.plot.installEventFilter(self)

    def pick(self, value: Any, continuing: bool) -> None:
        """The user has moved the point to the stop with this value."""
        raise NotImplementedError

    def trace(self, work: Callable[[Monitor], Route[Any]]) -> None:
        """Work out the curve and draw it. It holds still under a drag, and an outdated one is never shown."""
        settings = self.snapshot.settings

        def draw(route: Route[Any]) -> None:
            if not self.dragging and settings is self.snapshot.settings:
                self._draw(route)

        if not self.dragging:
            self.compute(work, draw, queue=True)

    def say(self, message: str) -> None:
        self.route, self.index, self.dragging = None, None, False
        super().say(message)

    def hideEvent(self, event: QHideEvent) -> None:
        self.dragging = False
        self._rest.stop()
        super().hideEvent(event)

    def show_stop(self, index: int | None) -> None:
        assert self.route is not None
        self.index = index
        self._handle.setData(pos=self._places[:0] if index is None else self._places[[index]])
        caption = "" if index is None else self.route.stops[index].caption
        self.plot.describe("\n".join(filter(None, (caption, self.route.graph.caption))), keys_of(self.route.graph))

    def pixels(self) -> Floats:
        """Where the stops are in the plot's viewport, as stops × (x, y)."""
        matrix = self.plot.view.childGroup.sceneTransform() * self.plot.viewportTransform()
        pixels: Floats = self._places * [matrix.m11(), matrix.m22()] + [matrix.dx(), matrix.dy()]
        return pixels

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent) and watched is not self.plot:
            return self._movable() and self._follow(event)
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and not event.modifiers():
            return self._movable() and self._step(event)
        return False

    def _movable(self) -> bool:
        entry = self.snapshot.entry
        return bool(self.route and len(self.route.stops) > 1 and entry and not entry.applied)

    def _draw(self, route: Route[Any]) -> None:
        colours = theme.current()
        show_graph(self.plot, route.graph)
        self.route = route
        self._places = np.reshape([position(self.plot, stop.x, stop.y) for stop in route.stops], (-1, 2))
        pen, brush = self.plot.pen(colours.text, width=2), theme.faded(colours.surface, 0.5)
        self._handle = self.plot.add(pg.ScatterPlotItem(size=14, pen=pen, brush=brush), 50)
        self.show_stop(route.present)

    def _step(self, event: QKeyEvent) -> bool:
        if step := _STEPS.get(Qt.Key(event.key()), 0):
            self._picked, self._continuing = self.index, event.isAutoRepeat()
            self.show_stop(0 if self.index is None else min(max(self.index + step, 0), len(self._places) - 1))
            self._catch_up()
        return bool(step)

    def _follow(self, event: QMouseEvent) -> bool:
        kind, offsets = event.type(), self.pixels() - (event.position().x(), event.position().y())
        if kind == QEvent.Type.MouseButtonRelease:
            dragged, self.dragging = self.dragging, False
            if dragged:
                self._catch_up()
                self.present_again()
            return dragged
        distances = np.hypot(*offsets.T)
        nearest = int(distances.argmin())
        if not self.dragging:
            near = _distance_to_line(offsets) <= REACH
            self.plot.viewport().setCursor(Qt.CursorShape.PointingHandCursor if near else Qt.CursorShape.ArrowCursor)
            if not (near and kind == QEvent.Type.MouseButtonPress and event.button() == Qt.MouseButton.LeftButton):
                return False
            self.dragging, self._picked, self._continuing = True, self.index, False
            self.plot.setFocus()
            if self.index is not None and distances[self.index] <= min(REACH, distances[nearest] + REACH / 2):
                return True  # taking hold of the point does not move it
        if nearest != self.index:
            self.show_stop(nearest)
            self._moves += 1
            self._rest.start()
            if self._moves == MOST_MOVES:
                self._catch_up()
        return True

    def _catch_up(self) -> None:
        """Tell the session where the point is. A whole drag is one step for Undo."""
        self._rest.stop()
        self._moves = 0
        if self.route and self.index is not None and self.index != self._picked:
            self.pick(self.route.stops[self.index].value, self._continuing)
            self._picked, self._continuing = self.index, True


def _distance_to_line(corners: Floats) -> float:
    """The distance from the origin to the polyline through these points."""
    starts, steps = corners[:-1], np.diff(corners, axis=0)
    shares = -(starts * steps).sum(axis=1) / np.maximum((steps * steps).sum(axis=1), 1e-9)
    return float(np.hypot(*(starts + shares.clip(0, 1)[:, None] * steps).T).min())
