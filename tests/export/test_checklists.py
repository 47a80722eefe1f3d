"""A checklist with formulas and categories is the same rule in words, in its file and in generated code."""

import functools
import json

import numpy as np
import pytest

import algorithms
from algorithms import InputError, Reason
from algorithms.expressions.features import Feature
from tests.algorithms.checklist.processes import drawn, resistors
from tests.export.runners import RUNNERS, assert_agree, by_product
from workbench.export.rulefile import decode, encode, stored
from workbench.export.words import rule_in_words

FEATURES = [Feature("U", "V"), Feature("I", "A"), Feature("leak", "A", logarithm=True), "supplier", Feature("T", "°C")]
LINES = "FAIL if U / I < 442 or > 498; FAIL if leak > 4.5e-9 and supplier is south; FAIL if T > 25 and U < 1"


@functools.cache
def kept():
    return stored(algorithms.fit("checklist", *drawn(resistors, 1000)[:2], features=FEATURES, lines=LINES))


def test_the_sentence_has_every_line_in_the_files_units():
    assert rule_in_words(kept().rule) == (
        "FAIL if U / I < 442 or > 498 V/A, or if leak > 4.5 nA when supplier is south, "
        "or if T > 25 °C and U < 1 V, otherwise PASS"
    )


@pytest.mark.parametrize("runner", RUNNERS, ids=lambda runner: runner.__name__)
def test_ten_thousand_rows_with_gaps_overloads_and_categories(runner, tmp_path):
    rule, rng = kept().rule, np.random.default_rng(0)
    rows = rule.matrix(drawn(resistors, 10_000, seed=1)[0]).copy()
    text = [each.name for each in rule.inputs].index("supplier")
    lapses = rng.choice([np.nan, np.inf, -np.inf, 0, 1e3], rows.shape)
    lapses[:, text] = rng.choice([np.nan, -1], len(rows))
    rows = np.ascontiguousarray(np.where(rng.random(rows.shape) < 0.05, lapses, rows))
    choices, reasons, _ = expected = by_product(rule, rows)
    assert {"", Reason.MISSING.text, Reason.NOVEL.text, Reason.UNSEEN.text} <= set(reasons)
    assert {0, 1} <= set(np.array(choices)[np.isnan(rows).any(axis=1)])
    assert_agree(runner(kept(), rows, tmp_path), expected)


@pytest.mark.parametrize(
    ("limit", "complaint"),
    [
        ({"feature": 9, "above": 1}, "no feature"),
        ({"feature": 0}, "or both"),
        ({"feature": 0, "below": 2, "above": 1}, "lies above"),
    ],
)
def test_a_damaged_limit_is_refused(limit, complaint):
    file = json.loads(encode(kept()))
    file["model"]["lines"][0]["limit"] = limit
    with pytest.raises(InputError, match=complaint):
        decode(json.dumps(file).encode(), "rule.json")
