import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from tests.driving import generated, spin, wait_until
from tests.reports import Page, pixels
from tests.user import User
from workbench.analysis import pipeline
from workbench.analysis.settings import Settings
from workbench.ui import paper, theme
from workbench.ui.docks.compare.curves import CalibrationView
from workbench.ui.plots.pictures import as_image
from workbench.ui.reporting import Reporter

QDA = Settings(method="qda")


@pytest.fixture
def user(window):
    window.session.put("Open", generated("stand", 600, settings=QDA))
    user = User(window)
    user.rest()
    return user


@pytest.fixture
def held_back(user, monkeypatch):
    """A change of method whose validation waits until this event is set."""
    gate, validate = threading.Event(), pipeline.validate
    monkeypatch.setattr(pipeline, "validate", lambda *given: gate.wait(60) and validate(*given))
    user.session.configure("Method", Settings(method="lda"))
    yield gate
    gate.set()


def report(user, path):
    user.window.save_report(path)
    user.rest()
    return Page(path.read_text(encoding="utf-8"))


def share_of(colour, picture):
    return (picture == QColor(colour).getRgb()[:3]).all(axis=2).mean()


def test_it_says_what_result_says_and_stands_alone(user, tmp_path):
    user.command("report")
    page = Page(user.name_file(tmp_path / "stand.html").read_text(encoding="utf-8"))
    words, headline, basis, *_ = lines = user.result.splitlines()
    details = lines[lines.index("In detail") + 1 :][:3]
    assert {words, headline, basis, *details} <= set(page.blocks)
    assert list(page.pictures) == ["Threshold", "Decision regions", "Projection", "ROC curve", "Convergence"]
    assert all(address.startswith("data:image/png") for address in page.addresses)
    for picture in page.pictures.values():
        assert share_of(theme.LIGHT.muted, picture[-80:-40]) > 0  # the numbers along the bottom


def test_the_plots_are_the_same_whatever_the_theme_and_the_docks(user, tmp_path):
    before = report(user, tmp_path / "a.html").pictures
    user.command("theme-dark")
    user.session.select(np.arange(50))
    for title in ("Threshold", "Decision regions"):
        user.window.workspace.docks[title].close()
    user.rest()
    on_screen = pixels(user.panel("Projection").grab().toImage())
    after = report(user, tmp_path / "b.html").pictures
    assert [title for title in before if not np.array_equal(before[title], after[title])] == []
    assert theme.current() is theme.DARK
    assert np.array_equal(pixels(user.panel("Projection").grab().toImage()), on_screen)


def test_the_plots_are_those_that_the_user_chose(user, tmp_path):
    workspace = user.window.workspace
    workspace.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, workspace.docks["Projection"])  # out of its tab
    threshold, regions, projection, compare = map(
        user.panel, ("Threshold", "Decision regions", "Projection", "Compare")
    )
    user.choose(threshold.along, "Temp")
    user.choose(threshold.cut, "Midway")
    user.choose(regions.pair.up, "Gain")
    user.choose(projection.view, "Two features")
    user.choose(projection.pair.across, "Hum")
    compare.views.choose(CalibrationView)
    user.rest()
    user.choose(compare.view.classes, "PASS")
    regions._hold("Force", 11.0)
    panels = threshold, regions, projection, compare.view
    for panel in panels:
        panel.plot.setFixedSize(paper.SIZE.grownBy(panel.plot.contentsMargins()))
        panel.present_again()
    projection.plot.view.scaleBy((0.5, 0.5))
    user.rest()
    page = report(user, tmp_path / "a.html")
    for panel in panels:
        differing = np.abs(page.pictures[panel.title] - pixels(as_image(panel.plot))).max(axis=2) > 40
        assert differing.mean() < 1e-4, panel.title
    assert "these limits are not the rule" in page.text


def test_a_regression_has_its_residual_plots(window, tmp_path):
    window.session.put("Open", generated("plant", 200))
    assert list(report(User(window), tmp_path / "a.html").pictures)[:2] == ["Fitted against measured", "Residuals"]


def test_it_waits_for_the_final_rule(user, held_back, tmp_path):
    user.window.save_report(tmp_path / "a.html")
    wait_until(lambda: "waiting for the rule" in user.session.jobs.progress[0])
    assert not (tmp_path / "a.html").exists()
    held_back.set()
    outcome = user.rest().final
    page = Page((tmp_path / "a.html").read_text(encoding="utf-8"))
    assert outcome.rule.method == "lda"
    assert {outcome.words, "Confusion matrix"} <= set(page.blocks)


def test_it_is_never_of_another_data_set(user, held_back, tmp_path):
    user.window.save_report(tmp_path / "a.html")
    user.session.put("Open", generated("moons", 100, settings=QDA))
    held_back.set()
    user.rest()
    assert "a.html was not written" in user.banner
    assert not (tmp_path / "a.html").exists()


def test_cancel_keeps_the_old_file(user, tmp_path):
    (tmp_path / "a.html").write_text("old")
    user.window.save_report(tmp_path / "a.html")
    wait_until(lambda: "Making the report" in user.session.jobs.progress[0])
    user.session.jobs.cancel()
    wait_until(lambda: not user.window.hub.findChildren(Reporter))
    spin()
    assert (tmp_path / "a.html").read_text() == "old"


@pytest.mark.usefixtures("no_search")
def test_closing_the_window_waits_for_it(window, tmp_path):
    window.session.put("Open", generated("two-roots", 200))
    User(window).rest()
    window.save_report(tmp_path / "a.pdf")
    window.close()
    wait_until(lambda: not window.isVisible())
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF-")


@pytest.mark.parametrize(("name", "cause"), [("absent/a.html", "Cannot write"), ("parts.csv", ".html or .pdf")])
def test_a_bad_name_is_refused(user, tmp_path, name, cause):
    user.window.save_report(tmp_path / name)
    user.rest()
    assert cause in user.banner
    assert not (tmp_path / name).exists()


def test_the_command_line_makes_a_pdf_with_no_display(tmp_path):
    rows = [f"{row % 7 + 9 * (row % 2)},{row % 5},{'AB'[row % 2]}" for row in range(60)]
    (tmp_path / "parts.csv").write_text("\n".join(["U,I,Result", *rows]))
    plain = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "QT_QPA_PLATFORM")}
    plain |= {"PYTHONPATH": str(Path(__file__).parents[2]), "QUADRIC_HOME": str(tmp_path / "home")}
    command = [sys.executable, "-m", "workbench", "report", "parts.csv", "--method", "lda", "-o", "a.pdf"]
    done = subprocess.run(command, cwd=tmp_path, env=plain, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.splitlines()[-1]) == (0, "", "Wrote a.pdf.")
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert pdf.startswith(b"%PDF-") and pdf.rstrip().endswith(b"%%EOF")
    assert len(re.findall(rb"/Subtype /Image\s+/Width 1344", pdf)) == 4
    assert b"/ToUnicode" in pdf  # its words can be searched
