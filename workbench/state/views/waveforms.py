"""Each class's typical curve and spread, in time or as a spectrum, and the parts of it that the rule reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.expressions.curves import Curve, Region
from algorithms.expressions.features import Feature, Input
from algorithms.rules.base import BaseRule
from algorithms.waveforms.bank import are_in_step
from workbench.analysis.problem import Problem, dataset_rows
from workbench.data.curves import curves_of
from workbench.data.matching import matched
from workbench.state.views.graph import Graph, Legend, Series, spanning
from workbench.state.views.ruler import Ruler

Domain = Literal["time", "spectrum", "envelope"]
MOST_ROWS, MOST_VALUES = 300, 2_000_000  # of a class, and in all
MOST_SELECTED = 5
BAND_POINTS = 256
SPREAD = (0.1, 0.9)
DEPTH = 1e-5  # of a spectrum's axis, below its highest peak


@dataclass(frozen=True, eq=False)
class Waves:
    """One curve of a problem in one domain."""

    problem: Problem
    curve: Curve
    domain: Domain
    samples: Floats  # every row of the data set × samples; a view
    graph: Graph

    def of_rows(self, rows: Ints) -> tuple[Floats, Floats]:
        """The places along the bottom, and the first few of these rows of the data set × places."""
        return _transformed(self.samples[rows[:MOST_SELECTED]], self.curve, self.domain)

    def spans(self, rule: BaseRule | None) -> list[tuple[str, float, float]]:
        """Each feature that reads a part of this picture, and its ends along the bottom."""
        rate = self.curve.rate or 1.0
        scale, margin = (1 / rate, 0.5) if self.domain == "time" else (rate, 0.0)
        return [
            (each.feature, (each.low - margin) * scale, (each.high + margin) * scale)
            for each in regions_on(self.curve, rule)
            if each.domain == self.domain and not each.is_whole
        ]


def curves_shown(problem: Problem, rule: BaseRule | None) -> list[Curve]:
    """The data set's curves, and any of the rule's that were not recognised in it."""
    found = list(curves_of(problem.dataset))
    known = {name for curve in found for name in curve.samples}
    return found + [curve for curve in (rule.curves if rule else ()) if curve.samples[0] not in known]


def regions_on(curve: Curve, rule: BaseRule | None) -> list[Region]:
    return [each for each in (rule.regions if rule else ()) if each.curve.samples[0] == curve.samples[0]]


def waves_of(problem: Problem, curve: Curve, domain: Domain, monitor: Monitor) -> Waves:
    """From a bounded sample of the rows, so it takes no longer for a long recording."""
    samples = matched(problem.dataset, [Input(name, curve.unit) for name in curve.samples])[0]
    sample, series = problem.sample, list[Series]()
    most = int(np.clip(MOST_VALUES / len(curve) / max(len(sample.classes), 1), 10, MOST_ROWS))
    for k, name in enumerate(sample.classes):
        monitor.check()
        rows = samples[dataset_rows(sample, sample.rows_of(k, most))]
        if len(rows := rows[np.isfinite(rows).all(axis=1)]):
            xs, ys = _transformed(rows, curve, domain)
            series += _typical(name, problem.ranks[k] if problem.label else 0, xs, ys, domain)
    if not series:
        raise InputError("There is no curve without gaps to draw.")
    # The widest lies underneath, so that it hides no other.
    series.sort(key=lambda each: -np.ptp(np.asarray(each.ys)))
    x, y = _axes(curve, domain)
    heights = [np.ravel(part) for each in series for part in (each.ys, each.bounds) if part is not None]
    if y.logarithm:
        heights = [np.maximum(part, DEPTH * max(map(np.max, heights))) for part in heights]
    order = problem.listing_order if problem.label else []
    legend = tuple(Legend(problem.classes[k], problem.ranks[k]) for k in order)
    across = Ruler.between(x, 0, float(xs[-1]), whole=domain == "time" and not curve.rate)
    return Waves(problem, curve, domain, samples, Graph(across, spanning(y, heights), tuple(series), legend))


def _axes(curve: Curve, domain: Domain) -> tuple[Feature, Feature]:
    if domain == "time":
        return Feature("Time", "s") if curve.rate else Feature("Sample"), Feature(curve.name or "Level", curve.unit)
    across = Feature("Frequency", "Hz") if curve.rate else Feature("Cycles per sample")
    return across, Feature("RMS" if domain == "spectrum" else "Envelope RMS", curve.unit, logarithm=True)


def _transformed(rows: Floats, curve: Curve, domain: Domain) -> tuple[Floats, Floats]:
    """In a spectrum, a tone stands as high as its RMS."""
    n, rate = len(curve), curve.rate or 1.0
    if domain == "time":
        return np.arange(n) / rate, rows
    with np.errstate(invalid="ignore"):
        rows = rows - rows.mean(axis=1, keepdims=True)
        if domain == "envelope":
            rows = abs(rows) - abs(rows).mean(axis=1, keepdims=True)
        taper = np.hanning(n + 2)[1:-1]
        return np.fft.rfftfreq(n, 1 / rate)[1:], abs(np.fft.rfft(rows * taper))[:, 1:] * (2**0.5 / taper.sum())


def _typical(name: str, rank: int, xs: Floats, ys: Floats, domain: Domain) -> Sequence[Series]:
    """The median, in a band that holds most rows. Curves that are out of step have none, so one row stands in."""
    low, typical, high = np.quantile(ys, (SPREAD[0], 0.5, SPREAD[1]), axis=0)
    if domain == "time" and not are_in_step(typical, ys):
        typical = ys[ys.std(axis=1).argsort()[len(ys) // 2]]
    starts = np.arange(0, len(xs), -(-len(xs) // BAND_POINTS))
    centres, *bounds = (np.add.reduceat(each, starts) / np.diff([*starts, len(xs)]) for each in (xs, low, high))
    band = Series("", centres, np.mean(bounds, axis=0), rank, "band", np.transpose(bounds))
    return band, Series(name, xs, typical, rank, "line" if len(xs) <= BAND_POINTS else "thin")
