"""A label from several columns of 0 and 1, one for each class."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from os.path import commonprefix

import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.phrases import listed
from workbench.data.columns import coded_column, unique_names
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.limits import MAX_CLASSES
from workbench.data.options import ReadOptions
from workbench.data.parts import joint_codes
from workbench.data.steps.common import after_step, numbered
from workbench.data.verdicts import is_verdict_column
from workbench.data.vocabulary import Hint, hint

_CLASS_PREFIX = re.compile(r"(?:class|label|fault|defect|failure|category|target|result|y)[\W_]", re.IGNORECASE)
_LEAST_ROWS = 10


def with_one_hot_label(dataset: Dataset, options: ReadOptions) -> Dataset:
    """The data set with a label made from 0/1 columns. A row with no 1 is `none`, and one with two is `A + B`."""
    flags = _proposed(dataset) if options.one_hot is None else list(map(dataset.column, options.one_hot))
    if not flags:
        return dataset
    for flag in flags:
        if not _is_flag(flag):
            raise InputError(f"Column “{flag.name}” of {dataset.name} holds more than 0 and 1, so it marks no class.")
    names = [flag.name for flag in flags]
    shared = re.sub(r"[^\W_]+$", "", commonprefix(names)) if len(names) > 1 else ""  # noqa: RUF071
    codes, firsts = numbered(joint_codes(*((flag.values == 1).astype(np.int64) for flag in flags)))
    if len(firsts) > MAX_CLASSES:
        raise InputError(f"{listed(names)} make {len(firsts):,} combinations, and a label may have {MAX_CLASSES}.")
    classes = [[flag.name.removeprefix(shared) for flag in flags if flag.values[row] == 1] for row in firsts]
    unmarked = np.array([not marked for marked in classes])[codes]
    codes[unmarked & np.any([flag.gaps() for flag in flags], axis=0)] = -1
    name = unique_names([*dataset.names, "class"])[-1]
    label = coded_column(name, codes, (" + ".join(marked) or "none" for marked in classes), Role.label)
    others = (column.used_as(Role.ignored) if column.role == Role.label else column for column in dataset.columns)
    told = f"Made the label “{name}” from the 0/1 columns {listed(names, 8)}."
    return after_step(dataset, (*others, label), told, one_hot=tuple(names))


def without_flags(dataset: Dataset) -> Dataset:
    """The data set with the columns that its label was made from set aside, since they give it away."""
    if not (flags := dataset.read_as.one_hot):
        return dataset
    columns = tuple(column.used_as(Role.ignored) if column.name in flags else column for column in dataset.columns)
    return replace(dataset, columns=columns, giveaways=tuple(dict.fromkeys((*flags, *dataset.giveaways))))


def _proposed(dataset: Dataset) -> list[Column]:
    """Columns named like class_A, or the last three or more if every row has a 1 in just one of them."""
    if dataset.roles_saved or dataset.read_as.pivot or dataset.rows < _LEAST_ROWS:
        return []
    flags = [column for column in dataset.columns if _CLASS_PREFIX.match(column.name) and _is_flag(column)]
    if len(flags) < 2 or not np.all(sum(flag.values for flag in flags) <= 1):
        flags = _partition(list(takewhile(_is_flag, dataset.columns[: -MAX_CLASSES - 1 : -1])))[::-1]
    others = [column for column in dataset.columns if column not in flags] if flags else []
    return flags if any(column.numeric for column in others) and not any(map(_is_label, others)) else []


def _partition(flags: Sequence[Column]) -> list[Column]:
    """The first of these that together mark each row once."""
    marks = 0.0
    for count, flag in enumerate(flags, 1):
        marks = marks + flag.values
        if np.min(marks) >= 1:
            return list(flags[:count]) if count > 2 and np.max(marks) == 1 else []
    return []


def _is_flag(column: Column) -> bool:
    def binary(values: Sequence[float] | np.ndarray) -> bool:
        return bool((np.isin(values, (0, 1)) | np.isnan(values)).all())

    return column.numeric and binary(column.values[:20]) and binary(column.values)


def _is_label(column: Column) -> bool:
    named = hint(column.name, column.unit) in (Hint.LABEL, Hint.MAYBE_LABEL) and column.summary.distinct <= MAX_CLASSES
    return named or column.role in (Role.label, Role.target) or is_verdict_column(column)
