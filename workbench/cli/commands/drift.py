"""`quadric drift`: whether the measurements have moved since a saved rule was learnt."""

from __future__ import annotations

import argparse

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.analysis.drift import DriftWatch
from workbench.cli import console, files, new_data
from workbench.cli.columns import declare_corrections
from workbench.cli.parser import Parser

DRIFTED = 3


def declare(parser: Parser) -> None:
    parser.usage = "quadric drift RULE.json FILE... [OPTIONS] [--json]"
    add = parser.add_argument
    new_data.declare(parser, "files or a folder, the oldest first, as `fit` took them")
    add("--json", action="store_true", help="write JSON instead of sentences; either way the status is 3 on drift")
    add("--label", metavar="COLUMN", help="the column of classes, if it is not named as in the rule's own file")
    add("--group", metavar="COLUMN", help="the column of batches, likewise")
    declare_corrections(parser)
    files.declare_reading(parser, several=False)


def run(given: argparse.Namespace, monitor: Monitor) -> int:
    data = new_data.NewData(given)
    watch = DriftWatch(data.stored, given.label or "", given.group or "")
    for chunk in data.chunks(monitor):
        for name in filter(None, (given.label, given.group)):
            chunk.column(name)  # refuses a name that is not there
        watch.add(chunk, monitor)
    found = watch.result()
    if not found.drift.rows:
        raise InputError(f"{data.origin.title} has no row with a reading, so drift cannot be judged.")
    if given.json:
        console.show_json(found.facts)
    else:
        console.show(found.headline, *found.sentences)
    console.note([*data.notes, *found.notes])
    return DRIFTED if found.drifted else 0
