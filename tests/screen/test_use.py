import json

import numpy as np
import pandas as pd
import pytest
import scipy.io.wavfile

from tests.spec.lots import write_lot
from tests.user import User
from workbench.state.report import report_of


def table(rows, seed=0, **more):
    a, b = np.random.default_rng(seed).normal(size=(2, rows))
    return pd.DataFrame({"V [V]": 5 + a / 10, "I [mA]": 20 + a + b / 5, **more}).round(4)


@pytest.mark.parametrize("more", [{}, {"Result": "PASS"}])
def test_from_a_refusal_to_scores_and_causes(quadric, tmp_path, more):
    table(80, **more).to_csv(tmp_path / "good.csv", index=False)
    (tmp_path / "new.csv").write_text("V [V],I [mA]\n5,20\n5.1,19\n5,\n")
    assert (
        "--method screen"
        in quadric("fit", "good.csv", *["--label", "Result"] * bool(more), "-o", "r.json", status=2).err
    )
    quadric("fit", "good.csv", "--method", "screen", "--set", "false_alarms=0.05", "-o", "r.json", "--stream")
    assert "stop 5% of new good parts" in json.loads((tmp_path / "r.json").read_text())["summary"]
    quadric("apply", "r.json", "new.csv", "-o", "out.csv")
    found = pd.read_csv(tmp_path / "out.csv")
    assert list(found) == ["decision", "reason", "score", "cause"] and list(found.decision.fillna("")) == [
        "PASS",
        "FAIL",
        "",
    ]
    assert found.score[0] < 1 < found.score[1] and found.cause[1] == "V = 5.1 V; I = 19 mA"


def test_faults_of_any_name_judge_it(quadric, tmp_path):
    for name, seed in (("lot.csv", 0), ("next.csv", 1)):
        lot = table(100, seed, Result=np.resize(["PASS"] * 8 + ["open", "short"], 100))
        lot.loc[lot.Result != "PASS", "I [mA]"] += 4
        lot.to_csv(tmp_path / name, index=False)
    for test in ([], ["--test", "next.csv"], ["--stream"]):
        found = quadric("evaluate", "lot.csv", "--method", "screen", "--json", *test).json
        assert found["classes"] == ["FAIL", "PASS"] and found["confusion"][0] == [20, 0, 0]


def test_part_average_testing_takes_the_lot_from_the_group_column(quadric, tmp_path):
    lots = table(120, Lot=np.repeat([7, 8, 9], 40))
    lots["V [V]"] += lots.Lot - 7
    lots.to_csv(tmp_path / "lots.csv", index=False)
    (tmp_path / "new.csv").write_text("V [V],I [mA],Lot\n5,20,7\n5,20,8\n7,20,9\n5,20,10\n")
    quadric("fit", "lots.csv", "--method", "pat", "--group", "Lot", "-o", "r.json")
    quadric("apply", "r.json", "new.csv", "-o", "out.csv")
    assert list(pd.read_csv(tmp_path / "out.csv").decision.fillna("")) == ["PASS", "FAIL", "PASS", ""]


def test_one_click_makes_a_screen(window, tmp_path):
    user = User(window)
    table(80).to_csv(tmp_path / "good.csv", index=False)
    user.drop(tmp_path / "good.csv")
    user.follow("Make a screen")
    assert "like the good parts" in user.result and user.panel("Rule").options.isVisible()
    assert "as a multiple of the limit" in str(report_of(user.snapshot))


def test_data_with_spec_limits_are_offered_part_average_testing(window, tmp_path):
    user = User(window)
    for path in write_lot(tmp_path, labelled=False)[:2]:
        user.drop(path)
    user.follow("Use part average testing")
    assert user.snapshot.final.rule.method == "pat" and "robust sigmas" in user.result


def hum(path, seed, tone=0.0):
    """Two seconds of a machine's noise, with perhaps a faint whistle at 3 kHz."""
    t = np.arange(16_000) / 8000
    noise = np.random.default_rng(seed).normal(size=len(t))
    level = np.sin(2 * np.pi * 97 * t + seed) + noise + tone * np.sin(2 * np.pi * 3000 * t)
    scipy.io.wavfile.write(path, 8000, level.astype(np.float32))


def test_one_recording_is_cut_into_windows_and_the_cause_is_a_band(quadric, tmp_path):
    for seed, (name, tone) in enumerate({"good": 0, "next": 0, "worn": 2}.items()):
        hum(tmp_path / f"{name}.wav", seed, tone)
    quadric("fit", "good.wav", "--method", "screen", "-o", "r.json")
    quadric("apply", "r.json", "next.wav", "-o", "out.csv")
    assert (pd.read_csv(tmp_path / "out.csv").decision == "PASS").mean() > 0.9
    quadric("apply", "r.json", "worn.wav", "-o", "out.csv")
    found = pd.read_csv(tmp_path / "out.csv")
    assert (
        set(found.decision) == {"FAIL"}
        and found.cause.str.contains(r"(?:^|; )RMS, 2\.\d+ to 4 kHz = [\d.]+(?:$|;)").all()
    )


def test_one_click_makes_a_screen_of_a_recording(window, tmp_path):
    user = User(window)
    hum(tmp_path / "good.wav", 0)
    user.drop(tmp_path / "good.wav")
    user.follow("Make a screen")
    assert {region.domain for region in user.snapshot.final.rule.regions} == {"time", "spectrum", "envelope"}
    assert "features of the waveform" in str(report_of(user.snapshot))


def test_a_screen_of_two_loads_stops_other_faults(quadric, shared):
    folder = shared / "jobs/bearings"
    quadric("fit", folder / "B007_0.mat", folder / "B007_1.mat", "--method", "screen", "-o", "r.json")
    assert {line["decision"] for line in quadric("apply", "r.json", folder / "IR007_0.mat").table} == {"FAIL"}


def test_numbered_recordings_are_all_good(quadric, tmp_path):
    for seed in (1, 2, 3):
        hum(tmp_path / f"run_{seed}.wav", seed)
    quadric("fit", "run_1.wav", "run_2.wav", "--method", "screen", "-o", "r.json")
    quadric("apply", "r.json", "run_3.wav", "-o", "out.csv")
    assert (pd.read_csv(tmp_path / "out.csv").decision == "PASS").mean() > 0.9
