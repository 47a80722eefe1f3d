"""Exact Parzen windows against SciPy's kernel density estimate."""

from functools import partial

import numpy as np
from scipy.stats import gaussian_kde

import algorithms
from tests.benchmarks.harness import Case, Contest
from tests.benchmarks.tables import Table

WIDTH = 0.7


def cases():
    for rows, features, ratio in ((10_000, 8, 8), (2000, 500, 2)):
        table = Table(rows, features, classes=2)
        yield Case(f"parzen fit and posteriors of as many rows, {table}", ratio, partial(windows, table))


def windows(table):
    """The peer shapes its window like each class, so the classes are made round to give both the same windows."""
    queries, y = table.make()
    X = np.empty_like(queries)
    for k in range(table.classes):
        own = queries[y == k]
        X[y == k] = np.linalg.qr(own - own.mean(axis=0))[0] * np.sqrt(len(own) - 1) + k / table.features**0.5
    queries = np.random.default_rng(1).normal(size=X.shape)
    width = WIDTH * (table.features / 8) ** 0.5
    bandwidth = width * X[:, 0].std(ddof=1)

    def ours():
        return algorithms.fit("parzen", X, y, width=width, keep_all=True).predict_proba(queries)

    def peer():
        # In hundreds of dimensions the density underflows, so the peer needs its slower logarithmic form.
        kernels = [gaussian_kde(X[y == k].T, bandwidth) for k in range(table.classes)]
        if table.features < 100:
            return np.log([kernel(queries.T) for kernel in kernels])
        return np.array([kernel.logpdf(queries.T) for kernel in kernels])

    def agree(posteriors, log_densities):
        return np.allclose(np.log(posteriors[:, 1] / posteriors[:, 0]), log_densities[1] - log_densities[0], atol=1e-6)

    return Contest(ours, peer, agree, X.nbytes)
