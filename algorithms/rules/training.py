"""From rows to a rule: what every classifier needs before and after its own fit."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from algorithms.base.arrays import Ints
from algorithms.base.blocks import single_threaded_blas
from algorithms.base.errors import InputError, Unlearnable
from algorithms.base.notes import omission
from algorithms.base.options import Options
from algorithms.base.phrases import listed
from algorithms.expressions.features import FeatureMap
from algorithms.policy import Policy
from algorithms.rules.census import fit_lapses
from algorithms.rules.fits import Context, Fit
from algorithms.rules.guard import fit_guard
from algorithms.rules.rule import Rule
from algorithms.rules.scorer import Scorer
from algorithms.rules.watch import fit_watch
from algorithms.sampling.imputation import imputed, lapses_note
from algorithms.sampling.labels import check_class_count
from algorithms.sampling.sample import Sample
from algorithms.sampling.wild import misread_note, wild_rows
from algorithms.waveforms.choosing import MeasureChoice, choose_features
from algorithms.waveforms.weighing import weighted_sum


@dataclass(frozen=True, eq=False)
class Trained:
    """The result of `Learner.train`, which becomes a `Rule` once it is given a policy."""

    method: str
    scorer: Scorer
    fit: Fit  # its columns and outliers index the sample that was given to `train`

    kind: ClassVar[type[Rule]] = Rule

    def rule(self, classes: tuple[Hashable, ...], mapping: FeatureMap, policy: Policy) -> Rule:
        return self.kind(
            method=self.method,
            mapping=mapping,
            classes=classes,
            fitted=self.scorer,
            policy=policy,
            notes=self.fit.notes,
            summary=self.fit.summary,
        )

    def behind(self, choice: MeasureChoice, sample: Sample) -> Self:
        """This result, trained on the measures of a `choice`, turned into one that reads `sample`'s raw curves."""
        fit, scorer = self.fit, self.scorer.behind(FeatureMap(sample.mapping.inputs, choice.features))
        outliers = None if fit.outliers is None else choice.rows[fit.outliers]
        summary, notes = f"{choice.summary} {fit.summary}".strip(), (*choice.notes, *fit.notes)
        fit = replace(fit, columns=scorer.columns, notes=notes, summary=summary, outliers=outliers)
        return replace(self, scorer=scorer, fit=fit)


