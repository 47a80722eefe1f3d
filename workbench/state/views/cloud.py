"""Rows on a plane. Small classes are drawn row by row; large ones are binned afresh for each view."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor
from algorithms.expressions.features import Feature
from workbench.analysis.problem import Problem, dataset_rows
from workbench.state.views.ruler import Ruler

EDGES = np.array([-0.025, 1.025], np.float32)  # within the margin of a plot
MOST_MARKERS = 12_000
BAND = 0.3  # to either side of a category
_STRIDES = (0.7548776662, 0.5698402910)  # of the R₂ sequence, which fills a square evenly
ROW_NUMBER = Feature("Row")

Pixels = NDArray[np.uint8]  # height × width × RGBA, bottom row first
Colour = tuple[int, int, int]


class Box(NamedTuple):
    """A rectangle, in ruler positions."""

    left: float
    bottom: float
    width: float
    height: float


@dataclass(frozen=True, eq=False)
class Cloud:
    x: Ruler
    y: Ruler
    places: Floats  # 2 × rows, in ruler positions
    rows: Ints  # of the data set, increasing
    classes: Ints  # of each row
    counts: Ints  # of each class
    binned: Bools  # of each class
    beyond: Ints  # the indices of the rows with a reading over or under range, which stand at that edge
    in_order: bool = False  # from left to right, so that a view of a part need not look at all the rows

    @staticmethod
    def of(x: Ruler, y: Ruler, xs: Floats, ys: Floats, rows: Ints, classes: Ints, class_count: int) -> Cloud:
        """A cloud from two values for each row. Rows with a gap in either are left out."""
        xs, ys = (
            _scattered(values, axis) if ruler.feature.categories else values
            for axis, (ruler, values) in enumerate(((x, xs), (y, ys)))
        )
        places = np.empty((2, len(rows)), np.float32)
        for block in row_blocks(len(rows), 1):
            places[:, block] = np.clip([x.position(xs[block]), y.position(ys[block])], -1e4, 1e4)
        beyond = np.empty(0, np.intp)
        if not (np.isfinite(xs) & np.isfinite(ys)).all():
            for own, values in zip(places, (xs, ys), strict=True):
                own[values == -np.inf], own[values == np.inf] = EDGES
            known = ~np.isnan(places).any(axis=0)
            beyond = np.flatnonzero((np.isinf(xs) | np.isinf(ys))[known])
            places, rows, classes = places.compress(known, axis=1), rows[known], classes[known]
        counts = np.bincount(classes, minlength=class_count)
        drawn = [counts[counts <= count].sum() for count in counts]
        return Cloud(x, y, places, rows.astype(np.int32), classes, counts, np.array(drawn) > MOST_MARKERS, beyond)

    @lazy
    def drawn(self) -> Ints:
        """The indices of the rows that are not binned."""
        return np.flatnonzero(~self.binned[self.classes])

    def sides(self, indices: Ints) -> Ints:
        """2 × indices: −1 where the row is under range on that axis, 1 where it is over, and otherwise 0."""
        places = self.places[:, indices]
        sides: Ints = ((places == EDGES[1]).astype(int) - (places == EDGES[0])) * np.isin(indices, self.beyond)
        return sides

    def find(self, rows: Ints, most: int) -> Ints:
        """Where some of these rows of the data set are in the cloud."""
        rows = rows[:: len(rows) // most + 1].astype(self.rows.dtype)  # or NumPy would convert the whole cloud
        found = np.searchsorted(self.rows, rows)
        inside = found < len(self.rows)
        hits: Ints = found[inside][self.rows[found[inside]] == rows[inside]]
        return hits

    def across(self, box: Box) -> slice:
        """The indices that may lie between the sides of a box."""
        if not self.in_order:
            return slice(0, len(self.rows))
        sides = np.array([box.left, box.left + box.width], np.float32)
        return slice(int(self.places[0].searchsorted(sides[0])), int(self.places[0].searchsorted(sides[1], "right")))

    def within(self, box: Box) -> Ints:
        """The indices into the cloud of the rows inside a box."""
        xs, ys = self.places
        some = self.across(box)
        near = some.start + np.flatnonzero((xs[some] >= box.left) & (xs[some] <= box.left + box.width))
        inside: Ints = near[(ys[near] >= box.bottom) & (ys[near] <= box.bottom + box.height)]
        return inside

    def nearest(self, box: Box) -> int | None:
        """The index of the row nearest to the middle of a small box, favouring the rows that are drawn on top."""
        near = self.within(box)
        if not len(near):
            return None
        xs, ys = self.places[:, near]
        distances = np.hypot((xs - box.left) / box.width - 0.5, (ys - box.bottom) / box.height - 0.5)
        return int(near[(distances + 0.2 * self.counts[self.classes[near]] / len(self.rows)).argmin()])

    def image(self, box: Box, width: int, height: int, colours: Sequence[Colour], monitor: Monitor) -> Pixels:
        """The binned classes. A cell takes the colour of its last row, and is denser the more rows it holds."""
        cells = (width + 2) * (height + 2)  # a border takes all that is out of view
        owners = np.full(cells, self.binned.argmax(), np.int16)
        origin = np.array([[box.left], [box.bottom]], np.float32)
        scale = np.array([[width / box.width], [height / box.height]], np.float32)
        some = self.across(box)
        places, found = self.places[:, some], np.empty(some.stop - some.start, np.intp)

        def locate(block: slice) -> None:
            across, up = moved = places[:, block] - origin
            moved *= scale
            np.floor(moved, out=moved)
            across.clip(-1, width, out=across)
            across += up.clip(-1, height, out=up) * (width + 2) + (width + 3)
            found[block] = across

        parallel_map(locate, row_blocks(len(found), 1, least=65_536), monitor)
        found[self.drawn[slice(*self.drawn.searchsorted([some.start, some.stop]))] - some.start] = 0
        if self.binned.sum() > 1:
            owners[found] = self.classes[some]
        counts = np.bincount(found, minlength=cells)
        shown, owner = (values.reshape(height + 2, width + 2)[1:-1, 1:-1] for values in (counts, owners))
        pixels = np.array([(*colour, 0) for colour in colours], np.uint8).take(owner, axis=0)
        depth = np.log(np.maximum(shown, 1), dtype=np.float32) / np.log(max(int(shown.max()), 4))
        pixels[..., 3] = (shown > 0) * (95 + 160 * depth)
        return pixels


def _scattered(indices: Floats, axis: int) -> Floats:
    """The rows of a category in a band, so that they do not hide each other."""
    shifts: Floats = BAND * (2 * (np.arange(len(indices)) * _STRIDES[axis] % 1) - 1)
    return indices + shifts


def values_of(problem: Problem, column: int | None) -> Floats:
    """One feature on the rows that count, as the rule sees it. None gives the row numbers."""
    sample = problem.sample
    if column is None:
        return dataset_rows(sample, np.arange(len(sample))) + 1.0
    return sample.source[:, column] if sample.rows is None else sample.source[:, column][sample.rows]


def problem_cloud(problem: Problem, x: Feature, xs: Floats, y: Feature, ys: Floats, like: Cloud | None = None) -> Cloud:
    """A cloud from values for each row that counts, on rulers of its own or on those of another cloud."""
    sample = problem.sample
    rulers = (like.x, like.y) if like else (Ruler.over(x, xs, x is ROW_NUMBER), Ruler.over(y, ys, y is ROW_NUMBER))
    return Cloud.of(*rulers, xs, ys, dataset_rows(sample, np.arange(len(sample))), sample.y, len(sample.classes))


def feature_cloud(problem: Problem, x: int | None, y: int | None) -> Cloud:
    across, up = (ROW_NUMBER if column is None else problem.features[column] for column in (x, y))
    return problem_cloud(problem, across, values_of(problem, x), up, values_of(problem, y))
