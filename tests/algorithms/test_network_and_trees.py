import numpy as np
import pytest
from scipy.special import expit, softmax

import algorithms
from algorithms.api import labelled_sample
from algorithms.base.monitor import Monitor
from algorithms.expressions.tables import features_of
from algorithms.models.average import averaged
from algorithms.trees.boosting import Boosting


def wavy(rows, seed, shift=0.0):
    """Two features that tell and two that do not, the labels, and each row's true chance of class 1."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4))
    chances = expit(3 * (np.sin(2 * X[:, 0]) + X[:, 1]) + shift)
    return X, (random.random(rows) < chances).astype(int), chances


def trees_of(X, y, count, weights=None):
    sample, _ = labelled_sample(X, y, features_of(X, X.shape[1]), None)
    return Boosting(sample, sample.counts / len(y) if weights is None else np.array(weights), Monitor()).more(count)


@pytest.mark.parametrize("shift", [0, -4])
def test_the_network_gives_true_chances_whatever_the_class_sizes(shift):
    X, y, _ = wavy(900, 0, shift)
    rule = algorithms.fit("kernel", X, y, centres=80)
    fresh, _, chances = wavy(2000, 1, shift)
    stated = rule.decide(fresh).posteriors[1]
    assert np.abs(stated - chances).mean() < 0.06
    assert stated.mean() == pytest.approx(chances.mean(), abs=0.025)
    assert len(rule.fitted.model.centres) <= 80


def test_the_network_follows_several_classes_past_its_trial_rows(monkeypatch):
    monkeypatch.setattr("algorithms.kernel.classes.TRIAL_ROWS", 200)
    X = np.random.default_rng(0).uniform(-1, 1, (3000, 2))
    y = np.digitize(np.hypot(*X.T), [0.5, 0.9])
    assert (algorithms.fit("kernel", X[:2000], y[:2000]).predict(X[2000:]) == y[2000:]).mean() > 0.95


@pytest.mark.parametrize("weights", [None, (0.5, 0.5)])
def test_trees_give_densities_that_are_free_of_the_class_weights(weights):
    X, y, _ = wavy(4000, 0, -3)
    fresh, _, chances = wavy(2000, 1, -3)
    logs = trees_of(X, y, 60, weights).log_densities(fresh.T) + np.log(np.bincount(y))[:, None]
    assert np.abs(softmax(logs, axis=0)[1] - chances).mean() < 0.045


def test_trees_cut_counts_alike_in_any_units():
    X = np.random.default_rng(0).poisson(4, (400, 3)) * 2.0
    y = np.where(X[:, 0] > 9, 2, X[:, 1] % 4 == 0)
    between, scales = X + 1, np.array([1e-12, 0.1, 3e9])
    plain = trees_of(X, y, 60)
    assert (plain.log_densities(X.T).argmax(axis=0) == y).mean() > 0.98
    scaled = trees_of((X + 7) * scales, y, 60).log_densities(((between + 7) * scales).T)
    assert scaled == pytest.approx(plain.log_densities(between.T))


def test_without_a_reading_trees_give_the_mean_over_its_values():
    X, y, _ = wavy(2000, 0)
    model, others = trees_of(X, y, 30), wavy(2000, 1)[0][:, 0]
    for row in X[:5]:
        rows = np.tile(row, (len(others) + 1, 1))
        rows[:, 0] = [np.nan, *others]
        logs = model.log_densities(rows.T)[1]
        assert logs[0] == pytest.approx(logs[1:].mean(), abs=0.15)


def test_an_average_is_of_posteriors_and_passes_over_a_member_without_density():
    weights, first = np.array([0.9, 0.1]), np.array([[0.0, 1], [3, -2]])
    second = np.array([[500.0, -np.inf], [499, -np.inf]])

    def posteriors(logs):
        return softmax(logs + np.log(weights)[:, None], axis=0)

    found = posteriors(averaged([first, second], weights))
    assert found[:, :1] == pytest.approx((posteriors(first[:, :1]) + posteriors(second[:, :1])) / 2)
    assert found[:, 1:] == pytest.approx(posteriors(first[:, 1:]))
