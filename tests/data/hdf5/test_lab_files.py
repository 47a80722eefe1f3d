"""Real files, against the readings in their manifest."""

import json

import numpy as np
import pytest

from workbench.data.dataset import Role
from workbench.data.hdf5 import is_hdf5
from workbench.data.options import Ambiguous

# The table to choose, and some that must be offered with it.
CHOICES = {
    "iris-xy.h5": ["train", "test"],
    "pytables-blosc.h5": ["Cluster", "ClusterHits", "Hits", "EventMetaData", "meta_data"],
    "pandas-table.h5": [f"building1/elec/meter{number}" for number in (1, 2, 3)],
    "matlab73-struct.mat": ["raw1(1).h", "raw1(5).HSmooth"],
}
UNAIDED = ["nexus-scan.hdf5", "pandas-fixed.hdf", "netcdf4-awac.nc", "per-class-gestures.hdf5"]


@pytest.fixture
def manifest(shared):
    entries = json.loads((shared / "lab-files/manifest.json").read_text(encoding="utf-8"))
    return {entry["name"]: entry for entry in entries["files"]}


def test_hdf5_is_told_by_content(shared, manifest):
    found = {name for name in manifest if is_hdf5(shared / "lab-files" / name)}
    assert found == {name for name, entry in manifest.items() if entry["format"] == "hdf5"} == {*CHOICES, *UNAIDED}


@pytest.mark.parametrize("name", [*CHOICES, *UNAIDED])
def test_file_reads_as_the_manifest_says(shared, manifest, read, cells, name):
    path, expected = shared / "lab-files" / name, manifest[name]["expected"]
    if name in CHOICES:
        with pytest.raises(Ambiguous) as question:
            read(path)
        assert set(CHOICES[name]) <= set(question.value.tables)
    dataset = read(path, CHOICES.get(name, [None])[0])
    # The manifest allows iris's constant weights as a last column.
    columns = dataset.columns[:-1] if name == "iris-xy.h5" else dataset.columns
    assert (dataset.rows, len(columns)) == (expected["rows"], expected["column_count"])
    assert expected["columns"] in (None, [column.name for column in columns])
    assert [column.unit for column in columns] == (expected["units"] or [""] * len(columns))
    assert bool(dataset.doubts) == (name in UNAIDED and bool(manifest[name]["message"]))
    for check in expected["checks"]:
        values = columns[check["index"]].values
        assert (values[0], values[-1], np.isnan(values).sum()) == (check["first"], check["last"], check["missing"])
        assert abs(np.nansum(values) - check["sum"]) <= 1e-9 * np.nansum(abs(values))
    assert cells(read(path, dataset.read_as.table, transposed=dataset.read_as.transposed)) == cells(dataset)


@pytest.mark.parametrize("name", [*CHOICES, "nexus-scan.hdf5", "netcdf4-awac.nc", "per-class-gestures.hdf5"])
def test_the_manifests_own_paths_give_the_table(shared, manifest, read, name):
    expected = manifest[name]["expected"]
    paths = expected["datasets"][-1:] if name.endswith(".mat") else expected["datasets"]
    dataset = read(shared / "lab-files" / name, "+".join(paths))
    assert (dataset.rows, len(dataset.columns)) == (expected["rows"], expected["column_count"])
    assert expected["columns"] in (None, list(dataset.names))


def test_iris_classes_have_their_names_and_its_splits_the_same_features(shared, read):
    train, test = (read(shared / "lab-files/iris-xy.h5", table) for table in ("train", "test"))
    assert train.having(Role.label)[0].coded()[1] == ("Iris-Setosa", "Iris-Versicolour", "Iris-Virginica")
    assert [c.name for c in train.having(Role.feature)] == [c.name for c in test.having(Role.feature)]
