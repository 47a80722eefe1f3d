"""Mixtures against mclust's best maxima, a textbook EM step, and rows that invite a collapse."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

import algorithms
from algorithms import InputError, fit_mixture
from algorithms.base.errors import Cancelled
from algorithms.base.monitor import Monitor
from algorithms.densities.em.replay import STARTS
from algorithms.densities.em.search import BIC
from tests import references

ALGORITHMS = ["em", "stochastic", "growth"]
FORMS = ["full", "shared", "diagonal", "spherical"]


def clusters(rows, n, k, seed=0, apart=8):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, n)) + apart * np.eye(k, n)[rng.integers(k, size=rows)]


def checkerboard(rows=400):
    rng = np.random.default_rng(0)
    corners = rng.integers(2, size=(rows, 2))
    return rng.normal(size=(rows, 2)) + 7 * corners, np.array(["A", "B"])[corners.sum(axis=1) % 2]


def log_joint(mixture, X):
    parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    return np.array([np.log(w) + stats.multivariate_normal(mean, spread).logpdf(X) for w, mean, spread in parts])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("name", ["faithful_k2", "faithful_k3", "iris_k3"])
def test_the_best_known_maximum_is_reached(shared, name, algorithm):
    best = references.expected(shared)["mixtures"][name]
    X = references.table(shared, best["file"])[0]
    order = np.argsort(best["weights"])[::-1]
    for seed in range(3):
        found = fit_mixture(X, best["k"], algorithm=algorithm, seed=seed)
        assert found.log_likelihood == pytest.approx(best["best_loglik"], abs=1e-3)
        np.testing.assert_allclose(found.means, np.array(best["means"])[order], rtol=2e-3)
        np.testing.assert_allclose(found.covariances, np.array(best["covariances"])[order], rtol=0.02, atol=1e-3)


@pytest.mark.parametrize(("rows", "n"), [(300, 3), (400, 26), (7000, 2)], ids=["small", "wide", "polished"])
@pytest.mark.parametrize("form", FORMS)
def test_the_answer_is_a_fixed_point_of_textbook_em(form, rows, n):
    X = clusters(rows, n, 2, apart=3) * np.linspace(1, 5, n) + 100
    found = fit_mixture(X, 2, covariance=form, tolerance=1e-12)
    joint = log_joint(found, X)
    shares = special.softmax(joint, axis=0)
    spreads = np.array([np.cov(X.T, aweights=share, bias=True) for share in shares])
    variances = spreads.diagonal(axis1=1, axis2=2)
    expected = {
        "full": spreads,
        "shared": [np.average(spreads, axis=0, weights=shares.sum(axis=1))] * 2,
        "diagonal": variances[:, None] * np.eye(n),
        "spherical": (variances / X.var(axis=0)).mean(axis=1)[:, None, None] * np.diag(X.var(axis=0)),
    }[form]
    free = {"full": n * (n + 1), "shared": n * (n + 1) // 2, "diagonal": 2 * n, "spherical": 2}[form] + 2 * n + 1
    assert found.log_likelihood == pytest.approx(special.logsumexp(joint, axis=0).sum())
    assert found.bic == pytest.approx(free * np.log(rows) - 2 * found.log_likelihood)
    np.testing.assert_allclose(found.weights, shares.mean(axis=1), atol=1e-5)
    np.testing.assert_allclose(found.means, shares @ X / shares.sum(axis=1)[:, None], atol=1e-4)
    np.testing.assert_allclose(found.covariances, expected, atol=1e-3)


@pytest.mark.parametrize("k", [1, 2, 5])
@pytest.mark.parametrize(
    ("form", "algorithm"), [*((f, "em") for f in FORMS[:3]), *(("full", a) for a in ALGORITHMS[1:])]
)
def test_bic_counts_the_clusters(form, algorithm, k):
    assert len(fit_mixture(clusters(500, 5, k), covariance=form, algorithm=algorithm, starts=8).weights) == k


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_narrow_component_inside_a_wide_one_is_found(algorithm):
    wide, narrow = (stats.norm.ppf((np.arange(rows) + 0.5) / rows) for rows in (950, 50))
    found = fit_mixture(np.r_[wide, 1 + 0.02 * narrow], 2, algorithm=algorithm)
    assert found.log_likelihood / 1000 == pytest.approx(-1.378, abs=5e-4)


@pytest.mark.parametrize("form", FORMS[::2])
@pytest.mark.parametrize("tail", [[10] * 3, [10] * 30, [10] * 30 + [9.999]], ids=["three", "many", "with a stray"])
def test_a_clipped_sensor_does_not_win(form, tail):
    readings = [*range(1, 8), *tail]
    assert fit_mixture(readings, covariance=form).covariances.min() > 0.1
    assert fit_mixture(readings, 2, covariance=form).covariances.min() > 0.1


def test_coarse_rounding_neither_makes_clusters_nor_hides_them():
    rng = np.random.default_rng(0)
    assert len(fit_mixture(rng.normal(0, 1.2, 1000).round()).weights) == 1
    found = fit_mixture((rng.normal(0, 0.6, 1000) + 20 * rng.integers(2, size=1000)).round())
    assert sorted(found.means.ravel()) == pytest.approx([0, 20], abs=0.1)


def test_a_class_that_cannot_bear_the_components_gets_fewer_with_a_note():
    X = np.r_[clusters(200, 1, 1).ravel(), [20, 21, 23], [30] * 10, [40] * 10]
    rule = algorithms.fit("mixture", X, ["A"] * 200 + ["B"] * 3 + ["C"] * 20, components=2)
    assert rule.scorer.model.counts == (2, 1, 1)
    assert rule.notes == (
        "B gets 1 component, not 2: it has only 3 rows.",
        "C gets 1 component, not 2: more collapse on a few rows or repeated readings.",
    )


@pytest.mark.parametrize("method", ["mixture", "rbf"])
def test_clusters_are_found_beside_a_repeated_or_a_steady_column(method):
    X, y = checkerboard()
    X = np.c_[X, 3 * X[:, 0] + 1 if method == "mixture" else np.where(y == "A", 0, X[::-1, 0] % 1)]
    rule = algorithms.fit(method, X, y)
    assert rule.scorer.model.counts == (2, 2)
    assert (rule.predict(X) != y).sum() <= 2


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6), form=st.sampled_from(FORMS))
def test_rounded_readings_give_the_same_fit_in_any_units(algorithm, seed, form):
    X = clusters(120, 2, 2, seed, apart=3).round(1)
    scales = np.array([-1e-12, 1e9])
    plain = fit_mixture(X, 3, algorithm=algorithm, covariance=form, starts=8)
    other = fit_mixture(((X + 1e3) * scales)[:, ::-1], 3, algorithm=algorithm, covariance=form, starts=8)
    np.testing.assert_allclose(other.means[:, ::-1] / scales - 1e3, plain.means, atol=1e-5)


def test_the_traces_rise_and_the_replay_ends_at_the_rule():
    X, y = checkerboard()
    monitor = Monitor()
    rule = algorithms.fit("mixture", X, y, monitor=monitor)
    curves, frames = monitor.journal.curves(), monitor.journal.frames()
    starts = [curve for curve in curves if curve.chart == STARTS]
    assert len(starts) == 48
    assert all(np.diff([value for _, value in curve.points]).min(initial=0) > -1e-9 for curve in starts)
    for curve in (curve for curve in curves if curve.chart == BIC):
        assert min(curve.points, key=lambda point: point[1])[0] == curve.chosen == 2
    assert len(frames) > 1
    assert all(frame.model.counts == (2, 2) for frame in frames)
    np.testing.assert_array_equal(frames[-1].model.log_densities(X.T), rule.scorer.model.log_densities(X.T))
    assert rule.summary.startswith("Components, chosen by BIC: 2 for A and 2 for B. EM stopped within")


def test_the_summary_admits_to_the_step_limit():
    assert "step limit" in fit_mixture(clusters(300, 2, 2, apart=1), 2, steps=3).summary


def test_progress_rises_and_cancel_stops_the_fit():
    X, y = checkerboard(8000)
    fractions = []
    algorithms.fit("rbf", X, y, components=2, starts=2, monitor=Monitor(lambda stage, done: fractions.append(done)))
    assert len(fractions) > 2
    assert fractions == sorted(fractions)
    monitor = Monitor(lambda stage, done: monitor.cancel())
    with pytest.raises(Cancelled):
        fit_mixture(X, 2, monitor=monitor)


@pytest.mark.parametrize(
    ("X", "components", "words"),
    [
        ([1, np.nan, 3], 1, "Row 2 of X has a missing"),
        ([[1, 5], [2, 5]], 1, "x2 are the same in every row"),
        ([1], 1, "at least two"),
        ([1, 2, 3], 0, "components cannot be '0'"),
    ],
)
def test_bad_input_is_refused(X, components, words):
    with pytest.raises(InputError, match=words):
        fit_mixture(X, components)


@pytest.mark.parametrize(("gap", "components"), [(0, 1), (5.5, 2)])
def test_bic_on_part_of_many_wide_rows_chooses_as_on_all(gap, components):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40_000, 40)) + rng.integers(2, size=(40_000, 1)) * gap / 40**0.5
    assert len(fit_mixture(X).weights) == components
