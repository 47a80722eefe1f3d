"""A rule in a test engineer's sentence."""

from __future__ import annotations

import bisect
import itertools
import math
from dataclasses import replace

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.phrases import counted, listed, opening, spoken
from algorithms.expressions.features import Feature
from algorithms.models.average import Average
from algorithms.models.checklist import Checklist
from algorithms.models.line import Direction, Intervals, Line
from algorithms.models.linear import Linear
from algorithms.models.mixtures import Mixtures
from algorithms.models.model import Linewise, Model
from algorithms.models.normals import Normals
from algorithms.models.oddness import Oddness
from algorithms.models.parzen import Parzen
from algorithms.models.radial import RadialNetwork
from algorithms.models.spec import Spec
from algorithms.models.trees import Trees
from algorithms.models.warps import Warped
from algorithms.regression.rule import Regression
from algorithms.rules.causes import good_class
from algorithms.rules.lapses import SIDES
from algorithms.rules.rule import Rule
from workbench.export import formulas
from workbench.export.checklists import checklist_in_words
from workbench.quantities import limit_text

MOST_LIMITS = 8
MOST_TESTS = 3
MOST_CLASSES = 5
_READING = Direction(np.zeros(1), np.ones(1))


@np.errstate(all="ignore")
def rule_in_words(rule: Rule | Regression, label: str = "") -> str:
    """Such as 'PASS when 2.395 GHz < f_res < 2.405 GHz, otherwise FAIL'. Quick enough to follow a drag."""
    if isinstance(rule, Regression):
        return formulas.regression(rule) + formulas.definitions(rule)
    question = _question(rule.class_names, label)
    if (names := spoken(rule.class_names, label)) != rule.class_names:
        rule = replace(rule, classes=names)
    cut = _as_cut(rule, rule.scorer.model)
    sentence = opening(_cut_in_words(rule, *cut) if cut else _described(rule, question))
    sentence += _overloads(rule) + formulas.definitions(rule)
    if rule.policy.fallback is not None:
        doubt = "" if rule.policy.reject_cost is None else "is too doubtful or "
        return f"{sentence}; {rule.classes[rule.policy.fallback]} when a row {doubt}cannot be judged"
    return sentence if rule.policy.reject_cost is None else f"{sentence}; no decision when too doubtful"


def _overloads(rule: Rule) -> str:
    """'; FAIL when R is over range', for each side that training showed to turn an ordinary row into a fault."""
    scorer, good = replace(rule.scorer, learnt=None), good_class(rule.class_names, rule.policy)
    lapses, features = scorer.lapses, rule.model_features
    if good is None or not lapses or not lapses.within.any() or isinstance(scorer.model, Linewise):
        return ""
    found: dict[int, list[str]] = {}
    for (side, value), word in zip(SIDES, ("under", "over"), strict=True):
        for j in np.flatnonzero(lapses.known_sides[side] & ~lapses.usual[good, side]).tolist():
            row = scorer.guard.normals.centres[good, :, None].copy()
            row[j] = value
            if lapses.log_shares[:, side, j].max() < 0 and not (decided := scorer.decide(row, rule.policy)).reasons[0]:
                found.setdefault(int(decided.choices[0]), []).append(f"{features[j].name} is {word} range")
    return "".join(f"; {rule.classes[k]} when {listed(own, joint='or')}" for k, own in found.items() if k != good)


def _as_cut(rule: Rule, model: Model) -> tuple[Direction, Intervals] | None:
    """The rule as intervals along one direction, if it is exactly that."""
    single = len(rule.model_features) == 1
    if single and isinstance(model, Warped):
        return _unwarped(rule, model)
    if single and isinstance(model, Normals | Mixtures):
        model = Line(_READING, model).settled(rule.policy)
    if isinstance(model, Line) and model.intervals:
        direction, intervals = model.direction, model.intervals
    elif isinstance(model, Linear) and len(rule.classes) == 2:
        direction, intervals = _hyperplane(model, rule.policy.weights)
    else:
        return None
    if single and not direction.is_plain and direction.weights[0]:
        centre, weight = direction.centre[0], direction.weights[0]
        order = 1 if weight > 0 else -1
        limits = tuple(float(centre + limit / weight) for limit in intervals.limits)
        return _READING, Intervals(limits[::order], intervals.winners[::order])
    return direction, intervals


def _unwarped(rule: Rule, model: Warped) -> tuple[Direction, Intervals] | None:
    """A warp of the only feature keeps the order of the limits, so they can be mapped back through it."""
    cut = None if isinstance(model.inner, Line) else _as_cut(rule, model.inner)
    (warp,) = model.warps
    if cut is None or warp is None:
        return cut
    return _READING, Intervals(tuple(warp.invert(np.array(cut[1].limits)).tolist()), cut[1].winners)


