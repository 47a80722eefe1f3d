"""Small things that make the window plain to a test engineer."""

import errno
import os

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFontDatabase, QKeyEvent, QTextCursor
from PySide6.QtWidgets import QApplication

from algorithms.base.monitor import Monitor
from tests.driving import entry_of, generated, settle
from tests.user import User
from workbench.analysis.glossary import TERMS
from workbench.analysis.origin import Origin
from workbench.analysis.settings import Settings
from workbench.data.edits import ColumnLimits
from workbench.state.report import report_of
from workbench.state.views.measurements import failure_counts
from workbench.ui.docks.data.columns import GAP_MARK
from workbench.ui.docks.result import ResultPanel
from workbench.ui.plain_text import unbroken

pytestmark = pytest.mark.usefixtures("no_search")


@pytest.fixture
def user(window):
    return User(window)


def parts(rows=200):
    rng, faulty = np.random.default_rng(0), np.arange(rows) % 10 == 0
    serials = [f"LINE-7/2027-01-04/SN-{number:08}" for number in range(rows)]
    table = pd.DataFrame({"Serial": serials, "U [V]": rng.normal(3 * faulty), "I [A]": rng.normal(size=rows)})
    return table.assign(Result=np.where(faulty, "FAIL", "PASS"))


def drop(user, table, path):
    table.to_csv(path, index=False)
    return user.drop(path)


def is_in_sight(text, words):
    found = text.document().find(words)
    assert not found.isNull(), words
    return text.viewport().rect().contains(text.cursorRect(found))


def titles(choice):
    return [choice.itemText(index) for index in range(choice.count())]


def test_a_field_leaves_the_windows_shortcuts_alone_and_what_was_typed_counts(user, tmp_path):
    drop(user, parts(), tmp_path / "a.csv")
    user.window.activateWindow()
    user.follow("Give the cost of an escape")
    field = user.panel("Rule").stakes.costs["FAIL"].field
    assert field.hasFocus()
    field.insert("50")

    def is_taken(key):
        event = QKeyEvent(QEvent.Type.ShortcutOverride, key, Qt.KeyboardModifier.ControlModifier)
        event.ignore()
        QApplication.sendEvent(field, event)
        return event.isAccepted()

    assert is_taken(Qt.Key.Key_Z) and not user.rest().settings.stakes.costs
    assert not is_taken(Qt.Key.Key_E) and user.rest().settings.stakes.costs == {"FAIL": 50}
    assert "Next: Export the rule" in user.result and user.result.count("Next:") == 1


def test_notes_leave_the_mistakes_and_the_next_step_in_sight(user, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        rng.normal(size=(42, 30)), columns=[f"{chr(65 + j % 26)}{'x' * (j // 26)}v" for j in range(30)]
    )
    outcome = drop(user, table.assign(Class=[f"kind {k % 7}" for k in range(42)]), tmp_path / "a.csv").final
    text = user.panel("Result").text
    assert len(outcome.notes) > 6 and not is_in_sight(text, "In detail")
    assert all(is_in_sight(text, words) for words in ("7 kind 6", "Next:", "notes below"))
    user.follow("notes below")
    assert text.verticalScrollBar().value() > 0
    cursor = text.document().find("held-out")
    cursor.movePosition(QTextCursor.MoveOperation.Left)
    cursor.movePosition(QTextCursor.MoveOperation.Right)
    assert TERMS["held-out"] in cursor.charFormat().toolTip()


def test_columns_are_searched_and_sorted_and_their_gaps_have_a_legend(user, tmp_path):
    table = parts()
    drop(user, table, tmp_path / "a.csv")
    data = user.panel("Data")
    assert not data.legend.isVisible()
    table.loc[3:9, "I [A]"] = np.nan
    drop(user, table, tmp_path / "b.csv")

    def names():
        return [line.cells[0] for line in data.columns.lines]

    assert data.legend.isVisible() and [GAP_MARK in line.cells[1] for line in data.columns.lines] == [0, 0, 1, 0]
    for order, expected in (
        ("By name", "I Result Serial U"),
        ("By role", "Result U I Serial"),
        ("By gaps", "I Serial U Result"),
    ):
        user.choose(data.order, order)
        assert names() == expected.split()
    data.search.setText("[v")
    assert names() == ["U"]
    assert user.pick(data.columns, "U", "Ignored").problem.sample.features == ("I",)


def test_classes_named_0_and_1_are_named_with_their_label(user, tmp_path):
    table = parts().rename(columns={"Result": "Machine failure"})
    table["Machine failure"] = (table["Machine failure"] == "FAIL").astype(int)
    drop(user, table, tmp_path / "a.csv")
    result = user.result.replace("\N{NO-BREAK SPACE}", " ")
    assert result.startswith("Machine failure = 0 or 1, from U and I")
    assert "of 20 with Machine failure = 1" in result and "(always Machine failure = 0)" in result
    assert "of 20 with Machine failure = 1" in user.panel("Threshold").readout.text()
    words = user.choose(user.panel("Rule").method, "Checklist").final.words
    assert words.startswith("Machine failure = 1 if U > ") and words.endswith("otherwise Machine failure = 0")


