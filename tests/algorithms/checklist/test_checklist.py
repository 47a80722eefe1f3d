"""The checklist finds the laws of made-up processes, and nothing in noise."""

import functools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import algorithms
from algorithms import InputError, Reason
from algorithms.checklist.lines import lines_of, written
from algorithms.checklist.settling import roundest
from algorithms.expressions.features import Feature
from algorithms.expressions.tree import Call
from algorithms.models.checklist import Checklist
from tests.algorithms.checklist.processes import bridge, cost, drawn, hydraulics, regulators, resistors, steps

COSTS = {"FAIL": 20}


@functools.cache
def rule_for(process, method="checklist"):
    X, y, _ = drawn(process, 3000)
    return algorithms.fit(method, X, y, costs=COSTS)


def formulas(rule):
    return {feature.name for feature in rule.model_features if isinstance(feature.formula, Call)}


def text_of(rule):
    model, columns = rule.fitted.model, [each.name for each in rule.mapping.features]
    return written(lines_of(model, rule.model_features), model.otherwise, rule.class_names, columns)


@pytest.mark.parametrize(
    ("method", "process", "lines", "wanted"),
    [
        ("checklist", hydraulics, 3, {"p × Q", "T_out − T_in"}),
        ("checklist", bridge, 1, {"m11 − 2.5 × m4"}),
        ("checklist", steps, 5, set()),
        ("auto", hydraulics, 3, {"p × Q", "T_out − T_in"}),
        ("auto", resistors, 2, {"U / I"}),
        ("auto", regulators, 6, set()),
    ],
)
def test_it_finds_the_laws(method, process, lines, wanted):
    rule = rule_for(process, method)
    assert (len(rule.fitted.model.checks), formulas(rule)) == (lines, wanted), text_of(rule)
    X, y, by_the_laws = drawn(process, 20_000, seed=1)
    assert cost(rule.predict(X), y) < cost(by_the_laws, y) + 0.04 * cost(np.full(len(y), "PASS"), y)


@pytest.mark.parametrize("seed", range(4))
def test_noise_and_a_plain_limit_yield_no_formula(seed):
    rng = np.random.default_rng(seed)
    X = rng.lognormal(0, 0.4, (600, 7))
    y = rng.random(600) < (0.3 if seed % 2 else 0.02 + 0.8 * (X[:, 2] > 1.7))
    rule = algorithms.fit("checklist", X, y)
    assert not formulas(rule) and len(rule.fitted.model.checks) == 1


def test_a_pair_is_found_among_many_measurements_that_say_nothing_alone():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(800, 150)), rng.random(800) < 0.08
    X[:, 97] = X[:, 13] + rng.normal(0, 0.02, 800) + 0.2 * y
    assert formulas(algorithms.fit("checklist", X, y)) in ({"x98 − x14"}, {"x14 − x98"})


def test_a_drift_that_meets_spells_of_faults_gets_no_line():
    rng = np.random.default_rng(3)
    batch = np.arange(3000) // 100
    y = rng.random(3000) < rng.choice([0.01, 0.3], 30, p=[0.8, 0.2])[batch]
    X = np.column_stack([rng.normal(size=3000) + 2.5 * y, *(rng.normal(size=(3, 30))[:, batch])])
    rule = algorithms.fit("checklist", X + rng.normal(0, 0.1, X.shape), y, costs={True: 10}, groups=batch)
    assert [each.name for each in rule.used_inputs] == ["x1"]


def test_a_limit_lies_midway_in_the_gap_on_a_round_number():
    x = np.r_[np.linspace(4, 4.83, 60), np.linspace(5.21, 6, 20)]
    assert text_of(algorithms.fit("checklist", x, np.where(x > 5, "FAIL", "PASS"))) == "FAIL if x1 > 5; otherwise PASS"


def test_one_stray_fault_does_not_move_a_clean_limit():
    x = np.r_[np.linspace(4, 4.8, 200), np.linspace(5.2, 6, 20)]
    y = np.where((x > 5) | (x == x[190]), "FAIL", "PASS")
    assert text_of(algorithms.fit("checklist", x, y, costs=COSTS)) == "FAIL if x1 > 5; otherwise PASS"


