import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

import algorithms
import workbench
from algorithms.base.options import describe
from algorithms.methods import METHODS, Classifier
from algorithms.synthetic import GENERATORS
from workbench.cli import COMMANDS
from workbench.data.options import ReadOptions
from workbench.version import version

QDA = ("--method", "qda")


def matrix(parts):
    return np.column_stack([parts["U [mV]"], parts["I [A]"], parts["T [°C]"]])


def test_inspect_gives_the_contract(quadric, parts):
    facts = quadric("inspect", "parts.csv", "--json").json
    assert (facts["rows"], facts["notes"]) == (240, [])
    assert [column["role"] for column in facts["columns"]] == ["identifier", "group", *["feature"] * 3, "label"]
    volts, values = facts["columns"][2], parts["U [mV]"]
    assert (volts["name"], volts["unit"], volts["missing"]) == ("U", "mV", 0)
    assert [volts["min"], volts["mean"], volts["max"]] == pytest.approx([values.min(), values.mean(), values.max()])
    assert "min" not in facts["columns"][-1]
    assert "Classes: FAIL (60) and PASS (180)" in quadric("inspect", "parts.csv").out


def test_fit_and_apply_agree_with_scikit_learn(quadric, parts):
    fitted = quadric("fit", "parts.csv", *QDA, "--set", "unbiased=off", "--prior", "FAIL=2%", "-o", "rule.json")
    assert "5 sets by Batch" in fitted.out
    rows = quadric("apply", "rule.json", "parts.csv").table
    assert list(rows[0]) == ["Serial", "decision", "reason", "p_FAIL", "p_PASS", "cause"]
    assert [row["Serial"] for row in rows] == parts["Serial"]
    peer = QuadraticDiscriminantAnalysis(priors=[0.02, 0.98]).fit(matrix(parts), parts["Result"])
    assert [row["decision"] for row in rows] == peer.predict(matrix(parts)).tolist()
    assert [float(row["p_FAIL"]) for row in rows] == pytest.approx(peer.predict_proba(matrix(parts))[:, 0], abs=1e-9)


def test_the_defaults_are_those_of_python(quadric, parts):
    quadric("fit", "parts.csv", "--cost", "FAIL=5", "-o", "rule.json")
    saved, X = workbench.load_rule("rule.json"), matrix(parts)
    own = algorithms.fit("auto", X, parts["Result"], costs={"FAIL": 5}, groups=parts["Batch"])
    assert saved.predict_proba(X[:, own.fitted.columns]) == pytest.approx(own.predict_proba(X))


def test_apply_converts_units_and_answers_every_row(quadric, parts, write_table):
    quadric("fit", "parts.csv", *QDA, "-o", "rule.json")
    before = quadric("apply", "rule.json", "parts.csv").table
    current = [*parts["I [A]"][:-2], "", 1e6]
    write_table("new.csv", {"T [°C]": parts["T [°C]"], "I [A]": current, "U [V]": parts["U [mV]"] / 1000})
    ran = quadric("apply", "rule.json", "new.csv")
    assert "converted from V to mV" in ran.err
    assert "2 with no decision" in ran.err
    assert [row["decision"] for row in ran.table] == [row["decision"] for row in before[:-2]] + ["", ""]
    assert [row["reason"] for row in ran.table[-2:]] == ["missing value", "unlike the training rows"]
    quadric("apply", "rule.json", "new.csv", "-o", "out.csv")
    assert Path("out.csv").read_text(encoding="utf-8") == ran.out


@pytest.mark.parametrize(
    ("options", "decision"),
    [([], ""), (["--undecided", "FAIL"], "FAIL"), (["--no-novelty"], "FAIL"), (["--set", "novelty=false"], "FAIL")],
)
def test_a_row_far_from_all_others(quadric, parts, write_table, options, decision):
    quadric("fit", "parts.csv", *QDA, "--features", "U", *options, "-o", "rule.json")
    write_table("new.csv", {"Serial": ["a", "b", "c"], "U [mV]": [500.5, 499.5, 90000.5]})
    assert [row["decision"] for row in quadric("apply", "rule.json", "new.csv").table] == ["PASS", "PASS", decision]


