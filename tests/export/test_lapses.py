"""Rules that know gaps and overloads, and watch what they drop, do the same in every form."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

import algorithms
from algorithms import InputError, Reason
from algorithms.expressions.features import Feature, FeatureMap, Input
from algorithms.expressions.operations import OPERATIONS
from algorithms.expressions.tree import Call, Reading
from tests.export.rules import CLASSES, NAMES, lapsed, readings, rule_named, with_lapses
from tests.export.runners import RUNNERS, assert_agree, by_c, by_product, by_python, by_the_manual
from workbench.export.rulefile import decode, encode, stored

RULES = {
    "qda": lambda: rule_named("gaps and overloads"),
    "lda": lambda: rule_named("gaps with an understudy"),
    "one limit": lambda: rule_named("overloads on a line"),
    "naive": lambda: lapsed("naive", reject_cost=0.4),
    "checklist": lambda: lapsed("checklist", 2),
    "mixture": lambda: lapsed("mixture", components=2, starts=1),
    "fixed projection": lambda: lapsed("threshold", direction="fisher", cut="midpoint"),
    "ranked windows": lambda: lapsed("parzen", rows=80, kernel="exponential", distance="city-block", scaling="ranks"),
    "variable windows": lambda: lapsed("parzen", rows=80, kernel="quartic", window="variable", neighbours=5),
}


def ragged_rows(kept, count):
    """For the rule's inputs and its optional ones."""
    random = np.random.default_rng(4)
    rows = readings(random.normal(size=(count, 3)) * random.choice([1, 2, 4, 40], (count, 1)))
    rows = with_lapses(rows, random.choice(CLASSES, count), random)
    rows[:9] = np.where(np.tile(np.eye(3), (3, 1)), np.repeat([np.nan, np.inf, -np.inf], 3)[:, None], rows[:9])
    inputs = (*kept.rule.inputs, *kept.rule.optional_inputs)
    return np.ascontiguousarray(rows[:, [NAMES.index(each.name) for each in inputs]])


@pytest.mark.parametrize("name", RULES)
def test_every_form_agrees_on_rows_with_gaps_and_overloads(name, tmp_path):
    kept = stored(RULES[name]())
    rows = ragged_rows(kept, 10_000 if name in ("qda", "lda", "one limit") else 600)
    choices, reasons, _ = by_product(kept.rule, rows)
    assert {"", Reason.MISSING.text} <= set(reasons)
    assert (np.array(choices)[np.isinf(rows).any(axis=1)] >= 0).any()
    for runner in RUNNERS:
        some = rows[:600] if runner is by_the_manual else rows
        assert_agree(runner(kept, some, tmp_path), by_product(kept.rule, some))


@pytest.mark.parametrize("runner", [by_python, by_c])
def test_a_program_that_passes_only_the_features_is_still_right(runner, tmp_path):
    kept = stored(rule_named("overloads on a line"))
    rows = ragged_rows(kept, 300)
    short = np.ascontiguousarray(rows[:, :1])
    assert_agree(runner(kept, short, tmp_path), by_product(kept.rule, short))
    assert by_product(kept.rule, short)[1] != by_product(kept.rule, rows)[1]


# One undefined feature leaves a row undecided, and would hide the others.
BY_DOMAIN = [["sqrt", "ln", "log10"], ["asin", "acos"], ["divide", "power"], ["sin", "cos", "tan"]]
BY_DOMAIN.append([name for name in OPERATIONS if not any(name in names for names in BY_DOMAIN)])


@pytest.mark.parametrize("names", BY_DOMAIN, ids=lambda names: names[0])
@pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.__name__)
def test_every_operation_on_gaps_and_overloads(runner, names, tmp_path):
    """Each feature has its own shares of each side, so the posteriors show what became of it."""
    names = sorted({*names, "add"})  # so that both inputs are read
    random, n = np.random.default_rng(0), len(names)
    X, y = random.normal(size=(900, n)), np.arange(900) % 2
    X = np.where(random.random(X.shape) < 0.3, random.choice([np.nan, np.inf, -np.inf], X.shape), X + y[:, None])
    rule = algorithms.fit("naive", X, y, novelty=False)
    operands = (Reading("a"), Reading("b"))
    features = [Feature(name, formula=Call(name, operands[: OPERATIONS[name].operands])) for name in names]
    kept = stored(replace(rule, mapping=FeatureMap((Input("a"), Input("b")), tuple(features))))
    rows = np.array(list(itertools.product([np.nan, -np.inf, -2, -0.5, 0, 0.25, 3, np.inf], repeat=2)))
    expected = by_product(kept.rule, rows)
    assert np.isfinite(expected[2]).all(axis=1).sum() >= 24
    assert_agree(runner(kept, rows, tmp_path), expected)


def test_the_check_rows_cover_a_gap_an_overload_and_an_optional_input():
    checks = json.loads(encode(stored(rule_named("gaps and overloads"))))["checks"]
    assert {None, "under", "over"} <= {value for check in checks if not check["reason"] for value in check["values"]}
    file = json.loads(encode(stored(rule_named("overloads on a line"))))
    assert file["checks"][-1]["optional"] and file["checks"][-1]["reason"] == "novel"
    file["watch"] = []
    with pytest.raises(InputError, match="was changed"):
        decode(json.dumps(file).encode(), "rule.json")


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda lapses: lapses.pop("understudy"), "needs an understudy"),
        (lambda lapses: lapses["features"][0].update(feature=3), "no such feature"),
        (lambda lapses: lapses["features"][0]["gap"]["leads"].pop(), "one for each class"),
    ],
)
def test_damaged_lapses_are_refused(change, complaint):
    file = json.loads(encode(stored(rule_named("gaps with an understudy"))))
    change(file["lapses"])
    with pytest.raises(InputError, match=complaint):
        decode(json.dumps(file).encode(), "rule.json")


@pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.__name__)
def test_an_instruments_overload_code_is_over_range(runner, tmp_path):
    X, y = np.random.default_rng(0).normal(size=(300, 1)), np.where(np.arange(300) % 5, "PASS", "FAIL")
    X[y == "FAIL"] += 4
    X[::10] = np.inf
    kept = stored(algorithms.fit("lda", X, y))
    assert runner(kept, np.array([[9.9e37], [np.inf], [-9.9e37], [0]]), tmp_path)[0] == [0, 0, -1, 1]
