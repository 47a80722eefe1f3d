"""The table steps that made the active data set, each with its alternatives."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QSizePolicy, QWidget

from algorithms.base.errors import InputError
from algorithms.base.notes import Topic, as_note
from workbench.analysis.entry import Entry
from workbench.data.steps import STEPS, TableStep
from workbench.quantities import Scale
from workbench.state.views.importing import entered
from workbench.ui.hub import Hub
from workbench.ui.widgets import Choice, Field, boxed, column, explained, label, row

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
        self.window_length = Field("How many samples of a recording make one row. Empty it for the proposed length.")
        self.rate = Field("The sample rate, such as 12 kHz. It puts frequencies in hertz.", "Hz")
        self.window_length.entered.connect(self._set_window)
        self.rate.entered.connect(self._set_rate)
        self._window_part = boxed(row(label("Window", "muted"), self.window_length, spacing=4))
        self._sampling = boxed(row(self._window_part, label("Rate", "muted"), self.rate, spacing=4))
        layout = column(label("Table steps", "heading"), *self.choices, self._sampling, spacing=3)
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
            given = entry.raw.read_as.recordings or given if entry and "recordings" in step.options else given
            choice.show_value(
                next((title for title, own in step.choices.items() if own == given), next(iter(step.choices)))
            )
            explained(choice, "\n".join((*told[:3], HELP)))
        self._sampling.setVisible(bool(entry and entry.raw.curves))
        if entry:
            window, rate = entry.raw.read_as.window, entry.raw.rate
            self._window_part.setVisible(bool(window))
            self.window_length.show_text(str(window or ""))
            self.rate.show_text(Scale.of(rate, "Hz").text(rate, rate * 1e-6) if rate else "")
        self.setVisible(bool(entry and entry.origin.is_read) and not all(choice.isHidden() for choice in self.choices))

    def _set_window(self, typed: str) -> None:
        recordings = self._entry.raw.read_as.recordings if self._entry else None
        self._set("window", typed, "Change the window", recordings=recordings)

    def _set_rate(self, typed: str) -> None:
        self._set("rate", typed, "Change the sample rate")

    def _set(self, option: str, typed: str, title: str, **others: object) -> None:
        try:
            value = entered(option, typed)
        except InputError as error:
            self._hub.session.refuse(str(error))
        else:
            self._hub.reread.emit(title, {option: value, **others})

    def _choose(self, step: TableStep, title: str) -> None:
        self.show_entry(self._entry)  # until the file has been read in the new way
        if title == DETAILS:
            self._hub.actions["preview"].trigger()
        else:
            # A length that was typed for windows would cut a whole recording short.
            stale = {"window": None} if "window" in step.options else {}
            self._hub.reread.emit(title, {step.options[0]: step.choices[title], **stale})
