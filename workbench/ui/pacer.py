"""Work for the GUI thread, done in portions so that the mouse and the screen get their turn in between."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from PySide6.QtCore import QObject, Qt, QTimer

PORTION = 0.008  # s


class Pacer(QObject):
    def __init__(self, parent: QObject, priority: Callable[[], AbstractContextManager[None]]) -> None:
        super().__init__(parent)
        self._priority = priority
        self._waiting: dict[Callable[[], None], None] = {}
        self._timer = QTimer(self, singleShot=True, interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._work)

    @property
    def idle(self) -> bool:
        return not self._waiting

    def add(self, step: Callable[[], None]) -> None:
        """Queue a step. Steps run in order, and one that is waiting already keeps its place and runs once."""
        self._waiting[step] = None
        if not self._timer.isActive():
            self._timer.start()

    def clear(self) -> None:
        self._waiting.clear()

    def _work(self) -> None:
        end = time.perf_counter() + PORTION
        try:
            with self._priority():
                while self._waiting and time.perf_counter() < end:
                    step = next(iter(self._waiting))
                    del self._waiting[step]
                    step()
        finally:
            if self._waiting:
                self._timer.start()
