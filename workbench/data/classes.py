"""Classes that are spelled in more than one way."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from algorithms.base.names import class_key
from algorithms.base.phrases import listed
from workbench.data.columns import coded_column
from workbench.data.dataset import Column, Role

VERDICTS = frozenset(
    {"pass", "fail", "passed", "failed", "ok", "nok", "ng", "good", "bad", "yes", "no", "true", "false", "go", "nogo"}
    | {"io", "nio", "i.o", "n.i.o", "gut", "schlecht", "accept", "reject", "годен", "брак"}
)
# A spelling with less than this share of its class is a slip.
_RARE = 0.1


def has_classes(column: Column) -> bool:
    """Whether its values are told apart by their spelling: it is the label, or a feature that holds text."""
    return column.role == Role.label or (column.role == Role.feature and not column.numeric)


def mergeable_classes(column: Column) -> list[tuple[str, ...]]:
    """Sets of classes that are spelled nearly alike, the commonest spelling first."""
    return [tuple(spellings) for spellings in _alike(column).values() if len(spellings) > 1]


def classes_spelled_alike(column: Column) -> list[str]:
    """The classes in `mergeable_classes`, without a pass over the rows."""
    levels = column.coded()[1]
    keys = Counter(map(class_key, levels))
    return [level for level in levels if keys[class_key(level)] > 1]


def renamed_classes(column: Column, names: Mapping[str, str]) -> Column:
    codes, levels = column.coded()
    renamed = coded_column(column.name, codes, (names.get(level, level) for level in levels), column.role)
    return replace(column, spelling=renamed) if column.numeric else renamed


def tidied(column: Column, notes: list[str], settled: dict[str, list[str]] | None = None) -> Column:
    """The label column with slips such as pass for PASS mended, and a note added for each. AA, Aa and aa stay apart.

    `settled` remembers the spellings that earlier chunks of the file have used.
    """
    if column.numeric and not column.spelling:
        return column
    names: dict[str, str] = {}
    for key, counts in _alike(column).items():
        used = [] if settled is None else settled.setdefault(key, [])
        usual = used[0] if used else next(iter(counts))
        # Only a real word is the same in any case: a code such as Aa is not.
        word = key in VERDICTS or (len(set(key)) > 2 and key.isalpha() and all(map(_plain_case, counts)))
        rare = _RARE * sum(counts.values())
        slips = [level for level, count in counts.items() if level not in (usual, *used) and (word or count < rare)]
        used += [level for level in counts if level not in slips and level not in used]
        if slips:
            names |= dict.fromkeys(slips, usual)
            notes.append(f"In {column.name}, {listed([f'“{slip}”' for slip in slips])} was read as “{usual}”.")
    return renamed_classes(column, names) if names else column


def _plain_case(level: str) -> bool:
    return level in (level.lower(), level.upper(), level.title(), level.capitalize())


def _alike(column: Column) -> dict[str, dict[str, int]]:
    """For each key, the count of each spelling, commonest first."""
    codes, levels = column.coded()
    counts = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
    alike: dict[str, dict[str, int]] = {}
    for code in sorted(range(len(levels)), key=lambda code: (-counts[code], levels[code] != levels[code].strip())):
        alike.setdefault(class_key(levels[code]), {})[levels[code]] = int(counts[code])
    return alike
