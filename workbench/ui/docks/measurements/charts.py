"""The Pareto of the failing tests, and the wafer map."""

from __future__ import annotations

import math
from typing import Self

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPen
from PySide6.QtWidgets import QGraphicsRectItem

from algorithms.base.arrays import Floats
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted, percent
from algorithms.expressions.features import Feature
from workbench.analysis.spec_limits import limited
from workbench.data.columns import number_column, text_column
from workbench.data.parts import die_places
from workbench.state.snapshot import Snapshot
from workbench.state.views.measurements import failure_counts
from workbench.state.views.ruler import Ruler
from workbench.state.views.wafers import WaferMap, wafer_map, wafers_of
from workbench.ui import theme
from workbench.ui.hub import Hub
from workbench.ui.panel import PlotPanel
from workbench.ui.plain_text import one_line
from workbench.ui.plots.header import Key
from workbench.ui.widgets import Choice, column

MOST_BARS = 10
MOST_OUTLINED = 30  # dies across


class ParetoPanel(PlotPanel):
    title = "Pareto of failing tests"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.tests: list[str] = []  # on show, from the top
        self.plot.view.setMouseEnabled(x=False, y=False)
        self.plot.view.clicked.connect(self._click)
        self.setLayout(column(self.plot))

    @classmethod
    def suits(cls, snapshot: Snapshot) -> bool:
        return bool(snapshot.problem and limited(snapshot.problem.dataset))

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return (snapshot.problem,)

    def present(self, snapshot: Snapshot) -> None:
        if problem := snapshot.problem:
            self.compute(lambda monitor: failure_counts(problem.dataset, monitor), self._draw)

    def _draw(self, found: tuple[dict[str, int], int, int]) -> None:
        counts, tested, failing = found
        ranked = sorted((name for name in counts if counts[name]), key=lambda name: -counts[name])
        self.tests, colours, total = ranked[:MOST_BARS], theme.current(), sum(counts.values())
        if not ranked:
            self.say("No reading is outside its limits.")
            return
        rows = Ruler(Feature("Failing rows"), 0, counts[ranked[0]], whole=True)
        self.plot.begin(rows, Ruler(Feature("")), y_numbers=False)
        step, so_far = 1 / max(len(self.tests), 5), np.cumsum([counts[name] for name in self.tests]) / total
        for place, name in enumerate(self.tests):
            middle = 1 - (place + 0.5) * step
            bar = QGraphicsRectItem(QRectF(0, middle - 0.44 * step, rows.position(counts[name]), 0.88 * step))
            bar.setPen(QPen(Qt.PenStyle.NoPen))
            bar.setBrush(QBrush(theme.faded(colours.colour(1), 0.35)))
            self.plot.add(bar)
            share = f"{counts[name]:,}  ·  {percent(so_far[place])} so far"
            for text, x, ink in ((one_line(name, 44), 0, colours.text), (share, 1, colours.muted)):
                self.plot.add(pg.TextItem(text, ink, anchor=(x, 0.5)), 10).setPos(x, middle)
        self.plot.numbers = lambda: [text_column("test", ranked), number_column("rows", [counts[n] for n in ranked])]
        rest = f" {counted(len(ranked) - MOST_BARS, 'more test')} fail fewer." * (len(ranked) > MOST_BARS)
        self.plot.describe(f"{failing:,} of {tested:,} tested rows fail, in {counted(len(ranked), 'test')}.{rest}")

    def _click(self, point: QPointF) -> None:
        if 0 <= (place := math.floor((1 - point.y()) * max(len(self.tests), 5))) < len(self.tests):
            self.hub.measurement_chosen.emit(self.tests[place])


