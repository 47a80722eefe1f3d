"""The normal rules against scikit-learn: fits, posteriors and decisions, through the public calls."""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

import algorithms
from tests.benchmarks.harness import Case, Contest
from tests.benchmarks.tables import LARGE, WIDE

# Each with its fastest solver.
PEERS = {
    "lda": partial(LinearDiscriminantAnalysis, solver="lsqr"),
    "qda": partial(QuadraticDiscriminantAnalysis, solver="eigen"),
    "naive": GaussianNB,
}
FIT_RATIOS = {"lda": 6, "qda": 4, "naive": 4}


def cases():
    for variant in ("", "Fortran", "float32", "text labels", "object labels"):
        for method in PEERS:
            table = replace(LARGE, variant=variant)
            yield Case(f"{method} fit, {table}", FIT_RATIOS[method], partial(fitting, method, table))
            if not variant.endswith("labels"):
                yield Case(f"{method} posteriors, {table}", 3, partial(posteriors, method, table))
            if variant != "object labels":
                yield Case(f"{method} predict, {table}", 2, partial(decisions, method, table))
    for method in ("lda", "qda"):
        yield Case(f"{method} fit, {WIDE}", 2, partial(fitting, method, WIDE))
    yield Case(f"qda posteriors, {WIDE}", 2, partial(posteriors, "qda", WIDE))


def fitting(method, table):
    X, y = table.make()
    return Contest(
        lambda: algorithms.fit(method, X, y, unbiased=False),
        lambda: PEERS[method]().fit(X, y),
        lambda rule, peer: _close(rule.predict_proba(X[:2000]), peer.predict_proba(X[:2000]), X),
        X.nbytes,
    )


def posteriors(method, table):
    X, rule, peer = _fitted(method, table)
    return Contest(lambda: rule.predict_proba(X), lambda: peer.predict_proba(X), partial(_close, X=X), X.nbytes)


def decisions(method, table):
    """The peer has no novelty guard, so for like work ours is off."""
    X, rule, peer = _fitted(method, table, novelty=False)
    return Contest(lambda: rule.predict(X), lambda: peer.predict(X), lambda a, b: (a != b).mean() < 1e-3, X.nbytes)


def _fitted(method, table, **stakes):
    X, y = table.make()
    return X, algorithms.fit(method, X, y, unbiased=False, **stakes), PEERS[method]().fit(X, y)


def _close(ours, theirs, X):
    # The peer sums float32 rows in float32.
    return np.allclose(ours, theirs, rtol=0, atol=1e-2 if X.dtype == np.float32 else 1e-5)
