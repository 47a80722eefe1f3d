import numpy as np
import pytest
import scipy.stats

from algorithms.assess.learning import learning_curve
from algorithms.assess.metrics import assess
from algorithms.assess.validation import Validation
from tests.algorithms.assess.problems import context_of, learner_of, normal_classes, sample_of, validated


def curve_of(sample, scheme="auto"):
    return learning_curve(sample, learner_of("lda"), context_of(sample), Validation(scheme=scheme))


def test_the_curves_close_in_on_the_bayes_risk_from_both_sides():
    sample = sample_of(*normal_classes((2000, 2000), features=20))
    first, *_, last = curve_of(sample).points(context_of(sample).policy)
    bayes = scipy.stats.norm.cdf(-1)
    assert first.training_risk < bayes - 0.05 < bayes + 0.05 < first.risk
    assert (last.training_risk, last.risk) == pytest.approx((bayes, bayes), abs=0.015)


@pytest.mark.parametrize("scheme", ["auto", "random", "time"])
def test_the_curve_ends_at_the_headline_under_any_costs(scheme):
    sample = sample_of(*normal_classes((300, 30)), np.arange(330) // 15)
    held_out, policy = validated(sample, scheme=scheme, costs={"B": 20})
    curve = curve_of(sample, scheme)
    assert curve.points(policy)[-1].risk == pytest.approx(assess(held_out, policy).risk)
    assert list(curve.sizes) == sorted(set(curve.sizes))
    assert not curve.note


def test_large_data_is_cut_short_and_says_so():
    curve = curve_of(sample_of(*normal_classes((99_000, 1000))))
    assert curve.note == "The curve stops at 50,000 of the 100,000 rows."
    assert curve.held_out[0].counts.tolist() == [9000, 1000]


def test_six_rows_give_a_curve():
    sample = sample_of([1, 2, 3, 7, 8, 9], list("AAABBB"))
    assert curve_of(sample).points(context_of(sample).policy)[-1].risk == 0