def test_the_chance_of_a_fault_is_whole_and_in_sight(user, tmp_path):
    if not QFontDatabase.families():
        pytest.skip("widths need fonts, and Qt's offscreen platform finds none on Windows")
    drop(user, parts(), tmp_path / "a.csv")
    rows = user.panel("Rows")
    place = [field.heading for field in rows.model.table.fields].index("Chance of FAIL")
    assert rows.view.columnViewportPosition(place) + rows.view.columnWidth(place) <= rows.view.viewport().width()
    assert rows.view.columnWidth(place) >= rows.view.sizeHintForColumn(place)


def test_without_a_rule_outliers_are_listed_and_no_filter_needs_one(user, tmp_path):
    table = parts().drop(columns="Result")
    table.loc[17, "I [A]"] = 500
    drop(user, table, tmp_path / "a.csv")
    rows = user.panel("Rows")
    assert titles(rows.filter) == ["All rows", "Outliers", "Selected", "Excluded"]
    user.choose(rows.filter, "Outliers")
    assert rows.model.table.rows.tolist() == [17]


def test_only_rules_that_can_be_applied_are_offered_and_each_once(user, tmp_path):
    user.session.put("Open", generated("two-roots", 100, settings=Settings(method="lda")))
    user.rest()
    drop(user, parts(), tmp_path / "a.csv")
    drop(user, parts(100), tmp_path / "b.csv")
    method = user.panel("Rule").method
    assert [title for title in titles(method) if "rule of" in title] == ["Apply the rule of a.csv"]
    user.choose(method, "Apply the rule of a.csv")
    assert [title for title in titles(method) if "a.csv" in title] == ["Finished rule: a.csv"]
    assert "Next: Save the decisions" in user.result


def test_threshold_tells_of_rows_with_gaps(user, tmp_path):
    table = parts()
    table.loc[1:5, "U [V]"] = table.loc[table["Result"] == "FAIL", "I [A]"] = np.nan
    entry = drop(user, table, tmp_path / "a.csv").entry
    user.session.edit("Role", entry.edits.with_role("I", "feature"))
    threshold = user.panel("Threshold")
    user.rest()
    user.choose(threshold.along, "U")
    assert threshold.readout.text().startswith("Without 5 rows with gaps: ")
    user.choose(threshold.along, "I")
    assert threshold.plot.header.caption.startswith("No row of FAIL has a reading here")


