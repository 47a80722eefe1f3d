"""Least squares and the perceptron against scikit-learn, and the adaptive filters against padasip."""

from dataclasses import replace
from functools import partial

import numpy as np
import padasip
from sklearn.linear_model import LinearRegression, Perceptron

import algorithms
from tests.benchmarks.harness import Case, Contest
from tests.benchmarks.tables import LARGE, SMALL, WIDE, Table

STREAM = Table(100_000, 16)


def cases():
    for table in (LARGE, SMALL, WIDE):
        yield Case(f"least-squares fit, {table}", 2, partial(least_squares, table))
        yield Case(f"perceptron, 10 passes, {table}", 3 if table is LARGE else 2, partial(perceptron, table))
    for table in (STREAM, SMALL, WIDE):
        for method in ("lms", "rls"):
            ratio, slow = 50 if table is STREAM else 2, method == "rls" and table is WIDE
            yield Case(f"{method}, one pass, {table}", ratio, partial(adaptive, method, table), slow)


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


def adaptive(method, table):
    """The peer's filters have no intercept."""
    X, y = _plant(table)
    step = 0.2 / table.features

    def peer():
        if method == "lms":
            learner = padasip.filters.FilterLMS(table.features, mu=step, w="zeros")
        else:
            learner = padasip.filters.FilterRLS(table.features, mu=1, w="zeros")
        learner.run(y, X)
        return learner.w

    options = {"step": step, "passes": 1} if method == "lms" else {}
    return Contest(
        lambda: algorithms.fit(method, X, y, intercept=False, **options),
        peer,
        # Our step is on features scaled by their estimated spread, which differs a little from the true one.
        lambda rule, weights: np.linalg.norm(rule.coefficients - weights) < 0.1 * np.linalg.norm(weights),
        X.nbytes,
    )


def _plant(table):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(table.rows, table.features))
    return X, X @ rng.normal(size=table.features) + 0.1 * rng.normal(size=table.rows)
