"""Reading new files for a saved rule, as `apply` and `drift` both do."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

from algorithms.base.monitor import Monitor
from algorithms.base.notes import Topic, as_note
from workbench.analysis.origin import Origin
from workbench.analysis.repeating import as_recorded, repeated
from workbench.analysis.streaming.chunks import in_pieces
from workbench.cli import files
from workbench.cli.columns import corrected
from workbench.cli.parser import Parser
from workbench.data.dataset import Dataset
from workbench.export.rulefile import read_rule


def declare(parser: Parser, files_help: str) -> None:
    parser.add_argument("rule", type=Path, metavar="RULE.json", help="a rule that `quadric fit` or the window saved")
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help=files_help)


class NewData:
    """The rule and the files that a command names."""

    def __init__(self, given: argparse.Namespace) -> None:
        self._given, self.stored = given, read_rule(given.rule)
        files.check_data(given.files)
        self.origin = Origin(paths=tuple(map(str, given.files)), options=files.read_options(given), combine="stack")
        self.notes: list[str] = []  # on reading, as far as `chunks` has come

    def chunks(self, monitor: Monitor) -> Iterator[Dataset]:
        """The files in pieces, read as the rule's own file was, and then corrected as the options say."""
        with files.offering_tables():
            for raw in in_pieces(repeated(self.stored, self.origin), monitor):
                chunk = self.corrected(as_recorded(self.stored, raw))
                # The rule names its features, so what would be proposed for this file is beside the point.
                self.notes = [note for note in files.reading_notes(chunk) if as_note(note).topic != Topic.proposal]
                yield chunk

    def corrected(self, chunk: Dataset) -> Dataset:
        return files.checked(corrected(chunk, self._given), self._given)
