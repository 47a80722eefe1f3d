import codecs
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import algorithms
import resources
import workbench
from algorithms import InputError, Reason
from algorithms.methods import METHODS
from tests.export import evaluator
from tests.export.rules import FEATURES, VARIANTS, fitted, labelled, rule_named, stand, with_model
from workbench.export import rulefile
from workbench.export.rulefile import (
    Provenance,
    Source,
    decode,
    encode,
    is_rule_file,
    json_text,
    read_rule,
    stored,
    write_rule,
)

FOLDER = Path(__file__).parents[1] / "fixtures" / "rules"
FIXTURES = sorted(FOLDER.rglob("*.json"))
ABSENT = object()


def edited(name, path, value):
    """The rule's file with one value changed. `path` is such as 'model.centre.0'."""
    file = node = json.loads(encode(stored(rule_named(name))))
    *parents, last = [int(key) if key.isdigit() else key for key in path.split(".")]
    for key in parents:
        node = node[key]
    if value is ABSENT:
        del node[last]
    else:
        node[last] = value
    return json.dumps(file).encode()


def nested_sum(depth, branches):
    inner = nested_sum(depth - 1, branches) if depth > 1 else "f_res"
    return {"operation": "add", "operands": [inner, inner if branches == 2 else 0]}


def places(node, path=()):
    yield path
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node))[:2]:
            yield from places(node[key], (*path, key))


def forms_in(node):
    found = {node["form"]} if isinstance(node, dict) and "form" in node else set()
    children = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return found.union(*map(forms_in, children))


@pytest.mark.parametrize("name", [*METHODS, *VARIANTS])
def test_saving_a_loaded_rule_changes_no_byte(name):
    content = encode(stored(rule_named(name)))
    assert encode(decode(content, "rule.json")) == content


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_saved_files_still_open_and_decide_as_they_did(path):
    """These files are never made again: they stand for the rules that users have saved."""
    file, rule = evaluator.load(path.read_bytes()), workbench.load_rule(path)
    file["checks"] = [check for check in file["checks"] if "optional" not in check]  # loading has tried the others
    beyond = {"over": np.inf, "under": -np.inf}
    rows = np.array([[beyond.get(value, value) for value in check["values"]] for check in file["checks"]], float)
    assert len(rows) >= 4
    if file["kind"] != "regression":
        assert list(rule.predict(rows)) == [check["decision"] for check in file["checks"]]
        posteriors = [check["posteriors"] or [np.nan] * len(rule.classes) for check in file["checks"]]
        np.testing.assert_allclose(rule.predict_proba(rows), posteriors, atol=1e-9)
    else:
        np.testing.assert_allclose(rule.predict(rows), np.array([c["prediction"] for c in file["checks"]], float), 1e-9)
    for check, row in zip(file["checks"], rows.tolist(), strict=True):
        assert evaluator.evaluate(file, row)[1] == check["reason"]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"features": [{"name": "U", "unit": 1}]}, r"\(at features\[0\].unit\)"),
        ({"features": [{"name": "U", "unit": "", "expression": "U"}]}, r"unknown field expression \(at features"),
        ({"features": [{"name": "U", "unit": ""}] * 3}, r"named twice \(at features\)"),
        ({"inputs": []}, r"\(at inputs\)"),
    ],
)
def test_a_fault_in_version_1_is_named_by_its_own_place(change, complaint):
    file = json.loads((FOLDER / "linear.json").read_bytes()) | change
    with pytest.raises(InputError, match=complaint):
        decode(json.dumps(file).encode(), "old.json")


def test_a_linear_rule_keeps_its_pooled_covariance():
    X, y = stand()
    X[:, 2] = np.log(X[:, 2])
    pooled = sum((np.sum(y == k) - 1) * np.cov(X[y == k].T) for k in set(y)) / (len(y) - 3)
    factor = decode(encode(stored(rule_named("lda"))), "rule.json").rule.fitted.model.pooled_factor
    np.testing.assert_allclose(factor @ pooled @ factor.T, np.eye(3), atol=1e-9)