def test_no_other_limit_costs_less():
    rng = np.random.default_rng(0)
    y = rng.random(1000) < 0.1
    x = rng.normal(size=1000) + 2 * y
    for miss in (1, 5, 30):
        failed = algorithms.fit("checklist", x, y, costs={True: miss}, novelty=False).predict(x).astype(bool)
        least = min(miss * (y & (x <= limit)).sum() + (~y & (x > limit)).sum() for limit in x)
        assert miss * (y & ~failed).sum() + (~y & failed).sum() == least


@given(st.floats(-1e9, 1e9), st.floats(1e-6, 10), st.integers(-15, 12))
def test_the_roundest_number_lies_in_its_range(start, width, power):
    low, high = start * 10.0**power, (start + width) * 10.0**power
    assert low <= roundest(low, high) <= high


def test_the_roundest_number_has_the_fewest_digits():
    ranges = [(3487, 3506), (8.625, 8.675), (-0.2, 0.1), (4.41e-9, 4.62e-9), (-1382, -1379)]
    assert [roundest(*each) for each in ranges] == [3500, 8.65, 0, 4.5e-9, -1380]


def test_units_and_the_names_of_classes_change_no_decision():
    X, y, _ = drawn(hydraulics, 3000)
    other = X * [1e5, 1 / 60e3, 1e-3, 1e-3, 3600, -7]
    rule = algorithms.fit("checklist", other, np.where(y == "FAIL", "z", "a"), costs={"z": 20})
    assert list(rule.predict(other) == "z") == list(rule_for(hydraulics).predict(X) == "FAIL")


def test_each_class_gets_its_lines_and_posteriors():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(1, 2, (1500, 3)), columns=["U", "I", "T"])
    y = np.select([X["T"] > 1.9, X.U * X.I > 3.2, X.U < 1.1], ["hot", "overload", "weak"], "good")
    rule = algorithms.fit("checklist", X, y)
    assert (rule.predict(X) == y).mean() > 0.995 and formulas(rule) == {"U × I"}
    assert (np.array(rule.classes)[rule.predict_proba(X).argmax(axis=1)] == rule.predict(X)).all()


def test_a_tester_that_stops_at_the_first_failure_gives_a_limit_on_every_step():
    X, y, _ = drawn(steps, 1500, unexplained=0)
    stopped = X.mask((1.45 + np.arange(5) < X).cumsum(axis=1).shift(axis=1) > 0)
    fresh, truth, _ = drawn(steps, 3000, seed=1, unexplained=0)
    for method in ("checklist", "auto"):
        rule = algorithms.fit(method, stopped, y, costs={"FAIL": 50})
        assert sorted(feature.name for feature in rule.model_features) == list(X), text_of(rule)
        assert (rule.predict(stopped) == y).all() and (rule.predict(fresh) == truth).mean() > 0.995


def test_gaps_and_overloads():
    rule = rule_for(hydraulics)
    good = {"p": 120, "Q": 30, "T_in": 40, "T_out": 52, "hours": 500, "noise": 0}
    changes = [{"hours": np.inf}, {"hours": 999, "p": np.nan}, {"T_in": np.nan}, {"T_in": np.nan, "Q": 15}]
    rows = pd.DataFrame([good | change for change in changes])
    assert list(rule.predict(rows)) == ["FAIL", "FAIL", "PASS", None]
    assert rule.decide(rows).reasons[-1] == Reason.MISSING


def test_open_circuits_alone_give_a_limit_beyond_the_readings():
    rng = np.random.default_rng(0)
    X, y = rng.normal(50, 1, (400, 2)), np.arange(400) % 20 == 0
    X[y, 1] = np.inf
    (check,) = (rule := algorithms.fit("checklist", X, y)).fitted.model.checks
    assert (rule.predict(X) == y).all() and X[~y, 1].max() < check.limit.high < 70


