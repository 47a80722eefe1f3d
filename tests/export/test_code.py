import ast
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from algorithms import Feature, InputError
from algorithms.expressions.features import FeatureMap
from tests.export import evaluator
from tests.export.rules import VARIANTS, rule_named
from tests.export.runners import GCC, compiled, python_module, write_code
from workbench.export.codegen import literals
from workbench.export.rulefile import Provenance, Source, encode, stored
from workbench.export.targets import generate

HOSTILE = [
    ["a\"b'c\"\"\"'''", "*/ int x = 1/0; /*", "<script>alert(1)</script>"],
    ["=1+1", "line\nbreak\r\n#error\u2028", "брак"],
    ["what??/", "??=??(??)???!", "ends with\\"],
    ["{{ 7 * 7 }}{% raw %}", "%s%n{0}\\N{x}\\u12", "\u202egnp\x1b\t😀"],
    ["A", "a", "A "],
    ["", "/*/", "x" * 5000],
]
NAMES_PROGRAM = """
#include <stdio.h>
#include "stand_rule.h"
static void show(const char *text) { printf("%s%c", text, 0); }
int main(void)
{
    for (int j = 0; j < STAND_RULE_FEATURES; j++) show(stand_rule_feature_names[j]);
    for (int j = 0; j < STAND_RULE_FEATURES; j++) show(stand_rule_feature_units[j]);
#ifdef CLASSIFIER
    for (int k = 0; k < STAND_RULE_CLASSES; k++) show(stand_rule_class_names[k]);
#else
    show(stand_rule_target_name);
#endif
    return stand_rule_self_test();
}
"""


def renamed(variant, names):
    """With the names wherever a user's text can stand."""
    rule = rule_named(variant)
    mapping = FeatureMap.of([replace(old, name=n, unit=n) for old, n in zip(rule.features, names, strict=True)])
    changes = {"classes": tuple(names)} if hasattr(rule, "classes") else {"target": Feature(names[1], names[2])}
    provenance = Provenance(tuple(Source(name, name) for name in names))
    return stored(replace(rule, mapping=mapping, method=names[0], notes=tuple(names), **changes), provenance)


@pytest.mark.parametrize("variant", ["warped twice", "kernel cut", "reject and fallback", "cubic"])
@pytest.mark.parametrize("names", HOSTILE, ids=range(len(HOSTILE)))
def test_names_stay_text_in_every_output(names, variant, tmp_path, capfd):
    kept, is_classifier = renamed(variant, names), variant != "cubic"
    outputs = names if is_classifier else names[1:2]

    file = evaluator.load(encode(kept))
    assert [feature["name"] for feature in file["features"]] == file["notes"] == names
    assert (file["classes"] if is_classifier else [file["target"]["name"]]) == outputs

    module = python_module(kept, tmp_path)
    assert list(module["FEATURES"]) == list(module["UNITS"]) == names
    assert (list(module["CLASSES"]) if is_classifier else [module["TARGET"]]) == outputs
    assert module["self_test"]() == 0
    assert capfd.readouterr() == ("", "")

    write_code(kept, "c", tmp_path, "stand")
    program = compiled(tmp_path, NAMES_PROGRAM, *["-DCLASSIFIER"] * is_classifier)
    shown = subprocess.run([program], capture_output=True, check=True).stdout.decode()
    assert shown.split("\0")[:-1] == names + names + outputs


@given(st.text(st.sampled_from("*/?\\\"'\n\r a\0é") | st.characters(), max_size=300))
def test_any_text_is_safe_in_a_comment_or_a_docstring(text):
    assert not re.search(r"\*/|/\*|\?\?|[\r\n\0]", literals.commented(text))
    (statement,) = ast.parse(f'"""{literals.wrapped(literals.docstring(text))}\n"""  # {literals.visible(text)}').body
    assert statement.value.value.split() == literals.visible(text).split()


@pytest.mark.parametrize(
    ("name", "stem"),
    [
        ("stand", "stand_rule"),
        ("rule", "rule"),
        ("Prüfstand 3.v2", "prufstand_3_v2_rule"),
        ("2026-03", "rule_2026_03"),
        ("правило", "rule"),
        ("math", "math_rule"),
        ("../../up", "up_rule"),
    ],
)
def test_files_are_named_so_that_they_can_be_imported_and_included(name, stem):
    kept = stored(rule_named("lda"))
    assert [*generate(kept, "c", name).files, *generate(kept, "python", name).files] == [
        f"{stem}.{end}" for end in ("h", "c", "py")
    ]


