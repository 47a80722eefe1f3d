"""The table of units: finding them in column names, their prefixes, and converting between them."""

from __future__ import annotations

import math
import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError

# The powers of ten that numbers are shown and typed in.
SI_PREFIXES = dict(zip([*"afpnµm", "", *"kMGT"], range(-18, 13, 3), strict=True))
_PREFIXES = {unicodedata.normalize("NFKC", prefix): power for prefix, power in SI_PREFIXES.items() if prefix}
_PREFIXES |= {"u": -6, "c": -2, "d": -1, "h": 2, "K": 3}
_PREFIX_WORDS = {"pico": -12, "nano": -9, "micro": -6, "milli": -3, "centi": -2, "kilo": 3, "mega": 6, "giga": 9}


class _Unit(NamedTuple):
    """A value v in this unit is (v + zero) × scale in the base units, whose powers `bases` gives."""

    bases: frozenset[tuple[str, int]]
    scale: Fraction = Fraction(1)
    zero: Fraction = Fraction(0)


def _unit(base: str, scale: float | str = 1, zero: str = "0", power: int = 1) -> _Unit:
    return _Unit(frozenset({(base, power)} if base else ()), Fraction(scale), Fraction(zero))


_BASES = "m g s A K V W F H Ω S Hz N Pa J C T Wb mol rad eV lx lm cd VA var Gy Sv Bq"
_PREFIXED = {symbol: _unit(symbol) for symbol in _BASES.split()} | {
    "L": _unit("m", "1/1000", power=3),
    "l": _unit("m", "1/1000", power=3),
    "bar": _unit("Pa", 100_000),
    "Torr": _unit("Pa", "101325/760"),
    "Wh": _unit("J", 3600),
    "Ah": _unit("C", 3600),
    "Nm": _Unit(frozenset({("N", 1), ("m", 1)})),
}
# These are shown as the file has them: nobody reads kilokelvins.
_NOT_RESCALED = frozenset({"K", "lm", "cd", "var", "Gy", "Sv", "Bq", "bar", "Torr", "Nm"})
# The prefixes that a unit is met with. With any other, the letters are an abbreviation: GT, TC, dV, MS.
_USUAL_PREFIXES = {
    base: prefixes
    for bases, prefixes in {
        "m": "pnμumcdkK",
        "g": "pnμumkK",
        "s": "fpnμum",
        "A C": "fpnμumk",
        "V": "pnμumkKM",
        "N Nm": "pnμumckKM",
        "K H S T Wb mol rad lx lm cd Gy Sv Torr": "pnμum",
        "F": "afpnμum",
        "W J Ω Hz eV Wh VA var Bq": "fpnμumkKMGT",
        "Pa": "μumhkKMG",
        "L l": "pnμumcdhk",
        "bar Ah": "μumk",
    }.items()
    for base in bases.split()
}
_PLAIN = {
    "°C": _unit("K", zero="273.15"),
    "°F": _unit("K", "5/9", zero="459.67"),
    "min": _unit("s", 60),
    "h": _unit("s", 3600),
    "°": _unit("rad", math.pi / 180),
    "%": _unit("", "1/100"),
    "‰": _unit("", "1/1000"),
    "ppm": _unit("", "1e-6"),
    "ppb": _unit("", "1e-9"),
    "1": _unit(""),
    "in": _unit("m", "0.0254"),
    "ft": _unit("m", "0.3048"),
    "mil": _unit("m", "0.0000254"),
    "Å": _unit("m", "1e-10"),
    "lb": _unit("g", "453.59237"),
    "lbf": _unit("N", "4.4482216152605"),
    "kgf": _unit("N", "9.80665"),
    "psi": _unit("Pa", "6894.757293168361"),
    "atm": _unit("Pa", 101_325),
    "mmHg": _unit("Pa", "133.322387415"),
}
# Known to be units, though each converts only to itself.
_OTHERS = (
    "rpm rps rev dB dBm dBc dBV dBA dBFS dBi dBuV dBμV px counts cts cps bits cells cycles mph LSB pH %RH a.u. arb. "
    "Oe emu Gs sccm slm lpm gpm cfm psig psia ksi oz hp cP NTU Vrms Arms Vpp Vac με uE ustrain mM μM uM nM wt% vol%"
)
_PLAIN |= {symbol: _unit(symbol) for symbol in _OTHERS.split()}
_WORDS = {
    word: symbol
    for symbol, words in {
        "Ω": "ohm ohms",
        "V": "volt volts vdc",
        "A": "amp amps ampere amperes",
        "W": "watt watts",
        "F": "farad farads",
        "H": "henry",
        "Hz": "hz hertz",
        "N": "newton newtons",
        "Pa": "pascal",
        "s": "sec secs second seconds",
        "min": "minute minutes",
        "h": "hr hour hours",
        "m": "meter meters metre metres",
        "in": "inch inches",
        "g": "gram grams",
        "K": "kelvin °k degk",
        "°C": "degc deg_c celsius °c oc",
        "°F": "degf deg_f fahrenheit °f",
        "°": "deg degree degrees grad",
        "%": "percent pct",
        "a.u.": "au arb arb.units arb.u.",
        "rpm": "rpm",
        "dB": "db",
    }.items()
    for word in words.split()
}

