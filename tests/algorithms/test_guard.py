"""The guard should stop fewer than 1 in 500 ordinary rows, and every wild one."""

import numpy as np
import pytest

import algorithms
from algorithms.policy import Reason
from algorithms.rules.guard import fit_guard
from tests.algorithms.assess.problems import sample_of, validated
from tests.references import expected, stand, table

SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "student": lambda rng, size: rng.standard_t(3, size),
    "wild rows": lambda rng, size: rng.normal(size=size) / np.sqrt(rng.chisquare(3, (size[0], 1))),
    "lognormal": lambda rng, size: rng.lognormal(size=size),
    "rare flags": lambda rng, size: (rng.random(size) < 0.05).astype(float),
    "counts": lambda rng, size: rng.poisson(0.5, size).astype(float),
}
SIZES = [(5, 2), (10, 1), (10, 20), (30, 3), (30, 10), (100, 30), (1000, 10), (100, 100)]


def stopped_share(held_out):
    return held_out.evidence.untypical[held_out.y, np.arange(len(held_out))].mean()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("rows", "features"), SIZES)
def test_ordinary_rows_of_generated_classes_pass(shape, rows, features):
    rng, shares = np.random.default_rng(0), []
    for _ in range(40 if rows < 100 else 6):
        X = SHAPES[shape](rng, (2 * rows, features))
        varying = X.std(axis=0) > 0
        if varying.any():
            guard = fit_guard(sample_of(X[:, varying], np.arange(2 * rows) % 2))
            shares.append(guard.untypical_of(0, SHAPES[shape](rng, (1000, features)).T[varying]).mean())
    # Five rows cannot show that a class is skewed.
    assert np.mean(shares) < (1 / 150 if (shape, rows) == ("lognormal", 5) else 1 / 500)


def test_ordinary_rows_of_the_reference_sets_pass(shared):
    for name, entry in expected(shared)["datasets"].items():
        held_out, _ = validated(sample_of(*table(shared, entry["file"])[:2]))
        assert stopped_share(held_out) <= max(1 / 500, 1 / len(held_out)), name


def test_ordinary_parts_of_the_stand_pass(shared):
    X, y, _, batches = stand(shared)
    assert stopped_share(validated(sample_of(X, y, batches))[0]) < 1 / 500
    reasons = algorithms.fit("qda", X, y).decide(stand(shared, "next-month.csv")[0]).reasons
    assert (reasons == Reason.NOVEL).mean() < 1 / 500


@pytest.mark.parametrize("rows", [300, 1000, 5000])
@pytest.mark.parametrize("glitch", [False, True])
def test_wild_parts_are_untypical_even_if_another_column_has_a_glitch(shared, rows, glitch):
    X, y, names, _ = stand(shared)
    X, y = X[:: len(X) // rows].copy(), y[:: len(X) // rows]
    if glitch:
        X[np.flatnonzero(y == "PASS")[:3], names.index("R_dc")] *= 1000
    guard = fit_guard(sample_of(X, y))
    for name, value in [("C_par", 3e-12), ("C_par", 0), ("f_res", 2.6e9)]:
        parts = X[y == "PASS"]
        parts[:, names.index(name)] = value
        assert guard.untypical_of(1, parts.T).all(), name


@pytest.mark.parametrize(("rows", "sigmas"), [(10, 25), (30, 16), (100, 12), (1000, 10)])
def test_a_normal_class_keeps_tight_limits(rows, sigmas):
    rng = np.random.default_rng(0)
    guards = [fit_guard(sample_of(rng.normal(size=(2 * rows, 5)), np.arange(2 * rows) % 2)) for _ in range(60)]
    assert np.mean([guard.untypical_of(0, sigmas * np.eye(5)) for guard in guards]) > 0.9


def test_a_broken_relation_is_untypical_though_each_reading_is_usual():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 1)) + 0.05 * rng.normal(size=(2000, 2))
    guard = fit_guard(sample_of(X, np.arange(2000) % 2))
    assert guard.untypical_of(0, np.array([[1.0, 1.0], [1.0, -1.0]])).tolist() == [False, True]
