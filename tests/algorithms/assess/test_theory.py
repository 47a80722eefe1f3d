"""The Kolmogorov–Deev curve against its textbook form and against `lda` itself."""

import math

import numpy as np
import pytest
from scipy.stats import norm

import algorithms
from algorithms.assess.theory import kolmogorov_deev
from algorithms.synthetic import GENERATORS


@pytest.mark.parametrize(("r", "n", "m"), [(3, 2, 5), (2, 20, 30), (0.5, 100, 60), (8, 1, 1000)])
def test_equal_classes_give_the_textbook_form(r, n, m):
    expected = norm.cdf(-(r / 2) / math.sqrt((1 + 2 * n / (m * r**2)) * (1 + n / (2 * m - n))))
    assert kolmogorov_deev(r, n, (m, m)) == pytest.approx(expected, rel=1e-10)


def test_limiting_cases():
    assert kolmogorov_deev(3, 5, (10**9, 10**9)) == pytest.approx(norm.cdf(-1.5))
    assert kolmogorov_deev(0, 5, (20, 20)) == pytest.approx(0.5)
    assert kolmogorov_deev(3, 5, (20, 20), weights=(0, 1)) == 0
    assert math.isnan(kolmogorov_deev(3, 9, (5, 5)))


@pytest.mark.parametrize(("counts", "cost"), [((30, 30), 1), ((100, 100), 1), ((150, 30), 1), ((150, 30), 12)])
def test_the_counted_risk_of_lda_follows_the_curve(counts, cost):
    truth, risks = GENERATORS["spherical"].truth({"features": 20, "distance": 2.5}), []
    for seed in range(100):
        X, y, _ = truth.draw(2000, seed)
        training = np.concatenate([np.flatnonzero(y == k)[:count] for k, count in enumerate(counts)])
        rule = algorithms.fit("lda", X[training], y[training], costs={1: cost})
        X, y = np.delete(X, training, axis=0), np.delete(y, training)
        wrong = rule.decide(X).choices != y
        weights = (counts[0] / sum(counts), cost * counts[1] / sum(counts))
        risks.append(sum(weight * wrong[y == k].mean() for k, weight in enumerate(weights)))
    assert np.mean(risks) == pytest.approx(kolmogorov_deev(2.5, 20, counts, weights), rel=0.04)
