import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import algorithms
from algorithms import Feature
from algorithms.methods import METHODS
from algorithms.models.warps import Asinh, Warped
from tests.export.rules import VARIANTS, fitted, rule_named, twins, with_intervals, with_model
from workbench.export.words import rule_in_words

S, AB = np.array([1.0, 2, 3, 7, 8, 9]), list("AAABBB")


def as_python(formula):
    """A formula without units, for `eval`."""
    return formula.replace("−", "-").replace("×", "*").replace("²", "**2").replace("·", "*").replace("ln", "log")


@pytest.mark.parametrize(
    ("limits", "winners", "sentence"),
    [
        ((2.395e9, 2.405e9), (0, 1, 0), "PASS when 2.395 GHz < f_res < 2.405 GHz, otherwise FAIL"),
        ((2.405e9,), (1, 0), "PASS when f_res < 2.405 GHz, otherwise FAIL"),
        ((2.395e9,), (0, 1), "PASS when f_res > 2.395 GHz, otherwise FAIL"),
        ((2.395123e9,), (0, 1), "PASS when f_res > 2.395123 GHz, otherwise FAIL"),
        ((2.39512345678e9,), (0, 1), "PASS when f_res > 2.3951 GHz, otherwise FAIL"),
        ((2.4e9 + 1.25, 2.4e9 + 750.25), (0, 1, 0), "PASS when 2.4 GHz < f_res < 2.40000075 GHz, otherwise FAIL"),
        ((), (1,), "Always PASS"),
        ((2.39e9, 2.4e9), (0, 1, 1), "PASS when f_res > 2.39 GHz, otherwise FAIL"),
        ((2.4e9, 2.4e9), (1, 0, 1), "Always PASS"),
        ((2.39e9, 2.4e9), (0, None, 1), "FAIL when f_res < 2.39 GHz, PASS when f_res > 2.4 GHz, otherwise no decision"),
        (
            (2.39e9, 2.4e9, 2.41e9),
            (0, 1, 2, 0),
            "PASS when 2.39 GHz < f_res < 2.4 GHz, REWORK when 2.4 GHz < f_res < 2.41 GHz, otherwise FAIL",
        ),
        (
            (2.39e9, 2.4e9, 2.41e9),
            (0, 1, 0, 1),
            "PASS when 2.39 GHz < f_res < 2.4 GHz or f_res > 2.41 GHz, otherwise FAIL",
        ),
        (tuple(2.39e9 + 1e6 * i for i in range(11)), (0, 1) * 6, "FAIL or PASS, by 11 limits on f_res"),
    ],
)
def test_limits(limits, winners, sentence):
    assert rule_in_words(with_intervals(limits, winners)) == sentence


@pytest.mark.parametrize("method", ["threshold", "qda", "naive"])
def test_the_two_roots_of_the_hard_case(method):
    rule = algorithms.fit(method, [-1, 1, 0, 4], list("AABB"))
    assert rule_in_words(rule) == "A when −3.01 < x1 < 1.67, otherwise B"


@pytest.mark.parametrize("method", ["threshold", "lda", "nearest-mean", "qda"])
@pytest.mark.parametrize(
    ("values", "unit", "limit"),
    [(S * 1e-12, "F", "5 pF"), (S + 1e9, "Hz", "1.000000005 GHz"), (S - 5, "V", "0 V"), (S * 1e3, "°C", "5000 °C")],
)
def test_any_rule_of_one_feature_reads_as_limits_with_enough_digits(method, values, unit, limit):
    rule = algorithms.fit(method, values, AB, features=[Feature("x", unit)])
    assert rule_in_words(rule) == f"A when x < {limit}, otherwise B"


def test_a_falling_linear_rule_keeps_its_sense():
    assert rule_in_words(algorithms.fit("lda", -S, AB)) == "B when x1 < −5, otherwise A"


def test_limits_on_a_logarithm_are_in_the_features_unit():
    current = np.array([0.5, 1, 2, 50, 100, 200]) * 1e-9
    rule = algorithms.fit("threshold", current, AB, features=[Feature("I", "A", True)], cut="midpoint", novelty=False)
    assert rule_in_words(rule) == "A when I < 10 nA, otherwise B"


def test_limits_behind_a_warp_are_mapped_back():
    warp = Asinh(1.0, 2.0)
    values = warp.invert(S / 5)
    rule = with_model(algorithms.fit("qda", values, AB), Warped((warp,), algorithms.fit("lda", S / 5, AB).fitted.model))
    assert rule_in_words(rule) == f"A when x1 < {1 + 2 * math.sinh(1):.3}, otherwise B"


def test_a_root_beyond_the_guard_is_mentioned_only_without_the_guard():
    values = [1, 2, 3, 6.999, 8, 9.001]
    assert rule_in_words(algorithms.fit("threshold", values, AB)) == "A when x1 < 5, otherwise B"
    assert rule_in_words(algorithms.fit("threshold", values, AB, novelty=False)).startswith("A when −5998 < x1 < 5,")
    assert rule_in_words(with_intervals((1e9, 2.405e9), (0, 1, 0))) == "PASS when f_res < 2.405 GHz, otherwise FAIL"
    assert rule_in_words(with_intervals((1e9, 9e9), (0, 1, 0))) == "Always PASS"


