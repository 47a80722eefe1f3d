import numpy as np
import pytest

from algorithms.base.traces import Chart, Trace
from algorithms.expressions.features import Feature
from algorithms.methods import METHODS
from workbench.state.views.graph import spanning
from workbench.state.views.naming import distinct_names
from workbench.state.views.reliability import ChanceRuler
from workbench.state.views.runs import Run, in_brief, trace_graph

CHART = Chart("Error", "step", "error per row, above the least", log_y=True)


def run(points, failed=False, **options):
    return Run(METHODS["lms"].learner(options), (Trace(CHART, "error", tuple(points)),), failed)


def test_runs_are_named_by_what_sets_them_apart():
    settings = [("lms", {"passes": 1}), ("lms", {"passes": 1, "step": 0.5}), ("rls", {"intercept": False})]
    names = distinct_names([METHODS[method].learner(options) for method, options in settings])
    assert names == ["lms, step automatic", "lms, step 0.5", "rls, intercept off"]


def test_a_run_that_blew_up_does_not_flatten_the_others():
    graph = trace_graph([run([(1, 10), (500, 1)]), run([(1, 10), (3, 1e200)], True, step=9)], "Error", {})
    assert graph.y.position(np.log(10)) > 0.9
    assert graph.x.feature.logarithm
    assert [each.text for each in graph.legend] == ["lms, step automatic", "lms, step 9 (failed)"]


def test_many_starts_take_their_classs_colour_and_the_winner_stands_out():
    curves = [
        Trace(CHART, f"{name}, start {start}", ((0, 1), (1, 2)), chosen=1 if start == 3 else None)
        for name in ("FAIL", "a, b")
        for start in range(6)
    ]
    graph = trace_graph([Run(METHODS["mixture"].learner({}), tuple(curves))], "Error", {"a, b": 0, "FAIL": 1})
    strong = {each.name: each.colour for each in graph.series if each.style == "line"}
    assert strong == {"FAIL, start 3": 1, "a, b, start 3": 0}
    assert [each.text for each in graph.legend] == ["FAIL", "a, b", "chosen"]


def test_brief_words_end_with_a_whole_sentence():
    graph = trace_graph([run([(1, 1), (2, 2)])], "Error", {})
    brief = in_brief(type(graph)(graph.x, graph.y, (), caption=f"It stopped at 0.5. That is all. {'Word ' * 30}."))
    assert (brief.caption, brief.y.feature.name) == ("It stopped at 0.5. That is all.", "Error per row")


@pytest.mark.parametrize("readings", [[], [np.nan], [0], [3, 3], [1e-12, 2e-12], [-1, np.inf]])
@pytest.mark.parametrize("logarithm", [False, True])
def test_any_readings_get_a_usable_ruler(readings, logarithm):
    ruler = spanning(Feature("x", logarithm=logarithm), [readings])
    assert 0 < ruler.span < np.inf


def test_chances_stand_at_their_log_odds_and_certainty_at_the_ends():
    ruler = ChanceRuler(Feature("Chance", "%"))
    assert ruler.position(np.array([0, 50, 100])) == pytest.approx([0, 0.5, 1])
    assert ruler.position(10.0) - ruler.position(100 / 82) == pytest.approx(0.5 - ruler.position(10.0))
    assert ruler.value(ruler.position(99.0)) == pytest.approx(99)
