"""An HDF5 file's tree. A group is listed only when it is opened."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from algorithms.base.errors import InputError
from workbench.data.hdf5 import Node, children
from workbench.ui import theme
from workbench.ui.dialogs.base import Dialog
from workbench.ui.plain_text import one_line, tip
from workbench.ui.widgets import explained

PAGE = 500  # members shown at a time
JOINT = "+"
_PATH = Qt.ItemDataRole.UserRole


class Tree(QTreeWidget):
    chosen = Signal(object)  # as `ReadOptions.table` takes it

    def __init__(self, dialog: Dialog) -> None:
        super().__init__()
        self.setUniformRowHeights(True)
        self.setIndentation(16)
        explained(self, "Pick a data set or a group. With Ctrl or Shift, pick several to join them.")
        self._dialog = dialog
        self._path: Path | None = None
        self._table: str | None = None
        self._items: dict[str, QTreeWidgetItem] = {}
        self._listed: set[str] = set()
        self._unshown: dict[QTreeWidgetItem, tuple[Node, ...]] = {}
        self.setHeaderLabels(["Name", "Shape", "Type"])
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setMaximumSectionSize(400)
        self.header().setResizeContentsPrecision(50)
        self.itemExpanded.connect(lambda item: self._list(item.data(0, _PATH), item))
        self.currentItemChanged.connect(self._show_more)
        self.itemSelectionChanged.connect(self._choose)

    def browse(self, path: Path, table: str | None) -> None:
        """Selects the nodes that `table` names, as far as they are listed."""
        self._path, self._table = path, table
        self._list("/", self.invisibleRootItem())
        self._select()

    def item(self, inner: str) -> QTreeWidgetItem | None:
        return self._items.get(inner)

    def _list(self, inner: str, parent: QTreeWidgetItem) -> None:
        path = self._path
        if path is None or inner in self._listed:
            return
        self._listed.add(inner)

        def failed(error: InputError) -> None:
            self._remark(parent, str(error))

        done = partial(self._add, parent)
        self._dialog.start(f"list {inner}", lambda monitor: children(path, inner, monitor), done, failed=failed)

    def _add(self, parent: QTreeWidgetItem, nodes: tuple[Node, ...]) -> None:
        parent.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.DontShowIndicatorWhenChildless)
        items = [self._add_node(parent, node) for node in nodes[:PAGE]]
        if rest := nodes[PAGE:]:
            more = QTreeWidgetItem(parent, [f"Show more ({len(rest):,} left)"])
            more.setFlags(Qt.ItemFlag.ItemIsEnabled)
            more.setForeground(0, QColor(theme.current().accent))
            self._unshown[more] = rest
        if len(nodes) == 1 and nodes[0].expandable:
            items[0].setExpanded(True)
        self._select()

    def _add_node(self, parent: QTreeWidgetItem, node: Node) -> QTreeWidgetItem:
        shape = "" if node.shape is None else " × ".join(f"{length:,}" for length in node.shape) or "1"
        kind = f"{node.type} [{node.unit}]" if node.unit else node.type
        item = self._items[node.path] = QTreeWidgetItem(parent, [one_line(node.name), shape, one_line(kind, 22)])
        item.setData(0, _PATH, node.path)
        item.setForeground(2, QColor(theme.current().muted))
        for column in range(self.columnCount()):
            item.setToolTip(column, tip(f"{node.path}\n{node.problem or kind}"))
        if node.problem:
            item.setFlags(Qt.ItemFlag.ItemIsEnabled)
            item.setForeground(0, QColor(theme.current().warning))
            self._remark(item, node.problem)
            self._listed.add(node.path)
            item.setExpanded(True)
        elif node.expandable:
            item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
        return item

    def _remark(self, parent: QTreeWidgetItem, problem: str) -> None:
        item = QTreeWidgetItem(parent, [one_line(problem, 200)])
        item.setFlags(Qt.ItemFlag.ItemIsEnabled)
        item.setToolTip(0, tip(problem))
        item.setForeground(0, QColor(theme.current().warning))
        item.setFirstColumnSpanned(True)

    def _show_more(self, item: QTreeWidgetItem | None) -> None:
        if item is not None and (rest := self._unshown.pop(item, None)):
            item.setHidden(True)
            self._add(item.parent() or self.invisibleRootItem(), rest)

    def _select(self) -> None:
        table = self._table or ""
        wanted = [table] if table in self._items else table.split(JOINT)
        if wanted != self._selected():
            with QSignalBlocker(self):
                self.clearSelection()
                for item in filter(None, map(self._items.get, wanted)):
                    item.setSelected(True)

    def _selected(self) -> list[str]:
        """In the order in which they were picked, which is the order of their columns."""
        return [item.data(0, _PATH) for item in self.selectedItems()]

    def _choose(self) -> None:
        if paths := self._selected():
            self._table = JOINT.join(paths)
            self.chosen.emit(self._table)
