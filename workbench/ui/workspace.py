"""The docks and their layout."""

from __future__ import annotations

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget

from workbench.ui.dock import Dock
from workbench.ui.docks.compare import ComparePanel
from workbench.ui.docks.convergence import ConvergencePanel
from workbench.ui.docks.data import DataPanel
from workbench.ui.docks.projection import ProjectionPanel
from workbench.ui.docks.regions import RegionsPanel
from workbench.ui.docks.regression import CoefficientsPanel, FittedPanel, ResidualsPanel
from workbench.ui.docks.result import ResultPanel
from workbench.ui.docks.rows import RowsPanel
from workbench.ui.docks.rule import RulePanel
from workbench.ui.docks.threshold import ThresholdPanel
from workbench.ui.hub import Hub
from workbench.ui.panel import Panel

PANELS: tuple[tuple[type[Panel], ...], ...] = (
    (DataPanel,),
    (FittedPanel, ProjectionPanel),
    (CoefficientsPanel, RegionsPanel),
    (ResidualsPanel, ThresholdPanel),
    (ConvergencePanel,),
    (ComparePanel,),
    (RowsPanel,),
    (RulePanel,),
    (ResultPanel,),
)
ACROSS, DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


class Workspace(QMainWindow):
    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setDockOptions(self.DockOption.AllowNestedDocks | self.DockOption.AllowTabbedDocks)
        self.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.South)
        self.setContentsMargins(6, 0, 6, 0)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.docks = {kinds[-1].title: Dock(hub, kinds) for kinds in PANELS}

    @property
    def layout_state(self) -> bytes:
        return bytes(self.saveState().data())

    def dock_actions(self) -> list[QAction]:
        """For the View menu: each brings up a dock and puts the keyboard there."""
        actions = []
        for number, (title, dock) in enumerate(self.docks.items(), 1):
            action = QAction(title, self)
            action.setShortcut(f"Ctrl+{number}")
            action.triggered.connect(dock.bring_up)
            actions.append(action)
        return actions

    def show_costs(self) -> None:
        dock = self.docks[RulePanel.title]
        dock.bring_up()
        assert isinstance(dock.panel, RulePanel)
        dock.panel.pages.setCurrentIndex(0)

    def show_errors(self) -> None:
        dock = self.docks[RowsPanel.title]
        dock.bring_up()
        assert isinstance(dock.panel, RowsPanel)
        dock.panel.filter.choose("held-out")

    def restore_layout(self, state: bytes) -> None:
        self.reset_layout()
        if state and self.restoreState(QByteArray(state)) and all(dock.isHidden() for dock in self.docks.values()):
            self.reset_layout()

    def reset_layout(self) -> None:
        docks: list[QDockWidget] = list(self.docks.values())
        data, projection, regions, threshold, convergence, compare, rows, rule, result = docks
        for dock in docks:
            self.removeDockWidget(dock)
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, data)
        for first, second, way in (
            (data, projection, ACROSS),
            (projection, regions, ACROSS),
            (regions, rule, ACROSS),
            (projection, threshold, DOWN),
            (regions, convergence, DOWN),
            (rule, result, DOWN),
        ):
            first.show()
            self.splitDockWidget(first, second, way)
            second.show()
        for dock in (compare, rows):
            self.tabifyDockWidget(convergence, dock)
            dock.show()
        convergence.raise_()
        width, height = self.width(), self.height()
        left, right = int(max(0.15 * width, 244)), int(max(0.2 * width, 300))
        middle = (width - left - right - 30) // 2
        self.resizeDocks([data, projection, regions, rule], [left, middle, middle, right], ACROSS)
        plots = [int(height * 0.47), int(height * 0.53)]
        form = int(min(height * 0.47, max(height * 0.36, 256)))
        self.resizeDocks(
            [projection, threshold, regions, convergence, rule, result], [*plots, *plots, form, height - form], DOWN
        )
