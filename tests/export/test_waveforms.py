import json

import pytest

from algorithms import InputError
from tests.export.rules import rule_named
from workbench.export.rulefile import decode, encode, stored
from workbench.export.targets import generate

FEW = "a few features of waveforms"


def test_the_rules_have_the_shapes_that_they_are_named_for():
    assert len(rule_named(FEW).model_features) < 10
    assert {curve.name for curve in rule_named(FEW).curves} == {"Force", "Sound"}
    assert len(rule_named("many features of waveforms").model_features) > 300


@pytest.mark.parametrize("target", ["c-float", "st", "xlsx"])
def test_a_small_target_refuses_with_the_reason(target):
    with pytest.raises(InputError, match=r"waveform's samples\. C99 and Python can"):
        generate(stored(rule_named(FEW)), target, "press")


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"stop": 45}, "runs past the end"),
        ({"start": 44}, "is empty"),
        ({"width": 30}, "runs past the end"),
        ({"series": "spectrum", "width": 2}, "has no width"),
        ({"statistic": "quantile"}, "do not suit"),
        ({"statistic": "likeness"}, "do not suit"),
    ],
)
def test_a_measure_that_would_read_beyond_its_curve_is_refused(change, fault):
    file = json.loads(encode(stored(rule_named(FEW))))
    measure = {"series": "level", "statistic": "mean", "start": 0, "stop": 44} | change
    expression = {"operation": "measure", "operands": [file["curves"][0]["first"]], "measure": measure}
    file["features"][0]["expression"] = expression
    with pytest.raises(InputError, match=fault):
        decode(json.dumps(file).encode(), "rule.json")
