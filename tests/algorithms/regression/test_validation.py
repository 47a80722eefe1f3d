"""Held-out figures for regressions, against refitting by hand."""

from dataclasses import replace

import numpy as np
import pytest

import algorithms
from algorithms import Feature, InputError
from algorithms.assess.validation import Validation
from algorithms.base.monitor import Monitor
from algorithms.methods import METHODS
from algorithms.regression.readings import Readings
from algorithms.regression.validation import hold_out, judged_on
from tests.algorithms.assess.problems import sample_of


def readings(X, y, groups=None):
    plain = Readings.of(X, y, tuple(Feature(f"x{j + 1}") for j in range(X.shape[1])), Feature("y"))
    return replace(plain, layout=batched(groups))


def batched(groups):
    return None if groups is None else sample_of(groups, np.zeros(len(groups)), groups)


def judge(X, y, scheme="auto", method="least-squares", options=None, groups=None, group_name="group"):
    learner = METHODS[method].learner(options or {})
    return hold_out(readings(X, y, groups), learner, Monitor(), Validation(scheme=scheme), group_name)


def noisy_plane(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    return X, X @ [2, -1] + rng.normal(size=rows)


def by_hand(X, y, training, tested):
    A = np.c_[np.ones(len(X)), X]
    return A[tested] @ np.linalg.lstsq(A[training], y[training])[0]


@pytest.mark.parametrize(("method", "tolerance"), [("least-squares", 1e-9), ("rls", 1e-9), ("lms", 0.2)])
def test_leave_one_out_equals_refitting(method, tolerance):
    X, y = noisy_plane(30)
    X = np.c_[X, np.arange(30) == 4]  # only row 4 can teach this weight
    accuracy = judge(X, y, "loo", method)
    refitted = [by_hand(X, y, np.arange(30) != i, i) for i in range(30)]
    np.testing.assert_allclose(accuracy.predicted, refitted, atol=tolerance)
    assert accuracy.mean_rmse == pytest.approx(y.std() * 30 / 29)


def test_a_sweep_is_dealt_at_random_since_stretches_would_have_to_extrapolate():
    X, y = noisy_plane(60)
    assert judge(X[y.argsort()], np.sort(y)).description == "5 random sets, as the rows are sorted by the target"


def test_stretches_and_time_order():
    X, y = noisy_plane(60)
    stretches, time, place = judge(X, y), judge(X, y, "time"), np.arange(60)
    assert (stretches.description, time.description) == ("5 stretches of the file", "5 periods in time order")
    others = [by_hand(X, y, place // 4 % 5 != k % 5, place // 4 == k) for k in range(15)]
    np.testing.assert_allclose(stretches.predicted, np.concatenate(others))
    past = [by_hand(X, y, place // 10 < k, place // 10 == k) for k in range(1, 6)]
    np.testing.assert_allclose(time.predicted, np.concatenate(past))
    assert list(time.rows) == list(range(10, 60))
    assert time.rmse == pytest.approx(np.sqrt(np.mean((np.concatenate(past) - y[10:]) ** 2)))


def test_batches_are_held_out_whole():
    rng = np.random.default_rng(0)
    groups = np.arange(200) // 20
    X, y = rng.normal(size=(10, 6))[groups], rng.normal(size=10)[groups]
    grouped, random = (judge(X, y, scheme, groups=groups, group_name="Batch") for scheme in ("auto", "random"))
    assert grouped.description == "5 sets by Batch"
    assert random.rmse < random.mean_rmse < grouped.rmse
    assert "no better than the mean" in grouped.notes[0]
    assert "may flatter" in random.notes[0]


@pytest.mark.parametrize(("scheme", "options"), [("auto", {}), ("loo", {}), ("auto", {"forgetting": 0.99})])
def test_rows_with_gaps(scheme, options):
    X, y = noisy_plane(60)
    X[40, 0], y[30] = np.nan, np.nan
    accuracy = judge(X, y, scheme, "rls", options)
    assert 30 not in accuracy.rows
    assert list(accuracy.rows[np.isnan(accuracy.predicted)]) == [40]
    assert accuracy.unpredicted == 1
    assert accuracy.rmse == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize(("method", "options"), [("rls", {"forgetting": 0.95}), ("lms", {"passes": 1})])
def test_a_drifting_plant_is_judged_one_step_ahead(method, options):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 1))
    y = X[:, 0] * np.linspace(-2, 2, 2000) + 0.1 * rng.normal(size=2000)
    accuracy = judge(X, y, method=method, options=options)
    assert accuracy.description == "one step ahead"
    assert 0.1 < accuracy.rmse < 0.12
    assert judge(X, y, "time").rmse > 1


def test_one_step_ahead_uses_only_earlier_rows():
    X, y = noisy_plane(60)
    accuracy = judge(X, y, method="rls", options={"forgetting": 0.9})
    earlier = [algorithms.fit("rls", X[:i], y[:i], forgetting=0.9).predict(X[i])[0] for i in accuracy.rows]
    np.testing.assert_allclose(accuracy.predicted, earlier)


@pytest.mark.parametrize("batches", [False, True])
def test_the_interval_covers_the_true_error(batches):
    rule, covered = algorithms.fit("least-squares", [0, 1], [0, 1]), []
    rng, groups = np.random.default_rng(0), np.arange(100) // 10 if batches else None
    for _ in range(300):
        x = rng.normal(size=(100, 1))
        noise = 0.6 * rng.normal(size=100) + 0.8 * (rng.normal(size=10)[groups] if batches else rng.normal(size=100))
        low, high = judged_on(rule, readings(x, x[:, 0] + noise, groups), "test", Monitor()).rmse_interval
        covered.append(low < 1 < high)
    assert 0.9 < np.mean(covered) < 0.995


def test_too_many_refits_are_refused():
    with pytest.raises(InputError, match="1,001 times"):
        judge(*noisy_plane(1001), "loo", "lms")


@pytest.mark.parametrize("scheme", ["auto", "contiguous", "time", "loo"])
def test_two_rows(scheme):
    assert judge(np.array([[0.0], [1]]), np.array([0.0, 3]), scheme).rmse == 3


@pytest.mark.parametrize("scheme", ["contiguous", "loo"])
def test_a_round_that_gives_no_rule_is_owned_up_to(scheme):
    X, y = np.zeros((20, 1)), np.random.default_rng(0).normal(size=20)
    X[0] = 1
    accuracy = judge(X, y, scheme)
    assert any("gave no rule" in note for note in accuracy.notes)
    assert not any("gave no rule" in note for note in judge(*noisy_plane(20), scheme).notes)


def test_a_rule_that_beats_the_mean_only_by_chance_says_so():
    lucky = 0
    for seed in range(20):
        x, noise = np.random.default_rng(seed).normal(size=(2, 100))
        on_noise, on_signal = judge(x[:, None], noise, "random"), judge(x[:, None], x + noise, "random")
        lucky += on_noise.rmse < on_noise.mean_rmse
        assert "no better than the mean" in on_noise.notes[0] and not on_signal.notes
    assert lucky
