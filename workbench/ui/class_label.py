"""A class's name beside its marker."""

from __future__ import annotations

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent, QPixmap

from workbench.ui import theme
from workbench.ui.plots.header import Key, paint_sign
from workbench.ui.widgets import ElidedLabel

SIZE = 16


def class_icon(rank: int) -> QIcon:
    picture = QPixmap(2 * SIZE, 2 * SIZE)
    picture.setDevicePixelRatio(2)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        _paint(painter, rank, QPointF(SIZE / 2, SIZE / 2))
    return QIcon(picture)


class ClassLabel(ElidedLabel):
    ELISION = Qt.TextElideMode.ElideMiddle  # names often differ only at the end

    def __init__(self, name: str, rank: int) -> None:
        super().__init__(name)
        self._rank = rank
        self.setContentsMargins(SIZE, 0, 0, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            _paint(painter, self._rank, QPointF(6, self.height() / 2))


def _paint(painter: QPainter, rank: int, centre: QPointF) -> None:
    paint_sign(painter, Key("", theme.current().colour(rank), theme.marker(rank)), centre)
