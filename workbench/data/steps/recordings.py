"""A file that is a recording: its channels, its sample rate, and whether it is one stroke or goes on and on."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeVar

import numpy as np

from algorithms.base.arrays import Floats, Ints
from algorithms.base.errors import InputError
from workbench.data.dataset import Column, Dataset
from workbench.data.matching import loose_name
from workbench.data.vocabulary import Hint, hint, mentions_time
from workbench.units import conversion

MOST_CHANNELS = 32
LEAST_ROWS = 32
LEAST_RATE = 50  # hertz; a slower time column belongs to a log of readings
LEAST_STROKES = 6  # files
_SURVEYED_SAMPLES, _SURVEYED_FILES = 20_000, 12
T = TypeVar("T")
_TIME = re.compile(r"t|s|x_value|secs?|seconds?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Recording:
    """A file's columns, sorted into channels, marks and an axis."""

    file: Dataset
    channels: tuple[Column, ...]
    marks: tuple[Column, ...]  # columns that name stretches of it, such as a class
    axis: Column | None  # its time, travel or frequency
    rate: float | None

    @staticmethod
    def of(file: Dataset) -> Recording:
        axes = [column for place, column in enumerate(file.columns) if _is_axis(column, place)]
        axes = axes if len(axes) < len(file.columns) else []
        rest = [column for column in file.columns if column not in axes]
        marks = tuple(filter(_is_mark, rest))
        channels = tuple(c for c in rest if c.numeric and c not in marks and not np.isnan(c.values[:100]).all())
        rate = file.rate or next(filter(None, map(_rate_along, axes)), None)
        return Recording(file, channels, marks, next(iter(axes), None), rate)

    def edges(self) -> Ints:
        """The first row of each stretch in which no mark changes, and then the end."""
        changes = [_changes(mark) for mark in self.marks]
        return np.unique(np.concatenate([[0, self.file.rows], *changes])).astype(np.int64)

    def channel_for(self, name: str, wanted: Sequence[str]) -> Column | None:
        """Its channel that answers to one of the `wanted` names, even if this file numbers them differently."""
        own = [column.name for column in self.channels]
        for key in (str, loose_name, _unprefixed, _unnumbered):
            keys, wanted_keys = list(map(key, own)), list(map(key, wanted))
            if keys.count(key(name)) == wanted_keys.count(key(name)) == 1:
                return self.channels[keys.index(key(name))]
        are_renumbered = list(map(_unnumbered, own)) == list(map(_unnumbered, wanted)) and set(own).isdisjoint(wanted)
        return self.channels[wanted.index(name)] if are_renumbered or len(own) == len(wanted) == 1 else None


def are_recordings(files: Sequence[Dataset], has_rate: bool) -> bool:
    """Whether these files look like recordings. `has_rate` says that the user gave a sample rate."""
    if any(len(file.columns) > MOST_CHANNELS or file.read_as.pivot for file in files):
        return False
    some = _some(files)
    if any(column.limits for file in some for column in file.columns):
        return False
    recordings = [Recording.of(file.take(slice(_SURVEYED_SAMPLES))) for file in some]
    if np.median([file.rows for file in some]) < LEAST_ROWS or not all(map(_has_only_channels, recordings)):
        return False
    if has_rate or any(each.file.rate or (each.rate or 0) >= LEAST_RATE for each in recordings):
        return True
    if all(each.axis and (each.axis.unit or not _is_whole(each.axis.values)) for each in recordings):
        return are_strokes(list(map(Recording.of, some)))
    # A text file of several columns is a table, in which sites that take turns would look like a vibration.
    are_arrays = all(each.file.read_as.header_line is None or len(each.channels) == 1 for each in recordings)
    return are_arrays and 2 * sum(any(map(_oscillates, each.channels)) for each in recordings) >= len(recordings)


def are_strokes(recordings: Sequence[Recording]) -> bool:
    """Whether the files are about equally long, and take the same course from start to end."""
    some = _some(recordings)
    lengths = np.array([each.file.rows / (each.rate or 1) for each in some])
    if len(some) < LEAST_STROKES or np.mean(abs(lengths / np.median(lengths) - 1) < 0.25) < 0.75:
        return False
    channels = zip(*(each.channels for each in some if each.file.rows >= LEAST_ROWS), strict=False)
    return any(_share_a_course([column.values for column in same]) for same in channels)