def test_there_is_a_fixture_of_every_form():
    fields = [part["properties"] for part in rulefile.schema()["$defs"].values()]
    every_form = {own["form"]["enum"][0] for own in fields if "form" in own}
    assert forms_in([json.loads(path.read_bytes())["model"] for path in FIXTURES]) == every_form


def test_the_schema_is_current():
    shipped = json.loads((resources.FOLDER / "rule.schema.json").read_bytes())
    current = json.loads(json_text.indented(rulefile.schema()))
    assert shipped == current, "If the format was meant to change, run `python -m tests.export.remake`."


def test_the_file_is_laid_out_for_a_reader():
    lines = encode(stored(rule_named("lda"))).decode().splitlines()
    assert lines[:3] == ["{", '  "format": "quadric-rule",', '  "version": 2,']
    assert '    {"name": "C_par", "unit": "F"},' in lines
    assert "      [0.0, 5.0, 5.0]," in lines


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=12,
)


@given(JSON)
def test_the_layout_keeps_every_value(value):
    assert json.loads(json_text.indented(value)) == value


def test_provenance_is_kept_and_stays_strict_json():
    figures = {"risk": np.float64(0.25), "interval": (0.1, float("nan")), "confusion": np.eye(2, dtype=int)}
    provenance = Provenance((Source("прогон\udcff.csv", "ab" * 32),), {"costs": {"FAIL": 5}}, figures)
    content = encode(stored(rule_named("lda"), provenance))
    evaluator.load(content)
    assert decode(content, "rule.json").provenance == Provenance(
        (Source("прогон?.csv", "ab" * 32),),
        {"costs": {"FAIL": 5}},
        {"risk": 0.25, "interval": [0.1, None], "confusion": [[1, 0], [0, 1]]},
    )


@pytest.mark.parametrize("labels", [[0, 7, -1], [False, True], [0.5, 2.0], ["0", "1"], ["NA", "None", ""]], ids=str)
def test_classes_keep_their_type(labels, tmp_path):
    rule = labelled(labels)
    workbench.save_rule(rule, str(tmp_path / "rule.json"))
    loaded = workbench.load_rule(str(tmp_path / "rule.json"))
    assert [(type(name), name) for name in loaded.classes] == [(type(name), name) for name in sorted(labels)]
    assert loaded.predict([np.nan])[0] == labels[0]


