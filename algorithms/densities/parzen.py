"""Parzen windows: each class's density is a sum of kernels on its rows.

p_y(x) = Σ_i K(ρ(x, x_i) / h) / (ℓ_y V(h)), over the ℓ_y rows of the class, where V(h) is the window's volume. The width
h has the best leave-one-out Brier score; with groups, a row's whole group is left out.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.monitor import Monitor
from algorithms.base.options import Options
from algorithms.base.phrases import counted, percent
from algorithms.base.traces import Chart
from algorithms.densities.parzen_space import Scaling, Space, merged, space_of
from algorithms.models.model import Model
from algorithms.models.parzen import Distance, Kernel, Parzen, kernel_spread
from algorithms.models.warps import Warped
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.folds import make_folds, usable_twins
from algorithms.sampling.sample import Sample, fair_share
from algorithms.sampling.scoring import brier_losses, near_best, tuning_weights

WHOLE_ROWS = 5000  # a sample up to this size is never merged
MERGED_ROWS = 2000  # what a larger one is merged into
ROWS_PER_CENTRE = 20  # more would hardly move a centre
TUNING_PAIRS = 3_000_000  # of a left-out row and a stored one
LEAST_PROBES = 600
WIDTH_STEP = 2 ** (1 / 3)
NEAR_WIDTHS = 5  # that are tried about one which is known to be good
LEAST_WIDTH = 1e-6  # of a variable window on repeated rows
NEIGHBOURS = (1, 2, 3, 5, 7, 10, 15, 22, 33, 50, 75, 110)
BY_WIDTH = Chart("Leave-one-out over widths", "window width", "error score (held-out)", log_x=True)
BY_NEIGHBOURS = Chart("Leave-one-out over neighbours", "neighbours in the window", "error score (held-out)", log_x=True)


class ParzenOptions(Options, frozen=True):
    kernel: Annotated[
        Kernel,
        Meta(
            title="Kernel",
            description="How a row's say fades with distance. Gaussian and exponential never quite reach zero; "
            "the others end at the window's rim, and beyond every window there is no decision.",
        ),
    ] = "gaussian"
    distance: Annotated[
        Distance,
        Meta(
            title="Distance",
            description="The straight line between two rows, or the sum of their differences, which one odd "
            "feature sways less.",
        ),
    ] = "euclidean"
    scaling: Annotated[
        Scaling,
        Meta(
            title="Scaling",
            description="Measure features in their standard deviations; also undo their correlations; or use "
            "their ranks, which suits skewed ones.",
        ),
    ] = "standardised"
    window: Annotated[
        Literal["fixed", "variable"],
        Meta(title="Window", description="One width everywhere, or one that grows where rows are sparse."),
    ] = "fixed"
    width: Annotated[
        Annotated[float, Meta(ge=1e-6, le=1e6)] | None,
        Meta(
            title="Width",
            description="In standard deviations of the scaled features. Left to itself, the best on held-out rows.",
            extra={"when": {"window": ["fixed"]}},
        ),
    ] = None
    neighbours: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(
            title="Neighbours",
            description="How many rows each window holds. Left to itself, the best on held-out rows.",
            extra={"when": {"window": ["variable"]}},
        ),
    ] = None
    keep_all: Annotated[
        bool,
        Meta(
            title="Keep every row",
            description=f"Above {WHOLE_ROWS:,} rows, near neighbours are merged to keep the rule small and "
            "quick. Turn on for the exact rule.",
        ),
    ] = False


@dataclass(frozen=True, eq=False)
class Windows:
    """The rows that a rule stores, before it has a width."""

    space: Space
    options: ParzenOptions
    rows: Floats
    weights: Floats
    counts: tuple[int, ...]
    origins: Ints  # each stored row's row in the sample, or −1 if it is a merged one
    blurs: Floats  # per class: the variance that merging removed, which its window gives back

    def at(self, setting: float) -> Parzen:
        """The model with this width or, for a variable window, this many neighbours."""
        kernel, distance = self.options.kernel, self.options.distance
        if self.options.window == "variable":
            widths, neighbours = np.full(len(self.counts), LEAST_WIDTH), int(setting)
        else:
            spread = kernel_spread(kernel, distance, self.rows.shape[1])
            widths, neighbours = np.sqrt(setting**2 + self.blurs / spread**2), 0
        centre, factor = self.space.centre, self.space.factor
        return Parzen(centre, factor, self.rows, self.weights, self.counts, widths, kernel, distance, neighbours)

    def model(self, setting: float) -> Model:
        return Warped(self.space.warps, self.at(setting)) if self.space.warps else self.at(setting)

    def settings(self) -> list[float]:
        """The widths or neighbour counts to try: just the user's own, if that is given."""
        options, (stored, n) = self.options, self.rows.shape
        if options.window == "variable":
            if options.neighbours:
                return [min(options.neighbours, stored - 1)]
            return [k for k in NEIGHBOURS if k <= max(stored // 2 - 1, 1)]
        if options.width:
            return [options.width]
        # From well under the spacing of the rows to well over the spread of a class.
        narrowest = min(max(0.5 * stored ** (-1 / n), 0.005), 0.08)
        spreads = WIDTH_STEP ** np.arange(math.floor(math.log(narrowest, WIDTH_STEP)), 6)
        return [float(f"{width:.3g}") for width in spreads / kernel_spread(options.kernel, options.distance, n)]


def fit_parzen(sample: Sample, options: ParzenOptions, context: Context) -> Fit:
    return fit_in_space(sample, space_of(sample, options.scaling), options, context.monitor)


def fit_in_space(
    sample: Sample,
    space: Space,
    options: ParzenOptions,
    monitor: Monitor,
    weights: Floats | None = None,
    near: float | None = None,
) -> Fit:
    """Fit Parzen windows in a given space. The width is chosen with these class `weights`, and `near` a known one."""
    quota = len(sample) if options.keep_all else _quota(sample.counts)
    members = [sample.rows_of(k) for k in range(len(sample.classes))]
    windows = _windows(sample, members, space, options, quota, monitor)
    settings = windows.settings()
    large = sample.counts > quota
    setting, notes = settings[0], []
    if large.any():
        # A merged row cannot be left out on its own, so a fifth of each merged class sits out of a trial.
        aside = make_folds(sample, 5).of_row == 0
        kept, probes = list(members), list(members)
        for k in np.flatnonzero(large):
            out = aside[members[k]]
            if 0 < out.sum() < len(out):
                kept[k], probes[k] = members[k][~out], members[k][out]
        trial = _windows(sample, kept, space, options, quota, monitor)
        test = _Probes.of(sample, probes, space, len(trial.rows))
        setting = _tune(trial, test, monitor, weights, near)
        unmerged = [_spread(rows, quota * ROWS_PER_CENTRE // 4) for rows in kept]
        whole = _windows(sample, unmerged, space, options, len(sample), monitor)
        notes.append(_merging_note(len(sample), len(windows.rows), test, (whole, trial), setting, monitor))
        setting = min(setting, len(windows.rows) - 1) if options.window == "variable" else setting
    elif len(settings) > 1:
        setting = _tune(windows, _Probes.of(sample, members, space, len(windows.rows)), monitor, weights, near)
    if options.window == "variable":
        if setting < (options.neighbours or 0):
            notes.append(f"There are too few rows for {options.neighbours:,} neighbours; {setting:,} are used.")
        chosen, summary = {"neighbours": setting}, f"Each window holds {counted(int(setting), 'neighbour')}"
    else:
        chosen, summary = {"width": setting}, f"Window width {setting:g}"
    summary += ", the best on held-out rows." if len(settings) > 1 else "."
    return Fit(windows.model(setting), notes=tuple(notes), summary=summary, chosen=chosen)


def leave_one_out(sample: Sample, options: ParzenOptions, monitor: Monitor) -> Floats:
    """Leave-one-out log-densities (classes × rows), from unmerged rows in the whole sample's scaling.

    A width that the options leave open is tuned once, on all rows.
    """
    space = space_of(sample, options.scaling)
    members = [sample.rows_of(k) for k in range(len(sample.classes))]
    windows = _windows(sample, members, space, options, len(sample), monitor)
    setting = _tune(windows, _Probes.of(sample, members, space, len(sample)), monitor.quiet())
    if options.window == "variable":
        setting = min(setting, len(sample) - 2)
    rows = np.arange(len(sample))
    everyone = _Probes(space(sample.points()), sample.y, rows, rows)
    densities: Floats = everyone.log_densities(windows, [setting], monitor)[0]
    return densities


@dataclass(frozen=True, eq=False)
class _Probes:
    """Validation rows for tuning. Each is scored without the stored rows that share its code."""

    z: Floats
    y: Ints
    rows: Ints
    codes: Ints  # for every row of the sample

    @staticmethod
    def of(sample: Sample, members: Sequence[Ints], space: Space, stored: int) -> _Probes:
        share = fair_share(np.array([len(rows) for rows in members]), max(TUNING_PAIRS // stored, LEAST_PROBES))
        rows = np.concatenate([_spread(own, share) for own in members])
        return _Probes(space(sample.points(rows)), sample.y[rows], rows, mate_codes(sample))

    def log_densities(self, windows: Windows, settings: Sequence[float], monitor: Monitor) -> Floats:
        """Settings × classes × probes, from one pass over the distances."""
        models = [windows.at(setting) for setting in settings]
        first = models[0]
        stored_codes = np.where(windows.origins < 0, -1, self.codes[windows.origins])
        densities = np.empty((len(models), len(first.counts), len(self.rows)))

        def judge(block: slice) -> None:
            distances = first.distances(self.z[block])
            mates = self.codes[self.rows[block], None] == stored_codes
            distances[mates] = np.inf
            left = np.array([~mates[:, span] @ first.weights[span] for span in first.spans])
            with np.errstate(invalid="ignore"):
                for index, model in enumerate(models):
                    monitor.check()
                    densities[index, :, block] = model.log_densities_at(distances) - np.log(np.where(left, left, 1))

        parallel_map(judge, first.blocks(len(self.rows)))
        return densities


def mate_codes(sample: Sample) -> Ints:
    """A code for each row, shared by rows that are left out together: those of a batch, a stretch or a part."""
    folds, twins = make_folds(sample, 10), usable_twins(sample)
    if folds.kind == "contiguous":
        return folds.of_row
    rows = np.arange(len(sample)) if twins is None else twins
    return sample.groups[rows] if folds.kind == "grouped" and sample.groups is not None else rows


def _tune(
    windows: Windows, probes: _Probes, monitor: Monitor, weights: Floats | None = None, near: float | None = None
) -> float:
    settings = windows.settings()
    if near:
        settings = sorted(sorted(settings, key=lambda width: abs(math.log(width / near)))[:NEAR_WIDTHS])
    if len(settings) == 1:
        return settings[0]
    counts = np.bincount(probes.y)
    weights = tuning_weights(counts) if weights is None else weights
    scores: dict[float, float] = {}

    def best_with(more: list[float]) -> float:
        densities = probes.log_densities(windows, more, monitor)
        losses = brier_losses(densities, probes.y, weights)
        losses[~np.isfinite(densities).any(axis=1)] = 2  # no decision is as bad as a wrong one
        scores.update(zip(more, losses @ (weights / counts)[probes.y], strict=True))
        return max(compress(scores, near_best(np.array(list(scores.values())))))  # the smoothest of equals

    if len(settings) > 2 * NEAR_WIDTHS and len(probes.y) * len(windows.rows) > TUNING_PAIRS / 2:
        place = settings.index(best_with(settings[::-3]))  # then only the neighbours of the best third one
        best = best_with([each for i, each in enumerate(settings) if abs(i - place) == 1])
    else:
        best = best_with(settings)
    chart = BY_NEIGHBOURS if windows.options.window == "variable" else BY_WIDTH
    for setting, score in sorted(scores.items()):
        monitor.journal.point(chart, windows.options.kernel, setting, score)
        monitor.journal.frame(chart, setting, f"{chart.x_label}: {setting:g}", windows.model(setting))
    monitor.journal.choose(chart, windows.options.kernel, best)
    return best


def _merging_note(
    rows: int, stored: int, probes: _Probes, pair: tuple[Windows, Windows], setting: float, monitor: Monitor
) -> str:
    counts = np.bincount(probes.y)
    wrong = [probes.log_densities(windows, [setting], monitor)[0].argmax(axis=0) != probes.y for windows in pair]
    before, after = (percent(float((np.bincount(probes.y, misses) / counts).mean())) for misses in wrong)
    return (
        f"To keep the rule small, {stored:,} weighted rows stand for the {rows:,}. On {len(probes.y):,} held-out "
        f"rows the mean miss rate per class is {after}, against {before} with {len(pair[0].rows):,} rows unmerged."
    )


def _windows(
    sample: Sample, members: Sequence[Ints], space: Space, options: ParzenOptions, quota: int, monitor: Monitor
) -> Windows:
    """The rows to store. A class with more than `quota` members is merged into that many by k-means."""
    parts = []
    for rows in members:
        if len(rows) <= quota:
            z = np.concatenate([space(sample.points(rows[block])) for block in row_blocks(len(rows), 20)])
            parts.append((z, np.full(len(rows), 1 / len(rows)), rows, 0.0))
        else:
            z, sizes, blur = merged(space(sample.points(_spread(rows, quota * ROWS_PER_CENTRE))), quota, monitor)
            parts.append((z, sizes / sizes.sum(), np.full(len(z), -1), blur))
    stored, weights, origins, blurs = zip(*parts, strict=True)
    counts = tuple(map(len, stored))
    return Windows(
        space, options, np.concatenate(stored), np.concatenate(weights), counts, np.concatenate(origins),
        np.array(blurs),
    )  # fmt: skip


def _quota(counts: Ints) -> int:
    total = int(counts.sum())
    return total if total <= WHOLE_ROWS else max(fair_share(counts, MERGED_ROWS), 50)


def _spread(rows: Ints, most: int) -> Ints:
    return rows if len(rows) <= most else rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]
