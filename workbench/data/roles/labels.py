"""Choosing the column that holds the classes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from algorithms.base.names import class_key
from workbench.data.classes import VERDICTS
from workbench.data.dataset import Column
from workbench.data.limits import MAX_CLASSES
from workbench.data.roles.looks import FEW_NUMBERS, FEW_WORDS, Look
from workbench.data.verdicts import is_flag, is_verdict_column
from workbench.data.vocabulary import (
    Hint,
    finality,
    names_source,
    squeezed,
    subject,
)
from workbench.units import is_unit


def proposed_label(looks: Sequence[Look], table: Sequence[Look], has_features: bool = False) -> Look | None:
    """The likeliest label among `looks`, which are those columns of the table that have no role yet."""
    ranks = {look: (score, _rank(look), look.place) for look in looks if (score := _label_score(look, len(table)))}
    # Torque result judges one test, so even a mere Status or Passed comes before it.
    if any(map(_judges_part, ranks)):
        tests = {squeezed(look.column.name) for look in table if look.column.numeric}
        ranks = {look: rank for look, rank in ranks.items() if subject(look.column.name) not in tests}
    best = max(ranks, key=ranks.__getitem__, default=None)
    return best if has_features or any(look.column.numeric and look is not best for look in looks) else None


def _judges_part(look: Look) -> bool:
    return finality(look.column.name) > 0 and (is_flag(look.column) or is_verdict_column(look.column))


def _rank(look: Look) -> int:
    verdict = look.hint == Hint.LABEL or (not look.column.numeric and _has_verdicts(look.column))
    return finality(look.column.name) if verdict else 0


def _label_score(look: Look, width: int) -> int:
    """0 if it cannot be the label. Among equals, the last column wins."""
    column, last = look.column, look.place == width - 1
    if look.hint not in (Hint.LABEL, Hint.MAYBE_LABEL, Hint.NONE) or is_unit(column.unit):
        return 0
    if names_source(column.name) and look.distinct > 6:
        return 0
    if column.numeric and look.hint == Hint.NONE and 0 < look.place < width - 1:
        return 0
    verdicts = not column.numeric and look.distinct <= 6 and _has_verdicts(column)
    if look.hint == Hint.LABEL and look.whole and 1 <= look.distinct <= MAX_CLASSES and not look.dated:
        if look.distinct == 1:
            return 5 if verdicts or last else 1
        if not column.numeric or look.has_classes(MAX_CLASSES) or look.distinct == 2:
            return 8 + verdicts
    if 2 * look.present < len(column.values) or not look.has_classes(FEW_NUMBERS if column.numeric else FEW_WORDS):
        return 5 if verdicts and last and not look.gaps else 0
    if verdicts or look.hint == Hint.MAYBE_LABEL:
        return 5 + verdicts + (look.hint == Hint.MAYBE_LABEL)
    if not column.numeric:
        return 0 if all(map(is_unit, column.coded()[1])) and not last and _lower_case(column) else 3 + last
    # Without names, a first column in sorted blocks is the class, as in many published sets.
    return 2 if last else int(column.name == "column 1" and bool((np.diff(look.sample) >= 0).all()))


def _lower_case(column: Column) -> bool:
    return any(not level.isupper() for level in column.coded()[1])


def _has_verdicts(column: Column) -> bool:
    keys = set(map(class_key, column.coded()[1]))
    return keys == {"p", "f"} or not keys.isdisjoint(VERDICTS - {"true", "false", "yes", "no"})
