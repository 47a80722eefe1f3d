"""Asking how common each class really is, where the row counts cannot tell."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLayout, QLineEdit, QWidget

from algorithms.base.errors import InputError
from algorithms.base.phrases import counted
from workbench.analysis.problem import Problem
from workbench.state.views.rates import completed, rate_of, rate_text
from workbench.ui.class_label import ClassLabel
from workbench.ui.dialogs.base import Dialog, Words
from workbench.ui.hub import Hub
from workbench.ui.plain_text import one_line
from workbench.ui.rich_text import paragraph
from workbench.ui.widgets import MARGIN, clear, column, enable, explained, label, push_button, row, scrolling

QUESTION = "How common is each class in real use?"
WHY = (
    "Each class came from its own file, so the row counts only show how much was recorded. "
    "The best limits, and the error that you can expect, depend on the real rates."
)
HOW = "Type a rate such as 2%, 1 in 500 or 300 ppm. Classes left empty share the rest."
NO_RATE = "Type the rate of at least one class."
WIDTH, MOST_LIST_HEIGHT = 560, 330


class RatesDialog(Dialog):
    """Asks for the real class rates. It may open before the classes are known, and fills in once they are."""

    def __init__(self, hub: Hub, parent: QWidget | None = None) -> None:
        super().__init__(hub, parent, "Class rates", "Use these rates", "Fit the rule for the rates typed (Enter).")
        self.cancel.setText("Later")
        explained(self.cancel, "Go on with the row counts for now. The rates can be set in Rule, under Share (Esc).")
        self.fields: dict[str, QLineEdit] = {}
        self._problem: Problem | None = None
        self.equal = push_button("Equal rates", "Take every class to be as common as any other.", self._use_equal)
        self.as_counted = push_button("Row counts", "The files do mirror real use.", self._use_counts)
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(14)
        self._grid.setVerticalSpacing(6)
        self._grid.setColumnStretch(0, 1)
        self._list = scrolling(column(self._grid, None, margin=10))
        self.hint = label(HOW, "muted", wrap=True)
        self.hint.setFixedHeight(2 * self.fontMetrics().lineSpacing())
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        words = Words("The question", 160)
        words.show_html(paragraph(QUESTION, "headline") + paragraph(WHY))
        foot = row(self.equal, self.as_counted, None, self.buttons)
        whole = column(column(words, self._list, spacing=0), self.hint, self.fault, foot, margin=MARGIN, spacing=10)
        whole.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(whole)
        for part in (words, self._list, self.hint):
            part.setFixedWidth(WIDTH)
        hub.changed.connect(self._follow)
        self._update()
        self._follow()

    def confirm(self) -> None:
        self._use(self._rates())

    def _follow(self) -> None:
        snapshot, before = self.session.snapshot, self._problem
        # A screen or a finished rule has classes even where the rows have none.
        problem = self._problem = snapshot.problem if snapshot.problem and snapshot.problem.label else before
        if problem and (before is None or before.classes != problem.classes):
            self._list_classes(problem, problem.own_stakes(snapshot.settings.stakes).priors)
            self._update()

    def _list_classes(self, problem: Problem, priors: dict[str, float]) -> None:
        clear(self._grid)
        self.fields, counts = {}, problem.sample.counts.tolist()
        for place, title in enumerate(("Class", "In the files", "In real use")):
            self._grid.addWidget(label(title, "heading"), 0, place)
        before: QWidget = self._list
        for line, k in enumerate(problem.listing_order, 1):
            name = problem.classes[k]
            field = QLineEdit(rate_text(priors[name]) if name in priors else "")
            field.setAccessibleName(f"Rate of {name}")
            self.fields[name] = explained(field, HOW)
            field.setFixedWidth(140)
            field.textEdited.connect(self._update)
            recorded = label(f"{counted(counts[k], 'row')} ({rate_text(counts[k] / max(sum(counts), 1))})", "muted")
            for place, part in enumerate((ClassLabel(name, problem.ranks[k]), recorded, field)):
                self._grid.addWidget(part, line, place)
            field.show()  # now, or it could not take the focus
            self.setTabOrder(before, field)
            before = field
        if fields := list(self.fields.values()):
            fields[len(fields) == 2].setFocus()  # of two classes, it is the fault's rate that people know
            height = (len(fields) + 1) * (fields[0].sizeHint().height() + self._grid.verticalSpacing()) + 20
            self._list.setFixedHeight(min(height, MOST_LIST_HEIGHT))

    def _rates(self) -> dict[str, float]:
        given = {name: rate_of(field.text()) for name, field in self.fields.items() if field.text().strip()}
        return completed(given, list(self.fields)) if given else {}

    def _update(self) -> None:
        try:
            rates, fault = self._rates(), ""
        except InputError as error:
            rates, fault = {}, str(error)
        for name, field in self.fields.items():
            field.setPlaceholderText(rate_text(rates[name]) if rates else "")
        self.hint.setText(one_line(fault, 150) or HOW)
        enable(self.ok, "" if rates else fault or NO_RATE)
        for choice in (self.equal, self.as_counted):
            enable(choice, "" if self.fields else "The classes are not known yet.")

    def _use_equal(self) -> None:
        self._use(completed({}, list(self.fields)))

    def _use_counts(self) -> None:
        assert self._problem is not None
        counts = self._problem.sample.part_counts
        self._use(dict(zip(self._problem.classes, (counts / counts.sum()).tolist(), strict=True)))

    def _use(self, rates: dict[str, float]) -> None:
        self.accept()
        self.session.configure("Set class rates", self.session.snapshot.settings.with_stakes(priors=rates))
