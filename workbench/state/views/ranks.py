"""Single features, best first."""

from __future__ import annotations

from algorithms.assess.ranking import rank_features
from algorithms.base.monitor import Monitor
from workbench.analysis.problem import Problem
from workbench.state.views.bars import BarRow, Bars
from workbench.state.views.naming import class_phrase

_SIDES = {
    "high": ("high", "reads higher than the rest, so one limit serves"),
    "low": ("low", "reads lower than the rest, so one limit serves"),
    "both": ("either side", "lies on both sides of the rest, so it takes two limits"),
    "inside": ("in between", "lies in the middle of the rest, so it takes two limits"),
}
LEAST_MERIT = 0.005  # below this the side is only chance


def feature_ranks(problem: Problem, monitor: Monitor) -> Bars:
    sample, rows = problem.sample, []
    rarest = class_phrase(sample.classes[sample.rarest])
    for ranked in rank_features(sample, monitor):
        name, (side, meaning) = sample.features[ranked.column], _SIDES[ranked.side]
        if problem.features[ranked.column].categories:
            side, meaning = "by category", "is commoner in some of its categories than in others"
        telling = ranked.merit >= LEAST_MERIT
        help = f"{name}: {rarest} {meaning}." if telling else f"Alone, {name} says next to nothing."
        cells = (name, f"{ranked.merit:.0%}", "", side * telling)
        order = (-ranked.merit, -ranked.merit, list(_SIDES).index(ranked.side) if telling else len(_SIDES))
        rows.append(BarRow(cells, help, ranked.merit, order=order))
    merit = "How much of the doubt it removes by itself, on held-out rows: 0% is useless and 100% is perfect."
    headings = (("Feature", "Each is judged alone."), ("Merit", merit), ("", merit), ("Side", f"Where {rarest} lies."))
    return Bars(headings, tuple(rows), f"Each feature alone, and the side where {rarest} lies.")
