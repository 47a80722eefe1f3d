"""The ways in which testers, analysers and statistics programs write a table."""

import numpy as np
import pytest

from algorithms.base.errors import InputError
from workbench.data.options import Ambiguous, ReadOptions
from workbench.data.reading import read, read_chunks

U, V = np.random.default_rng(0).normal(5, 1, (2, 30)).round(4).tolist()


def rows(form, start=0, stop=30):
    verdicts = ["FAIL", "PASS", "PASS"] * 10
    return "".join(form.format(i=i + 1, u=U[i], v=V[i], r=verdicts[i]) + "\n" for i in range(start, stop))


PARTS = rows("A{i},{u},{v},{r}")
DIALECTS = {
    "limits with no caption": ("SN,U,V,P/F\n,1,2,\n,7,9,\n,V,mA,\n" + PARTS, "SN|U [V]|V [mA]|P/F"),
    "limits in any language": ("SN,U,V,P/F\nYläraja,7,9,\nAlaraja,1,2,\n" + PARTS, "SN|U|V|P/F"),
    "limits over numbers only": ("Site,Bin,U,V\n,,V,V\n,,0,0\n,,9,9\n" + rows("1,{i},{u},{v}"), "Site|Bin|U [V]|V [V]"),
    "captions with arrows": (
        "Site,SN,U,V,P/F\nPriority -->,,0,0,\nUpper Limit -->,,7,NA,\nMeasurement Unit -->,,V,NA,\n"
        + rows("Ulm,A{i},{u},{v},{r}"),
        "Site|SN|U [V]|V|P/F",
    ),
    "names on two lines": (
        "Test,,U,V\nLower Limit,,1,2\nUnits,,V,mA\n\nSite,Serial\n" + rows("1,{i},{u},{v}"),
        "Site|Serial|U [V]|V [mA]",
    ),
    "merged headings": ("SN,Meter,,P/F\n,U,V,\n" + PARTS, "SN|U|V|P/F"),
    "statistics by symbol": ("SN,U,V\n" + rows("A{i},{u},{v}") + "x,5.1,5.2\ns,1.1,1.2\nV,20,21\n", "SN|U|V"),
    "letters under a title": ("Motor test,Bench two,Monday\nA,F,T\n" + rows("{i},{u},{v}"), "A|F|T"),
    "letters under a padded title": ("Motor test,,\nV,A,W\n" + rows("{i},{u},{v}"), "V|A|W"),
    "letters under names": ("Supply,Load,Power\nV,A,W\n" + rows("{i},{u},{v}"), "Supply [V]|Load [A]|Power [W]"),
    "single quotes": ("'SN','U','V','P/F'\n" + rows("'A,{i}','{u}','{v}','{r}'"), "SN|U|V|P/F"),
    "primes are no quotes": ("f,Z',Z''\n" + rows("{i},{u},{v}"), "f|Z'|Z''"),
    "printed lists": ("['SN', 'U', 'V']\n" + rows("[{i}, {u}, {v}]"), "SN|U|V"),
    "ARFF": (
        "@relation r\n@attribute 'U 1' real\n@attribute V real\n@attribute class {PASS,FAIL,'it\\'s'}\n@data\n"
        + rows("{u},{v},{r}"),
        "U 1|V|class",
    ),
    "row names without quotes": ("U V P/F\n" + rows("{i} {u} {v} {r}"), "column 1|U|V|P/F"),
    "an empty comment under the names": ("! f U V\n!\n" + rows("{i} {u} {v}"), "f|U|V"),
    "folded rows": ("! f U W\n! V X\n" + rows("{i} {u} 0\n  {v} 1"), "column 1|column 2|column 3|column 4|column 5"),
    "wide brackets": ("SN,U（V）,V（mA）,P/F\n" + PARTS, "SN|U [V]|V [mA]|P/F"),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialect(written, dialect):
    text, headings = DIALECTS[dialect]
    dataset = read(written(text))
    assert "|".join(column.heading for column in dataset.columns) == headings
    values = [column.values.tolist() for column in dataset.columns]
    assert U in values
    assert V in values


@pytest.mark.parametrize("row", [",1.5,2.5,PASS", "Golden,1.5,2.5,PASS", "A0,1.5,,"])
def test_an_incomplete_part_at_the_edge_is_no_limit(written, row):
    assert read(written(f"SN,U,V,P/F\n{row}\n{PARTS}{row}\n")).rows == 32


def test_a_last_row_without_a_serial_or_a_verdict_stays(written):
    assert read(written(f"SN,U,V,P/F\n{PARTS},1.5,2.5,\n")).rows == 31


def test_a_guess_at_row_names_is_stated(written):
    assert "one name too few" in read(written(DIALECTS["row names without quotes"][0])).doubts[0]


def test_readings_inside_text_are_pointed_out(written):
    assert f"as in “at {U[0]}”: U." in read(written("SN,U,V\n" + rows("{i},at {u},{v}"))).notes[0]


@pytest.mark.parametrize("flag", ["{}*", "*{}", "{} !", "{}(F)", "{} (H)", "{} F", "{} L", "{} FAIL", "{}↑"])
@pytest.mark.parametrize("separator, decimal", [(",", "."), (";", ",")])
def test_flagged_readings_keep_their_values(written, flag, separator, decimal):
    def part(u, v):
        cells = [flag.format(value) if u > 5.6 else str(value) for value in (u, v)]
        return separator.join([*cells, "FAIL" if u > 5.6 else "PASS"]).replace(".", decimal)

    dataset = read(written("\n".join([separator.join(["U", "V", "Result"]), *map(part, U, V)])))
    assert [column.values.tolist() for column in dataset.columns[:2]] == [U, V]
    assert dataset.notes[0].startswith(f"Read {2 * sum(u > 5.6 for u in U)} flagged readings without the flag (first")


@pytest.mark.parametrize("classes", [("10 HIGH", "10 LOW", "20 HIGH"), ("3*", "3**", "4*")])
def test_classes_that_look_flagged_stay_apart(written, classes):
    text = "".join(f"{u},{v},{classes[i % 3]}\n" for i, (u, v) in enumerate(zip(U, V, strict=True)))
    assert read(written("U,V,Condition\n" + text)).column("Condition").text() == list(classes) * 10


def test_henries_are_no_flags(written):
    column = read(written("L,V\n" + rows("{u} H,{v}") + "470 mH,1.5\n")).column("L")
    assert (column.unit, column.values.tolist()) == ("H", [*U, pytest.approx(0.47)])


def test_a_code_or_a_bound_is_no_flagged_reading(written):
    dataset = read(written("U,V\n" + rows("{u},{v}", stop=15) + "12F,1\n>9.5,1\n2 mV,1\n" + rows("{u},{v}", start=15)))
    np.testing.assert_array_equal(dataset.column("U").values[15:18], [np.nan, np.inf, np.nan])


@pytest.mark.parametrize("lines", ["USL,7,9,\nLSL,1,2,\n", "Mean,5.1,5.2,\nStd dev,1.1,1.2,\n"])
@pytest.mark.parametrize("form", ["A{i},{u},{v},{r}", "{i},{u},{v},{r}"])
def test_limits_and_totals_among_the_rows_are_left_out(written, lines, form):
    dataset = read(written("SN,U,V,P/F\n" + rows(form, stop=15) + lines + rows(form, start=15)))
    assert dataset.column("U").values.tolist() == U
    told = "Read spec limits from lines 17 and 18." if "USL" in lines else "Left out 2 lines of totals among the rows"
    assert dataset.notes[0].startswith(told)


@pytest.mark.parametrize("limits_first", [True, False])
def test_rows_that_became_limits_are_not_said_to_be_left_out(written, limits_first):
    parts = ["USL,7,9,\nLSL,1,2,\n", rows("A{i},{u},{v},{r}")]
    dataset = read(written("SN,U,V,P/F\n" + "".join(parts if limits_first else parts[::-1])))
    assert (dataset.column("U").limits.low, dataset.column("U").limits.high) == (1, 7)
    assert not [note for note in dataset.notes if "Left out" in note]
    assert dataset.column("P/F").role == "label"  # though every measurement has limits


@pytest.mark.parametrize("content", ["0,0125", "12,5\n", "1,25\n1,05\n1,31\n"])
def test_decimal_commas_without_a_name_raise_a_doubt(written, content):
    [told] = read(written(content)).doubts
    assert "could mean" in told
    [column] = read(written(content), ReadOptions(separator="none")).columns
    assert column.values[0] == float(content.split()[0].replace(",", "."))


def test_one_decimal_comma_under_a_name_is_one_reading(written):
    assert [column.values.tolist() for column in read(written("U\n0,0125\n")).columns] == [[0.0125]]
    assert not read(written("1,25\n2,31\n3,40\n")).doubts


def test_a_whole_part_may_be_named_like_a_total(written):
    assert read(written(f"SN,U,V,P/F\n{PARTS}Max,1.5,2.5,PASS\n{PARTS}")).rows == 61


@pytest.mark.parametrize("name", ["Out of Tol", "OUTTOL", "Bore OOT", "Überschreitung"])
def test_an_excess_over_tolerance_is_no_feature(written, name):
    dataset = read(written(f"U,{name},Result\n" + rows("{u},{v},{r}")))
    assert [column.role for column in dataset.columns] == ["feature", "ignored", "label"]


def test_sparse_arff_is_refused(written):
    head = "@relation r\n@attribute U real\n@attribute V real\n@attribute class {PASS,FAIL}\n@data\n"
    with pytest.raises(InputError, match="sparse ARFF"):
        read(written(head + rows("{{0 {u}, 1 {v}, 2 {r}}}")))


def test_tables_side_by_side_are_offered(written):
    path = written("U,V,,U,V\n" + rows("{u},{v},,{v},{u}", stop=20) + rows("{u},{v},,,", start=20))
    with pytest.raises(Ambiguous) as raised:
        read(path)
    assert raised.value.tables == ("columns 1 to 2", "columns 4 to 5")
    assert read(path, ReadOptions(table="columns 4 to 5")).column("U").values.tolist() == V[:20]
    assert len(read(path, ReadOptions(table="all columns")).columns) == 5


def test_a_summary_beside_the_table_is_passed_over_and_a_spacer_is_not(written):
    beside = rows("{u},{v},,mean,{u}", stop=3) + rows("{u},{v},,,", start=3)
    assert read(written("U,V,,What,Value\n" + beside)).names == ("U", "V")
    assert len(read(written("U,V,,W,X\n" + rows("{u},{v},,{v},{u}"))).columns) == 5


def test_stray_words_are_counted_alike_in_every_block(written, small_blocks):
    stretch = rows("{u},{v},{u},{v}") + "oops,1.5,2.5,3.5\n1.5,2.5,3.5,oops\n"
    path = written("a,b,c,d\n" + stretch * 60)
    for dataset in (read(path), next(read_chunks(path))):
        np.testing.assert_array_equal(dataset.column("a").values, [*U, np.nan, 1.5] * 60)
        assert dataset.notes[:2] == (
            "a has 60 cells with no number, read as missing (first line 32: “oops”).",
            "d has 60 cells with no number, read as missing (first line 33: “oops”).",
        )


def test_empty_rows_do_not_vanish_unremarked(written):
    np.testing.assert_array_equal(read(written('U\n1.5\n""\n2.5\n3.5\n')).columns[0].values, [1.5, np.nan, 2.5, 3.5])
    notes = read(written("U,V\n1.5,2\n\n,\n2.5,3\n3.5,4\n,\n")).notes
    assert notes[0] == "Skipped 3 lines with no value at all (lines 3, 4 and 7)."
