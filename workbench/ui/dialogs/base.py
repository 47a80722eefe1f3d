"""What the dialogs share: jobs that end with them, a row of buttons, and a place for what is wrong."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from PySide6.QtCore import QSizeF, Qt, QTimer
from PySide6.QtGui import QFont, QFontDatabase, QKeyEvent
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QFrame, QWidget

from algorithms.base.monitor import Monitor
from workbench.analysis.entry import Entry
from workbench.data.edits import Edits
from workbench.ui.hub import Hub
from workbench.ui.plain_text import one_line
from workbench.ui.rich_text import RichText
from workbench.ui.tab_order import move_focus
from workbench.ui.widgets import Part, Popup, column, label, push_button

T = TypeVar("T")


class Dialog(Popup):
    """A dialog whose Enter key and main button call `confirm`. `verb` and `help` are that button's."""

    def __init__(self, hub: Hub, parent: QWidget | None, title: str, verb: str, help: str) -> None:
        super().__init__(parent, title)
        self.hub, self.session = hub, hub.session
        self.closed = False
        self.fault = label(role="warning", wrap=True)
        self.fault.hide()
        self.ok = push_button(verb, help, self._confirm)
        self.cancel = push_button("Cancel", "Close this and change nothing (Esc).", self.dismiss)
        self.buttons = QDialogButtonBox()
        self.buttons.addButton(self.ok, QDialogButtonBox.ButtonRole.AcceptRole)
        self.buttons.addButton(self.cancel, QDialogButtonBox.ButtonRole.RejectRole)
        self.ok.setDefault(True)
        self._entry = QTimer(self, singleShot=True, interval=0)
        self._channels = channels = set[Hashable]()

        def drop_jobs() -> None:
            while channels:
                hub.session.jobs.drop(channels.pop())

        self.finished.connect(drop_jobs)
        self.destroyed.connect(drop_jobs)

    def confirm(self) -> None:
        raise NotImplementedError

    def dismiss(self) -> None:
        self.reject()

    def start(self, name: str, work: Callable[[Monitor], T], done: Callable[[T], None], **how: Any) -> Monitor:
        """As `Jobs.start`. Bad input is shown in the dialog, unless `failed` says otherwise."""
        self._channels.add((id(self), name))
        how.setdefault("failed", lambda error: self.complain(str(error)))
        return self.session.jobs.start((id(self), name), work, done, **how)

    def drop(self, name: str) -> None:
        self.session.jobs.drop((id(self), name))

    def running(self, name: str) -> bool:
        return self.session.jobs.running((id(self), name))

    def complain(self, text: str) -> None:
        self.fault.setText(one_line(text, 400))
        self.fault.setVisible(bool(text))

    def submit(self, name: str, opened_on: Entry, edits: Edits) -> None:
        """Close, and make edits that were worked out for `opened_on`. It may have gained rows since, but no more."""
        entry = self.session.snapshot.entry
        if entry and (entry.key, entry.edits, entry.raw.names) == (opened_on.key, opened_on.edits, opened_on.raw.names):
            self.accept()
            self.session.edit(name, edits)
        else:
            self.complain("The data set has changed meanwhile. Close this, and open it again.")

    def note_entry(self) -> None:
        """Note that a field was just entered, so that the same Enter does not also confirm the dialog."""
        self._entry.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not (event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._entry.isActive()):
            super().keyPressEvent(event)

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward)

    def done(self, result: int) -> None:
        self.closed = True
        super().done(result)

    def _confirm(self) -> None:
        self.ok.setFocus()  # ends an entry, which a click alone does not on macOS
        if self.ok.isEnabled() and not self.closed:
            self.confirm()


class Words(RichText):
    """A message box inside a dialog, as tall as its text up to a limit beyond which it scrolls."""

    def __init__(self, name: str, most_height: int) -> None:
        super().__init__(name)
        self._most_height = most_height
        self.document().setDocumentMargin(10)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)

    def _fit(self, size: QSizeF) -> None:
        self.setFixedHeight(min(int(size.height()) + 2, self._most_height))


def card(*parts: Part, margin: int = 4, spacing: int = 4) -> QFrame:
    """A light panel on the dialog's darker ground, as a dock is in the window."""
    frame = QFrame()
    frame.setProperty("surface", True)
    frame.setLayout(column(*parts, margin=margin, spacing=spacing))
    return frame


def code_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(QApplication.font().pointSizeF())
    return font
