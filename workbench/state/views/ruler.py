"""Between a plot's coordinates and the user's units.

Plots work near 0 and 1 whatever the units, because Qt's transforms fail at 1e-12 and lose digits at 1e9.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.names import indices_among, suggestion
from algorithms.expressions.features import Feature
from workbench.quantities import Scale

LONGEST_TICK = 14  # letters of a category's name


@dataclass(frozen=True)
class Ruler:
    """An axis: it maps a value, as the rule sees it after any logarithm, to `(value − origin) / span`."""

    feature: Feature
    origin: float = 0.0
    span: float = 1.0
    whole: bool = False  # ticks only at whole numbers, as for rows and passes

    @staticmethod
    def between(feature: Feature, low: float, high: float, whole: bool = False) -> Ruler:
        if not high > low:
            half = abs(low) / 100 or 1.0
            low, high = low - half, low + half
        return Ruler(feature, float(low), float(high - low), whole)

    @staticmethod
    def over(feature: Feature, values: Floats, whole: bool = False) -> Ruler:
        """A ruler with the values between positions 0 and 1, but for outliers that would squash all the rest."""
        if feature.categories:
            return Ruler.between(feature, -0.5, len(feature.categories) - 0.5)
        values = values[np.isfinite(values)]
        if not len(values):
            return Ruler(feature)
        low, high = np.quantile(values[:: len(values) // 20_000 + 1], [0.005, 0.995])
        reach = 4 * (high - low) or math.inf
        values = values[(values >= low - reach) & (values <= high + reach)]
        return Ruler.between(feature, values.min(), values.max(), whole)

    def position(self, value: Any) -> Any:
        return (value - self.origin) / self.span

    def value(self, position: Any) -> Any:
        return self.origin + position * self.span

    def reading(self, value: Any) -> Any:
        """A value in the file's own units, with any logarithm undone."""
        return np.minimum(self.feature.to_readings(value), 1e304)

    def scale(self, low: float = 0.0, high: float = 1.0) -> Scale:
        """The SI prefix for the stretch between two positions."""
        ends = [self.value(low), self.value(high)]
        magnitude = self.reading(sum(ends) / 2) if self.feature.logarithm else max(map(abs, ends))
        return Scale.of(magnitude, self.feature.unit)

    def text(self, value: float) -> str:
        """A value as text, exact to about a pixel of a plot, such as '2.3951 GHz'."""
        if names := self.feature.categories:
            return names[min(max(round(value), 0), len(names) - 1)]
        reading = float(self.reading(value))
        return self.scale().text(reading, (reading if self.feature.logarithm else 1) * self.span / 300)

    def exact_text(self, value: float) -> str:
        """As `text`, but with all the digits of a value that was typed."""
        reading = float(self.reading(value))
        typed = math.isclose(float(f"{reading:.11g}"), reading, rel_tol=1e-14)
        return self.scale().text(reading, abs(reading) * 1e-10) if typed else self.text(value)

    def parse(self, typed: str) -> float:
        """The inverse of `text`. NaN where there is no logarithm."""
        if names := self.feature.categories:
            if (index := indices_among([typed], names)[0]) < 0:
                raise InputError(f"{self.feature.name} has no “{typed}”. {suggestion(typed, names)}")
            return float(index)
        return float(self.feature.to_model(np.array(self.scale().parse(typed))))

    def ticks(self, low: float, high: float, most: int) -> list[tuple[float, str]]:
        """Positions and labels of at most about `most` round readings between two positions."""
        if names := self.feature.categories:
            seen = [k for k in range(len(names)) if low <= self.position(k) <= high]
            return [(self.position(k), _short(names[k])) for k in seen[:: math.ceil(len(seen) / most) or 1]]
        first, last = (float(self.reading(self.value(end))) for end in (low, high))
        scale = self.scale(low, high)
        if self.feature.logarithm and last > 8 * first > 0:
            return [(self.position(math.log(r)), scale.number(r)) for r in _round_ratios(first, last, most)]
        if not (last - first > 1e-14 * abs(last) and math.isfinite(last - first)):
            return []
        rough = max((last - first) / most, float(self.whole))
        power = 10.0 ** math.floor(math.log10(rough))
        steps = [power * factor for factor in (1, 2, 5, 10)]
        widest = next(step for step in steps if step >= rough)
        for step in reversed(steps[: steps.index(widest) + 1]):
            readings = [step * count for count in range(math.ceil(first / step), math.floor(last / step) + 1)]
            if len(readings) > 1:  # one tick alone gives no scale
                break
        positions = self.position(self.feature.to_model(np.array(readings))).tolist()
        return [(at, scale.number(r, step)) for at, r in zip(positions, readings, strict=True) if not math.isnan(at)]


def _short(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= LONGEST_TICK else f"{name[: LONGEST_TICK - 5]}…{name[-4:]}"


def _round_ratios(first: float, last: float, most: int) -> list[float]:
    decades = range(math.floor(math.log10(first)), math.ceil(math.log10(last)) + 1)
    for factors in ((1, 2, 5), (1, 3), (1,)):
        readings = [r for power in decades for factor in factors if first <= (r := factor * 10.0**power) <= last]
        if len(readings) <= most:
            break
    return readings[:: math.ceil(len(readings) / most) or 1]
