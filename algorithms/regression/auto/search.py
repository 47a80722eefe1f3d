"""Try equations and a network on held-out rows, and keep the simplest rule that is as good as any."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor
from algorithms.base.notes import omission
from algorithms.base.phrases import counted, listed, percent
from algorithms.base.traces import Chart
from algorithms.kernel.network import MOST_CENTRES
from algorithms.regression.auto.equations import ROUNDING, Equation, equations
from algorithms.regression.auto.outliers import wild_points
from algorithms.regression.design import MOST_DEGREE, Design, Products, RegressionOptions, TermOptions
from algorithms.regression.kernel import TUNING_ROWS, KernelTrial
from algorithms.regression.least_squares import fit_least_squares
from algorithms.regression.readings import Readings
from algorithms.regression.solution import Predictor, Solution
from algorithms.regression.trial import TrialRows
from algorithms.sampling.wild import most_wild

TRIED = Chart("Rules tried", "terms", "held-out RMS error", log_y=True)
LEAST_ROWS, LEAST_NETWORK_ROWS = 6, 50
MOST_NETWORK_FEATURES = 100
DOMINANT = 0.5  # of the length of all the residuals
# A simpler rule wins unless it trails by more than this share of the squared error, and so many standard errors.
AMONG_EQUATIONS, AGAINST_NETWORK = (0.01, 0.5), (0.06, 1.5)


class AutoTargetOptions(RegressionOptions, frozen=True):
    degree: Annotated[
        Annotated[int, Meta(ge=1, le=MOST_DEGREE)] | None,
        Meta(title="Degree", description="Give one to skip the search, and fit that polynomial by least squares."),
    ] = None
    products: Products = True
    intercept: Annotated[
        bool,
        Meta(title="Offset (intercept)", description="Turn off to skip the search, and fit through zero."),
    ] = True
    rules: Annotated[
        Literal["any", "compact", "linear"],
        Meta(title="Kinds of rule", description="compact allows only equations, and linear only straight lines."),
    ] = "any"

    @property
    def is_least_squares(self) -> bool:
        return self.degree is not None or not self.intercept

    @property
    def polynomial(self) -> TermOptions:
        return TermOptions(degree=self.degree or 1, products=self.products, intercept=self.intercept)


def fit_auto_target(
    readings: Readings, design: Design, options: AutoTargetOptions, monitor: Monitor
) -> Solution[Predictor]:
    if options.is_least_squares or len(readings) < LEAST_ROWS:
        return fit_least_squares(readings, design, options.polynomial, monitor)
    monitor.report("Trying equations", 0)
    may_take_logarithm = not readings.target.logarithm and 0 < 2 * design.extent.lows[-1] < design.extent.highs[-1]

    def tried(rows: TrialRows) -> list[Equation]:
        found = equations(rows, may_take_logarithm, monitor)
        return [each for each in found if options.rules != "linear" or each.is_linear]

    rows = TrialRows.of(readings, TUNING_ROWS)
    if not np.ptp(rows.targets) or not np.ptp(rows.points, axis=1).any():  # all that varies lies in rows not tried
        return fit_least_squares(readings, design, options.polynomial, monitor)
    candidates = tried(rows)
    outliers = _wild_rows(readings, rows, candidates, tried)
    if len(outliers):
        readings = readings.take(np.flatnonzero(~np.isin(readings.sources, outliers)))
        candidates = tried(rows := TrialRows.of(readings, TUNING_ROWS))
    best = min(candidates, key=lambda each: _error(rows, each.residuals))
    rivals = (each for each in candidates if _rivals(rows, each.residuals, best.residuals, *AMONG_EQUATIONS))
    winner = min(rivals, key=lambda each: (each.size, _error(rows, each.residuals)))
    _record(monitor, rows, candidates, winner)
    solution: Solution[Predictor]
    network = None
    if options.rules == "any" and len(rows) >= LEAST_NETWORK_ROWS and len(rows.points) <= MOST_NETWORK_FEATURES:
        monitor.report("Trying a network", 0.3)
        network = KernelTrial.on(rows, MOST_CENTRES, monitor)
    if network and not _rivals(rows, winner.residuals, network.residuals, *AGAINST_NETWORK):
        solution = network.solution(readings, monitor)
        gain = percent(min(round(1 - _error(rows, network.residuals) / _error(rows, winner.residuals), 2), 0.99))
        rule, reason = network.description, f"it erred {gain} less than the best equation"
    else:
        solution = winner.solution(readings, monitor)
        rule, reason = f"{winner.family} ({counted(len(winner.terms), 'term')})", "nothing longer did clearly better"
    summary = f"Chose {rule}: on held-out rows {reason}.{_unused(readings, solution)}"
    return replace(solution, summary=summary, outliers=outliers, notes=(*_wild_notes(outliers), *solution.notes))


def _error(rows: TrialRows, residuals: Floats) -> float:
    """The weighted RMS error. All that is exact but for rounding ties."""
    size = float(abs(rows.targets).max())
    return size * max(math.sqrt(np.mean(rows.says * (residuals / size) ** 2)), 10 * ROUNDING)


def _rivals(rows: TrialRows, residuals: Floats, best: Floats, share: float, errors: float) -> bool:
    least = _error(rows, best)
    gaps = rows.says * ((residuals / least) ** 2 - (best / least) ** 2) / len(rows)
    strays = gaps - gaps.mean()
    error = max(np.linalg.norm(strays), np.linalg.norm(np.bincount(rows.of_row, strays)))
    # One row, such as the end of a sweep, can make a huge gap look uncertain. A factor of two is beyond doubt.
    return bool((_error(rows, residuals) / least) ** 2 - 1 <= min(max(share, errors * error), 1))


def _wild_rows(
    readings: Readings, rows: TrialRows, candidates: list[Equation], tried: Callable[[TrialRows], list[Equation]]
) -> Ints:
    """As rows of the table. They are judged by the equation that suits most rows, whatever it makes of a few."""

    def soundest(found: list[Equation]) -> Equation:
        return min(found, key=lambda each: float(np.quantile(abs(each.residuals), 0.75)) * 1.05**each.size)

    sound = soundest(candidates)
    sizes = abs(sound.residuals) * np.sqrt(rows.says)
    if sizes.max() > DOMINANT * np.hypot.reduce(sizes):  # one row may hide the very terms that would expose it
        sound = soundest(tried(replace(rows, says=np.where(sizes == sizes.max(), 1e-40, rows.says))))
    axes = sound.axes(rows)
    targets, roots = np.log(rows.targets) if sound.logarithm else rows.targets, np.sqrt(rows.says)
    order = np.argsort(axes @ (targets * roots @ axes) / roots, kind="stable")
    wild: Ints = rows.readings.sources[wild_points(axes, targets * roots, order)]
    if len(readings) > len(rows):  # a row that was not tried can bend the fit only if its target lies far outside
        kept = rows.targets[~np.isin(rows.readings.sources, wild)]
        far = abs(readings.targets(slice(None)) - np.median(kept)) > 10 * np.ptp(kept)
        wild = np.union1d(wild, readings.sources[far]) if far.sum() <= most_wild(len(rows)) else wild
    return wild


def _wild_notes(outliers: Ints) -> list[str]:
    rows = f"{'row' if len(outliers) == 1 else 'rows'} {listed([f'{row + 1:,}' for row in outliers.tolist()])}"
    return [omission(f"Set aside {rows}: far off the curve that the others follow.")] if len(outliers) else []


def _unused(readings: Readings, solution: Solution[Predictor]) -> str:
    assert solution.on is not None
    read = set(solution.on.mapping.narrowed(range(len(solution.on.features))).inputs)
    unused = [each.name for each in readings.mapping.narrowed(range(len(readings.features))).inputs if each not in read]
    return f" {listed(unused, 4)} did not help." if unused else ""


def _record(monitor: Monitor, rows: TrialRows, candidates: list[Equation], winner: Equation) -> None:
    by_size: dict[tuple[str, int], float] = {}
    for each in candidates:
        key = each.family, len(each.terms)
        by_size[key] = min(by_size.get(key, math.inf), _error(rows, each.residuals))
    for (family, size), error in sorted(by_size.items()):
        monitor.journal.point(TRIED, family, size, error)
    monitor.journal.choose(TRIED, winner.family, len(winner.terms))
