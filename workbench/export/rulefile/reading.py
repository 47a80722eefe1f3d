"""How the rule's own file was read, so that a new one is read alike. Exported code heeds its missing codes."""

import math
from collections.abc import Mapping, Sequence
from typing import Self

import msgspec

from algorithms.rules.base import OVERLOAD, BaseRule
from workbench.export.codegen.builder import Builder, Value
from workbench.export.rulefile.parts import Part

Option = bool | int | float | str | tuple[str, ...]


class Correction(Part, frozen=True):
    """What is known of an input or of the target, and a new file may not show.

    A column that is read with `read_unit` is really in the input's unit. `missing_codes` stand for no reading, and with
    `only_these` no other code does.
    """

    name: str
    read_unit: str | None = None
    missing_codes: tuple[str, ...] = ()
    only_these: bool = False

    @property
    def unit_only(self) -> "Correction":
        return Correction(self.name, self.read_unit)


class Reading(Part, frozen=True):
    """How Quadric reads new files. `options` has the reading options and table steps, by their names in Python."""

    options: dict[str, Option] = msgspec.field(default_factory=dict)
    corrections: tuple[Correction, ...] = ()

    @classmethod
    def of_codes(cls, codes: Mapping[str, Sequence[float]]) -> Self:
        return cls(corrections=tuple(Correction(name, None, tuple(map(str, own))) for name, own in codes.items()))

    def codes_of(self, rule: BaseRule) -> dict[str, list[float]]:
        """The numbers that stand for no reading, for those of the rule's numeric inputs that have any."""
        names = {each.name for each in (*rule.inputs, *rule.optional_inputs) if not each.categories}
        found = {each.name: list(map(_number, each.missing_codes)) for each in self.corrections if each.name in names}
        return {name: finite for name, codes in found.items() if (finite := list(filter(math.isfinite, codes)))}


def lower_codes(code: Builder, codes: Sequence[Sequence[float]], values: Value) -> Value:
    """A copy of the inputs with a gap for each missing code. `codes` has those of each input."""
    if not any(codes):
        return values
    code.add("A number that stood for no reading in the rule's own file is a gap.")
    cleaned = code.array("cleaned", values.size)
    with code.loop("j", values.size) as j:
        cleaned[j] = values[j]
    for number in dict.fromkeys(number for own in codes for number in own):
        places = code.table("coded_inputs", [j for j, own in enumerate(codes) if number in own])
        with code.loop("i", places.size) as i, code.when(cleaned[places[i]].equals(number)):
            cleaned[places[i]] = math.nan
    return cleaned


def lower_overloads(code: Builder, values: Value) -> Value:
    """A copy of the inputs with an infinity for each overload code."""
    code.add("An instrument answers 9.9E+37 when a reading is over range.")
    ranged = code.array("ranged", values.size)
    with code.loop("j", values.size) as j:
        ranged[j] = values[j]
        for sign in (1, -1):
            with code.when(values[j].equals(sign * OVERLOAD)):
                ranged[j] = sign * math.inf
    return ranged


def _number(code: str) -> float:
    try:
        return float(code)
    except ValueError:
        return math.nan
