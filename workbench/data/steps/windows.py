"""Cutting recordings into windows: a row for each, with its file, its start and a curve for each channel."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from algorithms.base.arrays import Floats
from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.notes import Note, Topic, omission
from algorithms.base.phrases import counted, listed
from algorithms.expressions.curves import LEAST_SAMPLES
from workbench.data.columns import number_column, uniquely_named
from workbench.data.curves import at_rate, hertz, unfolded
from workbench.data.dataset import Column, Dataset, Role
from workbench.data.limits import MAX_COLUMNS, check_memory
from workbench.data.matching import unit_change
from workbench.data.options import ReadOptions
from workbench.data.steps.common import after_step
from workbench.data.steps.recordings import Recording, are_recordings, are_strokes, resampled

WINDOW_OPTIONS = ("recordings", "window", "rate", "channels")
WAYS = ("windows", "whole", "rows")
USUAL_WINDOW, USUAL_SECONDS = 2_048, 0.15  # the seconds hold a few turns of a slow shaft
SHORTEST_WINDOW, LONGEST_WINDOW, USUAL_WIDTH = 64, 8_192, 16_384  # samples; the width counts all channels
ENOUGH_WINDOWS, OTHER_COLUMNS = 60, 20
SAME_RATE = 1e-3  # clocks and printed times differ by less
ONE_RECORDING = (
    "There is only one recording of {}, so stretches of each recording are held out. That cannot show whether the "
    "rule knows the class or only that unit, mounting and day. Add a second recording, or judge it on a test set."
)


@dataclass(frozen=True)
class _Cut:
    rate: float | None
    window: int
    whole: bool


def is_cut(options: ReadOptions) -> bool:
    """Whether these options ask for windows or, as `read_as`, tell of them."""
    return options.recordings != "rows" and bool(options.recordings or options.window or options.channels)


def calls_for_windows(files: Sequence[Dataset], options: ReadOptions) -> bool:
    if options.recordings not in (None, *WAYS):
        raise InputError(f"Recordings are read as {listed(WAYS, joint='or')}, not as “{options.recordings}”.")
    if options.recordings == "rows" or options.join or options.join_key is not None:
        return False
    return is_cut(options) or (len(files) > 1 and could_be_cut(files, options))


def could_be_cut(files: Sequence[Dataset], options: ReadOptions) -> bool:
    return not any(file.curves for file in files) and are_recordings(files, bool(options.rate))


def windowed(
    files: Sequence[Dataset], options: ReadOptions, combine: Callable[[list[Dataset]], Dataset], monitor: Monitor
) -> Dataset:
    """One data set of all the windows. `combine` stacks tables, and gives them their file, class and roles."""
    if tables := [file.name for file in files if file.curves]:
        raise InputError(f"{tables[0]} has a waveform in each row already, so it is not cut into windows.")
    recordings, notes = list(map(Recording.of, files)), list[str]()
    channels = _matched_channels(recordings, options.channels, notes)
    cut = _planned(recordings, len(channels), options)
    units = {name: next((column.unit for column in own if column.unit), "") for name, own in channels.items()}
    steps = [_step(recording, cut.rate) for recording in recordings]
    spans = [_spans(recording, step, cut) for recording, step in zip(recordings, steps, strict=True)]
    rows = sum(map(len, spans))
    if len(files) == len(channels) == 1:
        [[column]] = channels.values()
        block = _windows(resampled(column.values, steps[0]), spans[0], cut.window)
    else:
        check_memory(8 * rows * len(channels) * cut.window, f"Cutting {counted(rows, 'window')}", "Open fewer files.")
        block = np.empty((rows, len(channels) * cut.window))
        rooms = np.split(block, np.cumsum(list(map(len, spans)))[:-1])
        for place, (file, room) in enumerate(zip(files, rooms, strict=True)):
            monitor.report("Cutting windows", place / len(files))
            for (name, own), part in zip(channels.items(), np.hsplit(room, len(channels)), strict=True):
                values = unit_change(file, own[place], units[name], notes)(own[place].values)
                part[:] = _windows(resampled(values, steps[place]), spans[place], cut.window)
    curves = {
        name: [Column(f"{name} t{at}", values, unit=units[name], curve=name) for at, values in enumerate(part.T)]
        for name, part in zip(channels, np.hsplit(block, len(channels)), strict=True)
    }
    dataset = combine([_outline(*each, list(curves)) for each in zip(recordings, spans, steps, strict=True)])
    notes += _remarks(dataset, recordings, spans, steps, cut)
    dataset = replace(dataset, notes=(*dataset.notes, *dict.fromkeys(notes)), rate=cut.rate)
    done = f"Kept {counted(rows, 'recording')} whole, as curves" if cut.whole else f"Cut {counted(rows, 'window')}"
    return after_step(
        dataset,
        unfolded(dataset.columns, curves),
        f"{done} of {cut.window:,} samples from {listed(list(curves))}{at_rate(cut.rate)}.",
        recordings="whole" if cut.whole else "windows",
        window=cut.window,
        rate=cut.rate,
        channels=tuple(curves),
    )


def file_column(dataset: Dataset) -> Column | None:
    """The column that names each window's recording, if the rows are windows."""
    return dataset.columns[0] if is_cut(dataset.read_as) else None


