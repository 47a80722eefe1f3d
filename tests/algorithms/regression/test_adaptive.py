"""The rules that learn row by row."""

import numpy as np
import pytest

import algorithms
from algorithms.base.errors import Diverged
from algorithms.base.monitor import Monitor
from algorithms.base.traces import MOST_POINTS
from algorithms.linear.paths import ERROR, WEIGHTS


def plant(rows=600, noise=0.1):
    rng = np.random.default_rng(0)
    X = rng.normal([5, -2, 0], [2, 0.1, 30], (rows, 3))
    return X, 1 + X @ [1, 20, -0.1] + noise * rng.normal(size=rows)


def curves(monitor, chart, reference=False):
    found = monitor.journal.curves()
    return {c.name: np.array(c.points) for c in found if c.chart == chart and c.reference == reference}


def test_rls_wakes_up_after_a_long_idle():
    x = np.r_[np.zeros(7000), np.arange(60) % 5]
    assert algorithms.fit("rls", x, 1 + 2 * x, forgetting=0.9).coefficients == pytest.approx([1, 2], abs=1e-9)


def test_rls_does_not_wind_up_on_a_noisy_idle_input():
    rng = np.random.default_rng(0)
    x = np.r_[np.arange(200) % 5, 1e-6 * rng.normal(size=7000)]
    rule = algorithms.fit("rls", x, 1 + 2 * x + 0.01 * rng.normal(size=len(x)), forgetting=0.9)
    assert rule.coefficients == pytest.approx([1, 2], abs=0.02)


def test_forgetting_is_weighted_least_squares():
    X, y = plant(noise=2)
    roots = np.sqrt(0.95 ** np.arange(len(y))[::-1])
    weighted = np.linalg.lstsq(np.c_[np.ones(len(y)), X] * roots[:, None], y * roots)[0]
    np.testing.assert_allclose(algorithms.fit("rls", X, y, forgetting=0.95).coefficients, weighted, rtol=1e-9)


def test_standard_errors_under_forgetting_match_the_scatter():
    rng = np.random.default_rng(0)
    rules = [algorithms.fit("rls", *rng.normal(size=(2, 300)), forgetting=0.97) for _ in range(300)]
    scatter = np.std([rule.coefficients for rule in rules], axis=0)
    assert np.mean([rule.standard_errors for rule in rules], axis=0) == pytest.approx(scatter, rel=0.12)


@pytest.mark.parametrize("normalized", [False, True])
def test_lms_is_widrows_rule_on_standardised_features(normalized):
    X, y = plant()
    inputs = np.c_[np.ones(len(y)), (X - X.mean(axis=0)) / X.std(axis=0)]
    weights = np.array([(y.min() + y.max()) / 2, 0, 0, 0])
    for x, f in zip(inputs, y, strict=True):
        weights += 0.01 * (f - weights @ x) * x / (x @ x if normalized else 1)
    rule = algorithms.fit("lms", X, y, step=0.01, passes=1, normalized=normalized)
    np.testing.assert_allclose(rule.predict(X), inputs @ weights)


@pytest.mark.parametrize("rows", [12, 600, 20_000])
def test_default_lms_reaches_least_squares_on_a_sorted_sweep(rows):
    x = np.linspace(0, 10, rows)
    y = np.sqrt(x) + 0.05 * np.random.default_rng(0).normal(size=rows)
    rule, best = (algorithms.fit(method, x, y, degree=2) for method in ("lms", "least-squares"))
    assert np.mean((rule.predict(x) - y) ** 2) < 1.02 * np.mean((best.predict(x) - y) ** 2)
    assert rule.summary.startswith("Settled")
    assert rule.r_squared == pytest.approx(best.r_squared, abs=1e-3)


def test_the_default_step_survives_far_rows():
    rng = np.random.default_rng(0)
    X = rng.standard_cauchy((3000, 2))
    assert algorithms.fit("lms", X, X @ [1, 2]).coefficients == pytest.approx([0, 1, 2], abs=1e-3)


def test_a_crawling_step_is_owned_up_to():
    rule = algorithms.fit("lms", *plant(), step=1e-5, passes=3)
    assert "still above that of least squares" in rule.notes[0]


def test_slow_right_and_divergent_steps_all_leave_traces():
    slow, right, divergent = Monitor(), Monitor(), Monitor()
    algorithms.fit("lms", *plant(), step=1e-4, passes=1, monitor=slow)
    algorithms.fit("lms", *plant(), step=0.05, passes=1, monitor=right)
    with pytest.raises(Diverged, match=r"step size of 0\.8 is too large\. The stability limit is 0\.5\."):
        algorithms.fit("lms", *plant(), step=0.8, monitor=divergent)
    ends = [curves(monitor, ERROR)["before each update"][-1, 1] for monitor in (right, slow, divergent)]
    assert ends[0] < 0.1 < ends[1] < 100 < ends[2] < np.inf


@pytest.mark.parametrize("step", [0.6, 3, 1e300])
def test_divergence_never_gives_a_rule(step):
    for monitor in (Monitor(), None):
        with pytest.raises(Diverged):
            algorithms.fit("lms", *plant(), step=step, passes=1, monitor=monitor)


@pytest.mark.parametrize("method", ["rls", "lms"])
def test_weight_paths_end_at_the_batch_answer(method):
    monitor = Monitor()
    algorithms.fit(method, *plant(20_000), monitor=monitor)
    paths, levels = curves(monitor, WEIGHTS), curves(monitor, WEIGHTS, reference=True)
    assert list(paths) == list(levels) == ["offset", "x1", "x2", "x3"]
    for name, path in paths.items():
        assert 100 < len(path) <= MOST_POINTS + 1
        assert path[-1, 1] == pytest.approx(levels[name][-1, 1], abs=0.03)
    assert curves(monitor, ERROR, reference=True)["least squares"][-1, 1] == pytest.approx(0.01, rel=0.05)