def test_kept_columns_stay_text_and_give_way_to_the_results(quadric, parts, write_table):
    quadric("fit", "parts.csv", *QDA, "-o", "rule.json")
    write_table("new.csv", parts | {"decision": ["=1+1"] * 240})
    first = quadric("apply", "rule.json", "new.csv", "--keep", "decision,T").table[0]
    assert (first["decision_2"], float(first["T [°C]"])) == ("'=1+1", parts["T [°C]"][0])
    assert first["decision"] in ("PASS", "FAIL")


def test_regression(quadric, parts):
    assert "Standard error" in quadric("fit", "parts.csv", "--target", "U", "--set", "degree=1", "-o", "rule.json").out
    terms = np.column_stack([np.ones(240), matrix(parts)[:, 1:]])
    expected = terms @ np.linalg.lstsq(terms, parts["U [mV]"])[0]
    rows = quadric("apply", "rule.json", "parts.csv").table
    assert [float(row["prediction"]) for row in rows] == pytest.approx(expected)
    judged = quadric("evaluate", "rule.json", "parts.csv", "--json").json
    assert judged["rmse"] == pytest.approx(np.sqrt(np.mean((expected - parts["U [mV]"]) ** 2)))
    compared = quadric("compare", "parts.csv", "--target", "U", "--json").json["methods"]
    assert {row["method"] for row in compared} == {"auto", "kernel", "least-squares", "rls", "lms"}


def test_leave_one_out_equals_refitting(quadric, parts):
    options = ("--prior", "FAIL=0.25", "--set", "unbiased=false", "--no-novelty", "--no-group")
    figures = quadric("evaluate", "parts.csv", *QDA, *options, "--folds", "loo", "--json").json
    X, y, peer = matrix(parts), parts["Result"], QuadraticDiscriminantAnalysis(priors=[0.25, 0.75])
    errors = sum(peer.fit(np.delete(X, i, 0), np.delete(y, i)).predict(X[[i]])[0] != y[i] for i in range(240))
    assert (figures["rows"], figures["errors"], figures["undecided"]) == (240, errors, 0)
    assert figures["risk_interval"][0] < figures["risk"] == pytest.approx(errors / 240)
    assert (np.sum(figures["confusion"]), figures["validation"], figures["notes"]) == (240, "leave-one-out", [])


def test_a_test_set_takes_over_the_label_in_its_own_unit(quadric, parts, write_table):
    write_table("test.csv", {"U [V]": parts["U [mV]"][:99] / 1000, "I [A]": parts["I [A]"][:99]})
    options = ("--limits", "U=490:510", "--features", "I", "--test", "test.csv")
    figures = quadric("evaluate", "parts.csv", *QDA, *options, "--json").json
    outside = int((abs(parts["U [mV]"][:99] - 500) > 10).sum())
    assert (figures["validation"], np.sum(figures["confusion"], 1).tolist()) == ("test.csv", [outside, 99 - outside])
    assert "flatter" in quadric("evaluate", "parts.csv", *QDA, "--test", "parts.csv").err


def test_compare_gives_the_figures_of_evaluate_best_first(quadric, parts):
    options = ("--cost", "FAIL=3", "--method", "rda", "--set", "pooling=1", "--folds", "2", "--json")
    rows = {row["method"]: row for row in quadric("compare", "parts.csv", *options).json["methods"]}
    assert set(rows) == {name for name, method in METHODS.items() if isinstance(method, Classifier)}
    assert (risks := [row["risk"] for row in rows.values()]) == sorted(risks)
    assert rows["rda"]["risk"] == quadric("evaluate", "parts.csv", *options).json["risk"]


