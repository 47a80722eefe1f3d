"""The steps that the jobs share. They count the user's actions and seconds up to the export."""

import hashlib
import shlex
import time
from pathlib import Path

from tests.reports import Page
from tests.user import User

MOST_ACTIONS = 6


class Operator(User):
    def __init__(self, window, folder):
        super().__init__(window)
        self.folder, self.at_export, self._start = folder, None, None

    def drop(self, *paths):
        self._start = self._start or time.perf_counter()
        return super().drop(*paths)

    def price(self, fault, cost):
        """The step that Result asks for while an escape costs no more than a false alarm."""
        assert "Give the cost of an escape" in self.result
        return self.type(self.panel("Rule").stakes.costs[fault].field, cost)

    def export(self, form="json"):
        """The path of the rule file or, for code, of its folder."""
        self.command("export")
        if form != "json":
            self.click(self.dialog().formats[form])
        self.click(self.dialog().ok)
        path = self.name_file(self.folder / "rule.json" if form == "json" else self.folder)
        self.at_export = self.actions, time.perf_counter() - self._start
        assert self.actions <= MOST_ACTIONS
        return path

    def report(self, rule=None):
        self.command("report")
        return report_in(self.name_file(self.folder / "report.html"), rule)


class Terminal:
    def __init__(self, run):
        self._run, self.actions, self.seconds, self.text = run, 0, 0.0, ""

    def run(self, *arguments, status=0):
        """What the command printed, on both streams."""
        start = time.perf_counter()
        ended, self.text = self._run([str(argument) for argument in arguments])
        self.actions, self.seconds = self.actions + 1, self.seconds + time.perf_counter() - start
        assert ended == status, self.text
        assert self.actions <= MOST_ACTIONS
        return self.text

    def fit(self, *arguments):
        """What it printed, and its report."""
        said = self.run("fit", *arguments, "-o", "rule.json", "--report", "report.html")
        return said, report_in(Path("report.html"), Path("rule.json"))

    def advised(self, option):
        """That option with its value, as the last command suggested it."""
        line = [line for line in self.text.splitlines() if f" {option} " in line][-1]
        return [option, shlex.split(line.rpartition(f" {option} ")[2])[0]]

    def export(self, form):
        """The files that it wrote."""
        assert "quadric export rule.json -o FOLDER --to FORM" in self.text and f" {form} (" in self.text
        self.run("export", "rule.json", "-o", "code", "--to", form)
        return Path("code")


def report_in(path, rule=None):
    """A report that can be signed, for that very rule file if one is given."""
    page = Page(path.read_text(encoding="utf-8"))
    assert ["Approved by", "", "", ""] in page.rows and "before the rule is used" not in page.text
    assert not rule or page.facts["Rule file's SHA-256"] == hashlib.sha256(rule.read_bytes()).hexdigest()
    return page


def plain(text):
    """On one line with single spaces, so that a table reads alike in every interface."""
    return " ".join(text.split())
