import io
import random
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from algorithms.base.errors import InputError
from workbench.data.options import Ambiguous, ReadOptions
from workbench.data.reading import raw_lines, read

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
TABLE = [
    ["Report"],
    [],
    ["", "Batch", "U\n(mV)", "Text", "Result"],
    ["", "A", 1.234, "1,5", "PASS"],
    ["", "", 2.345, "2,25", "FAIL"],
    ["", "B", "#DIV/0!", "3,5", "PASS"],
    ["", "", 4.567, "0,75", "FAIL"],
]


def archive(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as packed:
        for name, text in files.items():
            packed.writestr(name, text)
    return content.getvalue()


def xlsx_cell(place, cell):
    if not isinstance(cell, str):
        return f'<c r="{place}"><v>{cell}</v></c>'
    if cell.startswith("#"):
        return f'<c r="{place}" t="e"><v>{cell}</v></c>'
    return f'<c r="{place}" t="inlineStr"><is><t>{cell}</t></is></c>' if cell else ""


def xlsx(sheets, merged=(), extra="", hidden=()):
    files, listed, links = {}, "", ""
    merges = "".join(f'<mergeCell ref="{cells}"/>' for cells in merged)
    for number, (name, rows) in enumerate(sheets.items(), 1):
        body = "".join(
            f'<row r="{line}" hidden="{int(line in hidden)}">'
            f"{''.join(xlsx_cell(f'{chr(65 + j)}{line}', cell) for j, cell in enumerate(row))}</row>"
            for line, row in enumerate(rows, 1)
        )
        sheet = f"<worksheet><sheetData>{body}{extra}</sheetData><mergeCells>{merges}</mergeCells></worksheet>"
        files[f"xl/worksheets/sheet{number}.xml"] = sheet
        state = "hidden" if name == "Hidden" else "visible"
        listed += f'<sheet name="{name}" sheetId="{number}" state="{state}" r:id="r{number}"/>'
        links += f'<Relationship Id="r{number}" Type="{OFFICE}/worksheet" Target="worksheets/sheet{number}.xml"/>'
    root = f'<Relationship Id="r" Type="{OFFICE}/officeDocument" Target="xl/workbook.xml"/>'
    files["_rels/.rels"] = f"<Relationships>{root}</Relationships>"
    files["xl/workbook.xml"] = f'<workbook xmlns:r="{OFFICE}"><sheets>{listed}</sheets></workbook>'
    files["xl/_rels/workbook.xml.rels"] = f"<Relationships>{links}</Relationships>"
    return archive(files)


def ods(rows, hidden=()):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    marks = (' table:visibility="filter"' * (line in hidden) for line in range(1, len(rows) + 1))
    body = "".join(f"<table:table-row{next(marks)}>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    return archive(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<office:document-content {spaces}><table:table table:name="Data">{body}</table:table>'
            "</office:document-content>",
        }
    )


@pytest.mark.parametrize("book", [lambda rows, hidden: xlsx({"Data": rows}, hidden=hidden), ods], ids=["xlsx", "ods"])
def test_hidden_rows_are_left_out_until_the_user_chooses(written, book):
    rows = [["Report"], [""], ["U [V]", "I [A]"], *([n + 0.5, n / 4] for n in range(8))]
    path = written(book(rows, (1, 4, 7, 11)), "book.dat")
    dataset = read(path)
    assert dataset.column("U").values.tolist() == [1.5, 2.5, 4.5, 5.5, 6.5]
    assert "3 hidden rows (lines 4, 7 and 11)" in dataset.doubts[0]
    for wanted, count in ((True, 8), (False, 5)):
        chosen = read(path, ReadOptions(hidden_rows=wanted))
        assert (chosen.rows, chosen.doubts) == (count, ()) and "3 hidden rows" in chosen.notes[0]


def test_a_sheet_with_a_title_merged_cells_and_an_error(written):
    path = written(xlsx({"Notes": [["See Data"]], "Data": TABLE, "Hidden": TABLE}, ["B4:B5", "B6:B7"]), "book.dat")
    dataset = read(path)
    assert [column.heading for column in dataset.columns] == ["Batch", "U [mV]", "Text", "Result"]
    assert dataset.column("Batch").text() == list("AABB")
    np.testing.assert_array_equal(
        dataset.matrix(["U", "Text"]).T, [[1.234, 2.345, np.nan, 4.567], [1.5, 2.25, 3.5, 0.75]]
    )
    assert any("line 6: “#DIV/0!”" in note for note in dataset.notes)
    assert (dataset.tables, dataset.doubts) == (("Data", "Hidden"), ())
    assert raw_lines(path, dataset.read_as)[dataset.read_as.header_line - 1].startswith("\tBatch\t")


def test_lines_are_the_sheets_row_numbers_and_sheets_are_offered(written):
    path = written(xlsx({"May": TABLE, "June": [[], [], *TABLE[1:]]}), "book.xlsx")
    with pytest.raises(Ambiguous) as raised:
        read(path)
    assert raised.value.tables == ("May", "June")
    assert read(path, ReadOptions(table="June")).read_as.header_line == 4


def test_ods(written):
    dataset = read(written(ods([["U", "class"], [1.5, "a"], [2.125, "b"], [3, "a"]]), "book.ods"))
    assert dataset.column("U").text() == ["1.5", "2.125", "3"]


@pytest.mark.parametrize("name", ["book.xls", "book.xlsb"])
def test_binary_workbooks(written, name):
    with zipfile.ZipFile(Path(__file__).with_name("workbooks.zip")) as books:
        dataset = read(written(books.read(name), name))
    assert {column.heading: column.text() for column in dataset.columns} == {
        "Serial": ["007", "008", "009"],
        "Date": ["2026-03-01 12:00:00", "2026-03-02 06:00:00", "2026-03-03 18:00:00"],
        "U [µV]": ["1.234", "-2.5e-07", "3"],
        "OK": ["TRUE", "FALSE", "TRUE"],
    }


def test_a_cell_in_the_far_corner_is_refused_before_it_fills_memory(written):
    corner = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    with pytest.raises(InputError, match="limit exceeded"):
        read(written(xlsx({"Data": TABLE}, extra=corner), "book.xlsx"))


def test_damaged_workbooks_are_read_or_refused(capped, written):
    def cells(content, name):
        return {column.heading: column.text() for column in read(written(bytes(content), name)).columns}

    rng = random.Random(0)
    for content in (xlsx({"Data": TABLE}), ods(TABLE), b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + rng.randbytes(2000)):
        with pytest.raises(InputError, match="spreadsheet"):
            cells(content[: len(content) // 2], "cut.xlsx")
    for content in (xlsx({"Data": TABLE}), ods(TABLE)):
        sound = cells(content, "sound.xlsx")
        mode = content.rindex(b"PK\1\2") + 40  # where the archive keeps a member's permissions
        assert cells(content[:mode] + b"\0" + content[mode + 1 :], "harmless.xlsx") == sound
        for _ in range(2):
            garbled = bytearray(content)
            garbled[rng.randrange(len(content))] = rng.randrange(256)
            with suppress(InputError):
                assert cells(garbled, "garbled.xlsx") == sound
