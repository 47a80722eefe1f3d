"""Undo and redo."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from workbench.state.document import Document

MOST_STEPS = 500
MOST_CLOSED_DATA_SETS = 3  # undo keeps a removed or reloaded data set in memory


@dataclass(frozen=True)
class UndoStep:
    name: str  # such as "Change cost"
    document: Document  # on the other side of the step


@dataclass(frozen=True)
class History:
    past: tuple[UndoStep, ...] = ()
    future: tuple[UndoStep, ...] = ()

    def after(self, name: str, before: Document, now: Document) -> History:
        steps = (*self.past, UndoStep(name, before))[-MOST_STEPS:]
        open_now, closed = {entry.raw for entry in now.entries}, set()
        for age, step in enumerate(reversed(steps)):
            closed |= {entry.raw for entry in step.document.entries} - open_now
            if age and len(closed) > MOST_CLOSED_DATA_SETS:
                return History(steps[-age:])
        return History(steps)

    def changed(self, change: Callable[[Document], Document]) -> History:
        """With the same change made to the document of every step."""
        past, future = (tuple(UndoStep(s.name, change(s.document)) for s in own) for own in (self.past, self.future))
        return History(past, future)

    def undone(self, now: Document) -> tuple[History, Document]:
        step = self.past[-1]
        return History(self.past[:-1], (*self.future, UndoStep(step.name, now))), step.document

    def redone(self, now: Document) -> tuple[History, Document]:
        step = self.future[-1]
        return History((*self.past, UndoStep(step.name, now)), self.future[:-1]), step.document
