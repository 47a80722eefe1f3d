"""The controls for the limits: lines to drag and fields to type in."""

from __future__ import annotations

import math
from functools import partial

import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from algorithms.base.errors import InputError
from algorithms.models.line import Intervals
from workbench.state.views.ruler import Ruler
from workbench.ui.plain_text import tip
from workbench.ui.plots.plot import Plot
from workbench.ui.widgets import Field, row

HELP = (
    "Type a limit, or drag its line. Between semicolons you can type more limits than there are now; "
    "an empty field removes one."
)
MOST_FIELDS = 2  # more limits share one field


class LimitEditor(QWidget):
    """The limits as lines to drag and fields to type in."""

    moved = Signal(object)  # Intervals
    settled = Signal()  # a drag has ended, or a limit was typed
    refused = Signal(str)

    def __init__(self, plot: Plot) -> None:
        super().__init__()
        self.lines: list[pg.InfiniteLine] = []
        self.fields = [Field(HELP, "limit") for _ in range(MOST_FIELDS)]
        self._plot = plot
        self._intervals = Intervals((), (None,))
        for index, field in enumerate(self.fields):
            field.entered.connect(lambda typed, index=index: self._type(index, typed))
        self.setLayout(row(*self.fields, spacing=4))

    @property
    def _ruler(self) -> Ruler:
        return self._plot.bottom.ruler

    def draw(self, intervals: Intervals) -> None:
        """New lines, for a plot that was just cleared or for another number of limits."""
        self._plot.remove(self.lines)
        self.lines = []
        for index in range(len(intervals.limits)):
            line = self._plot.limit_line(partial(self._drag, index))
            line.sigPositionChangeFinished.connect(self.settled)
            self.lines.append(line)
        self.show_limits(intervals)

    def show_limits(self, intervals: Intervals) -> None:
        if len(intervals.limits) != len(self.lines):
            self.draw(intervals)
            return
        self._intervals = intervals
        for line, limit in zip(self.lines, intervals.limits, strict=True):
            line.setValue(min(max(self._ruler.position(limit), -1e3), 1e3))
            line.setToolTip(tip(self._ruler.exact_text(limit)))
        for field, limits in zip(self.fields, self._groups(), strict=False):
            field.show_text("; ".join(self._ruler.exact_text(limit) for limit in limits))
        self.fields[1].setVisible(len(self._groups()) > 1)

    def _groups(self) -> list[tuple[float, ...]]:
        limits = self._intervals.limits
        return [(limit,) for limit in limits] if len(limits) == MOST_FIELDS else [limits]

    def _drag(self, index: int, line: pg.InfiniteLine) -> None:
        """Move a limit to a value as round as it reads, and never past a neighbour."""
        limits = [-math.inf, *self._intervals.limits, math.inf]
        value = self._ruler.parse(self._ruler.text(self._ruler.value(line.value())))
        if limits[index] < value < limits[index + 2]:
            limits[index + 1] = value
        self.moved.emit(Intervals(tuple(limits[1:-1]), self._intervals.winners))

    def _type(self, index: int, typed: str) -> None:
        groups = self._groups()
        try:
            groups[index] = tuple(self._ruler.parse(part) for part in typed.split(";") if part.strip())
        except InputError as error:
            self.refused.emit(str(error))
            return
        limits = tuple(sorted({limit for group in groups for limit in group}))
        if any(map(math.isnan, limits)):
            self.refused.emit(f"{self._ruler.feature.name} is used as a logarithm, so a limit must be above zero.")
        else:
            same = len(limits) == len(self._intervals.limits)
            self.moved.emit(Intervals(limits, self._intervals.winners if same else ()))
            self.settled.emit()
