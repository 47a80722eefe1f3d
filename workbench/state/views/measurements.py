"""A line of figures for each measurement: its histogram, limits, yield loss, capability, gaps and merit."""

from __future__ import annotations

import math
from collections.abc import Callable, Container
from dataclasses import dataclass

import numpy as np

from algorithms.assess.capability import Capability
from algorithms.assess.ranking import Ranked, rank_features
from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted, percent
from workbench.analysis.failures import failed_rows
from workbench.analysis.problem import Problem
from workbench.analysis.spec_limits import capability_of, counted_rows, group_codes, index_text, limited
from workbench.data.dataset import Column, Dataset, Role, natural_key
from workbench.quantities import Scale, limit_text
from workbench.state.views.columns import is_found

BARS, MARGIN_BARS = 32, 5  # of a histogram; a limit stands this many bars from its edge
MOST_BINNED = 20_000
LEAST_MERIT = 0.005  # below this the side is only chance
_SIDES = {
    "high": "reads higher than the rest, so one limit serves",
    "low": "reads lower than the rest, so one limit serves",
    "both": "lies on both sides of the rest, so it takes two limits",
    "inside": "lies in the middle of the rest, so it takes two limits",
}


@dataclass(frozen=True, eq=False)
class Measurement:
    column: Column
    place: int  # in the file
    bars: Floats  # heights from 0 to 1; readings beyond either edge are in the bar at that edge
    capability: Capability
    failures: int  # rows outside their limits
    loss: float  # those as a share of the rows that were tested at all; NaN without limits
    gaps: int
    ranked: Ranked | None  # how well it tells the classes apart

    @property
    def limits(self) -> tuple[float | None, float | None]:
        return (self.column.limits.low, self.column.limits.high) if self.column.limits else (None, None)

    @property
    def merit(self) -> float:
        return self.ranked.merit if self.ranked else math.nan

    @property
    def scale(self) -> Scale:
        """One prefix for both limits and the mean."""
        sizes = [abs(limit) for limit in self.limits if limit] or [self.capability.mean]
        return Scale.of(max(sizes), self.column.unit)

    def limit(self, side: int) -> str:
        limit = self.limits[side]
        if limit is None:
            return ""
        is_far_smaller = 0 < abs(limit * self.scale.factor) < 0.01  # as in 200 kΩ to 10 GΩ
        return limit_text(limit, self.column.unit, None if is_far_smaller else self.scale)


@dataclass(frozen=True)
class Figure:
    """A column of the table."""

    heading: str
    help: str
    text: Callable[[Measurement], str]
    key: Callable[[Measurement], float]  # to sort by, so that the first click puts the worst or best first


def _limit_key(limit: float | None) -> float:
    return math.nan if limit is None else limit


NAME, HISTOGRAM, LOW, HIGH, LOSS, CPK, PPK, GAPS, MERIT = range(9)
_TYPING = "Double-click to type it, or drop a file of limits on the window."
_INDEX = "The distance from the mean to the nearer limit, in three sigmas"
FIGURES = (
    Figure("Measurement", "Click one to see it in Threshold.", lambda m: m.column.name, lambda m: m.place),
    Figure("Readings", "A histogram, between the limits if there are any.", lambda m: "", lambda m: m.place),
    Figure("Low", f"The lower spec limit. {_TYPING}", lambda m: m.limit(0), lambda m: _limit_key(m.limits[0])),
    Figure("High", f"The upper spec limit. {_TYPING}", lambda m: m.limit(1), lambda m: _limit_key(m.limits[1])),
    Figure(
        "Yield loss",
        "The share of the tested rows that fail it: outside these limits, over range, or failed by the tester.",
        lambda m: "" if math.isnan(m.loss) else percent(m.loss) if m.loss else "0",
        lambda m: -m.loss,
    ),
    Figure("Cpk", f"{_INDEX} of the short term.", lambda m: index_text(m.capability.cpk), lambda m: m.capability.cpk),
    Figure("Ppk", f"{_INDEX} of all the readings.", lambda m: index_text(m.capability.ppk), lambda m: m.capability.ppk),
    Figure("Gaps", "Rows that lack this reading.", lambda m: f"{m.gaps:,}" if m.gaps else "", lambda m: -m.gaps),
    Figure(
        "Merit",
        "How well it tells the classes apart by itself, on held-out rows: 0% is useless and 100% is perfect.",
        lambda m: "" if m.ranked is None else f"{m.merit:z.0%}",
        lambda m: -m.merit,
    ),
)


