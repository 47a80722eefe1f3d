"""What a check for drift finds."""

from __future__ import annotations

from dataclasses import dataclass

from algorithms.drift.channels import Aspect
from algorithms.drift.ledger import Mark


@dataclass(frozen=True)
class Move:
    """One way in which a measurement has changed, beyond what class rates and the usual wander explain."""

    name: str
    unit: str
    aspect: Aspect
    before: float  # a mean or a standard deviation in the measurement's own unit, or else a share of rows
    now: float
    sigmas: float | None  # for a level that was not constant: the shift, in standard deviations within a class
    category: str | None  # None with `Aspect.category` is every value that was rare or unknown in training
    since: Mark
    until: Mark | None  # the first row that was back to normal, if any was


@dataclass(frozen=True)
class FeatureDrift:
    """Whether one measurement has moved, and how."""

    name: str
    unit: str
    drifted: bool
    moves: tuple[Move, ...]


@dataclass(frozen=True)
class Outcomes:
    """What a rule made of some rows."""

    decisions: dict[str, float]  # the share that got each class
    undecided: float
    prediction: float | None  # the mean, for a regression


@dataclass(frozen=True)
class Drift:
    """Whether the measurements have moved since a rule was learnt, and what that does to the rule."""

    rows: int
    batches: int  # that were named
    features: tuple[FeatureDrift, ...]
    moves: tuple[Move, ...]  # the surest first
    rates: dict[str, float]  # the share of each class among the new rows
    rates_counted: bool  # from labels, and not estimated
    trained_rates: dict[str, float]
    outcomes: Outcomes  # while the surest move lasted or, without drift, on all the rows
    trained_outcomes: Outcomes
    knows_wander: bool  # whether either data showed how batches usually differ

    @property
    def drifted(self) -> bool:
        return bool(self.moves)
