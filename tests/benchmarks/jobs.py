"""The actions and clock seconds of each job in tests/jobs, up to its export: `python -m tests.benchmarks.jobs [WORD]`.

It runs the tests' own steps, with every command in a process of its own and no search shared between interfaces.
"""

import os
import sys
from pathlib import Path

import pytest

INTERFACES = ("window", "command line")


class Tally:
    def __init__(self):
        self.jobs = {}

    def pytest_runtest_logreport(self, report):
        job = Path(report.location[0]).stem.removeprefix("test_").replace("_", " ").capitalize()
        if report.when == "teardown":
            self.jobs.setdefault(job, {}).update(pair for pair in report.user_properties if pair[1])


def main():
    os.environ["QUADRIC_TIMED_JOBS"] = "1"
    os.environ.setdefault("OPENBLAS_NUM_THREADS", str(os.cpu_count()))  # the tests would hold it to one
    tally, chosen = Tally(), " or ".join(sys.argv[1:])
    status = pytest.main([str(Path(__file__).parents[1] / "jobs"), "-q", "-k", chosen], [tally])
    print(f"\n{'job':<14}", *(f"{name:>22}" for name in INTERFACES), "  (actions, seconds)")
    for job, found in tally.jobs.items():
        cells = ("{}, {:5.1f} s".format(*found[name]) if name in found else "" for name in INTERFACES)
        print(f"{job:<14}", *(f"{cell:>22}" for cell in cells))
    return status


if __name__ == "__main__":
    sys.exit(main())