@pytest.mark.parametrize("variant", VARIANTS)
def test_python_holds_nothing_that_its_rule_does_not_need(variant):
    """For C, gcc's warnings about unused functions and tables see to that."""
    (text,) = generate(stored(rule_named(variant)), "python", "stand").files.values()
    tree = ast.parse(text)
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    imported = {alias.name for node in tree.body if isinstance(node, ast.Import) for alias in node.names}
    defined = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)} | {node.id for node in names}
    used = {node.id for node in names if isinstance(node.ctx, ast.Load)}
    assert imported | {name for name in defined if name.startswith("_") and name != "_"} <= used


def test_python_runs_alone_and_its_self_test_can_fail(tmp_path):
    (path,) = write_code(stored(rule_named("two limits")), "python", tmp_path, "stand")
    command = [sys.executable, "-I", "-S", path]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "7 of 7 check rows pass\n"
    text = path.read_text(encoding="utf-8")
    path.write_text(re.sub(r"_LIMITS = .*", "_LIMITS = (0.0, 1.0)", text), encoding="utf-8")
    assert subprocess.run(command, capture_output=True).returncode == 1


@pytest.mark.parametrize(("variant", "table"), [("two limits", "log_priors"), ("through zero", "scale")])
def test_the_c_self_test_can_fail(variant, table, tmp_path):
    source = write_code(stored(rule_named(variant)), "c", tmp_path, "stand")[1]
    text = source.read_text(encoding="utf-8")
    source.write_text(re.sub(rf"({table}\[\w+\] = {{\s*)", r"\g<1>1.001 * ", text), encoding="utf-8")
    program = compiled(tmp_path, '#include "stand_rule.h"\nint main(void) { return stand_rule_self_test(); }\n')
    assert subprocess.run([program]).returncode > 0


def test_python_takes_a_row_by_name_and_refuses_a_short_one(tmp_path):
    decide = python_module(stored(rule_named("qda")), tmp_path)["decide"]
    row = {"I_leak": 5e-9, "Serial": "A17", "f_res": 2.4e9, "C_par": np.float64(4.7e-12)}
    assert decide(row) == decide([4.7e-12, 2.4e9, 5e-9])
    assert decide(row).decision == "PASS"
    assert decide(row | {"f_res": None}) == (None, "missing value", None)
    with pytest.raises(ValueError, match="a value for each of"):
        decide([4.7e-12, 2.4e9])


def test_optimised_rules_share_a_program_but_refuse_fast_maths(tmp_path):
    names = ["two limits", "quartic", "warped mixtures", "cubic"]
    sources = [write_code(stored(rule_named(name)), "c", tmp_path, name)[1] for name in names]
    includes = "".join(f'#include "{source.stem}.h"\n' for source in sources)
    tests = " + ".join(f"{source.stem}_self_test()" for source in sources)
    subprocess.run([compiled(tmp_path, f"{includes}int main(void) {{ return {tests}; }}\n", "-O2")], check=True)
    refused = subprocess.run([*GCC, "-ffast-math", "-fsyntax-only", sources[0]], capture_output=True, text=True)
    assert "without -ffast-math" in refused.stderr


def test_a_failed_export_replaces_neither_file(tmp_path):
    header, source = write_code(stored(rule_named("lda")), "c", tmp_path / "new" / "folder", "stand")
    before = header.read_bytes()
    source.unlink()
    source.mkdir()
    with pytest.raises(InputError, match=r"stand_rule\.c"):
        write_code(stored(rule_named("qda")), "c", header.parent, "stand")
    assert header.read_bytes() == before
    assert set(header.parent.iterdir()) == {header, source}
    with pytest.raises(InputError, match="Cannot make the folder"):
        write_code(stored(rule_named("qda")), "c", header, "stand")
    with pytest.raises(InputError, match="Choose c, c-float, python, st or xlsx"):
        generate(stored(rule_named("qda")), "fortran", "stand")
