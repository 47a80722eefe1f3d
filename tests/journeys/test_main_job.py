"""From a lab file to a rule, and what happens to bad input on the way."""

import csv
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import Qt

from algorithms.methods import METHODS, Classifier, Regressor
from tests.driving import generated
from tests.user import User
from workbench.analysis.origin import Origin
from workbench.analysis.settings import Settings
from workbench.data.dataset import Role
from workbench.data.generated import Recipe
from workbench.ui import theme
from workbench.ui.window import Window

PLOTS = ("Projection", "Threshold", "Decision regions", "Convergence")


def filled(user):
    plots = [user.panel(title).plot for title in PLOTS]
    return all(not plot.message and plot.view.addedItems + plot.view.childGroup.childItems() for plot in plots)


def test_from_the_stand_file_to_a_rule_that_the_command_line_agrees_with(user, shared, tmp_path):
    stand = shared / "stand" / "stand.csv"
    dataset = user.drop(stand).problem.dataset
    assert [column.name for role in (Role.label, Role.group) for column in dataset.having(role)] == ["Result", "Batch"]
    assert [f.unit for f in user.snapshot.problem.features] == ["F", "Hz", "A", "Ohm", "°C", "%", "V", "dB", "°", "N"]
    assert filled(user)
    assert "on held-out rows (5 sets by Batch)" in user.result

    user.type(user.panel("Rule").stakes.costs["FAIL"].field, "50")
    threshold = user.panel("Threshold")
    user.choose(threshold.along, "f_res")
    assert threshold.plot.header.caption.startswith("Two limits: PASS between them.")
    assert [field.text() for field in threshold.limits.fields] == ["2.3949 GHz", "2.4056 GHz"]

    before, ruler = threshold.readout.text(), threshold.plot.bottom.ruler
    user.drag(threshold.plot, (threshold.limits.lines[1].value(), 0.5), (ruler.position(2.408e9), 0.5))
    low, high = threshold.intervals.limits
    assert high == pytest.approx(2.408e9, abs=4e5)
    assert threshold.readout.text() != before
    user.click(threshold.use)
    assert user.result.startswith("PASS when 2.39") and "judged on the training rows" in user.result

    user.command("export")
    user.press(user.dialog(), Qt.Key.Key_Return)
    rule = user.name_file(tmp_path / "rule.json")
    command = [sys.executable, "-m", "workbench", "apply", rule, stand]
    applied = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    decisions = [row["decision"] for row in csv.DictReader(applied.splitlines())]
    table = user.panel("Rows").model.table
    shown = table.fields[table.decision_field].text
    assert decisions == [shown(row).replace("none", "") for row in range(5000)]
    f_res = dataset.column("f_res").values
    assert np.array_equal(np.array(decisions) == "PASS", (f_res > low) & (f_res < high))


def test_a_file_without_a_header(user, shared):
    assert user.drop(shared / "lab-files" / "uci-ecoli.data").final.assessment.risk < 0.2
    assert filled(user)


@pytest.mark.usefixtures("no_search")
def test_one_file_for_each_class(user, tmp_path):
    rng = np.random.default_rng(0)
    for name, centre in (("PASS", 0), ("FAIL", 4)):
        np.savetxt(
            tmp_path / f"{name}.csv", rng.normal(centre, 1, (60, 2)), delimiter=",", header="U [V],I [mA]", comments=""
        )
    user.drop(tmp_path / "PASS.csv", tmp_path / "FAIL.csv")
    user.dialog().reject()
    assert user.rest().problem.classes == ("FAIL", "PASS")
    assert user.snapshot.final.assessment.risk < 0.05
    assert "not the real class rates" in user.result
    user.type(user.panel("Rule").stakes.priors["FAIL"].field, "2")
    assert "Assumes 2% FAIL" in user.result and "not the real class rates" not in user.result


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (bytes(range(256)) * 20, "binary"),
        (b"name,colour\nbolt,red\nnut,blue\nscrew,red\n", "number"),
    ],
    ids=["missing", "empty", "binary", "words"],
)
@pytest.mark.usefixtures("no_search")
def test_a_bad_file_gets_its_cause_and_changes_nothing(user, tmp_path, content, cause):
    before = user.click(user.window.start_page.samples[1])
    path = tmp_path / ("&lt;bad.csv" if sys.platform == "win32" else "<b>bad.csv")  # Windows allows no < in a name
    if content is not None:
        path.write_bytes(content)
    after = user.drop(path)
    assert path.name in user.banner and cause in user.banner
    assert (after.document, after.outcome) == (before.document, before.outcome)
    assert user.window.banner.remedy.isVisible() == (content is not None)


def test_one_class_is_named_as_the_cause(user, tmp_path):
    (tmp_path / "good.csv").write_text("u,Result\n1.5,PASS\n2.1,PASS\n1.7,PASS\n")
    assert user.drop(tmp_path / "good.csv").outcome is None
    assert "only one class, PASS" in user.result and "Next: Make a screen" in user.result
    assert not user.panel("Decision regions").plot.message


