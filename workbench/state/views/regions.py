"""A rule over a plane: who wins where and how surely, and the boundary between the winners."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.monitor import Monitor
from algorithms.models.model import Model
from algorithms.policy import NO_DECISION, Decisions, Policy
from algorithms.rules.rule import scoring_blocks
from algorithms.rules.scorer import Scorer
from algorithms.synthetic.truth import bayes_choices
from workbench.state.views.cloud import Box, Colour, Pixels
from workbench.state.views.planes import Pair
from workbench.state.views.ruler import Ruler

CELL = 3  # pixels between the points at which the rule is asked, at best
MOST_WORK = 1.5e8  # points × numbers in the model
HALVINGS = 6  # that place the boundary within a cell
HATCH_PERIOD = 7


@dataclass(frozen=True, eq=False)
class Slice:
    """The plane of two features, with all the others held at `through`."""

    x: Ruler
    y: Ruler
    pair: Pair
    through: Floats

    def points(self, places: Floats, columns: Sequence[int]) -> Floats:
        points = np.repeat(self.through[list(columns), None], places.shape[1], axis=1)
        for column, ruler, positions in zip(self.pair, (self.x, self.y), places, strict=True):
            if column in columns:
                values = ruler.value(positions)
                count = len(ruler.feature.categories)
                points[columns.index(column)] = np.round(values).clip(0, count - 1) if count else values
        return points


@dataclass(frozen=True, eq=False)
class Regions:
    box: Box
    pixels: Pixels
    boundary: Floats  # 2 × ends of segments, in pairs, in ruler positions
    has_undecided: bool


def regions(
    scorer: Scorer, policy: Policy, plane: Slice, box: Box, size: tuple[int, int], colours: Sequence[Colour],
    hatch: Colour, monitor: Monitor,
) -> Regions:  # fmt: skip
    """The decision regions in a box that is `size` pixels large. A large model is asked at fewer points."""
    cell = max(CELL, math.ceil(math.sqrt(size[0] * size[1] * scorer.model.size / MOST_WORK)))
    grid = _grid(box, size, cell)
    flat = grid.reshape(2, -1)
    decisions = _decided(scorer, replace(policy, fallback=None), plane, flat, monitor)
    choices = decisions.choices.reshape(grid.shape[1:])
    sureness = np.nan_to_num(np.take_along_axis(decisions.posteriors, decisions.choices[None], axis=0))
    pixels = np.array([(*colour, 0) for colour in (*colours, hatch)], np.uint8)[choices]
    pixels[..., 3] = np.where(choices == NO_DECISION, 0, 12 + 52 * sureness.reshape(choices.shape) ** 2)
    pixels, undecided = (_enlarged(values, cell) for values in (pixels, choices == NO_DECISION))
    stripes = np.subtract.outer(np.arange(len(pixels)), np.arange(pixels.shape[1])) % HATCH_PERIOD == 0
    pixels[undecided & stripes, 3] = 110
    outspoken = replace(policy, novelty=False, reject_cost=None, fallback=None)

    def winners(places: Floats) -> Ints:
        return _decided(scorer, outspoken, plane, places, monitor).choices

    # Where the rule declines, the boundary that it would have had means nothing.
    labels = choices.copy()
    declined = choices == NO_DECISION
    if policy.reject_cost is not None or declined.any():
        labels[declined] = winners(grid[:, declined])
    segments = _boundary(winners, grid, labels, declined if policy.reject_cost is None else None)
    return Regions(box, pixels, segments, bool(declined.any()))


def true_boundary(truth: Model, policy: Policy, plane: Slice, box: Box, size: tuple[int, int]) -> Floats:
    """The Bayes boundary of known densities, as `Regions.boundary`."""

    def winners(places: Floats) -> Ints:
        return bayes_choices(truth, policy, plane.points(places, range(len(plane.through))))

    grid = _grid(box, size, max(2 * CELL, math.ceil(math.sqrt(size[0] * size[1] * truth.size / MOST_WORK))))
    return _boundary(winners, grid, winners(grid.reshape(2, -1)).reshape(grid.shape[1:]), None)


def _grid(box: Box, size: tuple[int, int], cell: int) -> Floats:
    """Points over the box from edge to edge, as 2 × rows × columns."""
    across = np.linspace(box.left, box.left + box.width, max(size[0] // cell, 2) + 1)
    up = np.linspace(box.bottom, box.bottom + box.height, max(size[1] // cell, 2) + 1)
    return np.array(np.meshgrid(across, up))


def _enlarged(values: np.ndarray, cell: int) -> np.ndarray:
    """Values on the grid as pixels, each of which takes its nearest grid point."""
    rows, columns = ((np.arange((count - 1) * cell) + (cell + 1) // 2) // cell for count in values.shape[:2])
    enlarged: np.ndarray = values.take(rows, axis=0).take(columns, axis=1)
    return enlarged


def _decided(scorer: Scorer, policy: Policy, plane: Slice, places: Floats, monitor: Monitor) -> Decisions:
    classes = len(policy.priors)
    return Decisions.in_blocks(
        lambda block: scorer.decide(plane.points(places[:, block], scorer.columns), policy),
        scoring_blocks(places.shape[1], scorer, classes),
        classes,
        monitor,
    )


def _boundary(winners: Callable[[Floats], Ints], grid: Floats, labels: Ints, hidden: np.ndarray | None) -> Floats:
    """Find where the winner changes along each grid line, and join each cell's crossings at their middle."""
    width = labels.shape[1]
    starts, ends, cells = [], [], []
    for step, beside, changes in ((1, width, labels[:, 1:] != labels[:, :-1]), (width, 1, labels[1:] != labels[:-1])):
        row, column = np.nonzero(changes)
        start = row * width + column
        if hidden is not None:
            start = start[~(hidden.flat[start] & hidden.flat[start + step])]
        starts.append(start)
        ends.append(start + step)
        cells.append(np.array([start, start - beside]) + width)  # the two cells that share this edge
    start, end, cell = np.concatenate(starts), np.concatenate(ends), np.concatenate(cells, axis=1).ravel()
    low, high = grid.reshape(2, -1)[:, start], grid.reshape(2, -1)[:, end]
    for _ in range(HALVINGS if len(start) else 0):
        middle = (low + high) / 2
        same = winners(middle) == labels.flat[start]
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    crossings = np.tile((low + high) / 2, 2)
    joints = np.array([np.bincount(cell, along)[cell] for along in crossings]) / np.bincount(cell)[cell]
    segments = np.stack([crossings, joints], axis=2)
    # The cells just outside the left and right edges share a number, and must not be joined across the view.
    inside: Floats = segments[:, cell % width != width - 1].reshape(2, -1)
    return inside
