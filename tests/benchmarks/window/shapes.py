"""Tables of awkward shapes: 40 classes, and far more columns than rows."""

import importlib
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.window.bench import Bench
from tests.driving import entry_of
from workbench.analysis.origin import Origin
from workbench.analysis.settings import Settings
from workbench.ui.upkeep import LIBRARIES


def as_qda(path):
    return entry_of(Origin(paths=(str(path),)), settings=Settings(method="qda"))


def classes(bench, folder):
    print("40 classes, 20,000 rows × 7")
    rng, y = np.random.default_rng(0), np.arange(20_000) % 40
    X = rng.normal(size=(len(y), 6)) + 2.5 * rng.normal(size=(40, 6))[y]
    table = pd.DataFrame(X.round(4), columns=list("uvwxyz")).assign(Class=[f"kind {k}" for k in y])
    table.to_csv(folder / "kinds.csv", index=False)
    entry, session, window = as_qda(folder / "kinds.csv"), bench.session, bench.window
    bench.stall("open", lambda: session.put("Open", entry))
    for title in ("Decision regions", "Rows", "Convergence", "Projection"):
        bench.stall(f"show {title}", window.workspace.docks[title].bring_up)
    soon = time.perf_counter() + 10  # comparing every method takes minutes
    bench.stall("show Compare", window.workspace.docks["Compare"].bring_up, lambda: time.perf_counter() > soon)
    bench.stall("show Measurements", window.workspace.docks["Measurements"].bring_up)
    bench.stall("change a cost", lambda: session.configure("Cost", entry.settings.with_cost("kind 3", 20.0)))
    bench.stall("another feature", lambda: window.workspace.show_measurement("z"))
    bench.stall("select rows", lambda: session.select(np.arange(0, 20_000, 7)))
    bench.stall("choose lda", lambda: session.put("Method", replace(entry, settings=Settings(method="lda"))))
    bench.stall("dark theme", window.hub.actions["theme-dark"].trigger)


def wide(bench, folder):
    print("qda on 300 × 2,048, from reading the file until every dock in front is drawn")
    rng, y, t = np.random.default_rng(0), np.arange(300) % 2, np.arange(2048)
    noise = rng.normal(size=(300, 2048))
    curves = np.sin(t / 50 + 0.2 * noise[:, :1]) + 0.3 * y[:, None] * np.exp(-(((t - 700) / 40) ** 2)) + 0.1 * noise
    words = ["".join(rng.choice(list("abcdefghijklmnop"), 7)) for _ in t]
    for name, X, names in (("noise", noise, words), ("curves", curves, [f"s{j}" for j in t])):
        path = folder / f"{name}.csv"
        pd.DataFrame(X.round(5), columns=names).assign(Result=np.where(y, "FAIL", "PASS")).to_csv(path, index=False)
        start, spent = time.perf_counter(), time.process_time()
        entry = as_qda(path)
        _, stall = bench.act(lambda entry=entry: bench.session.put("Open", entry))
        assert bench.session.snapshot.final.assessment
        remark = f"{time.process_time() - spent:.1f} s of processor time; longest stall {1000 * stall:.0f} ms"
        bench.report(name, time.perf_counter() - start, "s", most=3, remark=remark)


if __name__ == "__main__":
    bench = Bench()
    for library in LIBRARIES:  # as the window does while the user looks for a file
        importlib.import_module(library)
    bench.act(lambda: None)
    {"classes": classes, "wide": wide}[sys.argv[1]](bench, Path(sys.argv[2]))
    bench.finish()