@dataclass(frozen=True)
class Learner:
    """A method with its options set."""

    method: str
    fit: Callable[[Sample, Any, Context], Fit]
    options: Options
    from_moments: bool = False  # see `Classifier`
    finds_outliers: bool = False
    reads_categories: bool = False
    searches: bool = False

    @single_threaded_blas()
    def train(self, sample: Sample, context: Context) -> Trained:
        """Fit the method, its guard, and the watch on what it drops. Every class needs a row."""
        check_classes(sample.classes)
        if not self.options.selects_features and any(curve.is_guess for curve in sample.curves):
            sample = replace(sample, curves=())
        if sample.curves:
            return self._train_on_curves(sample, context)
        trained = self._train_on_numbers(sample, context)
        scorer = trained.scorer
        if scorer.learnt:
            modelled = {feature.name for feature in scorer.learnt.features if not feature.formula}
        else:
            modelled = {sample.features[j] for j in scorer.columns}
        return replace(trained, scorer=replace(scorer, watch=fit_watch(sample, modelled)))

    def _train_on_curves(self, sample: Sample, context: Context) -> Trained:
        """The method is given measures of the curves in place of their samples."""
        needed = sample.select(self.options.needs(sample.features))
        choice = choose_features(needed, self.options.may_weigh_many(), context.monitor)
        if choice is None:
            return self.train(replace(sample, curves=()), context)
        learner, sharpness = replace(self, options=self.options.for_measures()), choice.sharpness
        if sharpness is not None:
            learner = Learner(self.method, lambda own, *_: Fit(weighted_sum(own, sharpness)), Options(), False, True)
        trained = learner.train(choice.sample, context)
        if choice.room > 1:
            trained = replace(trained, scorer=replace(trained.scorer, guard=trained.scorer.guard.widened(choice.room)))
        return trained.behind(choice, sample)

    def _train_on_numbers(self, sample: Sample, context: Context) -> Trained:
        """Categories become indicators, if the method needs that."""
        columns = self.options.needs(sample.features)
        mapping = sample.mapping
        needed = [mapping.features[j] for j in columns]
        if self.reads_categories or not any(feature.categories for feature in needed):
            return self._train(sample, columns, context)
        numeric = sample.select(columns).numeric_features()
        trained = self._train(sample.mapped(numeric), list(range(len(numeric))), context)
        scorer = trained.scorer.behind(FeatureMap(mapping.inputs, tuple(numeric)))
        return Trained(self.method, scorer, replace(trained.fit, columns=scorer.columns))

    def _train(self, whole: Sample, columns: list[int], context: Context) -> Trained:
        """Impute gaps; leave out gross misreadings and constant features; fit; and add the guard."""
        given = whole.select(columns)
        sample, notes = _completed(given), list[str]()
        varying, wild = _varying(sample), None  # `wild` is kept for the guard while the sample stays the same
        outliers: Ints = np.empty(0, np.intp)
        if not (self.finds_outliers or sample.is_streamed):  # a stream's rows were screened as they passed
            wild = wild_rows(sample)
            if len(wild.gross):
                notes.append(misread_note(len(wild.gross), [sample.features[j] for j in wild.columns]))
                sample, outliers = sample.without(wild.gross), wild.gross
                varying, wild = _varying(sample), None
        if sample.original is not None and not given.is_streamed:  # a stream counts its own
            notes[:0] = _lapses_notes(given.select(varying))
        if len(varying) < len(columns):
            notes += _dropped_notes(sample.as_read.select(np.delete(np.arange(len(columns)), varying).tolist()))
            sample, columns = sample.select(varying), [columns[j] for j in varying]
        context.monitor.check()
        fit = self.fit(sample, self.options, context)
        context.monitor.check()
        if fit.outliers is not None and len(fit.outliers):
            found = np.delete(np.arange(len(whole)), outliers)[fit.outliers]  # as rows of `whole`
            sample, outliers, wild = sample.without(fit.outliers), np.union1d(outliers, found), None
        if fit.learnt:
            sample, columns, wild = sample.mapped(fit.learnt), list(range(len(fit.learnt))), None
            if not sample.complete.all():  # such as a division by zero
                sample = sample.take(np.flatnonzero(sample.complete))
        elif fit.columns is not None:
            sample, columns, wild = sample.select(fit.columns), [columns[j] for j in fit.columns], None
        guard = fit_guard(sample, wild)
        scorer = Scorer(tuple(columns), fit.model, guard, lapses=fit_lapses(sample, fit.model, guard))
        scorer = scorer.behind(FeatureMap(whole.mapping.inputs, fit.learnt)) if fit.learnt else scorer
        fit = replace(fit, columns=scorer.columns, notes=(*notes, *fit.notes), outliers=outliers)
        return Trained(self.method, scorer, fit)


def check_classes(classes: tuple[str, ...], label: str = "The label") -> None:
    check_class_count(len(classes), label)
    if len(classes) < 2:
        found = f"only one class, {classes[0]}" if classes else "no values"
        raise Unlearnable(f"{label} has {found}. A rule needs rows of at least two classes to tell apart.")


def _completed(sample: Sample) -> Sample:
    """The sample with every gap and over-range reading imputed."""
    own = sample.take(np.arange(len(sample))) if sample.is_streamed else sample  # a stream's moments show no gaps
    if np.isfinite(own.diagonal_moments.means).all():
        return sample
    for k in range(len(sample.classes)):
        if np.isnan(own.points(own.rows_of(k, 1000))).all():
            raise Unlearnable(f"Every row of {sample.classes[k]} has a gap in {listed(sample.features)}.")
    return replace(imputed(own), known_moments=sample.moments) if sample.is_streamed else imputed(own)


def _lapses_notes(sample: Sample) -> list[str]:
    partial = np.bincount(sample.y[~sample.complete], minlength=len(sample.classes)).tolist()
    return [lapses_note(sample.classes, partial, sample.counts.tolist())] if any(partial) else []


def _dropped_notes(dropped: Sample) -> list[str]:
    """Why these features, none of which varies, are left out."""
    names: dict[str, list[str]] = {}
    for j, name in enumerate(dropped.features):
        read = np.isfinite(dropped.select([j]).points())
        why = "the same in every row" + " that has a reading" * (not read.all()) if read.any() else "no readings"
        names.setdefault(why, []).append(name)
    return [omission(f"Left out {listed(own)}: {why}.") for why, own in names.items()]


def _varying(sample: Sample) -> list[int]:
    """The features that are not constant. It raises if there is none."""
    with np.errstate(invalid="ignore", over="ignore"):
        variances = sample.diagonal_moments.total()
    if not np.isfinite(variances).all():
        huge = listed([sample.features[j] for j in np.flatnonzero(~np.isfinite(variances))])
        raise InputError(f"The values of {huge} are too large to square. Keep them under 1e150.")
    varying: list[int] = (variances > 0).nonzero()[0].tolist()
    if not varying:
        raise Unlearnable(f"Nothing to learn from: {listed(sample.features)} never changes from row to row.")
    return varying
