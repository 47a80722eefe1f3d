import json

import h5py
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu
from shiboken6 import isValid

from tests.driving import settle
from tests.shell import words_of
from workbench.analysis.origin import Origin
from workbench.cli import main
from workbench.data.dataset import Role
from workbench.data.options import GUESS, ReadOptions
from workbench.state.views import importing
from workbench.ui.dialogs.importing import ImportDialog, tree


@pytest.fixture
def opened():
    return []


@pytest.fixture
def preview(show, opened):
    def preview(*paths, **fields):
        origin = Origin(paths=tuple(map(str, paths)), **fields)
        return show(ImportDialog, origin, lambda *result: opened.append(result))

    return preview


def enter(hub, widget):
    QTest.keyClick(widget, Qt.Key.Key_Return)
    settle(hub)


def type_in(hub, dialog, name, text):
    field = dialog.guesses.editors[name]
    field.selectAll()
    QTest.keyClick(field, Qt.Key.Key_Delete)
    QTest.keyClicks(field, text)
    enter(hub, field)


def pick(hub, widget, text):
    [menu] = [menu for menu in widget.findChildren(QMenu) if menu.isVisible()]
    next(action for action in menu.actions() if text in action.text().replace("&", "")).trigger()
    menu.close()
    settle(hub)


def click(hub, view, item, modifier=Qt.KeyboardModifier.NoModifier):
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, modifier, view.visualItemRect(item).center())
    settle(hub)


def headings(dialog):
    return [
        dialog.table.model().headerData(j, Qt.Orientation.Horizontal) for j in range(dialog.table.model().columnCount())
    ]


def cells(view, column):
    return [view.model().index(i, column).data() for i in range(view.model().rowCount())]


def test_a_wrong_guess_is_corrected_and_only_that_is_kept(hub, preview, opened, tmp_path, capsys):
    path = tmp_path / "counts.csv"
    path.write_text("n;Result\n" + "".join(f"{i},{100 + 7 * i};{'AB'[i % 2]}\n" for i in range(1, 30)))
    dialog = preview(path)
    assert cells(dialog.table, 0)[0] == "1.107" and dialog.reading.dataset.doubts[0] in dialog.notes.toPlainText()
    assert dialog.guesses.editors["separator"].placeholderText() == "guess: semicolon"
    QTest.keyClick(dialog.guesses.editors["decimal"], Qt.Key.Key_Down)
    pick(hub, dialog, "point")
    type_in(hub, dialog, "last_line", "11")
    assert cells(dialog.table, 0) == [str(1000 * i + 100 + 7 * i) for i in range(1, 11)] and not opened
    dialog.copy.click()
    assert main(["inspect", str(path), "--json", *words_of(QApplication.clipboard().text())]) == 0
    assert json.loads(capsys.readouterr().out)["columns"][0]["max"] == 10170
    enter(hub, dialog)
    [(origin, dataset)] = opened
    assert origin.options == ReadOptions(decimal=".", last_line=11) and dataset.columns[0].values[0] == 1107


def test_a_right_click_sets_the_lines_of_pasted_text(hub, preview):
    dialog = preview(pasted="left\tright\na\tb\n" + "".join(f"{i}.5\t{i * i}.25\n" for i in range(9)))
    for line, text in ((1, "has the names"), (2, "has the units"), (5, "data start"), (8, "data end")):
        place = dialog.lines.visualRect(dialog.lines.model().index(line - 1, 2)).center()
        QTest.mouseClick(dialog.lines.viewport(), Qt.MouseButton.RightButton, pos=place)
        dialog.lines.customContextMenuRequested.emit(place)
        pick(hub, dialog.lines, text)
    assert cells(dialog.lines, 1) == ["names", "units", "", "", *["data"] * 4, "", "", ""]
    assert headings(dialog) == ["left", "right"] and cells(dialog.table, 0) == ["2.5", "3.5", "4.5", "5.5"]
    dialog.reset.click()
    settle(hub)
    assert dialog.origin.options == GUESS and len(cells(dialog.table, 0)) == 9


