"""Finding the table in files that follow no standard."""

import h5py
import hdf5plugin
import numpy as np
import pytest

from algorithms.base.errors import InputError
from workbench.data.dataset import Role
from workbench.data.options import Ambiguous

X = np.arange(12.0).reshape(6, 2)
Y = np.array([0, 1, 0, 0, 1, 1])
XY = {"column 1": "0|2|4|6|8|10", "column 2": "1|3|5|7|9|11"}
WORDS = np.array(["ok", "брак"], object)[Y].tolist()
ENCODED = np.array([word.encode() for word in WORDS])


def label(dataset):
    [column] = dataset.having(Role.label)
    return column.text()


@pytest.mark.parametrize(
    "stored",
    [
        ENCODED,
        ENCODED.astype("S40"),
        np.array(WORDS, h5py.string_dtype()),
        np.array(Y * 5 - 2, h5py.enum_dtype({"ok": -2, "брак": 3}, ">i2")),
        (Y, {"class_names": ["ok", "брак"]}),
        (Y + 1.0, {"classes": ["ok", "брак"]}),
        (np.eye(2)[Y], {"columns": ["ok", "брак"]}),
    ],
    ids=["bytes", "padded", "variable", "enum", "from 0", "from 1", "one-hot"],
)
def test_labels_keep_their_text(read, stored):
    dataset = read({"X": X, "y": stored})
    assert label(dataset) == WORDS
    assert set(dataset.column("y").coded()[1]) == {"ok", "брак"}


def test_labels_in_another_character_set_stay_distinct_and_can_be_decoded(read):
    contents = {"X": X, "y": np.array([word.encode("cp1251") for word in ["да", "не"] * 3])}
    assert len(set(label(read(contents)))) == 2
    assert label(read(contents, encoding="cp1251"))[:2] == ["да", "не"]
    with pytest.raises(InputError, match="not a character set"):
        read(contents, encoding="klingon")


@pytest.mark.parametrize(
    "contents",
    [
        {"X": X, "y": Y},
        {"X": X.T, "y": Y[None]},
        {"data": X[:, None, :], "labels": Y[:, None]},
        {"features/X": X, "labels/values": Y},
        {"a/b/measurements": X, "a/b/target": Y, "a/rate": 5.0, "calibration": np.eye(3)},
        {"data": X, "label": np.eye(2, dtype=bool)[Y].T},
    ],
)
def test_matrix_and_label_are_found_wherever_they_lie(read, cells, contents):
    dataset = read(contents)
    assert list(cells(dataset).items())[:-1] == list(XY.items())
    assert label(dataset) == list(map(str, Y))
    assert not dataset.doubts
    assert np.shares_memory(dataset.matrix(XY), dataset.columns[0].values)


@pytest.mark.parametrize(
    "contents",
    [
        {"X": (X, {"columns": ["U", "f"], "units": ["mV", "Hz"]})},
        {"X": (X.T, {"Column_Names": "U [mV], f (Hz)"})},
        {"X": (X, {"names": '["U", "f"]', "Units": np.bytes_("mV;Hz")})},
        {"X": X.T, "channels": ["U", "f"], "units": ["mV", "Hz"]},
        {"X": X, "labels": ["U [mV]", "f [Hz]"]},
        {"U": (X[:, 0], {"units": "mV"}), "f": (X[:, 1], {"Unit": np.bytes_("Hz")})},
        {"U/data": (X[:, 0], {"units": "mV"}), "f [Hz]/data": X[:, 1]},
        {"t": (np.rec.fromarrays(X.T, names="U,f"), {"units": ["mV", "Hz"]})},
        {"t": (np.rec.fromarrays(X.T, names="U,f"), {"U_unit": "mV", "FIELD_1_UNITS": "Hz"})},
    ],
)
def test_names_and_units_are_found(read, cells, contents):
    assert cells(read(contents)) == dict(zip(["U [mV]", "f [Hz]"], XY.values(), strict=True))


def test_class_names_are_not_taken_for_column_names(read):
    dataset = read({"data": X, "target": Y, "target_names": ["ok", "брак"], "feature_names": ["a", "b"]})
    assert (dataset.names, label(dataset)) == (("a", "b", "target"), WORDS)
    assert read({"data": X, "target": Y, "target_names": ["ok", "брак"]}).names[0] == "column 1"
    assert label(read({"data": X, "target": Y * 7, "target_names": ["ok", "брак"]}))[:2] == ["0", "7"]


def test_a_label_decides_which_way_up_wide_spectra_lie(read):
    spectra = np.arange(600.0).reshape(6, 100)
    dataset = read({"spectra": spectra, "wavelength": np.arange(100.0), "label": Y})
    assert np.array_equal(dataset.matrix(dataset.names[:-1]), spectra)


