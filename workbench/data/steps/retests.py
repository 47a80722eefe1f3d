"""Parts that were tested more than once: their yields, and keeping only the first or the last run of each."""

from __future__ import annotations

import numpy as np

from algorithms.base.arrays import Ints
from algorithms.base.errors import InputError
from algorithms.base.phrases import counted, percent
from workbench.data.dataset import Dataset, Role
from workbench.data.options import ReadOptions
from workbench.data.parts import part_codes
from workbench.data.steps.common import after_step
from workbench.data.verdicts import ANSWERS, passed_rows


def with_retests(dataset: Dataset, options: ReadOptions) -> Dataset:
    """The data set with the runs that are to be kept. Earlier in the file counts as earlier in time."""
    keep = options.retests or "all"
    if keep not in ("all", "first", "last"):
        raise InputError(f"Retests must be all, first or last, not “{keep}”.")
    if (parts := part_codes(dataset)) is None:
        return dataset
    first, last = first_and_last(parts)
    told = f"{dataset.rows:,} runs of {counted(len(first), 'part')}."
    if shares := yields(dataset, first, last):
        told += f" First-pass yield {percent(shares[0])}, final yield {percent(shares[1])}."
    if keep != "all":
        dataset = dataset.take(np.sort(first if keep == "first" else last))
        told += f" Kept only the {keep} run of each part."
    return after_step(dataset, dataset.columns, told, retests=options.retests)


def first_and_last(parts: Ints) -> tuple[Ints, Ints]:
    """The first and the last row of each part."""
    rows, count = np.arange(len(parts)), int(parts.max()) + 1
    first, last = np.full(count, len(parts)), np.zeros(count, np.int64)
    np.minimum.at(first, parts, rows)
    np.maximum.at(last, parts, rows)
    return first, last


def yields(dataset: Dataset, first: Ints, last: Ints) -> tuple[float, float] | None:
    """The share of the parts that passed their first run, and their last. None unless a class means passed."""
    for label in dataset.having(Role.label):
        passed = passed_rows(label)
        if passed.any() and not ANSWERS & {level.casefold() for level in label.coded()[1]}:
            return float(passed[first].mean()), float(passed[last].mean())
    return None
