import json

import numpy as np
import pytest


def check_facts(facts, expected):
    columns = facts["columns"]
    assert (facts["rows"], len(columns) >= expected["column_count"]) == (expected["rows"], True)
    assert not expected["units"] or [column["unit"] or None for column in columns] == expected["units"]
    for check in expected["checks"]:
        column, present = columns[check["index"]], expected["rows"] - check["missing"]
        largest = max(abs(column["min"]), abs(column["max"]))
        assert column["missing"] == check["missing"]
        assert column["mean"] == pytest.approx(check["sum"] / present, rel=0, abs=1e-9 * largest)


def test_every_lab_file_is_inspected_as_its_manifest_says(quadric, shared, subtests):
    chosen = {
        "gamry-eis.dta": "ZCURVE",
        "iris-xy.h5": "train",
        "pytables-blosc.h5": "Cluster",
        "pandas-table.h5": "building1/elec/meter1",
        "matlab73-struct.mat": "raw1(1).h",
    }
    entries = json.loads((shared / "lab-files/manifest.json").read_bytes())["files"]
    assert len(entries) == 26
    for entry in entries:
        with subtests.test(entry["name"]):
            arguments = ("inspect", shared / "lab-files" / entry["name"], "--json")
            facts = quadric(*arguments).json
            assert bool(facts["doubts"] or not facts["columns"]) == bool(entry["message"])
            if table := chosen.get(entry["name"]):
                assert table in facts["tables"]
                assert "choose one" in facts["notes"][0].lower()
                facts = quadric(*arguments, "--table", table).json
            check_facts(facts, entry["expected"])


def test_tables_are_offered_and_one_can_judge_the_other(quadric, shared):
    path = shared / "lab-files/iris-xy.h5"
    assert "--table train" in quadric("fit", path, "-o", "rule.json", status=2).err
    options = ("--method", "lda", "--table", "train", "--test", path, "--test-table", "test")
    figures = quadric("evaluate", path, *options, "--json").json
    assert (figures["rows"], figures["errors"] <= 2) == (30, True)


def test_the_published_vowel_errors(quadric, shared):
    """Hastie, Tibshirani and Friedman give 0.56 for LDA and 0.53 for QDA."""
    files = (shared / "reference/vowel_train.csv", "--test", shared / "reference/vowel_test.csv")
    errors = [
        quadric("evaluate", *files, "--method", m, "--no-novelty", "--json").json["errors"] for m in ("lda", "qda")
    ]
    assert np.round(np.array(errors) / 462, 2).tolist() == [0.56, 0.53]


def test_the_stand_with_only_its_cost(quadric, shared):
    quadric("fit", shared / "stand/stand.csv", "--cost", "FAIL=50", "-o", "rule.json")
    figures = quadric("evaluate", "rule.json", shared / "stand/next-month.csv", "--json").json
    assert (figures["rows"], figures["validation"]) == (20_000, "next-month.csv")
    assert figures["risk"] <= 1.3 * 0.079
