"""Runs of the simulated stand for checks of drift."""

from typing import NamedTuple

import numpy as np

import algorithms
from algorithms.synthetic.stand import MEASUREMENTS, StandOptions

BATCH = StandOptions().batch_size
TELLING = [each.feature for each in MEASUREMENTS[:3]]


class Run(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray

    def shifted(self, feature, first, batches=10, sigmas=1.0):
        X = self.X.copy()
        X[first * BATCH : (first + batches) * BATCH, feature] += sigmas * MEASUREMENTS[feature].sigma
        return self._replace(X=X)


def stand_run(batches, seed, **options):
    """The three measurements that tell a fault."""
    X, y, groups = StandOptions(**options).truth().draw(batches * BATCH, seed)
    return Run(X[:, :3], np.array(["FAIL", "PASS"])[y], groups)


def stand_rule(seed=0, batches=40, named=True, method="qda", **options):
    X, y, groups = stand_run(batches, seed, **options)
    return algorithms.fit(method, X, y, groups=groups if named else None, features=TELLING, costs={"FAIL": 50})


def moved(found):
    return [each.name for each in found.features if each.drifted]
