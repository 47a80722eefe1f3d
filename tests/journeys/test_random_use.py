"""A seeded run of random actions. QUADRIC_ACTIONS and QUADRIC_SEED give a longer or another one."""

import html
import os
import random
import re
import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QCheckBox, QDialog, QMenu, QSlider, QTabBar, QToolButton

from algorithms.expressions.spelling import typed
from algorithms.synthetic import GENERATORS
from tests.data.test_long_logs import long_log
from tests.driving import spin, wait_until
from tests.recordings import recordings
from workbench.analysis.origin import Origin
from workbench.analysis.provenance import stored_rule
from workbench.data.generated import Recipe
from workbench.export.rulefile import decode, encode
from workbench.ui.dialogs.corrections import CorrectionsDialog
from workbench.ui.dialogs.export import ExportDialog
from workbench.ui.dialogs.formula import FormulaDialog
from workbench.ui.docks.checklist import LOWER, UPPER
from workbench.ui.docks.data.lists import Listing
from workbench.ui.docks.measurements.table import LIMITS
from workbench.ui.plain_text import one_line
from workbench.ui.plots.plot import Plot
from workbench.ui.widgets import Choice, Field

ACTIONS = int(os.environ.get("QUADRIC_ACTIONS", 100))
SEED = int(os.environ.get("QUADRIC_SEED", 0))
COMMANDS = ["undo", "undo", "redo", "duplicate", "remove", "test-set", "reload", "deselect", "reset-layout", "export"]
COMMANDS += ["follow"]
TYPED = ["", "0", "1", "2", "3", "0.5", "0,02", "50", "-1", "1e9", "1e-9", "abc", "<b>", "1; 2; 5", "nan"]
FORMULAS = ["{} * {}", "{} / {}", "{} - 2 * {}", "sqrt({}) + sqrt({})", "ln({}) * 0", "{} * ("]
KEYS = [Qt.Key.Key_Left, Qt.Key.Key_Up, Qt.Key.Key_Plus, Qt.Key.Key_Minus, Qt.Key.Key_Home, Qt.Key.Key_Return]


