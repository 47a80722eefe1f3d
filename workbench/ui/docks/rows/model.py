"""The table for Qt. Cells are worked out only when they are seen, so a million rows cost nothing."""

from __future__ import annotations

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtGui import QColor

from workbench.state.snapshot import NO_ROWS
from workbench.state.views.rows import RowTable
from workbench.ui import theme
from workbench.ui.plain_text import one_line, tip
from workbench.ui.tables import ROOT, Index

SHORT_TEXT = 6  # letters; a longer cell may be cut off, so it has a tooltip
TEXT, ALIGNMENT = Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.TextAlignmentRole.value
INK, PAPER, TIP = (
    Qt.ItemDataRole.ForegroundRole.value,
    Qt.ItemDataRole.BackgroundRole.value,
    Qt.ItemDataRole.ToolTipRole.value,
)
LEFT, RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)


class RowsModel(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.table: RowTable | None = None
        self.selection = NO_ROWS

    def show_table(self, table: RowTable | None) -> bool:
        """Show these rows, and return whether the columns changed. If it stays or grows, the scrolling stays."""
        old = self.table
        same_columns = bool(old and table and [f.heading for f in old.fields] == [f.heading for f in table.fields])
        if old and table and same_columns and len(old.rows) == len(table.rows):
            self.table = table
        elif old and table and same_columns and _has_grown(old, table):
            self.beginInsertRows(ROOT, len(old.rows), len(table.rows) - 1)
            self.table = table
            self.endInsertRows()
        else:
            self.beginResetModel()
            self.table = table
            self.endResetModel()
        return not same_columns

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.table.rows) if self.table and not parent.isValid() else 0

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.table.fields) if self.table and not parent.isValid() else 0

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = TEXT) -> Any:
        if not self.table or orientation != Qt.Orientation.Horizontal:
            return None
        field = self.table.fields[section]
        if role == TEXT:
            return one_line(field.heading, 30)
        return tip(field.heading) if role == TIP else (RIGHT if field.numeric else LEFT) if role == ALIGNMENT else None

    def data(self, index: Index, role: int = TEXT) -> Any:
        table = self.table
        if table is None or role not in (TEXT, ALIGNMENT, INK, PAPER, TIP):
            return None
        field, row = table.fields[index.column()], int(table.rows[index.row()])
        if role == TEXT:
            return one_line(field.text(row), 80)
        if role == TIP:
            return tip(text) if len(text := field.text(row)) > SHORT_TEXT else None
        if role == ALIGNMENT:
            return RIGHT if field.numeric else LEFT
        if role == INK:
            excluded = table.problem.dataset.excluded
            return theme.faded(theme.current().muted, 0.6) if excluded is not None and excluded[row] else None
        place = np.searchsorted(self.selection, row)
        if place < len(self.selection) and self.selection[place] == row:
            return QColor(theme.current().selection)
        marked = index.column() == table.decision_field and table.wrong[row]
        return QColor(theme.current().warning_surface) if marked else None


def _has_grown(old: RowTable, new: RowTable) -> bool:
    return new.problem.dataset.rows > old.problem.dataset.rows and len(new.rows) > len(old.rows)
