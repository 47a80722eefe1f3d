from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from algorithms.assess.calibration import calibration
from algorithms.assess.curves import operating_curve, point_for_misses, reject_curve
from algorithms.assess.metrics import assess
from algorithms.assess.validation import hold_out
from algorithms.base.errors import InputError
from tests.algorithms.assess.problems import STAKES, context_of, learner_of, normal_classes, sample_of, validated


def troubled():
    """With a gap, a wild row and repeated readings."""
    X, labels = normal_classes((50, 25, 15), features=2)
    X[0, 0], X[1, 1] = np.nan, 90
    return sample_of(X.round(1), labels)


def with_cost(sample, stakes, cost):
    return context_of(sample, **stakes | {"costs": stakes.get("costs", {}) | {"B": cost}}).policy


@pytest.mark.parametrize("stakes", STAKES)
def test_setting_a_points_cost_gives_that_point(stakes):
    sample = troubled()
    held_out, policy = validated(sample, "lda", **stakes)
    curve = operating_curve(held_out, policy, 1)
    assert len(curve.points) > 10
    for point in curve.points:
        figures = assess(held_out, with_cost(sample, stakes, point.cost))
        alarms = np.average(figures.confusion[[0, 2], 1] / sample.counts[[0, 2]], weights=policy.priors[[0, 2]])
        present = policy.priors / sample.counts @ (figures.confusion * policy.charges).sum(axis=1)
        assert (point.miss_rate, point.false_alarm_rate) == pytest.approx((figures.misses[1].rate, alarms))
        assert (point.risk, point.constant_risk) == pytest.approx((figures.risk, figures.constant_risk))
        assert point.present_risk == pytest.approx(present)
    assert curve.present.risk == pytest.approx(assess(held_out, policy).risk)


@pytest.mark.parametrize("counts", [(500, 40), (60_000, 30_000)])
def test_the_area_is_that_of_scikit_learn_from_few_points(counts):
    held_out, policy = validated(sample_of(*normal_classes(counts)))
    curve = operating_curve(held_out, policy, 1)
    assert curve.area == pytest.approx(roc_auc_score(held_out.y, held_out.decide(policy).posteriors[1]), abs=5e-4)
    assert len(curve.points) < 400


@pytest.mark.parametrize("most", [0, 0.01, 0.1, 0.5])
def test_a_target_is_met_with_the_fewest_false_alarms(most):
    sample = sample_of(*normal_classes((3000, 300)))
    held_out, policy = validated(sample)
    point = point_for_misses(held_out, policy, 1, most)
    figures = assess(held_out, with_cost(sample, {}, point.cost))
    scores = held_out.decide(policy).posteriors[1]
    limit = np.sort(scores[sample.y == 1])[round(most * 300)]
    assert figures.misses[1].count == round(most * 300)
    assert figures.misses[0].count == (scores[sample.y == 0] >= limit).sum()


def test_a_target_that_gaps_put_out_of_reach_is_refused():
    X, labels = normal_classes()
    X[np.flatnonzero(labels == "B")[:5]] = np.nan
    with pytest.raises(InputError, match="5 of 100 B are missed at any cost"):
        point_for_misses(*validated(sample_of(X, labels)), 1, 0.01)


def test_fixed_limits_give_one_point_and_no_target():
    sample = sample_of(*normal_classes(features=1))
    context = context_of(sample)
    held_out = hold_out(sample, learner_of("threshold", limits=[1]), context)
    (point,) = operating_curve(held_out, context.policy, 1).points
    assert point.risk == assess(held_out, context.policy).risk
    with pytest.raises(InputError, match="fixed"):
        point_for_misses(held_out, context.policy, 1, 0.1)


def test_classes_far_apart_give_a_perfect_curve():
    held_out, policy = validated(sample_of(*normal_classes(gap=100)))
    assert operating_curve(held_out, policy, 1).area == 1
    assert point_for_misses(held_out, policy, 1, 0).false_alarm_rate == 0
    assert [(point.reject_rate, point.error_rate) for point in reject_curve(held_out, policy)] == [(0, 0)]
    assert [part.observed for part in calibration(held_out, policy, 1)] == [0, 1]


@pytest.mark.parametrize("stakes", STAKES)
def test_setting_a_reject_cost_gives_that_point(stakes):
    held_out, policy = validated(troubled(), "lda", **stakes)
    points = reject_curve(held_out, policy)
    assert points[0].reject_cost is None
    assert points[-1].reject_rate > 0.8
    for point in points:
        confusion = assess(held_out, replace(policy, reject_cost=point.reject_cost, fallback=None)).confusion
        shares = confusion * (policy.priors / held_out.counts)[:, None]
        assert point.reject_rate == pytest.approx(shares[:, -1].sum())
        assert point.error_rate == pytest.approx(1 - np.trace(shares) / shares[:, :-1].sum())


@pytest.mark.parametrize("priors", [{}, {"B": 0.5}])
@pytest.mark.parametrize("grouped", [False, True])
def test_the_true_model_is_calibrated_down_to_rare_faults(priors, grouped):
    X, labels = normal_classes((50_000, 1000), features=1)
    bins = calibration(
        *validated(sample_of(X, labels, np.arange(len(X)) // 500 if grouped else None), priors=priors), 1
    )
    assert sum(part.rows for part in bins) == 51_000
    assert sum(part.predicted < 0.02 for part in bins) >= 3
    assert sum(not part.interval[0] <= part.predicted <= part.interval[1] for part in bins) <= 1


def test_an_overconfident_model_is_shown_up():
    X, labels = normal_classes((3000, 3000), features=1)
    bins = calibration(*validated(sample_of(np.tile(X, 5), labels), "naive"), 1)
    assert bins[1].interval[0] > 100 * bins[1].predicted
