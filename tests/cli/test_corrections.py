"""--unit and --missing-in."""

import numpy as np
import pytest

from algorithms.base.monitor import Monitor
from tests.shell import words_of
from workbench.analysis.command_line import fit_command
from workbench.analysis.entry import Entry
from workbench.analysis.origin import Origin
from workbench.analysis.settings import Settings
from workbench.data.edits import Edits

OPTIONS = ("--unit", "U=mV", "--missing-in", "U=0,-5", "--missing-in", "I=")


@pytest.fixture
def coded(write_table):
    """coded.csv is clean.csv without its unit, and with codes for its gaps. -9999 is a real current."""
    rng, fails = np.random.default_rng(0), np.arange(120) % 3 == 0
    u, i = (500 + 40 * fails + rng.normal(0, 9, 120)).tolist(), rng.normal(3, 1, 120).tolist()
    i[9], result = -9999, np.where(fails, "FAIL", "PASS")
    write_table("coded.csv", {"U": [0, -5, *u[2:]], "I": i, "Result": result})
    write_table("clean.csv", {"U [mV]": ["", "", *u[2:]], "I": i, "Result": result})


@pytest.mark.parametrize("streaming", ["--stream", "--no-stream"])
def test_a_corrected_file_gives_the_rule_of_a_clean_one(quadric, coded, streaming):
    quadric("fit", "coded.csv", *OPTIONS, streaming, "--method", "lda", "-o", "coded.json")
    quadric("fit", "clean.csv", "--missing", "none", streaming, "--method", "lda", "-o", "clean.json")
    decided = quadric("apply", "coded.json", "coded.csv", *OPTIONS).table
    assert decided == quadric("apply", "clean.json", "clean.csv", "--missing", "none").table
    assert [row["reason"] == "missing value" for row in decided] == [True] * 2 + [False] * 118


def test_inspect_shows_the_corrections(quadric, coded):
    found = quadric("inspect", "coded.csv", "--json").json["columns"]
    assert (found[1]["missing_codes"], found[1]["missing"]) == ([-9999], 1)
    u, i, _ = quadric("inspect", "coded.csv", "--json", *OPTIONS).json["columns"]
    assert (u["unit"], u["missing_codes"], u["missing"], i["min"]) == ("mV", [0, -5], 2, -9999)
    assert "not a number" in quadric("inspect", "coded.csv", "--missing-in", "U=x", status=2).err
    assert "no column “W”" in quadric("inspect", "coded.csv", "--unit", "W=V", status=2).err


def test_the_test_set_is_corrected_alike(quadric, coded):
    judged = quadric("evaluate", "coded.csv", *OPTIONS, "--method", "lda", "--test", "coded.csv", "--json")
    clean = ("clean.csv", "--missing", "none", "--test", "clean.csv", "--test-missing", "none")
    assert judged.json["confusion"] == quadric("evaluate", *clean, "--method", "lda", "--json").json["confusion"]
    assert "has no unit" not in judged.err


def test_the_copied_command_has_them(coded):
    origin, edits = (
        Origin(paths=("coded.csv",)),
        Edits(units=(("U", "mV"),), missing_codes=(("U", ("0", "-5")), ("I", ()))),
    )
    words = words_of(fit_command(Entry("coded", origin.load(Monitor()), origin, edits, Settings(method="lda"))))
    assert tuple(words[3:9]) == OPTIONS


def test_a_rule_repeats_the_corrections_of_a_measurement_that_it_only_watches(quadric, write_table):
    rng, fails = np.random.default_rng(0), np.arange(120) % 3 == 0
    u, r = (500 + 90 * fails + rng.normal(0, 9, 120)).tolist(), rng.normal(50, 1, 120).tolist()
    table = {"U": u, "R [mΩ]": [0, *r[1:]], "Result": np.where(fails, "FAIL", "PASS")}
    write_table("lot.csv", table)
    quadric("fit", "lot.csv", "--unit", "R=Ω", "--missing-in", "R=0", "--method", "threshold", "-o", "rule.json")
    write_table("new.csv", {"U": [500] * 3, "R [mΩ]": [50, 0, 900]})
    assert [row["cause"] for row in quadric("apply", "rule.json", "new.csv").table] == ["", "", "R = 900 Ω"]


def test_classes_that_were_merged_for_a_rule_are_merged_for_its_new_data(quadric, write_table):
    kind = np.resize(["PASS", "PASS", "OPEN", "SHORT"], 200)
    write_table("lot.csv", {"U": np.random.default_rng(0).normal(size=200) + 9 * (kind != "PASS"), "Result": kind})
    quadric("fit", "lot.csv", "--method", "lda", "--merge", "OPEN,SHORT=FAIL", "-o", "rule.json")
    assert quadric("evaluate", "rule.json", "lot.csv", "--json").json["rows"] == 200
    assert quadric("evaluate", "rule.json", "lot.csv", "--merge", "OPEN=PASS", "--json").json["errors"] == 50
    found = quadric("drift", "rule.json", "lot.csv", "--json").json
    assert not found["drifted"] and found["rates"] == pytest.approx({"PASS": 0.5, "FAIL": 0.5})


def test_a_stretch_of_a_recording_that_gives_no_window_is_named(quadric, write_table):
    state = np.repeat(["good", "bad", "good"], [600, 100, 600])
    write_table("run.csv", {"acc": np.random.default_rng(0).normal(size=1300), "Result": state})
    assert "Left out 1 stretch of run.csv" in quadric("inspect", "run.csv", "--window", "256").err
