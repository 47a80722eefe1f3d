import json
import re
from pathlib import Path

import numpy as np
import pytest

import algorithms
import workbench
from algorithms.base.monitor import Monitor
from tests.drifting import BATCH, stand_rule, stand_run
from tests.export.rules import queries, rule_named
from tests.projects import varied_project
from workbench.analysis.drift import has_baseline
from workbench.analysis.streaming import chunks, sampling
from workbench.state.project.files import read_project, write_project

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "rules" / "parzen-fixed.json"


@pytest.fixture
def write_run(write_table):
    def write(name, run, labelled=True, unit=("F", 1)):
        minutes = np.datetime64("2026-03-01T00:00") + np.arange(len(run.X))
        columns = {"Time": np.datetime_as_string(minutes), "Lot": [f"L{n}" for n in run.groups]}
        columns |= {f"C_par [{unit[0]}]": run.X[:, 0] * unit[1], "f_res [Hz]": run.X[:, 1], "I_leak [A]": run.X[:, 2]}
        return write_table(name, columns | ({"Result": run.y} if labelled else {}))

    return write


@pytest.fixture
def rule(quadric, write_run):
    quadric("fit", write_run("old.csv", stand_run(24, 0)), "--method", "qda", "-o", "rule.json")
    return "rule.json"


def test_a_shift_is_told_in_the_rules_units_with_its_row_batch_and_time(quadric, rule, write_run):
    write_run("new.csv", stand_run(20, 1).shifted(0, 10, sigmas=3), labelled=False, unit=("pF", 1e12))
    headline, move, *_ = quadric("drift", rule, "new.csv", status=3).out.splitlines()
    assert headline == "Drift in 2,500 rows of 20 batches: C_par has moved."
    assert move.startswith("C_par rose by 3") and move.endswith("pF, since row 1,251 (batch L10, 2026-03-01T20:50).")
    found = quadric("drift", rule, "new.csv", "--json", status=3).json
    assert {each["name"]: each["drifted"] for each in found["features"]} == {"C_par": 1, "f_res": 0, "I_leak": 0}
    assert found["drifted"] and found["features"][0]["moves"][0]["since"]["row"] == 10 * BATCH + 1


def test_files_and_chunks_are_one_history(quadric, rule, write_run, monkeypatch):
    run = stand_run(20, 2, fault_rate=0.1)
    whole = quadric("drift", rule, write_run("new.csv", run), "--json").json
    assert not whole["drifted"] and whole["rates"] == {"FAIL": 0.1, "PASS": 0.9} and whole["rates_counted"]
    halves = [write_run(f"{at}.csv", type(run)(*(each[at : at + 1250] for each in run))) for at in (0, 1250)]
    assert quadric("drift", rule, *halves, "--json").json == whole
    write_run("late.csv", stand_run(10, 3).shifted(0, 0, sigmas=3))
    assert "since row 2,501 (late" in quadric("drift", rule, *halves, "late.csv", status=3).out
    monkeypatch.setattr(chunks, "WHOLE_BYTES", 0)
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 333)
    assert quadric("drift", rule, "new.csv", "--json").json == whole


def test_a_streamed_fit_summarises_the_whole_file(quadric, write_run, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 2000)
    quadric("fit", write_run("old.csv", stand_run(48, 0)), "--method", "qda", "--stream", "-o", "rule.json")
    baseline = json.loads(Path("rule.json").read_bytes())["baseline"]
    assert (baseline["rows"], baseline["batches"], baseline["batch_rows"]) == (6000, 48, 125)
    assert baseline["rates"] == pytest.approx([0.02, 0.98])
    found = quadric("drift", "rule.json", write_run("new.csv", stand_run(20, 1).shifted(1, 10), False), status=3)
    assert "f_res has moved" in found.out


def test_a_regression_tells_of_its_error(quadric, write_table):
    T, noise = np.random.default_rng(0).uniform(0, 100, (2, 300))
    write_table("old.csv", {"T [°C]": T, "R [Ohm]": 100 + 0.385 * T + noise / 1000})
    quadric("fit", "old.csv", "--target", "R", "--method", "least-squares", "-o", "rule.json")
    write_table("new.csv", {"T [°C]": T, "R [mOhm]": 100_500 + 385 * T + noise})
    assert re.search(
        r"Error of R rose by 50\d mOhm .* from 0 mOhm", quadric("drift", "rule.json", "new.csv", status=3).out
    )
    assert "a mean R of" in quadric("drift", "rule.json", write_table("bare.csv", {"T [°C]": T})).out


def test_bad_input_is_refused(quadric, rule):
    assert "Fit it again" in quadric("drift", VERSION_1, "old.csv", status=2).err
    assert "no column “Shift”" in quadric("drift", rule, "old.csv", "--group", "Shift", status=2).err
    file = json.loads(Path(rule).read_bytes())
    file["baseline"]["wander"].pop()
    Path(rule).write_text(json.dumps(file))
    assert "(at baseline.wander)" in quadric("drift", rule, "old.csv", status=2).err


@pytest.mark.parametrize(
    "name", ["categories", "limits on a logarithm", "checklist", "spec", "screen of skew", "logged target", "network"]
)
def test_a_saved_rule_finds_what_it_found_before(tmp_path, name):
    workbench.save_rule(rule := rule_named(name), tmp_path / "rule.json")
    loaded = workbench.load_rule(tmp_path / "rule.json")
    X = 3 * queries(loaded, 100)
    before, after = (algorithms.check_drift(each, X).moves for each in (rule.narrowed(), loaded))
    assert before and [(m.name, m.aspect, m.since) for m in before] == [(m.name, m.aspect, m.since) for m in after]
    assert [move.now for move in after] == pytest.approx([move.now for move in before], rel=1e-9, abs=0)


def test_a_project_keeps_the_summaries_of_its_rules(tmp_path):
    write_project(project := varied_project(), tmp_path / "work.quadric", Monitor())
    opened = read_project(tmp_path / "work.quadric", Monitor())
    before, after = ([*each.fitted.values(), each.document.entries[-1].applied.stored] for each in (project, opened))
    assert [each.document.baseline for each in after] == [each.document.baseline for each in before]
    assert all(map(has_baseline, after))


def test_the_summary_does_not_grow_with_the_rows(tmp_path):
    sizes = []
    for batches in (8, 160):
        workbench.save_rule(stand_rule(batches=batches), tmp_path / "rule.json")
        sizes.append(len(json.dumps(json.loads((tmp_path / "rule.json").read_bytes())["baseline"])))
    assert max(sizes) < 1200


def test_the_reported_lots(quadric, shared):
    reported = shared / "faults" / "reported"
    truth = json.loads((reported / "truth.json").read_bytes())
    quadric("fit", reported / "drift_reference_lot.csv", "--method", "screen", "-o", "rule.json")
    for name in ("drift_same_process_lot.csv", "drift_one_test_shifted_lot.csv"):
        found = quadric("drift", "rule.json", reported / name, "--json", status=3 * bool(truth[name]["drifted"])).json
        assert [each["name"] for each in found["features"] if each["drifted"]] == truth[name]["drifted"]
