import numpy as np
import pytest

from algorithms.expressions.features import Input
from algorithms.expressions.operations import OPERATIONS
from algorithms.expressions.spelling import found_feature
from algorithms.expressions.tree import Call, Constant, Reading, evaluate

INPUTS = [Input("Torque", "Nm"), Input("Speed", "rpm"), Input("T1", "°C"), Input("T2", "°C"), Input("a-b")]
TORQUE, SPEED, T1, T2, ODD = (Reading(each.name) for each in INPUTS)
INF, NAN = np.inf, np.nan


def call(operation, *operands):
    return Call(operation, tuple(Constant(each) if isinstance(each, int | float) else each for each in operands))


@pytest.mark.parametrize(
    ("expression", "name", "unit"),
    [
        (call("multiply", TORQUE, SPEED), "Torque × Speed", "Nm·rpm"),
        (call("subtract", T2, call("multiply", 0.98, T1)), "T2 − 0.98 × T1", "K"),
        (call("divide", T2, T1), "T2 / T1", ""),
        (call("divide", TORQUE, call("multiply", SPEED, SPEED)), "Torque / (Speed × Speed)", "Nm/rpm²"),
        (call("multiply", ODD, call("add", T1, -2)), '"a-b" × (T1 + (−2))', ""),
    ],
)
def test_a_found_formula_is_named_as_people_write_it(expression, name, unit):
    feature = found_feature(expression, INPUTS)
    assert (feature.name, feature.unit, feature.formula) == (name, unit, expression)


@pytest.mark.parametrize(
    ("operation", "operands", "result"),
    [
        ("divide", (1, 0), NAN),
        ("divide", (1, INF), NAN),
        ("divide", (INF, -2), -INF),
        ("multiply", (INF, 0), NAN),
        ("multiply", (INF, INF), INF),
        ("multiply", (-INF, -INF), NAN),
        ("multiply", (-INF, 2), -INF),
        ("subtract", (INF, INF), NAN),
        ("power", (0, -1), NAN),
        ("power", (-8, 0.5), NAN),
        ("power", (-INF, 2), NAN),
        ("power", (INF, 2), INF),
        ("power", (INF, -1), NAN),
        ("power", (-2, 3), -8),
        ("abs", (-INF,), NAN),
        ("exp", (-INF,), NAN),
        ("atan", (INF,), NAN),
        ("atan2", (0, 0), NAN),
        ("log10", (0,), NAN),
        ("min", (INF, 3), 3),
    ],
)
def test_an_undetermined_result_is_a_gap(operation, operands, result):
    np.testing.assert_equal(evaluate(call(operation, *map(float, operands)), None), result)


@pytest.mark.parametrize("operation", OPERATIONS.values(), ids=OPERATIONS)
def test_no_operation_fills_a_gap(operation):
    for other in (0.0, 1.0, INF):
        for operands in [(NAN,)] if operation.operands == 1 else [(NAN, other), (other, NAN)]:
            assert np.isnan(evaluate(call(operation.name, *operands), None))
