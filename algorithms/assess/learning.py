"""The learning curve: would more rows help, or does the method fall short however many it gets?"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from algorithms.assess.heldout import HeldOut, Ledger
from algorithms.assess.metrics import Interval, assess
from algorithms.assess.validation import USUAL, Validation, gathered, train_on_part
from algorithms.base.arrays import Ints
from algorithms.base.blocks import single_threaded_blas
from algorithms.policy import Policy
from algorithms.rules.fits import Context
from algorithms.rules.training import Learner, check_classes
from algorithms.sampling.folds import Folds, bounded_rows
from algorithms.sampling.sample import Sample

SIZES = 7
LEAST_PER_CLASS = 3
MOST_TRAINING_ROWS = 50_000
MOST_TRAINING_VALUES = 1_000_000
JUDGED_ROWS = 10_000


@dataclass(frozen=True)
class LearningPoint:
    """The result of training on one number of rows."""

    rows: int  # trained on, on average over the folds
    training_risk: float
    risk: float  # held out
    risk_interval: Interval


@dataclass(frozen=True, eq=False)
class LearningCurve:
    """How the risk changes with the number of training rows."""

    sizes: tuple[int, ...]
    training: tuple[HeldOut, ...]
    held_out: tuple[HeldOut, ...]  # the same rows at every size
    note: str  # says so if the curve stops short of the rows at hand

    def points(self, policy: Policy) -> tuple[LearningPoint, ...]:
        """The risks at each size. They need no refit, so they can follow a change of cost."""
        points = []
        for size, training, held_out in zip(self.sizes, self.training, self.held_out, strict=True):
            figures = assess(held_out, policy)
            points.append(LearningPoint(size, assess(training, policy).risk, figures.risk, figures.risk_interval))
        return tuple(points)


@single_threaded_blas()
def learning_curve(
    sample: Sample, learner: Learner, context: Context, validation: Validation = USUAL, group_name: str = "group"
) -> LearningCurve:
    """Cross-validate on growing parts of each fold's training rows, which keep the shares of the classes."""
    check_classes(sample.of_present_classes()[0].classes)
    folds = validation.divide(sample)
    judged = bounded_rows(sample, JUDGED_ROWS)
    judged_folds = Folds(folds.kind, folds.of_row[judged], folds.count)
    queues = _queues(sample, folds, validation.seed)
    available = max(sum(map(len, queue)) for queue in queues)
    most = min(available, MOST_TRAINING_ROWS, max(MOST_TRAINING_VALUES // len(sample.features), 1000))
    least = min(max(2 * LEAST_PER_CLASS * len(sample.classes), most / 100), most / 2)
    found: dict[int, tuple[HeldOut, HeldOut]] = {}
    for step, share in enumerate(np.geomspace(least, most, SIZES) / available):
        parts = [_heads(queue, share) for queue in queues]
        size = round(sum(map(len, parts)) / len(parts))
        if size not in found:
            context.monitor.report(f"Learning curve, {size:,} rows", step / SIZES)
            training, ledger = _judge(sample, parts, judged, judged_folds, learner, context)
            found[size] = training, gathered(ledger, judged_folds, group_name).within(judged, len(sample))
    note = f"The curve stops at {max(found):,} of the {len(sample):,} rows." if most < available else ""
    trainings, held_outs = zip(*found.values(), strict=True)
    return LearningCurve(tuple(found), trainings, held_outs, note)


def _queues(sample: Sample, folds: Folds, seed: int) -> list[list[Ints]]:
    """For each fold and class, the training rows in the order of their use: fewer rows also mean fewer batches."""
    rng = np.random.default_rng(seed)
    if folds.kind == "time":
        order: Ints = np.arange(len(sample))[::-1]
    elif folds.kind == "grouped" and sample.groups is not None:
        turns = np.zeros(int(sample.groups.max()) + 1, np.int32)
        np.maximum.at(turns, sample.groups, np.arange(len(sample), dtype=np.int32))  # whatever the groups are called
        order = rng.permutation(len(sample))[turns][sample.groups].argsort(kind="stable")
    else:
        order = rng.permutation(len(sample))
    by_class = [order[sample.y[order] == k].astype(np.int32) for k in range(len(sample.classes))]
    return [[rows[folds.trains(fold)[rows]] for rows in by_class] for fold in range(folds.count)]


def _heads(queue: list[Ints], share: float) -> Ints:
    return np.sort(np.concatenate([rows[: max(round(share * len(rows)), LEAST_PER_CLASS)] for rows in queue]))


def _judge(
    sample: Sample, parts: list[Ints], judged: Ints, folds: Folds, learner: Learner, context: Context
) -> tuple[HeldOut, Ledger]:
    """The evidence on each fold's own training rows, and that on its held-out ones."""
    seen = [part[bounded_rows(sample.take(part), JUDGED_ROWS // len(parts))] for part in parts]
    training = Ledger(sample.take(np.concatenate(seen)), context.monitor)
    held_out = Ledger(sample.take(judged), context.monitor)
    starts = np.cumsum([0, *map(len, seen)])
    for fold, part in enumerate(parts):
        context.monitor.check()
        scorer, known = train_on_part(sample.take(part), learner, context)
        training.enter(np.arange(starts[fold], starts[fold + 1]), scorer, known)
        held_out.enter(np.flatnonzero(folds.of_row == fold), scorer, known)
    return training.held_out("training", "the training rows"), held_out
