"""Which column a result belongs to, and which limits hold for it."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from workbench.data.formats.stdf.records import RecordFields, RecordType
from workbench.data.limits import check_columns

# Bits of OPT_FLAG, for the low and the high limit.
_USE_DEFAULT, _NO_LIMIT = (0x10, 0x20), (0x40, 0x80)
# Many testers write units in lower case. A bare f may be farads or Fahrenheit, and nobody measures millihertz.
_SYMBOLS = {"v": "V", "a": "A", "w": "W", "ohm": "Ω", "ohms": "Ω", "hz": "Hz"}
_SPELLINGS = {prefix + word: prefix + symbol for word, symbol in _SYMBOLS.items() for prefix in ("", *"pnumk")}
_SPELLINGS |= {"mhz": "MHz", "ghz": "GHz", "pf": "pF", "nf": "nF", "uf": "uF", "db": "dB", "dbm": "dBm"}


@dataclass(frozen=True)
class Description:
    """What a record says about its test. A limit is None where the default holds, and NaN where there is none."""

    kind: RecordType
    number: int
    text: str
    unit: str = ""
    low: float | None = None
    high: float | None = None
    pins: tuple[int, ...] = ()
    inclusive: tuple[bool, bool] = (False, False)  # whether a result on the low and on the high limit passes

    def filled_from(self, default: Description) -> Description:
        return replace(
            self,
            text=self.text or default.text,
            unit=self.unit or default.unit,
            low=default.low if self.low is None else self.low,
            high=default.high if self.high is None else self.high,
            pins=self.pins or default.pins,
        )


def described(kind: RecordType, number: int, pins: int, fields: RecordFields) -> Description:
    """`fields` are those from the first text on. `pins` is the count of them that an MPR gives."""
    if kind == RecordType.FTR:
        pattern, _, _, text = (fields.text() for _ in range(4))
        return Description(kind, number, text or pattern)
    text, _, flags = fields.text(), fields.text(), fields.number("B") or 0
    # The three exponents only say how to display the numbers, which are stored in the unit itself.
    fields.skip(3)
    low, high = (_limit(fields.number("f"), flags, side) for side in (0, 1))
    indexes = fields.skip(8).numbers("H", pins) if kind == RecordType.MPR else ()
    return Description(kind, number, text, _spelled(fields.text()), low, high, indexes)


def _spelled(unit: str) -> str:
    return _SPELLINGS.get(unit) or _SYMBOLS.get(unit.lower(), unit)


def _limit(value: float | None, flags: int, side: int) -> float | None:
    if flags & _NO_LIMIT[side]:
        return math.nan
    if flags & _USE_DEFAULT[side] or value is None:
        return None
    return value if math.isfinite(value) else math.nan


class Test(NamedTuple):
    """What makes a column."""

    number: int
    text: str
    unit: str
    functional: bool
    # For one of several results: the pin's index, or else its place among them, from 1.
    pin: int | None = None
    place: int = 0
    # Which time it is run on the same part.
    turn: int = 1


class _Slot(NamedTuple):
    said: Description
    place: int
    results: int
    turn: int


class Catalogue:
    """Numbers each distinct meaning of a result, its slot, so that arrays can carry it."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.tests: dict[Test, int] = {}
        # For each slot.
        self.columns: list[int] = []
        self.limits: list[tuple[float, float]] = []
        self.inclusive: list[tuple[bool, bool]] = []
        self._slots: list[_Slot] = []
        self._repeats: dict[tuple[int, int], int] = {}
        # The first record under each name, by kind and number.
        self._defaults: dict[tuple[RecordType, int], dict[str, Description]] = {}

    def forget_defaults(self) -> None:
        self._defaults.clear()

    def add(self, said: Description, count: int) -> int:
        """The first of `count` slots in a row, one for each result of a record. Call it in the file's order."""
        first = len(self._slots)
        for place in range(count):
            self._add(_Slot(said, place, count, 1))
        self._completed(said)
        return first

    def repeated(self, slot: int, earlier: int) -> int:
        """The slot for a result whose column the same part has already filled `earlier` times."""
        if (slot, earlier) not in self._repeats:
            old = self._slots[slot]
            names = list(self._defaults.get((old.said.kind, old.said.number), ()))
            # Tests that share a number, and are named only once, come in the same order each time.
            if not old.said.text and earlier < len(names):
                new = old._replace(said=replace(old.said, text=names[earlier]))
            else:
                new = old._replace(said=self._completed(old.said), turn=old.turn + earlier)
            self._repeats[slot, earlier] = len(self._slots)
            self._add(new)
        return self._repeats[slot, earlier]

    def _add(self, slot: _Slot) -> None:
        whole = self._completed(slot.said)
        test = Test(whole.number, whole.text, whole.unit, whole.kind == RecordType.FTR, turn=slot.turn)
        if len(whole.pins) == slot.results:
            test = test._replace(pin=whole.pins[slot.place])
        elif whole.kind == RecordType.MPR:
            test = test._replace(place=slot.place + 1)
        self.columns.append(self.tests.setdefault(test, len(self.tests)))
        self.limits.append(
            (math.nan if whole.low is None else whole.low, math.nan if whole.high is None else whole.high)
        )
        self.inclusive.append(whole.inclusive)
        self._slots.append(slot)
        check_columns(len(self.tests), self._name)

    def _completed(self, said: Description) -> Description:
        named = self._defaults.setdefault((said.kind, said.number), {})
        first = next(iter(named.values()), said)
        return said.filled_from(named.setdefault(said.text or first.text, said.filled_from(first)))
