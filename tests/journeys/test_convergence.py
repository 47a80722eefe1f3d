"""Watching fits converge, in the real window."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from tests.driving import generated, settle, wait_until
from tests.user import User
from workbench.analysis.settings import Settings
from workbench.state.snapshot import Phase

LEFT = Qt.MouseButton.LeftButton


def watch(window, name, method, rows=None, **options):
    window.session.put("Open", generated(name, rows, settings=Settings().with_method(method, options)))
    settle(window.hub)
    return User(window).panel("Convergence")


def use(window, method, **options):
    window.session.configure("Method", window.session.snapshot.settings.with_method(method, options))
    return settle(window.hub)


def picture(window):
    settle(window.hub)
    return window.workspace.docks["Decision regions"].panel.plot.grab().toImage()


def test_replay_a_perceptron(window, qtbot):
    player = watch(window, "separable", "perceptron", 200).player
    finished = picture(window)
    qtbot.mouseClick(player.on, LEFT)
    assert window.session.snapshot.frame is window.session.snapshot.journal.frames()[0]
    assert picture(window) != finished
    qtbot.keyClick(player.slider, Qt.Key.Key_End)
    qtbot.mouseClick(player.back, LEFT)
    qtbot.mouseClick(player.back, LEFT)
    qtbot.mouseClick(player.play, LEFT)
    assert player.playing
    wait_until(lambda: not player.playing)
    assert window.session.snapshot.frame is None
    assert picture(window) == finished


def test_replay_an_em_fit(window, qtbot):
    panel = watch(window, "moons", "mixture", 300, components=3)
    assert panel.charts.value == "Log-likelihood of each start"
    sample, likelihoods = window.session.snapshot.problem.sample, []
    qtbot.keyClick(panel.player.slider, Qt.Key.Key_Home)
    start = picture(window)
    while frame := window.session.snapshot.frame:
        likelihoods.append(frame.model.log_densities(sample.points())[sample.y, np.arange(len(sample))].mean())
        qtbot.keyClick(panel.player.slider, Qt.Key.Key_Right)
    assert len(likelihoods) > 3
    assert likelihoods[-1] > likelihoods[0]
    assert picture(window) != start


def test_pin_a_slow_a_right_and_a_divergent_step(window, qtbot):
    panel = watch(window, "plant", "lms")
    for step in (0.0005, 0.05, 2.0):
        snapshot = use(window, "lms", step=step, passes=1)
        qtbot.mouseClick(panel.pin, LEFT)
    assert snapshot.phase == Phase.FAILED
    assert "diverged" in panel.plot.header.caption
    ends = {each.name.split(":")[0]: np.median(each.ys[-5:]) for each in panel.graph.series if ":" in each.name}
    assert sorted(ends, key=ends.get) == ["lms, step 0.05", "lms, step 0.0005", "lms, step 2 (failed)"]
    qtbot.mouseClick(panel.unpin, LEFT)
    assert not any("step" in each.text for each in panel.graph.legend)


def test_pin_lms_against_rls(window, qtbot):
    panel = watch(window, "plant", "lms", passes=1)
    qtbot.mouseClick(panel.pin, LEFT)
    snapshot = use(window, "rls", forgetting=0.97)
    assert [each.text for each in panel.graph.legend][:3] == ["lms, passes 1", "rls, forgetting 0.97", "noise floor"]
    floor = next(each for each in panel.graph.series if each.style == "broad")
    assert floor.ys[0] == pytest.approx(snapshot.truth.noise_floor**2)
    panel.charts.choose("Weights")
    assert {"lms, passes 1: u2", "rls, forgetting 0.97: u2", "u2, true"} <= {each.name for each in panel.graph.series}
