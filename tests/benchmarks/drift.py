"""How often a check for drift alarms on the simulated stand, how often it names a shift, and its class rates.

python -m tests.benchmarks.drift [alarms] [shifts] [rates] [--runs N] [--batches N] [--unnamed] [--method NAME]

Each run has its own training data, of 40 batches by default. With --unnamed no column names the batches.
"""

import argparse

import numpy as np

from algorithms import check_drift
from tests.drifting import TELLING, moved, stand_rule, stand_run

LENGTHS = (1, 3, 10, 40, 400)
PLACES = {"all 10 batches": (10, 0), "the last 10 of 40": (40, 30), "the last 10 of 400": (400, 390)}
PLACES["10 amid 400"] = (400, 200)


def both_ways(rule, run, named):
    return [check_drift(rule, run.X, y, groups=run.groups if named else None) for y in (run.y, None)]


def show(title, shares):
    print(f"{title:44}", *(f"{share:10.1%}" for share in np.mean(shares, axis=0)), flush=True)


def alarms(rules, named):
    for batches in LENGTHS:
        found = [both_ways(rule, stand_run(batches, [1, batches, seed]), named) for seed, rule in enumerate(rules)]
        show(f"alarms in {batches} unchanged batches", [[each.drifted for each in pair] for pair in found])


def shifts(rules, named):
    for title, (batches, first) in PLACES.items():
        right = []
        for seed, rule in enumerate(rules):
            run = stand_run(batches, [2, first, seed]).shifted(seed % 3, first, sigmas=(-1) ** seed)
            right.append([moved(each) == [TELLING[seed % 3].name] for each in both_ways(rule, run, named)])
        show(f"names just the 1σ shift in {title}", right)


def rates(rules, named):
    for batches in (10, 40, 160):
        runs = (stand_run(batches, [3, batches, seed], fault_rate=0.1) for seed in range(len(rules)))
        found = [both_ways(rule, run, named) for rule, run in zip(rules, runs, strict=True)]
        show(f"alarms in {batches} batches with 10% faults", [[each.drifted for each in pair] for pair in found])
        show("  the rate is within two points", [[abs(f.rates["FAIL"] - 0.1) <= 0.02 for f in pair] for pair in found])


if __name__ == "__main__":
    parser, parts = argparse.ArgumentParser(description=__doc__), {"alarms": alarms, "shifts": shifts, "rates": rates}
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--batches", type=int, default=40)
    parser.add_argument("--unnamed", action="store_true")
    parser.add_argument("--method", default="qda")
    given = parser.parse_args()
    fitted = [stand_rule(seed, given.batches, not given.unnamed, given.method) for seed in range(given.runs)]
    print(f"{'':44}   labelled unlabelled")
    for part in given.parts or parts:
        parts[part](fitted, not given.unnamed)
