"""Factors of chunks add up to the factor of all the rows."""

import functools
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import algorithms
from algorithms import Feature
from algorithms.base.monitor import Monitor
from algorithms.expressions.features import FeatureMap
from algorithms.methods import METHODS
from algorithms.regression.factor import Factor
from algorithms.regression.readings import Readings
from tests.references import expected, table


def streamed(X, y, edges, **options):
    learner, monitor = METHODS["least-squares"].learner(options), Monitor()
    features, target = tuple(Feature(f"x{j + 1}") for j in range(X.shape[1])), Feature("y")
    chunks = zip(np.split(X, edges), np.split(y, edges), strict=True)
    factors = (Factor.of(Readings.of(*chunk, features, target), learner.options, monitor) for chunk in chunks)
    return learner.from_factor(functools.reduce(operator.add, factors), FeatureMap.of(features), target, monitor)


@given(
    edges=st.lists(st.integers(0, 90), min_size=1, max_size=6).map(sorted),
    degree=st.integers(1, 3),
    products=st.booleans(),
    intercept=st.booleans(),
)
def test_any_chunks_give_the_whole_answer(edges, **options):
    rng = np.random.default_rng(0)
    # A sweep, a setting that stands still for a while, and a constant.
    X = np.c_[np.linspace(1, 5, 90) * 1e9, np.arange(90) // 18 * 1e-12, np.zeros(90)]
    y = rng.normal(size=90) + X[:, 0] * 1e-9
    X[:4, 0] = np.nan
    whole, parts = algorithms.fit("least-squares", X, y, **options), streamed(X, y, edges, **options)
    assert (parts.terms, parts.notes) == (whole.terms, whole.notes)
    np.testing.assert_allclose(parts.predict(X), whole.predict(X), atol=1e-8)
    np.testing.assert_allclose(parts.standard_errors, whole.standard_errors, rtol=1e-6)


def test_filip_sorted_and_streamed_keeps_its_digits(shared):
    values, _, _ = table(shared, "nist_filip.csv")
    values = values[values[:, 0].argsort()]
    rule = streamed(values[:, :1], values[:, 1], np.arange(5, 82, 5), degree=10)
    np.testing.assert_allclose(rule.coefficients, expected(shared)["nist"]["filip"]["coefficients"], rtol=1e-9)


@pytest.mark.parametrize("noise", [1, 1e-7])
def test_many_blocks_match_lapack(noise):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 14))
    y = X @ rng.normal(size=14) + noise * rng.normal(size=len(X))
    coefficients, squares, _, _ = np.linalg.lstsq(np.c_[np.ones(len(X)), X], y)
    rule = algorithms.fit("least-squares", X, y)
    np.testing.assert_allclose(rule.coefficients, coefficients, atol=1e-12)
    assert rule.residual_sd == pytest.approx(np.sqrt(squares[0] / (len(X) - 15)), rel=1e-7, abs=0)
