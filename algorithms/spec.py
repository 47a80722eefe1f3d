"""The method `spec`: given limits as a rule. It learns only which tests may be skipped, and what to call a fault."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from algorithms.assess.heldout import HeldOut
from algorithms.assess.validation import hold_out_by
from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.blocks import row_blocks
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.names import suggestion
from algorithms.base.options import Options
from algorithms.base.phrases import counted, listed
from algorithms.models.normals import Normals
from algorithms.models.spec import Spec, outside
from algorithms.policy import Policy
from algorithms.rules.fits import Fit
from algorithms.rules.guard import Guard
from algorithms.rules.scorer import Scorer
from algorithms.rules.training import Trained
from algorithms.sampling.folds import Folds
from algorithms.sampling.labels import is_fault, is_good
from algorithms.sampling.sample import Sample

FAIL, PASS = "FAIL", "PASS"  # the classes, where the rows have none
OFTEN, LEAST_SKIPS = 0.01, 2  # a test is optional if this share of the good rows skip it, and at least so many
BY_CHANCE = 0.01  # rows on a limit must fail more surely than this for the limit itself to count as outside
LimitPair = tuple[float | None, float | None]


class SpecOptions(Options, frozen=True):
    pass


def spec_classes(found: tuple[str, ...]) -> tuple[str, ...]:
    """The rows' own classes, with PASS or FAIL added where they have fewer than two."""
    if len(found) > 1:
        return found
    if not found:
        return FAIL, PASS
    return (found[0], PASS) if is_fault(found[0]) else (FAIL, found[0])


def class_within_limits(classes: tuple[str, ...], within: Ints) -> int:
    """The class of a row within all limits: by its name, or else the one with the most rows `within` them."""
    return max(range(len(classes)), key=lambda k: (is_good(classes[k]), within[k], classes[k] != FAIL))


def spec_policy(policy: Policy) -> Policy:
    """The limits are all that decides: no guard stops a part within them, and no part is too doubtful."""
    return replace(policy, novelty=False, reject_cost=None)


@dataclass(frozen=True)
class SpecLearner:
    """The limits by feature, in its own unit, with None for an open side."""

    method: str
    options: SpecOptions
    limits: Mapping[str, LimitPair] = field(default_factory=dict, compare=False)
    tallies: tuple[str, ...] = ()  # features among them that count faults, and are no readings of their own
    settled: tuple[str, ...] = ()  # those whose limits already say whether a reading on them passes

    def train(self, sample: Sample, monitor: Monitor, labelled: bool = True) -> Trained:
        """`sample` has `spec_classes`, some of which may have no rows. Unless it is `labelled`, its y means nothing."""
        columns, lows, highs = self.bounds(sample.features)
        tests = sample.select(columns)
        is_tally = np.isin(tests.features, self.tallies)
        first, gaps = _survey(tests, lows, highs, monitor)
        tested = ~gaps[~is_tally].all(axis=0)
        clean = tested & (first < 0)
        good = class_within_limits(
            sample.classes, np.bincount(sample.y[clean & labelled], minlength=len(sample.classes))
        )
        y = sample.y if labelled else np.where(first < 0, good, 1 - good)
        passed = tested & (y == good)
        least = 1 if labelled and passed.sum() == 1 else LEAST_SKIPS  # the only good part must be able to pass
        optional = is_tally | (gaps[:, passed].sum(axis=1) >= max(OFTEN * passed.sum(), least))
        whole = clean & ~gaps[~optional].any(axis=0)
        lows, highs, strict = _tightened(tests, np.flatnonzero(whole), y[whole] != good, lows, highs, self.settled)
        verdicts = _verdicts(first, y, good, len(sample.classes), len(columns))
        counts = np.full((len(sample.classes),) * 2, 1 / len(sample.classes))  # so that no posterior is 0 or 1
        judged = whole | (first >= 0)
        np.add.at(counts, (y[judged], np.where(whole, good, verdicts[first])[judged]), 1)
        log_shares = np.log(counts / counts.sum(axis=1, keepdims=True))
        model = Spec(lows, highs, optional, verdicts, good, 1 + int(is_tally.sum()), log_shares)
        notes = [f"A reading on a limit of {listed(strict)} fails, as it does in the file."] * bool(strict)
        fit = Fit(model, tuple(columns), tuple(notes), _summary(tests.features, optional, is_tally))
        return Trained(self.method, Scorer(tuple(columns), model, _nominal(tests, model)), fit)

    def hold_out(self, sample: Sample, folds: Folds, group_name: str, monitor: Monitor) -> HeldOut:
        """Each fold is judged by what the others teach. Unlike a fitted rule, it needs no row of a class to give it."""
        return hold_out_by(lambda rows: self.train(rows, monitor).scorer, sample, folds, group_name, monitor)

    def bounds(self, features: tuple[str, ...]) -> tuple[list[int], Floats, Floats]:
        """The features that have limits, and their lows and highs, which are infinite on an open side."""
        for name in sorted(self.limits.keys() - set(features))[:1]:
            raise InputError(f"There is no feature '{name}' to put limits on. {suggestion(name, features)}")
        columns = [j for j, name in enumerate(features) if self.limits.get(name, (None, None)) != (None, None)]
        if not columns:
            raise InputError("spec needs limits, as in limits={'Vout': (3.1, 3.5), 'Iq': (None, 60)}.")
        pairs = np.array([self.limits[features[j]] for j in columns], float)
        lows, highs = np.fmax(pairs[:, 0], -math.inf), np.fmin(pairs[:, 1], math.inf)
        for j in np.flatnonzero(lows > highs)[:1]:
            raise InputError(f"The lower limit of {features[columns[j]]} is above its upper limit.")
        return columns, lows, highs


