"""The plot that every dock uses: axes in the user's units, a header, and a menu to take it away."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QGraphicsPathItem, QSizePolicy

from algorithms.base.arrays import Floats
from workbench.data.columns import number_column, text_column
from workbench.data.dataset import Column
from workbench.state.views.ruler import Ruler
from workbench.ui import theme
from workbench.ui.plain_text import one_line
from workbench.ui.plots.axis import RulerAxis
from workbench.ui.plots.header import Header, Key
from workbench.ui.plots.overlays import Grid, Tags

MARGIN = 0.04
_PANS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1)}
_ZOOMS = {Qt.Key.Key_Plus: 0.8, Qt.Key.Key_Equal: 0.8, Qt.Key.Key_Minus: 1.25}


class ViewBox(pg.ViewBox):
    """The plotting area. Dragging pans, and with Shift draws a box."""

    boxed = Signal(QRectF)
    clicked = Signal(object)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self.updateScaleBox(event.buttonDownPos(), event.pos())
        if event.isFinish():
            self.rbScaleBox.hide()
            self.boxed.emit(QRectF(self.mapToView(event.buttonDownPos()), self.mapToView(event.pos())).normalized())

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            self.clicked.emit(self.mapToView(event.pos()))


class Plot(pg.GraphicsView):
    """To draw: `begin`, then `curve`, `dots` or `add`, then `describe`. Items stand at ruler positions."""

    moved = Signal()  # the visible part or its size changed
    menu_wanted = Signal(QPoint)

    def __init__(self, name: str) -> None:
        super().__init__(background=theme.current().surface)
        self.name = name
        self.message = ""
        self.numbers: Callable[[], list[Column]] = list  # for "Save numbers"; runs on a worker
        self._items: list[Any] = []
        self._series: list[tuple[str, Floats, Floats]] = []
        self.view = ViewBox(enableMenu=False, defaultPadding=0)
        self.view.disableAutoRange()
        self.view.setLimits(xMin=-1e4, xMax=1e4, yMin=-1e4, yMax=1e4, minXRange=1e-5, minYRange=1e-5)
        self.header, self.bottom, self.left = Header(), RulerAxis("bottom"), RulerAxis("left")
        self.grid, self.tags = Grid(self.view, self.bottom, self.left), Tags(self.view)
        self._frame = pg.GraphicsLayout()
        self._frame.setContentsMargins(8, 2, 12, 6)
        self._frame.setSpacing(0)
        self._frame.addItem(self.header, 0, 0, colspan=2)
        self._frame.addItem(self.left, 1, 0)
        self._frame.addItem(self.view, 1, 1)
        self._frame.addItem(self.bottom, 2, 1)
        self.setCentralItem(self._frame)
        for axis in (self.bottom, self.left):
            axis.linkToView(self.view)
        self.view.sigRangeChanged.connect(self._move)
        self.view.sigResized.connect(self._move)
        self.setAccessibleName(name)
        self.setAcceptDrops(False)  # so that a dropped file reaches the window
        self.setMinimumSize(200, 130)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.show_message("")

    def sizeHint(self) -> QSize:
        return QSize(400, 280)

    def begin(self, x: Ruler, y: Ruler, *, y_numbers: bool = True) -> None:
        """Clear the plot. The user's zoom stays unless the rulers change."""
        moved = (x, y) != (self.bottom.ruler, self.left.ruler) or not self._frame.isVisible()
        self._clear("")
        self.numbers = partial(_drawn_numbers, self._series, x, y)
        self._frame.show()  # first, since a hidden axis takes no room for its numbers
        self.bottom.set_ruler(x)
        self.left.set_ruler(y, y_numbers)
        if moved:
            self.reset_view()

    def show_message(self, text: str) -> None:
        """Words in place of the plot."""
        self._clear(text)
        self._frame.hide()

    def describe(self, caption: str = "", keys: Sequence[Key] = ()) -> None:
        self.header.set_content(caption, keys)

    def add(self, item: Any, depth: float = 0) -> Any:
        item.setZValue(depth)
        self.view.addItem(item, ignoreBounds=True)
        self._items.append(item)
        return item

    def remove(self, items: Sequence[Any]) -> None:
        for item in items:
            if item in self._items:
                self._items.remove(item)
                self.view.removeItem(item)

    def pen(self, colour: QColor | str, width: float = 1.0, dashed: bool = False) -> QPen:
        """A pen whose width follows the screen's scale. pyqtgraph's own would be half as thick at 200%."""
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        return QPen(pg.mkPen(colour, width=width * self.devicePixelRatioF(), style=style))

    def curve(
        self,
        name: str,
        x: ArrayLike,
        y: ArrayLike,
        colour: QColor,
        width: float = 1.8,
        dashed: bool = False,
        **more: Any,
    ) -> pg.PlotCurveItem:
        """Draw a line through values, broken at NaN. A named curve is among the numbers that can be saved."""
        pen = self.pen(colour, width, dashed)
        more.setdefault("connect", "finite")
        return self.add(pg.PlotCurveItem(*self._positions(name, x, y), pen=pen, antialias=True, **more), 20)

    def dots(
        self, name: str, x: ArrayLike, y: ArrayLike, colour: QColor, size: float = 7, symbol: str = "o"
    ) -> pg.ScatterPlotItem:
        pen = self.pen(theme.current().surface)
        return self.add(
            pg.ScatterPlotItem(*self._positions(name, x, y), pen=pen, brush=colour, size=size, symbol=symbol), 30
        )

    def area(self, x: Floats, y: Floats, fill: QColor, depth: float, edge: QColor | None = None) -> Any:
        """Fill the outline through these values."""
        item = QGraphicsPathItem(pg.arrayToQPath(self.bottom.ruler.position(x), self.left.ruler.position(y)))
        item.setPen(QPen(Qt.PenStyle.NoPen) if edge is None else self.pen(edge))
        item.setBrush(fill)
        return self.add(item, depth)

    def bars(self, outline: tuple[Floats, Floats], colour: QColor) -> Any:
        """Draw a histogram's bars, from their outline."""
        return self.area(*outline, theme.faded(colour, 0.45), 1, colour)

    def segments(self, ends: Floats, colour: QColor, width: float, depth: float) -> pg.PlotCurveItem:
        """Draw a boundary from its segments' ends, which are ruler positions: 2 × ends, in pairs."""
        pen = self.pen(colour, width)
        return self.add(pg.PlotCurveItem(*ends, connect="pairs", pen=pen, antialias=True), depth)

    def limit_line(self, dragged: Callable[[pg.InfiniteLine], None]) -> pg.InfiniteLine:
        """Add an upright line that the user can drag."""
        pen, hover = self.pen(theme.current().text, 1.5), self.pen(theme.current().accent, 3)
        line = self.add(pg.InfiniteLine(movable=True, pen=pen, hoverPen=hover), 40)
        line.addMarker("<|>", 0.55, 7)
        line.setCursor(Qt.CursorShape.SizeHorCursor)
        line.sigDragged.connect(dragged)
        return line

    def reset_view(self) -> None:
        self.view.setRange(xRange=(-MARGIN, 1 + MARGIN), yRange=(-MARGIN, 1 + MARGIN), padding=0)

    def drawForeground(self, painter: QPainter, rect: Any) -> None:
        painter.setPen(QColor(theme.current().muted))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(self.sceneRect().adjusted(24, 8, -24, -8), flags, self.message)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_wanted.emit(event.globalPos())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_view()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, size = Qt.Key(event.key()), self.view.viewRect()
        across, upward = self.view.mouseEnabled()
        if key in _PANS:
            self.view.translateBy((_PANS[key][0] * size.width() / 10, upward * _PANS[key][1] * size.height() / 10))
        elif key in _ZOOMS:
            self.view.scaleBy((_ZOOMS[key] ** across, _ZOOMS[key] ** upward))
        elif key == Qt.Key.Key_Home:
            self.reset_view()
        else:
            event.ignore()

    def _move(self, *_: Any) -> None:
        self.moved.emit()

    def _clear(self, message: str) -> None:
        self.remove(list(self._items))
        self.message, self._series, self.numbers = one_line(message, 600), [], list
        self.tags.set_tags(())
        self.setBackground(theme.current().surface)
        self.viewport().update()

    def _positions(self, name: str, x: ArrayLike, y: ArrayLike) -> tuple[Any, Any]:
        xs, ys = np.asarray(x, float), np.asarray(y, float)
        if name:
            self._series.append((name, xs, ys))
        # Qt takes very long to dash a line that runs far outside the view.
        return self.bottom.ruler.position(xs).clip(-1e3, 1e3), self.left.ruler.position(ys).clip(-1e3, 1e3)


def _drawn_numbers(drawn: list[tuple[str, Floats, Floats]], x: Ruler, y: Ruler) -> list[Column]:
    """The named curves and dots as a table. It needs nothing of the plot, which may be drawn anew meanwhile."""
    series = list(drawn) or [("", np.empty(0), np.empty(0))]
    names, xs, ys = zip(*series, strict=True)
    columns = [text_column("series", (name for name, own in zip(names, xs, strict=True) for _ in own))]
    for ruler, values in ((x, xs), (y, ys)):
        columns.append(number_column(ruler.feature.name, ruler.reading(np.concatenate(values)), ruler.feature.unit))
    return columns
