"""`apply --follow`, with the tester writing during the command's pauses."""

import io
import signal
from pathlib import Path

import pandas as pd
import pytest

from workbench.cli import following


@pytest.fixture
def during_pauses(monkeypatch):
    """Each pause runs the next step, and the one after the last presses Ctrl+C."""

    def plan(*steps):
        left = iter([*steps, lambda: signal.raise_signal(signal.SIGINT)])
        monkeypatch.setattr(following, "sleep", lambda _: next(left)())

    return plan


@pytest.fixture
def lines(quadric, parts):
    quadric("fit", "parts.csv", "--method", "qda", "-o", "rule.json")
    return Path("parts.csv").read_bytes().splitlines(keepends=True)


def test_it_writes_what_apply_would_as_the_rows_come(quadric, lines, during_pauses):
    log, out, seen = Path("log.csv"), Path("out.csv"), []
    log.touch()
    during_pauses(
        lambda: log.write_bytes(b"".join(lines[:2]) + lines[2][:20]),
        lambda: seen.append(out.read_text().count("\n")),
        lambda: log.write_bytes(b"".join(lines[:100])) and log.rename("log.csv.1"),
        lambda: log.write_bytes(b"".join([lines[0], *lines[100:], b"SN9999,107,5"])),
    )
    ran = quadric("apply", "rule.json", log, "--follow", "-o", out)
    whole = quadric("apply", "rule.json", "parts.csv")
    assert seen == [2]
    pd.testing.assert_frame_equal(pd.read_csv(out), pd.read_csv(io.StringIO(whole.out)), rtol=1e-9)
    assert ran.err.splitlines()[-1] == whole.err.splitlines()[-1] and "not complete" in ran.err


def test_a_folder_may_hold_the_output_and_be_lost_for_a_while(quadric, lines, during_pauses):
    (folder := Path("line")).mkdir()
    during_pauses(
        lambda: (folder / "a.csv").write_bytes(lines[0] + lines[1]),
        lambda: folder.rename("away"),
        lambda: Path("away/b.csv").write_bytes(lines[0] + lines[2]) and Path("away").rename(folder),
    )
    ran = quadric("apply", "rule.json", folder, "--follow", "-o", folder / "out.csv")
    written = [line.split(",")[:2] for line in (folder / "out.csv").read_text().splitlines()]
    assert written == [["file", "Serial"], ["a.csv", "SN0000"], ["b.csv", "SN0001"]]
    assert "Cannot reach" in ran.err and "can be reached again" in ran.err and "out.csv" not in ran.err


def test_a_counter_is_copied_although_one_row_cannot_show_that_it_counts(quadric, parts, write_table, during_pauses):
    columns = {"UDI": range(1, 241), **{name: cells for name, cells in parts.items() if name != "Serial"}}
    quadric("fit", write_table("counted.csv", columns), "--method", "qda", "-o", "rule.json")
    write_table("log.csv", {name: cells[:1] for name, cells in columns.items()})
    during_pauses()
    assert quadric("apply", "rule.json", "log.csv", "--follow").out.startswith("UDI,decision,")


def test_what_cannot_be_followed_is_refused(quadric, lines):
    assert "Cannot read" in quadric("apply", "rule.json", "none.csv", "--follow", status=2).err
    assert "every run" in quadric("apply", "rule.json", "parts.csv", "--follow", "--retests", "last", status=2).err
