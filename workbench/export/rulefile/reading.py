"""How the rule's own file was read, so that a new one is read alike. Of the exports, only a workbook heeds it."""

import math
from collections.abc import Container

import msgspec

from workbench.export.rulefile.parts import Part

Option = bool | int | float | str | tuple[str, ...]


class Correction(Part, frozen=True):
    """What is known of an input, and a new file may not show.

    A column that is read with `read_unit` is really in the input's unit. `missing_codes` stand for no reading, and with
    `only_these` no other code does.
    """

    name: str
    read_unit: str | None = None
    missing_codes: tuple[str, ...] = ()
    only_these: bool = False


class Reading(Part, frozen=True):
    """How Quadric reads new files. `options` has the reading options and table steps, by their names in Python."""

    options: dict[str, Option] = msgspec.field(default_factory=dict)
    corrections: tuple[Correction, ...] = ()

    def missing_numbers(self, names: Container[str]) -> dict[str, list[float]]:
        """The numbers that stand for no reading, for those of these inputs that have any."""
        found = {each.name: list(map(_number, each.missing_codes)) for each in self.corrections if each.name in names}
        return {name: finite for name, codes in found.items() if (finite := list(filter(math.isfinite, codes)))}


def _number(code: str) -> float:
    try:
        return float(code)
    except ValueError:
        return math.nan
