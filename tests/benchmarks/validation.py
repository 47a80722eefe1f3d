"""Held-out decisions against scikit-learn's, on the same folds."""

from functools import partial

import numpy as np
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from algorithms.api import labelled_sample
from algorithms.assess.validation import Validation, hold_out
from algorithms.base.monitor import Monitor
from algorithms.expressions.tables import features_of
from algorithms.methods import METHODS
from algorithms.rules.fits import Context
from algorithms.stakes import Stakes
from tests.benchmarks.fits import PEERS
from tests.benchmarks.harness import Case, Contest
from tests.benchmarks.tables import LARGE


def cases():
    yield Case(f"ten-fold validation of qda, {LARGE}", 8, partial(validating, LARGE))


def validating(table):
    X, y = table.make()
    features, validation = features_of(X, table.features), Validation(scheme="random", folds=10)
    folds = PredefinedSplit(validation.divide(labelled_sample(X, y, features)[0]).of_row)

    def ours():
        sample = labelled_sample(X, y, features)[0]
        policy = Stakes(novelty=False).policy(sample.classes, sample.counts)
        learner = METHODS["qda"].learner({"unbiased": False})
        return hold_out(sample, learner, Context(policy, Monitor().quiet()), validation).decide(policy).choices

    # The peer takes its priors from each fold, which can move a row that lies on a boundary.
    peer = partial(cross_val_predict, PEERS["qda"](), X, y, cv=folds)
    return Contest(ours, peer, lambda a, b: np.count_nonzero(a != b) <= 1 + len(X) / 10_000, X.nbytes)
