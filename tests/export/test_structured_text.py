"""Structured Text: always parsed, and compiled and run where matiec's iec2c is on the path."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tree_sitter

from algorithms import InputError, Reason
from tests.export.rules import ROWS, queries, rule_named
from tests.export.runners import (
    assert_agree,
    by_product,
    needed,
    padded,
    rules_without_stored_rows,
    with_a_missing_code,
    with_overloads,
)
from tests.export.test_code import HOSTILE, renamed
from workbench.export.codegen import literals
from workbench.export.codegen.unrolling import Unrolled
from workbench.export.rulefile import stored
from workbench.export.targets import generate

DRIVER = """
#include <stdio.h>
#include <stdlib.h>
#include "POUS.h"
#include "POUS.c"
TIME __CURRENT_TIME;
BOOL __DEBUG;
"""


def text_of(kept, name="stand"):
    (text,) = generate(kept, "st", name).files.values()
    return text


def blocks_in(text):
    """The kinds of the top-level declarations, if the text parses."""
    if sys.platform == "win32":
        pytest.skip("the Structured Text parser has no wheel, and Windows has no compiler to build it")
    import tree_sitter_iec61131_3_st

    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_iec61131_3_st.language()))
    root = parser.parse(text.encode()).root_node
    return None if root.has_error else [node.type for node in root.children if "comment" not in node.type]


def runner_in_c(block, rule):
    """Feeds one instance row after row, so that anything left over from a call would show."""
    words = literals.constants([each.name for each in rule.inputs])
    # A reading without its flag is a plausible number, which must not be used.
    given = "".join(
        f"fb.VALID_{word}.value = v[{j}] == v[{j}]; if (v[{j}] == v[{j}]) fb.IN_{word}.value = v[{j}];"
        for j, word in enumerate(words)
    )
    count = len(getattr(rule, "classes", ()))
    shown = ["DECISION.value", *(f"POSTERIORS.value.table[{k}]" for k in range(count))]
    shown = [f"fb.{field}" for field in shown] if count else ["-1", "fb.PREDICTION.value"]
    printed = "".join(f'printf("%.17g ", (double){value});' for value in ["fb.REASON.value", *shown])
    return f"""{{
        static {block} fb; static {block}_SELF_TEST test; double v[{len(words)}];
        {block}_init__(&fb, 0); {block}_SELF_TEST_init__(&test, 0);
        while (fread(v, sizeof v, 1, stdin)) {{ {given} {block}_body__(&fb); {printed} printf("\\n"); }}
        {block}_SELF_TEST_body__(&test);
        return test.FAILURES.value;
    }}"""


def built(texts, rules, folder):
    """One program for all the rules, which takes a rule's number."""
    if not (compiler := shutil.which("iec2c")):
        pytest.skip("iec2c, the Structured Text compiler of matiec, is not on the path")
    library = Path(compiler).resolve().parent / "lib"
    (folder / "all.st").write_text("\n".join(texts), encoding="utf-8")
    done = subprocess.run([compiler, "-I", library, "all.st"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    cases = "".join(f"case {i}: {runner_in_c(f'R{i}_RULE', rule)}" for i, rule in enumerate(rules))
    (folder / "main.c").write_text(f"{DRIVER}int main(int n, char **a) {{ switch (atoi(a[1])) {{ {cases} }} }}")
    subprocess.run([needed("gcc"), "-w", "-I", library / "C", "main.c", "-o", "all", "-lm"], cwd=folder, check=True)
    return folder / "all"


def as_found(reasons, choices, numbers):
    """In the shape that the runners give."""
    return list(map(int, choices)), [Reason(int(reason)).text for reason in reasons], numbers


def test_every_rule_parses_and_keeps_to_the_common_subset():
    for name, kept in rules_without_stored_rows().items():
        text = text_of(kept)
        assert blocks_in(text) == ["function_declaration", *["function_block_declaration"] * 2], name
        code = re.sub(r"\(\*.*?\*\)", "", text, flags=re.DOTALL)
        assert not re.search(r"\b(WHILE|REPEAT|POINTER|REF_TO|NAN|INF)\b|//|__", code), name
    assert blocks_in(text.replace("END_FOR;", "", 1)) is None


def test_the_inlined_steps_agree_with_the_product():
    """The same inlining lies behind the Structured Text, so this checks it where there is no compiler."""
    for kept in rules_without_stored_rows().values():
        rows = queries(kept.rule, 10_000)
        program = kept.document.lower(overload_codes=True)
        reasons, outputs = Unrolled(program, 10**6).run(padded(kept.rule, rows), np.float64)
        choices, numbers = (
            (outputs[0][0], outputs[1]) if kept.document.verb == "decide" else (-np.ones(len(rows)), outputs[0])
        )
        assert_agree(as_found(reasons, choices, numbers.T), by_product(kept.rule, rows))


def test_every_rule_compiles_and_agrees_with_the_product(tmp_path):
    rules = list(rules_without_stored_rows().values())
    program = built([text_of(kept, f"r{i}") for i, kept in enumerate(rules)], [kept.rule for kept in rules], tmp_path)
    for i, kept in enumerate(rules):
        rows = np.ascontiguousarray(queries(kept.rule, ROWS or 2000))
        output = subprocess.run([program, str(i)], input=rows.tobytes(), capture_output=True, check=True).stdout
        found = np.array(output.split(), float).reshape(len(rows), -1)
        *expected, numbers = by_product(kept.rule, with_overloads(rows))
        assert_agree(as_found(found[:, 0], found[:, 1], found[:, 2:]), (*expected, np.nan_to_num(numbers)))


def test_a_missing_code_is_a_gap(tmp_path):
    kept, rows, (*expected, numbers) = with_a_missing_code()
    program = built([text_of(kept, "r0")], [kept.rule], tmp_path)
    output = subprocess.run([program, "0"], input=rows.tobytes(), capture_output=True, check=True).stdout
    found = np.array(output.split(), float).reshape(len(rows), -1)
    assert_agree(as_found(found[:, 0], found[:, 1], found[:, 2:]), (*expected, np.nan_to_num(numbers)))


def test_the_self_test_can_fail(tmp_path):
    kept = stored(rule_named("two limits"))
    text = re.sub(r"(c_limits : .*:= )\[.*\]", r"\1[0.0, 1.0]", text_of(kept, "r0"))
    assert subprocess.run([built([text], [kept.rule], tmp_path), "0"], input=b"").returncode > 0


@pytest.mark.parametrize("names", [*HOSTILE, ["*) x := 1; (*", "TIME", "{pragma} // (*)"]], ids=range(len(HOSTILE) + 1))
def test_names_stay_text(names):
    plain = blocks_in(text_of(stored(rule_named("reject and fallback"))))
    assert (
        blocks_in(text_of(renamed("reject and fallback", names)))
        == blocks_in(text_of(renamed("cubic", names)))
        == plain
    )


@pytest.mark.parametrize("target", ["st", "xlsx"])
def test_stored_rows_are_refused_with_the_way_to_a_rule_that_fits(target):
    with pytest.raises(InputError, match=r"stores training rows.*--method auto --set rules=compact"):
        generate(stored(rule_named("warped parzen")), target, "stand")
