"""Samples and shortcuts that the tests of this package share."""

import numpy as np

from algorithms.assess.validation import Validation, hold_out
from algorithms.base.monitor import Monitor
from algorithms.methods import METHODS
from algorithms.rules.fits import Context
from algorithms.sampling.sample import Sample
from algorithms.stakes import Stakes

STAKES = [
    {},
    {"costs": {"B": 50}, "priors": {"B": 0.01}},
    {"costs": {"C": 3}, "reject_cost": 0.3},
    {"costs": {"A": 2}, "reject_cost": 0.2, "undecided": "B"},
    {"losses": {"A": {"B": 4, "A": 0.1}, "C": {"A": 0.5}}, "undecided": "C", "novelty": False},
]


def sample_of(X, labels, groups=None, features=None, ordered=False):
    X = np.asarray(X, float).reshape(len(labels), -1)
    classes, y = np.unique(labels, return_inverse=True)
    codes = None if groups is None else np.unique(groups, return_inverse=True)[1]
    names = tuple(features or (f"x{j}" for j in range(X.shape[1])))
    return Sample(X, y.astype(np.int16), tuple(map(str, classes)), names, codes, ordered)


def normal_classes(counts=(100, 100), features=3, gap=2.0, seed=0):
    """Classes A, B, ... in random order, `gap` apart along the first feature."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    X = rng.normal(size=(len(y), features))
    X[:, 0] += gap * y
    return X, np.array(list("ABCDEFGH"))[y]


def context_of(sample, monitor=None, **stakes):
    return Context(Stakes(**stakes).policy(sample.classes, sample.part_counts), monitor or Monitor())


def learner_of(method, **options):
    return METHODS[method].learner(options)


def validated(sample, method="lda", scheme="auto", folds=5, **stakes):
    """The held-out evidence, and the policy that it was found under."""
    context = context_of(sample, **stakes)
    return hold_out(
        sample, learner_of(method), context, Validation(scheme=scheme, folds=folds), "Batch"
    ), context.policy