def test_a_file_for_each_class(quadric, parts, write_table):
    for name in ("PASS", "FAIL"):
        write_table(f"{name}.csv", {"U [mV]": parts["U [mV]"][parts["Result"] == name]})
    ran = quadric("evaluate", "PASS.csv", "--json", "FAIL.csv", *QDA)
    assert np.sum(ran.json["confusion"], 1).tolist() == [60, 180]
    assert "Give each class's share" in ran.err


def test_awkward_names(quadric, parts, write_table):
    label = np.where(parts["Result"] == "FAIL", "-1:x=2", "a,b")
    write_table("odd.csv", {"-U": parts["U [mV]"], "I, peak": parts["I [A]"], "T": parts["T [°C]"], "-y=": label})
    stakes = ("--cost", "-1:x=2=7", "--loss", r"a,b:-1\:x=2=3", "--undecided", "-1:x=2")
    for features in (r"-U,I\, peak", "-U, I, peak"):
        quadric("fit", "odd.csv", *QDA, "--label", "-y=", "--features", features, *stakes, "-o", "-rule.json")
        rule = workbench.load_rule("-rule.json")
        assert ([feature.name for feature in rule.features], rule.classes) == (["-U", "I, peak"], ("-1:x=2", "a,b"))
        assert (rule.policy.losses.tolist(), rule.policy.fallback) == ([[0, 7], [3, 0]], 0)
    assert len(quadric("apply", "--", "-rule.json", "odd.csv").table) == 240


def test_a_doubt_stops_the_work_until_it_is_settled(quadric):
    rows = [f"{1 + n % 2},{100 + 7 * n};{'PASS' if n % 2 else 'FAIL'}" for n in range(40)]
    Path("marks.csv").write_text("\n".join(["Count;Result", *rows]))
    assert "--decimal" in quadric("inspect", "marks.csv", "--json").json["doubts"][0]
    assert "could mean 1100" in quadric("fit", "marks.csv", *QDA, "-o", "rule.json", status=2).err
    assert not Path("rule.json").exists()
    assert "could mean" in quadric("fit", "marks.csv", *QDA, "--accept-guesses", "-o", "rule.json").err
    assert quadric("apply", "rule.json", "marks.csv", status=2).out == ""
    assert "could mean" not in quadric("apply", "rule.json", "marks.csv", "--decimal", ",").err
    facts = quadric("inspect", "marks.csv", "--decimal", ".", "--thousands", ",", "--json").json
    assert (facts["doubts"], facts["columns"][0]["min"]) == ([], 1100)


def test_export(quadric, parts):
    quadric("fit", "parts.csv", *QDA, "-o", "parts.json")
    assert len(quadric("export", "parts.json", "--to", "c", "-o", "code").out.split()) == 2
    (path,) = quadric("export", "parts.json", "--to", "python", "-o", "code").out.split()
    assert sorted(file.name for file in Path("code").iterdir()) == ["parts_rule.c", "parts_rule.h", "parts_rule.py"]
    assert "FAIL" in runpy.run_path(path)["CLASSES"]


def test_generate_is_seeded(quadric):
    first, again, other = (quadric("generate", "moons", "--rows", 50, "--seed", n, "-o", "-") for n in (1, 1, 2))
    assert (len(first.table), first.out == again.out, first.out == other.out) == (50, True, False)


def test_the_rule_can_go_to_standard_output(quadric, parts):
    quadric("fit", "parts.csv", *QDA, "-o", "rule.json")
    assert quadric("fit", "parts.csv", *QDA, "-o", "-").json == json.loads(Path("rule.json").read_bytes())


def test_help_follows_the_tables(quadric):
    assert all(name in quadric("--help").out for name in COMMANDS)
    helps = {name: quadric("help", name).out for name in COMMANDS}
    for command, table in (("fit", METHODS), ("generate", GENERATORS)):
        for entry in table.values():
            assert f"\n  {entry.name}" in helps[command]
            assert all(f"{option.name}=" in helps[command] for option in describe(entry.options))
    assert all(f"--{name.replace('_', '-')}" in helps["apply"] for name in ReadOptions.__struct_fields__)
    assert quadric("--version").out == f"Quadric {version()}\n"
