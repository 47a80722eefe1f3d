"""Testing methods against the truth: train on fresh samples of several sizes, and measure on fresh control rows.

A rule's risk is the Bayes risk plus what its decisions cost over the true rule's, with each control row weighted by the
true densities. That has the same mean as counting mistakes, and less scatter.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from algorithms.assess.theory import kolmogorov_deev
from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.options import Options
from algorithms.base.phrases import counted, listed
from algorithms.expressions.features import FeatureMap
from algorithms.policy import Policy
from algorithms.rules.fits import Context
from algorithms.rules.training import Learner
from algorithms.sampling.sample import Sample
from algorithms.synthetic.populations import NormalClasses, unavoidable_risk
from algorithms.synthetic.truth import Control, Estimate, Truth

MOST_VALUES = 20_000_000  # in one training or control sample
USUAL_SIZES = tuple(step * 10**power for power in range(1, 7) for step in (1, 2, 5))


class StudyOptions(Options, frozen=True):
    sizes: Annotated[
        Annotated[tuple[Annotated[int, Meta(ge=2)], ...], Meta(max_length=50)] | None,
        Meta(title="Training rows", description="The sizes of training sample to try, with commas between."),
    ] = None
    repeats: Annotated[
        int, Meta(title="Repeats", description="How many training samples to draw at each size.", ge=2, le=10_000)
    ] = 20
    control_rows: Annotated[
        int, Meta(title="Control rows", description="How many fresh rows each rule is measured on.", ge=100)
    ] = 4000
    seed: Annotated[int, Meta(title="Seed", description="The same seed gives the same samples.", ge=0)] = 0


@dataclass(frozen=True, eq=False)
class RiskCurve:
    """One method's risk at each training size."""

    method: str
    risks: Floats  # the mean over the repeats; NaN before the first
    errors: Floats  # its standard error; NaN before the second
    repeats: Ints  # how many rules it rests on


@dataclass(frozen=True, eq=False)
class Study:
    """The risks of some methods against training size, beside the Bayes risk."""

    sizes: tuple[int, ...]
    bayes: Estimate
    theory: Floats | None  # the Kolmogorov–Deev risk of `lda`, if it applies; NaN at sizes that are too small for it
    curves: tuple[RiskCurve, ...]  # in the order of the learners
    notes: tuple[str, ...]


def run_study(
    truth: Truth,
    learners: Sequence[Learner],
    policy: Policy,
    options: StudyOptions | None = None,
    monitor: Monitor | None = None,
) -> Iterator[Study]:
    """Yield the study so far after each training sample. The first repeat sketches the curves; the rest refine them.

    All methods meet the same samples, and no sample depends on which other sizes or methods were asked for.
    """
    options, monitor = options or StudyOptions(), monitor or Monitor()
    sizes = tuple(sorted(set(options.sizes or usual_sizes(truth))))
    _check(truth, learners, sizes, options.control_rows)
    bayes, theory = truth.bayes_risk(policy), _theory(truth, learners, policy, sizes)
    tallies = [_Tally(learner, sizes, options.repeats) for learner in learners]
    context = Context(policy, monitor.quiet())
    steps, total = itertools.count(), options.repeats * len(sizes) * len(learners)
    for repeat in range(options.repeats):
        control = truth.control(options.control_rows, (options.seed, repeat), monitor)
        for size in sizes:
            sample = truth.sample(size, (options.seed, repeat, size), monitor)
            for tally in tallies:
                stage = f"Repeat {repeat + 1} of {options.repeats}: {tally.learner.method} on {size:,} rows"
                monitor.report(stage, next(steps) / total)
                tally.measure(repeat, truth, sample, control, context)
            curves = tuple(tally.curve(bayes) for tally in tallies)
            yield Study(sizes, bayes, theory, curves, tuple(note for tally in tallies for note in tally.notes()))


def usual_sizes(truth: Truth) -> tuple[int, ...]:
    """Default training sizes: from a few rows of the rarest class to fifty times that, or five rows a feature."""
    possible = [size for size in USUAL_SIZES if size <= _most_rows(truth)]
    first = next((size for size in possible[:-5] if size * truth.priors.min() >= 3), possible[-6])
    last = max(50 * first, 5 * len(truth.features))
    return tuple(size for size in possible if first <= size <= last)


def _most_rows(truth: Truth) -> int:
    return MOST_VALUES // max(len(truth.features), len(truth.classes))


def _check(truth: Truth, learners: Sequence[Learner], sizes: tuple[int, ...], control_rows: int) -> None:
    if not learners:
        raise InputError("Choose at least one method to study.")
    truth.counts(sizes[0])
    rows, most = max(sizes[-1], control_rows), _most_rows(truth)
    if rows > most:
        raise InputError(f"A study of this generator takes samples of at most {most:,} rows, not {rows:,}.")


def _theory(truth: Truth, learners: Sequence[Learner], policy: Policy, sizes: tuple[int, ...]) -> Floats | None:
    distance = truth.population.distance if isinstance(truth.population, NormalClasses) else None
    if distance is None or policy.reject_cost is not None or all(learner.method != "lda" for learner in learners):
        return None
    features, weights = len(truth.features), tuple(policy.weights.tolist())
    risks = [kolmogorov_deev(distance, features, tuple(truth.counts(size).tolist()), weights) for size in sizes]
    return None if np.isnan(risks).all() else np.array(risks) + unavoidable_risk(policy)


class _Tally:
    """One method's risks above the Bayes risk. Those scatter less than the risks do, and are never negative."""

    def __init__(self, learner: Learner, sizes: tuple[int, ...], repeats: int) -> None:
        self.learner = learner
        self._sizes = sizes
        self._excess = np.full((len(sizes), repeats), np.nan)
        self._refusals: dict[int, list[str]] = {}

    def measure(self, repeat: int, truth: Truth, sample: Sample, control: Control, context: Context) -> None:
        try:
            rule = self.learner.train(sample, context).rule(
                truth.classes, FeatureMap.of(truth.features), context.policy
            )
        except InputError as refusal:
            self._refusals.setdefault(len(sample), []).append(str(refusal))
            return
        choices = rule.decide(control.points.T, context.monitor).choices
        self._excess[self._sizes.index(len(sample)), repeat] = control.excess_risk(choices, context.policy).value

    def curve(self, bayes: Estimate) -> RiskCurve:
        repeats = np.isfinite(self._excess).sum(axis=1)
        with np.errstate(invalid="ignore"):
            means = np.nansum(self._excess, axis=1) / repeats
            scatter = np.hypot.reduce(np.nan_to_num(self._excess - means[:, None]), axis=1)
            errors = scatter / np.sqrt(repeats * (repeats - 1))
        return RiskCurve(self.learner.method, bayes.value + means, np.hypot(errors, bayes.error), repeats)

    def notes(self) -> Iterator[str]:
        if self._refusals:
            causes = list(itertools.chain(*self._refusals.values()))
            sizes = listed([f"{size:,}" for size in sorted(self._refusals)], joint="or")
            samples = f"{counted(len(causes), 'sample')} of {sizes} rows"
            yield f"{self.learner.method} gave no rule for {samples}, which its curve leaves out. {causes[0]}"
