"""Housekeeping that keeps the window quick and safe."""

from __future__ import annotations

import ctypes
import gc
import importlib
import platform
import sys
import threading

from PySide6.QtCore import QTimer

# In the order in which opening a file needs them.
LIBRARIES = (
    "workbench.state.refitting",
    "workbench.data.delimited.reader",
    "scipy.linalg",
    "scipy.special",
    "threadpoolctl",
    "workbench.ui.workspace",
)
LIBRARY_SIZE = 30  # modules
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from malloc.h


def tame_allocator() -> None:
    """Keep glibc from hoarding large freed arrays in a heap for each thread, which would double the memory."""
    if platform.libc_ver()[0] == "glibc":  # the blocks of a text file stay under the threshold, and so are reused
        mallopt = ctypes.CDLL(None).mallopt
        for setting, value in ((M_ARENA_MAX, 1), (M_MMAP_THRESHOLD, 4 * 2**20), (M_TRIM_THRESHOLD, 16 * 2**20)):
            mallopt(setting, value)


def warm_up() -> None:
    """Load the heavy libraries while the user is still looking for a file."""

    def load() -> None:
        for name in LIBRARIES:
            importlib.import_module(name)

    threading.Thread(target=load, name="warm-up", daemon=True).start()


class Collector(QTimer):
    """Collects garbage on the GUI thread only. A collection begun by a worker could destroy Qt objects there."""

    _modules = 0  # how many there were at the last freeze

    def __init__(self) -> None:
        super().__init__(interval=1000)
        self._ticks = 0
        gc.disable()
        self.timeout.connect(self._collect)
        self.start()

    def _collect(self) -> None:
        self._ticks += 1
        if len(sys.modules) > self._modules + LIBRARY_SIZE:
            # A library's objects never die, and searching them all would stall the window for 100 ms.
            Collector._modules = len(sys.modules)
            gc.freeze()
        gc.collect(1 if self._ticks % 10 else 2)
