import numpy as np
import pytest

from algorithms.base.monitor import Monitor
from tests.user import User
from workbench.data.edits import Edits, edited
from workbench.state.project.files import read_project, write_project
from workbench.state.project.work import Project
from workbench.ui.dialogs.corrections import CorrectionsDialog


@pytest.mark.usefixtures("no_search")
def test_a_unit_is_set_and_a_guessed_code_taken_back(window, tmp_path):
    user, rng = User(window), np.random.default_rng(0)
    rows = [f"{rng.normal(5 + n % 2):.3f},{rng.normal(90):.2f},{('PASS', 'FAIL')[n % 2]}" for n in range(60)]
    path = tmp_path / "parts.csv"
    path.write_text("\n".join(["U,T,Result", "-200,-200,PASS", ",90,PASS", *rows]), encoding="utf-8")
    user.drop(path)

    def column():
        return user.snapshot.problem.dataset.column("U")

    user.pick(user.panel("Data").columns, "U", "Unit and missing codes…")
    dialog = user.dialog(CorrectionsDialog)
    assert (dialog.unit.text(), dialog.codes.text(), column().summary.missing) == ("", "-200", 2)
    dialog.unit.insert("mV")
    user.type(dialog.codes, "none at all")
    assert "not a number" in dialog.fault.text()
    user.type(dialog.codes, "")
    assert (column().unit, column().summary.missing, column().values[0]) == ("mV", 1, -200)

    write_project(Project(user.snapshot.document), tmp_path / "work.quadric", Monitor())
    entry = read_project(tmp_path / "work.quadric", Monitor()).document.active
    assert entry.edits == Edits(units=(("U", "mV"),), missing_codes=(("U", ()),))
    np.testing.assert_array_equal(edited(entry.raw, entry.edits).column("U").values, column().values)

    user.command("undo")
    assert (column().unit, column().summary.missing) == ("", 2)
