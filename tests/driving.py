"""Driving the window's parts from tests."""

import gc
import time

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtWidgets import QApplication

from algorithms.base.monitor import Monitor
from workbench.analysis.entry import Entry
from workbench.analysis.origin import Origin
from workbench.data.generated import Recipe


def spin():
    QApplication.processEvents()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    time.sleep(0.002)  # unlike Qt's own waits, this lets the workers have the interpreter


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        spin()


def settle(hub):
    """Wait until nothing is running and everything is drawn, and return the snapshot."""
    for _ in range(3):
        wait_until(lambda: hub.at_rest)
        spin()
    wait_until(lambda: hub.at_rest)
    return hub.session.snapshot


def leaked_widgets():
    """Describe the widgets that are still alive, and delete them so that only one test is blamed."""
    if not QApplication.topLevelWidgets():
        return []
    spin()
    spin()  # deleting one widget may ask for the deletion of another
    if QApplication.topLevelWidgets():  # Python may own them, in a cycle
        gc.unfreeze()
        gc.collect()
    leaked = [
        f"{type(widget).__name__} holding {[type(child).__name__ for child in widget.children()]}"
        for widget in QApplication.topLevelWidgets()
        if widget.parent() is None
    ]
    for widget in QApplication.topLevelWidgets():
        widget.deleteLater()
    spin()
    return leaked


def entry_of(origin, **fields):
    dataset = origin.load(Monitor())
    return Entry(dataset.name, dataset, origin, **fields)


def generated(name, rows=None, **fields):
    return entry_of(Origin(recipe=Recipe(name, rows)), **fields)


def show_small(window):
    """At 1366 × 768, the least that the window is made for, whatever the screen."""
    window.setWindowState(Qt.WindowState.WindowNoState)
    window.resize(1366, 768)
    window.show()
