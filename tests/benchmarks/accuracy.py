"""python -m tests.benchmarks.accuracy: how good the rules of `auto` are. Exits 1 if they fall short."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import algorithms
from algorithms.synthetic import GENERATORS
from tests.references import stand, table

SHARED = Path(__file__).parents[3] / "shared"
MOST_ERROR = 0.085
MOST_MAINTENANCE_COST = 100
MOST_TABLE_ERROR, MOST_BEHIND = 0.148, 0.03  # the mean of the tables, and any one of them against the forest
MOST_RATIO = 1.3  # to the Bayes rule's cost
STAND_BAYES_COST = 79  # per 1,000 parts
STAND_SEEDS = range(1000, 1040)


def errors_of(X, y, folds, shuffle=True):
    """The share of rows that are wrong or undecided, and the same with the novelty guard off."""
    wrong = np.zeros(2)
    if shuffle:  # the peers know nothing of order either
        order = np.random.default_rng(0).permutation(len(y))
        X, y, folds = X[order], y[order], folds[order]
    for fold in np.unique(folds):
        out = folds == fold
        rule = algorithms.fit("auto", X[~out], y[~out])
        unguarded = replace(rule, policy=replace(rule.policy, novelty=False))
        wrong += [(each.predict(X[out]) != y[out]).sum() for each in (rule, unguarded)]
    return wrong / len(y)


def reference_folds(shared):
    return json.loads((shared / "reference" / "folds.json").read_text())


def reference_errors(shared, file):
    X, y, _ = table(shared, file)
    return errors_of(X, y, np.array(reference_folds(shared)[file]))


def table_errors(shared):
    """For each labelled table: its name, the errors of `auto`, and the forest's."""
    for name, peers in json.loads((shared / "tables" / "peers.json").read_text()).items():
        if "logistic" in peers:
            rows = pd.read_csv(shared / "tables" / f"{name}.csv")
            y, folds = rows.pop("class").to_numpy(), rows.pop("fold").to_numpy()
            yield name, *errors_of(rows, y, folds, shuffle=False), peers["forest"] / 100


def stand_cost(rule, shared):
    """Per 1,000 parts of the next month. An undecided part is held."""
    X, y, _, _ = stand(shared, "next-month.csv")
    passed = rule.predict(X) == "PASS"
    return 1000 * np.where(y == "FAIL", 50 * passed, ~passed).mean()


def stand_ratio(seed):
    """The true cost of the rule for a generated stand, over that of the Bayes rule."""
    truth = GENERATORS["stand"].truth()
    X, y, batches = truth.draw(5000, seed)
    rule = algorithms.fit("auto", X, np.array(truth.classes)[y], costs={"FAIL": 50}, groups=batches, undecided="FAIL")
    control = truth.control(20_000, 0)
    excess = control.excess_risk(rule.decide(control.points.T).choices, rule.policy)
    return 1 + excess.value / truth.bayes_risk(rule.policy).value


def maintenance_cost(shared):
    """Per 1,000 rows of AI4I without its flags, shuffled, on five random folds, with a miss costing 20."""
    import pandas as pd

    X = pd.read_csv(shared / "jobs" / "ai4i2020.csv", sep=";").iloc[:, 2:9].sample(frac=1, random_state=0)
    y, folds, cost = X.pop("Machine failure").to_numpy(), np.arange(len(X)) % 5, 0
    for fold in range(5):
        out = folds == fold
        wrong = algorithms.fit("auto", X[~out], y[~out], costs={1: 20}).predict(X[out]) != y[out]
        cost += wrong @ np.where(y[out], 20, 1)
    return 1000 * cost / len(y)


def other_sets():
    from sklearn import datasets

    yield "digits", datasets.load_digits(return_X_y=True)
    yield "5 of 20 features", datasets.make_classification(2000, 20, n_informative=5, random_state=0)
    yield "4 classes", datasets.make_classification(2000, 50, n_informative=8, n_classes=4, random_state=0)
    yield "nested spheres", datasets.make_hastie_10_2(2000, random_state=0)


def forest_decisions(X, y, folds, cores=None):
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    return cross_val_predict(RandomForestClassifier(random_state=0, n_jobs=cores), X, y, cv=PredefinedSplit(folds))


def main():
    print(f"{'set':<22}{'error':>8}{'no guard':>10}{'forest':>8}")
    errors = []
    for file in reference_folds(SHARED):
        errors.append(reference_errors(SHARED, file))
        print(f"{file:<22}{errors[-1][0]:>8.1%}{errors[-1][1]:>10.1%}", flush=True)
    mean = np.mean(errors, axis=0)
    print(f"{'mean':<22}{mean[0]:>8.2%}{mean[1]:>10.2%}")
    tables = []
    for name, guarded, unguarded, forest in table_errors(SHARED):
        tables.append((guarded, unguarded, forest))
        print(f"{name:<22}{guarded:>8.1%}{unguarded:>10.1%}{forest:>8.1%}", flush=True)
    ours, unguarded, forests = np.transpose(tables)
    print(f"{'mean':<22}{ours.mean():>8.2%}{unguarded.mean():>10.2%}{forests.mean():>8.2%}")
    is_behind = ours.mean() > MOST_TABLE_ERROR or (ours - forests).max() > MOST_BEHIND
    for name, (X, y) in other_sets():
        folds = np.random.default_rng(0).permutation(len(y)) % 5
        guarded, unguarded = errors_of(X, y, folds)
        print(f"{name:<22}{guarded:>8.1%}{unguarded:>10.1%}{(forest_decisions(X, y, folds) != y).mean():>8.1%}")
    X, y, _, batches = stand(SHARED)
    cost = stand_cost(algorithms.fit("auto", X, y, costs={"FAIL": 50}, groups=batches), SHARED)
    print(f"The stand file: {cost:.1f} per 1,000 parts, {cost / STAND_BAYES_COST:.2f} times the Bayes rule.")
    ratios = [stand_ratio(seed) for seed in STAND_SEEDS]
    print(f"{len(ratios)} generated stands: {np.mean(ratios):.2f} times on average, {max(ratios):.2f} at worst.")
    print(f"AI4I: {(maintenance := maintenance_cost(SHARED)):.1f} per 1,000 rows.")
    if is_behind or maintenance > MOST_MAINTENANCE_COST:
        return 1
    return int(mean[0] > MOST_ERROR or max(cost / STAND_BAYES_COST, np.mean(ratios)) > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