@dataclass(frozen=True, eq=False)
class Measurements:
    problem: Problem
    lines: tuple[Measurement, ...]
    tested: int  # rows with a reading of any test that has limits
    failing: int  # those of them that fail one

    @property
    def has_limits(self) -> bool:
        return any(line.column.limits for line in self.lines)

    @property
    def shown(self) -> list[int]:
        """The columns that have anything to say."""
        wanted = dict.fromkeys((LOSS, CPK, PPK), self.has_limits)
        wanted |= {GAPS: any(line.gaps for line in self.lines), MERIT: any(map(self._has_merit, self.lines))}
        return [place for place in range(len(FIGURES)) if wanted.get(place, True)]

    def _has_merit(self, line: Measurement) -> bool:
        return line.merit >= LEAST_MERIT if self.has_limits else line.ranked is not None

    @property
    def sigmas(self) -> str:
        """Which sigma each index has."""
        pooled = any(line.capability.pooled for line in self.lines)
        within = f"σ pooled within each {self.problem.group_name}" if pooled else "σ from the mean moving range"
        return f"Cpk: {within}. Ppk: overall σ."

    @property
    def order(self) -> str:
        """What `listed` goes by until the user sorts. With limits, the table shows it plainly enough."""
        return "The most telling come first." * (not self.has_limits and MERIT in self.shown)

    @property
    def caption(self) -> str:
        if not self.tested:
            return "Double-click under Low or High to type a limit."
        share = percent(self.failing / self.tested)
        return f"{self.failing:,} of {self.tested:,} tested rows ({share}) fail a test. {self.sigmas}"

    def listed(self, search: str = "", sort: tuple[int, bool] | None = None) -> list[Measurement]:
        """The lines whose names hold every word of `search`. `sort` is a column, and whether to turn it round."""
        lines = [line for line in self.lines if is_found(line.column, search)]
        if sort is None:  # the worst test first or, without limits, the most telling measurement
            keys = [FIGURES[place].key for place in ((LOSS, PPK) if self.has_limits else (MERIT,))]
            return sorted(lines, key=lambda line: [_last_if_none(key(line)) for key in keys])
        place, turned = sort
        if place == NAME:
            return sorted(lines, key=lambda line: natural_key(line.column.name), reverse=turned)
        return sorted(lines, key=lambda line: _last_if_none(FIGURES[place].key(line) * (-1 if turned else 1)))

    def about(self, line: Measurement) -> str:
        """A line's figures in words, for its tooltip."""
        found, unit, words = line.capability, line.column.unit, [line.column.heading]
        if found.overall >= 0:
            mean, spread = line.scale.text(found.mean, found.overall / 10), Scale.of(found.overall, unit)
            within = f", short-term σ {spread.text(found.within)}" * (found.within >= 0)
            words.append(f"Mean {mean}, overall σ {spread.text(found.overall)}{within}")
        if line.column.limits:
            words.append(f"{counted(line.failures, 'row')} failed")
            words += ["The limits changed within the file. These are the latest."] * (
                line.column.limits.by_row is not None
            )
        if line.ranked and line.merit >= LEAST_MERIT:
            words.append(f"The rarest class {_SIDES[line.ranked.side]}.")
        return "\n".join(words)


