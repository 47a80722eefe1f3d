import numpy as np
import pytest

import workbench
from algorithms.methods import METHODS
from workbench.analysis.streaming import chunks, fitting, sampling
from workbench.analysis.streaming.reservoir import Reservoir
from workbench.data import limits
from workbench.data.reading import read
from workbench.data.writing import save

ROWS, KEPT = 3000, 600
STREAMED = [name for name, method in METHODS.items() if getattr(method, "from_moments", False)]


@pytest.fixture
def large(write_table, monkeypatch):
    """large.csv counts as large. It has slips of spelling, and a class that turns up only in its last rows."""
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 450)
    monkeypatch.setattr(chunks, "WHOLE_BYTES", 1000)
    monkeypatch.setattr(fitting, "STREAM_BYTES", 1000)
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", KEPT)
    rng = np.random.default_rng(2)
    y = (rng.random(ROWS) < 0.2).astype(int)
    y[-40:] = 2
    X = rng.normal(size=(ROWS, 3)) * (1 + y[:, None]) + y[:, None]
    X = np.column_stack([2.4e9 + 1e3 * X[:, 0], 1e-12 * np.exp(X[:, 1] / 3), X[:, 2]])
    names = np.array(["PASS", "FAIL", "BURNT"], object)[y]
    names[2000:2500] = [name.lower() for name in names[2000:2500]]
    names[5::211] = ""
    columns = {"Batch": np.arange(ROWS) // 100, "f [Hz]": X[:, 0], "C [F]": X[:, 1], "U [V]": X[:, 2], "Result": names}
    write_table("large.csv", columns)
    return columns


def both_ways(quadric, *arguments):
    """The rule fitted in memory and the one streamed, and what the second said."""
    quadric("fit", *arguments, "--no-stream", "-o", "whole.json")
    ran = quadric("fit", *arguments, "-o", "streamed.json")
    assert "piece by piece" in ran.err
    return workbench.load_rule("whole.json"), workbench.load_rule("streamed.json"), ran


def assert_same(whole, streamed, columns):
    assert (whole.features, whole.classes) == (streamed.features, streamed.classes)
    X = np.column_stack([columns[f"{feature.name} [{feature.unit}]"] for feature in whole.features])
    np.testing.assert_allclose(streamed.policy.priors, whole.policy.priors, rtol=1e-12)
    np.testing.assert_allclose(streamed.predict_proba(X), whole.predict_proba(X), atol=1e-8)


@pytest.mark.parametrize("method", STREAMED)
def test_the_model_is_that_of_the_fit_in_memory(quadric, large, method):
    tuned = ["--set", "pooling=0.3", "--set", "shrinkage=0.1"] * (method == "rda")
    whole, streamed, ran = both_ways(quadric, "large.csv", "--method", method, *tuned)
    assert_same(whole, streamed, large)
    assert "Left out 15 rows with no Result" in ran.err
    assert f"5 sets by Batch, on {KEPT} of 2,985 rows" in ran.out


@pytest.mark.parametrize(
    "edits",
    [
        "--merge BURNT=FAIL --log C --exclude-rows 3,440-470,2999 --prior FAIL=0.01",
        "--leave-out BURNT --features f,U --no-group",
        "--limits U=-1:1.5",
    ],
)
def test_edits_are_made_as_on_the_whole(quadric, large, edits):
    assert_same(*both_ways(quadric, "large.csv", "--method", "qda", *edits.split())[:2], large)


def test_gaps_and_overloads_are_learnt_from_as_in_memory(quadric, large, write_table):
    U, is_fault = large["U [V]"].copy(), np.char.upper(large["Result"].astype(str)) == "FAIL"
    U[::11], U[1000:1500] = np.nan, np.nan
    U[is_fault & (np.arange(ROWS) % 3 == 0)] = np.inf
    write_table("large.csv", large | {"U [V]": U})
    whole, streamed, ran = both_ways(quadric, "large.csv", "--method", "qda", "--features", "f,C,U")
    X = np.column_stack([large["f [Hz]"], large["C [F]"], U])
    assert whole.notes[0].partition(":")[0] in ran.err
    assert (whole.predict(X) == streamed.predict(X)).mean() > 0.97
    np.testing.assert_allclose(streamed.fitted.model.sigmas[:2], whole.fitted.model.sigmas[:2], rtol=0.08)


def test_hdf5(quadric, large):
    save(read("large.csv"), "large.h5")
    assert_same(*both_ways(quadric, "large.h5", "--method", "qda")[:2], large)


def test_a_file_for_each_class_in_its_own_unit(quadric, large, write_table):
    good, bad = (large["Result"] == name for name in ("PASS", "FAIL"))
    write_table("PASS.csv", {"f [Hz]": large["f [Hz]"][good], "C [F]": large["C [F]"][good]})
    write_table("FAIL.csv", {"C [pF]": large["C [F]"][bad] * 1e12, "f [Hz]": large["f [Hz]"][bad]})
    whole, streamed, ran = both_ways(quadric, "PASS.csv", "FAIL.csv", "--method", "qda")
    assert_same(whole, streamed, large)
    assert "converted from pF to F" in ran.err
    assert "Give each class's share" in ran.err


def test_least_squares(quadric, large):
    whole, streamed, _ = both_ways(quadric, "large.csv", "--target", "U", "--set", "degree=2", "--log", "C")
    X = np.column_stack([large["f [Hz]"], large["C [F]"]])
    np.testing.assert_allclose(streamed.predict(X), whole.predict(X), atol=1e-9)
    np.testing.assert_allclose(streamed.standard_errors, whole.standard_errors, rtol=1e-6)


def test_another_method_uses_all_rows_if_they_fit_and_else_says_so(quadric, large, monkeypatch):
    arguments = ("fit", "large.csv", "--method", "threshold", "-o", "rule.json")
    assert "only" not in quadric(*arguments).err
    priors = workbench.load_rule("rule.json").policy.priors

    def no_room(origin, monitor):
        limits.check_memory(10**18, origin.title)

    monkeypatch.setattr("workbench.analysis.origin.Origin.load", no_room)
    assert f"threshold learnt from only {KEPT} of them" in quadric(*arguments).err
    assert workbench.load_rule("rule.json").policy.priors == pytest.approx(priors)


def test_apply_in_chunks_writes_the_same_file(quadric, large, monkeypatch):
    quadric("fit", "large.csv", "--method", "qda", "-o", "rule.json")
    chunked = quadric("apply", "rule.json", "large.csv", "--keep", "Batch")
    monkeypatch.setattr(chunks, "WHOLE_BYTES", 10**9)
    whole = quadric("apply", "rule.json", "large.csv", "--keep", "Batch")
    assert len(chunked.table) == ROWS
    for name, kind in (("Batch", str), ("decision", str), ("reason", str), ("p_PASS", lambda p: float(p or -1))):
        assert [kind(row[name]) for row in chunked.table] == pytest.approx([kind(row[name]) for row in whole.table])


def test_the_reservoir_is_even_bounded_and_blind_to_chunks():
    y = (np.arange(50_000) % 500 == 0).astype(np.int16)
    values, kept = np.arange(len(y), dtype=float)[:, None], []
    keys = np.random.default_rng(0).random(len(y))
    for step in (700, len(y)):
        reservoir = Reservoir(2100)
        for rows in (slice(start, start + step) for start in range(0, len(y), step)):
            reservoir.add(keys[rows], y[rows], values[rows], lambda kept: np.empty((len(kept), 0), object))
        kept.append(reservoir.rows())
    assert np.array_equal(kept[0].values, kept[1].values)
    assert np.bincount(kept[0].y).tolist() == [2000, 100]
    assert (np.diff(kept[0].values[:, 0]) > 0).all()
    assert np.histogram(kept[0].values, 5)[0] == pytest.approx(420, abs=70)


@pytest.mark.parametrize("method", ["qda", "lda", "threshold"])
def test_misread_parts_let_no_dead_part_pass(quadric, large, write_table, method):
    large["f [Hz]"][np.flatnonzero(large["Result"] == "PASS")[[10, 900, 1500]]] = 0, -5e12, 1e15
    write_table("large.csv", large)
    quadric("fit", "large.csv", "--method", method, "--features", "f", "--no-stream", "-o", "whole.json")
    ran = quadric("fit", "large.csv", "--method", method, "--features", "f", "-o", "streamed.json")
    for name in ("whole.json", "streamed.json"):
        assert workbench.load_rule(name).predict([0, 2.3e9, 2.4e9]).tolist() == [None, None, "PASS"]
    assert "Set aside 3 rows as misread" in ran.err or method not in STREAMED


def test_runs_with_no_readings_count_no_more_than_in_memory(quadric, write_table):
    fails, untested = np.arange(600) % 4 == 0, np.arange(600) % 2 == 1
    U, T = (np.where(untested, "", each) for each in np.random.default_rng(0).normal(size=(2, 600)) + fails)
    write_table("lot.csv", {"U": U, "T": T, "Result": np.where(fails, "FAIL", "PASS")})
    options = ["lot.csv", "--method", "lda", "--features", "U,T", "--spec", "U=-9:9", "--spec", "T=-9:9", "-o", "-"]
    whole, streamed = quadric("fit", *options), quadric("fit", *options, "--stream")
    assert streamed.json["policy"]["priors"] == pytest.approx(whole.json["policy"]["priors"])
    assert "Left out 300 rows with no reading of any test" in streamed.err
