"""How the rule's own file was read, so that a new one is read alike. Generated code takes finished inputs instead."""

import msgspec

from workbench.export.rulefile.parts import Part

Option = bool | int | float | str | tuple[str, ...]


class Correction(Part, frozen=True):
    """What is known of an input, and a new file may not show."""

    name: str
    read_unit: str | None = None  # a column that is read with this unit is really in the input's
    missing_codes: tuple[str, ...] = ()
    only_these: bool = False  # no other code means missing


class Reading(Part, frozen=True):
    # Reading options and table steps, by their names in Python.
    options: dict[str, Option] = msgspec.field(default_factory=dict)
    corrections: tuple[Correction, ...] = ()
