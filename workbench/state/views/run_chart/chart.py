"""The numbers behind one run chart."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor
from algorithms.drift.channels import Aspect
from algorithms.drift.findings import Move
from algorithms.expressions.features import Feature
from algorithms.policy import Decisions
from workbench.analysis.drift import time_columns
from workbench.analysis.outcome import Outcome
from workbench.analysis.problem import Problem, dataset_rows
from workbench.data.dataset import Role
from workbench.data.matching import loose_name
from workbench.state.views.cloud import ROW_NUMBER, Cloud
from workbench.state.views.ruler import Ruler
from workbench.state.views.run_chart.series import SCORE, RunSeries, series_of, stopped_rows
from workbench.state.views.run_chart.times import Clock, seconds_of

MOST_BATCHES = 2000  # a column that changes more often than this marks no stretches
MOST_LEVELS, LEAST_ROWS, MOST_ROWS = 100, 15, 2000  # stretches with a median each, and the rows that it is taken from
MOST_TIMED = 200_000  # rows; more go by order unless time is asked for, since dates are slow to read
FARTHEST_LIMIT = 1.5  # heights of the chart


@dataclass(frozen=True)
class RowRuler(Ruler):
    def ticks(self, low: float, high: float, most: int) -> list[tuple[float, str]]:
        return [(at, f"{round(self.value(at)):,}") for at, _ in super().ticks(low, high, most)]


class DriftSpan(NamedTuple):
    """A stretch in which the measurement had moved, in ruler positions."""

    start: float
    end: float
    before: float | None  # its level in training


@dataclass(frozen=True, eq=False)
class RunChart:
    problem: Problem
    name: str
    series: RunSeries
    cloud: Cloud
    by_decision: bool  # the cloud's classes are the rule's decisions, and one more for none
    stopped: Ints  # rows that the rule stops, where the cloud's classes are the true ones
    has_time: bool
    is_timed: bool
    batch_starts: Floats  # in ruler positions, like all below
    batch_names: tuple[str, ...]
    levels: Floats  # 2 × points: the median of each stretch, as steps
    spec: tuple[Floats, ...]  # 2 × points for each side that has a limit
    limits: tuple[float, ...]
    changes: tuple[DriftSpan, ...]


def run_chart(
    problem: Problem, outcome: Outcome | None, name: str, timed: bool | None, moves: tuple[Move, ...], monitor: Monitor
) -> RunChart:
    """`timed` asks for an axis of time or of row numbers. With None, time is taken where it runs forward."""
    series, dataset = series_of(name, problem, outcome, monitor), problem.dataset
    x, xs, has_time = _axis(problem, timed, monitor)
    own = [move for move in moves if loose_name(move.name) == loose_name(name)] if name != SCORE else moves[:1]
    model, values = series.feature.to_model, series.feature.to_model(series.readings)
    spec = series.column.limits if series.column else None
    sides = [] if spec is None else [side for side in (spec.low, spec.high) if side is not None]
    befores = [move.before if _is_level_of(move, series) else np.nan for move in own]
    y = _with_room(Ruler.over(series.feature, values), model(np.array([*sides, *series.limits, *befores], float)))
    monitor.check()
    rows, classes, count = _classes(problem, outcome)
    ys = values[rows] if len(rows) < len(values) else values
    # What would squash the rest stands at the edge, in an arrowhead.
    ys = np.where(ys > y.value(1.02), np.inf, np.where(ys < y.value(-0.02), -np.inf, ys))
    cloud = Cloud.of(x, y, xs[rows], ys, rows, classes, count)
    cloud = replace(cloud, in_order=bool((np.diff(cloud.places[0]) >= 0).all()))
    monitor.check()

    def at(some: Ints) -> Floats:
        """Just before these rows."""
        return np.asarray(x.position((xs[np.maximum(some - 1, 0)] + xs[np.minimum(some, dataset.rows - 1)]) / 2))

    starts, names = _batches(problem)
    stopped = stopped_rows(outcome) if outcome and problem.label else None
    changes = []
    for move, before in zip(own, y.position(model(np.array(befores, float))).tolist(), strict=True):
        start, end = at(np.array([move.since.row, move.until.row if move.until else dataset.rows])).tolist()
        changes.append(DriftSpan(start, end, None if np.isnan(before) else before))
    edges = _stretches(dataset.rows, starts) if cloud.in_order else np.empty(0, int)
    return RunChart(
        problem,
        name,
        series,
        cloud,
        by_decision=count > len(problem.sample.classes),
        stopped=np.empty(0, int) if stopped is None else np.flatnonzero(stopped),
        has_time=has_time,
        is_timed=x.feature is not ROW_NUMBER,
        batch_starts=at(starts) if cloud.in_order else np.empty(0),
        batch_names=names,
        levels=_steps(at(edges), y.position(_medians(values, edges))),
        spec=tuple(_steps(at(ends), y.position(model(side))) for ends, side in _spec_sides(series, cloud.in_order)),
        limits=tuple(y.position(model(np.array(series.limits, float))).tolist()),
        changes=tuple(changes),
    )


def _axis(problem: Problem, timed: bool | None, monitor: Monitor) -> tuple[Ruler, Floats, bool]:
    """The ruler, each row's value on it, and whether the data set tells the time."""
    columns, rows = time_columns(problem.dataset), problem.dataset.rows
    by_row = RowRuler(ROW_NUMBER, 1, max(rows, 10) - 1, whole=True), np.arange(1.0, rows + 1)
    if not columns or not (rows <= MOST_TIMED if timed is None else timed):
        return *by_row, bool(columns)
    first = columns[0]
    times = first.values if first.numeric else seconds_of(columns, monitor)
    if times is None or not (known := np.isfinite(times)).any():
        return *by_row, False
    times = times[np.maximum.accumulate(np.where(known, np.arange(rows), known.argmax()))]  # a gap takes the time above
    if timed is None and not ((np.diff(times) >= 0).all() and len(np.unique(times)) > rows / 4):
        return *by_row, True
    ruler = Ruler.between(Feature(first.name, first.unit), times.min(), times.max())
    return ruler if first.numeric else Clock(Feature(first.name), ruler.origin, min(ruler.span, 2**33)), times, True


