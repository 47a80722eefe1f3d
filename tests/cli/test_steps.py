import json
from pathlib import Path

import numpy as np

from tests.data.test_long_logs import long_log

QUICK = ("--method", "qda", "--folds", "2", "--validation", "random", "-o", "rule.json")


def test_apply_repeats_the_pivot_whole_and_streamed(quadric, monkeypatch):
    lines, runs = long_log(0, parts=400)
    odd = lines.drop(columns=["Low", "High"]).rename(columns={"Test": "What", "Value": "How much"})
    odd.to_csv("long.csv", index=False)
    quadric("fit", "long.csv", "--test-columns", "What", "--value-column", "How much", "--features", "Vout,Iq", *QUICK)
    whole = quadric("apply", "rule.json", "long.csv").table
    assert [row["Serial"] for row in whole] == runs["Serial"].tolist()
    assert quadric("evaluate", "rule.json", "long.csv", "--json").json["rows"] == 400
    monkeypatch.setattr("workbench.analysis.streaming.chunks.WHOLE_BYTES", 0)
    monkeypatch.setattr("workbench.data.delimited.source.BLOCK_BYTES", 4_000)
    monkeypatch.setattr("workbench.data.steps.pivot_chunks.BATCH_LINES", 200)
    assert quadric("apply", "rule.json", "long.csv").table == whole
    # One line gives no ground for a guess, and the test that it lacks is a gap.
    Path("one.csv").write_text("SERIAL,WHAT,HOW MUCH,UNIT\nN1,Vout,12000,mV\n")
    [row] = quadric("apply", "rule.json", "one.csv").table
    assert row["decision"] != "PASS"
    Path("wide.csv").write_text("Vout [V],Iq [mA]\n3.3,0.045\n")
    assert quadric("apply", "rule.json", "wide.csv").table[0]["decision"] == "PASS"


def test_a_streamed_fit_takes_a_long_log_and_retests(quadric):
    lines, runs = long_log(1, parts=150, retests=True)
    lines.to_csv("long.csv", index=False)
    common = ("long.csv", "--stream", "--features", "Vout", "--json", *QUICK[:-2])
    assert quadric("evaluate", *common).json["rows"] == len(runs)
    assert quadric("evaluate", *common, "--retests", "first").json["rows"] == 150


def test_a_rule_on_the_lines_as_they_stand_gets_them_so(quadric):
    lines, _ = long_log(2, parts=60)
    lines.to_csv("long.csv", index=False)
    quadric("fit", "long.csv", "--no-pivot", "--accept-guesses", "--no-unit-columns", "--features", "Value", *QUICK)
    assert len(quadric("apply", "rule.json", "long.csv").table) == len(lines)


def test_missing_codes_and_corrected_units_reach_a_small_new_file(quadric, write_table):
    random, fails = np.random.default_rng(0), np.arange(200) % 4 == 0
    columns = {name: np.round(random.normal(10 + 3 * fails), 3) for name in ("U [V]", "I [A]", "T [K]")}
    for values in columns.values():
        values[5::50] = -200
    write_table("old.csv", columns | {"Result": np.where(fails, "FAIL", "PASS")})
    quadric("fit", "old.csv", "--unit", "U=mV", *QUICK)
    assert json.loads(Path("rule.json").read_bytes())["reading"]["corrections"][0]["missing_codes"] == ["-200"]
    Path("new.csv").write_text("U [V],I [A],T [K]\n10.5,10.5,10.5\n10.5,-200,10.5\n10.5,,10.5\n")
    good, coded, blank = quadric("apply", "rule.json", "new.csv").table
    assert good["decision"] == "PASS" and coded == blank


def test_apply_joins_as_fit_did(quadric, write_table):
    random, fails = np.random.default_rng(0), np.arange(80) % 4 == 0
    keys = [f"K{n}" for n in range(80)]
    write_table("a.csv", {"Tag": keys, "U": random.normal(size=80), "V": random.normal(size=80)})
    write_table("b.csv", {"Mark": keys[::-1], "W": random.normal(20 * fails)[::-1], "Result": fails[::-1] * 1})
    quadric("fit", "a.csv", "b.csv", "--join-key", "Tag=Mark", *QUICK, "--no-novelty")
    assert [row["decision"] == "1" for row in quadric("apply", "rule.json", "a.csv", "b.csv").table] == fails.tolist()
    quadric("fit", "a.csv", "b.csv", "--join-key=", "--features", "U", *QUICK)
    write_table("c.csv", {"Tag": keys, "U": random.normal(size=80), "V": random.normal(size=80)})
    assert len(quadric("apply", "rule.json", "a.csv", "c.csv").table) == 160


def test_a_test_file_gets_the_steps_of_the_training_file(quadric):
    long_log(0, parts=60)[0].to_csv("long.csv", index=False)
    (lines := long_log(1, parts=20)[0]).to_csv("new.csv", index=False)
    common = ("long.csv", "--no-pivot", "--features", "Value", "--label", "Test", "--method", "lda", "--json")
    assert quadric("evaluate", *common, "--accept-guesses", "--test", "new.csv").json["rows"] == len(lines)
