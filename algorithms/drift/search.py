"""Searching a history for moves: in which channels, and over which cells."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.drift.channels import Aspect, sources_of
from algorithms.drift.contrast import Contrast, WindowMeans
from algorithms.drift.history import History

FALSE_ALARMS = 0.02  # in a whole check, however many rows and measurements it has
LEVELS_PART = 0.6  # of those; a shift is the commonest move, and the other aspects share the rest
LEAST_ROWS = 10
SURE_EXCESS = 0.7  # of the bar for a change at all, for a change to be larger than its margin
MOST_SUSPECTS, MOST_ROUNDS = 8, 4
LIKELY_RATES = 0.1  # of two measurements that disagree, blame the one that needs the rates to change by more than this
CLEAR_CUT, TIE = 0.02, 4.0  # a rule that errs less shows the rates, whatever has moved a little; χ² that it may settle
SURE_EDGE = 8.0  # χ², for a move to begin or end within the data


class FoundMove(NamedTuple):
    """A change in one channel, from cell `start` up to cell `stop`, on the scale of its scores."""

    channel: int
    start: int
    stop: int
    usual: Floats  # for every channel, as in `Contrast`
    change: float


class _Scan(NamedTuple):
    contrast: Contrast
    strengths: Floats  # windows × channels: the sureness over its bar, or 0 for no move


def search(history: History) -> tuple[list[FoundMove], Bools]:
    """The moves, the surest first, and the channels that can still be trusted to show the class rates."""
    owners, spans = history.channels.owners, _spans(history.cells)
    windows = history.windows(spans)
    bars, trusted, blamed = _bars(history, spans, windows), np.ones(len(owners), bool), dict[int, int]()
    found, strengths = _scan(history, spans, windows, bars, trusted)
    # A measurement that has moved misleads the rates, and so casts suspicion on others, until it is set aside.
    while windows.unlabelled.any() and len(blamed) <= MOST_ROUNDS and (open_cases := strengths * trusted).any():
        window, channel = np.unravel_index(open_cases.argmax(), strengths.shape)
        blamed[_culprit(history, spans[window], found.leverage[window], owners[channel], trusted)] = int(window)
        trusted &= ~np.isin(owners, [*blamed] if len(blamed) <= MOST_ROUNDS else owners[open_cases.any(axis=0)])
        found, strengths = _scan(history, spans, windows, bars, trusted)
    for culprit, own in blamed.items():
        # No rates fitted with it. Without it they may be too vague to prove a change, so its own noise must do.
        if not strengths[:, owners == culprit].any():
            sureness = _sureness(found.statistic[own], found.own_variance[own], found.freedom[own])
            strengths[own] += (owners == culprit) * _strengths(sureness, found.excess[own], bars[own])
    best = strengths.max(axis=0)
    moved = _telling(history, [int(c) for c in np.argsort(-best, kind="stable") if best[c]])
    trusted &= ~np.isin(owners, owners[best > 0])
    return _located(history, found, windows, {c: spans[strengths[:, c].argmax()] for c in moved}, trusted), trusted


def _located(
    history: History, scan: Contrast, windows: WindowMeans, spans: dict[int, Ints], trusted: Bools
) -> list[FoundMove]:
    """Each channel's move with sharper ends than its span has, unless the change between those is too small."""
    if not spans:
        return []
    changes, rows = scan.change[: history.cells], windows.counts[: history.cells]  # the single cells come first
    choices = np.array([(_sharpened(span, changes[:, c], rows[:, c]), span) for c, span in spans.items()])
    distinct, places = np.unique(choices.reshape(-1, 2), axis=0, return_inverse=True)
    found, moves = history.reference.contrast(history.windows(distinct), trusted), []
    for channel, (sharp, rough) in zip(spans, places.reshape(-1, 2).tolist(), strict=True):
        own = sharp if found.excess[sharp, channel] > 0 else rough
        start, stop = distinct[own].tolist()
        moves.append(FoundMove(channel, start, stop, found.usual[own], float(found.change[own, channel])))
    return moves


def _scan(history: History, spans: Ints, windows: WindowMeans, bars: Floats, trusted: Bools) -> _Scan:
    found = history.reference.contrast(windows, trusted)
    statistic, variance, level = found.statistic.copy(), found.variance.copy(), history.channels.block(Aspect.level)
    if len(later := np.flatnonzero(spans[:, 0])):
        # The new rows before a window also show where the training batches happened to lie, above all if few.
        starts, which = np.unique(spans[later, 0], return_inverse=True)
        before = history.reference.contrast(history.windows(np.column_stack([0 * starts, starts])), trusted)
        shared = np.minimum(found.inherited[later, level], before.inherited[which, level])
        slope = shared / before.variance[which, level]
        statistic[later, level] -= slope * before.statistic[which, level]
        variance[later, level] -= slope * shared
    sureness = _sureness(statistic, variance, found.freedom) * (statistic * found.change > 0)
    return _Scan(found, _strengths(sureness, found.excess, bars))


