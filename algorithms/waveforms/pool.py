"""Every measure of a sample's curves, worked out on the rows that a choice among them is made on."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.monitor import Monitor
from algorithms.expressions.curve_names import name_of, unit_of
from algorithms.expressions.curves import LEVELS, NOISE, SIZES, Curve, Measure
from algorithms.expressions.features import Feature
from algorithms.expressions.measuring import Gauge
from algorithms.sampling.sample import Sample
from algorithms.waveforms.bank import Learnt, are_in_step, fixed_measures, learnt_measures, survey_measures

LOGGED = (*SIZES, "crest", "kurtosis", "share")  # they vary by factors
HANDICAP = 0.98
WANDER = 0.5  # of a band's log RMS, from one recording to the next
DOUBT, JUMPY = 0.2, 0.5  # of its merit: what a measure of windows may lose, and what the place of a peak keeps
MOST_REMEMBERED = 5000  # rows of a source; the folds of a larger one share too few of those that are surveyed
STEP_ROWS = 30  # of a class, which show whether its curves are in step
WORK_PER_SAMPLE = 10  # so that a block of rows takes some tens of milliseconds


@dataclass(frozen=True, eq=False)
class MeasurePool:
    """Measures that vary, with their values (rows × measures) as a model would read them."""

    entries: list[Learnt]
    logged: list[bool]
    values: Floats
    windows: frozenset[Curve]  # that were cut from recordings of a running machine, and so start anywhere

    @staticmethod
    def of(sample: Sample, curves: list[Curve], monitor: Monitor, is_survey: bool = False) -> MeasurePool:
        """From the whole bank or, for a survey, from the few that are all to be used."""
        entries, logged, columns, windows = [], [], [], set()
        for curve in curves:
            samples = samples_of(sample, curve)
            if (sample.ordered or sample.groups is not None) and _are_out_of_step(samples, sample.y):
                windows.add(curve)
            if is_survey:
                own, values = _survey(curve, samples, monitor)
            else:
                own, values = _bank(sample, curve, samples, curve in windows, monitor)
            takes_log = np.array([each.measure.statistic in LOGGED for each in own]) & (values.min(axis=0) > 0)
            np.log(values, out=values, where=takes_log)
            size = float(np.median(samples.std(axis=1)))
            noise = np.where(takes_log, 1, [_size(each.measure, size) for each in own]) * NOISE
            kept = np.flatnonzero(np.ptp(values, axis=0) > noise)
            entries += [own[j] for j in kept]
            logged += takes_log[kept].tolist()
            columns.append(values.take(kept, axis=1))
        return MeasurePool(entries, logged, np.hstack(columns), frozenset(windows))

    @property
    def says(self) -> Floats:
        """Factors on each measure's merit, so that of two that are about as good the more familiar is picked."""
        return np.array([HANDICAP ** _oddities(each.measure) for each in self.entries])

    def steadiness(self, y: Ints) -> Floats:
        """More such factors, for what will hold in the next recording, which the windows of a few cannot show.

        The frequency of the highest line, say, is the same in them all, and jumps when the load changes. The RMS in a
        band moves by degrees, so it is trusted as far as it sets the classes wide apart.
        """
        if not self.windows:
            return np.ones(len(self.entries))
        means = np.array([self.values[y == k].mean(axis=0) for k in np.unique(y)])
        doubts = [(WANDER**2 / (WANDER**2 + (means[k:] - means[k - 1]) ** 2)).sum(axis=0) for k in range(1, len(means))]
        statistics = np.array([each.measure.statistic for each in self.entries])
        of_bands = 1 - DOUBT * sum(doubts) / max(math.comb(len(means), 2), 1)
        says = np.select([(statistics == "total") & self.logged, statistics == "place"], [of_bands, JUMPY], 1 - DOUBT)
        return np.where([each.measure.curve in self.windows for each in self.entries], says, 1)

    def features(self, chosen: list[int], sample: Sample) -> list[Feature]:
        """Those measures, under names that differ from each other and from the sample's."""
        features, motifs, names = [], Counter[int](), Counter(sample.features)
        for j in chosen:
            (measure, k, row), motif = self.entries[j], ""
            if k is not None:
                motifs[k] += row is not None
                motif = f"typical {sample.classes[k]}" if row is None else f"motif {motifs[k]} of {sample.classes[k]}"
            names[name := name_of(measure, motif)] += 1
            name += f" #{names[name]}" * (names[name] > 1)
            features.append(Feature(name, unit_of(measure), self.logged[j], measure))
        return features


