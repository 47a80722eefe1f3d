"""What the tables and their models share."""

from __future__ import annotations

from PySide6.QtCore import QModelIndex, QPersistentModelIndex
from PySide6.QtWidgets import QTableView, QWidget

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()


def make_compact(view: QTableView) -> None:
    """One line of text to a row, in the view's present font, with no row numbers."""
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.setCornerWidget(QWidget())
    view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.verticalHeader().hide()
    view.verticalHeader().setMinimumSectionSize(1)
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 4)
