import sys
import threading

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from tests.driving import settle
from tests.projects import shown
from workbench.folders import user_folder
from workbench.ui import failures as module
from workbench.ui.failures import FailureDialog, Failures


@pytest.fixture
def install(window, monkeypatch):
    """Call it in the test, since pytest puts its own hooks back after the fixtures."""
    made = []

    def install():
        monkeypatch.setattr(sys, "excepthook", sys.excepthook)
        monkeypatch.setattr(threading, "excepthook", threading.excepthook)
        made.append(Failures(window))
        made[0].install()
        return made[0]

    yield install
    made[0].log.close()


def fail(*_):
    raise ValueError("<b>boom</b> \udcff")


def fail_often(window, times):
    for _ in range(times):
        QTimer.singleShot(0, fail)
    settle(window.hub)


def test_errors_on_every_thread_share_one_dialog_and_the_log(window, install):
    failures, repeats = install(), []
    failures.repeated.connect(repeats.append)
    thread = threading.Thread(target=lambda: 1 / 0, name="stray")
    thread.start()
    thread.join()
    window.session.jobs.start("faulty", lambda _: {}["key"], print)
    fail_often(window, 50)
    (dialog,) = shown(window, FailureDialog)
    dialog.copy.click()
    for text in (QApplication.clipboard().text(), failures.log.path.read_text()):
        assert all(word in text for word in ("ZeroDivisionError", "KeyError", "<b>boom</b>", "Python 3."))
    assert QApplication.clipboard().text().count("ValueError: ") == 1
    dialog.go_on.click()
    fail_often(window, 1)
    assert not shown(window, FailureDialog) and len(repeats) == 50 and window.isVisible()
    QTimer.singleShot(0, lambda: [][0])
    settle(window.hub)
    assert "IndexError" in shown(window, FailureDialog)[0].details.toPlainText()


def test_the_log_is_bounded(window, install, monkeypatch):
    monkeypatch.setattr(module, "LOG_BYTES", 2000)
    failures = install()
    fail_often(window, 100)
    sizes = [path.stat().st_size for path in failures.log.path.parent.iterdir()]
    assert len(sizes) == module.OLD_LOGS + 1 and max(sizes) < 2100


def test_without_a_log_there_is_still_the_dialog(window, install):
    user_folder().mkdir(exist_ok=True)
    (user_folder() / "logs").touch()
    failures = install()
    fail_often(window, 1)
    assert "boom" in shown(window, FailureDialog)[0].details.toPlainText() and not failures.log.working
