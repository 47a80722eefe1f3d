"""Wafer sort: the yield, the tests that cause the loss, their Cpk, and the odd dies inside the limits."""

import re

import numpy as np
import pytest

from algorithms.base.monitor import Monitor
from tests.jobs.steps import plain
from workbench.analysis.origin import Origin

WORST = "1190 Ref aft zap <> REF"


@pytest.fixture
def lot(shared):
    return shared / "logs" / "stdf-lot2.stdf.gz"


def learns(text, lot):
    dataset, text = Origin(paths=(str(lot),)).load(Monitor()), plain(text)
    assert "PASS when all 74 tests are within their limits" in text
    assert "Yield 95.4%" in text and "1,389 of 1,456 dies" in text and "First-pass yield 92.2%" in text
    assert "agrees with the tester on all 784 runs" in text

    values = dataset.column(WORST).values
    values = values[~np.isnan(values)]
    failures = np.count_nonzero((values < 3.3399999141693115) | (values > 3.384999990463257))
    cpk = (3.385 - values.mean()) / (3 * abs(np.diff(values)).mean() / 1.128)
    assert f"Test Fails Cpk {WORST} {failures} {cpk:.2f} 1400 Lkg Mos <> LK_PWR 12" in text  # five of those are void

    x, y, test = re.search(r"Odd in Sigmas (\d+), (-\d+) (1250 .*?VCC)", text).groups()
    column, passed = dataset.column(test), np.array(dataset.column("Result").text()) == "PASS"
    oddest = np.nanargmax(np.where(passed, column.values, np.nan))
    assert dataset.matrix(["Die X", "Die Y"])[oddest].tolist() == [int(x), int(y)]
    assert column.values[oddest] < column.limits.high


def test_in_the_window(user, lot):
    user.drop(lot)
    learns(user.result, lot)
    learns(user.report(user.export()).text, lot)
    odd = int(re.search(r"inside the limits: (\d+)", user.result)[1])
    assert len(user.follow("Stop the odd ones too").final.fitted.outliers) == odd


def test_on_the_command_line(terminal, lot):
    said, report = terminal.fit(lot)
    learns(said, lot)
    learns(report.text, lot)
    assert set(report.pictures) == {"Pareto of failing tests", "Wafer map"}
