import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.driving import settle
from workbench.ui.dialogs.importing import ImportDialog
from workbench.ui.dialogs.rates import RatesDialog


def test_two_tables_bring_up_the_preview_and_enter_reaches_a_rule(window, shared):
    window.opener.open_paths([shared / "lab-files" / "iris-xy.h5"])
    assert settle(window.hub).entry is None
    QTest.keyClick(window.findChild(ImportDialog).focusWidget(), Qt.Key.Key_Return)
    snapshot = settle(window.hub)
    assert snapshot.entry.raw.rows == 120 and len(snapshot.final.rule.classes) == 3


@pytest.mark.usefixtures("no_search")
def test_a_file_per_class_brings_up_the_rates(window, tmp_path):
    paths = [tmp_path / "PASS.csv", tmp_path / "FAIL.csv"]
    for shift, path in enumerate(paths):
        path.write_text("u\n" + "".join(f"{shift + i * 7 % 31 / 25:.3f}\n" for i in range(40)))
    window.opener.open_paths(paths)
    settle(window.hub)
    field = window.findChild(RatesDialog).focusWidget()
    QTest.keyClicks(field, "2")
    QTest.keyClick(field, Qt.Key.Key_Return)
    assert settle(window.hub).final.rule.policy.priors.tolist() == pytest.approx([0.02, 0.98])
