"""What the command line says of groups, parts, columns set aside and rare faults."""

import re

import numpy as np
import pytest

from tests.shell import words_of


@pytest.fixture
def flagged(write_table):
    random = np.random.default_rng(0)
    heat, wear = random.normal(size=(2, 1500))
    hot, worn = (1 * (values + random.normal(0, 0.4, 1500) > 2.1) for values in (heat, wear))
    columns = {"heat": heat, "wear": wear, "broke": hot | worn, "hot": hot, "worn": worn}
    return write_table("log.csv", columns | {"Result": random.choice(["PASS", "FAIL"], 1500)})


@pytest.mark.parametrize("way", ["--stream", "--no-stream"])
def test_the_note_names_the_option_that_takes_columns_back(quadric, flagged, way):
    command = ("evaluate", flagged, "--label", "broke", "--method", "lda", "--json", way)
    ran = quadric(*command)
    assert ran.json["features"] == ["heat", "wear"]
    ran = quadric(*command, *words_of(re.search(r"give (--keep \S+)", ran.err)[1]))
    assert ran.json["features"] == ["heat", "wear", "hot", "worn"]
    assert "Set aside" not in ran.err


def test_the_headline_counts_the_faults_that_got_no_decision(quadric, write_table):
    fails = np.arange(400) % 20 == 0
    readings = (np.random.default_rng(0).normal(size=400) + 20 * fails).tolist()
    result = np.where(fails, "FAIL", "PASS")
    write_table("old.csv", {"U": readings, "Result": result})
    write_table("new.csv", {"U": ["" if row in (0, 20, 40) else u for row, u in enumerate(readings)], "Result": result})
    out = quadric("evaluate", "old.csv", "--test", "new.csv", "--method", "lda").out
    assert "0% escapes, 0% false alarms; 3 of 20 faults got no decision." in out


def test_a_rare_fault_leads_with_escapes_and_asks_for_a_cost(quadric, flagged):
    command = ("evaluate", flagged, "--label", "broke", "--method", "lda")
    out = quadric(*command).out
    escapes = float(re.search(r"^([\d.]+)% escapes, [\d.]+% false alarms[.;]", out, re.MULTILINE)[1])
    _, passed, caught = map(int, out.splitlines()[-1].split()[:3])
    assert escapes == pytest.approx(100 * passed / (passed + caught), abs=0.5)
    assert "--cost 1=50" in out
    assert "--cost" not in quadric(*command, "--cost", "1=50").out
    assert "escapes," not in quadric("evaluate", flagged, "--method", "lda").out


def test_windows_of_one_recording_do_not_vouch_for_each_other(quadric, write_table):
    random = np.random.default_rng(3)
    takes = random.permutation(1200) % 60
    readings = random.normal(size=(3, 60))[:, takes] + random.normal(0, 0.02, (3, 1200))
    columns = {"origin": [f"t{take}" for take in takes], **dict(zip("abc", readings, strict=True)), "Class": takes % 2}
    facts = quadric("evaluate", write_table("windows.csv", columns), "--method", "parzen", "--json").json
    assert facts["group"] == "origin"
    assert 0.3 < facts["risk"] < 0.7


def test_inspect_counts_parts(quadric, write_table):
    name = write_table("retests.csv", {"SN": ["A1", "A2", "A2", "A3"], "U": [1.1, 2.5, 2.4, 1.2]})
    assert quadric("inspect", name, "--json").json["parts"] == 3
    assert "4 rows of 3 parts" in quadric("inspect", name).out
