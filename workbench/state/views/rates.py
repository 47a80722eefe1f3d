"""Class rates as an engineer says them: 2%, 1 in 500, 300 ppm."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

from algorithms.base.errors import InputError
from algorithms.base.phrases import listed
from workbench.quantities import plain_number

ROUNDING = 0.011  # 33, 33 and 33 are meant to be the whole


def rate_of(typed: str) -> float:
    """A typed rate as a share. A bare number is a percentage."""
    text = typed.strip().casefold()
    try:
        if ratio := re.fullmatch(r"(.+?)\s*(?:in|per|of|/)\s*(.+)", text):
            part, whole = map(_count, ratio.groups())
        elif text.endswith("ppm"):
            part, whole = _count(text.removesuffix("ppm")), 1e6
        else:
            part, whole = plain_number(text.removesuffix("%")), 100
    except InputError:
        raise InputError(f"“{typed}” is not a rate. Type one such as 2%, 1 in 500 or 300 ppm.") from None
    if not 0 < part < whole:
        raise InputError(f"A rate must be above 0% and below 100%, and “{typed}” is not.")
    return part / whole


def rate_text(rate: float) -> str:
    return f"{100 * rate:.{6 if rate > 0.99 else 4}g}%"


def completed(given: Mapping[str, float], classes: Sequence[str]) -> dict[str, float]:
    """A rate for every class. Those not given share the rest equally, since their row counts mean nothing."""
    total, others = math.fsum(given.values()), [name for name in classes if name not in given]
    if not others:
        if abs(total - 1) > ROUNDING:
            raise InputError(f"The rates add up to {rate_text(total)}. Empty a field, and that class takes the rest.")
        return {name: given[name] / total for name in classes}
    if total >= 1:
        raise InputError(f"The rates add up to {rate_text(total)}, which leaves nothing for {listed(others)}.")
    return {name: given.get(name, (1 - total) / len(others)) for name in classes}


def _count(text: str) -> float:
    """The number in '1 in 2,000', whose comma groups digits."""
    return plain_number(re.sub(r"(?<!^0)(?<=\d)[,'\s](?=\d{3}(?!\d))", "", text.strip()))
