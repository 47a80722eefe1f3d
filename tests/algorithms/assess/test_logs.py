"""Logs as testers write them: retests, copies and drift must not flatter the figure or mislead the search."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

import algorithms
from algorithms.assess.curves import operating_curve
from algorithms.assess.metrics import assess
from algorithms.assess.validation import Validation
from tests.algorithms.assess.problems import sample_of, validated
from tests.production import KINDS, Line


@pytest.mark.parametrize("kind", KINDS)
def test_the_interval_holds_the_risk_on_fresh_parts(kind):
    trials = [Line.random(kind, np.random.default_rng([1, seed])).trial(seed, "lda", 30_000) for seed in range(25)]
    assert sum(found.risk_interval[0] <= risk <= found.risk_interval[1] for found, _, risk in trials) >= 22


@pytest.mark.parametrize("gap", [3, 5, 12])
def test_independent_rows_and_a_good_rule_get_about_the_binomial_interval(gap):
    figures = Line("independent", rate=0.3, gap=gap, cost=1).trial(0, "lda", 10)[0]
    exact = binomtest(figures.errors + figures.undecided, figures.rows).proportion_ci()
    assert figures.risk_interval == pytest.approx(exact, rel=0.05)


@pytest.mark.parametrize("scheme", ["auto", "random", "contiguous", "time"])
@pytest.mark.parametrize("batched", [False, True])
def test_the_runs_of_a_part_and_the_copies_of_a_row_share_a_fold(scheme, batched):
    rng = np.random.default_rng(0)
    parts, y = rng.integers(150, size=400), rng.integers(2, size=400)
    X = rng.normal(size=(400, 2))
    X[300:], y[300:] = X[:100], y[:100]
    parts[300:] = 150 + np.arange(100)
    sample = replace(sample_of(X, y, np.arange(400) // 40 if batched else None), parts=parts)
    of_row = Validation(scheme=scheme).divide(sample).of_row
    assert len(set(zip(parts, of_row, strict=True))) == len(set(parts))
    assert (of_row[300:] == of_row[:100]).all()
    assert len(set(of_row)) >= 5


def test_a_retested_part_counts_once_in_the_priors_the_rates_and_the_intervals():
    once = Line("independent", parts=600, rate=0.2).draw(np.random.default_rng(0), 600)
    runs = np.repeat(np.arange(600), np.where(once.y * (once.X[:, 0] > 1.5), 5, 1))
    retested = replace(once.take(runs), parts=runs)
    held_out, policy = validated(once)
    again = replace(held_out.of_rows(runs), parts=runs)
    plain, found = assess(held_out, policy), assess(again, policy)
    assert validated(retested)[1].priors == pytest.approx(policy.priors)
    assert (found.rows, found.parts) == (len(runs), 600)
    assert (found.risk, found.misses[1].rate) == pytest.approx((plain.risk, plain.misses[1].rate))
    assert found.risk_interval == pytest.approx(plain.risk_interval)
    assert found.misses[1].interval == pytest.approx(plain.misses[1].interval)
    assert operating_curve(again, policy, 1).present.risk == pytest.approx(plain.risk)


def test_python_takes_the_parts_and_leaves_those_without_a_name_apart():
    X, y = np.arange(8.0), ["PASS"] * 4 + ["FAIL"] * 4
    rule = algorithms.fit("lda", X, y, parts=[None, None, "", "a", "b", "b", "b", "b"])
    assert rule.policy.priors.tolist() == pytest.approx([0.2, 0.8])


def test_a_file_whose_rows_all_stand_twice_is_still_a_coin_toss_and_every_row_counts():
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.tile(np.arange(300), 2))
    figures = assess(*validated(sample_of(rng.normal(size=(300, 3))[rows], rows % 2), "parzen"))
    assert 0.42 < figures.risk < 0.6
    assert figures.parts == 600


def test_coarse_readings_that_match_by_chance_are_no_copies():
    X = np.random.default_rng(0).integers(2, size=(400, 5))
    sample = sample_of(X, X.sum(axis=1) % 2)
    assert sample.twins is None
    assert assess(*validated(sample, "parzen")).risk == 0


@pytest.mark.parametrize("seed", range(4))
def test_auto_leaves_out_features_that_only_drift(seed):
    sample = Line("drift", 2000, span=300, shift=0).draw(np.random.default_rng(seed), 2000)
    rule = algorithms.fit("auto", sample.X, sample.y, costs={1: 10})
    assert not {4, 5} & set(rule.fitted.columns)


def test_stretches_lose_no_class_and_no_kind_of_fault_that_came_in_one_spell():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, 2)), (rng.random(3000) < 0.06).astype(int)
    spell = np.flatnonzero((np.arange(3000) // 500 == 2) & (rng.random(3000) < 0.06) & (y == 0))
    X[y == 1, 0] += 7
    X[spell, 1], y[spell] = X[spell, 1] + 7, 1
    for order in (np.arange(3000), y.argsort(kind="stable")):
        held_out, policy = validated(sample_of(X[order], y[order]), "qda")
        assert held_out.kind == "contiguous"
        assert assess(held_out, policy).misses[1].count <= 2
