"""The window's commands, each declared once for the menus, the tool bar, the keyboard and the docks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from algorithms.synthetic import Truth
from workbench.state.snapshot import Snapshot, why_no_rule
from workbench.ui.widgets import enable

DATA_SET_MENU = "rename duplicate remove | reload preview | test-set"
Obstacle = Callable[[Snapshot], str]


@dataclass(frozen=True)
class Command:
    name: str
    text: str
    help: str
    run: Callable[[], object]
    shortcut: str | QKeySequence.StandardKey = ""
    obstacle: Obstacle | None = None  # why it cannot be done now
    checked: Callable[[Snapshot], bool] | None = None


def needs_data(snapshot: Snapshot) -> str:
    return "" if snapshot.entry else "Open a data file first."


def needs_rule(snapshot: Snapshot) -> str:
    """Why a command that needs a rule cannot run, or nothing. Its dialog can wait for a fit that is under way."""
    return "" if snapshot.outcome or snapshot.busy else why_no_rule(snapshot)


def needs_final_rule(snapshot: Snapshot) -> str:
    return "" if snapshot.final else why_no_rule(snapshot)


def needs_file(snapshot: Snapshot) -> str:
    return "" if snapshot.entry and snapshot.entry.origin.paths else "Only a data set from a file can be read again."


def needs_text(snapshot: Snapshot) -> str:
    return "" if snapshot.entry and snapshot.entry.origin.is_read else "This is for data from a file or the clipboard."


def needs_truth(snapshot: Snapshot) -> str:
    return "" if isinstance(snapshot.truth, Truth) else "A study needs generated classes, with all their features."


def needs_past(snapshot: Snapshot) -> str:
    return "" if snapshot.history.past else "Nothing has been changed."


def needs_future(snapshot: Snapshot) -> str:
    return "" if snapshot.history.future else "Nothing has been undone."


class Actions(dict[str, QAction]):
    def __init__(self) -> None:
        super().__init__()
        self._commands: list[Command] = []

    def declare(self, window: QWidget, commands: Iterable[Command]) -> None:
        for command in commands:
            action = self[command.name] = QAction(command.text, window)
            action.setProperty("help", command.help)
            action.triggered.connect(lambda _=False, run=command.run: run())
            if isinstance(command.shortcut, str):
                action.setShortcut(QKeySequence(command.shortcut))
            else:
                action.setShortcuts(command.shortcut)
            enable(action, "")
            window.addAction(action)
            action.setCheckable(command.checked is not None)
            self._commands.append(command)

    def fill(self, menu: QMenu, names: str) -> None:
        """Add actions to a menu. `names` are separated by spaces, with | for a line."""
        menu.setToolTipsVisible(True)
        for name in names.split():
            menu.addSeparator() if name == "|" else menu.addAction(self[name])

    def follow(self, snapshot: Snapshot) -> None:
        for command in self._commands:
            if command.obstacle:
                enable(self[command.name], command.obstacle(snapshot))
            if command.checked:
                self[command.name].setChecked(command.checked(snapshot))
