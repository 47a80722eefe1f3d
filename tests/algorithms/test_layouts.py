"""The fast paths, for each layout of the rows in memory, against the plain formulas."""

import numpy as np
import pytest
from scipy import stats

import algorithms
from algorithms import Reason
from algorithms.base.blocks import points_of
from algorithms.models import normals
from algorithms.models.linear import Linear
from algorithms.models.normals import Normals
from algorithms.sampling.sample import Sample

LAYOUTS = {
    "by row": np.ascontiguousarray,
    "by column": np.asfortranarray,
    "float32": np.float32,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1].copy()[::-1],
}
every_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


@every_layout
@pytest.mark.parametrize("n", [9, 70])
def test_moments_of_some_rows(layout, n):
    rng = np.random.default_rng(0)
    rows = 1_000_000 // n
    X = layout(rng.normal(1e4, 1, (rows, n)))
    X[:, 0] = 0.1
    y = np.where(np.arange(rows) > 0.9 * rows, 2, rng.integers(2, size=rows)).astype(np.int16)  # one class comes late
    whole = Sample(X, y, ("A", "B", "C"), tuple(map(str, range(n))))
    for chosen, sample in ((slice(None), whole), (slice(1, None), whole.take(np.arange(1, rows)))):
        members = [X[chosen][y[chosen] == k].astype(float) for k in range(3)]
        variances = sample.diagonal_moments.covariances()
        np.testing.assert_allclose(variances, [own.var(axis=0, ddof=1) for own in members], atol=1e-10)
        np.testing.assert_allclose(sample.moments.means, [own.mean(axis=0) for own in members], rtol=1e-10)
        np.testing.assert_allclose(sample.moments.covariances(), [np.cov(own.T) for own in members], atol=1e-10)
        assert not variances[:, 0].any()


@pytest.mark.parametrize(("count", "n"), [(2, 3), (20, 3), (2, 150)])
def test_normal_densities(count, n):
    rng = np.random.default_rng(0)
    roots, centres, X = rng.normal(size=(count, n, 2 * n)), rng.normal(size=(count, n)), rng.normal(size=(7, n))
    expected = [stats.multivariate_normal(c, root @ root.T).logpdf(X) for c, root in zip(centres, roots, strict=True)]
    normals = Normals.of(centres, roots @ roots.mT)
    np.testing.assert_allclose(normals.log_densities(X.T), expected)
    np.testing.assert_allclose(normals.covariances, roots @ roots.mT, atol=1e-9)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("offset", [0, 100, 1e4, 1e12])
def test_a_linear_rule_keeps_its_digits_at_any_offset(offset, order):
    rng = np.random.default_rng(0)
    steps, weights = rng.integers(-9, 9, (3, 50)), rng.normal(size=(2, 3))
    scores = Linear(np.full(3, offset), weights, np.ones(2)).log_densities(np.array(steps + offset, float, order=order))
    np.testing.assert_allclose(scores, weights @ steps + 1, rtol=0, atol=1e-12)


@every_layout
@pytest.mark.parametrize("method", ["lda", "qda", "naive"])
@pytest.mark.parametrize("gap", [np.nan, np.inf])
def test_a_gap_shows_even_in_a_feature_without_weight(layout, method, gap):
    X = np.array([[x + shift, z] for shift in (0, 9) for x in (-1, 1) for z in (-1, 1)], float)
    rule = algorithms.fit(method, X, list("AAAABBBB"))
    X[3, 1] = gap
    assert list(rule.decide(layout(X)).reasons) == [0, 0, 0, Reason.MISSING, 0, 0, 0, 0]


@every_layout
@pytest.mark.parametrize("n", [2, 12, 70])
@pytest.mark.parametrize("wild_share", [0.02, 0.9])
def test_the_guard_stops_just_the_rows_outside_its_box_or_ellipsoid(layout, n, wild_share):
    rng = np.random.default_rng(0)
    X = rng.exponential(size=(3000, n)) + rng.normal(size=(3000, 1)) / 2
    guard = algorithms.fit("qda", X, np.arange(3000) % 2).fitted.guard
    X[:, 0] += rng.uniform(-1, 1, 3000) ** 3 * 200 * (rng.random(3000) < wild_share)
    points = layout(X).T
    outside_box = ((points < guard.lows[0, :, None]) | (points > guard.highs[0, :, None])).any(axis=0)
    expected = outside_box | (guard.normals.squared_distance(0, points) > guard.limits[0])
    assert 0 < outside_box.sum() < len(X)
    assert (guard.untypical_of(0, points) == expected).all()


@every_layout
@pytest.mark.parametrize("columns", [[3], [7, 0], [8, 1, 2, 5, 4, 0]])
@pytest.mark.parametrize("rows", [[], [5, 2, 2, 9]])
def test_some_columns_of_some_rows(layout, rows, columns):
    X = np.arange(90.0).reshape(10, 9)
    np.testing.assert_array_equal(
        points_of(layout(X), np.array(rows, int), columns), X[rows][:, columns].T, strict=True
    )


def test_a_large_covariance_is_whitened_by_halves_as_a_small_one_is_whole(monkeypatch):
    rows = np.random.default_rng(0).normal(size=(200, 45)) * np.logspace(-12, 9, 45)
    covariance = np.cov(rows.T)
    monkeypatch.setattr(normals, "BRIEF_INVERSE", 10)
    factor = normals.whitening(covariance)
    np.testing.assert_allclose(factor @ covariance @ factor.T, np.eye(45), atol=1e-12)
    assert not np.triu(factor, 1).any()
    assert normals.whitening(-covariance) is None