def test_a_class_that_costs_nothing_is_never_decided():
    assert rule_in_words(fitted("lda", 2, costs={"FAIL": 0})) == "Always PASS"


def test_what_becomes_of_undecided_rows_is_said():
    assert rule_in_words(with_intervals((), (1,), reject_cost=0.1)) == "Always PASS; no decision when too doubtful"
    assert rule_in_words(with_intervals((), (1,), undecided="FAIL")) == "Always PASS; FAIL when a row cannot be judged"
    assert rule_in_words(with_intervals((), (None,))) == "Never a decision: the classes tie"


@pytest.mark.parametrize(("method", "options"), [("lda", {}), ("threshold", {"direction": "fisher"})])
@given(seed=st.integers(0, 10**6))
def test_a_reader_who_follows_the_formula_gets_the_rules_decisions(method, options, seed):
    rng = np.random.default_rng(seed)
    y = np.resize(["A", "A", "B"], 300)
    X = (rng.normal(size=(300, 3)) + (y == "B")[:, None]) @ rng.normal(size=(3, 3))
    X = (X + rng.normal(0, 1e4, 3) * rng.integers(2, size=3)) * 10.0 ** rng.integers(-12, 9, 3)
    X[:, 2] = np.exp((X[:, 2] - X[:, 2].mean()) / X[:, 2].std())
    features = [Feature("a"), Feature("b"), Feature("c", logarithm=True)]
    rule = algorithms.fit(method, X, y, features=features, costs={"B": 3}, **options)
    first, condition, rest, score = re.fullmatch(
        r"(\w) when (.*), otherwise (\w), where score = (.*)", rule_in_words(rule)
    ).groups()
    scores = eval(as_python(score), {"log": np.log, **dict(zip("abc", X.T, strict=True))})
    followed = [first if eval(as_python(condition), {"score": value}) else rest for value in scores]
    assert (followed == rule.predict(X)).mean() > 0.98


def test_a_regression_reads_as_its_formula():
    T = np.linspace(-20, 80, 30)
    names = {"features": [Feature("T", "°C")], "target": Feature("R", "Ohm")}
    rule = algorithms.fit("least-squares", T, 100 + 0.39 * T - 0.0058 * T * T, degree=3, **names)
    assert rule_in_words(rule) == "R = 100 Ohm + 0.39 Ohm/°C × T − 0.0058 Ohm/°C² × T²"
    assert rule_in_words(algorithms.fit("least-squares", T, -2 * T, intercept=False, **names)) == "R = −2 Ohm/°C × T"
    prefixed = {"features": [Feature("C", "F")], "target": Feature("f", "Hz")}
    tuned = algorithms.fit("least-squares", S * 1e-12, 2.4e9 - 3e6 * S, **prefixed)
    assert rule_in_words(tuned) == "f = 2.4 GHz − 3 MHz/pF × C"
    assert rule_in_words(rule_named("cubic")) == "Gain from C_par, f_res and I_leak, by a polynomial of degree 3"


@pytest.mark.parametrize("offset", [0, 1e3, 1e6])
def test_a_regressions_formula_has_the_digits_that_an_offset_needs(offset):
    x = np.linspace(0, 1, 20)
    rule = algorithms.fit("least-squares", x + offset, math.pi * x + 0.01 * np.sin(40 * x))
    formula = as_python(rule_in_words(rule).removeprefix("y = "))
    np.testing.assert_allclose(eval(formula, {"x1": x + offset}), rule.predict(x + offset), atol=2e-3)


def test_other_rules_are_described():
    start = "FAIL, PASS or REWORK from C_par, f_res and I_leak, by "
    assert rule_in_words(rule_named("parzen")) == start + "nearness to 60 stored rows"
    assert rule_in_words(rule_named("full mixture")) == start + "6 clusters of typical rows"
    assert rule_in_words(twins()).endswith("own centre and spread (curved boundaries)")


@pytest.mark.parametrize("name", [*METHODS, *VARIANTS])
def test_every_rule_gets_a_short_sentence(name):
    assert re.fullmatch(r"(?!.*\b(nan|inf|None)\b).{10,260}", rule_in_words(rule_named(name)))


def test_a_limit_between_tight_clusters_of_wide_classes_has_their_digits():
    x = 1550.237 + np.repeat([-6, -0.02, 0.02, 6], 100) + np.random.default_rng(0).normal(0, 0.004, 400)
    rule = algorithms.fit("mixture", x, np.repeat(["A", "B"], 200), components=2)
    assert any(abs(float(limit) - 1550.237) < 0.003 for limit in re.findall(r"\d+\.\d+", rule_in_words(rule)))


def test_a_limit_beside_a_tight_class_has_its_digits_however_wide_the_other():
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(1550.2372, 0.001, 200), rng.normal(1550, 100, 200)]
    rule = algorithms.fit("threshold", x, np.repeat(["A", "B"], 200))
    printed = [float(limit) for limit in re.findall(r"\d+\.?\d+", rule_in_words(rule))]
    np.testing.assert_allclose(printed, rule.scorer.model.intervals.limits, rtol=0, atol=1e-4)
