"""Checklist: the rule's lines as a table, with what each one catches and costs. Limits can be typed over."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QLocale, Qt
from PySide6.QtGui import QColor, QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QHeaderView, QTableWidget, QTableWidgetItem

from algorithms.base.errors import InputError
from algorithms.base.phrases import opening, spoken
from algorithms.checklist.lines import WrittenLine
from algorithms.rules.rule import Rule
from workbench.analysis import checklists
from workbench.analysis.checklists import LineFigures, checklist_of, line_figures, lines_in
from workbench.analysis.outcome import Outcome
from workbench.export.checklists import joint, limit_numbers, line_in_words, scale_of, subject
from workbench.state.snapshot import Snapshot
from workbench.state.views.checklist import AS_IT_IS, OUTDATED, Spot, spots, spreadsheet_text, with_bounds, with_typed
from workbench.ui import theme
from workbench.ui.hub import Hub
from workbench.ui.panel import Panel
from workbench.ui.plain_text import one_line, tip
from workbench.ui.widgets import ElidedLabel, button, column, controls, enable

LIMIT_HELP = "The line holds {} this value. Type another, or clear the cell. Its line in Threshold can be dragged too."
COLUMNS = (
    ("If", "The first line that holds gives the class."),
    ("below", LIMIT_HELP.format("below")),
    ("above", LIMIT_HELP.format("above")),
    ("Caught", "Of all rows, held out or not, those of its own class that this line takes after the lines above it."),
    ("False", "False alarms: of all rows, those of other classes that this line takes."),
    ("Saves", "By how much the rule's cost would rise without this line."),
)
LONGEST_HEADING = 16  # letters
NAME, LOWER, UPPER, CAUGHT, FALSE, SAVES = range(len(COLUMNS))


class ChecklistPanel(Panel):
    title = "Checklist"

    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self.table = QTableWidget(0, len(COLUMNS))
        self.caption = ElidedLabel(role="muted")
        self.drop = button("Drop", "Drop the selected line, or its condition (Delete).", self._drop, "quiet")
        self.copy = button("Copy", "Copy the table, to paste into a spreadsheet (Ctrl+C).", self._copy, "quiet")
        self.search = button("Search again", "Forget the changes, and search for lines.", self._search, "quiet")
        self._rule: Rule | None = None
        self._lines: list[WrittenLine] = []
        self._figures: list[LineFigures] = []
        self._set_up_table()
        for key, control in ((QKeySequence.StandardKey.Delete, self.drop), (QKeySequence.StandardKey.Copy, self.copy)):
            QShortcut(key, self.table, control.click, context=Qt.ShortcutContext.WidgetShortcut)
        self.setLayout(column(self.table, controls(self.caption, self.search, self.drop, self.copy), spacing=2))

    @classmethod
    def absence(cls, snapshot: Snapshot) -> str:
        return "" if checklist_of(snapshot.classifier) else "This is for a checklist. Choose that method in Rule."

    def watched(self, snapshot: Snapshot) -> tuple[object, ...]:
        return snapshot.outcome, snapshot.phase

    def present(self, snapshot: Snapshot) -> None:
        outcome, rule = snapshot.outcome, snapshot.classifier
        if outcome is None or rule is None or self.absence(snapshot):
            self.session.jobs.drop(self)
            self._rule = None
            self._enable()
            return
        self._enable()
        self.session.jobs.start(
            self,
            lambda monitor: line_figures(outcome.problem, rule, monitor),
            lambda figures: self._show(outcome, rule, figures),
            queue=True,
        )

    def _set_up_table(self) -> None:
        table, header = self.table, self.table.horizontalHeader()
        table.setAccessibleName("The lines of the checklist")
        for place, (title, help) in enumerate(COLUMNS):
            table.setHorizontalHeaderItem(place, heading := QTableWidgetItem(title))
            heading.setToolTip(tip(help))
            heading.setTextAlignment(_alignment(place))
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        header.setSectionsClickable(False)
        table.verticalHeader().hide()
        table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.sectionResized.connect(table.resizeRowsToContents)  # long names wrap
        table.setSelectionMode(table.SelectionMode.SingleSelection)
        table.setObjectName("checklist")
        table.setShowGrid(False)
        table.setTabKeyNavigation(False)
        table.itemChanged.connect(self._typed)
        table.itemSelectionChanged.connect(self._selected)

    def _show(self, outcome: Outcome, rule: Rule, figures: list[LineFigures]) -> None:
        self._rule, self._lines, self._figures = rule, lines_in(rule), figures
        names = spoken(rule.class_names, outcome.problem.label_name)
        verdicts = {names[line.verdict] for line in self._lines}
        self.table.blockSignals(True)
        self.table.setRowCount(len(spots(self._lines)))
        for row, spot in enumerate(spots(self._lines)):
            self._fill(row, spot, rule, named=len(verdicts) > 1, editable=not outcome.fitted.applied)
        self.table.blockSignals(False)
        lead = f"{opening(one_line(min(verdicts), 30))} if"
        is_headed = len(verdicts) == 1 and len(lead) <= LONGEST_HEADING
        if heading := self.table.horizontalHeaderItem(NAME):
            heading.setText(lead if is_headed else "The first that holds" if len(verdicts) > 1 else "If")
        for place in (CAUGHT, FALSE, SAVES):
            self.table.setColumnHidden(place, not figures)
        model = checklist_of(rule)
        rest = f"Otherwise {names[model.otherwise]}." if model else ""
        if model and len(verdicts) == 1 and not is_headed:
            rest = f"{lead} any holds, else {rule.class_names[model.otherwise]}."
        self.caption.setText(rest)
        self._enable()

    def _fill(self, row: int, spot: Spot, rule: Rule, *, named: bool, editable: bool) -> None:
        line, colours = self._lines[spot.line], theme.current()
        bounds, verdict = line.bounds[spot.part], rule.class_names[line.verdict]
        lead = f"{joint(line)} " if spot.part else f"{one_line(verdict, 14)} if " * named
        unit = scale_of(bounds).unit
        name = lead + one_line(subject(bounds), 90) + f" ({unit})" * bool(unit)
        texts, help = [name, *limit_numbers(bounds), "", "", ""], ""
        if self._figures and not spot.part:
            caught, false, _, saves = figures = self._figures[spot.line].texts(rule)
            texts[CAUGHT:] = caught, false, saves
            help = "".join(f"\n{name}: {text}" for name, text in zip(checklists.headings(rule), figures, strict=True))
        for place, text in enumerate(texts):
            item = QTableWidgetItem(text)
            item.setTextAlignment(_alignment(place))
            item.setToolTip(tip(f"{verdict} if {line_in_words(line)}{help}"))
            item.setBackground(QColor(colours.raised if spot.line % 2 else colours.surface))
            if place in (LOWER, UPPER) and editable and not bounds.category:
                item.setForeground(QColor(colours.accent))
            else:
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
            self.table.setItem(row, place, item)

    @property
    def _spot(self) -> Spot | None:
        rows = [index.row() for index in self.table.selectedIndexes()]
        return spots(self._lines)[rows[0]] if rows else None

    def _enable(self) -> None:
        entry, spot = self.snapshot.entry, self._spot
        obstacle = "" if spot else "Select a line first."
        if spot == (0, 0) and len(self._lines) == 1:
            obstacle = "A checklist needs at least one line."
        enable(self.drop, AS_IT_IS if entry and entry.applied else obstacle)
        enable(self.copy, "" if self._rule else "There is no checklist.")
        self.search.setVisible(checklists.is_by_hand(self.snapshot.settings) and not (entry and entry.applied))

    def _selected(self) -> None:
        self._enable()
        if spot := self._spot:
            is_text = self._lines[spot.line].bounds[spot.part].category  # it has no limit to draw
            self.hub.limit_chosen.emit(Spot(spot.line, 0) if is_text else spot)

    def _typed(self, item: QTableWidgetItem) -> None:
        spot, is_upper, typed = spots(self._lines)[item.row()], item.column() == UPPER, item.text()
        bounds = self._lines[spot.line].bounds[spot.part]
        self.table.blockSignals(True)
        item.setText(limit_numbers(bounds)[is_upper])  # what stays if the entry is refused
        self.table.blockSignals(False)
        self._change("Change limit", lambda: with_bounds(self._lines, spot, with_typed(bounds, is_upper, typed)))

    def _drop(self) -> None:
        lines = self._lines
        if (spot := self._spot) and spot.part:
            self._change("Drop condition", lambda: with_bounds(lines, spot, None))
        elif spot:
            self._change("Drop line", lambda: lines[: spot.line] + lines[spot.line + 1 :])

    def _change(self, name: str, changed: Callable[[], list[WrittenLine]]) -> None:
        snapshot = self.snapshot
        if self._rule and not snapshot.stands_by(self._rule):  # its lines would take back the last change
            self.session.refuse(OUTDATED)
        elif self._rule and snapshot.problem:
            try:
                settings = checklists.with_lines(snapshot.settings, snapshot.problem, self._rule, changed())
            except InputError as error:
                self.session.refuse(str(error))
            else:
                self.session.configure(name, settings)

    def _search(self) -> None:
        self.session.configure("Search for lines", checklists.searching_again(self.snapshot.settings))

    def _copy(self) -> None:
        if self._rule:
            text = spreadsheet_text(self._rule, self._lines, self._figures, QLocale.system().decimalPoint())
            QApplication.clipboard().setText(text)
            self.hub.told.emit("Copied the checklist. Paste it into a spreadsheet.")


def _alignment(place: int) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignLeft if place == NAME else Qt.AlignmentFlag.AlignRight
    return side | Qt.AlignmentFlag.AlignVCenter