def awkward_table():
    """With gaps, overloads, a text feature, a constant column, a class of one row and markup in its names."""
    lines = ["Serial,Lot,<i>u</i> [mV],v,Variant,flat,Result"]
    for i in range(45):
        u = "" if i % 11 == 3 else f"{(i * 37 % 23) / 7:.3f}"
        v = "9.9E37" if i % 20 == 8 else f"{i * i % 17 - 3}.5"
        result = ("ok", "b&d")[i % 5 // 3] if i else "lone"
        lines.append(f"{100 + i},L{i // 9},{u},{v},{('<b>A', 'B', 'C')[i * i % 7 % 3]},1.5,{result}")
    return "\n".join(lines)


def good_parts(seed, shift):
    """Without a label, in lots and in time."""
    readings = np.random.default_rng(seed).normal([10 + shift, 10, 10], 1, (60, 3))
    lines = [
        f"2026-03-0{seed} 08:{i:02},L{seed}{i // 20},{a:.3f},{b:.3f},{c:.3f}" for i, (a, b, c) in enumerate(readings)
    ]
    return "\n".join(["Time,Lot,gain [dB],offset [mV],ripple [mV]", *lines, ""])


def write_files(folder):
    """The files that are opened together, by the name of their case."""
    lines = [f"{i / 4},{3 + i / 2 + (i * 37 % 23 - 11) / 50 / (1 + i % 3)},{(1 + i % 3) ** 2}" for i in range(40)]
    texts = {
        "awkward": awkward_table(),
        "log": long_log(1, retests=True)[0].to_csv(index=False),
        "calibration": "\n".join(["load [N],signal [mV],trust", *lines]),
        "good": good_parts(1, 0),
        "drifted": good_parts(2, 3),
    }
    for name, text in texts.items():
        (folder / f"{name}.csv").write_text(text)
    return {name: [folder / f"{name}.csv"] for name in texts} | {"recordings": recordings(folder)}


class Monkey:
    def __init__(self, user, seed, files):
        self.user, self.window, self.rng, self.files = user, user.window, random.Random(seed), files
        self._deck = []

    def any(self, kind):
        top = QApplication.activeModalWidget() or self.window.workspace
        found = [widget for widget in top.findChildren(kind) if widget.isVisible() and widget.isEnabled()]
        return self.rng.choice(found) if found else None

    def act(self):
        if not self._deck:  # dealt like cards, so that even a short run does each deed
            self._deck = [self.choose] * 5 + [self.type, self.click, self.use_menu, self.use_plot] * 3
            self._deck += [self.command, self.slide, self.switch] * 2 + [self.open, self.select]
            self._deck *= 2
            self._deck += [self.write_formula, self.edit_checklist, self.type_spec_limit, self.change_step, self.weigh]
            self._deck += [self.follow, self.append, self.append, self.use_run_chart]
            self._deck += [self.screen, self.use_waveforms, self.take_link, self.take_link, self.find_column]
            self._deck += [self.export, self.correct_column, self.search]
            self.rng.shuffle(self._deck)
        deed = self._deck.pop() if self.user.snapshot.entry else self.open
        deed()
        spin()
        self.close_popups()
        return deed.__name__

    def close_popups(self):
        while menu := QApplication.activePopupWidget():
            menu.close()
        for dialog in self.window.findChildren(QDialog):
            dialog.reject()

    def open(self, case=None):
        if case:
            self.user.rest()  # of two files that are opening, the one that ends last becomes active
        if len(self.user.snapshot.document.entries) > 3:
            self.window.hub.actions["remove"].trigger()
        if case or self.rng.random() < 0.3:
            self.window.opener.open_paths(self.files[case or self.rng.choice(list(self.files))])
        else:
            self.window.opener.open(
                Origin(recipe=Recipe(self.rng.choice(list(GENERATORS)), self.rng.choice([8, 60, 200])))
            )
        wait_until(lambda: self.user.snapshot.entry)

    def command(self):
        self.window.hub.actions[self.rng.choice(COMMANDS)].trigger()

    def choose(self):
        if (choice := self.any(Choice)) and choice.count():
            choice.setCurrentIndex(self.rng.randrange(choice.count()))
            choice.activated.emit(choice.currentIndex())

    def type(self):
        if field := self.any(Field):
            field.setText(self.rng.choice(TYPED))
            field.setModified(True)
            QTest.keyClick(field, Qt.Key.Key_Return)

    def click(self):
        if isinstance(button := self.any(self.rng.choice([QToolButton, QToolButton, QCheckBox])), QAbstractButton):
            button.click()

    def slide(self):
        if slider := self.any(QSlider):
            slider.setValue(self.rng.randint(slider.minimum(), slider.maximum()))

    def switch(self):
        if (tabs := self.any(QTabBar)) and tabs.count() and self.rng.random() < 0.6:  # Qt parks empty ones off screen
            tabs.setCurrentIndex(self.rng.choice([i for i in range(tabs.count()) if tabs.isTabVisible(i)]))
        else:
            self.rng.choice(list(self.window.workspace.docks.values())).bring_up()

    def use_menu(self):
        if (listing := self.any(Listing)) and listing.lines:
            listing.choose(self.rng.randrange(len(listing.lines)))
            menu = QMenu()
            listing.fill_menu(menu, listing.chosen or [0])
            actions = [
                inner for action in menu.actions() for inner in (action.menu().actions() if action.menu() else [action])
            ]
            self.rng.choice(actions).trigger()

    def use_plot(self):
        if plot := self.any(Plot):
            QTest.keyClick(plot, self.rng.choice(KEYS))
            QTest.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=plot.rect().center())

    def select(self):
        rows = self.user.snapshot.entry.raw.rows
        chosen = self.rng.sample(range(rows), self.rng.choice([1, rows // 2, rows]))
        self.user.session.select(np.array(sorted(chosen), int))
        if self.rng.random() < 0.4:
            self.user.session.exclude(self.user.snapshot.selection, self.rng.random() < 0.6)

    def search(self):
        self.use_method("auto")
        self.user.rest()

    def use_method(self, name):
        self.user.session.configure("Method", self.user.snapshot.settings.but(method=name))

    def write_formula(self):
        names = [typed(column.name) for column in self.user.snapshot.entry.raw.columns if column.numeric]
        self.window.hub.actions["formula"].trigger()
        dialog = self.user.dialog(FormulaDialog)
        formula = self.rng.choice(FORMULAS).format(*self.rng.choices(names, k=2))
        dialog.field.setPlainText(f"F{self.rng.randrange(9)} = {formula}")
        self.user.click(dialog.ok)

    def edit_checklist(self):
        if not self.user.rest().classifier:
            self.open("awkward")
            self.user.rest()
        self.use_method("checklist")
        self.user.rest()
        dock = self.window.workspace.guests["Checklist"]
        if dock.isHidden():
            return
        dock.bring_up()
        self.user.rest()
        table = dock.panel.table
        table.setCurrentCell(self.rng.randrange(table.rowCount()), self.rng.choice([LOWER, UPPER]))
        if self.rng.random() < 0.7 and table.currentItem().flags() & Qt.ItemFlag.ItemIsEditable:
            table.currentItem().setText(self.rng.choice(TYPED))
        else:
            dock.panel.drop.click()

    def type_spec_limit(self):
        self.user.rest()
        content = self.user.panel("Measurements").table.content
        if content.lines:
            cell = content.index(self.rng.randrange(len(content.lines)), self.rng.choice(LIMITS))
            content.setData(cell, self.rng.choice(TYPED))
        if self.rng.random() < 0.4:
            self.use_method("spec")

    def change_step(self):
        self.open("log")
        self.user.rest()
        choice = self.rng.choice([each for each in self.user.panel("Data").steps.choices if each.isVisible()])
        others = [choice.itemText(index) for index in range(choice.count() - 1) if index != choice.currentIndex()]
        self.user.choose(choice, self.rng.choice(others))

    def follow(self):
        self.open("awkward")
        self.user.rest()
        self.window.hub.actions["follow"].trigger()
        self.user.rest()

    def append(self):
        """The tester writes on, perhaps in a new file."""
        path, (header, *rows) = self.files["awkward"][0], awkward_table().split("\n")
        if self.rng.random() < 0.3:
            path.replace(path.with_suffix(".1.csv"))
            path.write_text("\n".join([header, *(f"{self.rng.randrange(999)}{row}" for row in rows)]))
        with path.open("a") as file:
            file.writelines(f"\n{self.rng.randrange(999)}{row}" for row in self.rng.sample(rows, 3))

    def use_run_chart(self):
        if not (dock := self.window.workspace.guests["Run chart"]).isHidden():
            dock.bring_up()
            self.user.rest()
            if subjects := dock.panel.subject.count():
                self.user.choose(dock.panel.subject, dock.panel.subject.itemText(self.rng.randrange(subjects)))
            dock.panel.axis.choose(self.rng.random() < 0.5)

    def screen(self):
        """A rule from good parts, and then a later lot that has moved."""
        self.open("good")
        self.user.rest()
        self.use_method(self.rng.choice(["screen", "screen", "pat"]))
        self.user.rest()
        if self.rng.random() < 0.7:
            self.open("drifted")
            self.take_link()

    def use_waveforms(self):
        self.open("recordings")
        self.user.rest()
        self.close_popups()
        steps = self.user.panel("Data").steps
        self.user.type(
            self.rng.choice([steps.window_length, steps.rate]), self.rng.choice([*TYPED[:2], "400", "4 kHz"])
        )
        if not (dock := self.window.workspace.guests["Waveforms"]).isHidden():
            dock.bring_up()
            self.user.choose(dock.panel.domain, self.rng.choice(["Spectrum", "Envelope"]))

    def take_link(self):
        """Any link in Result, with the next step among them."""
        self.user.rest()
        text = self.user.panel("Result").text
        if links := re.findall(r'href="([^"]+)"', text.toHtml()):
            text.anchorClicked.emit(QUrl(html.unescape(self.rng.choice(links))))

    def find_column(self):
        data = self.user.panel("Data")
        data.search.setText(self.rng.choice(["", "", "v", "<i>", "[m", "no such"]))
        self.user.choose(data.order, data.order.itemText(self.rng.randrange(data.order.count())))
        data.columns.selectAll()
        data.search.clear()

    def correct_column(self):
        dialog = CorrectionsDialog(self.window.hub, self.window, [self.rng.choice(self.user.snapshot.entry.raw.names)])
        dialog.open()
        self.rng.choice([dialog.unit, dialog.codes]).insert(self.rng.choice(TYPED))
        self.user.click(dialog.ok)

    def export(self):
        if self.user.rest().final:
            self.user.command("export")
            dialog = self.user.dialog(ExportDialog)
            for target in self.rng.sample(list(dialog.formats), 3):
                self.user.click(dialog.formats[target])
                assert dialog.preview.toPlainText() or dialog.facts.text(), "neither the files nor a refusal"

    def weigh(self):
        self.open("calibration")
        self.user.rest()
        for name, role in self.rng.sample([("signal", "Target"), ("trust", "Weights")], 2):
            self.user.pick(self.user.panel("Data").columns, name, role)
        self.search()


def check_agreement(user):
    """The plots, Result and the exported rule all come from one rule."""
    user.panel("Result")
    snapshot = user.rest()
    assert not snapshot.busy
    if snapshot.outcome is None:
        return False
    outcome, result = snapshot.final, user.result
    assert one_line(outcome.words, 1200) in result
    assert outcome.figures() is None or outcome.figures().headline in result
    exported = decode(encode(stored_rule(outcome, snapshot.entry)), "rule.json").rule
    names = [each.name for each in outcome.rule.inputs]
    exported = exported.with_optional(names)  # the watched readings, which a file of these columns would give
    used = outcome.problem.matrix[:, [names.index(each.name) for each in exported.inputs]]
    np.testing.assert_array_equal(exported.predict(used), outcome.rule.predict(outcome.problem.matrix))
    if snapshot.classifier and len(outcome.problem.sample) and not snapshot.frame:
        np.testing.assert_array_equal(snapshot.measured.outcome.decisions.choices, outcome.decisions.choices)
        regions, rule = in_front(user, "Decision regions")
        assert regions.painted is rule or regions.plot.message
        threshold, rule = in_front(user, "Threshold")
        if threshold.scene and threshold.scene.along[0] == "rule":
            assert threshold.scene.found == rule.scorer.model.intervals
    return True


def in_front(user, title):
    """A panel and the rule that it must show now. A hidden one does not keep up with rows that are followed."""
    panel = user.panel(title)
    return panel, user.rest().measured.classifier


@pytest.mark.usefixtures("no_search")  # `search` asks for it now and then
def test_random_use_raises_nothing_and_keeps_everything_in_step(user, tmp_path):
    monkey, rules_checked = Monkey(user, SEED, write_files(tmp_path)), 0
    for step in range(ACTIONS):
        print(step, monkey.act())
        if monkey.rng.random() < 0.3 and user.rest().entry:
            rules_checked += check_agreement(user)
    assert rules_checked > ACTIONS / 20
    user.rest()
    wait_until(lambda: not any(thread.name == "job" for thread in threading.enumerate()), 30)
