import hashlib
import json
import re

import numpy as np
import pytest

from workbench.data.dataset import Role
from workbench.data.options import Ambiguous, ReadOptions
from workbench.data.reading import read, read_chunks


def text_entries(shared):
    manifest = json.loads((shared / "lab-files" / "manifest.json").read_text(encoding="utf-8"))
    return [
        entry for entry in (manifest["files"] if isinstance(manifest, dict) else manifest) if entry["format"] == "text"
    ]


def letters(text):
    return sorted(re.findall(r"\w", text))


def check_table(dataset, expected):
    assert (dataset.rows, len(dataset.columns)) == (expected["rows"], expected["column_count"])
    for column, heading in zip(dataset.columns, expected["columns"] or (), strict=False):
        assert column.name == heading or letters(column.name + column.unit) == letters(heading)
    if expected["units"]:
        assert [column.unit or None for column in dataset.columns] == expected["units"]
    for check in expected["checks"]:
        values = dataset.columns[check["index"]].values
        ends = [None if np.isnan(value) else value for value in values[[0, -1]]]
        assert ends == [check["first"], check["last"]]
        assert np.isnan(values).sum() == check["missing"]
        assert abs(np.nansum(values) - check["sum"]) <= 1e-9 * np.nansum(np.abs(values))


def test_every_text_file_reads_as_its_manifest_says(shared, subtests):
    entries = text_entries(shared)
    assert len(entries) == 18
    for entry in entries:
        with subtests.test(entry["name"]):
            path = shared / "lab-files" / entry["name"]
            dataset = read(path, ReadOptions(table="ZCURVE" if "other_tables" in entry else None))
            check_table(dataset, entry["expected"])
            assert dataset.sources[0].sha256 == entry["sha256"]
            assert dataset.read_as.first_line == entry["layout"]["first_data_line"] + 1
            assert bool(dataset.doubts) == ("damaged-numbers" in entry["features"])
            check_table(read(path, dataset.read_as), entry["expected"])


def test_two_tables_are_offered_and_the_other_reads_too(shared):
    (entry,) = (entry for entry in text_entries(shared) if "other_tables" in entry)
    path = shared / "lab-files" / entry["name"]
    with pytest.raises(Ambiguous, match=r"OCVCURVE \(387 rows\) and ZCURVE \(72 rows\)") as raised:
        read(path)
    assert raised.value.tables == ("OCVCURVE", "ZCURVE")
    check_table(read(path, ReadOptions(table="OCVCURVE")), entry["other_tables"][0])


def test_numbers_that_lost_their_point_are_not_read(shared):
    dataset = read(shared / "lab-files" / "setaram-damaged.csv")
    assert [column.numeric for column in dataset.columns] == [True, False, False, False, False]
    assert "50.026.184" in dataset.doubts[0]


def test_the_stand(shared):
    path = shared / "stand" / "stand.csv"
    dataset = read(path)
    assert [column.name for column in dataset.having(Role.label)] == ["Result"]
    assert [column.name for column in dataset.having(Role.group)] == ["Batch"]
    assert [column.name for column in dataset.having(Role.identifier)] == ["Serial", "Timestamp"]
    units = [column.unit for column in dataset.having(Role.feature)]
    assert units == ["F", "Hz", "A", "Ohm", "°C", "%", "V", "dB", "°", "N"]
    assert (dataset.rows, dataset.notes, dataset.doubts) == (5000, (), ())
    assert dataset.sources[0].sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    matrix = dataset.matrix(column.name for column in dataset.having(Role.feature))
    assert np.shares_memory(matrix, dataset.column("f_res").values)
    assert sum(chunk.rows for chunk in read_chunks(path, rows=999)) == 5000


def test_reference_sets_have_class_as_label_and_all_else_as_features(shared):
    paths = sorted((shared / "reference").glob("*.csv"))
    assert len(paths) > 20
    for path in paths:
        roles = {column.name: column.role for column in read(path).columns}
        assert roles == {name: Role.label if name == "class" else Role.feature for name in roles}, path.name


def test_a_file_without_names_gets_a_label_and_features(shared):
    dataset = read(shared / "lab-files" / "uci-ecoli.data")
    assert [column.role for column in dataset.columns] == [Role.identifier, *[Role.feature] * 7, Role.label]
