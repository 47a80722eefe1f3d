"""The real and the reported files, read with no options."""

import json

import numpy as np
import pytest
from pytest import approx

from workbench.data.dataset import Role
from workbench.data.options import ReadOptions
from workbench.data.parts import part_codes, part_count
from workbench.data.reading import read, read_many
from workbench.units import conversion

# Where the reference library calls a column otherwise.
RENAMED = {"X_Value#0": "X_Value", "X_Value#2": "X_Value_2", "X0": "column 1", "X1": "column 2", "counts": "channel 1"}
RENAMED |= {str(place): f"column {place + 1}" for place in range(3)}
LOGS = "ni-daqmx-raw.tdms labview-multi-time.lvm ionosphere-v5.mat accel-gesture.npy accel-gestures.parquet"
LOGS += " tone-pulse.wav openhtf-record.json vicell-xr.xlsx hiac-particles.xlsx qubit4.csv"


def expected_of(shared, name):
    entries = json.loads((shared / "logs/manifest.json").read_text(encoding="utf-8"))["files"]
    return next(entry["expected"] for entry in entries if entry["name"] == name)


def reported(shared, ending):
    folder = shared / "faults/reported"
    truths = json.loads((folder / "truth.json").read_text(encoding="utf-8"))
    found = [(folder / name, truth) for name, truth in truths.items() if name.endswith(ending)]
    assert found
    return found


@pytest.mark.parametrize("name", LOGS.split())
def test_a_real_log(shared, name):
    dataset, expected = read(shared / "logs" / name), expected_of(shared, name)
    assert (dataset.rows, len(dataset.columns), dataset.doubts) == (expected["rows"], expected["column_count"], ())
    for column, total in expected["sums"].items():
        scale = 32768 if column == "counts" else 1
        assert scale * np.nansum(dataset.column(RENAMED.get(column, column)).values) == approx(total)
    assert {column.unit for column in dataset.columns} >= set(expected.get("units") or ())
    assert dataset.rate == expected.get("rate", dataset.rate)
    if name == "vicell-xr.xlsx":
        assert [dataset.column(heading) for heading in expected["columns"]] == list(dataset.columns[:12])


def test_the_real_lot(shared):
    dataset, expected = read(shared / "logs/stdf-lot2.stdf.gz"), expected_of(shared, "stdf-lot2.stdf.gz")
    tests, failed = dataset.having(Role.feature), np.array(dataset.having(Role.label)[0].text()) == "FAIL"
    assert (dataset.rows, part_count(dataset), len(tests), failed.sum()) == (1569, 1456, 74, 180)
    for number, truth in expected["some_tests"].items():
        column = dataset.column(" ".join([number, *truth["name"].split()]))
        unit = {"v": "V", "a": "A", "ohm": "Ω", "hz": "Hz"}.get(truth["unit"], truth["unit"])
        assert (column.unit, column.limits.low, column.limits.high) == (unit, truth["low"], truth["high"])
        assert ((~column.gaps()).sum(), np.nansum(column.values)) == (truth["count"], approx(truth["sum"]))
    limits = np.array([(c.limits.low, c.limits.high) if c.limits else (None, None) for c in tests], float)
    readings = dataset.matrix(column.name for column in tests)
    outside = ((readings < limits[:, 0]) | (readings > limits[:, 1])).any(axis=1)
    void, tested = dataset.column("Void results").values > 0, ~np.isnan(readings).all(axis=1)
    assert (tested.sum(), outside.sum(), void.sum()) == (784, 66, 15)
    assert np.array_equal(outside | void, failed & tested)


def test_the_reported_stdf_files(shared):
    for path, truth in reported(shared, ".stdf"):
        dataset = read(path)
        parts = np.arange(dataset.rows) if (codes := part_codes(dataset)) is None else codes
        last = sorted({part: row for row, part in enumerate(parts)}.values())
        verdicts, ids = (np.array(dataset.column(name).text(last)) for name in ("Result", "Part ID"))
        assert (dataset.rows, len(last)) == (truth.get("test_runs", truth["parts"]), truth["parts"])
        assert ((verdicts == "FAIL").sum(), (verdicts == "").sum()) == (truth["fails"], truth.get("no_verdict", 0))
        assert "failed_ids" not in truth or list(ids[verdicts == "FAIL"]) == truth["failed_ids"]
        assert {column.name for column in dataset.having(Role.feature)} == set(truth["tests"])
        for name, test in truth["tests"].items():
            column = dataset.column(name).take(last)
            limits = (column.limits.low, column.limits.high) if column.limits else (None, None)
            assert (column.unit, (~column.gaps()).sum(), *limits) == (
                test["unit"],
                test["n"],
                test["low"],
                test["high"],
            )
            assert np.nansum(column.values) == approx(test["sum"], rel=1e-12)


def test_the_reported_recordings(shared):
    for path, truth in reported(shared, ".wav"):
        dataset = read(path)
        [samples] = (column.values for column in dataset.columns)
        found = (dataset.rate, len(samples), samples.max(), np.sqrt(np.mean(samples**2)))
        assert found == approx([truth[key] for key in ("sample_rate", "samples", "peak", "rms")])
    [(path, truth)] = reported(shared, ".tdms")
    for name, channel in truth["channels"].items():
        dataset = read(path, ReadOptions(table=name))
        [column] = dataset.columns
        assert (column.unit, dataset.rate, dataset.rows) == (
            channel["unit"],
            channel["sample_rate"],
            channel["samples"],
        )
        assert (column.values.mean(), column.values.max()) == approx((channel["mean"], channel["max"]))


def test_the_known_faults(shared):
    folder = shared / "faults"
    lot = read(folder / "shared-number.stdf")
    assert [column.values.sum() for column in lot.having(Role.feature)] == [21, 75]
    assert (part_count(lot), lot.column("Result").text().count("FAIL")) == (6, 2)
    noisy, three = read(folder / "noise.s2p"), read(folder / "tabs.s3p")
    assert (noisy.rows, noisy.columns[1].values.mean(), three.rows, len(three.columns)) == (6, approx(0.135), 5, 19)
    frequency = read_many([folder / "b-mhz.s2p", folder / "a-ghz.s2p"]).column("Frequency")
    assert conversion(frequency.unit, "GHz")(frequency.values).tolist() == approx([1, 2, 3, 4, 5, 6] * 2)
    assert [read(folder / name).rows for name in ("records.jsonl", "records-pretty.json")] == [12, 12]


def test_the_bearings_open_with_their_channels(shared):
    dataset = read(shared / "jobs/bearings")
    assert list(dataset.curves) == ["DE_time", "FE_time", "BA_time"]
    assert (len(dataset.sources), len(dataset.having(Role.label)[0].coded()[1])) == (6, 3)
