"""With its default options, no method is far worse than the plain member of its family."""

import json

import numpy as np
import pytest

import algorithms
from algorithms.assess.metrics import assess
from algorithms.assess.selection import forward_selection
from algorithms.assess.validation import Validation
from algorithms.synthetic import GENERATORS
from tests.algorithms.assess.problems import context_of, learner_of, sample_of, validated
from tests.references import stand, table


def true_error(method, generator, rows, seed=0):
    truth = GENERATORS[generator].truth()
    X, y, groups = truth.draw(rows, seed)
    later, classes, _ = truth.draw(4000, 99)
    return (algorithms.fit(method, X, y, groups=groups).predict(later) != classes).mean()


@pytest.mark.parametrize(("method", "plain"), [("mixture", "qda"), ("robust", "qda"), ("rbf", "naive")])
def test_drifting_batches_are_not_learnt(shared, method, plain):
    X, y, names, batches = stand(shared)
    sample = sample_of(X, y, batches, names)
    ours, theirs = (assess(*validated(sample, name, costs={"FAIL": 50})).risk for name in (method, plain))
    assert ours < 1.1 * theirs


@pytest.mark.parametrize("method", ["mixture", "rbf", "robust", "parzen"])
def test_new_batches_of_the_generated_stand(method):
    assert true_error(method, "stand", 3000) < 0.02


@pytest.mark.parametrize("method", ["mixture", "rbf"])
def test_clusters_that_every_batch_has_are_kept(method):
    X, y, _ = GENERATORS["xor"].truth().draw(600, 0)
    rule = algorithms.fit(method, X, y, groups=np.arange(600) // 50)
    assert rule.scorer.model.counts == (2, 2)
    assert "held-out fit" in rule.summary


@pytest.mark.parametrize(
    ("method", "file"),
    [
        ("robust", "vowel_train.csv"),
        ("robust", "vehicle.csv"),
        ("robust", "breast_cancer.csv"),
        ("robust", "wine.csv"),
        ("mixture", "ionosphere.csv"),
    ],
)
def test_little_is_lost_to_the_quadratic_rule_on_real_classes(shared, method, file):
    X, y, _ = table(shared, file)
    folds = np.array(json.loads((shared / "reference" / "folds.json").read_text())[file])

    def error(name):
        rules = [algorithms.fit(name, X[folds != fold], y[folds != fold]) for fold in range(5)]
        return np.hstack([rule.predict(X[folds == fold]) != y[folds == fold] for fold, rule in enumerate(rules)]).mean()

    assert error(method) < error("qda") + 0.025


@pytest.mark.parametrize("generator", ["xor", "mixture"])
def test_a_second_cluster_is_not_taken_for_outliers(generator):
    assert true_error("robust", generator, 600) < true_error("qda", generator, 600) + 0.01


@pytest.mark.parametrize("seed", range(3))
def test_a_few_wild_rows_get_a_component_of_their_own(seed):
    assert true_error("mixture", "contaminated", 400, seed) < 0.09


@pytest.mark.parametrize("rows", [60, 100, 200])
def test_the_summator_does_not_learn_the_noise_of_100_features(rows):
    assert true_error("widrow", "wide", rows) < 0.07


@pytest.mark.parametrize("method", ["qda", "rda"])
def test_no_drifting_feature_is_suggested(shared, method):
    X, y, names, batches = stand(shared)
    sample = sample_of(X, y, batches, names)
    context = context_of(sample, costs={"FAIL": 50})
    selection = forward_selection(sample, learner_of(method), context, Validation(folds=3))
    assert selection.suggested(context.policy) == (0, 1, 2)
