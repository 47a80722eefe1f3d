"""Slow work for a view, whose answer is kept until the question changes."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Generic, TypeVar

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.state.jobs import Jobs

T = TypeVar("T")


class Inquiry(Generic[T]):
    """A job that yields ever fuller answers, each of which calls `changed`. For the thread that owns the jobs."""

    def __init__(self, jobs: Jobs, changed: Callable[[], None]) -> None:
        self._jobs, self._changed = jobs, changed
        self._question: object = None
        self.answer: T | None = None
        self.failure = ""
        self.stopped = False  # by Cancel; only `forget` or another question starts it again

    @property
    def running(self) -> bool:
        return self._jobs.running(self)

    def ask(self, question: object, work: Callable[[Monitor], Iterable[T]], stage: str, delay: float = 0.0) -> None:
        if question == self._question:
            return

        def run(monitor: Monitor) -> None:
            for answer in work(monitor):
                self._jobs.publish(monitor, partial(self._receive, answer))

        self.forget()
        self._question = question
        self._jobs.start(
            self, run, lambda _: self._changed(), failed=self._fail, stopped=self._halt, stage=stage, delay=delay
        )

    def so_far(self, waiting: str) -> T:
        """The newest answer. If there is none, an `InputError` says why: `waiting`, while one may yet come."""
        if self.answer is None:
            raise InputError(self.failure or ("Stopped." if self.stopped else waiting))
        return self.answer

    def restart(self) -> None:
        """Let the owner ask again, as after Cancel."""
        self.forget()
        self._changed()

    def stop(self) -> None:
        if self.running:
            self._jobs.drop(self)
            self._halt()

    def pause(self) -> None:
        """Drop unfinished work while nobody is looking. It starts again when it is next asked for."""
        if self.running:
            self.forget()

    def forget(self) -> None:
        self._jobs.drop(self)
        self._question, self.answer, self.failure, self.stopped = None, None, "", False

    def _receive(self, answer: T) -> None:
        self.answer = answer
        self._changed()

    def _fail(self, error: InputError) -> None:
        self.failure = str(error)
        self._changed()

    def _halt(self) -> None:
        self.stopped = True
        self._changed()
