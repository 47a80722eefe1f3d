import numpy as np
import scipy.io.wavfile

from tests.recordings import RATE, record, recordings


def test_a_rule_cuts_new_recordings_as_it_cut_its_own(quadric, tmp_path):
    fitted = quadric("fit", *recordings(tmp_path), "--window", 200, "--method", "lda", "-o", "rule.json")
    assert "by file" in fitted.out
    fast = record(tmp_path / "worn_9.wav", 9, rate=2 * RATE, seconds=0.25)
    scipy.io.wavfile.write("silent.wav", RATE, np.zeros(450))
    scipy.io.wavfile.write("brief.wav", RATE, np.sin(np.arange(90.0)))
    ran = quadric("apply", "rule.json", fast, record(tmp_path / "unit7.wav", 7), "silent.wav", "brief.wav")
    assert [(line["file"], line["start"]) for line in ran.table[9:12]] == [
        ("worn_9.wav", "3600"),
        ("unit7.wav", "0"),
        ("unit7.wav", "200"),
    ]
    verdicts = dict(line.split(": ", 1) for line in ran.err.splitlines()[-4:])
    assert [verdict.split(".")[0] for verdict in verdicts.values()] == ["worn", "good", "no verdict", "no verdict"]
    assert "silent" in verdicts["silent.wav"] and "short" in verdicts["brief.wav"]
    assert quadric("evaluate", "rule.json", fast, "--json").json["rows"] == 10
    slow = record(tmp_path / "good_9.wav", 9, rate=RATE // 2)
    assert "4,000 Hz" in quadric("apply", "rule.json", slow, status=2).err


def test_a_test_set_is_cut_like_the_training_set(quadric, tmp_path):
    test = record(tmp_path / "worn_5.wav", 5)
    facts = quadric(
        "evaluate", *recordings(tmp_path), "--window", 200, "--method", "lda", "--test", test, "--json"
    ).json
    assert facts["rows"] == 20 and facts["errors"] <= 1


def test_a_curve_is_one_line_and_has_one_name(quadric):
    quadric("generate", "press", "--rows", 60, "-o", "press.csv")
    assert "t17" not in quadric("inspect", "press.csv").out
    assert quadric("inspect", "press.csv", "--rate", 500, "--json").json["waveforms"] == {"Waveform": 96}
    assert "no column that looks like" in quadric("evaluate", "press.csv", "--ignore", "Waveform", status=2).err
    assert "t1," not in quadric("evaluate", "press.csv", "--method", "lda", "--stream", "--waveform").out
    assert "above zero" in quadric("inspect", "press.csv", "--rate", 0, status=2).err


def test_the_bearings_at_another_load(quadric, shared):
    loads = [sorted((shared / "jobs/bearings").glob(f"*_{load}.mat")) for load in (0, 1)]
    quadric("fit", *loads[0], "--folds", 2, "-o", "rule.json")
    lines = quadric("apply", "rule.json", *loads[1]).table
    assert np.mean([line["file"] == f"{line['decision']}_1.mat" for line in lines]) >= 0.98
