"""The kinds of fault that other tools have had, from the file to the output."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest

from tests.shell import words_of

NOISE = np.random.default_rng(0).normal(size=60)


@pytest.fixture
def labelled(write_table):
    """labels.csv has these labels in turn."""
    return lambda *labels: write_table("labels.csv", {"x": NOISE, "label": [*labels] * (60 // len(labels))})


@pytest.mark.parametrize(("factor", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_units_change_no_output(quadric, write_table, factor, offset):
    def applied(factor, offset):
        write_table("s.csv", {"x": np.array([1, 2, 3, 7, 8, 9]) * factor + offset, "label": "AAABBB"})
        write_table("new.csv", {"x": [4.5 * factor + offset, "NaN", "inf", "9.9e37"]})
        quadric("fit", "s.csv", "-o", "rule.json")
        return quadric("apply", "rule.json", "new.csv").table

    plain, changed = applied(1, 0), applied(factor, offset)
    assert [(row["decision"], row["reason"]) for row in changed] == [("A", ""), *[("", "missing value")] * 3]
    assert float(changed[0]["p_A"]) == pytest.approx(float(plain[0]["p_A"]))


def test_labels_that_look_like_gaps_are_classes(quadric, labelled):
    quadric("fit", labelled("NA", "None", "OK"), "--method", "lda", "-o", "rule.json")
    assert list(quadric("apply", "rule.json", "labels.csv").table[0])[-4:-1] == ["p_NA", "p_None", "p_OK"]


def test_slips_of_spelling_are_one_class(quadric, labelled):
    figures = quadric("evaluate", labelled("PASS", "pass", "PASS ", "FAIL"), "--method", "lda", "--json").json
    assert figures["classes"] == ["FAIL", "PASS"]
    assert any("“pass” was read as “PASS”" in note for note in figures["notes"])


def test_common_codes_stay_apart_with_an_offer_to_merge_them(quadric, labelled):
    offer = words_of(quadric("inspect", labelled("AA", "Aa", "aa", "B")).err.split("give ")[1])
    apart = quadric("evaluate", "labels.csv", "--method", "lda", "--json")
    merged = quadric("evaluate", "labels.csv", "--method", "lda", "--json", *offer)
    assert (len(apart.json["classes"]), merged.json["classes"]) == (4, ["AA", "B"])
    assert "--merge" in apart.err and "--merge" not in merged.err


@pytest.mark.parametrize(
    "labels", [np.array([b"ok", "брак".encode()]), np.array([0, 1], h5py.enum_dtype({"ok": 0, "брак": 1}))]
)
def test_hdf5_labels_are_text(quadric, labels):
    with h5py.File("parts.h5", "w") as file:
        file["X"], file["y"] = NOISE.reshape(30, 2), labels[np.arange(30) % 2]
    quadric("fit", "parts.h5", "--method", "lda", "--cost", "брак=5", "-o", "rule.json")
    assert json.loads(Path("rule.json").read_bytes())["classes"] == ["ok", "брак"]


def test_undecided_rows_are_charged(quadric, write_table):
    readings = ["", "", *(NOISE[2:] + 20 * (np.arange(2, 60) % 2))]
    write_table("gaps.csv", {"x": readings, "z": NOISE[::-1], "label": ["PASS", "FAIL"] * 30})

    def cost(*options):
        command = ["evaluate", "gaps.csv", "--method", "lda", "--cost", "FAIL=10", "--json", *options]
        return 60 * quadric(*command).json["risk"]

    assert cost() == pytest.approx(1 + 10)
    assert cost("--reject-cost", 0.3) == pytest.approx(0.3 + 0.3)
    assert cost("--undecided", "FAIL") == pytest.approx(1)
    assert cost("--prior", "FAIL=0.1") == pytest.approx(2 * (0.9 * 1 + 0.1 * 10))


def test_auto_finds_nothing_in_features_that_only_drift(quadric, write_table):
    def risk(seed, *options):
        rng, batches = np.random.default_rng(seed), np.repeat(np.arange(20), 10)
        readings = 3 * rng.normal(size=(6, 20))[:, batches] + rng.normal(size=(6, 200))
        results = np.where(batches % 2, "FAIL", "PASS")
        write_table("drift.csv", {"Batch": batches, **dict(zip("abcdef", readings, strict=True)), "Result": results})
        return quadric("evaluate", "drift.csv", "--json", *options).json["risk"]

    assert np.mean([risk(seed) for seed in range(8)]) == pytest.approx(0.5, abs=0.1)
    assert risk(0, "--validation", "random", "--method", "parzen") < 0.3


@pytest.mark.parametrize("command", ["evaluate", "compare"])
def test_a_file_for_each_class_does_not_give_the_rates(quadric, write_table, command):
    files = [write_table("PASS.csv", {"x": NOISE[:30]}), write_table("FAIL.csv", {"x": NOISE[30:] + 3})]
    assert "not the real class rates" in quadric(command, *files, "--folds", 2).err


@pytest.mark.parametrize("command", [["inspect"], ["evaluate", "labels.csv"], ["apply", "rule.json"]])
def test_rules_and_projects_are_not_read_as_data(quadric, labelled, command):
    quadric("fit", labelled("A", "B"), "--method", "lda", "-o", "rule.json")
    assert "is a rule, not data" in quadric(*command, "rule.json", status=2).err
    assert "is a project, not data" in quadric(*command, "work.quadric", status=2).err
