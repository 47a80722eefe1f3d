"""Least squares and the perceptron against scikit-learn, and recursive least squares against padasip."""

from dataclasses import replace
from functools import partial

import numpy as np
import padasip
from sklearn.linear_model import LinearRegression, Perceptron

import algorithms
from tests.benchmarks.harness import Case, Contest
from tests.benchmarks.tables import LARGE, WIDE, Table

STREAM = Table(100_000, 16)


def cases():
    for table in (LARGE, WIDE):
        yield Case(f"least-squares fit, {table}", 2, partial(least_squares, table))
    yield Case(f"perceptron, 10 passes, {LARGE}", 3, partial(perceptron, LARGE))
    for table, ratio in ((STREAM, 50), (WIDE, 2)):
        yield Case(f"rls, one pass, {table}", ratio, partial(recursive, table), slow=table is WIDE)


def least_squares(table):
    X, y = _plant(table)
    return Contest(
        lambda: algorithms.fit("least-squares", X, y),
        lambda: LinearRegression().fit(X, y),
        lambda rule, peer: np.allclose(rule.coefficients[1:], peer.coef_),
        X.nbytes,
    )


def perceptron(table):
    """The peer keeps no pocket and gives no verdict, and is fastest unshuffled. Noisy labels keep both at work."""
    X, y = replace(table, classes=2).make()
    X = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    plain = {"pocket": False, "verdict": False, "shuffle": False, "cut": "plain", "novelty": False}
    return Contest(
        lambda: algorithms.fit("perceptron", X, y, passes=10, **plain),
        lambda: Perceptron(max_iter=10, tol=None, shuffle=False).fit(X, y),
        lambda rule, peer: (rule.predict(X[:2000]) == peer.predict(X[:2000])).all(),
        X.nbytes,
    )


def recursive(table):
    """The peer's filter has no intercept."""
    X, y = _plant(table)

    def peer():
        learner = padasip.filters.FilterRLS(table.features, mu=1, w="zeros")
        learner.run(y, X)
        return learner.w

    return Contest(
        lambda: algorithms.fit("rls", X, y, intercept=False),
        peer,
        lambda rule, weights: np.allclose(rule.coefficients, weights, atol=1e-3),
        X.nbytes,
    )


def _plant(table):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(table.rows, table.features))
    return X, X @ rng.normal(size=table.features) + 0.1 * rng.normal(size=table.rows)
