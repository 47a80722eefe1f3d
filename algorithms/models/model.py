"""What every form of classifier can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Protocol

from algorithms.base.arrays import Bools, Floats


class Model(Protocol):
    def log_densities(self, points: Floats) -> Floats:
        """Features × rows in, classes × rows out, up to a constant per row. Leaves `points` alone."""

    @property
    def size(self) -> int:
        """How many numbers the model stores."""


class Linewise(ABC):
    """A model that judges line by line, and so is given gaps (NaN) and over-range readings (±inf) as they are."""

    otherwise: int  # the class where no line holds

    @abstractmethod
    def log_densities(self, points: Floats) -> Floats:
        """As for any `Model`, but NaN for a row whose gaps leave it open."""

    @abstractmethod
    def candidates(self, points: Floats) -> Bools:
        """Classes × rows: the class that the lines give, whatever the costs."""

    @abstractmethod
    def causes(self, points: Floats) -> Bools:
        """Features × rows: the readings on the lines that hold."""
