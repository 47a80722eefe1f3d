"""The search's shortcuts, against the plain ways to the same answers."""

import numpy as np
import pytest

import algorithms
from algorithms.api import labelled_sample
from algorithms.assess.bench import Bench
from algorithms.base.blocks import extremes
from algorithms.base.monitor import Monitor
from algorithms.expressions.tables import features_of
from algorithms.models.mixtures import log_sum_exp
from algorithms.models.parzen import FEW_ROWS, partial_distances
from algorithms.rules.fits import Context
from algorithms.sampling.smoothers import RidgeFolds
from algorithms.stakes import Stakes


@pytest.mark.parametrize(("distance", "power"), [("city-block", 1), ("euclidean", 2)])
def test_distances_leave_out_gaps_and_overloads(distance, power):
    rng = np.random.default_rng(0)
    z, rows = rng.normal(size=(4, 3)), rng.normal(size=(FEW_ROWS, 3))
    z[1, 0], z[2, 1:] = np.nan, np.inf
    gaps = np.where(np.isfinite(z)[:, None], np.abs(z[:, None] - rows), 0)
    assert partial_distances(z, rows, distance) == pytest.approx(np.linalg.norm(gaps, power, axis=2))


def test_ridge_residuals_are_those_of_refitting_without_each_fold():
    rng = np.random.default_rng(0)
    basis, targets, of_row = rng.normal(size=(40, 6)), rng.normal(size=(40, 2)), rng.integers(4, size=40)
    found = RidgeFolds(basis, targets, of_row).residuals(0.5, Monitor())
    for out in (of_row == fold for fold in range(4)):
        padded = np.vstack([basis[~out], 0.5**0.5 * np.eye(6)]), np.vstack([targets[~out], np.zeros((6, 2))])
        assert found[out] == pytest.approx(targets[out] - basis[out] @ np.linalg.lstsq(*padded)[0])


def test_a_race_drops_a_hopeless_rule_at_once_and_scores_a_good_one_in_full():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=500)
    X = rng.normal(size=(500, 2)) + np.outer(y, [3, 0])
    sample, _ = labelled_sample(X, y, features_of(X, 2))
    bench = Bench.of(sample, Context(Stakes().policy(sample.classes, sample.counts), Monitor()))

    def folds(j):
        for fold in range(bench.folds.count):
            rows = np.flatnonzero(bench.folds.of_row == fold)
            yield rows, -0.5 * (X[rows, j] - np.array([[[0], [3]]])) ** 2

    good, hopeless = bench.losses(folds(0)), folds(1)
    assert bench.raced(hopeless, good[0]) is None and len(list(hopeless)) == bench.folds.count - 1
    np.testing.assert_array_equal(bench.raced(folds(0), good[0]), good)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("rows", [1, 64, 200])
def test_extremes_in_any_layout(order, rows):
    X = np.array(np.random.default_rng(0).normal(size=(rows, 3)), order=order)
    X[rows // 2, 1] = np.nan
    np.testing.assert_array_equal(extremes(X.T), [X.min(axis=0), X.max(axis=0)])


@pytest.mark.parametrize(("counts", "folds"), [((800, 200), 3), ((1900, 100), 5), ((450, 450), 5)])
def test_only_plentiful_rows_get_fewer_folds(counts, folds):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat([0, 1], counts))
    sample, _ = labelled_sample(X := rng.normal(size=(len(y), 2)), y, features_of(X, 2))
    bench = Bench.of(sample, Context(Stakes().policy(sample.classes, sample.counts), Monitor()))
    assert (bench.folds.count, bench.in_all_folds().folds.count) == (folds, 5) and bench.judged.all()


def test_a_network_gets_many_centres_only_where_they_help():
    rng = np.random.default_rng(0)
    X = rng.random((1500, 2))
    noisy, chequered = X.sum(axis=1) + 0.3 * rng.normal(size=len(X)) > 1, np.floor(9 * X).sum(axis=1) % 2
    few, many = (algorithms.fit("kernel", X, y).fitted.model.centres for y in (noisy, chequered))
    assert len(few) <= 250 < len(many)


def test_a_coarse_search_finds_the_window_width_of_a_full_one(monkeypatch):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1300)
    X = rng.normal(size=(len(y), 2)) * (1 + y[:, None])
    coarse = algorithms.fit("parzen", X, y).fitted.model.widths
    monkeypatch.setattr("algorithms.densities.parzen.NEAR_WIDTHS", 100)
    np.testing.assert_array_equal(coarse, algorithms.fit("parzen", X, y).fitted.model.widths)


def test_sums_in_logarithms_keep_nothing_as_nothing():
    terms = np.array([[-np.inf, -5000, 0], [-np.inf, -5001, -5000]])
    assert log_sum_exp(terms.copy()) == pytest.approx(np.logaddexp(*terms))
