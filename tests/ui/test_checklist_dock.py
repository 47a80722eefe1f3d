"""The checklist's table, and its limits in Threshold."""

import csv

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from tests.driving import entry_of
from tests.user import User
from workbench.analysis.origin import Origin
from workbench.analysis.settings import Settings
from workbench.ui.docks.checklist import CAUGHT, FALSE, NAME, SAVES, UPPER


@pytest.fixture
def parts(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform([1, 1, 20], [3, 3, 80], (500, 3)).round(3), columns=["U [V]", "I [A]", "=T [°C]"])
    power, heat = table["U [V]"] * table["I [A]"], table["=T [°C]"]
    table["Result"] = np.where((power > 6.5) | (heat > 77), "FAIL", "PASS")
    table.to_csv(tmp_path / "parts.csv", index=False)
    return tmp_path / "parts.csv", power, heat


def cells(panel, row):
    return [panel.table.item(row, place).text() for place in range(panel.table.columnCount())]


def test_lines_are_shown_changed_dropped_copied_and_undone(window, parts):
    user, (path, power, heat), dock = User(window), parts, window.workspace.guests["Checklist"]
    found = user.drop(path).final
    panel, threshold = dock.panel, user.panel("Threshold")
    assert dock.in_front and [cells(panel, row)[NAME] for row in (0, 1)] == ["U × I (V·A)", "=T (°C)"]
    hot = ((heat > 77) & (power <= 6.5)).sum()
    assert cells(panel, 1)[CAUGHT:] == [str(hot), "0", f"{hot / 5:.2g}%"]
    assert threshold.plot.bottom.labelText.startswith("U × I")
    regions = user.panel("Decision regions").pair
    assert (regions.across.value, regions.up.value) == ("U", "I")

    panel.table.item(1, UPPER).setText("70")
    changed = user.rest().final
    alarms = ((heat > 70) & (heat <= 77) & (power <= 6.5)).sum()
    assert cells(panel, 1)[UPPER] == "70" and cells(panel, 1)[FALSE] == str(alarms) == str(changed.assessment.errors)
    assert cells(panel, 1)[SAVES].startswith("−") and "judged on the training rows" in user.result

    panel.table.item(1, UPPER).setText("warm")
    assert user.rest().final is changed and "not a number" in user.banner and cells(panel, 1)[UPPER] == "70"

    panel.table.setCurrentCell(1, NAME)
    user.rest()
    line = threshold.limits.lines[0].value()
    user.drag(threshold.plot, (line, 0.5), (threshold.plot.bottom.ruler.position(75), 0.5))
    limit = user.rest().final.rule.fitted.model.checks[1].limit.high
    assert 74 < limit < 76 and cells(panel, 1)[UPPER] == f"{limit:g}"

    user.click(panel.copy)
    heading, _, second = csv.reader(QApplication.clipboard().text().splitlines(), delimiter="\t")
    assert len(heading) == len(second) and second[:5] == ["FAIL", "'=T", "", f"{limit:g}", "°C"]

    assert user.press(panel.table, Qt.Key.Key_Delete).final.assessment.errors == hot
    assert panel.table.rowCount() == 1
    for _ in range(3):
        user.command("undo")
    assert user.rest().final.words == found.words and not panel.search.isVisible()

    user.choose(user.panel("Rule").method, "Linear")
    assert dock.isHidden()


def test_a_change_made_during_the_refit_does_not_take_back_the_one_before(window, parts):
    user = User(window)
    user.session.put("Open", entry_of(Origin(paths=(str(parts[0]),)), settings=Settings(method="checklist")))
    user.rest()
    panel = user.panel("Checklist")
    panel.table.item(1, UPPER).setText("70")
    panel.table.item(0, UPPER).setText("6")
    user.rest()
    assert cells(panel, 1)[UPPER] == "70" and "this change was not made" in user.banner
