"""python -m tests.benchmarks.coverage [METHOD [FILES]]: how often the 95% interval holds the risk on fresh parts."""

import sys

import numpy as np
from scipy.stats import binomtest

from tests.production import KINDS, Line

LEAST_COVERAGE = 0.9
MOST_WIDTH = 1.5  # times the exact binomial interval


def coverage(kind, method, files):
    held = []
    for seed in range(files):
        figures, _, risk = Line.random(kind, np.random.default_rng([1, seed])).trial(seed, method)
        held.append(figures.risk_interval[0] <= risk <= figures.risk_interval[1])
    return np.mean(held)


def relative_widths(method, files):
    """For a good rule on independent rows."""
    for seed in range(files):
        rng = np.random.default_rng([2, seed])
        line = Line("independent", int(rng.integers(300, 3000)), 4, rng.uniform(0.1, 0.5), rng.uniform(3, 8), cost=1)
        figures = line.trial(seed, method, fresh=10)[0]
        exact = binomtest(figures.errors + figures.undecided, figures.rows).proportion_ci()
        yield np.ptp(figures.risk_interval) / (exact.high - exact.low)


def main(method="auto", files=200):
    shares = []
    for kind in KINDS:
        shares.append(coverage(kind, method, int(files)))
        print(f"{kind:<12}{shares[-1]:>7.1%}", flush=True)
    widths = list(relative_widths(method, int(files)))
    print(f"Width over the exact binomial interval: {np.mean(widths):.2f} on average, {max(widths):.2f} at most.")
    return int(min(shares) < LEAST_COVERAGE or max(widths) > MOST_WIDTH)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
