"""What the Data dock's three lists have in common."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QIcon
from PySide6.QtWidgets import QHeaderView, QMenu, QSizePolicy, QTreeWidget, QTreeWidgetItem

from workbench.state.session import Session
from workbench.ui.widgets import one_line, popup_menu, tip


@dataclass(frozen=True)
class Line:
    cells: tuple[str, ...]
    help: str
    colours: tuple[str, ...]
    icon: QIcon | None = None


class Listing(QTreeWidget):
    """Lines of cells, with a menu for the selected ones. The first cell takes the width that is left."""

    def __init__(self, session: Session, name: str, cells: int, most_lines: int | None = None) -> None:
        super().__init__()
        self.session, self._most_lines = session, most_lines
        self.setAccessibleName(name)
        self.setColumnCount(cells)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(4)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        if most_lines:
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    @property
    def chosen(self) -> list[int]:
        return sorted(self.indexOfTopLevelItem(item) for item in self.selectedItems())

    def item(self, index: int) -> QTreeWidgetItem:
        item = self.topLevelItem(index)
        assert item is not None
        return item

    def show_lines(self, lines: Sequence[Line]) -> None:
        """In place, so that the selection and the scrolling stay."""
        while self.topLevelItemCount() > len(lines):
            self.takeTopLevelItem(len(lines))
        self.addTopLevelItems([QTreeWidgetItem() for _ in range(len(lines) - self.topLevelItemCount())])
        self.model().blockSignals(True)  # one repaint, not one for each cell
        for index, line in enumerate(lines):
            item, help = self.item(index), tip(line.help)
            item.setIcon(0, line.icon or QIcon())
            for place, (text, colour) in enumerate(zip(line.cells, line.colours, strict=True)):
                item.setText(place, one_line(text, 80))
                item.setToolTip(place, help)
                item.setForeground(place, QColor(colour))
                if place:
                    item.setTextAlignment(place, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.model().blockSignals(False)
        for place in range(1, self.columnCount()):
            widths = [self.fontMetrics().horizontalAdvance(text) for text in {line.cells[place] for line in lines}]
            self.setColumnWidth(place, max(widths, default=0) + 10)
        self.viewport().update()
        self.updateGeometry()

    def fill_menu(self, menu: QMenu, chosen: list[int]) -> None:
        raise NotImplementedError

    def show_menu(self, place: QPoint | None = None) -> None:
        if chosen := self.chosen:
            menu = popup_menu(self)
            self.fill_menu(menu, chosen)
            menu.popup(place or self.viewport().mapToGlobal(self.visualItemRect(self.item(chosen[0])).bottomLeft()))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.show_menu(event.globalPos() if event.reason() == QContextMenuEvent.Reason.Mouse else None)

    def sizeHint(self) -> QSize:
        return QSize(200, self.height_of(min(self.topLevelItemCount(), self._most_lines or 4)))

    def height_of(self, lines: int) -> int:
        return lines * max(self.sizeHintForRow(0), 1) + 4

    def minimumSizeHint(self) -> QSize:
        return QSize(120, self.sizeHint().height())
