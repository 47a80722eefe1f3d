"""New line: a screen from the stand's good parts, and then a warning when later lots move."""

import signal
from pathlib import Path

import pytest

from tests.driving import wait_until
from tests.jobs.steps import plain
from workbench.cli import following, main

HEADER_LINES, STEADY, ALL = 6, 1500, 2750  # rows: 12 lots as before, and then 10 that have moved
SHIFT = 0.2e-12  # of C_par, in farads: about 2 σ
MOVED = ("C_par has moved", "C_par rose by", f"since row {STEADY + 1:,} (batch 4112")


@pytest.fixture
def good(shared, tmp_path):
    lines = (shared / "stand" / "stand.csv").read_bytes().splitlines(keepends=True)
    (path := tmp_path / "good.csv").write_bytes(b"".join(line for line in lines if b";FAIL" not in line))
    return path


@pytest.fixture
def lots(shared, tmp_path):
    """Writes so many of next month's rows, for which nobody knows the result yet."""
    lines = (shared / "stand" / "next-month.csv").read_bytes().splitlines()
    table = [line.split(b";")[:-1] for line in lines[4 : HEADER_LINES + ALL]]
    for cells in table[2 + STEADY :]:
        cells[3] = (b"%.6e" % (float(cells[3].replace(b",", b".")) + SHIFT)).replace(b".", b",")

    def write(rows):
        text = b"\r\n".join([*lines[:4], *map(b";".join, table[: 2 + rows]), b""])
        (path := tmp_path / "line.csv").write_bytes(text)
        return path

    return write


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