def _survey(tests: Sample, lows: Floats, highs: Floats, monitor: Monitor) -> tuple[Ints, Bools]:
    """The first test that each row fails, or −1, and the gaps as tests × rows."""
    first, gaps = np.empty(len(tests), np.intp), np.empty((len(lows), len(tests)), bool)
    for block in row_blocks(len(tests), len(lows)):
        monitor.check()
        points = tests.points(block)
        failed = outside(points, lows[:, None], highs[:, None])
        first[block], gaps[:, block] = np.where(failed.any(axis=0), failed.argmax(axis=0), -1), np.isnan(points)
    return first, gaps


def _tightened(
    tests: Sample, rows: Ints, failed: Bools, lows: Floats, highs: Floats, settled: tuple[str, ...]
) -> tuple[Floats, Floats, list[str]]:
    """The limits, moved in by one last digit where the label shows that a reading on them fails; and those tests.

    `rows` are within all limits, and `failed` says which of them are not good even so.
    """
    limits = np.array([lows, highs])
    hits, on_a_limit = np.zeros((2, *limits.shape), int), np.zeros(len(rows), bool)
    for block in row_blocks(len(rows) if failed.any() else 0, len(lows)):
        on = tests.points(rows[block]) == limits[..., None]
        hits += [on[..., ~failed[block]].sum(axis=2), on[..., failed[block]].sum(axis=2)]
        on_a_limit[block] = on.any(axis=(0, 1))
    chance = failed[~on_a_limit].mean() if not on_a_limit.all() else 1.0
    strict = (hits[0] == 0) & (chance ** hits[1] < BY_CHANCE) & (lows < highs) & ~np.isin(tests.features, settled)
    lows, highs = np.where(strict, np.nextafter(limits, limits[::-1]), limits)
    return lows, highs, [tests.features[j] for j in np.flatnonzero(strict.any(axis=0))]


def _verdicts(first: Ints, y: Ints, good: int, classes: int, tests: int) -> Ints:
    """For each test, the commonest faulty class among the rows that fail it first, or else among all rows."""
    votes = np.zeros((tests, classes)) + np.bincount(y, minlength=classes) / (len(y) + 1)
    np.add.at(votes, (first[first >= 0], y[first >= 0]), 1)
    votes[:, good] = -1
    verdicts: Ints = votes.argmax(axis=1)
    return verdicts


def _nominal(tests: Sample, model: Spec) -> Guard:
    """Where each class's rows would lie: a centre and a spread for memberships and check rows. It stops no row."""
    points = tests.points(slice(None, None, len(tests) // 500 + 1))
    known = np.isfinite(points)
    sides = np.array([model.lows, model.highs])
    limit = np.where(np.isfinite(model.lows), model.lows, model.highs)
    reach = (abs(np.where(known, points, 0) - limit[:, None]) * known).sum(axis=1) / np.maximum(known.sum(axis=1), 1)
    reach = np.where(reach > 0, reach, np.where(limit != 0, abs(limit) / 100, 1))
    lows, highs = np.where(np.isfinite(sides), sides, limit + np.array([[-2], [2]]) * reach)
    widths, classes = np.where(highs > lows, highs - lows, reach), len(model.log_shares)
    sigmas = np.where(np.arange(classes) == model.otherwise, 1 / 12, 1 / 2)[:, None] * widths
    centres = np.tile(lows / 2 + highs / 2, (classes, 1))
    return Guard(Normals.of(centres, sigmas**2), np.full(classes, 1e300), centres - 99 * widths, centres + 99 * widths)


def _summary(names: tuple[str, ...], optional: Bools, is_tally: Bools) -> str:
    skipped = [names[j] for j in np.flatnonzero(optional & ~is_tally)]
    if not skipped:
        return "A part must have a reading of every test to pass."
    return f"Good parts often skip {counted(len(skipped), 'test')}, so a part can pass without: {listed(skipped, 4)}."
