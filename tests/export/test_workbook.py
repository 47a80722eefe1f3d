"""The workbook, recalculated by LibreOffice."""

import io
import re
import subprocess
import zipfile

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

import algorithms
from algorithms import InputError, Reason
from tests.export.rules import ROWS, queries, rule_named
from tests.export.runners import (
    assert_agree,
    by_product,
    needed,
    rules_without_stored_rows,
    with_a_missing_code,
    with_overloads,
)
from tests.export.test_code import HOSTILE, renamed
from workbench.export.codegen.workbook import Workbook, is_untouched
from workbench.export.rulefile import stored
from workbench.export.targets import TARGETS, generate

SPELLINGS = {
    np.inf: ["OVER", ">1000", " ol ", 9.9e37],
    -np.inf: ["<0.05", "-OVER", -9.9e37],
    "gap": [None, "n/a", 9.91e37],
}


class Pasted(Workbook):
    """With readings pasted in, and gaps and overloads spelt in several ways."""

    def __init__(self, kept, rows):
        super().__init__(TARGETS["xlsx"].prepare(kept), "stand")
        self.pasted, self.rows = rows, len(rows) + 1

    def _write_readings(self, sheet):
        super()._write_readings(sheet)
        for (i, j), value in np.ndenumerate(self.pasted):
            ways = SPELLINGS.get("gap" if np.isnan(value) else value, [value])
            if categories := self.program.inputs[j].categories:
                name = dict(enumerate(categories)).get(value, "*")
                ways = [None] if np.isnan(value) else [name, f" {name.swapcase()}"]
            cell = ways[(i + j) % len(ways)]
            (sheet.write_string if isinstance(cell, str) else sheet.write)(i + 1, j, cell)


def recalculated(books, folder):
    """The cells of each workbook, by sheet, after one run of LibreOffice."""
    paths = [folder / f"{i}.xlsx" for i in range(len(books))]
    for path, book in zip(paths, books, strict=True):
        path.write_bytes(book if isinstance(book, bytes) else book.files()["stand.xlsx"])
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [needed("soffice"), profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out", *paths]
    subprocess.run(command, check=True, capture_output=True)
    for path in paths:
        book = CalamineWorkbook.from_path(folder / "out" / path.name)
        assert not is_untouched(folder / "out" / path.name), "a workbook that was saved again may hold readings"
        yield {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }


def failed_checks(book):
    return next(row[1] for row in book["Rule"] if row[0] == "Failed check rows")


def results_in(book, rule, count):
    classes, first = getattr(rule, "classes", ()), len(rule.inputs) + len(rule.optional_inputs)
    rows = [row[first : first + 2 + len(classes)] for row in book["Readings"][1 : count + 1]]
    choices = [-1 if not classes or row[0] == "" else classes.index(row[0]) for row in rows]
    numbers = [[np.nan if cell == "" else cell for cell in (row[2:] if classes else row[:1])] for row in rows]
    return choices, [row[1] for row in rows], np.array(numbers, float)


def with_a_cell_changed(content, pattern, new):
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(changed, "w") as archive:
        for name in old.namelist():
            archive.writestr(
                name, re.sub(pattern, new, old.read(name)) if name.endswith("sheet3.xml") else old.read(name)
            )
    return changed.getvalue()


def test_the_formulas_agree_with_the_product(tmp_path):
    """One test, since LibreOffice is slow to start."""
    rules = rules_without_stored_rows()
    if not ROWS:  # of the rules that have the same steps and functions, one will do
        previews = {name: Pasted(kept, []).preview() for name, kept in rules.items()}
        shapes = {frozenset(re.findall("[A-Za-z_]{4,}|[A-Z]+(?=\\()", text)): name for name, text in previews.items()}
        rules = {name: rules[name] for name in [*shapes.values(), "two limits"]}
    rows = {name: queries(kept.rule, ROWS or 50) for name, kept in rules.items()}
    hostile = [Pasted(renamed("reject and fallback", names), np.empty((0, 3))) for names in HOSTILE[:4]]
    sound = Pasted(rules["two limits"], np.empty((0, 1))).files()["stand.xlsx"]
    broken = with_a_cell_changed(sound, rb"<v>2\d{9}\.", b"<v>1.")
    books = recalculated([broken, *hostile, *(Pasted(kept, rows[name]) for name, kept in rules.items())], tmp_path)

    assert failed_checks(next(books)) > 0
    for names, book in zip(HOSTILE[:4], books, strict=False):
        assert failed_checks(book) == 0
        assert book["Readings"][0][0].startswith(names[0][:9])
        assert {names[0], names[2]} <= {cell for row in book["Constants"] for cell in row}
    for (name, kept), book in zip(rules.items(), books, strict=True):
        count, first = len(rows[name]), len(kept.rule.inputs) + len(kept.rule.optional_inputs)
        assert failed_checks(book) == 0, name
        assert_agree(results_in(book, kept.rule, count), by_product(kept.rule, with_overloads(rows[name])))
        assert book["Readings"][count + 1][first : first + 2] == ["", Reason.MISSING.text], (
            "an unused row has no result"
        )


def test_a_missing_code_is_a_gap(tmp_path):
    kept, rows, expected = with_a_missing_code()
    (book,) = recalculated([Pasted(kept, rows)], tmp_path)
    assert_agree(results_in(book, kept.rule, len(rows)), expected)


def test_it_has_no_macro_and_no_name_in_a_formula():
    book = Pasted(renamed("reject and fallback", ["=HYPERLINK(1)", "@SUM(A1)", "+cmd|x"]), np.empty((0, 3)))
    with zipfile.ZipFile(io.BytesIO(book.files()["stand.xlsx"])) as archive:
        assert not [name for name in archive.namelist() if name.endswith(".bin")]
        formulas = re.findall("<f>(.*?)</f>", "".join(archive.read(name).decode() for name in archive.namelist()))
    assert len(formulas) > 100 and max(map(len, formulas)) < 8192
    assert not re.search(r"HYPERLINK|SUM|cmd|\^", "".join(formulas))


def test_a_rule_too_large_for_a_sheet_is_refused():
    X = np.random.default_rng(0).normal(size=(900, 150))
    with pytest.raises(InputError, match=r"Excel cannot hold this rule: .*operations.*rules=linear"):
        generate(stored(algorithms.fit("qda", X, np.arange(900) % 3)), "xlsx", "stand")


def test_one_rule_always_gives_the_same_bytes():
    first, second = (Pasted(stored(rule_named("lda")), np.empty((0, 3))).files() for _ in range(2))
    assert first == second
