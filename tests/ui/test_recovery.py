import shutil

import pytest

from tests.driving import settle, wait_until
from tests.projects import answer, facts, set_cost, shown, start_work
from workbench.folders import user_folder
from workbench.ui import recovery
from workbench.ui.question import Question
from workbench.ui.window import Window


@pytest.fixture(autouse=True)
def no_delay(monkeypatch):
    monkeypatch.setattr(recovery, "DELAY", 0)


@pytest.fixture
def second(window):
    """Another running copy."""
    second = Window()
    second.show()
    yield second
    second.session.load(type(second.session.snapshot.document)())
    second.close()
    second.deleteLater()


def kept(pattern="*/*"):
    return sorted((user_folder() / "recovery").glob(pattern))


def leave_behind(name="1-crashed"):
    """What a crash leaves, but for the dead lock."""
    return shutil.copytree(kept("*/work")[-1].parent, user_folder() / "recovery" / name)


def offered(window):
    window.recovery.offer()
    settle(window.hub)
    return [question.question.text() for question in shown(window, Question)]


def test_a_change_of_cost_does_not_write_the_cells_again(window):
    start_work(window)
    table, work = kept()
    cells, draft = table.stat(), work.read_bytes()
    set_cost(window, 3)
    settle(window.hub)
    assert kept() == [table, work] and work.read_bytes() != draft
    assert (table.stat().st_ino, table.stat().st_mtime_ns) == (cells.st_ino, cells.st_mtime_ns)


def test_only_what_is_needed_stays(window, tmp_path):
    first = start_work(window).entry
    start_work(window)
    assert len(kept()) == 3
    window.session.change("Remove", window.session.snapshot.document.without(first.key))
    settle(window.hub)
    assert len(kept()) == 2
    window.session.undo()
    settle(window.hub)
    assert len(kept()) == 3
    window.projects.save_as(tmp_path / "work.quadric")
    settle(window.hub)
    assert not kept("*/work")
    set_cost(window, 3)
    wait_until(lambda: kept("*/work"))
    window.close()
    answer(window, "Discard")
    assert not kept("*")


def test_the_work_of_a_running_copy_is_left_alone(window, second):
    start_work(window)
    files = kept()
    assert not offered(second)
    start_work(second)
    second.close()
    answer(second, "Discard")
    assert kept() == files


def test_recovered_work_is_unsaved_and_knows_its_project(window, second, tmp_path):
    start_work(window)
    window.projects.save_as(tmp_path / "work.quadric")
    settle(window.hub)
    set_cost(window, 3)
    before, folder = settle(window.hub), leave_behind()
    assert offered(second) == ["Recover your work on work.quadric?"]
    assert not offered(window), "it is on offer in the other copy"
    answer(second, "Recover")
    after = settle(second.hub)
    assert facts(after.document) == facts(before.document) and after.final.words == before.final.words
    assert after.unsaved and after.project == before.project and (folder / "work").exists()
    second.projects.save()
    settle(second.hub)
    assert second.close() and not folder.exists()


def test_later_keeps_it_and_discard_goes_on_to_the_next(window, second):
    start_work(window)
    older, newer = leave_behind("1-a"), leave_behind("2-b")
    (older / "work").write_bytes(b"garbled")
    offered(second)
    answer(second, "Later")
    assert offered(second) and newer.exists()
    answer(second, "Discard")
    settle(second.hub)
    assert "cannot be read" in shown(second, Question)[0].question.text() and not newer.exists()
    answer(second, "Discard")
    assert not offered(second) and not older.exists()


def test_a_user_folder_that_cannot_be_written_does_no_harm(window, tmp_path):
    told = []
    window.hub.told.connect(told.append)
    user_folder().mkdir(exist_ok=True)
    (user_folder() / "recovery").touch()
    assert not offered(window) and start_work(window).final
    set_cost(window, 3)
    settle(window.hub)
    assert len(told) == 1 and "would not survive a crash" in told[0] and not window.banner.isVisible()
    window.projects.save_as(tmp_path / "work.quadric")
    assert not settle(window.hub).unsaved and window.close()