class WaferPanel(PlotPanel):
    title = "Wafer map"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.wafer, self.test = Choice("Which wafer to draw."), Choice("What makes a die faulty.")
        self.map: WaferMap | None = None
        for choice in (self.wafer, self.test):
            choice.chosen.connect(self.present_again)
            choice.setParent(self)  # until a dock takes them; in a report none does
            choice.hide()
        self.plot.view.setAspectLocked(True)
        self.plot.view.clicked.connect(self._click)
        self.setLayout(column(self.plot))

    @classmethod
    def suits(cls, snapshot: Snapshot) -> bool:
        return bool(snapshot.problem and die_places(snapshot.problem.dataset))

    def take_choices(self, other: Self) -> None:
        self.wafer.show_value(other.wafer.value)
        self.test.show_value(other.test.value)

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return (snapshot.problem,)

    def present(self, snapshot: Snapshot) -> None:
        problem, wafer, test = snapshot.problem, self.wafer.value, self.test.value or ""
        assert problem is not None

        def draw(found: tuple[list[str], list[str], WaferMap]) -> None:
            wafers, failing, self.map = found
            each: list[tuple[int | None, str]] = [(code, name or "No name") for code, name in enumerate(wafers)]
            self.wafer.offer([(None, f"All {len(wafers)} wafers"), *each] if len(wafers) > 1 else [(None, wafers[0])])
            self.wafer.setEnabled(len(wafers) > 1)
            overall = problem.label.name if problem.label else "Any test"
            self.test.offer([("", overall), *((name, name) for name in failing)])
            self._draw(self.map)

        def work(monitor: Monitor) -> tuple[list[str], list[str], WaferMap]:
            wafers, counts = wafers_of(problem.dataset)[1], failure_counts(problem.dataset, monitor)[0]
            failing = sorted((name for name in counts if counts[name]), key=lambda name: -counts[name])[:200]
            known = wafer if len(wafers) > 1 and wafer in range(len(wafers)) else None
            return wafers, failing, wafer_map(problem, known, test if test in failing else "")

        self.compute(work, draw)

    def _draw(self, found: WaferMap) -> None:
        # Each axis spans the dies, so the wafer is round whatever the shape of a die.
        sizes = zip((found.x, found.y), found.corner, found.shares.shape[::-1], strict=True)
        self.plot.begin(*(Ruler(Feature(own.name), start - 0.5, size, whole=True) for own, start, size in sizes))
        colours = theme.current()
        good, faulty = theme.faded(colours.colour(0), 0.4), colours.colour(1)
        image = pg.ImageItem(_pixels(found.shares, good, faulty), axisOrder="row-major", levels=(0, 255))
        self.plot.add(image).setRect(QRectF(0, 0, 1, 1))
        up, across = np.nonzero(~np.isnan(found.shares))
        self.plot.numbers = lambda: [
            number_column(found.x.name, across + found.corner[0]),
            number_column(found.y.name, up + found.corner[1]),
            number_column("share faulty", found.shares[up, across]),
        ]
        self.plot.describe(found.caption, [Key(found.names[0], good, "area"), Key(found.names[1], faulty, "area")])

    def _click(self, point: QPointF) -> None:
        """Select the die, so that Rows and the other plots show it."""
        if self.map and not self.plot.message:
            x, y = round(self.plot.bottom.ruler.value(point.x())), round(self.plot.left.ruler.value(point.y()))
            rows = self.map.rows
            self.session.select(np.sort(rows[(self.map.x.values[rows] == x) & (self.map.y.values[rows] == y)]))


def _pixels(shares: Floats, good: QColor, faulty: QColor) -> NDArray[np.uint8]:
    """The dies as RGBA, each blended from good to faulty, with a street between them where there is room."""
    ends = np.array([good.getRgb(), faulty.getRgb()], float)
    pixels: NDArray[np.uint8] = np.nan_to_num(ends[0] + shares[..., None] * (ends[1] - ends[0])).astype(np.uint8)
    if max(shares.shape) > MOST_OUTLINED:
        return pixels
    pixels = pixels.repeat(10, axis=0).repeat(10, axis=1)
    pixels[::10, :, 3] = pixels[:, ::10, 3] = 0
    return pixels
