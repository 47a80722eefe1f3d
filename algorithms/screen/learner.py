"""What every rule from good parts needs before and after its own fit."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from algorithms.assess.heldout import HeldOut
from algorithms.assess.validation import hold_out_by
from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import single_threaded_blas
from algorithms.base.errors import InputError, Unlearnable
from algorithms.base.monitor import Monitor
from algorithms.base.notes import omission
from algorithms.base.options import Options
from algorithms.base.phrases import counted, listed
from algorithms.expressions.features import Feature, FeatureMap
from algorithms.expressions.tree import Lookup
from algorithms.models.normals import Normals
from algorithms.models.oddness import HardLimits, Oddness
from algorithms.models.spec import outside
from algorithms.policy import Policy
from algorithms.rules.census import usual_sides
from algorithms.rules.fits import Fit
from algorithms.rules.guard import Guard
from algorithms.rules.rule import Rule
from algorithms.rules.scorer import Scorer
from algorithms.rules.screen import Screen
from algorithms.rules.training import Trained
from algorithms.sampling.folds import Folds
from algorithms.sampling.labels import is_fault, is_good
from algorithms.sampling.sample import WIDE, Sample, spread_rows
from algorithms.screen.shapes import shrunk_normal, spreads_of
from algorithms.spec import (
    FAIL,
    LEAST_SKIPS,
    OFTEN,
    PASS,
    LimitPair,
    SpecLearner,
    SpecOptions,
    spec_classes,
    spec_policy,
)
from algorithms.waveforms.choosing import survey_features

LEAST_ROWS = 8
MOST_VALUES, MOST_ROWS = 10_000_000, 200_000  # learnt from; more would not move the limit
FAR = 1e6  # times a feature's range: the hard limit where there is no other, which keeps every square finite
SAME = 1e-12  # a constant may differ by this share of itself, as after a change of units


@dataclass(frozen=True, eq=False)
class TrainedScreen(Trained):
    """The result of `ScreenLearner.train`, which becomes a `Screen` once it is given a policy."""

    kind = Screen

    def rule(self, classes: tuple[Hashable, ...], mapping: FeatureMap, policy: Policy) -> Rule:
        return super().rule(classes, mapping, spec_policy(policy))


# It is given good rows of one class, in which every value is within the bounds or is a gap. Its model is an `Oddness`.
FitScreen = Callable[[Sample, HardLimits, Any, Monitor], Fit]


@dataclass(frozen=True)
class ScreenLearner:
    """A method for good parts, with its options set. Spec `limits` go by feature, with None for an open side."""

    method: str
    fit: FitScreen
    options: Options
    numbers: Callable[[Sample], list[Feature]] = Sample.numeric_features  # what its model reads in place of text
    limits: Mapping[str, LimitPair] = field(default_factory=dict, compare=False)

    @single_threaded_blas()
    def train(self, sample: Sample, good: int, monitor: Monitor) -> TrainedScreen:
        """Learn from the rows of class `good`, which is one of two. The others are never looked at."""
        if self.limits:
            self._spec(sample.features, self.limits)  # refuses a misspelt name
        rows = sample.rows_of(good, min(MOST_ROWS, max(MOST_VALUES // len(sample.features), 1000)))
        _check_rows(len(rows), f"of {sample.classes[good]}")
        own = replace(sample.take(rows), y=np.zeros(len(rows), np.int16), classes=(sample.classes[good],))
        # Spec limits on a curve's samples are a mask, and hold only if the samples themselves are read.
        curves = tuple(curve for curve in own.curves if self.limits.keys().isdisjoint(curve.samples))
        own = replace(own, known_moments=None, curves=curves)
        if choice := survey_features(own, monitor):
            _check_rows(len(choice.rows), "with a sound waveform")
            trained = self._train(choice.sample, good, monitor).behind(choice, own)
        else:
            trained = self._train(own, good, monitor)
        outliers = None if trained.fit.outliers is None else rows[trained.fit.outliers]
        return replace(trained, fit=replace(trained.fit, outliers=outliers))

    def _train(self, own: Sample, good: int, monitor: Monitor) -> TrainedScreen:
        inputs, names = own.mapping.inputs, own.features
        numeric = self.numbers(own) if any(each.categories for each in own.descriptions) else None
        own = own.mapped(numeric) if numeric else own
        columns = np.flatnonzero(np.isfinite(own.points()).any(axis=1)).tolist()
        if not columns or numeric == []:
            raise Unlearnable(f"Nothing to learn from: the good parts have no reading of {listed(names)}.")
        empty = [own.features[j] for j in np.delete(np.arange(len(own.features)), columns)]
        notes: list[str] = [omission(f"Left out {listed(empty)}: no good part has a reading.")] * bool(empty)
        own, bounds, kept, remarks = self._bounded(own.select(columns))
        monitor.check()
        fit = self.fit(own, bounds, self.options, monitor)
        monitor.check()
        assert isinstance(fit.model, Oddness)
        scorer = Scorer(tuple(columns), replace(fit.model, otherwise=good), _nominal(own.points(), good))
        scorer = scorer.behind(FeatureMap(inputs, tuple(numeric))) if numeric else scorer
        outliers = None if fit.outliers is None else kept[fit.outliers]
        notes += [*remarks, *fit.notes]
        fit = replace(fit, model=scorer.model, columns=scorer.columns, notes=tuple(notes), outliers=outliers)
        return TrainedScreen(self.method, scorer, fit)

    def hold_out(self, sample: Sample, good: int, folds: Folds, group_name: str, monitor: Monitor) -> HeldOut:
        """Each fold's good and faulty rows are judged by a screen of the good rows in the others."""
        return hold_out_by(
            lambda rows: self.train(rows, good, monitor.quiet()).scorer, sample, folds, group_name, monitor
        )

    def _spec(self, features: tuple[str, ...], limits: Mapping[str, LimitPair]) -> tuple[list[int], Floats, Floats]:
        return SpecLearner(self.method, SpecOptions(), limits).bounds(features)

    def _bounded(self, sample: Sample) -> tuple[Sample, HardLimits, Ints, list[str]]:
        """The rows that are within the bounds, with stand-ins; those bounds; which rows they are; and notes."""
        points, spec = sample.points(), np.full((2, len(sample.features)), [[-math.inf], [math.inf]])
        if limits := {name: pair for name, pair in self.limits.items() if name in sample.features}:
            columns, lows, highs = self._spec(sample.features, limits)
            spec[:, columns] = lows, highs
        sides = np.array([[np.isneginf(points).sum(axis=1), np.isposinf(points).sum(axis=1)]])
        usual = usual_sides(sides, np.array([len(sample)]), sample.counts)[0] & np.isinf(spec)
        finite = np.where(np.isinf(points), np.nan, points)
        ends = np.array([np.nanmin(finite, axis=1), np.nanmax(finite, axis=1)])
        _check_sizes(sample.features, ends)
        under, over = np.where(usual, ends, [[-math.inf], [math.inf]])
        points = np.where(np.isinf(points), np.where(points > 0, over[:, None], under[:, None]), points)
        failed, gaps = outside(points, spec[0, :, None], spec[1, :, None]).any(axis=0), np.isnan(points)
        measured = np.array([not isinstance(each.formula, Lookup) for each in sample.descriptions])
        measured |= not measured.any()  # a text counts as a reading only where there is nothing else
        kept = np.flatnonzero(~failed & ~gaps[measured].all(axis=0))
        _check_rows(len(kept), "with readings within range" + " and within the spec limits" * bool(limits))
        points, gaps = points[:, kept], gaps[:, kept]
        points[gaps.all(axis=1), 0] = np.clip(ends[0], *spec)[gaps.all(axis=1)]  # only failed parts had that test
        low, high = np.nanmin(points, axis=1), np.nanmax(points, axis=1)
        # A test that reads the same on every good part may still read anything that its own limits allow.
        reach = np.where(high > low, FAR * (high - low), SAME * abs(low))
        lows, highs = np.where((high == low) & np.isfinite(spec), spec, np.clip([low - reach, high + reach], *spec))
        counts = gaps.sum(axis=1)
        optional = counts >= max(OFTEN * len(kept), LEAST_SKIPS)
        optional |= np.count_nonzero(counts) > max(len(counts) / 2, 2)  # gaps that fall anywhere
        readings = min(math.ceil(measured.sum() / 2), int(np.quantile((~gaps[measured]).sum(axis=0), OFTEN)))
        fewest = readings + int((~measured).sum())
        steady = [sample.features[j] for j in np.flatnonzero((high == low) & np.isinf(spec).all(axis=0))]
        notes = [f"Every good part has the same {listed(steady)}, so any other value fails."] * bool(steady)
        if count := int(failed.sum()):
            where = "outside the spec limits or " * bool(limits)
            notes.append(f"Not learnt from: {counted(count, 'row')} with a reading {where}over range. Such rows fail.")
        bounds = HardLimits(lows, highs, under, over, optional, fewest)
        return sample.take(kept).with_values(points.T), bounds, kept, notes


