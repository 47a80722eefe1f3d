"""Cross-validation of a classifier. All of its tuning is repeated inside each fold."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from algorithms.assess.heldout import HeldOut, HeldOutKind, Ledger
from algorithms.assess.leave_one_out import closed_form
from algorithms.base.arrays import Ints
from algorithms.base.blocks import BLOCK_VALUES, parallel_map, single_threaded_blas
from algorithms.base.errors import InputError, Unlearnable
from algorithms.base.helpers import Errands, is_worth_sending
from algorithms.base.monitor import Monitor
from algorithms.base.options import Options
from algorithms.base.phrases import listed
from algorithms.policy import Policy
from algorithms.rules.fits import Context
from algorithms.rules.scorer import Scorer
from algorithms.rules.training import Learner, check_classes
from algorithms.sampling.folds import (
    Folds,
    confined_classes,
    contiguous_folds,
    has_several_groups,
    has_spread_groups,
    make_folds,
    stratified_folds,
    time_folds,
    with_twins_together,
)
from algorithms.sampling.order import neighbours_are_alike
from algorithms.sampling.sample import WIDE, Sample

MOST_REFITS = 1000


class Validation(Options, frozen=True):
    scheme: Annotated[
        Literal["auto", "random", "contiguous", "time", "loo"],
        Meta(
            title="Validation",
            description="Which rows to hold out in turn. auto: whole batches if there is a group column, else "
            "stretches of the file, unless it is sorted by a reading. time: train on the past and test on what "
            "follows. loo: one row at a time.",
        ),
    ] = "auto"
    folds: Annotated[
        int,
        Meta(
            ge=2,
            le=100,
            title="Sets (folds)",
            description="How many parts are held out in turn.",
            extra={"when": {"scheme": ["auto", "random", "contiguous", "time"]}},
        ),
    ] = 5
    seed: Annotated[
        int,
        Meta(
            ge=0,
            title="Seed",
            description="Another seed deals random rows into other sets.",
            extra={"when": {"scheme": ["auto", "random"]}},
        ),
    ] = 0

    def __post_init__(self) -> None:
        if self.folds < 2:
            raise InputError(f"Validation needs at least 2 folds, not {self.folds}.")

    def divide(self, sample: Sample) -> Folds:
        """The folds of this scheme. Leave-one-out, which has no folds to share, gets those of `auto`."""
        if self.scheme == "random":
            return with_twins_together(sample, lambda rows: stratified_folds(rows, self.folds, self.seed))
        if self.scheme == "contiguous":
            return with_twins_together(sample, lambda rows: contiguous_folds(rows, self.folds))
        if self.scheme == "time":
            return with_twins_together(sample, lambda rows: time_folds(rows, self.folds))
        return make_folds(sample, self.folds, self.seed)


USUAL = Validation()


def hold_out(
    sample: Sample, learner: Learner, context: Context, validation: Validation = USUAL, group_name: str = "group"
) -> HeldOut:
    """Cross-validate a learner. The policy's priors are the same in every fold."""
    return begin_hold_out(sample, learner, context, validation, group_name)()


def begin_hold_out(
    sample: Sample, learner: Learner, context: Context, validation: Validation = USUAL, group_name: str = "group"
) -> Callable[[], HeldOut]:
    """`hold_out` in two steps, between which helpers get on with the folds. It returns the second."""
    check_classes(sample.of_present_classes()[0].classes)
    if validation.scheme == "loo":
        return partial(_leave_one_out, sample, learner, context, group_name)
    return begin_folds(sample, learner, context, validation.divide(sample), group_name)


def is_shared_out(sample: Sample, learner: Learner) -> bool:
    """Whether helper processes share the folds. Curves stay here, where the folds share their measures."""
    return learner.searches and not sample.curves and is_worth_sending(sample.source.size)


@single_threaded_blas()  # on many small fits, its threads mostly wait for one another
def begin_folds(
    sample: Sample, learner: Learner, context: Context, folds: Folds, group_name: str = "group"
) -> Callable[[], HeldOut]:
    """`begin_hold_out` on these folds."""
    ledger, split, each = Ledger(sample, context.monitor), folds.splitter(sample), range(folds.count)
    errands = None
    if is_shared_out(sample, learner):
        calls = [partial(train_on_part, split(fold)[0], learner, context) for fold in each]
        errands = iter(Errands(calls, context.monitor))

    def judge(fold: int) -> list[str]:
        context.monitor.report(*folds.stage(fold, group_name))
        training, rows = split(fold)
        return _entered(ledger, rows, *(next(errands) if errands else train_on_part(training, learner, context)))

    @single_threaded_blas()
    def finish() -> HeldOut:
        # A fit from a few moments copies no rows, so several folds can be in hand at once.
        together = learner.from_moments and len(sample) > BLOCK_VALUES and len(sample.features) <= WIDE
        faults = parallel_map(judge, each, alone=not together)
        return gathered(ledger, folds, group_name, [fault for own in faults for fault in own])

    return finish


def gathered(ledger: Ledger, folds: Folds, group_name: str, faults: Sequence[str] = ()) -> HeldOut:
    """The result of a cross-validation with its notes, once every fold is in the ledger."""
    notes = (*_scheme_notes(ledger.sample, folds.kind, group_name), *dict.fromkeys(faults))
    held_out = ledger.held_out(folds.kind, folds.description(group_name), notes, folds.of_row)
    return held_out.of_rows(np.flatnonzero(folds.of_row >= 0)) if folds.kind == "time" else held_out


