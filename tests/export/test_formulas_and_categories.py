import re

import numpy as np
import pandas as pd
import pytest

import algorithms
from algorithms import Feature, Reason
from algorithms.assess.validation import judged_on
from algorithms.sampling.sample import Sample
from tests.export.runners import RUNNERS, assert_agree, by_product, compiled, python_module, write_code
from tests.variants import motors
from workbench.export.rulefile import decode, encode, stored
from workbench.export.words import rule_in_words

FEATURES = [Feature("U", "V"), Feature("Drop", "mV"), Feature("I", "A"), "Variant", "Supplier"]
FORMULAS = [
    "R = (U - Drop) / I",
    "Odd = ln(sqrt(abs(U)) * exp(-I) * max(U, 2)^1.5 * atan2(Drop, U) / (2 + cos(I)²))",
]


def line(rows, seed):
    random = np.random.default_rng(seed)
    variant = random.choice(["A", "b 2", "Ü*/"], rows)
    table = pd.DataFrame(
        {
            "U": random.normal(5, 0.2, rows) + (variant == "A"),
            "Drop": random.normal(300, 30, rows),
            "I": random.normal(2, 0.1, rows),
            "Variant": variant,
            "Supplier": random.choice(["North", "South", None], rows),
        }
    )
    excess = (table.U - (variant == "A") - table.Drop / 1000) / table.I + 0.1 * table.Supplier.isna()
    return table, excess + random.normal(0, 0.03, rows)


def fitted(method):
    table, excess = line(1500, 0)
    y = excess if method == "least-squares" else np.where(excess > 2.5, "FAIL", "PASS")
    return algorithms.fit(method, table, y, features=FEATURES, derive=FORMULAS)


@pytest.mark.parametrize("method", ["lda", "least-squares"])
def test_every_copy_agrees_on_ten_thousand_rows(method, tmp_path):
    rule, (table, _) = fitted(method), line(10_000, 1)
    for start, (name, value) in enumerate([("Variant", "C"), ("Variant", None), ("I", 0.0), ("U", np.nan)]):
        table.loc[start :: 50 + start, name] = value
    kept = stored(rule, rows=line(100, 2)[0])
    rows = kept.rule.matrix(table)
    rows[-3:, [each.name for each in kept.rule.inputs].index("Variant")] = 0.5, 3, -2
    expected = by_product(kept.rule, rows)
    assert expected[1][:4] == ["unknown category", *["missing value"] * 3]
    assert expected[1][-3:] == ["unknown category"] * 3
    assert expected[1].count("") > 9000
    assert by_product(rule, table)[1][:-3] == expected[1][:-3]
    for run in RUNNERS:
        assert_agree(run(kept, rows, tmp_path), expected)


def test_python_takes_the_text_and_c_a_constant(tmp_path):
    rule, row = fitted("lda"), {"U": 6.0, "Drop": 300, "I": 2, "Variant": "b 2", "Supplier": "North"}
    kept = stored(rule)
    decide = python_module(kept, tmp_path)["decide"]
    for variant, decision in [("A", "PASS"), (" a", "PASS"), ("B2", "FAIL"), ("C", None)]:
        given = row | {"Variant": variant}
        assert decide(given).decision == rule.predict(pd.DataFrame([given]))[0] == decision
    assert decide(row | {"Variant": "C"}).reason == Reason.UNSEEN.text
    write_code(kept, "c", tmp_path, "stand")
    main = """#include "stand_rule.h"
    typedef char in_order[STAND_RULE_CATEGORY_VARIANT_B_2 == 1 && STAND_RULE_CATEGORY_SUPPLIER_NORTH == 0 ? 1 : -1];
    int main(void) { return 0; }
    """
    assert compiled(tmp_path, main).parent == tmp_path


def test_the_file_gives_back_formulas_as_they_were():
    rule = fitted("lda")
    assert decode(encode(stored(rule)), "rule.json").rule.model_features == rule.model_features


def test_the_sentence_spells_out_a_formula():
    table, excess = line(500, 0)
    y = np.where(table.U * table.I > 11, "FAIL", "PASS")
    rule = algorithms.fit("threshold", table, y, features=["P"], derive="P = U * I")
    assert rule_in_words(rule).endswith("; P = U × I")
    rule = algorithms.fit("lda", table[["Variant"]].replace("Ü*/", "b 2"), np.where(table.U > 5.5, "FAIL", "PASS"))
    assert rule_in_words(rule) == "FAIL when Variant is A, otherwise PASS"
    assert "(Variant is " in rule_in_words(algorithms.fit("least-squares", table[["U", "Variant"]], excess))


@pytest.mark.parametrize(("formula", "sign"), [("P = U * I", ">"), ("P = 50 - U * I", "<")])
def test_the_sentence_gives_a_limit_for_each_variant(formula, sign):
    table = motors().rename(columns={"Supply voltage [V]": "U", "I [A]": "I"})
    rule = algorithms.fit("lda", table, table.Result, features=["P", "Variant"], derive=formula, novelty=False)
    words = rule_in_words(rule)
    assert words.startswith(f"FAIL when P {sign} its limit by Variant (") and "), otherwise PASS" in words
    limits = re.findall(r"([\d.]+) for (\w+)", words)
    assert len(limits) == 3
    for limit, variant in limits:
        power = float(limit) if sign == ">" else 50 - float(limit)
        rows = pd.DataFrame({"Variant": variant, "U": 1.0, "I": [power - 0.1, power + 0.1]})
        assert list(rule.predict(rows)) == ["PASS", "FAIL"]


def test_a_division_by_zero_is_not_decided_like_a_common_gap(tmp_path):
    random = np.random.default_rng(0)
    y = np.resize(["PASS", "FAIL"], 600)
    table = pd.DataFrame({"T": random.normal(8 * (y == "FAIL")), "U": random.normal(5, 0.2, 600), "I": 2.0})
    table.loc[::3, "U"] = np.nan
    rule = algorithms.fit("lda", table, y, features=["T", "R"], derive="R = 2 * (U / I)")
    new = pd.DataFrame({"T": 0.0, "U": [np.nan, 5, np.nan, np.inf], "I": [2.0, 0, 0, 0]})
    kept = stored(rule)
    rows = kept.rule.matrix(new)
    assert by_product(rule, new)[1] == ["", *["missing value"] * 3]
    for run in RUNNERS:
        assert_agree(run(kept, rows, tmp_path), by_product(kept.rule, rows))


@pytest.mark.parametrize("method", ["lda", "checklist"])
def test_judged_rows_have_the_reasons_that_the_rule_gives(method):
    table, excess = line(600, 0)
    faulty = (table.U - (table.Variant == "A") > 5.2) | (table.I > 2.12)
    rule = algorithms.fit(method, table[["U", "I", "Variant"]], np.where(faulty, "FAIL", "PASS")).narrowed()
    rows = rule.matrix(table.assign(Variant=table.Variant.where(excess < 2.3, "C")))
    names = tuple(feature.name for feature in rule.mapping.features)
    sample = Sample(rule.mapping.table(rows), (~faulty).to_numpy(np.int16), rule.class_names, names)
    reasons = judged_on(rule.fitted, sample, "test").decide(rule.policy).reasons
    assert (reasons == Reason.UNSEEN).tolist() == (excess >= 2.3).tolist()