def screen_classes(found: tuple[str, ...], counts: Ints | Floats) -> tuple[tuple[str, ...], int, Ints]:
    """A screen's two classes, the index of the good one, and the index that each of the `found` classes gets.

    The good class is known by its name, or else is the largest. Several kinds of fault all become FAIL.
    """
    names = spec_classes(found)
    sizes = dict(zip(found, counts.tolist(), strict=True))
    good = max(names, key=lambda name: (is_good(name), not is_fault(name), sizes.get(name, 0))) if found else PASS
    classes = names if len(names) == 2 else (FAIL, good)
    k = classes.index(good)
    return classes, k, np.array([k if name == good else 1 - k for name in found], np.int16)


def _check_rows(count: int, which: str) -> None:
    if count < LEAST_ROWS:
        raise Unlearnable(f"A screen needs at least {LEAST_ROWS} good parts. Found {counted(count, 'row')} {which}.")


def _check_sizes(names: tuple[str, ...], ends: Floats) -> None:
    for name, (low, high) in zip(names, ends.T.tolist(), strict=True):
        if max(-low, high) > 1e140:
            raise InputError(f"The values of {name} are too large to square. Keep them under 1e140.")
        if 0 < high - low < 1e-140:
            raise InputError(f"The values of {name} are too small to square. Keep them over 1e-140.")


def _nominal(points: Floats, good: int) -> Guard:
    """Where each class's rows would lie, for memberships and check rows. It stops no row."""
    medians = np.nanmedian(points, axis=1, keepdims=True)
    points = points[:, spread_rows(points.shape[1], min(points.shape[1], 2000))]
    points = np.where(np.isnan(points), medians, points)
    centre, spreads = points.mean(axis=1), spreads_of(points)
    factor = shrunk_normal(points, spreads).factors[0] if len(points) <= WIDE else 1 / spreads
    normals = Normals(np.tile(centre, (2, 1)), np.array([factor if k == good else factor / 4 for k in range(2)]))
    return Guard(normals, np.full(2, 1e300), normals.centres - 99 * spreads, normals.centres + 99 * spreads)
