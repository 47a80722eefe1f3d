"""A histogram's bars, as one filled outline."""

from __future__ import annotations

from typing import Any

import pyqtgraph as pg
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGraphicsPathItem

from algorithms.base.arrays import Floats
from workbench.ui import theme
from workbench.ui.plots.plot import Plot


def draw_bars(plot: Plot, outline: tuple[Floats, Floats], colour: QColor) -> Any:
    xs, ys = outline
    bars = QGraphicsPathItem(pg.arrayToQPath(plot.bottom.ruler.position(xs), plot.left.ruler.position(ys)))
    bars.setPen(plot.pen(colour))
    bars.setBrush(theme.faded(colour, 0.45))
    return plot.add(bars, 1)
