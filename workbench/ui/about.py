"""The About box."""

from __future__ import annotations

import platform

from PySide6.QtCore import Qt, qVersion
from PySide6.QtWidgets import QMessageBox, QWidget

from workbench.folders import user_folder
from workbench.version import version


def show_about(window: QWidget) -> None:
    box = QMessageBox(window, textFormat=Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle("About Quadric")
    box.setIconPixmap(window.windowIcon().pixmap(64))
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setText(
        f"Quadric {version()}\n\n"
        "It turns a lab data file into a decision rule that you can see, trust and ship.\n\n"
        f"Python {platform.python_version()} and Qt {qVersion()}, on {platform.system()} {platform.machine()}. "
        "Qt and PySide6 are used under the GNU LGPL, version 3.\n\n"
        f"Settings and logs are in {user_folder()}"
    )
    box.open()
