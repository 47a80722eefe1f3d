"""Windows of the new rows set against the baseline, each at the class rates that suit it best."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
import scipy

from algorithms.base.arrays import Bools, Floats
from algorithms.base.lazy import lazy
from algorithms.drift.channels import Aspect, Channels
from algorithms.drift.variation import Wander
from algorithms.rules.baseline import Baseline

FREE_RATES = 0.5  # the standard deviation of a class rate about the trained one: next to no belief at all
BELOW_ZERO = 0.002  # and that about zero, for a rate that would be negative
ROUNDS = 4
VALUES_AT_ONCE = 200_000
RESOLUTION = 1e-3  # of a baseline's figures
SPREAD_OF_A_CONSTANT = 0.03  # as a variance: a twentieth of its readings may differ before that matters
MARGINS = {Aspect.level: 0.3, Aspect.spread: 1.3, Aspect.gaps: 0.2}  # sigmas, a ratio of sigmas, and Cohen's h
LEAST_SHARE = 0.01


class WindowMeans(NamedTuple):
    """Averages over runs of cells. Each field has an entry for each window."""

    means: Floats  # × channels, over the rows that count there
    counts: Floats  # × channels
    swing: Floats  # × numbers: the variance of the cells' levels
    cells: Floats
    rows: Floats
    batches: Floats  # how many equal batches they amount to, by their names
    rates: Floats  # × kinds: as labelled, and as in training for the rows that are not
    unlabelled: Floats  # the share of such rows

    def take(self, windows: slice | list[int]) -> WindowMeans:
        return WindowMeans(*(each[windows] for each in self))


@dataclass(frozen=True, eq=False)
class Contrast:
    """How far windows lie from the baseline. Unless marked, a field is windows × channels."""

    rates: Floats  # windows × kinds
    precision: Floats  # windows × (kinds − 1)², of the rates in the basis `Reference.basis`
    misfit: Floats  # windows: χ² of the trusted channels and the rates
    usual: Floats  # the mean to expect or, for a spread, the variance within a class
    change: Floats  # from that
    residual: Floats  # of the plain mean, on the scale of its own noise whatever the rates took up
    leverage: Floats  # on the rates
    statistic: Floats  # the change as it is tested, at the rates that the other channels give
    variance: Floats  # of that
    excess: Floats  # beyond a change that is too small to matter, in sigmas that leave out the wander
    own_variance: Floats  # of the plain mean, if the rates were known
    scatter: Floats  # the part of that which comes from the window's rows
    inherited: Floats  # the part which comes from the training batches, and which all windows therefore share
    freedom: Floats


@dataclass(frozen=True, eq=False)
class Reference:
    """What new rows are tested against: the baseline, and the largest of several estimates of its wander."""

    baseline: Baseline
    channels: Channels
    wanders: tuple[Wander, ...]

    @lazy
    def basis(self) -> Floats:
        """Kinds × (kinds − 1): orthonormal changes of the rates that keep their sum."""
        basis: Floats = scipy.linalg.helmert(len(self.baseline.means)).T
        return basis

    @lazy
    def _presence(self) -> Floats:
        return self.channels.presence(self.baseline.means).clip(RESOLUTION**2)

    def contrast(self, windows: WindowMeans, trusted: Bools, slack: float = FREE_RATES) -> Contrast:
        """`trusted` marks the channels that may bear on the rates, for all windows or for each."""
        step = max(VALUES_AT_ONCE // self.baseline.means.size, 1)
        trusted = np.broadcast_to(trusted, windows.means.shape) & (windows.counts > 0)
        blocks = [slice(start, start + step) for start in range(0, len(trusted), step)]
        parts = [self._contrast(windows.take(block), trusted[block], slack) for block in blocks]
        return Contrast(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Contrast)))

    @np.errstate(invalid="ignore", divide="ignore")
    def _contrast(self, windows: WindowMeans, trusted: Bools, slack: float) -> Contrast:
        """Weighted least squares for the rates π in  Σₖ πₖ pₖ (observed − meanₖ) = 0,  where p is the share read."""
        basis, rates = self.basis, windows.rates
        belief = np.eye(basis.shape[1]) / np.square(slack * windows.unlabelled + 1e-6)[:, None, None]
        gaps = self._presence.T * (windows.means[..., None] - self.baseline.means.T)
        for _ in range(ROUNDS if basis.size and windows.unlabelled.any() else 1):
            noise = self._noise(windows, rates.clip(RESOLUTION))
            design, weights = gaps / noise.read[..., None], trusted / noise.total
            slopes, start = design @ basis, (design @ windows.rates[..., None])[..., 0]
            weighted = (slopes * weights[..., None]).mT
            precision, floors = weighted @ slopes + belief, basis.T * (rates < 0)[:, None] / BELOW_ZERO**2
            covariance = np.linalg.inv(precision + floors @ basis)
            step = -covariance @ (weighted @ start[..., None] + floors @ windows.rates[..., None])
            rates = windows.rates + (basis @ step)[..., 0]
        residual, through_rates = start + (slopes @ step)[..., 0], np.vecdot(slopes @ covariance, slopes)
        misfit = np.vecdot(weights, residual**2) + (step.mT @ belief @ step)[:, 0, 0]
        # A channel is judged at the rates that the others give, or it would explain itself away.
        leverage = (weights * through_rates).clip(0, 1 - 1e-9)
        alone = residual / (1 - leverage)
        variance = np.where(trusted, noise.total / (1 - leverage), noise.total + through_rates)
        usual, change, statistic, margin = self._changes(windows, noise, residual, alone)
        excess = np.where(windows.counts > 0, (abs(change) - margin) / np.sqrt(noise.sampling), -np.inf)
        studentised = residual / np.sqrt(1 - leverage)
        return Contrast(
            rates, precision, misfit, usual, change, studentised, leverage, statistic, variance, excess, *noise[:4]
        )

    def _noise(self, windows: WindowMeans, rates: Floats) -> _Noise:
        """The variance of each window's means about the baseline's, at these rates."""
        baseline, present, channels = self.baseline, self._presence, self.channels
        level, spread, shares = channels.block(Aspect.level), channels.block(Aspect.spread), channels.shares
        rates = rates / rates.sum(axis=1, keepdims=True)
        read, seen = rates @ present, np.maximum(baseline.kind_rows[:, None] * present, 1)
        expected, within = (rates @ (present * each) / read for each in (baseline.means, baseline.scatter**2))
        own = baseline.means[:, spread] - baseline.means[:, level] ** 2
        class_variance = (rates @ (present[:, level] * own) / read[:, level]).clip(0)
        # Rows that scatter more than they used to prove less. So do shares that are no longer near 0 or 1.
        now, then = (each[:, spread] - each[:, level] ** 2 for each in (windows.means, expected))
        more, growth = np.zeros_like(within), np.ones_like(within)
        more[:, level] = (now - then).clip(0)
        more[:, spread] = (baseline.scaling.sigmas == 0) * windows.means[:, spread]
        usual = expected[:, shares] * (1 - expected[:, shares])
        more[:, shares] = (_share_variance(expected[:, shares], windows.means[:, shares]) - usual).clip(0)
        growth[:, shares] = 1 + more[:, shares] / (usual + more[:, shares] / 4 + RESOLUTION**2)
        scatter = (within + more) / np.maximum(windows.counts, 1) + RESOLUTION**2
        learnt = rates**2 @ (present**2 * (baseline.scatter**2 + 1 / seen) / seen) / read**2 + more / seen.sum(axis=0)
        total, doubt = scatter + learnt, np.square(scatter + learnt) / np.maximum(seen.sum(axis=0) - 1, 2)
        between, unsure, inherited = np.zeros((3, *total.shape))
        for wander in self.wanders:
            old = wander.variances * np.square(rates @ np.sqrt(wander.left(wander.trained)))
            # A channel that is read in few rows has been in no more batches than that.
            new = np.maximum(wander.left(self._batches(windows, wander)), 1 / np.maximum(windows.counts, 1))
            part = growth * (wander.variances * new + old)
            inherited = np.where(part > between, old, inherited)
            unsure = np.where(part > between, np.square(part + (part > 0) * scatter) / wander.freedom, unsure)
            between = np.maximum(part, between)
        freedom = (np.square(total + between) / (doubt + unsure)).clip(2)
        return _Noise(total + between, scatter, inherited, freedom, total, read, class_variance)

    def _batches(self, windows: WindowMeans, wander: Wander) -> Floats:
        if wander.batch_rows is None:
            return windows.batches
        return (windows.rows / wander.batch_rows).clip(1 if self.baseline.batches > 1 else 0)

    def _changes(self, windows: WindowMeans, noise: _Noise, residual: Floats, alone: Floats) -> tuple[Floats, ...]:
        """For each channel: what is usual, the change, the same as it is tested, and the most that does not matter."""
        channels, constant = self.channels, self.baseline.scaling.sigmas == 0
        level, spread, shares = channels.block(Aspect.level), channels.block(Aspect.spread), channels.shares
        usual, change, statistic, margin = windows.means - residual, residual.copy(), alone.copy(), np.empty_like(alone)
        margin[:, level] = np.where(constant, SPREAD_OF_A_CONSTANT, MARGINS[Aspect.level])
        # The mean square also grows with a shift, and one batch lacks the variance that lies between batches.
        wander, batches = self.wanders[0], self._batches(windows, self.wanders[0])
        trained = wander.left(wander.trained.max(keepdims=True))
        hidden, in_cells = (
            (wander.variances * (wander.left(count.clip(1)) - trained))[:, level]
            for count in (batches, batches / windows.cells)
        )
        correction = hidden - (windows.means[:, level] ** 2 - usual[:, level] ** 2)
        # More spread must show within the cells. Two batches that lie far apart are a matter of level.
        correction -= np.minimum(
            (windows.swing + hidden - in_cells).clip(0), (residual[:, spread] + correction).clip(0)
        )
        variance = usual[:, spread] = np.maximum(noise.class_variance, np.where(constant, SPREAD_OF_A_CONSTANT, 0.1))
        change[:, spread] += correction
        # And in the plain mean square, whose noise is known: the variance of a flag follows its level.
        wider = (alone[:, spread] + correction).clip(alone[:, spread].clip(None, 0), alone[:, spread].clip(0))
        # By Wilson and Hilferty, the cube root of a variance is nearly normal.
        statistic[:, spread] = np.where(wider > 0, 3 * variance * (np.cbrt(1 + wider / variance) - 1), wider)
        margin[:, spread] = variance * abs(MARGINS[Aspect.spread] ** (2 * np.sign(change[:, spread])) - 1)
        share = usual[:, shares] = usual[:, shares].clip(0, 1)
        angle = np.arcsin(np.sqrt(share)) + np.sign(change[:, shares]) * MARGINS[Aspect.gaps] / 2
        margin[:, shares] = np.maximum(abs(np.sin(angle.clip(0, np.pi / 2)) ** 2 - share), LEAST_SHARE)
        return usual, change, statistic, margin


class _Noise(NamedTuple):
    total: Floats  # these four are as in `Contrast`
    scatter: Floats
    inherited: Floats
    freedom: Floats
    sampling: Floats  # the variance without the wander
    read: Floats  # the share of rows that is expected to count
    class_variance: Floats  # windows × numbers


def _share_variance(then: Floats, now: Floats) -> Floats:
    """p (1 − p) at the share between the two that makes their difference a test by the arcsine."""
    then, now = then.clip(0, 1), now.clip(0, 1)
    angle = 2 * (np.arcsin(np.sqrt(now)) - np.arcsin(np.sqrt(then)))
    return np.where(abs(angle) > RESOLUTION, np.square((now - then) / angle), 0)