def hold_out_by(
    train: Callable[[Sample], Scorer], sample: Sample, folds: Folds, group_name: str, monitor: Monitor
) -> HeldOut:
    """Cross-validate a screen or a spec: a rule that can give every class, even one that it had no rows of."""
    ledger = Ledger(sample, monitor)
    for fold in range(folds.count):
        monitor.report(*folds.stage(fold, group_name))
        scorer = train(sample.take(np.flatnonzero(folds.trains(fold))))
        ledger.enter(np.flatnonzero(folds.of_row == fold), scorer, np.arange(len(sample.classes)))
    return replace(gathered(ledger, folds, group_name), notes=())


def judged_on(
    scorer: Scorer, sample: Sample, kind: Literal["test", "training"], monitor: Monitor | None = None
) -> HeldOut:
    """The evidence of a finished rule on labelled rows, which have its classes and features."""
    if not len(sample):
        raise InputError("There is no row with a known class to judge the rule on.")
    ledger = Ledger(sample, monitor or Monitor())
    ledger.enter(np.arange(len(sample)), scorer, np.arange(len(sample.classes)))
    return ledger.held_out(kind, "a separate test set" if kind == "test" else "the training rows")


@single_threaded_blas()
def _leave_one_out(sample: Sample, learner: Learner, context: Context, group_name: str) -> HeldOut:
    ledger = Ledger(sample, context.monitor)
    context.monitor.report("Validating, one row at a time", 0)
    left, faults = closed_form(ledger, learner, replace(context, monitor=context.monitor.quiet()))
    for row in rows_to_refit(left, learner.method, context.monitor):
        held = np.array([row])
        faults += _entered(ledger, held, *train_on_part(sample.without(held), learner, context))
    notes = (*_scheme_notes(sample, "loo", group_name), *dict.fromkeys(faults))
    return ledger.held_out("loo", "leave-one-out", notes)


def rows_to_refit(rows: Ints, method: str, monitor: Monitor) -> Iterator[int]:
    """Each row that leave-one-out must refit without, with progress. Too many are refused."""
    if len(rows) > MOST_REFITS:
        raise InputError(
            f"Leave-one-out would fit {method} {len(rows):,} times here, and the limit is {MOST_REFITS:,}. "
            "Use folds instead: with so many rows they give much the same figure."
        )
    for index, row in enumerate(rows.tolist()):
        monitor.report(f"Validating, row {index + 1:,} of {len(rows):,}", index / len(rows))
        yield row


def split_groups_note(group_name: str) -> str:
    return f"Rows of one {group_name} were both trained on and held out, so the figure may flatter the rule."


def _entered(ledger: Ledger, rows: Ints, scorer: Scorer | None, known: Ints) -> list[str]:
    """Enter a fold's evidence on `rows`. It returns notes on what the fold could not learn."""
    ledger.enter(rows, scorer, known)
    if not scorer and len(known) > 1:
        return ["Some rounds of validation gave no rule, so shares and costs alone decided their rows."]
    unseen = [name for k, name in enumerate(ledger.sample.classes) if k not in known]
    return [
        f"Some rounds of validation had no {name} to learn from, so they could not recognise it." for name in unseen
    ]


def train_on_part(training: Sample, learner: Learner, context: Context) -> tuple[Scorer | None, Ints]:
    """Train on rows that may lack some classes. Returns a scorer, or None, and the classes that it knows."""
    present, known = training.of_present_classes()
    if len(known) < 2:
        return None, known
    try:
        return learner.train(present, Context(_among(context.policy, known), context.monitor.quiet())).scorer, known
    except Unlearnable:
        return None, known


def _among(policy: Policy, classes: Ints) -> Policy:
    if len(classes) == len(policy.priors):
        return policy
    priors, kept = policy.priors[classes], classes.tolist()
    fallback = kept.index(policy.fallback) if policy.fallback in kept else None
    return replace(policy, priors=priors / priors.sum(), losses=policy.losses[np.ix_(kept, kept)], fallback=fallback)


def _scheme_notes(sample: Sample, kind: HeldOutKind, group_name: str) -> list[str]:
    if kind == "loo" and sample.parts is not None:
        return ["Other runs of a held-out part were trained on, so leave-one-out flatters the rule. Use folds."]
    if kind in ("stratified", "loo") and not has_several_groups(sample) and neighbours_are_alike(sample):
        return ["Neighbouring rows are much alike, so this validation may flatter the rule. Hold out stretches."]
    if kind == "time" or not has_several_groups(sample):
        return []
    if not has_spread_groups(sample):
        return [
            f"Each class comes from a single {group_name}, so a difference between classes cannot be told from a "
            f"change of {group_name}. The figure may not hold for a new one: measure each class again."
        ]
    if kind != "grouped":
        return [split_groups_note(group_name)]
    if confined := [sample.classes[k] for k in confined_classes(sample)]:
        return [
            f"{listed(confined)} {'comes' if len(confined) == 1 else 'each come'} from a single {group_name}. "
            "Nothing shows that the rule would recognise them in another, so those rows count as missed."
        ]
    return []
