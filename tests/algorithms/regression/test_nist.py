"""NIST's certified regressions."""

import numpy as np
import pytest

import algorithms
from tests.references import expected, table

DIGITS = {"norris": 11, "pontius": 10, "noint1": 13, "noint2": 13, "filip": 10, "longley": 10}
DIGITS |= {"wampler1": 8, "wampler2": 10, "wampler3": 8, "wampler4": 7, "wampler5": 5}


def certified(shared, name):
    answer = expected(shared)["nist"][name]
    values, _, _ = table(shared, answer["file"])
    intercept = "1" in answer["terms"]
    degree = len(answer["terms"]) - intercept if values.shape[1] == 2 else 1
    return values[:, :-1], values[:, -1], {"degree": degree, "intercept": intercept}, answer


@pytest.mark.parametrize("method", ["least-squares", "rls"])
@pytest.mark.parametrize(("name", "digits"), DIGITS.items())
def test_certified_values(shared, method, name, digits):
    X, y, options, answer = certified(shared, name)
    rule = algorithms.fit(method, X, y, **options)
    np.testing.assert_allclose(rule.coefficients, answer["coefficients"], rtol=10.0**-digits)
    assert rule.r_squared == pytest.approx(answer["r_squared"], rel=1e-10)
    if answer["residual_sd"]:
        np.testing.assert_allclose(rule.standard_errors, answer["standard_errors"], rtol=1e-9)
        assert rule.residual_sd == pytest.approx(answer["residual_sd"], rel=1e-9)
    else:
        assert rule.residual_sd < 1e-9 * np.ptp(y)
    assert rule.notes == ()
