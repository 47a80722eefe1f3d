"""Starting the window."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSettings, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from resources import FOLDER
from workbench.folders import user_folder
from workbench.ui import theme
from workbench.ui.appearance import chosen_theme
from workbench.ui.upkeep import Collector, warm_up
from workbench.ui.window import Window

SWITCH_INTERVAL = 0.0005  # s; with Python's 5 ms a busy worker would delay each of a frame's many calls


def run(paths: Sequence[Path]) -> int:
    application = QApplication(sys.argv[:1])
    prepare(application)
    window = Window()
    window.show()
    if paths:
        window.opener.open_paths(paths)
    QTimer.singleShot(100, warm_up)
    collector = Collector()
    status = application.exec()
    collector.stop()
    # A worker may be deep in a library that cannot be interrupted. Settings are stored and every write is
    # atomic, so nothing is lost by not waiting for it.
    for stream in (sys.stdout, sys.stderr):
        if stream:
            stream.flush()
    os._exit(status)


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
    theme.apply(chosen_theme())
    sys.setswitchinterval(SWITCH_INTERVAL)
