"""Starting the window."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QSettings, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from algorithms.base.monitor import Monitor
from algorithms.base.traces import Journal
from resources import FOLDER
from workbench import atomic
from workbench.analysis.entry import Entry
from workbench.analysis.origin import Origin
from workbench.data.dataset import Dataset
from workbench.folders import user_folder
from workbench.state.document import Document
from workbench.state.snapshot import Snapshot
from workbench.ui import theme
from workbench.ui.appearance import chosen_theme
from workbench.ui.failures import Failures
from workbench.ui.upkeep import Collector, tame_allocator, warm_up
from workbench.ui.window import Window

if TYPE_CHECKING:
    from workbench.analysis.outcome import Outcome

SWITCH_INTERVAL = 0.0005  # s; with Python's 5 ms a busy worker would delay each of a frame's many calls


class Application(QApplication):
    file_opened = Signal(Path)  # macOS sends a double-clicked file as an event, not as an argument

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_opened.emit(Path(event.file()))
            return True
        return super().event(event)


def run(paths: Sequence[Path]) -> int:
    application = Application(sys.argv[:1])
    prepare(application)
    window = Window()
    failures = Failures(window)
    failures.repeated.connect(window.status.tell)
    failures.install()
    application.file_opened.connect(lambda path: window.opener.open_paths([path]))
    window.show()
    window.recovery.offer()
    if paths:
        window.opener.open_paths(paths)
    QTimer.singleShot(100, warm_up)
    collector = Collector()
    status = application.exec()
    collector.stop()
    # A worker may be deep in a library that cannot be interrupted. Settings are stored and every write is
    # atomic, so nothing is lost by not waiting for it.
    atomic.remove_unfinished()
    for stream in (sys.stdout, sys.stderr):
        if stream:
            stream.flush()
    os._exit(status)


def report(
    entry: Entry, outcome: Outcome, path: Path, journal: Journal | None = None, test: Dataset | None = None
) -> None:
    """Write the report of a finished fit, as PDF if `path` ends so and else as HTML. It needs no display."""
    from workbench.analysis.measured import with_measured
    from workbench.ui.reporting import write_report

    if QApplication.instance() is None:
        # Windows always has a desktop, and Qt's offscreen platform finds no fonts there.
        prepare(QApplication(["quadric", "-platform", "windows" if sys.platform == "win32" else "offscreen"]))
    judges = [Entry(test.name, test, Origin())] if test else []
    document = Document((entry, *judges), entry.key, judges[0].key if judges else None)
    outcome = replace(outcome, fitted=with_measured(outcome.fitted, Monitor()))
    collector = Collector()
    try:
        write_report(Snapshot(document, problem=outcome.problem, outcome=outcome, journal=journal or Journal()), path)
    finally:
        collector.stop()
        gc.enable()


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
    tame_allocator()
