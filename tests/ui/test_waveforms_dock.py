from dataclasses import replace

import numpy as np
import pytest

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from tests.driving import generated
from tests.recordings import WHINE, recordings
from tests.user import User
from workbench.analysis.command_line import fit_command
from workbench.analysis.problem import problem_of
from workbench.analysis.settings import Settings
from workbench.data.options import ReadOptions
from workbench.data.reading import read_many
from workbench.state.project.files import read_project, write_project
from workbench.state.project.work import Project
from workbench.state.views.waveforms import waves_of
from workbench.ui.dialogs.rates import RatesDialog
from workbench.ui.docks.waveforms import SpectrumPanel, TimePanel
from workbench.ui.paper import subjects


def test_a_tone_stands_at_its_frequency_as_high_as_its_rms(tmp_path):
    problem = problem_of(read_many(recordings(tmp_path), ReadOptions(window=200)))
    graph = waves_of(problem, problem.mapping.curves[0], "spectrum", Monitor()).graph
    heights = {each.name: each.ys[each.xs == WHINE][0] for each in graph.series if each.name}
    assert heights["worn"] == pytest.approx(0.04 / 2**0.5, rel=0.1) and heights["good"] < 0.004


def test_from_a_drop_of_recordings_to_the_picture_and_the_project(window, tmp_path):
    user = User(window)
    user.drop(*recordings(tmp_path))
    user.dialog(RatesDialog).reject()
    dock, data = window.workspace.guests["Waveforms"], user.panel("Data")
    assert dock.in_front and [line.cells[0] for line in data.columns.lines] == ["file", "start", "channel 1", "class"]
    user.choose(user.panel("Rule").method, "Linear")
    rule = user.type(data.steps.window_length, "200").final.rule
    names = [feature.name for feature in rule.model_features]
    assert user.snapshot.problem.dataset.rows == 80 and rule.regions
    marked = [name for panel in (dock.panel.time, dock.panel.spectrum) for name, _, _ in panel.marked]
    assert set(marked) <= set(names) and all(region.feature in dock.panel.caption.text() for region in rule.regions)
    assert user.panel("Threshold").scene.request.problem.sample.features == tuple(names)
    assert not user.panel("Decision regions").plot.message and not user.panel("Projection").plot.message
    assert [line.column.name for line in user.panel("Measurements").table.content.lines] == names
    assert len(user.panel("Rows").model.table.fields) < 8 + len(names)
    user.session.select(np.array([41]))
    user.rest()
    drawn = {column.name: column for column in dock.panel.time.plot.numbers()}
    own = drawn["Level"].values[np.array(drawn["series"].text()) == "Row 42"]
    assert (own == user.snapshot.problem.matrix[41]).all()
    assert [kind for kind, _ in subjects(user.snapshot, [])][:2] == [TimePanel, SpectrumPanel]

    assert user.type(data.steps.rate, "4 kHz").problem.mapping.curves[0].rate == 4000
    assert "--window 200 --rate 4000" in fit_command(user.snapshot.entry)
    write_project(Project(user.snapshot.document), tmp_path / "job.quadric", Monitor())
    kept = read_project(tmp_path / "job.quadric", Monitor()).document.active
    assert problem_of(kept.raw).mapping.curves == user.snapshot.problem.mapping.curves
    assert user.command("undo").problem.dataset.rate == 8000
    user.type(data.steps.window_length, "many")
    assert "Window must be a whole number" in user.banner
    user.session.put("Open", generated("two-roots", 100, settings=Settings(method="lda")))
    user.rest()
    assert dock.isHidden() and window.workspace.docks["Decision regions"].in_front


def test_one_click_makes_a_waveform_and_another_unmakes_it(window, tmp_path):
    user, y = User(window), np.arange(40) % 2
    table = np.c_[np.random.default_rng(0).normal(size=(40, 12)) + 3 * y[:, None], y]
    np.savetxt(tmp_path / "a.csv", table, delimiter=",", header=",".join([*"abcdefghjklm", "class"]), comments="")
    user.drop(tmp_path / "a.csv")
    user.choose(user.panel("Rule").method, "Linear")
    columns = user.panel("Data").columns
    user.pick(columns, "a", "Read each row as a waveform")
    assert columns.lines[0].cells[:2] == ("Waveform", "×12") and len(columns.lines) == 2
    assert "--waveform" in fit_command(user.snapshot.entry) and window.workspace.guests["Waveforms"].in_front
    user.pick(columns, "Waveform", "Read as separate columns")
    assert len(columns.lines) == 13 and window.workspace.guests["Waveforms"].isHidden()


def test_with_every_window_excluded_there_is_nothing_to_draw(tmp_path):
    dataset = read_many(recordings(tmp_path))
    problem = problem_of(replace(dataset, excluded=np.ones(dataset.rows, bool)))
    with pytest.raises(InputError, match="no curve"):
        waves_of(problem, problem.mapping.curves[0], "time", Monitor())
