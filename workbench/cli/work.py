"""From a command's options to a judged rule, by the same steps as the window."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.methods import Screening
from workbench.analysis import pipeline
from workbench.analysis.command_line import TEST
from workbench.analysis.entry import Entry
from workbench.analysis.kinds import kind_for
from workbench.analysis.origin import Origin
from workbench.analysis.outcome import Outcome
from workbench.analysis.problem import Problem, lone_class
from workbench.analysis.recordings import is_uncut_recording
from workbench.analysis.relabelling import prepared
from workbench.analysis.repeating import repeated_for_test
from workbench.analysis.spec_limits import limited
from workbench.analysis.streaming.fitting import STREAM_BYTES, analyse_stream, is_large
from workbench.analysis.streaming.passing import start_of
from workbench.cli import files
from workbench.cli.columns import declare_columns, edits_of, has_edits, merge_offers
from workbench.cli.parser import Parser
from workbench.cli.settings import chosen_method, declare_settings, settings_of
from workbench.data.dataset import Dataset, Role
from workbench.data.edits import edited
from workbench.data.limits import ExceedsMemory
from workbench.data.options import GUESS
from workbench.data.readers import format_titles

SCREEN_ADVICE = "If these are good parts, --method screen learns from them alone."


def declare(parser: Parser, *, streams: bool) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=format_titles())
    parser.add_argument(
        "--test",
        type=Path,
        action="append",
        metavar="FILE",
        help="Judge the rule on this file instead of on folds. Every option for columns and reading has a twin "
        "for it, such as --test-table.",
    )
    if streams:
        parser.add_argument(
            "--stream",
            action=argparse.BooleanOptionalAction,
            help="Read the files piece by piece, in bounded memory. This starts by itself for files that do not fit, "
            f"and above {STREAM_BYTES // 10**6} MB for the methods that then still learn from every row.",
        )
    else:
        parser.set_defaults(stream=False)
    declare_columns(parser)
    declare_settings(parser)
    files.declare_reading(parser)
    declare_columns(parser, TEST)
    files.declare_reading(parser, TEST)


def inputs(given: argparse.Namespace) -> list[Path]:
    return [*given.files, *(given.test or ()), *(given.spec_file or ())]


def origin_of(given: argparse.Namespace, paths: Sequence[Path], prefix: str = "") -> Origin:
    paths = files.data_among(given, paths, prefix)
    options, combine = files.read_options(given, prefix), files.option(given, "combine", prefix)
    return Origin(paths=tuple(map(str, paths)), options=options, combine=combine)


def read(given: argparse.Namespace, origin: Origin, monitor: Monitor, prefix: str = "") -> Dataset:
    with files.offering_tables(prefix):
        return files.checked(origin.load(monitor), given, prefix)


def entry_of(given: argparse.Namespace, origin: Origin, raw: Dataset, *, proposing: bool = True) -> Entry:
    """The data set with the edits and settings of the options. With `proposing`, it may choose its own method."""
    edits = edits_of(given, raw)
    roles = edited(raw, edits.columns_only(edits.roles))
    has_target = bool(roles.having(Role.target))
    if not (has_target or roles.having(Role.label)) and kind_for(given.method, has_target).needs_truth:
        spec = " --method spec makes its own limits the rule." * bool(limited(roles))
        advice = files.no_label_advice(roles, f"{spec} {SCREEN_ADVICE}")
        raise InputError(f"{raw.name}: {lone_class(raw)}{advice}")
    if not roles.having(Role.feature):
        raise InputError(f"{raw.name} has no column that looks like a measurement. Name them with --features.")
    settings = settings_of(given, has_target)
    if proposing and not (given.method or given.set) and (method := pipeline.proposed_method(edited(raw, edits))):
        settings = settings.with_method(method, {})
    return Entry(raw.name, raw, origin, edits, settings)


def problem_in(entry: Entry) -> Problem:
    """The entry's problem. Stakes for classes that are not there are refused, where the window sets them aside."""
    problem = pipeline.pose(edited(entry.raw, entry.edits), entry.settings)
    try:
        pipeline.kind_chosen(entry.settings, problem).check(problem)
    except InputError as error:
        raise (InputError(f"{error} {SCREEN_ADVICE}") if len(problem.classes) == 1 else error) from None
    if problem.classes:
        entry.settings.stakes.policy(problem.classes, np.ones(len(problem.classes)))
    return problem


