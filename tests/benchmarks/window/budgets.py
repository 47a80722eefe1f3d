"""Opening a file of so many rows × 21, and then doing all that a user does."""

import importlib
import multiprocessing
import sys
import threading
import time
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from tests.benchmarks.window.bench import STALL, Bench
from workbench.data.dataset import Role
from workbench.ui.upkeep import LIBRARIES

FEATURES, FRAMES = 20, 30


def write_parts(path, rows):
    """Faults in 3% of the rows, which show in four of the features."""
    from workbench.data.columns import coded_column, number_columns
    from workbench.data.dataset import Dataset
    from workbench.data.writing import save

    rng = np.random.default_rng(7)
    faulty = rng.random(rows) < 0.03
    X = rng.normal(size=(FEATURES, rows))
    X[:4, faulty] = X[:4, faulty] * [[3], [1], [2], [1]] + [[0], [2], [1], [-1.5]]
    columns = number_columns([f"m{j}" for j in range(FEATURES)], (X + 5).round(5).T, ["V"] * FEATURES)
    save(Dataset("parts", (*columns, coded_column("Result", faulty, ("PASS", "FAIL"), Role.label))), path)


class PeakMemory(threading.Thread):
    def __init__(self):
        super().__init__(daemon=True)
        self.idle = self.peak = psutil.Process().memory_info().rss
        self.start()

    def run(self):
        while True:
            self.peak = max(self.peak, psutil.Process().memory_info().rss)
            time.sleep(0.01)


def opening(bench, path, rows):
    start = time.perf_counter()
    first, stall = bench.act(lambda: bench.window.opener.open_paths([path]), lambda: bench.session.snapshot.outcome)
    bench.report("first rule", first, "s", most=max(0.8 * rows / 10**6, 3))
    own = bench.own_work
    stall = max(stall, bench.act(lambda: None)[1])
    remark = f"{1000 * max(own, bench.own_work):.0f} ms of own work"
    bench.report("automatic rule, validated, all drawn", time.perf_counter() - start, "s")
    bench.report("longest stall while opening", 1000 * stall, "ms", most=STALL, remark=remark)


def changing_a_cost(bench):
    """Under `auto`, which then searches again behind the figures."""
    session = bench.session
    settings = session.snapshot.settings.with_cost("FAIL", 20)

    def has_figures():
        return session.snapshot.outcome.stakes == settings.stakes and session.snapshot.outcome.assessment

    took, _ = bench.act(lambda: session.configure("Cost", settings), has_figures)
    bench.report("figures after a change of cost", 1000 * took, "ms", most=100)
    bench.act(lambda: None)


def dragging(bench):
    def measure(name, widget, move, release=None):
        rate, stall = bench.drag(widget, move)
        bench.report(name, rate, "fps", least=FRAMES, remark=f"longest stall {1000 * stall:.0f} ms")
        bench.act(release or (lambda: None))

    threshold, regions = bench.panel("Threshold"), bench.panel("Decision regions")
    line = threshold.limits.lines[-1]
    origin = line.value()

    def move_limit(phase):
        line.setValue(origin + 0.2 * phase)
        line.sigDragged.emit(line)

    measure("drag a limit", threshold.plot.viewport(), move_limit)
    slider = bench.panel("Rule").stakes.costs["FAIL"].slider
    slider.setSliderDown(True)
    measure(
        "drag a cost",
        slider,
        lambda phase: slider.setValue(round(phase * 75 * 1.99) % 75),
        lambda: slider.setSliderDown(False),
    )
    view = regions.plot.view
    measure("pan the regions", regions.plot.viewport(), lambda phase: view.setXRange(phase / 3, 1 + phase / 3))
    compare = bench.panel("Compare")
    from workbench.ui.docks.compare.curves import RocView

    bench.act(lambda: compare.views.choose(RocView))
    canvas, route = compare.view.plot.viewport(), compare.view.pixels()
    start = compare.view.index

    def place(phase):
        return QPointF(*route[int(start + phase * 0.6 * (len(route) - 1 - start))]).toPoint()

    left = Qt.MouseButton.LeftButton
    QTest.mousePress(canvas, left, pos=place(0))
    measure(
        "drag the operating point",
        canvas,
        lambda p: QTest.mouseMove(canvas, place(p)),
        lambda: QTest.mouseRelease(canvas, left, pos=place(1)),
    )
    bench.panel("Measurements")


def acting(bench, folder):
    session, window = bench.session, bench.window

    def rows():
        return window.workspace.docks["Rows"].panel

    def method(name):
        return lambda: window.workspace.docks["Rule"].panel.method.choose(name)

    def without(name):
        return lambda: session.edit("Role", session.snapshot.entry.edits.with_role(name, Role.ignored))

    for name, action in {
        "choose qda": method("qda"),
        "show Rows": window.workspace.docks["Rows"].bring_up,
        "sort Rows": lambda: rows().view.horizontalHeader().setSortIndicator(6, Qt.SortOrder.DescendingOrder),
        "select all rows": lambda: rows().view.selectAll(),
        "exclude a tenth": lambda: session.exclude(np.arange(0, session.snapshot.entry.raw.rows, 10)),
        "undo": session.undo,
        "ignore a column": without("m7"),
        "save decisions": lambda: window.data_commands.save_decisions(folder / "decisions.csv"),
        "save data": lambda: window.data_commands.save_data(folder / "data.h5"),
        "save the project": lambda: window.projects.save_as(folder / "work.quadric"),
        "dark theme": window.hub.actions["theme-dark"].trigger,
        "show Projection": window.workspace.docks["Projection"].bring_up,
        "show Convergence": window.workspace.docks["Convergence"].bring_up,
        "choose perceptron, compiling it": method("perceptron"),
    }.items():
        bench.stall(name, action)
    for name in ("mixture", "auto"):
        soon = time.perf_counter() + 0.25
        bench.act(method(name), lambda soon=soon: time.perf_counter() > soon)
        running = [thread for thread in threading.enumerate() if thread.name == "job"]
        took, _ = bench.act(session.jobs.cancel, lambda running=running: not any(t.is_alive() for t in running))
        bench.report(f"Cancel {name}, until its threads end", 1000 * took, "ms", most=200)


def main(rows, folder):
    print(f"{rows:,} rows × {FEATURES + 1}")
    writer = multiprocessing.get_context("spawn").Process(target=write_parts, args=(folder / "parts.csv", rows))
    writer.start()
    writer.join()
    bench = Bench()
    for name in LIBRARIES:  # as the window does while the user looks for a file
        importlib.import_module(name)
    bench.act(lambda: None)
    memory = PeakMemory()
    opening(bench, folder / "parts.csv", rows)
    if rows >= 10**6:
        bench.report(
            "peak memory over the numeric data", (memory.peak - memory.idle) / (rows * FEATURES * 8), "×", most=2.5
        )
    changing_a_cost(bench)
    dragging(bench)
    acting(bench, folder)
    bench.finish()


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
