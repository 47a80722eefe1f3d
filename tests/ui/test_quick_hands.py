"""Changes that are made before the window has caught up, or while rows are coming in."""

from dataclasses import replace

import numpy as np
import pytest

from algorithms.models.line import Intervals
from tests.driving import generated
from tests.user import User
from workbench.data.dataset import Role
from workbench.data.edits import ColumnLimits, Edits
from workbench.state.snapshot import Following
from workbench.ui.dialogs.corrections import CorrectionsDialog
from workbench.ui.dialogs.rates import RatesDialog
from workbench.ui.docks.measurements import panel as measurements_panel
from workbench.ui.docks.measurements.table import LIMITS
from workbench.ui.layouts import Layout, fronts_for

pytestmark = pytest.mark.usefixtures("no_search")


@pytest.fixture
def user(window):
    user = User(window)
    user.session.put("Open", generated("two-roots", 60))
    user.rest()
    return user


def test_a_high_limit_typed_straight_after_the_low_one_keeps_it(user):
    content = user.panel("Measurements").table.content
    name = content.lines[0].column.name
    for place, typed in zip(LIMITS, ("-20", "30"), strict=True):
        content.setData(content.index(0, place), typed)
    assert user.rest().entry.edits.spec_limits == (ColumnLimits(name, -20, 30),)


def test_a_limit_typed_into_one_data_sets_table_does_not_reach_the_next(user):
    content = user.panel("Measurements").table.content
    user.session.put("Open", generated("two-roots", 50))
    content.setData(content.index(0, LIMITS[0]), "-20")
    assert not user.rest().entry.edits.spec_limits


def test_rows_that_arrive_while_a_dialog_is_open_do_not_void_it(user):
    entry = user.snapshot.entry
    name = entry.raw.names[0]
    dialog = CorrectionsDialog(user.window.hub, user.window, [name])
    dialog.open()
    dialog.unit.selectAll()
    dialog.unit.insert("mm")
    user.session.put("Grow", replace(entry, raw=entry.raw.take(np.arange(70) % 60)))
    assert user.click(dialog.ok).entry.edits.units == ((name, "mm"),)


def test_measurements_are_kept_through_a_cancel_and_the_next_fit(user, monkeypatch):
    monkeypatch.setattr(measurements_panel, "LARGE", 0)
    content = user.panel("Measurements").table.content
    found = content.found
    user.session.configure("Method", user.snapshot.settings.but(method="lda"))
    user.session.jobs.cancel()
    user.rest()
    user.session.resume()
    assert user.rest().final and content.found is found is not None


def test_following_one_data_set_does_not_bring_up_the_run_chart_of_another(user):
    key = user.snapshot.entry.key
    leads = [fronts_for(replace(user.snapshot, following=Following(own, "log")), Layout.USUAL)[0] for own in (key, 0)]
    assert leads == ["Run chart", "Decision regions"]


def test_limits_set_by_hand_go_when_a_class_has_no_more_readings_on_their_line(user, tmp_path):
    rows = [f"{centre + step / 4},{name}" for centre, name in ((0, "a"), (20, "c")) for step in range(8)]
    (tmp_path / "three.csv").write_text("\n".join(["x,Result", *rows, *["10,b", "10.5,b"] * 4]))
    user.drop(tmp_path / "three.csv")
    panel = user.panel("Threshold")
    user.type(panel.limits.fields[0], "6")
    before = panel.scene
    assert panel.intervals.winners == (0, 1, 2) and panel.intervals != before.found
    after = replace(before.profile, classes=np.array([0, 2]))
    after = replace(after, ordered=after.ordered[::2], bars=after.bars[::2], curves=after.curves[::2])
    found = Intervals((11.0,), (0, 1))
    panel._draw(replace(before, profile=after, policy=after.policy(before.policy), found=found, best=found))
    assert panel.intervals == found


def test_the_run_chart_is_drawn_with_the_good_class_left_out(user, tmp_path):
    rows = [f"{10 * k + step / 4},{name}" for k, name in enumerate(("PASS", "open", "short")) for step in range(9 - k)]
    (tmp_path / "three.csv").write_text("\n".join(["x,Result", *rows]))
    user.drop(tmp_path / "three.csv")
    user.session.edit("Leave out", Edits(left_out=("PASS",)))
    user.rest()
    assert user.panel("Run chart").chart.stopped[-7:].tolist() == list(range(17, 24))


def test_the_question_of_rates_lists_no_classes_for_a_screen_of_unlabelled_rows(user):
    entry = user.snapshot.entry
    edits = entry.edits.with_role(user.snapshot.problem.label.name, Role.ignored)
    user.session.put("Screen", replace(entry, edits=edits, settings=entry.settings.but(method="screen")))
    assert user.rest().problem.classes
    dialog = RatesDialog(user.window.hub, user.window)
    assert not dialog.fields
    dialog.reject()
