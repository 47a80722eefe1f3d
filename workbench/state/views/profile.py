"""The classes along one line: histograms, densities, and what any limits on it would cost."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import row_blocks
from algorithms.base.errors import InputError
from algorithms.base.lazy import lazy
from algorithms.base.monitor import Monitor
from algorithms.expressions.features import Feature
from algorithms.linear.projection import canonical_axes, centre_axes
from algorithms.linear.threshold import PLAIN, Cut, line_densities
from algorithms.models.line import Intervals, Line
from algorithms.models.mixtures import Mixtures
from algorithms.models.model import Model
from algorithms.models.normals import Normals
from algorithms.policy import NO_DECISION, Policy
from algorithms.rules.scorer import Scorer
from algorithms.sampling.sample import Sample
from algorithms.synthetic.truth import bayes_choices
from workbench.analysis.problem import Problem
from workbench.state.views.cloud import values_of
from workbench.state.views.planes import usable
from workbench.state.views.ruler import Ruler

Combination = Literal["fisher", "centres"]
COMBINATIONS: dict[Combination, str] = {"fisher": "Best combination (Fisher)", "centres": "Line between the centres"}
MOST_BARS = 70
_ENDS = (-np.inf, np.inf)


@dataclass(frozen=True, eq=False)
class Profile:
    """Each class's histogram and density along one line, with no priors or costs. `classes` numbers them."""

    ruler: Ruler
    classes: Ints  # those of the problem that appear here
    values: Floats  # for each row that counts
    ordered: tuple[Floats, ...]  # each class's finite values, sorted
    bars: tuple[tuple[Floats, Floats], ...]  # each class's edges, and its density between them
    densities: Normals | Mixtures | None  # None for rows without classes
    grid: Floats
    curves: Floats  # classes × grid
    y: Ints | None = None  # the problem's class of each of `values`

    @lazy
    def beyond(self) -> Ints:
        """Classes × 2: how many readings lie under range, and over it."""
        if self.y is None:
            return np.zeros((len(self.classes), 2), np.intp)
        counts = [np.bincount(self.y[self.values == end], minlength=self.classes.max() + 1) for end in _ENDS]
        return np.array(counts).T[self.classes]

    @lazy
    def gaps(self) -> int:
        """How many rows have no value along this line."""
        return int(np.count_nonzero(np.isnan(self.values)))

    def policy(self, whole: Policy) -> Policy:
        """The policy, cut down to the classes that appear here."""
        if len(self.classes) == len(whole.priors):
            return whole
        priors = whole.priors[self.classes]
        return Policy(priors / priors.sum(), whole.losses[np.ix_(self.classes, self.classes)])

    def best_intervals(self, policy: Policy) -> Intervals:
        assert self.densities is not None
        intervals = Line(PLAIN, self.densities).settled(policy).intervals
        assert intervals is not None
        return intervals

    def true_limits(self, truth: Model, policy: Policy) -> tuple[float, ...]:
        """Where the Bayes decision changes, for known densities of this one feature."""
        t = self.ruler.value(np.linspace(-0.1, 1.1, 4000))
        choices = bayes_choices(truth, policy, t[None])
        t, winners = t[choices != NO_DECISION], choices[choices != NO_DECISION]
        return tuple(((t[1:] + t[:-1]) / 2)[winners[1:] != winners[:-1]].tolist())

    def confusion(self, intervals: Intervals, policy: Policy) -> Ints:
        """The confusion matrix of these limits, with a last column for no decision.

        Its time is logarithmic in the rows.
        """
        count = len(self.classes)
        confusion, choices = np.zeros((count, count + 1), np.int64), intervals.choices
        # A reading on a limit goes to the neighbour that is costlier to miss.
        neighbours = np.arange(count)[:, None, None] == np.array([choices[:-1], choices[1:]])
        on_limit, tied = policy.choose(neighbours.any(axis=1))
        cells = np.insert(choices, np.arange(1, len(choices)), np.where(tied, -1, on_limit))
        for k, values in enumerate(self.ordered):
            sides = [np.searchsorted(values, intervals.limits, side) for side in ("left", "right")]
            ends = np.maximum.accumulate(np.column_stack(sides).ravel())
            np.add.at(confusion[k], cells, np.diff([0, *ends, len(values)]))
            np.add.at(confusion[k], cells[[0, -1]], self.beyond[k])
        return confusion


def along_feature(problem: Problem, column: int, cut: Cut) -> Profile:
    return _profile(problem, problem.features[column], values_of(problem, column), cut)


def along_combination(problem: Problem, combination: Combination, cut: Cut, monitor: Monitor) -> Profile:
    problem = problem.in_numbers()
    sample, columns = usable(problem, range(len(problem.features)))
    if len(sample.classes) < 2:
        raise InputError("This direction needs rows of two classes. Choose a feature.")
    direction = (canonical_axes(sample) if combination == "fisher" else centre_axes(sample)).direction(0)
    values = _projected(problem, columns, direction, monitor)
    return _profile(problem, Feature(COMBINATIONS[combination]), values, cut)


def along_rule(problem: Problem, scorer: Scorer, monitor: Monitor) -> Profile:
    line = scorer.model
    assert isinstance(line, Line)
    read = (
        problem.mapping.then(scorer.learnt.features).features[0]
        if scorer.learnt
        else problem.features[scorer.columns[0]]
    )
    values = _projected(
        problem, list(scorer.columns), lambda points: line.direction(scorer.model_points(points)), monitor
    )
    return _profile(problem, read if line.direction.is_plain else Feature("The rule's score"), values, line)


