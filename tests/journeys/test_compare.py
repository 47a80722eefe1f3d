"""Choosing a method and a cost from Compare, in the real window."""

import pytest
from PySide6.QtCore import QPoint, Qt

from tests.driving import generated, settle, wait_until
from workbench.analysis.settings import Settings
from workbench.analysis.wording import risk_number
from workbench.ui.dialogs.study import StudyDialog
from workbench.ui.docks.compare.curves import RocView

LEFT = Qt.MouseButton.LeftButton


def compare(window, name, rows, method):
    window.session.put("Open", generated(name, rows, settings=Settings(method=method)))
    settle(window.hub)
    dock = window.workspace.docks["Compare"]
    dock.bring_up()
    settle(window.hub)
    return dock.panel


def test_adopt_a_rule(window, qtbot):
    table = compare(window, "rings", 150, "lda").view.table
    before = window.session.snapshot.outcome.assessment.risk
    line = next(index for index, row in enumerate(table.content.rows) if row.subject.method == "qda")
    figures = [row.cells for row in table.content.rows]
    qtbot.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.content.index(line, 0)).center())
    snapshot = settle(window.hub)
    assert snapshot.outcome.rule.method == "qda"
    assert snapshot.outcome.assessment.risk < before / 2
    assert figures[line][1] == risk_number(snapshot.outcome.assessment.risk, snapshot.policy)
    assert [row.cells for row in table.content.rows] == figures  # even the times: nothing was fitted again
    assert [index for index, row in enumerate(table.content.rows) if row.present] == [line]
    qtbot.keyClick(table, Qt.Key.Key_Down)
    qtbot.keyClick(table, Qt.Key.Key_Return)
    assert settle(window.hub).outcome.rule.method == table.content.rows[line + 1].subject.method


def test_drag_the_operating_point(window, qtbot):
    panel = compare(window, "two-roots", 300, "qda")
    panel.views.choose(RocView)
    before, view = settle(window.hub), panel.view
    canvas, stops, start = view.plot.viewport(), view.route.stops, view.index
    path = [QPoint(round(x), round(y)) for x, y in view.pixels()[start : (start + len(stops)) // 2 : 8]]
    qtbot.mousePress(canvas, LEFT, pos=path[0])
    assert window.session.snapshot.settings == before.settings
    costs = []
    for place in path[1:]:
        qtbot.mouseMove(canvas, place)
        costs.append(stops[view.index].value)
        wait_until(lambda: window.session.snapshot.settings.stakes.costs == {"FAIL": costs[-1]}, 10)
    qtbot.mouseRelease(canvas, LEFT, pos=path[-1])
    after = settle(window.hub)
    assert costs == sorted(costs)
    assert len(set(costs)) > 3
    fail, good = after.outcome.assessment.misses
    stop = view.route.stops[view.index]
    assert (stop.x, stop.y) == pytest.approx((100 * good.rate, 100 - 100 * fail.rate))
    assert fail.count < before.outcome.assessment.misses[0].count
    window.session.undo()
    assert settle(window.hub).settings == before.settings


def test_run_a_study(window, qtbot):
    view = compare(window, "correlated", 60, "lda").view
    qtbot.mouseClick(view.study, LEFT)
    dialog = window.findChild(StudyDialog)
    qtbot.keyClicks(dialog.form.editors["sizes"], "12, 40, 400\r")
    dialog.methods["naive"].click()
    settle(window.hub)
    study = dialog.inquiry.answer
    naive, lda, qda = study.curves
    assert study.sizes == (12, 40, 400)
    assert (lda.repeats == 20).all()
    assert study.bayes.value < lda.risks[-1] < lda.risks[0] < qda.risks[0]
    assert lda.risks[-1] < naive.risks[-1]
    assert lda.risks[1:] == pytest.approx(study.theory[1:], abs=0.01)
    assert {"Kolmogorov–Deev formula", "Bayes risk"} <= set(dialog.plot.numbers()[0].levels)
    dialog.close()
