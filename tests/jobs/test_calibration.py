"""Calibration: CO from the sensors, with intervals, in a workbook."""

import re
import zipfile

import pytest

from tests.jobs.steps import plain


@pytest.fixture
def sheet(shared):
    return shared / "jobs" / "AirQualityUCI.xlsx"


def learns(text):
    text = plain(text)
    sensors = re.search(r"CO\(GT\) from (.*?), by", text)[1]
    assert "PT08.S1(CO)" in sensors and "(GT)" not in sensors
    assert "give the answer away: NMHC(GT), C6H6(GT), NOx(GT) and NO2(GT)" in text
    assert 0.35 < float(re.search(r"Off by ([\d.]+)", text)[1]) < 0.55
    assert 0.5 < float(re.search(r"95% interval: typically ±([\d.]+)", text)[1]) < 1.1
    assert 93 < float(re.search(r"intervals of the predictions held ([\d.]+)%", text)[1]) < 97
    assert "The errors drift" in text and "-200 in CO(GT)" in text
    assert "Left out 2,013 of 9,357 training rows with gaps: 1,683 with no CO(GT), and 330 that lack a reading" in text


def is_a_workbook_with_intervals(folder):
    (path,) = folder.glob("*.xlsx")
    with zipfile.ZipFile(path) as book:
        texts, cells = (book.read(f"xl/{name}.xml").decode() for name in ("sharedStrings", "worksheets/sheet1"))
    assert re.search(r"<f>[^<]*IF\(\$[A-Z]+2 = \(?-200", cells)  # the file's code for no reading
    assert "<f>" in cells and {"PT08.S1(CO)", "prediction", "low", "high"} <= set(
        re.findall(r"<t[^>]*>(.*?)</t>", texts)
    )


def test_in_the_window(user, sheet):
    user.drop(sheet)
    user.follow("Predict CO(GT)")
    learns(user.result)
    is_a_workbook_with_intervals(user.export("xlsx"))
    learns(user.report().text)


def test_on_the_command_line(terminal, sheet):
    terminal.run("fit", sheet, "-o", "rule.json", status=2)
    said, report = terminal.fit(sheet, *terminal.advised("--target"))
    learns(said)
    learns(report.text)
    assert "7,344 of 9,357 rows went into the analysis." in report.text
    is_a_workbook_with_intervals(terminal.export("xlsx"))
