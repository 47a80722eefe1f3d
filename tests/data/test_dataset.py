"""The value types, edits, units and writing."""

import csv
import io
import statistics
import subprocess
import sys

import msgspec
import numpy as np
import pytest

from algorithms.base.errors import InputError
from algorithms.expressions.features import Input
from workbench.data.columns import number_column, number_columns, text_column, unique_names
from workbench.data.dataset import Dataset, Role
from workbench.data.edits import Edits, LimitLabel, edited
from workbench.data.matching import matched
from workbench.data.reading import read
from workbench.data.writing import save, write_csv
from workbench.units import conversion, split_unit

BLOCK = np.asfortranarray([[1, 10, 3, 0], [2, 20, 1, 1], [3, 30, 2, 0], [np.nan, 40, 5, 1]])
RAW = Dataset(
    "made",
    (*number_columns(["U", "Temp", "R", "k"], BLOCK, ["mV", "°C", "", ""]), text_column("grade", "aAbc", Role.label)),
)


def roles(dataset):
    return "".join(column.role[0] for column in dataset.columns)


@pytest.mark.parametrize(("picked", "view"), [([0, 1, 2], True), ([1, 3], True), ([0, 1, 3], False), ([2, 0], False)])
def test_matrix_is_a_view_where_it_can_be(picked, view):
    matrix = RAW.matrix(RAW.names[index] for index in picked)
    np.testing.assert_array_equal(matrix, BLOCK[:, picked])
    assert np.shares_memory(matrix, BLOCK) == view
    assert not matrix.flags.writeable


def test_columns_are_found_with_their_unit_and_near_names_suggested():
    assert RAW.column("U (mV)").name == "U"
    with pytest.raises(InputError, match="Did you mean “Temp”"):
        RAW.column("temp.")


@pytest.mark.parametrize("scale", [1, 1e-300, 1e300])
def test_summary(scale):
    values = [1.0, 4.0, 4.0, 2.5]
    summary = number_column("x", np.array([*values, np.nan]) * scale).summary
    assert (summary.missing, summary.distinct, summary.min, summary.max) == (1, 3, scale, 4 * scale)
    assert (summary.mean / scale, summary.sd / scale) == pytest.approx(
        (statistics.mean(values), statistics.stdev(values))
    )


def test_codes_are_in_natural_order():
    codes, levels = number_column("x", [10, 2, np.nan, -0.0, 0, 2.5]).coded()
    assert (codes.tolist(), levels) == ([3, 1, -1, 0, 0, 2], ("0", "2", "2.5", "10"))
    assert text_column("x", ["B10", "b2", None, "-1"]).coded()[1] == ("-1", "b2", "B10")


def test_names_are_made_unique():
    assert unique_names(["U", "U", "U_2", "", "U"]) == ["U", "U_3", "U_2", "column 4", "U_4"]


def test_a_new_label_or_target_never_leaves_the_old_one_as_a_feature():
    relabelled = Edits().with_role("k", Role.label)
    assert roles(edited(RAW, relabelled)) == "fffli"
    assert roles(edited(RAW, relabelled.with_role("R", Role.target))) == "fftii"
    assert roles(RAW) == "ffffl"


def test_a_label_from_limits():
    edits = Edits().with_role("k", Role.label).with_limit_label(LimitLabel("U", 2, 2.5))
    dataset = edited(RAW, edits)
    assert dataset.having(Role.label)[0].text() == ["FAIL", "PASS", "FAIL", ""]
    assert dataset.column("U").role == Role.ignored


def test_merging_leaving_out_and_excluding_survive_a_project_file():
    edits = Edits(merged=(("A", "a"),), left_out=("c",), excluded=(0,), logarithms=("R",))
    dataset = edited(RAW, msgspec.json.decode(msgspec.json.encode(edits), type=Edits))
    assert dataset.column("grade").text() == list("aabc")
    assert dataset.excluded.tolist() == [True, False, False, True]
    assert dataset.column("R").logarithm
    assert dataset.column("R").values is RAW.column("R").values


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        (Edits(roles=(("grade", Role.target),)), "holds text"),
        (Edits(logarithms=("grade",)), "no positive number"),
        (Edits(left_out=("z",)), "no class “z”"),
        (Edits(excluded=(4,)), "has 4 rows"),
        (Edits(limit_label=LimitLabel("U", 3, 1)), "must be below"),
    ],
)
def test_impossible_edits(edits, message):
    with pytest.raises(InputError, match=message):
        edited(RAW, edits)


