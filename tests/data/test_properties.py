"""Random tables in random layouts read back exactly, and damaged copies fail only in plain words."""

import csv
import gzip
import io
import random
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from algorithms.base.errors import InputError
from workbench.data.columns import number_column, text_column
from workbench.data.dataset import Dataset
from workbench.data.reading import read, read_chunks
from workbench.data.writing import save

NAMES = ["Gain", "f_res", "Länge", "peak height", "R2", "Δp", "offset, raw", "Q", "ratio"]
UNITS = ["V", "mA", "°C", "Hz", "m/s", "%", "kOhm"]
TITLES = ["Test report 7", "Operator{s}Miller", "Rate{s}1000{s}Hz", "Date{s}2026-03-01", "# made by logger 2.1", ""]
FOOTERS = ["", "End of data", "# closed", "{s}{s}", "*** 12 parts tested ***"]

layouts = st.fixed_dictionaries(
    {
        "marks": st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|.", "|,", " .", " ,", ",,"]),
        "names": st.sampled_from(["none", "plain", "units row", "[units]", "(units)"]),
        "titles": st.lists(st.sampled_from(TITLES), max_size=4),
        "footer": st.lists(st.sampled_from(FOOTERS), max_size=2),
        "ending": st.sampled_from(["\n", "\r\n", "\r"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
        "gap": st.sampled_from(["", "NaN", "n/a", "?", "#N/A"]),
        "style": st.sampled_from(["{!r}", "{:.6e}", "{:+.4E}", "{:.5f}"]),
        "rows": st.integers(5, 40) | st.just(400),
        "width": st.integers(2, 7),
        "seed": st.integers(0, 2**32),
        **dict.fromkeys(["quoted", "trailing", "padded", "serials", "label", "empty rows", "gzip"], st.booleans()),
    }
)


def random_table(layout):
    """The names, units and values that the file should give, and its cells as text."""
    separator, decimal = layout["marks"]
    rng, width = np.random.default_rng(layout["seed"]), layout["width"]
    values = rng.normal(size=(layout["rows"], width)) * 10.0 ** rng.integers(-3, 6, width)
    values[1:-1][rng.random(values[1:-1].shape) < 0.03] = np.nan
    values[np.isnan(values).all(axis=1), 0] = 0.5
    gap = layout["gap"] or ("NaN" if separator == " " else "")
    cells = [[gap if np.isnan(value) else layout["style"].format(value) for value in row] for row in values.tolist()]
    values = np.array([[np.nan if cell == gap else float(cell) for cell in row] for row in cells])
    cells = [[cell.replace(".", decimal) for cell in row] for row in cells]
    names = [str(name).replace(" ", "_") if separator == " " else str(name) for name in rng.permutation(NAMES)[:width]]
    units = [str(unit) for unit in rng.choice(UNITS, width)] if "units" in layout["names"] else [""] * width
    return names, units, values, cells


def rendered(layout, names, units, cells):
    separator = layout["marks"][0]
    brackets = {"[units]": "{} [{}]", "(units)": "{} ({})"}.get(layout["names"], "{}")
    head = [[brackets.format(name, unit) for name, unit in zip(names, units, strict=True)]]
    head = [] if layout["names"] == "none" else head + [list(units)] * (layout["names"] == "units row")
    rows = head + cells
    if layout["serials"]:
        firsts = ["Serial", "-"][: len(head)] + [f"{number:04}" for number in range(len(cells))]
        rows = [[first, *row] for first, row in zip(firsts, rows, strict=True)]
    if layout["label"]:
        lasts = ["Result", "-"][: len(head)] + ["FAIL" if number % 3 else "PASS" for number in range(len(cells))]
        rows = [[*row, last] for last, row in zip(lasts, rows, strict=True)]
    lines = [line_of(row, layout) for row in rows]
    if layout["empty rows"]:
        lines.insert(len(head) + 2, "")
    # Over a table without names, only an empty line tells a title from a header.
    titles = [*layout["titles"], ""] if head else [title for title in layout["titles"] if title == ""]
    around = [[line.format(s=separator) for line in part] for part in (titles, layout["footer"])]
    content = layout["ending"].join([*around[0], *lines, *around[1]]).encode(layout["encoding"])
    return gzip.compress(content) if layout["gzip"] else content


def line_of(row, layout):
    separator = layout["marks"][0]
    if separator == " ":
        return "".join(f"  {cell:>24}" for cell in row) if layout["padded"] else " ".join(row)
    line = io.StringIO()
    quoting = csv.QUOTE_ALL if layout["quoted"] else csv.QUOTE_MINIMAL
    padding = " " if layout["padded"] else ""
    csv.writer(line, delimiter=separator, quoting=quoting, lineterminator="").writerow(padding + cell for cell in row)
    return line.getvalue() + separator * layout["trailing"]


@settings(max_examples=100)
@given(layouts)
def test_random_tables_in_random_layouts_read_back_exactly(written, small_blocks, layout):
    names, units, values, cells = random_table(layout)
    path = written(rendered(layout, names, units, cells))
    dataset = read(path)
    measured = dataset.columns[layout["serials"] : len(dataset.columns) - layout["label"]]
    matrix = dataset.matrix(column.name for column in measured)
    np.testing.assert_array_equal(matrix, values)
    assert not dataset.doubts
    if layout["names"] != "none":
        assert [(column.name, column.unit) for column in measured] == list(zip(names, units, strict=True))
    if layout["serials"]:
        assert dataset.columns[0].text([0, 4]) == ["0000", "0004"]
    if layout["label"]:
        assert dataset.columns[-1].text([0, 1]) == ["PASS", "FAIL"]
    chunks = [chunk.matrix(column.name for column in measured) for chunk in read_chunks(path, rows=150)]
    np.testing.assert_array_equal(np.concatenate(chunks), values)


def garbled(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 3, 30])):
        place = rng.randrange(len(content) + 1)
        junk = rng.choice([rng.randbytes(rng.choice([1, 1, 40])), *(bytes([byte]) for byte in b'",;\t\n\r\0#. '), b""])
        content[place : place + rng.choice([0, 1, 1, 50])] = junk
    return bytes(content[: rng.randrange(len(content) + 1)] if rng.random() < 0.4 else content)


