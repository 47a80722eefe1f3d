"""A method's options, declared once. Forms, the command line and the manual are made from the declaration."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import msgspec
import msgspec.inspect as types

from algorithms.base.errors import InputError

S = TypeVar("S", bound=msgspec.Struct)
Kind = Literal["switch", "integer", "number", "choice", "text", "feature", "numbers", "texts"]

_SIMPLE_KINDS: dict[type, Kind] = {
    types.BoolType: "switch",
    types.IntType: "integer",
    types.FloatType: "number",
    types.LiteralType: "choice",
    types.StrType: "text",
}


class Options(msgspec.Struct, frozen=True, kw_only=True):
    """The base class of a method's options.

    Each field is `Annotated[type, msgspec.Meta(title=..., description=..., bounds)]` with a default.

    `None` stands for "choose it from the data". `Meta.extra` may hold `"feature": True` for the name of
    a feature, and `"when": {other option: [values]}` for one that only matters with those values.
    """

    @property
    def by_hand(self) -> bool:
        """Whether the user has set the limits. Whoever did saw every row, so no fold could be unseen."""
        return False

    def needs(self, features: tuple[str, ...]) -> list[int]:
        """The features that the fit will read. Gaps in the others cost no rows."""
        return list(range(len(features)))

    @property
    def selects_features(self) -> bool:
        """Whether the method chooses what to read. The others read a curve's samples, unless told that it is one."""
        return False

    def for_measures(self) -> Options:
        """The options to fit with where the features were chosen from a curve's thousands of measures."""
        return self

    def may_weigh_many(self) -> bool:
        """Whether a weighted sum of hundreds of measures of a curve may take the method's place, if it does better."""
        return False


@dataclass(frozen=True)
class Option:
    """One field of an `Options` struct, described for a form or for the command line."""

    name: str
    title: str
    help: str
    kind: Kind
    default: object
    automatic: bool  # may be None
    choices: tuple[str, ...]
    when: Mapping[str, list[object]]
    examples: tuple[str, ...]

    def matters(self, values: msgspec.Struct) -> bool:
        """Whether this option has any effect, given the values of the others."""
        return all(getattr(values, other) in wanted for other, wanted in self.when.items())


@functools.cache
def describe(struct: type[msgspec.Struct]) -> tuple[Option, ...]:
    info = types.type_info(struct)
    assert isinstance(info, types.StructType)
    return tuple(_describe(field) for field in info.fields)


def _describe(field: types.Field) -> Option:
    kind, automatic = field.type, False
    about: dict[str, Any] = {}
    while isinstance(kind, types.Metadata | types.UnionType):
        if isinstance(kind, types.Metadata):
            about |= (kind.extra_json_schema or {}) | (kind.extra or {})
            kind = kind.type
        else:
            automatic = kind.includes_none
            kind = next(member for member in kind.types if not isinstance(member, types.NoneType))
    if isinstance(kind, types.CollectionType):
        name: Kind = "texts" if isinstance(kind.item_type, types.StrType) else "numbers"
    else:
        name = "feature" if about.get("feature") else _SIMPLE_KINDS[type(kind)]
    choices = tuple(map(str, kind.values)) if isinstance(kind, types.LiteralType) else ()
    return Option(
        field.name, about["title"], about["description"], name, field.default, automatic, choices,
        about.get("when", {}), tuple(about.get("examples", ())),
    )  # fmt: skip


def parse(struct: type[S], given: Mapping[str, object], owner: str) -> S:
    """Check options that come from Python, from a form or, as text, from the command line."""
    known = {option.name: option for option in describe(struct)}
    values = {}
    for spelled, value in given.items():
        option = known.get(spelled.replace("-", "_"))
        if option is None:
            offer = f"Its options are {', '.join(known)}." if known else "It takes none."
            raise InputError(f"{owner} has no option '{spelled}'. {offer}")
        values[option.name] = _checked(struct, option, value, owner)
    return struct(**values)


def _checked(struct: type[msgspec.Struct], option: Option, given: object, owner: str) -> object:
    value: Any = given.tolist() if hasattr(given, "tolist") else given
    if isinstance(value, str):
        if option.automatic and value in ("", "auto") and value not in option.choices:
            return None
        if option.kind in ("numbers", "texts"):
            value = [part.strip() for part in value.split(",") if part.strip()]
    if option.kind == "texts" and isinstance(value, list | tuple):
        value = [str(item) for item in value]
    elif option.kind == "feature" and isinstance(value, int):
        value = str(value)
    try:
        value = getattr(msgspec.convert({option.name: value}, struct, strict=False), option.name)
    except msgspec.ValidationError as error:
        cause = str(error).split(" - at ")[0].replace("`", "").replace(" | null", "").lower()
        cause = f"choose from {', '.join(option.choices)}" if option.choices else cause
        raise InputError(f"{owner}: {option.name} cannot be '{given}' ({cause}).") from None
    numbers = value if isinstance(value, tuple) else (value,)
    if any(isinstance(number, float) and not math.isfinite(number) for number in numbers):
        raise InputError(f"{owner}: {option.name} must be finite, not '{given}'.")
    return value
