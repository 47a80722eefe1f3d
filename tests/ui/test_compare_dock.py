import gc
import threading
import weakref
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from algorithms.methods import METHODS
from tests.driving import entry_of, generated, settle, wait_until
from workbench.analysis.entry import NamedRule
from workbench.analysis.origin import Origin
from workbench.analysis.provenance import stored_rule
from workbench.analysis.settings import Settings
from workbench.analysis.wording import risk_number
from workbench.state.document import Document
from workbench.ui.docks.compare import ComparePanel
from workbench.ui.docks.compare.curves import CalibrationView, CostView, RejectView, RocView
from workbench.ui.docks.compare.measurements import SelectionView
from workbench.ui.docks.compare.methods import MethodsView, SimplicityView, SweepView
from workbench.ui.docks.compare.panel import VIEWS

QDA = Settings(method="qda")


@pytest.fixture
def panel(hub, qtbot, monkeypatch):
    monkeypatch.setattr("algorithms.compare.COMPONENTS", (2, 3))  # larger mixtures only take longer
    monkeypatch.setattr("algorithms.compare.RUNGS", {"limits": "Limits", "curved": "Curved"})
    panel = ComparePanel(hub)
    qtbot.addWidget(panel)
    panel.resize(400, 300)
    panel.show()
    return panel


def show(panel, kind, name, rows=300, settings=QDA):
    panel.views.choose(kind)
    panel.session.put("Open", generated(name, rows, settings=settings))
    settle(panel.hub)
    return panel.view


def configure(panel, settings):
    panel.session.configure("Change", settings)
    return settle(panel.hub)


def rows(view):
    return {row.cells[0]: row for row in view.table.content.rows}


@pytest.fixture
def few_methods(monkeypatch):
    """Only lda, qda and naive, in that order. It counts their fits, and can hold up those of the last."""
    fits, go = dict.fromkeys(("lda", "qda", "naive"), 0), threading.Event()

    def counting(method):
        def fit(sample, options, context):
            while method.name == "naive" and not go.wait(0.005):
                context.monitor.check()
            fits[method.name] += 1
            return method.fit(sample, options, context)

        return replace(method, fit=fit)

    kept = {name: counting(METHODS[name]) for name in fits}
    monkeypatch.setattr("algorithms.methods._TABLE", tuple(kept.values()))
    return fits, go


def start_comparing(panel):
    panel.session.put("Open", generated("unequal-covariances", 300, settings=QDA))
    # Only a method that has had its own turn shows its time.
    wait_until(lambda: sum(bool(row.cells[-1]) for row in panel.view.table.content.rows) == 2)
    return panel.view


@pytest.mark.parametrize("name", ["two-roots", "many-classes"])
def test_every_view_shows_something(panel, name):
    show(panel, RocView, name, 150)
    for kind in VIEWS:
        panel.views.choose(kind)
        settle(panel.hub)
        lone = kind is SelectionView and name == "two-roots"
        assert ("only feature" in panel.view.plot.message) if lone else not panel.view.plot.message
        assert panel.minimumSizeHint().width() <= 400


def test_methods_fill_in_one_by_one_and_cancel_keeps_them(panel, few_methods):
    fits, go = few_methods
    view = start_comparing(panel)
    assert rows(view)["Naive Bayes"].value is None
    panel.session.jobs.cancel()
    settle(panel.hub)
    assert rows(view)["Linear discriminant"].value is not None
    before = dict(fits)
    go.set()
    assert view.resume.isVisible()
    view.resume.click()
    settle(panel.hub)
    assert rows(view)["Naive Bayes"].value is not None
    assert (fits["lda"], fits["qda"]) == (before["lda"], before["qda"])


def test_the_present_rule_does_not_wait_for_its_turn(panel, few_methods):
    go = few_methods[1]
    go.set()
    panel.hide()
    panel.session.put("Open", generated("unequal-covariances", 300, settings=Settings(method="naive")))
    snapshot = settle(panel.hub)
    go.clear()
    panel.show()
    wait_until(lambda: sum(row.value is not None for row in panel.view.table.content.rows) == 3, 20)
    assert panel.view.inquiry.running
    assert rows(panel.view)["Naive Bayes"].cells[1] == risk_number(snapshot.outcome.assessment.risk, snapshot.policy)


