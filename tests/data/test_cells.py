"""The values of single columns: number styles, gaps, serials and classes."""

import math

import numpy as np
import pytest

from workbench.data.classes import mergeable_classes
from workbench.data.options import ReadOptions
from workbench.data.reading import read, read_chunks, read_pasted

NAN = math.nan


def table(cells, name="x", separator=";", **options):
    lines = [f"{cell}{separator}{7 * index % 5}" for index, cell in enumerate(cells)]
    return read_pasted("\n".join([f"{name}{separator}other", *lines]), ReadOptions(**options))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234", "0,5", "12"], [1.234, 0.5, 12]),
        (["1,234", "2,345.5", "12"], [1234, 2345.5, 12]),
        (["1.234", "2.345,5", "12"], [1234, 2345.5, 12]),
        (["1,234", "1,234,560", "12"], [1234, 1234560, 12]),
        (["1\u00a0234,5", "2 000", "7"], [1234.5, 2000, 7]),
        (["1'234.5", "2’000", "7"], [1234.5, 2000, 7]),
        (["−1.5", "１２．５", "+ 3"], [-1.5, 12.5, 3]),
        (["1.5D+02", "-2.5d-01", "+.5E1"], [150, -0.25, 5]),
        (["1.5", "2,5", "3.5"], [1.5, 2.5, 3.5]),
        (["500 mV", "1.5 V", "20mV"], [500, 1500, 20]),
        (["4.5k", "2M", "470"], [4500, 2e6, 470]),
        (["1.5", "n/a", "--", "NULL", "", "2"], [1.5, NAN, NAN, NAN, NAN, 2]),
        (["1.5", "-9999", "9.9E+37", "inf", "-999.25", "2"], [1.5, NAN, math.inf, math.inf, NAN, 2]),
        (["", "n/a", "NaN"], [NAN, NAN, NAN]),
        (["-9999", "-9000", "-4000", "9000", "9999"], [-9999, -9000, -4000, 9000, 9999]),
    ],
)
def test_numbers(cells, values):
    dataset = table(cells)
    np.testing.assert_array_equal(dataset.columns[0].values, values)
    assert not dataset.doubts


def test_an_unsettled_comma_is_asked_about():
    cells = ["1,234", "12,500", "987"]
    assert "1,234 in x was read as 1234, but could mean 1.234" in table(cells).doubts[0]
    for options, values in [({"thousands": ","}, [1234, 12500, 987]), ({"decimal": ","}, [1.234, 12.5, 987])]:
        dataset = table(cells, **options)
        assert (dataset.columns[0].values.tolist(), dataset.doubts) == (values, ())


@pytest.mark.parametrize("cell", ["1.018", "1,018"])
@pytest.mark.parametrize("place", [3, 2501, 59_001])
def test_one_thousands_mark_among_whole_numbers_is_never_misread_in_silence(cell, place):
    cells = [str(900 + 7 * index % 99) for index in range(place + 9)]
    cells[place] = cell
    dataset = table(cells)
    assert any(cell in remark for remark in dataset.doubts + dataset.notes)
    assert dataset.columns[0].values[place] == 1018 or place > 50_000


def test_given_markers_replace_the_usual_ones():
    dataset = table(["1.5", "-9999", "0", "void", "2"], missing=("0", "void"))
    np.testing.assert_array_equal(dataset.columns[0].values, [1.5, -9999, NAN, NAN, 2])
    assert not any("no number" in note for note in dataset.notes)


def test_a_stray_word_is_reported_with_its_line(written, small_blocks):
    lines = [f"{index % 7},{index % 11}.5" for index in range(3000)]
    lines[2500] = "1,about 3"
    dataset = read(written("\n".join(["a,U", "", *lines])))
    assert np.flatnonzero(dataset.column("U").gaps()).tolist() == [2500]
    assert "U has 1 cell with no number, read as missing (line 2503: “about 3”)." in dataset.notes


@pytest.mark.parametrize("start", ["", "OVER"])
def test_a_column_whose_numbers_start_late(written, small_blocks, start):
    path = written("a,U\n" + "".join(f"{index % 7}.5,{start if index < 900 else index}\n" for index in range(2000)))
    expected = np.r_[np.full(900, np.inf if start else np.nan), np.arange(900, 2000)]
    np.testing.assert_array_equal(read(path).column("U").values, expected)
    np.testing.assert_array_equal(np.hstack([own.column("U").values for own in read_chunks(path, rows=300)]), expected)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", ["007", "008", "010"]),
        ("x", ["1234567890123456789", "1234567890123456790", "1234567890123456791"]),
        ("Serial", [*map(str, range(9000, 10000)), "0000", "A17"]),
        ("Lot", ["1.10", "1.1", "1.10"]),
        ("x", ["01.03.2026 00:05:00", "2026-03-01T00:05:00.120Z", "3/1/26 5:00 PM"]),
        ("x", [f"part {index % 60_000}" for index in range(61_000)]),
    ],
    ids=["zeros", "19 digits", "late letters", "lots", "times", "very many"],
)
def test_cells_come_back_as_written(written, monkeypatch, name, cells):
    monkeypatch.setattr("workbench.data.delimited.survey._HEAD_BYTES", 1_000)
    column = table(cells, name).columns[0]
    assert column.text() == cells
    assert len(column.coded()[1]) == len(set(cells))


@pytest.mark.parametrize(
    ("cells", "classes", "noted"),
    [
        (["NA", "None", "OK"] * 2, ("NA", "None", "OK"), False),
        (["PASS", "pass", "PASS ", "FAIL"] * 2, ("FAIL", "PASS"), True),
        (["AA", "Aa", "aa"] * 5, ("AA", "Aa", "aa"), False),
        (["A"] * 20 + ["a", "B", "B"], ("A", "B"), True),
        (["true", "false"] * 2, ("false", "true"), False),
        (["10", "2", "1", "?"] * 2, ("1", "2", "10"), False),
        (["caf\u00e9", "cafe\u0301", "tea"] * 2, ("café", "tea"), False),
    ],
)
def test_classes(cells, classes, noted):
    dataset = table(cells, "class")
    assert dataset.columns[0].coded()[1] == classes
    assert any("was read as" in note for note in dataset.notes) == noted


def test_common_spellings_are_offered_for_merging():
    assert mergeable_classes(table(["Aa", "AA", "Aa", "aa", "B"] * 5, "class").columns[0]) == [("Aa", "AA", "aa")]


def test_chunks_spell_a_class_one_way(written, small_blocks):
    path = written("U,Result\n" + "1.5,PASS\n2.5,FAIL\n" * 500 + "1.5,pass\n" * 1000)
    assert {name for chunk in read_chunks(path, rows=300) for name in chunk.column("Result").text()} == {"PASS", "FAIL"}
