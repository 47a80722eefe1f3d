"""What the structs of the rule file share. Files outlive releases, so a field never changes its name or meaning."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

import msgspec
import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.phrases import counted

Label = str | int | float | bool
Positive = Annotated[float, msgspec.Meta(gt=0)]
Cell = float | Literal["under", "over"] | None  # a reading; null is a gap
Count = Annotated[int, msgspec.Meta(ge=0)]
NotEmpty = msgspec.Meta(min_length=1)


class Part(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """A misspelt field is refused: to pass over it would quietly change the rule."""

    def less(self, offsets: Floats) -> Self:
        """The same part, for features that are each less an offset. One with other positions overrides this."""

        def moved(name: str, value: Any) -> Any:
            if name in ("centre", "centres", "lows", "highs"):
                return (value - offsets).tolist()
            if isinstance(value, list) and value and isinstance(value[0], Part | list):
                return [moved(name, entry) for entry in value]
            return value.less(offsets) if isinstance(value, Part) else value

        return type(self)(**{name: moved(name, value) for name, value in msgspec.structs.asdict(self).items()})


@dataclass(frozen=True)
class Place:
    """A place in the file, such as `at / "model" / 0`. It checks what types cannot, and complains as msgspec does."""

    sizes: dict[str, int]  # how many there are of each "feature", "class" and so on
    labels: tuple[Label, ...] = ()
    path: str = "$"
    depth: int = 0  # how many models lie around it

    def __truediv__(self, key: str | int) -> Place:
        return replace(self, path=self.path + (f"[{key}]" if isinstance(key, int) else f".{key}"))

    def sized(self, **sizes: int) -> Place:
        return replace(self, sizes=self.sizes | sizes)

    def require(self, holds: object, complaint: str) -> None:
        if not holds:
            raise msgspec.ValidationError(f"{complaint} - at `{self.path}`")

    def each(self, part: Part, field: str, noun: str) -> list[tuple[Any, Place]]:
        """The entries of a field that has one for each `noun`, with their places."""
        (at := self / field)._check_shape(entries := getattr(part, field), (noun,))
        return [(entry, at / i) for i, entry in enumerate(entries)]

    def array(self, part: Part, field: str, *nouns: str) -> Floats:
        """A field that has an axis for each noun."""
        (self / field)._check_shape(values := getattr(part, field), nouns)
        return np.array(values, float)

    def index(self, label: Label | None) -> int | None:
        self.require(label is None or label in self.labels, f"{label!r} is not one of the classes")
        return None if label is None else self.labels.index(label)

    def check_shares(self, shares: Sequence[float]) -> None:
        self.require(abs(sum(shares) - 1) <= 1e-6, f"Expected shares that add up to 1, got {sum(shares):g}")

    def check_distinct(self, names: Iterable[Label]) -> None:
        for name, count in Counter(names).items():
            self.require(count == 1, f"{name!r} is named twice")

    def _check_shape(self, entries: Sequence[Any], nouns: tuple[str, ...]) -> None:
        if len(entries) != (wanted := self.sizes[nouns[0]]):
            expected = counted(wanted, "entry", "entries")
            self.require(False, f"Expected {expected}, one for each {nouns[0]}, got {len(entries)}")
        for i, row in enumerate(entries if nouns[1:] else ()):
            (self / i)._check_shape(row, nouns[1:])


def with_gaps(values: Floats) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def cells_of(readings: Floats) -> list[Cell]:
    beyond: dict[float, Cell] = {-math.inf: "under", math.inf: "over"}
    return [value if math.isfinite(value) else beyond.get(value) for value in readings.tolist()]


def readings_of(cells: Iterable[Cell]) -> list[float]:
    special: dict[Cell, float] = {"under": -math.inf, "over": math.inf, None: math.nan}
    return [cell if isinstance(cell, float) else special[cell] for cell in cells]
