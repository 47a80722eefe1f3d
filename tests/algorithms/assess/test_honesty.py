"""The figures against the truth, on problems where fresh rows can be drawn at will."""

from dataclasses import dataclass

import numpy as np
import pytest

from algorithms.assess.checks import data_notes
from algorithms.assess.metrics import assess
from algorithms.assess.notes import result_notes
from algorithms.assess.validation import judged_on
from tests.algorithms.assess.problems import context_of, learner_of, sample_of, validated


@dataclass(frozen=True)
class Problem:
    counts: tuple[int, ...]
    centres: np.ndarray  # classes × features
    spreads: np.ndarray
    freedom: float  # of Student's t
    batches: int
    drift: float
    stakes: dict
    method: str

    def draw(self, rng, counts, batches):
        y = rng.permutation(np.repeat(np.arange(len(counts)), counts))
        X = self.centres[y] + self.spreads[y] * rng.standard_t(self.freedom, (len(y), self.centres.shape[1]))
        if not self.batches:
            return sample_of(X, y)
        groups = rng.integers(batches, size=len(y))
        return sample_of(X + self.drift * rng.normal(size=(batches, X.shape[1]))[groups], y, groups)


def problem_of(kind, rng):
    classes, features = (2 if kind == "rare" else rng.integers(2, 5)), rng.integers(1, 9)
    counts, stakes = tuple(rng.integers(10, 40 if kind == "small" else 300, classes)), {}
    if kind == "rare" or (kind == "drift" and rng.random() < 0.5):
        counts, stakes = (rng.integers(500, 3000), *rng.integers(8, 60, classes - 1)), {"costs": {"1": 50}}
    elif kind == "costs":
        stakes = {"costs": {"0": 10}, "priors": {"0": 0.05}, "reject_cost": rng.choice([0.2, 2])}
    centres = rng.normal(size=(classes, features)) * rng.uniform(0, 3.5) / np.sqrt(features)
    spreads = rng.uniform(0.7, 1.5, (classes, features))
    batches, drift = (rng.integers(5, 40), rng.uniform(0.2, 1.5)) if kind == "drift" else (0, 0)
    method = rng.choice(["lda", "qda", "naive", "threshold"])
    return Problem(counts, centres, spreads, rng.choice([4, 100]), batches, drift, stakes, method)


def covered(kind, seed):
    """Whether the intervals on the risk and on each miss rate hold the truth, and the risk interval's width."""
    rng = np.random.default_rng(seed)
    problem = problem_of(kind, rng)
    sample = problem.draw(rng, problem.counts, problem.batches)
    held_out, policy = validated(sample, problem.method, **problem.stakes)
    figures = assess(held_out, policy)
    scorer = learner_of(problem.method).train(sample, context_of(sample)).scorer
    truth = assess(judged_on(scorer, problem.draw(rng, [10_000] * len(problem.counts), 4000), "test"), policy)
    low, high = figures.risk_interval
    misses = [m.interval[0] <= t.rate <= m.interval[1] for m, t in zip(figures.misses, truth.misses, strict=True)]
    return low <= truth.risk <= high, np.mean(misses), (high - low) / figures.constant_risk


@pytest.mark.parametrize("kind", ["plain", "small", "rare", "costs", "drift"])
def test_intervals_cover_the_truth_without_being_vacuous(kind):
    risk, misses, width = np.mean([covered(kind, seed) for seed in range(40)], axis=0)
    assert risk >= 0.9
    assert misses >= 0.9
    assert width < (0.25 if kind == "plain" else 0.75)


@pytest.mark.parametrize("method", ["lda", "qda", "rda", "threshold"])
def test_27_columns_of_noise_on_30_rows_are_a_coin_toss(method):
    samples = [sample_of(np.random.default_rng(seed).normal(size=(30, 27)), np.arange(30) % 2) for seed in range(30)]
    risks = [assess(*validated(sample, method)).risk for sample in samples]
    assert np.mean(risks) == pytest.approx(0.5, abs=0.05)
    assert any("separation in the plot is not real" in note for note in data_notes(samples[0]))


def drifting(seed):
    """Each of 20 batches is of one class, and the features tell only of the batch."""
    rng = np.random.default_rng(seed)
    batches = np.repeat(np.arange(20), 25)
    return sample_of(2 * rng.normal(size=(20, 8))[batches] + rng.normal(size=(500, 8)), batches % 2, batches)


def test_features_that_only_drift_have_the_risk_of_chance():
    by_batch = [assess(*validated(drifting(seed), "lda")) for seed in range(90)]
    at_random = [assess(*validated(drifting(seed), "lda", "random")) for seed in range(5)]
    assert np.mean([figures.risk for figures in by_batch]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([figures.risk_interval[0] < 0.5 < figures.risk_interval[1] for figures in by_batch]) >= 0.9
    assert np.mean([figures.risk for figures in at_random]) < 0.3


def test_two_percent_faults_and_a_rule_that_passes_everything():
    labels = np.where(np.arange(2000) % 50, "PASS", "FAIL")
    held_out, policy = validated(sample_of(np.random.default_rng(0).normal(size=(2000, 3)), labels))
    notes = result_notes(held_out, assess(held_out, policy), policy)
    assert notes[0] == "The rule passes everything as PASS: it misses 40 of 40 FAIL."
    assert "no better than a constant decision" in notes[1]
