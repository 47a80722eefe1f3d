"""The stand generator against the recorded stand files."""

import numpy as np
import pandas as pd
import pytest

import algorithms
from algorithms.policy import Policy
from algorithms.synthetic import GENERATORS

TRUTH = GENERATORS["stand"].truth()
NAMES = [feature.name for feature in TRUTH.features]
POLICY = Policy(TRUTH.priors, np.array([[0, 50.0], [1, 0]]))


def structure(X, faulty, batches):
    table, good = pd.DataFrame(X), pd.DataFrame(X[~faulty]).groupby(batches[~faulty])
    standard = (table - table[~faulty].mean()) / table[~faulty].std()
    return {
        "level": table[~faulty].mean(),
        "within batches": good.std().mean(),
        "between batches": good.mean().std(),
        "distance of faults": standard[faulty].abs().mean(),
        "scatter of fault rates": pd.Series(faulty).groupby(batches).mean().std(),
    }


def test_it_has_the_structure_of_the_recorded_files(shared):
    path = shared / "stand/next-month.csv"
    table = pd.read_csv(path, sep=";", decimal=",", encoding="cp1252", skiprows=[0, 1, 2, 3, 5])
    X, faulty = table[NAMES].to_numpy(), (table["Result"] == "FAIL").to_numpy()
    drawn, y, batches = TRUTH.draw(200_000)
    recorded, generated = structure(X, faulty, table["Batch"].to_numpy()), structure(drawn, y == 0, batches)
    for name, tolerance in zip(recorded, (0.03, 0.03, 0.15, 0.25, 0.2), strict=True):
        np.testing.assert_allclose(generated[name], recorded[name], rtol=tolerance, err_msg=name)
    passed = POLICY.weights @ (np.exp(TRUTH.log_densities(X.T)) * [[1], [-1]]) < 0
    assert 1000 * np.mean(50 * (faulty & passed) + (~faulty & ~passed)) == pytest.approx(79, abs=3)


@pytest.mark.parametrize(("method", "features", "cost"), [("lda", 10, 227), ("qda", 10, 212), ("qda", 3, 105)])
def test_rules_cost_what_they_do_on_the_recorded_files(method, features, cost):
    control, excess = TRUTH.control(10_000), []
    for seed in range(12):
        X, y, _ = TRUTH.draw(5000, seed)
        rule = algorithms.fit(method, X[:, :features], y, costs={0: 50}, undecided=0)
        excess.append(control.excess_risk(rule.decide(control.points[:features].T).choices, POLICY).value)
    assert 1000 * (TRUTH.bayes_risk(POLICY).value + np.mean(excess)) == pytest.approx(cost, rel=0.15)


def test_skew_lengthens_the_leakages_tail_and_keeps_the_bayes_risk():
    skewed = GENERATORS["stand"].truth({"skewed": True})
    leakage = pd.Series(skewed.draw(20_000).X[:, NAMES.index("I_leak")])
    assert leakage.min() > 0
    assert leakage.skew() > 2
    assert skewed.bayes_risk(POLICY) == pytest.approx(TRUTH.bayes_risk(POLICY))


def test_faults_of_no_size_leave_only_a_constant_decision():
    assert GENERATORS["stand"].truth({"fault_size": 0}).bayes_risk(POLICY).value == pytest.approx(0.98)
