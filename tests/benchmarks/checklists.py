"""The checklist, formulas included, against gradient boosting on the same rows."""

from functools import partial

import numpy as np

import algorithms
from tests.benchmarks.harness import Case, Contest

MISS = 20


def cases():
    for rows, features in ((100_000, 20), (5000, 500)):
        yield Case(f"checklist fit, {rows:,} × {features}", 1, partial(fitting, rows, features))


def process(rows, features, seed):
    """Four laws among many measurements, and a few faults that follow none."""
    rng = np.random.default_rng(seed)
    X = rng.normal(10, 1.5, (rows, features))
    X[:, 7] = X[:, 3] + rng.normal(4, 0.5, rows)
    laws = (
        X[:, 0] * X[:, 11] > 155,
        (X[:, 7] - X[:, 3] > 4.8) & (X[:, 5] < 9),
        X[:, 9] / X[:, 14] > 1.7,
        X[:, 18] < 6.3,
    )
    return X, np.any(laws, axis=0) | (rng.random(rows) < 0.001)


def fitting(rows, features):
    from sklearn.ensemble import HistGradientBoostingClassifier

    (X, y), (fresh, truth) = process(rows, features, 0), process(20_000, features, 1)

    def cost(failed):
        return np.where(truth, MISS * ~failed, failed).mean()

    def costs_no_more(rule, peer):
        return cost(np.not_equal(rule.predict(fresh), False)) <= cost(peer.predict_proba(fresh)[:, 1] > 1 / (1 + MISS))

    return Contest(
        lambda: algorithms.fit("checklist", X, y, costs={True: MISS}),
        lambda: HistGradientBoostingClassifier(random_state=0).fit(X, y),
        costs_no_more,
        X.nbytes,
    )
