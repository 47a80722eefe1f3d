"""The table of measurements. Cells are worked out only when they are seen, so 5,000 tests cost nothing."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from workbench.analysis.spec_limits import CAPABLE
from workbench.state.views import measurements as views
from workbench.state.views.measurements import BARS, FIGURES, MARGIN_BARS, Measurement, Measurements
from workbench.ui import theme
from workbench.ui.plain_text import one_line, tip
from workbench.ui.tables import ROOT, Index

Role, Align = Qt.ItemDataRole, Qt.AlignmentFlag
LIMITS = (views.LOW, views.HIGH)
PADDING, LEAST_NAME, LEAST_HISTOGRAM, MOST_HISTOGRAM, LEAST_LIMIT = 16, 84, 76, 172, 48  # pixels
MERIT_BAR = 72
MEASURED_LINES, MEASURED_TOP = 80, 30


class MeasurementModel(QAbstractTableModel):
    typed = Signal(object, int, str)  # a Measurement, 0 or 1 for its lower or upper limit, and the text

    def __init__(self, table: QTableView) -> None:
        super().__init__(table)
        self.found: Measurements | None = None
        self.lines: list[Measurement] = []

    def show_lines(self, found: Measurements | None, lines: list[Measurement]) -> None:
        self.beginResetModel()
        self.found, self.lines = found, lines
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(FIGURES)

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() in LIMITS else flags

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical or not 0 <= section < len(FIGURES):
            return None
        figure = FIGURES[section]
        if role == Role.ToolTipRole:
            return tip(figure.help + f"\n{self.found.sigmas}" if self.found and section == views.CPK else figure.help)
        return (
            figure.heading
            if role == Role.DisplayRole
            else _alignment(section)
            if role == Role.TextAlignmentRole
            else None
        )

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        line, place = self.lines[index.row()], index.column()
        if role in (Role.DisplayRole, Role.EditRole):
            return one_line(FIGURES[place].text(line), 100)
        if role == Role.ForegroundRole:
            return QColor(_ink(line, place))
        if role == Role.ToolTipRole and self.found:
            return tip(self.found.about(line))
        return _alignment(place) if role == Role.TextAlignmentRole else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if (typed := str(value).strip()) != self.data(index):
            self.typed.emit(self.lines[index.row()], LIMITS.index(index.column()), typed)
        return False  # the session answers with new lines


class HistogramDelegate(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        model = index.model()
        assert isinstance(model, MeasurementModel)
        line, colours = model.lines[index.row()], theme.current()
        step = max((option.rect.width() - 12) // BARS, 1)
        box = QRectF(option.rect.left() + 6, option.rect.top() + 3, step * BARS, option.rect.height() - 5)
        low, high = line.limits
        first, last = 0 if low is None else MARGIN_BARS, BARS - (0 if high is None else MARGIN_BARS)
        painter.fillRect(QRectF(box.left(), box.bottom(), box.width(), 1), QColor(colours.line))
        for bar, share in enumerate(line.bars.tolist()):
            if share:
                height = max(round(share * box.height()), 2)
                ink = theme.faded(colours.colour(0), 0.8) if first <= bar < last else colours.colour(1)
                painter.fillRect(QRectF(box.left() + bar * step, box.bottom() - height, step - (step > 2), height), ink)
        painter.save()
        painter.setPen(QColor(colours.muted))
        for limit, x in ((low, box.left() + first * step - 1), (high, box.left() + last * step - 1)):
            if limit is not None:
                painter.drawLine(QLineF(x, box.top(), x, box.bottom()))
        painter.restore()


class MeritDelegate(QStyledItemDelegate):
    """A bar behind the figure, so that the ranking is seen at a glance."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model = index.model()
        assert isinstance(model, MeasurementModel)
        if (merit := model.lines[index.row()].merit) > 0:
            box = QRectF(option.rect.adjusted(4, 3, 0, -3))
            box.setWidth(box.width() * merit)
            painter.fillRect(box, theme.faded(theme.current().colour(0), 0.35))
        super().paint(painter, option, index)


class MeasurementTable(QTableView):
    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.content = MeasurementModel(self)
        self.setModel(self.content)
        self.setObjectName("rows")
        self.setAccessibleName("Measurements")
        self.setTabKeyNavigation(False)
        self.setItemDelegateForColumn(views.HISTOGRAM, HistogramDelegate(self))
        self.setItemDelegateForColumn(views.MERIT, MeritDelegate(self))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setHighlightSections(False)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorShown(True)
        header.sectionPressed.disconnect()  # or a click would also select the whole column
        header.sectionEntered.disconnect()
        self._widths: dict[int, int] = {}

    def show_lines(self, found: Measurements | None, lines: list[Measurement], current: str) -> None:
        """Fill the table, and stay on the measurement called `current`."""
        is_new, place = found is not self.content.found, max(self.currentIndex().column(), 0)
        scrolled = self.verticalScrollBar().value()
        self.content.show_lines(found, lines)
        if found and is_new:
            some, measure = found.lines[:: len(found.lines) // MEASURED_LINES + 1], self.fontMetrics().horizontalAdvance
            some += tuple(lines[:MEASURED_TOP])  # the worst tests, which are on show, have the oddest figures
            texts = {place: [FIGURES[place].heading, *map(FIGURES[place].text, some)] for place in found.shown}
            self._widths = {place: max(measure(text[:60]) for text in own) + PADDING for place, own in texts.items()}
        self._fit()
        if is_new and (rows := [row for row, line in enumerate(lines) if line.column.name == current]):
            self.verticalScrollBar().setValue(scrolled)
            self.setCurrentIndex(self.content.index(rows[0], place))
        elif not is_new:
            self.scrollToTop()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        """Share out the width: first to the figures, then to the names, and the rest to the histogram."""
        widths = self._widths | {place: max(self._widths.get(place, 0), LEAST_LIMIT) for place in LIMITS}
        if views.MERIT in widths and views.CPK not in widths:
            widths[views.MERIT] = max(widths[views.MERIT], MERIT_BAR)
        name, _ = widths.pop(views.NAME, 0), widths.pop(views.HISTOGRAM, 0)
        spare = self.viewport().width() - sum(widths.values())
        histogram = min(max(spare - name, spare // 3, LEAST_HISTOGRAM), MOST_HISTOGRAM)
        widths |= {views.NAME: max(spare - histogram, LEAST_NAME), views.HISTOGRAM: histogram}
        for place in range(len(FIGURES)):
            self.setColumnHidden(place, place not in widths)
            self.setColumnWidth(place, widths.get(place, 0))


def _alignment(place: int) -> Qt.AlignmentFlag:
    return Align.AlignVCenter | (Align.AlignLeft if place < views.LOW else Align.AlignRight)


def _ink(line: Measurement, place: int) -> str:
    """Only what calls for attention stands out."""
    colours = theme.current()
    index = {views.CPK: line.capability.cpk, views.PPK: line.capability.ppk}.get(place, CAPABLE)
    if index < CAPABLE or (place == views.LOSS and line.failures):
        return colours.warning
    is_plain = place in (views.GAPS, views.LOSS) or (place == views.MERIT and not line.merit >= views.LEAST_MERIT)
    return colours.muted if is_plain or line.column.role == "ignored" else colours.text
