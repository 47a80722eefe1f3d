"""Finding and ordering a data set's columns."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from typing import Any

from workbench.data.dataset import Column, Role, natural_key

ORDERS = {"file": "File order", "name": "By name", "use": "By role", "gaps": "By gaps"}
_ROLES = (Role.label, Role.target, Role.group, Role.weights, Role.feature, Role.identifier, Role.ignored)


def is_found(column: Column, search: str) -> bool:
    """Whether its name and unit hold every word of `search`."""
    return all(word in column.heading.casefold() for word in search.casefold().split())


def listed_columns(columns: Iterable[Column], search: str, order: str, spare: Container[str]) -> list[Column]:
    """`spare` names the features that the rule does without, which by role follow those that it reads."""
    keys: dict[str, Callable[[Column], Any]] = {
        "name": lambda column: natural_key(column.name),
        "use": lambda column: (_ROLES.index(column.role), column.name in spare),
        "gaps": lambda column: -column.summary.missing,
    }
    found = [column for column in columns if is_found(column, search)]
    return sorted(found, key=keys[order]) if order in keys else found
