"""What the Data dock's three lists have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QObject,
    QPoint,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QContextMenuEvent, QIcon
from PySide6.QtWidgets import QHeaderView, QMenu, QSizePolicy, QTreeView

from workbench.state.session import Session
from workbench.ui.plain_text import one_line, tip
from workbench.ui.tables import ROOT, Index
from workbench.ui.widgets import popup_menu

MEASURED = 100  # texts
ROLE = Qt.ItemDataRole
ONLY_THIS_LINE = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows


@dataclass(frozen=True)
class ListLine:
    """One line of a list in the Data dock."""

    cells: tuple[str, ...]
    about: str | Callable[[], str]  # put off, where there may be thousands of lines
    colours: tuple[str, ...]
    icon: QIcon | None = None

    @property
    def help(self) -> str:
        return self.about if isinstance(self.about, str) else self.about()


class ListModel(QAbstractTableModel):
    def __init__(self, parent: QObject, cells: int) -> None:
        super().__init__(parent)
        self.lines: Sequence[ListLine] = ()
        self._cells = cells

    def show_lines(self, lines: Sequence[ListLine]) -> None:
        if len(lines) == len(self.lines):
            self.lines = lines
        else:
            self.beginResetModel()
            self.lines = lines
            self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._cells

    def data(self, index: Index, role: int = ROLE.DisplayRole) -> Any:
        line, place = self.lines[index.row()], index.column()
        match role:
            case ROLE.DisplayRole:
                return one_line(line.cells[place], 80)
            case ROLE.ToolTipRole:
                return tip(line.help)
            case ROLE.ForegroundRole:
                return QColor(line.colours[place])
            case ROLE.DecorationRole if not place:
                return line.icon
            case ROLE.TextAlignmentRole if place:
                return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return None


class Listing(QTreeView):
    """Lines of cells, with a menu for the selected ones. The first cell takes the width that is left."""

    def __init__(self, session: Session, name: str, cells: int, most_lines: int | None = None) -> None:
        super().__init__()
        self.session, self._most_lines = session, most_lines
        self.setAccessibleName(name)
        self._model = ListModel(self, cells)
        self.setModel(self._model)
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
    def lines(self) -> Sequence[ListLine]:
        return self._model.lines

    @property
    def chosen(self) -> list[int]:
        return sorted(index.row() for index in self.selectionModel().selectedRows())

    def choose(self, line: int) -> None:
        self.selectionModel().setCurrentIndex(self._model.index(line, 0), ONLY_THIS_LINE)

    def show_lines(self, lines: Sequence[ListLine]) -> None:
        """Fill the list. While it has as many lines as before, the selection and the scrolling stay."""
        self._model.show_lines(lines)
        for place in range(1, self._model.columnCount()):
            self.setColumnWidth(place, self.width_of(line.cells[place] for line in lines) + 10)
        self.viewport().update()
        self.updateGeometry()

    def width_of(self, texts: Iterable[str]) -> int:
        """The width in pixels of the widest text, which is looked for among the longest."""
        longest = sorted(dict.fromkeys(texts), key=len)[-MEASURED:]
        return max(map(self.fontMetrics().horizontalAdvance, longest), default=0)

    def fill_menu(self, menu: QMenu, chosen: list[int]) -> None:
        raise NotImplementedError

    def show_menu(self, place: QPoint | None = None) -> None:
        if chosen := self.chosen:
            menu = popup_menu(self)
            self.fill_menu(menu, chosen)
            menu.popup(
                place or self.viewport().mapToGlobal(self.visualRect(self._model.index(chosen[0], 0)).bottomLeft())
            )

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.show_menu(event.globalPos() if event.reason() == QContextMenuEvent.Reason.Mouse else None)

    def sizeHint(self) -> QSize:
        return QSize(200, self.height_of(min(len(self.lines), self._most_lines or 6)))

    def height_of(self, lines: int) -> int:
        return lines * max(self.sizeHintForRow(0), 1) + 4

    def minimumSizeHint(self) -> QSize:
        return QSize(120, self.sizeHint().height())
