import gzip

import numpy as np
import pytest
import scipy.sparse
from arro3.core import Array, DataType

from algorithms.base.errors import InputError
from workbench.data.dataset import Role
from workbench.data.reading import read, read_chunks

X = np.random.default_rng(0).normal(size=(120, 3))
NAMES, VERDICTS = ["U", "I", "P"], ["PASS", "FAIL", "PASS"] * 40


def cells(texts):
    return np.array(texts, object)[:, None]


def struct_array(rows):
    fields = [(name, object) for name in [*NAMES, "result"]]
    return np.array([(*x, verdict) for x, verdict in zip(X[:rows].tolist(), VERDICTS, strict=False)], fields)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("variables", "rows"),
    [
        ({"X": X, "labels": cells(VERDICTS), "feature_names": cells(NAMES)}, 120),
        ({"X": X.T, "labels": np.array(VERDICTS), "feature_names": np.array(NAMES)}, 120),
        ({"log": dict(zip(NAMES, X.T, strict=True)) | {"result": cells(VERDICTS), "operator": "N. N."}}, 120),
        ({"parts": struct_array(120)}, 120),
        ({"parts": struct_array(9)}, 9),
        ({"sheet": np.array([[*NAMES, "result"], *map(list, struct_array(9).tolist())], object)}, 9),
    ],
)
def test_matlab_layouts(written, files, variables, rows, packed):
    dataset = read(written(files.matlab(variables, do_compression=packed)))
    assert np.array_equal(dataset.matrix(NAMES), X[:rows])
    assert dataset.having(Role.label)[0].text() == VERDICTS[:rows]


def test_a_matlab_variable_that_cannot_be_read_is_named(written, files):
    dataset = read(written(files.matlab({"X": X, "S": scipy.sparse.eye(3).tocsc(), "none": np.empty((0, 0))})))
    assert dataset.rows == 120
    assert any(note.startswith("/S was left out: it is a sparse matrix") for note in dataset.notes)


@pytest.mark.parametrize("array", [X, np.asfortranarray(X), X.astype(">f4"), (100 * X).astype(np.int16)])
def test_a_npy_matrix(written, files, array):
    for content in (files.npy(array), gzip.compress(files.npy(array)), files.npz(only=array)):
        dataset = read(written(content))
        assert np.array_equal(dataset.matrix(dataset.names), array)


@pytest.mark.parametrize("array", [X, X.T.copy(), X[:, 0].copy(), (100 * X).astype(np.int64), X.astype(np.float16)])
def test_a_npy_file_read_in_place_is_like_one_that_is_copied(written, files, array):
    plain, packed = (read(written(pack(files.npy(array)))) for pack in (bytes, gzip.compress))
    assert plain.names == packed.names
    assert np.array_equal(plain.matrix(plain.names), packed.matrix(packed.names))
    with pytest.raises(InputError):
        read(written(files.npy(array)[:-8]))


def test_numpy_records_text_and_names(written, files):
    records = np.array([("Prüfling", 1.5, "2024-05-01"), ("b", 2.5, "2024-05-02")], "U9, f8, M8[D]")
    assert [c.text([0])[0] for c in read(written(files.npy(records))).columns] == ["Prüfling", "1.5", "2024-05-01"]
    dataset = read(written(files.npz(X=X, y=VERDICTS, feature_names=NAMES, sample_rate=50)))
    assert np.array_equal(dataset.matrix(NAMES), X)
    assert (dataset.having(Role.label)[0].text(), dataset.rate) == (VERDICTS, 50)


def test_a_pickle_is_never_loaded(written, files, tmp_path):
    class Marking:
        def __reduce__(self):
            return open, (str(tmp_path / "loaded"), "w")

    pickled = np.array([Marking()], object)
    with pytest.raises(InputError, match="pickled"):
        read(written(files.npy(pickled)))
    assert any("pickled" in note for note in read(written(files.npz(X=X, more=pickled))).notes)
    assert not (tmp_path / "loaded").exists()


def test_parquet_types_and_gaps(written, files):
    texts, whole = DataType.string(), DataType.int64()
    columns = {
        "serial": Array([2**60 + 1, 2, 3], whole),
        "U [mV]": Array([1.5, None, 2.5], DataType.float32()),
        "count": Array([None, 2, 3], whole),
        "ok": Array([True, False, None], DataType.bool()),
        "result": Array(["PASS", "FAIL", "PASS"], texts).cast(DataType.dictionary(DataType.int32(), texts)),
        "when": Array([0, 60, 120], whole).cast(DataType.timestamp("s", tz="+00:00")),
        "took": Array([500, 1500, 2000], whole).cast(DataType.duration("ms")),
    }
    path = written(files.parquet(columns))
    assert {column.heading: column.text() for column in read(path).columns} == {
        "serial": [str(2**60 + 1), "2", "3"],
        "U [mV]": ["1.5", "", "2.5"],
        "count": ["", "2", "3"],
        "ok": ["True", "False", ""],
        "result": ["PASS", "FAIL", "PASS"],
        "when": [f"1970-01-01T00:0{minute}:00" for minute in range(3)],
        "took [s]": ["0.5", "1.5", "2"],
    }
    assert [chunk.column("result").text() for chunk in read_chunks(path, rows=2)] == [["PASS", "FAIL"], ["PASS"]]


@pytest.mark.parametrize("kind", ["mat", "npz"])
@pytest.mark.parametrize("dtype", [np.float64, np.int16])
def test_large_arrays_keep_their_values_whole_and_in_chunks(tmp_path, kind, dtype):
    X, path = np.random.default_rng(0).integers(1, 900, (140_000, 4)).astype(dtype), tmp_path / f"large.{kind}"
    arrays = {"X": X, "y": np.arange(len(X)) % 2}
    scipy.io.savemat(path, arrays) if kind == "mat" else np.savez(path, **arrays)
    dataset = read(path)
    assert np.array_equal(dataset.matrix(dataset.names), np.c_[X, arrays["y"]])
    chunks = [chunk.matrix(dataset.names[:4]) for chunk in read_chunks(path, rows=50_000)]
    assert np.array_equal(np.vstack(chunks), X)
