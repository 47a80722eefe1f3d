import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import algorithms
from algorithms import Feature, InputError
from algorithms.expressions.features import Input
from algorithms.expressions.formulas import Scope
from algorithms.expressions.spelling import quoted, spelled
from algorithms.expressions.syntax import FormulaError
from algorithms.expressions.tree import evaluate

ROW = {
    "U": (2.0, "V"),
    "Drop": (500.0, "mV"),
    "I": (4.0, "mA"),
    "Torque": (10.0, "Nm"),
    "Speed": (60.0, "rpm"),
    "f": (3.0, "Hz"),
    "T1": (20.0, "°C"),
    "T2": (30.0, "°C"),
    "Tk": (303.15, "K"),
    "Tf": (86.0, "°F"),
    "Phase": (30.0, "°"),
    "In": (-10.0, "dBm"),
    "Out": (5.0, "dBm"),
    "Loss": (2.0, "dB"),
    "Count": (6.0, "pcs"),
    "Length": (3.0, "mm"),
    "x": (3.0, ""),
}


def worked_out(*texts, row=ROW):
    scope = Scope([Input(name, unit) for name, (_, unit) in row.items()] + [Input("Type")], {"Type"})
    feature = [scope.add(text) for text in texts][-1].feature
    return float(evaluate(feature.formula, lambda name: np.array(row[name][0]))), feature.unit


@pytest.mark.parametrize(
    ("texts", "value", "unit"),
    [
        ("y = 1 + 2 * x ^ 2", 19, ""),
        ("y = -x**2 + 2^-1", -8.5, ""),
        ("y = 2^x^2 / 4 / 2", 64, ""),
        ("y = x² × 2 − 1e-1 ÷ .5", 17.8, ""),
        ("y = log(x) + LOG10(100) + log2(8) + pi", math.log(3) + 5 + math.pi, ""),
        ("y = hypot(x, 4) + mean(x, 1, 2) + max(1, x, 2) + min(x, 0)", 10, ""),
        ("y = U + Drop", 2.5, "V"),
        ("y = Drop - 2 * U", -3500, "mV"),
        ("y = max(U, Drop)", 2, "V"),
        ("y = hypot(U, 3 * Drop)", 2.5, "V"),
        ("y = U + Drop / 1000", 2.5, "V"),
        ("y = Drop / 1000 + U", 2.5, "V"),
        ("a = Drop / 1000; y = a + Drop", 1, "V"),
        ("y = Drop / U", 0.25, ""),
        ("y = 20 * log10(U / Drop)", 20 * math.log10(4), ""),
        ("y [%] = Drop / U", 25, "%"),
        ("y [%] = 100 * Drop / U", 25, "%"),
        ("y = U - x * Drop", 0.5, ""),
        ("y = U - x * I", -10, ""),
        ("y [V] = x * Drop", 1.5, "V"),
        ("y = 2 * U * I", 16, "mW"),
        ("y = T1 / Tk", 293.15 / 303.15, ""),
        ("t = 1 / f; y = t / 60", 1 / 180, "min"),
        ("y = U * I", 8, "mW"),
        ("y = U / I", 0.5, "kΩ"),
        ("y = U - 0.25 * I", 1, "V"),
        ("y = Torque * Speed", 600, "Nm·rpm"),
        ("y [W] = Torque * Speed", 20 * math.pi, "W"),
        ("y [W] = Torque * Speed * 2 * pi / 60", 20 * math.pi, "W"),
        ("y = Torque * Speed / 9550", 600 / 9550, "kW"),
        ("y = f - Speed", 2, "Hz"),
        ("y = T2 - T1", 10, "K"),
        ("y = Tk - T1", 10, "K"),
        ("y = T1 - Tf", -10, "K"),
        ("y = Tf - T1", 18, "Δ°F"),
        ("y = (T1 + Tf) / 2", 25, "°C"),
        ("rise = Tf - T1; y = T1 + rise", 30, "°C"),
        ("rise = T2 - T1; y = rise + Tf", 104, "°F"),
        ("y [°F] = T2 - T1", 18, "°F"),
        ("y [K] = T1", 293.15, "K"),
        ("y = T1 + 273.15", 293.15, "K"),
        ("y [°C] = (Tf - 32) * 5 / 9", 30, "°C"),
        ("y = (T2 - T1) / (U * I)", 1.25, "K/(V·mA)"),
        ("y = sin(Phase)", 0.5, ""),
        ("y = Out - In", 15, "dB"),
        ("y = Out - Loss", 3, "dBm"),
        ("y = Count / Length", 2, "pcs/mm"),
    ],
)
def test_values_and_units(texts, value, unit):
    assert worked_out(*texts.split("; ")) == (pytest.approx(value, rel=1e-12), unit)


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("U * I", "U", "Begin with a name"),
        ("U = x", "U ", "already"),
        ("y = Torqe * 2", "Torqe", "Did you mean “Torque”"),
        ("y = Rotor speed * 2", "Rotor speed", "no column"),
        ("y = U + * I", "*", "missing before"),
        ("y = 2 U", "U", "operator"),
        ("y = (U + 1", "(", "never closed"),
        ("y = U + 1)", ")", "never opened"),
        ("y = 0,5 * U", ",", "decimals"),
        ("y = 1 + (U + I)", "U + I", "V and mA"),
        ("y = (U + Drop) / 2 - I", "(U + Drop) / 2 - I", "V and mA"),
        ("y = T1 + Tk", "T1 + Tk", "a temperature or a rise"),
        ("y [A] = U", "U", "cannot be converted"),
        ("y = sqr(x)", "sqr", "“sqrt”"),
        ("y = sqrt(x, 2)", "sqrt", "1 value"),
        ("y = Type * 2", "Type", "text"),
        ("y = x / (1 - 1)", "x / (1 - 1)", "zero"),
        ("y = x * 9^9^9", "9^9^9", "too large"),
        ("y = 1 + 2", "1 + 2", "no column"),
        ("y = x.real", ".", "no meaning"),
        ("y = __import__('os')", "__import__", "functions"),
        ("y = x < 2", "<", "no meaning"),
    ],
)
def test_a_wrong_formula_is_pointed_at(text, place, words):
    with pytest.raises(FormulaError) as caught:
        worked_out(text)
    error = caught.value
    assert (text[error.start : error.end], words in error.reason) == (place, True)
    assert str(error).endswith("\n  " + " " * error.start + "^" * len(place))


