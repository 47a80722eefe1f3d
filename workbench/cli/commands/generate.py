"""`quadric generate`: a made-up data set whose true densities are known."""

from __future__ import annotations

import argparse
import filecmp
import sys
import tempfile
from pathlib import Path

from algorithms.base.monitor import Monitor
from algorithms.base.phrases import counted
from algorithms.synthetic import GENERATORS, generator_named
from workbench.cli import console, outputs
from workbench.cli.parser import Parser
from workbench.cli.settings import declare_set, option_values, options_help
from workbench.data.dataset import Dataset
from workbench.data.generated import Recipe, generate
from workbench.data.writing import save, write_csv


def declare(parser: Parser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="one of the generators below")
    add("--rows", type=int, metavar="N", help="by default, the generator's own number")
    add("--seed", type=int, default=0, metavar="S", help="the same seed gives the same rows (0)")
    declare_set(parser, "one of the generator's options")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help=".csv or .h5; - for CSV on standard output")
    outputs.declare_force(parser)
    parser.appendix = _generators_help


def run(given: argparse.Namespace, monitor: Monitor) -> None:
    path: Path = given.output
    options = option_values(given, generator_named(given.name).options)
    dataset = generate(Recipe(given.name, given.rows, given.seed, options), monitor)
    if path == outputs.STANDARD_OUTPUT:
        write_csv(sys.stdout.buffer, dataset.columns, True, monitor.quiet())
        return
    outputs.check_output(given, path, (), lambda _: outputs.is_generated(path) or _holds(path, dataset, monitor))
    save(dataset, path, monitor)
    outputs.remember_generated(path, given.name)
    console.say(f"Wrote {counted(dataset.rows, 'row')} to {path}.")


def _holds(path: Path, dataset: Dataset, monitor: Monitor) -> bool:
    """Whether saving would change no byte, as when the same command made the file on another computer."""
    with tempfile.TemporaryDirectory() as folder:
        save(dataset, Path(folder, path.name), monitor)
        return filecmp.cmp(Path(folder, path.name), path, shallow=False)


def _generators_help() -> str:
    lines = ["generators, and their options for --set with the defaults:"]
    for generator in GENERATORS.values():
        about = f"{generator.title}, {generator.rows:,} rows. {generator.summary}"
        lines += ["", *console.glossary([(generator.name, about)]), *options_help(generator.options)]
    return "\n".join(lines)
