"""The docks, arranged to suit the data in hand unless the user has arranged them otherwise."""

from __future__ import annotations

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QTabWidget

from workbench.state.snapshot import Phase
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
from workbench.ui.docks.run_chart import RunChartPanel
from workbench.ui.docks.threshold import ThresholdPanel
from workbench.ui.docks.waveforms import WaveformsPanel
from workbench.ui.hub import Hub
from workbench.ui.layouts import PLANS, Layout, fronts_for, layout_for
from workbench.ui.panel import Panel
from workbench.ui.widgets import enable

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
GUESTS: tuple[type[Panel], ...] = (ChecklistPanel, WaveformsPanel, RunChartPanel)  # there unless they have an `absence`
ACROSS, DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
LEAST_DATA, LEAST_RESULT, LEAST_RULE = 236, 330, 212  # pixels: two widths and a height


class Workspace(QMainWindow):
    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setDockOptions(self.DockOption.AllowNestedDocks | self.DockOption.AllowTabbedDocks)
        self.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.South)
        self.setContentsMargins(6, 0, 6, 0)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.docks = {kinds[-1].title: Dock(hub, kinds) for kinds in PANELS}
        self.guests = {kind.title: Dock(hub, (kind,)) for kind in GUESTS}
        self._every = self.docks | self.guests
        self.dock_actions = {
            name: self._action_for(dock, number) for number, (name, dock) in enumerate(self._every.items(), 1)
        }
        self._session, self._told = hub.session, hub.told
        self._layout = Layout.USUAL
        self._others: dict[Layout, bytes] = {}  # as the user left them
        self._here: set[str] = set()  # the guests
        self._fronts: tuple[str, ...] = ()  # as last chosen for the user; empty before the first data set
        self._fronts_of: int | None = None  # the data set that they were chosen for
        hub.changed.connect(self._follow)
        hub.measurement_chosen.connect(self.show_measurement)
        hub.drift_chosen.connect(self.show_run_chart)

    @property
    def layout_state(self) -> bytes:
        return bytes(self.saveState(self._layout).data())

    @property
    def all_docks(self) -> list[Dock]:
        """Those that the data in hand can fill."""
        return [*self.docks.values(), *(dock for name, dock in self.guests.items() if name in self._here)]

    def show_rate(self) -> None:
        (dock := self.docks[DataPanel.title]).bring_up()
        assert isinstance(dock.panel, DataPanel)
        dock.panel.steps.rate.setFocus()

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

    def show_run_chart(self, name: str) -> None:
        dock = self.guests[RunChartPanel.title]
        dock.bring_up()
        assert isinstance(dock.panel, RunChartPanel)
        dock.panel.show_series(name)

    def restore_layout(self, state: bytes, *, with_fronts: bool = True) -> None:
        """From a `layout_state` of any layout. Anything else gives the default."""
        self._layout, self._others = Layout.USUAL, {}
        self._arrange()
        for layout in Layout:
            if state and self.restoreState(QByteArray(state), layout):
                self._layout = layout
                self._place_newcomers(state)
        if all(dock.isHidden() for dock in self.docks.values()):
            self._arrange()
        self._fronts = fronts_for(self._session.snapshot, self._layout) if state and with_fronts else ()
        self._admit_guests(afresh=True)
        self._follow()

    def reset_layout(self) -> None:
        self._arrange()
        self._fronts = ()
        self._admit_guests(afresh=True)
        self._choose_fronts(set())

    def _action_for(self, dock: Dock, number: int) -> QAction:
        """For the View menu: it brings up the dock, and goes by the dock's present title."""
        dock.setParent(self)
        action = QAction(dock.windowTitle(), self)
        action.setShortcut(f"Ctrl+{number % 10}" * (number <= 10))
        action.setProperty("help", "Show this dock, and put the keyboard there.")
        enable(action, "")
        action.triggered.connect(dock.bring_up)
        dock.windowTitleChanged.connect(action.setText)
        return action

    def _follow(self) -> None:
        snapshot = self._session.snapshot
        if snapshot.problem is None:
            return
        if (wanted := layout_for(snapshot)) != self._layout:
            self._switch_to(wanted)
        chosen = {dock for name, dock in self._every.items() if dock.in_front and name not in self._fronts}
        self._admit_guests()
        # A refit of the same data set must not make the docks blink.
        if snapshot.phase != Phase.FITTING or not self._fronts or self._fronts_of != snapshot.document.active_key:
            self._choose_fronts(chosen)

    def _switch_to(self, wanted: Layout) -> None:
        """Take another layout, and keep the present one for when it is wanted again."""
        state, self._others[self._layout] = self._others.get(wanted), self.layout_state
        closed = [dock for dock in self.docks.values() if dock.isHidden()]
        self._layout, self._fronts = wanted, ()
        if not (state and self.restoreState(QByteArray(state), wanted)):
            self._arrange()
            for dock in closed:
                dock.hide()
        self._admit_guests(afresh=True)

    def _admit_guests(self, *, afresh: bool = False) -> None:
        snapshot = self._session.snapshot
        for kind in GUESTS:
            name, absence = kind.title, kind.absence(snapshot)
            is_here = not absence or (name in self._here and snapshot.phase == Phase.FITTING and not afresh)
            enable(self.dock_actions[name], "" if is_here else absence)
            if afresh or is_here != (name in self._here):
                self._here = self._here | {name} if is_here else self._here - {name}
                self._show_guest(self.guests[name], is_here)

    def _show_guest(self, guest: Dock, shown: bool) -> None:
        """Show or hide a guest, and keep in front the dock that was in front of its place."""
        fronts = [dock for dock in self._every.values() if dock.in_front and dock is not guest]
        guest.setVisible(shown)
        for dock in [dock for dock in self.tabifiedDockWidgets(guest) if dock in fronts]:
            dock.raise_()

    def _choose_fronts(self, chosen: set[Dock]) -> None:
        """Bring forward what suits the data, but never over a dock that the user has `chosen`."""
        snapshot, old = self._session.snapshot, self._fronts
        self._fronts, self._fronts_of = fronts_for(snapshot, self._layout), snapshot.document.active_key
        for name in [name for name in self._fronts if name not in old]:
            if not (old and chosen.intersection(self.tabifiedDockWidgets(self._every[name]))):
                self._every[name].raise_()

    def _places(self) -> list[list[Dock]]:
        """The docks of the lead, the left and the right place."""
        plan = PLANS[self._layout]
        named = (*plan.lead, *plan.left, *plan.right, DataPanel.title, RulePanel.title, ResultPanel.title)
        lead = (*plan.lead, *(name for name in self._every if name not in named))
        return [[self._every[name] for name in place] for place in (lead, plan.left, plan.right)]

    def _place_newcomers(self, state: bytes) -> None:
        """Give a place to the docks that did not exist when the state was saved."""
        for place in self._places():
            known = [dock for dock in place if dock.objectName().encode("utf-16-be") in state]
            for dock in [dock for dock in place if known and dock not in known]:
                self.tabifyDockWidget(known[0], dock)
                known[0].raise_()

    def _arrange(self) -> None:
        data, rule, result = (self.docks[kind.title] for kind in (DataPanel, RulePanel, ResultPanel))
        places = self._places()
        lead, left, right = (place[0] for place in places)
        for dock in self._every.values():
            self.removeDockWidget(dock)
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, data)
        splits = (data, lead, ACROSS), (lead, rule, ACROSS), (lead, left, DOWN), (left, right, ACROSS)
        for first, second, way in (*splits, (rule, result, DOWN)):
            first.show()
            self.splitDockWidget(first, second, way)
            second.show()
        for front, *others in places:
            for dock in others:
                self.tabifyDockWidget(front, dock)
                dock.setVisible(dock.objectName() not in self.guests)
            front.raise_()
        width, height = self.width(), self.height()
        sides = {data: int(max(0.15 * width, LEAST_DATA)), rule: int(max(0.22 * width, LEAST_RESULT))}
        middle = width - sum(sides.values()) - 24
        form, above = int(max(0.29 * height, LEAST_RULE)), int(PLANS[self._layout].lead_share * height)
        widths = sides | {lead: middle, left: int(0.48 * middle), right: int(0.52 * middle) - 6}
        heights = {rule: form, result: height - form, lead: above, left: height - above}
        for sizes, way in ((widths, ACROSS), (heights, DOWN)):
            self.resizeDocks(list(sizes), list(sizes.values()), way)
