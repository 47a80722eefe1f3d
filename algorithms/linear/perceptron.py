"""Rosenblatt's perceptron, with Gallant's pocket and a verdict on whether the classes can be parted at all.

With classes y = ±1, on standardised features and a constant 1, each misjudged row corrects the weights: a ← a + y x.
More than two classes get a weight vector each.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from algorithms.base.arrays import Floats
from algorithms.base.blocks import parallel_map
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted
from algorithms.base.traces import Chart
from algorithms.linear.hyperplane import HyperplaneOptions, TrainingSet, without_rounding
from algorithms.linear.separability import Verdict, separability
from algorithms.rules.fits import Context, Fit
from algorithms.sampling.sample import Sample

MISTAKES = Chart("Mistakes per pass", "pass", "rows misjudged")
MARGIN = Chart("Margin per pass", "pass", "margin of the worst row, in standard deviations")

# Work is counted in rows × weights.
CALL_WORK = 5_000_000
FIRST_WORK = 20_000_000  # before asking whether the classes are separable
FIRST_PASSES = (5, 50)  # least and most
LAST_WORK = 500_000_000  # unless they are known not to be
PASS_WORK = 50_000  # what a pass costs however few its rows, unless many share a call
FRAMES_IN_PASS = (24, 8, 4)  # for the first passes, where the most happens


class PerceptronOptions(HyperplaneOptions, frozen=True):
    update: Annotated[
        Literal["online", "batch"],
        Meta(
            title="Update",
            description="online: correct the weights at each misjudged row. batch: add up the corrections of a "
            "whole pass first.",
        ),
    ] = "online"
    passes: Annotated[
        Annotated[int, Meta(ge=1, le=10_000_000)] | None,
        Meta(
            title="Passes",
            description="The most times to go through the rows. Left to itself, it ends without a mistake whenever "
            "the classes are separable.",
        ),
    ] = None
    pocket: Annotated[
        bool,
        Meta(title="Pocket", description="Keep the weights that misjudged fewest rows, and not simply the last."),
    ] = True
    verdict: Annotated[
        bool,
        Meta(
            title="Settle separability",
            description="If mistakes remain, find out by a linear programme whether any hyperplane avoids them.",
        ),
    ] = True


@dataclass(frozen=True, eq=False)
class _Candidate:
    weights: Floats
    mistakes: int
    margin: float  # the least (z_i, a) / |a|; negative if a row is misjudged
    origin: str

    def beats(self, other: _Candidate) -> bool:
        if self.mistakes or other.mistakes:
            return self.mistakes < other.mistakes
        return self.margin > other.margin * (1 + 1e-6)


def fit_perceptron(sample: Sample, options: PerceptronOptions, context: Context) -> Fit:
    training, monitor = TrainingSet.of(sample, options.shuffle, context.monitor), context.monitor
    run = _Run(training, options, monitor)
    run.learn(options.passes or int(np.clip(FIRST_WORK // run.pass_work, *FIRST_PASSES)))
    verdict = Verdict(True if run.parted else None)
    if verdict.separable is None and options.verdict:
        monitor.report("Settling whether the classes are separable", 0)
        verdict = separability(training, run.average(), monitor)
    if verdict.separable is not False and options.passes is None:
        run.learn(LAST_WORK // (run.pass_work if options.update == "online" else max(run.pass_work, PASS_WORK)))
        if verdict.weights is not None and not run.converged:
            run.best = run.judged(verdict.weights, "the linear programme's plane")
    model = training.fitted(run.best.weights if run.best else run.weights, options.cut, monitor)
    summary = _summary(run, verdict)
    monitor.journal.frame(MISTAKES, run.passes, "The finished rule", model)
    return Fit(model, summary=summary)


def _summary(run: _Run, verdict: Verdict) -> str:
    work = f"{counted(run.corrections, 'correction')} in {counted(run.passes, 'pass', 'passes')}"
    if run.converged:
        outcome = f"Separable: no mistake is left after {work}."
    elif verdict.separable or run.parted:
        outcome = f"Separable, but {work} were not enough."
    elif verdict.separable is None:
        outcome = f"Stopped after {work}. Whether the classes are separable was not settled."
    else:
        outcome = f"Not separable: a linear programme shows that no linear rule gets every row right. Made {work}."
    if run.best is None:
        return outcome
    merit = f"a margin of {run.best.margin:.2g} standard deviations"
    if run.best.mistakes:
        merit = counted(run.best.mistakes, "mistake")
    return f"{outcome} Kept {run.best.origin}, with {merit}."


class _Run:
    """The state of a perceptron's training. Weights start at zero, so Novikoff's bound holds for the corrections."""

    def __init__(self, training: TrainingSet, options: PerceptronOptions, monitor: Monitor) -> None:
        from algorithms.linear import loops

        self._training, self._options, self._monitor = training, options, monitor
        self._visit = partial(
            loops.corrections, loops.as_rows(training.rows), training.y, training.centre, training.gain
        )
        self._sums = np.zeros((2, training.outputs, len(training.centre) + 1))
        self.weights, self._dated = self._sums
        self.passes, self.corrections, self.converged = 0, 0, False
        self._stride = max(CALL_WORK // max(self.weights.size, 16), 1)  # visits in one call
        self.pass_work = len(training.y) * self.weights.size
        # The pocket starts with a plane that takes no learning, so that it never ends with a worse one.
        self.best = self.judged(self._between_centres(), "the plane between the centres") if options.pocket else None

    def _between_centres(self) -> Floats:
        training = self._training
        centres = (training.sample.diagonal_moments.means - training.centre)[training.sample.appearance.argsort()]
        centres *= training.gain
        weights = np.column_stack([centres, -0.5 * (centres * centres).sum(axis=1)])
        return weights if len(weights) > 2 else weights[1:] - weights[:1]

    @property
    def parted(self) -> bool:
        """Whether some weights have been seen to make no mistake."""
        return self.converged or (self.best is not None and not self.best.mistakes)

    def average(self) -> Floats:
        """The mean of the weights over all visits. Where classes overlap, it is far steadier than the last."""
        return self.weights - self._dated / (self.passes * len(self._training.y))

    def learn(self, most_passes: int) -> None:
        rows, online = len(self._training.y), self._options.update == "online"
        while self.passes < most_passes and not self.converged:
            self._monitor.report(f"Learning, pass {self.passes + 1:,}", self.passes / most_passes)
            # Late passes change little, so they are looked at ever more rarely.
            first, count = self.passes, min(max(self.passes // 25, 1), most_passes - self.passes)
            mistakes, last = self._online(first, count) if online else self._batch(first, count)
            self.corrections += mistakes
            clean = max(last // rows + 1, first)
            self.converged, self.passes = clean < first + count, min(clean + 1, first + count)
            self._take_stock(0 if self.converged else mistakes / count)

    def _online(self, first: int, count: int) -> tuple[int, int]:
        rows, journal = len(self._training.y), self._monitor.journal
        if not journal.recording or first >= len(FRAMES_IN_PASS):
            return self._correct(self.weights, first * rows, (first + count) * rows)
        mistakes, last, start = 0, -1, first * rows
        stops = start + np.unique(np.geomspace(1, rows, FRAMES_IN_PASS[first]).round().astype(int))
        for stop in stops.tolist():
            more, latest = self._correct(self.weights, start, stop)
            mistakes, last, start = mistakes + more, max(last, latest), stop
            if more and stop % rows:
                caption = f"Pass {first + 1}, row {stop % rows:,}"
                journal.frame(MISTAKES, stop / rows, caption, self._training.plain(self.weights))
        return mistakes, last

    def _batch(self, first: int, count: int) -> tuple[int, int]:
        rows, mistakes, last = len(self._training.y), 0, -1
        for start in range(first * rows, (first + count) * rows, rows):
            more, latest = self._correct(self.weights.copy(), start, start + rows)
            mistakes, last = mistakes + more, max(last, latest)
        return mistakes, last

    def _correct(self, judge: Floats, start: int, stop: int) -> tuple[int, int]:
        """The number of mistakes, and the visit of the last."""
        mistakes, last = 0, -1
        for begin in range(start, stop, self._stride):
            self._monitor.check()
            more, latest, _ = self._visit(
                judge, self._sums, judge is self.weights, begin, min(begin + self._stride, stop)
            )
            mistakes, last = mistakes + more, max(last, latest)
        return mistakes, last

    def judged(self, weights: Floats, origin: str) -> _Candidate:
        weights, rows = without_rounding(weights), len(self._training.y)

        def count(start: int) -> tuple[int, int, float]:
            return self._visit(weights, self._sums[:0], False, start, min(start + self._stride, rows))

        mistakes, _, leads = zip(*parallel_map(count, range(0, rows, self._stride), self._monitor), strict=True)
        return _Candidate(weights, sum(mistakes), min(leads) / (float(np.linalg.norm(weights)) or 1), origin)

    def _take_stock(self, corrections: float) -> None:
        journal = self._monitor.journal
        if not (self.best or journal.recording):
            return
        latest = self.judged(self.weights, f"the weights of pass {self.passes:,}")
        journal.point(MISTAKES, "corrected during the pass", self.passes, corrections)
        journal.point(MISTAKES, "after the pass", self.passes, latest.mistakes)
        journal.point(MARGIN, "after the pass", self.passes, latest.margin)
        if self.best:
            for candidate in (latest, self.judged(self.average(), f"the average weights up to pass {self.passes:,}")):
                if candidate.beats(self.best):
                    self.best = candidate
            journal.point(MISTAKES, "in the pocket", self.passes, self.best.mistakes)
        if journal.recording:
            journal.frame(MISTAKES, self.passes, f"After pass {self.passes:,}", self._training.plain(self.weights))
