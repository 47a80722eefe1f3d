"""Commands on the active data set."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QWidget

from algorithms.base.monitor import Monitor
from workbench.data.edits import edited
from workbench.state.snapshot import Snapshot
from workbench.ui.actions import Command, needs_data, needs_final_rule
from workbench.ui.file_dialogs import ask_save_path, file_stem
from workbench.ui.hub import Hub


class DataCommands:
    def __init__(self, hub: Hub, window: QWidget) -> None:
        self._hub, self._session, self._window = hub, hub.session, window

    def commands(self) -> list[Command]:
        return [
            Command("rename", "Re&name…", "Give the data set another name.", self._ask_name, "F2", needs_data),
            Command(
                "duplicate",
                "&Duplicate",
                "Copy the data set, to try other settings beside these.",
                self._duplicate,
                "Ctrl+D",
                needs_data,
            ),
            Command(
                "remove", "Re&move", "Close the data set. Its file is not touched.", self._remove, "Ctrl+W", needs_data
            ),
            Command(
                "test-set",
                "Use as the &test set",
                "Judge the rules of the other data sets on this one.",
                self._toggle_test,
                "",
                _needs_another,
                _is_test_set,
            ),
            Command(
                "formula",
                "&Formula…",
                "Work a column out from others, or change a formula.",
                self._write_formula,
                "",
                needs_data,
            ),
            Command(
                "label-from-limits",
                "Make a &label from limits…",
                "Make classes from a numeric column.",
                self._label_from_limits,
                "",
                needs_data,
            ),
            Command(
                "save-data",
                "Save &data as…",
                "Save the rows that count, as CSV or HDF5.",
                partial(self.ask_path, "data.csv", self.save_data, ".h5"),
                "",
                needs_data,
            ),
            Command(
                "save-decisions",
                "Save de&cisions…",
                "Save the rule's decision for every row, as CSV.",
                partial(self.ask_path, "decisions.csv", self.save_decisions),
                "",
                needs_final_rule,
            ),
        ]

    def rename(self, name: str) -> None:
        entry, document = self._session.snapshot.entry, self._session.snapshot.document
        if not entry or not name.strip() or name.strip() == entry.name:
            return
        if name.strip() in [other.name for other in document.entries]:
            self._session.refuse(f"There is already a data set called {name.strip()}.")
        else:
            self._session.put("Rename", replace(entry, name=name.strip()))

    def save_data(self, path: Path) -> None:
        from workbench.data.writing import save

        def work(monitor: Monitor) -> None:
            assert entry is not None
            dataset = edited(entry.raw, entry.edits)
            kept = dataset if dataset.excluded is None else dataset.take(~dataset.excluded)
            save(kept, path, monitor, for_excel=True)

        if entry := self._session.snapshot.entry:
            self._hub.save(path, work)

    def save_decisions(self, path: Path) -> None:
        from workbench.analysis.applying import write_decisions
        from workbench.data.writing import csv_file

        def work(monitor: Monitor) -> None:
            assert outcome is not None
            with csv_file(path, for_excel=True) as stream:
                write_decisions(outcome.rule.narrowed(), [outcome.problem.dataset], stream, monitor)

        if outcome := self._session.snapshot.final:
            self._hub.save(path, work)

    def _ask_name(self) -> None:
        if entry := self._session.snapshot.entry:
            dialog = QInputDialog(self._window)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.setWindowTitle("Rename")
            dialog.setLabelText("Name of the data set")
            dialog.setTextValue(entry.name)
            dialog.resize(420, dialog.sizeHint().height())
            dialog.textValueSelected.connect(self.rename)
            dialog.open()

    def _duplicate(self) -> None:
        if entry := self._session.snapshot.entry:
            self._session.put("Duplicate", entry.copy(entry.name))

    def _remove(self) -> None:
        if entry := self._session.snapshot.entry:
            self._session.change(f"Remove {entry.name}", self._session.snapshot.document.without(entry.key))

    def _toggle_test(self) -> None:
        """Mark or unmark the active data set as the test set. Marking goes back to the data set that it judges."""
        document = self._session.snapshot.document
        if document.test_key == document.active_key:
            self._session.change("Unmark the test set", replace(document, test_key=None))
        else:
            judged = [entry.key for entry in document.entries if entry.key != document.active_key][-1]
            self._session.change(
                "Mark the test set", replace(document, test_key=document.active_key, active_key=judged)
            )
            self._hub.test_chosen.emit()

    def _write_formula(self) -> None:
        from workbench.ui.dialogs.formula import FormulaDialog

        FormulaDialog(self._hub, self._window).open()

    def _label_from_limits(self) -> None:
        from workbench.ui.dialogs.limit_label import LimitLabelDialog

        LimitLabelDialog(self._hub, self._window).open()

    def ask_path(self, ending: str, then: Callable[[Path], None], *others: str) -> None:
        """Ask where to save, and propose the data set's name with this ending. `others` are more kinds of file."""
        if entry := self._session.snapshot.entry:
            ask_save_path(self._window, f"{file_stem(entry.name)}-{ending}", then, others)


def _is_test_set(snapshot: Snapshot) -> bool:
    return snapshot.entry is not None and snapshot.entry.key == snapshot.document.test_key


def _needs_another(snapshot: Snapshot) -> str:
    document = snapshot.document
    possible = len(document.entries) > 1 or _is_test_set(snapshot)
    return "" if possible else "Open the training data and the test data first, one after the other."
