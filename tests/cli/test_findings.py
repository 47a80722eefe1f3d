"""What is said beside a rule's figures, on files whose truth is known."""

import numpy as np
import pytest

from tests.spec.lots import lot, write_lot

pytestmark = pytest.mark.usefixtures("no_search")


def findings(quadric, *arguments):
    return " ".join(each["text"] for each in quadric("evaluate", *arguments, "--json").json["findings"])


def write_log(write_table, steps):
    """Three runs, each with a line for every (test, value, verdict) that `steps` gives it."""
    lines = [(f"SN{run}", *step) for run in range(3) for step in steps(run)]
    serials, tests, values, verdicts = zip(*lines, strict=True)
    limits = {"Low": [1] * len(lines), "High": [2] * len(lines)}
    return write_table("log.csv", {"Serial": serials, "Test": tests, "Value": values, **limits, "Result": verdicts})


def test_the_limits_are_the_default_only_while_the_label_restates_them(quadric, tmp_path):
    _, _, good = write_lot(tmp_path)
    said = quadric("evaluate", "lot.csv", "limits.csv").out
    assert f"{good.sum()} of 400 dies pass." in said
    assert f"Iq {np.count_nonzero(lot()[0]['Iq'] > 60)} " in " ".join(said.split())
    for other in (("--ignore", "Vout,Twin"), ("--spec", "Iq=:50"), ("--method", "qda")):
        assert quadric("evaluate", "lot.csv", "limits.csv", *other, "--json").json["method"] == "qda"


def test_a_run_is_told_with_the_steps_that_the_tester_failed(quadric, write_table):
    def steps(run):
        yield "U1", 1.5 + run / 10, "PASS"
        yield "U2", (1.5, 2.25, 1.6)[run], "FAIL" if run == 1 else "PASS"
        yield "U3", 5, "PASS"
        yield "U4", 1.2, "PASS"
        yield "Shorts", "", "FAIL" if run == 2 else "PASS"

    ran = quadric("evaluate", write_log(write_table, steps))
    assert "2 of 3 runs fail" in ran.out and "Passed: run 1 (SN0)." in ran.out
    assert "Run 2 (SN1) fails on U2 (2.25, over 2)." in ran.out and "Run 3 (SN2) fails on Shorts." in ran.out
    assert "U3 (5, over 2) in 3 runs" in ran.out and "add --ignore U3" in ran.out
    assert "The rule passes 1 run that the tester failed." in quadric("evaluate", "log.csv", "--ignore", "U3").out


def test_a_verdict_that_every_line_repeats_blames_no_step(quadric, write_table):
    def steps(run):
        return [(f"U{j}", 1.5 + (run == j == 1), "FAIL" if run == 1 else "PASS") for j in range(5)]

    assert "Run 2 (SN1) fails on U1 (2.5, over 2)." in findings(quadric, write_log(write_table, steps))


@pytest.mark.parametrize("seed", range(3))
def test_drift_is_told_only_where_there_is_some(quadric, write_table, seed):
    rng, time = np.random.default_rng(seed), np.linspace(0, 1, 1500)

    def told(rate, wander=0.0, order=slice(None)):
        faulty = (rng.random(1500) < rate)[order]
        columns = {name: rng.normal(size=1500) + 3 * faulty + wander * np.sin(6 * time) for name in ("U", "I", "R")}
        return findings(quadric, write_table("line.csv", columns | {"Result": np.where(faulty, "FAIL", "PASS")}))

    assert not told(0.1)
    assert not told(time > 0.8)  # sorted by class
    assert "the rate of faults runs from" in (rising := told(0.3 * time)) and "wander" not in rising
    assert "3 of 3 measurements wander" in (moving := told(0.1, 2)) and "rate of faults" not in moving


def test_a_rule_from_noise_promises_little(quadric, write_table):
    rng = np.random.default_rng(0)
    columns = {name: rng.normal(size=600) for name in "UIR"} | {"Result": rng.choice(["PASS", "PASS", "FAIL"], 600)}
    assert "can promise little" in findings(quadric, write_table("noise.csv", columns))


def test_the_other_readings_of_a_reference_are_set_aside(quadric, write_table):
    x = np.random.default_rng(0).normal(size=(3, 60))
    write_table("gas.csv", {"CO ref": x[0], "NO ref": x[0] + x[1] / 99, "Cell": x[0] + x[2] / 9})
    assert "--target 'CO ref'" in quadric("evaluate", "gas.csv", status=2).err.replace('"', "'")
    for options, features in (((), ["Cell"]), (("--keep", "NO ref"), ["NO ref", "Cell"])):
        assert quadric("evaluate", "gas.csv", "--target", "CO ref", *options, "--json").json["features"] == features
    assert len(quadric("evaluate", "gas.csv", "--target", "Cell", "--json").json["features"]) == 2


def test_a_count_with_an_open_end_loses_no_cell(quadric, write_table):
    write_table("cars.csv", {"Doors": ["2", "3", "4", "5more"] * 10, "Mass": np.linspace(0.9, 2.1, 40)})
    doors = quadric("inspect", "cars.csv", "--json").json["columns"][0]
    assert (doors["missing"], doors["distinct"]) == (0, 4)


@pytest.mark.parametrize("options", [("--report", "rule.txt"), ("--report", "report.pdf", "--stream")])
def test_a_report_that_cannot_be_made_is_refused_before_the_fit(quadric, parts, tmp_path, options):
    quadric("fit", "parts.csv", "-o", "rule.json", *options, status=2)
    assert not (tmp_path / "rule.json").exists()
