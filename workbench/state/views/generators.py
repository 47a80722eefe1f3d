"""A first look at a generator: some of its rows, and the truth behind them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import listed
from algorithms.expressions.features import Feature
from algorithms.models.line import Intervals
from algorithms.policy import Policy
from algorithms.synthetic import Plant, Truth, generator_named
from workbench.analysis.problem import Problem, problem_of
from workbench.analysis.wording import risk_text
from workbench.data.generated import Recipe, generate, truth_of
from workbench.quantities import quantity
from workbench.state.views.cloud import Box, Cloud, feature_cloud
from workbench.state.views.graph import Graph, Series, legend_of, spanning
from workbench.state.views.planes import centres_and_rulers, telling_pair
from workbench.state.views.profile import Profile, along_feature
from workbench.state.views.regions import Slice, true_boundary

MOST_ROWS, MOST_VALUES = 5_000, 200_000
PATH_POINTS = 600
VIEW, VIEW_PIXELS = Box(-0.04, -0.04, 1.08, 1.08), (720, 540)


@dataclass(frozen=True, eq=False)
class Scatter:
    problem: Problem
    cloud: Cloud
    boundary: Floats  # as `Regions.boundary`


@dataclass(frozen=True, eq=False)
class Densities:
    problem: Problem
    profile: Profile  # with the true curves
    priors: Floats
    intervals: Intervals


@dataclass(frozen=True, eq=False)
class Glimpse:
    picture: Scatter | Densities | Graph
    headline: str
    remark: str


def rows_of(recipe: Recipe) -> int:
    return generator_named(recipe.name).rows if recipe.rows is None else recipe.rows


def glimpse_of(recipe: Recipe, monitor: Monitor) -> Glimpse:
    truth, rows = truth_of(recipe), rows_of(recipe)
    if isinstance(truth, Plant):
        floor = quantity(truth.noise_floor, truth.target.unit)
        return Glimpse(_weight_paths(truth, rows), f"Noise floor: {floor} (RMS)", "No rule can do better.")
    shown = min(rows, MOST_ROWS, MOST_VALUES // len(truth.features))
    problem = problem_of(generate(msgspec.structs.replace(recipe, rows=shown), monitor))
    policy = Policy(truth.priors, 1 - np.eye(len(truth.classes)))
    remarks = ["No rule can do better at these class rates, with all mistakes costing the same."]
    picture: Scatter | Densities
    if len(truth.features) == 1:
        picture = _densities(truth, problem, policy)
    else:
        picture = _scatter(truth, problem, policy, monitor)
        if (hidden := len(truth.features) - 2) and picture.boundary.size:
            others = "feature at its mean" if hidden == 1 else f"{hidden} features at their means"
            remarks.append(f"The boundary is a slice, with the other {others}.")
    if shown < rows:
        remarks.append(f"The picture has only {shown:,} rows.")
    return Glimpse(picture, f"Bayes risk: {risk_text(truth.bayes_risk(policy).value, policy)}", " ".join(remarks))


def _scatter(truth: Truth, problem: Problem, policy: Policy, monitor: Monitor) -> Scatter:
    pair = telling_pair(problem, range(len(truth.features)), monitor)
    cloud = feature_cloud(problem, *pair)
    plane = Slice(cloud.x, cloud.y, pair, centres_and_rulers(problem)[0])
    monitor.check()
    return Scatter(problem, cloud, true_boundary(truth, policy, plane, VIEW, VIEW_PIXELS))


def _densities(truth: Truth, problem: Problem, policy: Policy) -> Densities:
    profile = along_feature(problem, 0, "normal")
    profile = replace(profile, curves=np.exp(truth.log_densities(profile.grid[None])))
    limits = profile.true_limits(truth, policy)
    ends = np.array([profile.ruler.value(-0.1), *limits, profile.ruler.value(1.1)])
    middles = (ends[1:] + ends[:-1]) / 2
    winners = policy.posteriors(truth.log_densities(middles[None])).argmax(axis=0)
    return Densities(problem, profile, truth.priors, Intervals(limits, tuple(winners.tolist())))


def _weight_paths(plant: Plant, rows: int) -> Graph:
    at = slice(0, rows, rows // PATH_POINTS + 1)
    numbers, weights = np.arange(*at.indices(rows)) + 1, plant.weights(rows, at)
    names = [feature.name for feature in plant.features]
    series = tuple(Series(name, numbers, weights[j], j) for j, name in enumerate(names))
    unit = f"{plant.target.unit}/{plant.features[0].unit}"
    x, y = spanning(Feature("Row"), [numbers]), spanning(Feature("True weight", unit), [weights])
    return Graph(x, y, series, legend_of(series), caption=f"{plant.target.name} is a weighted sum of {listed(names)}.")
