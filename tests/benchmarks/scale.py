"""python -m tests.benchmarks.scale [WORD...]: every method's fit and validation, where there is no peer.

It prints the time, the peak memory with the data included, and the longest wait for Cancel, and exits 1 if one is
over its budget. With no word it runs the fits at 1M × 20 by column, as the window holds them.
"""

import itertools
import sys
import time
import tracemalloc
from dataclasses import replace

import numpy as np

import algorithms
from algorithms.api import labelled_sample
from algorithms.assess.validation import hold_out
from algorithms.base.monitor import Monitor
from algorithms.expressions.tables import features_of
from algorithms.methods import METHODS, Classifier
from algorithms.regression import validation
from algorithms.regression.readings import Readings
from algorithms.rules.fits import Context
from algorithms.stakes import Stakes
from tests.benchmarks.tables import LARGE, SMALL, Table

MOST_MEMORY = 2.5  # times the data
JUDGED_BYTES = 100e6  # smaller data is outweighed by the fixed working space
MOST_WAIT = 0.2  # seconds
TABLES = (
    *(replace(LARGE, variant=variant) for variant in ("C", "Fortran", "gaps", "unlabelled rows", "float32")),
    Table(10_000_000, 20, "Fortran"),
    Table(300_000, 7, "text labels", classes=2),
    Table(50_000, 30, "float32", classes=40),
    Table(20_000, 300, "Fortran", classes=4),
    Table(600, 1500, "float32", classes=2),
)


class Watch(Monitor):
    """Keeps the longest time between two checks for Cancel, without the time that other programs took."""

    def __init__(self):
        super().__init__()
        self.moments = []

    def check(self):
        self.moments.append((time.perf_counter(), time.process_time()))

    @property
    def waits(self):
        return np.diff(self.moments, axis=0).min(axis=1)


def fitting(method, X, y, monitor):
    algorithms.fit(method.name, X, y, monitor=monitor)


def validating(method, X, y, monitor):
    features = features_of(X, X.shape[1])
    if isinstance(method, Classifier):
        sample = labelled_sample(X, y, features, monitor=monitor)[0]
        hold_out(sample, method.learner({}), Context(Stakes().policy(sample.classes, sample.counts), monitor))
    else:
        validation.hold_out(Readings.of(X, y, features, algorithms.Feature("y")), method.learner({}), monitor)


def rows_for(method, table):
    X, y = table.make()
    if isinstance(method, Classifier):
        return X, y
    return X, X[:, 0] - X[:, -1] + np.random.default_rng(0).normal(size=len(X))


def measured(work, method, table):
    """A line for the table, and whether the budgets hold. The small run first loads and compiles what is needed."""
    work(method, *rows_for(method, replace(SMALL, variant=table.variant)), Monitor())
    (X, y), watch = rows_for(method, table), Watch()
    tracemalloc.start()
    try:
        watch.check()
        work(method, X, y, watch)
        watch.check()
        memory = 1 + tracemalloc.get_traced_memory()[1] / X.nbytes
    except algorithms.InputError as refusal:
        return f"refused: {refusal}", True
    finally:
        tracemalloc.stop()
    (seconds, cpu), wait = np.subtract(watch.moments[-1], watch.moments[0]), watch.waits.max()
    holds = wait <= MOST_WAIT and (memory <= MOST_MEMORY or X.nbytes < JUDGED_BYTES)
    return f"{seconds:>7.2f} s{cpu:>7.2f} s{memory:>8.2f}×{wait * 1e3:>6.0f} ms" + ("" if holds else "  OVER"), holds


def main(words):
    print(f"{'case':<58}{'time':>9}{'CPU':>9}{'memory':>9}{'Cancel':>9}")
    verdicts = []
    for table, method, (task, work) in itertools.product(
        TABLES,
        [method for method in METHODS.values() if method.name != "spec"],
        (("fit", fitting), ("validation", validating)),
    ):
        name = f"{method.name} {task}, {table}"
        if all(word in name for word in words or ["fit, 1M × 20, Fortran"]):
            line, holds = measured(work, method, table)
            print(f"{name:<58}{line}", flush=True)
            verdicts.append(holds)
    return int(not all(verdicts)) if verdicts else f"No case's name holds {' and '.join(words)}."


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