def _hyperplane(model: Linear, stakes: Floats) -> tuple[Direction, Intervals]:
    """The second class wins where its score, with the log of its cost × prior, is the larger."""
    direction = Direction(model.centre, model.weights[1] - model.weights[0])
    heads = model.offsets + np.log(stakes)
    limit = float(heads[0] - heads[1])
    if math.isfinite(limit) and direction.weights.any():
        if np.sign(direction.weights).sum() < 0:  # a sum reads better than a row of minus signs
            return Direction(model.centre, -direction.weights), Intervals((-limit,), (1, 0))
        return direction, Intervals((limit,), (0, 1))
    return direction, Intervals((), (int(limit < 0) if limit else None,))


def _cut_in_words(rule: Rule, direction: Direction, intervals: Intervals) -> str:
    features = rule.model_features
    spreads, reaches = _along(rule, direction)
    if not rule.policy.novelty:
        farthest = formulas.LARGEST_LOG if direction.is_plain and features[0].logarithm else math.inf
        reaches[:] = -farthest, farthest
    limits, winners = _within_reach(intervals, reaches)
    names = {k: "no decision" if k is None else rule.class_names[k] for k in winners}
    if not limits:
        return "Never a decision: the classes tie" if winners[0] is None else f"Always {names[winners[0]]}"
    if direction.is_plain and features[0].is_indicator:
        absent, present = (names[winners[bisect.bisect(limits, value)]] for value in (0, 1))
        return f"Always {absent}" if present == absent else f"{present} when {features[0].name}, otherwise {absent}"
    resolution = min([spreads.min(), _finest(rule), *(high - low for low, high in itertools.pairwise(limits))]) / 10
    if len(limits) == 1 and (by_category := formulas.limits_by_category(rule, direction, limits[0], resolution)):
        feature, is_rising, texts = by_category
        rare = min(winners, key=lambda k: 0 if k is None else rule.policy.priors[k])
        sign = ">" if (rare == winners[1]) == is_rising else "<"
        return f"{names[rare]} when {feature.name} {sign} {texts}, otherwise {names[winners[rare == winners[0]]]}"
    if direction.is_plain:
        subject, meaning = features[0].name, ""
        shown = [formulas.reading(limit, features[0], resolution) for limit in limits]
    else:
        subject, meaning = "score", f", where score {formulas.score(rule, direction, resolution)}"
        shown = [formulas.number(limit, "", resolution) for limit in limits]
    if len(limits) > MOST_LIMITS:
        return f"{listed(list(names.values()), joint='or')}, by {len(limits)} limits on {subject}{meaning}"
    # What is left over goes to the class with the most intervals, or else to the rarest.
    rest = max(reversed(names), key=lambda k: (winners.count(k), 0 if k is None else -rule.policy.priors[k]))
    conditions = [f"{subject} < {shown[0]}"]
    conditions += [f"{low} < {subject} < {high}" for low, high in itertools.pairwise(shown)]
    conditions += [f"{subject} > {shown[-1]}"]
    clauses = [
        f"{name} when {' or '.join(where for where, winner in zip(conditions, winners, strict=True) if winner == k)}"
        for k, name in names.items()
        if k != rest
    ]
    return f"{', '.join(clauses)}, otherwise {names[rest]}{meaning}"


def _finest(rule: Rule) -> float:
    """The narrowest curve that places the limits. A cluster or a smoothed histogram is far finer than its class."""
    model = rule.fitted.model
    if isinstance(model, Line) and model.direction.weights.any():
        stretch = abs(model.direction.weights[0]) if len(model.direction.weights) == 1 else 1
        return float(model.components.sigmas.min() / stretch)
    return float(model.components.sigmas.min()) if isinstance(model, Mixtures) else math.inf


def _along(rule: Rule, direction: Direction) -> tuple[Floats, Floats]:
    """Each class's spread along the direction, and from where to where the guard lets its rows through."""
    guard, weights = rule.fitted.guard, direction.weights
    normals = guard.normals
    spreads = np.linalg.norm(normals.halves(weights[None])[:, 0], axis=1)
    middles, radii = direction(normals.centres.T), spreads * np.sqrt(guard.limits)
    corners = (np.array([guard.lows, guard.highs]) - direction.centre) * weights
    lows = np.maximum(middles - radii, corners.min(axis=0).sum(axis=1))
    highs = np.minimum(middles + radii, corners.max(axis=0).sum(axis=1))
    return spreads, np.column_stack([lows, highs])


