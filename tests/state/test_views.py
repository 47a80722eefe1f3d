import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import algorithms
from algorithms import Feature
from algorithms.base.monitor import Monitor
from algorithms.models.line import Intervals
from tests.driving import entry_of, generated
from workbench.analysis.origin import Origin
from workbench.analysis.pipeline import analyse
from workbench.analysis.problem import problem_of
from workbench.analysis.settings import Settings
from workbench.data.columns import coded_column, number_columns
from workbench.data.dataset import Dataset, Role
from workbench.state.views.cases import case_in_words
from workbench.state.views.cloud import Box, Cloud
from workbench.state.views.ellipses import Plane, model_ellipses
from workbench.state.views.profile import along_feature
from workbench.state.views.projection import on_mixed_axes
from workbench.state.views.regions import Slice, regions
from workbench.state.views.ruler import Ruler


@pytest.mark.parametrize(
    ("feature", "low", "high", "labels", "unit"),
    [
        (Feature("C", "F"), 0.9e-12, 3.1e-12, ["1", "1.5", "2", "2.5", "3"], "pF"),
        (Feature("f", "Hz"), 2.3939e9, 2.4061e9, ["2.395", "2.4", "2.405"], "GHz"),
        (Feature("t"), 1e9 + 0.5, 1e9 + 3.5, ["1000000001", "1000000002", "1000000003"], ""),
        (Feature("I", "A", True), np.log(0.9e-9), np.log(1.1e-7), ["1", "3", "10", "30", "100"], "nA"),
    ],
)
def test_ticks_read_in_the_users_units(feature, low, high, labels, unit):
    ruler = Ruler.between(feature, low, high)
    assert [text for _, text in ruler.ticks(0, 1, 5)] == labels
    assert ruler.scale().unit == unit
    assert [ruler.position(ruler.parse(text)) for text in labels] == pytest.approx(
        [at for at, _ in ruler.ticks(0, 1, 5)]
    )


def test_one_wild_reading_does_not_squash_the_rest():
    ruler = Ruler.over(Feature("x"), np.r_[np.linspace(0, 1, 999), 1e6, np.nan])
    assert (ruler.origin, ruler.span) == (0, 1)


def test_the_drawn_boundary_is_where_the_rule_changes_its_mind():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    rule = algorithms.fit("qda", rng.normal(size=(400, 2)) * (1 + 2 * y[:, None]) * [1e-12, 1e6], y)
    x, up = Ruler.between(Feature("x"), -5e-12, 5e-12), Ruler.between(Feature("y"), -5e6, 5e6)
    plane = Slice(x, up, (0, 1), np.zeros(2))
    found = regions(
        rule.scorer, rule.policy, plane, Box(0, 0, 1, 1), (200, 150), [(1, 0, 0), (2, 0, 0)], (0, 0, 0), Monitor()
    )
    assert found.boundary.shape[1] > 100
    assert rule.predict_proba(plane.points(found.boundary, (0, 1)).T) == pytest.approx(0.5, abs=0.003)
    assert (found.pixels[75, 100, 0], found.pixels[5, 5, 0]) == (1, 2)


def test_ellipses_lie_at_one_and_two_sigma():
    X = np.random.default_rng(0).normal(size=(60, 3)) @ [[1, 0.5, 0], [0, 2, 1], [1, 0, 3]]
    rule = algorithms.fit("qda", X, np.arange(60) % 2)
    ellipse = model_ellipses(rule.fitted, Plane.of_features(3, 2, 0))[0]
    own = X[::2][:, [2, 0]]
    for outline, sigmas in ((ellipse.inner, 1), (ellipse.outer, 2)):
        offsets = outline.T - own.mean(axis=0)
        assert (offsets * np.linalg.solve(np.cov(own.T), offsets.T).T).sum(axis=1) == pytest.approx(sigmas**2)


def test_a_large_class_is_binned_and_a_rare_one_drawn():
    xs, classes = np.r_[np.full(20_000, 0.25), np.full(9, 0.75)], np.repeat([0, 1], [20_000, 9])
    cloud = Cloud.of(Ruler(Feature("x")), Ruler(Feature("y")), xs, xs, np.arange(len(xs)), classes, 2)
    assert cloud.binned.tolist() == [True, False]
    pixels = cloud.image(Box(0, 0, 1, 1), 10, 10, [(9, 9, 9), (1, 1, 1)], Monitor())
    assert np.argwhere(pixels[..., 3]).tolist() == [[2, 2]]
    assert len(cloud.within(Box(0.5, 0.5, 0.5, 0.5))) == 9


@given(st.lists(st.integers(0, 9), min_size=1, max_size=3, unique=True), st.sampled_from([1, 50]))
def test_the_live_count_under_a_dragged_limit_is_the_rules_own(limits, cost):
    rng = np.random.default_rng(1)
    text = "u,class\n" + "".join(f"{rng.integers(10)}.5,{rng.choice(['A', 'B'])}\n" for _ in range(200))
    problem, limits = problem_of(entry_of(Origin(pasted=text)).raw), [limit + 0.5 for limit in sorted(limits)]
    winners = [index % 2 for index in range(len(limits) + 1)]
    options = {"limits": limits, "winners": ["AB"[k] for k in winners]}
    outcome = analyse(problem, Settings().with_method("threshold", options).with_cost("B", cost), Monitor())
    counted = along_feature(problem, 0, "normal").confusion(
        Intervals(tuple(limits), tuple(winners)), outcome.rule.policy
    )
    assert counted.tolist() == outcome.assessment.confusion.tolist()


def test_histograms_hold_every_row():
    profile = along_feature(problem_of(generated("two-roots").raw), 0, "normal")
    assert [np.diff(edges) @ heights for edges, heights in profile.bars] == pytest.approx([1, 1])


@pytest.mark.parametrize(
    ("limits", "winners", "start"),
    [
        ((), (0,), "No limit: always PASS."),
        ((0.5,), (0, 1), "One limit: PASS below it, FAIL above."),
        ((0.3, 0.6), (1, 0, 1), "Two limits: PASS between them. FAIL is more spread out"),
        ((-9.0, 0.6), (1, 0, 1), "Two limits, one far off: PASS below, FAIL above. FAIL wins again below −9 V."),
    ],
)
def test_the_case_in_words(limits, winners, start):
    assert case_in_words(
        Intervals(limits, winners), ["PASS", "FAIL"], Ruler(Feature("u", "V"), 0, 1.0), True
    ).startswith(start)


@pytest.mark.parametrize("most", [2, 3, 5])
def test_an_axis_never_has_one_tick_alone(most):
    for low, span in np.random.default_rng(0).uniform([-9, 1], [9, 12], (200, 2)):
        assert 2 <= len(Ruler(Feature(""), low, span).ticks(0, 1, most)) <= most + 3


def test_mixed_axes_of_a_spectrum_take_evenly_spaced_features():
    X = np.random.default_rng(0).normal(size=(1200, 30)).T
    label = coded_column("class", np.arange(30) % 2, "AB", Role.label)
    problem = problem_of(Dataset("spectra", (*number_columns([f"w{j}" for j in range(1200)], X), label)))
    projection = on_mixed_axes(problem, tuple(range(1200)), "canonical", Monitor())
    assert np.flatnonzero(projection.plane.weights[0]).tolist() == list(range(0, 1200, 3))
    assert "from 400 of 1,200 features" in projection.cloud.x.feature.name
