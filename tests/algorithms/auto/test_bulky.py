"""`auto`'s trees, network and averages: each wins where it should, and only there."""

import numpy as np
import pandas as pd
import pytest

import algorithms
from algorithms.auto.search import PINNED
from algorithms.compare import RUNGS
from algorithms.models.average import Average
from algorithms.models.radial import RadialNetwork
from algorithms.models.trees import Trees
from workbench.export import rulefile


def codes(rows, seed):
    """Five classes that follow codes and counts, in steps."""
    random = np.random.default_rng(seed)
    X = np.c_[random.integers(0, 12, (rows, 2)), random.poisson(3, (rows, 6))].astype(float)
    return X, np.where(X[:, 2] > 5, 4, X[:, 0] % 2 + 2 * (X[:, 1] % 3 == 0)).astype(int)


def ripples(rows, seed):
    X = np.random.default_rng(seed).uniform(-1, 1, (rows, 6))
    return X, np.sin(3 * (X[:, 0] + X[:, 1] - X[:, 2])) + X[:, 3] > 0


def test_trees_follow_codes_and_counts_and_drop_the_noise():
    rule = algorithms.fit("auto", *codes(600, 0))
    X, y = codes(1000, 1)
    assert (rule.predict(X) != y).mean() < 0.02
    assert rule.summary.startswith("Chose a sum of shallow trees on x1, x2 and x3: ")


def test_a_network_follows_ripples_across_the_axes():
    rule = algorithms.fit("auto", *ripples(700, 0))
    X, y = ripples(1000, 1)
    assert "a radial basis network" in rule.summary
    assert (rule.predict(X) != y).mean() < 0.13


@pytest.mark.parametrize("seed", range(3))
def test_a_straight_boundary_is_not_given_up_for_a_bulky_rule(seed):
    random = np.random.default_rng(seed)
    y = random.integers(2, size=400)
    assert algorithms.fit("auto", random.normal(size=(400, 4)) + 0.8 * y[:, None], y).fitted.model.size < 60


@pytest.mark.parametrize(("kind", "form"), [("trees", Trees), ("kernel", RadialNetwork), ("average", Average)])
def test_each_kind_takes_text_gaps_and_overloads_into_its_rule_file(kind, form):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(400, 3)), columns=["a", "b", "c"])
    table["supplier"] = random.choice(["P", "Q", "R"], 400)
    y = table.a + table.b + 2 * (table.supplier == "Q") > 1
    table.loc[table.a > 1.5, "a"] = np.inf
    table.loc[::9, "b"] = np.nan
    rule = algorithms.fit("auto", table[:300], y[:300], rules=kind)
    assert isinstance(rule.fitted.model, form)
    assert (rule.predict(table[300:]) == y[300:]).mean() > 0.8
    reopened = rulefile.decode(rulefile.encode(rulefile.stored(rule)), "rule.json").rule
    assert reopened.predict(table).tolist() == rule.predict(table).tolist()


@pytest.mark.parametrize("kind", ["trees", "kernel", "average"])
def test_units_and_the_order_of_classes_or_columns_change_no_posterior(kind):
    (X, y), fresh, scales = codes(150, 0), codes(100, 1)[0], np.geomspace(1e-12, 1e9, 8) * np.resize([1, -1, -1], 8)
    plain = algorithms.fit("auto", X, y, rules=kind).decide(fresh).posteriors
    X, fresh = (((own + 3) * scales)[:, ::-1] for own in (X, fresh))
    other = algorithms.fit("auto", X, 4 - y, rules=kind).decide(fresh).posteriors
    assert other[::-1] == pytest.approx(plain, abs=1e-4)


def test_a_kind_that_the_rows_do_not_support_gives_a_plainer_rule_and_says_so():
    y = np.arange(100) % 2
    rule = algorithms.fit("auto", np.random.default_rng(0).normal(size=(100, 2)) + y[:, None], y, rules="clusters")
    assert "These rows do not support a mixture of clusters, so a plainer rule was chosen." in rule.notes
    assert set(RUNGS) == {*PINNED, "any"}
