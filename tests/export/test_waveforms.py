import json

import numpy as np
import pytest

from algorithms import InputError, fit
from tests.export import waveforms
from tests.export.rules import rule_named
from tests.export.runners import by_c, by_product
from workbench.export.rulefile import decode, encode, stored
from workbench.export.targets import generate

FEW = "a few features of waveforms"


def test_the_rules_have_the_shapes_that_they_are_named_for():
    assert len(rule_named(FEW).model_features) < 10
    assert {curve.name for curve in rule_named(FEW).curves} == {"Force", "Sound"}
    assert len(rule_named("many features of waveforms").model_features) > 300


@pytest.mark.parametrize("target", ["st", "xlsx"])
def test_a_small_target_refuses_with_the_reason(target):
    with pytest.raises(InputError, match=r"waveform's samples\. C99 and Python can"):
        generate(stored(rule_named(FEW)), target, "press")


@pytest.mark.parametrize("name", [FEW, "a checklist on waveforms", "a screen of waveforms"])
def test_single_precision_gives_the_same_decisions(name, tmp_path):
    rule = rule_named(name)
    columns = [[each.name for each in waveforms.COLUMNS].index(each.name) for each in rule.used_inputs]
    kept = stored(rule.narrowed(), rows=waveforms.strokes(40)[0][:, columns])
    rows = np.vstack([waveforms.queries(rule), waveforms.strokes(300, 5)[0][:, columns]])
    found = by_c(kept, np.where(abs(rows) > 1e30, 9.9e37, rows).astype(np.float32, order="C"), tmp_path, "c-float")
    assert found[:2] == by_product(kept.rule, rows)[:2]


@pytest.mark.parametrize(("scale", "level", "cause"), [(1e-25, 0, "beyond the range"), (1, 1e8, "cannot resolve")])
def test_curves_that_a_float_cannot_hold_are_refused(scale, level, cause):
    X, y = waveforms.strokes(80)
    X = level + scale * 1e5 * X[:, -waveforms.SAMPLES :]
    with pytest.raises(InputError, match=f"{cause}.*C99 and Python can"):
        generate(stored(fit("lda", X, y == "SQUEAL", waveform=True), rows=X), "c-float", "press")


@pytest.mark.parametrize(
    ("pattern", "step", "entries"), [("t{}", 1, 1), ("ch2 {:03} nm", 5, 1), ("t{}_ch1", 1, waveforms.SAMPLES)]
)
def test_evenly_numbered_samples_are_one_entry(pattern, step, entries):
    (X, y), names = waveforms.strokes(40), [pattern.format(i * step) for i in range(waveforms.SAMPLES)]
    content = encode(stored(fit("lda", X[:, -len(names) :], y == "SQUEAL", features=names, waveform=True)))
    assert len(json.loads(content)["inputs"]) == entries
    assert [each.name for each in decode(content, "rule.json").rule.inputs] == names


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
