"""The jobs that users come with, each from a fresh window."""

import json
import os

import numpy as np
import pytest
from PySide6.QtCore import Qt

from algorithms.policy import Reason
from tests.driving import generated, spin, wait_until
from tests.references import stand
from workbench.analysis.origin import Origin
from workbench.analysis.settings import Settings
from workbench.data.generated import Recipe
from workbench.state.snapshot import Phase

ENTER = Qt.Key.Key_Return


def generate(user, name, rows=None, method="nearest-mean"):
    """With a quick method: the default's search would take most of the test's time, only to be replaced."""
    user.session.put("Open", generated(name, rows, settings=Settings(method=method)))
    return user.done()


def use_method(user, title, **options):
    rule = user.panel("Rule")
    user.choose(rule.method, title)
    for name, value in options.items():
        user.type(rule.options.editors[name], value)
    return user.snapshot


def test_end_of_line(user, shared, tmp_path, request):
    user.drop(shared / "stand" / "stand.csv")
    user.type(user.panel("Rule").stakes.costs["FAIL"].field, "50")
    user.command("export")
    user.press(user.dialog(), ENTER)
    saved = json.loads(user.name_file(tmp_path / "stand.json").read_text(encoding="utf-8"))
    assert user.actions <= 6
    assert [feature["name"] for feature in saved["features"]] == ["C_par", "f_res", "I_leak"]
    assert "of 87 FAIL" in user.result and "% to " in user.result

    user.command("export")
    user.click(user.dialog().formats["c"])
    user.click(user.dialog().ok)
    user.name_file(tmp_path)
    assert sorted(path.suffix for path in tmp_path.glob("*_rule.*")) == [".c", ".h"]

    request.getfixturevalue("no_search")  # next month's own rule is only replaced
    user.drop(shared / "stand" / "next-month.csv")
    outcome = user.choose(user.panel("Rule").method, "Apply the rule of stand.csv").final
    assert "on held-out rows (next-month.csv)" in user.result
    assert outcome.assessment.risk < 1.3 * 0.079
    rows = user.panel("Rows")
    user.choose(rows.filter, "Missed faults")
    X, y, _, _ = stand(shared, "next-month.csv")
    missed = np.flatnonzero((y == "FAIL") & (outcome.rule.predict(X) != "FAIL"))
    assert len(missed) and rows.model.table.rows.tolist() == missed.tolist()
    user.command("save-decisions")
    assert len(user.name_file(tmp_path / "decisions.csv").read_text(encoding="utf-8").splitlines()) == 20_001


@pytest.mark.usefixtures("no_search")
def test_diagnosis(user, shared):
    user.drop(shared / "reference" / "vowel_train.csv")
    use_method(user, "Linear discriminant")
    user.drop(shared / "reference" / "vowel_test.csv")
    plain = user.command("test-set").final.assessment
    assert "vowel_test.csv" in user.result
    assert plain.errors + plain.undecided == 257  # the published table

    rule = user.panel("Rule")
    user.click(rule.losses)
    dialog = user.dialog()
    dialog.table.item(0, 1).setText("-3")
    dialog.ok.click()
    assert "cannot be negative" in dialog.fault.text()
    dialog.table.item(0, 1).setText("10")
    dialog.ok.click()
    weighted = user.done().final.assessment
    assert weighted.confusion[0, 1] < plain.confusion[0, 1]
    assert rule.stakes.costs["1"].field.placeholderText() == "varies"

    careful = user.type(rule.reject_cost, "0,4").final.assessment
    assert careful.reasons[Reason.DOUBT] > 50 and careful.errors < weighted.errors
    assert "too doubtful" in user.result


def test_one_sensor(user):
    user.click(user.window.start_page.samples[1])
    threshold = user.panel("Threshold")
    assert len(threshold.intervals.limits) == 2
    user.type(threshold.limits.fields[0], "4.9")
    user.type(threshold.limits.fields[1], "5100 mV")
    assert threshold.intervals.limits == (4.9, 5.1)
    values, y = user.snapshot.problem.matrix[:, 0], user.snapshot.problem.sample.y
    wrong = (((values > 4.9) & (values < 5.1)) != y).mean()
    assert f"{100 * wrong:.3g}% wrong (" in threshold.readout.text() and "at the crossings" in threshold.readout.text()
    assert user.click(threshold.use).final.words == "PASS when 4.9 V < U_out < 5.1 V, otherwise FAIL"
    assert user.command("undo").final.rule.method == "auto"


def test_calibration(user, shared):
    user.drop(shared / "reference" / "nist_norris.csv")
    assert "No column looks like a label" in user.result
    rule = user.pick(user.panel("Data").columns, "y", "Target").final.rule
    assert rule.coefficients == pytest.approx([-0.262323073774029, 1.00211681802045], rel=1e-9)
    assert "1.00212" in user.panel("Decision regions").text.toPlainText()

    batch = generate(user, "plant", method=None).final.accuracy.rmse
    rls = use_method(user, "Recursive", forgetting="0.97").final.accuracy
    lms = use_method(user, "Least mean", passes="1").final.accuracy
    assert (rls.description, lms.description) == ("one step ahead", "one step ahead")
    assert max(rls.rmse, lms.rmse) < batch / 2


