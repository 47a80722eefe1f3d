"""Measurements: a table of every test, in which limits can be typed, a Pareto and a wafer map."""

from __future__ import annotations

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QButtonGroup, QStackedWidget, QWidget

from algorithms.base.errors import InputError
from workbench.data.edits import ColumnLimits
from workbench.state.snapshot import Snapshot
from workbench.state.views.measurements import Measurement, Measurements, measurements_of
from workbench.ui.docks.measurements.charts import ParetoPanel, WaferPanel
from workbench.ui.docks.measurements.table import MeasurementTable
from workbench.ui.hub import Hub
from workbench.ui.panel import Panel, PlotPanel
from workbench.ui.widgets import ElidedLabel, boxed, button, column, controls, search_field

TABLE, PARETO, WAFER = range(3)
LARGE = 5_000_000  # readings
CHARTS: dict[int, type[PlotPanel]] = {PARETO: ParetoPanel, WAFER: WaferPanel}
VIEWS = (
    ("Table", "A line for each measurement."),
    ("Pareto", "The tests that fail the most rows."),
    ("Wafer map", "Where on the wafer the faults lie."),
)


class MeasurementsPanel(Panel):
    title = "Measurements"
    shows_measured = True

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.table, self.caption = MeasurementTable(), ElidedLabel(role="muted")
        self.search = search_field("Part of a name.")
        self.search.setMaximumWidth(150)
        self.views = QButtonGroup(self)
        for number, (text, help) in enumerate(VIEWS):
            self.views.addButton(view := button(text, help, style="quiet"), number)
            view.setCheckable(True)
        self.views.button(TABLE).setChecked(True)
        self.charts: dict[int, PlotPanel] = {}  # each is made when it is first wanted
        self._found: Measurements | None = None
        self._key: int | None = None  # of the data set that the table is about
        self._current = ""
        self._pages = QStackedWidget()
        self._pages.addWidget(page := boxed(column(self.table, controls(self.caption), spacing=0)))
        self._table_page: QWidget = page
        self.order = ElidedLabel(role="muted")
        self._bar = controls(*self.views.buttons(), self.order, self.search)
        self.setLayout(column(self._bar, self._pages, spacing=0))
        self.views.idClicked.connect(self._show_view)
        self.search.textChanged.connect(self._list)
        self.table.horizontalHeader().sortIndicatorChanged.connect(self._list)
        self.table.selectionModel().currentRowChanged.connect(self._step_to)
        self.table.clicked.connect(self._choose)
        self.table.content.typed.connect(self._set_limit)

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return snapshot.problem, _must_wait(snapshot), snapshot.document.active_key

    def present(self, snapshot: Snapshot) -> None:
        if self._key != snapshot.document.active_key:
            self._key = snapshot.document.active_key
            self.session.jobs.drop(self)
            self._show(None)
        if (problem := snapshot.problem) is None:
            if not snapshot.busy:
                self._show(None)
            return
        offered = [number for number, kind in CHARTS.items() if kind.suits(snapshot)]
        for number in (TABLE, *CHARTS):
            self.views.button(number).setVisible(bool(offered) and number in (TABLE, *offered))
        if self.views.checkedId() not in offered:
            self.views.button(TABLE).setChecked(True)
        self._show_view(self.views.checkedId())
        if self._found and self._found.problem is problem:
            return
        if _must_wait(snapshot):
            self.session.jobs.drop(self)
            self._show(None)
            self.caption.setText("The figures follow the first rule…")
        else:
            self.session.jobs.start(self, lambda monitor: measurements_of(problem, monitor), self._show)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.session.jobs.drop(self)
        self._show(None)  # or it would keep a closed data set alive

    def _show(self, found: Measurements | None) -> None:
        self._found = found
        self.caption.setText(found.caption if found else "")
        self._list()

    def _list(self) -> None:
        header = self.table.horizontalHeader()
        place, turned = header.sortIndicatorSection(), header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        lines = self._found.listed(self.search.text(), (place, turned) if place >= 0 else None) if self._found else []
        self.order.setText(self._found.order if self._found and place < 0 else "")
        self.table.show_lines(self._found, lines, self._current)

    def _show_view(self, number: int) -> None:
        if number in CHARTS and number not in self.charts:
            self.charts[number] = chart = CHARTS[number](self.hub)
            self._pages.addWidget(chart)
            if isinstance(chart, WaferPanel):
                self._bar.addWidget(chart.wafer)
                self._bar.addWidget(chart.test)
        if isinstance(wafers := self.charts.get(WAFER), WaferPanel):
            wafers.wafer.setVisible(number == WAFER)
            wafers.test.setVisible(number == WAFER)
        self.search.setVisible(number == TABLE)
        self._pages.setCurrentWidget(self.charts.get(number, self._table_page))

    def _step_to(self, index: QModelIndex) -> None:
        """Follow the arrow keys, but not the table's own first cell when it merely gets the keyboard."""
        if self.table.selectionModel().hasSelection():
            self._choose(index)

    def _choose(self, index: QModelIndex) -> None:
        if index.isValid():
            self._current = self.table.content.lines[index.row()].column.name
            self.hub.measurement_chosen.emit(self._current)

    def _set_limit(self, line: Measurement, side: int, typed: str) -> None:
        if (entry := self.snapshot.entry) is None or entry.key != self._key:
            return
        # The line may be older than the limit that was typed just before.
        own = [[each.low, each.high] for each in entry.edits.spec_limits if each.column == line.column.name]
        limits = own[0] if own else list(line.limits)
        try:
            limits[side] = line.scale.parse(typed) if typed else None
        except InputError as error:
            self.session.refuse(str(error))
            return
        self._current = line.column.name
        self.session.edit("Change limit", entry.edits.with_spec_limits([ColumnLimits(self._current, *limits)]))


def _must_wait(snapshot: Snapshot) -> bool:
    """Whether to hold the figures back, since on a large table they would take the processor from the first rule."""
    return bool(snapshot.busy and not snapshot.outcome and snapshot.problem and snapshot.problem.matrix.size > LARGE)
