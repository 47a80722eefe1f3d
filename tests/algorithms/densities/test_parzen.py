"""Parzen windows against the formula written out, the reference's counts, and their hard cases."""

import math
import tracemalloc
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

import algorithms
from algorithms import Reason
from algorithms.api import labelled_sample
from algorithms.base.errors import Cancelled
from algorithms.base.monitor import Monitor
from algorithms.densities import parzen
from algorithms.densities.parzen import ParzenOptions, leave_one_out
from algorithms.densities.parzen_space import Scaling
from algorithms.expressions.tables import features_of
from algorithms.models.parzen import FAINT, MANY_ROWS, Distance, Kernel, kernel_spread
from algorithms.models.powers import powers_summed
from tests.references import expected, table

PROFILES = {
    "gaussian": lambda u: np.exp(-u * u / 2),
    "exponential": lambda u: np.exp(-u),
    "epanechnikov": lambda u: (1 - u * u) * (u < 1),
    "quartic": lambda u: (1 - u * u) ** 2 * (u < 1),
    "triangular": lambda u: (1 - u) * (u < 1),
    "rectangular": lambda u: 1.0 * (u < 1),
}
S, AB = np.array([1.0, 2, 3, 7, 8, 9]), list("AAABBB")


def blobs(rows, n=3, classes=3, seed=0):
    y = np.arange(rows) % classes
    return np.random.default_rng(seed).normal(size=(rows, n)) + 1.5 * np.eye(classes, n)[y], y


def sample_of(X, y):
    return labelled_sample(X, y, features_of(X, X.shape[1]))[0]


def by_the_formula(rows, y, query, kernel, distance, width=None, neighbours=None):
    distances = np.linalg.norm(rows - query, ord=2 if distance == "euclidean" else 1, axis=1)
    kernels = PROFILES[kernel](distances / (width or np.sort(distances)[neighbours]))
    return np.array([kernels[y == k].mean() for k in np.unique(y)])


@pytest.mark.parametrize("kernel", get_args(Kernel))
@pytest.mark.parametrize("distance", get_args(Distance))
@pytest.mark.parametrize("window", [{"width": 2.5}, {"neighbours": 7}])
def test_posteriors_and_leave_one_out_follow_the_formula(kernel, distance, window):
    X, y = blobs(40)
    options = {"kernel": kernel, "distance": distance, "window": "fixed" if "width" in window else "variable"} | window
    z, queries = X / X.std(axis=0, ddof=1), X[:9] + 0.1
    direct = [by_the_formula(z, y, q, kernel, distance, **window) for q in queries / X.std(axis=0, ddof=1)]
    joint = direct * np.bincount(y)
    rule = algorithms.fit("parzen", X, y, **options)
    np.testing.assert_allclose(rule.predict_proba(queries), joint / joint.sum(axis=1, keepdims=True), atol=1e-12)

    left = np.array(
        [by_the_formula(np.delete(z, i, 0), np.delete(y, i), z[i], kernel, distance, **window) for i in range(40)]
    )
    found = np.exp(leave_one_out(sample_of(X, y), ParzenOptions(**options), Monitor())).T
    np.testing.assert_allclose(found * left.sum(axis=1)[:, None], left * found.sum(axis=1)[:, None], atol=1e-14)
    assert (found.any(axis=1) == left.any(axis=1)).all()


def test_leave_one_out_counts_match_the_reference(shared):
    for name, about in expected(shared)["datasets"].items():
        if "parzen_loo_errors" in about:
            X, labels, _ = table(shared, about["file"])
            sample = sample_of(X[:, X.std(axis=0) > 0], labels)
            others = sample.counts[:, None] - (np.arange(len(sample.classes))[:, None] == sample.y)
            for width, errors in about["parzen_loo_errors"].items():
                sums = leave_one_out(sample, ParzenOptions(width=float(width)), Monitor()) + np.log(others)
                assert (sums.argmax(axis=0) != sample.y).sum() == errors, (name, width)


