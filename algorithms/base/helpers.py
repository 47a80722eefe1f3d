"""Helper processes for searches. A search is mostly Python, which threads could only run in turns.

A helper is this module, run with pipes to its parent. Nothing else is ever unpickled, and neither end reads a file.
While it works it asks its parent, now and then, whether to stop. So it outlives neither a Cancel nor the parent.
"""

from __future__ import annotations

import atexit
import io
import os
import pickle
import queue
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import IO, Any, Generic, TypeVar

from algorithms.base import blocks
from algorithms.base.errors import Cancelled
from algorithms.base.monitor import LONGEST_PAUSE, Monitor
from algorithms.base.workers import start_worker

R = TypeVar("R")

MOST_HELPERS = 2  # each holds some 200 MB, and with two, a fit and five folds take two rounds
LEAST_VALUES, MOST_VALUES = 5000, 4_000_000  # in a table: fewer do not repay a helper's start, nor more their copy
ASKING_INTERVAL = 0.25  # s
_ASKS, _STOPPED, _DONE = range(3)  # what a helper's message says; a result goes with the last

_waiting: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any], Monitor]] = queue.SimpleQueue()
_couriers: list[threading.Thread] = []
_hiring = threading.Lock()


def is_worth_sending(values: int) -> bool:
    return blocks.CORES > 1 and LEAST_VALUES <= values <= MOST_VALUES


class Errands(Generic[R]):
    """A batch of calls that helper processes start on at once. While iterating, the caller makes any that still wait.

    A call must give the same result wherever it is made. If it fails in a helper for any reason, it is made again here.
    """

    def __init__(self, calls: Sequence[Callable[[], R]], monitor: Monitor) -> None:
        self._calls, self._monitor = calls, monitor
        self._futures: list[Future[R]] = [Future() for _ in calls]
        for future, call in zip(self._futures, calls, strict=True):
            _waiting.put((future, call, monitor))
        with _hiring:
            while len(_couriers) < min(blocks.CORES - 1, MOST_HELPERS):
                _couriers.append(threading.Thread(target=_Courier().run, name="courier", daemon=True))
                _couriers[-1].start()

    def __iter__(self) -> Iterator[R]:
        """The results, in order."""
        made: dict[int, R] = {}
        try:
            for index, future in enumerate(self._futures):
                while index not in made and not future.done():
                    self._monitor.check()
                    free = (i for i in range(index, len(self._calls)) if i not in made and self._futures[i].cancel())
                    if (taken := next(free, None)) is None:
                        wait([future], LONGEST_PAUSE)
                    else:
                        made[taken] = self._calls[taken]()
                if index in made:
                    yield made.pop(index)
                else:
                    yield self._calls[index]() if future.exception() else future.result()
        finally:
            for future in self._futures:
                future.cancel()


class _Courier:
    """The thread that owns one helper process: it sends it waiting calls, and brings back their results."""

    def __init__(self) -> None:
        self._helper: subprocess.Popen[bytes] | None = None
        atexit.register(self._dismiss)

    def run(self) -> None:
        while True:
            self._deliver(*_waiting.get())

    def _deliver(self, future: Future[Any], call: Callable[[], Any], monitor: Monitor) -> None:
        if monitor.cancelled or not future.set_running_or_notify_cancel():
            return
        try:
            future.set_result(self._result(_packed(call), monitor.quiet()))
        except Cancelled as error:  # the helper is kept, since a new one is slow to start
            future.set_exception(error)
        except Exception as error:
            future.set_exception(error)
            self._dismiss()

    def _result(self, call: bytes, monitor: Monitor) -> Any:
        helper = self._helper = self._helper or start_worker(__name__, "--search-worker")
        assert helper.stdin and helper.stdout
        _send(call, helper.stdin)
        while (message := _received(helper.stdout, monitor))[0] == _ASKS:
            _send(_packed(monitor.cancelled), helper.stdin)
        if message[0] == _STOPPED:
            raise Cancelled
        return message[1]

    def _dismiss(self) -> None:
        helper, self._helper = self._helper, None
        if helper:
            with suppress(OSError), helper:
                helper.kill()


class _AskingMonitor(Monitor):
    """A helper's monitor. If the parent is gone, a check fails on the broken pipe.

    A thread that waited on the pipe would be simpler, but on Windows it can block the loading of libraries.
    """

    def __init__(self, from_parent: IO[bytes], to_parent: IO[bytes]) -> None:
        super().__init__()
        self._pipes, self._due = (from_parent, to_parent), [0.0]  # a list, so that `quiet` copies share it

    def check(self) -> None:
        if not self.cancelled and time.monotonic() > self._due[0]:
            _send(_packed((_ASKS,)), self._pipes[1])
            if _received(self._pipes[0], self):
                self.cancel()
            self._due[0] = time.monotonic() + ASKING_INTERVAL
        super().check()


def _packed(value: object) -> bytes:
    """The value as a pickle. A monitor stays behind, and the other side puts its own in that place."""

    class Packer(pickle.Pickler):
        def persistent_id(self, each: object) -> str | None:
            return "monitor" if isinstance(each, Monitor) else None

    Packer(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(value)
    return buffer.getvalue()


def _send(message: bytes, pipe: IO[bytes]) -> None:
    pipe.write(message)
    pipe.flush()


def _received(pipe: IO[bytes], monitor: Monitor) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, name: object) -> Monitor:
            return monitor

    return Unpacker(pipe).load()


def serve() -> None:
    """A helper's main loop: it makes each call that comes in, until one fails or its parent is gone."""
    blocks.CORES = 1  # the others are taken
    calls, results = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not land among the results
    with suppress(Exception):
        while True:
            call = _received(calls, _AskingMonitor(calls, results).quiet())
            try:
                _send(_packed((_DONE, call())), results)
            except Cancelled:
                _send(_packed((_STOPPED,)), results)


if __name__ == "__main__":
    serve()
