"""Which line the Threshold dock shows, and the limits on it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from algorithms.assess.ranking import rank_features
from algorithms.base.monitor import Monitor
from algorithms.linear.threshold import Cut, midpoints
from algorithms.models.line import Intervals, Line
from algorithms.models.spec import Spec
from algorithms.policy import Policy
from algorithms.rules.rule import Rule
from algorithms.rules.scorer import Scorer
from algorithms.synthetic import Plant, Truth
from workbench.analysis.checklists import checklist_of, lines_in
from workbench.analysis.problem import Problem
from workbench.state.views.checklist import Spot, spots, values_at
from workbench.state.views.measurements import worst_test
from workbench.state.views.planes import usable
from workbench.state.views.profile import (
    COMBINATIONS,
    Combination,
    Profile,
    along_combination,
    along_feature,
    along_rule,
    along_values,
)
from workbench.state.views.ruler import Ruler

Along = (
    tuple[Literal["feature", "rule"], str] | tuple[Literal["combination"], Combination] | tuple[Literal["line"], Spot]
)
FARTHEST_LIMIT = 12  # lengths of the ruler
RULE: Along = ("rule", "")


@dataclass(frozen=True)
class LineRequest:
    """All that the drawn profile depends on."""

    problem: Problem
    along: Along | None  # None is the test with most failing readings, or else the feature that separates best
    cut: Cut
    scorer: Scorer | None  # along the rule, or one of its lines


@dataclass(frozen=True, eq=False)
class Scene:
    """What Threshold draws: the rows along one line, and the limits on it."""

    request: LineRequest
    along: Along
    profile: Profile
    policy: Policy | None  # for the profile's classes; None if there is nothing to cut
    found: Intervals | None  # by the cut, or by the rule
    best: Intervals | None  # where the curves cross
    true: tuple[float, ...] = ()
    spec: tuple[float, ...] = ()  # the feature's lower and upper spec limit as the rule sees them; infinite for none
    is_spec: bool = False  # those limits are the rule, and so are what is `found`


def lines_on_offer(problem: Problem, rule: Rule | None) -> list[tuple[Along, str]]:
    offered: list[tuple[Along, str]] = [(("feature", name), name) for name in problem.sample.features]
    if problem.label and len(offered) > 1:
        offered += [(("combination", name), title) for name, title in COMBINATIONS.items()]
    if rule and isinstance(line := rule.fitted.model, Line):
        offered.insert(0, (RULE, f"The rule: {rule.model_features[0].name}" if line.direction.is_plain else "The rule"))
    lines = lines_in(rule)
    limits = [(spot, bounds) for spot in spots(lines) if not (bounds := lines[spot.line].bounds[spot.part]).category]
    own: list[tuple[Along, str]] = [(("line", at), f"Line {at.line + 1}: {each.feature.name}") for at, each in limits]
    return own + offered


def scene_of(
    request: LineRequest, known: Scene | None, rule: Rule | None, truth: Truth | Plant | None, monitor: Monitor
) -> Scene:
    """What to draw. `known` is an earlier scene for the same request, whose profile is then not worked out again."""
    scene = _fitted_scene(request, known, rule, truth, monitor)
    ruler, model = scene.profile.ruler, rule.fitted.model if rule else None
    limits = next((c.limits for c in request.problem.dataset.columns if c.name == ruler.feature.name), None)
    if limits is None:
        return scene
    low, high = ruler.feature.to_model(np.array([limits.low, limits.high], float))
    spec = (float(np.fmax(low, -math.inf)), float(np.fmin(high, math.inf)))
    scene = replace(scene, spec=spec, profile=scene.profile if known else _with_room(scene.profile, spec))
    names, classes = [each.name for each in rule.model_features] if rule else [], scene.profile.classes.tolist()
    if not (isinstance(model, Spec) and scene.policy and ruler.feature.name in names):
        return scene
    j = names.index(ruler.feature.name)
    fault, good = (classes.index(k) if k in classes else None for k in (model.verdicts[j], model.otherwise))
    ends = [float(end) for end in (model.lows[j], model.highs[j])]
    winners = (fault,) * math.isfinite(ends[0]) + (good,) + (fault,) * math.isfinite(ends[1])
    return replace(scene, found=Intervals(tuple(filter(math.isfinite, ends)), winners), is_spec=True)


def _with_room(profile: Profile, limits: tuple[float, ...]) -> Profile:
    """The profile on a ruler that shows the limits too, unless they are so far off as to squash the readings."""
    ruler = profile.ruler
    places = [0, 1, *(place for limit in limits if abs(place := ruler.position(limit)) < FARTHEST_LIMIT)]
    room = (max(places) - min(places)) / 20
    low, high = min(0, *(place - room for place in places[2:]), 0), max(1, *(place + room for place in places[2:]), 1)
    return replace(profile, ruler=Ruler.between(ruler.feature, ruler.value(low), ruler.value(high)))


def _fitted_scene(
    request: LineRequest, known: Scene | None, rule: Rule | None, truth: Truth | Plant | None, monitor: Monitor
) -> Scene:
    if rule and request.along and request.along[0] == "line":
        return _scene_of_line(request, request.along[1], known, rule, monitor)
    along, profile = (known.along, known.profile) if known else _profile(request, monitor)
    if rule is None or profile.densities is None:
        return Scene(request, along, profile, None, None, None)
    policy = profile.policy(rule.policy)
    found = best = profile.best_intervals(policy)
    if along == RULE and isinstance(line := rule.scorer.model, Line) and line.intervals:
        found = line.intervals
    elif request.cut == "midpoint":
        found = midpoints(np.array([own.mean() for own in profile.ordered]))
    on_its_feature = isinstance(truth, Truth) and (profile.ruler.feature,) == truth.features
    true = profile.true_limits(truth, rule.policy) if isinstance(truth, Truth) and on_its_feature else ()
    return Scene(request, along, profile, policy, found, best, true)


def _scene_of_line(request: LineRequest, spot: Spot, known: Scene | None, rule: Rule, monitor: Monitor) -> Scene:
    """The rows that one limit of a checklist decides. It has no curves, since the limit rests on no densities."""
    line, model = lines_in(rule)[spot.line], checklist_of(rule)
    bounds = line.bounds[spot.part]
    assert model is not None
    limits = tuple(limit for limit in (bounds.low, bounds.high) if math.isfinite(limit))
    if known:
        profile = known.profile
    else:
        profile = along_values(request.problem, bounds.feature, values_at(request.problem, rule, spot, monitor), limits)
    outside = (line.verdict,)
    winners = (*outside * math.isfinite(bounds.low), model.otherwise, *outside * math.isfinite(bounds.high))
    return Scene(request, ("line", spot), profile, rule.policy, Intervals(limits, winners), None)


def _profile(request: LineRequest, monitor: Monitor) -> tuple[Along, Profile]:
    problem, names = request.problem, request.problem.sample.features
    if request.scorer:
        return RULE, along_rule(problem, request.scorer, monitor)
    if request.along and request.along[0] == "combination":
        return request.along, along_combination(problem, request.along[1], request.cut, monitor)
    column = names.index(request.along[1]) if request.along and request.along[0] == "feature" else 0
    if request.along is None and (worst := worst_test(problem.dataset, names, monitor)):
        column = names.index(worst)
    elif request.along is None and problem.label and len(names) > 1:
        measured = [j for j, feature in enumerate(problem.features) if not feature.categories]
        sample, columns = usable(problem, measured or range(len(names)))
        column = columns[rank_features(sample, monitor)[0].column if len(sample.classes) > 1 else 0]
    return ("feature", names[column]), along_feature(problem, column, request.cut)
