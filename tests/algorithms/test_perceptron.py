"""The perceptron, and the verdict on separability."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import algorithms
from algorithms.base.errors import Cancelled
from algorithms.base.monitor import Monitor
from algorithms.linear.perceptron import MARGIN, MISTAKES
from tests.references import table

either_update = pytest.mark.parametrize("update", ["online", "batch"])


def separable(seed, rows=150, n=3, classes=2, gap=0.05):
    rng = np.random.default_rng(seed)
    X, planes = rng.normal(size=(rows, n)), rng.normal(size=(n, classes))
    scores = X @ planes
    kept = np.diff(np.sort(scores)[:, -2:])[:, 0] > gap * abs(planes).max()
    return X[kept], scores[kept].argmax(axis=1)


def standardised(X):
    return np.c_[(X - X.mean(axis=0)) / X.std(axis=0, ddof=1), np.ones(len(X))]


def overlapping(rows=400):
    rng = np.random.default_rng(0)
    y = (rng.random(rows) < 0.3).astype(int)
    return rng.normal(size=(rows, 2)) + [1.5, 0.5] * y[:, None], y


@either_update
@given(seed=st.integers(0, 10**6), classes=st.integers(2, 4), gap=st.sampled_from([0, 0.05]))
def test_separable_rows_end_without_error(update, seed, classes, gap):
    X, y = separable(seed, classes=classes, gap=gap)
    rule = algorithms.fit("perceptron", X, y, update=update)
    assert (rule.predict(X) == y).all()
    assert rule.summary.startswith("Separable")


@given(seed=st.integers(0, 10**6))
def test_corrections_stay_within_novikoffs_bound(seed):
    X, y = separable(seed)
    Z = standardised(X) * (2 * y - 1)[:, None]
    # Any plane that separates gives a bound.
    plane = linprog(Z.sum(axis=0), -Z, -np.ones(len(Z)), bounds=(None, None)).x
    summary = algorithms.fit("perceptron", X, y).summary
    corrections = re.match(r"Separable: no mistake is left after ([\d,]+) correction", summary)[1]
    assert int(corrections.replace(",", "")) <= (Z * Z).sum(axis=1).max() * (plane @ plane)


@either_update
def test_it_is_the_textbook_rule(update):
    X, y = overlapping()
    Z, weights = standardised(X) * (2 * y - 1)[:, None], np.zeros(3)
    for _ in range(7):
        for rows in Z[:, None] if update == "online" else [Z]:
            weights += rows[rows @ weights <= 0].sum(axis=0)
    rule = algorithms.fit("perceptron", X, y, update=update, passes=7, pocket=False, shuffle=False, cut="plain")
    assert (rule.predict(X) == (standardised(X) @ weights > 0)).all()


@either_update
def test_xor_is_not_separable(update):
    rule = algorithms.fit("perceptron", [(0, 0), (1, 1), (0, 1), (1, 0)], list("AABB"), update=update)
    assert rule.summary.startswith("Not separable")


@settings(max_examples=60)
@given(seed=st.integers(0, 10**6), n=st.integers(1, 12), classes=st.integers(2, 4), whole=st.booleans())
def test_the_verdict_agrees_with_highs(seed, n, classes, whole):
    rng = np.random.default_rng(seed)
    # About half of such labellings are separable. Whole numbers bring ties and repeated rows.
    y = np.arange(2 * n + classes) % classes
    X = rng.normal(size=(len(y), n))
    X = np.r_[np.ones((1, n)), -np.ones((1, n)), X[2:].round()] if whole else X
    one = np.eye(classes)
    Z = [np.kron(one[k] - one[j], x) for x, k in zip(standardised(X), y, strict=True) for j in range(classes) if j != k]
    feasible = linprog(np.zeros(len(Z[0])), -np.array(Z), -np.ones(len(Z)), bounds=(None, None)).success
    summary = algorithms.fit("perceptron", X, y, passes=1).summary
    assert summary.startswith("Separable" if feasible else "Not separable")


def test_one_wrong_label_among_many_rows_is_found():
    X, y = separable(0, rows=40_000, gap=0)
    assert (algorithms.fit("perceptron", X, y, novelty=False).predict(X) == y).all()
    y[np.argmin(np.linalg.norm(X - X[y == 1].mean(axis=0), axis=1))] = 0
    assert algorithms.fit("perceptron", X, y).summary.startswith("Not separable")


@pytest.mark.parametrize(
    ("name", "separates"), [("sonar", True), ("wine", True), ("breast_cancer", True), ("iris", False)]
)
def test_the_known_verdicts_on_real_data(shared, name, separates):
    X, y, _ = table(shared, f"{name}.csv")
    rule = algorithms.fit("perceptron", X, y)
    assert rule.summary.startswith("Separable") == separates
    assert (rule.predict(X) != y).sum() <= (0 if separates else 4)


def test_the_pocket_holds_the_best_weights_seen():
    X, y = overlapping()
    monitor = Monitor()
    rule = algorithms.fit("perceptron", X, y, cut="plain", novelty=False, monitor=monitor)
    curves = {c.name: np.array(c.points)[:, 1] for c in monitor.journal.curves() if c.chart == MISTAKES}
    assert (rule.predict(X) != y).sum() == curves["in the pocket"][-1] <= curves["after the pass"].min()
    assert (np.diff(curves["in the pocket"]) <= 0).all()


def test_the_first_pass_can_be_replayed_and_the_margin_turns_positive():
    X, y = separable(1)
    monitor = Monitor()
    rule = algorithms.fit("perceptron", X, y, monitor=monitor)
    steps = [frame.step for frame in monitor.journal.frames()]
    assert steps == sorted(steps)
    assert sum(step < 1 for step in steps) >= 4
    (margin,) = (curve for curve in monitor.journal.curves() if curve.chart == MARGIN)
    assert margin.points[0][1] < 0 < margin.points[-1][1]
    assert rule.summary == algorithms.fit("perceptron", X, y).summary


@pytest.mark.parametrize("method", ["perceptron", "widrow"])
def test_posteriors_are_near_the_truth_and_costs_move_the_cut(method):
    X, y = overlapping(40_000)
    truth = 1 / (1 + np.exp(-(X @ [1.5, 0.5] - 1.25 + np.log(0.3 / 0.7))))
    rule = algorithms.fit(method, X, y, costs={1: 9}, novelty=False)
    assert abs(rule.predict_proba(X)[:, 1] - truth).mean() < 0.01
    assert (rule.predict(X) == (truth > 0.1)).mean() > 0.98
    plain, costly = (algorithms.fit(method, X, y, cut="plain", costs={1: cost}) for cost in (1, 9))
    assert (plain.predict(X) == costly.predict(X)).all()


@pytest.mark.parametrize("method", ["perceptron", "widrow"])
def test_cancel_stops_an_endless_run(method):
    monitor = Monitor(lambda stage, _: monitor.cancel() if "pass 3" in stage else None)
    with pytest.raises(Cancelled):
        algorithms.fit(method, *overlapping(), passes=100_000, monitor=monitor)
    assert monitor.journal.frames()


@pytest.mark.parametrize("cut", ["fitted", "plain"])
def test_a_useless_feature_decides_alike_in_any_units(cut):
    x, y = np.array([0, 0, 0, 0, 1, 1, 1, 0, 1]), [2, 2, 0, 1, 2, 2, 2, 2, 0]
    for values in (x, 11.3 - 3.7 * x):
        assert list(algorithms.fit("perceptron", values, y, cut=cut).predict(values)) == [2] * 9
