"""How the rule's own file was read, so that a new one is read alike. Generated code takes finished inputs instead."""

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
