"""Orange's header: a line of names, a line of types, and a line that marks the class and what is no feature."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from workbench.data.dataset import Column, Role
from workbench.data.delimited.survey import Survey
from workbench.data.vocabulary import Hint, hint

HEADER_LINES = 3
_NUMERIC = ("c", "continuous")
_NAMING = ("s", "string", "text", "t", "time")
_TYPES = (*_NUMERIC, *_NAMING, "d", "discrete", "")
_FLAG = re.compile(r"class|meta|ignore|weight|[cmiw]|\S+=\S*")


@dataclass(frozen=True)
class Declared:
    """One column's type, which may be a list of its values, and its flags."""

    type: str
    flags: frozenset[str]


def declarations(found: Survey) -> tuple[Declared, ...]:
    """The declaration of each column, or none if the file has no Orange header."""
    cells = {line.number: found.splitter.split(line.text) for line in found.lines[:HEADER_LINES]}
    names, types, flags = ([cell.strip() for cell in cells.get(number, ())] for number in (1, 2, 3))
    words = [re.split(r"(?<!\\) +", cell) if cell else [] for cell in flags]
    if len(names) < max(len(types), 2) or not all(_FLAG.fullmatch(word) for own in words for word in own):
        return ()
    # A line of s and t alone is seconds and tonnes.
    if not any(cell in (*_NUMERIC, "d", "discrete") for cell in types):
        return ()
    if not all(cell in _TYPES or " " in cell for cell in types):
        return ()
    return tuple(Declared(type_ or "", frozenset(own or ())) for _, type_, own in zip_longest(names, types, words))


def with_declared_roles(columns: Sequence[Column], declared: Sequence[Declared]) -> list[Column]:
    """The columns in the roles that the header declares. Of several class columns, the first is the label."""
    result, has_outcome = [], False
    for column, own in zip(columns, [*declared, *[Declared("", frozenset())] * len(columns)], strict=False):
        role = _role(column, own)
        if role in (Role.label, Role.target):
            role, has_outcome = Role.ignored if has_outcome else role, True
        result.append(column.used_as(role))
    return result


def _role(column: Column, declared: Declared) -> Role:
    if declared.flags & {"ignore", "i", "weight", "w"}:
        return Role.ignored
    if declared.flags & {"class", "c"}:
        return Role.target if declared.type in _NUMERIC and column.numeric else Role.label
    if declared.type in _NAMING:
        return Role.identifier
    if declared.flags & {"meta", "m"}:
        return Role.identifier if hint(column.name, column.unit) == Hint.SERIAL else Role.ignored
    return Role.feature if column.numeric else Role.ignored
