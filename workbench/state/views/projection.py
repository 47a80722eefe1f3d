"""The rows on two features, or on two axes that mix the features."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.blocks import parallel_map, row_blocks
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import percent
from algorithms.expressions.features import Feature
from algorithms.linear.projection import canonical_axes, centre_axes, principal_axes
from workbench.analysis.problem import Problem
from workbench.state.views.cloud import Cloud, feature_cloud, problem_cloud
from workbench.state.views.ellipses import Plane
from workbench.state.views.planes import Pair, usable

Mixing = Literal["canonical", "centres", "principal"]
MOST_LOADINGS = 4
MOST_MIXED = 500  # features; of more, as in a spectrum, every second or third is taken

_AXES = {"canonical": canonical_axes, "centres": centre_axes, "principal": principal_axes}
_NAMES = {
    "canonical": ("Best separation", "Next best"),
    "centres": ("Along the class centres", "Across them"),
    "principal": ("Widest spread", "Next widest"),
}


@dataclass(frozen=True, eq=False)
class Projection:
    cloud: Cloud
    plane: Plane | None  # None unless both axes are made of the problem's own measurements
    pair: Pair | None = None
    # Where a rise of one standard deviation in a feature moves a row, for the features that matter most.
    loadings: tuple[tuple[str, Floats], ...] = ()


def on_features(problem: Problem, pair: Pair) -> Projection:
    x, y = pair
    is_measured = y is not None and not (problem.features[x].categories or problem.features[y].categories)
    plane = Plane.of_features(len(problem.features), x, y) if y is not None and is_measured else None
    return Projection(feature_cloud(problem, x, y), plane, pair)


def on_mixed_axes(given: Problem, chosen: tuple[int, ...], mixing: Mixing, monitor: Monitor) -> Projection:
    problem = given.in_numbers(chosen)
    columns = chosen if problem is given else range(len(problem.features))
    sample, varying = usable(problem, columns[:: -(-len(columns) // MOST_MIXED)])
    if len(varying) < 2:
        raise InputError("These axes need two features that vary. Choose “Two features”.")
    if len(sample.classes) < 2:
        mixing = "principal"
    axes = _AXES[mixing](sample)
    centre, weights = np.zeros(len(problem.features)), np.zeros((2, len(problem.features)))
    centre[varying], weights[:, varying] = axes.centre, axes.weights[:2]
    rows, values = problem.sample.select(varying), np.empty((2, len(problem.sample)))

    @np.errstate(invalid="ignore", over="ignore")
    def project(block: slice) -> None:
        values[:, block] = axes.weights[:2] @ (rows.points(block) - axes.centre[:, None])

    parallel_map(project, row_blocks(len(rows), len(problem.features)), monitor)
    names = list(_NAMES[mixing])
    if mixing == "principal" or len(sample.classes) > 2:
        names = [f"{name}, {percent(share)}" for name, share in zip(names, axes.shares, strict=False)]
    elif mixing == "canonical":
        names[1] = "Difference in spread"
    if len(columns) > MOST_MIXED:
        names[0] += f", from {len(varying)} of {len(columns):,} features"
    cloud = problem_cloud(problem, Feature(names[0], "σ"), values[0], Feature(names[1], "σ"), values[1])
    moves = axes.weights[:2] * np.sqrt(sample.diagonal_moments.total())
    lengths = np.hypot(moves[0] / cloud.x.span, moves[1] / cloud.y.span)
    strongest = [j for j in np.argsort(-lengths)[:MOST_LOADINGS] if lengths[j] > lengths.max() / 4]
    loadings = tuple((sample.features[j], moves[:, j] * 0.3 / lengths.max()) for j in strongest)
    return Projection(cloud, Plane(centre, weights) if problem is given else None, None, loadings)
