"""The file's own lines, numbered and marked with the part that each plays."""

from __future__ import annotations

from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QPoint, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QTableView

from workbench.data.options import GUESS, ReadOptions
from workbench.state.views.importing import line_part
from workbench.ui import theme
from workbench.ui.dialogs.base import code_font
from workbench.ui.tables import ROOT, Index, make_compact
from workbench.ui.widgets import add_action, explained, popup_menu

NUMBER, PART, TEXT = range(3)
_RANKS = {"names": 0, "units": 2}
_LINES_ABOVE = 4


class LinesModel(QAbstractTableModel):
    """A row for each line: its number, its part and its text."""

    lines: tuple[str, ...] = ()
    read_as = GUESS

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.lines)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 3

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        row, column = index.row(), index.column()
        part = line_part(row + 1, self.read_as)
        if role == Qt.ItemDataRole.DisplayRole:
            return (str(row + 1), part if self.lines[row] else "", self.lines[row])[column]
        if role == Qt.ItemDataRole.TextAlignmentRole and column == NUMBER:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role == Qt.ItemDataRole.BackgroundRole and part in _RANKS:
            return theme.faded(theme.current().colour(_RANKS[part]), 0.16)
        if role == Qt.ItemDataRole.ForegroundRole:
            if column == PART and part in _RANKS:
                return theme.current().colour(_RANKS[part])
            left_out = not part and self.read_as.first_line is not None
            return QColor(theme.current().muted) if column != TEXT or left_out else None
        return None


class LinesView(QTableView):
    chosen = Signal(str, int)  # an option and its line

    def __init__(self) -> None:
        super().__init__(showGrid=False)
        explained(self, "The lines as they are in the file; → is a tab. Right-click one to say what it is.")
        self.lines = LinesModel(self)
        self.setModel(self.lines)
        self.setFont(code_font())
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setAutoScroll(False)  # it would jump sideways to a long line
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        make_compact(self)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_menu)

    def show_lines(self, lines: tuple[str, ...], read_as: ReadOptions) -> None:
        """It scrolls only if the table now starts out of sight."""
        top = self.verticalScrollBar().value()
        self.lines.beginResetModel()
        self.lines.lines, self.lines.read_as = lines, read_as
        self.lines.endResetModel()
        letter = self.fontMetrics().horizontalAdvance("0" * 100) / 100
        for column, letters in enumerate((len(str(len(lines))), len("names"), max(map(len, lines), default=0))):
            self.setColumnWidth(column, int(letter * letters) + 14)
        self.updateGeometries()
        start = (read_as.header_line or read_as.first_line or top + 1) - 1
        in_sight = top <= start < top + self.verticalScrollBar().pageStep() - _LINES_ABOVE
        self.verticalScrollBar().setValue(top if in_sight else start - _LINES_ABOVE)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.scrollTo(self.lines.index(current.row(), self.columnAt(0)))
        self.horizontalScrollBar().setValue(0)

    def _show_menu(self, place: QPoint) -> None:
        """For the current line, which a right click moves, so that the Menu key works too."""
        number = (self.currentIndex().row() if self.currentIndex().isValid() else self.rowAt(place.y())) + 1
        if not number:
            return
        menu = popup_menu(self)
        for text, help, option, line in (
            (f"Line {number} has the &names", "Take the columns' names from this line.", "header_line", number),
            (f"Line {number} has the &units", "Take the columns' units from this line.", "units_line", number),
            (f"The data &start at line {number}", "This line is the first row.", "first_line", number),
            (f"The data &end at line {number}", "This line is the last row.", "last_line", number),
            ("No line has names", "The columns are numbered instead.", "header_line", 0),
            ("No line has units", "Units may still stand in the names, as in U [mV].", "units_line", 0),
        ):
            add_action(menu, text, help, partial(self.chosen.emit, option, line))
        menu.insertSeparator(menu.actions()[-2])
        menu.popup(self.viewport().mapToGlobal(place))
