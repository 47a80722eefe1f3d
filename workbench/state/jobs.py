"""Background work. Each channel has one job that counts; the results of any other are dropped."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from algorithms.base.errors import Cancelled, InputError
from algorithms.base.monitor import Monitor

T = TypeVar("T")
Post = Callable[[Callable[[], None]], None]

NICENESS = 3


@dataclass(eq=False)
class Job:
    channel: Hashable
    work: Callable[[Monitor], Any]
    done: Callable[[Any], None]
    failed: Callable[[InputError], None]
    stopped: Callable[[], None] | None
    stage: str  # shown in the status bar; a job without one is silent, and Cancel leaves it alone
    delay: float
    monitor: Monitor
    successor: Job | None = None
    woken: threading.Event = field(default_factory=threading.Event)


class Jobs:
    """Runs work on threads. Call it from the owner's thread, on which `post` must later run a given function."""

    def __init__(
        self, post: Post, on_error: Callable[[InputError], None], prepare: Callable[[], object] = lambda: None
    ) -> None:
        """Each worker calls `prepare` before its work."""
        self._post, self._on_error, self._prepare = post, on_error, prepare
        self._current: dict[Hashable, Job] = {}
        self._go_ahead = threading.Event()
        self._go_ahead.set()

    def start(
        self,
        channel: Hashable,
        work: Callable[[Monitor], T],
        done: Callable[[T], None],
        *,
        failed: Callable[[InputError], None] | None = None,
        stopped: Callable[[], None] | None = None,
        stage: str = "",
        queue: bool = False,
        delay: float = 0.0,
    ) -> Monitor:
        """Run `work` on a thread, and then `done`, `failed` (bad input) or `stopped` (Cancel) on this one.

        The channel's running job is cancelled or, with `queue`, left to finish first. That suits a drag,
        which would otherwise never show a result; only the newest waiting job is kept.
        """
        job = Job(
            channel, work, done, failed or self._on_error, stopped, stage, delay, Monitor(go_ahead=self._go_ahead)
        )
        if queue and channel in self._current:
            self._current[channel].successor = job
        else:
            self.drop(channel)
            self._launch(job)
        return job.monitor

    @contextmanager
    def held_back(self) -> Iterator[None]:
        """Pause the workers within the block. Each call into Qt lets go of the interpreter, and must win it back."""
        outermost = self._go_ahead.is_set()
        self._go_ahead.clear()
        try:
            yield
        finally:
            if outermost:
                self._go_ahead.set()

    def publish(self, monitor: Monitor, action: Callable[[], None]) -> None:
        """From a worker: hand over a partial result, unless the job is stale by the time it arrives."""
        self._post(lambda: None if monitor.cancelled else action())

    def drop(self, channel: Hashable) -> None:
        if job := self._current.pop(channel, None):
            job.monitor.cancel()
            job.woken.set()

    def cancel(self) -> None:
        """The Cancel button. It acts at once: the threads wind down by themselves."""
        for job in [job for job in self._current.values() if job.stage]:
            self.drop(job.channel)
            if job.stopped:
                job.stopped()

    def close(self) -> None:
        for channel in list(self._current):
            self.drop(channel)

    def running(self, channel: Hashable) -> bool:
        return channel in self._current

    @property
    def idle(self) -> bool:
        return not self._current

    @property
    def progress(self) -> tuple[str, float | None] | None:
        """What the newest visible job is doing, and how far it has come if it knows."""
        shown = [job for job in self._current.values() if job.stage]
        return (shown[-1].monitor.progress or (shown[-1].stage, None)) if shown else None

    def _launch(self, job: Job) -> None:
        self._current[job.channel] = job
        # Python's threads, not Qt's, whose stacks have been too small for OpenBLAS.
        threading.Thread(target=self._run, args=(job,), name="job", daemon=True).start()

    def _run(self, job: Job) -> None:
        result = None
        error: Exception | None = None
        _yield_the_cores()
        try:
            job.woken.wait(job.delay)
            self._prepare()
            job.monitor.check()
            result = job.work(job.monitor)
        except Cancelled:
            pass
        except MemoryError:
            error = InputError("There is not enough free memory for this. Close a data set or use fewer columns.")
        except Exception as raised:
            error = raised
        self._post(lambda: self._finish(job, result, error))

    def _finish(self, job: Job, result: object, error: Exception | None) -> None:
        if self._current.get(job.channel) is not job:
            return
        del self._current[job.channel]
        if job.successor:
            self._launch(job.successor)
        if isinstance(error, InputError):
            job.failed(error)
        elif error:
            if job.stopped:
                job.stopped()
            raise error
        elif not job.monitor.cancelled:
            job.done(result)


def _yield_the_cores() -> None:
    """Let the window's thread go first. Only on Linux is niceness a thread's own; threads started here inherit it."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(NICENESS)
