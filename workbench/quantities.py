"""Numbers as an engineer reads and types them: in the file's own units, with SI prefixes."""

from __future__ import annotations

import math
import re
import struct
import sys
from dataclasses import dataclass

from algorithms.base.errors import InputError
from workbench.units import SI_PREFIXES, split_prefix, takes_prefix

MOST_DIGITS = 17  # they tell any two doubles apart
_NUMBER = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+))(?:[eE]([-+]?\d+))?\s*(.*?)\s*")


@dataclass(frozen=True)
class Scale:
    """A way to show one column: its values times 10^−exponent, in `unit`."""

    exponent: int
    unit: str

    @staticmethod
    def of(magnitude: float, unit: str) -> Scale:
        """The prefix that puts `magnitude` between 1 and 1000. Units such as °C, % and dB never take one."""
        given, base = split_prefix(unit)
        if not takes_prefix(base) or not 0 < abs(magnitude) < math.inf:
            return Scale(0, unit)
        wanted = 3 * math.floor((math.log10(abs(magnitude)) + 1e-9) / 3) + given
        if base == "s":
            wanted = min(wanted, max(given, 0))  # nobody reads kiloseconds
        prefix = next((symbol for symbol, power in SI_PREFIXES.items() if power == wanted), None)
        return Scale(0, unit) if prefix is None else Scale(wanted - given, prefix + base)

    @property
    def factor(self) -> float:
        return float(f"1e{-self.exponent}")

    def number(self, value: float, resolution: float | None = None) -> str:
        """With four digits, or with enough to resolve `resolution`, which is in the file's units."""
        shown, digits = value * self.factor, 4
        if resolution and value and math.isfinite(value):
            digits = max(digits_to_resolve(value, resolution), 3)
        if 1000 <= abs(shown) < 1e15 and (abs(shown) < 1e7 or digits > math.log10(abs(shown))):
            digits = max(digits, math.floor(math.log10(abs(shown))) + 1)
        return significant(shown, digits).replace("-", "−", shown < 0)

    def text(self, value: float, resolution: float | None = None) -> str:
        return f"{self.number(value, resolution)} {self.unit}".rstrip()

    def parse(self, typed: str) -> float:
        """A value in the file's units. A bare number is in this scale; '2395 MHz' and '2395 M' name their own."""
        match = _NUMBER.fullmatch(typed.replace("−", "-").replace(",", "."))
        exponent = match and self._exponent_of(re.sub("^[uμ](?=.|$)", "µ", match[3]))
        if match is None or exponent is None:
            raise InputError(f"'{typed}' is not a number{f' in {self.unit}' if self.unit else ''}.")
        # Shifting the decimal exponent keeps 2.395 GHz exactly equal to the file's 2.395e9.
        value = float(f"{match[1]}e{int(match[2] or 0) + exponent}")
        if not math.isfinite(value):
            raise InputError(f"'{typed}' is too large.")
        return value

    def _exponent_of(self, unit: str) -> int | None:
        shown, base = split_prefix(self.unit)
        if unit in ("", self.unit):
            return self.exponent
        power = SI_PREFIXES.get(unit.removesuffix(base))
        return None if power is None else self.exponent - shown + power


def quantity(value: float, unit: str = "", resolution: float | None = None) -> str:
    """Such as '4.7 pF'."""
    return Scale.of(value, unit).text(value, resolution)


def limit_text(limit: float, unit: str, scale: Scale | None = None) -> str:
    """A spec limit with all the digits that it was given in, but not those that single precision has added."""
    limit = float(limit) if abs(limit) > sys.float_info.min else 0.0
    short = float(f"{limit:.7g}")
    shown = short if abs(limit) < 1e38 and struct.unpack("f", struct.pack("f", short))[0] == limit else limit
    return (scale or Scale.of(shown, unit)).text(shown, abs(shown) * 1e-11)


def span(low: float, high: float, unit: str) -> list[str]:
    """Both ends, with the digits that tell them apart."""
    resolution = high / 100 - low / 100
    return [quantity(end, unit, resolution if 0 < resolution < math.inf else None) for end in (low, high)]


def digits_to_resolve(value: float, resolution: float) -> int:
    """How many significant digits show `value` to within half of `resolution`."""
    if not (0 < abs(value) < math.inf and 0 < resolution < math.inf):
        return 1
    return min(math.floor(math.log10(abs(value))) - math.floor(math.log10(resolution)) + 1, MOST_DIGITS)


def significant(value: float, digits: int) -> str:
    """With so many digits, but past fifteen none that only spell out a binary fraction."""
    short = f"{value:.{min(digits, 15)}g}"
    return short if digits <= 15 or math.isclose(float(short), value, rel_tol=3e-16) else f"{value:.{digits}g}"


def plain_number(typed: str) -> float:
    """With a decimal point or comma."""
    return Scale(0, "").parse(typed)