def test_hiding_the_dock_stops_the_work(panel, few_methods):
    view = start_comparing(panel)
    panel.hide()
    assert not view.inquiry.running
    few_methods[1].set()
    panel.show()
    settle(panel.hub)
    assert rows(view)["Naive Bayes"].value is not None


def test_a_cost_or_an_adopted_method_refits_nothing_but_other_folds_do(panel, few_methods):
    fits, go = few_methods
    go.set()
    view = show(panel, MethodsView, "unequal-covariances")
    before = dict(fits)
    snapshot = configure(panel, Settings(method="lda").with_cost(panel.snapshot.problem.classes[0], 7))
    own = rows(view)["Linear discriminant"]
    assert (fits["qda"], fits["naive"]) == (before["qda"], before["naive"])
    assert own.present
    assert own.cells[1] == risk_number(snapshot.outcome.assessment.risk, snapshot.policy)
    configure(panel, snapshot.settings.but(validation={"folds": 3}))
    assert "3 stretches of the file" in view.caption.text()


def test_regressors_are_compared_with_the_users_own_options_among_them(panel):
    view = show(panel, MethodsView, "plant", 600, Settings().with_method("rls", {"forgetting": 0.95}))
    assert panel.views.count() == 1
    assert [name for name, row in rows(view).items() if row.best and row.present] == ["rls, forgetting 0.95"]
    assert "One step ahead" in view.caption.text()
    view.table.sortByColumn(1, Qt.SortOrder.AscendingOrder)
    assert next(iter(rows(view))) == "rls, forgetting 0.95"


@pytest.mark.parametrize("kind", VIEWS)
def test_a_view_of_classes_gives_way_to_a_target_that_was_opened_while_it_was_hidden(panel, kind):
    show(panel, kind, "correlated", 60)
    panel.hide()
    panel.session.put("Open", generated("plant", 60, settings=Settings(method="least-squares")))
    settle(panel.hub)
    panel.show()
    settle(panel.hub)
    assert isinstance(panel.view, MethodsView)
    assert [name for name, row in rows(panel.view).items() if row.present] == ["Least squares"]


@pytest.mark.parametrize("kind", [RocView, CostView])
def test_the_keys_move_the_operating_point(panel, qtbot, kind):
    view = show(panel, kind, "two-roots")
    k = panel.snapshot.problem.classes.index(view.classes.value)
    before = panel.snapshot.outcome.assessment.misses[k].count
    qtbot.keyClick(view.plot, Qt.Key.Key_PageUp)
    cost = view.route.stops[view.index].value
    snapshot = settle(panel.hub)
    assert snapshot.settings.stakes.costs == {view.classes.value: cost}
    assert snapshot.outcome.assessment.misses[k].count < before
    assert view.route.stops[view.index].value == cost


@pytest.mark.parametrize("method", ["qda", "auto"])
def test_a_target_for_misses_is_met(panel, qtbot, method):
    view = show(panel, RocView, "two-roots", 400, Settings(method=method))
    steps = len(panel.snapshot.history.past)
    qtbot.keyClicks(view.most_missed, "5 %\r")
    snapshot = settle(panel.hub)
    assert 0 < snapshot.outcome.assessment.misses[snapshot.problem.classes.index("FAIL")].rate <= 0.05
    assert len(snapshot.history.past) == steps + 1
    panel.session.undo()
    assert not settle(panel.hub).settings.stakes.costs
    assert not view.most_missed.text()


@pytest.mark.parametrize("typed", ["few", "100", "-1", "1e999"])
def test_a_senseless_target_is_refused(panel, qtbot, typed):
    view = show(panel, RocView, "two-roots")
    qtbot.keyClicks(view.most_missed, f"{typed}\r")
    assert settle(panel.hub).settings == QDA
    assert len(panel.hub.refusals) == 1


def test_a_point_of_the_reject_curve_gives_its_figures(panel, qtbot):
    view = show(panel, RejectView, "correlated")
    for _ in range(4):
        qtbot.keyClick(view.plot, Qt.Key.Key_PageUp)
    stop = view.route.stops[view.index]
    found = settle(panel.hub).outcome.assessment
    assert found.undecided > 0
    assert (stop.x, stop.y) == pytest.approx((found.undecided / 3, 100 * found.errors / (300 - found.undecided)))
    found = configure(panel, QDA.with_stakes(reject_cost=0.123456)).outcome.assessment
    assert view.route.stops[view.index].x == pytest.approx(found.undecided / 3)


