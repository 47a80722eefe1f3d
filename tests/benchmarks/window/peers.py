"""Launching and panning, beside bare pyqtgraph."""

import subprocess
import sys
import time

import numpy as np

# Each ends at the first turn of the event loop after its window has been painted.
FIRST_PAINT = """
import os
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication
class Watch(QObject):
    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            QTimer.singleShot(0, lambda: os._exit(0))
        return False
def run(application, exec=QApplication.exec):
    watch = Watch()
    application.installEventFilter(watch)
    return exec()
QApplication.exec = run
"""
OURS = FIRST_PAINT + "from workbench.cli import main\nmain([])"
BARE = FIRST_PAINT + "import pyqtgraph as pg\napplication = pg.mkQApp()\nplot = pg.plot([1, 2, 3])\napplication.exec()"


def launch():
    times = {OURS: [], BARE: []}
    for _ in range(7):
        for program, taken in times.items():
            start = time.perf_counter()
            subprocess.run([sys.executable, "-c", program], check=True)
            taken.append(time.perf_counter() - start)
    ours, bare = (min(taken) for taken in times.values())
    print(f"launch: {ours:.2f} s against {bare:.2f} s for a bare pyqtgraph window: {ours / bare:.2f}× (at most 1.2)")
    return ours <= 1.2 * bare


def pan():
    """A frame counts only once it shows the rows binned afresh for the new view."""
    import pyqtgraph as pg
    from PySide6.QtCore import QEventLoop

    from tests.benchmarks.window.bench import Bench
    from tests.driving import generated
    from workbench.analysis.settings import Settings

    bench = Bench()
    bench.act(lambda: bench.session.put("Open", generated("correlated", 10**6, settings=Settings(method="lda"))))
    bench.window.workspace.docks["Decision regions"].close()
    panel = bench.panel("Projection")
    bare = pg.PlotWidget()
    bare.addItem(pg.ScatterPlotItem(*panel.cloud.places.astype(float), pen=None, size=4))
    bare.resize(panel.plot.size())
    bare.show()

    def frame(view, shift):
        start = time.perf_counter()
        view.setRange(xRange=(shift, 1 + shift), yRange=(0, 1), padding=0)
        while not bench.window.hub.at_rest:
            bench.application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        bench.application.processEvents()
        return time.perf_counter() - start

    bench.act(lambda: None)
    ours, theirs = (
        np.median([frame(view, step / 100) for step in range(1, 20)]) for view in (panel.plot.view, bare.getViewBox())
    )
    print(f"pan at 1M rows: {1000 * ours:.1f} ms against {1000 * theirs:.0f} ms for ScatterPlotItem")
    bench.report("times as fast", theirs / ours, "×", least=10)
    bench.finish()


if __name__ == "__main__":
    sys.exit(not {"launch": launch, "pan": pan}[sys.argv[1]]())
