import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from algorithms.base.monitor import Monitor
from tests.user import User
from tests.variants import motors
from workbench.data.dataset import Role
from workbench.data.edits import Edits, LimitLabel
from workbench.state.project.files import read_project, write_project
from workbench.state.project.work import Project
from workbench.ui.dialogs.formula import FormulaDialog
from workbench.ui.plots.plot import Plot


@pytest.fixture
def user(window, no_search, tmp_path):
    user = User(window)
    motors(200).to_csv(tmp_path / "motors.csv", index=False)
    user.drop(tmp_path / "motors.csv")
    user.session.configure("Method", user.snapshot.settings.but(method="lda"))
    return user


def test_a_formula_is_typed_with_completion_and_kept(user, tmp_path):
    user.command("formula")
    dialog = user.dialog(FormulaDialog)
    QTest.keyClicks(dialog.field, "P = I * volt")
    user.rest()
    assert dialog.field.extraSelections()[0].cursor.selectedText() == "volt"
    user.press(dialog.field.completer.popup(), Qt.Key.Key_Return)
    assert dialog.field.toPlainText() == 'P = I * "Supply voltage"'
    assert (dialog.heading.text(), dialog.fault.text()) == ("P, in W", "")
    first = motors(200).iloc[0]
    assert f"{first['I [A]'] * first['Supply voltage [V]']:.4g}" in dialog.rows.toPlainText()
    user.press(dialog.field, Qt.Key.Key_Return)
    assert "P = I × Supply voltage" in user.result.replace("\N{NO-BREAK SPACE}", " ")

    write_project(Project(user.snapshot.document), tmp_path / "work.quadric", Monitor())
    assert read_project(tmp_path / "work.quadric", Monitor()).document.active.edits == user.snapshot.entry.edits
    user.command("undo")
    assert "P" not in user.snapshot.problem.dataset.names


def test_a_new_name_is_taken_up_everywhere(user):
    formulas, roles = ("U = Supply voltage - Drop", "P = U * I + U²/(U/I)"), (("U", Role.ignored),)
    user.session.edit("Formulas", Edits(formulas=formulas, roles=roles, limit_label=LimitLabel("U", 12)))
    user.rest()
    user.pick(user.panel("Data").columns, "U", "Edit the formula…")
    dialog = user.dialog(FormulaDialog)
    user.click(dialog.remove)
    assert "used by P" in dialog.fault.text()
    dialog.field.setPlainText("U net = Supply voltage - Drop")
    user.click(dialog.ok)
    edits = user.snapshot.entry.edits
    assert edits.formulas[1] == 'P = "U net" * I + "U net"²/("U net"/I)'
    assert (edits.roles[0][0], edits.limit_label.column, user.snapshot.failure) == ("U net", "U net", "")
    user.pick(user.panel("Data").columns, "P", "Edit the formula…")
    user.click(user.dialog(FormulaDialog).remove)
    assert len(user.snapshot.entry.edits.formulas) == 1


def test_a_category_is_an_axis_with_names(user):
    for title in ("Projection", "Threshold", "Decision regions"):
        assert not user.panel(title).findChild(Plot).message
    panel = user.panel("Decision regions")
    user.choose(panel.pair.across, "Variant")
    assert [text for _, text in panel.plot.bottom.ruler.ticks(0, 1, 5)] == ["Large", "Medium", "Small"]
    assert panel.painted is user.snapshot.outcome.rule
    row = int(panel.cloud.rows[0])
    assert f"Variant: {motors(200).Variant[row]}" in panel.describe_row(0)
