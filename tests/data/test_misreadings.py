"""Signs, hexadecimal, tags, missing codes and headers that are easily taken for something else."""

import numpy as np
import pytest

from workbench.data.dataset import Role
from workbench.data.edits import Edits, edited
from workbench.data.options import ReadOptions
from workbench.data.reading import read, read_chunks, read_many, read_pasted
from workbench.units import split_unit


def text_of(columns, separator=";"):
    lines = [columns, *zip(*columns.values(), strict=True)]
    return "".join(separator.join(map(str, line)) + "\n" for line in lines)


@pytest.mark.parametrize("form", ["({})", "{}-"])
@pytest.mark.parametrize(("mark", "digits"), [(".", 2), (",", 2), (".", 0)])
@pytest.mark.parametrize(("width", "mean"), [(1, 0), (3, 0), (1, -500), (2, -500)])
def test_negatives(form, mark, digits, width, mean):
    values = np.random.default_rng(width).normal(mean, 100, (width, 30)).round(digits)

    def spelled(value):
        return (form if value < 0 else "{}").format(f"{abs(value):.{digits}f}".replace(".", mark))

    dataset = read_pasted(text_of({f"M{j}": map(spelled, row) for j, row in enumerate(values)}))
    np.testing.assert_array_equal(dataset.matrix(dataset.names).T, values)


@pytest.mark.parametrize("cells", [["1", "1-", "1+", "2"] * 3, ["1-", "2-"] * 6, ["2x4", "10x20", "3x3"] * 4])
def test_grades_and_sizes_stay_text(cells):
    column = read_pasted(text_of({"U": np.arange(12) + 0.5, "Kind": cells})).column("Kind")
    assert not column.numeric and column.text() == cells


def test_numbered_columns_are_no_row():
    assert read_pasted("U;I\n(1);(2)\n1.5;2\n2.5;3\n3.5;4\n").rows == 3


def test_readings_behind_a_caption():
    dataset = read_pasted("n;T\n1;T=21.5\n2;T=-3.25\n3;n.c.\n4;T=20\n")
    np.testing.assert_array_equal(dataset.column("T").values, [21.5, -3.25, np.nan, 20])


@pytest.mark.parametrize("form", ["0x{:04X}", "0x{:x}", "{:04X}", "{:x}"])
@pytest.mark.parametrize("seed", range(3))
def test_hexadecimal(form, seed):
    values = np.random.default_rng(seed).integers(0, 4096, (3, 60))
    values[:, 7] = 0x1E5
    names = ("adc", "dac", "raw")
    text = text_of(
        {"U": np.arange(60) + 0.5} | {n: map(form.format, row) for n, row in zip(names, values, strict=True)}
    )
    dataset = read_pasted(text)
    if "0x" not in form:
        assert dataset.rows == 60 and not any(dataset.column(name).numeric for name in names)
        dataset = read_pasted(text, ReadOptions(hexadecimal=names))
    np.testing.assert_array_equal(dataset.matrix(names).T, values)


def test_exponents_and_a_stray_word_are_not_hexadecimal():
    cells = ["1E5", "2E3", "150", "BAD", "320", "12"]
    values = read_pasted(text_of({"n": range(6), "R": cells})).column("R").values
    np.testing.assert_array_equal(values, [1e5, 2e3, 150, np.nan, 320, 12])


def test_a_tag_is_no_unit():
    for heading in ("CO(GT)", "NOx (GT)", "Temp (TC)", "Peak(MS)", "Counts/mL", "Flow/GT", "Step (dV)", "Age (Ts)"):
        assert split_unit(heading) == (heading, "")
    for unit in ("mT", "GHz", "MΩ", "pF", "hPa", "kN", "µS", "T", "cm", "dB", "min", "mol", "Pa", "cd", "mAh"):
        assert split_unit(f"x({unit})") == ("x", unit)
    assert split_unit("B [GT]") == ("B", "GT")


def air(code, seed=0, rows=200):
    """Unlike quantities with gaps, and the text in which the code stands for those."""
    rng = np.random.default_rng(seed)
    values = np.array(
        [rng.gamma(2, 1, rows), rng.normal(400, 30, rows), rng.normal(10, 8, rows), rng.normal(50, 2, rows)]
    )
    values = np.where(rng.random(values.shape) < 0.03, np.nan, values.round(2))
    return values, dict(zip(("CO", "S1", "T", "RH"), np.nan_to_num(values, nan=code), strict=True))


@pytest.mark.parametrize("code", [-200, -99, -100, -777, 999, -127])
@pytest.mark.parametrize("seed", range(3))
def test_a_code_shared_by_columns_is_found(code, seed):
    values, columns = air(code, seed)
    dataset = read_pasted(text_of(columns))
    np.testing.assert_array_equal(dataset.matrix(columns).T, values)
    assert {column.missing_codes for column in dataset.columns} == {(code,)}


@pytest.mark.parametrize(
    ("value", "centres", "spread"),
    [(0, (50, 5), 0.1), (-10, (2.5, 3.3), 0.1), (4095, (900, 100), 9), (-200, (-60, -50), 3), (-200, (-20, 10), 60)],
    ids=["dead", "rail", "full scale", "floor in dB", "clipped"],
)
def test_real_readings_that_columns_share_are_kept(value, centres, spread):
    values = np.random.default_rng(0).normal(centres, spread, (200, 2)).round(3)
    values[[5, 50]] = value
    np.testing.assert_array_equal(
        read_pasted(text_of({"A1": values[:, 0], "A2": values[:, 1]})).matrix(["A1", "A2"]), values
    )