def test_a_bare_wide_matrix_is_a_stated_guess_that_can_be_overridden(read):
    guessed, told = read({"m": X.T}), read({"m": X.T}, transposed=False)
    assert (guessed.rows, len(guessed.doubts), guessed.read_as.transposed) == (6, 1, True)
    assert (told.rows, told.doubts) == (2, ())


def test_y_is_a_target_if_continuous_and_a_coordinate_beside_x(read):
    assert read({"X": X, "y": Y + np.arange(6) / 7}).column("y").role == Role.target
    assert read({"x": Y, "y": Y}).column("y").role == Role.feature


def test_columns_in_a_group_take_the_label_beside_it(read):
    dataset = read({"readings/ch10": X[:, 0], "readings/ch2": X[:, 1], "result": ENCODED})
    assert (dataset.names, label(dataset)) == (("ch2", "ch10", "result"), WORDS)


def test_names_and_labels_are_fetched_from_other_groups(read):
    legends = {"meta/feature_names": ["a", "b"], "meta/class_names": ["ok", "брак"]}
    dataset = read({"data/X": X, "data/y": Y} | legends)
    assert (dataset.names, label(dataset)) == (("a", "b", "y"), WORDS)
    columns = {"readings/a": X[:, 0], "readings/b": X[:, 1]}
    dataset = read(columns | {"parts/label": ENCODED, "parts/serial": list("uvwxyz")})
    assert (dataset.names, label(dataset)) == (("a", "b", "label", "serial"), WORDS)
    assert read(columns | {"known/a": Y, "known/b": Y, "known/label": Y}, "known").names == ("a", "b", "label")


@pytest.mark.parametrize(
    ("name", "values", "labelled"),
    [
        ("Werkstoff", np.arange(30) % 3, True),
        ("batch", np.arange(30) % 3, False),
        ("serial", [f"S{n}" for n in range(30)], False),
    ],
)
def test_any_vector_about_the_parts_shows_which_way_up(read, name, values, labelled):
    dataset = read({"spectra": np.ones((30, 100)), "wavelength": np.arange(100.0), name: values}, "spectra+" + name)
    assert (dataset.rows, len(dataset.columns)) == (30, 101)
    found = read({"spectra": np.ones((30, 100)), "wavelength": np.arange(100.0), name: values})
    assert (found.rows, found.doubts, bool(found.having(Role.label))) == (30, (), labelled)


def test_nested_records_are_flattened(read, cells):
    dtype = [("id", ">u8"), ("at", [("x", "f4"), ("y", ">i2")]), ("v", "f8", (2,)), ("z", "c16"), ("ok", "?")]
    records = np.array([(2**63 + 1, (1, 2), (3, 4), 5 + 6j, True), (7, (8, 9), (10, 11), 12j, False)], dtype)
    assert cells(read({"t": records})) == {
        "id": f"{2**63 + 1}|7",
        "at.x": "1|8",
        "at.y": "2|9",
        "v_1": "3|10",
        "v_2": "4|11",
        "z.real": "5|0",
        "z.imag": "6|12",
        "ok": "True|False",
    }


def test_array_elements_and_images_become_columns(saved, read):
    path = saved({})
    with h5py.File(path, "r+") as file:
        file.create_dataset("a", (6,), np.dtype((float, (2,))))[...] = X
    assert np.array_equal(np.transpose([column.values for column in read(path).columns]), X)
    images = np.arange(36.0).reshape(6, 2, 3)
    dataset = read({"images": images, "labels": Y})
    assert np.array_equal(dataset.matrix(dataset.names[:-1]), images.reshape(6, 6))
    with pytest.raises(InputError, match=r"no table.*/images \(6 × 2 × 3\)"):
        read({"images": images})
    assert len(read({"images": images}, "images").columns) == 6


@pytest.mark.parametrize(
    "contents",
    [
        {"FAIL": X[:2], "PASS": X[2:]},
        {"FAIL": X[:2].T, "PASS": X[2:].T, "columns": ["a", "b"]},
        {"FAIL/data": X[:2], "PASS/data": X[2:]},
        {"FAIL/a": X[:2, 0], "FAIL/b": X[:2, 1], "PASS/a": X[2:, 0], "PASS/b": X[2:, 1]},
        {"FAIL": np.rec.fromarrays(X[:2].T, names="a,b"), "PASS": np.rec.fromarrays(X[2:].T[::-1], names="b,a")},
    ],
)
def test_a_dataset_or_group_per_class_is_stacked(read, cells, contents):
    dataset = read(contents)
    assert list(cells(dataset).values()) == [*XY.values(), "FAIL|FAIL|PASS|PASS|PASS|PASS"]
    assert (dataset.rates_unknown, dataset.ordered, dataset.doubts) == (True, True, ())


