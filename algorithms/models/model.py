"""What every form of classifier can do."""

from __future__ import annotations

from typing import Protocol

from algorithms.base.arrays import Floats


class Model(Protocol):
    def log_densities(self, points: Floats) -> Floats:
        """Features × rows in, classes × rows out, up to a constant per row. Leaves `points` alone."""

    @property
    def size(self) -> int:
        """How many numbers the model stores."""
