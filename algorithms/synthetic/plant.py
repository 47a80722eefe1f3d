"""A linear plant whose weights drift, for the regression methods that track it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats
from algorithms.base.blocks import row_blocks
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.options import Options
from algorithms.expressions.features import Feature
from algorithms.synthetic.truth import Seed


class PlantOptions(Options, frozen=True):
    drift: Annotated[
        float,
        Meta(title="Drift", description="Scales how far the weights move. At 0 the plant is steady.", ge=0, le=10),
    ] = 1.0
    noise: Annotated[
        float, Meta(title="Noise", description="The standard deviation of the output's noise, in volts.", ge=0, le=10)
    ] = 0.1

    def truth(self) -> Plant:
        return Plant(self.drift, self.noise)


@dataclass(frozen=True)
class Plant:
    """output = offset + Σ_j w_j(row) u_j + noise, with independent standard normal inputs."""

    drift: float
    noise_floor: float  # the root-mean-square error that is left with the true weights

    features: ClassVar[tuple[Feature, ...]] = (Feature("u1", "V"), Feature("u2", "V"), Feature("u3", "V"))
    target: ClassVar[Feature] = Feature("Output", "V")
    offset: ClassVar[float] = 0.5

    def weights(self, rows: int, at: slice = slice(None)) -> Floats:
        """Features × rows over a run of this length: the first wears down, the second swings, the third jumps."""
        time = np.arange(*at.indices(rows)) / rows
        moves = np.array([-time, 0.5 * np.sin(2 * np.pi * time), time >= 0.6])
        paths: Floats = np.array([[2.0], [-1.0], [0.0]]) + self.drift * moves
        return paths

    def draw(self, rows: int, seed: Seed = 0, monitor: Monitor | None = None) -> tuple[Floats, Floats]:
        """The inputs, rows × features in time order, and the output."""
        if rows < 1:
            raise InputError(f"A run needs at least one row, not {rows:,}.")
        rng = np.random.default_rng(seed)
        inputs, output = np.empty((len(self.features), rows)), np.empty(rows)
        for block in row_blocks(rows, len(self.features)):
            if monitor:
                monitor.check()
            inputs[:, block] = rng.standard_normal(inputs[:, block].shape)
            exact = self.offset + (self.weights(rows, block) * inputs[:, block]).sum(axis=0)
            output[block] = rng.normal(exact, self.noise_floor)
        return inputs.T, output