@pytest.mark.parametrize("kernel", ["gaussian", "exponential"])
def test_tails_match_a_direct_log_sum_exp(kernel):
    X, y = blobs(60)
    queries = np.geomspace(0.1, 1e4, 80)[:, None] * [1, -0.5, 0.3]
    u = np.linalg.norm((queries[:, None] - X) / X.std(axis=0, ddof=1), axis=2) / 0.2
    terms = -u * u / 2 if kernel == "gaussian" else -u
    direct = [special.logsumexp(terms[:, y == k], axis=1, b=1 / 20) - 3 * math.log(0.2) for k in range(3)]
    model = algorithms.fit("parzen", X, y, kernel=kernel, width=0.2).scorer.model
    np.testing.assert_allclose(model.log_densities(queries.T), direct, rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize("kernel", get_args(Kernel))
def test_a_kernels_spread_is_its_standard_deviation(kernel):
    def moment(power):
        return integrate.quad(lambda u: u ** (2 + power) * PROFILES[kernel](u), 0, 60, points=[1])[0]

    assert kernel_spread(kernel, "euclidean", 3) ** 2 == pytest.approx(moment(2) / moment(0) / 3)


def test_the_exponential_city_block_window_is_a_product_of_laplace_densities():
    assert kernel_spread("exponential", "city-block", 7) == pytest.approx(stats.laplace.std())


def test_beyond_every_window_there_is_no_decision():
    decisions = algorithms.fit("parzen", S, AB, kernel="epanechnikov", width=1, novelty=False).decide([2, 20])
    assert list(decisions.choices) == [0, -1]
    assert decisions.reasons[1] == Reason.NO_DENSITY


@given(
    seed=st.integers(0, 10**6),
    kernel=st.sampled_from(get_args(Kernel)),
    distance=st.sampled_from(get_args(Distance)),
    scaling=st.sampled_from(get_args(Scaling)),
    window=st.sampled_from(["fixed", "variable"]),
    rounded=st.booleans(),
)
def test_no_option_depends_on_units_or_order(seed, rounded, **options):
    X, y = blobs(75, seed=seed)
    X = X.round() if rounded else X
    other = (X * [1e-12, -3, 1e9] + [5e-10, 40, -2e11])[:, [2, 0, 1]]
    plain = algorithms.fit("parzen", X, y, **options).predict_proba(X)
    np.testing.assert_allclose(
        algorithms.fit("parzen", other, 2 - y, **options).predict_proba(other)[:, ::-1], plain, atol=1e-6
    )


def test_whitening_undoes_a_mixing_of_the_features():
    X, y = blobs(90)
    mixed = X @ np.array([[1, 0.99, 0], [0, 0.1, 5], [0, 0, 1]])
    plain, other = (algorithms.fit("parzen", Z, y, scaling="whitened").predict_proba(Z) for Z in (X, mixed))
    np.testing.assert_allclose(other, plain, atol=1e-8)


def test_ranks_withstand_a_skew_that_defeats_standardising():
    X, y = blobs(900, n=2, classes=2)
    X = np.exp(3 * X)
    plain, ranked = (
        (algorithms.fit("parzen", X[:300], y[:300], scaling=scaling, novelty=False).predict(X[300:]) != y[300:]).mean()
        for scaling in ("standardised", "ranks")
    )
    assert ranked < stats.norm.cdf(-1.5 / math.sqrt(2)) + 0.03 < plain


def test_the_chosen_width_is_the_low_point_of_the_recorded_curve():
    monitor = Monitor()
    rule = algorithms.fit("parzen", *blobs(300), monitor=monitor)
    (curve,) = monitor.journal.curves()
    assert curve.points[0][0] < curve.chosen < curve.points[-1][0]
    assert min(curve.points, key=lambda point: point[1])[0] == curve.chosen == rule.scorer.model.widths[0]


def test_rows_of_one_batch_do_not_vouch_for_each_other():
    X, y = blobs(80, classes=2)
    rng = np.random.default_rng(0)
    batches = rng.permutation(np.arange(80).repeat(4))
    X, y = X[batches], y[batches]
    near = X + 0.001 * rng.normal(size=X.shape)

    def width(X, **kinship):
        return algorithms.fit("parzen", X, y, **kinship).scorer.model.widths[0]

    assert width(near) < 0.15 < 0.3 < min(width(near, groups=batches), width(near, parts=batches), width(X))


def test_too_many_neighbours_are_cut_down_with_a_note():
    rule = algorithms.fit("parzen", S, AB, window="variable", neighbours=50)
    assert rule.notes == ("There are too few rows for 50 neighbours; 5 are used.",)


@pytest.mark.parametrize("options", [{}, {"kernel": "epanechnikov"}, {"window": "variable", "neighbours": 60}], ids=str)
def test_a_large_set_is_merged_at_little_cost_and_keeps_its_rare_class(options):
    rng = np.random.default_rng(0)
    y = (np.arange(9000) % 30 == 0).astype(int)
    X = rng.normal(size=(9000, 4)) + 1.2 * y[:, None]
    rule = algorithms.fit("parzen", X, y, priors={0: 0.5, 1: 0.5}, novelty=False, **options)
    assert rule.scorer.model.counts[1] == 300
    assert len(rule.scorer.model.rows) <= parzen.MERGED_ROWS
    assert "stand for the 9,000" in rule.notes[0]
    truth = np.arange(2000) % 2
    errors = rule.predict(rng.normal(size=(2000, 4)) + 1.2 * truth[:, None]) != truth
    assert errors.mean() < stats.norm.cdf(-1.2) + 0.025


def test_every_row_can_be_kept_without_a_matrix_of_all_pairs():
    X, y = blobs(6000)
    tracemalloc.start()
    rule = algorithms.fit("parzen", X, y, keep_all=True)
    rule.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(rule.scorer.model.rows), rule.notes) == (6000, ())
    assert peak < 6000 * 6000


def test_cancel_stops_leave_one_out():
    monitor = Monitor()
    monitor.cancel()
    with pytest.raises(Cancelled):
        leave_one_out(sample_of(*blobs(30)), ParzenOptions(width=1.0), monitor)


def test_compiled_powers_are_right_to_rounding_over_the_whole_range():
    exponents = np.random.default_rng(0).uniform(-1000, 1000, (5000, 1))
    np.testing.assert_allclose(powers_summed(exponents), np.exp2(exponents[:, 0]), rtol=2e-15)
    assert powers_summed(np.array([[-np.inf, np.nan, -1e300]]))[0] < FAINT


def test_a_large_exact_rule_follows_the_formula_near_and_far():
    X, y = blobs(MANY_ROWS + 1000)
    queries = np.concatenate([X[:60] + 0.1, X[:10] * 60])
    z, far = X / X.std(axis=0, ddof=1), queries / X.std(axis=0, ddof=1)
    exponents = -0.5 * ((far[:, None] - z) ** 2).sum(axis=2) / 0.4**2
    direct = special.softmax([special.logsumexp(exponents[:, y == k], axis=1) for k in range(3)], axis=0).T
    rule = algorithms.fit("parzen", X, y, width=0.4, keep_all=True)
    np.testing.assert_allclose(rule.predict_proba(queries), direct, rtol=1e-9, atol=1e-300)
