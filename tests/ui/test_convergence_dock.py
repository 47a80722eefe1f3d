import gc
import threading
import weakref
from dataclasses import replace

import numpy as np
import pytest

from algorithms.base.traces import Chart
from algorithms.methods import METHODS
from tests.driving import generated, settle, wait_until
from workbench.analysis.settings import Settings
from workbench.state.document import Document
from workbench.state.snapshot import Phase
from workbench.ui.docks.convergence import ConvergencePanel

STEPS = Chart("A new search", "knob", "score", log_x=True)


@pytest.fixture
def panel(hub, qtbot):
    panel = ConvergencePanel(hub)
    qtbot.addWidget(panel)
    panel.resize(400, 300)
    panel.show()
    return panel


def load(hub, name, method, rows=300, **options):
    hub.session.put("Open", generated(name, rows, settings=Settings().with_method(method, options)))
    return settle(hub)


def use(hub, method, **options):
    hub.session.configure("Method", hub.session.snapshot.settings.with_method(method, options))
    return settle(hub)


def series(panel):
    return {each.name: each for each in panel.graph.series}


def legend(panel):
    return [each.text for each in panel.graph.legend]


@pytest.fixture
def slow_method(monkeypatch):
    """A method that the dock has never heard of, which traces a point and then waits to be let go."""
    go, lda = threading.Event(), METHODS["lda"]

    def fit(sample, options, context):
        journal = context.monitor.journal
        journal.point(STEPS, "trial", 10, 3)
        while journal.recording and not go.wait(0.005):
            context.monitor.check()
        journal.point(STEPS, "trial", 1, 2)
        journal.choose(STEPS, "trial", 1)
        return replace(lda.fit(sample, options, context), summary="The knob is best at 1.")

    monkeypatch.setitem(METHODS, "new", replace(lda, name="new", fit=fit, from_moments=False))
    monkeypatch.setattr("algorithms.methods._TABLE", tuple(METHODS.values()))
    return go


def test_a_new_methods_traces_show_while_it_is_still_fitting(hub, panel, slow_method):
    hub.session.put("Open", generated("correlated", 100, settings=Settings(method="new")))
    wait_until(lambda: panel.graph)
    assert hub.session.snapshot.phase == Phase.FITTING
    assert list(series(panel)["trial"].xs) == [10]
    assert not panel.pin.isEnabled()
    slow_method.set()
    settle(hub)
    assert list(series(panel)["trial"].xs) == [1, 10]
    assert [(each.xs, each.ys) for each in panel.graph.series if each.style == "ring"] == [([1], [2])]
    assert panel.plot.bottom.ruler.feature.logarithm
    assert panel.plot.header.caption == "The knob is best at 1."


def test_a_cancelled_fit_keeps_its_traces_and_says_so(hub, panel, slow_method):
    hub.session.put("Open", generated("correlated", 100, settings=Settings(method="new")))
    wait_until(lambda: panel.graph)
    hub.session.jobs.cancel()
    settle(hub)
    assert "trial" in series(panel)
    assert "Cancel" in panel.plot.header.caption


@pytest.mark.parametrize("method", [name for name in METHODS if name not in ("spec", "screen", "pat")])
def test_it_is_never_empty(hub, panel, method):
    load(hub, "plant" if method in ("least-squares", "rls", "lms") else "two-roots", method, 120)
    for index in range(panel.charts.count()):
        panel.charts.choose(panel.charts.itemText(index))
        settle(hub)
        assert not panel.plot.message
        assert any(np.isfinite(each.ys).all() and len(each.ys) for each in panel.graph.series)
    assert panel.plot.header.caption


def test_it_opens_on_a_chart_with_more_than_one_step(hub, panel):
    load(hub, "two-roots", "auto")
    assert len({x for each in panel.graph.series for x in each.xs}) > 1


def test_pins_wait_for_their_rows_to_come_back(hub, panel):
    load(hub, "plant", "rls")
    panel.pin.click()
    hub.session.exclude(np.arange(5))
    settle(hub)
    assert not panel.unpin.isVisible()
    hub.session.undo()
    panel.refresh()
    settle(hub)
    assert panel.unpin.isVisible()


def test_the_learning_curve_follows_a_cost_without_being_worked_out_again(hub, panel, monkeypatch):
    load(hub, "correlated", "lda")
    percentages = series(panel)["held-out rows"].ys
    monkeypatch.delattr("workbench.ui.docks.convergence.panel.learning_curve")
    settings = hub.session.snapshot.settings
    for name in hub.session.snapshot.problem.classes:
        settings = settings.with_cost(name, 3)
    hub.session.configure("Costs", settings)
    settle(hub)
    assert series(panel)["held-out rows"].ys == pytest.approx(30 * percentages)


def test_learning_curves_can_be_pinned(hub, panel):
    load(hub, "correlated", "lda")
    alone = series(panel)["held-out rows"].ys
    panel.pin.click()
    use(hub, "qda")
    assert legend(panel)[:2] == ["lda", "qda"]
    assert series(panel)["lda"].ys == pytest.approx(alone)


def test_pins_stay_with_their_rows(hub, panel):
    first = load(hub, "plant", "rls").entry
    panel.pin.click()
    load(hub, "plant", "lms", 200)
    assert "rls" not in legend(panel)
    hub.session.activate(first.key)
    use(hub, "lms")
    assert legend(panel)[:2] == ["rls", "lms"]


def test_rls_follows_the_true_weights_as_they_are_drawn(hub, panel):
    load(hub, "plant", "rls", 2000, forgetting=0.95)
    hub.session.exclude(np.arange(500))
    settle(hub)
    panel.charts.choose("Weights")
    for name in ("u1", "u2", "u3"):
        found, true = series(panel)[name], series(panel)[f"{name}, true"]
        assert np.median(abs(np.interp(true.xs, found.xs, found.ys) - true.ys)) < 0.1 * np.ptp(true.ys)


def test_hiding_the_dock_ends_the_replay(hub, panel):
    load(hub, "separable", "perceptron")
    panel.player.play.click()
    assert hub.session.snapshot.frame is not None
    panel.hide()
    assert hub.session.snapshot.frame is None
    assert not panel.player.playing


def test_a_closed_data_set_is_let_go(hub, panel):
    raw = weakref.ref(load(hub, "correlated", "lda").entry.raw)
    panel.pin.click()
    panel.hide()
    hub.session.load(Document())
    settle(hub)
    gc.collect()
    assert raw() is None
