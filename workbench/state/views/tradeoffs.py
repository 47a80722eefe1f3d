"""Misses against false alarms, and errors against rejects. Each stop holds the cost that leads to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from algorithms.assess.curves import (
    OperatingCurve,
    OperatingPoint,
    RejectPoint,
    operating_curve,
    reject_curve,
    reject_point,
)
from algorithms.assess.heldout import HeldOut
from algorithms.assess.metrics import assess
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import percent
from algorithms.expressions.features import Feature
from algorithms.policy import Policy
from workbench.state.views.graph import Graph, Legend, Route, Series, Stop, spanning
from workbench.state.views.naming import class_phrase
from workbench.state.views.ruler import Ruler

COST_REACH = 300  # the cost curve opens this many times either side of where no constant decision is the better one


def roc_route(held_out: HeldOut, policy: Policy, k: int, colour: int, monitor: Monitor) -> Route[float]:
    curve, name = operating_curve(held_out, policy, k, monitor), class_phrase(held_out.classes[k])
    points = _distinct(curve)
    stops = [Stop(100 * p.false_alarm_rate, 100 * (1 - p.miss_rate), _caption(p, held_out), p.cost) for p in points]
    x, y = Ruler(Feature("False alarms", "%"), 0, 100), Ruler(Feature(f"Share of {name} caught", "%"), 0, 100)
    # No cost reaches the corners if some rows are certain, or get no decision.
    closed = Series("", [0, *(stop.x for stop in stops), 100], [0, *(stop.y for stop in stops), 100], colour, "faint")
    series = (Series("chance", [0, 100], [0, 100], None, "dashed"), closed, _through(name, stops, colour))
    legend = (Legend(f"area {curve.area:.3f}", colour), Legend("chance", None, "dashed"), _hint(held_out, stops))
    return Route(Graph(x, y, series, legend), tuple(stops), points.index(curve.present))


def cost_route(held_out: HeldOut, policy: Policy, k: int, colour: int, monitor: Monitor) -> Route[float]:
    """What the rule leaves of the cost of the best constant decision, as the cost of class k changes."""
    curve, name = operating_curve(held_out, policy, k, monitor), class_phrase(held_out.classes[k])
    points = [point for point in curve.points if point.constant_risk > 0]
    stops = [Stop(p.cost, 100 * p.risk / p.constant_risk, _caption(p, held_out), p.cost) for p in points]
    balance = float(np.delete(policy.weights, k).max() / policy.priors[k]) or 1.0
    ends = [balance / COST_REACH, balance * COST_REACH, curve.present.cost]
    x = spanning(Feature(f"Cost of missing {name}", logarithm=True), [ends])
    y = Ruler(Feature("Share of the cost", "%"), 0, 110)
    series = (Series("no rule", sorted(ends), [100] * len(ends), None, "dashed"), _through(name, stops, colour))
    legend = (Legend("this rule", colour), Legend("no rule", None, "dashed"), _hint(held_out, stops))
    present = points.index(curve.present) if curve.present in points else None
    return Route(Graph(x, y, series, legend), tuple(stops), present)


def reject_route(held_out: HeldOut, policy: Policy, monitor: Monitor) -> Route[float | None]:
    by_cost = {point.reject_cost: point for point in reject_curve(held_out, policy, monitor)}
    if policy.reject_cost not in by_cost and (typed := _reject_point(held_out, policy, monitor)):
        by_cost[policy.reject_cost] = typed
    points = sorted(by_cost.values(), key=lambda point: -np.inf if point.reject_cost is None else -point.reject_cost)
    stops = [Stop(100 * p.reject_rate, 100 * p.error_rate, _reject_caption(p, held_out), p.reject_cost) for p in points]
    # Once no error is left there is nothing more to see.
    faultless = min((stop.x for stop in stops if not stop.y), default=100)
    reach = max([10, 1.5 * faultless, *(stop.x for stop in stops if stop.value == policy.reject_cost)])
    x = Ruler(Feature("No decision", "%"), 0, min(reach, 100))
    y = spanning(Feature("Wrong among the rest", "%"), [0, [1.05 * stop.y for stop in stops]])
    graph = Graph(x, y, (_through("this rule", stops, 0),), (Legend("this rule", 0), _hint(held_out, stops)))
    present = next((index for index, stop in enumerate(stops) if stop.value == policy.reject_cost), None)
    return Route(graph, tuple(stops), present)


def _distinct(curve: OperatingCurve) -> list[OperatingPoint]:
    """One cost for each place on the curve, so that every step moves the point."""
    places = {(point.false_alarm_rate, point.miss_rate): point for point in (*curve.points, curve.present)}
    return list(places.values())


def _through(name: str, stops: Sequence[Stop[Any]], colour: int) -> Series:
    return Series(name, [stop.x for stop in stops], [stop.y for stop in stops], colour)


def _hint(held_out: HeldOut, stops: Sequence[Stop[Any]]) -> Legend:
    fixed = held_out.evidence.candidates is not None and len(stops) == 1
    return Legend("fixed limits" if fixed else "present setting", None, "ring")


def _caption(point: OperatingPoint, held_out: HeldOut) -> str:
    rates = f"misses {percent(point.miss_rate)}, false alarms {percent(point.false_alarm_rate)}"
    return f"At a cost of {point.cost:.4g}: {rates}.\nJudged on {held_out.description}."


def _reject_caption(point: RejectPoint, held_out: HeldOut) -> str:
    setting = "Always deciding" if point.reject_cost is None else f"At a cost of {point.reject_cost:.3g}"
    rates = f"{percent(point.reject_rate)} undecided, {percent(point.error_rate)} wrong"
    return f"{setting}: {rates}.\nJudged on {held_out.description}."


def _reject_point(held_out: HeldOut, policy: Policy, monitor: Monitor) -> RejectPoint | None:
    """The point for a reject cost that is not among the curve's. None if it leaves no row decided."""
    return reject_point(held_out, assess(held_out, replace(policy, fallback=None), monitor).part_confusion, policy)
