from __future__ import annotations

import argparse
from pathlib import Path

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.notes import Topic, as_note
from workbench.analysis.drift import DriftWatch
from workbench.analysis.origin import Origin
from workbench.analysis.repeating import as_recorded, repeated
from workbench.analysis.streaming.chunks import in_pieces
from workbench.cli import console, files
from workbench.cli.columns import corrected, declare_corrections
from workbench.cli.parser import Parser
from workbench.export.rulefile import read_rule

DRIFTED = 3


def declare(parser: Parser) -> None:
    parser.usage = "quadric drift RULE.json FILE... [OPTIONS] [--json]"
    add = parser.add_argument
    add("rule", type=Path, metavar="RULE.json", help="a rule that `quadric fit` or the window saved")
    add("files", nargs="+", type=Path, metavar="FILE", help="files or a folder, the oldest first, as `fit` took them")
    add("--json", action="store_true", help="write JSON instead of sentences; either way the status is 3 on drift")
    add("--label", metavar="COLUMN", help="the column of classes, if it is not named as in the rule's own file")
    add("--group", metavar="COLUMN", help="the column of batches, likewise")
    declare_corrections(parser)
    files.declare_reading(parser, several=False)


def run(given: argparse.Namespace, monitor: Monitor) -> int:
    stored, notes = read_rule(given.rule), list[str]()
    watch = DriftWatch(stored, given.label or "", given.group or "")
    files.check_data(given.files)
    origin = Origin(paths=tuple(map(str, given.files)), options=files.read_options(given), combine="stack")
    with files.offering_tables():
        for raw in in_pieces(repeated(stored, origin), monitor):
            chunk = files.checked(corrected(as_recorded(stored, raw), given), given)
            for name in filter(None, (given.label, given.group)):
                chunk.column(name)
            notes = files.reading_notes(chunk)
            watch.add(chunk, monitor)
    found = watch.result()
    if not found.drift.rows:
        raise InputError(f"{origin.title} has no row with a reading, so drift cannot be judged.")
    if given.json:
        console.show_json(found.facts)
    else:
        console.show(found.headline, *found.sentences)
    console.note(
        [*(note for note in notes if as_note(note).topic not in (Topic.proposal, Topic.gap_count)), *found.notes]
    )
    return DRIFTED if found.drifted else 0
