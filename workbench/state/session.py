"""The one mutable thing: it holds the current snapshot, and takes the commands that change it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from algorithms.base.arrays import Ints
from algorithms.base.errors import InputError
from algorithms.base.traces import Frame
from workbench.analysis.entry import Entry, NamedRule
from workbench.analysis.repeating import as_recorded
from workbench.analysis.settings import Settings
from workbench.data.edits import Edits, edited
from workbench.data.matching import matched
from workbench.state.document import Document
from workbench.state.history import History
from workbench.state.jobs import Jobs, Post
from workbench.state.snapshot import NO_ROWS, Following, Phase, Snapshot

if TYPE_CHECKING:
    from workbench.analysis.drift_report import DriftReport
    from workbench.analysis.outcome import Outcome
    from workbench.state.refitting import Refitter


class Session:
    """The window's state and the commands that change it. Call from the thread that `post` delivers to.

    A command that makes no sense changes nothing, and its cause goes to `on_refusal`.
    """

    def __init__(self, post: Post, on_change: Callable[[], None], on_refusal: Callable[[str], None]) -> None:
        self.snapshot = Snapshot()
        self.refuse = on_refusal
        self.jobs = Jobs(post, lambda error: on_refusal(str(error)), _load_analysis)
        self._on_change = on_change
        self._saved = self.snapshot.document

    @cached_property
    def _refitter(self) -> Refitter:
        return _load_analysis()(self.jobs, self._show_progress)

    def change(self, name: str, document: Document, *, continuing: bool = False) -> None:
        """One step for Undo. With `continuing`, as in a drag, it extends the last step if that has this name."""
        history, before = self.snapshot.history, self.snapshot.document
        if not (continuing and history.past and history.past[-1].name == name and not history.future):
            history = history.after(name, before, document)
        self._adopt(document, history)

    def undo(self) -> None:
        if self.snapshot.history.past:
            history, document = self.snapshot.history.undone(self.snapshot.document)
            self._adopt(document, history)

    def redo(self) -> None:
        if self.snapshot.history.future:
            history, document = self.snapshot.history.redone(self.snapshot.document)
            self._adopt(document, history)

    def load(self, document: Document, project: Path | None = None, *, saved: bool = True) -> None:
        """Start afresh, from a project file or from nothing."""
        self._saved = document if saved else Document()
        self.snapshot = replace(self.snapshot, project=project)
        self._adopt(document, History())

    def mark_saved(self, document: Document, project: Path) -> None:
        self._saved = document
        self.snapshot = replace(self.snapshot, project=project)
        self._adopt(self.snapshot.document, self.snapshot.history)

    def activate(self, key: int) -> None:
        self._adopt(replace(self.snapshot.document, active_key=key), self.snapshot.history)

    def resume(self) -> None:
        """Go on after Cancel."""
        self._refitter.follow(self.snapshot.document, resume=True)
        self._show_progress()

    def put(self, name: str, entry: Entry, *, continuing: bool = False) -> None:
        """Add a data set, or replace the one with this key."""
        self.change(name, self.snapshot.document.with_entry(entry), continuing=continuing)

    def edit(self, name: str, edits: Edits) -> None:
        """Change roles, classes or rows of the active data set."""
        entry = self.snapshot.entry
        if entry and edits != entry.edits:
            # There may be millions of excluded rows, and the last tells whether all exist.
            brief = msgspec.structs.replace(edits, excluded=edits.excluded[-1:])
            if self._accepts(lambda: edited(entry.raw, brief)):
                self.put(name, replace(entry, edits=edits))

    def exclude(self, rows: Ints, excluded: bool = True) -> None:
        if entry := self.snapshot.entry:
            mask = np.zeros(entry.raw.rows, bool)
            mask[np.fromiter(entry.edits.excluded, np.intp, len(entry.edits.excluded))] = True
            mask[rows] = excluded
            edits = msgspec.structs.replace(entry.edits, excluded=tuple(np.flatnonzero(mask).tolist()))
            self.edit("Exclude rows" if excluded else "Restore rows", edits)

    def configure(self, name: str, settings: Settings, *, continuing: bool = False) -> None:
        """Change how the active data set's rule is fitted. That ends the use of a finished rule on it."""
        from workbench.analysis import pipeline

        entry, problem = self.snapshot.entry, self.snapshot.problem

        def check() -> None:
            pipeline.validation_of(settings)
            if problem and entry and not entry.applied:
                pipeline.learner_of(settings, problem)
                if len(problem.classes) > 1:
                    problem.policy(settings.stakes)

        if entry and (settings != entry.settings or entry.applied) and self._accepts(check):
            self.put(name, replace(entry, settings=settings, applied=None), continuing=continuing)

    def apply(self, rule: NamedRule | None) -> None:
        """Use a finished rule on the active data set or, with None, fit one to it again."""
        entry = self.snapshot.entry
        if entry and rule is not entry.applied and (rule is None or self._accepts(lambda: check_fits(rule, entry))):
            self.put("Apply rule" if rule else "Fit a rule", replace(entry, applied=rule))

    def finished_rules(self) -> list[tuple[Entry, Outcome]]:
        """The other data sets that have a finished rule, which could be applied to the active one."""
        others = [entry for entry in self.snapshot.document.entries if entry is not self.snapshot.entry]
        return [(entry, outcome) for entry in others if (outcome := self._refitter.outcome_of(entry))]

    def select(self, rows: Ints) -> None:
        """Select these rows of the data set, which must be in increasing order."""
        self._show(replace(self.snapshot, selection=rows))

    def replay(self, frame: Frame | None) -> None:
        """Show a step of the fit, or with None the rule. A step of an earlier fit, from a late timer, is ignored."""
        if frame is None or any(own is frame for own in self.snapshot.journal.frames()):
            self._show(replace(self.snapshot, frame=frame))

    def grow(self, grown: Entry, outcome: Outcome, drift: DriftReport | None, name: str = "") -> None:
        """Give a data set more rows, with their analysis. Without a `name` it is no step, and Undo keeps the rows."""
        self._refitter.take(grown, outcome, drift)
        if name:
            self.put(name, grown)
            return
        old, selection = self.snapshot, self.snapshot.selection
        before = old.document.entry(grown.key)

        def with_rows(document: Document) -> Document:
            own = document.entry(grown.key)
            is_same = own and before and own.raw is before.raw
            return document.with_entry(replace(own, raw=grown.raw)) if own and is_same else document

        self._adopt(with_rows(old.document), old.history.changed(with_rows))
        self.select(selection)

    def show_following(self, following: Following | None) -> None:
        if following != self.snapshot.following:
            self._show(replace(self.snapshot, following=following))

    def _accepts(self, check: Callable[[], object]) -> bool:
        try:
            check()
        except InputError as error:
            self.refuse(str(error))
            self._show(replace(self.snapshot))  # so that the forms show what still holds
            return False
        return True

    def _adopt(self, document: Document, history: History) -> None:
        old = self.snapshot
        same_rows = old.entry is not None and document.active is not None and old.entry.raw is document.active.raw
        worth_saving = old.project is not None or any(_has_work(entry) for entry in document.entries)
        self.snapshot = replace(
            old,
            document=document,
            history=history,
            unsaved=worth_saving and not document.same_work(self._saved),
            selection=old.selection if same_rows else NO_ROWS,
        )
        self._refitter.follow(document)
        self._show_progress()

    def _show_progress(self) -> None:
        now, old = self._refitter.progress, self.snapshot
        if now is None:
            self._show(replace(old, phase=Phase.DONE, failure="", problem=None, outcome=None, frame=None, drift=None))
            return
        self._show(
            replace(
                old,
                phase=now.phase,
                failure=now.failure,
                problem=now.problem,
                outcome=now.outcome,
                drift=now.drift,
                journal=now.journal,
                frame=old.frame if now.journal is old.journal else None,
            )
        )

    def _show(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._on_change()


def _load_analysis() -> type[Refitter]:
    """Import the methods and the rule file's code, which would hold up the start by a third.

    Every thread comes to them by this one module: two that entered a package by different ways could deadlock.
    """
    from workbench.state.refitting import Refitter

    return Refitter


def check_fits(rule: NamedRule, entry: Entry) -> None:
    """Raise unless the data set has the rule's features, in units that convert."""
    first_row = as_recorded(rule.stored, replace(entry.raw.take(slice(1)), name=entry.name))
    first_row = edited(first_row, entry.edits.corrections)
    matched(first_row, rule.stored.rule.used_inputs)


def _has_work(entry: Entry) -> bool:
    """Whether closing would lose anything. A file that was only opened can simply be opened again."""
    return entry.edits != Edits() or entry.settings != Settings() or entry.origin.pasted is not None
