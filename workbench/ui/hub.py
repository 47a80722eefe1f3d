"""The session inside Qt: results come back through one queued signal, and redraws are coalesced."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from algorithms.errors import InputError
from algorithms.monitor import Monitor
from workbench.state.session import Session
from workbench.ui.actions import Actions

T = TypeVar("T")


class Hub(QObject):
    changed = Signal()  # the snapshot, or the theme
    refused = Signal(str)  # for the banner
    told = Signal(str)  # good news, for the status bar
    # A dock asks for something that belongs to the window, by the name of its action.
    wanted = Signal(str)
    write_ended = Signal(bool)  # whether the file was written
    _posted = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.actions = Actions()
        self._closed = False
        self._written: set[Path] = set()
        self._redraw = QTimer(self, singleShot=True, interval=0)
        self._redraw.timeout.connect(self.changed)
        self._posted.connect(self._run, Qt.ConnectionType.QueuedConnection)
        self.session = Session(self._post, self._redraw.start, self.refused.emit)

    @property
    def at_rest(self) -> bool:
        """No work is under way, and all that it brought has been shown."""
        return self.session.jobs.idle and not self._redraw.isActive()

    @property
    def writing(self) -> bool:
        return any(map(self.session.jobs.running, self._written))

    def save(
        self,
        path: Path,
        write: Callable[[Monitor], T],
        done: Callable[[T], None] | None = None,
        failed: Callable[[InputError], None] | None = None,
    ) -> None:
        """Write a file in the background, and say how it went. The window does not close until then."""

        def succeed(result: T) -> None:
            done(result) if done else self.told.emit(f"Saved {path}")
            self.write_ended.emit(True)

        def fail(error: InputError) -> None:
            failed(error) if failed else self.session.refuse(str(error))
            self.write_ended.emit(False)

        self._written.add(path)
        stopped, stage = partial(self.write_ended.emit, False), f"Saving {path.name}"
        self.session.jobs.start(path, write, succeed, failed=fail, stopped=stopped, stage=stage, queue=True)

    def close(self) -> None:
        self._closed = True
        self._redraw.stop()
        self.session.jobs.close()

    def _post(self, action: Callable[[], None]) -> None:
        if not self._closed:
            self._posted.emit(action)

    def _run(self, action: Callable[[], None]) -> None:
        action()
