"""The waits that users feel: `auto` against a random forest, and whole actions against Quadric 1.0.0."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np

from algorithms.base.monitor import Monitor
from tests.benchmarks.accuracy import SHARED, forest_decisions
from tests.benchmarks.harness import Case, Contest
from workbench.analysis import pipeline
from workbench.cli import work
from workbench.cli.parser import Parser

ROOT, FIRST_RELEASE = Path(__file__).parents[2], "334a5b0"
STAND = [SHARED / "stand" / "stand.csv", "--cost", "FAIL=50"]
JOBS = {
    "the stand": STAND,
    "SECOM": [SHARED / "jobs" / "secom.data.gz", SHARED / "jobs" / "secom_labels.data", "--cost", "1=14"],
    "steel plates": [SHARED / "jobs" / "steel-plates.csv"],
    "AI4I": [SHARED / "jobs" / "ai4i2020.csv", "--cost", "1=20"],
}
FIRST_RULE = """
import os, pathlib, sys
from tests.benchmarks.window.bench import Bench
bench = Bench()
bench.act(lambda: bench.window.opener.open_paths([pathlib.Path(sys.argv[1])]), lambda: bench.session.snapshot.outcome)
print(len(bench.session.snapshot.problem.sample), flush=True)
os._exit(0)
"""


def cases():
    if SHARED.is_dir():
        for name, arguments in JOBS.items():
            yield Case(f"wait: auto and its held-out figure, {name}", 1, partial(against_the_forest, arguments))
        yield Case("wait: quadric compare on the stand, against 1.0.0", 2, comparing)
    yield Case("wait: launch to a first rule, 10M × 20, against 1.0.0", 2, partial(opening, 10**7), slow=True)


def against_the_forest(arguments):
    parser = Parser("fit", "")
    work.declare(parser, streams=False)
    given = parser.parse_args(list(map(str, arguments)))
    origin = work.origin_of(given, given.files)
    entry = work.entry_of(given, origin, work.read(given, origin, Monitor()))
    X, y = (sample := work.problem_in(entry).sample).X, sample.y
    return Contest(
        lambda: pipeline.analyse(work.problem_in(entry), entry.settings, Monitor()),
        lambda: forest_decisions(X, y, np.arange(len(y)) % 5, cores=2),
        lambda ours, theirs: len(ours.held_out) == len(theirs) and ours.assessment.risk < ours.assessment.constant_risk,
        X.nbytes,
    )


def comparing():
    return against_the_first_release(
        ["-m", "workbench", "compare", *STAND], lambda *both: all("auto" in a for a in both)
    )


def opening(rows):
    from tests.benchmarks.window.budgets import write_parts

    write_parts(path := Path(scratch().name) / "parts.csv", rows)
    return against_the_first_release(["-c", FIRST_RULE, path], lambda ours, theirs: int(ours) == int(theirs) == rows)


@cache
def scratch():
    return tempfile.TemporaryDirectory()


def against_the_first_release(arguments, agree):
    """Python with these arguments in each tree, from its start to its end."""
    old = Path(scratch().name) / "1.0.0"
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(old, filter="data")

    def run(tree):
        home = tempfile.mkdtemp(dir=scratch().name)
        settings = {"PYTHONPATH": str(tree), "QT_QPA_PLATFORM": "offscreen", "QUADRIC_HOME": home}
        environment = os.environ | settings | {"PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=tree, env=environment, capture_output=True, text=True, check=True).stdout

    run(old)  # a first run compiles, and the harness times a slow peer only once
    return Contest(partial(run, ROOT), partial(run, old), agree)