def test_a_failure_keeps_the_lines_and_can_be_mended(hub, preview, opened):
    dialog = preview(pasted="x,y\n1.5,2\n2.5,4\n3.5,7\n", options=ReadOptions(separator="semicolon"))
    assert dialog.reading.failure in dialog.notes.toPlainText() and cells(dialog.lines, 2)[1] == "1.5,2"
    enter(hub, dialog)
    assert not opened and not dialog.ok.isEnabled()
    type_in(hub, dialog, "first_line", "two")
    assert "“two” is not a line number" in dialog.fault.text()
    type_in(hub, dialog, "separator", "")
    enter(hub, dialog)
    assert opened[0][1].names == ("x", "y")


def test_choosing_a_table_and_enter_is_all_it_takes(hub, preview, opened, shared):
    dialog = preview(shared / "lab-files" / "iris-xy.h5")
    assert "Choose one" in dialog.notes.toPlainText() and dialog.focusWidget() is dialog.tables
    QTest.keyClick(dialog.tables, Qt.Key.Key_Down)
    enter(hub, dialog.tables)
    [(origin, dataset)] = opened
    assert origin.options == ReadOptions(table="test") and dataset.rows == 30 and not isValid(dialog)


def test_another_encoding_may_rename_the_chosen_table(hub, preview, tmp_path):
    rows = "".join(f"{i}.5,{i * i}.25\n" for i in range(40))
    (path := tmp_path / "two.csv").write_text(f"Нагрев\nu,v\n{rows}\nОхлаждение\np,q\n{rows}", encoding="cp1251")
    dialog = preview(path, options=ReadOptions(encoding="cp1252"))
    assert dialog.origin.options.table == "Нагрев".encode("cp1251").decode("cp1252")
    type_in(hub, dialog, "encoding", "cp1251")
    assert dialog.origin.options == ReadOptions(table="Нагрев", encoding="cp1251") and headings(dialog) == ["u", "v"]


def test_every_lab_file_shows(hub, preview, shared):
    for file in json.loads((shared / "lab-files" / "manifest.json").read_bytes())["files"]:
        dialog = preview(shared / "lab-files" / file["name"])
        extents = [dialog.extent.text()]
        for row in range(1, dialog.tables.count() if file["message"] else 0):
            if not extents[-1].startswith(f"{file['expected']['rows']:,} rows"):
                dialog.tables.setCurrentRow(row)
                settle(hub)
                extents.append(dialog.extent.text())
        assert extents[-1].startswith(f"{file['expected']['rows']:,} rows"), (file["name"], extents)
        assert cells(dialog.table, 0) and dialog.ok.isEnabled(), file["name"]
        if file["format"] == "text":
            first = cells(dialog.lines, 1).index("data")
            assert first == file["layout"]["first_data_line"], file["name"]
            assert dialog.lines.viewport().rect().contains(0, dialog.lines.rowViewportPosition(first)), file["name"]
        else:
            assert dialog.tree.isVisible() and dialog.tree.topLevelItemCount(), file["name"]
        dialog.close()


def test_the_tree_is_lazy_explains_broken_links_and_joins_nodes(hub, preview, opened, tmp_path):
    with h5py.File(path := tmp_path / "run.h5", "w") as file:
        file["run/u"], file["run/i"], file["run/t"] = np.random.default_rng(0).normal(size=(3, 20))
        file["run/u"].attrs["units"] = "mV"
        file["words"], file["gone"] = ["<b>a</b>", "b"], h5py.SoftLink("/nowhere")
    dialog = preview(path)
    view = dialog.tree
    assert "nowhere" in view.item("/gone").child(0).text(0) and view.item("/run/u") is None
    click(hub, view, view.item("/words"))
    assert cells(dialog.table, 0) == ["<b>a</b>", "b"] and not dialog.ok.isEnabled()
    view.item("/run").setExpanded(True)
    settle(hub)
    assert [view.item("/run/u").text(column) for column in range(3)] == ["u", "20", "float64 [mV]"]
    click(hub, view, view.item("/run/u"))
    click(hub, view, view.item("/run/i"), Qt.KeyboardModifier.ControlModifier)
    enter(hub, view)
    assert opened[0][0].options == ReadOptions(table="/run/u+/run/i") and opened[0][1].names == ("u", "i")


