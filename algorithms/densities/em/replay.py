"""What a mixture fit leaves for the Convergence dock: each start's climb, and the whole model at each step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from algorithms.base.traces import MOST_CURVES, Chart, Journal
from algorithms.densities.em.search import GAIN, BestRun
from algorithms.models.mixtures import Mixtures
from algorithms.models.normals import Normals

STARTS = Chart("Log-likelihood of each start", "EM step", GAIN)
MOST_STORED = 4_000_000  # numbers in all the frames together


@dataclass(frozen=True, eq=False)
class ClassFit:
    """One class's mixture, and the search that found it."""

    name: str
    mixture: Mixtures
    found: BestRun | None = None  # None if the class is one normal density
    baseline: float = 0.0  # the log-likelihood of one normal, on the rows searched
    final: BestRun | None = None  # `found`, or its polish on all rows
    capped: bool = False  # the count was limited to what held-out groups or stretches bear out

    def at(self, step: int) -> Mixtures:
        if self.found is None or step >= self.found.steps - 1:
            return self.mixture
        snapshots = self.found.runs.snapshots[self.found.winner]
        return self.found.runs.cloud.mixture(snapshots[max(kept for kept in snapshots if kept <= step)])


def joined(mixtures: Sequence[Mixtures]) -> Mixtures:
    """One model from those of single classes."""
    centres = np.concatenate([mixture.components.centres for mixture in mixtures])
    factors = np.concatenate([mixture.components.factors for mixture in mixtures])
    weights = np.concatenate([mixture.weights for mixture in mixtures])
    return Mixtures(Normals(centres, factors), weights, tuple(len(mixture.weights) for mixture in mixtures))


def record_starts(journal: Journal, fit: ClassFit, classes: int) -> None:
    """Plot the log-likelihood of the winning start, and of as many others as the chart has room for."""
    if fit.found is None:
        journal.point(STARTS, f"{fit.name}, one normal", 0, 0)
        return
    paths, winner = fit.found.runs.paths, fit.found.winner
    for start in [winner, *(other for other in range(len(paths)) if other != winner)][: MOST_CURVES // classes or 1]:
        for step, value in enumerate(paths[start]):
            if np.isfinite(value):
                journal.point(STARTS, f"{fit.name}, start {start + 1}", step, value - fit.baseline)
    journal.choose(STARTS, f"{fit.name}, start {winner + 1}", fit.found.steps - 1)


def record_frames(journal: Journal, fits: Sequence[ClassFit], size: int) -> None:
    """Record the whole model at each EM step. The last frame is the fitted one, which stores `size` numbers."""
    outcomes = [fit.found for fit in fits if fit.found]
    last = max((outcome.steps - 1 for outcome in outcomes), default=0)
    steps = sorted({step for outcome in outcomes for step in outcome.runs.snapshots[outcome.winner]} - {last})
    for step in [*steps[:: 1 + len(steps) * size // MOST_STORED], last]:
        journal.frame(STARTS, step, f"EM step {step}" if step else "Start", joined([fit.at(step) for fit in fits]))
