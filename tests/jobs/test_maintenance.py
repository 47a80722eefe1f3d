"""Maintenance: the three laws by which a machine fails, as a checklist for a PLC."""

import math
import re

import pytest

from tests.jobs.steps import plain

RPM = 60 / (2 * math.pi)  # in one radian a second
# The laws by which the set's author made its failures.
LAWS = {
    r"Process temperature − Air temperature < ([\d.]+) and Rotational speed < ([\d.]+)": (8.6, 1380),
    r"Rotational speed × Torque < ([\d.]+) or > ([\d.]+)": (3500 * RPM, 9000 * RPM),
    r"Torque × Tool wear > ([\d.]+) when Type is L": (11_000,),
}


@pytest.fixture
def log(shared):
    return shared / "jobs" / "ai4i2020.csv"


def has_the_laws(text):
    for law, limits in LAWS.items():
        assert list(map(float, re.search(law, plain(text)).groups())) == pytest.approx(limits, rel=0.01)


def is_for_a_plc(folder):
    (code,) = (path.read_text(encoding="utf-8") for path in folder.glob("*.st"))
    has_the_laws(code.replace("\n *", ""))
    assert "FUNCTION_BLOCK" in code and "in_tool_wear : LREAL" in code and "HDF" not in code


def test_in_the_window(user, log):
    user.drop(log)
    has_the_laws(user.result)
    user.price("1", "50")
    is_for_a_plc(user.export("st"))
    has_the_laws(user.report().text)


def test_on_the_command_line(terminal, log):
    has_the_laws(terminal.run("fit", log, "-o", "rule.json"))
    said, report = terminal.fit(log, *terminal.advised("--cost"))
    has_the_laws(said)
    has_the_laws(report.text)
    assert "give the answer away: TWF, HDF, PWF, OSF and RNF" in said
    is_for_a_plc(terminal.export("st"))
