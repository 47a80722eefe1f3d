"""The Help menu."""

from __future__ import annotations

import platform
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, qVersion
from PySide6.QtWidgets import QMessageBox, QWidget

from workbench.folders import user_folder
from workbench.ui.actions import Command
from workbench.ui.hub import Hub

if TYPE_CHECKING:
    from workbench.ui.manual import Manual


class HelpCommands:
    def __init__(self, hub: Hub, window: QWidget) -> None:
        self._hub, self._window = hub, window

    def commands(self) -> list[Command]:
        return [
            Command("manual", "&Manual", "Read the manual. It needs no network.", self.show_manual, "F1"),
            Command("about", "&About Quadric", "See which version this is.", self.show_about),
        ]

    def show_manual(self) -> Manual:
        from workbench.ui.manual import Manual

        manual = self._window.findChild(Manual) or Manual(self._hub, self._window)
        manual.show()
        manual.raise_()
        manual.activateWindow()
        return manual

    def show_about(self) -> QMessageBox:
        from workbench.version import version

        box = QMessageBox(self._window, textFormat=Qt.TextFormat.PlainText)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setWindowTitle("About Quadric")
        box.setIconPixmap(self._window.windowIcon().pixmap(64))
        box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        box.setText(
            f"Quadric {version()}\n\n"
            "It turns a lab data file into a decision rule that you can see, trust and ship.\n\n"
            f"Python {platform.python_version()} and Qt {qVersion()}, on {platform.system()} {platform.machine()}. "
            "Qt and PySide6 are used under the GNU LGPL, version 3.\n\n"
            f"Settings and logs are in {user_folder()}"
        )
        box.open()
        return box