def test_numpy_integers_among_objects_come_back_as_integers():
    rule = algorithms.fit("lda", [1, 2, 3, 7, 8, 9], np.array([np.int64(k // 3) for k in range(6)], object))
    assert [type(name) for name in decode(encode(stored(rule)), "rule.json").rule.classes] == [int, int]


def test_only_the_features_in_use_are_stored_and_checks_are_the_users_rows():
    X, _ = stand(2)
    kept = stored(rule_named("two limits"), rows=X)
    assert kept.rule.features == (FEATURES[1],)
    decisions = kept.rule.decide(kept.check_rows)
    assert sorted(decisions.choices) == [-1, -1, 0, 0, 1, 1]
    assert set(decisions.reasons) == {Reason.NONE, Reason.MISSING, Reason.NOVEL}
    assert np.isin(kept.check_rows[decisions.choices >= 0], X[:, 1]).all()


@pytest.mark.parametrize("method", [*METHODS, "formulas", "regression on formulas"])
def test_made_up_checks_have_judged_missing_and_novel_rows(method):
    kept = stored(rule_named(method))
    guarded = set() if method in ("spec", "screen", "pat") else {Reason.NOVEL}
    assert {Reason.NONE, Reason.MISSING, *guarded} <= set(kept.rule.decide(kept.check_rows).reasons)
    assert len(kept.check_rows) <= 12


def test_no_check_lies_where_rounding_decides():
    rule = rule_named("cubic")
    barely, clearly = ([4.7e-12, rule.highs[1] + beyond, 5e-9] for beyond in (np.spacing(rule.highs[1]), 1))
    assert list(rule.decide([barely, clearly]).reasons) == [Reason.NOVEL] * 2
    chosen = stored(rule, rows=[barely, clearly]).check_rows.tolist()
    assert clearly in chosen
    assert barely not in chosen


@pytest.mark.parametrize(
    ("name", "path", "value", "complaint"),
    [
        ("lda", "version", 3, "from a newer Quadric: it has version 3"),
        ("lda", "version", 0, r"\(at version\)"),
        ("lda", "format", "other", "not a rule file"),
        ("lda", "policy", ABSENT, "missing required field policy"),
        ("lda", "policy.reject_costs", 1, r"unknown field reject_costs \(at policy\)"),
        ("lda", "policy.priors", [0.5, 0.5, 0.5], "add up to 1, got 1.5"),
        ("lda", "policy.priors", [0.5, 0.5], r"3 entries, one for each class, got 2 \(at policy.priors\)"),
        ("lda", "policy.losses.1.0", -1, r">= 0.0 \(at policy.losses\[1\]\[0\]\)"),
        ("lda", "policy.losses.1.1", 9, "right decision costs more"),
        ("lda", "policy.fallback", "SCRAP", "'SCRAP' is not one of the classes"),
        ("lda", "classes.1", "FAIL", "'FAIL' is named twice"),
        ("lda", "features.1.name", "C_par", "'C_par' is named twice"),
        ("lda", "inputs.1.name", "C_par", r"'C_par' is named twice \(at inputs\)"),
        ("lda", "features.1.expression", "f", r"'f' is not one of the inputs \(at features\[1\].expression\)"),
        ("lda", "features.1.expression", "C_par", "read by no feature"),
        ("lda", "features.2.expression.operation", "eval", "no operation 'eval'"),
        ("lda", "features.2.expression.operands", [], r"got 0 \(at features\[2\].expression.operands\)"),
        ("lda", "features.1.expression", nested_sum(41, 1), "too deep or too long"),
        ("lda", "features.1.expression", nested_sum(10, 2), "too deep or too long"),
        ("lda", "model.pooled.below", [[1]], r"\(at model.pooled.below\)"),
        ("lda", "model.form", "forest", r"'forest' \(at model.form\)"),
        ("lda", "model.weights.2", [1, 2], r"one for each feature, got 2 \(at model.weights\[2\]\)"),
        ("lda", "model.centre.0", None, r"Expected float, got null \(at model.centre\[0\]\)"),
        ("lda", "model.centre.0", float("nan"), "damaged: .*invalid character"),
        ("lda", "guard.1.lows.0", 1, r"lows lies above its high \(at guard\[1\]\)"),
        ("lda", "checks.0.values", [1], r"\(at checks\[0\].values\)"),
        ("lda", "model.offsets.0", 3.5, "changed after it was saved"),
        ("lda", "checks.0.posteriors", [1], "check row 1"),
        ("qda", "model.classes.0.diagonal.1", 0, r"> 0.0 \(at model.classes\[0\].diagonal\[1\]\)"),
        ("qda", "model.classes.1.below", [[1], [2]], r"rows of 1, 2 .* \(at model.classes\[1\].below\)"),
        ("full mixture", "model.classes.0.0.weight", 5, "add up to 1"),
        ("two limits", "model.intervals.limits", [2, 1], "from low to high"),
        ("two limits", "model.intervals.winners", ["PASS"], "one for each interval"),
        ("two limits", "model.intervals", ABSENT, "A line has intervals"),
        ("parzen", "model.neighbours", 1000, "fewer neighbours than rows"),
        ("parzen", "model.scales", ABSENT, "either scales or a factor"),
        ("warped linear", "model.warps.1.xs.1", 0, "knots that rise"),
        ("cubic", "model.terms.0", [3], "features from 0 to 2"),
        ("cubic", "statistics.coefficients", [], "multiplied-out term"),
        ("cubic", "model.offset", 19, "changed after it was saved"),
    ],
)
def test_a_faulty_file_is_refused_with_the_place_and_the_cause(name, path, value, complaint):
    with pytest.raises(InputError, match=f"^stand.json .*{complaint}"):
        decode(edited(name, path, value), "stand.json")


@settings(max_examples=400)
@given(data=st.data())
def test_any_one_change_gives_a_rule_or_a_refusal(data):
    file = node = json.loads(data.draw(st.sampled_from(FIXTURES)).read_bytes())
    *parents, last = data.draw(st.sampled_from(list(places(file))[1:]))
    for key in parents:
        node = node[key]
    node[last] = data.draw(st.sampled_from([None, 0, -1, 1e308, -1e308, 5e-324, 10**30, True, "", [], [[]], [1], {}]))
    if data.draw(st.booleans()):
        file["checks"] = []
    try:
        kept = decode(json.dumps(file).encode(), "stand.json")
    except InputError as error:
        assert str(error).startswith("stand.json ")
    else:
        assert len(decode(encode(kept), "again.json").check_rows) > 0


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "not a rule file"),
        (b"a,b\n1,2\n", "not a rule file"),
        (b"[1, 2]", "not a rule file"),
        (b'{"a": 1}', "not a rule file"),
        ('{"format": "quadric-rule"}'.encode("utf-16"), "not a rule file"),
        (b'{"format": "quadric-rule",\n"version": 1,\n,}', "damaged: .* in line 3"),
        (b'{"format": "quadric-rule", "version": 1, "kind"', "damaged: it ends too soon"),
        (b'{"format": "quadric-rule", "version": 1, "kind": "classifier", "method": "\xff"}', "UTF-8"),
        (b'{"format": ' + b"[" * 100_000, "not a rule file"),
        (b'{"format": "quadric-rule", "version": 3, "anything": "else"}', "newer Quadric"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_other_content_is_refused(content, complaint):
    with pytest.raises(InputError, match=complaint):
        decode(content, "stand.json")


def test_a_limit_can_be_moved_by_hand_once_the_checks_are_emptied():
    file = json.loads(edited("two limits", "model.intervals.limits", [2.3999e9, 2.4001e9]))
    with pytest.raises(InputError, match="changed after it was saved"):
        decode(json.dumps(file).encode(), "rule.json")
    kept = decode(json.dumps(file | {"checks": []}).encode(), "rule.json")
    assert list(kept.rule.predict([2.4e9, 2.4002e9])) == ["PASS", "FAIL"]
    assert kept.document.in_words == "PASS when 2.3999 GHz < f_res < 2.4001 GHz, otherwise FAIL"
    assert len(kept.check_rows) >= 4


def test_rule_files_are_told_from_other_files(tmp_path):
    content = encode(stored(rule_named("lda")))
    samples = {
        "plain.txt": (content, True),
        "windows.json": (codecs.BOM_UTF8 + content.replace(b"\n", b"\r\n"), True),
        "sorted.json": (json.dumps(json.loads(content), sort_keys=True, indent=300).encode(), True),
        "other.json": (b'{"format": "other"}', False),
        "table.csv": (b'a,b\n1,"format": "quadric-rule"\n', False),
    }
    for name, (text, is_rule) in samples.items():
        (tmp_path / name).write_bytes(text)
        assert is_rule_file(tmp_path / name) == is_rule
        assert not is_rule or read_rule(tmp_path / name).rule.method == "lda"
    assert not is_rule_file(tmp_path)
    assert not is_rule_file(tmp_path / "absent.json")


def test_a_path_that_cannot_be_read_is_named(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"absent\.json: No such file"):
        read_rule(tmp_path / "absent.json")
    with pytest.raises(InputError, match="a folder"):
        read_rule(tmp_path)
    monkeypatch.setattr(rulefile, "MOST_BYTES", 100)
    with pytest.raises(InputError, match="too large"):
        read_rule(FIXTURES[0])


def test_a_rule_that_would_not_open_is_not_written(tmp_path):
    path, rule = tmp_path / "rule.json", fitted("lda")
    write_rule(stored(rule), path)
    before, broken = path.read_bytes(), fitted("lda").fitted.model
    broken.offsets[0] = np.nan
    with pytest.raises(InputError, match="offsets"):
        write_rule(stored(with_model(rule, broken)), path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("workbench", {"numpy", "msgspec"}),
        ("workbench.export.rulefile", {"jinja2", "pandas", "scipy.linalg", "numba"}),
    ],
)
def test_importing_stays_light(module, heavy):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], cwd=resources.FOLDER.parent, capture_output=True, check=True
    )
    assert not heavy & set(loaded.stdout.decode().split())
