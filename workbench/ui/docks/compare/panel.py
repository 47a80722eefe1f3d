"""The choice among the views. Each is made when it is first wanted."""

from __future__ import annotations

from PySide6.QtWidgets import QStackedWidget

from workbench.state.snapshot import Snapshot
from workbench.ui.docks.compare.curves import CalibrationView, CostView, RejectView, RocView
from workbench.ui.docks.compare.measurements import SelectionView
from workbench.ui.docks.compare.methods import MethodsView, SimplicityView, SweepView
from workbench.ui.docks.compare.view import CompareView
from workbench.ui.hub import Hub
from workbench.ui.panel import Panel
from workbench.ui.widgets import Choice, column, controls, enable, explained

VIEWS: tuple[type[CompareView], ...] = (
    MethodsView, SimplicityView, RocView, CostView, RejectView, CalibrationView, SweepView, SelectionView,
)  # fmt: skip


class ComparePanel(Panel):
    title = "Compare"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.views = Choice("What to compare.")
        self.views.chosen.connect(self.present_again)
        self._made: dict[type[CompareView], CompareView] = {}
        self._stack = QStackedWidget()
        self._bar = controls(self.views)
        self.setLayout(column(self._bar, self._stack, spacing=0))

    @property
    def view(self) -> CompareView:
        """The one on show."""
        kind: type[CompareView] = self.views.value
        if kind not in self._made:
            self._made[kind] = made = kind(self.hub)
            self._bar.addWidget(made.controls, 1)
            self._stack.addWidget(made)
        return self._made[kind]

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return (snapshot.problem,)

    def present(self, snapshot: Snapshot) -> None:
        if snapshot.problem or not self.views.count():
            self.views.offer([(kind, kind.title) for kind in VIEWS if kind.suits(snapshot)])
        view, numeric = self.view, self.views.count() < len(VIEWS)
        explained(self.views, f"What to compare.\n{view.title}: {view.help}")
        enable(self.views, "The other views need classes, and these rows have a numeric target." * numeric)
        for each in self._made.values():
            each.controls.setVisible(each is view)
        self._stack.setCurrentWidget(view)
