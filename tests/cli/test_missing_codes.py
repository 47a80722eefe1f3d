"""What the training file showed about a column, such as that -200 means no reading, holds wherever the rule goes."""

from pathlib import Path

import numpy as np
import pytest

import workbench
from tests.export import runners
from workbench.export.rulefile import read_rule

ROWS = np.array([[10.5, 10.5], [-200, 10.5], [10.5, -200], [-200, -200], [np.nan, 10.5]])


@pytest.fixture
def readings(write_table):
    """old.csv has -200 in every column. new.csv has it only in P, where nothing shows it to be a code."""
    U, I, noise = np.random.default_rng(0).normal([[10], [10], [0]], 1, (3, 300)).round(3)  # noqa: E741
    columns = {"U": U, "I": I, "P": U + I + noise / 10}
    write_table("new.csv", columns | {"P": np.where(np.arange(300) == 7, -200, columns["P"])})
    for place, values in enumerate(columns.values()):
        values[place::30] = -200
    write_table("old.csv", columns)


@pytest.mark.parametrize("runner", [runners.by_python, runners.by_c, runners.by_the_manual])
def test_exports_take_a_code_as_a_gap(quadric, readings, runner, tmp_path):
    quadric("fit", "old.csv", "--target", "P", "--method", "least-squares", "--no-novelty", "-o", "rule.json")
    kept = read_rule(Path("rule.json"))
    expected = runners.by_product(kept.rule, np.where(ROWS == -200, np.nan, ROWS))
    runners.assert_agree(runner(kept, ROWS, tmp_path), expected)


def test_a_code_moves_with_the_offset_of_single_precision(quadric, write_table, tmp_path):
    f = 2.4e9 + np.arange(200.0)
    write_table("old.csv", {"f": f, "P": (f - 2.4e9) / 2 + np.random.default_rng(0).normal(size=200)})
    options = ["--target", "P", "--features", "f", "--method", "least-squares", "--no-novelty"]
    quadric("fit", "old.csv", *options, "--missing-in", "f=0xFF", "-o", "rule.json")
    rows = np.float32([[100], [255 - 2.4e9]])
    assert runners.by_c(read_rule(Path("rule.json")), rows, tmp_path, "c-float")[1] == ["", "missing value"]


def test_a_rule_that_python_loads_and_saves_keeps_its_codes(quadric, readings):
    quadric("fit", "old.csv", "--target", "P", "--method", "least-squares", "--no-novelty", "-o", "rule.json")
    workbench.save_rule(workbench.load_rule("rule.json"), "again.json")
    rows = ROWS.copy()
    assert np.isnan(workbench.load_rule("again.json").predict(rows)).tolist() == [False, True, True, True, True]
    assert rows[1, 0] == -200


def test_the_targets_code_holds_in_a_test_set_and_for_a_saved_rule(quadric, readings):
    options = ["old.csv", "--target", "P", "--method", "least-squares"]
    quadric("fit", *options, "-o", "rule.json")
    assert quadric("evaluate", "rule.json", "new.csv", "--json").json["rmse"] < 0.2
    assert quadric("evaluate", *options, "--test", "new.csv", "--json").json["rmse"] < 0.2
    assert quadric("evaluate", *options, "--test", "new.csv", "--test-missing", "n/a", "--json").json["rmse"] > 10


def test_a_target_is_found_by_a_name_in_other_letters(quadric, write_table):
    x = np.random.default_rng(0).normal(size=50)
    write_table("old.csv", {"x": x, "Power": 2 * x})
    write_table("new.csv", {"x": x, "POWER": 2 * x + 1})
    quadric("fit", "old.csv", "--target", "Power", "--method", "least-squares", "-o", "rule.json")
    assert quadric("evaluate", "rule.json", "new.csv", "--json").json["rmse"] == pytest.approx(1)


def test_a_code_that_is_a_word_suits_a_new_file_with_numbers_there(quadric, write_table):
    x, kind = np.random.default_rng(0).normal(size=90), np.resize(["L", "M", "unset"], 90)
    write_table("old.csv", {"x": x, "Type": kind, "y": x + (kind == "L")})
    write_table("new.csv", {"x": x, "Type": [1] * 90})
    options = ["--target", "y", "--method", "least-squares", "--missing-in", "Type=unset"]
    quadric("fit", "old.csv", *options, "-o", "rule.json")
    assert len(quadric("apply", "rule.json", "new.csv").table) == 90


def test_what_is_set_for_a_waveform_holds_for_each_sample(quadric, write_table):
    fails = np.arange(60) % 2
    curves = np.random.default_rng(0).normal(size=(32, 60)) * (1 + 2 * fails)
    columns = {f"s{j}": values for j, values in enumerate(curves)} | {"Result": np.where(fails, "FAIL", "PASS")}
    write_table("old.csv", columns)
    name = next(iter(quadric("inspect", "old.csv", "--waveform", "--json").json["waveforms"]))
    options = ["--waveform", "--method", "lda", "--missing-in", f"{name}=7", "--folds", "2"]
    quadric("fit", "old.csv", *options, "-o", "rule.json")
    curves[5, 0] = 7
    write_table("new.csv", columns)
    assert quadric("apply", "rule.json", "new.csv").table[0]["reason"] == "missing value"
