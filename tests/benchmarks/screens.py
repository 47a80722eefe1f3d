"""The screen's AUC on public sets, its false alarms on simulated parts, and its speed.

python -m tests.benchmarks.screens [auc] [alarms] [speed] [--runs N]
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors

import algorithms
from tests.good_parts import SORTS, false_alarm_rate, process

SHARED = Path(__file__).resolve().parents[3] / "shared"
SETS = ("kc1", "segment", "grid", "ionosphere", "wine", "glass", "vehicle")
OTHER_SETS = ("breast_cancer", "sonar", "iris", "satellite_train", "vowel_train", "movement_libras", "appendicitis")
CASES = ((40, 10, 0.01), (200, 5, 0.05), (300, 8, 0.01))  # rows, features, and the share asked for


def area(name, seed, **options):
    """Train on a random 60% of the largest class, and take the AUC on all other rows."""
    table = pd.read_csv(next(SHARED.glob(f"*/{name}.csv"))).drop(columns="fold", errors="ignore")
    X, y = table.iloc[:, :-1].to_numpy(float), table.iloc[:, -1].astype(str)
    good = (y == y.value_counts().sort_index().idxmax()).to_numpy()
    training = np.random.default_rng(seed).permutation(np.flatnonzero(good))[: int(0.6 * good.sum())]
    rule, others = algorithms.fit("screen", X[training], **options), np.delete(np.arange(len(X)), training)
    own, bare = (100 * roc_auc_score(~good[others], s) for s in (rule.score(X[others]), peer(X[training], X[others])))
    return own, bare, rule.oddness.shape.name


def peer(training, others):
    """The mean distance to three neighbours, after whitening."""
    sigmas = np.where(np.ptp(training, axis=0) > 0, training.std(axis=0), 1)
    values, vectors = np.linalg.eigh(np.cov((training / sigmas).T))
    whitening = vectors / np.sqrt(values + 1e-3) / sigmas[:, None]
    return NearestNeighbors(n_neighbors=3).fit(training @ whitening).kneighbors(others @ whitening)[0].mean(axis=1)


def auc(runs):
    for names in (SETS, OTHER_SETS):
        found = []
        for name in names:
            *areas, shapes = zip(*(area(name, seed) for seed in range(min(runs, 20))), strict=True)
            found.append(areas)
            print(f"{name:16} screen, peer: {np.mean(areas, axis=1).round(1)}  {dict(Counter(shapes))}", flush=True)
        print(f"{'mean':16} screen, peer: {np.mean(found, axis=(0, 2)).round(2)}")
        print("by seed, screen and then peer:", *np.mean(found, axis=0).round(1).tolist(), sep="\n", end="\n\n")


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
