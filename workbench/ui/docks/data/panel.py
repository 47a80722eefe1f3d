"""The data sets, and the active one's table steps, columns and classes."""

from __future__ import annotations

from workbench.data.dataset import Role
from workbench.data.derived import columns_used
from workbench.state.snapshot import Phase, Snapshot
from workbench.state.views.columns import ORDERS
from workbench.ui import theme
from workbench.ui.docks.data.classes import ClassList
from workbench.ui.docks.data.columns import GAP_MARK, ColumnList
from workbench.ui.docks.data.sets import SetList
from workbench.ui.docks.data.steps import StepList
from workbench.ui.hub import Hub
from workbench.ui.panel import Panel
from workbench.ui.widgets import Choice, ElidedLabel, column, controls, explained, label, search_field


class DataPanel(Panel):
    title = "Data"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.sets, self.columns, self.classes = SetList(hub), ColumnList(hub), ClassList(self.session)
        self.steps = StepList(hub)
        self._classes_heading = ElidedLabel(role="heading")
        self.in_rule = label(role="muted")
        self.counted = explained(label(role="muted"), "Every run that the analysis uses counts here, retests too.")
        self.search = search_field("Part of a column's name or unit.")
        self.order = Choice("How to sort the columns. By role, those in the rule come first.", list(ORDERS.items()))
        self.order.keep_whole()
        for signal in (self.search.textChanged, self.order.chosen):
            signal.connect(lambda: self.columns.narrow(self.search.text(), self.order.value))
        self.legend = explained(
            label(f"{GAP_MARK} has gaps", "gaps"), "Some rows lack this reading. Hover for how many."
        )
        self._spare = frozenset[str]()
        self._listed: tuple[object, ...] = ()
        self._layout = layout = column(
            self.sets,
            self.steps,
            controls(label("Columns", "heading"), None, self.in_rule),
            controls(self.search, self.order),
            self.columns,
            controls(None, self.legend),
            controls(self._classes_heading, self.counted),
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
        self.steps.show_entry(snapshot.entry)
        problem = snapshot.problem
        if problem is None and snapshot.busy:
            return
        if snapshot.phase != Phase.FITTING or self._listed[:1] != (problem,):  # a refit must not make the list blink
            self._note_spare(snapshot)
        if self._listed == (problem, self._spare, theme.current()):
            return
        self._listed = problem, self._spare, theme.current()
        self.classes.show_problem(problem)
        context = problem.class_context if problem else ""
        self._classes_heading.setText(f"Classes of {context}" if context else "Classes")
        for part in (self._classes_heading, self.classes):
            part.setVisible(bool(problem and problem.label))
        self.counted.setText(f"in {len(problem.sample):,} runs" if problem else "")
        self.counted.setVisible(bool(problem and problem.label and problem.sample.parts is not None))
        if snapshot.entry:
            self.columns.show_dataset(problem.dataset if problem else snapshot.entry.raw, self._spare)
        self.legend.setVisible(self.columns.has_gaps)
        for listing in (self.columns, self.classes):  # the two share the room by their lengths
            self._layout.setStretchFactor(listing, min(len(listing.lines), 20) + 1)

    def _note_spare(self, snapshot: Snapshot) -> None:
        outcome = None if snapshot.phase == Phase.FITTING else snapshot.outcome
        offered = {column.title for column in outcome.problem.dataset.having(Role.feature)} if outcome else set()
        used = columns_used(outcome.problem.dataset, outcome.rule.model_mapping) if outcome else set()
        self._spare = frozenset(offered - used)
        self.in_rule.setText(f"{len(used):,} of {len(offered | used):,} in the rule" * bool(self._spare))
