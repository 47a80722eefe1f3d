from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from algorithms.assess.metrics import assess
from algorithms.assess.validation import Validation, hold_out, judged_on
from algorithms.base.blocks import BLOCK_VALUES
from algorithms.base.errors import Cancelled, InputError
from algorithms.base.monitor import Monitor
from algorithms.densities.plugin import NormalOptions, fit_lda
from algorithms.policy import Reason
from algorithms.rules.training import Learner
from algorithms.sampling.folds import bounded_rows
from tests.algorithms.assess.problems import context_of, learner_of, normal_classes, sample_of, validated
from tests.production import Line

SCHEMES = ["auto", "random", "contiguous", "time", "loo"]


def training_rows(sample, scheme):
    """The rows that each fold's fit was given."""
    seen = []

    def spy(training, options, context):
        seen.append(training.rows)
        return fit_lda(training, options, context)

    held_out = hold_out(sample, Learner("spy", spy, NormalOptions()), context_of(sample), Validation(scheme=scheme))
    return seen, held_out


def test_posteriors_are_those_of_scikit_learn_on_the_same_folds():
    X, labels = normal_classes((60, 30, 20))
    sample = sample_of(X, labels)
    context, of_row = context_of(sample, priors={"A": 0.2}), Validation().divide(sample).of_row
    posteriors = hold_out(sample, learner_of("lda", unbiased=False), context).decide(context.policy).posteriors
    for fold in range(5):
        peer = LinearDiscriminantAnalysis().fit(X[of_row != fold], labels[of_row != fold])
        shares = peer.predict_proba(X[of_row == fold]) * context.policy.priors / peer.priors_
        assert posteriors.T[of_row == fold] == pytest.approx(shares / shares.sum(axis=1, keepdims=True))


def test_a_batch_is_never_on_both_sides():
    batches = np.arange(200) % 13
    seen, held_out = training_rows(sample_of(*normal_classes(), batches), "auto")
    assert (held_out.kind, len(seen)) == ("grouped", 5)
    assert all(not set(batches[rows]) & set(np.delete(batches, rows)) for rows in seen)
    assert (np.bincount(np.concatenate(seen)) == 4).all()


