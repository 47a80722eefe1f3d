"""The automatic choice for a target, weights, and the intervals of predictions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import algorithms
from algorithms import InputError
from algorithms.regression.drift import drift_range, wandering
from algorithms.sampling.smoothers import held_out_residuals, nested_residuals


def auto(X, y, **options):
    return algorithms.fit("auto", X, y, target="y", **options)


def plane(rows, features, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(1, 9, (rows, features)), rng.normal(size=rows)


@pytest.mark.parametrize("rows", [8, 30, 300])
@pytest.mark.parametrize("seed", range(4))
def test_a_line_gives_a_line_on_the_features_that_matter(rows, seed):
    X, noise = plane(rows, 1 if rows < 10 else 4, seed)
    assert auto(X, 3 + 2 * X[:, 0] + 0.1 * noise).terms == ("1", "x1")


@pytest.mark.parametrize(
    ("law", "terms"),
    [
        (lambda a, b: (a - 5) ** 3, ("1", "x1", "x1²", "x1³")),
        (lambda a, b: 2 + a * b, ("1", "x1 × x2")),
        (lambda a, b: 20 * a / b, ("1", "x1 / x2")),
        (lambda a, b: 9 * np.log(a) + b, ("1", "x2", "log10(x1)")),
    ],
)
def test_it_finds_the_equation(law, terms):
    X, noise = plane(200, 3)
    assert auto(X, law(*X.T[:2]) + 0.02 * noise).terms == terms


def test_a_power_law_is_fitted_in_logarithms():
    X, noise = plane(200, 2)
    rule = auto(X, X[:, 0] ** 2.5 / X[:, 1] ** 0.7 * np.exp(0.01 * noise))
    assert rule.target.logarithm
    assert rule.coefficients[1:] / np.log(10) == pytest.approx([2.5, -0.7], abs=0.01)


def test_a_wavy_surface_takes_a_network_unless_the_rule_must_be_compact():
    X, noise = plane(700, 3)
    y = np.sin(X[:, 0] * 1.5) * np.cos(X[:, 1]) + 0.05 * noise
    rule = auto(X[:400], y[:400])
    assert [feature.name for feature in rule.used_features] == ["x1", "x2"]
    assert rule.terms == () and np.std(rule.predict(X[400:]) - y[400:]) < 0.08
    assert auto(X[:400], y[:400], rules="compact").terms
    other = auto(X[:400] * [1e-12, 1e9, -1] + [0, 5e9, 0], 1e3 * y[:400])
    assert other.predict(X * [1e-12, 1e9, -1] + [0, 5e9, 0]) == pytest.approx(1e3 * rule.predict(X), abs=0.1)
    near, far = np.ptp(rule.interval([[5, 5, 5], [13, 5, 5]]), axis=1)
    assert far > 3 * near
    assert np.isnan(rule.interval([[30, 5, 5]])).all()


def test_a_degree_pins_least_squares():
    X, noise = plane(40, 1)
    assert auto(X, noise, degree=3).coefficients[::-1] == pytest.approx(np.polyfit(X[:, 0], noise, 3))


@pytest.mark.parametrize("rows", [12, 60, 4000])
@pytest.mark.parametrize(("place", "size"), [(0.5, 5), (0, -300), (0.99, 1e6)])
def test_one_wild_point_is_set_aside_and_named(rows, place, size):
    x, wild = np.linspace(0, 10, rows), int(place * rows)
    y = 1 + 2 * x + 0.1 * x * x + 0.02 * np.random.default_rng(0).normal(size=rows)
    y[wild] += size
    rule = auto(x, y, rules="compact")
    assert rule.coefficients == pytest.approx([1, 2, 0.1], abs=0.05)
    if rows < 1000 or abs(size) > 1000:
        assert rule.notes == (f"Set aside row {wild + 1:,}: far off the curve that the others follow.",)


@pytest.mark.parametrize("method", ["auto", "kernel"])
def test_gaps_cost_nothing_in_a_column_that_is_not_needed(method):
    X, noise = plane(400, 4)
    y, chances = 2 * X[:, 0] + X[:, 1] + 0.1 * noise, np.random.default_rng(1).random(X.shape)
    X[chances < [0, 0.3, 0.9, 0.08]] = np.nan
    rule = algorithms.fit(method, X, y, target="y")
    assert [feature.name for feature in rule.used_features] == ["x1", "x2"]
    assert rule.notes == (f"Left out {np.isnan(X[:, 1]).sum()} of 400 training rows with gaps, most often in x2.",)


def test_weights_give_weighted_least_squares():
    X, noise = plane(50, 1)
    weights = np.random.default_rng(1).uniform(0.1, 9, 50)
    y = X[:, 0] + noise / np.sqrt(weights)
    expected, covariance = np.polyfit(X[:, 0], y, 1, w=np.sqrt(weights), cov=True)
    for method in ("least-squares", "auto"):
        rule = algorithms.fit(method, [*X, [5]], [*y, 99], target="y", weights=[*weights, 0])
        assert rule.coefficients[::-1] == pytest.approx(expected)
        assert rule.standard_errors[::-1] == pytest.approx(np.sqrt(covariance.diagonal()))
    for method, given in (("auto", -weights), ("rls", weights), ("lda", weights)):
        with pytest.raises(InputError, match="weight"):
            algorithms.fit(method, X, y, target="y", weights=given)


def test_few_rows_get_the_textbook_interval():
    X, noise = plane(12, 1)
    x, rule = X[:, 0], algorithms.fit("least-squares", X, X[:, 0] + noise)
    half = stats.t.ppf(0.975, 10) * rule.residual_sd * np.sqrt(1 + 1 / 12 + (12 - x.mean()) ** 2 / (12 * x.var()))
    assert rule.interval([12])[0] == pytest.approx(rule.predict([12]) + np.array([-half, half]))


@pytest.mark.parametrize("method", ["auto", "least-squares", "kernel"])
def test_intervals_follow_noise_that_grows_with_the_reading(method):
    X, noise = plane(20_800, 2)
    y = 10 * X[:, 0] * (1 + 0.05 * noise)
    low, high = algorithms.fit(method, X[:800], y[:800], target="y").interval(X[800:]).T
    inside, small = ((low <= y[800:]) & (y[800:] <= high)), X[800:, 0] < 3
    assert 0.93 < inside.mean() < 0.97
    assert 0.91 < inside[small].mean() < 0.985
    assert (high - low)[small].mean() < (high - low)[~small].mean() / 2


def test_held_out_residuals_are_those_of_refitting():
    X, y = plane(60, 12)
    axes = np.linalg.qr(X)[0]
    for of_row in (np.arange(60) % 3, np.arange(60) % 10):
        refits = [[np.linalg.lstsq(X[of_row != f, :k], y[of_row != f])[0] for f in of_row] for k in (4, 12)]
        few, every = (y - np.vecdot(X[:, : len(own[0])], own) for own in refits)
        assert held_out_residuals(axes, y - axes @ (y @ axes), of_row) == pytest.approx(every, abs=1e-6)
        assert nested_residuals(axes, y, of_row)[:, 3] == pytest.approx(few, abs=1e-6)


def test_only_errors_that_wander_are_called_a_drift():
    noise = plane(1000, 1)[1]
    assert drift_range(noise) is None
    noise[9] = 500
    assert drift_range(noise + np.linspace(-1, 1, 1000)) == pytest.approx((-1, 1), abs=0.3)


def test_each_of_many_series_is_judged_by_its_own_readings():
    noise, ramp = np.random.default_rng(1).normal(size=400), np.linspace(-1, 1, 400)
    gappy = np.where(np.arange(400) % 3, noise + ramp, np.nan)
    drifts, means = wandering(np.array([noise, 1e9 + 1e-3 * gappy, np.ones(400), np.full(400, np.nan), ramp]))
    assert drifts.tolist() == [False, True, False, False, True]
    assert means[4, 1:-1] == pytest.approx(ramp.reshape(20, 20).mean(axis=1)[1:-1])


@pytest.mark.parametrize(("name", "most"), [("airfoil", 1.3), ("concrete", 4.4)])
def test_curved_public_sets(shared, name, most):
    table = pd.read_csv(shared / "tables" / f"{name}.csv")
    X, y, found = table.drop(columns=["y", "fold"]), table.y.to_numpy(), np.empty((len(table), 3))
    for out in (table.fold.to_numpy() == fold for fold in range(5)):
        rule = auto(X[~out], y[~out])
        found[out] = np.column_stack([rule.predict(X[out]), rule.interval(X[out])])
    assert np.sqrt(np.mean((found[:, 0] - y) ** 2)) < most
    assert 0.93 < np.mean((found[:, 1] <= y) & (y <= found[:, 2])) < 0.97
