import pytest

from algorithms.base.monitor import Monitor
from tests.data.test_long_logs import long_log
from tests.driving import settle
from workbench.analysis.command_line import fit_command
from workbench.analysis.provenance import stored_rule
from workbench.export.rulefile import write_rule
from workbench.state.project.files import read_project, write_project
from workbench.state.project.work import Project
from workbench.ui.dialogs.importing import ImportDialog


@pytest.mark.usefixtures("no_search")
def test_a_long_log_is_turned_corrected_kept_and_repeated(user, tmp_path):
    lines, runs = long_log(1, parts=40, retests=True)
    lines = lines[lines.Test.isin(["Vout", "Iq"]) | (lines.Result == "FAIL")]
    lines.to_csv(tmp_path / "long.csv", index=False)
    user.drop(tmp_path / "long.csv")
    pivot, *_, retests = user.panel("Data").steps.choices
    assert user.snapshot.entry.raw.rows == len(runs) and pivot.isVisible() and "First-pass yield" in user.result

    user.choose(retests, "First runs")
    entry = user.snapshot.entry
    assert entry.raw.rows == 40 and "--retests first" in fit_command(entry)
    write_project(Project(user.snapshot.document), tmp_path / "work.quadric", Monitor())
    kept = read_project(tmp_path / "work.quadric", Monitor()).document.active
    assert kept.origin.options == entry.origin.options and kept.raw.column("Iq").limits.high == 60
    write_rule(stored_rule(user.snapshot.final, entry), tmp_path / "rule.json")
    user.command("undo")
    assert user.snapshot.entry.raw.rows == len(runs) and retests.currentText() == "Every run"

    user.choose(pivot, "Details")
    dialog = user.dialog(ImportDialog)
    settle(user.window.hub)
    assert dialog.guesses.editors["value_column"].placeholderText() == "guess: Value"
    dialog.reject()

    (tmp_path / "new.csv").write_text("Serial,Test,Value,Unit\nN1,Vout,3.3,V\n")
    user.drop(tmp_path / "rule.json", tmp_path / "new.csv")
    assert user.snapshot.entry.raw.names == ("Serial", "Vout")
