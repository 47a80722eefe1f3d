"""Ends the worker when the HDF5 library stops making progress.

The library keeps the interpreter lock while it loops. `faulthandler` has a timer that needs no lock.
"""

from __future__ import annotations

import faulthandler
import time

# Slower than any decompression or network share that is still worth waiting for.
_BYTES_PER_SECOND = 1e6
_STANDARD_ERROR = 2


class Watchdog:
    def __init__(self, patience: float) -> None:
        self._patience, self._fed = patience, -patience

    def feed(self, coming_bytes: int = 0) -> None:
        """Allow one more step, and the time to read `coming_bytes`."""
        now, extra = time.monotonic(), coming_bytes / _BYTES_PER_SECOND
        # Setting the timer starts a thread, which is too slow to do for every small step.
        if now - self._fed + extra > self._patience / 2:
            faulthandler.dump_traceback_later(self._patience + extra, exit=True, file=_STANDARD_ERROR)
            self._fed = now

    def rest(self) -> None:
        """Stop until the next `feed`, as while waiting for the caller."""
        faulthandler.cancel_dump_traceback_later()
        self._fed = -self._patience