def test_two_roots_merge_and_vanish_as_a_prior_is_dragged(user):
    generate(user, "two-roots")
    use_method(user, "Limits")
    slider, threshold, gaps = user.panel("Rule").stakes.priors["FAIL"].slider, user.panel("Threshold"), []
    while threshold.intervals.limits:
        gaps.append(np.ptp(threshold.intervals.limits))
        user.press(slider, Qt.Key.Key_Right)
    assert len(gaps) > 8 and gaps == sorted(gaps, reverse=True) and gaps[-1] < gaps[0] / 2
    assert threshold.plot.header.caption.startswith("No limit: always FAIL")
    assert user.result.startswith("Always FAIL")


def test_the_perceptron_converges_or_says_why_not(user):
    generate(user, "separable")
    outcome = use_method(user, "Perceptron").final
    assert (outcome.decisions.choices == outcome.problem.sample.y).all()
    generate(user, "xor")
    use_method(user, "Perceptron")
    assert "not separable" in user.result.lower()


def test_outliers_bend_qda_and_not_robust(user):
    generate(user, "contaminated")
    spreads = {}
    for title in ("Quadratic", "Robust"):
        spreads[title] = np.abs(use_method(user, title).classifier.fitted.model.roots).max()
    assert spreads["Quadratic"] > 2 * spreads["Robust"]
    rows = user.panel("Rows")
    user.choose(rows.filter, "Outliers")
    outliers = rows.model.rowCount()
    assert 6 <= outliers <= 18  # 3% of the 400 rows are wild
    rows.view.selectAll()
    user.done()
    assert len(user.click(rows.exclude).entry.edits.excluded) == outliers


def write_parts(path, rows=80, columns=2, classes=2, name="u"):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % classes
    X = rng.normal(size=(rows, columns)) + 3 * rng.normal(size=(classes, columns))[y]
    lines = [",".join([*(f"{name}{j}" for j in range(columns)), "class"])]
    lines += [",".join([*(f"{value:.4f}" for value in row), f"{name}-kind-{k}"]) for row, k in zip(X, y, strict=True)]
    path.write_text("\n".join(lines))
    return path


@pytest.mark.usefixtures("no_search")
def test_the_wrong_label_is_refused_or_undone(user, tmp_path):
    before = user.drop(write_parts(tmp_path / "parts.csv", rows=400))
    assert user.pick(user.panel("Data").columns, "u0", "Label").outcome is before.outcome
    assert "different values" in user.banner
    assert user.pick(user.panel("Data").columns, "class", "Ignored").outcome is None
    assert user.command("undo").final.words == before.final.words


@pytest.mark.usefixtures("no_search")
def test_a_file_that_changes_or_vanishes_while_open(user, tmp_path):
    path = write_parts(tmp_path / "parts.csv")
    user.drop(path)
    use_method(user, "Linear")
    write_parts(path, rows=120)
    assert user.snapshot.entry.raw.rows == 80
    grown = user.command("reload")
    assert (grown.final.assessment.rows, grown.final.rule.method) == (120, "lda")
    path.unlink()
    assert user.command("reload").outcome is grown.outcome
    assert "parts.csv" in user.banner
    assert use_method(user, "Quadratic").final.assessment.rows == 120


@pytest.mark.usefixtures("no_search")
def test_a_folder_that_cannot_be_written_to(user, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied", str(tmp_path))

    before = user.drop(write_parts(tmp_path / "parts.csv"))
    user.command("save-decisions")
    monkeypatch.setattr(os, "fsync", refuse)  # file modes would not stop a test that runs as root
    assert not user.name_file(tmp_path / "out.csv").exists()
    assert "Permission denied" in user.banner and user.snapshot.outcome is before.outcome


@pytest.mark.parametrize(("columns", "classes", "name"), [(300, 2, "u"), (4, 40, "u"), (3, 3, "very long " * 30)])
def test_large_and_long_things_fit_the_window(user, tmp_path, columns, classes, name):
    assert user.drop(write_parts(tmp_path / "parts.csv", 240, columns, classes, name)).final.assessment.risk < 0.3
    for title in user.window.workspace.docks:
        user.panel(title)
    compared = [row.subject.method for row in user.panel("Compare").view.table.content.rows]
    assert ("checklist" in compared) == (classes < 40)  # or it alone would take a minute
    assert user.window.size().toTuple() == (1366, 768)
    assert min(dock.width() for dock in user.window.workspace.docks.values() if dock.in_front) > 200


def test_quick_clicking_ends_on_the_last_choice(user):
    generate(user, "stand", 1500)
    method = user.panel("Rule").method
    for name in ("mixture", "parzen", "auto", "robust", "perceptron", "qda", "lda"):
        method.choose(name)
        spin()
    assert user.rest().final.rule.method == user.panel("Decision regions").painted.method == "lda"


@pytest.mark.parametrize("phase", [Phase.FITTING, Phase.VALIDATING])
def test_cancel_and_resume(user, phase):
    user.window.opener.open(Origin(recipe=Recipe("stand", 1500)))
    wait_until(lambda: user.snapshot.problem and user.snapshot.phase == phase)
    user.window.status.cancel.click()
    assert user.rest().phase == Phase.STOPPED
    assert "Stopped before" in user.result
    assert user.follow("Resume").final.assessment.rows == 1500


def test_cancel_while_reading(user, tmp_path):
    user.window.opener.open(Origin(paths=(str(write_parts(tmp_path / "parts.csv")),)))
    assert user.command("deselect").entry is None