def _matched_channels(
    recordings: Sequence[Recording], given: Sequence[str] | None, notes: list[str]
) -> dict[str, list[Column]]:
    """Each channel that all the files have, with its column in each."""
    first = recordings[0]
    wanted = list(dict.fromkeys(given or (column.name for column in first.channels)))
    found = {name: [recording.channel_for(name, wanted) for recording in recordings] for name in wanted}
    channels = {name: list(filter(None, own)) for name, own in found.items() if all(own)}
    if not channels:
        odd = recordings[found[wanted[0]].index(None)] if wanted else first
        has = listed([column.name for column in odd.channels]) or "no column of samples"
        raise InputError(
            f"{odd.file.name} has {has}" + f", and no channel {listed(wanted, joint='or')}" * bool(wanted) + "."
        )
    used = {column for own in channels.values() for column in own}
    lost = [name for name in wanted if name not in channels]
    lost += [] if given else [column.name for each in recordings for column in each.channels if column not in used]
    if lost:
        notes.append(f"Left out {listed(list(dict.fromkeys(lost)))}: not every file has such a channel.")
    # A lone channel that is named after its file would lend that name to every class.
    if not given and len(wanted) == 1 and len({column.name for column in used}) > 1:
        return {"signal": channels[wanted[0]]}
    return channels


def _planned(recordings: Sequence[Recording], channels: int, options: ReadOptions) -> _Cut:
    rate = _common_rate(recordings, options.rate)
    lengths = np.array([int(each.file.rows / _step(each, rate)) for each in recordings])
    if not lengths.any():
        raise InputError(f"No recording has a sample{at_rate(rate)}. Give a higher rate.")
    whole = options.recordings == "whole" if options.recordings or options.window else are_strokes(recordings)
    if options.window:
        window = options.window
    elif whole:
        window = int(lengths[lengths >= 0.8 * np.median(lengths)].min())
        if rate and not options.rate and (excess := math.ceil(window * channels / USUAL_WIDTH)) > 1:
            rate, window = rate / excess, window // excess
    else:
        wish = np.clip(rate * USUAL_SECONDS, 256, LONGEST_WINDOW) if rate else USUAL_WINDOW
        most = min(lengths.sum() / ENOUGH_WINDOWS, np.median(lengths), USUAL_WIDTH / channels)
        window = 1 << min(round(math.log2(wish)), int(math.log2(max(most, min(SHORTEST_WINDOW, lengths.max())))))
    longest = (MAX_COLUMNS - OTHER_COLUMNS) // channels
    if not LEAST_SAMPLES <= window <= longest:
        raise InputError(
            f"A window of {counted(channels, 'channel')} takes {LEAST_SAMPLES} to {longest:,} samples, not {window:,}."
        )
    return _Cut(rate, window, whole)


def _common_rate(recordings: Sequence[Recording], given: float | None) -> float | None:
    """The lowest, since no file can supply frequencies that it did not record."""
    stated = {each.file.name: each.rate for each in recordings if each.rate}
    if not stated:
        return given
    slowest = min(stated, key=stated.__getitem__)
    if not given and (silent := [each.file.name for each in recordings if not each.rate]):
        raise InputError(
            f"{slowest} was sampled at {hertz(stated[slowest])}, and no rate is stated in {listed(silent, 3)}. "
            "Give it with --rate, or in the import preview."
        )
    if given and stated[slowest] < given * (1 - SAME_RATE):
        raise InputError(
            f"{slowest} was sampled at {hertz(stated[slowest])}, so it lacks frequencies that {hertz(given)} holds."
        )
    return given or stated[slowest]


