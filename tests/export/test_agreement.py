"""The reloaded rule, an evaluator written from the manual, the C and the Python all do what the product does."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import algorithms
from algorithms import Reason, Rule
from algorithms.expressions.features import Feature, FeatureMap, Input
from algorithms.expressions.operations import OPERATIONS
from algorithms.expressions.tree import Call, Constant, Reading
from algorithms.methods import METHODS
from tests.export.rules import VARIANTS, queries, rule_named, with_intervals
from tests.export.runners import RUNNERS, assert_agree, by_product
from workbench.export.rulefile import stored

each_runner = pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.__name__)


def check(runner, rule, rows, folder):
    kept = stored(rule)
    expected = by_product(kept.rule, rows)
    assert_agree(runner(kept, np.ascontiguousarray(rows), folder), expected)
    return expected


@each_runner
@pytest.mark.parametrize("method", METHODS)
def test_every_method_on_ten_thousand_rows(method, runner, tmp_path):
    rule = rule_named(method)
    choices, reasons, _ = check(runner, rule, queries(rule, 10_000), tmp_path)
    assert {"", Reason.MISSING.text, "" if method in ("spec", "screen", "pat") else Reason.NOVEL.text} <= set(reasons)
    assert not isinstance(rule, Rule) or {0, 1} <= set(choices)


@each_runner
@pytest.mark.parametrize("variant", VARIANTS)
def test_every_variant_of_form(variant, runner, tmp_path):
    rule = rule_named(variant)
    check(runner, rule, queries(rule, 600), tmp_path)


def test_the_variants_give_every_reason():
    rules = [rule_named(variant).narrowed() for variant in VARIANTS]
    assert {reason for rule in rules for reason in rule.decide(queries(rule, 600)).reasons} == set(Reason)


def test_the_variants_have_the_shapes_that_they_are_named_for():
    assert len(rule_named("two limits").scorer.model.intervals.limits) == 2
    assert max(rule_named("full mixture").fitted.model.counts) == 2
    assert max(rule_named("diagonal mixture").fitted.model.counts) == 2
    assert max(rule_named("warped mixtures").fitted.model.inner.counts) == 2
    assert len(rule_named("screen of clusters").oddness.shape.normals) == 2
    assert any(rule_named("screen of skew").oddness.shape.warps)
    assert rule_named("limits for each lot").oddness.shape.name == "lots"
    assert rule_named("quartic").fitted.model.neighbours > 0
    assert rule_named("epanechnikov").fitted.model.factor.ndim == 2


@each_runner
@pytest.mark.parametrize(("costs", "on_limit"), [({"FAIL": 5}, 0), ({}, -1)])
def test_a_row_on_a_limit_goes_to_the_costlier_class_or_is_a_tie(runner, costs, on_limit, tmp_path):
    rule = with_intervals((2.397e9, 2.403e9), (0, 1, 0), costs=costs)
    rows = np.array([[2.397e9 - 1], [2.397e9], [2.397e9 + 1], [np.nextafter(2.403e9, 0)], [2.403e9 + 1]])
    assert check(runner, rule, rows, tmp_path)[0] == [0, on_limit, 1, on_limit, 0]


@each_runner
def test_a_wide_rule_with_a_diagonal_guard(runner, tmp_path):
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = rng.normal(size=(400, 70)) + 0.2 * y[:, None]
    rule = algorithms.fit("qda", X, y)
    assert rule.fitted.guard.normals.is_diagonal
    check(runner, rule, rng.normal(size=(40, 70)) * rng.choice([1, 3], (40, 1)), tmp_path)


@each_runner
@pytest.mark.parametrize("method", ["threshold", "lda", "qda", "parzen", "least-squares"])
def test_a_huge_offset_loses_no_digits(method, runner, tmp_path):
    X, y = 1e9 + np.array([1.0, 2, 3, 7, 8, 9]), np.array([0, 0, 0, 1, 1, 1])
    check(runner, algorithms.fit(method, X, y), 1e9 + np.linspace(0, 10, 101)[:, None], tmp_path)


@each_runner
def test_every_operation_inside_and_outside_its_domain(runner, tmp_path):
    """The input `pick` leaves one operation its operands, and gives the others harmless ones."""
    a, b, pick = map(Reading, ["a", "b", "pick"])

    def call(name, *operands):
        return Call(name, tuple(Constant(float(x)) if isinstance(x, int | float) else x for x in operands))

    features = []
    for k, (name, operation) in enumerate(OPERATIONS.items()):
        on = call("max", call("subtract", 1, call("abs", call("subtract", pick, k))), 0)
        operands = [call("add", call("multiply", on, call("subtract", x, 0.5)), 0.5) for x in (a, b)]
        features.append(Feature(name, formula=call(name, *operands[: operation.operands])))
    X = np.random.default_rng(0).normal(size=(60, len(features)))
    rule = algorithms.fit("least-squares", X, X.sum(axis=1), novelty=False, target="sum")
    rule = replace(rule, mapping=FeatureMap((Input("pick"), Input("a"), Input("b")), tuple(features)))
    grid = [-2, -0.5, 0, 0.25, 1, 3]
    rows = np.array(list(itertools.product(range(len(features)), grid, grid)))
    assert {"", Reason.MISSING.text} == set(check(runner, rule, rows, tmp_path)[1])
