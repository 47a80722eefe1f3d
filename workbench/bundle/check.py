"""`quadric --check FOLDER`: the built app goes through its main job, to show that nothing was left out of it."""

from __future__ import annotations

import os
import sys
import time
import traceback
import zipfile
from collections.abc import Callable
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
from PySide6.QtWidgets import QApplication

from algorithms.base.monitor import Monitor
from workbench import app, cli, licences
from workbench.analysis.origin import Origin
from workbench.analysis.provenance import stored_rule
from workbench.bundle.formats import ROWS, write_formats, write_recordings
from workbench.data.generated import SAMPLES, Recipe, generate
from workbench.data.reading import read
from workbench.data.writing import save
from workbench.export.rulefile import write_rule
from workbench.export.targets import TARGETS
from workbench.ui.about import Licences
from workbench.ui.plots.plot import Plot
from workbench.ui.window import Window

PATIENCE = 300  # s for any one step


class Failure(Exception):
    pass


def check(folder: Path) -> int:
    """Its files, a picture of the window for each dock and check.txt stay in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["QUADRIC_HOME"] = str(folder / "home")  # the user's own settings and recent files stay as they are
    application = QApplication(sys.argv[:1])
    app.prepare(application)
    journey = Journey(folder)
    try:
        journey.go()
    except Exception:
        journey.say(f"FAILED\n{traceback.format_exc()}")
        return 1
    finally:
        journey.window.hub.close()
    journey.say("Passed.")
    return 0


class Journey:
    def __init__(self, folder: Path) -> None:
        self.window, self._folder = Window(), folder
        self._session, self._lines = self.window.session, list[str]()
        self._faults: list[str] = []
        self.window.hub.refused.connect(self._faults.append)
        sys.excepthook = lambda _, error, __: self._faults.append("".join(traceback.format_exception(error)))

    def go(self) -> None:
        self.window.show()
        for sample in SAMPLES:
            self.window.opener.open(Origin(recipe=sample.recipe))
            self._expect_rule(f"Opened the sample {sample.title}")
        for write in (_write_spreadsheet, _write_blosc, _write_csv):
            path, before = write(self._folder), self._session.snapshot.entry
            self.window.opener.open_paths([path])
            self._expect_rule(f"Opened {path.name}")
            _expect(self._session.snapshot.entry is not before, f"{path.name} did not open")
        self._session.configure("Method", self._session.snapshot.settings.but(method="perceptron"))
        self._expect_rule("Fitted a perceptron", "perceptron")
        self.window.projects.save_as(self._folder / "work.quadric")
        self._settle()
        self.window.opener.open_paths([self._folder / "work.quadric"])
        self._expect_rule("Saved the project and opened it again", "perceptron")
        self._draw_docks()
        self._export()
        self._use_commands()
        self._read_formats()
        manual = self.window.show_manual()
        _expect(len(manual.pages) > 1 and bool(manual.page.toPlainText()), "the manual is missing")
        _expect(not self.window.windowIcon().pixmap(32).isNull(), "the icon is missing")
        self.say(f"Opened the manual, of {len(manual.pages)} pages")
        self._show_licences()

    def say(self, line: str) -> None:
        self._lines.append(line)
        print(line, flush=True)
        (self._folder / "check.txt").write_text("\n".join(self._lines) + "\n", encoding="utf-8")

    def _show_licences(self) -> None:
        texts, dialog = licences.licences(), Licences(self.window)
        dialog.show()
        self._settle()
        dialog.grab().save(str(self._folder / "Licences.png"))
        dialog.close()
        whole = "".join(texts.values())
        for heading in ("PYTHON SOFTWARE FOUNDATION", "GNU LESSER GENERAL PUBLIC", "GNU GENERAL PUBLIC"):
            _expect(licences.GATHERED.is_dir() and f"{heading} LICENSE" in whole, "the licences are missing")
        self.say(f"Showed {len(texts)} licences")

    def _draw_docks(self) -> None:
        for dock in self.window.workspace.all_docks:
            title = dock.windowTitle()
            dock.bring_up()
            self._settle()
            for plot in dock.panel.findChildren(Plot):
                _expect(not (plot.isVisible() and plot.message), f"{title} says: {plot.message}")
            _expect(self.window.grab().save(str(self._folder / f"{title}.png")), f"no picture of {title}")
            self.say(f"Drew {title}")

    def _export(self) -> None:
        snapshot, rule = self._session.snapshot, self._folder / "rule.json"
        assert snapshot.final and snapshot.entry
        write_rule(stored_rule(snapshot.final, snapshot.entry), rule)
        for target in TARGETS:
            _expect(not cli.main(["export", str(rule), "--to", target, "-o", str(self._folder)]), "no export")
        _expect(not cli.main(["drift", str(rule), str(self._folder / "stand.csv")]), "the rule's own rows have drifted")
        for name in ("report.html", "report.pdf"):
            (self._folder / name).unlink(missing_ok=True)
            self.window.save_report(self._folder / name)
            self._settle()
            _expect((self._folder / name).is_file(), f"{name} was not written")
        self.say("Exported the rule as JSON and for every target, and its report as HTML and PDF")

    def _use_commands(self) -> None:
        """Between them they run every method, and read text that is not UTF-8."""
        data, plant = self._folder / "latin.csv", str(self._folder / "plant.h5")
        rows = (f"{u:.3f};{i:.3f};{('gut', 'mäßig')[k]}".replace(".", ",") for (u, i), k in zip(*_rows(), strict=True))
        data.write_text("\n".join(["Länge [µm];Wärme [°C];Class", *rows]), encoding="cp1252")
        for words in (["compare", str(data)], ["generate", "plant", "-o", plant], ["compare", plant]):
            _expect(not cli.main(words), f"quadric {words[0]} failed")
        for words in (["--method", "kernel"], ["--method", "screen"], ["--method", "spec", "--spec", "Länge=-3:2"]):
            _expect(not cli.main(["fit", str(data), *words, "-o", os.devnull]), f"no rule by {words[1]}")
        self.say("Compared every method on the command line")
        _expect(not cli.main(["evaluate", str(data), "--derive", "L [mm] = Länge", "--features", "L"]), "no formula")
        self.say("Converted the unit of a formula")

    def _read_formats(self) -> None:
        for path in write_formats(self._folder):
            _expect(read(path).rows == ROWS, f"{path.name} was misread")
        self.say("Read a file in each format")
        recordings = map(str, write_recordings(self._folder))
        _expect(not cli.main(["evaluate", *recordings, "--method", "lda"]), "no rule for the recordings")
        self.say("Fitted recordings of two sample rates")

    def _expect_rule(self, done: str, method: str = "") -> None:
        self._settle()
        snapshot = self._session.snapshot
        outcome = snapshot.final
        _expect(bool(outcome and outcome.fitted.held_out and method in ("", outcome.rule.method)), snapshot.failure)
        self.say(done)

    def _settle(self) -> None:
        for _ in range(4):  # one piece of work may lead to the next
            _wait_until(lambda: self.window.hub.at_rest)
        _expect(not self._faults, "\n".join(self._faults))


def _wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        QApplication.processEvents()
        time.sleep(0.005)
        if condition():
            return
    raise Failure(f"a step took over {PATIENCE} s")


def _expect(holds: bool, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


def _write_csv(folder: Path) -> Path:
    save(generate(Recipe("stand", 2000), Monitor()), folder / "stand.csv")
    return folder / "stand.csv"


def _rows() -> tuple[np.ndarray, np.ndarray]:
    y = np.arange(400) % 2
    return np.random.default_rng(0).normal(size=(len(y), 2)) + 3 * y[:, None], y


def _write_blosc(folder: Path) -> Path:
    X, y = _rows()
    with h5py.File(folder / "blosc.h5", "w") as file:
        file.create_dataset("X", data=X.round(1), **hdf5plugin.Blosc())
        file.create_dataset("y", data=y, **hdf5plugin.Blosc())
        _expect(file["y"].id.get_storage_size() < y.nbytes, "Blosc did not compress")
    return folder / "blosc.h5"


def _write_spreadsheet(folder: Path) -> Path:
    def row(*cells: str | float) -> str:
        kinds = {str: 'office:value-type="string" office:string-value', float: 'office:value-type="float" office:value'}
        return "".join(f'<table:table-cell {kinds[type(cell)]}="{cell}"/>' for cell in cells)

    X, y = _rows()
    rows = [row("U", "I", "Result"), *(row(*x, ("PASS", "FAIL")[k]) for x, k in zip(X.tolist(), y, strict=True))]
    table = "".join(f"<table:table-row>{cells}</table:table-row>" for cells in rows)
    with zipfile.ZipFile(folder / "sheet.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr("content.xml", f'<document><table:table table:name="Parts">{table}</table:table></document>')
    return folder / "sheet.ods"
