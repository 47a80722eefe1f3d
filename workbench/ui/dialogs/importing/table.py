"""The table as it would be read, under headings that give each column's name, type, unit and role."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QHeaderView, QTableView

from workbench.data.dataset import Role
from workbench.state.views.importing import Corner, Heading
from workbench.ui import theme
from workbench.ui.plain_text import one_line, tip
from workbench.ui.tables import ROOT, Index, make_compact
from workbench.ui.widgets import explained

GAP = "–"
PADDING, MOST_WIDTH = 4, 200


class CornerModel(QAbstractTableModel):
    corner = Corner()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.corner.columns[0]) if self.corner.columns else 0

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.corner.headings)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        heading, cell = self.corner.headings[index.column()], self.corner.columns[index.column()][index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return one_line(cell) or GAP
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return _alignment(heading)
        if role == Qt.ItemDataRole.ForegroundRole and (not cell or heading.role == Role.ignored):
            return QColor(theme.current().muted)
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Horizontal and section < len(self.corner.headings):
            heading = self.corner.headings[section]
            if role == Qt.ItemDataRole.DisplayRole:
                return one_line(heading.name)
            if role == Qt.ItemDataRole.ToolTipRole:
                return tip(f"{one_line(heading.name, 300)}\n{heading.kind}\n{heading.role}".strip())
        return None


class Headings(QHeaderView):
    """Headings of three lines: name, type and role."""

    def __init__(self, table: CornerModel) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._table = table

    @property
    def bold(self) -> QFont:
        font = QFont(self.font())
        font.setBold(True)
        return font

    def sizeHint(self) -> QSize:
        return QSize(0, 3 * self.fontMetrics().height() + 2 * PADDING)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        heading, colours = self._table.corner.headings[section], theme.current()
        telling = heading.role in (Role.label, Role.target, Role.group)
        painter.fillRect(rect, QColor(colours.surface))
        painter.setPen(QColor(colours.line))
        painter.drawLine(rect.bottomLeft(), rect.bottomRight())
        place = rect.adjusted(PADDING, PADDING - 1, -PADDING, 0)
        place.setHeight(self.fontMetrics().height())
        for text, font, colour in (
            (one_line(heading.name), self.bold, colours.text),
            (one_line(heading.kind), self.font(), colours.muted),
            (heading.role, self.bold if telling else self.font(), colours.accent if telling else colours.muted),
        ):
            painter.setFont(font)
            painter.setPen(QColor(colour))
            shown = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideMiddle, place.width())
            painter.drawText(place, _alignment(heading), shown)
            place.translate(0, place.height())


class CornerView(QTableView):
    def __init__(self) -> None:
        super().__init__()
        explained(self, f"The first rows as they will be read; {GAP} is a gap. Roles can be changed later, in Data.")
        self.table = CornerModel(self)
        self._headings = Headings(self.table)
        self.setHorizontalHeader(self._headings)
        self.setModel(self.table)
        make_compact(self)

    def show_corner(self, corner: Corner) -> None:
        self.table.beginResetModel()
        self.table.corner = corner
        self.table.endResetModel()
        plain, bold = self.fontMetrics().horizontalAdvance, QFontMetrics(self._headings.bold).horizontalAdvance
        for index, (heading, cells) in enumerate(zip(corner.headings, corner.columns, strict=False)):
            longest = one_line(max(cells, key=len, default=""))
            width = max(bold(one_line(heading.name)), plain(heading.kind), bold(heading.role), plain(longest))
            self.setColumnWidth(index, min(width + 5 * PADDING, MOST_WIDTH))


def _alignment(heading: Heading) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if heading.numeric else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter
