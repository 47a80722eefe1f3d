"""A data set as the mathematics sees it: features, classes or a target, and the rows that count."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import msgspec
import numpy as np

from algorithms.base.arrays import Bools, Floats, Ints
from algorithms.base.errors import InputError
from algorithms.base.lazy import lazy
from algorithms.base.names import indices_among
from algorithms.base.notes import omission
from algorithms.base.phrases import counted, listed, spoken
from algorithms.expressions.features import Feature, FeatureMap, Input
from algorithms.policy import Policy
from algorithms.regression.readings import Readings
from algorithms.rules.base import BaseRule
from algorithms.rules.training import check_classes
from algorithms.sampling.labels import check_class_count, is_good
from algorithms.sampling.sample import Sample
from algorithms.stakes import Stakes
from workbench.data.curves import curves_of
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.derived import feature_of, mapping_of
from workbench.data.matching import available, loose_name, matched
from workbench.data.parts import part_codes
from workbench.data.roles import NO_LABEL
from workbench.data.spec_limits import VOID_RESULTS

R = TypeVar("R", bound=BaseRule)
UNLABELLED = ("rows",)


@dataclass(frozen=True, eq=False)
class Problem:
    """The arrays to learn from or to judge on. With no label and no target it can still be plotted and decided."""

    dataset: Dataset
    mapping: FeatureMap
    matrix: Floats  # every row of the data set × the mapping's inputs
    sample: Sample  # the rows that count × features; all of one class unless there is a label
    label: Column | None = None
    target: Feature | None = None
    targets: Floats | None = None  # for every row of the data set
    classes: tuple[str, ...] = ()  # of the label, or of the rule that is applied
    notes: tuple[str, ...] = ()
    proposed: str | None = None  # the method that these data call for, if it is not the usual default

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.mapping.features

    @property
    def truth(self) -> Column | Feature | None:
        """The label or the target: the column that says what is right for each row."""
        return self.label or self.target

    @property
    def label_name(self) -> str:
        return self.label.name if self.label else ""

    @lazy
    def spoken_classes(self) -> tuple[str, ...]:
        """The classes as a sentence names them, such as 'Machine failure = 1'."""
        return spoken(self.classes, self.label_name)

    @property
    def class_context(self) -> str:
        """The label's name, if the classes say nothing without it."""
        return self.label_name if self.spoken_classes != spoken(self.classes) else ""

    @property
    def group_name(self) -> str:
        return next((column.name for column in self.dataset.having(Role.group)), "group")

    @property
    def names(self) -> tuple[str, ...]:
        """The user's own names that a sentence about the rule may hold: of the data set, its columns and classes."""
        return (self.dataset.name, *self.dataset.names, *self.classes)

    @property
    def readings(self) -> Readings:
        assert self.target is not None and self.targets is not None
        readings = Readings(self.matrix, self.targets, self.mapping, self.target, self.sample.rows, layout=self.sample)
        for column in self.dataset.having(Role.weights):
            return readings.weighted(column.values, column.name)
        return readings

    @lazy
    def ranks(self) -> tuple[int, ...]:
        """Each class's place in the order of colours and of drawing: good or common first, rare last."""
        counts = dict.fromkeys(self.classes, 0)
        if self.label:  # counted before any exclusion, so that excluding rows swaps no colours
            codes, levels = self.label.coded()
            counts |= dict(zip(levels, np.bincount(codes + 1)[1:].tolist(), strict=True))
        order = sorted(counts, key=lambda name: (not is_good(name), -counts[name]))
        return tuple(order.index(name) for name in self.classes)

    @property
    def listing_order(self) -> list[int]:
        """The class indices in the order of lists and legends: of two the good one first, otherwise by name."""
        return [1, 0] if self.ranks == (1, 0) else list(range(len(self.classes)))

    def in_numbers(self, columns: Sequence[int] | None = None) -> Problem:
        """With only these features, and indicators in place of their categories. Itself if none is a category."""
        chosen = self.sample if columns is None else self.sample.select(columns)
        if not any(feature.categories for feature in chosen.mapping.features):
            return self
        numeric = chosen.numeric_features()
        return replace(self, mapping=self.mapping.then(numeric), sample=self.sample.mapped(numeric))

    def own_stakes(self, stakes: Stakes) -> Stakes:
        """The stakes without the priors and costs of classes that this problem does not have."""
        here = set(self.classes)
        return msgspec.structs.replace(
            stakes,
            priors={name: prior for name, prior in stakes.priors.items() if name in here},
            costs={name: cost for name, cost in stakes.costs.items() if name in here},
            losses={
                true: {decided: loss for decided, loss in row.items() if decided in here}
                for true, row in stakes.losses.items()
                if true in here
            },
            undecided=stakes.undecided if stakes.undecided in here else None,
        )

    def policy(self, stakes: Stakes) -> Policy:
        """The stakes as arrays. Without a label to count, the classes are taken as equally common."""
        counts = self.sample.part_counts if self.label else np.ones(len(self.classes))
        return self.own_stakes(stakes).policy(self.classes, counts)

    def check_roles(self) -> None:
        name = self.dataset.name
        if not self.truth:
            raise InputError(f"{name}: {lone_class(self.dataset)}{NO_LABEL}")
        if not self.target and (weights := self.dataset.having(Role.weights)):
            raise InputError(f"{name}: {weights[0].name} holds weights, which only a numeric target can use.")
        self.check_features()

    def check_features(self) -> None:
        name = self.dataset.name
        if not self.features:
            raise InputError(f"{name} has no feature to learn from. Give a column of numbers the role of feature.")

    def check_learnable(self) -> None:
        self.check_roles()
        name = self.dataset.name
        if not len(self.sample):
            raise InputError(f"{name} has no row left to learn from. Restore some rows or classes.")
        if self.label:
            check_classes(self.classes, f"{name}: {self.label.name}")


def lone_class(dataset: Dataset) -> str:
    """A sentence on the column that might have been the label if it had a second class, or nothing."""
    lone = [c for c in dataset.columns if not c.numeric and (c.summary.distinct, c.summary.missing) == (1, 0)]
    return f"{lone[-1].name} has only one class, {lone[-1].coded()[1][0]}. " if lone else ""


def dataset_rows(sample: Sample, rows: Ints) -> Ints:
    """Rows of a problem's sample, or of a part of it, as rows of the data set."""
    return rows if sample.rows is None else sample.rows[rows]


def problem_of(dataset: Dataset) -> Problem:
    """The problem that the roles of a data set's columns pose."""
    mapping = mapping_of(dataset, [feature_of(column) for column in dataset.having(Role.feature)])
    mapping = replace(mapping, curves=curves_of(dataset))
    problem = _unlabelled(dataset, mapping, matched(dataset, mapping.inputs)[0])
    for column in dataset.having(Role.target):
        return replace(problem, target=Feature(column.name, column.unit, column.logarithm), targets=column.values)
    for column in dataset.having(Role.label):
        codes, levels = column.coded()
        check_class_count(len(levels), f"{dataset.name}: {column.name}")
        counts = np.bincount((codes if dataset.excluded is None else codes[~dataset.excluded]) + 1)[1:]
        return labelled(problem, column, tuple(levels[k] for k in np.flatnonzero(counts).tolist()))
    return problem


def rows_for(rule: BaseRule, dataset: Dataset) -> Problem:
    """The rows as a finished rule takes them, in its units. Features that it does not read may be absent."""
    remarks: list[str] = []
    used = taking(rule, dataset, remarks).mapping
    matrix, notes = matched(dataset, used.inputs)
    problem = _unlabelled(dataset, used, matrix)
    return replace(problem, notes=(*notes, *remarks, *problem.notes))


def taking(rule: R, dataset: Dataset, notes: list[str]) -> R:
    """The rule on the inputs that it needs, and on those of its optional ones that the data set has."""
    rule = rule.narrowed()
    return rule.with_optional(available(dataset, rule.inputs, rule.optional_inputs, notes))


def with_target(problem: Problem, target: Feature) -> Problem:
    """The problem with a finished rule's target, if the data set has that column."""
    if loose_name(target.name) not in map(loose_name, problem.dataset.names):
        return problem
    targets, notes = matched(problem.dataset, [Input(target.name, target.unit)])
    return replace(problem, target=target, targets=targets[:, 0], notes=(*problem.notes, *notes))


def with_classes(problem: Problem, classes: tuple[str, ...], label_name: str) -> Problem:
    """The problem with a finished rule's classes. Its label is the named or usual column, if that has any of them."""
    named = [column for column in problem.dataset.columns if column.name == label_name]
    for column in (*named, *problem.dataset.having(Role.label)):
        if (_class_indices(column.coded()[1], classes) >= 0).any():
            return labelled(problem, column, classes)
    return replace(problem, classes=classes)


def _unlabelled(dataset: Dataset, mapping: FeatureMap, matrix: Floats) -> Problem:
    features, source = mapping.features, mapping.table(matrix)
    # Rows without a group form one of their own.
    groups = next((column.coded()[0] + 1 for column in dataset.having(Role.group)), None)
    names = tuple(feature.name for feature in features)
    y = np.zeros(dataset.rows, np.int16)
    sample = Sample(
        source, y, UNLABELLED, names, groups, dataset.ordered, described=features, parts=part_codes(dataset)
    )
    sample = replace(sample, curves=mapping.curves)
    excluded = np.zeros(dataset.rows, bool) if dataset.excluded is None else dataset.excluded
    untested = untested_rows(dataset) & ~excluded
    notes = (untested_note(count),) if (count := int(untested.sum())) else ()
    if count or dataset.excluded is not None:
        sample = sample.take(np.flatnonzero(~(excluded | untested)))
    return Problem(dataset, mapping, matrix, sample, notes=notes)


def untested_rows(dataset: Dataset) -> Bools:
    """The runs for which a tester logged a verdict but no readings, as many do for all but every nth part."""
    untested = np.full(dataset.rows, sum(column.limits is not None for column in dataset.columns) > 1)
    for column in dataset.columns:
        if column.name == VOID_RESULTS and column.numeric:
            untested &= ~(column.values > 0)
        elif column.numeric and (column.limits or column.role == Role.feature) and untested.any():
            untested &= column.gaps()
    return untested


def untested_note(rows: int) -> str:
    return omission(f"Left out {counted(rows, 'row')} with no reading of any test. A rule cannot pass them.")


def unlabelled_note(rows: int, label: Column) -> str:
    return omission(f"Left out {counted(rows, 'row')} with no {label.name}.")


def labelled(problem: Problem, label: Column, classes: tuple[str, ...]) -> Problem:
    """The problem with this label and these classes. Rows of any other class, or of none, no longer count."""
    codes, levels = label.coded()
    sample, notes = problem.sample, list(problem.notes)
    codes = codes if sample.rows is None else codes[sample.rows]
    y = np.append(_class_indices(levels, classes), np.int16(-1))[codes]
    sample = replace(sample, y=y, classes=classes)
    if (lost := y < 0).any():
        if blank := int((codes < 0).sum()):
            notes.append(unlabelled_note(blank, label))
        if foreign := [levels[code] for code in np.unique(codes[lost]).tolist() if code >= 0]:
            rows = counted(int(lost.sum()) - blank, "row")
            notes.append(f"The rule does not know {listed(foreign)}, so the figures leave out {rows}.")
        sample = sample.take(np.flatnonzero(~lost))
    return replace(problem, sample=sample, label=label, classes=classes, notes=tuple(notes))


def _class_indices(levels: tuple[str, ...], classes: tuple[str, ...]) -> Ints:
    return np.array(indices_among(levels, classes), np.int16)
