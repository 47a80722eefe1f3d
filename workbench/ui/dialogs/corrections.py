"""Correcting the unit and the missing codes of one or more columns."""

from __future__ import annotations

import re
from collections.abc import Sequence

from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from algorithms.base.errors import InputError
from algorithms.base.phrases import listed
from workbench.data.dataset import Column, number_text
from workbench.data.missing_codes import recoded
from workbench.ui.dialogs.base import Dialog
from workbench.ui.hub import Hub
from workbench.ui.widgets import MARGIN, ElidedLabel, column, enable, explained, label, push_button, row

STEP = "Change unit or missing codes"
UNIT_HELP = "The unit that the numbers are in. They are not converted."
CODES_HELP = "Codes that mean no reading, parted by semicolons: -200; 999.9. Delete one to make it a reading again."


class CorrectionsDialog(Dialog):
    """Sets the unit and missing codes of some columns. A field that is left alone changes none of them."""

    def __init__(self, hub: Hub, parent: QWidget | None, names: Sequence[str]) -> None:
        super().__init__(hub, parent, "Unit and missing codes", "Change", "Use these, and fit again (Enter).")
        entry = hub.session.snapshot.entry
        assert entry is not None
        self._opened_on, self._columns = entry, [entry.raw.column(name) for name in names]
        units, codes = dict(entry.edits.units), dict(entry.edits.missing_codes)
        self.unit = _field({units.get(each.name, each.unit) for each in self._columns}, UNIT_HELP)
        self.codes = _field({"; ".join(codes.get(each.name, _found(each))) for each in self._columns}, CODES_HELP)
        self.reset = push_button("As read", "Go back to what was found in the file.", self._reset)
        enable(self.reset, "" if {*units, *codes} & {*names} else "You have changed nothing here.")
        heading, form = ElidedLabel(role="heading"), QGridLayout()
        heading.setText(listed(names))
        for line, (title, field, help) in enumerate(
            (("Unit", self.unit, UNIT_HELP), ("Missing codes", self.codes, CODES_HELP))
        ):
            field.setAccessibleName(title)
            form.addWidget(label(title), 2 * line, 0)
            form.addWidget(field, 2 * line, 1)
            form.addWidget(label(help, "muted", wrap=True), 2 * line + 1, 1)
        foot = row(self.reset, None, self.buttons)
        self.setLayout(column(heading, form, self.fault, None, foot, margin=MARGIN, spacing=10))
        self.setMinimumWidth(480)
        self.unit.setFocus()

    def confirm(self) -> None:
        edits, unit = self._opened_on.edits, self.unit.text().strip()
        for each in self._columns:
            if self.unit.isModified():
                edits = edits.with_unit(each.name, None if unit == each.unit else unit)
            if self.codes.isModified():
                codes = _typed(self.codes.text(), each)
                try:
                    recoded(each.take(slice(0)), codes)
                except InputError as error:
                    self.complain(str(error))
                    return
                edits = edits.with_missing_codes(each.name, None if codes == _found(each) else codes)
        self.submit(STEP, self._opened_on, edits)

    def _reset(self) -> None:
        edits = self._opened_on.edits
        for each in self._columns:
            edits = edits.with_unit(each.name, None).with_missing_codes(each.name, None)
        self.submit(STEP, self._opened_on, edits)


def _field(texts: set[str], help: str) -> QLineEdit:
    shared = len(texts) == 1
    return explained(QLineEdit(min(texts) if shared else "", placeholderText="none" if shared else "they differ"), help)


def _found(read: Column) -> tuple[str, ...]:
    return tuple(map(number_text, read.missing_codes))


def _typed(text: str, read: Column) -> tuple[str, ...]:
    """The missing codes in a field. A comma separates them too, unless it is a decimal mark between digits."""
    parts = re.split(r";|,(?!\d)" if read.numeric else ";", text)
    return tuple(filter(None, map(str.strip, parts)))
