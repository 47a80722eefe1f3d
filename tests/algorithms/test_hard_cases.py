"""Small inputs on which comparable tools go wrong. Those about every method run on the whole table."""

import numpy as np
import pytest

import algorithms
from algorithms import InputError, Reason
from algorithms.methods import METHODS, Classifier
from tests.references import stand

every_classifier = pytest.mark.parametrize("method", [n for n, m in METHODS.items() if isinstance(m, Classifier)])
S = np.array([1.0, 2, 3, 7, 8, 9])
AB = list("AAABBB")


@every_classifier
def test_s_in_any_units(method):
    plain, queries = algorithms.fit(method, S, AB), np.r_[S, 4.5, 5.5]
    assert list(plain.predict(S)) == AB
    for scale, offset in [(1e-9, 0), (1e9, 0), (1, 1e9)]:
        other, moved = algorithms.fit(method, S * scale + offset, AB), queries * scale + offset
        assert list(other.predict(moved)) == list(plain.predict(queries))
        np.testing.assert_allclose(other.predict_proba(moved), plain.predict_proba(queries), atol=1e-6)


def test_a_class_on_a_line():
    X = [(0, 0), (1, 2), (2, 4), (3, 6), (6, 0), (8, 1), (6, 2), (9, 3)]
    rule = algorithms.fit("qda", X, list("AAAABBBB"))
    assert list(rule.predict(X)) == list("AAAABBBB")
    assert "A lies on a line in x1 and x2" in rule.notes[0]


@every_classifier
@pytest.mark.parametrize("noise", [None, [0.3, -1.2, 0.8, 0.8, 0.3, -1.2]])
def test_a_perfect_feature_is_never_dropped(method, noise):
    def rows(values, other):
        return np.c_[values] if noise is None else np.c_[values, other]

    X = rows([2, 2, 2, 5, 5, 5], noise)
    rule = algorithms.fit(method, X, AB)
    assert list(rule.predict(X)) == AB
    assert list(rule.predict(rows([3.49, 3.51], [0, 0]))) == ["A", "B"]


@every_classifier
def test_one_class_is_refused(method):
    with pytest.raises(InputError, match="only one class, A"):
        algorithms.fit(method, S, ["A"] * 6)


@every_classifier
def test_a_class_of_one_row(method):
    assert list(algorithms.fit(method, [1, 2, 3, 9], list("AAAB")).predict([2, 9])) == ["A", "B"]


def test_a_single_row_borrows_the_pooled_spread():
    rule = algorithms.fit("qda", [1, 2, 3, 9], list("AAAB"))
    assert rule.notes == ("B has one row, so it borrows the spread of all classes.",)
    assert rule.scorer.model.factors.ravel() == pytest.approx([1, 1])


def test_two_limits():
    intervals = algorithms.fit("threshold", [-1, 1, 0, 4], list("AABB")).scorer.model.intervals
    assert intervals.limits == pytest.approx([-3.006445, 1.673112], abs=1e-6)
    assert intervals.winners == (1, 0, 1)


@every_classifier
def test_unreadable_queries_get_no_decision(method):
    decisions = algorithms.fit(method, S, AB).decide([np.nan, np.inf, -np.inf, 9.9e37, 1e308])
    if method == "checklist":  # an overload counts against its limit
        assert list(decisions.choices) == [-1, 1, -1, 1, -1]
        return
    assert (decisions.choices == -1).all()
    assert list(decisions.reasons[:3]) == [Reason.MISSING] * 3
    assert decisions.reasons[3:].all()


@every_classifier
def test_a_wild_part_never_passes(shared, method):
    X, y, names, batches = stand(shared)
    rule = algorithms.fit(method, X, y, costs={"FAIL": 50}, groups=batches, features=names)
    good = X[y == "PASS"][::25]
    good = good[rule.predict(good) == "PASS"][:50]
    used = [feature.name for feature in rule.used_features]
    wild = [case for case in [("C_par", 3e-12), ("C_par", 0), ("f_res", 2.6e9)] if case[0] in used]
    assert len(good) == 50
    assert wild or method == "threshold"
    for name, value in wild:
        parts = good.copy()
        parts[:, names.index(name)] = value
        assert "PASS" not in rule.predict(parts)


@every_classifier
def test_more_features_than_rows(method):
    X = np.random.default_rng(0).normal(size=(20, 27))
    y = np.arange(20) % 2
    X[:, :9] += 6 * y[:, None]
    assert (algorithms.fit(method, X[:14], y[:14]).predict(X[14:]) == y[14:]).all()


@every_classifier
def test_a_repeated_column_does_no_harm(method):
    rng = np.random.default_rng(1)
    y = np.arange(200) % 2
    X = rng.normal(size=(200, 2)) + 5 * y[:, None]
    X = np.c_[X, X[:, 0] * 1e-3 + 7, np.full(200, 0.1)]
    rule = algorithms.fit(method, X, y)
    assert (rule.predict(X) != y).sum() <= 3
    assert "Left out x4: the same in every row." in rule.notes


@every_classifier
def test_rows_with_gaps_are_reported_per_class(method):
    rule = algorithms.fit(method, np.r_[S, np.nan, np.inf], [*AB, "B", "B"])
    assert (
        rule.notes[0]
        == "Gaps or readings out of range in 2 training rows: 2 of 5 in class B. Their other readings were used."
    )
    assert list(rule.predict(S)) == AB
