"""How the real process ends: by closing, by Cancel and closing, and by being killed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

START = """
import os, sys, threading
from pathlib import Path
from PySide6.QtCore import QTimer
from workbench import app, atomic
from workbench.analysis import pipeline
from workbench.analysis.origin import Origin
from tests.driving import generated, settle, wait_until

folder, stuck = Path(sys.argv[1]), threading.Event()

def hang(*_):
    stuck.set()
    threading.Event().wait()

def guarded(window):
    try:
        steps(window)
    except BaseException:
        sys.__excepthook__(*sys.exc_info())
        os._exit(9)

class Window(app.Window):
    def show(self):
        super().show()
        QTimer.singleShot(0, lambda: guarded(self))

app.Window = Window

def steps(window):
"""


def run(folder, *steps):
    code = START + "".join(f"    {step}\n" for step in steps) + "app.run([])"
    ended = subprocess.run(
        [sys.executable, "-c", code, folder],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"QUADRIC_HOME": str(folder / "home")},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert "Traceback" not in ended.stderr and not (folder / "home" / "logs").exists(), ended.stderr
    return ended.returncode


def files(folder):
    return [path.name for path in folder.rglob("*") if path.is_file()]


def test_closing_does_not_wait_for_a_load_a_fit_or_a_cancelled_write(tmp_path):
    status = run(
        tmp_path,
        "assert 'h5py' not in sys.modules",
        "def write(_):",
        "    with atomic.replacing(folder / 'slow.csv'): hang()",
        "window.hub.save(folder / 'slow.csv', write); wait_until(stuck.is_set); stuck.clear()",
        "window.session.jobs.cancel()",
        "pipeline.fit = hang; window.session.put('Open', generated('moons')); wait_until(stuck.is_set); stuck.clear()",
        "Origin.load = hang; window.opener.open(Origin(paths=('big.csv',))); wait_until(stuck.is_set)",
        "assert window.close()",
    )
    assert (status, files(tmp_path)) == (0, ["Quadric.ini"])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_the_next_start_recovers_the_work_of_a_killed_one(tmp_path):
    killed = run(
        tmp_path,
        "from tests.projects import start_work",
        "start_work(window, cost=37.0)",
        "wait_until(lambda: list(folder.glob('home/recovery/*/work')))",
        "os.kill(os.getpid(), 9)",
    )
    recovered = run(
        tmp_path,
        "from tests.projects import answer",
        "settle(window.hub); answer(window, 'Recover'); snapshot = settle(window.hub)",
        "assert snapshot.final and list(snapshot.settings.stakes.costs.values()) == [37]",
        "window.projects.save_as(folder / 'work.quadric'); assert not window.close()",
    )
    assert (killed, recovered, sorted(files(tmp_path))) == (-9, 0, ["Quadric.ini", "work.quadric"])
