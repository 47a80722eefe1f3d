"""What the symbols of a unit mean, as Pint knows them. Pint is slow to load, so that waits for the first question."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from algorithms.expressions.symbols import Unit

# Pint knows a thousand units, and would take pcs for parsecs. Any symbol but these converts only to itself.
_TRUSTED_NAMES = """
    meter inch foot thou micron angstrom liter gram pound ounce metric_ton second minute hour day hertz
    revolutions_per_minute revolutions_per_second turn radian degree kelvin degree_Celsius degree_Fahrenheit
    delta_degree_Celsius delta_degree_Fahrenheit ampere volt ohm siemens farad henry coulomb watt volt_ampere joule
    watt_hour ampere_hour electron_volt horsepower weber tesla newton force_pound force_kilogram pascal bar torr
    pound_force_per_square_inch standard_atmosphere millimeter_Hg mole lux lumen candela percent permille ppm
"""
_TRUSTED = frozenset(_TRUSTED_NAMES.split())
_SPELLINGS = {"mil": "thou", "°": "degree", "pct": "percent", "RPM": "rpm", "rev": "turn", "pH": ""}
_SPELLINGS |= {"Δ°C": "delta_degC", "Δ°F": "delta_degF"}
_RESPELLINGS = {r"^K(?=\w)": "k", "(?i)ohms?$": "ohm", "(?i)hz$": "Hz", "(?<=[VA])(?i:rms|dc|ac)$": ""}
_ZEROS = {"°C": 273.15, "°F": 459.67}
_NAMED = ("V", "A", "W", "Ω", "Hz", "Pa", "N", "F", "H", "S", "s", "m")
_PREFIXES = dict(zip(("p", "n", "µ", "m", "", "k", "M", "G"), range(-12, 10, 3), strict=True))
_RADIAN, _PER_SECOND = Unit.of("radian"), Unit.of("1/second")
_ROUNDED = 0.01  # people write 9.55 for 60 / 2π


@dataclass(frozen=True)
class Conversion:
    """A change of unit: value × scale + offset."""

    scale: float = 1.0
    offset: float = 0.0

    def resembles(self, other: Conversion) -> bool:
        same_scale = math.isclose(self.scale, other.scale, rel_tol=_ROUNDED)
        return same_scale and math.isclose(self.offset, other.offset, rel_tol=_ROUNDED)


def change_between(source: Unit, target: Unit) -> Conversion | None:
    """None if they measure different things."""
    if dict(source.factors) == dict(target.factors):
        return Conversion()
    source, target = _beside(source, target), _beside(target, source)
    (scale, rest), (_, bases) = _in_bases(source / target), _in_bases(source)
    angles = dict(rest.factors).get("radian", 0)
    if (rest / _RADIAN ** float(angles)).factors:
        return None
    if bases in (_PER_SECOND, _RADIAN * _PER_SECOND, _PER_SECOND * _RADIAN):
        scale /= math.tau ** float(angles)  # a hertz is a turn each second, where Pint has a radian
    offset = _ZEROS.get(str(source), 0) * scale - _ZEROS.get(str(target), 0)
    return Conversion(float(f"{scale:.15g}"), float(f"{offset:.13g}"))


def has_own_zero(unit: Unit) -> bool:
    return str(unit) in _ZEROS


def simplified(unit: Unit) -> Unit:
    """With one symbol for each kind of quantity, and none for a pure number: mm·m gives mm², and mV/V nothing."""
    if len(unit.factors) < 2:
        return unit
    if not _in_bases(unit)[1].factors:
        return Unit()
    firsts: dict[frozenset[tuple[str, Fraction]], str] = {}
    result = Unit()
    for symbol, power in unit.factors:
        result *= Unit(((firsts.setdefault(frozenset(_meaning(symbol)[1].factors), symbol), power),))
    return result


def named(unit: Unit, weight: float) -> Unit | None:
    """The usual name of the unit in which a quantity stands once it is multiplied by `weight`: mW for V·mA."""
    if not unit.factors or (weight == 1 and [power for _, power in unit.factors] == [1]):
        return None
    for clock in map(Unit.of, ("min", "h")):
        if (change := change_between(unit, clock)) and change.resembles(Conversion(weight)):
            return clock
    for symbol in _NAMED:
        if change := change_between(unit, Unit.of(symbol)):
            for prefix, exponent in _PREFIXES.items():
                if Conversion(change.scale / 10.0**exponent).resembles(Conversion(weight)):
                    return Unit.of(prefix + symbol)
    return None


def _beside(unit: Unit, other: Unit) -> Unit:
    """Loggers without a degree sign write C and F."""
    is_temperature = str(unit) in ("C", "F") and str(other) in ("K", "C", "F", "Δ°C", "Δ°F", *_ZEROS)
    return Unit.of(f"°{unit}") if is_temperature else unit


def _in_bases(unit: Unit) -> tuple[float, Unit]:
    scale, bases = 1.0, Unit()
    for symbol, power in unit.factors:
        own_scale, own_bases = _meaning(symbol)
        scale, bases = scale * own_scale ** float(power), bases * own_bases ** float(power)
    return scale, bases


@lru_cache(maxsize=1024)
def _meaning(symbol: str) -> tuple[float, Unit]:
    """The size of one symbol in base units, and those units."""
    if torque := re.fullmatch(r"([µumckM]?N)([cm]?m)", symbol):  # to Pint, Nm is a count of yarn
        return _in_bases(Unit.of(f"{torque[1]} {torque[2]}"))
    spelling = _SPELLINGS.get(symbol, symbol)
    for pattern, usual in _RESPELLINGS.items():
        spelling = re.sub(pattern, usual, spelling)
    registry = _registry()
    for prefix, name, _ in registry.parse_unit_name(spelling) if spelling else ():
        if name in _TRUSTED and not (prefix and "degree" in name):
            scale, root = registry.get_root_units(prefix + name, check_nonmult=False)
            powers = registry.Quantity(1, root).unit_items()
            return float(scale), Unit(tuple((base, Fraction(power)) for base, power in powers))
    return 1.0, Unit(((symbol, Fraction(1)),))


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
