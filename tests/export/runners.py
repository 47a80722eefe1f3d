"""Ways to run a stored rule. Each gives (choices, reason texts, numbers), with a row of numbers for each row."""

import functools
import os
import re
import runpy
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from algorithms import Reason, Rule
from tests.export import evaluator
from tests.export.rules import EVERY_RULE, queries, rule_named
from workbench.export.rulefile import decode, encode, stored
from workbench.export.targets import generate

GCC = ["gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic"]
DRIVER = """
#include <stdio.h>
#include "stand_rule.h"
int main(void)
{
    REAL values[WIDTH];
    while (fread(values, sizeof values, 1, stdin)) {
#ifdef CLASSIFIER
        stand_rule_result result = DECIDE(values);
        printf("%s;%d", stand_rule_reason_texts[result.reason], result.decision);
        for (int k = 0; k < STAND_RULE_CLASSES; k++)
            printf(";%.17g", (double)result.posteriors[k]);
#else
        stand_rule_result result = stand_rule_predict(values);
        printf("%s;-1;%.17g", stand_rule_reason_texts[result.reason], (double)result.prediction);
#endif
        printf("\\n");
    }
    return stand_rule_self_test();
}
"""


def write_code(kept, target, folder, name):
    code = generate(kept, target, name)
    for source in (text for file, text in code.files.items() if file.endswith(".c")):
        tables = re.findall(r"^(?:static )?(?:const|TABLE) [^(=]*= ([^;]*);", source, re.MULTILINE)
        # Under Microsoft's headers NAN is a calculation, which a static table cannot hold.
        assert tables and not [table for table in tables if "NAN" in table and '"' not in table]
    return code.write(folder)


def taking(rule, rows):
    """Rows that are wider than the rule's inputs go on with all of its optional ones."""
    return rule.with_optional([each.name for each in rule.optional_inputs] if rows.shape[1] > len(rule.inputs) else [])


def padded(rule, rows):
    """With a gap for each optional input."""
    return np.pad(rows, ((0, 0), (0, len(rule.optional_inputs))), constant_values=np.nan)


def by_name(rule, rows):
    return [dict(zip([each.name for each in taking(rule, rows).inputs], row, strict=True)) for row in rows.tolist()]


def by_product(rule, rows):
    found = taking(rule, rows).decide(rows)
    reasons = [Reason(reason).text for reason in found.reasons]
    if isinstance(rule, Rule):
        return found.choices.tolist(), reasons, found.posteriors.T
    return [-1] * len(rows), reasons, found.values[:, None]


def by_reloading(kept, rows, folder):
    return by_product(decode(encode(kept), "rule.json").rule, rows)


def by_the_manual(kept, rows, folder):
    file = evaluator.load(encode(kept))
    texts = {reason.name.lower(): reason.text for reason in Reason}
    results = [
        evaluator.evaluate(file, [*row.values()][: len(file["inputs"])], row) for row in by_name(kept.rule, rows)
    ]
    return _tabled(kept.rule, [(first, texts.get(reason), *rest) for first, reason, *rest in results])


def by_python(kept, rows, folder):
    module = python_module(kept, folder)
    assert module["self_test"]() == 0
    inputs = taking(kept.rule, rows).inputs
    rows = [list(map(_as_given, inputs, row)) for row in rows.tolist()]
    if inputs != kept.rule.inputs:
        rows = [{each.name: value for each, value in zip(inputs, row, strict=True)} for row in rows]
    if not isinstance(kept.rule, Rule):
        return _tabled(kept.rule, [module["predict"](row) for row in rows])
    results = [module["decide"](row) for row in rows]
    return _tabled(kept.rule, [(*rest, shares and [shares[k] for k in kept.rule.classes]) for *rest, shares in results])


def by_c(kept, rows, folder, target="c"):
    write_code(kept, target, folder, "stand")
    real = ["-DREAL=double"] if target == "c" else ["-DREAL=float", "-Wdouble-promotion", "-Wfloat-conversion"]
    entry = [
        f"-DWIDTH={rows.shape[1]}",
        "-DDECIDE=stand_rule_decide" + "_all" * (rows.shape[1] > len(kept.rule.inputs)),
    ]
    program = compiled(folder, DRIVER, *entry, *real, *["-DCLASSIFIER"] * isinstance(kept.rule, Rule))
    output = subprocess.run([program], input=rows.tobytes(), capture_output=True, check=True).stdout
    lines = [line.split(";") for line in output.decode().splitlines()]
    return [int(line[1]) for line in lines], [line[0] for line in lines], np.array([line[2:] for line in lines], float)


def python_module(kept, folder):
    (path,) = write_code(kept, "python", folder, "stand")
    return runpy.run_path(str(path))


def needed(program):
    """The path of a program that CI installs."""
    if not (path := shutil.which(program)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return path


def compiled(folder, main, *flags):
    """A program from `main` and every C file in the folder."""
    needed("gcc")
    (folder / "main.c").write_text(main)
    command = [*GCC, *flags, *map(str, folder.glob("*.c")), "-o", str(folder / "program"), "-lm"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr
    return folder / "program"


def assert_agree(found, expected):
    assert found[1] == expected[1]
    assert found[0] == expected[0]
    np.testing.assert_allclose(found[2], expected[2], rtol=1e-9 if expected[2].shape[1] == 1 else 0, atol=1e-9)


def _as_given(read, value):
    return dict(enumerate(read.categories)).get(value, "a stranger") if read.categories and value == value else value


def _tabled(rule, results):
    reasons = [result[1] or "" for result in results]
    if not isinstance(rule, Rule):
        return [-1] * len(results), reasons, np.array([result[:1] for result in results], float)
    choices = [-1 if result[0] is None else rule.classes.index(result[0]) for result in results]
    return choices, reasons, np.array([result[2] or [np.nan] * len(rule.classes) for result in results])


RUNNERS = [by_reloading, by_the_manual, by_python, by_c]


@functools.cache
def rules_without_stored_rows():
    """Those of the shared list that a PLC and a workbook must hold, by name."""
    rules = {name: stored(rule_named(name)) for name in EVERY_RULE}
    return {name: kept for name, kept in rules.items() if not kept.document.lower().stores_rows}


def with_a_missing_code():
    """A stored rule in whose first input -200 is a gap, rows that hold that code, and what the rule gives for them."""
    kept = stored(replace(rule := rule_named("lda").narrowed(), missing_codes={rule.inputs[0].name: [-200]}))
    rows = queries(kept.rule, 50)
    rows[::2, 0] = -200
    return kept, np.ascontiguousarray(rows), by_product(kept.rule, with_overloads(np.where(rows == -200, np.nan, rows)))


def with_overloads(rows):
    """As the targets without a double's range or infinity take them."""
    return np.where(abs(rows) >= 9.9e37, np.copysign(np.inf, rows), rows)
