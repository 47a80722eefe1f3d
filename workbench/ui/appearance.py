"""The choice between the light theme, the dark one, and whichever the desktop has."""

from __future__ import annotations

from functools import partial

import shiboken6
from PySide6.QtCore import QObject, QSettings, Qt
from PySide6.QtWidgets import QApplication, QWidget

from workbench.ui import theme
from workbench.ui.actions import Command
from workbench.ui.hub import Hub

CHOICES = {"system": "Theme of the &desktop", "light": "&Light theme", "dark": "Dar&k theme"}


def chosen() -> str:
    return str(QSettings().value("theme", "system"))


def chosen_theme() -> theme.Theme:
    dark_desktop = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    return theme.THEMES.get(chosen(), theme.DARK if dark_desktop else theme.LIGHT)


class Appearance(QObject):
    def __init__(self, hub: Hub) -> None:
        super().__init__(hub)
        self._hub = hub
        QApplication.styleHints().colorSchemeChanged.connect(self._apply)
        theme.apply(chosen_theme())

    def commands(self) -> list[Command]:
        return [self._command(name, text) for name, text in CHOICES.items()]

    def _command(self, name: str, text: str) -> Command:
        help = "The colours of the window and its plots."
        return Command(f"theme-{name}", text, help, lambda: self.choose(name), checked=lambda _: chosen() == name)

    def choose(self, name: str) -> None:
        QSettings().setValue("theme", name)
        self._apply()

    def _apply(self) -> None:
        """Restyling, redrawing the plots and painting take a turn each, and nothing is painted half changed."""
        for window in (windows := [each for each in QApplication.topLevelWidgets() if each.isVisible()]):
            window.setUpdatesEnabled(False)
        theme.apply(chosen_theme())
        self._hub.changed.emit()
        for window in windows:
            self._hub.soon(partial(_paint_again, window))


def _paint_again(window: QWidget) -> None:
    if shiboken6.isValid(window):  # a menu or a dialog may have gone meanwhile
        window.setUpdatesEnabled(True)
