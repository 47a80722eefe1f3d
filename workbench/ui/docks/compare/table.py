"""A table of `Bars`, and a view that shows one."""

from __future__ import annotations

import math
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QKeyEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from workbench.state.views.bars import BAR, BarRow, Bars
from workbench.ui import theme
from workbench.ui.docks.compare.view import CompareView
from workbench.ui.hub import Hub
from workbench.ui.plain_text import one_line, tip
from workbench.ui.tables import ROOT, Index
from workbench.ui.widgets import ElidedLabel

Role, Align = Qt.ItemDataRole, Qt.AlignmentFlag
PADDING, LEAST_BAR, LEAST_NAME = 8, 56, 90  # pixels


class BarModel(QAbstractTableModel):
    def __init__(self, table: QTableView) -> None:
        super().__init__(table)
        self.bars = Bars((), (), "")
        self.rows: list[BarRow] = []
        self._sorting = -1, False

    def show_bars(self, bars: Bars) -> None:
        """Fill the table. While its shape stays, so do the scrolling and the keyboard's place."""
        reshaped = (len(bars.rows), bars.headings) != (len(self.rows), self.bars.headings)
        if reshaped:
            self.beginResetModel()
        column, descending = self._sorting
        self.bars, self.rows = bars, list(bars.rows)
        if column == 0:
            self.rows.sort(key=lambda row: row.cells[0].casefold(), reverse=descending)
        elif column > 0:
            self.rows.sort(key=lambda row: row.order[column - 1] * (1 - 2 * descending) if row.order else math.inf)
        if reshaped:
            self.endResetModel()
        elif self.rows:
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.rows) - 1, len(bars.headings) - 1))

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order == Qt.SortOrder.DescendingOrder
        self.show_bars(self.bars)

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.bars.headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical or not 0 <= section < len(self.bars.headings):
            return None
        text, help = self.bars.headings[section]
        roles = {Role.DisplayRole: text, Role.ToolTipRole: tip(help), Role.TextAlignmentRole: _alignment(section)}
        return roles.get(Role(role))

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, column = self.rows[index.row()], index.column()
        if role == Role.DisplayRole:
            return row.remark if column == BAR else one_line(row.cells[column], 100)
        if role == Role.FontRole and row.best and column == BAR - 1:
            return _bold()
        if role == Role.BackgroundRole and row.present:
            return QColor(theme.current().selection)
        if role == Role.ForegroundRole and column >= BAR:
            return QColor(theme.current().muted)
        if role in (Role.ToolTipRole, Role.AccessibleDescriptionRole):
            help = row.help + "\nThis is the present rule." * row.present
            return tip(help) if role == Role.ToolTipRole else help
        return _alignment(column) if role == Role.TextAlignmentRole else None


class BarDelegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        model = index.model()
        assert isinstance(model, BarModel)
        row = model.rows[index.row()]
        if row.value is None:
            return
        box, colours = QRectF(option.rect).adjusted(6, 0, -6, 0), theme.current()
        colour = QColor(colours.accent if row.best or not row.interval else colours.muted)

        def place(share: float) -> QPointF:
            return QPointF(box.left() + min(share, 1) * box.width(), box.center().y())

        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(colours.line), 1))
        painter.drawLine(place(0), place(1))
        low, high = row.interval or (0, row.value)
        painter.setPen(QPen(theme.faded(colour, 0.5 if row.interval else 1), 5, c=Qt.PenCapStyle.FlatCap))
        painter.drawLine(place(low), place(high))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        if row.value > 1:  # off the scale
            painter.drawPolygon([place(1) + QPointF(*corner) for corner in ((-3, -4), (4, 0), (-3, 4))])
        elif row.interval:
            painter.drawEllipse(place(row.value), 3.5, 3.5)
        painter.restore()


class BarTable(QTableView):
    chosen = Signal(object)  # a row's subject, by a click or Enter

    def __init__(self, name: str) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setAccessibleName(name)
        self.setTabKeyNavigation(False)
        self.content = BarModel(self)
        self.setModel(self.content)
        self.setItemDelegateForColumn(BAR, BarDelegate(self))
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setHighlightSections(False)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        header.setSortIndicatorShown(False)
        self.clicked.connect(self._choose)

    def show_bars(self, bars: Bars) -> None:
        self.content.show_bars(bars)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space) and self.currentIndex().isValid():
            self._choose(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _choose(self, index: QModelIndex) -> None:
        self.chosen.emit(self.content.rows[index.row()].subject)

    def _fit(self) -> None:
        """Share out the width: first to the figures, then to the names, and the rest to the bar."""
        bars, metrics, room = self.content.bars, self.fontMetrics(), self.viewport().size()
        if not bars.rows:
            return
        widths = []
        for column, (heading, _) in enumerate(bars.headings):
            measure = QFontMetrics(_bold()) if column == BAR - 1 else metrics
            cells = (measure.horizontalAdvance(one_line(row.cells[column], 100)) for row in bars.rows)
            widths.append(max(metrics.horizontalAdvance(heading) + 4, *cells) + PADDING)
        spare = room.width() - sum(widths) + widths[0] + widths[BAR]
        widths[0] = max(min(widths[0], spare - max(widths[BAR], LEAST_BAR)), LEAST_NAME)
        widths[BAR] = max(spare - widths[0], 0)
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width)
        height = min(max(room.height() // len(bars.rows), metrics.height() + 1), metrics.height() + 12)
        self.verticalHeader().setDefaultSectionSize(height)


class TableView(CompareView):
    """A view that shows a table. Its plot only serves for a message in place of the table."""

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.table, self.caption = BarTable(self.title), ElidedLabel(role="muted")
        self.body.addWidget(self.table, 1)
        self.body.addWidget(self.caption)
        self.body.setContentsMargins(6, 0, 6, 3)
        self.say("")

    def show_bars(self, bars: Bars) -> None:
        self.plot.show_message("")
        self._show_table(True)
        self.table.show_bars(bars)
        self.caption.setText(bars.caption)

    def say(self, message: str) -> None:
        self._show_table(False)
        super().say(message)

    def _show_table(self, shown: bool) -> None:
        self.plot.setVisible(not shown)
        self.table.setVisible(shown)
        self.caption.setVisible(shown)


def _alignment(column: int) -> Qt.AlignmentFlag:
    return Align.AlignVCenter | (Align.AlignLeft if column in (0, BAR) else Align.AlignRight)


def _bold() -> QFont:
    font = QFont()
    font.setBold(True)
    return font
