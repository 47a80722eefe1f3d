"""Things drawn in pixels at places given in plot coordinates: the grid, and labels that never overlap."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen
from PySide6.QtWidgets import QApplication

from workbench.ui import theme
from workbench.ui.plain_text import one_line
from workbench.ui.plots.axis import RulerAxis

FEWEST_LETTERS = 5  # of a shortened name; fewer tell nothing


class Overlay(pg.GraphicsObject):
    """An item that is painted in pixels over the view box, and ignores the mouse."""

    def __init__(self, view: pg.ViewBox, depth: float) -> None:
        super().__init__()
        self._view = view
        self.setParentItem(view)
        self.setZValue(depth)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def boundingRect(self) -> QRectF:
        return QRectF(self._view.rect())

    def pixel(self, x: float, y: float) -> QPointF:
        (left, right), (bottom, top) = self._view.viewRange()
        size = self._view.rect()
        return QPointF((x - left) / (right - left) * size.width(), (top - y) / (top - bottom) * size.height())


class Grid(Overlay):
    def __init__(self, view: pg.ViewBox, bottom: RulerAxis, left: RulerAxis) -> None:
        super().__init__(view, -1000)
        self._bottom, self._left = bottom, left
        self.upright = True  # off where a plot has upright lines of its own

    def paint(self, painter: QPainter, *_: Any) -> None:
        size = self.boundingRect()
        xs = [round(self.pixel(x, 0).x()) for x in self._bottom.positions if self.upright]
        ys = [round(self.pixel(0, y).y()) for y in self._left.positions]
        painter.setPen(QPen(QColor(theme.current().grid), 1))
        painter.drawLines([QLineF(x, 0, x, size.height()) for x in xs] + [QLineF(0, y, size.width(), y) for y in ys])


@dataclass(frozen=True)
class Tag:
    """A short text at a place, which is given in ruler positions."""

    text: str
    x: float
    y: float | None  # None is at the top, below any banners
    colour: QColor
    side: int = 0  # stands to the left of x (−1), to the right (1), or on it


@dataclass(frozen=True)
class BandLabel:
    """A strip along the top that names a stretch of x."""

    text: str
    left: float
    right: float
    colour: QColor


class Tags(Overlay):
    """Labels that never overlap. Earlier ones go first, and one that finds no free place nearby is left out."""

    def __init__(self, view: pg.ViewBox) -> None:
        super().__init__(view, 1000)
        self.tags: Sequence[Tag] = ()
        self.banners: Sequence[BandLabel] = ()

    def set_tags(self, tags: Sequence[Tag], banners: Sequence[BandLabel] = ()) -> None:
        self.tags, self.banners = tags, banners
        self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setFont(QApplication.font())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for banner in self.banners:
            self._paint_banner(painter, banner)
        taken: list[QRectF] = []
        for tag in self.tags:
            text = one_line(tag.text, 22)
            place = next((box for box in self._places(tag, text) if not any(map(box.intersects, taken))), None)
            if place is not None:
                taken.append(place)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(theme.faded(theme.current().surface, 1 if tag.y is None else 0.85))  # hides its line
                painter.drawRoundedRect(place, 3, 3)
                painter.setPen(tag.colour)
                painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)

    def _paint_banner(self, painter: QPainter, banner: BandLabel) -> None:
        metrics, colours = QFontMetricsF(QApplication.font()), theme.current()
        left, right = max(self.pixel(banner.left, 0).x(), 0), min(self.pixel(banner.right, 0).x(), self._view.width())
        if right > left:
            strip = QRectF(left, 0, right - left, metrics.height() + 4)
            painter.fillRect(strip, QColor(colours.surface))
            painter.fillRect(strip, theme.faded(banner.colour, 0.3))
            painter.setPen(QColor(colours.text))
            whole = one_line(banner.text)
            text = metrics.elidedText(whole, Qt.TextElideMode.ElideMiddle, strip.width() - 2)
            if text == whole or len(text) > FEWEST_LETTERS:
                painter.drawText(strip, Qt.AlignmentFlag.AlignCenter, text)

    def _places(self, tag: Tag, text: str) -> list[QRectF]:
        metrics, bounds = QFontMetricsF(QApplication.font()), self.boundingRect()
        width, height = metrics.horizontalAdvance(text) + 6, metrics.height()
        anchor = self.pixel(tag.x, tag.y or 0)
        if tag.y is None:
            anchor.setY(1)
            tops = [4 + (line + bool(self.banners)) * (height + 2) for line in range(3)]
        else:
            tops = [anchor.y() - height - 5, anchor.y() + 5]
        if not bounds.contains(anchor):
            return []
        left = min(
            max(anchor.x() - width / 2 + tag.side * (width / 2 + (3 if tag.y is None else 8)), 0),
            bounds.width() - width,
        )
        return [QRectF(left, top, width, height) for top in tops if 0 <= top <= bounds.height() - height]
