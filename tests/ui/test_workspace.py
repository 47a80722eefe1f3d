"""Which docks show for which data."""

import numpy as np
import pandas as pd
import pytest

from tests.driving import generated
from tests.user import User
from workbench.analysis.settings import Settings
from workbench.ui import theme

pytestmark = pytest.mark.usefixtures("no_search")
SIDES = {"Data", "Rule", "Result"}


def in_front(window):
    return {dock.windowTitle() for dock in window.workspace.all_docks if dock.in_front} - SIDES


def view_menu(window):
    (menu,) = (action.menu() for action in window.menuBar().actions() if action.text() == "&View")
    return {action.text(): action for action in menu.actions()}


def use(user, method):
    user.session.configure("Method", user.snapshot.settings.but(method=method))
    user.rest()


def test_three_docks_follow_the_method_but_never_cover_one_that_the_user_chose(window):
    user = User(window)
    user.session.put("Open", generated("separable", 100, settings=Settings(method="lda")))
    user.rest()
    plots = {"Decision regions", "Threshold"}
    assert in_front(window) == plots | {"Measurements"}
    for method, third in (("perceptron", "Convergence"), ("checklist", "Checklist"), ("lda", "Measurements")):
        use(user, method)
        assert in_front(window) == plots | {third}
    user.panel("Rows")
    for method in ("checklist", "lda", "perceptron"):
        use(user, method)
        assert in_front(window) == plots | {"Rows"}
    user.command("reset-layout")
    assert in_front(window) == plots | {"Convergence"}


def test_many_classes_are_projected_and_a_target_has_its_own_three(window, tmp_path):
    user, y = User(window), np.arange(60) % 3
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)) + y[:, None], columns=list("abc"))
    table.assign(Class=np.array(["dent", "crack", "rust"])[y]).to_csv(tmp_path / "a.csv", index=False)
    user.drop(tmp_path / "a.csv")
    assert in_front(window) == {"Projection", "Threshold", "Measurements"}
    user.pick(user.panel("Data").columns, "a", "Target")
    assert len(in_front(window)) == 3 and {"Coefficients", "Residuals"} < in_front(window)
    assert in_front(window) < set(view_menu(window))


def test_a_projection_that_would_show_only_chance_is_not_put_in_front(window):
    window.session.put("Open", generated("noise", settings=Settings(method="lda")))
    User(window).rest()
    assert "Decision regions" in in_front(window)


def test_a_change_of_theme_ends_with_the_window_painted_in_it(window):
    user = User(window)
    user.session.put("Open", generated("separable", 100, settings=Settings(method="lda")))
    user.command("theme-dark")
    assert window.updatesEnabled() and window.grab().toImage().pixelColor(600, 2).name() == theme.DARK.window
    user.command("theme-light")


def test_every_dock_is_in_the_view_menu_which_says_why_one_is_absent(window):
    user = User(window)
    user.session.put("Open", generated("separable", 100, settings=Settings(method="checklist")))
    user.rest()
    menu, workspace = view_menu(window), window.workspace
    assert {*workspace.docks, *workspace.guests} <= set(menu)
    keys = [key for action in menu.values() if (key := action.shortcut().toString())]
    assert len(keys) == len(set(keys))
    assert not menu["Waveforms"].isEnabled() and "recordings" in menu["Waveforms"].toolTip()
    workspace.guests["Checklist"].close()
    user.session.select(np.array([1]))
    user.rest()
    assert "Checklist" not in in_front(window)
    menu["Checklist"].trigger()
    user.rest()
    assert "Checklist" in in_front(window)