def test_the_banner_of_a_full_disk_goes_once_a_save_succeeds(user, tmp_path, monkeypatch):
    drop(user, parts(), tmp_path / "a.csv")

    def refuse(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def save():
        user.window.projects.save_as(tmp_path / "work.quadric")
        user.rest()

    with monkeypatch.context() as full:
        full.setattr(os, "fsync", refuse)
        save()
    assert "work.quadric" in user.banner
    save()
    assert not user.banner
    user.session.refuse("Something else.")
    save()
    assert user.banner == "Something else."


def test_a_later_lot_with_labels_is_offered_the_earlier_rule(user, tmp_path):
    first = drop(user, parts(400), tmp_path / "a.csv").entry
    assert "Apply the rule" not in user.result
    later = parts(300)
    later["U [V]"] += 2
    drop(user, later, tmp_path / "b.csv")
    assert "Next: Apply the rule of a.csv" in user.result and user.result.count("Next:") == 1
    assert user.follow("Apply the rule of").drift.drifted and "U has moved" in user.result
    assert "U has moved" in report_of(user.snapshot).summary[-1].text
    user.command("undo")
    user.type(user.panel("Rule").stakes.costs["FAIL"].field, "50")
    assert "Next: Export the rule" in user.result
    user.session.activate(first.key)
    user.rest()
    assert "Apply the rule" not in user.result
    drop(user, later.replace({"Result": {"PASS": "left", "FAIL": "right"}}), tmp_path / "c.csv")
    assert "Apply the rule" not in user.result


def with_limits(user, **limits):
    entry = user.snapshot.entry
    user.session.edit(
        "Limits", entry.edits.with_spec_limits([ColumnLimits(name, *ends) for name, ends in limits.items()])
    )
    return user.rest()


def test_costs_show_only_where_they_count(user, tmp_path):
    table = parts()
    drop(user, table, tmp_path / "a.csv")
    rule = user.panel("Rule")

    def has_costs():
        return rule.pages.isTabVisible(0)

    with_limits(user, I=(-2, 2))
    user.choose(rule.method, "Spec limits")
    assert has_costs() and rule.stakes.isVisible()
    assert user.type(rule.stakes.costs["FAIL"].field, "50").final.figures().headline.startswith("Costs")
    user.choose(rule.method, "Screen")
    assert not has_costs()
    drop(user, parts(60)[["U [V]"]].assign(Result=np.where(parts(60)["U [V]"] > 1, "FAIL", "PASS")), tmp_path / "b.csv")
    assert has_costs()
    assert with_limits(user, U=(None, 1)).final.rule.method == "spec" and not has_costs()


def test_shares_say_whether_they_count_runs_or_parts(user, tmp_path):
    table = parts()
    drop(user, table, tmp_path / "a.csv")
    data, stakes = user.panel("Data"), user.panel("Rule").stakes
    assert not data.counted.isVisible() and stakes.share_heading.text() == "Share"
    retests = table[table["Result"] == "FAIL"].assign(**{"I [A]": np.linspace(-1, 1, 20)})
    drop(user, pd.concat([table, retests]), tmp_path / "b.csv")
    assert (data.counted.text(), data.classes.lines[1].cells[2]) == ("in 220 runs", "18.2%")
    assert (stakes.share_heading.text(), stakes.priors["FAIL"].field.placeholderText()) == ("Share of parts", "10%")


@pytest.mark.parametrize(("good", "fault"), [("A", "B"), ("B", "A")])
@pytest.mark.parametrize("faults", [100, 170])
def test_the_fault_is_what_the_limits_stop_whatever_its_name_and_count(user, tmp_path, good, fault, faults):
    readings = np.random.default_rng(0).uniform(0, 1, 200)
    readings[20:faults] += 2
    drop(user, pd.DataFrame({"U": readings, "Class": [fault] * faults + [good] * (200 - faults)}), tmp_path / "a.csv")
    with_limits(user, U=(None, 1))
    outcome = user.choose(user.panel("Rule").method, "Spec limits").final
    assert outcome.figures().lines[0].startswith(f"Misses 20 of {faults} in class {fault}")
    assert f"stop {faults - 20} of {faults} in class {fault}" in user.panel("Threshold").readout.text()
    rows = user.panel("Rows")
    user.choose(rows.filter, "Missed faults")
    assert rows.model.table.rows.tolist() == list(range(20))
    assert user.panel("Run chart").chart.stopped.tolist() == list(range(20, faults))


def test_a_screen_of_two_equal_classes_misses_those_that_it_did_not_learn(user, tmp_path):
    readings = np.random.default_rng(0).normal(size=400) + np.arange(400) % 2 * 4
    drop(user, pd.DataFrame({"U": readings, "Class": ["A", "B"] * 200}), tmp_path / "a.csv")
    outcome = user.choose(user.panel("Rule").method, "Screen").final
    fault = outcome.rule.classes[1 - outcome.rule.oddness.otherwise]
    assert f"of 200 in class {fault}" in outcome.figures().lines[0] and outcome.figures().lines[0].startswith("Misses")


def test_threshold_opens_on_a_test_whose_readings_fail(user, tmp_path):
    lines = ["Serial,Test,Value,Low,High,Result"]
    for run in range(30):
        lines.append(f"SN{run},Open,{'1.0,0,2,PASS' if run > 19 else ',0,2,FAIL'}")
        lines.append(f"SN{run},Steady,{1 + run / 100},0,2,PASS")
        lines.append(f"SN{run},Wide,{3 - run / 5:.1f},-9,2,{'FAIL' if run < 5 else 'PASS'}")
    (path := tmp_path / "log.csv").write_text("\n".join(lines))
    counts, _, _ = failure_counts(user.drop(path).problem.dataset, Monitor())
    assert counts["Open"] > counts["Wide"] and user.panel("Threshold").scene.along == ("feature", "Wide")
    user.choose(user.panel("Rule").method, "Spec limits")
    chart = user.panel("Run chart")
    assert (chart.subject.value, chart.chart.name, chart.chart.limits) == ("Wide", "Wide", ())


def test_a_line_never_ends_inside_a_factor():
    assert unbroken("(S1(CO) − 1000) · (Air heat + 2.5)").count(" ") == 2


def test_a_wider_result_spells_out_the_classes_of_its_matrix(hub, qtbot):
    rows = [f"{i % 7 + i / 100},Surface_fault_{'ABCDEFG'[i % 7]}" for i in range(70)]
    qtbot.addWidget(panel := ResultPanel(hub))
    panel.resize(300, 600)
    panel.show()
    hub.session.put("Open", entry_of(Origin(pasted="\n".join(["x,Class", *rows])), settings=Settings(method="lda")))
    settle(hub)
    assert "4 Surface_fault_D" not in " ".join(panel.text.toPlainText().split())
    panel.resize(600, 600)
    settle(hub)
    assert "4 Surface_fault_D" in " ".join(panel.text.toPlainText().split())


def test_the_axes_of_a_projection_have_a_unit(user):
    user.session.put("Open", generated("stand", 600, settings=Settings(method="lda")))
    user.rest()
    cloud = user.panel("Projection").cloud
    assert (cloud.x.feature.unit, cloud.y.feature.unit) == ("σ", "σ")
