"""The command that starts and stops following, and the timer that keeps it going."""

from __future__ import annotations

from PySide6.QtCore import QTimer

from workbench.state.following import Tracker, why_not_following
from workbench.ui.actions import Command
from workbench.ui.hub import Hub

TICK = 100  # ms
HELP = "Judge new rows with this rule as the tester writes them to the data set's file or folder."


class FollowCommand(QTimer):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub, interval=TICK)
        self.tracker = Tracker(hub.session)
        self.command = Command(
            "follow", "Follo&w", HELP, self._toggle, "Ctrl+L", why_not_following, lambda now: now.following is not None
        )
        self._hub = hub
        self.timeout.connect(self._tick)
        hub.changed.connect(self._wake)

    def _toggle(self) -> None:
        self.tracker.toggle()
        self._hub.actions.follow(self._hub.session.snapshot)  # the tick goes by the state, and not by the click

    def _wake(self) -> None:
        if self.tracker.has_work and not self.isActive():
            self.start()

    def _tick(self) -> None:
        self.tracker.tick()
        if not self.tracker.has_work:
            self.stop()
