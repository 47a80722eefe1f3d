"""The list of open data sets."""

from __future__ import annotations

from PySide6.QtWidgets import QMenu

from algorithms.base.phrases import counted
from workbench.state.document import Document
from workbench.ui import theme
from workbench.ui.actions import DATA_SET_MENU
from workbench.ui.docks.data.lists import Listing, ListLine
from workbench.ui.hub import Hub


class SetList(Listing):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub.session, "Data sets", 2, most_lines=4)
        self._hub = hub
        self._keys: list[int] = []
        self.selectionModel().selectionChanged.connect(self._activate)

    def show_document(self, document: Document) -> None:
        colours, lines = theme.current(), []
        for entry in document.entries:
            is_test = entry.key == document.test_key
            about = [entry.name, *entry.origin.paths[:8], counted(entry.raw.rows, "row")]
            about += ["The test set: it judges the rules of the other data sets."] * is_test
            cells = (entry.name, "test set" if is_test else f"{entry.raw.rows:,}")
            lines.append(
                ListLine(cells, "\n".join(about), (colours.text, colours.accent if is_test else colours.muted))
            )
        self._keys = [entry.key for entry in document.entries]
        self.show_lines(lines)
        if document.active_key in self._keys:
            self.choose(self._keys.index(document.active_key))

    def fill_menu(self, menu: QMenu, chosen: list[int]) -> None:
        self._hub.actions.fill(menu, DATA_SET_MENU)

    def _activate(self) -> None:
        document = self.session.snapshot.document
        for key in [self._keys[index] for index in self.chosen]:
            if key != document.active_key and document.entry(key):
                self.session.activate(key)
