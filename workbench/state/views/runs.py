"""The traces of fits as graphs: one run in detail, or several laid over one another."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorithms.assess.learning import LearningCurve
from algorithms.base.arrays import Floats
from algorithms.base.traces import Chart, Trace
from algorithms.expressions.features import Feature
from algorithms.linear.paths import ERROR
from algorithms.methods import AnyLearner
from algorithms.policy import Policy
from algorithms.regression.auto.search import TRIED
from algorithms.regression.least_squares import LEARNING as REGRESSION_LEARNING
from workbench.state.views.graph import Graph, Label, Legend, Series, Style, legend_of, risk_feature, spanning
from workbench.state.views.naming import distinct_names

LEARNING = "Learning curve"
MOST_NAMED = 8  # curves with a legend entry each
MOST_DOTTED = 25  # points
BRIEF_CAPTION, BRIEF_AXIS, LONGEST_LEGEND = 120, 20, 100  # letters
LUCKY_SHARE = 0.03
HEADROOM = 0.06  # for the rings and names at the top and bottom
UNEVEN = 20  # where one run is this many times longer than another, the axis turns logarithmic


@dataclass(frozen=True, eq=False)
class Run:
    learner: AnyLearner
    curves: tuple[Trace, ...]
    failed: bool = False
    learning: LearningCurve | None = None

    def on(self, title: str) -> list[Trace]:
        return [curve for curve in self.curves if curve.chart.title == title]

    def has_course(self, title: str) -> bool:
        """Whether this chart has more than one step to show. A search among one candidate has not."""
        return len({x for curve in self.on(title) for x, _ in curve.points}) > 1


def charts_of(runs: Sequence[Run]) -> dict[str, Chart]:
    return {curve.chart.title: curve.chart for run in runs for curve in run.curves}


def trace_graph(
    runs: Sequence[Run],
    title: str,
    ranks: Mapping[str, int],
    truths: Sequence[Trace] = (),
    target: Feature | None = None,
) -> Graph:
    """The chart of this title. `ranks` colours the classes, and `truths` are curves that only a generator knows."""
    chart, own_truths = charts_of(runs)[title], [curve for curve in truths if curve.chart.title == title]
    names, drawn = _run_names(runs), [index for index, run in enumerate(runs) if run.on(title)]
    # A run that blew up leaves the picture, instead of flattening the others.
    sound = [runs[index] for index in drawn if not runs[index].failed] or runs
    framed = [_framed(curve) for curve in (*own_truths, *(curve for run in sound for curve in run.on(title)))]
    every = [np.concatenate([_points(curve)[0] for curve in runs[index].on(title)]) for index in drawn]
    ends = [xs.max() for xs in every]
    uneven = min(xs.min() for xs in every) > 0 and max(ends) > UNEVEN * min(ends)
    x = spanning(_feature(chart.x_label, chart.log_x or uneven), every)
    y = spanning(_feature(chart.y_label, chart.log_y, _unit(chart, target)), framed)
    y = replace(y, origin=y.origin - HEADROOM * y.span / 3, span=y.span * (1 + 4 * HEADROOM / 3))
    if len(runs) == 1:
        return _in_detail(Graph(x, y, ()), runs[0].on(title), ranks, own_truths)
    return _overlaid(Graph(x, y, ()), [(names[index], index, runs[index].on(title)) for index in drawn], own_truths)


def learning_graph(runs: Sequence[Run], policy: Policy) -> Graph:
    """Each run's learning curve. Slow, since it judges all their held-out results under the policy."""
    (feature, factor), series, caption = risk_feature(policy), [], ""
    for colour, (name, run) in enumerate(zip(_run_names(runs), runs, strict=True)):
        if run.learning:
            points, alone = run.learning.points(policy), len(runs) == 1
            rows, bounds = run.learning.sizes, factor * np.array([point.risk_interval for point in points])
            held_out, training = factor * np.array([(point.risk, point.training_risk) for point in points]).T
            series += [
                Series("held-out rows" if alone else name, rows, held_out, colour, "linked", bounds),
                Series("training rows" if alone else f"{name}, training rows", rows, training, colour, "dashed"),
            ]
            caption = run.learning.note
    x = spanning(Feature("Training rows", logarithm=True), (each.xs for each in series))
    y = spanning(feature, [0, *(1.15 * np.asarray(each.ys) for each in series)])
    legend = legend_of(series) if len(runs) == 1 else (*legend_of(series[::2]), Legend("training rows", None, "dashed"))
    return Graph(x, y, tuple(series), legend, caption=caption)


def in_brief(graph: Graph) -> Graph:
    """The graph for a small dock: with a shorter caption, and a shorter name for the vertical axis."""
    first, *others = re.split(r"(?<=\.) (?=[A-Z])", graph.caption)
    for sentence in others:
        if len(first) + len(sentence) >= BRIEF_CAPTION:
            break
        first += f" {sentence}"
    if len(first) > BRIEF_CAPTION and ": " in first:
        first = f"{first.partition(': ')[0]}."
    name = graph.y.feature.name
    feature = replace(graph.y.feature, name=re.split(r", | \(", name)[0] if len(name) > BRIEF_AXIS else name)
    return replace(graph, y=replace(graph.y, feature=feature), caption=first)