@pytest.mark.parametrize(("batches", "ends"), [(None, [34, 67, 100, 134, 167]), (np.arange(200) // 50, [50, 100, 150])])
def test_time_order_trains_only_on_the_past(batches, ends):
    seen, held_out = training_rows(sample_of(*normal_classes(), batches), "time")
    assert [rows.tolist() for rows in seen] == [list(range(end)) for end in ends]
    assert held_out.rows.tolist() == list(range(ends[0], 200))


def test_ordered_rows_are_held_out_in_stretches():
    seen, held_out = training_rows(sample_of(normal_classes()[0], np.arange(200) // 100, ordered=True), "auto")
    assert held_out.description == "5 stretches of the file"
    assert np.delete(np.arange(200), seen[1]).tolist() == [row for row in range(200) if row % 100 * 15 // 100 % 5 == 1]


def test_progress_names_the_group_and_cancel_stops_it():
    sample, stages = sample_of(*normal_classes(), np.arange(200) // 10), []
    monitor = Monitor(lambda stage, fraction: stages.append(stage) or (fraction > 0.3 and monitor.cancel()))
    with pytest.raises(Cancelled):
        hold_out(sample, learner_of("qda"), context_of(sample, monitor), group_name="Batch")
    assert stages == [f"Validating by Batch, round {fold} of 5" for fold in (1, 2, 3)]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_rows_with_gaps_stay_and_are_undecided(scheme):
    X, labels = normal_classes()
    X[[150, 160], 1] = np.nan, np.inf
    held_out, policy = validated(sample_of(X, labels), "qda", scheme)
    figures = assess(held_out, policy)
    assert held_out.rows[figures.decisions.reasons == Reason.MISSING].tolist() == [150, 160]
    assert figures.undecided == 2


@pytest.mark.parametrize("scheme", ["auto", "loo"])
@pytest.mark.parametrize("method", ["lda", "qda", "threshold", "parzen"])
def test_a_class_of_one_row_is_missed_and_said_so(scheme, method):
    held_out, policy = validated(sample_of([1, 2, 3, 4, 5, 9], list("AAAAAB")), method, scheme)
    assert assess(held_out, policy).misses[1].count == 1
    assert "Some rounds of validation had no B to learn from, so they could not recognise it." in held_out.notes


def test_a_fold_with_nothing_to_learn_is_decided_by_the_priors():
    held_out, policy = validated(sample_of([0] * 11 + [1], list("AAAAAAAABBBB")), "lda")
    assert held_out.decide(policy).choices[-1] == 0
    assert "gave no rule" in held_out.notes[0]


def test_a_class_whose_training_rows_all_have_gaps_costs_only_that_class():
    X, labels = normal_classes((50, 50, 5), gap=8)
    X[np.flatnonzero(labels == "C")[1:], 0] = np.nan
    assert [misses.count for misses in assess(*validated(sample_of(X, labels))).misses] == [0, 0, 5]


def test_classes_that_are_each_one_batch_are_validated_in_stretches_with_a_warning():
    X, labels = normal_classes(gap=8)
    held_out, policy = validated(sample_of(X, labels, labels))
    assert (held_out.kind, assess(held_out, policy).risk) == ("contiguous", 0)
    assert held_out.notes[0].startswith("Each class comes from a single Batch")


def test_faults_from_one_batch_count_as_missed():
    X, labels = normal_classes((180, 20), gap=8)
    held_out, policy = validated(sample_of(X, labels, np.where(labels == "B", 0, np.arange(200) % 9)))
    misses = assess(held_out, policy).misses[1]
    assert misses.rate == 1
    assert misses.interval[0] < 0.05
    assert held_out.notes[0].startswith("B comes from a single Batch")


def test_fixed_limits_hold_in_every_fold_whatever_the_costs():
    X, labels = normal_classes(features=1)
    sample, learner = sample_of(X, labels), learner_of("threshold", limits=[0.5], winners=["A", "B"])
    context = context_of(sample, costs={"A": 1000})
    assert (hold_out(sample, learner, context).decide(context.policy).choices == (X[:, 0] > 0.5)).all()


def test_folds_whose_rules_have_no_fixed_limits_go_by_the_costs_beside_those_that_have():
    X, labels = normal_classes(features=1, gap=9)
    sample, turns = sample_of(X, labels), iter(range(5))
    limits = learner_of("threshold", limits=[4.5], winners=["A", "B"])

    def either(training, options, context):
        return limits.fit(training, limits.options, context) if next(turns) % 2 else fit_lda(training, options, context)

    context = context_of(sample, costs={"B": 5})
    held_out = hold_out(sample, Learner("either", either, NormalOptions()), context)
    assert (held_out.decide(context.policy).choices == sample.y).all()


def test_a_test_set_may_lack_a_class():
    X, labels = normal_classes()
    sample = sample_of(X, labels)
    context = context_of(sample)
    trained = learner_of("lda").train(sample, context)
    figures = assess(judged_on(trained.scorer, sample.take(np.flatnonzero(labels == "A")), "test"), context.policy)
    assert figures.risk == figures.misses[0].rate > 0
    assert (figures.misses[1].rate, figures.misses[1].interval) == (None, (0, 1))
    with pytest.raises(InputError, match="no row"):
        judged_on(trained.scorer, sample.take(np.arange(0)), "test")


def test_one_fold_is_refused():
    with pytest.raises(InputError, match="at least 2 folds"):
        Validation(folds=1)


def test_one_class_is_refused():
    sample = sample_of(*normal_classes())
    with pytest.raises(InputError, match="only one class"):
        hold_out(sample.take(sample.rows_of(0)), learner_of("lda"), context_of(sample))


@given(st.integers(0, 1000), st.sampled_from(SCHEMES), st.booleans())
def test_figures_do_not_depend_on_units_or_names(seed, scheme, grouped):
    X, labels = normal_classes((25, 15, 12), seed=seed)
    groups = np.arange(len(X)) // 4 if grouped else None
    renamed = np.array([{"A": "Z", "B": "B", "C": "A"}[label] for label in labels])
    other = sample_of(X[:, ::-1] * [1e-12, 1, 1e9] + [0, 1e4, 0], renamed, None if groups is None else -groups)
    first = assess(*validated(sample_of(X, labels, groups), "qda", scheme, costs={"B": 5}))
    second = assess(*validated(other, "qda", scheme, costs={"B": 5}))
    assert (first.risk, *first.risk_interval) == pytest.approx((second.risk, *second.risk_interval))


@given(st.lists(st.integers(0, 2), min_size=2, max_size=9), st.sampled_from(SCHEMES), st.booleans(), st.data())
def test_any_tiny_sample_gets_figures(labels, scheme, grouped, data):
    labels = [0, 1, *labels]
    values = data.draw(st.lists(st.sampled_from([0, 1, 2.5, np.nan]), min_size=len(labels), max_size=len(labels)))
    values[:2] = 0, 1
    sample = sample_of(values, labels, np.arange(len(labels)) // 2 if grouped else None)
    figures = assess(*validated(sample, data.draw(st.sampled_from(["lda", "qda", "threshold"])), scheme))
    assert 0 <= figures.risk_interval[0] <= figures.risk <= figures.risk_interval[1] <= 1 + 1e-12


def test_bounded_rows_keep_rare_classes_whole():
    sample = sample_of(*normal_classes((5000, 30, 900)))
    assert sample.take(bounded_rows(sample, 1030)).counts.tolist() == [500, 30, 500]
    assert sample.take(bounded_rows(sample, 3000)).counts.tolist() == [2070, 30, 900]


@pytest.mark.parametrize("repeats, features", [(2, 4), (6, 2), (3, 60)])
def test_repeated_readings_of_noise_are_held_out_together(repeats, features):
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(600 // repeats) % 2, repeats)
    X = np.repeat(rng.normal(size=(600 // repeats, features)), repeats, axis=0)
    sample = sample_of(X + 0.01 * rng.normal(size=X.shape), y)
    context = context_of(sample)
    usual, random = (
        hold_out(sample, learner_of("parzen", width=0.05), context, Validation(scheme=scheme))
        for scheme in ("auto", "random")
    )
    assert (
        (usual.decide(context.policy).choices != y).mean() > 0.35 > (random.decide(context.policy).choices != y).mean()
    )
    assert usual.description == "5 stretches of the file"
    assert "may flatter" in random.notes[0]


def test_repeated_readings_without_a_group_are_pointed_out():
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(40) % 2, 6)
    X = np.repeat(rng.normal(size=(40, 4)), 6, axis=0) + 0.2 * rng.normal(size=(240, 4))

    def notes(order, scheme="auto", ordered=False):
        sample = replace(sample_of(X[order], y[order]), ordered=ordered)
        return " ".join(hold_out(sample, learner_of("qda"), context_of(sample), Validation(scheme=scheme)).notes)

    assert "Neighbouring rows" in notes(np.arange(240), "random")
    assert "may flatter" in notes(np.arange(240), "random", ordered=True)
    assert notes(np.arange(240)) == notes(rng.permutation(240), "random") == ""


def test_values_too_large_to_square_are_still_dealt_into_folds():
    X = np.random.default_rng(0).random((150, 3)) * [1.5e308, 1, 1]
    assert Validation().divide(sample_of(X, np.arange(150) % 2)).count == 5


@pytest.mark.parametrize("rows, features", [(100, 2), (100, 300), (3000, 5)])
def test_rows_that_are_sorted_by_a_reading_are_dealt_at_random(rows, features):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(rows, 1)) + 0.1 * rng.normal(size=(rows, features)), rng.integers(0, 2, rows)
    X[:, 0] = np.round(2 * X[:, 0])
    for key, order in ((0, X[:, 0].argsort()), (1, X[:, 1].argsort()[::-1]), (1, np.lexsort((X[:, 1], y)))):
        folds = Validation().divide(sample_of(X[order], y[order]))
        assert folds.description("") == f"5 random sets, as the rows are sorted by x{key}"
    for order in (np.arange(rows), y.argsort(kind="stable")):
        assert Validation().divide(sample_of(X[order], y[order])).kind == "contiguous"


def test_a_counter_beside_readings_that_wander_is_no_sorting():
    sample = Line("drift").draw(np.random.default_rng(0), 1500)
    X = np.column_stack([np.arange(1500), sample.X])
    assert Validation().divide(sample_of(X, sample.y)).kind == "contiguous"


def test_folds_judged_together_give_what_they_give_in_turn():
    sample = sample_of(*normal_classes((BLOCK_VALUES, 3000, 200)))
    together = learner_of("qda")
    first, second = (
        hold_out(sample, learner, context_of(sample)).evidence
        for learner in (together, replace(together, from_moments=False))
    )
    np.testing.assert_array_equal(first.log_densities, second.log_densities)
    np.testing.assert_array_equal(first.untypical, second.untypical)
