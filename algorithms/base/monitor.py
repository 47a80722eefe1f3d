"""The link between long work and whoever waits for it: progress, Cancel and live traces."""

from __future__ import annotations

import copy
import threading
from collections.abc import Callable

from algorithms.base.errors import Cancelled
from algorithms.base.traces import Journal

LONGEST_PAUSE = 0.03  # s


class Monitor:
    """Carries progress and Cancel. Work calls `report` or `check` at least every 50 ms; any thread may cancel."""

    def __init__(
        self, on_progress: Callable[[str, float], None] | None = None, go_ahead: threading.Event | None = None
    ) -> None:
        """While `go_ahead` is clear, each check pauses a little, which leaves the interpreter to a window."""
        self._go_ahead = go_ahead
        self.journal = Journal()
        self.progress: tuple[str, float] | None = None  # the last report
        self._on_progress = on_progress
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def check(self) -> None:
        if self._go_ahead and not self._go_ahead.is_set():
            self._go_ahead.wait(LONGEST_PAUSE)
        if self.cancelled:
            raise Cancelled

    def report(self, stage: str, fraction: float) -> None:
        """Say what is being done and how much of it is over, from 0 to 1."""
        self.check()
        self.progress = (stage, fraction)
        if self._on_progress:
            self._on_progress(stage, fraction)

    def quiet(self) -> Monitor:
        """A monitor for inner work, such as one fold's fit: it shares Cancel, but shows no progress or traces."""
        inner = copy.copy(self)
        inner.journal, inner._on_progress = Journal(recording=False), None
        return inner
