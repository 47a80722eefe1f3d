import json
import re
import runpy

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox
from shiboken6 import isValid

from tests.driving import entry_of, generated, settle
from tests.shell import words_of
from workbench import load_rule
from workbench.analysis.origin import Origin
from workbench.analysis.settings import Settings
from workbench.cli import main
from workbench.export.targets import TARGETS
from workbench.ui.dialogs.export import ExportDialog

QDA = Settings(method="qda")


@pytest.fixture
def fitted(hub):
    hub.session.put("Open", generated("moons", 200, settings=QDA))
    return settle(hub)


def answer(hub, dialog, place):
    """Returns the name that was proposed."""
    [asking] = [each for each in dialog.findChildren(QFileDialog) if each.isVisible()]
    proposed = asking.selectedFiles()[0].rpartition("/")[2]
    asking.findChild(type(asking.focusWidget()), "fileNameEdit").setText(str(place))
    asking.accept()
    settle(hub)
    return proposed


def save(hub, dialog, place):
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    settle(hub)
    return answer(hub, dialog, place)


def test_enter_saves_the_json_that_is_previewed(hub, fitted, show, tmp_path):
    told, path = [], tmp_path / "rule.json"
    hub.told.connect(told.append)
    dialog = show(ExportDialog)
    preview, words = dialog.preview.toPlainText(), dialog.words.toPlainText()
    assert fitted.outcome.words in words and "held-out" in words and "Novelty guard on" in words
    assert save(hub, dialog, path) == "Moons-rule.json"
    assert json.loads(path.read_bytes()) == json.loads(preview)
    rows = fitted.problem.matrix
    assert list(load_rule(path).predict(rows)) == list(fitted.classifier.predict(rows))
    assert "rule.json" in told[0] and not isValid(dialog)


@pytest.mark.parametrize(("format", "names"), [("c", ["moons_rule.h", "moons_rule.c"]), ("python", ["moons_rule.py"])])
def test_code_goes_to_a_folder_as_it_is_copied(hub, fitted, show, tmp_path, format, names):
    dialog, copied = show(ExportDialog), []
    dialog.formats[format].click()
    settle(hub)
    for index in range(len(names)):
        dialog.files.setCurrentIndex(index)
        dialog.copy.click()
        copied.append(QApplication.clipboard().text())
    save(hub, dialog, tmp_path)
    assert [(tmp_path / name).read_text(encoding="utf-8") for name in names] == copied


@pytest.mark.parametrize("replaced", [False, True])
def test_code_replaces_nothing_unasked(hub, fitted, show, tmp_path, replaced):
    old = tmp_path / "moons_rule.c"
    old.write_text("mine")
    dialog = show(ExportDialog)
    dialog.formats["c"].click()
    save(hub, dialog, tmp_path)
    box = dialog.findChild(QMessageBox)
    assert "moons_rule.c" in box.text() and old.read_text() == "mine"
    next(each for each in box.buttons() if (each.text() == "Replace") == replaced).click()
    settle(hub)
    assert (old.read_text() != "mine") == (tmp_path / "moons_rule.h").exists() == replaced


def test_a_failed_write_says_why_and_can_be_tried_again(hub, fitted, show, tmp_path):
    dialog = show(ExportDialog)
    save(hub, dialog, tmp_path / "no such folder" / "rule.json")
    assert dialog.isVisible() and "Cannot write" in dialog.fault.text() and "no such folder" in dialog.fault.text()
    save(hub, dialog, tmp_path / "rule.json")
    assert load_rule(tmp_path / "rule.json").method == "qda"


def test_enter_during_a_fit_saves_the_final_rule(hub, fitted, show, tmp_path):
    hub.session.configure("Method", Settings(method="lda").with_stakes(novelty=False))
    dialog = show(ExportDialog, wait=False)
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    assert "still being fitted" in dialog.words.toPlainText() and not dialog.findChild(QFileDialog)
    settle(hub)
    assert "Novelty guard off" in dialog.words.toPlainText()
    answer(hub, dialog, tmp_path / "rule.json")
    assert load_rule(tmp_path / "rule.json").method == "lda"


def test_a_stopped_fit_leaves_nothing_to_save(hub, show):
    hub.session.put("Open", generated("moons", 200, settings=QDA))
    hub.session.jobs.cancel()
    dialog = show(ExportDialog)
    assert not dialog.ok.isEnabled() and "stopped" in dialog.ok.toolTip() and not dialog.preview.toPlainText()


def test_a_huge_rule_is_shortened_only_in_the_preview(hub, show):
    hub.session.put("Open", generated("moons", 900, settings=Settings().with_method("parzen", {"width": 0.2})))
    dialog = show(ExportDialog)
    assert "shortened" in dialog.remark.text()
    dialog.copy.click()
    whole = QApplication.clipboard().text()
    assert json.loads(whole)["format"] == "quadric-rule" and len(whole) > len(dialog.preview.toPlainText())


def test_the_copied_command_makes_the_same_rule_from_hostile_names(hub, show, hostile, tmp_path, monkeypatch):
    path, names, classes = hostile
    hub.session.put("Open", entry_of(Origin(paths=(str(path),)), settings=QDA.with_cost(classes[1], 7)))
    dialog = show(ExportDialog)
    assert all(text in dialog.words.toPlainText() for text in (*classes, names[0]))
    dialog.copy_command.click()
    settle(hub)
    words = words_of(QApplication.clipboard().text())
    monkeypatch.chdir(tmp_path)
    assert main(words[1:]) == 0
    made, shown = json.loads((tmp_path / words[-1]).read_bytes()), json.loads(dialog.preview.toPlainText())
    assert (made["model"], made["policy"]) == (shown["model"], shown["policy"])
    dialog.formats["python"].click()
    save(hub, dialog, tmp_path)
    [module] = tmp_path.glob("*.py")
    assert set(runpy.run_path(str(module))["CLASSES"]) == set(classes)


def test_every_target_has_a_preview_and_an_example(hub, fitted, show):
    dialog = show(ExportDialog)
    assert set(dialog.formats) == {"json", *TARGETS}
    for name, expected in [("c-float", "float values["), ("st", "FUNCTION_BLOCK"), ("xlsx", "=IF("), ("json", "{")]:
        dialog.formats[name].click()
        settle(hub)
        assert expected in dialog.preview.toPlainText()
        assert ("kB of flash" in dialog.facts.text()) == (name == "c-float")
        dialog.files.setCurrentIndex(dialog.files.count() - 1)
        assert re.search("moons.rule|Readings", dialog.preview.toPlainText(), re.IGNORECASE)


def test_one_click_gives_a_rule_that_the_target_can_hold(hub, show, tmp_path):
    hub.session.put("Open", generated("moons", 200, settings=Settings(method="parzen")))
    dialog = show(ExportDialog)
    dialog.formats["st"].click()
    settle(hub)
    assert "stores training rows" in dialog.facts.text() and not dialog.ok.isEnabled()
    dialog.refit.click()
    assert settle(hub).settings.options["auto"] == {"rules": "compact"}
    assert not dialog.refit.isVisible()
    save(hub, dialog, tmp_path)
    assert "FUNCTION_BLOCK moons_rule" in (tmp_path / "moons_rule.st").read_text(encoding="utf-8")
