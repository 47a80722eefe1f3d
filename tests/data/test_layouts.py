"""What instruments and people put around and among the rows."""

import bz2
import gzip
import io
import lzma
import os
import zipfile

import numpy as np
import pytest

from algorithms.base.errors import Cancelled, InputError
from algorithms.base.monitor import Monitor
from workbench.data import limits
from workbench.data.options import Ambiguous, ReadOptions
from workbench.data.reading import raw_lines, read, read_chunks, read_pasted

U = [1.25, 2.5, 0.75, 3.5, 1.5, 2.25, 0.5, 4.75]
V = [7.5, 6.25, 9.5, 8.75, 5.5, 6.5, 9.25, 7.75]


def rows(form, times=1):
    return "".join(
        form.format(i=i, u=U[i % 8], v=V[i % 8], r="PASS" if i % 3 else "FAIL") + "\n" for i in range(8 * times)
    )


def headings(dataset):
    return [column.heading for column in dataset.columns]


LAYOUTS = {
    "limit rows": (
        "Lot,A1\n\nSN,U,V,P/F\nTest#,1000,1001,\nLSL,1,5,\nUSL,3,9,\nUnit,V,mA,\n" + rows("{i},{u},{v},{r}"),
        ["SN", "U [V]", "V [mA]", "P/F"],
    ),
    "totals": ("Part,U,V\n" + rows("A{i},{u},{v}") + "Mean,2.1,7.6\nStd Dev,1.4,1.4\n", ["Part", "U", "V"]),
    "padded footer": ("Part,U,V,r,s\n" + rows("A{i},{u},{v},1,2") + "\nOperator,7,,,\n", ["Part", "U", "V", "r", "s"]),
    "dashes for units": ("Part,U,V\n-,-,-\n" + rows("A{i},{u},{v}"), ["Part", "U", "V"]),
    "aligned": (
        "Report 7\n\nSample ID   Temp (C)   Load (kN)\n---------   --------   ---------\n"
        + rows("part-{i:<6} {u:>8} {v:>11}"),
        ["Sample ID", "Temp [C]", "Load [kN]"],
    ),
    "a constant filled up into the units": (
        "i,U,V,Site\n,V,A,Ulm\n" + rows("{i},{u},{v},Ulm"),
        ["i", "U [V]", "V [A]", "Site [Ulm]"],
    ),
    "markdown": ("| id | U | V |\n|---|--:|--:|\n" + rows("| {i} | {u} | {v} |"), ["id", "U", "V"]),
    "row names from R": ('"U","V"\n' + rows('"{i}",{u},{v}'), ["column 1", "U", "V"]),
    "numbered by pandas": (",0,1\n" + rows("{i},{u},{v}"), ["column 1", "0", "1"]),
    "wavelengths": ("id,400,410,class\n" + rows("s{i},{u},{v},{r}"), ["id", "400", "410", "class"]),
    "frequencies": ("SN,10 kHz,1 MHz\n" + rows("s{i},{u},{v}"), ["SN", "10 kHz", "1 MHz"]),
    "names in a comment": ("! sweep\n# i,U,V\n" + rows("{i},{u},{v}"), ["i", "U", "V"]),
    "channel above names": (",CH1,CH2\nSN,mean,mean\n" + rows("{i},{u},{v}"), ["SN", "CH1 mean", "CH2 mean"]),
    "repeated names": ("i,U,U\n" + rows("{i},{u},{v}"), ["i", "U", "U_2"]),
    "told apart by unit": ("i,U [V],U [mV]\n" + rows("{i},{u},{v}"), ["i", "U [V]", "U [mV]"]),
    "line break in a name": ('i,"U\n(V)","I\n(mA)"\n' + rows("{i},{u},{v}"), ["i", "U [V]", "I [mA]"]),
    "units in the cells": ("i;U;V\n" + rows("{i};{u} mV;{v}%"), ["i", "U [mV]", "V [%]"]),
    "hash numbers": ("id,U,V\n" + rows("#{i},{u},{v}"), ["id", "U", "V"]),
    "settings, no names": ("Gain,5\nMode,fast\n" + rows("{i},{u},{v}"), ["column 1", "column 2", "column 3"]),
    "separator hint": ("sep=;\ni;U;V\n" + rows("{i};{u};{v}"), ["i", "U", "V"]),
    "inch marks": ("name,U,V\n" + rows('pipe {i}",{u},{v}').replace('pipe 3"', '"pipe'), ["name", "U", "V"]),
    "optional remark": (
        "i\tU\tV\tNote\n" + rows("{i}\t{u}\t{v}").replace("8.75", "8.75\tloose"),
        ["i", "U", "V", "Note"],
    ),
    "blank line after each": ("i,U,V\r\r\n" + rows("{i},{u},{v}\r\r"), ["i", "U", "V"]),
    "unfamiliar units": ("i,Field,Torque\n,Oe,ft-lb\n" + rows("{i},{u},{v}"), ["i", "Field [Oe]", "Torque [ft-lb]"]),
    "declared one to a line": (
        "Sig1\ti\nSig2\tT (°C)\nSig3\tFlow (mW)\nStartOfData\n" + rows("{i}\t{u}\t{v}"),
        ["i", "T [°C]", "Flow [mW]"],
    ),
    "extra tabs": ("Number\t\tU\tV\n" + rows("{i}\t{u}\t{v}"), ["Number", "U", "V"]),
    "whole lines quoted": ('"i,U,V"\n' + rows('"{i},{u},{v}"'), ["i", "U", "V"]),
    "on its side": (
        f"SN,{','.join('abcdefgh')}\nU [V],{','.join(map(str, U))}\nI [A],{','.join(map(str, V))}\n",
        ["SN", "U [V]", "I [A]"],
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout(name):
    text, expected = LAYOUTS[name]
    dataset = read_pasted(text)
    assert headings(dataset) == expected
    assert dataset.matrix(dataset.names[1:3]).T.tolist() == [U, V]
    assert bool(dataset.doubts) == (name == "on its side")


@pytest.mark.parametrize("failed", ["A,OPEN,SHORT,FAIL", "A,no contact,lifted,FAIL", "A,,,FAIL", "A,ERR,ERR,", "X9,,,"])
@pytest.mark.parametrize("place", [0, 4, 8])
def test_a_part_without_readings_is_still_a_row(failed, place):
    lines = rows("A{i},{u},{v},{r}").splitlines()
    lines.insert(place, failed)
    dataset = read_pasted("\n".join(["SN,U,V,Result", *lines]))
    assert dataset.names == ("SN", "U", "V", "Result")
    np.testing.assert_array_equal(dataset.column("U").values, np.insert(U, place, np.nan))


@pytest.mark.parametrize(
    ("above", "form", "expected"),
    [
        ("TraceName,U,I\nSize,8,8\nVUnit,V,A\nRate,1E6,1E6\nHUnit,s,s\n\n", ",{u},{v}", ["U [V]", "I [A]"]),
        ("Span;5;Hz\nGain;2;\nx-Unit;Hz;\nDetector;RMS;\nValues;8;\n", "{u};{v};", ["column 1 [Hz]", "column 2"]),
    ],
)
def test_settings_as_wide_as_the_rows(above, form, expected):
    dataset = read_pasted(above + rows(form, 5))
    assert headings(dataset)[-2:] == expected
    assert dataset.matrix(dataset.names[-2:]).T.tolist() == [U * 5, V * 5]


def test_a_blank_cell_between_aligned_columns_shifts_nothing():
    dataset = read_pasted("   U     V     W\n" + rows("{u:4}  {v:4}  {u:4}").replace("8.75", "    "))
    assert dataset.column("W").values.tolist() == U
    assert dataset.column("V").summary.missing == 1


@pytest.mark.parametrize("damaged", ["A3,8.75", "A3,3,5,8.75,1"])
def test_cells_that_may_have_slipped_are_not_trusted(damaged):
    dataset = read_pasted("SN,U,V\n" + rows("A{i},{u},{v}").replace("A3,3.5,8.75", damaged))
    assert [column.text([3]) for column in dataset.columns] == [["A3"], [""], [""]]
    assert any("line 5" in note for note in dataset.notes)


@pytest.mark.parametrize("times", [1, 100])
def test_interruptions_and_a_cut_last_line(written, small_blocks, times):
    body = rows("{u},{v},{r}", times)
    path = written(f"U,V,Result\n{body}Paused by user\n# 1,2,PASS\n\nU,V,Result\n{body}Total,9,\n1.2")
    dataset = read(path)
    assert dataset.column("U").values.tolist() == U * 2 * times
    assert np.concatenate([chunk.column("V").values for chunk in read_chunks(path, rows=70)]).tolist() == V * 2 * times


@pytest.mark.parametrize("times", [1, 100])
@pytest.mark.parametrize("second", ["V,U", "V,U,W,X"])
def test_a_second_table_is_never_merged_into_the_first(written, small_blocks, times, second):
    form = "{v},{u}" + ",1" * (second.count(",") - 1)
    path = written(f"Before\nU,V\n{rows('{u},{v}', times)}\nAfter\n{second}\n{rows(form, times)}")
    for reader in (read, lambda path: list(read_chunks(path, rows=50))):
        with pytest.raises(Ambiguous) as raised:
            reader(path)
        assert raised.value.tables == ("Before", "After")
    for table in raised.value.tables:
        assert read(path, ReadOptions(table=table)).column("U").values.tolist() == U * times


def test_thousands_of_small_tables_are_still_told_apart():
    with pytest.raises(Ambiguous) as raised:
        read_pasted("".join(f"t{index}\na{index},b\n1,2\n3,4\n5,6\n" for index in range(2000)))
    assert len(raised.value.tables) == limits.MAX_TABLES


def test_sections_with_the_same_names_can_be_read_together():
    text = f"Run A\nU,V\n{rows('{u},{v}')}\nRun B\nU,V\n{rows('{u},{v}')}"
    assert read_pasted(text, ReadOptions(table="all")).column("U").values.tolist() == U * 2


def test_a_small_table_beside_a_long_one_is_only_offered():
    dataset = read_pasted("Limits\nlow,high\n1,2\n3,4\n5,6\n\nData\nU,V,W\n" + rows("{u},{v},{i}", 9))
    assert (dataset.rows, dataset.tables, dataset.sources[0].table) == (72, ("Limits", "Data"), "Data")


def test_the_user_has_the_last_word():
    text = "U,V\nlow,high\n" + rows("{u},{v}")
    dataset = read_pasted(text, ReadOptions(header_line=1, units_line=2, first_line=4, last_line=6))
    assert headings(dataset) == ["U [low]", "V [high]"]
    assert dataset.columns[0].values.tolist() == U[1:4]
    numbered = "0,1\n" + rows("{u},{v}")
    assert (read_pasted(numbered).rows, read_pasted(numbered, ReadOptions(header_line=0)).rows) == (8, 9)
    assert read_pasted("5,3\n" + rows("{u},{v}"), ReadOptions(header_line=1)).names == ("5", "3")
    assert read_pasted("U:V\n" + rows("{u}:{v}"), ReadOptions(separator=":")).column("V").values.tolist() == V
    assert read_pasted("a,1,2\nb,3,4\n", ReadOptions(transposed=True)).column("b").values.tolist() == [3, 4]


def zipped(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        files.writestr("log.csv", content)
    return archive.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_packed_files_whatever_their_name(written, pack):
    content = pack(("U,V\n" + rows("{u},{v}")).encode())
    assert read(written(content, "log.dat")).column("V").values.tolist() == V
    with pytest.raises(InputError, match="damaged"):
        read(written(content[:-12], "cut.dat"))


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1252", "Prüfspannung"), ("cp1251", "Напряжение питания"), ("cp932", "電圧の測定値"), ("utf-16-le", "Länge")],
)
def test_encodings(written, encoding, name):
    path = written(f"{name};V\n" + rows("{u};{v}"), encoding=encoding)
    assert read(path).names == (name, "V")
    assert raw_lines(path, count=2) == [f"{name};V", "1.25;7.5"]


def test_letters_that_come_late_in_a_long_file(written, small_blocks):
    path = written("U,class\n" + rows("{u},gut", 200) + rows("{u},zu groß für die Prüfung"), encoding="cp1252")
    assert read(path).column("class").coded()[1] == ("gut", "zu groß für die Prüfung")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("U,V\n", {}, "no rows of data"),
        ("Read me\nThese are, we think, all lots.\nAsk, if not.\n", {}, "no column of numbers"),
        (np.random.default_rng(0).bytes(5000), {}, "binary"),
        ("U,V,r\n" + rows("{u},{v},{r}").replace(".", ","), {}, "both the separator and the decimal mark"),
        ("1" * (2 * limits.MAX_LINE_BYTES), {}, "longer than the limit"),
        ("1," * (limits.MAX_COLUMNS + 1), {}, "columns, and the limit"),
        (rows("{u},{v}"), {"table": "x"}, "no table “x”"),
        (rows("{u},{v}"), {"encoding": "rot13"}, "not a known encoding"),
        (rows("{u},{v}"), {"separator": "ab"}, "separator must be"),
        (rows("{u},{v}"), {"decimal": ";"}, "decimal mark must be"),
        (rows("{u},{v}"), {"first_line": 90}, "no rows of numbers"),
        (rows("{u},{v}"), {"first_line": 5, "last_line": 2}, "comes before"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_refusals_name_the_cause(written, content, options, message):
    with pytest.raises(InputError, match=message):
        read(written(content), ReadOptions(**options))


def test_what_is_not_a_file(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv", os.devnull):
        with pytest.raises(InputError, match="Cannot read"):
            read(path)


def test_more_than_fits_in_memory_is_refused(written, monkeypatch):
    monkeypatch.setattr(limits, "_HEADROOM", 10**12)
    with pytest.raises(InputError, match="GB is free"):
        read(written(rows("{u},{v}")))


def test_cancel(written, small_blocks):
    monitor = Monitor(lambda stage, fraction: monitor.cancel())
    with pytest.raises(Cancelled):
        read(written(rows("{u},{v}", 500)), monitor=monitor)


def test_years_name_the_columns_even_where_the_rows_rise_too():
    lines = [f"Land {n},output," + ",".join(str(n + year**2) for year in range(7)) for n in range(9)]
    years = [str(year) for year in range(2000, 2007)]
    dataset = read_pasted("\n".join([",".join(["country", "series", *years]), *lines]))
    assert (list(dataset.names), dataset.rows) == (["country", "series", *years], 9)
