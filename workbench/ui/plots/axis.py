"""An axis in the user's units."""

from __future__ import annotations

import html
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QApplication

from algorithms.expressions.features import Feature
from workbench.state.views.ruler import Ruler
from workbench.ui import theme
from workbench.ui.plain_text import one_line


class RulerAxis(pg.AxisItem):
    """An axis that runs over ruler positions, and is labelled in readings."""

    def __init__(self, orientation: str) -> None:
        self.ruler = Ruler(Feature(""))
        self._numbered = True
        self._labels: dict[float, str] = {}
        self._title = ""
        super().__init__(orientation, maxTickLength=4)
        self.enableAutoSIPrefix(False)

    def set_ruler(self, ruler: Ruler, numbered: bool = True) -> None:
        self.ruler, self._numbered, self._title = ruler, numbered, ""
        self.setPen(theme.current().line)
        self.setTextPen(theme.current().muted)
        self.retick()

    @property
    def positions(self) -> list[float]:
        return list(self._labels)

    def setRange(self, low: float, high: float) -> None:
        super().setRange(low, high)
        self.retick()

    def resizeEvent(self, event: Any = None) -> None:
        super().resizeEvent(event)
        if event is not None:
            self.retick()

    def retick(self) -> None:
        metrics = QFontMetrics(QApplication.font())
        upright = self.orientation == "left"
        length = max(self.height() if upright else self.width(), 80)
        low, high = self.range
        room = metrics.height() if self.ruler.feature.categories else 32 if upright else 52  # for one tick
        ticks = self.ruler.ticks(low, high, max(int(length / room), 3)) if self._numbered else []
        widest = max((metrics.horizontalAdvance(text) for _, text in ticks), default=0)
        if not upright and len(ticks) * (widest + 14) > length:
            ticks = self.ruler.ticks(low, high, max(int(length / (widest + 14)), 2))
        self._labels = dict(ticks)
        if upright:
            # In steps, so that the plot does not jitter while it is panned.
            self._resize(self.setWidth, self.fixedWidth, metrics.height() + 12 + -(-widest // 12) * 12)
        else:
            self._resize(self.setHeight, self.fixedHeight, 2 * metrics.height() + 8)
        self._retitle(metrics, int(length))
        self.picture = None
        self.update()

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        return [(1.0, self.positions)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [self._labels.get(value, "") for value in values]

    @staticmethod
    def _resize(setter: Any, current: float | None, wanted: int) -> None:
        if current != wanted:
            setter(wanted)

    def _retitle(self, metrics: QFontMetrics, length: int) -> None:
        unit = one_line(self.ruler.scale(*self.range).unit, 16)
        suffix = f" ({unit})" if unit else ""
        room = length + (8 if self.orientation == "left" else -12) - metrics.horizontalAdvance(suffix)
        title = metrics.elidedText(one_line(self.ruler.feature.name, 200), Qt.TextElideMode.ElideMiddle, room) + suffix
        if title != self._title:
            self._title = title
            self.setLabel(html.escape(title), color=theme.current().text)
            self.resizeEvent()  # centres it
