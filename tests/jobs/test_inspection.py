"""Inspection: seven classes from seven columns of 0 and 1, and which of them are confused."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.jobs.steps import plain


@pytest.fixture
def plates(shared):
    return shared / "jobs" / "steel-plates.csv"


def learns(text, rule, plates):
    figures = json.loads(rule.read_text(encoding="utf-8"))["provenance"]["held_out"]
    confusion, classes = np.array(figures["confusion"]), figures["classes"]
    assert dict(zip(classes, confusion.sum(axis=1), strict=True)) == pd.read_csv(plates).iloc[:, -7:].sum().to_dict()
    assert 0.3 < figures["risk"] < 0.42  # neighbouring rows are alike, and random folds would promise 0.21
    assert "One of 7 classes" in plain(text)
    i, j = classes.index("Bumps"), classes.index("Other_Faults")
    first, second = re.search(r"Most often confused: (.*?), (.*?) \(", plain(text)).groups()
    assert first == f"Bumps with Other_Faults ({confusion[i, j] + confusion[j, i]} rows)"
    assert second == "Other_Faults with Pastry"


def test_in_the_window(user, plates):
    user.drop(plates)
    learns(user.result, rule := user.export(), plates)
    learns(user.report(rule).text, rule, plates)


def test_on_the_command_line(terminal, plates):
    said, report = terminal.fit(plates)
    learns(said, Path("rule.json"), plates)
    learns(report.text, Path("rule.json"), plates)