def analysed(given: argparse.Namespace, monitor: Monitor) -> tuple[Entry, Outcome, Dataset | None]:
    """Read, fit and judge as the options say. Return the entry, the outcome with all notes, and any test set."""
    origin = origin_of(given, given.files)
    raw = _whole(given, origin, monitor)
    if raw is not None:
        if isinstance(chosen_method(given, given.target is not None), Screening) and is_uncut_recording(origin, raw):
            origin = msgspec.structs.replace(origin, options=origin.options.but(recordings="windows"))
            raw = read(given, origin, monitor)
        entry = entry_of(given, origin, raw)
        problem = problem_in(entry)
        test = test_set(given, entry, monitor)
        outcome = pipeline.analyse(problem, entry.settings, monitor, test)
    else:
        with files.offering_tables():
            entry = entry_of(given, origin, files.checked(start_of(origin, monitor), given))
        test = test_set(given, entry, monitor)
        sample, outcome = analyse_stream(entry, monitor, test)
        files.checked(sample, given)
    dataset = outcome.problem.dataset
    notes = (*outcome.notes, *_displaced(given, entry, dataset), *data_notes(dataset, test))
    return entry, replace(outcome, notes=notes), test


def data_notes(dataset: Dataset, test: Dataset | None = None) -> list[str]:
    notes = [*files.reading_notes(dataset), *merge_offers(dataset)]
    if test is None:
        return notes
    same_table = test.read_as.but(pivot=None, recordings=None) == dataset.read_as.but(pivot=None, recordings=None)
    if test.excluded is None and same_table and _hashes(test) & _hashes(dataset):
        notes.append("The test set holds the training rows, so the figures flatter the rule.")
    return notes + [f"{test.name}: {note}" for note in files.reading_notes(test, TEST)]


def test_set(given: argparse.Namespace, entry: Entry, monitor: Monitor) -> Dataset | None:
    if not given.test:
        if has_edits(given, TEST) or files.read_options(given, TEST) != GUESS:
            raise InputError("Options that begin with --test- go with --test FILE.")
        return None
    with files.offering_tables(TEST):
        origin = repeated_for_test(entry, origin_of(given, given.test, TEST))
    raw = read(given, origin, monitor, TEST)
    return prepared(raw, edits_of(given, raw, TEST), entry.raw, entry.edits)


def _whole(given: argparse.Namespace, origin: Origin, monitor: Monitor) -> Dataset | None:
    """The whole data set, or None if the files are to be read piece by piece."""
    if given.stream is not None:
        return None if given.stream else read(given, origin, monitor)
    method = chosen_method(given, given.target is not None)
    if is_large(origin.paths) and method.streams(settings_of(given, given.target is not None).options[method.name]):
        return None
    try:
        return read(given, origin, monitor)
    except ExceedsMemory:
        return None


def _displaced(given: argparse.Namespace, entry: Entry, dataset: Dataset) -> list[str]:
    """Notes on a proposed label that gave way to the user's own, and was not made a feature."""
    named = {name for name, _ in entry.edits.roles}
    if given.features or not (given.label or given.target or given.limits):
        return []
    return [
        f"{column.name} looks like a label, so it is not used. To learn from it, name it in --keep."
        for column in entry.raw.having(Role.label)
        if column.numeric and column.name not in (*named, *dataset.giveaways)
    ]


def _hashes(dataset: Dataset) -> set[str]:
    return {source.sha256 for source in dataset.sources}
