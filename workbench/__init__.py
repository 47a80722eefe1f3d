"""The Quadric workbench. Importing it loads nothing, so that the window and the command line start quickly."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from os import PathLike

    from numpy.typing import ArrayLike

    from algorithms.regression.rule import Regression
    from algorithms.rules.rule import Rule

__all__ = ["load_rule", "save_rule"]


def load_rule(path: str | PathLike[str]) -> Any:
    """The `Rule` or `Regression` in a rule file. It takes a column for each of its `features`, in that order."""
    from workbench.export.rulefile import read_rule

    return read_rule(Path(path)).rule_with_codes


def save_rule(rule: Rule | Regression, path: str | PathLike[str], rows: ArrayLike | None = None) -> None:
    """Write a rule file, which keeps only the features that the rule uses. Check rows come from `rows`, if given."""
    from workbench.export.rulefile import stored, write_rule

    write_rule(stored(rule, rows=rows), Path(path))
