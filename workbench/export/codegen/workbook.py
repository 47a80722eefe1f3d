"""An Excel workbook of live formulas: a sheet for readings, one for the rule and its check rows, one for constants."""

import datetime
import io
import math
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from algorithms.expressions.features import Input
from algorithms.rules.base import OVERLOAD
from workbench.export.codegen import literals
from workbench.export.codegen.cells import CONSTANTS, RowFormulas
from workbench.export.codegen.emitter import BEYOND, GAP
from workbench.export.codegen.literals import MARK, heading
from workbench.export.codegen.tree import CheckRow, Program, Type

MOST_ROWS, FEWEST_ROWS = 1000, 20  # that have formulas ready
FORMULA_BYTES = 20_000_000  # a large rule gets fewer rows, so that the workbook stays quick to open
_LAST_ROW = 1_048_576
_DATE = datetime.datetime(2000, 1, 1)  # fixed, so that one rule always gives the same bytes and any saving shows


class Workbook:
    """Lays out a program's formulas, check rows and constants on three sheets."""

    def __init__(self, program: Program, name: str) -> None:
        self.program, self.name = program, name
        self.headings = ["reason"]  # of the results
        for output in (each.variable for each in program.outputs):
            names = [f"p_{label}" for label in program.classes] if output.shape else [output.name]
            self.headings += names
        self.headings[:2] = self.headings[1::-1]
        # On the sheet of the rule, what each check row must give lies between the results and the workings.
        self.first_working = len(program.inputs) + 2 * len(self.headings) + 2
        self.cells = RowFormulas(program, self.first_working)
        first, *others = (formula for output in self.cells.results for formula in output)
        self.results = [first, self.cells.reason, *others]
        row_bytes = sum(len(formula) + 30 for _, formula in self.cells.workings)
        self.rows = min(max(FORMULA_BYTES // row_bytes, FEWEST_ROWS), MOST_ROWS)

    def files(self) -> dict[str, str | bytes]:
        content = io.BytesIO()
        with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
            book.set_properties({"comments": MARK, "created": _DATE})
            self._styles = {
                "reading": book.add_format({"bold": True, "bg_color": "#FFF2CC", "bottom": 1}),
                "optional": book.add_format({"italic": True, "bg_color": "#F2F2F2", "bottom": 1}),
                "result": book.add_format({"bold": True, "bg_color": "#DDEBF7", "bottom": 1}),
                "bold": book.add_format({"bold": True}),
                "share": book.add_format({"num_format": "0.0000"}),
                "words": book.add_format({"text_wrap": True, "valign": "top"}),
                "unused": book.add_format({"font_color": "#D9D9D9"}),
            }
            self._write_readings(book.add_worksheet("Readings"))
            self._write_rule(book.add_worksheet("Rule"))
            self._write_constants(book.add_worksheet(CONSTANTS))
        return {f"{self.name}.xlsx": content.getvalue()}

    def example(self) -> str:
        last = xl_col_to_name(len(self.program.inputs) - 1)
        steps = [
            f"On the sheet Readings, paste your readings as values into A2:{last}{self.rows + 1}, in the units of the "
            "headings. The results appear beside them.",
            "OVER, OL, >1000 or 9.9E+37 is over range, and <0.05 under it. A blank or other text is missing, "
            "as is any code that the sheet Rule names.",
            "For more rows, select the whole of the last row and fill it down. Its hidden columns hold the workings.",
            "The sheet Rule states the rule. Its count of failed check rows must be 0.",
        ]
        if self.program.optional:
            steps.insert(
                1, "The columns with grey headings are optional: a grossly abnormal reading there stops the row."
            )
        return "".join(f"{i}. {literals.wrapped(step, '   ')}\n" for i, step in enumerate(steps, 1))

    def preview(self) -> str:
        """The first row of readings, column by column."""
        columns = [(heading(each), "(your reading)") for each in self.program.inputs]
        columns += [(name, f"={formula}") for name, formula in zip(self.headings, self.results, strict=True)]
        workings = enumerate(((label, f"={formula}") for label, formula in self.cells.workings), self.first_working)
        return "".join(
            f"{xl_col_to_name(j) + '2':<6}{literals.visible(name):<22} {formula.replace('#', '2')}\n"
            for j, (name, formula) in [*enumerate(columns), *workings]
        )

    def _write_readings(self, sheet: Any) -> None:
        inputs = len(self.program.inputs)
        is_unused = f"COUNTA($A#:${xl_col_to_name(inputs - 1)}${_LAST_ROW}) = 0"
        results = self.results
        if (first := self.program.outputs[0]).variable.type is Type.INTEGER and first.otherwise >= 0:
            results = [f'IF({is_unused}, "", {results[0]})', *results[1:]]  # an unused row is no part, so has no class
        self._write_table(sheet, 0, self.rows, results)
        pale = {"type": "formula", "criteria": f"={is_unused.replace('#', '2')}", "format": self._styles["unused"]}
        sheet.conditional_format(1, inputs + 1, _LAST_ROW - 1, inputs + 1, pale)
        sheet.write_string(self.rows + 1, inputs, "No formulas from here on: fill the whole row above down.")
        sheet.freeze_panes(1, 0)

    def _write_rule(self, sheet: Any) -> None:
        program, inputs, count = self.program, len(self.program.inputs), len(self.headings)
        for row, text in enumerate(program.about):
            sheet.merge_range(row, 0, row, 6, "", self._styles["words"])
            sheet.write_string(row, 0, text, self._styles["words"])
            sheet.set_row(row, min(16 * (len(text) // 100 + 1), 400))
        top, last = len(program.about) + 3, inputs + 2 * count
        self._write_table(sheet, top, len(program.checks), self.results)
        _write_row(
            sheet,
            top,
            inputs + count,
            [*(f"expected {name}" for name in self.headings), "agrees"],
            self._styles["bold"],
        )
        for row, check in enumerate(program.checks, top + 1):
            _write_row(sheet, row, 0, list(map(_as_pasted, program.inputs, check.values)))
            _write_row(sheet, row, inputs + count, expected := self._expected(check))
            tests = []
            for j, value in enumerate(expected):
                found, wanted = xl_rowcol_to_cell(row, inputs + j), xl_rowcol_to_cell(row, inputs + count + j)
                is_number = j > 1 or not program.classes
                near = f"ABS({found} - {wanted}) <= {program.tolerance:.2G}"
                tests.append(
                    near if is_number and isinstance(value, float) and value == value else f"EXACT({found}, {wanted})"
                )
            sheet.write_formula(row, last, f"=IFERROR(AND({', '.join(tests)}), FALSE)", None, "")
        agreeing = f"{xl_rowcol_to_cell(top + 1, last)}:{xl_rowcol_to_cell(top + len(program.checks), last)}"
        sheet.write_string(top - 2, 0, "Failed check rows", self._styles["bold"])
        sheet.write_formula(top - 2, 1, f"={len(program.checks)} - COUNTIF({agreeing}, TRUE)", self._styles["bold"], "")

    def _expected(self, check: CheckRow) -> list[object]:
        classes: list[object] = [*self.program.classes, math.nan]
        first, *others = (
            classes[value] if isinstance(value, int) else value
            for output in check.outputs
            for value in (output if isinstance(output, list) else [output])
        )
        return [first, check.reason.text, *others]

    def _write_table(self, sheet: Any, top: int, rows: int, results: list[str]) -> None:
        """A row of headings, and below it rows of formulas."""
        inputs, needed, styles = len(self.program.inputs), self.program.needed, self._styles
        _write_row(sheet, top, 0, list(map(heading, needed)), styles["reading"])
        _write_row(sheet, top, len(needed), list(map(heading, self.program.inputs[len(needed) :])), styles["optional"])
        _write_row(sheet, top, inputs, self.headings, styles["result"])
        _write_row(sheet, top, self.first_working, [label for label, _ in self.cells.workings], styles["bold"])
        sheet.set_column(0, self.first_working - 1, 18)
        sheet.set_column(inputs + 1, inputs + 1, 24)
        last = self.first_working + len(self.cells.workings) - 1
        sheet.set_column(self.first_working, last, 12, None, {"hidden": True, "level": 1})
        formulas = [*enumerate(results, inputs), *enumerate((f for _, f in self.cells.workings), self.first_working)]
        shares = {inputs + j for j, name in enumerate(self.headings) if j > 1 and self.program.classes}
        for row in range(top + 1, top + 1 + rows):
            for column, formula in formulas:
                # With no stored result, every spreadsheet program works the formula out on opening.
                style = styles["share"] if column in shares else None
                sheet.write_formula(row, column, "=" + formula.replace("#", str(row + 1)), style, "")

    def _write_constants(self, sheet: Any) -> None:
        sheet.set_column(0, 255, 16)
        for table, top in self.cells.places.items():
            sheet.write_string(top - 1, 0, table.name, self._styles["bold"])
            sheet.write_string(top - 1, 1, table.comment)
            for row, values in enumerate(np.array(table.values, object).reshape(-1, table.shape[-1]), top):
                _write_row(
                    sheet, row, 0, [literals.finite(v, BEYOND, GAP) if isinstance(v, float) else v for v in values]
                )


def _as_pasted(read: Input, value: float) -> object:
    if math.isnan(value):
        return value
    return literals.category_text(read, value) if read.categories else max(-OVERLOAD, min(value, OVERLOAD))


def is_untouched(path: Path) -> bool:
    """Whether the file is an exported workbook that nobody has saved since, so that it holds no one's readings."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("docProps/core.xml") as part:
            properties = part.read(2**16).decode(errors="replace")
            is_dated = archive.infolist()[0].date_time[0] > 1980  # XlsxWriter leaves the parts undated
    except (zipfile.BadZipFile, KeyError, RuntimeError, zlib.error, EOFError):
        return False
    return not is_dated and MARK in properties and f"{_DATE.isoformat()}Z</dcterms:modified>" in properties


def _write_row(sheet: Any, row: int, first: int, values: Sequence[object], style: object = None) -> None:
    """Text is written as text, so that it never becomes a formula, a link or a number. NaN leaves a blank."""
    for column, value in enumerate(values, first):
        if isinstance(value, str):
            sheet.write_string(row, column, value, style)
        elif value == value:
            sheet.write(row, column, value if isinstance(value, bool | float) else int(value), style)  # type: ignore[call-overload]
