"""Telling text that says what kind of part a row is, such as a variant or a supplier, from all other text."""

from __future__ import annotations

import numpy as np

from algorithms.base.names import class_key
from workbench.data.classes import VERDICTS
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.delimited.cells import NUMBER, kind
from workbench.data.roles.looks import FEW_NUMBERS, FEW_WORDS, Look
from workbench.data.verdicts import ANSWERS
from workbench.data.vocabulary import Hint, names_category, names_variant

_ROWS_PER_CATEGORY = 8
# A value that came once foretells new ones, and a row with a new one gets no decision.
_MOST_SINGLES = 0.01
_LONGEST_NAME = 40


def labelling_kinds(dataset: Dataset) -> list[Column]:
    """The label, if it was proposed for want of a verdict and may only name a kind of part, such as a supplier."""
    if dataset.label_chosen or dataset.roles_saved or dataset.rates_unknown:
        return []
    last, kinds = len(dataset.columns) - 1, []
    for place, column in enumerate(dataset.columns):
        if column.role == Role.label and not column.numeric:
            look = Look(column, place)
            signs_of_class = (look.hint != Hint.NONE) + (place == last)
            if signs_of_class <= names_variant(column.name) and is_category(look):
                kinds.append(column)
    return kinds


def is_category(look: Look) -> bool:
    """Whether a text column has a few values that future rows will share, and that are known before the test."""
    column = look.column
    if not 2 <= look.distinct <= min(FEW_WORDS, look.present / _ROWS_PER_CATEGORY) or look.dated:
        return False
    if not names_category(column.name) or 2 * look.present < len(column.values):
        return False
    codes, levels = column.coded()
    counts = np.bincount(codes + 1)[1:]
    if np.count_nonzero(counts == 1) > _MOST_SINGLES * look.present or np.mean(list(map(len, levels))) > _LONGEST_NAME:
        return False
    if any(class_key(level) in VERDICTS - ANSWERS for level in levels):
        return False
    if names_variant(column.name):
        return True
    if len(levels) > FEW_NUMBERS and all(any(map(str.isdigit, level)) for level in levels):
        return False  # many numbered things, of which there will be more
    numbers = counts[[kind(level) == NUMBER for level in levels]].sum()  # too damaged to be read as such
    # Values that follow one another and never come back are lots or days by another name.
    return bool(2 * numbers < look.present and np.count_nonzero(np.diff(codes[codes >= 0])) >= len(levels))
