import pytest

from tests.driving import generated, settle, wait_until
from workbench.analysis.settings import Settings
from workbench.ui.dialogs.study import NO_TRUTH, StudyDialog


@pytest.fixture
def dialog(hub):
    hub.session.put("Open", generated("correlated", 100, settings=Settings(method="lda")))
    settle(hub)
    dialog = StudyDialog(hub)
    dialog.show()
    yield dialog
    dialog.close()


def test_a_cancelled_study_keeps_its_curves(hub, dialog):
    dialog.form.edited.emit("repeats", "10000")
    wait_until(lambda: dialog.inquiry.answer)
    dialog.stop.click()
    assert hub.session.jobs.idle
    assert not dialog.plot.message
    dialog.again.click()
    assert dialog.inquiry.running


def test_closing_stops_the_study(hub):
    hub.session.put("Open", generated("correlated", 100, settings=Settings(method="lda")))
    settle(hub)
    dialog = StudyDialog(hub)
    dialog.show()
    assert not hub.session.jobs.idle
    dialog.close()
    assert hub.session.jobs.idle


def test_bad_choices_are_explained(hub, dialog):
    dialog.form.edited.emit("repeats", "1")
    assert "repeats cannot be '1'" in dialog.notes.text()
    for box in dialog.methods.values():
        if box.isChecked():
            box.click()
    settle(hub)
    assert "at least one method" in dialog.plot.message


def test_it_follows_the_active_data_set(hub, dialog):
    dialog.form.edited.emit("repeats", "2")
    for name in ("spherical", "two-roots"):
        hub.session.put("Open", generated(name, 100, settings=Settings(method="lda")))
        snapshot = settle(hub)
        assert dialog.inquiry.answer.bayes.value == pytest.approx(snapshot.truth.bayes_risk(snapshot.policy).value)


@pytest.mark.usefixtures("no_search")
def test_without_generated_classes_there_is_no_study(hub, dialog):
    hub.session.put("Open", generated("plant", 100))
    settle(hub)
    assert dialog.plot.message == NO_TRUTH
