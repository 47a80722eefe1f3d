"""Following the files of a data set in the window: it grows, and a fixed rule judges each new row."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted
from workbench.analysis.entry import Entry, NamedRule
from workbench.analysis.following import follower_for, why_not_followed
from workbench.data.dataset import Dataset
from workbench.data.edits import edited
from workbench.state.session import Session
from workbench.state.snapshot import Following, Snapshot, why_no_rule

if TYPE_CHECKING:
    from workbench.data.following import Follower
    from workbench.state.growing import GrowingSet, Grown

MOST_NOTICES = 20
REST = 3  # after working new rows in, it rests so many times as long, and the next rows come together
LOOKING, GROWING = "looking", "growing"


def why_not_following(snapshot: Snapshot) -> str:
    if snapshot.following:
        return ""
    if not (snapshot.entry and snapshot.final):
        return why_no_rule(snapshot)
    return why_not_followed(snapshot.entry.origin)


@dataclass(eq=False)
class _Run:
    entry: Entry  # as it was left by the last rows, or before the first
    growth: GrowingSet
    follower: Follower
    has_begun: bool = False
    is_on: bool = True
    pieces: list[Dataset] = field(default_factory=list)  # read, but not yet in the data set
    notices: list[str] = field(default_factory=list)
    look_due: float = 0
    growth_due: float = 0
    last_rows: str = ""


class Tracker:
    """Follows one data set at a time. Call `tick` several times a second, from the session's thread.

    Starting is a step for Undo, since it fixes the rule. New rows are none: they join every step since.
    """

    def __init__(self, session: Session) -> None:
        self._session, self._jobs = session, session.jobs
        self._run: _Run | None = None

    @property
    def has_work(self) -> bool:
        run = self._run
        return bool(run and (run.is_on or run.pieces or self._jobs.running(LOOKING) or not self._entry_of(run)))

    def toggle(self) -> None:
        from workbench.analysis.provenance import stored_rule
        from workbench.state.growing import GrowingSet

        snapshot, run = self._session.snapshot, self._run
        entry, outcome = snapshot.entry, snapshot.final
        if run and (run.is_on or (entry and entry.key == run.entry.key and self._entry_of(run))):
            run.is_on = not run.is_on  # it goes on where it stopped, so rows of rotated files are kept
            self._show(run)
        elif entry and outcome:
            self._end()

            def prepare(_: Monitor) -> _Run:
                rule = entry.applied or NamedRule(entry.name, stored_rule(outcome, entry))
                corrections = entry.edits.corrections
                return _Run(
                    entry,
                    GrowingSet(rule),
                    follower_for(rule.stored, entry.origin, lambda raw: edited(raw, corrections)),
                )

            self._jobs.start(GROWING, prepare, self._begin, stage=f"Starting to follow {entry.origin.title}")

    def tick(self) -> None:
        if (run := self._run) is None:
            return
        if (entry := self._entry_of(run)) is None:
            self._give_up(run)
            return
        if run.is_on and time.monotonic() >= run.look_due and not self._jobs.running(LOOKING):
            self._look(run)
        if run.pieces and time.monotonic() >= run.growth_due and not self._jobs.running(GROWING):
            self._grow(run, entry)

    def _entry_of(self, run: _Run) -> Entry | None:
        entry = self._session.snapshot.document.entry(run.entry.key)
        is_same = entry and entry.raw is run.entry.raw and entry.applied is run.entry.applied
        return entry if entry and is_same and (run.has_begun or entry is run.entry) else None

    def _begin(self, run: _Run) -> None:
        self._run = run
        self._show(run)
        self.tick()

    def _end(self, reason: str = "") -> None:
        run, self._run = self._run, None
        self._jobs.drop(LOOKING)
        self._jobs.drop(GROWING)
        self._session.show_following(None)
        if run and reason:
            self._session.refuse(f"{run.entry.origin.title} is no longer followed: {reason}")

    def _look(self, run: _Run) -> None:
        def done(pieces: list[Dataset]) -> None:
            run.pieces += pieces
            run.notices = list(dict.fromkeys([*run.notices, *run.follower.take_notices()]))[-MOST_NOTICES:]
            run.look_due = time.monotonic() + run.follower.pause
            self._show(run)

        stage = "" if run.look_due else f"Reading {run.entry.origin.title}"
        self._jobs.start(
            LOOKING,
            lambda monitor: list(run.follower.look(monitor)),
            done,
            failed=self._fail,
            stopped=self._end,
            stage=stage,
        )

    def _grow(self, run: _Run, entry: Entry) -> None:
        pieces, began = list(run.pieces), time.monotonic()

        def done(result: Grown) -> None:
            grown, outcome, drift, lost = result
            if self._entry_of(run) is None:
                self._give_up(run)
                return
            del run.pieces[: len(pieces)]
            self._session.grow(grown, outcome, drift, "" if run.has_begun else f"Follow {entry.origin.title}")
            if run.has_begun:
                run.last_rows = f"{counted(grown.raw.rows - entry.raw.rows, 'new row')} at {time.strftime('%H:%M:%S')}"
            run.entry, run.has_begun = grown, True
            run.growth_due = time.monotonic() + REST * (time.monotonic() - began)
            self._show(run)
            if lost:
                self._session.refuse(lost)

        self._jobs.start(GROWING, partial(run.growth.of, entry, pieces), done, failed=self._fail, stopped=self._end)

    def _give_up(self, run: _Run) -> None:
        is_open = self._session.snapshot.document.entry(run.entry.key)
        self._end("its rule or its rows were changed." if is_open and run.is_on else "")

    def _fail(self, error: InputError) -> None:
        self._end(str(error))

    def _show(self, run: _Run) -> None:
        state = Following(run.entry.key, run.entry.origin.title, run.last_rows, run.follower.outage, tuple(run.notices))
        self._session.show_following(state if run.is_on else None)
