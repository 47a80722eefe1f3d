"""Housekeeping that keeps the window quick and safe."""

from __future__ import annotations

import gc
import importlib
import threading

from PySide6.QtCore import QTimer

# In the order in which opening a file needs them.
LIBRARIES = ("workbench.data.text", "scipy.linalg", "scipy.special", "threadpoolctl", "workbench.ui.workspace")


def warm_up() -> None:
    """Load the heavy libraries while the user is still looking for a file."""

    def load() -> None:
        for name in LIBRARIES:
            importlib.import_module(name)

    threading.Thread(target=load, name="warm-up", daemon=True).start()


class Collector(QTimer):
    """Collects garbage on the GUI thread only. A collection begun by a worker could destroy Qt objects there."""

    def __init__(self) -> None:
        super().__init__(interval=1000)
        self._ticks = 0
        gc.disable()
        self.timeout.connect(self._collect)
        self.start()

    def _collect(self) -> None:
        self._ticks += 1
        gc.collect(1 if self._ticks % 15 else 2)
