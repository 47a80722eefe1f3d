"""`auto` on problems whose best rule is known, on the stand, and on awkward shapes of data."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import algorithms
from algorithms.assess.design_effects import design_effects
from algorithms.assess.metrics import assess
from algorithms.auto.stepwise import BORROWED_ROWS, RIDGE, ForwardSelection
from algorithms.base.errors import Cancelled
from algorithms.base.monitor import Monitor
from algorithms.models.line import Line
from algorithms.models.linear import Linear
from algorithms.models.warps import Warped
from algorithms.synthetic import GENERATORS
from tests.algorithms.assess.problems import context_of, learner_of, normal_classes, sample_of, validated
from tests.benchmarks.accuracy import reference_errors, stand_cost, stand_ratio
from tests.references import stand


def used(rule):
    return [feature.name for feature in rule.used_features]


def error_of(rule, X, y):
    return (rule.predict(X) != y).mean()


def chequerboard(rows, noise=0):
    X = np.random.default_rng(0).uniform(-1, 1, (rows, 2 + noise))
    return X, np.sin(6 * X[:, 0]) * np.sin(6 * X[:, 1]) > 0


@pytest.mark.parametrize("grouped", [True, False])
def test_on_the_stand_it_finds_the_three_measurements_and_both_kinds_of_fault(shared, grouped):
    X, y, names, batches = stand(shared)
    rule = algorithms.fit("auto", X, y, costs={"FAIL": 50}, groups=batches if grouped else None, features=names)
    assert rule.summary.startswith("Chose a mixture of clusters (2 for FAIL) on C_par, f_res and I_leak: ")
    assert stand_cost(rule, shared) < 1.1 * 79


def test_other_stands_cost_little_more_than_the_bayes_rule():
    assert np.mean([stand_ratio(seed) for seed in range(100, 106)]) < 1.2


@pytest.mark.parametrize(("file", "bound"), [("glass.csv", 0.24), ("synth_train.csv", 0.135), ("vehicle.csv", 0.18)])
def test_real_sets_that_each_need_another_family(shared, file, bound):
    assert reference_errors(shared, file)[0] < bound


@pytest.mark.parametrize("name", ["correlated", "unequal-covariances", "xor", "rings", "skewed", "contaminated"])
def test_it_comes_near_the_bayes_risk(name):
    truth = GENERATORS[name].truth()
    X, y, _ = truth.draw(600, 1)
    rule, control = algorithms.fit("auto", X, y), truth.control(5000, 2)
    assert control.excess_risk(rule.decide(control.points.T).choices, rule.policy).value < 0.012


@pytest.mark.parametrize("seed", range(3))
def test_one_two_sided_feature_among_noise_gives_its_two_limits(seed):
    X, y = normal_classes((1000, 1000), features=6, gap=0, seed=seed)
    X[y == "B", 4] *= 4
    rule = algorithms.fit("auto", X, y)
    root = np.sqrt(2 * np.log(4) / (1 - 1 / 16))
    assert used(rule) == ["x5"]
    assert rule.scorer.model.intervals.limits == pytest.approx([-root, root], abs=0.12)


def test_a_label_cut_from_a_feature_gives_that_limit_back():
    X = np.random.default_rng(0).normal(size=(1500, 4))
    rule = algorithms.fit("auto", X, X[:, 2] > 1.2)
    assert used(rule) == ["x3"]
    assert [check.limit.high for check in rule.scorer.model.checks] == pytest.approx([1.2], abs=0.01)


def test_a_fault_that_only_breaks_a_relation_is_found_among_noise():
    X, y = normal_classes((300, 300), features=30, gap=0)
    X[y == "A", 20] = 0.98 * X[y == "A", 7] + 0.2 * X[y == "A", 20]
    assert used(algorithms.fit("auto", X, y)) == ["x8", "x21"]


def test_costs_decide_which_feature_matters():
    X, y = normal_classes((400, 400, 400), features=2, gap=0)
    X[:, 0] += 12 * (y == "A")
    X[:, 1] += 2 * (y == "B")
    assert used(algorithms.fit("auto", X, y)) == ["x1", "x2"]
    indifferent = {("B", "C"): 0, ("C", "B"): 0}
    assert used(algorithms.fit("auto", X, y, losses=indifferent)) == ["x1"]
    assert used(algorithms.fit("auto", X, y, costs={"C": 0})) == ["x1"]


def test_skewed_features_are_straightened():
    X, y = normal_classes((1500, 1500), features=2, gap=0)
    X = np.exp(1.5 * (X @ [[1, 0.8], [0, 0.6]] + (y == "B")[:, None] * [1, -0.5]))
    rule = algorithms.fit("auto", X[:1000], y[:1000], novelty=False)
    assert isinstance(rule.scorer.model, Warped)
    assert error_of(rule, X[1000:], y[1000:]) < stats.norm.cdf(-np.hypot(1, 1.3 / 0.6) / 2) + 0.025


def test_bulky_rules_follow_an_intricate_boundary_unless_the_options_forbid_them():
    X, y = chequerboard(1500, noise=1)
    rules = {kind: algorithms.fit("auto", X[:700], y[:700], rules=kind) for kind in ("any", "compact", "linear")}
    models = {kind: getattr(rule.scorer.model, "inner", rule.scorer.model) for kind, rule in rules.items()}
    assert models["any"].size > 300 > models["compact"].size
    assert error_of(rules["any"], X[700:], y[700:]) < 0.13
    assert isinstance(rules["linear"].scorer.model, Linear | Line)


def test_every_feature_can_be_kept():
    assert len(used(algorithms.fit("auto", *normal_classes(features=5), select=False))) == 5


def test_on_noise_the_held_out_error_is_chance_and_the_summary_warns():
    samples = [sample_of(*normal_classes((30, 30), features=10, gap=0, seed=seed)) for seed in range(6)]
    risks = [assess(*validated(sample, "auto", folds=2)).risk for sample in samples]
    assert np.mean(risks) == pytest.approx(0.5, abs=0.07)
    assert "do not rely on it" in learner_of("auto").train(samples[0], context_of(samples[0])).fit.summary


def test_features_that_only_drift_by_batch_earn_no_trust():
    sample = GENERATORS["stand"].truth({"fault_size": 0}).sample(5000, 0)
    assert "do not rely on it" in learner_of("auto").train(sample, context_of(sample, costs={"FAIL": 50})).fit.summary


@pytest.mark.parametrize(("rows", "columns"), [(300, 500), (60, 2000)])
def test_a_few_telling_columns_among_very_many(rows, columns):
    X, y = normal_classes((rows, rows), features=columns, gap=0)
    X[:, [5, 400]] += 3 * (y == "B")[:, None]
    assert {"x6", "x401"} <= set(used(rule := algorithms.fit("auto", X[:rows], y[:rows])))
    assert len(used(rule)) < 6


def test_forty_classes_and_one_of_a_single_row():
    rng = np.random.default_rng(0)
    y = np.r_[np.arange(1200) % 40, 40]
    X = rng.normal(size=(len(y), 4))
    X[:, :2] += 8 * np.c_[y % 7, y // 7]
    rule = algorithms.fit("auto", X, y, novelty=False)
    assert used(rule) == ["x1", "x2"]
    assert error_of(rule, X, y) == 0


def test_a_large_set_is_searched_in_part_with_its_rare_class_and_fitted_whole():
    X, y = normal_classes((300_000, 60), features=4, gap=4)
    rule = algorithms.fit("auto", X, y, costs={"B": 1000})
    assert used(rule) == ["x1"]
    assert rule.scorer.model.components.centres.ravel() == pytest.approx([X[y == k, 0].mean() for k in "AB"])


@settings(max_examples=40)
@given(seed=st.integers(0, 10**6), rows=st.sampled_from([3, 4, 8, 40]), n=st.integers(1, 7), batches=st.integers(1, 5))
def test_awkward_columns_and_tiny_classes_still_give_posteriors(seed, rows, n, batches):
    rng = np.random.default_rng(seed)
    y = np.r_[0, 1, 2, rng.integers(2, size=rows - 3)]
    x = rng.normal(size=rows) + y
    awkward = np.c_[x, 2 * x, y, np.exp(5 * x), np.where(y == 2, 1e12, x), 1e-100 * x, np.arange(rows) == 1]
    X = rng.permutation(awkward, axis=1)[:, :n]
    rule = algorithms.fit("auto", X, y, groups=rng.integers(batches, size=rows), costs={0: rng.choice([0, 1e6])})
    np.testing.assert_allclose(rule.predict_proba(X).sum(axis=1), 1)


def test_windows_with_learnt_weights_do_not_depend_on_units_or_order():
    X, y = chequerboard(400)
    X[:, 1] /= np.where(np.arange(400) % 20, 8, 0.5)
    other = (X * [-1e-12, 1e9] + [3e-10, 1e11])[:, ::-1]
    plain, changed = algorithms.fit("auto", X, y, rules="windows"), algorithms.fit("auto", other, ~y, rules="windows")
    assert "stored rows on" in plain.summary
    np.testing.assert_allclose(changed.predict_proba(other)[:, ::-1], plain.predict_proba(X), atol=1e-6)


def test_the_search_is_recorded_and_names_its_method():
    monitor = Monitor()
    sample = sample_of(*normal_classes((400, 400), features=5))
    fit = learner_of("auto").train(sample, context_of(sample, monitor)).fit
    assert (fit.chosen["method"], fit.columns) == ("threshold", (0,))
    marked = {(curve.chart.title, curve.name): curve.chosen for curve in monitor.journal.curves()}
    assert marked["Choice of features", "straight, on the readings"] == 1
    assert marked["Rules tried", "limits"] in (1, 2)


def test_cancel_stops_the_search_midway():
    stages = []
    monitor = Monitor(lambda stage, _: (stages.append(stage), monitor.cancel()))
    with pytest.raises(Cancelled):
        algorithms.fit("auto", *normal_classes(), monitor=monitor)
    assert len(stages) == 1


def test_a_path_gives_the_normal_densities_of_its_leading_features():
    X, y = normal_classes((40, 60), features=4)
    X = X @ np.random.default_rng(1).normal(size=(4, 4))
    moments = sample_of(X, y).moments
    path, pooled = ForwardSelection.of(moments, np.ones(4), 4, curved=True), moments.pooled(unbiased=False)
    for size, densities in zip((1, 3), path.log_densities(X.T, [1, 3]), strict=True):
        kept = path.order[:size]
        for k, count in enumerate(moments.counts):
            blend = (moments.scatter[k] + BORROWED_ROWS * pooled) / (count + BORROWED_ROWS)
            covariance = (blend + RIDGE * np.diag(pooled.diagonal()))[np.ix_(kept, kept)]
            direct = stats.multivariate_normal(moments.means[k, kept], covariance).logpdf(X[:, kept])
            np.testing.assert_allclose(densities[k], direct + size / 2 * np.log(2 * np.pi))


def test_the_design_effect_is_kishs_when_whole_batches_share_a_class():
    rng = np.random.default_rng(0)
    batches = np.arange(400).repeat(10)
    X = rng.normal(size=(4000, 2))
    X[:, 1] += rng.normal(size=400)[batches]
    effects = design_effects(sample_of(X, batches % 2, batches), "grouped")
    assert effects == pytest.approx([1, 1 + 9 * 0.5], rel=0.15)