def _run_names(runs: Sequence[Run]) -> list[str]:
    names = distinct_names([run.learner for run in runs])
    return [name + " (failed)" * run.failed for name, run in zip(names, runs, strict=True)]


def _in_detail(frame: Graph, curves: list[Trace], ranks: Mapping[str, int], truths: list[Trace]) -> Graph:
    """One run's curves. Many share a colour by what stands before the comma in their names: 'FAIL, start 3'."""
    paths = [curve for curve in curves if not curve.reference]
    letters = sum(len(curve.name) for curve in paths if ", " in curve.name)
    wordy = len(paths) > MOST_NAMED or letters > LONGEST_LEGEND
    crowded = wordy or all(curve.name.rpartition(", ")[0] in ranks for curve in paths)
    families = {curve.name: curve.name.rpartition(", ")[0] * crowded or curve.name for curve in paths}
    order = list(dict.fromkeys(families.values()))
    colours = {name: ranks[name] if ranks.keys() >= set(order) else index for index, name in enumerate(order)}
    series, legend, labels = [], [Legend(name, colour) for name, colour in colours.items()], []
    for curve, style, word in _references(curves, truths):
        colour = colours.get(families.get(curve.name, ""))
        series.append(Series(f"{curve.name}, {word}", *_points(curve), colour, style))
        legend.append(Legend(curve.name if colour is None else word, None, style))
    for curve in paths:
        family = families[curve.name]
        outdone = crowded and curve.chosen is None and any(other.chosen is not None for other in paths)
        series += _path(curve.name, curve, colours[family], outdone, dotted=not crowded)
        if family != curve.name and not outdone:
            labels.append(Label(curve.name.removeprefix(f"{family}, "), *curve.points[-1], colours[family], -1))
    legend += [Legend("chosen", None, "ring")] * any(curve.chosen is not None for curve in paths)
    return replace(frame, series=tuple(series), legend=tuple(dict.fromkeys(legend)), labels=tuple(labels[:MOST_NAMED]))


def _overlaid(frame: Graph, runs: list[tuple[str, int, list[Trace]]], truths: list[Trace]) -> Graph:
    """A colour for each run. The longest one gives the references, and the names of the curves."""
    longest = max((curves for _, _, curves in runs), key=lambda curves: max(c.points[-1][0] for c in curves))
    paths = [curve for curve in longest if not curve.reference]
    series, legend = [], [Legend(name, colour) for name, colour, _ in runs]
    for curve, style, word in _references(longest, truths):
        series.append(Series(f"{curve.name}, {word}", *_points(curve), None, style))
        legend.append(Legend(word if any(path.name == curve.name for path in paths) else curve.name, None, style))
    for name, colour, curves in runs:
        own = [curve for curve in curves if not curve.reference]
        for curve in own:
            outdone = curve.chosen is None and any(other.chosen is not None for other in own)
            series += _path(f"{name}: {curve.name}", curve, colour, outdone, dotted=len(own) == 1)
    labels = [Label(curve.name, *curve.points[-1]) for curve in paths if 1 < len(paths) <= MOST_NAMED]
    return replace(frame, series=tuple(series), legend=tuple(dict.fromkeys(legend)), labels=tuple(labels))


def _references(curves: list[Trace], truths: list[Trace]) -> list[tuple[Trace, Style, str]]:
    known: list[tuple[Trace, Style, str]] = [(curve, "broad", "true") for curve in truths]
    return known + [(curve, "dashed", "batch answer") for curve in curves if curve.reference]


def _path(name: str, curve: Trace, colour: int, outdone: bool, dotted: bool) -> list[Series]:
    xs, ys = _points(curve)
    style: Style = "faint" if outdone else "linked" if dotted and len(xs) <= MOST_DOTTED else "line"
    path = Series(name, xs, ys, colour, style)
    if curve.chosen is None:
        return [path]
    return [path, Series("", [curve.chosen], [np.interp(curve.chosen, xs, ys)], colour, "ring")]


def _points(curve: Trace) -> tuple[Floats, Floats]:
    """A curve's points from left to right, which is not always the order that a search takes."""
    xs, ys = np.array(sorted(curve.points, key=lambda point: point[0])).T
    return xs, ys


def _framed(curve: Trace) -> Floats:
    """The values to make room for. On a logarithmic axis, a row that was nearly right by luck would take most of it."""
    ys = _points(curve)[1]
    lucky = curve.chart.log_y and len(ys) > MOST_DOTTED
    return np.maximum(ys, min(np.quantile(ys, LUCKY_SHARE), ys[-1])) if lucky else ys


def _feature(label: str, logarithm: bool, unit: str = "") -> Feature:
    return Feature(label[:1].upper() + label[1:], unit, logarithm)


def _unit(chart: Chart, target: Feature | None) -> str:
    """The unit of a chart's vertical axis, which for a regression's errors is the target's."""
    if target is None or target.logarithm or not target.unit:
        return ""
    squared = f"{target.unit}²" if target.unit.isalpha() else f"({target.unit})²"
    return {REGRESSION_LEARNING: target.unit, TRIED: target.unit, ERROR: squared}.get(chart, "")
