"""What holds for every control of the window and its dialogs, found by walking them."""

import re
import sys
from collections import Counter

import numpy as np
import pytest
from PySide6 import QtGui
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QApplication,
    QComboBox,
    QGraphicsView,
    QLabel,
    QLineEdit,
    QMenu,
    QSlider,
    QTabBar,
    QWidget,
)

from tests.driving import spin
from tests.user import User
from workbench.analysis.origin import Origin
from workbench.data.generated import Recipe

# Read as markup, each would lose its "kept".
FEATURES = ("<b kept>U", 'R&D "kept" */', "=1+1", "Ток\n<i kept>")
CLASSES = ("<script kept>", "A&B\n<b kept>", "Брак &lt;")
FILE = "R&D &lt;kept.csv" if sys.platform == "win32" else "R&D <b kept>[*].csv"  # Windows allows no < or * in a name


@pytest.fixture
def user(window, no_search):
    return User(window)


@pytest.fixture
def awkward(user, tmp_path):
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    rows = [[*row.round(3), CLASSES[k]] for row, k in zip(rng.normal(size=(90, 4)) + y[:, None], y, strict=True)]
    lines = [
        ",".join('"{}"'.format(str(cell).replace('"', '""')) for cell in row) for row in [[*FEATURES, "class"], *rows]
    ]
    path = tmp_path / FILE
    path.write_text("\n".join(lines), encoding="utf-8")
    user.window.opener.open_paths([path])
    user.rest()
    user.choose(user.panel("Rule").method, "Linear")
    return user


def controls_in(root):
    """Those that the product made, not the parts of Qt's own widgets."""
    kinds = (QAbstractButton, QComboBox, QLineEdit, QSlider)
    return [
        widget
        for widget in root.findChildren(QWidget)
        if isinstance(widget, kinds)
        and widget.isVisible()
        and widget.window() is root.window()
        and not widget.objectName().startswith("qt_")
        and not isinstance(widget.parent(), QTabBar | QAbstractItemView)
    ]


def screens(user):
    """Brings up each dock, page and dialog in turn."""
    for title in user.window.workspace.docks:
        yield user.panel(title)
    rule, compare = user.panel("Rule"), user.panel("Compare")
    for page in (3, 2, 1, 0):
        rule.pages.setCurrentIndex(page)
        yield rule
    for index in reversed(range(1, compare.views.count())):
        user.choose(compare.views, compare.views.itemText(index))
        yield compare
    openers = [user.window.hub.actions[name] for name in ("export", "generate", "preview", "label-from-limits")]
    for opener in [*openers, rule.losses, user.panel("Decision regions").slice]:
        if opener.isEnabled():
            opener.trigger() if isinstance(opener, QAction) else opener.click()
            yield (dialog := user.dialog())
            dialog.reject()
            spin()


def menus(user):
    yield from user.window.findChildren(QMenu)
    data = user.panel("Data")
    for listing in (data.sets, data.columns, data.classes):
        listing.choose(0)
        listing.show_menu()
        menu = QApplication.activePopupWidget()
        yield from (menu, *menu.findChildren(QMenu))
        menu.close()


def as_read(text):
    return QTextDocumentFragment.fromHtml(text).toPlainText() if QtGui.Qt.mightBeRichText(text) else text


def unexplained(controls):
    """Those without a sentence for a tooltip, or that are disabled and still give their usual help."""
    faults = []
    for control in controls:
        said = as_read(control.toolTip())
        usual = getattr(control, "defaultAction", lambda: None)() or control
        if not said.endswith((".", "…", "?")) or (not control.isEnabled() and said == usual.property("help")):
            faults.append((type(control.parent()).__name__, getattr(control, "text", str)(), said))
    return faults


def mnemonics(texts):
    return [letter.lower() for text in texts for letter in re.findall("&(.)", text.replace("&&", ""))]


def repeated(items):
    return [item for item, count in Counter(items).items() if count > 1]


def tab_stops(root):
    """In the order that the Tab key visits them."""
    window, stops = root.window(), []
    window.activateWindow()
    spin()
    while not stops or stops[-1] not in stops[:-1] or stops[-1] is stops[-2]:  # a text takes a Tab for each link
        QTest.keyClick(window.focusWidget() or window, Qt.Key.Key_Tab)
        stops.append(window.focusWidget())
        assert len(stops) < 300, "the keyboard is trapped"
    return list(dict.fromkeys(stops))


