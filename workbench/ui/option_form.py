"""A form made from a struct of options, so that a new method or generator needs no code here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

import msgspec
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QWidget

from algorithms.base.options import Option, describe
from workbench.ui.plain_text import tip
from workbench.ui.widgets import Choice, Field, check_box, clear, label

T = TypeVar("T")
AUTOMATIC = "automatic"


class OptionForm(QWidget):
    """A field for each option. It holds no values: `edited` gives a name and its entry, for the owner to act on."""

    edited = Signal(str, object)  # None means: back to the default

    def __init__(self) -> None:
        super().__init__()
        self._form = QFormLayout(self, verticalSpacing=4, horizontalSpacing=8)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._struct: type[msgspec.Struct] | None = None
        self.editors: dict[str, QCheckBox | Choice | Field] = {}

    def show_options(
        self, values: msgspec.Struct, features: Sequence[str] = (), found: Mapping[str, object] | None = None
    ) -> None:
        """Fill the fields. `found` has the values that were worked out for options left automatic."""
        options = describe(type(values))
        if type(values) is not self._struct:
            self._build(type(values))
        for option in options:
            editor, value = self.editors[option.name], getattr(values, option.name)
            outcome = (found or {}).get(option.name)
            automatic = AUTOMATIC if outcome is None else f"{AUTOMATIC}: {_text(outcome, 3)}"
            if isinstance(editor, QCheckBox):
                editor.setChecked(bool(value))
            elif isinstance(editor, Choice):
                editor.offer([(None, automatic)] * option.automatic + _choices(option, features))
                editor.show_value(value)
            else:
                editor.setPlaceholderText(automatic if option.automatic else "")
                editor.show_text("" if value is None else _text(value))
            self._form.setRowVisible(editor, option.matters(values))

    def _build(self, struct: type[msgspec.Struct]) -> None:
        clear(self._form)
        while self._form.rowCount():
            self._form.removeRow(0)
        self._struct = struct
        self.editors = {option.name: self._add(option) for option in describe(struct)}

    def _add(self, option: Option) -> QCheckBox | Choice | Field:
        editor: QCheckBox | Choice | Field
        if option.kind == "switch" and not option.automatic:
            editor = check_box(option.title, option.help, lambda checked: self.edited.emit(option.name, checked))
            self._form.addRow(editor)
            return editor
        if option.kind in ("switch", "choice", "feature"):
            editor = Choice(option.help)
            editor.chosen.connect(lambda value: self.edited.emit(option.name, value))
        else:
            editor = Field(option.help)
            editor.entered.connect(lambda typed: self.edited.emit(option.name, _entered(option, typed)))
        title = label(option.title)
        title.setToolTip(tip(option.help))
        self._form.addRow(title, editor)
        return editor


def with_entry(values: Mapping[str, T], name: str, value: T | None) -> dict[str, T]:
    """The values with one set or, for None, taken out, which brings back its default."""
    return {key: each for key, each in {**values, name: value}.items() if each is not None}


def _choices(option: Option, features: Sequence[str]) -> list[tuple[object, str]]:
    if option.kind == "switch":
        return [(True, "yes"), (False, "no")]
    return [(name, name) for name in (features if option.kind == "feature" else option.choices)]


def _entered(option: Option, typed: str) -> str | None:
    return (typed.replace(",", ".") if option.kind == "number" else typed) or None


def _text(value: object, digits: int = 12) -> str:
    if isinstance(value, tuple | list):
        return ", ".join(_text(item, digits) for item in value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.{digits}g}" if isinstance(value, float) else str(value)
