"""Writes workbooks.zip, one table in each of Excel's binary formats, with libraries that the tests then do not need.

pip install xlwt pyxlsbwriter && python make_workbooks.py
"""

import datetime
import shutil
import tempfile
from pathlib import Path

import xlwt
from pyxlsbwriter import XlsbWriter

TABLE = [
    ["Serial", "Date", "U [µV]", "OK"],
    ["007", datetime.datetime(2026, 3, 1, 12), 1.234, True],
    ["008", datetime.datetime(2026, 3, 2, 6), -2.5e-7, False],
    ["009", datetime.datetime(2026, 3, 3, 18), 3, True],
]


def write_xls(path):
    book, dated = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm")
    sheet = book.add_sheet("Data")
    for line, row in enumerate(TABLE):
        for place, cell in enumerate(row):
            sheet.write(line, place, cell, dated if isinstance(cell, datetime.datetime) else xlwt.Style.default_style)
    book.save(path)


def write_xlsb(path):
    with XlsbWriter(str(path)) as book:
        book.add_sheet("Data")
        book.write_sheet(TABLE)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_xls(Path(folder, "book.xls"))
        write_xlsb(Path(folder, "book.xlsb"))
        shutil.make_archive(Path(__file__).with_name("workbooks"), "zip", folder)
