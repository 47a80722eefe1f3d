"""The table steps that made the active data set, each with its alternatives."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QSizePolicy, QWidget

from algorithms.base.notes import Topic, as_note
from workbench.analysis.entry import Entry
from workbench.data.steps import STEPS, Step
from workbench.ui.hub import Hub
from workbench.ui.widgets import Choice, column, explained, label

DETAILS = "Details…"
HELP = "A step between the file and the data set. Choosing another reads the file again."


class StepList(QWidget):
    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self._hub = hub
        self._entry: Entry | None = None
        self.choices = [Choice(HELP, [(title, title) for title in (*step.choices, DETAILS)]) for step in STEPS]
        for step, choice in zip(STEPS, self.choices, strict=True):
            choice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            choice.chosen.connect(partial(self._choose, step))
        layout = column(label("Table steps", "heading"), *self.choices, spacing=3)
        layout.setContentsMargins(8, 2, 8, 3)
        self.setLayout(layout)
        self.hide()

    def show_entry(self, entry: Entry | None) -> None:
        self._entry = entry
        notes = [note for note in map(as_note, entry.raw.notes if entry else ()) if note.topic == Topic.step]
        for step, choice in zip(STEPS, self.choices, strict=True):
            told = [note for note in notes if note.options == step.options[:1]]
            given = getattr(entry.origin.options, step.options[0]) if entry else None
            choice.setVisible(bool(told) or given is not None)
            choice.show_value(
                next((title for title, own in step.choices.items() if own == given), next(iter(step.choices)))
            )
            explained(choice, "\n".join((*told[:3], HELP)))
        self.setVisible(bool(entry and entry.origin.is_read) and not all(choice.isHidden() for choice in self.choices))

    def _choose(self, step: Step, title: str) -> None:
        self.show_entry(self._entry)  # until the file has been read in the new way
        if title == DETAILS:
            self._hub.actions["preview"].trigger()
        else:
            self._hub.reread.emit(title, {step.options[0]: step.choices[title]})