@pytest.mark.parametrize(
    ("value", "source", "target", "expected"),
    [
        (1500, "mV", "Volt", 1.5),
        (2, "kOhm", "Ω", 2000),
        (2, "MΩ", "mohm", 2e9),
        (4.7, "uF", "µF", 4.7),
        (2.4, "GHz", "MHz", 2400),
        (212, "°F", "deg C", 100),
        (25, "C", "K", 298.15),
        (1, "bar", "kPa", 100),
        (36, "km/h", "m/s", 10),
        (1, "cm²", "mm^2", 100),
        (1, "L", "cm3", 1000),
        (180, "°", "rad", np.pi),
        (2, "min", "ms", 120_000),
        (3, "widgets", "widgets", 3),
    ],
)
def test_conversion(value, source, target, expected):
    assert conversion(source, target)(np.array([value], float))[0] == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(("source", "target"), [("V", "A"), ("dB", "dBm"), ("mS", "ms"), ("F", "C"), ("x", "y")])
def test_no_conversion(source, target):
    with pytest.raises(InputError):
        conversion(source, target)


@pytest.mark.parametrize(
    ("heading", "name", "unit"),
    [
        ("U [mV]", "U", "mV"),
        ("T(°C)", "T", "°C"),
        ("time/s", "time", "s"),
        ("Speed m/s", "Speed", "m/s"),
        ("Länge in mm", "Länge", "mm"),
        ("k (W/(m·K))", "k", "W/(m·K)"),
        *((heading, heading, "") for heading in ("x[0]", "S/N", "ox/red", "Force (left)", "log(x)", "C_par")),
    ],
)
def test_split_unit(heading, name, unit):
    assert split_unit(heading) == (name, unit)


def test_matching_converts_or_refuses():
    matrix, notes = matched(RAW, [Input("temp", "K"), Input("U", "V")])
    np.testing.assert_allclose(matrix, np.column_stack([BLOCK[:, 1] + 273.15, BLOCK[:, 0] / 1000]))
    assert "U in made was converted from mV to V." in notes
    with pytest.raises(InputError, match="cannot be converted to A"):
        matched(RAW, [Input("U", "A")])
    with pytest.raises(InputError, match="needs: u and Gain"):
        matched(RAW, [Input("u", "mV"), Input("R"), Input("Gain", "dB")])


def test_csv_keeps_formulas_as_text_and_numbers_exact():
    cells = ["=1+1", "@x", "-2+3", "-5", 'a,"b"', "plain"]
    values = [0.1 + 0.2, 1e-300, np.nan, 100.0, -0.5, 1e22]
    stream = io.BytesIO()
    write_csv(stream, [text_column("=name", cells), number_column("U", values, "µV")], header=True)
    header, *rows = csv.reader(io.StringIO(stream.getvalue().decode()))
    assert header == ["'=name", "U [µV]"]
    assert [row[0] for row in rows] == ["'=1+1", "'@x", "'-2+3", "-5", 'a,"b"', "plain"]
    np.testing.assert_array_equal([float(row[1] or "nan") for row in rows], values)


def test_awkward_names_and_units_survive_saving(tmp_path):
    columns = number_columns(["U [V]", "U [mV]", "F (left)", "a, b"], BLOCK, ["V", "mV", "", "per 100 turns of x"])
    save(Dataset("made", tuple(columns)), tmp_path / "out.csv")
    assert [(c.name, c.unit) for c in read(tmp_path / "out.csv").columns] == [(c.name, c.unit) for c in columns]
    with pytest.raises(InputError, match=r"\.csv or \.h5"):
        save(RAW, tmp_path / "out.xlsx")


def test_the_interface_imports_no_heavy_library():
    modules = ", ".join(f"workbench.data.{name}" for name in ("reading", "writing", "edits", "matching"))
    code = f"import sys, {modules}; print(*{{'pandas', 'h5py', 'chardet', 'python_calamine'}} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.split() == []


def test_a_formula_is_worked_out_again_only_when_its_numbers_could_change():
    raw, edits = Dataset("parts", (number_column("a", [1.0, 2.0, 9.0]),)), Edits(formulas=("b = 2 * a",))
    first = edited(raw, edits).column("b").values
    assert edited(raw, edits.with_role("a", Role.ignored)).column("b").values is first
    recoded = edited(raw, edits.with_missing_codes("a", ("9",))).column("b").values
    np.testing.assert_array_equal(recoded, [2, 4, np.nan])
