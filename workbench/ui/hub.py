"""The session inside Qt: results come back through one queued signal, and redraws are coalesced."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from algorithms.monitor import Monitor
from workbench.state.session import Session
from workbench.ui.actions import Actions


class Hub(QObject):
    changed = Signal()  # the snapshot, or the theme
    refused = Signal(str)  # for the banner
    told = Signal(str)  # good news, for the status bar
    # A dock asks for something that belongs to the window, by the name of its action.
    wanted = Signal(str)
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.actions = Actions()
        self._closed = False
        self._redraw = QTimer(self, singleShot=True, interval=0)
        self._redraw.timeout.connect(self.changed)
        self._posted.connect(self._run, Qt.ConnectionType.QueuedConnection)
        self.session = Session(self._post, self._redraw.start, self.refused.emit)

    @property
    def at_rest(self) -> bool:
        """No work is under way, and all that it brought has been shown."""
        return self.session.jobs.idle and not self._redraw.isActive()

    def save(self, path: Path, write: Callable[[Monitor], object]) -> None:
        """Write a file in the background, and say so when it is done."""
        self.session.jobs.start(path, write, lambda _: self.told.emit(f"Saved {path}"), stage=f"Saving {path.name}")

    def close(self) -> None:
        self._closed = True
        self._redraw.stop()
        self.session.jobs.close()

    def _post(self, action: Callable[[], None]) -> None:
        if not self._closed:
            self._posted.emit(action)

    def _run(self, action: Callable[[], None]) -> None:
        action()