def test_a_code_is_a_reading_where_the_readings_reach_it():
    columns = air(-200)[1] | {"Offset": np.linspace(-200, -1, 200)}
    assert read_pasted(text_of(columns)).column("Offset").summary.missing == 0


def test_a_code_once_found_holds_for_later_chunks(written, small_blocks):
    values, columns = air(-200, rows=1500)
    for name in ("CO", "S1", "RH"):
        columns[name][400:] = np.abs(columns[name][400:])
    chunks = read_chunks(written(text_of(columns)), rows=200)
    np.testing.assert_array_equal(np.concatenate([chunk.column("T").values for chunk in chunks]), values[2])


def test_a_code_can_be_taken_back_even_after_files_were_stacked(written):
    one = written("U [V],Result\n1.5,PASS\n-9999,FAIL\n,PASS\n2.5,FAIL\n", "one.csv")
    two = written("U [kV],Result\n-999,PASS\n0.5,FAIL\n0.25,PASS\n", "two.csv")
    raw = read_many([one, two])
    back = edited(raw, Edits(missing_codes=(("U", ("1.5",)),))).column("U")
    np.testing.assert_array_equal(back.values, [np.nan, -9999, np.nan, 2.5, -999_000, 500, 250])
    assert back.missing_codes == (1.5,) and raw.column("U").summary.missing == 3
    assert edited(raw, Edits(missing_codes=(("Result", ("FAIL",)),))).column("Result").summary.missing == 3


@pytest.mark.parametrize("caption", ["Average", "Mean:", "Statistics"])
@pytest.mark.parametrize("layout", ["under", "after each", "inline"])
@pytest.mark.parametrize("runs", [2, 120])
def test_blocks_of_averages_are_no_rows(small_blocks, caption, layout, runs):
    def block(name, count):
        rows = "".join(f",{size},{count}.5\n" for size in (2, 5, 10, 25))
        return name + rows if layout == "inline" else f"{name},,\n{rows}"

    average = block(caption, 999)
    body = "".join(block(f"Run{n}", n) + average * (layout == "after each") for n in range(runs))
    dataset = read_pasted("Run,Size,Count\n" + body + average * (layout != "after each"))
    assert dataset.column("Count").values.tolist() == [n + 0.5 for n in range(runs) for _ in range(4)]
    assert any("999" in note for note in dataset.notes)


@pytest.mark.parametrize(("kind", "role"), [("d", Role.label), ("1 2 3", Role.label), ("continuous", Role.target)])
def test_orange_header(kind, role):
    header = f"name\tscore\tU\tI\tT\tlot\nstring\t{kind}\tc\tcontinuous\tc\td\nmeta\tclass\t\t\tignore\tm\n"
    dataset = read_pasted(header + "".join(f"p{n}\t{n % 3 + 1}\t{n}.5\t{n}.25\t2{n}\tA\n" for n in range(9)))
    assert dataset.rows == 9 and not any(column.unit for column in dataset.columns)
    roles = [Role.identifier, role, Role.feature, Role.feature, Role.ignored, Role.ignored]
    assert [column.role for column in dataset.columns] == roles


@pytest.mark.parametrize(
    ("units", "names", "row", "expected"),
    [
        ("V\tA\t", "X_Value\tU\tI", "\t{0}.5\t{0}.25", {"U": "V", "I": "A"}),
        ("Volts\t\tStrain\t", "X_Value\tU\tX_Value\tS", "{0}\t{0}.5\t{0}\t{0}.25", {"U": "Volts", "S": "Strain"}),
        ("\tA\t", "X_Value\tU\tI", "{0}\t{0}.5\t{0}.25", {"U": "", "I": "A"}),
    ],
)
def test_labview_units(units, names, row, expected):
    head = "LabVIEW Measurement\t\n***End_of_Header***\t\n\t\nChannels\t2\t\t\n"
    head += f"Y_Unit_Label\t{units}\n***End_of_Header***\t\t\t\n"
    dataset = read_pasted(f"{head}{names}\tComment\n" + "".join(row.format(n) + "\n" for n in range(8)))
    assert {name: dataset.column(name).unit for name in expected} == expected


@pytest.mark.parametrize("value", [0.1, 3.3, -1e-12 / 3, 7e22 / 9])
def test_a_constant_has_no_deviation(value):
    for rows in (3, 7, 1000):
        summary = read_pasted(text_of({"n": range(rows), "U": [value] * rows})).column("U").summary
        assert (summary.sd, summary.mean) == (0, summary.min)


def test_the_real_files(shared):
    particles = read(shared / "logs" / "hiac-particles.xlsx")
    assert (particles.rows, particles.column("Cumulative Count").values.sum()) == (10, 86)
    quality = read(shared / "jobs" / "AirQualityUCI.xlsx")
    assert quality.column("CO(GT)").summary.missing == 1683
    assert all(column.missing_codes == (-200,) and not column.unit for column in quality.columns[2:])