def test_a_crowded_group_is_listed_a_page_at_a_time(hub, preview, tmp_path, monkeypatch):
    monkeypatch.setattr(tree, "PAGE", 3)
    with h5py.File(path := tmp_path / "many.h5", "w") as file:
        for name in "abcde":
            file[name] = np.arange(9.0)
    view = preview(path).tree
    assert view.item("/d") is None
    click(hub, view, view.topLevelItem(3))
    assert view.item("/e").text(0) == "e"


def test_several_files_join_as_chosen(hub, preview, opened, tmp_path):
    for shift, name in enumerate(("PASS", "FAIL")):
        (tmp_path / f"{name}.csv").write_text("u,v\n" + "".join(f"{i % 7}.{i},{shift}.{i}\n" for i in range(30)))
    dialog = preview(tmp_path / "PASS.csv", tmp_path / "FAIL.csv")
    assert headings(dialog) == ["file", "u", "v", "class"] and dialog.combine.isVisible()
    dialog.combine.choose("stack")
    enter(hub, dialog)
    [(origin, dataset)] = opened
    assert origin.combine == "stack" and dataset.rows == 60 and not dataset.having(Role.label)


def test_a_large_file_is_read_whole_only_on_ok_and_that_can_be_cancelled(hub, preview, opened, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "READ_WHOLE", 1000)
    (path := tmp_path / "long.csv").write_text("u,v\n" + "".join(f"{i % 89}.5,{i % 97}.25\n" for i in range(5000)))
    dialog = preview(path)
    assert dialog.reading.dataset.rows == importing.FIRST_ROWS and dialog.extent.text().startswith("From the first")
    dialog.ok.click()
    dialog.cancel.click()
    settle(hub)
    assert dialog.isVisible() and not opened
    enter(hub, dialog)
    assert opened[0][1].rows == 5000 and opened[0][1].sources[0].sha256


def test_a_file_that_vanishes_after_its_preview_is_reported(hub, preview, opened, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "READ_WHOLE", 0)
    (path := tmp_path / "brief.csv").write_text("u,v\n1.5,2\n2.5,4\n")
    dialog = preview(path)
    path.unlink()
    enter(hub, dialog)
    assert "Cannot read" in dialog.notes.toPlainText() and not opened


def test_closing_drops_the_work(hub, show, opened):
    dialog = show(ImportDialog, Origin(pasted="u\n1\n2\n"), opened.append, wait=False)
    assert not hub.session.jobs.idle
    QTest.keyClick(dialog, Qt.Key.Key_Escape)
    assert hub.session.jobs.idle


def test_hostile_names_stay_text(show, hostile):
    path, names, classes = hostile
    dialog = show(ImportDialog, Origin(paths=(str(path),)), print, "<b>why</b> & how")
    assert headings(dialog) == [*names, "two lines", "Result"] and cells(dialog.table, 5)[:2] == classes
    assert "<b>why</b> & how" in dialog.notes.toPlainText()
    hint = dialog.table.model().headerData(1, Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole)
    assert "&lt;script&gt;" in hint and "<script>" not in hint


def test_each_field_takes_its_own_kind_of_entry(hub, preview, tmp_path):
    path = tmp_path / "log.csv"
    rows = (f"SN{n};{test};{n + len(test) / 10};V" for n in range(30) for test in ("Out", "Ripple", "Noise"))
    path.write_text("\n".join(["Serial;Test, short;Value;Unit", *rows]))
    dialog = preview(path, options=ReadOptions(pivot=True))
    type_in(hub, dialog, "unit_column", "(none)")
    assert dialog.origin.options.unit_column == ""
    QTest.keyClick(field := dialog.guesses.editors["test_columns"], Qt.Key.Key_Down)
    pick(hub, field, "short")
    assert dialog.origin.options.test_columns == ("Test, short",) and dialog.reading.dataset.rows == 30
    type_in(hub, dialog, "rate", "12 kHz")
    assert dialog.origin.options.rate == 12_000 and dialog.guesses.editors["rate"].text() == "12000"
    type_in(hub, dialog, "window", "0")
    assert dialog.fault.text() == "Window must be a whole number above 0."
