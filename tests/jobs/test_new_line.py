"""New line: a screen from the stand's good parts, and then a warning when later lots move."""

import signal
from functools import partial
from pathlib import Path

import pytest

from tests.driving import wait_until
from tests.jobs.line import ALL, STEADY, good_parts, later_lots
from tests.jobs.steps import plain
from workbench.cli import following, main

MOVED = ("C_par has moved", "C_par rose by", f"since row {STEADY + 1:,} (batch 4112")


@pytest.fixture
def good(shared, tmp_path):
    return good_parts(shared, tmp_path)


@pytest.fixture
def lots(shared, tmp_path):
    return partial(later_lots, shared, tmp_path)


def test_in_the_window(user, good, lots):
    user.drop(good)
    user.follow("Make a screen")
    rule = user.export()
    assert "of good parts" in user.result and "Run chart" in user.report(rule).pictures
    user.drop(lots(STEADY))
    assert "No drift in 1,500 rows of 12 batches" in plain(user.result)
    user.click((chart := user.window.workspace.guests["Run chart"].panel).follow)
    lots(ALL)
    wait_until(lambda: user.snapshot.entry.raw.rows == ALL, 60)
    user.rest()
    assert all(words in plain(user.result) for words in MOVED)
    assert chart.isVisible() and chart.chart.name == "C_par" and len(chart.chart.changes) == 1
    (user.folder / "report.html").unlink()
    report = user.report()
    assert next(iter(report.pictures)) == "Run chart" and MOVED[0] in plain(report.text)


def test_on_the_command_line(terminal, good, lots):
    terminal.run("fit", good, "-o", "rule.json", status=2)
    said, report = terminal.fit(good, *terminal.advised("--method"))
    assert "of good parts" in report.text and "quadric drift rule.json FILE" in said
    assert "No drift" in terminal.run("drift", "rule.json", lots(STEADY))
    said = plain(terminal.run("drift", "rule.json", lots(ALL), status=3))
    assert all(words in said for words in MOVED)


def test_a_script_that_follows_the_line_is_warned(good, lots, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    steps = iter([lambda: lots(ALL), lambda: signal.raise_signal(signal.SIGINT)])
    monkeypatch.setattr(following, "sleep", lambda _: next(steps)())
    assert main(["fit", str(good), "--method", "screen", "-o", "rule.json"]) == 0
    assert main(["apply", "rule.json", str(lots(STEADY)), "--follow", "-o", "decisions.csv"]) == 0
    assert Path("decisions.csv").read_text().count("\n") == ALL + 1
    assert plain(capsys.readouterr().err).count(MOVED[0]) == 1
