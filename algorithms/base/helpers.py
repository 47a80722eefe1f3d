"""Helper processes for searches. A search is mostly Python, which threads could only run in turns.

A helper is this module, run with pipes to its parent. Nothing else is ever unpickled, and neither end reads a file.
"""

from __future__ import annotations

import atexit
import io
import os
import pickle
import queue
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import IO, Any, Generic, TypeVar

from algorithms.base import blocks
from algorithms.base.monitor import LONGEST_PAUSE, Monitor
from algorithms.base.workers import start_worker

R = TypeVar("R")

MOST_HELPERS = 2  # each holds some 200 MB, and with two, a fit and five folds take two rounds
LEAST_VALUES, MOST_VALUES = 5000, 4_000_000  # in a table: fewer do not repay a helper's start, nor more their copy

_waiting: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any], Monitor]] = queue.SimpleQueue()
_couriers: list[threading.Thread] = []
_hiring = threading.Lock()


def is_worth_sending(values: int) -> bool:
    return blocks.CORES > 1 and LEAST_VALUES <= values <= MOST_VALUES


class Errands(Generic[R]):
    """Calls on which the helpers start at once. Whoever waits for their results makes those that are still waiting.

    A call must give the same wherever it is made. If it fails in a helper for any reason, it is made again here.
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
    """Takes waiting calls to one helper, and brings back their results."""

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
            message = _packed(call)
            helper = self._helper = self._helper or start_worker(__name__, "--search-worker")
            assert helper.stdin and helper.stdout
            _send(message, helper.stdin)
            future.set_result(_received(helper.stdout, monitor.quiet()))
        except Exception as error:
            future.set_exception(error)
            self._dismiss()

    def _dismiss(self) -> None:
        helper, self._helper = self._helper, None
        if helper:
            with suppress(OSError), helper:
                helper.kill()


def _packed(value: object) -> bytes:
    """A monitor stays behind, and the other side puts its own in that place."""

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
    """A helper's life: it makes each call that comes in, until one fails or its parent is gone."""
    blocks.CORES = 1  # the others are taken
    calls, results = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not land among the results
    with suppress(Exception):
        while True:
            _send(_packed(_received(calls, Monitor().quiet())()), results)


if __name__ == "__main__":
    serve()
