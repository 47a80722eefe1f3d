import json
import math
from collections import Counter

import numpy as np
import pytest

from algorithms import InputError
from tests.spec.lots import write_lot
from workbench.data.columns import number_column
from workbench.data.dataset import Dataset
from workbench.data.limit_files import parted, read_limits

DATA = Dataset("lot", (number_column("100 VDD", [1.8], "V"), number_column("200 I_leak", [1e-6], "A")))
BOTH = {"100 VDD": (1.7, 1.9), "200 I_leak": (None, 5e-6)}


def limits_in(folder, text, encoding="utf-8"):
    (folder / "given.txt").write_text(text, encoding=encoding)
    return {each.column: (each.low, each.high) for each in read_limits(folder / "given.txt").matched(DATA)[0]}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "Test,Low,High,Unit\nVDD,1.7,1.9,V\nI leak,,5,µA\n",
        "Rev B\n\nTEST_NUM\tTEST_TXT\tLO_LIMIT\tHI_LIMIT\tUNITS\n100\tx\t1700\t1900\tmV\n200\ty\t-\t5e-6\tA\n",
        "Parameter;USL;LSL\nvdd;1,9 V;1700 mV\nI_leak;5u;n/a\n",
        "Name|Min|Nominal|Max\nVDD [mV]|1700|1800|1900\n200 I_leak|-inf|0|<=0.000005\n",
        "Name,Nominal,Tolerance,Max\nVDD,1.8 V,±100 mV,\nI_leak,,,5 uA\n",
        ",VDD,I_leak\nUnit,V,µA\nLower limit,1.7,\nUpper limit,1.9,5\n",
    ],
)
def test_limits_read_the_same_however_they_are_saved(text, encoding, tmp_path):
    assert limits_in(tmp_path, text, encoding) == BOTH


def test_a_file_can_say_that_a_reading_on_the_limit_fails(tmp_path):
    found = limits_in(tmp_path, "Test,Low,High,Comp\nVDD,>1.7,1.9,\nI_leak,0,5e-6,GELT\n")
    assert found == {"100 VDD": (math.nextafter(1.7, 2), 1.9), "200 I_leak": (0, math.nextafter(5e-6, 0))}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Test,Low,High\nVDD,one,2\n", "“one”, a limit of 100 VDD"),
        ('Test,Low,High\nVDD,1,"1,900"\n', "“1,900”"),
        ("Test,Low,High,Unit\nVDD,1,2,Hz\n", "in Hz, but its readings are in V"),
        ("Test,Low,High\nVDD,1,2\nVDD,1,3\n", "two different"),
        ("Test,Low,High\nVout,1,2\n", "no such column"),
        ("a,b\n1,2\n", "no file of limits"),
    ],
)
def test_a_bad_file_of_limits_is_refused_with_its_cause(text, words, tmp_path):
    with pytest.raises(InputError, match=words):
        limits_in(tmp_path, text)


def test_a_log_that_has_limits_is_data(tmp_path):
    data, limits, _ = write_lot(tmp_path)
    (log := tmp_path / "limits-log.csv").write_text("Test,Value,Low,High\nVDD,1.8,1.7,1.9\n")
    found = parted([data, limits, log])
    assert (found[0], list(found[1])) == ([data, log], [limits])


def test_the_limits_become_a_rule_that_decides_a_new_file(quadric, tmp_path):
    write_lot(tmp_path)
    ran = quadric("fit", "limits.csv", "lot.csv", "--method", "spec", "-o", "rule.json")
    assert "no column for Gone" in ran.err and "only restates the spec limits" in ran.out
    data, _, good = write_lot(tmp_path, seed=5)
    expected = np.where(good, "OK", "NOK").tolist()
    assert [row["decision"] for row in quadric("apply", "rule.json", data).table] == expected
    lines = [line.split(",") for line in data.read_text(encoding="utf-8").splitlines()]
    for place, status in ((6, 0), (5, 2)):  # Trim may be skipped, and Idle may not
        data.write_text("\n".join(",".join(line[:place] + line[place + 1 :]) for line in lines), encoding="utf-8")
        rows = quadric("apply", "rule.json", data, status=status).table
        assert [row["decision"] for row in rows] == expected * (not status)


