"""What a rule makes of a lapse: a reading that has no value, because it is a gap or lies beyond the range."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.base.arrays import Bools, Floats
from algorithms.base.lazy import lazy
from algorithms.models.model import Model

UNDER, WITHIN, OVER = range(3)
SIDES = ((UNDER, -np.inf), (OVER, np.inf))


@dataclass(frozen=True, eq=False)
class Lapses:
    """The lapses that training showed in the model's features. Any other leaves a row undecided.

    The side of an over-range reading is evidence. A gap is none: the other readings have to settle the row.
    """

    log_shares: Floats  # classes × (UNDER, WITHIN, OVER) × features; NaN for a side that says nothing
    usual: Bools  # laid out likewise: whether a row with such a reading is typical of the class
    gap_weights: Floats  # features: where a row's gaps weigh more than 1, too much is lost to trust the priors
    # Classes × features: such a row's class must then lead all others by this log-density. Infinite where the class
    # is never given to a row with that gap.
    leads: Floats
    understudy: Model | None = None  # scores the other readings, where the rule's own model has no marginals

    @staticmethod
    def none(classes: int, features: int) -> Lapses:
        log_shares, usual = np.full((classes, 3, features), np.nan), np.zeros((classes, 3, features), bool)
        log_shares[:, WITHIN], usual[:, WITHIN] = 0, True
        return Lapses(log_shares, usual, np.zeros(features), np.full((classes, features), np.inf))

    @lazy
    def known_gaps(self) -> Bools:
        """For each feature, whether a row with a gap there is scored."""
        return np.asarray(np.isfinite(self.leads).any(axis=0))

    @lazy
    def known_sides(self) -> Bools:
        """(UNDER, WITHIN, OVER) × features: whether a row with such a reading is scored."""
        return np.asarray(~np.isnan(self.log_shares[0]))

    @property
    def is_empty(self) -> bool:
        return not (self.known_gaps.any() or self.known_sides[[UNDER, OVER]].any())

    @lazy
    def within(self) -> Floats:
        """Each class's log-share of rows that are within range in every feature."""
        within: Floats = self.log_shares[:, WITHIN].sum(axis=1)
        return within

    def unknown(self, points: Floats) -> Bools:
        """Features × rows: the lapses that leave a row unscored."""
        unknown: Bools = np.isnan(points) & ~self.known_gaps[:, None]
        for side, value in SIDES:
            unknown |= (points == value) & ~self.known_sides[side, :, None]
        return unknown

    def log_shares_of(self, points: Floats) -> Floats:
        """Classes × rows: what the sides of the readings add to the log-densities. NaN for an unscored row."""
        ranged = np.flatnonzero(self.known_sides[UNDER] | self.known_sides[OVER])
        shares, values = np.nan_to_num(self.log_shares[:, :, ranged]), points[ranged]
        total: Floats = shares[:, WITHIN] @ np.isfinite(values)
        for side, value in SIDES:
            total += shares[:, side] @ (values == value)
        total[:, self.unknown(points).any(axis=0)] = np.nan
        return total

    def unusual(self, points: Floats) -> Bools:
        """Classes × rows: whether the row has an over-range reading that is not typical of the class."""
        unusual = np.zeros((len(self.usual), points.shape[1]), bool)
        for side, value in SIDES:
            unusual |= ~self.usual[:, side] @ (points == value)
        return unusual

    @np.errstate(invalid="ignore")
    def unsettled(self, points: Floats, log_densities: Floats) -> Bools:
        """Classes × rows, after any leading axes of `log_densities`: whether the row's gaps forbid that class."""
        gaps, ordered = np.isnan(points), np.sort(log_densities, axis=-2)
        best, second = ordered[..., -1:, :], ordered[..., -2:-1, :]
        ahead = log_densities - np.where(log_densities == best, second, best)
        needed = np.array([np.where(gaps, own[:, None], np.inf).min(axis=0) for own in self.leads])
        unsettled: Bools = (np.isinf(self.leads) @ gaps) | ((self.gap_weights @ gaps > 1) & ~(ahead >= needed))
        return unsettled
