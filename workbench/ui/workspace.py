"""The docks and their layout."""

from __future__ import annotations

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget

from workbench.ui.dock import Dock
from workbench.ui.docks.compare import ComparePanel
from workbench.ui.docks.convergence import ConvergencePanel
from workbench.ui.docks.data import DataPanel
from workbench.ui.docks.pair import PairPanel
from workbench.ui.docks.projection import ProjectionPanel
from workbench.ui.docks.regions import RegionsPanel
from workbench.ui.docks.regression import CoefficientsPanel, CurvePanel, FittedPanel, ResidualsPanel
from workbench.ui.docks.result import ResultPanel
from workbench.ui.docks.rows import RowsPanel
from workbench.ui.docks.rule import RulePanel
from workbench.ui.docks.threshold import ThresholdPanel
from workbench.ui.hub import Hub
from workbench.ui.panel import Panel
from workbench.ui.widgets import tip

PANELS: tuple[tuple[type[Panel], ...], ...] = (
    (DataPanel,),
    (CurvePanel, FittedPanel, ProjectionPanel),
    (CoefficientsPanel, PairPanel, RegionsPanel),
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
        self._session, self._aimless = hub.session, False
        self._stood_in = False  # whether Rows was put in front of Convergence
        hub.changed.connect(self._show_rows_while_aimless)

    @property
    def layout_state(self) -> bytes:
        return bytes(self.saveState().data())

    def dock_actions(self) -> list[QAction]:
        """For the View menu: each brings up a dock and puts the keyboard there."""
        actions = []
        for number, (title, dock) in enumerate(self.docks.items(), 1):
            action = QAction(title, self)
            action.setShortcut(f"Ctrl+{number}")
            action.setToolTip(tip(f"Show the {title} dock, and put the keyboard there."))
            action.triggered.connect(dock.bring_up)
            actions.append(action)
        return actions

    def show_costs(self) -> None:
        dock = self.docks[RulePanel.title]
        dock.bring_up()
        assert isinstance(dock.panel, RulePanel)
        dock.panel.ask_for_cost()

    def show_errors(self) -> None:
        dock = self.docks[RowsPanel.title]
        dock.bring_up()
        assert isinstance(dock.panel, RowsPanel)
        dock.panel.filter.choose("held-out")

    def _show_rows_while_aimless(self) -> None:
        """Put Rows in front of Convergence while there is no label, since the table helps to choose one."""
        aimless = PairPanel.suits(self._session.snapshot)
        if self._session.snapshot.problem is None or aimless == self._aimless:
            return
        convergence, rows = self.docks[ConvergencePanel.title], self.docks[RowsPanel.title]
        stands_in = aimless and convergence.in_front and rows in self.tabifiedDockWidgets(convergence)
        if stands_in:
            rows.raise_()
        elif self._stood_in and rows.in_front:
            convergence.raise_()
        self._aimless, self._stood_in = aimless, stands_in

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
