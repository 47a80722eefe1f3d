"""What only a real process shows: imports, signals, pipes and terminals."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and pseudo-terminals")


def start(*arguments, python=(), environment=(), **streams):
    command = [sys.executable, *python, "-m", "workbench", *arguments]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ROOT)} | dict(environment), **streams)


@pytest.fixture
def opened(quadric, monkeypatch):
    """The lists of files with which the window was opened."""
    calls = []
    monkeypatch.setattr("workbench.app.run", lambda paths: calls.append([path.name for path in paths]) or 0)
    return calls


def test_files_open_the_window_even_if_named_like_a_command(quadric, parts, opened):
    Path("inspect").write_text("1")
    for arguments in ([], ["parts.csv", "inspect"], ["inspect"], ["./inspect", "parts.csv"]):
        quadric(*arguments)
    assert "240 rows" in quadric("inspect", "parts.csv").out
    assert opened == [[], ["parts.csv", "inspect"], ["inspect"], ["inspect", "parts.csv"]]


def test_a_slip_opens_no_window(quadric, parts, opened):
    assert "Did you mean `quadric evaluate`" in quadric("evalute", "parts.csv", "--json", status=2).err
    assert "The commands are" in quadric("train", "parts.csv", status=2).err
    assert "No such file" in quadric("gone.csv", status=2).err
    assert "required" in quadric("fit", status=2).err
    assert opened == []


def test_no_display_gets_a_message(quadric, opened, monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert ("needs a display" in quadric(status=2).err, opened) == (True, [])


@posix
def test_a_start_without_a_console():
    with start("generate", "moons", "-o", "-", preexec_fn=lambda: os.close(1)) as process:
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("apply rule.json parts.csv", {"jinja2", "scipy.linalg", "workbench.analysis.pipeline", "algorithms.methods"}),
        ("fit parts.csv --method qda -o new.json", {"jinja2"}),
        ("--help", {"numpy"}),
    ],
)
def test_a_command_imports_only_what_it_needs(quadric, parts, command, unwanted):
    quadric("fit", "parts.csv", "--method", "qda", "-o", "rule.json")
    process = start(*command.split(), python=["-X", "importtime"])
    imported = {line.rpartition("|")[2].strip() for line in process.communicate()[1].decode().splitlines()}
    assert (process.returncode, "workbench.cli" in imported) == (0, True)
    assert not imported & {"PySide6", "pyqtgraph", "numba", "h5py", *unwanted}


def test_output_is_utf8_on_any_console(quadric, parts):
    out, err = start("inspect", "parts.csv", environment={"PYTHONIOENCODING": "ascii", "LC_ALL": "C"}).communicate()
    assert ("°C" in out.decode(), err) == (True, b"")


def test_a_closed_pipe_ends_quietly():
    with start("generate", "moons", "--rows", "50000", "-o", "-") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_closed_pipe_for_the_notes_gives_the_same_status():
    with start("inspect", "absent.csv") as process:
        process.stderr.close()
        assert process.wait() == 141


@posix
def test_a_terminal_shows_progress_and_ctrl_c_leaves_the_old_file(tmp_path):
    screen, terminal = os.openpty()
    (output := tmp_path / "many.csv").write_text("old")
    with start("generate", "moons", "--rows", "5000000", "-o", output, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"% Writing" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        with suppress(OSError):  # how a terminal says that its last user has left
            while more := os.read(screen, 1000):
                shown += more
    os.close(screen)
    assert (process.returncode, shown.split(b"\r")[-2]) == (130, b"Stopped.")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("many.csv", "old")]