def samples_of(sample: Sample, curve: Curve, rows: slice | Ints = slice(None)) -> Floats:
    """Rows × samples."""
    places = {name: j for j, name in enumerate(sample.features)}
    return np.ascontiguousarray(sample.select([places[name] for name in curve.samples]).points(rows).T)


def _bank(
    sample: Sample, curve: Curve, samples: Floats, are_windows: bool, monitor: Monitor
) -> tuple[list[Learnt], Floats]:
    fixed, learnt = fixed_measures(curve), learnt_measures(curve, samples, sample.y, are_windows)
    new = _as_if_unseen(learnt, _measured(Gauge([each.measure for each in learnt]), samples, monitor), sample.y)
    return [*map(Learnt, fixed), *learnt], np.hstack([_remembered(sample, curve, samples, monitor), new])


def _survey(curve: Curve, samples: Floats, monitor: Monitor) -> tuple[list[Learnt], Floats]:
    measures = survey_measures(curve, samples)
    return list(map(Learnt, measures)), _measured(Gauge(measures), samples, monitor)


def _are_out_of_step(samples: Floats, y: Ints) -> bool:
    some = [samples[y == k][:STEP_ROWS] for k in np.unique(y)]
    return not any(are_in_step(np.median(own, axis=0), own) for own in some)


def _oddities(measure: Measure) -> int:
    is_learnt = measure.statistic in ("above", "distance", "likeness")
    return is_learnt + (measure.width > 1) + (measure.series in ("bend", "ripple"))


def _size(measure: Measure, sigma: float) -> float:
    """The order of a measure's values, on curves with this standard deviation."""
    has_unit = measure.statistic in (*LEVELS, *SIZES) and measure.series != "autocorrelation"
    return measure.scale * (sigma if has_unit else 1)


def _measured(gauge: Gauge, samples: Floats, monitor: Monitor) -> Floats:
    blocks = row_blocks(len(samples), WORK_PER_SAMPLE * samples.shape[1], least=1)
    return np.vstack(parallel_map(lambda block: gauge(samples[block]), blocks, monitor))


def _remembered(sample: Sample, curve: Curve, samples: Floats, monitor: Monitor) -> Floats:
    """The fixed measures, which are worked out only for rows that no other fold has had."""
    plain = replace(curve, most_pinned=None)
    known = sample.measured.setdefault(plain, {}) if len(sample.source) <= MOST_REMEMBERED else {}
    rows = range(len(sample)) if sample.rows is None else sample.rows.tolist()
    if new := [i for i, row in enumerate(rows) if row not in known]:
        values = _measured(Gauge(fixed_measures(plain)), samples[new], monitor)
        known.update(zip((rows[i] for i in new), values, strict=True))
    return np.array([known[row] for row in rows])


def _as_if_unseen(learnt: list[Learnt], values: Floats, y: Ints) -> Floats:
    """Without the advantage that a row has where a typical curve or a motif was made from it."""
    for column, (measure, k, row) in zip(values.T, learnt, strict=True):
        if row is not None:
            others = np.delete(column, row)
            column[row] = others.min() if measure.statistic == "distance" else others.max()
        elif k is not None:
            count = int(np.count_nonzero(own := y == k))
            column[own] *= count / max(count - 1, 1)
    return values
