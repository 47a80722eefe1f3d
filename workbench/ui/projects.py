"""Saving and opening projects, and asking before unsaved work is lost."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.state.document import Document
from workbench.state.project import PROJECT_SUFFIX
from workbench.state.project.container import ChangedOnDisk
from workbench.state.project.files import read_project, write_project
from workbench.state.project.saved_rules import SavedRules
from workbench.state.project.work import Project
from workbench.state.snapshot import Snapshot
from workbench.ui.actions import Command, needs_data
from workbench.ui.file_dialogs import ask_save_path, file_stem
from workbench.ui.hub import Hub
from workbench.ui.keys import end_typing
from workbench.ui.opening import remember_file
from workbench.ui.plain_text import one_line
from workbench.ui.question import Answer, Question, Role

if TYPE_CHECKING:
    from workbench.ui.workspace import Workspace

Key = QKeySequence.StandardKey
Step = Callable[[], object]


class Projects:
    def __init__(self, hub: Hub, window: QWidget, workspace: Callable[[], Workspace]) -> None:
        self._hub, self._session, self._window, self._workspace = hub, hub.session, window, workspace
        self._saved_rules = SavedRules(hub.session)
        self._after_writing: Step | None = None
        self._closing: Document | None = None
        # Of each file as this copy last read or wrote it. A save's worker updates it, for the save that is queued next.
        self._seals: dict[Path, str] = {}
        hub.changed.connect(self._saved_rules.follow)
        hub.write_ended.connect(self._go_on)

    def commands(self) -> list[Command]:
        return [
            Command("new", "&New", "Close every data set and start afresh.", self.new, Key.New, _needs_work),
            Command(
                "save",
                "&Save project",
                "Keep the data, settings, rules and layout in one file.",
                self.save,
                Key.Save,
                _needs_work,
            ),
            Command(
                "save-as",
                "Save project &as…",
                "Save the project under another name.",
                self.ask_path,
                "Ctrl+Shift+S",
                _needs_work,
            ),
        ]

    def new(self) -> None:
        self.leave(lambda: self.show(Project(Document()), None))

    def open(self, path: Path) -> None:
        def show(project: Project) -> None:
            remember_file(path)
            self.show(project, path.absolute())

        self.replace_with(partial(read_project, path), show, f"Opening {path.name}")

    def save(self, then: Step | None = None) -> None:
        if path := self._session.snapshot.project:
            self.save_as(path, then)
        else:
            self.ask_path(then)

    def ask_path(self, then: Step | None = None) -> None:
        name = file_stem(self._session.snapshot.title or "project") + PROJECT_SUFFIX
        # With another ending the file would not open as a project, and might replace a data file.
        ask_save_path(self._window, name, lambda path: self.save_as(path, then), only_ending=True)

    def save_as(self, path: Path, then: Step | None = None) -> None:
        """Save the project there, and call `then` only if the file was written."""
        end_typing(self._window)
        document, rules, layout = self._session.snapshot.document, self._saved_rules.to_save(), self._layout()
        own, seals = self._session.snapshot.project, self._seals

        def write(monitor: Monitor) -> None:
            expected = seals.get(own, "") if own and own.resolve() == path.resolve() else None
            seals[path.absolute()] = write_project(Project(document, rules(), layout), path, monitor, expected)

        def saved(_: object) -> None:
            self._session.mark_saved(document, path.absolute())
            remember_file(path)
            self._hub.told.emit(f"Saved {path}")

        def failed(error: InputError) -> None:
            if isinstance(error, ChangedOnDisk):
                self._ask_about_change(path, error, self._after_writing)
            else:
                self._session.refuse(str(error))

        self._after_writing = then or self._after_writing
        self._hub.save(path, write, saved, failed)

    def draft(self) -> Project:
        """The work as it stands, without the rules that fitting will give again."""
        snapshot = self._session.snapshot
        seal = self._seals.get(snapshot.project, "") if snapshot.project else ""
        return Project(snapshot.document, self._saved_rules.unproven(), self._layout(), seal=seal)

    def leave(self, then: Step, given_up: Document | None = None) -> None:
        """Call `then` once every file is written and the work is saved, or is the `given_up` one that may be lost."""
        if self._free_to_leave(given_up):
            then()
        elif self._hub.writing:
            self._after_writing = partial(self.leave, then, given_up)
        else:
            self._ask(then)

    def may_close(self) -> bool:
        """Whether the window may close now. If not, it is closed again when it may be."""

        def close() -> None:
            self._closing = self._session.snapshot.document
            self._window.close()

        if self._free_to_leave(self._closing):
            return True
        self.leave(close)
        return False

    def replace_with(self, read: Callable[[Monitor], Project], show: Callable[[Project], None], stage: str) -> None:
        """Read a project and show it. The window keeps its work, and stays usable, until the reading has succeeded."""

        def start() -> None:
            given_up = self._session.snapshot.document
            self._session.jobs.start(self, read, lambda new: self.leave(partial(show, new), given_up), stage=stage)

        self.leave(start)

    def show(self, project: Project, path: Path | None, *, saved: bool = True) -> None:
        self._session.jobs.cancel()  # a file that is still being read belongs to the old work
        self._saved_rules.expect(project)
        self._seals = {path: project.seal} if path else {}
        self._session.load(project.document, path, saved=saved)
        if project.document.entries and project.layout:
            self._workspace().restore_layout(project.layout)
        if project.notes:
            self._session.refuse(" ".join(project.notes))

    def _free_to_leave(self, given_up: Document | None) -> bool:
        end_typing(self._window)
        snapshot = self._session.snapshot
        at_risk = snapshot.unsaved and not (given_up and given_up.same_work(snapshot.document))
        return not (at_risk or self._hub.writing)

    @property
    def _asking(self) -> bool:
        return any(question.isVisible() for question in self._window.findChildren(Question))

    def _ask_about_change(self, path: Path, change: ChangedOnDisk, then: Step | None) -> None:
        def replace() -> None:
            self._seals[self._session.snapshot.project or path] = change.seal
            self.save_as(path, then)

        answers = (
            Answer(
                "Save as…", "Keep both, with yours under another name.", Role.AcceptRole, lambda: self.ask_path(then)
            ),
            Answer("Replace", "Lose what was saved there meanwhile.", Role.DestructiveRole, replace),
            Answer("Cancel", "Save nothing, and go back to your work (Esc).", Role.RejectRole),
        )
        detail = "Another copy of Quadric, or another person, has saved it. Replacing it loses their changes."
        if self._asking:
            self._session.refuse(f"Nothing was saved. {change}")
        else:
            Question(self._window, str(change), detail, answers).open()

    def _ask(self, then: Step) -> None:
        if self._asking:
            return
        snapshot = self._session.snapshot
        answers = (
            Answer("Save", "Save the project first.", Role.AcceptRole, lambda: self.save(partial(self.leave, then))),
            Answer("Discard", "Lose the changes.", Role.DestructiveRole, partial(self.leave, then, snapshot.document)),
            Answer("Cancel", "Go back to your work (Esc).", Role.RejectRole),
        )
        detail = (
            "Otherwise the changes since you last saved it are lost."
            if snapshot.project
            else "A project keeps the data with your roles, exclusions, costs and rules. Otherwise those are lost."
        )
        Question(
            self._window, f"Save your work on {one_line(snapshot.title or 'project', 48)}?", detail, answers
        ).open()

    def _go_on(self, written: bool) -> None:
        if not written:
            self._after_writing = None
        elif self._after_writing and not self._hub.writing:
            step, self._after_writing = self._after_writing, None
            step()

    def _layout(self) -> bytes:
        return self._workspace().layout_state if self._session.snapshot.entry else b""


def _needs_work(snapshot: Snapshot) -> str:
    return "" if snapshot.project else needs_data(snapshot)
