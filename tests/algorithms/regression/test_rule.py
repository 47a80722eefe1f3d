"""What holds for every regressor."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import algorithms
from algorithms import Feature, InputError, Reason
from algorithms.base.errors import Cancelled
from algorithms.base.monitor import Monitor

every_regressor = pytest.mark.parametrize("method", ["least-squares", "rls", "lms"])
exact_regressors = pytest.mark.parametrize("method", ["least-squares", "rls"])


def plane(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    return X, 1 + X @ [2, -3] + 0.1 * rng.normal(size=rows)


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("least-squares", {}),
        ("rls", {}),
        ("rls", {"forgetting": 0.97}),
        ("lms", {}),
        ("lms", {"passes": 1, "normalized": True}),
    ],
    ids=str,
)
@settings(max_examples=12)
@given(seed=st.integers(0, 10**6), n=st.integers(1, 3), degree=st.integers(1, 2), intercept=st.booleans())
def test_predictions_survive_a_change_of_units_and_order(method, options, seed, n, degree, intercept):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, n))
    y = X @ rng.normal(size=n) + X[:, 0] ** 2 + rng.normal(size=80)
    scales = rng.choice([-1, 1], n + 1) * 10.0 ** rng.uniform(-12, 9, n + 1)
    offsets, columns = intercept * scales * rng.normal(0, 1e4, n + 1), rng.permutation(n)

    def changed(rows):
        return (rows * scales[:-1] + offsets[:-1])[:, columns]

    options = {"degree": degree, "intercept": intercept, **options}
    plain = algorithms.fit(method, X, y, **options)
    other = algorithms.fit(method, changed(X), y * scales[-1] + offsets[-1], **options)
    queries = np.r_[X, rng.normal(0, 3, (20, n)), np.full((1, n), 1e3)]
    back = (other.predict(changed(queries)) - offsets[-1]) / scales[-1]
    np.testing.assert_allclose(back, plain.predict(queries), atol=1e-6)
    assert other.residual_sd == pytest.approx(plain.residual_sd * abs(scales[-1]), rel=1e-6, abs=0)


@every_regressor
def test_unreadable_and_wild_rows_get_no_prediction(method):
    x = np.arange(10.0)
    queries = [np.nan, np.inf, -np.inf, 9.9e37, 1e308, 17, -8]
    predictions = algorithms.fit(method, x, 1 + 2 * x).decide(queries)
    assert list(predictions.reasons) == [Reason.MISSING] * 3 + [Reason.NOVEL] * 2 + [Reason.NONE] * 2
    np.testing.assert_allclose(predictions.values, [np.nan] * 5 + [35, -15], rtol=1e-4)
    assert np.isnan(algorithms.fit(method, x, 1 + 2 * x).predict([19, -10])).all()
    unguarded = algorithms.fit(method, x, 1 + 2 * x, novelty=False).predict(queries)
    np.testing.assert_allclose(unguarded, [np.nan] * 3 + [1.98e38, np.nan, 35, -15], rtol=1e-4)


@every_regressor
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray, np.float32])
def test_gaps_and_constant_columns_are_left_out(method, layout):
    X, y = plane(700)
    X = layout(np.c_[np.full(700, 0.1), X])
    holed, target = X.copy(order="K"), y.copy()
    holed[[3, 699], 1], holed[5, 2], target[7] = np.nan, np.inf, np.nan
    rule = algorithms.fit(method, holed, target)
    assert rule.notes == (
        "Left out 4 of 700 training rows with gaps: 1 with no y, and 3 that lack a reading, most often x2.",
        "Left out x1: the same in every row.",
    )
    whole = algorithms.fit(method, np.delete(X, [3, 5, 7, 699], axis=0)[:, 1:], np.delete(y, [3, 5, 7, 699]))
    np.testing.assert_allclose(rule.coefficients, whole.coefficients)
    np.testing.assert_allclose(rule.narrowed().predict(X[:, 1:]), rule.predict(X))
    assert np.isfinite(rule.predict([np.nan, 0, 0])).all()


@exact_regressors
@pytest.mark.parametrize("degree", [1, 2])
def test_a_column_that_follows_from_others_is_left_out(method, degree):
    X, y = plane()
    rule = algorithms.fit(method, np.c_[X[:, 0], X[:, 0] * 1e-3 + 7, X[:, 1]], y, degree=degree)
    without = algorithms.fit("least-squares", X, y, degree=degree)
    assert rule.notes[0].startswith("Left out x2")
    assert [feature.name for feature in rule.used_features] == ["x1", "x3"]
    np.testing.assert_allclose(rule.coefficients, without.coefficients, atol=1e-9)
    np.testing.assert_allclose(rule.standard_errors, without.standard_errors)


def test_lms_shares_the_weight_of_a_repeated_column():
    X, y = plane()
    rule = algorithms.fit("lms", np.c_[X, X[:, 0]], y)
    assert rule.coefficients == pytest.approx([1, 1, -3, 1], abs=0.03)
    assert "share their weight" in rule.notes[0]


def test_nearly_equal_columns_are_kept_with_a_warning():
    X, y = plane()
    rule = algorithms.fit("least-squares", np.c_[X[:, 0], X[:, 0] + 1e-5 * X[:, 1]], y)
    assert rule.r_squared > 0.99
    assert rule.notes[0].startswith("x1 and x2 nearly repeat one another")


@exact_regressors
def test_more_features_than_rows(method):
    rng = np.random.default_rng(0)
    level = rng.normal(size=60)
    X = level[:, None] + 0.5 * rng.normal(size=(60, 40))
    rule = algorithms.fit(method, X[:15], level[:15])
    assert "15 rows cannot fix 41 coefficients" in rule.notes[0]
    assert np.isnan(rule.standard_errors).all()
    assert np.std(rule.predict(X[15:]) - level[15:]) < 0.2


@exact_regressors
def test_a_line_through_two_points(method):
    rule = algorithms.fit(method, [1, 3], [5, 9])
    assert rule.coefficients == pytest.approx([3, 2])
    assert np.isnan([rule.residual_sd, *rule.standard_errors]).all()


def test_terms_units_and_errors_match_the_textbook():
    rng = np.random.default_rng(0)
    X, y = rng.normal([20, 3], [5, 1], (50, 2)), rng.normal(size=50)
    features = [Feature("T", "°C"), Feature("v", "m/s")]
    rule = algorithms.fit("least-squares", X, y, degree=2, features=features, target=Feature("U", "V"))
    assert rule.terms == ("1", "T", "v", "T²", "T·v", "v²")
    assert rule.coefficient_units == ("V", "V/°C", "V/(m/s)", "V/°C²", "V/(°C·(m/s))", "V/(m/s)²")
    A = np.c_[np.ones(50), X, X[:, 0] ** 2, X.prod(axis=1), X[:, 1] ** 2]
    coefficients, squares, _, _ = np.linalg.lstsq(A, y)
    np.testing.assert_allclose(rule.coefficients, coefficients)
    np.testing.assert_allclose(rule.standard_errors, np.sqrt(np.linalg.inv(A.T @ A).diagonal() * squares / 44))
    assert algorithms.fit("least-squares", X, y, degree=2, products=False).terms == ("1", "x1", "x2", "x1²", "x2²")


@every_regressor
def test_logarithms_give_a_power_law(method):
    x = np.r_[np.geomspace(1, 100, 30), 0]
    logged = {"features": [Feature("f", "Hz", logarithm=True)], "target": Feature("P", "W", logarithm=True)}
    rule = algorithms.fit(method, x, 3 * x**2, **logged)
    assert (rule.terms, rule.coefficient_units) == (("1", "ln(f)"), ("", ""))
    np.testing.assert_allclose(rule.predict([10, -1]), [300, np.nan], rtol=1e-4)


@every_regressor
@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([1, 2, 3], [4, 4, 4], {}, "y is the same in every row"),
        ([2, 2, 2], [1, 2, 3], {}, "x1 never changes"),
        ([np.nan, np.nan, 1], [1, 2, 3], {}, "two complete rows.*most often in x1"),
        ([], [], {}, "two complete rows"),
        ([1, 2, 3], [1, 2], {}, "X has 3 rows, but y has 2"),
        ([1, 2], ["a", "b"], {}, "one real number for each row"),
        ([1, 2], [1, 2], {"costs": {"a": 2}}, "takes no priors"),
        (np.eye(30), np.arange(30), {"degree": 4}, "46,375 terms"),
    ],
)
def test_refusals(method, X, y, options, message):
    with pytest.raises(InputError, match=message):
        algorithms.fit(method, X, y, **options)


@every_regressor
def test_cancel(method):
    monitor = Monitor()
    monitor.cancel()
    with pytest.raises(Cancelled):
        algorithms.fit(method, *plane(), monitor=monitor)


@every_regressor
def test_watching_changes_nothing_and_the_replay_ends_at_the_rule(method):
    X, y = plane()
    X, monitor = np.c_[np.ones(120), X], Monitor()
    rule = algorithms.fit(method, X, y, monitor=monitor)
    np.testing.assert_allclose(rule.coefficients, algorithms.fit(method, X, y).coefficients)
    first, *_, last = (rule.replayed(frame.model).predict(X) for frame in monitor.journal.frames())
    np.testing.assert_allclose(last, rule.predict(X), atol=1e-9)
    assert np.std(first - y) > np.std(last - y)


def test_the_learning_curve_closes_on_the_noise():
    monitor = Monitor()
    algorithms.fit("least-squares", *plane(2000), monitor=monitor)
    training, held_out = monitor.journal.curves()
    assert training.points[0][1] < held_out.points[0][1]
    assert [training.points[-1][1], held_out.points[-1][1]] == pytest.approx([0.1, 0.1], rel=0.1)


def test_the_learning_curve_survives_rows_of_zeros():
    x, monitor = np.r_[np.zeros(50), 1, 2], Monitor()
    assert algorithms.fit("least-squares", x, 3 * x, intercept=False, monitor=monitor).coefficients == pytest.approx(
        [3]
    )
    assert np.isfinite([curve.points for curve in monitor.journal.curves()]).all()
