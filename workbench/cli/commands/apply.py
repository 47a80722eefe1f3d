from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from algorithms.base.monitor import Monitor
from algorithms.base.notes import Topic, as_note
from workbench.analysis import spelling
from workbench.analysis.applying import write_decisions
from workbench.analysis.origin import Origin
from workbench.analysis.repeating import as_recorded, repeated
from workbench.analysis.streaming.chunks import in_pieces
from workbench.atomic import replacing
from workbench.cli import console, files, outputs
from workbench.cli.columns import column_names, corrected, declare_corrections
from workbench.cli.parser import Parser
from workbench.data.dataset import Dataset, Role
from workbench.export.rulefile import read_rule


def declare(parser: Parser) -> None:
    parser.usage = "quadric apply RULE.json FILE... [-o OUT.csv] [OPTIONS]"
    add = parser.add_argument
    add("rule", type=Path, metavar="RULE.json", help="a rule that `quadric fit` or the window saved")
    add("files", nargs="+", type=Path, metavar="FILE", help="files or a folder, in the shape that `fit` took")
    add("-o", "--output", type=Path, default="-", metavar="OUT.csv", help="by default, standard output")
    outputs.declare_force(parser)
    add("--keep", type=spelling.names, action="extend", metavar="A,B", help="columns to copy, besides the identifiers")
    add("--follow", action="store_true", help="go on judging rows as the tester writes them, until Ctrl+C")
    declare_corrections(parser)
    files.declare_reading(parser, several=False)


def run(given: argparse.Namespace, monitor: Monitor) -> None:
    outputs.check_output(given, given.output, [given.rule, *given.files], outputs.is_decisions)
    stored, reading_notes = read_rule(given.rule), list[str]()
    files.check_data(given.files)
    origin = Origin(paths=tuple(map(str, given.files)), options=files.read_options(given), combine="stack")

    def prepared(chunk: Dataset) -> Dataset:
        return _keeping(files.checked(corrected(chunk, given), given), given.keep or [])

    if given.follow:
        from workbench.cli.following import follow

        follow(stored, origin, prepared, given)
        return

    def chunks() -> Iterator[Dataset]:
        for raw in in_pieces(repeated(stored, origin), monitor):
            chunk = prepared(as_recorded(stored, raw))
            reading_notes[:] = files.reading_notes(chunk)
            yield chunk

    # Progress would be drawn in among the rows.
    if given.output == outputs.STANDARD_OUTPUT and sys.stdout.isatty():
        monitor = monitor.quiet()
    with files.offering_tables(), _opened(given.output) as stream:
        notes, counts = write_decisions(stored.rule, chunks(), stream, monitor)
    # The rule names its features, so what would be proposed for this file is beside the point.
    proposals = (Topic.proposal, Topic.gap_count)
    console.note([*(note for note in reading_notes if as_note(note).topic not in proposals), *notes])
    console.say(counts.text)


def _keeping(chunk: Dataset, names: list[str]) -> Dataset:
    kept = column_names(names, chunk)
    return replace(chunk, columns=tuple(c.used_as(Role.identifier) if c.name in kept else c for c in chunk.columns))


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    if path == outputs.STANDARD_OUTPUT:
        yield sys.stdout.buffer
        sys.stdout.flush()
    else:
        with replacing(path) as scratch, scratch.open("wb") as stream:
            yield stream