def along_values(problem: Problem, feature: Feature, values: Floats, limits: tuple[float, ...]) -> Profile:
    """Histograms alone, for every class, over a range that takes in the limits."""
    known, y = np.isfinite(values), problem.sample.y
    ordered = tuple(np.sort(values[known & (y == k)]) for k in range(len(problem.sample.classes)))
    ruler = Ruler.over(feature, values if known.any() else np.array(limits))
    ruler = Ruler.between(feature, min(ruler.origin, *limits), max(ruler.value(1), *limits))
    bars, grid = tuple(_bars(own, ruler) for own in ordered), _grid(ruler, None)
    return Profile(
        ruler, np.arange(len(problem.classes)), values, ordered, bars, None, grid, np.empty((0, len(grid))), y
    )


@np.errstate(invalid="ignore", over="ignore")
def _projected(problem: Problem, columns: list[int], direction: Callable[[Floats], Floats], monitor: Monitor) -> Floats:
    sample, values = problem.sample.select(columns), np.empty(len(problem.sample))
    for block in row_blocks(len(sample), len(problem.features)):
        monitor.check()
        values[block] = direction(sample.points(block))
    return values


def _profile(problem: Problem, feature: Feature, values: Floats, source: Cut | Line) -> Profile:
    sample, known = problem.sample, np.isfinite(values)
    if not known.any():
        raise InputError(f"There is nothing to draw: {feature.name} has no value in any row.")
    along = Sample(values[known, None], sample.y[known], sample.classes, (feature.name,))
    densities: Normals | Mixtures | None = None
    classes: Ints
    if isinstance(source, Line):
        classes, densities = np.arange(len(problem.classes)), source.densities
    else:
        along, classes = along.of_present_classes()
        if len(classes) > 1 and along.diagonal_moments.total()[0] > 0 and not feature.categories:
            densities = line_densities(along, source)[0]
    ordered = tuple(np.sort(along.source[along.y == k, 0]) for k in range(len(along.classes)))
    ruler = _with_tails(Ruler.over(feature, values), densities)
    grid = _grid(ruler, densities)
    curves = np.empty((0, len(grid))) if densities is None else np.exp(densities.log_densities(grid[None]))
    profile = Profile(
        ruler,
        classes,
        values,
        ordered,
        tuple(_bars(own, ruler) for own in ordered),
        densities,
        grid,
        curves,
        sample.y,
    )
    _ = profile.beyond, profile.gaps  # each is a pass over the rows, which the GUI thread must be spared
    return profile


def _with_tails(ruler: Ruler, densities: Normals | Mixtures | None) -> Ruler:
    """The ruler, widened until the curves come down, since that is where a second limit hides."""
    if not isinstance(densities, Normals):
        return ruler
    centres, reach = densities.centres[:, 0], 2.8 / densities.factors[:, 0]
    low, high = np.clip(ruler.position(np.array([(centres - reach).min(), (centres + reach).max()])), -0.5, 1.5)
    return Ruler.between(ruler.feature, ruler.value(min(low, 0)), ruler.value(max(high, 1)))


def _grid(ruler: Ruler, densities: Normals | Mixtures | None) -> Floats:
    """Where to evaluate the densities: finely in view, coarsely around it, and finely on any narrow peak."""
    parts = [ruler.value(np.r_[np.linspace(-2, -0.1, 60), np.linspace(-0.1, 1.1, 330), np.linspace(1.1, 3, 60)])]
    if densities is not None:
        normals = densities if isinstance(densities, Normals) else densities.components
        sigmas = 1 / normals.factors.ravel()
        for j in np.flatnonzero(sigmas < ruler.span / (60 if normals is densities else 250))[:40]:
            parts.append(normals.centres[j, 0] + sigmas[j] * np.linspace(-5, 5, 41))
    return np.unique(np.concatenate(parts))


def _bars(ordered: Floats, ruler: Ruler) -> tuple[Floats, Floats]:
    shown = ordered[slice(*np.searchsorted(ordered, [ruler.value(-0.01), ruler.value(1.01)]))]
    if not len(shown):
        return np.array([ruler.origin]), np.empty(0)
    if ruler.feature.categories:
        edges = np.arange(len(ruler.feature.categories) + 1) - 0.5
        return edges, np.diff(np.searchsorted(shown, edges)) / len(ordered)
    spread = float(shown[-1] - shown[0])
    width = spread / min(max(2 * math.sqrt(len(shown)), 4), MOST_BARS) or ruler.span / MOST_BARS
    start = shown[0] - width / 2
    # Readings that come in steps get whole steps to a bar, or the bars would alternate.
    steps = np.diff(shown[:: len(shown) // 5000 + 1])
    steps[steps < 1e-9 * spread] = 0  # a difference of readings carries rounding errors
    if np.count_nonzero(steps) < 0.7 * len(steps):
        step = float(steps[steps > 0].min(initial=spread)) or width
        width, start = step * math.ceil(width / step), shown[0] - step / 2
    edges = start + width * np.arange(math.floor((shown[-1] - start) / width) + 2)
    return edges, np.diff(np.searchsorted(shown, edges)) / (len(ordered) * width)
