"""The run chart, drift and following in the real window."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from PySide6.QtCore import Qt

from algorithms.base.monitor import Monitor
from algorithms.expressions.features import Feature
from tests.driving import wait_until
from tests.user import User
from workbench.data.columns import text_column
from workbench.data.following import follower
from workbench.state import following
from workbench.state.views.cloud import Box, Cloud
from workbench.state.views.ruler import Ruler
from workbench.state.views.run_chart.times import Clock, seconds_of

START = datetime(2026, 3, 1)
HEADER = "Serial,Time,Lot,U [V],I [A],Result\n"


def parts(first, last, shift=0.0):
    """Lots of 50, a part every ten minutes. Every tenth has a U that is 8 σ too high."""
    lines = []
    for n in range(first, last):
        u, i = np.random.default_rng(n).normal(size=2)
        time, fails = START + timedelta(minutes=10 * n), n % 10 == 3
        cells = f"{5 + 0.01 * (u + 8 * fails + shift):.5f},{2 + 0.1 * i:.4f},{('PASS', 'FAIL')[fails]}"
        lines.append(f"SN{n},{time:%d.%m.%Y %H:%M},L{n // 50},{cells}\n")
    return "".join(lines)


@pytest.fixture
def user(window, no_search, monkeypatch):
    monkeypatch.setattr(follower, "SHORTEST_PAUSE", 0.02)
    monkeypatch.setattr(following, "REST", 0)
    return User(window)


@pytest.fixture
def log(user, tmp_path):
    (path := tmp_path / "line" / "log.csv").parent.mkdir()
    path.write_text(HEADER + parts(0, 500))
    user.drop(path)
    return path


def run_chart(user):
    (dock := user.window.workspace.guests["Run chart"]).bring_up()
    user.rest()
    return dock.panel


def write(user, path, text, rows):
    with path.open("a") as file:
        file.write(text)
    wait_until(lambda: user.snapshot.entry.raw.rows == rows, 30)
    return user.rest()


def test_the_chart_has_the_files_times_lots_and_faults_and_the_rules_limit(user, log):
    panel, rule = run_chart(user), user.snapshot.outcome.rule
    user.choose(panel.subject, "U")
    chart = panel.chart
    x, y = chart.cloud.x, chart.cloud.y
    assert [x.text(x.value(end)) for end in (0, 1)] == ["2026-03-01 00:00:00", "2026-03-04 11:10:00"]
    assert chart.batch_names == tuple(f"L{n}" for n in range(10)) and sorted(chart.cloud.counts) == [50, 450]
    assert y.value(chart.levels[1]) == pytest.approx(5, abs=0.008)
    limit, current = y.value(chart.limits[-1]), np.median(user.snapshot.problem.dataset.column("I").values)
    assert list(rule.predict([[limit - 0.001, current], [limit + 0.001, current]])) == ["PASS", "FAIL"]
    user.choose(panel.axis, "by row")
    x = panel.chart.cloud.x
    assert x.value(panel.chart.batch_starts[1:]) == pytest.approx(np.arange(50, 500, 50) + 0.5)
    user.drag(panel.plot, (x.position(250.5), y.position(5.04)), (1.02, 1.03), Qt.KeyboardModifier.ShiftModifier)
    assert set(user.snapshot.selection[1:]) == set(range(263, 500, 10))
    user.choose(panel.subject, "The rule's score")
    assert panel.chart.series.limits == (0.5,) and panel.chart.series.feature.name == "Chance of FAIL"


def test_following_grows_the_rows_and_tells_of_drift(user, log):
    fitted = user.snapshot.outcome.rule
    user.command("follow")
    wait_until(lambda: user.snapshot.entry.applied, 30)
    user.session.select(np.array([7]))
    snapshot = write(user, log, parts(500, 600), 600)
    assert (
        "No drift" in user.result and snapshot.selection.tolist() == [7] and "100 new rows" in snapshot.following.text
    )
    assert user.panel("Rows").model.rowCount() == 600 and snapshot.outcome.fitted.held_out.kind == "training"
    log.rename(log.with_suffix(".1"))
    snapshot = write(user, log, HEADER + parts(600, 1100, shift=2), 1100)
    assert list(snapshot.outcome.rule.predict(snapshot.problem.matrix)) == list(fitted.predict(snapshot.problem.matrix))
    assert "U has moved" in user.result and "since row 601" in user.result
    user.choose((panel := run_chart(user)).subject, "I")
    user.follow("Show")
    x, (change,) = panel.chart.cloud.x, panel.chart.changes
    assert panel.chart.name == "U" and x.text(x.value(change.start)) == "2026-03-05 03:55:00"


def test_a_lost_drive_is_told_and_a_pause_loses_nothing(user, log):
    user.command("follow")
    wait_until(lambda: user.snapshot.entry.applied, 30)
    away = log.parent.rename(log.parent.with_name("away"))
    wait_until(lambda: "Cannot reach" in user.result, 30)
    away.rename(log.parent)
    assert not write(user, log, parts(500, 501), 501).following.outage
    assert user.command("follow").following is None
    log.write_text(HEADER + parts(501, 503))
    user.command("follow")
    assert write(user, log, "", 503).entry.raw.column("Serial").text() == [f"SN{n}" for n in range(503)]


def test_undo_and_projects_keep_the_new_rows(user, log, tmp_path):
    user.command("follow")
    wait_until(lambda: user.snapshot.entry.applied, 30)
    user.session.exclude(np.array([1]))
    assert write(user, log, parts(500, 510), 510).entry.edits.excluded == (1,)
    snapshot = user.command("undo")
    assert (snapshot.entry.raw.rows, snapshot.entry.edits.excluded) == (510, ()) and snapshot.following
    user.command("undo")
    wait_until(lambda: not user.snapshot.following, 30)
    assert user.rest().entry.applied is None and "no longer followed" in user.banner
    assert user.command("redo").entry.raw.rows == 510
    user.command("save")
    project = user.name_file(tmp_path / "line.quadric")
    user.command("new")
    snapshot = user.drop(project)
    assert snapshot.entry.raw.rows == 510 and snapshot.drift and not snapshot.following


@pytest.mark.parametrize("form", ["%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d/%m/%Y %H:%M:%S", "%Y-%m-%dT%H:%M:%SZ"])
def test_dates_are_read_whichever_comes_first(form):
    moments = [START + timedelta(hours=7 * n) for n in range(20)]  # no day is over 12
    seconds = seconds_of([text_column("Time", (f"{moment:{form}}" for moment in moments))], Monitor())
    assert seconds.tolist() == [(moment - datetime(1970, 1, 1)).total_seconds() for moment in moments]


def test_a_date_and_a_time_of_day_go_together_and_ticks_are_round():
    columns = [text_column("Time", ["22:30:00", "02:00:00"]), text_column("Date", ["2026-03-01", "2026-03-02"])]
    first, last = seconds_of(columns, Monitor())
    assert [text for _, text in Clock(Feature(""), first, last - first).ticks(0, 1, 4)] == ["23:00", "02 Mar", "01:00"]
    assert [text for _, text in Clock(Feature(""), first, 1e7).ticks(0, 1, 3)] == ["Apr 2026", "May 2026", "Jun 2026"]


def test_a_view_of_ordered_rows_is_that_of_all_the_rows():
    rng, rows, ruler = np.random.default_rng(0), np.arange(30_000), Ruler(Feature(""))
    whole = Cloud.of(ruler, ruler, rows / 30_000, rng.random(30_000), rows, (rows % 50 == 0).astype(int), 2)
    clouds, box = (whole, Cloud(**vars(whole) | {"in_order": True})), Box(0.30001, 0.2, 0.2, 0.5)
    np.testing.assert_array_equal(*(cloud.image(box, 40, 30, [(0, 0, 9), (9, 0, 0)], Monitor()) for cloud in clouds))
    np.testing.assert_array_equal(*(cloud.within(box) for cloud in clouds))
