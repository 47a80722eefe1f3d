"""A dock, which shows whichever of its panels suits the data."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QStackedWidget

from workbench.ui.hub import Hub
from workbench.ui.panel import Panel
from workbench.ui.tab_order import tab_stops


class Dock(QDockWidget):
    """Shows the first of its panels that suits the snapshot. The last must suit any, and gives the dock its name."""

    def __init__(self, hub: Hub, kinds: Sequence[type[Panel]]) -> None:
        super().__init__(kinds[-1].title)
        self._hub, self._kinds = hub, kinds
        self._stack = QStackedWidget()
        self._panels: dict[type[Panel], Panel] = {}
        self.setObjectName(kinds[-1].title)
        self.setFeatures(self.DockWidgetFeature.DockWidgetClosable | self.DockWidgetFeature.DockWidgetMovable)
        self.setWidget(self._stack)
        self.in_front = False
        self.visibilityChanged.connect(self._come_or_go)
        hub.changed.connect(self._choose_soon)

    @property
    def panel(self) -> Panel:
        snapshot = self._hub.session.snapshot
        shown = self._stack.currentWidget()
        if snapshot.problem is None and isinstance(shown, Panel):
            return shown
        kind = next(kind for kind in self._kinds if kind.suits(snapshot))
        if kind not in self._panels:
            self._panels[kind] = kind(self._hub)
            self._stack.addWidget(self._panels[kind])
            self._panels[kind].hide()
        return self._panels[kind]

    def bring_up(self) -> None:
        self.show()
        self.raise_()
        self.in_front = True
        self._choose()
        next(tab_stops(self.panel), self.panel).setFocus(Qt.FocusReason.ShortcutFocusReason)

    def _come_or_go(self, visible: bool) -> None:
        # Behind another tab Qt still calls a dock visible, and its panel would go on working.
        self.in_front = visible
        self._choose_soon()

    def _choose_soon(self) -> None:
        self._hub.soon(self._choose)

    def _choose(self) -> None:
        if (snapshot := self._hub.session.snapshot).problem:
            self.setWindowTitle(next(kind.title for kind in self._kinds if kind.suits(snapshot)))
        if self.in_front:
            self._stack.setCurrentWidget(self.panel)
        if shown := self._stack.currentWidget():
            shown.setVisible(self.in_front)
