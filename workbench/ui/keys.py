"""Keeps the window's shortcuts working while the user types in a field."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit, QWidget

Key = QKeySequence.StandardKey
EDITING = (Key.Undo, Key.Redo, Key.Paste, Key.Cancel)  # these belong to the field


def end_typing(window: QWidget) -> None:
    """Enter what is still being typed in a field, since it is part of the work."""
    if isinstance(field := window.focusWidget(), QLineEdit) and field.isModified():
        field.clearFocus()


class ShortcutKeeper(QObject):
    """Gives the window its shortcuts. On Linux and macOS a field would take Ctrl+E, say, to move its cursor."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._watch)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        pressed = QKeySequence(event.keyCombination())
        if any(map(event.matches, EDITING)) or not any(pressed in each.shortcuts() for each in self._window.actions()):
            return False
        end_typing(self._window)
        event.ignore()
        return True

    def _watch(self, _: QWidget | None, field: QWidget | None) -> None:
        if isinstance(field, QLineEdit) and field.window() is self._window:
            field.installEventFilter(self)
