"""Repeated training and control samples."""

import numpy as np
import pytest

from algorithms.assess.study import StudyOptions, run_study, usual_sizes
from algorithms.base.errors import Cancelled, InputError, Unlearnable
from algorithms.base.monitor import Monitor
from algorithms.base.options import parse
from algorithms.methods import METHODS, Classifier
from algorithms.rules.training import Learner
from algorithms.stakes import Stakes
from algorithms.synthetic import GENERATORS

PLANE = GENERATORS["spherical"].truth()
LDA, QDA = METHODS["lda"].learner({}), METHODS["qda"].learner({})


def steps(truth=PLANE, learners=(LDA,), stakes=None, monitor=None, **options):
    policy = (stakes or Stakes()).policy(truth.classes, truth.counts(1000))
    return run_study(truth, learners, policy, parse(StudyOptions, options, "study"), monitor)


def finished(*arguments, **options):
    return list(steps(*arguments, **options))[-1]


@pytest.mark.parametrize("stakes", [Stakes(), Stakes(costs={"A": 4}, losses={"B": {"B": 0.2}})])
def test_lda_follows_the_theory_down_to_the_bayes_risk(stakes):
    truth = GENERATORS["spherical"].truth({"features": 20})
    study = finished(truth, stakes=stakes, sizes="60, 100, 400, 2000", repeats=60, control_rows=2000)
    (curve,) = study.curves
    np.testing.assert_allclose(curve.risks, study.theory, rtol=0.05)
    assert curve.risks[0] > 1.5 * study.bayes.value
    assert study.bayes.value < curve.risks[-1] < 1.03 * study.bayes.value


def test_the_standard_error_is_the_scatter_between_studies():
    curves = [finished(sizes="30", repeats=8, control_rows=300, seed=seed).curves[0] for seed in range(80)]
    scatter = np.std([curve.risks[0] for curve in curves], ddof=1)
    assert np.sqrt(np.mean([curve.errors[0] ** 2 for curve in curves])) == pytest.approx(scatter, rel=0.25)


def test_results_come_as_they_are_found_and_stay_as_they_were_given():
    reports = []
    studies = list(steps(sizes="50, 20, 20", repeats=2, monitor=Monitor(lambda *report: reports.append(report))))
    assert [study.curves[0].repeats.tolist() for study in studies] == [[1, 0], [1, 1], [2, 1], [2, 2]]
    assert np.isfinite(studies[0].curves[0].risks).tolist() == [True, False]
    assert np.isfinite(studies[2].curves[0].errors).tolist() == [True, False]
    assert [fraction for _, fraction in reports] == [0, 0.25, 0.5, 0.75]
    assert reports[-1][0] == "Repeat 2 of 2: lda on 50 rows"


def test_a_result_depends_on_the_seed_and_not_on_its_company():
    alone = finished(sizes="40", repeats=3).curves[0].risks[0]
    assert finished(learners=(QDA, LDA), sizes="10, 40", repeats=3).curves[1].risks[1] == alone
    assert finished(sizes="40", repeats=3, seed=1).curves[0].risks[0] != alone


def test_cancel_stops_it():
    monitor = Monitor()
    running = steps(monitor=monitor)
    next(running)
    monitor.cancel()
    with pytest.raises(Cancelled):
        next(running)


@pytest.mark.parametrize("name", ["stand", "two-roots", "many-classes", "separable"])
def test_every_method_survives_the_smallest_samples(name):
    truth = GENERATORS[name].truth()
    learners = [method.learner({}) for method in METHODS.values() if isinstance(method, Classifier)]
    study = finished(truth, learners, sizes=len(truth.classes) + np.array([0, 3]), repeats=2, control_rows=100)
    for curve in study.curves:
        explained = any(note.startswith(f"{curve.method} gave no rule") for note in study.notes)
        assert explained or (curve.risks >= study.bayes.value).all(), curve.method


def test_a_method_that_refuses_a_sample_leaves_a_gap_and_a_note():
    def choosy(sample, options, context):
        if len(sample) < 10:
            raise Unlearnable("Too few rows.")
        return LDA.fit(sample, options, context)

    study = finished(learners=(Learner("choosy", choosy, LDA.options), LDA), sizes="4, 6, 30", repeats=2)
    assert study.curves[0].repeats.tolist() == [0, 0, 2]
    np.testing.assert_array_equal(study.curves[0].risks, [np.nan, np.nan, study.curves[1].risks[2]])
    assert study.notes == (
        "choosy gave no rule for 4 samples of 4 or 6 rows, which its curve leaves out. Too few rows.",
    )


@pytest.mark.parametrize(
    ("name", "learner", "stakes", "applies"),
    [
        ("unequal-priors", LDA, Stakes(), True),
        ("collinear", LDA, Stakes(), True),
        ("spherical", QDA, Stakes(), False),
        ("spherical", LDA, Stakes(reject_cost=0.2), False),
        ("unequal-covariances", LDA, Stakes(), False),
        ("skewed", LDA, Stakes(), False),
        ("wide", LDA, Stakes(), False),
    ],
)
def test_theory_is_given_only_where_it_applies(name, learner, stakes, applies):
    study = next(steps(GENERATORS[name].truth(), (learner,), stakes, sizes="50"))
    assert (study.theory is not None) == applies


@pytest.mark.parametrize(
    ("name", "options", "span"),
    [
        ("spherical", {}, (10, 500)),
        ("stand", {}, (200, 10_000)),
        ("wide", {"features": 400}, (10, 2000)),
        ("normal", {"priors": "1 1e-30"}, (100_000, 5_000_000)),
    ],
)
def test_usual_sizes_follow_the_rarest_class_and_the_features(name, options, span):
    sizes = usual_sizes(GENERATORS[name].truth(options))
    assert (sizes[0], sizes[-1]) == span


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"learners": ()}, "at least one method"),
        ({"truth": GENERATORS["many-classes"].truth(), "sizes": "5, 50"}, "6 classes need at least 6 rows"),
        ({"sizes": "10, 1000000000"}, "at most 10,000,000 rows"),
        ({"control_rows": 10**9}, "at most 10,000,000 rows"),
        ({"sizes": "10, 2.5"}, "sizes cannot be"),
    ],
)
def test_an_impossible_study_is_refused_before_any_work(request_, message):
    with pytest.raises(InputError, match=message):
        next(steps(**request_))
