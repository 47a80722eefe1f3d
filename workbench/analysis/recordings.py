"""New waveforms as a finished rule needs them: at its sample rate, and with its names for their classes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from algorithms.base.errors import InputError
from algorithms.rules.base import BaseRule
from algorithms.rules.rule import Rule
from algorithms.sampling.labels import is_good
from workbench.analysis.origin import Origin
from workbench.data.columns import coded_column, unique_names
from workbench.data.curves import hertz
from workbench.data.dataset import Dataset, Role, Source
from workbench.data.steps.windows import SAME_RATE, could_be_cut, file_column
from workbench.privacy import folder_name, full_path

if TYPE_CHECKING:
    from workbench.export.rulefile import StoredRule


def as_learnt(stored: StoredRule, dataset: Dataset) -> Dataset:
    """The data set with its recordings named after the rule's classes. Another sample rate is refused."""
    check_rate(stored.rule, dataset)
    return named_after(dataset, stored.rule.class_names) if isinstance(stored.rule, Rule) else dataset


def named_after(dataset: Dataset, known: Sequence[str]) -> Dataset:
    """The data set with a label from its recordings' names, if they are all named after these classes."""
    files, labels = file_column(dataset), dataset.having(Role.label)
    if not files or len(files.levels or ()) != len(dataset.sources):
        return dataset
    classes = [_class_of(source, known) for source in dataset.sources]
    if not all(classes) or any(set(label.coded()[1]) <= set(known) for label in labels):
        return dataset
    others = [column for column in dataset.columns if column not in labels]
    name = unique_names([*(column.name for column in others), "class"])[-1]
    return replace(dataset, columns=(*others, coded_column(name, files.values, classes, Role.label)))


def is_uncut_recording(origin: Origin, raw: Dataset) -> bool:
    """Whether it is a lone recording, read as a row for each sample. A screen needs it cut into windows."""
    is_lone = len(origin.paths) == len(raw.sources) == 1
    return is_lone and origin.options.recordings is None and could_be_cut([raw], origin.options)


def is_diagnosis(dataset: Dataset) -> bool:
    """Whether these are recordings of several conditions, none of them the good one, so that equal shares will do."""
    classes = [name for label in dataset.having(Role.label) for name in label.coded()[1]]
    return bool(file_column(dataset)) and len(classes) > 2 and not any(map(is_good, classes))


def check_rate(rule: BaseRule, dataset: Dataset) -> None:
    for curve in rule.curves:
        if curve.rate and dataset.rate and abs(dataset.rate / curve.rate - 1) > SAME_RATE:
            raise InputError(
                f"{dataset.name} is sampled at {hertz(dataset.rate)}, and the rule at {hertz(curve.rate)}."
            )


def _class_of(source: Source, classes: Sequence[str]) -> str:
    """The longest class that stands as a word in the file's name or, failing that, is the name of its folder."""
    words = [name for name in classes if re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", source.name, re.I)]
    folders = [name for name in classes if source.path and name == folder_name(full_path(source.path))]
    return max(words or folders, key=len, default="")