def _step(recording: Recording, rate: float | None) -> float:
    """How many of the file's own samples make one at the common rate."""
    step = recording.rate / rate if recording.rate and rate else 1.0
    return step if step > 1 + SAME_RATE else 1.0


def _spans(recording: Recording, step: float, cut: _Cut) -> list[tuple[int, int]]:
    """Each window's first sample and its end. Only a whole file may give one that is too short."""
    edges = (recording.edges() / step).astype(int).tolist()
    if cut.whole:
        return [(start, min(end, start + cut.window)) for start, end in pairwise(edges)]
    starts = (at for start, end in pairwise(edges) for at in range(start, end - cut.window + 1, cut.window))
    return [(at, at + cut.window) for at in starts] or [(0, edges[1])]


def _stretches_cut(recording: Recording, spans: Sequence[tuple[int, int]], step: float) -> int:
    """How many of the recording's stretches gave a window. Each one's first begins at its edge."""
    return int(np.isin((recording.edges()[:-1] / step).astype(int), [start for start, _ in spans]).sum())


def _windows(values: Floats, spans: Sequence[tuple[int, int]], window: int) -> Floats:
    """Windows × samples: a view where they lie end to end. A short one ends in gaps."""
    if spans[-1][1] == len(spans) * window <= len(values) and all(end - start == window for start, end in spans):
        return values[: spans[-1][1]].reshape(-1, window)
    windows = np.full((len(spans), window), np.nan)
    for row, (start, end) in zip(windows, spans, strict=True):
        piece = values[start:end]
        row[: len(piece)] = piece
    return windows


def _outline(recording: Recording, spans: Sequence[tuple[int, int]], step: float, channels: Sequence[str]) -> Dataset:
    """A row for each window, with a stand-in for each curve. Its start counts the file's own samples from 0."""
    starts = np.ceil(np.array(spans)[:, 0] * step)
    inside = np.minimum(starts + step, recording.file.rows - 1).astype(int) if step > 1 else starts.astype(int)
    stand_ins = [Column(f"{name} t0", np.zeros(len(spans)), curve=name) for name in channels]
    columns = [number_column("start", starts, role=Role.identifier), *stand_ins]
    columns += [mark.take(inside) for mark in recording.marks]
    return replace(recording.file, columns=tuple(uniquely_named(columns)), roles_saved=False, rate=None)


def _remarks(
    dataset: Dataset,
    recordings: Sequence[Recording],
    spans: Sequence[Sequence[tuple[int, int]]],
    steps: Sequence[float],
    cut: _Cut,
) -> list[str]:
    def named(flags: Sequence[object]) -> str:
        return listed([each.file.name for each, flag in zip(recordings, flags, strict=True) if flag], 3)

    notes, pieces = [], list(zip(recordings, spans, steps, strict=True))
    if cut.rate and (faster := named([step > 1 for step in steps])):
        notes.append(f"Brought {faster} down to {hertz(cut.rate)}. Levels are kept, and higher frequencies are lost.")
    if short := named([any(end - start < cut.window for start, end in own) for own in spans]):
        notes.append(f"Too short for {cut.window:,} samples: {short}.")
    if any(lost := [len(each.edges()) - 1 - _stretches_cut(each, own, step) for each, own, step in pieces]):
        stretches = counted(sum(lost), "stretch", "stretches")
        notes.append(omission(f"Left out {stretches} of {named(lost)}: too short for {cut.window:,} samples."))
    ends = [each.file.rows / step - own[-1][1] for each, own, step in pieces]
    if cut.whole and (longer := named([end > cut.window / 100 for end in ends])):
        notes.append(f"Only the first {cut.window:,} samples of {longer} are used.")
    if not cut.rate:
        told = "No sample rate is stated, so frequencies are in cycles per sample. Give it in Data, or with --rate."
        notes.append(Note(told, Topic.proposal))
    for label in dataset.having(Role.label) if not cut.whole else ():
        codes, classes = label.coded()
        files = dataset.columns[0].values
        if lone := [name for k, name in enumerate(classes) if len(np.unique(files[codes == k])) == 1]:
            notes.append(Note(ONE_RECORDING.format(listed(lone)), Topic.proposal))
    return notes