def _within_reach(intervals: Intervals, reaches: Floats) -> tuple[list[float], list[int | None]]:
    """Without the limits that change no decision, such as a second root that no row could get to."""
    spans = itertools.pairwise([-math.inf, *intervals.limits, math.inf])
    cells = [(low, high, winner) for (low, high), winner in zip(spans, intervals.winners, strict=True) if low < high]

    def matters(outer: int, neighbour: int) -> bool:
        low, high, winner = cells[outer]
        rivals = [k for k in (winner, cells[neighbour][2]) if k is not None]
        return any(reaches[k, 0] < high and low < reaches[k, 1] for k in rivals)

    for outer, neighbour in ((0, 1), (-1, -2)):
        while len(cells) > 1 and not matters(outer, neighbour):
            del cells[outer]
    merged = [next(run) for _, run in itertools.groupby(cells, key=lambda cell: cell[2])]
    return [low for low, _, _ in merged[1:]], [winner for _, _, winner in merged]


def _spec_in_words(rule: Rule, model: Spec) -> str:
    features, conditions = rule.model_features, []
    for feature, low, high in zip(features[:MOST_TESTS], model.lows.tolist(), model.highs.tolist(), strict=False):
        below, above = (_limit_in_words(end, feature, side) for side, end in enumerate((low, high)))
        conditions.append(f"{below}{feature.name}{above}")
    voids = model.fewest - 1  # features that count void results
    every = f"all {len(features) - voids:,} tests are within their limits" + " and no result is void" * bool(voids)
    where = listed(conditions) if len(features) <= MOST_TESTS else every
    faults = listed([rule.class_names[k] for k in np.unique(model.verdicts)], joint="or")
    return f"{rule.class_names[model.otherwise]} when {where}, otherwise {faults}"


def _limit_in_words(limit: float, feature: Feature, side: int) -> str:
    """'3.1 V ≤ ' or ' ≤ 3.5 V'. A limit one last digit inside a round number is that number, left out."""
    if math.isinf(limit):
        return ""
    outer = math.nextafter(limit, math.inf if side else -math.inf)
    is_strict = len(repr(abs(outer))) < len(repr(abs(limit))) - 4 or outer == 0
    is_strict |= abs(outer) < 1e38 and float(np.float32(outer)) == outer  # as testers store limits
    text, sign = limit_text(float(feature.to_readings(np.array(limit))), feature.unit), "<" if is_strict else "≤"
    return f" {sign} {text}" if side else f"{text} {sign} "


def _screen_in_words(rule: Rule, model: Oddness) -> str:
    shape, features = model.shape, rule.model_features
    how = {
        "limits": "by limits on each",
        "lots": "by limits on each for its own lot",
        "normal": "by their centre and spread",
        "mixture": f"by {counted(len(shape.normals), 'cluster')} of them",
        "neighbours": f"by nearness to {counted(0 if shape.rows is None else len(shape.rows), 'stored row')}",
    }[shape.name]
    names = formulas.names(features[:-1] if shape.name == "lots" else features)
    good, fault = (rule.class_names[k] for k in (model.otherwise, 1 - model.otherwise))
    return f"{good} when like the good parts in {names}, {how}; otherwise {fault}"


def _question(classes: tuple[str, ...], label: str) -> str:
    """What the rule decides: 'FAIL or PASS', or 'Machine failure = 0 or 1,'."""
    if len(classes) > MOST_CLASSES:
        return f"One of {len(classes)} classes"
    names = spoken(classes, label)
    if any(name == own for name, own in zip(names, classes, strict=True)):
        return listed(names, joint="or")
    return listed([names[0], *classes[1:]], joint="or") + ","


def _described(rule: Rule, question: str) -> str:
    if isinstance(rule.fitted.model, Oddness):
        return _screen_in_words(rule, rule.fitted.model)
    if isinstance(rule.fitted.model, Spec):
        return _spec_in_words(rule, rule.fitted.model)
    if isinstance(rule.fitted.model, Checklist):
        return checklist_in_words(rule, rule.fitted.model)
    return f"{question} from {formulas.names(rule.model_features)}, by {_form_in_words(rule.scorer.model)}"


def _form_in_words(model: Model) -> str:
    match model:
        case Linear():
            return "a weighted sum for each class (straight boundaries)"
        case Normals():
            return "each class's own centre and spread (curved boundaries)"
        case Mixtures():
            return f"{counted(len(model.weights), 'cluster')} of typical rows"
        case Parzen():
            return f"nearness to {counted(len(model.rows), 'stored row')}"
        case RadialNetwork():
            return f"a radial basis network of {counted(len(model.centres), 'centre')}"
        case Trees():
            return f"a sum of {counted(len(model.cuts), 'shallow tree')}"
        case Average():
            return f"the average of {len(model.members)} models"
        case Warped():
            inner = _form_in_words(model.inner).partition(" (")[0]
            return inner if isinstance(model.inner, Warped) else f"{inner}, on scales that tame skew and long tails"
    return "each class's spread along one direction"
