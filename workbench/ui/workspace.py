"""The docks and their layouts: the usual one, and those led by Measurements or by Waveforms for such data."""

from __future__ import annotations

from enum import IntEnum

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget

from workbench.analysis.spec_limits import limited
from workbench.ui.dock import Dock
from workbench.ui.docks.checklist import ChecklistPanel
from workbench.ui.docks.compare import ComparePanel
from workbench.ui.docks.convergence import ConvergencePanel
from workbench.ui.docks.data import DataPanel
from workbench.ui.docks.measurements import MeasurementsPanel
from workbench.ui.docks.pair import PairPanel
from workbench.ui.docks.projection import ProjectionPanel
from workbench.ui.docks.regions import RegionsPanel
from workbench.ui.docks.regression import CoefficientsPanel, CurvePanel, FittedPanel, ResidualsPanel
from workbench.ui.docks.result import ResultPanel
from workbench.ui.docks.rows import RowsPanel
from workbench.ui.docks.rule import RulePanel
from workbench.ui.docks.threshold import ThresholdPanel
from workbench.ui.docks.waveforms import WaveformsPanel, curves_in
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
    (MeasurementsPanel,),
)
ACROSS, DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


class Layout(IntEnum):
    """A saved state has this number as its version."""

    USUAL = 0
    LIMITS = 1
    WAVEFORMS = 2


