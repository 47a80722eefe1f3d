"""Random tables in random layouts read back exactly, whole and in chunks."""

from dataclasses import replace

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from algorithms.base.errors import InputError
from workbench.data import reading
from workbench.data.columns import number_column, text_column
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.hdf5 import hdf5_chunks, is_hdf5, read_hdf5, write_hdf5
from workbench.data.options import GUESS
from workbench.data.writing import save

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=80)
LAYOUTS = ["matrix", "transposed", "columns", "records", "dataset per class", "group per class"]


def datasets_for(layout, X, names, classes, codes, coding):
    """{path: (values, attributes)}"""
    labels = {
        "fixed": np.array([name.encode() for name in classes])[codes],
        "variable": np.array(classes, h5py.string_dtype())[codes],
        "enum": codes.astype(h5py.enum_dtype({name: code for code, name in enumerate(classes)}, "i1")),
    }[coding]
    units, unit = {"columns": names, "units": ["V"] * len(names)}, {"units": "V"}
    if layout in ("matrix", "transposed"):
        return {"X": (X if layout == "matrix" else X.T, units), "label": (labels, {})}
    if layout == "columns":
        return {name: (x, unit) for name, x in zip(names, X.T, strict=True)} | {"label": (labels, {})}
    if layout == "records":
        records = np.empty(len(X), [(name, X.dtype) for name in names] + [("label", labels.dtype)])
        for name, values in zip(records.dtype.names, [*X.T, labels], strict=True):
            records[name] = values
        return {"table": (records, {"units": ["V"] * len(names) + [""]})}
    if layout == "dataset per class":
        return {name: (X[codes == code], units) for code, name in enumerate(classes)}
    return {
        f"{name}/{column}": (x[codes == code], unit)
        for code, name in enumerate(classes)
        for column, x in zip(names, X.T, strict=True)
    }


@settings(max_examples=150)
@given(
    layout=st.sampled_from(LAYOUTS),
    rows=st.sampled_from([30, 101, 5000]),
    width=st.sampled_from([2, 3, 7, 130]),
    dtype=st.sampled_from(["<f8", ">f8", "<f4", "<f2", ">i2", "<u4", "<i8"]),
    coding=st.sampled_from(["fixed", "variable", "enum"]),
    classes=st.sampled_from([["FAIL", "PASS"], ["crack", "dent", "none"], ["ok", "брак"]]),
    storage=st.sampled_from([{}, {"chunks": True}, {"compression": 1, "shuffle": True, "fletcher32": True}]),
    folder=st.sampled_from(["", "a b/", "лот/1/"]),
    user_block=st.sampled_from([0, 512, 4096]),
    version=st.sampled_from(["earliest", "latest"]),
    chunk=st.integers(17, 3000),
)
def test_any_layout_reads_back(
    tmp_path, layout, rows, width, dtype, coding, classes, storage, folder, user_block, version, chunk
):
    random = np.random.default_rng([rows, width, chunk])
    X = random.uniform(0, 1000, (rows, width)).astype(dtype)
    codes = np.sort(np.r_[np.arange(12) % len(classes), random.integers(len(classes), size=rows - 12)])
    names, path = [f"U{place}" for place in range(width)], tmp_path / "table.h5"
    with h5py.File(path, "w", userblock_size=user_block, libver=version) as file:
        file["settings/rate"], file["settings/operator"] = 50.0, "night shift"
        for name, (values, attributes) in datasets_for(layout, X, names, classes, codes, coding).items():
            file.create_dataset(folder + name, data=values, **storage).attrs.update(attributes)
    assert is_hdf5(path)
    chunks = list(hdf5_chunks(path, GUESS, chunk))
    assert [part.rows for part in chunks] == [min(chunk, rows - start) for start in range(0, rows, chunk)]
    for parts in ([read_hdf5(path)], chunks):
        assert np.array_equal(np.vstack([part.matrix(names) for part in parts]), X)
        assert {part.column(name).unit for part in parts for name in names} == {"V"}
        [name] = set(parts[0].names) - set(names)
        assert [cell for part in parts for cell in part.column(name).text()] == [classes[code] for code in codes]


@st.composite
def columns(draw, name, rows):
    def some(cells):
        return draw(st.lists(cells, min_size=rows, max_size=rows))

    kind = draw(st.sampled_from(["floats", "integers", "text"]))
    if kind == "text":
        column = text_column(name, some(TEXT))
    else:
        column = number_column(name, some(st.floats() if kind == "floats" else st.integers(-(2**63), 2**63 - 1)))
    logarithm = column.numeric and draw(st.booleans())
    return replace(column, unit=draw(TEXT), role=draw(st.sampled_from(Role)), logarithm=logarithm)


@settings(max_examples=60)
@given(st.data(), st.integers(1, 5), st.booleans(), st.booleans())
def test_a_saved_data_set_comes_back_identical(tmp_path, data, rows, ordered, rates_unknown):
    awkward = st.sampled_from([".", "..", "a/b", "a_b", "#spellings", "#refs#", "U [V]", "y"])
    names = data.draw(st.lists(TEXT.filter(bool) | awkward, min_size=1, max_size=5, unique=True))
    given = tuple(data.draw(columns(name, rows)) for name in names)
    write_hdf5(Dataset("d", given, ordered=ordered, rates_unknown=rates_unknown), tmp_path / "saved.h5")
    back = read_hdf5(tmp_path / "saved.h5")

    def described(column):
        numbers = column.values.tobytes() if column.numeric else None
        return column.name, column.unit, column.role, column.logarithm, column.text(), numbers

    assert list(map(described, back.columns)) == list(map(described, given))
    assert (back.ordered, back.rates_unknown, back.notes, back.doubts) == (ordered, rates_unknown, (), ())


def test_saved_roles_are_not_proposed_afresh(tmp_path):
    roles = {"serial": Role.feature, "U": Role.ignored, "result": Role.ignored, "side": Role.label}
    columns = tuple(number_column(name, np.arange(40) % 2, role=role) for name, role in roles.items())
    save(Dataset("d", columns), tmp_path / "saved.h5")
    assert {column.name: column.role for column in reading.read(tmp_path / "saved.h5").columns} == roles


def test_text_that_hdf5_cannot_hold_is_refused_rather_than_cut(tmp_path):
    with pytest.raises(InputError, match="“note” holds a NUL"):
        write_hdf5(Dataset("d", (Column("note", np.int32([0]), ("a\0",)),)), tmp_path / "saved.h5")


def test_long_integers_keep_their_digits_where_only_a_late_row_is_long(read):
    serials = np.r_[np.arange(200_000), 2**60 + 1]
    column = read({"serial": serials, "x": serials * 1.0}).column("serial")
    assert column.text([0, 7, 200_000]) == ["0", "7", str(2**60 + 1)]