_BRACKETED = re.compile(r"(.*?\S)[\s_]*(?:\[([^\[\]]*)\]|\(((?:[^()]|\([^()]*\))*)\))")
# In round brackets: (left), (max), (Ch 1).
_REMARK = re.compile(r"[A-Za-z]{4,}\d*|[A-Za-z]{2,} \w+|[Cc][Hh]\d+|raw|avg|max|rms|top|old|new|[A-Z]", re.ASCII)
# Counts/mL is a concentration, and no count in millilitres.
_COUNTED = re.compile(r"\b(?:counts|particles|cells|pulses|events|defects|cfu)$", re.IGNORECASE)
_WIDE_BRACKETS = str.maketrans("（）［］", "()[]")
_AFTER_MARK = re.compile(r"(\s*/\s*|,\s+|\s+in\s+)")


@dataclass(frozen=True)
class Conversion:
    """Takes values in one unit to another: value × scale + offset."""

    scale: float = 1.0
    offset: float = 0.0

    @property
    def identity(self) -> bool:
        return self.scale == 1 and self.offset == 0

    def __call__(self, values: Floats) -> Floats:
        return values if self.identity else values * self.scale + self.offset


def conversion(from_unit: str, to_unit: str) -> Conversion:
    if _spelled(from_unit) == _spelled(to_unit):
        return Conversion()
    source, target = _parse(from_unit, beside=to_unit), _parse(to_unit, beside=from_unit)
    if source is None or target is None or source.bases != target.bases:
        raise InputError(f"Cannot convert {from_unit or 'a plain number'} to {to_unit or 'a plain number'}.")
    scale = source.scale / target.scale
    return Conversion(float(scale), float(source.zero * scale - target.zero))


@lru_cache(maxsize=4096)
def converts(from_unit: str, to_unit: str) -> bool:
    try:
        conversion(from_unit, to_unit)
    except InputError:
        return False
    return True


@lru_cache(maxsize=2**16)  # each name of the widest file is asked about several times
def is_unit(text: str) -> bool:
    """Whether this is a unit that can be converted."""
    return text != "1" and _parse(text) is not None


def takes_prefix(unit: str) -> bool:
    """Whether values in this unit are shown with an SI prefix."""
    return unit in ("Ohm", "ohm") or (unit in _PREFIXED and unit not in _NOT_RESCALED)


def split_prefix(unit: str) -> tuple[int, str]:
    """`mV` as (−3, `V`). A unit that takes no prefix comes back whole, with 0."""
    prefix = re.sub("[uμ]", "µ", unit[:1])
    if not takes_prefix(unit) and takes_prefix(unit[1:]) and prefix in SI_PREFIXES:
        return SI_PREFIXES[prefix], unit[1:]
    return 0, unit


def prefix_scale(text: str) -> float | None:
    """The factor of a prefix that stands alone, as in 4.7k. None for anything else."""
    return 10.0 ** _PREFIXES[text] if text in ("p", "n", "u", "μ", "m", "k", "M", "G") else None


def split_unit(heading: str) -> tuple[str, str]:
    """`U [mV]`, `T (°C)`, `time/s` and `Temp, °C` as name and unit. The unit is empty if there is none."""
    heading = heading.strip().translate(_WIDE_BRACKETS)
    if heading[:1] + heading[-1:] == "<>" and (inner := _split_at_mark(heading[1:-1]))[1]:
        return f"<{inner[0]}>", inner[1]
    if len(heading) > 300:
        return heading, ""
    if match := _BRACKETED.fullmatch(heading):
        name, square, round_ = match.groups()
        unit = (round_ if square is None else square).strip()
        spaced = heading[len(name)] in " _"
        if square is None and _is_abbreviation(unit):
            unit = ""
        # V(in) is the voltage at a node.
        if (is_unit(unit) and (spaced or unit != "in" or len(name) > 1)) or (
            _could_be_unit(unit) and (square is not None or (spaced and not _REMARK.fullmatch(unit)))
        ):
            return name.rstrip("/, ") or name, bare_unit(unit)
        inner_name, inner_unit = _split_at_mark(name)
        return (inner_name + heading[len(name) :], inner_unit) if inner_unit else (heading, "")
    return _split_at_mark(heading)


