"""The minimum covariance determinant against robustbase, brute force and known contamination."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import algorithms
from algorithms import robust_covariance
from algorithms.base.errors import Cancelled
from algorithms.base.monitor import Monitor
from algorithms.densities.mcd import fit_outlier_test
from algorithms.models.linear import Linear
from tests import references


def log_determinant(X):
    return np.linalg.slogdet(np.atleast_2d(np.cov(X.T)))[1]


def two_classes(rng, rows, n=4):
    """Three sigmas apart."""
    y = np.arange(rows) % 2
    return rng.normal(size=(rows, n)) + 3 / n**0.5 * y[:, None], y


def test_hbk(shared):
    expected = references.expected(shared)["mcd"]
    found = robust_covariance(references.table(shared, "hbk.csv")[0])
    assert list(found.outliers + 1) == expected["outlier_rows"]
    assert list(found.subset + 1) == expected["best_subset"]
    np.testing.assert_allclose(found.centre, expected["center"])
    inliers = np.array(expected["covariance"]) / expected["covariance_over_inlier_sample_covariance"]
    np.testing.assert_allclose(found.covariance, inliers, rtol=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_no_subset_has_a_lower_determinant(seed):
    X = np.random.default_rng(seed).standard_t(3, size=(13, 2))
    least = min(log_determinant(X[list(rows)]) for rows in itertools.combinations(range(13), 8))
    assert log_determinant(X[robust_covariance(X).subset]) == pytest.approx(least)


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("kind", ["scattered", "clump", "enormous"])
def test_gross_contamination_costs_under_a_point(kind, pooled):
    rng = np.random.default_rng(0)
    X, y = two_classes(rng, 1000)
    noise = rng.normal(size=(100, 4))
    X[:100] = {"scattered": 30 * noise, "clump": 0.1 * noise + [12, 12, 12, 0], "enormous": 1e30 * noise}[kind]
    clean, truth = two_classes(rng, 40_000)
    rule = algorithms.fit("robust", X, y, pooled=pooled)
    assert (rule.predict(clean) != truth).mean() < stats.norm.cdf(-1.5) + 0.01
    assert (algorithms.fit("lda", X, y).predict(clean) != truth).mean() > stats.norm.cdf(-1.5) + 0.01
    assert isinstance(rule.scorer.model, Linear) == pooled
    assert rule.notes[0].startswith("Set aside 10")
    assert set(rule.predict(X[:100])) == {None}


@pytest.mark.parametrize(("rows", "n", "bad"), [(200, 3, 85), (300, 30, 60), (60_000, 2, 6000), (12, 1, 2), (15, 9, 1)])
def test_planted_outliers_are_found_and_few_others(rows, n, bad):
    X = np.random.default_rng(0).normal(size=(rows, n))
    X[:bad] += 25
    outliers = robust_covariance(X).outliers
    assert list(outliers[:bad]) == list(range(bad))
    assert len(outliers) - bad <= 1 + rows / 500


@pytest.mark.parametrize("n", [2, 4, 10])
def test_a_clump_eight_sigmas_out_is_not_taken_back(n):
    X = np.random.default_rng(0).normal(size=(500, n))
    X[:100] += 8 / n**0.5
    assert (robust_covariance(X).outliers < 100).sum() >= 98


def test_clean_rows_keep_their_spread_however_few():
    rng = np.random.default_rng(0)
    assert np.mean([len(robust_covariance(rng.normal(size=(30, 4))).outliers) / 30 for _ in range(30)]) < 0.03
    X = rng.normal(size=(50_000, 2))
    np.testing.assert_allclose(robust_covariance(X).covariance, np.cov(X.T), atol=0.003)


@settings(max_examples=10)
@given(seed=st.integers(0, 10**6), n=st.integers(1, 4))
def test_the_estimate_follows_any_linear_change_of_the_features(seed, n):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, n))
    X[:12] += 9
    change = (np.eye(n) + 0.3 * rng.normal(size=(n, n))) * 10.0 ** rng.uniform(-12, 9, n)
    plain, other = robust_covariance(X), robust_covariance((X + 1e3) @ change)
    assert list(other.outliers) == list(plain.outliers)
    np.testing.assert_allclose(other.covariance, change.T @ plain.covariance @ change, rtol=1e-6)


def test_rows_off_an_exact_line_are_the_outliers():
    rng = np.random.default_rng(0)
    X = np.outer(rng.uniform(-1, 1, 100), [1, 2])
    X[:30] += rng.normal(size=(30, 2))
    assert list(robust_covariance(X).outliers) == list(range(30))
    rule = algorithms.fit("robust", np.r_[X, rng.normal(9, 1, (50, 2))], ["A"] * 100 + ["B"] * 50)
    assert rule.notes[1].startswith("So many rows of A lie apart")
    assert "A lies on a line in x1 and x2" in rule.notes[2]


@pytest.mark.parametrize("column", ["flag", "clipped", "rounded"])
def test_a_repeated_reading_does_not_make_outliers_of_the_rest(column):
    X = np.random.default_rng(0).normal(size=(400, 2))
    X[:, 1] = {"flag": X[:, 1] > 1, "clipped": np.minimum(X[:, 1], -0.2), "rounded": (X[:, 1] / 1.5).round()}[column]
    X[:10, 0] += 30
    assert 10 <= len(robust_covariance(X).outliers) <= 13


def test_a_column_that_only_outliers_move_is_left_out():
    X, y = two_classes(np.random.default_rng(0), 100, n=1)
    X = np.c_[X, np.zeros(100)]
    X[0] = 50, 1
    rule = algorithms.fit("robust", X, y)
    assert rule.fitted.columns == (0,)
    assert "Left out x2: the same in every row but the outliers." in rule.notes


def test_small_classes_are_named():
    X = np.random.default_rng(0).normal(size=(11, 2))
    assert algorithms.fit("robust", X, ["A"] * 8 + ["B"] * 3).notes == (
        "With so few rows of A, outliers are looked for in one feature at a time.",
        "There are too few rows of B to tell an outlier.",
    )


def test_cancel():
    monitor = Monitor(lambda stage, done: monitor.cancel())
    with pytest.raises(Cancelled):
        robust_covariance(np.random.default_rng(0).normal(size=(100, 2)), monitor=monitor)


@pytest.mark.parametrize("n", [2, 5, 10])
@pytest.mark.parametrize(("sigmas", "spread"), [(5, 1), (6, 1), (5, 0.1)])
def test_a_tenth_of_the_rows_in_a_clump_five_sigmas_out_is_found(n, sigmas, spread):
    rng = np.random.default_rng(n)
    X, way = rng.normal(size=(500, n)), rng.normal(size=n)
    X[:50] = spread * X[:50] + sigmas * way / np.linalg.norm(way)
    X = X @ (np.eye(n) + 0.3 * rng.normal(size=(n, n)))
    found = robust_covariance(X).outliers
    assert (found < 50).sum() >= 48
    assert (found >= 50).sum() <= 8
    rule = algorithms.fit("robust", np.r_[X, 40 + X[50:]], ["A"] * 500 + ["B"] * 450)
    assert int(rule.notes[0].split()[2]) in range(len(found), len(found) + 4)


@pytest.mark.parametrize("shape", ["standard_normal", "random", "standard_exponential"])
@pytest.mark.parametrize(("rows", "n"), [(60, 2), (100, 10), (1000, 5)])
def test_neither_chance_nor_skew_makes_a_clump(shape, rows, n):
    draw = getattr(np.random.default_rng(0), shape)
    assert sum(bool(fit_outlier_test(draw((n, rows)), 0.5, Monitor()).clumps) for _ in range(8)) <= 1