def _sureness(statistic: Floats, variance: Floats, freedom: Floats) -> Floats:
    """Student's t in sigmas of a normal, by Wallace's approximation. On however few batches, a gross change is sure."""
    t = abs(statistic) / np.sqrt(variance)
    sureness: Floats = np.maximum(np.sqrt((freedom - 0.5) * np.log1p(t**2 / freedom)), t / 3)
    return sureness


def _strengths(sureness: Floats, excess: Floats, bars: Floats) -> Floats:
    return np.where((sureness > bars) & (excess > SURE_EXCESS * bars), sureness / bars, 0)


def _spans(cells: int) -> Ints:
    """Runs of cells whose lengths grow by √2, at starts that overlap. Those of one cell come first, in order."""
    lengths = np.unique(np.append(np.sqrt(2) ** np.arange(2 * cells.bit_length()), cells).round().clip(1, cells))
    spans = []
    for length in lengths.astype(int).tolist():
        starts = np.union1d(np.arange(0, cells - length, max(length // 5, 1 + (length > 2))), [cells - length])
        spans.append(np.column_stack([starts, starts + length]))
    return np.concatenate(spans)


def _bars(history: History, spans: Ints, windows: WindowMeans) -> Floats:
    """Windows × channels: the sureness that is needed, by Bonferroni over the channels and the distinct windows.

    The whole, the windows that reach the present, and all the others each have a third of the false alarms.
    """
    total = windows.rows.max()
    scales = 1 + np.log(max(min(history.cells, total / LEAST_ROWS), 1))
    rivals = np.where(spans[:, 1] == history.cells, scales, 2 * scales * total / windows.rows)
    rivals = np.where(windows.rows == total, 1, rivals) * min(history.cells, 3)
    numbers, channels = history.channels.numbers, len(history.channels.owners)
    parts = (LEVELS_PART / max(numbers, 1), (1 - LEVELS_PART) / (channels - numbers))
    bars = -scipy.special.ndtri(FALSE_ALARMS / 2 * np.outer(1 / rivals, parts))
    tested = (windows.rows >= LEAST_ROWS)[:, None] & history.channels.tested
    return np.where(tested, np.repeat(bars, [numbers, channels - numbers], axis=1), np.inf)


def _culprit(history: History, span: Ints, leverage: Floats, loudest: int, trusted: Bools) -> int:
    """The measurement without which the others agree best."""
    owners = history.channels.owners
    sway = np.bincount(owners, leverage)
    suspects = np.union1d([j for j in np.argsort(-sway)[:MOST_SUSPECTS] if sway[j] > 0], [loudest]).astype(int)
    without, spans = trusted & (owners != suspects[:, None]), np.tile(span, (len(suspects), 1))
    found = history.reference.contrast(history.windows(spans), without, LIKELY_RATES)
    misfits, decided = found.misfit, history.sums(spans[:1]).outcomes[0, :-1]
    if history.baseline.outcomes.diagonal().min() > 1 - CLEAR_CUT and decided.any():
        misses = abs(found.rates - decided / decided.sum()).sum(axis=1)
        misfits = misfits + TIE * (misses > 2 * misses.min())
    return int(suspects[misfits.argmin()])


def _telling(history: History, moved: list[int]) -> list[int]:
    """Without those that follow from others: the spread beside a level, or a formula beside one of its inputs."""
    features, meanings = history.channels.features, history.channels.meanings
    names, kept = {features[meanings[c][0]].name for c in moved}, []
    shifted = {meanings[c][0] for c in moved if meanings[c][1] == Aspect.level}
    for channel in moved:
        j, aspect, _ = meanings[channel]
        if not (aspect == Aspect.spread and j in shifted) and names.isdisjoint(sources_of(features[j])):
            kept.append(channel)
    return kept


def _sharpened(span: Ints, changes: Floats, rows: Floats) -> tuple[int, int]:
    """The span with its ends where a step fits the cells best. One that need not be within the data is at its edge."""
    sums, counts = (np.cumulative_sum(each, include_initial=True) for each in (changes * rows, rows))
    (start, stop), cells = span.tolist(), len(rows)
    side = np.sign(sums[stop] - sums[start])

    def fit(first: Ints | int, last: Ints | int) -> Floats:
        gain: Floats = np.square((side * (sums[last] - sums[first])).clip(0)) / (counts[last] - counts[first]).clip(1)
        return gain

    for _ in range(2):
        start = int(fit(np.arange(stop), stop).argmax())
        stop = start + 1 + int(fit(start, np.arange(start + 1, cells + 1)).argmax())
    step = np.zeros(cells)
    step[start:stop] = (sums[stop] - sums[start]) / max(counts[stop] - counts[start], 1)
    noise = SURE_EDGE * float(rows @ np.square(changes - step)) / max(cells - 1, 1)
    stop = cells if fit(start, stop) - fit(start, cells) <= noise else stop
    return 0 if fit(start, stop) - fit(0, stop) <= noise else start, stop
