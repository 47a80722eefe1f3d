"""What the files of one follower have in common."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from algorithms.base.monitor import Monitor
from workbench.data.dataset import Dataset
from workbench.data.following.ledger import RowLedger
from workbench.data.following.open_runs import OpenRuns
from workbench.data.following.shaping import Shaper
from workbench.data.following.table_feed import TableFeed
from workbench.data.following.wanted import Wanted
from workbench.data.options import ReadOptions
from workbench.data.steps.long_log import long_log


class FollowerState:
    """What a follower's files share. A *family* is a path that the tester writes to, with all rotated from it."""

    def __init__(self, wanted: Wanted, clock: Callable[[], float], *, names_files: bool) -> None:
        self.wanted, self.clock, self.last_change = wanted, clock, 0.0
        self.ledger, self.shaper = RowLedger(), Shaper(wanted, names_files=names_files)
        self.notices: list[str] = []
        self.options: ReadOptions | None = None  # once a file has given rows
        self.decimal: str | None = None  # once a file has shown it
        self.ends_lines: bool | None = None  # whether a file's last line has a line end
        self.rotating: set[Path] = set()  # the families that have had several files
        self.feeds: dict[Path, object] = {}  # the last of each family to give rows
        self.runs: dict[Path, OpenRuns] = {}  # by family, since a run may go on in the next file

    def layout_of(self, family: Path) -> TableFeed | None:
        return feed if isinstance(feed := self.feeds.get(family), TableFeed) else None

    def check(self, table: Dataset, options: ReadOptions) -> None:
        """Raise for a table that lacks a column. In a long log, the tests may be yet to come."""
        if not long_log(table, options):
            self.wanted.check(self.shaper.stepped(table, options, Monitor()))
