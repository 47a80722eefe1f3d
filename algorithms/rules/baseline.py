"""What a rule keeps of its training data, so that it can later tell whether the process has moved."""

from __future__ import annotations

from dataclasses import dataclass

from algorithms.base.arrays import Floats, Ints
from algorithms.expressions.features import Input


@dataclass(frozen=True, eq=False)
class ScoreScaling:
    """How readings become scores: (x − centre) / sigma, held between `lows` and `highs`. One entry per measurement."""

    centres: Floats
    sigmas: Floats  # within a class; 0 for a constant, whose score is the side on which a reading differs
    lows: Floats
    highs: Floats
    categories: tuple[tuple[int, ...], ...]  # for each text input, those that have a channel of their own


@dataclass(frozen=True, eq=False)
class Baseline:
    """A summary of the training data, with no rows. `algorithms/drift/channels.py` says what a channel is.

    A *kind* of row is a class, where the rule learnt each class. A screen, a spec and a regression have one kind.
    """

    rows: int
    batches: int  # that a column named, or 0
    batch_rows: float  # in a batch or, with under two batches, in each of the stretches that stand in for them
    scaling: ScoreScaling
    kind_rows: Floats  # how many were summarised
    kind_batches: Floats  # how many batches or stretches those amount to
    means: Floats  # kinds × channels
    scatter: Floats  # kinds × channels: the standard deviation within a batch
    wander: Floats  # channels: the standard deviation from batch to batch
    persistence: Floats  # channels: how many batches in a row count as one
    rates: Floats  # of the rule's classes; empty for a regression
    outcomes: Floats  # classes × (each decision, then none); for a regression one row of (mean prediction, none)
    optimism: float = 0.0  # how far `outcomes` may flatter the rule, if they are not held out


@dataclass(frozen=True, eq=False)
class Excerpt:
    """A bounded copy of training rows. Summarising it can wait until the rule is saved, and so costs a fit nothing."""

    inputs: tuple[Input, ...]  # those that the rule reads
    X: Floats  # rows × inputs
    y: Ints | None
    targets: Floats | None
    groups: Ints | None
    places: Ints  # in the training data; −1 for a row that was added only because its class is rare
    rows: int  # of the training data
    batches: int
    rates: Floats | None
    thinning: float = 1.0  # how many rows of the file a training row stands for, as when it was streamed
