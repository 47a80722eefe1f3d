"""The radial basis network as a candidate. Its held-out outputs come in closed form."""

from __future__ import annotations

from dataclasses import dataclass

from algorithms.assess.bench import Bench
from algorithms.auto.candidates import Candidate, Family
from algorithms.auto.views import View
from algorithms.base.arrays import Floats
from algorithms.kernel.classes import ClassNetwork, class_widths
from algorithms.models.model import Model
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.sample import Sample
from algorithms.sampling.says import class_says

WIDTH_ROWS = 600
CENTRES = 300
MOST_FEATURES = 120


@dataclass(frozen=True, eq=False)
class _Known(Model):
    """Stands in for a fold's network, which is never built."""

    densities: Floats

    def log_densities(self, points: Floats) -> Floats:
        return self.densities.copy()

    @property
    def size(self) -> int:
        return 0


def network(bench: Bench, view: View, select: bool) -> list[Candidate]:
    """The candidate on a plain view, of whose features it keeps those that matter."""
    if len(view.columns) > MOST_FEATURES:
        return []
    monitor, tuned = bench.monitor.quiet(), len(view.columns)
    widths = class_widths(view.sample, WIDTH_ROWS, monitor, select)
    columns = [view.columns[j] for j in widths.columns]
    if not columns:
        return []
    view = View.of(bench, "plain", columns, (None,) * len(columns))
    trial = ClassNetwork.on(view.sample, bench.weights, bench.folds.of_row, widths, CENTRES, monitor)
    found = {split: split.judged([_Known(trial.held_out[:, split.rows])]) for split in view.splits}
    losses = bench.losses((split.rows, densities) for split, densities in found.items())[0]
    # The widths have seen these rows. As in AIC, each is charged for: the prior leaves it about half free.
    flattery = 1 + tuned / (class_says(bench.sample, bench.weights).sum() * (len(bench.weights) - 1))

    def fit(whole: Sample, context: Context) -> Fit:
        model = trial.model(whole, context.monitor)
        return Fit(model, chosen={"method": "kernel", "centres": len(model.centres)})

    return [Candidate(Family.NETWORK, view, flattery * losses, fit, held_out=found.__getitem__, flattery=flattery)]
