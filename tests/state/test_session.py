import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest

from algorithms.base.monitor import Monitor
from tests.driving import entry_of, generated
from workbench.analysis.entry import NamedRule
from workbench.analysis.origin import Origin
from workbench.analysis.pipeline import analyse
from workbench.analysis.provenance import stored_rule
from workbench.analysis.settings import Settings
from workbench.data.dataset import Role
from workbench.data.edits import Edits
from workbench.state.opening import reloaded
from workbench.state.snapshot import Phase

QDA = Settings(method="qda")


def start(desk, name="stand", rows=1500, settings=QDA):
    desk.session.put("Open", generated(name, rows, settings=settings))
    return desk.settle()


def test_a_change_of_cost_decides_again_without_a_refit(desk):
    before = start(desk).final
    desk.session.configure("Cost", QDA.with_cost("FAIL", 50))
    assert desk.session.snapshot.final is None
    after = desk.settle().final
    assert after.fitted is before.fitted
    afresh = analyse(after.problem, QDA.with_cost("FAIL", 50), Monitor())
    assert after.assessment.risk == afresh.assessment.risk != before.assessment.risk


def test_auto_shows_a_first_rule_and_searches_again_for_new_costs(desk):
    before = start(desk, "two-roots", 200, Settings()).final
    first = next(seen for seen in desk.seen if seen.outcome)
    assert (first.phase, first.final) == (Phase.FITTING, None)
    desk.session.configure("Cost", Settings().with_cost("FAIL", 50))
    assert desk.session.snapshot.phase == Phase.FITTING
    assert desk.settle().final.fitted.fit is not before.fitted.fit


def test_figures_at_the_new_costs_stay_on_show_while_auto_searches_again(desk):
    before, settings = start(desk, "two-roots", 100, Settings()).final, Settings().with_cost("FAIL", 50)
    desk.seen.clear()
    desk.session.configure("Cost", settings)
    meanwhile = desk.pump(lambda: desk.session.snapshot.outcome.stakes == settings.stakes)
    assert meanwhile.outcome.fitted is before.fitted and meanwhile.outcome.assessment.risk != before.assessment.risk
    assert desk.settle().final.fitted is not before.fitted
    assert all(seen.outcome.assessment for seen in desk.seen)
    assert all(seen.final is None for seen in desk.seen if seen.outcome.fitted is before.fitted)


def test_a_first_rule_from_some_of_the_rows_has_the_priors_of_them_all(desk, monkeypatch):
    monkeypatch.setattr("workbench.state.refitting.FIRST_ROWS", 40)
    final = start(desk, "two-roots", 100, Settings()).final
    first = next(seen.outcome for seen in desk.seen if seen.outcome)
    assert first.problem is final.problem and first.rule.policy.priors == pytest.approx(final.rule.policy.priors)


def test_another_validation_keeps_the_fit(desk):
    before = start(desk).final
    desk.session.configure("Folds", QDA.but(validation={"folds": 3}))
    after = desk.settle().final
    assert after.fitted.fit is before.fitted.fit
    assert after.fitted.held_out.description == "3 sets by Batch"


def test_cancel_leaves_no_rule_of_other_settings_and_resume_goes_on(desk):
    start(desk)
    desk.session.configure("Method", Settings(method="lda"))
    desk.session.jobs.cancel()
    assert (desk.settle().phase, desk.session.snapshot.outcome) == (Phase.STOPPED, None)
    desk.session.resume()
    assert desk.settle().final.rule.method == "lda"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (QDA.with_cost("FAIL", -1), "cannot be negative"),
        (QDA.with_method("rda", {"pooling": "2"}), "pooling cannot be '2'"),
        (QDA.but(validation={"folds": "1"}), "folds cannot be '1'"),
    ],
)
def test_bad_settings_are_refused_and_nothing_changes(desk, settings, cause):
    before = start(desk)
    desk.session.configure("Bad", settings)
    assert cause in desk.refusals[0]
    assert (desk.settle().document, desk.settle().outcome) == (before.document, before.outcome)


def test_a_drag_is_one_step_to_undo(desk):
    start(desk)
    for step, cost in enumerate((2, 5, 9)):
        desk.session.configure("Cost", QDA.with_cost("FAIL", cost), continuing=step > 0)
    assert desk.settle().policy.losses.max() == 9
    desk.session.undo()
    assert desk.settle().policy.losses.max() == 1
    desk.session.redo()
    assert desk.settle().policy.losses.max() == 9


def test_excluded_rows_leave_the_fit_and_the_figures(desk):
    start(desk)
    desk.session.exclude(np.arange(100))
    assert desk.settle().final.assessment.rows == 1400
    desk.session.exclude(np.arange(40), False)
    assert desk.settle().final.fitted.held_out_rows[39:41].tolist() == [39, 100]