def resampled(values: Floats, step: float) -> Floats:
    """With one sample for every `step`, and the same level up to nine tenths of the new highest frequency."""
    if step == 1:
        return values
    import scipy.signal

    up, down = Fraction(1 / step).limit_denominator(max(1_000, round(2 * step))).as_integer_ratio()
    # SciPy takes the taps themselves as a window, which its stubs do not say.
    taps: Any = scipy.signal.firwin(64 * down + 1, 1 / down, window=("kaiser", 8.0))
    slower: Floats = scipy.signal.resample_poly(values, up, down, window=taps, padtype="edge")
    return slower


def _some(items: Sequence[T]) -> Sequence[T]:
    return items[:: -(-len(items) // _SURVEYED_FILES)]


def _has_only_channels(recording: Recording) -> bool:
    """No column names a class or a part, and any text is a clock or a stray remark."""
    hints = {hint(column.name, column.unit) for column in recording.file.columns if column is not recording.axis}
    return bool(recording.channels) and not recording.marks and hints.isdisjoint({Hint.LABEL, Hint.SERIAL})


def _is_whole(values: Floats) -> bool:
    return bool((values[:1_000] % 1 == 0).all())


def _is_time(column: Column) -> bool:
    named = hint(column.name, column.unit) == Hint.TIME or mentions_time(column.name) or _TIME.fullmatch(column.name)
    return bool(named) or column.unit in ("s", "ms", "us", "µs", "ns")


def _is_axis(column: Column, place: int) -> bool:
    if not column.numeric or not (place == 0 or _is_time(column)):
        return False
    some = column.values[:: len(column.values) // 1_000 + 1]
    return bool((np.diff(some) >= 0).all() and some[-1] > some[0]) and (_is_time(column) or _is_even(some))


def _is_even(values: Floats) -> bool:
    """Whether they rise in equal steps, as far as their printed digits tell."""
    line = np.linspace(values[0], values[-1], len(values))
    return bool(abs(values - line).max() <= (values[-1] - values[0]) * max(0.002, 0.5 / len(values)))


def _rate_along(axis: Column) -> float | None:
    """From a time in even steps. Without a unit it is in seconds, unless it only counts."""
    values = axis.values
    if not _is_time(axis) or not _is_even(values[:: len(values) // 1_000 + 1]) or (not axis.unit and _is_whole(values)):
        return None
    try:
        first, last = conversion(axis.unit or "s", "s")(values[[0, -1]])
    except InputError:
        return None
    return float(f"{(len(values) - 1) / (last - first):.5g}")


def _changes(column: Column) -> Ints:
    gaps = column.gaps()
    return np.flatnonzero((column.values[1:] != column.values[:-1]) & ~(gaps[1:] & gaps[:-1])) + 1


def _is_mark(column: Column) -> bool:
    names_stretches = hint(column.name, column.unit) in (Hint.LABEL, Hint.MAYBE_LABEL, Hint.BATCH, Hint.SERIAL)
    if column.numeric and not (names_stretches and _is_whole(column.values)):
        return False
    return 2 * column.gaps().sum() < len(column.values) and len(_changes(column)) * LEAST_ROWS < len(column.values)


def _oscillates(column: Column) -> bool:
    """Whether it swings against itself at some lag, as neither separate parts nor a drift do."""
    values = np.nan_to_num(column.values - np.nanmean(column.values))
    if len(values) < 512 or not values.any():
        return False
    likeness = np.fft.irfft(abs(np.fft.rfft(values / abs(values).max(), 2 * len(values))) ** 2)
    return bool(likeness[: min(len(values) // 20, 500)].min() < -max(0.2, 6 / len(values) ** 0.5) * likeness[0])


@np.errstate(all="ignore")
def _share_a_course(channels: Sequence[Floats]) -> bool:
    """Whether the level or the spread changes along the files, by much and alike in all of them."""
    pieces = [np.array_split(each, 16) for each in channels]
    levels, spreads = (np.array([[of(piece) for piece in own] for own in pieces]) for of in (np.mean, np.std))
    size = np.sqrt(levels.var(axis=1) + (spreads**2).mean(axis=1))[:, None]
    courses = (np.median(np.nan_to_num(each / size), axis=0) for each in (levels - levels.mean(1)[:, None], spreads))
    return any(course.std() > 0.35 for course in courses)


def _unprefixed(name: str) -> str:
    """X105_ch1 and X118_ch1 are one channel."""
    return re.sub(r"\d+(?=.*\D)", "", loose_name(name))


def _unnumbered(name: str) -> str:
    return re.sub(r"\d+", "", loose_name(name))