def garbled(root):
    """Texts in which Qt would take a name for markup."""
    texts = []
    for widget in [root, *root.findChildren(QWidget)]:
        texts.append(widget.toolTip())
        if isinstance(widget, QLabel) and widget.textFormat() != Qt.TextFormat.PlainText:
            texts.append(widget.text())
        elif isinstance(widget, QAbstractItemView) and (model := widget.model()):
            texts += [model.index(row, 0).data(Qt.ItemDataRole.ToolTipRole) for row in range(min(model.rowCount(), 9))]
            texts += [
                model.headerData(place, Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole) for place in range(3)
            ]
        elif isinstance(widget, QGraphicsView):
            texts += [item.toolTip() for item in widget.items()]
    texts += [action.toolTip() for action in root.actions()]
    return [text for text in texts if text and as_read(text).count("kept") != text.count("kept")]


def test_every_screen_explains_itself_takes_the_keyboard_and_keeps_names_as_text(awkward):
    seen = set()
    for screen in screens(awkward):
        controls = controls_in(screen)
        seen.update(controls)
        assert unexplained(controls) == []
        assert garbled(screen) == []
        assert repeated(mnemonics(each.text() for each in controls if isinstance(each, QAbstractButton))) == []
        # The arrow keys work a group of buttons, and a field's own button.
        wanted = {each for each in controls if each.isEnabled() and not getattr(each, "group", lambda: None)()}
        wanted = {each for each in wanted if not isinstance(each.parent(), QLineEdit)}
        assert [each.toolTip() for each in wanted - set(tab_stops(screen))] == []
    assert len(seen) > 60


def test_menus_explain_themselves_and_no_keys_clash(awkward):
    for menu in menus(awkward):
        actions = [action for action in menu.actions() if not action.isSeparator()]
        assert unexplained([action for action in actions if not action.menu()]) == []
        assert repeated(mnemonics(action.text() for action in actions)) == [], menu.title()
        assert garbled(menu) == []
    window = awkward.window
    assert repeated(mnemonics(action.text() for action in window.menuBar().actions())) == []
    keys = [key.toString() for action in window.findChildren(QAction) for key in action.shortcuts()]
    assert len(keys) > 20 and repeated(keys) == []


def test_what_is_disabled_says_why(user):
    def check():
        disabled = [
            each for each in (*controls_in(user.window), *user.window.hub.actions.values()) if not each.isEnabled()
        ]
        assert disabled and unexplained(disabled) == []

    check()
    for seed in (0, 1):
        user.window.opener.open(Origin(recipe=Recipe("two-roots", 100, seed)))
        user.rest()
    check()
    user.choose(user.panel("Rule").method, "Apply the rule")
    check()


def test_text_cannot_be_a_target_or_weights(awkward):
    columns = awkward.panel("Data").columns
    columns.choose(len(FEATURES))
    columns.show_menu()
    menu = QApplication.activePopupWidget()
    enabled = {action.text(): action.isEnabled() for action in menu.actions()}
    menu.close()
    assert (enabled["&Target"], enabled["&Weights"], enabled["&Group"]) == (False, False, True)


def test_tab_goes_through_one_dock_after_another_and_shows_where_it_is(awkward):
    docks = [dock for dock in awkward.window.workspace.docks.values() if dock.in_front]
    awkward.window.workspace.docks["Data"].bring_up()
    stops = tab_stops(awkward.window)
    order = [docks.index(dock) for stop in stops for dock in docks if dock.isAncestorOf(stop)]
    assert set(order) == set(range(len(docks)))
    assert np.count_nonzero(np.diff(order)) <= len(docks)
    for dock in docks:
        tops = [stop.mapTo(dock, stop.rect().center()).y() for stop in stops if dock.isAncestorOf(stop)]
        assert np.count_nonzero(np.diff(tops) < -30) <= (dock is docks[0]), dock.windowTitle()
    for stop in stops:
        stop.setFocus(Qt.FocusReason.TabFocusReason)
        focused = stop.grab().toImage()
        stop.clearFocus()
        assert stop.grab().toImage() != focused, stop


def test_awkward_names_are_shown_as_written(awkward):
    assert FILE in awkward.window.windowHandle().title()
    for name in (*FEATURES, *CLASSES):
        assert " ".join(name.split()) in awkward.result
    threshold = awkward.panel("Threshold")
    awkward.choose(threshold.along, "<b")
    assert threshold.plot.bottom.label.toPlainText().strip() == "<b kept>U"
    listing = awkward.panel("Data").classes
    listing.choose(0)
    listing.show_menu()
    menu = QApplication.activePopupWidget()
    assert "A&&B <b kept>" in [action.text() for action in menu.findChild(QMenu).actions()]
    menu.close()
