import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit

from algorithms.base.monitor import Monitor
from tests.driving import generated
from tests.spec.lots import lot, write_lot
from tests.user import User
from workbench.analysis.command_line import fit_command
from workbench.analysis.problem import problem_of
from workbench.analysis.settings import Settings
from workbench.data.columns import number_column, text_column
from workbench.data.dataset import Dataset, Role
from workbench.data.spec_limits import SpecLimits
from workbench.state.project.files import read_project, write_project
from workbench.state.project.work import Project
from workbench.state.report import report_of
from workbench.state.views import measurements as views
from workbench.state.views.wafers import wafer_map


@pytest.fixture
def user(window):
    return User(window)


def names(panel):
    return [line.column.name for line in panel.table.content.lines]


def cell(panel, name, place):
    return panel.table.content.index(names(panel).index(name), place)


def test_from_a_drop_to_the_limits_as_the_rule(user, tmp_path):
    data, limits, good = write_lot(tmp_path, labelled=False)
    user.drop(data)
    docks = user.window.workspace.docks
    assert docks["Rows"].in_front
    user.drop(limits)
    assert docks["Measurements"].in_front and len(user.snapshot.document.entries) == 1
    panel, tests = user.panel("Measurements"), lot()[0]
    assert names(panel)[:3] in (["Vout", "Twin", "Iq"], ["Twin", "Vout", "Iq"])
    shown = [cell(panel, "Iq", place).data() for place in (views.LOW, views.HIGH, views.LOSS, views.PPK)]
    ppk = (60 - tests["Iq"].mean()) / 3 / tests["Iq"].std(ddof=1)
    assert shown == ["", "60 µA", f"{100 * (tests['Iq'] > 60).mean():.2g}%", f"{ppk:.2f}"]
    assert "moving range" in panel.caption.text()
    user.follow("Use the spec limits")
    assert f"{(~good).sum()} FAIL and {good.sum()} PASS" in user.result

    QTest.mouseClick(
        panel.table.viewport(), Qt.MouseButton.LeftButton, pos=panel.table.visualRect(cell(panel, "Iq", 0)).center()
    )
    user.rest()
    assert user.panel("Threshold").plot.header.caption == "Spec: at most 60 µA."
    panel.table.edit(cell(panel, "Iq", views.HIGH))
    user.type(panel.table.findChild(QLineEdit), "0.07 mA")
    assert user.rest().final.rule.fitted.model.highs[1] == 70
    assert "--spec Iq=:70" in fit_command(user.snapshot.entry).replace('"', "")
    write_project(Project(user.snapshot.document), tmp_path / "lot.quadric", Monitor())
    assert read_project(tmp_path / "lot.quadric", Monitor()).document.active.edits == user.snapshot.entry.edits
    assert user.command("undo").final.rule.fitted.model.highs[1] == 60

    panel.search.setText("tr")
    assert names(panel) == ["Trim"]
    panel.search.clear()
    panel.table.horizontalHeader().setSortIndicator(views.GAPS, Qt.SortOrder.AscendingOrder)
    assert names(panel)[0] == "Trim"
    user.click(panel.views.button(1))
    assert panel.charts[1].tests == ["Vout", "Twin", "Iq"]
    user.click(panel.views.button(2))
    assert (panel.charts[2].map.shares.ravel() == ~good).all()
    user.session.put("Open", generated("two-roots", 100, settings=Settings(method="lda")))
    user.rest()
    assert docks["Decision regions"].in_front and docks["Measurements"].y() > docks["Decision regions"].y()


def test_a_label_that_restates_the_limits_offers_tests_to_drop(user, tmp_path):
    data, limits, _ = write_lot(tmp_path)
    user.drop(data, limits)
    user.choose(user.panel("Rule").method, "Linear")
    assert "This rule\nSpec limits" in user.result and "only restates" in user.result
    sections = {section.title: section.parts for section in report_of(user.snapshot).sections}
    assert len(sections["Measurements"][1].rows) == 6 and "never fail alone" in sections["Figures"][-1].text
    outcome = user.follow("Drop them").final
    assert [each.name for each in outcome.rule.used_inputs] == ["Vout", "Iq"] and outcome.assessment.risk == 0


def test_without_limits_the_most_telling_measurements_come_first():
    entry = generated("stand", 5000)
    found = views.measurements_of(problem_of(entry.raw), Monitor())
    assert {line.column.name: line.ranked.side for line in found.listed()[:3]} == {
        "C_par": "high",
        "f_res": "both",
        "I_leak": "high",
    }
    assert views.CPK not in found.shown


@pytest.mark.parametrize("unit", [1e-12, 1.0, 1e9])
@pytest.mark.parametrize("limits", [(1.0, 3.0), (None, 3.0), (1.0, None), (3.0, 3.0)])
def test_a_histogram_has_the_failures_and_only_those_beyond_its_limits(limits, unit):
    low, high = (None if limit is None else limit * unit for limit in limits)
    for values, below, above in (([3, 3], False, False), ([0.99, 3, 3.01, np.nan], bool(low), bool(high))):
        column = number_column("a", np.array(values) * unit)
        column = type(column)(column.name, column.values, limits=SpecLimits(low, high))
        (line,) = views.measurements_of(problem_of(Dataset("", (column,))), Monitor()).lines
        assert not low or line.bars[: views.MARGIN_BARS].any() == below
        assert not high or line.bars[-views.MARGIN_BARS :].any() == above
        assert line.failures == below + above


def test_a_wafer_map_shows_each_dies_last_run():
    columns = (
        text_column("Wafer", "AAABB", Role.group),
        number_column("Die X", [4, 5, 4, 4, 5], role=Role.identifier),
        number_column("Die Y", [-1] * 5, role=Role.identifier),
        text_column("Result", ["FAIL", "PASS", "PASS", "FAIL", "PASS"], Role.label),
    )
    problem = problem_of(Dataset("", columns))
    assert [wafer_map(problem, wafer, "").shares.tolist() for wafer in (0, 1, None)] == [[[0, 0]], [[1, 0]], [[0.5, 0]]]
