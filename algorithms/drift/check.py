"""Checking new rows for drift, as they come."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.blocks import row_blocks
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.drift.channels import (
    AnyRule,
    Aspect,
    Channels,
    KnownAnswers,
    measured_points,
    measurements_of,
    outcomes_of,
    passing_class,
    stopped_rows,
)
from algorithms.drift.findings import Drift, FeatureDrift, Move, Outcomes
from algorithms.drift.history import History, widths_of
from algorithms.drift.ledger import CELL_ROWS, CellCutter, CellLedger, Mark
from algorithms.drift.rates import class_rates
from algorithms.drift.search import FoundMove, search
from algorithms.drift.summary import baseline_of
from algorithms.rules.rule import Rule

NO_BASELINE = (
    "This rule has no summary of its training data, as no rule of version 1 has, so drift cannot be judged. "
    "Fit it again on the same data, and save it."
)
MOST_CELLS, LEAST_CELLS, MOST_SUMS = 1024, 48, 300_000
LONGEST_CELL = 1000  # rows, before any merge
FAR = 1.5  # sigmas; bounded scores understate a larger shift


class DriftCheck:
    """Takes rows in the order in which they were made, at a constant cost for each and in bounded memory.

    Only one thread may use it at a time.
    """

    def __init__(self, rule: AnyRule) -> None:
        if not (baseline := baseline_of(rule)):
            raise InputError(NO_BASELINE)
        self._baseline, self._good = baseline, passing_class(rule)
        self._classes = rule.class_names if isinstance(rule, Rule) else ()
        self._channels = Channels(measurements_of(rule), baseline.scaling, not self._classes)
        capacity = min(max(MOST_SUMS // (baseline.means.size * len(baseline.means)), LEAST_CELLS), MOST_CELLS)
        self._width = sum(widths_of(baseline, self._good is not None))
        self._ledger, self._runs = CellLedger(capacity, self._width), CellCutter(CELL_ROWS)

    def add(
        self,
        rule: AnyRule,
        X: Floats,
        y: KnownAnswers = None,
        batches: tuple[Ints, Sequence[str]] | None = None,
        mark: Callable[[Ints], list[Mark]] | None = None,
        monitor: Monitor | None = None,
    ) -> None:
        """Add X, rows × the inputs of `rule`: this check's own, with whichever optional inputs the rows have.

        `batches` are codes, with −1 for none, and their names. `mark` says where some rows of X are.
        """
        if batches and not self._runs.rows:
            self._runs.step = int(np.clip(self._baseline.batch_rows, CELL_ROWS, LONGEST_CELL))
        codes, names = batches or (np.full(len(X), -1), ())
        first, names = self._runs.rows, [*names, ""]
        mark = mark or (lambda rows: [Mark(first + row, names[codes[row]]) for row in rows.tolist()])
        if not len(X):
            return
        cuts, places = self._runs.cut(codes, names)
        for block in row_blocks(len(X), max(self._width // 8, len(rule.inputs) // 8, rule.size // 1000)):
            if monitor:
                monitor.check()
            values = self._values(rule, X[block], None if y is None else y[block], places[block])
            self._ledger.add(values, cuts[block], places[block] == 0, mark(block.start + np.flatnonzero(cuts[block])))

    def _values(self, rule: AnyRule, X: Floats, y: KnownAnswers, places: Ints) -> Floats:
        """What the rows add to each field of `Sums`."""
        outcomes = outcomes_of(rule, X)
        scores, offsets = self._channels.scores(measured_points(rule, self._channels.features, X, outcomes, y))
        labels = (np.full(len(X), -1) if y is None else y) == np.arange(len(self._classes))[:, None]
        parts = [np.ones((1, len(X))), 2 * places[None] + 1, labels, outcomes, offsets, scores]
        if self._good is not None:
            stopped = stopped_rows(outcomes, self._good)
            parts += [stopped[None], scores * stopped]
        return np.concatenate(parts)

    def result(self) -> Drift:
        """What the rows so far show. Its cost does not grow with their number."""
        baseline, classes = self._baseline, self._classes
        trained_rates = dict(zip(classes, baseline.rates.tolist(), strict=True))
        trained = self._outcomes(baseline.rates @ baseline.outcomes if classes else baseline.outcomes[0])
        history = History(baseline, self._channels, self._ledger, self._runs, self._good is not None)
        moves, rates, counted, outcomes = list[Move](), dict[str, float](), False, Outcomes({}, 0.0, None)
        if history.cells:
            found, trusted = search(history)
            moves, (shares, counted) = [_move(history, each) for each in found], class_rates(history, trusted)
            rates = dict(zip(classes, shares.tolist(), strict=True))
            sums = history.sums(np.array([found[0][1:3] if found else (0, history.cells)]))
            made = sums.outcomes[0] / sums.rows[0]
            outcomes = self._outcomes(made if classes else np.array([made[0] / (1 - made[1] or np.nan), made[1]]))
        own: dict[str, list[Move]] = {each.name: [] for each in self._channels.features}
        for move in moves:
            own[move.name].append(move)
        features = tuple(
            FeatureDrift(each.name, each.unit, bool(own[each.name]), tuple(own[each.name]))
            for j, each in enumerate(self._channels.features)
            if own[each.name] or classes or j != self._channels.numbers - 1  # an error is no feature, unless it moved
        )
        rows, batches, knows = self._runs.rows, self._runs.batches, history.knows_wander
        return Drift(rows, batches, features, tuple(moves), rates, counted, trained_rates, outcomes, trained, knows)

    def _outcomes(self, shares: Floats) -> Outcomes:
        *answers, none = shares.tolist()
        if self._classes:
            return Outcomes(dict(zip(self._classes, answers, strict=True)), none, None)
        return Outcomes({}, none, None if np.isnan(answers[0]) else answers[0])


def _move(history: History, found: FoundMove) -> Move:
    """What was found, in the measurement's own unit."""
    (channel, start, stop, usual, change), marks = found, history.ledger.marks
    (j, aspect, category), scaling = history.channels.meanings[channel], history.baseline.scaling
    feature, pair, sigmas = history.channels.features[j], usual[channel] + np.array([0, change]), None
    if aspect == Aspect.level:
        pair = scaling.centres[j] + scaling.sigmas[j] * pair
        if abs(change) > FAR or not scaling.sigmas[j]:
            pair[1] = scaling.centres[j] + _plain_offset(history, j, slice(start, stop))
        sigmas = float((pair[1] - pair[0]) / scaling.sigmas[j]) if scaling.sigmas[j] else None
        pair = feature.to_readings(pair)
    elif aspect == Aspect.spread:
        # The spread of a logarithm is a share of the level.
        level = np.exp(scaling.centres[j] + scaling.sigmas[j] * usual[j]) if feature.logarithm else 1
        pair = level * scaling.sigmas[j] * np.sqrt(pair.clip(0))
    else:
        pair = pair.clip(0, 1)
    (before, now), name = pair.tolist(), None if category is None else feature.categories[category]
    until = marks[stop] if stop < len(marks) else None
    return Move(feature.name, feature.unit, aspect, before, now, sigmas, name, marks[start], until)


def _plain_offset(history: History, j: int, cells: slice) -> float:
    """The median of the cells' means, which a few wild readings do not sway."""
    sums, channels = history.each_cell, history.channels
    lapses = (sums.scores[cells, channels.block(aspect).start + j] for aspect in (Aspect.gaps, Aspect.beyond))
    read = sums.rows[cells, 0] - sum(lapses)
    means = sums.offsets[cells, j][read > 0] / read[read > 0]
    # Where only a few readings of a constant differ, most cells have not moved at all.
    return float(np.median(means) or means.mean())
