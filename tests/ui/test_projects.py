import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from tests.driving import generated, settle, wait_until
from tests.projects import answer, facts, outcome_of, set_cost, shown, start_work, varied_project
from workbench import atomic
from workbench.analysis import pipeline
from workbench.analysis.provenance import stored_rule
from workbench.analysis.settings import Settings
from workbench.data.edits import Edits
from workbench.export.rulefile import encode
from workbench.state.document import Document
from workbench.state.project.drafts import Draft
from workbench.state.project.files import read_project, write_project
from workbench.state.project.work import Project
from workbench.ui.question import Question


@pytest.fixture
def path(tmp_path):
    return tmp_path / "work.quadric"


def open_project(window, path):
    window.opener.open_paths([path])
    return settle(window.hub)


def choose(window, path):
    (dialog,) = shown(window, QFileDialog)
    dialog.findChild(object, "fileNameEdit").setText(str(path))
    dialog.accept()
    return settle(window.hub)


def test_save_new_and_open_give_back_the_work_the_rule_and_the_layout(window, path):
    before = start_work(window)
    window.workspace.docks["Threshold"].close()
    window.hub.actions["save"].trigger()
    assert not choose(window, path).unsaved and window.windowTitle() == "work.quadric – Quadric"
    assert len(read_project(path, Monitor()).fitted) == 1
    window.hub.actions["reset-layout"].trigger()
    window.hub.actions["new"].trigger()
    assert (settle(window.hub).entry, window.session.snapshot.project) == (None, None)
    after = open_project(window, path)
    assert facts(after.document) == facts(before.document) and not after.unsaved and not window.banner.isVisible()
    np.testing.assert_array_equal(after.final.decisions.choices, before.final.decisions.choices)
    assert window.workspace.docks["Threshold"].isHidden()
    set_cost(window, 3)
    window.hub.actions["save"].trigger()
    assert not settle(window.hub).unsaved and not shown(window, QFileDialog)
    assert read_project(path, Monitor()).document.active.settings == window.session.snapshot.settings


def test_a_change_during_the_save_is_still_unsaved(window, path):
    start_work(window)
    window.projects.save_as(path)
    set_cost(window, 3)
    assert settle(window.hub).unsaved and window.session.snapshot.project == path


def test_a_project_never_takes_the_place_of_a_data_file(window, tmp_path):
    start_work(window)
    window.projects.ask_path()
    assert choose(window, tmp_path / "lot 1.5").project == tmp_path / "lot 1.5.quadric"
    window.projects.ask_path()
    choose(window, tmp_path / "lot 1.5")
    assert shown(window, Question)[0].question.text() == "Replace lot 1.5.quadric?"


@pytest.mark.parametrize(("command", "ending"), [("save", ".quadric"), ("save-data", ".csv"), ("report", ".html")])
def test_an_added_ending_replaces_no_file_unasked(window, tmp_path, command, ending):
    start_work(window)
    (taken := tmp_path / f"lot{ending}").write_bytes(b"theirs")
    for given, kept in (("Cancel", True), ("Replace", False)):
        window.hub.actions[command].trigger()
        choose(window, tmp_path / "lot")
        answer(window, given)
        settle(window.hub)
        assert (taken.read_bytes() == b"theirs") == kept


def test_nothing_in_the_window_replaces_an_open_data_file(window, tmp_path):
    (data := tmp_path / "lot.html").write_text(text := "u,class\n1.1,A\n2.4,A\n3.2,A\n7.5,B\n8.1,B\n9.9,B\n")
    open_project(window, data)
    window.hub.save(data, lambda _: atomic.write_bytes(data, b"a picture"))
    settle(window.hub)
    assert data.read_text() == text and "open data file" in window.banner.message.text()


def saved_twice(window, path):
    """This copy has unsaved work on a project that another copy has saved since. Returns that copy's file."""
    start_work(window)
    window.projects.save_as(path)
    settle(window.hub)
    write_project(Project(Document()), path, Monitor())
    set_cost(window, 3)
    return path.read_bytes()


@pytest.mark.parametrize("closing", [False, True])
@pytest.mark.parametrize("given", ["Replace", "Save as…", "Cancel"])
def test_the_save_of_another_copy_is_not_replaced_unasked(window, path, given, closing):
    theirs = saved_twice(window, path)
    if closing:
        window.close()
        answer(window, "Save")
    else:
        window.projects.save()
    assert settle(window.hub).unsaved and path.read_bytes() == theirs and window.isVisible()
    answer(window, given)
    if given == "Save as…":
        choose(window, path.with_name("mine.quadric"))
    snapshot = settle(window.hub)
    assert (path.read_bytes() == theirs) == (given != "Replace")
    assert (snapshot.unsaved, window.isVisible()) == (given == "Cancel", given == "Cancel" or not closing)
    if given != "Cancel":
        assert facts(read_project(snapshot.project, Monitor()).document) == facts(snapshot.document)


def test_own_saves_a_touched_file_and_a_deleted_one_raise_no_question(window, path):
    write_project(varied_project(), path, Monitor())
    open_project(window, path)
    for change in (path.touch, path.unlink):
        change()
        for cost in (3, 4):  # the second is queued behind the first
            set_cost(window, cost)
            window.projects.save()
        assert not settle(window.hub).unsaved and not shown(window, Question)


@pytest.mark.parametrize("changed", [False, True])
def test_recovered_work_knows_whether_its_file_has_changed(window, path, tmp_path, changed):
    start_work(window)
    window.projects.save_as(path)
    settle(window.hub)
    (tmp_path / "draft").mkdir()
    Draft(tmp_path / "draft").write(window.projects.draft(), path, Monitor())
    if changed:
        write_project(Project(Document()), path, Monitor())
    window.projects.show(Draft(tmp_path / "draft").read(Monitor()), path, saved=False)
    window.projects.save()
    assert settle(window.hub).unsaved == bool(shown(window, Question)) == changed


