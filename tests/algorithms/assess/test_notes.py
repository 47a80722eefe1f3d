from dataclasses import replace

import numpy as np
import pytest

from algorithms.assess.checks import data_notes, shape_notes
from algorithms.assess.metrics import assess
from algorithms.assess.notes import result_notes
from algorithms.assess.validation import judged_on
from tests.algorithms.assess.problems import context_of, learner_of, normal_classes, sample_of, validated
from tests.references import stand, table


def on_result(sample, **stakes):
    held_out, policy = validated(sample, **stakes)
    return result_notes(held_out, assess(held_out, policy), policy)


def on_shape(sample, method="qda"):
    return shape_notes(sample, learner_of(method).train(sample, context_of(sample)))


@pytest.mark.parametrize("counts", [(40, 40), (300, 200, 100), (20_000, 5000)])
@pytest.mark.parametrize("features", [1, 20])
def test_ordinary_data_gets_no_note(counts, features):
    for seed in range(4):
        sample = sample_of(*normal_classes(counts, features, gap=3, seed=seed))
        assert (*data_notes(sample), *on_shape(sample), *on_result(sample)) == ()


def test_the_stand_and_iris_get_no_note(shared):
    X, y, names, batches = stand(shared)
    parts, iris = sample_of(X, y, batches, names), sample_of(*table(shared, "iris.csv")[:2])
    assert (*data_notes(parts), *on_shape(parts), *on_result(parts, costs={"FAIL": 50})) == ()
    assert (*data_notes(iris), *on_shape(iris), *on_result(iris)) == ()


@pytest.mark.parametrize("leak", ["code", "bins", "limits", "gap"])
def test_a_feature_that_gives_the_label_away(leak):
    X, labels = normal_classes((900, 100))
    failed, noise = labels == "B", X[:, 2].copy()
    X[:, 2] = {
        "code": failed,
        "bins": 2 * (np.arange(1000) % 6) + failed,
        "limits": np.where(failed, np.sign(noise) * 5, 0) + noise,
        "gap": np.where(failed, np.nan, noise),
    }[leak]
    (note,) = data_notes(sample_of(X, labels))
    assert note.startswith("x2 gives the label away")


def test_a_few_rows_may_separate_by_chance():
    assert data_notes(sample_of([1, 2, 3, 7, 8, 9], list("AAABBB"))) == (
        "Only 3 rows of A and 3 rows of B: too few to learn a class well, or to tell how often it is missed.",
    )


def test_identical_rows_with_different_labels_set_a_floor():
    X, labels = normal_classes()
    X[:5], labels[:5] = [1, 2, 0], list("AAABB")
    X[4, 2] = -0.0
    X[5:8], labels[5:8] = [3, 3, 3], "A"
    X[8:10], labels[8:10] = np.nan, list("AB")
    assert data_notes(sample_of(X, labels)) == (
        "5 rows have the same readings as a row of another class, so any rule gets at least 2 rows wrong (1%).",
    )


@pytest.mark.parametrize(
    ("reshape", "words"),
    [
        (lambda z: np.exp(z), "is skewed"),
        (lambda z: z + 8 * np.sign(z), "falls into separate clumps"),
        (lambda z: z**3, "has outliers or heavy tails"),
    ],
)
def test_a_class_that_is_clearly_not_normal(reshape, words):
    X, labels = normal_classes((400, 400))
    X[labels == "B", 1] = reshape(X[labels == "B", 1])
    (note,) = on_shape(sample_of(X, labels))
    assert note.startswith(f"Class B is clearly not normal: it {words} in x1.")
    assert on_shape(sample_of(X, labels), "parzen") == ()


def test_coarse_readings_are_normal_enough():
    X, labels = normal_classes((400, 400))
    assert on_shape(sample_of(X.round(), labels)) == ()


def test_a_rule_that_fails_everything_does_not_pass_everything():
    notes = on_result(sample_of(*normal_classes((900, 100), gap=0)), costs={"B": 1000})
    assert notes[0] == "The rule calls everything B: it misjudges 900 of 900 in class A."
    X, labels = normal_classes((900, 100), gap=0)
    assert on_result(sample_of(X, np.where(labels == "A", "FAIL", "PASS")))[0].startswith("The rule calls everything")


def test_a_class_that_is_never_recognised():
    X, labels = normal_classes((300, 300, 12), gap=5)
    X[labels == "C", 0] -= 10
    assert on_result(sample_of(X, labels)) == ("The rule never recognises C.",)


def test_many_gaps_are_mentioned():
    X, labels = normal_classes(gap=5)
    X[:20] = np.nan
    assert on_result(sample_of(X, labels)) == ("The rule cannot judge 20 rows (10%): missing value.",)


def test_training_rows_and_absent_classes_are_named():
    sample = sample_of(*normal_classes())
    context = context_of(sample)
    held_out = judged_on(learner_of("lda").train(sample, context).scorer, sample.take(sample.rows_of(0)), "training")
    absent, training = result_notes(held_out, assess(held_out, context.policy), context.policy)
    assert "hold no B" in absent
    assert "judged on the training rows" in training


def test_no_note_advises_automatic_while_it_is_in_use():
    X, labels = normal_classes((400, 400), gap=4)
    X[labels == "B", 0] = np.exp(X[labels == "B", 0])
    sample = sample_of(X[:, :1], labels)
    trained = learner_of("threshold", cut="normal").train(sample, context_of(sample))
    assert "Automatic" in shape_notes(sample, trained)[0]
    assert shape_notes(sample, replace(trained, method="auto")) == ()
