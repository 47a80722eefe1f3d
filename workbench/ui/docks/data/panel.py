from __future__ import annotations

from workbench.state.problem import Problem
from workbench.state.snapshot import Snapshot
from workbench.ui import theme
from workbench.ui.docks.data.classes import ClassList
from workbench.ui.docks.data.columns import ColumnList
from workbench.ui.docks.data.sets import SetList
from workbench.ui.hub import Hub
from workbench.ui.panel import Panel
from workbench.ui.widgets import column, controls, label


class DataPanel(Panel):
    title = "Data"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.sets, self.columns, self.classes = SetList(hub), ColumnList(hub), ClassList(self.session)
        self._classes_heading = label("Classes", "heading")
        self._listed: tuple[Problem | None, theme.Theme] | None = None
        self._layout = layout = column(
            self.sets,
            controls(label("Columns", "heading")),
            self.columns,
            controls(self._classes_heading),
            self.classes,
            spacing=2,
        )
        layout.setContentsMargins(2, 0, 2, 4)
        self.setLayout(layout)
        self.setMinimumWidth(190)

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return snapshot.document, snapshot.problem, snapshot.phase

    def present(self, snapshot: Snapshot) -> None:
        self.sets.show_document(snapshot.document)
        problem = snapshot.problem
        if self._listed == (problem, theme.current()) or (problem is None and snapshot.busy):
            return
        self._listed = problem, theme.current()
        self.classes.show_problem(problem)
        for part in (self._classes_heading, self.classes):
            part.setVisible(bool(problem and problem.label))
        if snapshot.entry:
            self.columns.show_dataset(problem.dataset if problem else snapshot.entry.raw)
        for listing in (self.columns, self.classes):  # the two share the room by their lengths
            self._layout.setStretchFactor(listing, min(len(listing.lines), 30) + 1)
