"""The formula editor."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from algorithms.base.errors import InputError
from algorithms.expressions.formulas import FUNCTIONS
from algorithms.expressions.spelling import typed
from algorithms.expressions.syntax import FormulaError, head_of
from workbench.data.edits import Edits
from workbench.data.formula_edits import formulas_by_name, with_formula, without_formula
from workbench.state.views.formula import FormulaPreview, preview_of
from workbench.state.views.spread import Spread
from workbench.ui import theme
from workbench.ui.dialogs.base import Dialog, card
from workbench.ui.dialogs.formula_field import HELP, FormulaField
from workbench.ui.hub import Hub
from workbench.ui.plain_text import one_line
from workbench.ui.plots.plot import Plot
from workbench.ui.rich_text import RichText, table
from workbench.ui.widgets import MARGIN, Choice, ElidedLabel, column, explained, push_button, row

PAUSE = 0.15  # s without a keystroke, before the preview is worked out
MOST_LISTED = 2_000


class FormulaDialog(Dialog):
    """Adds a formula, or changes or removes the one of this `name`."""

    def __init__(self, hub: Hub, parent: QWidget | None = None, name: str | None = None) -> None:
        super().__init__(hub, parent, "Formula", "Add", "Make this column, and fit again (Enter).")
        entry = hub.session.snapshot.entry
        assert entry is not None
        self._entry_opened, self._formulas = entry, formulas_by_name(entry.edits)
        self.which = Choice("The formula to write.", [(None, "New formula"), *((own, own) for own in self._formulas)])
        self.field = FormulaField()
        self.parts = explained(QListWidget(), "The columns and functions. A double click puts one into the formula.")
        self.heading, self.meaning = ElidedLabel(role="heading"), ElidedLabel(role="muted")
        self.remarks = ElidedLabel(role="muted")
        self.rows, self.plot = RichText("The first rows, with the result."), Plot("Histogram")
        self.remove = push_button("Remove", "Remove this formula and its column.", self._remove)
        self._lay_out()
        self.which.show_value(name)
        self.which.chosen.connect(self._open)
        self.field.textChanged.connect(lambda: self._check(self._show, PAUSE))
        self.parts.itemDoubleClicked.connect(lambda item: self.field.insert(item.data(Qt.ItemDataRole.UserRole)))
        self._open(name)

    def confirm(self) -> None:
        name = "Change formula" if self.which.value else "Add formula"
        self._check(lambda edits, _: self.submit(name, self._entry_opened, edits), 0)

    def _lay_out(self) -> None:
        self.parts.setFixedWidth(210)
        self.parts.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.which.setVisible(bool(self._formulas))
        shown = row(self.rows, self.plot)
        shown.setStretch(0, 1)
        shown.setStretch(1, 1)
        preview = card(self.heading, self.meaning, shown, self.remarks, margin=8)
        top = row(self.which, ElidedLabel(HELP, "muted"), spacing=10)
        self.fault.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.fault.setAlignment(Qt.AlignmentFlag.AlignTop)
        policy = self.fault.sizePolicy()
        policy.setRetainSizeWhenHidden(True)  # nothing may jump while the user types
        self.fault.setSizePolicy(policy)
        middle, foot = row(card(self.parts), preview, spacing=8), row(self.remove, None, self.buttons)
        middle.setStretch(1, 1)
        whole = column(top, self.field, self.fault, middle, foot, margin=MARGIN, spacing=8)
        whole.setStretch(3, 1)
        self.setLayout(whole)
        self.resize(940, 520)

    def _open(self, name: str | None) -> None:
        made, entry = list(self._formulas), self._entry_opened
        numeric = [each.name for each in entry.raw.columns if each.numeric]
        self.field.names = [*made[: made.index(name) if name else None], *numeric]
        self.parts.clear()
        offers = [(each, typed(each)) for each in self.field.names[:MOST_LISTED]]
        for title, text in [*offers, *((f"{each}(…)", f"{each}(") for each in FUNCTIONS)]:
            QListWidgetItem(one_line(title), self.parts).setData(Qt.ItemDataRole.UserRole, text)
        self.ok.setText("Change" if name else "Add")
        self.remove.setVisible(name is not None)
        self._clear()
        self.field.setPlainText(self._formulas.get(name or "", ""))
        self.field.moveCursor(QTextCursor.MoveOperation.End)
        self.field.setFocus()

    def _check(self, then: Callable[[Edits, FormulaPreview], None], delay: float) -> None:
        text, entry, old_name = self.field.toPlainText(), self._entry_opened, self.which.value
        if delay and "=" not in text:  # the name is still being typed
            self.drop("preview")
            self._clear()
            return

        def work(_: object) -> tuple[Edits, FormulaPreview]:
            edits = with_formula(entry.edits, entry.raw, text.rstrip().replace("\n", " "), old_name)
            return edits, preview_of(entry.raw, edits, head_of(text).name)

        self.start("preview", work, lambda found: then(*found), failed=self._show_fault, delay=delay)

    def _clear(self) -> None:
        self.complain("")
        self.field.underline(None)
        for part in (self.heading, self.meaning, self.remarks):
            part.setText("")
        self.rows.show_html("")
        self.plot.show_message("The result appears here as you type.")

    def _show_fault(self, error: InputError) -> None:
        self._clear()
        if not isinstance(error, FormulaError):
            self.complain(str(error))
        elif error.text.split() == self.field.toPlainText().split():
            self.complain(error.reason)
            self.field.underline((error.start, error.end))
        else:
            self.complain(f"In {one_line(error.text)}: {error.reason}")

    def _show(self, _: Edits, preview: FormulaPreview) -> None:
        self._clear()
        self.heading.setText(preview.heading)
        self.meaning.setText(preview.meaning)
        self.remarks.setText(preview.remarks)
        self.rows.show_html(table(preview.table, left=()))
        if preview.spread:
            self._draw(preview.spread)
        else:
            self.plot.show_message("No row has a value.")

    def _draw(self, spread: Spread) -> None:
        self.plot.begin(spread.ruler, spread.count_ruler)
        self.plot.bars(spread.outline(spread.edges[0], spread.edges[-1]), theme.current().colour(0))

    def _remove(self) -> None:
        try:
            edits = without_formula(self._entry_opened.edits, self._entry_opened.raw, self.which.value)
        except InputError as error:
            self.complain(str(error))
        else:
            self.submit("Remove formula", self._entry_opened, edits)