def test_a_test_set_in_other_units_judges_the_rule(desk):
    rows = "U [{0}],class\n" + "".join(f"{{{i + 1}}},{name}\n" for i, name in enumerate("AAAABBBB"))
    volts = [1.1, 1.5, 2.2, 2.9, 7.1, 7.7, 8.4, 9.2]
    test = entry_of(Origin(pasted=rows.format("mV", *(1000 * value + 0.5 for value in volts))))
    desk.session.put("Open", test)
    desk.session.put("Open", entry_of(Origin(pasted=rows.format("V", *volts)), settings=QDA))
    desk.session.change("Test", replace(desk.session.snapshot.document, test_key=test.key))
    outcome = desk.settle().final
    assert (outcome.fitted.held_out.kind, outcome.assessment.risk) == ("test", 0)
    assert any("converted from mV to V" in note for note in outcome.notes)


def test_limits_set_by_hand_are_judged_on_the_training_rows(desk):
    settings = Settings().with_method("threshold", {"feature": "f_res", "limits": [2.395e9, 2.405e9]})
    outcome = start(desk, settings=settings).final
    assert outcome.fitted.held_out.kind == "training"
    assert outcome.words == "PASS when 2.395 GHz < f_res < 2.405 GHz, otherwise FAIL"


def test_limits_on_a_logarithm_are_in_the_files_units(desk):
    start(desk, settings=Settings().with_method("threshold", {"feature": "I_leak", "limits": [6e-9]}))
    desk.session.edit("Log", Edits(logarithms=("I_leak",)))
    assert list(desk.settle().final.rule.narrowed().predict([5.99e-9, 6.01e-9])) == ["PASS", "FAIL"]


def test_a_rule_is_refused_by_data_that_lacks_its_features(desk):
    snapshot = start(desk)
    rule = NamedRule("stand", stored_rule(snapshot.final, snapshot.entry))
    before = start(desk, "moons", 200)
    desk.session.apply(rule)
    assert "lacks columns that the rule needs: C_par" in desk.refusals[0]
    assert desk.settle().outcome is before.outcome


def test_closed_data_sets_are_let_go(desk):
    closed = []
    for _ in range(8):
        entry = start(desk, "moons", 100).entry
        closed.append(weakref.ref(entry.raw))
        desk.session.change("Remove", desk.session.snapshot.document.without(entry.key))
    desk.seen.clear()
    gc.collect()
    assert [ref() is None for ref in closed] == [True] * 5 + [False] * 3


def test_a_reload_keeps_only_the_edits_that_still_fit():
    def table(header, first):
        return entry_of(
            Origin(pasted=f"{header}\n" + "".join(f"{first + i * 0.7:.1f},{i % 3}.5,{'AB'[i % 2]}\n" for i in range(9)))
        )

    old = replace(table("u,v,class", 1), edits=Edits(roles=(("v", Role.ignored),), excluded=(2,)))
    assert reloaded(old, table("u,v,class", 1).raw)[1] == ""
    shifted, lost = reloaded(old, table("u,v,class", 2).raw)
    assert (shifted.edits.roles, shifted.edits.excluded, "the excluded rows" in lost) == (old.edits.roles, (), True)
    assert reloaded(old, table("u,w,class", 1).raw)[0].edits == Edits(excluded=(2,))


def test_a_typed_prior_makes_room_for_itself():
    classes = ("a", "b", "c")
    assert Settings().with_prior("a", 0.2, classes).with_prior("b", 0.3, classes).stakes.priors == {"a": 0.2, "b": 0.3}
    assert Settings().with_prior("a", 0.8, classes).with_prior("b", 0.3, classes).stakes.priors == {"b": 0.3}
    full = Settings().with_stakes(priors={"a": 0.2, "b": 0.2, "c": 0.6}).with_prior("a", 0.6, classes)
    assert full.stakes.priors == pytest.approx({"a": 0.6, "b": 0.1, "c": 0.3})


def test_a_step_of_an_earlier_fit_is_not_replayed(desk):
    old = start(desk, "plant", settings=Settings(method="lms")).journal.frames()[0]
    own = start(desk, settings=Settings(method="perceptron")).journal.frames()[0]
    desk.session.replay(old)
    assert desk.session.snapshot.frame is None
    desk.session.replay(own)
    assert desk.session.snapshot.frame is own


def test_the_first_rule_of_a_search_does_not_advise_the_search(desk):
    skewed = np.random.default_rng(0).lognormal(size=400)
    text = "U,Class\n" + "".join(f"{value + i % 2:.4f},{'AB'[i % 2]}\n" for i, value in enumerate(skewed))
    desk.session.put("Open", entry_of(Origin(pasted=text)))
    desk.settle()
    assert not any("Automatic" in note for seen in desk.seen if seen.outcome for note in seen.outcome.notes)
    desk.session.configure("Method", QDA)
    assert any("Automatic" in note for note in desk.settle().final.notes)
