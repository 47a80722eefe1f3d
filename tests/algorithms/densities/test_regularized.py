"""Regularised discriminants with more features than rows."""

import numpy as np
import pytest

import algorithms
from algorithms.base.monitor import Monitor
from algorithms.densities import regularized


@pytest.mark.parametrize("counts", [(20, 25), (2, 15, 30)])
def test_the_search_scores_as_it_would_with_whole_covariances(counts, monkeypatch):
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(len(counts)), counts)
    X = rng.normal(size=(len(y), 80)) + rng.normal(size=(len(y), 3)) @ rng.normal(size=(3, 80)) + 0.3 * y[:, None]
    X[y == 1, 0] = 0.2  # steady in one class
    X *= np.geomspace(1e-9, 1e9, 80)

    def scores():
        algorithms.fit("rda", X, y, monitor=(monitor := Monitor()))
        return [curve.points for curve in sorted(monitor.journal.curves(), key=lambda curve: curve.name)]

    from_rows = scores()
    monkeypatch.setattr(regularized, "WIDE", X.shape[1])
    np.testing.assert_allclose(from_rows, scores(), atol=1e-5)


@pytest.mark.parametrize("method", ["lda", "qda", "rda", "mixture"])
def test_covariances_that_would_not_fit_in_memory_are_refused(method):
    X = np.random.default_rng(0).normal(size=(10, 20_000))
    with pytest.raises(algorithms.InputError, match="20,000 features are too many"):
        algorithms.fit(method, X, np.arange(10) % 2)
