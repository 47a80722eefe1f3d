"""A few misread rows must neither open the guard nor bend the rule, and a rare kind of fault is no misreading."""

from dataclasses import replace

import numpy as np
import pytest

import algorithms
from algorithms.base.monitor import Monitor
from algorithms.methods import METHODS, Classifier
from algorithms.policy import Reason
from algorithms.regression.design import TermOptions
from algorithms.regression.factor import Factor
from algorithms.regression.readings import Readings
from algorithms.rules.guard import fit_guard
from algorithms.sampling.wild import wild_rows
from tests.algorithms.assess.problems import sample_of

CLASSIFIERS = [name for name, method in METHODS.items() if isinstance(method, Classifier)]
DEAD = [[0, 4.7], [40, 4.7], [-5000, 4.7], [1e6, 4.7]]


def parts(good, bad, seed=0):
    """M1 is 50 ± 0.5, and 3 higher in a fault. M2 says nothing. The good parts come first."""
    y = np.array(["PASS"] * good + ["FAIL"] * bad)
    X = np.random.default_rng(seed).normal([50, 4.7], [0.5, 0.1], (good + bad, 2))
    X[good:, 0] += 3
    return X, y


@pytest.mark.parametrize("method", CLASSIFIERS)
def test_one_misread_part_lets_no_dead_part_pass_and_leaves_a_good_rule(method):
    X, y = parts(400, 40)
    X[7, 0] = -5000
    rule = algorithms.fit(method, X, y, costs={"FAIL": 50})
    assert "PASS" not in rule.predict(DEAD)
    fresh, truth = parts(2000, 2000, seed=1)
    assert (rule.predict(fresh) != truth).mean() < 0.02
    assert rule.notes[0].startswith("Set aside")


@pytest.mark.parametrize(("good", "bad"), [(30, 10), (30, 30), (40, 120), (2000, 100), (30_000, 500)])
@pytest.mark.parametrize("readings", [[-5000], [0], [1e6], [35], [0, 0, 0], [-5000, 0, 1e6], [9.9e37, 100]])
@pytest.mark.parametrize("column", [0, 1])
def test_the_guard_is_that_of_the_other_rows(good, bad, readings, column):
    X, y = parts(good, bad)
    wrong = np.arange(len(readings))
    clean = fit_guard(sample_of(np.delete(X, wrong, axis=0), np.delete(y, wrong)))
    X[wrong, column] = readings
    guard = fit_guard(sample_of(X, y))
    np.testing.assert_allclose([guard.lows, guard.highs], [clean.lows, clean.highs], rtol=0.05)
    assert guard.untypical_of(1, np.array(DEAD).T).all()


@pytest.mark.parametrize("method", ["auto", "lda", "threshold"])
def test_a_misread_fault_leaves_a_good_rule(method):
    X, y = parts(400, 40)
    X[-1, 0] = -5000
    fresh, truth = parts(2000, 2000, seed=1)
    assert (algorithms.fit(method, X, y, costs={"FAIL": 50}).predict(fresh) != truth).mean() < 0.02


def test_a_misreading_shows_among_readings_that_hardly_vary():
    X, y = parts(300, 30)
    X[:, 0] = np.where(y == "PASS", 50, 53)
    X[3, 0] = -5000
    assert wild_rows(sample_of(X, y)).gross.tolist() == [3]


def test_a_rare_flag_is_no_misreading():
    X, y = parts(300, 30)
    X[:, 1] = np.arange(330) == 3
    assert not len(wild_rows(sample_of(X, y)).rows)


@pytest.mark.parametrize("opens", [2, 3, 10])
def test_open_circuits_are_a_kind_of_fault_and_do_not_widen_the_good_class(opens):
    X, y = parts(1000, 100)
    X[-opens:, 0] = 1e6 + np.arange(opens)
    guard = fit_guard(sample_of(X, y))
    assert not guard.untypical_of(0, X[1000:].T).any()
    assert guard.untypical_of(1, np.array(DEAD).T).all()


def test_the_only_row_of_one_kind_among_several_is_kept():
    X, y = parts(1000, 40)
    X[-15:, 1] += 2
    X[-1, 0] = 1e6
    assert not len(wild_rows(sample_of(X, y)).rows)


def test_the_guard_ignores_a_misreading_that_only_a_streams_moments_hold():
    X, y = parts(1000, 100)
    X[0, 0] = -5000
    whole = sample_of(X, y)
    assert fit_guard(whole.take(np.arange(1, 1100), whole.moments)).untypical_of(1, np.array(DEAD).T).all()


def line(rows):
    rng = np.random.default_rng(0)
    X = rng.normal([50, 4.7], [0.2, 0.1], (rows, 2))
    return X, 2 * X[:, 0] + rng.normal(0, 0.01, rows)


@pytest.mark.parametrize("method", ["least-squares", "rls", "lms"])
@pytest.mark.parametrize(("rows", "readings"), [(20, [0]), (300, [-5000, 0, 1e6]), (20_000, [-5000])])
def test_a_misreading_neither_opens_nor_bends_a_regression(method, rows, readings):
    X, y = line(rows)
    X[1 : 1 + len(readings), 0] = readings
    rule = algorithms.fit(method, X, y)
    assert rule.decide([[0, 4.7], [-5000, 4.7]]).reasons.tolist() == [Reason.NOVEL] * 2
    assert rule.predict([[50.2, 4.7]]) == pytest.approx(100.4, abs=0.02)
    assert rule.notes[0].endswith("as misread: far beyond all the others in x1.")


def test_a_streamed_regression_sets_aside_the_same_rows():
    X, y = line(600)
    X[[5, 400], 0] = -5000
    rule, monitor = algorithms.fit("least-squares", X, y), Monitor()
    readings = Readings.of(X, y, rule.features, rule.target)
    first, second = (
        Factor.of(replace(readings, rows=r), TermOptions(), monitor) for r in np.arange(600).reshape(2, -1)
    )
    streamed = METHODS["least-squares"].learner({}).from_factor(first + second, rule.mapping, rule.target, monitor)
    np.testing.assert_allclose([streamed.lows, streamed.highs], [rule.lows, rule.highs])
    assert streamed.notes == rule.notes


def test_a_far_calibration_point_that_the_target_follows_is_kept():
    x = np.append(np.arange(20.0), 5000)
    rule = algorithms.fit("least-squares", x, 3 * x + np.sin(x))
    assert rule.notes == ()
    assert rule.predict([5000]) == pytest.approx(15_000, abs=2)
