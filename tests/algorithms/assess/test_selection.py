import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from algorithms.assess.ranking import best_pair, rank_features
from algorithms.assess.selection import forward_selection
from algorithms.assess.validation import Validation
from tests.algorithms.assess.problems import context_of, learner_of, normal_classes, sample_of
from tests.references import stand


def selected(sample, method="qda", folds=5, **stakes):
    context = context_of(sample, **stakes)
    selection = forward_selection(sample, learner_of(method), context, Validation(folds=folds))
    return selection.points(context.policy), selection.suggested(context.policy)


def test_the_stand_yields_its_three_measurements(shared):
    X, y, names, batches = stand(shared)
    sample = sample_of(X, y, batches, names)
    ranked = rank_features(sample)
    assert [(names[r.column], r.side) for r in ranked[:3]] == [("C_par", "high"), ("f_res", "both"), ("I_leak", "high")]
    assert ranked[3].merit < 0.02
    assert best_pair(sample) == (0, 1)
    points, suggested = selected(sample, costs={"FAIL": 50})
    assert suggested == (0, 1, 2)
    assert points[2].risk < 0.6 * points[-1].risk


def test_skew_outliers_gaps_and_constants_are_taken_in_stride():
    X, labels = normal_classes((400, 200), features=6, gap=3)
    X[:, 1] = np.exp(3 * (X[:, 1] - 1.5 * (labels == "B")))
    X[:, 2], X[:, 3], X[0, 0], X[::10, 0] = 7, np.nan, 1e200, np.nan
    X[1, 0], X[:, 4] = 9.9e37, X[:, 4] * np.where(labels == "B", 0.5, 1)
    ranked = rank_features(sample_of(X, labels))
    assert [(r.column, r.side) for r in ranked[:3]] == [(0, "high"), (1, "low"), (4, "inside")]
    assert max(r.merit for r in ranked[3:]) < 0.02


@pytest.mark.parametrize("kind", ["difference", "exclusive or"])
def test_a_pair_that_is_useless_apart_is_found_among_300(kind):
    X, labels = normal_classes((500, 500), features=300, gap=1)
    sign = np.where(labels == "B", 1, -1)
    X[:, 211] = X[:, 37] + 0.02 * (X[:, 211] + 2 * sign) if kind == "difference" else sign * X[:, 37] + X[:, 211] / 5
    assert set(best_pair(sample_of(X, labels))) == {37, 211}


def test_a_feature_that_only_tells_the_batch_is_not_picked():
    rng, batches = np.random.default_rng(0), np.repeat(np.arange(12), 50)
    X = np.c_[(9 * rng.normal(size=(12, 3)))[batches], batches % 2] + rng.normal(size=(600, 4)) / 2
    assert rank_features(sample_of(X, batches % 2, batches))[0].column == 3


@given(st.integers(0, 1000))
def test_the_ranking_does_not_depend_on_units_or_order(seed):
    X, labels = normal_classes((40, 30, 9), features=4, gap=1, seed=seed)
    other = sample_of(X[:, ::-1] * [1e-12, 1, 1e9, 3] + [0, 1e4, 0, 0], [-ord(label) for label in labels])
    first, second = rank_features(sample_of(X, labels)), rank_features(other)
    assert [(r.column, r.side) for r in first] == [(3 - r.column, r.side) for r in second]
    assert best_pair(sample_of(X, labels)) == tuple(3 - j for j in best_pair(other))


@pytest.mark.parametrize("features", [1, 2, 3])
def test_tiny_samples(features):
    X = np.array([[1, 0, 5], [2, 1, 5], [3, 0, 5], [9, 1, 5]])[:, :features]
    sample = sample_of(X, list("AAAB"))
    assert len(best_pair(sample)) == min(features, 2)
    assert len(selected(sample)[0]) == features


def test_selecting_among_noise_does_not_flatter():
    samples = [sample_of(*normal_classes((20, 20), features=40, gap=0, seed=seed)) for seed in range(8)]
    assert np.mean([selected(sample, "lda", folds=2)[0][3].risk for sample in samples]) > 0.44
