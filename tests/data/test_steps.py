import numpy as np
import pytest

from algorithms.base.errors import InputError
from workbench.data.dataset import Role
from workbench.data.options import ReadOptions
from workbench.data.reading import read, read_chunks, read_many, read_pasted


def files(folder, *texts):
    paths = [folder / f"{name}.csv" for name in "abc"[: len(texts)]]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, encoding="utf-8")
    return paths


def sides(column):
    return column.limits and (column.limits.low, column.limits.high)


def test_units_in_their_own_column_with_the_limits():
    text = "SN,Reading,Low,High,Unit,I,I unit\nA1,812,500,1500,mV,2,mA\nA2,1.25,0.5,1.5,V,3,mA\nA3,9,500,1500,mV,4,mA\n"
    dataset = read_pasted(text.replace("Low,High", "LSL,USL"))
    reading = dataset.column("Reading")
    assert (reading.unit, sides(reading), dataset.column("I").unit) == ("V", (0.5, 1.5), "mA")
    np.testing.assert_allclose(reading.values, [0.812, 1.25, 0.009])
    assert read_pasted(text, ReadOptions(unit_columns=False)).column("Reading").values[0] == 812


def test_units_that_do_not_convert_are_a_doubt_and_part_names_are_no_units():
    assert read_pasted("Reading,Unit\n1.5,V\n2.5,kHz\n3.5,V\n").doubts
    assert not read_pasted("U,Unit\n1.5,A\n2.5,B\n3.5,C\n").read_as.unit_columns


@pytest.mark.parametrize(
    "names", ["U,U LSL,U USL,I,I_upper_limit", "U,U min,U max,I,Max I", "U,Low limit,High limit,I,High limit I"]
)
def test_columns_of_limits(names):
    dataset = read_pasted(names + "\n" + "".join(f"3.{n},3,4,0.{n}5,2\n" for n in range(1, 20)))
    assert (sides(dataset.column("U")), sides(dataset.column("I"))) == ((3, 4), (None, 2))


def test_a_measured_minimum_is_no_limit():
    assert not read_pasted("U,U min\n" + "".join(f"3.{n},2.{n}\n" for n in range(1, 20))).column("U").limits


ROWS = "".join(f"S{n},3.{n},0.{n}5,PASS\n" for n in range(1, 9))
NAMES = "Serial,U [V],I [mA],Result\n"


@pytest.mark.parametrize(
    "text",
    [
        NAMES + "Lower limit,3,,\nUpper limit,4,2,\n" + ROWS,
        NAMES + ROWS + "LSL,3,,\nUSL,4,2,\n",
        "LSL,3,,\nUSL,4,2,\n" + NAMES + ROWS,
        NAMES + "Min,3000 mV,-,\nMax,4,2,\n" + ROWS,
    ],
)
def test_rows_of_limits(text):
    dataset = read_pasted(text)
    assert (dataset.rows, sides(dataset.column("U")), sides(dataset.column("I"))) == (8, (3, 4), (None, 2))


def test_limits_that_change_and_extremes_that_are_none():
    limits = read_pasted(NAMES + "USL,4,2,\n" + ROWS + "USL,5,2,\n" + ROWS.replace("S", "T", 1)).column("U").limits
    assert limits.high == 5 and limits.by_row[:, 1].tolist() == [4] * 8 + [5] * 8
    assert not read_pasted(NAMES + ROWS + "Min,3.1,0.15,\nMax,3.8,0.85,\n").column("U").limits


def one_hot(names, rows=12):
    return f"U,Steel A,Steel B,I,{names}\n" + "".join(
        f"{n}.5,{n % 2},{1 - n % 2},1.{n}," + ",".join(str(int(n % 3 == k)) for k in range(3)) + "\n"
        for n in range(rows)
    )


@pytest.mark.parametrize("names", ["Bump,Dirt,Stain", "is_Bump,is_Dirt,is_Stain"])
def test_a_label_from_columns_of_0_and_1(tmp_path, names):
    [path] = files(tmp_path, one_hot(names))
    for dataset in (read(path), *read_chunks(path)):
        assert dataset.having(Role.label)[0].text() == ["Bump", "Dirt", "Stain"] * 4
        assert not {column.name for column in dataset.having(Role.feature)} & set(names.split(","))
    assert "class" not in read(path, ReadOptions(one_hot=())).names


def test_chosen_flags_may_overlap_or_all_be_0():
    dataset = read_pasted(one_hot("Bump,Dirt,Stain"), ReadOptions(one_hot=("Steel A", "Bump")))
    assert dataset.column("class").text()[:4] == ["Bump", "Steel A", "none", "Steel A + Bump"]
    with pytest.raises(InputError, match="more than 0 and 1"):
        read_pasted(one_hot("a,b,c"), ReadOptions(one_hot=("U", "a")))


