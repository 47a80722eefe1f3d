"""A radial basis network for a numeric target."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted, listed
from algorithms.kernel.network import MOST_CENTRES, Centres, NetworkFit, fit_network
from algorithms.kernel.widths import Widths, tuned_widths
from algorithms.models.radial import RadialNetwork
from algorithms.regression.band import calibrated_band
from algorithms.regression.design import Design, RegressionOptions
from algorithms.regression.readings import Readings
from algorithms.regression.solution import Solution
from algorithms.regression.trial import TrialRows

TUNING_ROWS = 2500
FINAL_ROWS = 50_000


class KernelOptions(RegressionOptions, frozen=True):
    centres: Centres = MOST_CENTRES


@dataclass(frozen=True, eq=False)
class KernelTrial:
    """A network that has been tuned and fitted on the trial rows."""

    rows: TrialRows
    widths: Widths
    fit: NetworkFit

    @staticmethod
    def on(rows: TrialRows, centres: int, monitor: Monitor) -> KernelTrial:
        outputs = rows.targets[:, None]
        # Twins would make the noise look smaller than it is.
        widths = tuned_widths(rows.points[:, rows.distinct], (outputs - outputs.mean())[rows.distinct], monitor)
        points = rows.points[list(widths.columns)]
        return KernelTrial(rows, widths, fit_network(points, outputs, rows.says, rows.of_row, widths, centres, monitor))

    @property
    def residuals(self) -> Floats:
        return self.fit.residuals[:, 0]

    @property
    def description(self) -> str:
        names = listed([self.rows.readings.features[j].name for j in self.widths.columns], 6)
        return f"a radial basis network of {counted(len(self.fit.network.centres), 'centre')} on {names}"

    def solution(self, readings: Readings, monitor: Monitor) -> Solution[RadialNetwork]:
        """With weights from all of `readings`, of which the trial rows are a part."""
        columns, network = list(self.widths.columns), self.fit.network
        used = readings.with_features([readings.features[j] for j in columns])
        if len(readings) > len(self.rows):
            many, everything = used.thinned(FINAL_ROWS), slice(None)
            says, outputs = many.says(everything), many.targets(everything)[:, None]
            network = self.fit.refitted(many.inputs(everything), outputs, says / says.mean(), monitor)
        points, targets = self.rows.points[columns], self.rows.targets
        band = calibrated_band(self.residuals, points, targets - self.residuals, len(targets) - 1, self.fit.remoteness)
        error = math.sqrt(np.mean((targets - network.predict(points)) ** 2))
        summary = f"Fitted {self.description}."
        return Solution(network, error, 1 - (error / float(targets.std())) ** 2, summary=summary, band=band, on=used)


def fit_kernel(readings: Readings, design: Design, options: KernelOptions, monitor: Monitor) -> Solution[RadialNetwork]:
    monitor.report("Tuning the network", 0)
    return KernelTrial.on(TrialRows.of(readings, TUNING_ROWS), options.centres, monitor).solution(readings, monitor)
