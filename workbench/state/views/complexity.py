"""Risk against how much a rule has to go on: more features, or more flexible densities."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from algorithms.assess.heldout import HeldOut
from algorithms.assess.metrics import Assessment, assess
from algorithms.assess.selection import Selection, SelectionPoint
from algorithms.base.errors import InputError
from algorithms.base.phrases import counted
from algorithms.compare import Trial
from algorithms.expressions.features import Feature
from algorithms.methods import AnyLearner
from algorithms.policy import Policy
from workbench.analysis.wording import risk_number, risk_text
from workbench.state.views.graph import Graph, Label, Legend, Route, Series, Stop, legend_of, risk_feature, spanning

LONGEST_NAME = 12

Judged = Assessment | SelectionPoint


def sweep_route(entries: Sequence[Trial], policy: Policy, present: AnyLearner | None, caption: str) -> Route[Trial]:
    judged = [(each, assess(own, policy), own) for each in entries if isinstance(own := each.held_out, HeldOut)]
    if not judged:
        raise InputError(entries[0].error)
    judged.sort(key=lambda each: each[0].size)
    factor = risk_feature(policy)[1]
    stops = [
        Stop(
            entry.size, factor * found.risk, f"{entry.title}, {entry.size:,} numbers: {_figures(found, policy)}.", entry
        )
        for entry, found, _ in judged
    ]
    labels = [Label(_short_title(stop.value), stop.x, stop.y) for stop in stops]
    axis = Feature("Numbers that the rule stores", logarithm=True)
    graph = _graph(axis, [found for _, found, _ in judged], policy, labels, judged[0][2].description, caption)
    index = next((i for i, stop in enumerate(stops) if stop.value.learner == present), None)
    return Route(graph, tuple(stops), index)


def selection_route(
    selection: Selection, names: Sequence[str], policy: Policy, method: str, count: int | None, whole: HeldOut | None
) -> Route[tuple[str, ...]]:
    """Risk by number of features, marked at `count` or else as suggested. `whole` is the rule that had them all."""
    points, factor, suggested = selection.points(policy), risk_feature(policy)[1], len(selection.suggested(policy))
    stops = []
    for point in points:
        chosen = tuple(names[j] for j in point.columns)
        lead = counted(len(chosen), "feature") + ", as suggested" * (len(chosen) == suggested)
        stops.append(Stop(len(chosen), factor * point.risk, f"{lead}: {_figures(point, policy)}.", chosen))
    labels = [Label("+" * (stop.x > 1) + _shortened(stop.value[-1]), stop.x, stop.y) for stop in stops]
    axis = Feature(f"Features used by {method}")
    graph = _graph(axis, points, policy, labels, selection.held_out[0].description, "")
    if whole:
        risk = assess(whole, policy).risk
        level = Series(f"your rule, given all {len(names)}", [1, len(stops)], [factor * risk] * 2, None, "dashed")
        better = risk < points[suggested - 1].risk_interval[0]
        caption = f"The rule that was given all {len(names)} does better: {risk_text(risk, policy)}." * better
        graph = replace(
            graph, series=(level, *graph.series), legend=(*graph.legend, *legend_of([level])), caption=caption
        )
    return Route(graph, tuple(stops), min(count or suggested, len(stops)) - 1)


def _shortened(name: str) -> str:
    """The end of a long name, since that is where such names tend to differ."""
    return name if len(name) <= LONGEST_NAME else f"…{name[1 - LONGEST_NAME :]}"


def _figures(judged: Judged, policy: Policy) -> str:
    low, high = (risk_number(end, policy) for end in judged.risk_interval)
    return f"{risk_text(judged.risk, policy)} ({low} to {high})"


def _graph(
    axis: Feature, judged: Sequence[Judged], policy: Policy, labels: list[Label], basis: str, caption: str
) -> Graph:
    feature, factor = risk_feature(policy)
    xs, ys = [label.x for label in labels], np.array([label.y for label in labels])
    bounds = factor * np.array([each.risk_interval for each in judged])
    series = (Series("held-out rows", xs, ys, 0, "linked", bounds),)
    y = spanning(feature, [0, 1.15 * ys, bounds[ys.argmin()]])
    legend = (Legend(basis, 0), Legend("95% interval", 0, "broad"))
    return Graph(spanning(axis, [xs]), y, series, legend, tuple(labels), caption)


def _short_title(entry: Trial) -> str:
    return "Parzen" if entry.learner.method == "parzen" else entry.title
