"""Features that a fit makes for itself, and text columns."""

import numpy as np
import pandas as pd
import pytest

import algorithms
from algorithms import Feature, InputError
from algorithms.api import labelled_sample
from algorithms.assess.validation import hold_out
from algorithms.densities.plugin import NormalOptions, fit_lda
from algorithms.expressions.features import FeatureMap
from algorithms.expressions.tables import described
from algorithms.expressions.tree import Call, Reading
from algorithms.rules.fits import Fit
from algorithms.rules.training import Learner
from tests.algorithms.assess.problems import context_of, learner_of


def variants(rows=600, seed=0):
    """Each variant has its own level, and a fault reads 6σ above it."""
    rng = np.random.default_rng(seed)
    kind, fault = rng.choice(3, rows, p=[0.5, 0.3, 0.2]), rng.random(rows) < 0.2
    table = pd.DataFrame({"Serial": [f"SN{seed}-{i}" for i in range(rows)], "Type": np.array(list("LMH"))[kind]})
    return table.assign(U=6 * kind + 6 * fault + rng.normal(size=rows)), np.where(fault, "FAIL", "PASS")


def test_a_text_column_sets_the_level_and_an_identifier_is_not_read():
    rule, (later, truth) = algorithms.fit("lda", *variants()), variants(seed=1)
    assert [each.name for each in rule.used_inputs] == ["Type", "U"]
    for answers in (rule.predict(later), rule.predict(later.to_numpy()), rule.narrowed().predict(later)):
        assert (answers == truth).mean() > 0.99


@pytest.mark.parametrize("stranger", ["X", None, np.nan])
def test_an_unseen_or_missing_category_gives_no_decision(stranger):
    rule = algorithms.fit("lda", *variants())
    assert list(rule.predict([["SN", stranger, 0.0], ["SN", "L", 0.0]])) == [None, "PASS"]


def test_a_category_that_is_often_not_given_is_one_like_any_other():
    table, y = variants()
    table.loc[table.Type == "H", "Type"] = None
    assert (algorithms.fit("lda", table, y).predict(table) == y).mean() > 0.99


def test_the_spelling_of_categories_changes_nothing():
    table, y = variants()
    renamed = table.replace({"Type": {"L": "z", "H": "a"}})
    plain, other = (algorithms.fit("naive", each, y).predict_proba(each) for each in (table, renamed))
    np.testing.assert_allclose(plain, other)


def test_a_stray_word_among_numbers_is_refused():
    with pytest.raises(InputError, match="real numbers"):
        algorithms.fit("lda", [[1], [2], [3], ["oops"]], list("AABB"))


def test_a_category_that_only_the_held_out_rows_have_is_unseen_in_that_fold():
    table, y = variants()
    table.loc[7, "Type"] = "rare"
    X, features = described(table, None)
    sample = labelled_sample(X, y, features)[0]
    context = context_of(sample)
    assert hold_out(sample, learner_of("lda"), context).decide(context.policy).choices[7] == -1


def test_a_learnt_formula_reads_the_features_and_the_rule_takes_the_inputs():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 9, (400, 3))
    y = X[:, 2] * np.log(X[:, 0]) > 7
    learnt = (Feature("P", formula=Call("multiply", (Reading("c"), Reading("a")))), Feature("a"))

    def fit(sample, options, context):
        return Fit(fit_lda(sample.mapped(learnt), options, context).model, learnt=learnt)

    features = (Feature("a", "V", logarithm=True), Feature("b"), Feature("c"))
    sample, classes = labelled_sample(FeatureMap.of(features).table(X), y, features)
    context = context_of(sample)
    trained = Learner("made", fit, NormalOptions()).train(sample, context)
    rule = trained.rule(classes, FeatureMap.of(features), context.policy)
    by_hand = np.column_stack([X[:, 2] * np.log(X[:, 0]), np.log(X[:, 0])])
    expected = algorithms.fit("lda", by_hand, y).predict_proba(by_hand)
    np.testing.assert_allclose(rule.predict_proba(X), expected)
    np.testing.assert_allclose(rule.narrowed().predict_proba(X[:, [2, 0]]), expected)
    assert rule.model_features[1] == features[0]
