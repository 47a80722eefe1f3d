"""Trade-offs from held-out evidence. Each point carries the cost that, once set, gives exactly that point."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from algorithms.assess.heldout import HeldOut
from algorithms.assess.metrics import priors_among, risk_of
from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.policy import NO_DECISION, TIE, Evidence, Policy

STEPS = 64  # a curve has at most a few times this many points
COST_RANGE = 1e9  # costs run from the other classes' divided by this, to theirs multiplied by it
NARROWEST = 1000 * TIE  # a cost is only placed between breaks that differ by this ratio


@dataclass(frozen=True)
class OperatingPoint:
    """The error rates and risks at one cost of misjudging a class."""

    cost: float  # of misjudging the class; as `Stakes.costs`, with no other losses set for that true class
    miss_rate: float  # of the class, undecided rows included
    false_alarm_rate: float  # of the other classes, weighted by their priors: the share given this class
    risk: float  # under `cost`
    constant_risk: float  # of the best constant decision under `cost`
    present_risk: float  # of the same decisions under the costs now in force


@dataclass(frozen=True)
class OperatingCurve:
    """One class against the rest, by rising cost. Fixed limits ignore costs, and give a single point."""

    points: tuple[OperatingPoint, ...]
    present: OperatingPoint  # at the class's cost now; it is among `points`

    @property
    def area(self) -> float:
        """Under the ROC curve, closed with straight lines to its corners."""
        alarms = [0, *(point.false_alarm_rate for point in self.points), 1]
        return float(np.trapezoid([0, *(1 - point.miss_rate for point in self.points), 1], alarms))


@dataclass(frozen=True)
class RejectPoint:
    """The error rate and the share of rows set aside at one reject cost."""

    reject_cost: float | None
    reject_rate: float  # the share with no decision, for any reason; all three are weighted by the priors
    error_rate: float  # among the rows that are decided
    loss: float  # per row that is decided


def operating_curve(held_out: HeldOut, policy: Policy, k: int, monitor: Monitor | None = None) -> OperatingCurve:
    """The ROC curve (1 − miss rate against false alarms) and the cost curve (risk against cost) of class k."""
    _check_sides(held_out, k)
    cost = float(policy.worst_losses[k])
    if held_out.evidence.candidates is not None:
        classes, choices = len(held_out.classes), held_out.decide(policy, monitor, posteriors=False).choices
        confusion = _tally(np.zeros(len(choices), np.intp), held_out.y, choices, held_out.weights, 1, classes)[0]
        only = _point(confusion, policy, k, cost)
        return OperatingCurve((only,), only)
    sweep = _Sweep.of(held_out, policy, k, monitor)
    own, others = _spaced(sweep.entries[held_out.y == k]), _spaced(sweep.entries[held_out.y != k])
    doubts = [] if policy.reject_cost is None else [_spaced(sweep.breaks[0])]
    # Both sides of each of the class's own breaks, since those are the corners of the curve.
    marks = np.concatenate([[0, np.inf], own * (1 - NARROWEST), own, others, *doubts])
    costs = np.unique([cost, *sweep.costs_above(marks)])
    points = sweep.points(costs)
    return OperatingCurve(points, points[int(np.searchsorted(costs, cost))])


def point_for_misses(
    held_out: HeldOut, policy: Policy, k: int, most: float, monitor: Monitor | None = None
) -> OperatingPoint:
    """The fewest false alarms that miss at most this share of class k. If no cost can do it, the error says why."""
    _check_sides(held_out, k)
    if not 0 <= most < 1:
        raise InputError(f"A target for misses must be from 0% to under 100%, not {100 * most:g}%.")
    if held_out.evidence.candidates is not None:
        raise InputError("This rule's limits are fixed, so no cost can move them to a target.")
    sweep = _Sweep.of(held_out, policy, k, monitor)
    own = np.flatnonzero(held_out.y == k)
    hardest_first = own[np.argsort(-sweep.entries[own], kind="stable")]
    weights, parts = held_out.weights_of(hardest_first), held_out.part_counts[k]
    missed = np.arange(1, len(own) + 1) if weights is None else np.cumsum(weights)
    allowed = min(int(np.searchsorted(missed, most * parts + 1e-9)), len(own) - 1)
    point = sweep.points(np.array(sweep.costs_above(sweep.entries[hardest_first[[allowed]]])))[0]
    if point.miss_rate > most + 1e-9:
        raise InputError(
            f"No cost meets that target: {point.miss_rate * parts:,.0f} of {parts:,.0f} {held_out.classes[k]} are "
            "missed at any cost. "
            "They get no decision, or look just like another class."
        )
    return point


def reject_curve(held_out: HeldOut, policy: Policy, monitor: Monitor | None = None) -> tuple[RejectPoint, ...]:
    """Error against the share of rows set aside, from no reject cost to ever lower ones."""
    classes, plain = len(held_out.classes), replace(policy, reject_cost=None, fallback=None)

    def decided(block: slice) -> tuple[Ints, Ints, Floats]:
        decisions = plain.decide(held_out.evidence.of_rows(block))
        rows = np.flatnonzero(decisions.choices != NO_DECISION)
        choices = decisions.choices[rows]
        return block.start + rows, choices, (policy.losses.T @ decisions.posteriors)[choices, rows]

    parts = parallel_map(decided, row_blocks(len(held_out), classes), monitor)
    rows, choices, doubts = (np.concatenate(part) for part in zip(*parts, strict=True))
    breaks = np.unique(doubts[doubts > policy.losses.max() / COST_RANGE])
    marks = _spaced(doubts) * (1 - NARROWEST)
    costs = np.unique(_costs_above(marks, breaks, breaks[0] / 2, breaks[-1]) if len(breaks) else [])
    # A row is still decided at every reject cost that its doubt does not exceed.
    shape = len(costs) + 1, classes

    def changes(block: slice) -> Floats:
        steps, own = np.searchsorted(costs, doubts[block]), rows[block]
        return _tally(steps, held_out.y[own], choices[block], held_out.weights_of(own), *shape)

    confusions = _summed(changes, len(rows), shape, monitor)
    points = (
        reject_point(held_out, confusion, replace(policy, reject_cost=cost))
        for cost, confusion in zip([*costs.tolist(), None], confusions, strict=True)
    )
    return tuple(filter(None, points))[::-1]


def reject_point(held_out: HeldOut, confusion: Floats, policy: Policy) -> RejectPoint | None:
    """The point for a confusion matrix of the decided parts. None if no part is decided."""
    totals = held_out.part_counts
    weights = priors_among(totals, policy) / np.where(totals, totals, 1)
    shares = confusion[:, :-1] * weights[:, None]
    if not (kept := float(shares.sum())):
        return None
    wrong = float(shares[~np.eye(len(shares), dtype=bool)].sum())
    rejected = max(float((totals - confusion[:, :-1].sum(axis=1)) @ weights), 0.0)
    return RejectPoint(policy.reject_cost, rejected, wrong / kept, float((shares * policy.losses).sum()) / kept)


@dataclass(frozen=True, eq=False)
class _Sweep:
    """Each row's decision as a function of one class's cost.

    As the cost of class k rises, a row goes from its best rival, through doubt if there is a reject cost, to k.
    """

    held_out: HeldOut
    policy: Policy
    k: int
    breaks: Floats  # 2 × rows: the costs above which the second and the third stage hold
    stages: Ints  # 3 × rows: the decision in each
    entries: Floats  # rows: the cost above which each is given class k
    monitor: Monitor | None

    @staticmethod
    def of(held_out: HeldOut, policy: Policy, k: int, monitor: Monitor | None) -> _Sweep:
        rows = len(held_out)
        breaks, stages, entries = np.empty((2, rows)), np.empty((3, rows), np.int16), np.empty(rows)

        def fill(block: slice) -> None:
            breaks[:, block], stages[:, block] = _stages(held_out.evidence.of_rows(block), policy, k)
            entries[block] = np.select(list(stages[:, block] == k), [0, *breaks[:, block]], np.inf)

        parallel_map(fill, row_blocks(rows, len(held_out.classes)), monitor)
        return _Sweep(held_out, policy, k, breaks, stages, entries, monitor)

    def costs_above(self, marks: Floats) -> list[float]:
        if self.monitor:
            self.monitor.check()
        scale = float(np.delete(self.policy.worst_losses, self.k).max()) or 1.0
        lowest, highest = max(scale / COST_RANGE, float(self.policy.losses[self.k, self.k])), scale * COST_RANGE
        breaks = self.breaks if self.policy.reject_cost is not None else self.breaks[1]
        return _costs_above(marks, np.sort(breaks[(breaks > lowest) & (breaks < highest)]), lowest, highest)

    def points(self, costs: Floats) -> tuple[OperatingPoint, ...]:
        shape = len(costs) + 1, len(self.policy.priors)

        def changes(block: slice) -> Floats:
            y, weights, stages = self.held_out.y[block], self.held_out.weights_of(block), self.stages[:, block]
            tally = _tally(np.zeros(len(y), np.intp), y, stages[0], weights, *shape)
            for stage, steps in enumerate(np.searchsorted(costs, self.breaks[:, block], side="right")):
                tally += _tally(steps, y, stages[stage + 1], weights, *shape)
                tally -= _tally(steps, y, stages[stage], weights, *shape)
            return tally

        confusions = _summed(changes, len(self.held_out), shape, self.monitor)
        return tuple(_point(confusions[index], self.policy, self.k, cost) for index, cost in enumerate(costs.tolist()))


@np.errstate(invalid="ignore", divide="ignore", over="ignore")
def _stages(evidence: Evidence, policy: Policy, k: int) -> tuple[Floats, Ints]:
    """The `breaks` and `stages` of `_Sweep`.

    With A_s the expected loss from the other classes, k costs A_k + λ_kk q_k and a rival s costs A_s + c q_k.
    """
    posteriors = policy.posteriors(evidence.log_densities)
    expected, share = np.delete(policy.losses, k, axis=0).T @ np.delete(posteriors, k, axis=0), posteriors[k]
    own = expected[k] + policy.losses[k, k] * share
    expected[k] = np.inf
    rivals, tied = policy.choose(policy.cheapest(expected))
    least, unknown = expected.min(axis=0), evidence.missing | np.isnan(share)
    reject_cost = math.inf if policy.reject_cost is None else policy.reject_cost
    to_doubt, to_own = np.nan_to_num([(reject_cost - least) / share, (own - least) / share], nan=np.inf, posinf=np.inf)
    rival_stopped, own_stopped = tied | unknown, (own > reject_cost) | unknown
    for stops in (evidence.untypical if policy.novelty else None, evidence.unsettled):
        if stops is not None:
            rival_stopped |= np.take_along_axis(stops, rivals[None], axis=0)[0]
            own_stopped |= stops[k]
    undecided = np.full(len(share), NO_DECISION if policy.fallback is None else policy.fallback)
    stages = np.array([np.where(rival_stopped, undecided, rivals), undecided, np.where(own_stopped, undecided, k)])
    return np.array([np.minimum(to_doubt, to_own), to_own]), stages


def _check_sides(held_out: HeldOut, k: int) -> None:
    if not 0 < held_out.counts[k] < len(held_out):
        raise InputError(f"A curve needs rows of {held_out.classes[k]} and of another class.")


def _tally(steps: Ints, y: Ints, choices: Ints, weights: Floats | None, count: int, classes: int) -> Floats:
    """A confusion matrix for each step."""
    cells = (steps * classes + y) * (classes + 1) + choices % (classes + 1)
    return np.bincount(cells, weights, count * classes * (classes + 1)).reshape(count, classes, -1).astype(float)


def _summed(changes: Callable[[slice], Floats], rows: int, shape: tuple[int, int], monitor: Monitor | None) -> Floats:
    """The confusion matrix at each step, from the changes to it in each block. `shape` is steps and classes."""
    blocks = row_blocks(max(rows, 1), 1, least=max(shape[0] * shape[1] ** 2, 50_000))
    confusions: Floats = np.sum(parallel_map(changes, blocks, monitor), axis=0).cumsum(axis=0).round(9)
    return confusions


def _point(confusion: Floats, policy: Policy, k: int, cost: float) -> OperatingPoint:
    losses = policy.losses.copy()
    losses[k, np.arange(len(losses)) != k] = cost
    counts = confusion.sum(axis=1)
    priors, given = priors_among(counts, policy), confusion[:, k] / np.where(counts, counts, 1)
    return OperatingPoint(
        cost=cost,
        miss_rate=float((counts[k] - confusion[k, k]) / counts[k]),
        false_alarm_rate=float(np.average(np.delete(given, k), weights=np.delete(priors, k))),
        risk=risk_of(confusion, replace(policy, losses=losses)),
        constant_risk=float((priors @ losses).min()),
        present_risk=risk_of(confusion, policy),
    )


def _spaced(values: Floats) -> Floats:
    """All of a few values; of many, some at even ranks and more toward both ends, where rare events are."""
    values = np.sort(values[np.isfinite(values)])
    if len(values) <= 2 * STEPS:
        return values
    ends = np.geomspace(1, len(values) / 8, STEPS // 2).astype(int) - 1
    ranks: Ints = np.unique(np.concatenate([ends, len(values) - 1 - ends, np.arange(STEPS) * len(values) // STEPS]))
    return values[ranks]


def _costs_above(marks: Floats, breaks: Floats, lowest: float, highest: float) -> list[float]:
    """For each mark, a round cost just above it that falls clear of every break, and so leaves no row tied."""
    edges = np.concatenate([[lowest], breaks, [highest]])
    wide = np.flatnonzero(edges[1:] > edges[:-1] * (1 + NARROWEST))
    if not len(wide):
        return [lowest]
    gaps = np.unique(wide[np.minimum(np.searchsorted(edges[wide + 1], marks, side="right"), len(wide) - 1)])
    # The outermost gaps reach to the end of the range, and a cost there should stay near the rows.
    lows = np.where(gaps == 0, np.maximum(edges[gaps], edges[gaps + 1] / 10), edges[gaps])
    highs = np.minimum(edges[gaps + 1], lows * np.where(gaps == len(breaks), 10, np.inf))
    return [_round_between(low, high) for low, high in zip(lows.tolist(), highs.tolist(), strict=True)]


def _round_between(low: float, high: float) -> float:
    middle = math.sqrt(low) * math.sqrt(high)
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 12))
    return next((cost for cost in rounded if low * (1 + 10 * TIE) < cost < high * (1 - 10 * TIE)), middle)