@pytest.mark.parametrize(
    "texts",
    [
        ["y = " + "(" * 500 + "x" + ")" * 500],
        ["y = " + "-" * 390 + "x"],
        ["y = " + "x^" * 190 + "x"],
        ["y = " + "x + " * 5000 + "x"],
        ["a0 = x", *(f"a{i + 1} = a{i} * a{i}" for i in range(60))],
        ["a0 = x", *(f"a{i + 1} = a{i} + 1" for i in range(60))],
    ],
)
def test_length_and_depth_have_limits(texts):
    with pytest.raises(FormulaError, match="may"):
        worked_out(*texts)


@pytest.mark.parametrize("name", ["Air temp", "lambda", "µ", "ﬁ", "V(out)", "x[0]", "max", "e", "2nd", "a²", "温度"])
def test_most_names_need_no_quotes(name):
    row = {name: (3.0, ""), "Air": (5.0, ""), "fi": (7.0, ""), "μ": (9.0, "")}
    assert worked_out(f"y = max({name}, 1)*2+{name}", row=row)[0] == 9


def test_a_name_that_is_also_arithmetic_needs_quotes():
    row = {"a": (5.0, ""), "b": (2.0, ""), "a-b": (7.0, "")}
    assert [worked_out(f"y = {text}", row=row)[0] for text in ('"a-b"', "`a-b`", "a - b")] == [7, 7, 3]
    with pytest.raises(FormulaError, match="both a column and arithmetic"):
        worked_out("y = a-b", row=row)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(min_size=1, max_size=12).filter(lambda name: name not in ("y", "Type")))
def test_any_name_can_be_written(name):
    assert worked_out(f"y = 2 * {quoted(name)}", row={name: (3.0, "")})[0] == 6


PIECES = [*'x U Drop T1 Tf 2 0 0.5 + - * / ^ ² ( ) , sqrt( max( ln( = " ['.split(), " "]  # noqa: SIM905


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=9).map("".join))
def test_any_text_is_a_formula_or_a_message(text):
    try:
        unit = worked_out("y = " + text)[1]
    except FormulaError as error:
        assert 0 <= error.start <= error.end <= len("y = " + text)
    else:
        assert isinstance(unit, str)


@pytest.mark.parametrize("text", ["a - (b - c) / (a * b)", "-(a + b) ^ 2 * c", "(-a) ^ 3 / -b ^ c", "a ^ b ^ -c"])
def test_a_spelled_formula_reads_back(text):
    row = {"a": (1.5, ""), "b": (0.7, ""), "c": (1.2, "")}
    formula = Scope(list(map(Input, row)), ()).add("y = " + text).feature.formula
    assert worked_out("y = " + spelled(formula), row=row) == worked_out("y = " + text, row=row)


def test_a_rule_takes_the_raw_columns():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"Note": "n", "U": random.uniform(1, 9, 400), "I": random.uniform(1, 9, 400)})
    y = table.U / table.I > 1.5
    rule = algorithms.fit("threshold", table, y, features=[Feature("R", logarithm=True)], derive={"R": "U / I"})
    assert [each.name for each in rule.inputs] == ["U", "I"]
    assert np.mean(rule.predict(table) == y) > 0.97
    assert list(rule.predict([[8, 2], [2, 8], [2, 0]])) == [True, False, None]
    power = algorithms.fit("least-squares", table[["U", "I"]].to_numpy(), table.U * table.I, derive="P = x1 * x2")
    assert power.predict([[3, 4]]) == pytest.approx([12])
    with pytest.raises(InputError, match="holds text"):
        algorithms.fit("lda", table, y, derive="P = Note * 2")


@pytest.mark.parametrize("degree", [1, 2])
def test_a_regression_takes_categories(degree):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"T": random.normal(size=200), "Alloy": random.choice(["a", "b", "c"], 200)})
    y = 2 * table["T"] + table.Alloy.map({"a": 0, "b": 5, "c": -3})
    rule = algorithms.fit("least-squares", table, y, degree=degree)
    found = rule.decide(pd.DataFrame({"T": 1.0, "Alloy": ["a", "b", "c", "d"]}))
    np.testing.assert_allclose(found.values, [2, 7, -1, np.nan], atol=1e-9)
    assert (found.reasons[-1], rule.notes) == (algorithms.Reason.UNSEEN, ())