def test_a_fitted_rule_stands_beside_the_limits(quadric, tmp_path):
    _, _, good = write_lot(tmp_path)
    options = ("--method", "lda", "--features", "Iq", "--cost", "NOK=5", "--json")
    same = quadric("evaluate", "lot.csv", "--spec-file", "limits.csv", *options).json
    assert same["beside_limits"]["spec"] == {"escapes": 0, "false_alarms": 0, "undecided": 0, "risk": 0}
    assert same["beside_limits"]["rule"]["escapes"] == same["confusion"][0][1] > 0
    assert same["restates_limits"] and same["droppable"] == ["Twin", "Idle", "Trim"]
    iq = np.genfromtxt("lot.csv", delimiter=",", skip_header=1, usecols=3, encoding="utf-8")
    escapes, alarms = int((~good & (iq <= 55)).sum()), int((good & (iq > 55)).sum())
    for judging in ((), ("--test", "lot.csv")):
        other = quadric("evaluate", "lot.csv", "--spec", "Iq=:55", *judging, *options).json
        risk = pytest.approx((5 * escapes + alarms) / 400)
        assert other["beside_limits"]["spec"] == {
            "escapes": escapes,
            "false_alarms": alarms,
            "undecided": 0,
            "risk": risk,
        }
        assert not other["restates_limits"]


@pytest.mark.parametrize("streaming", [(), ("--stream",)])
def test_it_needs_no_label(quadric, tmp_path, streaming):
    _, _, good = write_lot(tmp_path, labelled=False)
    assert "--method spec" in quadric("evaluate", "lot.csv", "limits.csv", status=2).err
    assert "no spec limits" in quadric("evaluate", "lot.csv", "--method", "spec", status=2).err
    found = quadric("evaluate", "lot.csv", "limits.csv", "--method", "spec", "--json", *streaming).json
    assert found["decisions"] == {"PASS": good.sum(), "FAIL": (~good).sum()}


def test_inspect_gives_the_published_indices(quadric, shared):
    folder = shared / "faults" / "reported"
    truth = json.loads((folder / "truth.json").read_text(encoding="utf-8"))["cpk_within_vs_overall.csv"]
    serial, _, bore = quadric(
        "inspect", folder / "cpk_within_vs_overall.csv", "--spec", "Bore=9.94:10.06", "--json"
    ).json["columns"]
    assert [bore[key] for key in ("low", "high", "cpk", "ppk")] == pytest.approx(
        [truth[key] for key in ("low", "high", "cpk_pooled", "ppk")]
    )
    assert [serial[key] for key in ("low", "high", "cpk", "ppk")] == [None] * 4


def test_inspect_gives_the_indices_of_one_sided_and_steady_tests(quadric, shared):
    folder, name = shared / "faults" / "reported", "cpk_one_sided_and_no_spread.csv"
    truth = json.loads((folder / "truth.json").read_text(encoding="utf-8"))[name]["tests"]
    found = {column["name"]: column for column in quadric("inspect", folder / name, "--json").json["columns"]}
    for test, own in truth.items():
        expected = [own[key] for key in ("low", "high", "cpk_moving_range", "ppk")]
        assert [found[test][key] for key in ("low", "high", "cpk", "ppk")] == pytest.approx(expected)


def test_it_passes_exactly_the_runs_that_a_real_tester_passed(quadric, shared):
    log = shared / "logs" / "stdf-lot2.stdf.gz"
    assert "agrees with the tester on all 784 runs" in quadric("fit", log, "-o", "rule.json").out
    pairs = Counter(
        (row["Result"], row["decision"]) for row in quadric("apply", "rule.json", log, "--keep", "Result").table
    )
    assert pairs == {("PASS", "PASS"): 703, ("FAIL", "FAIL"): 81, ("PASS", ""): 686, ("FAIL", ""): 99}


@pytest.mark.parametrize("streaming", [(), ("--stream",)])
def test_limits_that_change_give_the_latest_and_a_note(quadric, write_table, streaming):
    u = np.random.default_rng(0).normal(3.3, 0.1, 60).round(3)
    write_table("lot.csv", {"U [V]": u, "U LSL": [3.0] * 60, "U USL": [3.6] * 40 + [3.4] * 20})
    ran = quadric("evaluate", "lot.csv", "--method", "spec", *streaming)
    assert "PASS when 3 V ≤ U ≤ 3.4 V, otherwise FAIL" in ran.out and "limits of U changed" in ran.err