def test_a_finished_rules_point_cannot_be_moved(panel, qtbot):
    view = show(panel, RocView, "two-roots")
    panel.session.apply(NamedRule("mine", stored_rule(panel.snapshot.outcome, panel.snapshot.entry)))
    settle(panel.hub)
    qtbot.keyClick(view.plot, Qt.Key.Key_Right)
    assert view.route is not None
    assert settle(panel.hub).entry.applied


def test_calibration_tells_a_true_model_from_a_false_one(panel):
    def holding():
        words = panel.view.plot.header.caption.split()
        return int(words[5]) / int(words[7])

    show(panel, CalibrationView, "correlated", 6000)
    assert holding() > 0.8
    show(panel, CalibrationView, "collinear", 6000, Settings(method="naive"))
    assert holding() < 0.6


def test_the_sweep_starts_at_the_present_rule_and_adopts_a_mixture(panel, qtbot):
    view = show(panel, SweepView, "xor", 120)
    assert view.route.stops[view.index].value.learner.method == "qda"
    qtbot.keyClick(view.plot, Qt.Key.Key_Right)
    snapshot = settle(panel.hub)
    assert (snapshot.settings.method, snapshot.settings.options["mixture"]) == ("mixture", {"components": 2})
    assert view.route.stops[view.index].y == pytest.approx(100 * snapshot.outcome.assessment.risk)


def test_the_price_of_simplicity_picks_a_rule_that_undo_takes_back(panel, qtbot):
    view = show(panel, SimplicityView, "xor", 120)
    limits, curved = view.route.stops
    assert limits.x < curved.x
    assert limits.y > 2 * curved.y
    qtbot.mouseClick(view.plot.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(*view.pixels()[1].astype(int)))
    snapshot = settle(panel.hub)
    assert (snapshot.settings.method, snapshot.settings.options["auto"]) == ("auto", {"rules": "curved"})
    assert view.route.stops[view.index].y == pytest.approx(100 * snapshot.outcome.assessment.risk)
    panel.session.undo()
    assert settle(panel.hub).settings == QDA


def test_the_best_features_are_used_with_one_click_and_a_warning(panel, qtbot):
    view = show(panel, SelectionView, "stand", 3000, QDA.with_cost("FAIL", 50))
    chosen, risks = view.route.stops[view.index].value, [stop.y for stop in view.route.stops]
    assert {"C_par", "f_res"} <= set(chosen)
    view.use.click()
    assert set(settle(panel.hub).problem.sample.features) == set(chosen)
    assert "flatters" in view.plot.header.caption
    assert any("chose the features" in note for note in view.snapshot.final.notes)
    assert not view.use.isEnabled()
    np.testing.assert_array_equal([stop.y for stop in view.route.stops], risks)
    qtbot.keyClick(view.plot, Qt.Key.Key_Right)
    view.use.click()
    assert len(settle(panel.hub).problem.features) == len(chosen) + 1


def test_it_says_so_when_the_best_few_fall_short_of_all_the_features(panel):
    rng = np.random.default_rng(0)
    lines = [",".join([*map(str, rng.normal(0.4 * (i % 2), size=60)), "PF"[i % 2]]) for i in range(600)]
    text = "\n".join([",".join([*(f"x{j}" for j in range(60)), "Result"]), *lines])
    panel.views.choose(SelectionView)
    panel.session.put("Open", entry_of(Origin(pasted=text), settings=Settings(method="lda")))
    settle(panel.hub)
    assert "given all 60 does better" in panel.view.plot.header.caption


def test_a_closed_data_set_is_let_go(panel):
    show(panel, MethodsView, "correlated", 60)
    for kind in VIEWS:
        panel.views.choose(kind)
        settle(panel.hub)
    raw = weakref.ref(panel.snapshot.entry.raw.columns[0])
    panel.hide()
    panel.session.load(Document())
    settle(panel.hub)
    gc.collect()
    assert raw() is None
