"""The picture of a threshold: weighted curves over histograms, who wins where, and what is lost."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from PySide6.QtGui import QColor

from algorithms.base.arrays import Floats
from algorithms.expressions.features import Feature
from algorithms.models.line import Intervals
from workbench.state.views.profile import Profile
from workbench.state.views.ruler import Ruler
from workbench.ui import theme
from workbench.ui.plots.header import Key
from workbench.ui.plots.overlays import BandLabel, Tag
from workbench.ui.plots.plot import Plot

TOP = 0.78  # of the highest curve; the names of the winners and the limits stand above it
DWARFED = 8  # a curve this many times lower than another needs the square-root scale to be seen
MOST_TAGS = 6  # limits; the values of more would hide the curves
UNSEEN = 1e-4  # of the plot's height
FAR = 50  # ruler lengths


@dataclass(frozen=True, eq=False)
class Drawing:
    """A profile under the weights (cost × prior) of its classes."""

    plot: Plot
    profile: Profile
    keys: Sequence[Key]  # of the profile's classes
    bar_keys: Sequence[Key]
    weights: Floats
    is_priced: bool = True  # whether the axis is to speak of costs

    @cached_property
    def _peaks(self) -> Floats:
        curves, bars = self.profile.curves, self.profile.bars
        if len(curves):
            return np.array(self.weights * curves.max(axis=1))
        return np.array(self._bar_weights * [heights.max(initial=0) for _, heights in bars])

    @property
    def _bar_weights(self) -> Floats:
        return self.weights if len(self.profile.bars) == len(self.weights) else np.array([self.weights.sum()])

    @cached_property
    def _is_rooted(self) -> bool:
        return bool(self._peaks.max() > DWARFED * self._peaks.min())

    def height(self, weighted: Floats) -> Floats:
        """Where weighted densities are drawn. Any increasing scale keeps the crossings where they are."""
        share = np.minimum(weighted / (self._peaks.max() or 1), 4)
        return TOP * (np.sqrt(share) if self._is_rooted else share)

    def draw_classes(self) -> None:
        has_costs = self.is_priced and len(self.profile.curves)
        name, short = ("Rows × cost", "Cost") if has_costs else ("Share of rows", "Share")
        title = f"{short}, magnified" if self._is_rooted else name
        self.plot.begin(self.profile.ruler, Ruler(Feature(title), 0.036, 0.96), y_numbers=False)
        opacity = 0.22 if len(self.profile.curves) else 0.5
        for key, (edges, heights), weight in zip(self.bar_keys, self.profile.bars, self._bar_weights, strict=True):
            tops = np.minimum(self.height(heights * weight), 0.84)
            self.plot.area(np.repeat(edges, 2), np.r_[0, np.repeat(tops, 2), 0], theme.faded(key.colour, opacity), 1)
        for key, curve, weight in zip(self.keys, self.profile.curves, self.weights, strict=False):
            self.plot.curve(key.text, *_trimmed(self.profile.grid, self.height(curve * weight)), key.colour, 2)
        self.plot.tags.set_tags(self._beyond_tags)

    @cached_property
    def _beyond_tags(self) -> list[Tag]:
        """How many of each class lie under and over range, at those edges."""
        beyond = self.profile.beyond if len(self.profile.beyond) == len(self.bar_keys) else self.profile.beyond[:1]
        return [
            Tag(wording.format(count), end, 0.6 - 0.12 * k, key.colour, 1 - 2 * end)
            for k, (key, counts) in enumerate(zip(self.bar_keys, beyond.tolist(), strict=False))
            for end, (count, wording) in enumerate(
                zip(counts, ("← {:,} under range", "{:,} over range →"), strict=True)
            )
            if count
        ]

    def draw_intervals(self, intervals: Intervals) -> list[Any]:
        """Draw the bands, labels and shaded losses for these limits, but not their lines. Returns the items."""
        ruler, colours = self.profile.ruler, theme.current()
        ends = np.clip(ruler.position(np.array([-np.inf, *intervals.limits, np.inf])), -FAR, FAR).tolist()
        items, banners = [], []
        for (left, right), winner in zip(itertools.pairwise(ends), intervals.winners, strict=True):
            key = Key("no decision", QColor(colours.muted)) if winner is None else self.keys[winner]
            xs, heights = ruler.value(np.repeat([left, right], 2)), np.array([0, 2, 2, 0])
            items.append(self.plot.area(xs, heights, theme.faded(key.colour, 0.05), -5))
            banners.append(BandLabel(key.text, left, right, key.colour))
        # The values of a pair of limits stand outside them, clear of the curve between.
        sides = (-1, 1) if len(intervals.limits) == 2 else itertools.repeat(0)
        tags = [
            Tag(ruler.exact_text(limit), position, None, QColor(colours.text), side)
            for limit, position, side in zip(intervals.limits, ends[1:-1], sides, strict=False)
        ]
        self.plot.tags.set_tags([*(tags if len(tags) <= MOST_TAGS else []), *self._beyond_tags], banners)
        return items + self._losses(intervals)

    def _losses(self, intervals: Intervals) -> list[Any]:
        """Shade under each class's curve wherever another class wins. The area is the risk."""
        grid, limits = self.profile.grid, np.clip(intervals.limits, *self.profile.grid[[0, -1]])
        places = np.searchsorted(grid, limits)
        # Each limit stands twice, once for either side, so that the areas end upright.
        xs = np.insert(grid, np.repeat(places, 2), np.repeat(limits, 2))
        cells = np.searchsorted(places + 2 * np.arange(len(places)), np.arange(len(xs)))
        winners = intervals.choices[cells]
        items = []
        for k, curve in enumerate(self.profile.curves):
            lost = self.height(np.interp(xs, grid, curve) * self.weights[k]) * (winners != k)
            fill = theme.faded(self.keys[k].colour, 0.55 if len(self.keys) < 4 else 0.2)
            items.append(self.plot.area(*_trimmed(np.r_[xs[0], xs, xs[-1]], np.r_[0, lost, 0]), fill, 3))
        return items


def _trimmed(xs: Floats, heights: Floats) -> tuple[Floats, Floats]:
    """The curve without the inner points of stretches at zero height, which among many classes are most."""
    kept = np.convolve(heights > UNSEEN, np.ones(3), "same") > 0
    kept[[0, -1]] = True
    return xs[kept], heights[kept]
