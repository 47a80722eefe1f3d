"""The quick way for fewer rows than features gives the rule of the plain way."""

import numpy as np
import pytest

import algorithms
from algorithms.models import wide


@pytest.mark.parametrize("method", ["qda", "lda"])
@pytest.mark.parametrize("unbiased", [True, False])
@pytest.mark.parametrize("common", [0, 30])
def test_the_rule_and_its_notes_are_those_of_the_whole_covariances(monkeypatch, method, unbiased, common):
    rng, y = np.random.default_rng(0), np.r_[np.arange(40) % 2, 2]
    X = rng.normal(size=(41, 150)) + common * rng.normal(size=(41, 1)) + 0.1 * y[:, None]
    X[:, 7] = y  # no class varies in it
    X = (X + 1000) * 10.0 ** rng.integers(-9, 9, 150)
    plain = algorithms.fit(method, X, y, unbiased=unbiased)
    monkeypatch.setattr(wide, "LEAST_FEATURES", 1)
    monkeypatch.delattr("algorithms.densities.plugin.pooled_covariance")
    monkeypatch.delattr("algorithms.densities.plugin.class_normals")
    quick = algorithms.fit(method, X, y, unbiased=unbiased)
    between = ((X + X[::-1]) / 2).T
    expected = plain.fitted.model.log_densities(between)
    assert quick.fitted.model.log_densities(between) == pytest.approx(expected, rel=1e-7, abs=1e-6)
    assert quick.notes == plain.notes
