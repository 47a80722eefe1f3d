"""Rules on curves beside aeon's MiniRocket, if it is installed, and how their time grows with the rows."""

import functools
import importlib.util

import numpy as np
import pandas as pd

import algorithms
from tests.benchmarks.accuracy import SHARED
from tests.benchmarks.harness import Case, Contest


@functools.cache
def engines(part):
    table = pd.read_csv(SHARED / "waveforms" / f"FordA-{part}.csv.gz")
    return np.ascontiguousarray(table.iloc[:, :-1], float), table.iloc[:, -1].to_numpy()


def ours(X, y):
    return algorithms.fit("auto", X, y)


def minirocket(X, y):
    from aeon.classification.convolution_based import MiniRocketClassifier

    return MiniRocketClassifier(n_jobs=2, random_state=0).fit(X, y)


def is_as_good(found, peers):
    y = engines("test")[1][: len(found)]
    return (found != y).mean() <= (peers != y).mean() + 0.01


def fitting():
    training, new = engines("train"), engines("test")[0]
    minirocket(*(each[:50] for each in training)).predict(new[:2])  # it compiles on first use
    return Contest(lambda: ours(*training).predict(new), lambda: minirocket(*training).predict(new), is_as_good)


def deciding(rows):
    rule, peer, new = ours(*engines("train")), minirocket(*engines("train")), engines("test")[0][:rows]
    return Contest(lambda: rule.predict(new), lambda: peer.predict(new), is_as_good)


def growth():
    """Here the peer is our own fit on a tenth of the rows."""
    (X, y), new = engines("train"), engines("test")[0]
    # Just enough noise that no row is a copy: these curves are smooth, and more would make them unlike the test set.
    more = np.tile(X, (10, 1)) + 1e-6 * np.random.default_rng(0).normal(size=(10 * len(X), X.shape[1]))
    return Contest(
        lambda: ours(more, np.tile(y, 10)).predict(new), lambda: ours(X, y).predict(new), is_as_good, more.nbytes
    )


def cases():
    if not SHARED.is_dir():
        return
    yield Case("waveforms: ten times FordA, against FordA", 0.1, growth, slow=True)
    if importlib.util.find_spec("aeon"):
        yield Case("waveforms: fit and predict FordA", 3, fitting, slow=True)
        yield Case("waveforms: decide 1,320 new curves", 20, lambda: deciding(1320), slow=True)
        yield Case("waveforms: decide one new curve", 20, lambda: deciding(1), slow=True)
