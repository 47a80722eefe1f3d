"""`quadric apply`: a saved rule's decision for every row of some files, as CSV."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from algorithms.base.monitor import Monitor
from workbench.analysis import spelling
from workbench.analysis.applying import write_decisions
from workbench.atomic import replacing
from workbench.cli import console, files, new_data, outputs
from workbench.cli.columns import column_names, declare_corrections
from workbench.cli.parser import Parser
from workbench.data.dataset import Dataset, Role


def declare(parser: Parser) -> None:
    parser.usage = "quadric apply RULE.json FILE... [-o OUT.csv] [OPTIONS]"
    add = parser.add_argument
    new_data.declare(parser, "files or a folder, in the shape that `fit` took")
    add("-o", "--output", type=Path, default="-", metavar="OUT.csv", help="by default, standard output")
    outputs.declare_force(parser)
    add("--keep", type=spelling.names, action="extend", metavar="A,B", help="columns to copy, besides the identifiers")
    add("--follow", action="store_true", help="go on judging rows as the tester writes them, until Ctrl+C")
    declare_corrections(parser)
    files.declare_reading(parser, several=False)


def run(given: argparse.Namespace, monitor: Monitor) -> None:
    outputs.check_output(given, given.output, [given.rule, *given.files], outputs.is_decisions)
    data, kept = new_data.NewData(given), given.keep or []
    if given.follow:
        from workbench.cli.following import follow

        follow(data.stored, data.origin, lambda chunk: _keeping(data.corrected(chunk), kept), given)
        return

    # Progress would be drawn in among the rows.
    if given.output == outputs.STANDARD_OUTPUT and sys.stdout.isatty():
        monitor = monitor.quiet()
    chunks = (_keeping(chunk, kept) for chunk in data.chunks(monitor))
    with _opened(given.output) as stream:
        notes, counts = write_decisions(data.stored.rule, chunks, stream, monitor)
    console.note([*data.notes, *notes])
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
