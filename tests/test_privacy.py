"""What is passed to others names no account, and a project still finds its sources."""

import shutil
from pathlib import PurePosixPath, PureWindowsPath

import numpy as np
import pytest

from algorithms.base.monitor import Monitor
from tests.driving import entry_of, settle
from tests.reports import Page
from workbench.analysis.origin import Origin
from workbench.cli import main
from workbench.privacy import relative_path, short_paths
from workbench.state.document import Document
from workbench.state.project import files
from workbench.state.project.files import read_project, write_project
from workbench.state.project.work import Project
from workbench.ui.data_commands import DataCommands

ACCOUNT = "zq-account"


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path / "disk" / ACCOUNT
    home.mkdir(parents=True)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    return home


def measured(path, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    noise = np.random.default_rng(seed).normal(size=40)
    path.write_text(
        "U,Result\n" + "".join(f"{u + 5 * (n % 2)},{('PASS', 'FAIL')[n % 2]}\n" for n, u in enumerate(noise))
    )
    return path


def saved(path, *sources):
    entry = entry_of(Origin(paths=tuple(map(str, sources))))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_project(Project(Document((entry,), entry.key)), path, Monitor())
    return path


def sources_of(path):
    """The files that Reload reads."""
    return [source.path for source in read_project(path, Monitor()).document.active.origin.load(Monitor()).sources]


def leaks(path, tmp_path):
    content = path.read_bytes().replace(b"\0", b"")  # UTF-16 too
    return [word for word in (ACCOUNT, tmp_path.name) if word.encode() in content]


@pytest.mark.parametrize(
    ("file", "folder", "way"),
    [
        ("/home/ann/lab/a.csv", "/home/ann/lab", "a.csv"),
        ("/home/ann/data/a.csv", "/home/ann/projects", "../data/a.csv"),
        ("/home/ann/a.csv", "/home/bob", None),
        ("/home/ann/a.csv", "/home", None),
        ("/srv/data/a.csv", "/opt", None),
        (f"/media/{ACCOUNT}/stick/a.csv", "/media/share", None),
        (r"C:\Users\Ann\Data\a.csv", r"c:\users\ann\Projects", "../Data/a.csv"),
        (r"C:\Users\Ann\a.csv", r"C:\Users\Public", None),
        (r"D:\Data\a.csv", r"C:\Data", None),
        (r"D:\Data\a.csv", "D:\\", "Data/a.csv"),
        (r"\\server\lab\a.csv", r"C:\Data", None),
    ],
)
def test_relative_paths(home, file, folder, way):
    kind = PurePosixPath if file.startswith("/") else PureWindowsPath
    assert relative_path(kind(file), kind(folder)) == way


def test_short_paths_keep_the_folders_that_tell_files_apart():
    assert short_paths(["/home/ann/PASS/1.csv", "/home/ann/FAIL/2.csv"]) == ["PASS/1.csv", "FAIL/2.csv"]
    assert short_paths([r"C:\Users\Ann\a.csv", r"D:\Lots\a.csv", r"D:\b.csv"]) == ["home/a.csv", "Lots/a.csv", "b.csv"]


def test_nothing_that_a_command_writes_names_the_account(desktop, home, tmp_path):
    data = [measured(home / "lot.csv"), measured(home / "old" / "lot.csv", 1)]
    options = [*data, "--method", "lda"]
    (out := home / "out").mkdir()
    for command in (
        ["fit", *options, "--test", measured(tmp_path / "next.csv", 2), "-o", out / "rule.json"],
        ["report", *options, "-o", out / "report.html"],
        ["report", *options, "-o", out / "report.pdf"],
        ["apply", out / "rule.json", data[0], "-o", out / "decisions.csv"],
        ["export", out / "rule.json", "--to", "c", "-o", out],
        ["export", out / "rule.json", "--to", "python", "-o", out],
        ["generate", "moons", "--rows", "20", "-o", out / "moons.h5"],
    ):
        assert main(list(map(str, command))) == 0
    assert [leaks(path, tmp_path) for path in out.iterdir()] == [[]] * 8
    assert "quadric fit lot.csv old/lot.csv" in Page((out / "report.html").read_text(encoding="utf-8")).text


def test_nothing_that_the_window_writes_names_the_account(window, home, tmp_path):
    window.opener.open_paths([measured(home / "lot.csv"), measured(home / "old" / "lot.csv", 1)])
    settle(window.hub)
    (out := tmp_path / "out").mkdir()
    commands = DataCommands(window.hub, window)
    window.projects.save_as(out / "work.quadric")
    commands.save_data(out / "data.csv")
    commands.save_data(out / "data.h5")
    commands.save_decisions(out / "decisions.csv")
    settle(window.hub)
    assert [leaks(path, tmp_path) for path in out.iterdir()] == [[]] * 4


@pytest.mark.parametrize("place", ["lab", "lab/data", "data"])
def test_a_project_that_moves_with_its_data_reloads_from_there(home, tmp_path, place):
    measured(home / "job" / place / "lot.csv")
    saved(home / "job" / "lab" / "work.quadric", home / "job" / place / "lot.csv")
    moved = shutil.copytree(home / "job", tmp_path / "moved")
    assert sources_of(moved / "lab" / "work.quadric") == [moved / place / "lot.csv"]


def test_a_project_that_moves_alone_reloads_from_where_its_data_was(home, tmp_path):
    data = measured(home / "lot.csv")
    assert sources_of(saved(home / "work.quadric", data).rename(tmp_path / "work.quadric")) == [data]


def test_far_data_is_found_by_this_computer_and_elsewhere_beside_the_project(home, tmp_path, monkeypatch):
    data = measured(home / "lab" / "lot.csv")
    project = saved(tmp_path / "share" / "work.quadric", data)
    beside = measured(project.with_name("lot.csv"))
    assert not leaks(project, tmp_path) and sources_of(project) == [data]
    monkeypatch.setenv("QUADRIC_HOME", str(tmp_path / "another computer"))
    assert sources_of(project) == [beside]


def test_the_full_paths_of_version_1_are_followed_and_not_saved_again(home, tmp_path, monkeypatch):
    data = measured(home / "lot.csv")
    with monkeypatch.context() as patch:
        patch.setattr(files, "linked", lambda record, _: record)
        patch.setattr(files.container, "VERSION", 1)
        old = saved(tmp_path / "old.quadric", data)
    assert leaks(old, tmp_path) and sources_of(old) == [data]
    write_project(read_project(old, Monitor()), tmp_path / "new.quadric", Monitor())
    assert not leaks(tmp_path / "new.quadric", tmp_path)
    moved = data.rename(tmp_path / "lot.csv")
    assert sources_of(old) == [moved]
