"""What a generated plant really did, on the charts of the rules that follow it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from algorithms.base.traces import Trace
from algorithms.linear.paths import ERROR, WEIGHTS
from algorithms.regression.naming import term_name
from algorithms.regression.polynomial import Polynomial
from algorithms.synthetic import Plant
from workbench.analysis.problem import dataset_rows
from workbench.state.snapshot import Snapshot

POINTS = 400


def true_paths(snapshot: Snapshot, traced: Sequence[Trace]) -> list[Trace]:
    """The noise floor, and the weights through the first pass: later passes only meet the same rows again."""
    plant, problem, frames = snapshot.truth, snapshot.problem, snapshot.journal.frames()
    seen = int(max((curve.points[-1][0] for curve in traced if curve.chart == WEIGHTS), default=0))
    if not (isinstance(plant, Plant) and problem and seen and frames and isinstance(frames[0].model, Polynomial)):
        return []
    counts = np.unique(np.linspace(1, min(seen, len(problem.sample)), POINTS).astype(int))
    rows = dataset_rows(problem.sample, counts - 1).tolist()
    weights = np.hstack([plant.weights(problem.dataset.rows, slice(row, row + 1)) for row in rows])
    weights *= frames[0].model.scale[:, None]  # the traces are of weights on scaled features
    paths = [
        Trace(WEIGHTS, term_name((j,), plant.features), tuple(zip(counts.tolist(), path.tolist(), strict=True)))
        for j, path in enumerate(weights)
    ]
    floor = plant.noise_floor**2
    return [*paths, *[Trace(ERROR, "noise floor", ((1, floor), (seen, floor)))] * (floor > 0)]
