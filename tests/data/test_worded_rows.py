"""A part that gave words instead of readings is a row, wherever it stands."""

import numpy as np
import pytest

from workbench.data.reading import read, read_chunks, read_pasted

NAMES = {
    "serial": lambda n: f"SN{n:04}",
    "number": lambda n: str(1000 + n),
    "date": lambda n: f"2026-03-01 10:{n // 60:02}:{n % 60:02}",
}
PLACES = {"first": [0], "last": [-1], "middle": [20], "run": [20, 21, 22, 23, 24], "ends": [0, 1, -2, -1]}


def table(words, places, naming, width, rows=40, separator=","):
    values = np.random.default_rng(width).normal(50, 1, (rows, width)).round(2)
    cells = [[f"{value:.2f}" for value in row] for row in values]
    for place in places:
        cells[place], values[place] = (words * width)[:width], np.nan
    lines = [[f"M{j}" for j in range(width)], *cells]
    if naming:
        lines = [[NAMES[naming](n) if n else "Serial", *line] for n, line in enumerate(lines)]
    return "".join(separator.join(line) + "\n" for line in lines), values


def readings(dataset, width):
    return dataset.matrix(f"M{j}" for j in range(width))


@pytest.mark.parametrize("naming", [None, *NAMES])
@pytest.mark.parametrize("places", PLACES)
def test_words_for_readings(naming, places):
    for words in (["n.c."], ["no contact"], ["NC", "open"], ["kein Kontakt"], ["n/a"], ["?"], ["Err 12", "n.c."]):
        for width, separator in ((1, ","), (2, ";"), (3, ","), (6, "\t")):
            text, values = table(words, PLACES[places], naming, width, separator=separator)
            np.testing.assert_array_equal(readings(read_pasted(text), width), values, err_msg=text)


@pytest.mark.parametrize("naming", [None, *NAMES])
@pytest.mark.parametrize("places", [[20], [-1], [20, 21, 22, -2, -1], [0, 20]])
def test_an_unfamiliar_word(naming, places):
    text, values = table(["Nadel klemmt"], places, naming, 3)
    np.testing.assert_array_equal(readings(read_pasted(text), 3), values)


@pytest.mark.parametrize("naming", NAMES)
@pytest.mark.parametrize("places", PLACES)
def test_a_named_part_may_say_anything(naming, places):
    text, values = table(["jammed", "see log", "lifted"], PLACES[places], naming, 3)
    np.testing.assert_array_equal(readings(read_pasted(text), 3), values)


@pytest.mark.parametrize("naming", [None, "serial"])
@pytest.mark.parametrize("word", ["n.c.", "jammed"])
def test_in_a_long_file_whole_and_in_chunks(written, small_blocks, naming, word):
    text, values = table([word], [0, 7, 300, 301, 302, 303, *range(500, 900), -2, -1], naming, 3, rows=1200)
    path = written(text)
    np.testing.assert_array_equal(readings(read(path), 3), values)
    np.testing.assert_array_equal(np.vstack([readings(chunk, 3) for chunk in read_chunks(path, rows=250)]), values)


def test_most_rows_may_have_failed():
    text, values = table(["n.c."], [0, 2, 3, 4], None, 2, rows=6)
    np.testing.assert_array_equal(readings(read_pasted(text), 2), values)


def test_one_word_for_all_the_readings():
    dataset = read_pasted("Serial,U,I\nS1,no contact\nS2,1.5,2\nS3,jammed\nS4,2.5,3\nS5,3.5,4\nS6,no contact\n")
    assert dataset.column("Serial").text() == [f"S{n}" for n in range(1, 7)]
    assert dataset.column("U").text() == ["", "1.5", "", "2.5", "3.5", ""]


def test_a_repeated_header_of_like_names_is_no_row():
    block = "Ch1,Ch2\nLevel,Level\n" + "1.5,2.5\n3.5,4.5\n5.5,6.5\n"
    assert read_pasted(block * 2).rows == 6


def test_empty_lines_are_named_where_no_serial_names_the_rows():
    lines = ["U,I", ",", "1.5,2", "", "2.5,3", ",", "3.5,4", ",", ""]
    assert "Skipped 4 lines with no value at all (lines 2, 4, 6 and 8)." in read_pasted("\n".join(lines) + "\n").notes
    named = "Serial,U\nS1,1.5\n,\nS2,2.5\nS3,3.5\n"
    folded = 'U,Remark\n1.5,"two\nlines"\n2.5,b\n3.5,c\n'
    for text in (named, folded, "U,I\n\n" + "1.5,2\n\n2.5,3\n\n" * 9):
        assert not any("Skipped" in note for note in read_pasted(text).notes)
