"""The adaptive summator as a classifier."""

import numpy as np
import pytest

import algorithms
from algorithms.base.errors import Diverged
from algorithms.base.monitor import Monitor
from algorithms.linear.paths import ERROR, WEIGHTS
from tests.references import expected, table


def blobs(classes):
    rng = np.random.default_rng(0)
    y = np.sort(rng.integers(classes, size=500))
    return rng.normal(size=(500, 3)) + rng.normal(0, 1, (classes, 3))[y], y


@pytest.mark.parametrize("classes", [2, 4])
def test_it_ends_at_least_squares_on_the_indicators(classes):
    X, y = blobs(classes)
    A, targets, monitor = np.c_[X, np.ones(len(X))], 2 * np.eye(classes)[y] - 1, Monitor()
    fitted = A @ np.linalg.lstsq(A, targets)[0]
    rule = algorithms.fit("widrow", X, y, cut="plain", novelty=False, monitor=monitor)
    assert (rule.predict(X) == fitted.argmax(axis=1)).mean() > 0.99
    ends = {(c.chart, c.name, c.reference): c.points[-1][1] for c in monitor.journal.curves()}
    assert ends[ERROR, "least squares", True] == pytest.approx(np.mean((fitted - targets) ** 2), rel=1e-4)
    name = f"x1 for {classes - 1}"
    assert ends[WEIGHTS, name, False] == pytest.approx(ends[WEIGHTS, name, True], abs=0.01)


@pytest.mark.parametrize("name", ["iris", "wine", "synth"])
def test_training_errors_are_those_of_r(shared, name):
    answer = expected(shared)["datasets"][name]
    X, y, _ = table(shared, answer["file"])
    errors = (algorithms.fit("widrow", X, y, cut="plain", novelty=False).predict(X) != y).sum()
    assert errors == pytest.approx(answer["least_squares"]["train_errors"], abs=1)


def test_a_score_that_separates_is_cut_in_the_gap():
    x, y = np.r_[np.linspace(0, 10, 95), np.linspace(10.2, 10.4, 5)], np.arange(100) >= 95
    assert (algorithms.fit("widrow", x, y).predict(x) == y).all()
    assert (algorithms.fit("widrow", x, y, cut="plain").predict(x) != y).any()


def test_divergence_is_reported_and_traced():
    monitor = Monitor()
    with pytest.raises(Diverged, match=r"stability limit is 0\.5"):
        algorithms.fit("widrow", *blobs(2), step=1, monitor=monitor)
    assert monitor.journal.curves()[0].points[-1][1] > 1e5


def test_very_wide_rows_are_learnt_while_traces_are_kept():
    X, y = np.random.default_rng(0).normal(size=(10, 20_000)), np.arange(10) % 2
    assert (algorithms.fit("widrow", X, y, monitor=Monitor()).predict(X) == y).all()
