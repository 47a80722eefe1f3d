"""Units as products of the file's own symbols, such as Nm·rpm. Nothing here knows what a symbol means."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from fractions import Fraction

_FACTOR = re.compile(r"([^\W\d]+|°[CF]?|[%‰])(?:\^?(-?\d))?")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_DIFFERENCES = {"°C": "K", "°F": "Δ°F"}


@dataclass(frozen=True)
class Unit:
    """Symbols with their powers. With none it is a pure number."""

    factors: tuple[tuple[str, Fraction], ...] = ()

    @staticmethod
    def of(text: str) -> Unit:
        """Text that is no product or quotient of symbols is one symbol."""
        text = unicodedata.normalize("NFKC", text.replace("º", "°")).replace("−", "-").replace("μ", "µ").strip()
        text = re.sub(r"(?i)^(?:°|deg\.?|degrees?)[ _]?([CF])$", lambda match: "°" + match[1].upper(), text)
        unit = Unit()
        for place, part in enumerate(text.split("/")):
            for factor in re.split(r"[·⋅* ]+|[.-](?=\D)", part.strip("() ")):
                if match := _FACTOR.fullmatch(factor):
                    unit *= Unit(((match[1], Fraction(match[2] or 1) * (-1 if place else 1)),))
                elif factor not in ("", "1"):
                    return Unit(((text, Fraction(1)),))
        return unit

    def __mul__(self, other: Unit) -> Unit:
        powers = dict(self.factors)
        for symbol, power in other.factors:
            powers[symbol] = powers.get(symbol, 0) + power
        return Unit(tuple(factor for factor in powers.items() if factor[1]))

    def __truediv__(self, other: Unit) -> Unit:
        return self * other**-1

    def __pow__(self, exponent: float) -> Unit:
        times = Fraction(exponent).limit_denominator(1000)
        return Unit(tuple((symbol, power * times) for symbol, power in self.factors if times))

    def __str__(self) -> str:
        above = [_raised(symbol, power) for symbol, power in self.factors if power > 0]
        below = [_raised(symbol, -power) for symbol, power in self.factors if power < 0]
        if not below:
            return "·".join(above)
        return f"{'·'.join(above) or 1}/{below[0] if len(below) == 1 else '(' + '·'.join(below) + ')'}"

    @property
    def difference(self) -> Unit:
        """The unit of a difference of two readings: K for °C, and dB for dBm."""
        text = str(self)
        if re.fullmatch(r"dB\w+", text):
            return Unit.of("dB")
        return Unit(((_DIFFERENCES[text], Fraction(1)),)) if text in _DIFFERENCES else self


def _raised(symbol: str, power: Fraction) -> str:
    if power.denominator > 1:
        return f"{symbol}^{float(power):.3g}"
    return symbol if power == 1 else symbol + str(power).translate(_RAISED)
