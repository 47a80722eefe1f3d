"""`Rule.membership` is the share of a class that lies farther out than the row."""

import numpy as np
import pytest
from scipy import stats

from algorithms import fit

MEANS = np.array([[0.0, 0, 0], [4, 1, -2]])
COVARIANCES = np.array([[[1, 0.8, 0], [0.8, 1, 0], [0, 0, 4]], [[0.25, 0, 0.1], [0, 2, -0.5], [0.1, -0.5, 1]]])
CLASSES = ["PASS", "FAIL"]


def drawn(rows, seed):
    rng = np.random.default_rng(seed)
    X = np.concatenate([rng.multivariate_normal(*normal, rows) for normal in zip(MEANS, COVARIANCES, strict=True)])
    return X, np.repeat(CLASSES, rows)


def by_class(rule, X):
    return rule.membership(X)[:, [rule.classes.index(name) for name in CLASSES]]


@pytest.mark.parametrize("method", ["nearest-mean", "lda", "qda"])
def test_it_is_the_share_of_simulated_parts_with_a_lower_true_density(method):
    rule, (rows, _), (parts, y) = fit(method, *drawn(20_000, 0)), drawn(40, 1), drawn(50_000, 2)
    for k, name in enumerate(CLASSES):
        density = stats.multivariate_normal(MEANS[k], COVARIANCES[k]).logpdf
        shares = (density(parts[y == name]) < density(rows)[:, None]).mean(axis=1)
        np.testing.assert_allclose(by_class(rule, rows)[:, k], shares, atol=0.03)


def test_for_the_one_feature_that_is_read_it_is_the_two_sided_normal_tail():
    X, y = drawn(20_000, 0)
    rule = fit("threshold", X, y)
    assert rule.fitted.columns == (0,)
    rows = [[0, 1e6, np.nan], [1.96, 0, 0], [4 - 0.5, 0, 0]]
    np.testing.assert_allclose(by_class(rule, rows), [[1, 0], [0.05, 0], [0, 0.317]], atol=0.02)


def test_units_do_not_matter():
    (X, y), scales = drawn(100, 0), np.array([1e-12, 1, 1e9])
    rescaled = fit("qda", (X + 7) * scales, y).membership((X + 7) * scales)
    np.testing.assert_allclose(rescaled, fit("qda", X, y).membership(X), rtol=1e-6)


def test_a_far_row_belongs_to_no_class_and_a_gap_gives_nan():
    rule = fit("qda", *drawn(100, 0))
    np.testing.assert_array_equal(rule.membership([[1e3, 0, 0], [0, np.nan, 0]]), [[0, 0], [np.nan, np.nan]])
