"""The rules that store many numbers: trees, a network, windows and averages. Each is spared if it cannot win."""

from __future__ import annotations

import math
from collections.abc import Sequence

from algorithms.assess.bench import Bench, is_plentiful
from algorithms.auto.averages import average
from algorithms.auto.candidates import FEW_CLASSES, Candidate, Family, best_of
from algorithms.auto.networks import network
from algorithms.auto.trees import trees
from algorithms.auto.views import View, widest
from algorithms.auto.windows import windows
from algorithms.base.arrays import Floats

LEAST_ROWS = 200  # with fewer, each further rival mostly adds a chance of winning by luck
NEARLY_PERFECT = 0.002  # a score that leaves nothing to gain
NEARNESS_LEADS = 0.9  # times the score of trees
CLOSE = 1.3  # times the best score: a rule that is farther behind does not even help an average


def bulky_rules(bench: Bench, views: Sequence[View], leader: Floats, select: bool) -> list[Candidate]:
    """Trees are quick, so they come first. A `leader` far ahead of them, and ahead of windows, spares the network."""
    found: list[Candidate] = []
    score, whole = bench.score(leader), widest(views)
    if len(bench.sample) < LEAST_ROWS:
        return windows(bench, views, leader)
    if score > NEARLY_PERFECT:
        bench.monitor.report("Growing trees", 0.65)
        found += trees(bench, whole, select, CLOSE * score)
    bench.monitor.report("Trying nearness to stored rows", 0.7)
    found += windows(bench, views, min([leader, *(each.losses for each in found)], key=bench.score))
    if _may_suit_a_network(bench, found, score):
        bench.monitor.report("Training a network", 0.8)
        found += network(bench, whole, select)
    return found


def _may_suit_a_network(bench: Bench, found: Sequence[Candidate], to_beat: float) -> bool:
    """Many rows of many classes spread its centres thin. It then wins only where nearness clearly beats trees."""
    of_trees, of_windows = (
        min((bench.score(each.losses) for each in found if each.family == family), default=math.inf)
        for family in (Family.TREES, Family.WINDOWS)
    )
    if len(bench.weights) > FEW_CLASSES and is_plentiful(bench.sample):
        return of_windows < min(to_beat, NEARNESS_LEADS * of_trees)
    return of_windows < to_beat or of_trees < CLOSE * to_beat


def bulky_rule(
    bench: Bench, family: Family, views: Sequence[View], simpler: Sequence[Candidate], select: bool
) -> list[Candidate]:
    """The rules of one family, however they score."""
    match family:
        case Family.TREES:
            return trees(bench, widest(views), select, math.inf)
        case Family.NETWORK:
            return network(bench, widest(views), select)
        case Family.WINDOWS:
            return windows(bench, views, bench.guess)
    return average(bench, [*simpler, *bulky_rules(bench, views, best_of(bench, simpler).losses, select)])