def _classes(problem: Problem, outcome: Outcome | None) -> tuple[Ints, Ints, int]:
    """The rows to draw, their classes and how many classes there are. Without a label, the rule's decisions serve."""
    sample = problem.sample
    rows = dataset_rows(sample, np.arange(len(sample)))
    if problem.label or not (outcome and isinstance(found := outcome.decisions, Decisions)):
        return rows, sample.y, len(sample.classes)
    count = len(problem.classes) + 1
    return rows, found.choices[rows] % count, count


def _is_level_of(move: Move, series: RunSeries) -> bool:
    return series.column is not None and move.aspect == Aspect.level and move.unit == series.column.unit


def _with_room(ruler: Ruler, values: Floats) -> Ruler:
    places = ruler.position(values)
    near = places[(places > -FARTHEST_LIMIT) & (places < 1 + FARTHEST_LIMIT)]
    return Ruler.between(ruler.feature, ruler.value(near.min(initial=0)), ruler.value(near.max(initial=1)))


def _batches(problem: Problem) -> tuple[Ints, tuple[str, ...]]:
    for column in problem.dataset.having(Role.group):
        codes = column.values if column.levels else column.coded()[0]
        starts = np.flatnonzero(np.append(True, codes[1:] != codes[:-1]))
        if len(starts) <= min(MOST_BATCHES, len(codes) / 3):
            return starts, tuple(column.text(starts))
    return np.empty(0, int), ()


def _stretches(rows: int, batch_starts: Ints) -> Ints:
    """The edges of the stretches that each get a median: the batches, if they are of a size for that."""
    if 4 < len(batch_starts) <= min(2 * MOST_LEVELS, rows / LEAST_ROWS):
        return np.append(batch_starts, rows)
    count = min(MOST_LEVELS, int(np.sqrt(rows) / 2), rows // LEAST_ROWS)
    return np.linspace(0, rows, count + 1).astype(int) if count > 1 else np.empty(0, int)


def _medians(values: Floats, edges: Ints) -> Floats:
    parts = (values[start : stop : (stop - start) // MOST_ROWS + 1] for start, stop in pairwise(edges.tolist()))
    return np.array([np.median(own) if len(own := part[np.isfinite(part)]) else np.nan for part in parts])


def _steps(edges: Floats, heights: Floats) -> Floats:
    return np.array([edges.repeat(2)[1:-1], heights.repeat(2)])


def _spec_sides(series: RunSeries, in_order: bool) -> list[tuple[Ints, Floats]]:
    """For each side, the rows at which its limit changes, with the end, and the limits between them."""
    if series.column is None or series.column.limits is None:
        return []
    changes = series.column.limits.changes()
    changes = changes if in_order and len(changes) <= MOST_BATCHES else changes[-1:]
    edges = np.append([0, *changes[1:, 0]], len(series.readings)).astype(int)
    return [(edges, side) for side in changes[:, 1:].T if not np.isnan(side).all()]