@pytest.mark.usefixtures("no_search")
def test_a_negative_cost_is_refused(user):
    before = user.click(user.window.start_page.samples[1])
    field = user.panel("Rule").stakes.costs["FAIL"].field
    assert user.type(field, "-5").outcome is before.outcome
    assert ("cannot be negative" in user.banner, field.text()) == (True, "1")
    user.type(field, "5")
    assert not user.banner


def test_a_rule_file_opens_alone_applies_to_data_and_is_refused_by_other_data(user, tmp_path):
    user.click(user.window.start_page.samples[1])
    user.command("save-data")
    data = user.name_file(tmp_path / "parts.csv")
    user.command("export")
    user.press(user.dialog(), Qt.Key.Key_Return)
    rule, words = user.name_file(tmp_path / "rule.json"), user.snapshot.final.words
    user.command("remove")
    assert user.drop(rule).final.words == words
    assert [entry.name for entry in user.drop(data).document.entries] == ["parts.csv"]
    assert user.snapshot.entry.applied.name == "rule.json"
    user.window.opener.open(Origin(recipe=Recipe("moons", 100)))
    before = user.rest()
    assert user.drop(rule).outcome is before.outcome
    assert "rule.json cannot be applied" in user.banner and "U_out" in user.banner


@pytest.mark.parametrize("name", ["moons", "many-classes", "two-roots", "plant"])
def test_every_method_fills_the_docks(user, name):
    user.session.put("Open", generated(name, 240, settings=Settings(validation={"folds": 2})))
    user.rest()
    for method in METHODS.values():
        if isinstance(method, Regressor if name == "plant" else Classifier):
            outcome = user.choose(user.panel("Rule").method, method.title).final
            assert outcome.rule.method == method.name
            assert outcome.words in user.result and "95% interval" in user.result
            plots = [panel.plot for panel in map(user.panel, PLOTS) if hasattr(panel, "plot")]
            assert [plot.message for plot in plots] == [""] * len(plots), method.name


def test_rows_selected_in_a_plot_light_up_and_can_be_excluded(user):
    user.session.put("Open", generated("moons", settings=Settings(method="qda")))
    user.rest()
    projection, rows = user.panel("Projection"), user.panel("Rows")
    selection = user.drag(projection.plot, (0.02, 0.02), (0.3, 0.98), Qt.KeyboardModifier.ShiftModifier).selection
    assert 50 < len(selection) < 500
    assert projection.cloud.places[0, selection].max() < 0.31
    assert f"Row {selection[0] + 1}" in projection.describe_row(selection[0])
    user.choose(rows.filter, "Selected")
    assert rows.model.table.rows.tolist() == selection.tolist()
    assert user.click(rows.exclude).final.assessment.rows == 1000 - len(selection)
    user.choose(rows.filter, "Excluded")
    assert rows.model.rowCount() == len(selection)
    assert user.click(rows.restore).final.assessment.rows == 1000


@pytest.mark.usefixtures("no_search")
def test_rows_sort_by_any_column(user):
    user.click(user.window.start_page.samples[1])
    rows = user.panel("Rows")
    place = [field.heading for field in rows.model.table.fields].index("U_out [V]")
    rows.view.horizontalHeader().setSortIndicator(place, Qt.SortOrder.DescendingOrder)
    values = user.rest().problem.matrix[:, 0]
    assert values[rows.model.table.rows].tolist() == sorted(values, reverse=True)


@pytest.mark.usefixtures("no_search")
def test_labels_that_differ_in_case_can_be_merged(user, tmp_path):
    lines = [f"{index % 3 + 0.1 * (index % 7):.2f},{('AA', 'Aa', 'bb')[index % 3]}" for index in range(60)]
    (tmp_path / "genes.csv").write_text("\n".join(["u,class", *lines]))
    assert len(user.drop(tmp_path / "genes.csv").problem.classes) == 3
    assert user.follow("Merge AA").problem.classes == ("AA", "bb")


@pytest.mark.usefixtures("no_search")
def test_theme_layout_and_recent_files_are_remembered(user, qtbot, tmp_path):
    (tmp_path / "s.csv").write_text("u,class\n1.1,A\n2.4,A\n3.2,A\n7.5,B\n8.1,B\n9.9,B\n")
    user.drop(tmp_path / "s.csv")
    user.command("theme-dark")
    user.window.workspace.docks["Projection"].close()
    user.window.close()
    theme.apply(theme.LIGHT)
    again = User(Window())
    qtbot.addWidget(again.window)
    again.window.show()
    assert theme.current() is theme.DARK
    assert again.click(again.window.start_page.recent[0]).entry.name == "s.csv"
    assert again.window.workspace.docks["Projection"].isHidden()
    again.command("reset-layout")
    assert filled(again)