class Workspace(QMainWindow):
    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setDockOptions(self.DockOption.AllowNestedDocks | self.DockOption.AllowTabbedDocks)
        self.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.South)
        self.setContentsMargins(6, 0, 6, 0)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.docks = {kinds[-1].title: Dock(hub, kinds) for kinds in PANELS}
        self.checklist = Dock(hub, (ChecklistPanel,))  # there only while the rule is a checklist
        self.checklist.setParent(self)
        self.checklist.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetMovable)
        self.waveforms = Dock(hub, (WaveformsPanel,))  # there only in its own layout
        self.waveforms.setParent(self)
        self.waveforms.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetMovable)
        self._session, self._aimless = hub.session, False
        self._stood_in = False  # whether Rows was put in front of Convergence
        self._layout = Layout.USUAL
        self._others: dict[Layout, bytes] = {}  # as the user left them
        self._told = hub.told
        hub.changed.connect(self._choose_layout)
        hub.changed.connect(self._show_rows_while_aimless)
        hub.measurement_chosen.connect(self.show_measurement)
        hub.changed.connect(self._offer_checklist)

    @property
    def layout_state(self) -> bytes:
        return bytes(self.saveState(self._layout).data())

    @property
    def all_docks(self) -> list[Dock]:
        return [*self.docks.values(), *([self.waveforms] if self._layout == Layout.WAVEFORMS else [])]

    def dock_actions(self) -> list[QAction]:
        """For the View menu: each brings up a dock and puts the keyboard there."""
        actions = []
        for number, (title, dock) in enumerate(self.docks.items(), 1):
            action = QAction(title, self)
            action.setShortcut(f"Ctrl+{number % 10}")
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

    def show_measurement(self, name: str) -> None:
        dock, problem = self.docks[ThresholdPanel.title], self._session.snapshot.measured.problem
        if problem and name not in problem.sample.features:
            self._told.emit(f"{name} is not a feature of the rule, so Threshold cannot show it.")
        elif isinstance(dock.panel, ThresholdPanel):
            dock.show()
            dock.raise_()
            dock.panel.show_feature(name)

    def _choose_layout(self) -> None:
        """Switch to the layout that suits the data, and keep the others for when they are wanted again."""
        snapshot = self._session.snapshot
        if snapshot.problem is None:
            return
        wanted = Layout.LIMITS if limited(snapshot.problem.dataset) else Layout.USUAL
        if (wanted := Layout.WAVEFORMS if curves_in(snapshot) else wanted) == self._layout:
            return
        state, self._others[self._layout] = self._others.get(wanted), self.layout_state
        self._layout, typing = wanted, self.docks[MeasurementsPanel.title].in_front
        closed = [dock for title, dock in self.docks.items() if dock.isHidden()]
        if not (state and self.restoreState(QByteArray(state), wanted)):
            self.reset_layout()
            for dock in closed:
                dock.hide()
        self.waveforms.setVisible(wanted == Layout.WAVEFORMS)
        if typing and wanted == Layout.LIMITS:
            self.docks[MeasurementsPanel.title].raise_()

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

    def _offer_checklist(self) -> None:
        snapshot, dock = self._session.snapshot, self.checklist
        wanted = ChecklistPanel.has_lines(snapshot)
        if wanted and dock.isHidden():
            hosts = [self.docks[kind.title] for kind in (ProjectionPanel, ConvergencePanel, ResultPanel)]
            if host := next((each for each in hosts if not each.isHidden()), None):
                self.tabifyDockWidget(host, dock)
            dock.show()
            dock.raise_()
        elif not wanted and not snapshot.busy:
            dock.hide()

    def restore_layout(self, state: bytes) -> None:
        """From a `layout_state` of any layout. Anything else gives the default."""
        self._layout, self._others = Layout.USUAL, {}
        self.reset_layout()
        for layout in Layout:
            if state and self.restoreState(QByteArray(state), layout):
                self._layout = layout
        measurements = self.docks[MeasurementsPanel.title]
        if state and measurements.objectName().encode("utf-16-be") not in state:  # saved before there was such a dock
            self.tabifyDockWidget(self.docks[ConvergencePanel.title], measurements)
            self.docks[ConvergencePanel.title].raise_()
        if all(dock.isHidden() for dock in self.docks.values()):
            self.reset_layout()
        self._choose_layout()
        self.checklist.hide()
        self._offer_checklist()

    def reset_layout(self) -> None:
        docks: list[QDockWidget] = list(self.docks.values())
        data, projection, regions, threshold, convergence, compare, rows, rule, result, measurements = docks
        for dock in (*docks, self.checklist, self.waveforms):
            self.removeDockWidget(dock)
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, data)
        # Waveforms or Measurements needs the width of two plots, which then stand behind others.
        if self._layout == Layout.WAVEFORMS:
            splits = [(data, self.waveforms, ACROSS), (self.waveforms, rule, ACROSS)]
            splits += [(self.waveforms, projection, DOWN), (projection, rows, ACROSS)]
            tabs = {projection: [regions, threshold], rows: [measurements, compare, convergence]}
        elif self._layout == Layout.LIMITS:
            splits = [(data, measurements, ACROSS), (measurements, rule, ACROSS), (measurements, threshold, DOWN)]
            splits.append((threshold, convergence, ACROSS))
            tabs = {measurements: [projection, regions], convergence: [compare, rows]}
        else:
            splits = [(data, projection, ACROSS), (projection, regions, ACROSS), (regions, rule, ACROSS)]
            splits += [(projection, threshold, DOWN), (regions, convergence, DOWN)]
            tabs = {convergence: [compare, rows, measurements]}
        for first, second, way in (*splits, (rule, result, DOWN)):
            first.show()
            self.splitDockWidget(first, second, way)
            second.show()
        for front, others in tabs.items():
            for dock in others:
                self.tabifyDockWidget(front, dock)
                dock.show()
            front.raise_()
        if self._layout == Layout.LIMITS:  # beside a test's histogram, its rows say more than a fit's steps
            rows.raise_()
        self.checklist.hide()
        self._offer_checklist()
        width, height = self.width(), self.height()
        left, right = int(max(0.15 * width, 244)), int(max(0.2 * width, 300))
        middle = (width - left - right - 30) // 2
        form = int(min(height * 0.47, max(height * 0.36, 256)))
        widths, heights = {data: left, rule: right}, {rule: form, result: height - form}
        if self._layout == Layout.WAVEFORMS:
            widths |= {self.waveforms: 2 * middle + 6, projection: middle, rows: middle}
            heights |= dict.fromkeys((self.waveforms, projection), height // 2)
        elif self._layout == Layout.LIMITS:
            widths |= {measurements: 2 * middle + 6, threshold: middle, convergence: middle}
            heights |= {measurements: int(height * 0.52), threshold: int(height * 0.48)}
        else:
            widths |= {projection: middle, regions: middle}
            heights |= dict.fromkeys((projection, regions), int(height * 0.47))
            heights |= dict.fromkeys((threshold, convergence), int(height * 0.53))
        for sizes, way in ((widths, ACROSS), (heights, DOWN)):
            self.resizeDocks(list(sizes), list(sizes.values()), way)
