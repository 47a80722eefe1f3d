"""Starting the window."""

from __future__ import annotations

import sys

from PySide6.QtCore import QSettings
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from resources import FOLDER
from workbench.folders import user_folder
from workbench.ui import theme

SWITCH_INTERVAL = 0.0005  # s; with Python's 5 ms a busy worker would delay each of a frame's many calls


def prepare(application: QApplication) -> None:
    """Name, settings and looks: all that a window, or a plot drawn offscreen, expects."""
    application.setOrganizationName("Quadric")
    application.setApplicationName("Quadric")
    application.setDesktopFileName("quadric")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(user_folder() / "settings"))
    application.setWindowIcon(QIcon(str(FOLDER / "icons" / "quadric.svg")))
    if not application.property("theme"):
        application.setStyle("Fusion")
    theme.apply(theme.LIGHT)
    sys.setswitchinterval(SWITCH_INTERVAL)
