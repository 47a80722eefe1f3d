"""The table of rows, with its filters."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QItemSelectionModel, Qt
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QHeaderView, QTableView

from algorithms.base.phrases import counted
from workbench.state.snapshot import NO_ROWS, Snapshot
from workbench.state.views.rows import FILTERS, RowTable, filters_for, table_of
from workbench.ui.docks.rows.model import RowsModel
from workbench.ui.hub import Hub
from workbench.ui.panel import Panel
from workbench.ui.plain_text import one_line
from workbench.ui.widgets import Choice, ElidedLabel, button, column, controls, enable

FILTER_HELP = (
    "Which rows to list. The decisions shown are the finished rule's. “Held-out errors” lists the rows "
    "behind the figures in Result. “Outliers” lie far beyond all the others."
)
PADDING, SCROLL_BAR, LEAST_WIDTH = 18, 12, 56  # pixels
MEASURED_COLUMNS = 40  # are fitted to their text; the rest get a usual width


class SelectionBlindHeader(QHeaderView):
    """A header that ignores the selection. Qt's own visits every row to see if a whole column is selected."""

    def setSelectionModel(self, model: QItemSelectionModel) -> None:
        super().setSelectionModel(QItemSelectionModel(model.model(), self))


class RowsPanel(Panel):
    title = "Rows"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.filter = Choice(FILTER_HELP, list(FILTERS.items()))
        self.count = ElidedLabel(role="muted")
        self.exclude = button(
            "Exclude", "Fit without the selected rows (Delete).", lambda: self._exclude(True), "quiet"
        )
        self.restore = button("Restore", "Bring the selected rows back.", lambda: self._exclude(False), "quiet")
        self.model, self.view = RowsModel(self), QTableView(showGrid=False, wordWrap=False)
        self._sort: tuple[str, bool] | None = None
        self._basis: tuple[object, ...] = ()
        self._own_selection = NO_ROWS
        self._was_following = False
        self._set_up_view()
        self.filter.setMaximumWidth(self.fontMetrics().horizontalAdvance("Misjudged when") + 28)
        self.filter.chosen.connect(self.present_again)
        QShortcut(
            QKeySequence.StandardKey.Delete, self.view, self.exclude.click, context=Qt.ShortcutContext.WidgetShortcut
        )
        self.setLayout(column(controls(self.filter, self.count, self.exclude, self.restore), self.view, spacing=2))

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return snapshot.problem, snapshot.outcome or snapshot.busy, snapshot.selection

    def present(self, snapshot: Snapshot) -> None:
        problem, outcome, selection = snapshot.problem, snapshot.outcome, snapshot.selection
        self._show_selection(snapshot)
        if problem is None:
            if not snapshot.busy:
                self._show(None)
            return
        if outcome or not snapshot.busy:  # a refit must not lose the choice
            self.filter.offer(list(filters_for(problem, outcome).items()))
        wanted, sort = self.filter.value, self._sort
        # Clicking in a list of the selected rows must not shrink that list.
        listed = wanted == "selected" and selection is not self._own_selection
        basis = (problem, outcome, wanted, sort)
        if basis != self._basis or listed:
            self._basis = basis
            same_rows = self.model.table is not None and self.model.table.problem is problem
            self.session.jobs.start(
                self, lambda _: table_of(problem, outcome, wanted, selection, sort), self._show, queue=same_rows
            )

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.session.jobs.drop(self)
        self._basis = ()
        self._show(None)

    def _set_up_view(self) -> None:
        view = self.view
        view.setModel(self.model)
        view.setObjectName("rows")
        view.setAccessibleName("Rows")
        view.setTabKeyNavigation(False)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        view.verticalHeader().hide()
        view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 6)
        header = SelectionBlindHeader(Qt.Orientation.Horizontal, view)
        view.setHorizontalHeader(header)
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sectionPressed.disconnect()  # or a click would also select the whole column
        header.sectionEntered.disconnect()
        header.sortIndicatorChanged.connect(self._sort_by)
        view.selectionModel().selectionChanged.connect(self._select)

    def _show(self, table: RowTable | None) -> None:
        old, bar = self.model.table, self.view.verticalScrollBar()
        shows_newest = old is None or bar.value() == bar.maximum() or not self._was_following
        self._was_following = self.snapshot.is_followed
        if not (old and table and np.array_equal(old.rows, table.rows)):
            self.view.selectionModel().reset()
        digits = {len(str(each.problem.dataset.rows)) for each in (old, table) if each}
        if (self.model.show_table(table) or len(digits) > 1) and table:
            self._fit_columns(table)
        if self._was_following and shows_newest and not self._sort:
            self.view.scrollToBottom()
        self.view.viewport().update()
        self.count.setText(counted(len(table.rows), "row") if table else "")
        self._show_selection(self.snapshot)

    def _fit_columns(self, table: RowTable) -> None:
        measure, last = self.view.fontMetrics().horizontalAdvance, table.problem.dataset.rows - 1
        widths = []
        for field in table.fields[:MEASURED_COLUMNS]:
            texts = [field.heading, field.widest, *map(field.text, {field.example, last // 3, last // 2, last})]
            widths.append(max(measure(one_line(text, 30)) for text in texts) + PADDING)
        if (decision := table.decision_field) is not None:  # the names give way, so that the rule's answer is in sight
            room = self.view.width() - SCROLL_BAR - widths[0] - sum(widths[decision + 1 : decision + 2])
            names = slice(1, decision + 1)
            widths[names] = _squeezed(widths[names], room)
            widths[decision] = max(widths[decision], measure(table.fields[decision].heading) + PADDING)
        for place, width in enumerate(widths):
            self.view.setColumnWidth(place, width)

    def _sort_by(self, place: int, order: Qt.SortOrder) -> None:
        fields = self.model.table.fields if self.model.table else ()
        self._sort = (
            (fields[place].heading, order == Qt.SortOrder.DescendingOrder) if 0 <= place < len(fields) else None
        )
        self.present_again()

    def _select(self) -> None:
        table = self.model.table
        if table and table.problem is self.snapshot.problem:
            chosen = np.zeros(table.problem.dataset.rows, bool)
            for span in self.view.selectionModel().selection().toList():
                chosen[table.rows[span.top() : span.bottom() + 1]] = True
            self._own_selection = np.flatnonzero(chosen)
            self.session.select(self._own_selection)

    def _show_selection(self, snapshot: Snapshot) -> None:
        rows, table = snapshot.selection, self.model.table
        if rows is not self.model.selection and rows is not self._own_selection:
            self.view.selectionModel().reset()
            if table and len(rows) and len(places := np.flatnonzero(table.rows == rows[0])):
                self.view.scrollTo(self.model.index(int(places[0]), 0))
        self.model.selection = rows
        self.view.viewport().update()
        excluded = snapshot.problem.dataset.excluded if snapshot.problem else None
        out = (
            0 if excluded is None else np.count_nonzero(excluded if len(rows) == len(excluded) else excluded.take(rows))
        )
        enable(self.exclude, "" if len(rows) > out else "Select some rows first, here or in a plot. Ctrl+A takes all.")
        enable(self.restore, "" if out else "Select some excluded rows first.")

    def _exclude(self, excluded: bool) -> None:
        self.session.exclude(self.snapshot.selection, excluded)


def _squeezed(widths: list[int], room: int) -> list[int]:
    """With the widest cut down until all fit the room."""
    caps = range(max(widths), LEAST_WIDTH, -1)
    cap = next((cap for cap in caps if sum(min(width, cap) for width in widths) <= room), LEAST_WIDTH)
    return [min(width, cap) for width in widths]
