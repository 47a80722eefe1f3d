"""The force along the stroke of a press: a curve in each row, with faults in its shape and in its spectrum."""

from __future__ import annotations

from typing import Annotated

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats
from algorithms.base.options import Options
from algorithms.expressions.features import Feature
from algorithms.synthetic.populations import NormalClasses
from algorithms.synthetic.truth import Truth

SAMPLES = 96
FULL_FORCE, FIT_SIGMA, NOISE = 800.0, 35.0, 9.0  # newtons
CRACK_AT, CHATTER = 58, 0.23  # a sample, and cycles per sample


class PressOptions(Options, frozen=True):
    fault_size: Annotated[
        float, Meta(title="Fault size", description="Scales the crack's dip and the chatter.", ge=0, le=5)
    ] = 1.0

    def truth(self) -> Truth:
        at = np.arange(SAMPLES)
        lags = at[:, None] - at
        stroke = (1 + np.tanh((at - 36) / 14)) * (1 - np.tanh((at - 84) / 3)) / 4
        usual = FIT_SIGMA**2 * np.outer(stroke, stroke) * _bell(lags, 25) + NOISE**2 * (lags == 0)
        chatter = (16 * self.fault_size) ** 2 * np.outer(stroke, stroke) * _bell(lags, 9)
        chatter *= np.cos(2 * np.pi * CHATTER * lags)
        force, dip = FULL_FORCE * stroke, 45 * self.fault_size * _bell(at - CRACK_AT, 3)
        return Truth(
            tuple(Feature(f"t{sample}", "N") for sample in at),
            ("chatter", "crack", "good"),
            np.array([0.2, 0.2, 0.6]),
            NormalClasses.of([force, force - dip, force], [usual + chatter, usual, usual]),
        )


def _bell(distances: np.ndarray, sigma: float) -> Floats:
    heights: Floats = np.exp(-0.5 * (distances / sigma) ** 2)
    return heights
