"""No method's decisions depend on units, offsets, or the order of columns or classes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import algorithms
from algorithms.methods import METHODS, Classifier
from algorithms.models.checklist import Checklist

# A product or a ratio changes with an offset. The checklist's own tests rescale them.
NO_FORMULAS = {name: {"formulas": False} for name in ("auto", "checklist")}
CLASSIFIERS = [(name, NO_FORMULAS.get(name, {})) for name, method in METHODS.items() if isinstance(method, Classifier)]
THRESHOLDS = [
    ("threshold", {"direction": direction, "cut": cut})
    for direction in ("feature", "fisher", "centres")
    for cut in ("normal", "equal-variance", "midpoint", "kernel")
]


@pytest.mark.parametrize(("method", "options"), CLASSIFIERS + THRESHOLDS, ids=str)
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6), classes=st.integers(2, 4), n=st.integers(1, 4))
def test_decisions_survive_a_change_of_units_and_order(method, options, seed, classes, n):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.r_[np.repeat(np.arange(classes), 15), rng.integers(classes, size=60)])
    X = rng.normal(size=(len(y), n)) * rng.uniform(0.5, 2, (classes, n))[y] + rng.normal(0, 2, (classes, n))[y]
    X = X @ (np.eye(n) + 0.3 * rng.normal(size=(n, n)))
    queries = np.r_[X, rng.normal(0, 12, (40, n))]
    costs = rng.choice([1.0, 5.0, 50.0], classes)
    scales = rng.choice([-1, 1], n) * 10.0 ** rng.uniform(-12, 9, n)
    offsets, columns, names = scales * rng.normal(0, 1e3, n), rng.permutation(n), rng.permutation(classes)

    def changed(rows):
        return (rows * scales + offsets)[:, columns]

    plain = algorithms.fit(method, X, y, costs=dict(enumerate(costs)), **options)
    if isinstance(plain.fitted.model, Checklist):
        # Limits are rounded, though never across a training row. Of two that take the same rows, the first is chosen.
        queries, scales, columns = X, abs(scales), np.arange(n)
    other = algorithms.fit(method, changed(X), names[y], costs=dict(zip(names, costs, strict=True)), **options)
    assert list(other.predict(changed(queries))) == [None if k is None else names[k] for k in plain.predict(queries)]
    np.testing.assert_allclose(other.predict_proba(changed(X))[:, names], plain.predict_proba(X), atol=1e-6)
