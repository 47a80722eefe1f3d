"""Undo and redo."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from workbench.state.document import Document

MOST_STEPS = 500
MOST_CLOSED_DATA_SETS = 3  # undo keeps a removed or reloaded data set in memory


@dataclass(frozen=True)
class Step:
    name: str  # such as "Change cost"
    document: Document  # on the other side of the step


@dataclass(frozen=True)
class History:
    past: tuple[Step, ...] = ()
    future: tuple[Step, ...] = ()

    def after(self, name: str, before: Document, now: Document) -> History:
        steps = (*self.past, Step(name, before))[-MOST_STEPS:]
        open_now, closed = {entry.raw for entry in now.entries}, set()
        for age, step in enumerate(reversed(steps)):
            closed |= {entry.raw for entry in step.document.entries} - open_now
            if age and len(closed) > MOST_CLOSED_DATA_SETS:
                return History(steps[-age:])
        return History(steps)

    def changed(self, change: Callable[[Document], Document]) -> History:
        """With the same change made to the document of every step."""
        past, future = (tuple(Step(s.name, change(s.document)) for s in steps) for steps in (self.past, self.future))
        return History(past, future)

    def undone(self, now: Document) -> tuple[History, Document]:
        step = self.past[-1]
        return History(self.past[:-1], (*self.future, Step(step.name, now))), step.document

    def redone(self, now: Document) -> tuple[History, Document]:
        step = self.future[-1]
        return History((*self.past, Step(step.name, now)), self.future[:-1]), step.document