def read_or_refused(path):
    """The data set, or None. What is read is a whole table, and no larger than the file."""
    with suppress(InputError):
        assert len({chunk.names for chunk in read_chunks(path, rows=100)}) == 1
    try:
        dataset = read(path)
    except InputError as error:
        assert path.name in str(error)
        return None
    assert 0 < dataset.rows < path.stat().st_size
    assert {len(column.text()) for column in dataset.columns} == {dataset.rows}
    assert len(set(dataset.names)) == len(dataset.columns)
    return dataset


def numbers_in(dataset):
    values = np.concatenate([[], *(column.values for column in dataset.columns if column.numeric)])
    return values[~np.isnan(values)]


def check_many_are_read_with_their_own_numbers(pairs):
    """Each pair is a sound file's data set and its garbled copy's. A damaged cell can still be a number."""
    numbers = [(numbers_in(sound), numbers_in(copy)) for sound, copy in pairs if copy]
    true = [np.isin(found, own) for own, found in numbers if len(found) > len(own) / 2]
    assert len(true) > len(pairs) / 3
    assert np.concatenate(true).mean() > 0.95


def test_garbled_tables_are_read_or_refused(capped, written, small_blocks):
    pairs = []

    @settings(max_examples=60)
    @given(layouts)
    def garble(layout):
        names, units, _, cells = random_table(layout)
        content, rng = rendered(layout | {"gzip": False}, names, units, cells), random.Random(layout["seed"])
        pairs.append((read(written(content)), read_or_refused(written(garbled(content, rng)))))
        if layout["gzip"]:
            read_or_refused(written(garbled(gzip.compress(content, mtime=0), rng)))

    garble()
    check_many_are_read_with_their_own_numbers(pairs)


def test_garbled_lab_files_are_read_or_refused(capped, shared, written):
    rng, pairs = random.Random(1), []
    for path in sorted((shared / "lab-files").iterdir()):
        if path.suffix in (".csv", ".txt", ".data", ".dta", ".mpt", ".lvm", ".jaz", ".xdi"):
            content = path.read_bytes()[:40_000]
            copies = [read_or_refused(written(garbled(content, rng))) for _ in range(2)]
            if sound := read_or_refused(written(content)):
                pairs += [(sound, copy) for copy in copies]
    check_many_are_read_with_their_own_numbers(pairs)


words = st.text(st.sampled_from("abXÜб ,;\"'=+-@#\n\t"), min_size=1, max_size=6).map(lambda text: f"{text}z".strip())


@pytest.mark.parametrize("suffix", [".csv", ".h5"])
@given(st.lists(st.tuples(words, st.floats(-1e30, 1e30), st.floats(0, 1) | st.just(np.nan)), min_size=3, max_size=12))
def test_saved_data_reads_back_identically(tmp_path, suffix, rows):
    remarks, wide, gappy = zip(*rows, strict=True)
    columns = (
        number_column("Serial", np.arange(len(rows)) + 1234567890123456789),
        number_column("U", np.array(wide) + 0.5, "µV"),
        number_column("share", [0.5, *gappy[1:]], "%"),
        text_column("remark", remarks),
    )
    save(Dataset("made", columns), tmp_path / f"saved{suffix}")
    back = read(tmp_path / f"saved{suffix}")
    assert [(column.heading, column.text()) for column in back.columns] == [
        (column.heading, column.text()) for column in columns
    ]
