"""Board test: which runs fail, and on what."""

import re

import pytest

from tests.jobs.steps import plain


@pytest.fixture
def log(shared):
    return shared / "logs" / "spea-ict.csv"


def logged_failures(log):
    """The failed steps of each run that the tester failed, straight from the log's lines."""
    runs = log.read_text(encoding="utf-8").split("START;")[1:]
    return {
        number: {f"{c[3]}.{c[4]} {c[2]}" for c in (line.split(";") for line in run.splitlines() if ";FAIL(" in line)}
        for number, run in enumerate(runs, 1)
        if "BOARDRESULT;FAIL" in run
    }


def learns(text, log):
    assert "9 of 10 runs fail" in text and "Passed: run 10." in plain(text)
    told = {}
    for runs, steps in re.findall(r"(?m)^Runs? ([\d, andto]+?) (?:also )?fails? on (.*)\.$", text.replace("\xa0", " ")):
        names = {re.sub(r" \(.*", "", step) for step in re.split(r"(?:,| and) (?=\d+\.\d+ [A-Z]{1,3}[\d-])", steps)}
        numbers = list(map(int, re.findall(r"\d+", runs)))
        for number in range(numbers[0], numbers[1] + 1) if " to " in runs else numbers:
            told.setdefault(number, set()).update(names)
    assert told == logged_failures(log)
    assert "767.1 C335 (1.157 nF, over 1.15 nF)" in plain(text)
    assert "617.1 R707 (44.17 kohm, under 69.75 kohm) in 10 runs" in plain(text)  # which the tester passes


def test_in_the_window(user, log):
    user.drop(log)
    learns(user.result, log)
    confusion = user.follow("Leave those tests out").final.assessment.confusion
    assert confusion[1].tolist() == [0, 1, 0] and not confusion[0, 1]
    assert "9 of 10 runs fail" in user.report(user.export()).text


def test_on_the_command_line(terminal, log):
    assert "The rule fails 1 run that the tester passed." in terminal.run("fit", log, "-o", "rule.json")
    learns(terminal.text, log)
    said, report = terminal.fit(log, *terminal.advised("--ignore"))
    assert "Runs 1 to 9 fail on 763.1 C332" in report.text and "that the tester passed" not in said