def measurements_of(problem: Problem, monitor: Monitor) -> Measurements:
    """Slow, so ask on a worker."""
    dataset, sample = problem.dataset, problem.sample
    rows, groups = counted_rows(dataset), group_codes(dataset)
    ranked: dict[str, Ranked] = {}
    if sample.curves:  # no rule has measured them yet
        samples = {name for curve in sample.curves for name in curve.samples}
        sample = sample.select([j for j, name in enumerate(sample.features) if name not in samples])
    if problem.label and sample.features and np.count_nonzero(sample.counts) > 1 and len(sample) >= 10:
        ranked = {sample.features[each.column]: each for each in rank_features(sample, monitor)}
    failures, tested, failing = failure_counts(dataset, monitor)
    lines = []
    for place, column in enumerate(dataset.columns):
        if column.numeric and not column.curve and (column.limits or column.role in (Role.feature, Role.target)):
            monitor.check()
            values, count = column.values[rows], failures.get(column.name)
            loss = math.nan if count is None else count / max(tested, 1)
            found, gaps = capability_of(column, rows, groups), int(np.isnan(values).sum())
            bars = _histogram(values, column)
            lines.append(Measurement(column, place, bars, found, count or 0, loss, gaps, ranked.get(column.name)))
    return Measurements(problem, tuple(lines), tested, failing)


def failure_counts(dataset: Dataset, monitor: Monitor) -> tuple[dict[str, int], int, int]:
    """How many rows fail each test; how many have a reading of any that has limits, or fail; and how many fail any."""
    counts = dict.fromkeys((column.name for column in limited(dataset)), 0)
    counts_row, tested, failing = np.zeros((3, dataset.rows), bool)
    counts_row[counted_rows(dataset)] = True
    for column in limited(dataset):
        tested |= ~column.gaps()
    for name, rows in failed_rows(dataset, monitor).items():
        failing[rows] = True
        counts[name] = int(np.count_nonzero(counts_row[rows]))
    return counts, int(((tested | failing) & counts_row).sum()), int((failing & counts_row).sum())


def worst_test(dataset: Dataset, among: Container[str], monitor: Monitor) -> str | None:
    """The test with most failing readings, if any fails. One that fails for want of a reading has nothing to draw."""
    if not (failed := failed_rows(dataset, monitor)):
        return None
    counts_row = np.zeros(dataset.rows, bool)
    counts_row[counted_rows(dataset)] = True
    tests = [column for column in limited(dataset) if column.name in failed and column.name in among]
    counts = {column.name: int((counts_row & ~column.gaps())[failed[column.name]].sum()) for column in tests}
    return max(filter(counts.__getitem__, counts), key=counts.__getitem__, default=None)


def _histogram(values: Floats, column: Column) -> Floats:
    """On a square-root scale, so that a few failures show. Every line has its limits at the same places."""
    if not column.limits:  # no single failure has to show
        values = values[:: len(values) // (5 * MOST_BINNED) + 1]
    values = values[~np.isnan(values)]
    some = values[:: len(values) // MOST_BINNED + 1]
    if not len(finite := np.sort(some[np.isfinite(some)])):
        return np.zeros(BARS)
    least, most = finite[len(finite) // 200], finite[-1 - len(finite) // 200]
    low, high = (column.limits.low, column.limits.high) if column.limits else (None, None)
    first, last = 0 if low is None else MARGIN_BARS, BARS - (0 if high is None else MARGIN_BARS)
    width = most - least or abs(most) / 100 or 1.0
    if low is None:
        low = least - width / 4 if high is None or least < high else high - width
    if high is None:
        high = most + width / 4 if most > low else low + width
    with np.errstate(over="ignore", invalid="ignore"):
        places = np.floor((values - low) / (high - low or width) * (last - first)) + first
    # Rounding must not carry a reading across a limit, nor may one on the upper limit count as beyond it.
    inside = np.clip(places, first, last - 1)
    places = np.where(
        values > high, np.maximum(places, last), np.where(values < low, np.minimum(places, first - 1), inside)
    )
    counts: Ints = np.bincount(np.nan_to_num(places).clip(0, BARS - 1).astype(np.intp), minlength=BARS)
    heights: Floats = np.sqrt(counts / counts.max())
    return heights


def _last_if_none(key: float) -> float:
    return math.inf if math.isnan(key) else key