def test_equally_long_vectors_are_classes_only_if_named_so(read, cells):
    assert cells(read({"bad": [1, 2], "good": [3, 4]})) == {"value": "1|2|3|4", "class": "bad|bad|good|good"}
    assert read({"negative_peak": [1, 2], "positive_peak": [3, 4]}).rows == 2


def test_stacked_units_are_converted_or_refused(read, cells):
    def classes(unit):
        return {"bad": ([1, 2], {"units": "V"}), "good": ([3000, 4000, 5000], {"units": unit})}

    assert cells(read(classes("mV")))["value [V]"] == "1|2|3|4|5"
    with pytest.raises(InputError, match="Cannot convert Hz to V"):
        read(classes("Hz"))


def test_runs_are_stacked_only_on_request_and_keep_their_own_labels(read):
    runs = {f"run{n}/{name}": values for n in (1, 2) for name, values in {"X": X, "y": Y}.items()}
    with pytest.raises(Ambiguous, match=r"run1 \(6 rows\) and run2 \(6 rows\).*choose “\*”"):
        read(runs)
    for table in ("*", "run1+run2"):
        dataset = read(runs, table)
        assert label(dataset) == list(map(str, Y)) * 2
        assert dataset.having(Role.group)[0].text() == ["run1"] * 6 + ["run2"] * 6


@pytest.mark.parametrize("names", [("X_{}", "y_{}"), ("{}X", "{}Y"), ("{}/data", "{}/labels"), ("X{}", "y{}")])
@pytest.mark.parametrize("repeats", [1, 40])
def test_splits_are_never_mixed_or_chosen_for_the_user(read, names, repeats):
    splits = {"train": (np.tile(X, (repeats, 1)), np.tile(Y, repeats)), "test": (-X, Y)}
    contents = {
        name.format(split): part for split, parts in splits.items() for name, part in zip(names, parts, strict=True)
    }
    with pytest.raises(Ambiguous) as question:
        read(contents)
    assert sorted(question.value.tables) == ["test", "train"]
    assert np.array_equal(read(contents, "test").matrix(XY), -X)


def test_paths_override_the_guess(read, cells):
    contents = {"a/m": X.T, "b/kind": Y, "b/other": Y, "V+": X[:, 0], "V-": X[:, 1], "short": [1, 2, 3]}
    assert label(read(contents, "/a/m+/b/kind")) == list(map(str, Y))
    assert read(contents, "V++V-").names == ("V+", "V-")
    assert read(contents, "/b").names == ("kind", "other")
    assert read({"a": X, "b": X[:, :1] * [1, 2, 3]}, "a+b").names == ("a_1", "a_2", "b_1", "b_2", "b_3")
    with pytest.raises(InputError, match="/b/kind has 6, /short has 3"):
        read({**contents, "c": X}, "c+b/kind+short")
    with pytest.raises(InputError, match=r"no “knd” in /b\. Did you mean “kind”"):
        read(contents, "b/knd")


@pytest.mark.parametrize("filters", [hdf5plugin.Blosc(), hdf5plugin.Zstd(), hdf5plugin.LZ4(), {"compression": "lzf"}])
def test_compression_plugins(saved, read, filters):
    path, values = saved({}), np.repeat(X, 500, axis=0)
    with h5py.File(path, "r+") as file:
        file.create_dataset("X", data=values, **filters)
    assert np.array_equal(read(path).matrix(XY), values)


def test_numbers_stored_as_text_are_numbers(read):
    dataset = read({"SN": [b"007", b"008", b"009"], "U": [b"1,5", b"n/a", b"-2,25"], "code": [b"1", b"2", b"2b"]})
    np.testing.assert_array_equal(dataset.matrix(["U"]).ravel(), [1.5, np.nan, -2.25])
    assert dataset.column("SN").text() == ["007", "008", "009"]
    assert not dataset.column("code").numeric


def test_a_matrix_of_one_row_is_one_part(read, cells):
    assert cells(read({"X": X[:1]})) == {"column 1": "0", "column 2": "1"}
    assert cells(read({"U": X[:1]})) == {"U": "0|1"}
    assert read({"X": X[:, :1].T, "y": Y}).rows == 6


def test_the_group_may_name_the_columns(saved, read):
    path = saved({"X": X, "y": Y})
    with h5py.File(path, "a") as file:
        file.attrs["feature_names"] = ["U", "I"]
    assert read(path).names == ("U", "I", "y")
