"""Fitting a rule from Python."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from algorithms.arrays import Floats
from algorithms.errors import InputError
from algorithms.features import Feature, as_matrix, coded_labels, feature_points, features_of, logged_names
from algorithms.fits import Context
from algorithms.methods import Classifier, Regressor, method_named
from algorithms.monitor import Monitor
from algorithms.sample import Sample
from algorithms.stakes import Stakes
from algorithms.training import check_classes


def fit(
    method: str,
    X: ArrayLike,
    y: ArrayLike,
    *,
    priors: Mapping[Any, float] | None = None,
    costs: Mapping[Any, float] | None = None,
    losses: Mapping[tuple[Any, Any], float] | None = None,
    reject_cost: float | None = None,
    undecided: Hashable | None = None,
    novelty: bool = True,
    groups: ArrayLike | None = None,
    features: Sequence[str | Feature] | None = None,
    target: str | Feature = "y",
    monitor: Monitor | None = None,
    **options: object,
) -> Any:
    """Fit `method` to rows X and labels y. It gives a `Rule`, or for a numeric target a `Regression`.

    `costs` are those of misjudging a true class, and `losses` is keyed by (true, decided). `undecided` names a
    class for rows that would get no decision. Rows that share a value of `groups` are never split in tuning.
    `target` names a numeric y. Other keywords are the method's own options.
    """
    chosen = method_named(method)
    matrix = as_matrix(X)
    described = _described(X, matrix, features)
    monitor = monitor or Monitor().quiet()
    if isinstance(chosen, Regressor):
        if priors or costs or losses or reject_cost is not None or undecided is not None:
            raise InputError(f"{method} predicts a number, so it takes no priors, costs or classes.")
        measured = Feature(target) if isinstance(target, str) else target
        regression = chosen.learner(options).train(matrix, y, described, measured, monitor)
        return regression if novelty else replace(regression, novelty=False)
    assert isinstance(chosen, Classifier)
    by_true_class: dict[str, dict[str, float]] = {}
    for (true, decided), loss in (losses or {}).items():
        by_true_class.setdefault(str(true), {})[str(decided)] = loss
    stakes = Stakes(
        priors={str(name): prior for name, prior in (priors or {}).items()},
        costs={str(name): cost for name, cost in (costs or {}).items()},
        losses=by_true_class,
        reject_cost=reject_cost,
        undecided=None if undecided is None else str(undecided),
        novelty=novelty,
    )
    sample, classes = labelled_sample(matrix, y, described, groups, monitor)
    policy = stakes.policy(sample.classes, sample.counts)
    return chosen.learner(options).train(sample, Context(policy, monitor)).rule(classes, described, policy)


def labelled_sample(
    X: Floats,
    y: ArrayLike,
    features: tuple[Feature, ...],
    groups: ArrayLike | None = None,
    monitor: Monitor | None = None,
) -> tuple[Sample, tuple[Hashable, ...]]:
    """The rows that have a label, and the classes as the caller spells them."""
    codes, classes = coded_labels(y)
    group_codes = None if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
    for name, values in (("y", codes), ("groups", group_codes)):
        if values is not None and len(values) != len(X):
            raise InputError(f"X has {len(X)} rows, but {name} has {len(values)}.")
    names = tuple(map(str, classes))
    check_classes(names, "y")
    if logged := logged_names(features):
        X = feature_points(X, slice(None), features, range(len(features))).T
    sample = Sample(X, codes, names, tuple(f.name for f in features), group_codes, monitor=monitor, logged=logged)
    return (sample.take(np.flatnonzero(codes >= 0)) if codes.min() < 0 else sample), classes


def _described(X: ArrayLike, matrix: Floats, features: Sequence[str | Feature] | None) -> tuple[Feature, ...]:
    if features is None:
        return features_of(X, matrix.shape[1])
    if len(features) != matrix.shape[1]:
        raise InputError(f"X has {matrix.shape[1]} columns, but {len(features)} features are named.")
    return tuple(Feature(feature) if isinstance(feature, str) else feature for feature in features)
