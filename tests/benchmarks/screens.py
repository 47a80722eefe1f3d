"""The screen's AUC on public sets, its false alarms on simulated parts, and its speed.

python -m tests.benchmarks.screens [auc] [alarms] [speed] [--runs N]
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor

import algorithms
from tests.good_parts import SORTS, false_alarm_rate, process

SHARED = Path(__file__).resolve().parents[3] / "shared"
SETS = ("kc1", "segment", "grid", "ionosphere", "wine", "glass", "vehicle")
OTHER_SETS = ("breast_cancer", "sonar", "iris", "satellite_train", "vowel_train", "movement_libras", "appendicitis")
CASES = ((40, 10, 0.01), (300, 6, 0.01), (300, 6, 0.05))  # rows, features, and the share asked for


def area(name, seed, **options):
    """Train on a random 60% of the largest class, and take the AUC on all other rows."""
    table = pd.read_csv(next(SHARED.glob(f"*/{name}.csv"))).drop(columns="fold", errors="ignore")
    X, y = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].astype(str)
    good = (y == y.value_counts().sort_index().idxmax()).to_numpy()
    training = np.random.default_rng(seed).permutation(np.flatnonzero(good))[: int(0.6 * good.sum())]
    rule, others = algorithms.fit("screen", X[training], **options), np.delete(np.arange(len(X)), training)
    return 100 * roc_auc_score(~good[others], rule.score(X[others])), rule.oddness.shape.name


def auc(runs):
    for names in (SETS, OTHER_SETS):
        means = []
        for name in names:
            areas, shapes = zip(*(area(name, seed) for seed in range(min(runs, 5))), strict=True)
            means.append(np.mean(areas))
            print(f"{name:16} {means[-1]:5.1f}  {', '.join(dict.fromkeys(shapes))}")
        print(f"{'mean':16} {np.mean(means):5.1f}\n")


def alarms(runs):
    for rows, features, asked in CASES:
        for sort in SORTS:
            rates = [false_alarm_rate(sort, rows, features, asked, seed) for seed in range(runs)]
            found = f"{np.mean(rates):.2%} ± {np.std(rates) / np.sqrt(runs):.2%}"
            print(f"{sort:10} {rows} × {features}, asked for {asked:.0%}: {found}", flush=True)


def speed(_):
    X, _ = process("clustered", 20, np.random.default_rng(0))(100_000)
    for name, work in {
        "screen": lambda: algorithms.fit("screen", X).score(X),
        "screen by neighbours": lambda: algorithms.fit("screen", X, shape="neighbours").score(X),
        "LocalOutlierFactor": lambda: LocalOutlierFactor().fit(X).negative_outlier_factor_,
    }.items():
        start = time.process_time()
        work()
        print(f"{name:22} {time.process_time() - start:.1f} s of processor time", flush=True)


if __name__ == "__main__":
    parser, parts = argparse.ArgumentParser(description=__doc__), {"auc": auc, "alarms": alarms, "speed": speed}
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--runs", type=int, default=200)
    given = parser.parse_args()
    for part in given.parts or parts:
        parts[part](given.runs)
