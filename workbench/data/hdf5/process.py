"""Starting, reusing and ending the process that reads HDF5 files. Any thread may call."""

from __future__ import annotations

import atexit
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from typing import IO, Any, TypeVar, cast

from numpy.typing import NDArray

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.workers import start_worker
from workbench.data.hdf5.messages import Failure, FileRequest, Message, Ready, receive, send
from workbench.data.limits import ExceedsMemory
from workbench.data.options import Ambiguous

Answer = TypeVar("Answer", bound=Message)


class Worker:
    """The child process that reads HDF5 files, as its caller sees it."""

    def __init__(self) -> None:
        self.process = start_worker("workbench.data.hdf5.worker", "--hdf5-worker")
        self.requests = cast(IO[bytes], self.process.stdin)
        self.answers = cast(BufferedReader, self.process.stdout)
        self.ready = self.refused = False

    def ask(self, request: FileRequest) -> None:
        if not self.ready:
            self.answer(Ready)
        self.ready, self.refused = True, False
        send(self.requests, request)

    def answer(self, kind: type[Answer]) -> Answer:
        message = receive(self.answers)
        self.refused = isinstance(message, Failure)
        if isinstance(message, Failure):
            if message.tables:
                raise Ambiguous(message.reason, message.tables)
            raise (ExceedsMemory if message.exceeds_memory else InputError)(message.reason)
        assert isinstance(message, kind)
        return message

    def fill(self, array: NDArray[Any]) -> None:
        if self.answers.readinto(array.data) < array.nbytes:
            raise EOFError

    def end(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self.requests.close()
        self.answers.close()
        self.process.wait()


# One worker waits for the next request, since starting one takes longer than reading most files.
_idle: list[Worker] = []
_idle_lock = threading.Lock()


def _borrow() -> Worker:
    with _idle_lock:
        worker = _idle.pop() if _idle else None
    if worker and worker.process.poll() is None:
        return worker
    if worker:
        worker.end()
    return Worker()


@atexit.register
def _leave_idle(*workers: Worker) -> None:
    with _idle_lock:
        spare, _idle[:] = _idle[:], workers
    for worker in spare:
        worker.end()


@contextmanager
def _killed_on_cancel(worker: Worker, monitor: Monitor) -> Iterator[None]:
    """The caller is blocked on the pipe, so another thread must notice Cancel."""
    over = threading.Event()

    def watch() -> None:
        while not over.wait(0.02):
            if monitor.cancelled and not over.is_set():
                worker.process.kill()

    threading.Thread(target=watch, name="hdf5-cancel", daemon=True).start()
    try:
        yield
    finally:
        over.set()


@contextmanager
def asking(request: FileRequest, name: str, monitor: Monitor) -> Iterator[Worker]:
    """A worker that has been sent `request` about the file `name`. Take all its answers, or raise."""
    monitor.check()
    worker, finished = _borrow(), False
    try:
        with _killed_on_cancel(worker, monitor):
            worker.ask(request)
            yield worker
        finished = True
    except (EOFError, OSError) as error:
        monitor.check()
        if not worker.ready:
            raise InputError(f"Cannot read {name}: its reader did not start. Install Quadric again.") from error
        raise InputError(
            f"Cannot read {name}: it is damaged, or its drive is not answering. "
            "The library that reads it crashed or made no progress on it."
        ) from error
    finally:
        if (finished or worker.refused) and not monitor.cancelled:
            _leave_idle(worker)
        else:
            worker.end()
