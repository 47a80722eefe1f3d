"""What one more row costs a file that is followed, and a run chart, as the file gets longer. In processor time.

python -m tests.benchmarks.following [ROWS...]
"""

import io
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from algorithms.base.monitor import Monitor
from tests.driving import entry_of
from workbench.analysis import pipeline
from workbench.analysis.applying import write_decisions
from workbench.analysis.drift import DriftWatch
from workbench.analysis.entry import NamedRule
from workbench.analysis.following import follower_for
from workbench.analysis.origin import Origin
from workbench.analysis.provenance import stored_rule
from workbench.analysis.settings import Settings
from workbench.data.edits import Edits
from workbench.state.growing import GrowingSet
from workbench.state.judging import judged, problem_under
from workbench.state.views.cloud import Box
from workbench.state.views.run_chart import run_chart

HEADER = "Serial,Lot,a,b,c,d,Result\n"
CELLS = [
    ",".join(f"{value + 3 * (n % 50 == 0):.4f}" for value in row) + (",FAIL\n" if n % 50 == 0 else ",PASS\n")
    for n, row in enumerate(np.random.default_rng(0).normal(size=(5000, 4)))
]


def write(path, rows):
    with path.open("a") as file:
        file.writelines(f"SN{n},{n // 500},{CELLS[n % len(CELLS)]}" for n in rows)


def milliseconds(work, times=5):
    spent = []
    for _ in range(times):
        began = time.process_time()
        work()
        spent.append(time.process_time() - began)
    return 1000 * float(np.median(spent))


def measure(path, rows):
    monitor, settings, origin = Monitor(), Settings(method="qda"), Origin(paths=(str(path),))
    path.write_text(HEADER)
    write(path, range(len(CELLS)))
    entry = entry_of(origin, settings=settings)
    outcome = pipeline.analyse(pipeline.pose(entry.raw, settings), settings, monitor)
    rule = NamedRule("rule", stored_rule(outcome, entry))
    write(path, range(len(CELLS), rows))
    follower, watch, growth = follower_for(rule.stored, origin), DriftWatch(rule.stored), GrowingSet(rule)
    entry, pieces, numbers = (
        growth.of(entry, list(follower.look(monitor)), monitor).entry,
        [],
        iter(range(rows, 2 * rows)),
    )

    def in_a_script():
        write(path, [next(numbers)])
        pieces.extend(follower.look(monitor))
        write_decisions(rule.stored.rule, pieces[-1:], io.BytesIO(), monitor)
        watch.add(pieces[-1])

    def in_the_window():
        nonlocal entry
        entry = growth.of(entry, [pieces.pop(0)], monitor).entry

    figures = [milliseconds(in_a_script, 30), milliseconds(in_the_window)]
    problem = problem_under(rule, entry.raw, Edits())
    outcome = pipeline.decide(judged(rule, problem, monitor), settings.stakes)
    figures.append(milliseconds(lambda: run_chart(problem, outcome, "a", None, (), monitor), 3))
    cloud, colours = run_chart(problem, outcome, "a", None, (), monitor).cloud, [(0, 0, 0)] * 2
    boxes = (Box(0, 0, 1, 1), Box(0.5, 0, 0.01, 1))
    return figures + [milliseconds(lambda box=box: cloud.image(box, 400, 120, colours, monitor)) for box in boxes]


def main(sizes):
    print(f"{'rows':>12}  new row: script  window   chart: first  whole view  1% view   (ms)")
    for rows in sizes:
        with tempfile.TemporaryDirectory() as folder:
            figures = measure(Path(folder, "log.csv"), rows)
        print("{:>12,}{:>17.1f}{:>8.0f}{:>15.0f}{:>12.0f}{:>9.1f}".format(rows, *figures), flush=True)


if __name__ == "__main__":
    main([int(float(word)) for word in sys.argv[1:]] or [10_000, 100_000, 1_000_000])