def test_a_part_that_was_measured_many_times_proves_no_more_than_one():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 3))
    parts = np.r_[np.arange(500), np.full(30, 7)]
    y = (X[:, 0] > 1.5) | (np.arange(500) == 7)
    rule = algorithms.fit("checklist", X[parts] + rng.normal(0, 1e-3, (530, 3)), y[parts], parts=parts)
    assert len(rule.fitted.model.checks) == 1


def test_auto_gives_a_formula_to_a_boundary_where_classes_overlap():
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.3
    current, others = rng.lognormal(0, 1, 2000), rng.normal(size=(3, 2000)) + y
    X = np.column_stack([current * (10 + rng.normal(size=2000) + 1.8 * y), current, *others])
    rule = algorithms.fit("auto", X, y)
    assert not isinstance(rule.fitted.model, Checklist) and formulas(rule) == {"x1 / x2"}


def test_auto_takes_measurements_from_their_variants_levels_where_classes_overlap():
    def draw(seed):
        rng = np.random.default_rng(seed)
        y, variant = rng.random(2000) < 0.3, rng.integers(4, size=2000)
        X = (rng.normal(size=(2000, 3)) + 1.5 * y[:, None] + 20) * 3.0 ** variant[:, None]
        return pd.DataFrame(X, columns=list("abc")).assign(kind=np.array(list("wxyz"))[variant]), y

    rule, (X, y) = algorithms.fit("auto", *draw(0)), draw(1)
    assert (rule.predict(X) != y).mean() < 0.1  # the Bayes rule has 8.6%
    assert "a for its kind" in rule.summary


@pytest.mark.parametrize("process", [hydraulics, bridge, resistors])
def test_written_lines_give_the_same_rule(process):
    X, y, _ = drawn(process, 3000)
    rule = rule_for(process, "auto" if process is resistors else "checklist")
    again = algorithms.fit("checklist", X, y, costs=COSTS, lines=text_of(rule))
    assert again.fitted.model.checks == rule.fitted.model.checks and again.model_features == rule.model_features


def test_lines_may_hold_any_names_and_logarithms():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a; b": rng.uniform(1, 3, 50), 'U "if" -': rng.uniform(1, 3, 50), "is": ["not x", "y"] * 25})
    lines = 'no good if "a; b" < 1.5 or > 2.5 and is is not "not x"; no good if ln("a; b") + 2 * U "if" - > 6'
    features = [Feature("a; b", logarithm=True), *X.columns[1:]]
    y, (a, u) = np.resize(["no good", "ok", "ok"], 50), X.to_numpy()[:, :2].T.astype(float)
    for _ in range(2):
        rule = algorithms.fit("checklist", X, y, features=features, lines=lines, novelty=False)
        assert list(rule.predict(X) != "ok") == list(((abs(a - 2) > 0.5) & (X["is"] == "y")) | (np.log(a) + 2 * u > 6))
        lines = text_of(rule)


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        ("BAD if U > 1", "needs a class at “BAD"),
        ("FAIL if V > 1", "needs a feature at “V > 1”. There are U, I"),
        ("FAIL if U > ", "needs a number at its end"),
        ("FAIL if U < 5 or > 2", "lower one below the upper"),
        ("FAIL if U > 1e999", "must be finite"),
        ("FAIL if U / supplier > 1", "holds text"),
        ("FAIL if supplier is west", "needs a category"),
        ("FAIL if U > 1 and I > 1 and T > 1", "needs a semicolon"),
        ("otherwise PASS", "needs a line"),
    ],
)
def test_wrong_lines_get_a_message(lines, complaint):
    with pytest.raises(InputError, match=complaint):
        algorithms.fit("checklist", *drawn(resistors, 200)[:2], lines=lines)


def test_a_limit_that_differs_by_variant_gets_a_line_for_each():
    rng = np.random.default_rng(3)
    table = pd.DataFrame(
        {"grade": rng.choice(["weak", "strong"], 12_000, p=[0.7, 0.3]), "load": rng.normal(50, 10, 12_000)}
    )
    y = np.where(table["load"] > np.where(table["grade"] == "weak", 72, 75), "FAIL", "PASS")
    rule = algorithms.fit("checklist", table, y)
    assert len(rule.fitted.model.checks) == 2 and (rule.predict(table) == y).all()
