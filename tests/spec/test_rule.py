import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from algorithms import InputError, fit
from algorithms.assess.capability import capability
from algorithms.assess.redundancy import redundancy
from algorithms.assess.validation import Validation
from algorithms.base.monitor import Monitor
from algorithms.sampling.sample import Sample
from algorithms.spec import SpecLearner, SpecOptions
from algorithms.stakes import Stakes
from tests.spec.lots import LIMITS, lot
from workbench.export.words import rule_in_words

NAN, INF = math.nan, math.inf


@pytest.mark.parametrize("names", [("good", "bad"), (0, 1), (1, 0), None])
def test_it_passes_what_is_within_the_limits_under_the_files_own_names(names):
    tests, good = lot()
    rule = fit("spec", pd.DataFrame(tests), names and np.where(good, *names), limits=LIMITS, costs=None)
    fresh, truth = lot(seed=1)
    assert rule.predict(pd.DataFrame(fresh)).tolist() == np.where(truth, *(names or ("PASS", "FAIL"))).tolist()


def test_limits_gaps_and_overloads():
    tests, good = lot()
    rule = fit("spec", pd.DataFrame(tests), np.where(good, "PASS", "FAIL"), limits=LIMITS, costs={"FAIL": 1e6})
    rows = {
        (3.1, 60, 7, 0, 1): "PASS",
        (3.3, -1e30, 7, 5, NAN): "PASS",
        (3.3, -INF, 7, 5, 0): "FAIL",
        (3.3, 50, 7, 5, 2): "FAIL",
        (3.0, NAN, NAN, NAN, NAN): "FAIL",
        (3.3, NAN, 7, 5, 0): None,
        (NAN,) * 5: None,
    }
    assert rule.predict(list(rows)).tolist() == list(rows.values())


def test_rows_without_readings_and_stray_gaps_make_no_test_optional():
    X = np.r_[np.ones((300, 2)), np.full((300, 2), NAN), [[1, NAN]]]
    rule = fit("spec", X, ["PASS"] * 601, limits={"x1": (0, 2), "x2": (0, 2)})
    assert rule.predict([[1, 1], [1, NAN], [1, 3]]).tolist() == ["PASS", None, "FAIL"]


def test_a_row_needs_some_reading_even_if_every_test_may_be_skipped():
    rule = fit("spec", [[1, NAN], [NAN, 1]] * 9, limits={"x1": (0, 2), "x2": (0, 2)})
    assert rule.predict([[1, NAN], [NAN, NAN]]).tolist() == ["PASS", None]


def test_a_failure_gets_the_class_that_its_test_usually_gives():
    X, y = [[1, 1]] * 20 + [[5, 1], [1, 5]] * 3, ["PASS"] * 20 + ["short", "leak"] * 3
    rule = fit("spec", X, y, limits={"x1": (0, 2), "x2": (0, 2)})
    assert rule.predict([[1, -1], [-1, 1]]).tolist() == ["leak", "short"]


@pytest.mark.parametrize(("on_limit", "sign"), [("FAIL", "<"), ("PASS", "≤")])
def test_a_reading_on_a_limit_is_judged_as_the_file_judged_it(on_limit, sign):
    rule = fit("spec", [[1]] * 30 + [[2], [3]], ["PASS"] * 30 + [on_limit, "FAIL"], limits={"x1": (0, 2)})
    assert rule.predict([[0], [2], [1.999999]]).tolist() == ["PASS", on_limit, "PASS"]
    assert rule_in_words(rule) == f"PASS when 0 ≤ x1 {sign} 2, otherwise FAIL"


def test_what_may_be_skipped_is_learnt_inside_the_folds():
    X = np.random.default_rng(0).random((100, 2))
    X[:4, 1] = NAN  # only the first fold skips it
    sample = Sample(X, np.ones(100, np.int16), ("FAIL", "PASS"), ("a", "b"), ordered=True)
    learner = SpecLearner("spec", SpecOptions(), {"a": (0, 1), "b": (0, 1)})
    assert learner.train(sample, Monitor()).fit.model.optional.tolist() == [False, True]
    held_out = learner.hold_out(sample, Validation().divide(sample), "", Monitor())
    assert held_out.decide(Stakes().policy(sample.classes, sample.counts)).choices.tolist() == [-1] * 4 + [1] * 96


@pytest.mark.parametrize(
    ("limits", "words"), [({}, "needs limits"), ({"x9": (0, 1)}, "no feature"), ({"x1": (2, 1)}, "above"), (3, "Give")]
)
def test_bad_limits_are_refused(limits, words):
    with pytest.raises(InputError, match=words):
        fit("spec", [[1.0], [2.0]], limits=limits)


@given(st.integers(0, 99), st.sampled_from([1e-200, 1e-12, 1.0, 1e9, 1e200]))
def test_capability_follows_the_textbook_in_any_units(seed, unit):
    rng = np.random.default_rng(seed)
    groups = np.repeat(np.arange(8), 5)
    x = 10 + rng.normal(size=40) + rng.normal(size=8)[groups]
    room = min(x.mean() - 4, 17 - x.mean()) / 3
    plain = capability(np.r_[x, NAN, INF] * unit, 4 * unit, 17 * unit)
    assert (plain.cpk, plain.ppk) == pytest.approx((room * 1.128 / abs(np.diff(x)).mean(), room / x.std(ddof=1)))
    pooled = math.sqrt(x.reshape(8, 5).var(axis=1, ddof=1).mean())
    assert capability(x * unit, 4 * unit, 17 * unit, groups).cpk == pytest.approx(room / pooled)


def test_capability_is_not_defined_without_spread_limits_or_order():
    steady, rising = capability(np.full(10, 0.65), 0.5, 1), capability(np.arange(30.0), -50, None)
    assert np.isnan([steady.cpk, steady.ppk, rising.cpk, capability(np.arange(3.0), None, None).ppk]).all()
    assert rising.ppk == pytest.approx(64.5 / 3 / np.arange(30).std(ddof=1))


def test_tests_that_only_fail_together_are_not_both_dropped():
    failures = np.array([[1, 1, 0, 0] * 5, [1, 1, 0, 0] * 5, [0, 0, 1, 1] * 5, [0] * 20], bool)
    found = redundancy(failures, 1000, Monitor())
    assert (found.never_alone.tolist(), found.droppable.tolist(), found.escapes) == ([0, 1, 3], [1, 3], 0)
    assert found.most == pytest.approx(1 - 0.05 ** (1 / 1000))


def test_the_risk_of_dropping_tests_is_near_that_on_new_parts():
    rng, escaped, expected = np.random.default_rng(0), 0, 0
    for _ in range(30):
        old, new = rng.random((2, 200, 500)) < 0.3 / np.arange(10, 210)[:, None] ** 1.2
        found = redundancy(old[:, old.any(axis=0)], 500, Monitor())
        expected += found.escapes
        escaped += (new.any(axis=0) & ~np.delete(new, found.droppable, axis=0).any(axis=0)).sum()
    assert 0.85 < expected / escaped < 1.25