READINGS = "Serial,U,I\n007,1.5,2.5\n008,1.6,2.6\n009,1.7,2.7\n008,1.8,2.8\n"


@pytest.mark.parametrize("order", [1, -1])
def test_a_join_by_key_keeps_every_row_and_reports_the_rest(tmp_path, order):
    dataset = read_many(files(tmp_path, READINGS, "SN,Result\n8,FAIL\n7,PASS\n10,PASS\n")[::order])
    assert dataset.column("Result").text() == ["PASS", "FAIL", "", "FAIL"]
    assert any("3 of 4 rows matched" in note and "009" in note and "no match: 10" in note for note in dataset.notes)


def test_a_key_with_several_rows_pairs_off_or_is_refused(tmp_path):
    verdicts = "Serial,Result\n008,FAIL\n007,PASS\n008,PASS\n009,PASS\n"
    assert read_many(files(tmp_path, READINGS, verdicts)).column("Result").text() == ["PASS", "FAIL", "PASS", "PASS"]
    with pytest.raises(InputError, match="Serial 007 has 2 different rows"):
        read_many(files(tmp_path, READINGS, verdicts + "007,FAIL\n"))


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("top", ["", "Final inspection\n\n"])
def test_verdicts_without_a_single_number_are_joined(tmp_path, separator, top):
    readings = "Serial,U,I\n" + "".join(f"SN-{n},{n}.5,0.{n}1\n" for n in range(6))
    verdicts = "Serial,Result\n" + "".join(f"SN-{n},{'FAIL' if n == 4 else 'PASS'}\n" for n in range(5, -1, -1))
    dataset = read_many(files(tmp_path, readings, top + verdicts.replace(",", separator)))
    assert dataset.having(Role.label)[0].text() == ["PASS"] * 4 + ["FAIL", "PASS"]


@pytest.mark.parametrize("name", ["", "Result\n"])
def test_a_lone_column_of_verdicts_is_joined_by_order(tmp_path, name):
    readings = "U,I,T\n" + "".join(f"{n}.5,0.{n}1,2{n}.3\n" for n in range(6))
    dataset = read_many(files(tmp_path, readings, name + "PASS\nFAIL\nPASS\n" * 2))
    assert dataset.having(Role.label)[0].text() == ["PASS", "FAIL", "PASS"] * 2


def test_a_table_of_text_alone_has_features():
    rows = (f"{'ABC'[n % 3]},{['left', 'right'][n % 2]},{'FAIL' if n % 6 == 0 else 'PASS'}\n" for n in range(60))
    dataset = read_pasted("Supplier,Fixture,Result\n" + "".join(rows))
    assert [column.role for column in dataset.columns] == [Role.feature, Role.feature, Role.label]


def test_a_join_by_row_order(tmp_path):
    readings = "".join(f"1.{n} 7.{n} 3.{n} 4.{n} 2.{n}\n" for n in range(8))
    dataset = read_many(files(tmp_path, "-1\n1\n" * 4, readings))
    assert dataset.having(Role.label)[0].text() == ["-1", "1"] * 4 and len(dataset.having(Role.feature)) == 5
    with pytest.raises(InputError, match=r"8 rows and a\.csv has 6"):
        read_many(files(tmp_path, "-1\n1\n" * 3, readings), ReadOptions(join=True))


@pytest.mark.parametrize(
    ("keep", "kept"), [(None, [1, 2, 3, 4, 5, 6]), ("first", [1, 2, 3, 5]), ("last", [1, 4, 5, 6])]
)
def test_retests(keep, kept):
    runs = zip("ABCBDC", ("PASS", "FAIL", "FAIL", "PASS", "PASS", "FAIL"), strict=True)
    text = "Serial,U,Result\n" + "".join(f"SN-{part},{n}.5,{verdict}\n" for n, (part, verdict) in enumerate(runs, 1))
    dataset = read_pasted(text, ReadOptions(retests=keep))
    assert (dataset.column("U").values - 0.5).tolist() == kept
    assert any("First-pass yield 50%, final yield 75%" in note for note in dataset.notes)


def test_real_jobs(shared):
    secom = read_many([shared / "jobs/secom.data.gz", shared / "jobs/secom_labels.data"])
    assert (secom.rows, secom.having(Role.label)[0].text().count("1")) == (1567, 104)
    assert len(read(shared / "jobs/steel-plates.csv").having(Role.label)[0].coded()[1]) == 7
    assert read(shared / "faults/autorange.csv").column("Reading").summary.mean == pytest.approx(1.25875)
