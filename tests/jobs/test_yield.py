"""Yield: labels joined from a second file; that the process drifts, and how little a rule can promise."""

import numpy as np
import pytest

from tests.jobs.steps import plain


@pytest.fixture
def files(shared):
    return shared / "jobs" / "secom.data.gz", shared / "jobs" / "secom_labels.data"


def learns(text, files):
    text, failed = plain(text), np.loadtxt(files[1], usecols=0) == 1
    rates = [100 * tenth.mean() for tenth in np.array_split(failed, 10)]
    assert "Joined secom_labels.data by row order" in text
    assert (
        f"The process drifts: along the file, the rate of faults runs from {min(rates):.1f}% to {max(rates):.1f}%"
        in text
    )
    assert "A rule can promise little here" in text


def test_in_the_window(user, files):
    user.drop(*files)
    learns(user.result, files)
    user.price("1", "14")
    learns(user.report(user.export()).text, files)


def test_on_the_command_line(terminal, files):
    learns(terminal.run("fit", *files, "-o", "rule.json"), files)
    assert terminal.advised("--cost") == ["--cost", "1=50"]
    said, report = terminal.fit(*files, "--cost", "1=14")  # what a miss costs here
    learns(said, files)
    learns(report.text, files)
    assert terminal.advised("--validation") == ["--validation", "time"]
