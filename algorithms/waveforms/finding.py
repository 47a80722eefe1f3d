"""Which columns of a table are the samples of a curve, going by their names and by the likeness of neighbours."""

from __future__ import annotations

import itertools
import math
import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.expressions.curves import LEAST_SAMPLES, Curve
from algorithms.expressions.features import Feature
from algorithms.sampling.sample import spread_rows

LEAST_BY_NAME, LEAST_BY_LIKENESS = 24, 50  # samples, for a curve to be found unaided
SURVEYED_ROWS = 200
LAGS = (1, 2, 3, 4)  # a vibration may be unlike its next sample, and like a later one
LEAST_LIKENESS = 0.35
MOST_BESIDE = 12  # ordinary columns at either end of an array without names

_NUMBER = re.compile(r"(?:(?<![^\s=(\[])-)?\d+(?:\.\d+)?(?:e[-+]\d+)?")
_AXIS = re.compile(r"(?:^|[\W_])(?:t|time|samples?|[mµun]s|nm|[km]?hz)(?=$|[\W_])", re.IGNORECASE)
_ANONYMOUS = ("", "x", "column")  # the stems that columns without names get


def find_curves(
    features: Sequence[Feature], X: Floats, waveform: bool | None = None, rate: float | None = None
) -> tuple[Curve, ...]:
    """The curves among the columns of X (rows × features), one for each channel.

    With `waveform` true there is at least one, or an `InputError`; with false there is none; None judges unaided.
    """
    if waveform not in (True, False, None):
        raise InputError(f"waveform must be True, False or None, not {waveform!r}.")
    if rate is not None and not (isinstance(rate, int | float | np.number) and 0 < rate < math.inf):
        raise InputError(f"The sample rate must be a number of hertz above zero, not {rate!r}.")
    if waveform is False or (not waveform and len(features) < LEAST_BY_NAME):
        return ()
    plain = [j for j, each in enumerate(features) if not (each.formula or each.categories or each.logarithm)]
    runs = _numbered_runs(features, plain) or [("", plain)]
    if not waveform:
        rows = X[spread_rows(len(X), min(len(X), SURVEYED_ROWS))] if len(X) else X
        runs = [(stem, found) for stem, run in runs if (found := _recognised(stem, run, features, rows))]
    elif (longest := max(len(run) for _, run in runs)) < LEAST_SAMPLES:
        raise InputError(f"A waveform needs at least {LEAST_SAMPLES} columns of numbers, and there are {longest}.")
    else:
        runs = [(stem, run) for stem, run in runs if len(run) >= min(longest, LEAST_BY_NAME)]
    names = [_channel(stem) for stem, _ in runs] if len(runs) > 1 else [""] * len(runs)
    if len(set(names)) < len(names):
        names = [features[run[0]].name for _, run in runs]
    hertz, is_guess = rate and float(rate), not (waveform or rate)
    return tuple(
        Curve(name, tuple(features[j].name for j in run), features[run[0]].unit, hertz, is_guess=is_guess)
        for name, (_, run) in zip(names, runs, strict=True)
    )


def _numbered_runs(features: Sequence[Feature], columns: list[int]) -> list[tuple[str, list[int]]]:
    """Columns whose names differ only in one number, in its order, each run with the rest of the name."""
    groups: dict[tuple[str, str, str], list[tuple[float, int]]] = defaultdict(list)
    for j in columns:
        name = features[j].name
        for found in _NUMBER.finditer(name):
            groups[name[: found.start()], name[found.end() :], features[j].unit].append((float(found[0]), j))
    runs, taken = [], set[int]()
    for (before, after, _), members in sorted(groups.items(), key=lambda group: -len(group[1])):
        run = [j for _, j in sorted(members)]
        if len(run) >= LEAST_SAMPLES and taken.isdisjoint(run):
            runs.append((f"{before} {after}".strip(), run))
            taken.update(run)
    return sorted(runs, key=lambda run: min(run[1]))


def _channel(stem: str) -> str:
    return re.sub(r"\[ ?\]|\( ?\)", "", _AXIS.sub("", stem)).strip(" _-.:=@") or stem


def _recognised(stem: str, run: list[int], features: Sequence[Feature], rows: Floats) -> list[int]:
    """Those of the columns that are a curve, if any."""
    if len(run) < LEAST_BY_NAME or len({features[j].unit for j in run}) > 1:
        return []
    values = rows[:, run].astype(np.float64)
    values = values[np.isfinite(values).all(axis=1)]
    if len(values) < max(0.8 * len(rows), 4):
        return []
    if _AXIS.search(stem) and stem != "T":  # T1, T2 and so on are tests or temperatures
        return run
    if len(run) < LEAST_BY_LIKENESS or not _neighbours_are_alike(values):
        return []
    return run[_without_strangers(values)] if stem in _ANONYMOUS else run


@np.errstate(all="ignore")
def _correlations(values: Floats, lag: int) -> Floats:
    """Of each column with the one `lag` further on; NaN where either is constant."""
    centred = values - values.mean(axis=0)
    scores = centred / np.linalg.norm(centred, axis=0)
    correlations: Floats = np.einsum("ij,ij->j", scores[:, :-lag], scores[:, lag:])
    return correlations


@np.errstate(all="ignore")
def _neighbours_are_alike(values: Floats) -> bool:
    """Whether near columns have one scale, and go together much more closely than far ones."""

    def likeness(lag: int) -> float:
        return abs(float(np.median(np.nan_to_num(_correlations(values, lag)))))

    n, spreads = values.shape[1], np.log(values.std(axis=0))
    far = float(np.median([likeness(n // 4), likeness(n // 3 + 1), likeness(n // 2 - 1)]))
    return any(
        1 - likeness(lag) < (1 - LEAST_LIKENESS) * (1 - far) and np.median(np.nan_to_num(steps, nan=1)) < 0.2
        for lag in LAGS
        for steps in [abs(spreads[lag:] - spreads[:-lag])]
    )


def _without_strangers(values: Floats) -> slice:
    """Without the columns at either end that lie beyond a jump such as the curve itself never makes."""
    jumps = np.sqrt(np.mean(np.diff(values, axis=1) ** 2, axis=0))
    breaks = np.flatnonzero(jumps > 4 * jumps[MOST_BESIDE:-MOST_BESIDE].max()) + 1
    pieces = itertools.pairwise([0, *breaks.tolist(), values.shape[1]])
    return slice(*max(pieces, key=lambda ends: ends[1] - ends[0]))
