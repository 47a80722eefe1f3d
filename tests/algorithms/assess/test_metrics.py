import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from algorithms.assess.heldout import HeldOut
from algorithms.assess.metrics import assess
from algorithms.policy import Evidence, Policy, Reason
from tests.algorithms.assess.problems import STAKES, normal_classes, sample_of, validated

EVEN = Policy(np.full(2, 0.5), 1 - np.eye(2))


def scored(margins, y, groups=None, ordered=False):
    """A test set on which each row's own class leads by its margin."""
    densities = np.eye(2)[y].T * margins
    evidence = Evidence(densities, np.zeros(len(y), bool), np.zeros(densities.shape, bool))
    return HeldOut(evidence, np.arange(len(y)), y, ("A", "B"), groups, ordered, "test", "")


@pytest.mark.parametrize("stakes", STAKES)
def test_figures_agree_with_a_plain_count(stakes):
    X, labels = normal_classes((80, 50, 20))
    X[:4, 0] = np.nan
    held_out, policy = validated(sample_of(X, labels), "qda", **stakes)
    figures, decisions = assess(held_out, policy), policy.decide(held_out.evidence)
    confusion, risk = np.zeros((3, 4), int), 0
    for true, choice in zip(held_out.y, decisions.choices, strict=True):
        confusion[true, choice] += 1
        loss = policy.losses[true, choice] if choice >= 0 else stakes.get("reject_cost", policy.losses[true].max())
        risk += loss * policy.priors[true] / held_out.counts[true]
    assert figures.confusion.tolist() == confusion.tolist()
    assert figures.risk == pytest.approx(risk)
    assert figures.risk_interval[0] < risk < figures.risk_interval[1]
    assert (figures.rows, figures.undecided) == (150, confusion[:, 3].sum())
    assert figures.errors == 150 - np.trace(confusion) - figures.undecided
    assert [misses.count for misses in figures.misses] == (held_out.counts - confusion.diagonal()).tolist()
    assert figures.reasons[Reason.MISSING] == 4


def test_the_best_constant_decision_follows_the_costs():
    sample = sample_of(*normal_classes((196, 4)))
    cheap, dear = (assess(*validated(sample, costs={"B": cost})) for cost in (10, 100))
    assert (cheap.constant, cheap.constant_risk) == (0, pytest.approx(0.2))
    assert (dear.constant, dear.constant_risk) == (1, pytest.approx(0.98))


@given(st.integers(1, 300), st.floats(0, 1))
def test_independent_rows_get_the_exact_binomial_interval(rows, share):
    missed = round(share * rows)
    held_out = scored(np.where(np.arange(rows + 1) < missed, -1.0, 1.0), np.arange(rows + 1) // rows)
    assert assess(held_out, EVEN).misses[0].interval == pytest.approx(
        scipy.stats.binomtest(missed, rows).proportion_ci()
    )


def test_no_mistakes_still_leave_room_for_risk():
    low, high = assess(scored(np.ones(200), np.arange(200) % 2), EVEN).risk_interval
    assert (low, high) == pytest.approx(scipy.stats.binomtest(0, 200).proportion_ci())


@pytest.mark.parametrize("by", ["groups", "order"])
def test_misses_that_bunch_widen_the_interval(by):
    y, rows = np.arange(2000) % 2, np.arange(2000)
    kinship = {"groups": rows // 100} if by == "groups" else {"ordered": True}
    spread = assess(scored(np.where(rows % 20 < 2, -1.0, 1.0), y, **kinship), EVEN)
    bunched = assess(scored(np.where(rows < 200, -1.0, 1.0), y, **kinship), EVEN)
    assert spread.risk == bunched.risk == pytest.approx(0.1)
    assert spread.risk_interval[1] < 0.12
    assert bunched.risk_interval[1] > 0.3
    assert bunched.misses[0].interval[1] > 0.3


def test_batches_whose_scores_differ_widen_the_interval_before_any_miss():
    rng, y, groups = np.random.default_rng(0), np.arange(4000) % 2, np.arange(4000) // 400
    noise, shifts = rng.normal(size=4000), 2 * rng.normal(size=10)[groups]
    steady = assess(scored(20 + noise, y, groups), EVEN).misses[0]
    drifting = assess(scored(noise + shifts - (noise + shifts).min() + 0.1, y, groups), EVEN).misses[0]
    assert steady.count == drifting.count == 0
    assert steady.interval[1] < 0.004
    assert drifting.interval[1] > 0.03


@pytest.mark.parametrize("batches", [3, 20, None])
def test_batches_that_differ_far_from_the_boundary_leave_the_interval_narrow(batches):
    rng, y = np.random.default_rng(0), (np.arange(10_000) % 30 == 0).astype(int)
    stretch = np.arange(10_000) * (batches or 20) // 10_000
    margins = 500 + rng.normal(size=10_000) + 5 * rng.normal(size=20)[stretch]
    margins[rng.choice(10_000, 9, replace=False)] = -10
    policy = Policy(np.bincount(y) / len(y), EVEN.losses)
    figures = assess(scored(margins, y, stretch if batches else None, ordered=True), policy)
    assert figures.errors == 9
    assert 0.0017 < figures.risk_interval[1] < 0.004


def test_a_group_for_each_row_changes_little():
    margins, y = 1 + np.random.default_rng(0).normal(size=20_000), np.arange(20_000) % 2
    plain, grouped = (assess(scored(margins, y, groups), EVEN) for groups in (None, np.arange(20_000) * 7))
    assert np.ptp(grouped.risk_interval) == pytest.approx(np.ptp(plain.risk_interval), rel=0.1)
