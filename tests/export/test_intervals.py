"""A prediction's interval is the same in the reloaded rule, the manual's arithmetic, C and Python."""

import subprocess

import numpy as np
import pytest

from tests.export import evaluator
from tests.export.rules import queries, rule_named
from tests.export.runners import compiled, python_module, write_code
from workbench.export.rulefile import decode, encode, stored

DRIVER = """
#include <stdio.h>
#include "stand_rule.h"
int main(void)
{
    double values[STAND_RULE_FEATURES];
    while (fread(values, sizeof values, 1, stdin))
        printf("%.17g %.17g\\n", stand_rule_predict(values).low, stand_rule_predict(values).high);
    return 0;
}
"""


@pytest.mark.parametrize("name", ["network", "found formulas", "growing noise", "cubic", "through zero", "lms"])
def test_every_form_gives_the_same_interval(name, tmp_path):
    kept = stored(rule_named(name))
    rows = np.ascontiguousarray(queries(kept.rule, 300)[21:])
    rows = rows[np.isfinite(kept.rule.predict(rows))]
    expected, file, module = kept.rule.interval(rows), evaluator.load(encode(kept)), python_module(kept, tmp_path)
    write_code(kept, "c", tmp_path, "stand")
    printed = subprocess.run([compiled(tmp_path, DRIVER)], input=rows.tobytes(), capture_output=True, check=True).stdout
    assert len(rows) > 50 and (expected[:, 0] < expected[:, 1]).all()
    for found in (
        decode(encode(kept), "rule.json").rule.interval(rows),
        [evaluator.evaluate(file, row)[2:] for row in rows.tolist()],
        [(result.low, result.high) for result in map(module["predict"], rows.tolist())],
        np.array(printed.split(), float).reshape(-1, 2),
    ):
        np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-7)


def test_the_variants_have_the_shapes_that_they_are_named_for():
    assert rule_named("network").band.remoteness
    assert rule_named("found formulas").target.logarithm
    assert rule_named("growing noise").band.noise.driver is not None
