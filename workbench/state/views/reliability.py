"""The calibration plot, on axes where 0.1% and 1% lie as far apart as 10% and 50%."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from algorithms.assess.calibration import calibration
from algorithms.assess.heldout import HeldOut
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted
from algorithms.expressions.features import Feature
from algorithms.policy import Policy
from workbench.state.views.graph import Graph, Legend, Series
from workbench.state.views.naming import class_phrase
from workbench.state.views.ruler import Ruler

REACH = math.log(20_000)  # the log-odds at either end
_TICKS = (50, 0, 100, 1, 99, 10, 90, 0.1, 99.9)  # %, the most wanted first


class ChanceRuler(Ruler):
    """A log-odds axis labelled in per cent. All that is beyond its reach stands at an end, labelled 0 or 100."""

    def position(self, value: Any) -> Any:
        with np.errstate(divide="ignore"):
            odds = np.log(value) - np.log(np.maximum(100 - value, 0))
        return np.clip(odds / (2 * REACH) + 0.5, 0, 1)

    def value(self, position: Any) -> Any:
        return 100 / (1 + np.exp(REACH * (1 - 2 * np.clip(position, 0, 1))))

    def ticks(self, low: float, high: float, most: int) -> list[tuple[float, str]]:
        shown = [(place, f"{tick:g}") for tick in _TICKS if low <= (place := float(self.position(tick))) <= high]
        return sorted(shown[: max(most | 1, 5)])


def calibration_graph(held_out: HeldOut, policy: Policy, k: int, colour: int, monitor: Monitor) -> Graph:
    bins, name = calibration(held_out, policy, k, monitor), class_phrase(held_out.classes[k])
    if not bins:
        raise InputError("The rule states no chance for any row, so there is nothing to check.")
    predicted, observed, low, high = 100 * np.array([(b.predicted, b.observed, *b.interval) for b in bins]).T
    series = (
        Series("ideal", [0, 100], [0, 100], None, "dashed"),
        Series(name, predicted, observed, colour, "dots", np.column_stack([low, high])),
    )
    x, y = ChanceRuler(Feature(f"Stated chance of {name}", "%")), ChanceRuler(Feature(f"Really {name}", "%"))
    # Nearer to certainty than the axes reach, the two could not be told apart.
    agreeing = int(((y.position(low) <= x.position(predicted)) & (x.position(predicted) <= y.position(high))).sum())
    caption = (
        f"The stated chance holds in {agreeing} of {counted(len(bins), 'band')}.\nJudged on {held_out.description}."
    )
    legend = (Legend("rows alike, 95% interval", colour, "dots"), Legend("ideal", None, "dashed"))
    return Graph(x, y, series, legend, caption=caption)
