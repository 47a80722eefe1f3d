"""Gaps, readings beyond the range, the watch on dropped measurements, and the cause of a decision."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

import algorithms
import workbench
from algorithms import Feature, Reason
from algorithms.api import labelled_sample
from algorithms.assess.validation import judged_on
from algorithms.rules.watch import fit_watch
from algorithms.sampling.imputation import imputed

COSTS = {"FAIL": 50}


def verdicts(is_fault):
    return np.where(is_fault, "FAIL", "PASS")


def sample_of(X, y, groups=None):
    return labelled_sample(X, y, tuple(Feature(f"x{j + 1}") for j in range(X.shape[1])), groups)[0]


def open_circuits(seed, rows=800, n=3):
    """Half the faults are over range in the first column, and the rest high in the second."""
    rng = np.random.default_rng(seed)
    X, kind = rng.normal(size=(rows, n)), rng.random(rows)
    X[kind < 0.03, 0], X[(kind > 0.97), 1] = np.inf, rng.normal(6, 1, np.sum(kind > 0.97))
    return X, verdicts(abs(kind - 0.5) > 0.47)


def stopping(seed, rows, steps, gaps=True):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, steps)) + 8 * (rng.random((rows, steps)) < 0.02)
    failed = X > 4.5
    return np.where(gaps & (failed.cumsum(axis=1) > failed), np.nan, X), verdicts(failed.any(axis=1))


def redundant(seed, rows=900, gaps=0.15):
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.3
    X = rng.normal(size=(rows, 3)) @ [[1, 0.5, 0], [0, 1, 0.4], [0, 0, 1]] * (1 + 0.3 * y[:, None]) + 5 * y[:, None]
    return np.where(rng.random(X.shape) < gaps, np.nan, X), verdicts(y)


def causes(rule, X):
    _, codes, texts = rule.results(X)[-1]
    return [texts[code] if code >= 0 else "" for code in codes]


@pytest.mark.parametrize(("seed", "method"), list(enumerate(["auto", "lda", "qda", "mixture", "parzen", "widrow"])))
def test_every_open_circuit_fails(seed, method):
    rule, (X, _) = algorithms.fit(method, *open_circuits(seed, n=2 + seed), costs=COSTS), open_circuits(9, n=2 + seed)
    assert set(rule.predict(X[np.isinf(X[:, 0])])) == {"FAIL"}
    assert "x1" in [feature.name for feature in rule.used_features]


def test_one_misread_good_part_lets_no_overload_pass():
    X, y = open_circuits(0)
    X[np.isinf(X)] = 0
    X[np.argmax(y == "PASS"), 0] = np.inf
    assert "PASS" not in algorithms.fit("qda", X, y).predict([[np.inf, 0, 0], [-np.inf, 0, 0]])


@pytest.mark.parametrize("logarithm", [False, True])
def test_below_detection_is_evidence(logarithm):
    rng = np.random.default_rng(1)
    y = rng.random(400) < 0.1
    X = np.column_stack([np.where(y, rng.normal(5, 0.5, 400), rng.uniform(0, 0.1, 400)), rng.normal(size=400)])
    X[X[:, 0] < 0.05, 0] = -np.inf
    rule = algorithms.fit("auto", X, verdicts(y), costs=COSTS, features=[Feature("leak", logarithm=logarithm), "b"])
    assert (rule.predict(X) == verdicts(y)).all()


def test_a_limit_fails_an_overload_that_training_never_had():
    rng = np.random.default_rng(0)
    y = rng.random(300) < 0.1
    rule = algorithms.fit("threshold", rng.normal(size=300) + 6 * y, verdicts(y), cut="equal-variance")
    assert list(rule.predict([np.inf, -np.inf, np.nan])) == ["FAIL", None, None]


@pytest.mark.parametrize(("seed", "steps"), [(0, 3), (1, 6)])
def test_a_tester_that_stops_teaches_the_limit_of_every_step(seed, steps):
    rule = algorithms.fit("auto", *stopping(seed, 1000, steps), costs=COSTS)
    for gaps in (True, False):
        X, y = stopping(7, 3000, steps, gaps)
        assert (rule.predict(X) != y).mean() < 0.005
    assert rule.predict([[0] + [np.nan] * (steps - 1)])[0] is None, "the gaps alone neither pass nor fail a part"


@pytest.mark.parametrize("method", ["lda", "qda", "naive"])
def test_normal_models_marginalise_exactly(method):
    X, y = redundant(0)
    rule = algorithms.fit(method, X, y)
    whole = np.nan_to_num(X, nan=2.5)
    normals = rule.fitted.lapses.understudy or rule.fitted.model
    for row in (*X[np.isnan(X).sum(axis=1) == 1][:5], *X[np.isnan(X).sum(axis=1) == 2][:5], *whole[:5]):
        kept = ~np.isnan(row)
        densities = [
            multivariate_normal(centre[kept], covariance[np.ix_(kept, kept)]).logpdf(row[kept])
            for centre, covariance in zip(normals.centres, normals.covariances, strict=True)
        ]
        expected = softmax(densities + np.log(rule.policy.priors))
        np.testing.assert_allclose(rule.predict_proba(row)[0], expected, rtol=1e-7)


@pytest.mark.parametrize("method", ["auto", "lda", "parzen", "perceptron"])
def test_rows_with_common_gaps_are_decided_in_any_units_and_as_in_the_folds(method):
    (X, y), (new, truth), scales = redundant(1, 500), redundant(2), np.array([1e-12, 1, 1e9])
    rule = algorithms.fit(method, X, y)
    decided, some = rule.predict(new), np.isnan(new).sum(axis=1) == 1
    assert (decided == truth)[some].mean() > 0.93
    assert rule.predict([[np.nan] * 3])[0] is None
    assert (algorithms.fit(method, (X + 7) * scales, y).predict((new + 7) * scales) == decided).all()
    held_out = judged_on(rule.fitted, sample_of(new, truth), "test").decide(rule.policy)
    assert (held_out.choices == rule.decide(new).choices).all()


@pytest.mark.parametrize("gaps", [1, 150])
@pytest.mark.parametrize("method", ["auto", "qda", "parzen"])
def test_no_part_passes_on_the_prior_without_the_measurement_that_decides(method, gaps):
    rng = np.random.default_rng(3)
    y = rng.random(800) < 0.04
    X = rng.normal(size=(800, 4)) + np.outer(y, [6, 0, 0, 0])
    X[:gaps, 0] = np.nan
    new = np.column_stack([np.full(300, np.nan), rng.normal(size=(300, 3))])
    assert set(algorithms.fit(method, X, verdicts(y)).decide(new).reasons) == {Reason.MISSING}


def test_imputed_values_keep_the_spread_and_a_close_tie():
    rng = np.random.default_rng(0)
    a = rng.normal(size=1500)
    X = np.column_stack([a, a + 0.01 * rng.normal(size=1500), rng.lognormal(size=1500)])
    filled = imputed(sample_of(np.where(rng.random(X.shape) < 0.25, np.nan, X), np.arange(1500) % 2)).X
    assert np.std(filled[:, 1] - filled[:, 0]) == pytest.approx(0.01, rel=0.15)
    assert np.std(filled[:, 0]) == pytest.approx(1, rel=0.06)
    assert np.log(filled[:, 2]).std() == pytest.approx(1, rel=0.06)


def stand(seed, batches):
    """Only C tells. R is steady, and T wanders from batch to batch."""
    rng = np.random.default_rng(seed)
    groups = np.arange(50 * batches) // 50
    y, noise = rng.random(len(groups)) < 0.05, rng.normal(size=(3, len(groups)))
    columns = {"C": noise[0] + 7 * y, "R": 50 + 0.4 * noise[1], "T": rng.normal(22, 2, batches)[groups] + noise[2] / 5}
    return pd.DataFrame(columns), verdicts(y), groups


@pytest.mark.parametrize("glitch", [False, True])
def test_a_dead_part_is_stopped_by_a_measurement_that_the_model_dropped(glitch, tmp_path):
    table, y, groups = stand(0, 20)
    table.loc[np.argmax(y == "PASS"), "R"] = -5000 if glitch else 50
    workbench.save_rule(algorithms.fit("threshold", table, y, groups=groups), tmp_path / "rule.json")
    rule = workbench.load_rule(tmp_path / "rule.json")
    new = pd.DataFrame({"T": 22.0, "R": [50, 0, np.inf, np.nan], "C": 0.0})
    assert [feature.name for feature in rule.features] == ["C"]
    assert list(rule.predict(new)) == ["PASS", None, None, "PASS"]
    assert causes(rule, new) == ["", "R = 0", "R over range", ""]
    assert list(rule.predict(new[["C"]].to_numpy())) == ["PASS"] * 4


@pytest.mark.parametrize("zeros", [0, 0.1])
def test_a_dropped_measurement_on_a_logarithm_stops_a_zero_only_if_training_had_none(zeros):
    rng, fails = np.random.default_rng(0), np.arange(400) % 4 == 0
    leak = np.where(rng.random(400) < zeros, 0, rng.lognormal(size=400))
    table = pd.DataFrame({"U": rng.normal(9 * fails), "leak": leak})
    features = [Feature("U"), Feature("leak", logarithm=True)]
    rule = algorithms.fit("threshold", table, verdicts(fails), features=features)
    assert list(rule.predict(pd.DataFrame({"U": 0.0, "leak": [1, 0]}))) == ["PASS", "PASS" if zeros else None]


@pytest.mark.parametrize("batches", [3, 10, 40])
def test_measurements_that_wander_stop_fewer_than_one_ordinary_row_in_500(batches):
    stopped = []
    for seed in range(10):
        table, y, groups = stand(seed, batches)
        watch = fit_watch(sample_of(table.to_numpy(), y, groups), ["x1"])
        stopped.append(watch.stops(stand(100 + seed, 200)[0].to_numpy()[:, 1:].T).mean())
    assert np.mean(stopped) < 1 / 500


@pytest.mark.parametrize("method", ["qda", "lda", "mixture", "parzen"])
def test_the_cause_names_the_step_that_failed(method):
    features = [Feature(name, "V") for name in "abc"]
    rule = algorithms.fit(method, *stopping(0, 900, 3), costs=COSTS, features=features)
    rows = [
        [0, 0, 0],
        [8.25, np.nan, np.nan],
        [0.5, 8, np.nan],
        [0.5, 1, 7.5],
        [0, 0, 900],
        [0, np.nan, 0],
        [np.inf, 0, 0],
    ]
    expected = ["", "a = 8.25 V", "b = 8 V", "c = 7.5 V", "c = 900 V", "b missing", "a over range"]
    assert causes(rule, rows) == expected


def test_the_cause_spells_out_a_formula_and_an_unknown_category():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"U": rng.normal(10, 1, 400), "I": rng.normal(2, 0.2, 400), "Type": np.resize(["L", "M"], 400)}
    )
    rule = algorithms.fit("lda", table, verdicts(table.U * table.I > 23), derive=["P = U * I"], features=["P", "Type"])
    new = pd.DataFrame({"U": [11, 10, 10], "I": [2.5, np.nan, 2], "Type": ["L", "L", "X"]})
    assert causes(rule, new) == ["P = 27.5 (U = 11, I = 2.5)", "P has no value (U = 10, I missing)", "Type unknown"]


def test_a_regression_names_the_reading_that_it_cannot_use():
    X = np.random.default_rng(0).normal(size=(50, 2))
    rule = algorithms.fit("least-squares", X, X.sum(axis=1))
    assert causes(rule, [[0, 0], [0, 99], [np.nan, 0]]) == ["", "x2 = 99", "x1 missing"]