def bare_unit(cell: str) -> str:
    """A cell of a units row, without its brackets. A dash means that there is no unit."""
    cell = cell.strip()
    if cell[:1] + cell[-1:] in ("()", "[]") and cell[0] not in cell[1:]:
        cell = cell[1:-1].strip()
    return "" if cell in ("-", "--", "–", "—", "NA", "N/A", "n/a") else cell


def _is_abbreviation(text: str) -> bool:
    """Whether it reads as a unit only with a prefix that nobody gives that unit."""
    text = _spelled(text)
    if text in _PLAIN or text in _PREFIXED or text.lower() in _WORDS or text[:1] not in _PREFIXES:
        return False
    return text[0] not in _USUAL_PREFIXES.get(text[1:], text[0])


def _could_be_unit(text: str) -> bool:
    """Not an index as in x[0], nor a remark as in (S/N: 2002)."""
    return 0 < len(text) <= 16 and not re.fullmatch(r"[\d\s.,]+", text) and not re.search(r"[:=]|\s.*\s.*\s", text)


def _split_at_mark(heading: str) -> tuple[str, str]:
    for mark in _AFTER_MARK.finditer(heading):
        name, unit = heading[: mark.start()], heading[mark.end() :]
        # S/N is a serial number and A/F a ratio, but I/mA and P/W are a current and a power.
        if mark[0] == "/" and is_unit(unit) and is_unit(last := name.rpartition(" ")[2]) and last != name:
            return name.removesuffix(last).strip(), f"{last}/{unit}"
        ratio = mark[0] == "/" and bool(_COUNTED.search(name))
        ratio = ratio or heading.upper() in ("S/N", "P/N", "P/F", "N/A", "A/F", "L/S")
        if name and is_unit(unit) and not ratio and not _is_abbreviation(unit):
            return name, unit
    return heading, ""


def _spelled(unit: str) -> str:
    """One spelling for µ and μ, Ω and Ω, ℃ and °C, ² and 2."""
    unit = unicodedata.normalize("NFKC", unit.replace("º", "°").replace("˚", "°")).replace("−", "-").strip()
    return re.sub(r"(?i)^(°|deg\.?|degrees?)[ _]?([CFK])$", lambda match: "°" + match[2].upper(), unit)


def _parse(text: str, beside: str = "") -> _Unit | None:
    text = _spelled(text)
    # Loggers without a degree sign write C and F.
    if text in ("C", "F") and (other := _parse(beside)) and other.bases == _PLAIN["°C"].bases:
        text = "°" + text
    if simple := _simple(text):
        return simple
    powers, scale = dict[str, int](), Fraction(1)
    for place, part in enumerate(text.split("/")):
        for factor in re.split(r"[.·⋅* ]|-(?!\d)", part.strip("() ")):
            match = re.fullmatch(r"(.+?)(?:\^?(-[1-4]|[2-4]))?", factor)
            if not match or not (unit := _simple(match[1])):
                return None
            power = int(match[2] or 1) * (-1 if place else 1)
            scale *= unit.scale**power
            for base, base_power in unit.bases:
                powers[base] = powers.get(base, 0) + base_power * power
    return _Unit(frozenset(item for item in powers.items() if item[1]), scale)


def _simple(text: str) -> _Unit | None:
    symbol = _WORDS.get(text.lower().replace(" ", ""), text)
    if unit := _PLAIN.get(symbol) or _PREFIXED.get(symbol):
        return unit
    for length in (1, 4, 5):  # of a prefix's symbol or word
        prefix, rest = text[:length], text[length:]
        exponent = _PREFIXES.get(prefix) or _PREFIX_WORDS.get(prefix)
        if exponent and (unit := _PREFIXED.get(_WORDS.get(rest.lower(), rest))):
            return unit._replace(scale=unit.scale * Fraction(10) ** exponent)
    return None
