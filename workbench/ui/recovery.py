"""Keeping unsaved work shortly after each change, and offering it after a crash."""

from __future__ import annotations

import secrets
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QTimer
from PySide6.QtWidgets import QWidget

from algorithms.base.phrases import listed
from workbench.folders import user_folder
from workbench.state.document import Document
from workbench.state.project.drafts import Draft, Glance
from workbench.state.project.work import Project
from workbench.ui.hub import Hub
from workbench.ui.plain_text import one_line
from workbench.ui.projects import Projects
from workbench.ui.question import Answer, Question, Role

DELAY = 1000  # ms from a change to its draft


class Claim:
    """The lock by which a running copy owns a draft's folder. Qt frees the lock of a dead one."""

    def __init__(self, folder: Path) -> None:
        self.draft = Draft(folder)
        self.lock = QLockFile(str(folder.with_suffix(".lock")))
        self.lock.setStaleLockTime(0)  # however old, a living owner keeps it

    def delete(self) -> None:
        self.draft.delete()
        self.lock.unlock()


class Recovery:
    def __init__(self, hub: Hub, window: QWidget, projects: Projects) -> None:
        self._hub, self._session, self._window, self._projects = hub, hub.session, window, projects
        self._folder = user_folder() / "recovery"
        self._own: Claim | None = None
        self._offered: Claim | None = None
        self._kept: Document | None = None  # what the draft holds, or is about to
        self._warned = False
        self._timer = QTimer(window, singleShot=True, interval=DELAY)
        self._timer.timeout.connect(self._keep)
        hub.changed.connect(self._follow)

    def offer(self) -> None:
        """Offer to recover the newest work that a copy left behind, if there is any."""
        if claim := self._orphan():
            self._offered = claim
            ask = partial(self._ask, claim)
            self._session.jobs.start((self, "offer"), claim.draft.glance, ask, failed=lambda _: ask(None))

    def close(self) -> None:
        """Remove this copy's draft. Call on a normal exit, after the jobs have been cancelled."""
        self._timer.stop()
        if self._own:
            self._own.delete()
        if self._offered:
            self._offered.lock.unlock()
        self._own = self._offered = None

    def _follow(self) -> None:
        snapshot = self._session.snapshot
        if snapshot.unsaved and snapshot.document is not self._kept and not self._timer.isActive():
            self._timer.start()
        elif not snapshot.unsaved and self._kept and self._own:
            self._kept, draft = None, self._own.draft
            self._session.jobs.start(self, lambda _: draft.withdraw(), lambda _: None)

    def _keep(self) -> None:
        snapshot = self._session.snapshot
        if snapshot.unsaved and (claim := self._own or self._claim()):
            self._own, self._kept = claim, snapshot.document
            write = partial(claim.draft.write, self._projects.draft(), snapshot.project)
            self._session.jobs.start(self, write, lambda _: None, failed=lambda _: self._warn(), queue=True)

    def _claim(self) -> Claim | None:
        claim = Claim(self._folder / f"{time.time_ns()}-{secrets.token_hex(4)}")
        with suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            if claim.lock.tryLock(0):
                claim.draft.folder.mkdir(mode=0o700)
                return claim
        self._warn()
        return None

    def _warn(self) -> None:
        if not self._warned:
            self._warned = True
            self._hub.told.emit(f"Cannot write to {self._folder}, so unsaved work would not survive a crash.")

    def _orphan(self) -> Claim | None:
        """The newest draft that a dead copy left behind. Newer folders that hold no work are deleted."""
        with suppress(OSError):
            for name in sorted({path.name.partition(".")[0] for path in self._folder.glob("*-*")}, reverse=True):
                claim = Claim(self._folder / name)
                if claim.lock.tryLock(0):
                    if claim.draft.has_work:
                        return claim
                    claim.delete()
        return None

    def _ask(self, claim: Claim, glance: Glance | None) -> None:
        def discard() -> None:
            claim.delete()
            self.offer()

        answers = [
            Answer("Discard", "Delete this work for good.", Role.DestructiveRole, discard),
            Answer("Later", "Ask again at the next start (Esc).", Role.RejectRole, claim.lock.unlock),
        ]
        if glance is None:
            question = "Discard unsaved work that cannot be read?"
            detail = f"It is damaged, or from a newer Quadric. It lies in {claim.draft.folder}."
        else:
            names = [glance.project.name] if glance.project else [one_line(name, 40) for name in glance.names]
            question = f"Recover your work on {listed(names, 3)}?"
            detail = f"Quadric did not close normally. It kept your unsaved work on {glance.kept:%Y-%m-%d at %H:%M}."
            adopt = partial(self._adopt, claim, glance.project)
            recover = partial(self._projects.replace_with, claim.draft.read, adopt, "Recovering")
            answers.insert(0, Answer("Recover", "Go on where you were.", Role.AcceptRole, recover))
        Question(self._window, question, detail, answers).open()

    def _adopt(self, claim: Claim, path: Path | None, project: Project) -> None:
        """Show the recovered work and take over its draft, so that a second crash loses nothing either."""
        self._session.jobs.drop(self)
        if self._own:
            self._own.delete()
        self._own, self._offered, self._kept = claim, None, project.document
        self._projects.show(project, path, saved=False)
