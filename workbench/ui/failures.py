"""Unexpected errors, on any thread: each goes to the log, one dialog tells of them, and the window lives on."""

from __future__ import annotations

import logging
import platform
import sys
import threading
import traceback
from contextlib import suppress
from functools import cache
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal, qVersion
from PySide6.QtWidgets import QApplication, QPlainTextEdit, QWidget

from workbench.folders import user_folder
from workbench.ui.dialogs.base import code_font
from workbench.ui.widgets import MARGIN, ElidedLabel, Popup, column, explained, label, push_button, row
from workbench.version import version

LOG_BYTES, OLD_LOGS = 1_000_000, 3
MOST_SHOWN = 5  # different errors in one dialog
INTERRUPTED = 130  # the usual status after Ctrl+C in a terminal


class Log(RotatingFileHandler):
    """The log file, made when there is something to say. If it cannot be, the dialog still has the details."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, "a", LOG_BYTES, OLD_LOGS, "utf-8", delay=True, errors="backslashreplace")
        self.setFormatter(logging.Formatter("%(asctime)s %(threadName)s\n%(message)s"))
        self.path, self.working = path, True

    def add(self, details: str) -> None:
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
        self.handle(logging.makeLogRecord({"msg": details}))

    def handleError(self, record: logging.LogRecord) -> None:
        self.working = False


class Failures(QObject):
    repeated = Signal(str)  # for the status bar: an error that has had its dialog
    _raised = Signal(str, str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window, self.log = window, Log(user_folder() / "logs" / "quadric.log")
        self._seen: set[str] = set()
        self._dialog: FailureDialog | None = None
        self._raised.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def install(self) -> None:
        sys.excepthook = self.report
        threading.excepthook = lambda raised: self.report(raised.exc_type, raised.exc_value, raised.exc_traceback)

    def report(self, kind: type[BaseException], error: BaseException | None, trace: TracebackType | None) -> None:
        """Log an unexpected error and tell the user. Any thread may call."""
        if issubclass(kind, KeyboardInterrupt):
            QApplication.exit(INTERRUPTED)  # without closing the window, so unsaved work can be recovered
        elif not issubclass(kind, SystemExit):
            details = "".join(traceback.format_exception(kind, error, trace))
            self.log.add(f"{_versions()}\n{details}")
            self._raised.emit(kind.__name__ + "".join(traceback.format_tb(trace, limit=-3)), details)

    def _show(self, place: str, details: str) -> None:
        """Show an error in the dialog, but only once for each place: a fault in drawing recurs with every frame."""
        if place in self._seen:
            self.repeated.emit(f"The same error again: {details.strip().splitlines()[-1]}")
            return
        self._seen.add(place)
        if self._dialog is None:
            self._dialog = FailureDialog(self._window, self.log)
            self._dialog.finished.connect(self._forget_dialog)
            self._dialog.show()
        self._dialog.add(details)

    def _forget_dialog(self) -> None:
        self._dialog = None


class FailureDialog(Popup):
    def __init__(self, parent: QWidget, log: Log) -> None:
        super().__init__(parent, "Unexpected error")
        self.setModal(True)  # or a dialog that is already open would block it
        self._count = 0
        self.details = explained(QPlainTextEdit(_versions(), readOnly=True), "Where the error arose.")
        self.details.setFont(code_font())
        self.copy = push_button("Copy details", "Put all of this on the clipboard, for a report.", self._copy)
        self.go_on = push_button("Close", "Go back to your work (Esc).", self.accept)
        heading = label("Something went wrong inside Quadric.")
        heading.setStyleSheet("font-weight: 600")
        advice = "The last step may not have been done. Your work is still here, and you can save it and go on."
        place = ElidedLabel(f"Logged in {log.path}" if log.working else f"Cannot write {log.path}", "muted")
        parts = (heading, label(advice, "muted", wrap=True), self.details, row(place, self.copy, self.go_on))
        self.setLayout(column(*parts, margin=MARGIN, spacing=10))
        self.go_on.setDefault(True)
        self.go_on.setFocus()
        self.resize(760, 420)

    def add(self, details: str) -> None:
        self._count += 1
        if self._count <= MOST_SHOWN:
            self.details.appendPlainText(f"\n{details.rstrip()}")

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.details.toPlainText())
        self.copy.setText("Copied")


@cache
def _versions() -> str:
    return f"Quadric {version()}, Python {platform.python_version()}, Qt {qVersion()}, {platform.platform()}"
