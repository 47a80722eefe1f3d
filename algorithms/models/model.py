"""The interface of a fitted classifier, whatever its form."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar, Self

from algorithms.base.arrays import Bools, Floats

if TYPE_CHECKING:
    from algorithms.policy import Policy


class Model(ABC):
    """A fitted classifier. Its methods take `points`, features × rows, and leave them alone."""

    propagates_lapses: ClassVar[bool] = False  # a NaN or ±inf in a row always makes its log-densities so too

    @abstractmethod
    def log_densities(self, points: Floats) -> Floats:
        """Classes × rows, up to a constant for each row."""

    @property
    @abstractmethod
    def size(self) -> int:
        """How many numbers the model stores."""

    def candidates(self, points: Floats) -> Bools | None:
        """The classes (× rows) that fixed limits allow, whatever the costs. None if the costs decide."""
        return None

    def settled(self, policy: Policy, within: Floats | None = None) -> Self:
        """The model with any limits that depend on the priors and costs worked out. `within` is as in `Lapses`."""
        return self

    @property
    def has_marginals(self) -> bool:
        return False

    def marginal_log_densities(self, points: Floats) -> Floats:
        """`log_densities` from each row's finite values alone, for a model that `has_marginals`."""
        raise NotImplementedError


class Linewise(Model):
    """A model that judges line by line, and so is given gaps (NaN) and over-range readings (±inf) as they are.

    Its log-densities are NaN for a row whose gaps leave it open.
    """

    otherwise: int  # the class where no line holds

    @abstractmethod
    def candidates(self, points: Floats) -> Bools:
        """The class (× rows) that the lines give."""

    @abstractmethod
    def causes(self, points: Floats) -> Bools:
        """The readings (features × rows) on the lines that hold."""
