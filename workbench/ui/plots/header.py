"""A plot's caption and legend. They stand above the data, never on it, and go into every saved picture."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetrics, QPainter, QPen
from PySide6.QtWidgets import QApplication

from workbench.ui import theme
from workbench.ui.plain_text import one_line, tip, unbroken

LEGENDS = ((32, 2), (20, 2), (32, 3), (14, 2))  # letters in a name, and lines; the first that fits all keys is taken
SIGN_WIDTH, GAP = 16, 10


@dataclass(frozen=True)
class Key:
    """A legend entry. `sign` is a marker's name, or 'line', 'dashed', 'ring', 'area' or 'hatch'."""

    text: str
    colour: QColor
    sign: str = "line"


def paint_sign(painter: QPainter, key: Key, centre: QPointF) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(centre)
    if key.sign in ("line", "dashed"):
        painter.setPen(QPen(key.colour, 2, Qt.PenStyle.DotLine if key.sign == "dashed" else Qt.PenStyle.SolidLine))
        painter.drawLine(-6, 0, 6, 0)
    elif key.sign == "ring":
        painter.setPen(QPen(key.colour, 1.2))
        painter.drawEllipse(QPointF(), 4.5, 4.5)
    elif key.sign in ("area", "hatch"):
        pattern = Qt.BrushStyle.BDiagPattern if key.sign == "hatch" else Qt.BrushStyle.SolidPattern
        painter.fillRect(QRectF(-6, -5, 12, 10), QBrush(key.colour, pattern))
    else:
        painter.scale(9, 9)
        painter.fillPath(Symbols[key.sign], key.colour)
    painter.restore()


class Header(pg.GraphicsWidget):
    def __init__(self) -> None:
        super().__init__()
        self.caption = self._wrapped = ""
        self._keys: Sequence[Key] = ()
        self._placed: list[tuple[Key, QPointF]] = []
        self._caption_height = self._legend_top = 0
        self.setMinimumWidth(0)

    def set_content(self, caption: str, keys: Sequence[Key]) -> None:
        self.caption, self._wrapped, self._keys = caption, unbroken(caption), keys
        self.setToolTip(tip("\n".join(one_line(key.text) for key in keys[:60])))
        self._arrange()

    def resizeEvent(self, event: Any) -> None:
        self._arrange()

    def _arrange(self) -> None:
        metrics, width = QFontMetrics(QApplication.font()), int(self.width())
        bounds = metrics.boundingRect(QRect(0, 0, max(width, 50), 0), Qt.TextFlag.TextWordWrap, self._wrapped)
        self._caption_height = min(bounds.height(), 4 * metrics.lineSpacing()) + 2 if self.caption else 0
        beside = metrics.horizontalAdvance(self._wrapped) + 2 * GAP
        if (
            self.caption
            and "\n" not in self.caption
            and beside < width
            and self._place_keys(metrics, width, 32, 1, beside)
        ):
            self._legend_top = 0  # a wide plot needs its height
        else:
            self._legend_top = self._caption_height
            for letters, most_lines in LEGENDS:
                if self._place_keys(metrics, width, letters, most_lines):
                    break
        lines = int(self._placed[-1][1].y()) + 1 if self._placed else 0
        height = max(self._legend_top + lines * metrics.height(), self._caption_height) + 4
        if height != self.maximumHeight():
            self.setFixedHeight(height)
        self.update()

    def _place_keys(self, metrics: QFontMetrics, width: int, letters: int, most_lines: int, x: int = 0) -> bool:
        """Lay out the legend, and return whether there was room for every entry."""
        self._placed, line = [], 0
        for index, key in enumerate(self._keys):
            text = one_line(key.text, letters)
            needed = SIGN_WIDTH + metrics.horizontalAdvance(text) + GAP
            last_line, more = line + 1 == most_lines, index + 1 < len(self._keys)
            if last_line and x + needed + more * 60 > width + GAP:
                self._placed.append((Key(f"{len(self._keys) - index} more", key.colour, ""), QPointF(x, line)))
                return False
            if x and x + needed > width + GAP:
                x, line = 0, line + 1
            self._placed.append((Key(text, key.colour, key.sign), QPointF(x, line)))
            x += needed
        return True

    def paint(self, painter: QPainter, *_: Any) -> None:
        colours, metrics = theme.current(), QFontMetrics(QApplication.font())
        painter.setFont(QApplication.font())
        painter.setPen(QColor(colours.text))
        painter.drawText(QRectF(0, 0, self.width(), self._caption_height), Qt.TextFlag.TextWordWrap, self._wrapped)
        painter.setPen(QColor(colours.muted))
        for key, place in self._placed:
            top = self._legend_top + place.y() * metrics.height()
            if key.sign:
                paint_sign(painter, key, QPointF(place.x() + 6, top + metrics.height() / 2))
            painter.drawText(QPointF(place.x() + SIGN_WIDTH * bool(key.sign), top + metrics.ascent()), key.text)
