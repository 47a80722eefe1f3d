from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from tests.driving import entry_of, settle
from workbench.analysis.origin import Origin
from workbench.analysis.settings import Settings
from workbench.data.edits import LimitLabel
from workbench.ui.dialogs.limit_label import LimitLabelDialog


@pytest.fixture(autouse=True)
def parts(hub):
    """C runs from 1 to 100 pF, and one more row has none."""
    rows = [f"{i}e-12,{np.sin(i):.4f}" for i in range(1, 101)]
    origin = Origin(pasted="\n".join(["C [F],<b>U</b> [V]", *rows, ",0.5"]))
    hub.session.put("Open", entry_of(origin, settings=Settings(method="lda")))
    settle(hub)


def type_in(field, text):
    field.selectAll()
    QTest.keyClick(field, Qt.Key.Key_Delete)
    QTest.keyClicks(field, text)


def drag(dialog, side, position):
    plot = dialog.plot
    start, end = (
        plot.mapFromScene(plot.view.mapViewToScene(QPointF(x, 0.5))) for x in (dialog.lines[side].value(), position)
    )
    QTest.mouseMove(plot.viewport(), start, 20)
    QTest.mousePress(plot.viewport(), Qt.MouseButton.LeftButton, pos=start)
    for place in ((start + end) / 2, end):
        QTest.qWait(25)  # pyqtgraph passes over moves that come faster
        QTest.mouseMove(plot.viewport(), place)
    QTest.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton, pos=end)


def test_typed_limits_are_counted_as_they_will_label(hub, show):
    dialog = show(LimitLabelDialog, "C")
    assert not dialog.ok.isEnabled()
    type_in(dialog.limits[0], "11 pF")
    type_in(dialog.limits[1], "0,08n")
    type_in(dialog.names[1], "<b>&bad")
    assert [each.text() for each in dialog.counts] == ["70 rows (70%)", "30 rows (30%): 10 below, 20 above"]
    assert "1 row" in dialog.plot.header.caption
    QTest.keyClick(dialog.limits[1], Qt.Key.Key_Return)
    snapshot = settle(hub)
    assert snapshot.entry.edits.limit_label == LimitLabel("C", 11e-12, 80e-12, outside="<b>&bad")
    assert dict(zip(snapshot.problem.classes, snapshot.problem.sample.counts, strict=True)) == {
        "PASS": 70,
        "<b>&bad": 30,
    }


def test_a_limit_is_dragged_in_from_its_edge_and_back_out(show):
    dialog = show(LimitLabelDialog, "C")
    drag(dialog, 1, 0.75)
    assert float(dialog.limits[1].text()) == pytest.approx(75.25, abs=0.5) and dialog.ok.isEnabled()
    drag(dialog, 1, 1.03)
    assert not dialog.limits[1].text() and not dialog.ok.isEnabled()


@pytest.mark.parametrize(
    ("low", "high", "name", "cause"),
    [
        ("60", "50", "FAIL", "above the upper"),
        ("5 V", "", "FAIL", "not a number"),
        ("5", "", "pass", "different names"),
    ],
)
def test_nonsense_says_why(show, low, high, name, cause):
    dialog = show(LimitLabelDialog, "C")
    for field, text in zip((*dialog.limits, dialog.names[1]), (low, high, name), strict=True):
        type_in(field, text)
    assert not dialog.ok.isEnabled() and cause in dialog.plot.header.caption


def test_an_existing_label_keeps_its_digits_and_can_be_removed(hub, show):
    entry, old = hub.session.snapshot.entry, LimitLabel("C", 12.3456789012e-12)
    hub.session.put("Label", replace(entry, edits=entry.edits.with_limit_label(old)))
    dialog = show(LimitLabelDialog)
    type_in(dialog.limits[1], "90")
    dialog.ok.click()
    assert settle(hub).entry.edits.limit_label == LimitLabel("C", old.low, 90e-12)
    show(LimitLabelDialog).remove.click()
    assert settle(hub).entry.edits.limit_label is None
