"""What the docks show, for the files that a test engineer brings."""

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from algorithms.policy import Reason
from tests.user import User
from workbench.analysis.origin import Origin
from workbench.data.generated import Recipe
from workbench.data.options import GUESS
from workbench.ui.window import Window


@pytest.fixture
def user(window):
    return User(window)


def write(path, **columns):
    rows = zip(*columns.values(), strict=True)
    path.write_text("\n".join([",".join(columns), *(",".join(map(str, row)) for row in rows)]), encoding="utf-8")
    return path


def parts(path, classes, counts, names=("C [F]", "U [V]")):
    """The first measurement tells the classes apart, and the second does not."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat(np.arange(len(classes)), counts))
    values = 1e-12 * rng.normal(4 + 0.3 * y, 0.1), rng.normal(5, 0.1, len(y))
    return write(path, **dict(zip(names, values, strict=True)), Result=np.array(classes)[y])


def test_on_a_small_screen_the_window_opens_maximised(desktop, qtbot):
    window = Window()
    qtbot.addWidget(window)
    assert window.screen().availableGeometry().height() < 1000 and window.isMaximized()


def test_a_passed_fault_is_the_miss_even_where_most_parts_fail(user, tmp_path):
    outcome = user.drop(parts(tmp_path / "parts.csv", ("PASS", "FAIL"), (80, 160))).final
    (caught, escaped, _), (alarms, passed, _) = outcome.assessment.confusion
    assert f"Misses {escaped} of 160 FAIL: escape rate" in user.result
    assert f"false alarms: {alarms} of 80 PASS" in user.result
    assert f"PASS\n{passed}\n{alarms}\nFAIL\n{escaped}\n{caught}" in user.result
    assert "of 160 FAIL" in user.panel("Threshold").readout.text()
    rows = user.panel("Rows")
    user.choose(rows.filter, "Missed faults")
    assert set(outcome.problem.sample.y[rows.model.table.rows]) == {outcome.problem.classes.index("FAIL")}
    _, escaped, held = user.type(user.panel("Rule").reject_cost, "0.1").final.assessment.confusion[0]
    assert f"Misses {escaped + held} of 160 FAIL, {held} of them undecided" in user.result
    assert "escape" not in user.result


def test_farads_read_in_picofarads_and_data_shows_what_the_rule_uses(user, tmp_path):
    user.drop(parts(tmp_path / "parts.csv", ("PASS", "FAIL"), (160, 80)))
    for title in ("Projection", "Decision regions", "Threshold"):
        axis = user.panel(title).plot.bottom
        ticks = [float(text) for text in axis.tickStrings(axis.positions, 1, 1)]
        assert axis.labelText == "C (pF)" and len(ticks) > 1 and 3.5 < min(ticks) < max(ticks) < 5
    assert user.panel("Threshold").limits.fields[0].text().endswith(" pF") and " pF" in user.result
    data = user.panel("Data")
    assert data.in_rule.text() == "1 of 2 in the rule"
    assert ["does without" in line.help for line in data.columns.lines] == [False, True, False]
    user.choose(user.panel("Rule").method, "Linear")
    assert data.in_rule.text() == ""
    user.command("label-from-limits")
    assert user.dialog().plot.bottom.labelText == "C (pF)"


def test_a_file_without_a_label_leads_to_a_calibration_line(user, tmp_path):
    rng = np.random.default_rng(0)
    gap = rng.uniform(1, 3, 60)
    farads = 1e-12 * (5 + 2 * gap + rng.normal(0, 0.01, 60))
    user.drop(write(tmp_path / "sensor.csv", **{"gap [mm]": gap, "C [F]": farads}))
    docks = user.window.workspace.docks
    assert docks["Rows"].in_front and len(docks["Decision regions"].panel.cloud.rows) == 60
    user.follow("Choose a target")
    menu = QApplication.activePopupWidget()
    menu.actions()[1].trigger()
    menu.close()
    user.rest()
    assert "label" not in user.result
    plot = user.panel("Projection").plot
    assert (plot.bottom.labelText, plot.left.labelText) == ("gap (mm)", "C (pF)")
    assert docks["Decision regions"].in_front and user.panel("Convergence").graph.y.feature.unit == "F"
    _, offset, _, unit, _, slope, _, per = user.panel("Decision regions").text.toPlainText().strip().split("\n")[4:12]
    assert (unit, per) == ("pF", "pF/mm")
    assert [float(slope), float(offset)] == pytest.approx(np.polyfit(gap, farads * 1e12, 1), abs=1e-3)


@pytest.mark.usefixtures("no_search")
def test_the_test_set_can_be_chosen_under_validation(user):
    for seed in (0, 1):
        user.window.opener.open(Origin(recipe=Recipe("two-roots", 100 + 50 * seed, seed)))
        user.rest()
    choice = user.panel("Rule").test_set
    assert user.choose(choice, "Test set").final.assessment.rows == 100
    assert user.choose(choice, "No test set").final.assessment.rows == 150


def test_a_test_set_is_read_again_like_the_training_set(user, tmp_path):
    for rows, options in [(30, GUESS), (40, GUESS.but(missing=("7",)))]:
        path = write(
            tmp_path / f"{rows}.csv", U=np.arange(rows) * 7 % 11 / 2 + 3, Result=["PASS", "FAIL"] * (rows // 2)
        )
        user.window.opener.open(Origin(paths=(str(path),), options=options))
        user.rest()
    assert user.choose(user.panel("Rule").test_set, "Test set").final.assessment.reasons[Reason.MISSING] == 2


def test_long_names_leave_the_figures_in_sight_and_can_be_told_apart(user, tmp_path):
    classes = [f"{'open circuit in the secondary winding ' * 3}{end}" for end in "XYZ"]
    user.drop(parts(tmp_path / "parts.csv", classes, 40, [f"{'leakage at rated voltage ' * 4}{end}" for end in "AB"]))
    text = user.panel("Result").text
    assert text.viewport().rect().contains(text.cursorRect(text.document().find("% wrong")))
    assert text.horizontalScrollBar().maximum() == 0
    assert user.panel("Threshold").plot.bottom.labelText.endswith("voltage A")
    rule = user.panel("Rule")
    assert not rule.losses.visibleRegion().isEmpty()


@pytest.mark.usefixtures("no_search")
def test_one_click_takes_flags_back_and_one_leads_to_the_cost(user, tmp_path):
    heat, wear = np.random.default_rng(0).normal(size=(2, 600))
    hot, worn = 1 * (heat > 1.8), 1 * (wear > 1.8)
    verdicts = np.where(hot | worn, "FAIL", "PASS")
    user.drop(write(tmp_path / "log.csv", heat=heat, wear=wear, hot=hot, worn=worn, Result=verdicts))
    assert "they give the answer away: hot and worn" in user.result
    assert "% escapes, " in user.result
    user.follow("Give the cost of an escape")
    field = user.panel("Rule").stakes.costs["FAIL"].field
    assert user.window.focusWidget() is field
    user.type(field, "20")
    assert "Give the cost of an escape" not in user.result
    assert user.follow("Take them back").problem.sample.features == ("heat", "wear", "hot", "worn")
    assert "Set aside" not in user.result