def test_closing_asks_and_cancel_stays(window):
    start_work(window)
    window.session.put("Rename", replace(window.session.snapshot.entry, name="<b>x</b> & y"))
    assert not window.close() and not window.close()
    (question,) = shown(window, Question)
    assert "<b>x</b> & y" in question.question.text() and question.question.textFormat() == Qt.TextFormat.PlainText
    question.close()
    assert settle(window.hub).unsaved and window.isVisible()
    window.close()
    answer(window, "Discard")
    assert not window.isVisible()


def test_closing_with_save_closes_only_once_it_is_written(window, path):
    before = start_work(window)
    window.close()
    answer(window, "Save")
    shown(window, QFileDialog)[0].reject()
    assert settle(window.hub).unsaved and window.isVisible()
    window.close()
    answer(window, "Save")
    choose(window, path)
    assert not window.isVisible()
    assert facts(read_project(path, Monitor()).document) == facts(before.document)


@pytest.mark.parametrize("how", ["failed", "cancelled"])
def test_a_save_that_does_not_succeed_keeps_the_window_open(window, tmp_path, how):
    start_work(window)
    window.session.mark_saved(Document(), tmp_path / ("gone" if how == "failed" else "") / "work.quadric")
    window.close()
    answer(window, "Save")
    if how == "cancelled":
        window.status.cancel.click()
    assert settle(window.hub).unsaved and window.isVisible()
    assert ("Cannot write" in window.banner.message.text()) == (how == "failed")
    window.projects.save_as(tmp_path / "later.quadric")
    assert not settle(window.hub).unsaved and window.isVisible()


@pytest.mark.parametrize("succeeds", [True, False])
def test_closing_waits_for_a_file_that_is_being_written(window, tmp_path, succeeds):
    go_on = threading.Event()

    def write(_):
        go_on.wait(60)
        if not succeeds:
            raise InputError("The disk is full.")
        atomic.write_bytes(tmp_path / "slow.csv", b"whole")

    window.hub.save(tmp_path / "slow.csv", write)
    assert not window.close()
    go_on.set()
    settle(window.hub)
    assert (tmp_path / "slow.csv").exists() == succeeds != window.isVisible()


def test_a_cost_that_is_only_typed_is_saved(window, path, qtbot):
    start_work(window)
    field = window.workspace.docks["Rule"].panel.reject_cost
    window.activateWindow()
    field.setFocus()
    wait_until(field.hasFocus)
    qtbot.keyClicks(field, "0.25")
    window.projects.save_as(path)
    settle(window.hub)
    assert read_project(path, Monitor()).document.active.settings.stakes.reject_cost == 0.25


def test_opening_asks_first_and_a_bad_file_changes_nothing(window, path):
    before = start_work(window)
    path.write_bytes(b"no project")
    open_project(window, path)
    answer(window, "Discard")
    assert settle(window.hub).document is before.document and window.session.snapshot.unsaved
    assert "not a Quadric project" in window.banner.message.text()
    write_project(varied_project(), path, Monitor())
    open_project(window, path)
    answer(window, "Discard")
    set_cost(window, 7)  # while it is being read
    settle(window.hub)
    answer(window, "Discard")
    assert settle(window.hub).entry.name == "parts" and window.session.snapshot.final


def saved_by_another_release(path, entry, **differences):
    other = replace(entry, **differences)
    stored = stored_rule(outcome_of(other), other)
    idle = generated("moons", 60, settings=Settings(method="lda"))
    write_project(Project(Document((entry, idle), idle.key), {entry.key: stored}), path, Monitor())
    return stored


@pytest.mark.parametrize(
    ("name", "method", "differences"),
    [
        ("moons", "qda", {"settings": Settings(method="lda")}),
        ("moons", "qda", {"edits": Edits(excluded=(0,))}),
        ("plant", "least-squares", {"edits": Edits(excluded=(0,))}),
    ],
)
def test_a_refit_that_differs_does_not_replace_the_saved_rule(window, path, name, method, differences):
    stored = saved_by_another_release(path, generated(name, 200, settings=Settings(method=method)), **differences)
    open_project(window, path)
    window.projects.save()  # before that data set has been looked at
    window.projects.open(path)
    window.session.activate(settle(window.hub).document.entries[0].key)
    snapshot = settle(window.hub)
    assert encode(stored_rule(snapshot.final, snapshot.entry)) == encode(stored)
    assert window.banner.isVisible() and "The saved rule is applied" in window.banner.message.text()
    window.session.configure("Change method", snapshot.settings)
    snapshot = settle(window.hub)
    assert snapshot.final.fitted.applied is None and len(snapshot.document.rules) == 1


def test_the_saved_rule_is_applied_if_the_fit_now_fails(window, path, monkeypatch):
    def refuse(*_):
        raise InputError("Too few rows.")

    saved_by_another_release(path, generated("moons", 50, settings=Settings(method="qda")))
    monkeypatch.setattr(pipeline, "fit", refuse)
    window.session.activate(open_project(window, path).document.entries[0].key)
    assert settle(window.hub).final.fitted.applied and "now fails" in window.banner.message.text()


def test_the_saved_rule_is_applied_if_its_method_is_gone(window, path):
    entry = generated("moons", 50, settings=Settings(method="gone"))
    stored = saved_by_another_release(path, entry, settings=Settings(method="nearest-mean"))
    first = open_project(window, path).document.entries[0]
    assert "does not know the method gone" in window.banner.message.text()
    window.session.activate(first.key)
    assert encode(settle(window.hub).final.fitted.applied.stored) == encode(stored)
