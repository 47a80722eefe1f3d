import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from scipy.stats import norm

from algorithms.base.monitor import Monitor
from algorithms.synthetic import GENERATORS
from tests.driving import settle
from workbench.data.generated import Recipe
from workbench.state.views.generators import glimpse_of
from workbench.ui.dialogs.generate import GenerateDialog


def type_in(hub, field, text):
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)
    settle(hub)


def test_the_arrow_keys_step_through_every_generator_with_no_waiting(hub, show):
    dialog, seen = show(GenerateDialog, print), []
    for key in [Qt.Key.Key_Down] * len(GENERATORS) + [Qt.Key.Key_Up] * len(GENERATORS):
        seen.append(dialog.recipe.name)
        assert hub.session.jobs.idle and not dialog.plot.message
        assert dialog.words.toPlainText().startswith("Noise floor" if seen[-1] == "plant" else "Bayes risk")
        QTest.keyClick(dialog.generators, key)
    assert seen == [*GENERATORS, *reversed(GENERATORS)] and dialog.recipe.name == seen[0]


def test_what_is_typed_becomes_the_recipe(hub, show):
    made = []
    dialog = show(GenerateDialog, made.append, Recipe("spherical", seed=4))
    type_in(hub, dialog.options.editors["distance"], "2")
    type_in(hub, dialog.draw.editors["rows"], "1,000,000")
    assert f"{100 * norm.cdf(-1):.1f}% wrong" in dialog.words.toPlainText() and not made
    dialog.reseed.click()
    dialog.choose("xor")
    dialog.choose("spherical")
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    assert [origin.recipe for origin in made] == [Recipe("spherical", 1_000_000, 5, {"distance": 2.0})]


def test_settings_that_make_no_sense_say_why(hub, show):
    dialog = show(GenerateDialog, print, Recipe("normal"))
    type_in(hub, dialog.draw.editors["rows"], "many")
    assert "many" in dialog.fault.text() and dialog.recipe == Recipe("normal")
    type_in(hub, dialog.options.editors["priors"], "1 2 3")
    assert dialog.plot.message and not dialog.ok.isEnabled()
    type_in(hub, dialog.options.editors["centres"], "0 0; 3 1; 0 4")
    assert not dialog.plot.message and dialog.ok.isEnabled()


def test_the_boundary_drawn_is_the_bisector_of_two_round_classes():
    scatter = glimpse_of(Recipe("normal", options={"centres": "0 0; 3 1"}), Monitor()).picture
    x, y = scatter.cloud.x.value(scatter.boundary[0]), scatter.cloud.y.value(scatter.boundary[1])
    assert len(x) > 50
    np.testing.assert_allclose(3 * x + y, 5, atol=0.02)


@pytest.mark.parametrize(
    ("name", "winners"), [("one-root", "PASS FAIL"), ("two-roots", "FAIL PASS FAIL"), ("no-root", "FAIL")]
)
def test_one_feature_shows_who_wins_where(name, winners):
    found = glimpse_of(Recipe(name), Monitor()).picture
    assert [found.problem.classes[k] for k in found.intervals.winners] == winners.split()
