"""Fit `qda` to a 3 GB HDF5 file and a 3 GB CSV, apply the rule, and check the memory that each command needs.

    python -m tests.benchmarks.streaming [GIGABYTES]

It needs about one and a half times that much free in the temporary folder, and exits with 1 if a check fails.
"""

import io
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import psutil

import algorithms
import workbench
from workbench.data.columns import coded_column, number_columns
from workbench.data.writing import write_csv

LIMIT = 1e9  # bytes, of the command and its child processes together
ROWS, FEATURES = 100_000, 20
CLASSES = ("A", "B", "C")


def block():
    """The files repeat these rows, so their rule is known from a fit in memory."""
    rng = np.random.default_rng(0)
    y = rng.choice(len(CLASSES), ROWS, p=[0.9, 0.09, 0.01])
    return rng.normal(size=(ROWS, FEATURES)) * (1 + 0.2 * y[:, None]) + 0.4 * y[:, None], y


def write_text(path, size):
    X, y = block()
    names, text = [f"x{j + 1}" for j in range(FEATURES)], io.BytesIO()
    write_csv(text, [*number_columns(names, X), coded_column("label", y, CLASSES)], header=False)
    repeats = -(-size // text.tell())
    with path.open("wb") as file:
        file.write(",".join([*names, "label\n"]).encode())
        for _ in range(repeats):
            file.write(text.getbuffer())
    return repeats * ROWS


def write_hdf5(path, size):
    X, y = block()
    rows = -(-size // X.nbytes) * ROWS
    with h5py.File(path, "w") as file:
        matrix, labels = file.create_dataset("X", (rows, FEATURES), "f8"), file.create_dataset("y", (rows,), "i1")
        for start in range(0, rows, ROWS):
            matrix[start : start + ROWS], labels[start : start + ROWS] = X, y
    return rows


def peak_memory(title, *arguments):
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-m", "workbench", *arguments], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
        time.sleep(0.02)
    if process.returncode:
        sys.exit(f"{title} failed")
    print(f"{title}: {time.perf_counter() - start:.0f} s, {peak / 1e6:.0f} MB", flush=True)
    return peak


def holds(folder, name, write, size):
    data, rule, decisions = folder / name, folder / "rule.json", folder / "decisions.csv"
    rows = write(data, size)
    title = f"{name}, {data.stat().st_size / 1e9:.1f} GB, {rows:,} rows"
    peaks = [
        peak_memory(f"fit {title}", "fit", data, "--method", "qda", "--set", "unbiased=false", "-o", rule),
        peak_memory(f"apply {title}", "apply", rule, data, "-o", decisions),
    ]
    with decisions.open("rb") as file:
        lines = sum(part.count(b"\n") for part in iter(lambda: file.read(2**24), b""))
    data.unlink()
    decisions.unlink()
    X, y = block()
    expected = algorithms.fit("qda", X, y, unbiased=False).predict_proba(X)
    gap = np.abs(workbench.load_rule(rule).predict_proba(X) - expected).max()
    print(f"{lines - 1:,} decisions; posteriors within {gap:.1g} of the fit in memory", flush=True)
    return max(peaks) < LIMIT and lines == rows + 1 and gap < 1e-9


def main(gigabytes=3.0):
    size = int(gigabytes * 1e9)
    with tempfile.TemporaryDirectory() as folder:
        if shutil.disk_usage(folder).free < 1.5 * size:
            sys.exit(f"{folder} needs {1.5 * gigabytes:g} GB free")
        files = (("large.h5", write_hdf5), ("large.csv", write_text))
        results = [holds(Path(folder), name, write, size) for name, write in files]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*map(float, sys.argv[1:])))
