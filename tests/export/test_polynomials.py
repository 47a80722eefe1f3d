"""Whatever shows a polynomial is parsed and evaluated, and must give the fit to a tenth of its RMS error."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import algorithms
import workbench
from algorithms import Feature
from tests.algorithms.regression.test_nist import DIGITS, certified
from workbench.analysis.kinds.regression import RegressionOutcome, coefficient_rows
from workbench.export.words import rule_in_words

RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
UNITS = {"°C": 1, "nm": 1, "V": 1, "mV": 1e-3, "Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9}


def evaluated(formula, rule, X):
    """As a reader would, in extended precision. A unit is a factor."""
    formula = re.sub("[⁰¹²³⁴-⁹]+", lambda power: "**" + power[0].translate(RAISED), formula)
    formula = re.sub(r"(?<=\d) (?=[°A-Za-z])", "*", formula).replace("°C", "1")
    formula = formula.replace("−", "-").replace("×", "*").replace("·", "*")
    columns = np.reshape(X, (len(X), -1)).T.astype(np.longdouble)
    return eval(formula, {"ln": np.log, **UNITS, **{f.name: x for f, x in zip(rule.features, columns, strict=True)}})


def formulas_of(rule):
    """From the window's and the report's table, the command line's, and the sentence if it holds one."""
    yield " + ".join(
        f"{value} * {unit or 1} * {term.replace('offset', '1')}" for term, value, _, unit in coefficient_rows(rule)[1:]
    )
    lines = RegressionOutcome.equation(SimpleNamespace(rule=rule))[1:]
    yield " + ".join(" * ".join(filter(None, cells[:3])) for cells in lines)
    if formula := rule_in_words(rule).partition(" = ")[2]:
        yield formula


def check(rule, X, y):
    fitted = rule.predict(X)
    # An exact fit has no error but rounding's.
    allowed = max(np.sqrt(np.mean((fitted - y) ** 2)) / 10, 1e-12 * np.ptp(y), 1e-14 * abs(y).max())
    for formula in formulas_of(rule):
        assert abs(evaluated(formula, rule, X) - fitted).max() <= allowed, formula


def grating(degree=3, noise=0.002):
    wl = np.linspace(1549, 1551, 21)
    T = 25 + 97.3 * (wl - 1550) + 1.9 * (wl - 1550) ** 2 - 0.7 * (wl - 1550) ** 3 + noise * np.sin(1e3 * wl)
    names = {"features": [Feature("wl", "nm")], "target": Feature("T", "°C")}
    return algorithms.fit("least-squares", wl, T, degree=degree, **names), wl, T


def test_an_exact_polynomial_reads_as_it_was_made():
    assert rule_in_words(grating(noise=0)[0]) == (
        "T = 25 °C + 97.3 °C/nm × (wl − 1550 nm) + 1.9 °C/nm² × (wl − 1550 nm)² − 0.7 °C/nm³ × (wl − 1550 nm)³"
    )


@pytest.mark.parametrize("degree", [1, 2, 3, 4, 7])
def test_a_calibration_far_from_zero(degree):
    check(*grating(degree))


def test_prefixes_keep_the_formula_true():
    f = np.linspace(2.3951e9, 2.4083e9, 30)
    level = 0.3 + 0.01 * np.sin(f / 5e6)
    names = {"features": [Feature("f", "Hz")], "target": Feature("U", "V")}
    rule = algorithms.fit("least-squares", f, level, degree=3, **names)
    assert "mV/MHz² × (f − 2400 MHz)²" in rule_in_words(rule)
    check(rule, f, level)


@given(seed=st.integers(0, 10**6), n=st.integers(1, 2), degree=st.integers(1, 4), logarithm=st.booleans())
def test_any_offset_scale_and_noise(seed, n, degree, logarithm):
    rng = np.random.default_rng(seed)
    u = rng.uniform(-1, 1, (40, n))
    y = (u @ rng.normal(size=n) + 0.3) ** degree + rng.normal(size=40) * rng.choice([0, 1e-9, 1e-4, 0.3])
    y = (y + rng.choice([0, 1e4])) * 10.0 ** rng.integers(-9, 9)
    X = (u + rng.choice([0, 1.5, -300, 1e7], n)) * 10.0 ** rng.integers(-9, 9, n)
    X[:, 0] = np.exp(u[:, 0] + 9) if logarithm else X[:, 0]
    features = [Feature("a", logarithm=logarithm), Feature("b")][:n]
    check(algorithms.fit("least-squares", X, y, degree=degree, features=features), X, y)


@pytest.mark.parametrize("name", DIGITS)
def test_nists_sets(shared, name):
    X, y, options, _ = certified(shared, name)
    check(algorithms.fit("least-squares", X, y, **options), X, y)


def test_standard_errors_are_those_of_the_centred_terms(tmp_path):
    rule, wl, T = grating()
    plain = algorithms.fit("least-squares", wl - 1550, T, degree=3)
    np.testing.assert_allclose(rule.about(np.array([1550.0]))[2], plain.standard_errors, rtol=1e-6)
    workbench.save_rule(rule, tmp_path / "rule.json")
    loaded, rows = coefficient_rows(workbench.load_rule(tmp_path / "rule.json")), coefficient_rows(rule)
    assert loaded == rows
