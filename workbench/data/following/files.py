"""One followed file: when its rows are complete, and which of them are new."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from workbench.data.dataset import Dataset
from workbench.data.delimited.findings import excerpt
from workbench.data.following.handles import Stamp
from workbench.data.following.ledger import Keys, TrailPlace, keys_of
from workbench.data.following.open_runs import OpenRuns
from workbench.data.following.reading import FileReading
from workbench.data.following.record_feeds import JsonFeed, TesterFeed
from workbench.data.following.shared import FollowerState
from workbench.data.following.table_feed import TOP_LINES, TableFeed
from workbench.data.following.watching import WatchedPath, is_rotation
from workbench.data.steps.long_log import long_log
from workbench.data.steps.windows import file_column

# Seconds without a change.
SETTLED = 1  # a file that is written in one go is whole
QUIET = 5  # so is one that is written in a few goes
LEFT = 60  # the tester has gone on to another file
ABANDONED = 600  # no test takes so long
_HEADER_LINES = 30  # with no more, the table may be yet to come
_BUFFER_BYTES = 512  # a writer's buffer is a multiple of this, and ends in mid-line


class FollowedFile:
    """One file that is followed, under whatever names it takes."""

    def __init__(self, shared: FollowerState, watch: WatchedPath, path: Path, family: Path, *, is_old: bool) -> None:
        self.watch, self.path, self.family = watch, path, family
        self.stamp: Stamp | None = None  # when it was last looked at
        self.is_absent = False
        self._shared, self._may_be_old = shared, is_old
        self._reading = FileReading(shared, shared.layout_of(family))
        self._place: TrailPlace | None = None
        self._read: Stamp | None = None  # when it was last read
        self._age = 0.0  # when the following began, if it has not changed since
        self._begun: Stamp | None = None
        self._changed = self._last_read = shared.clock()
        self._trouble: InputError | None = None
        self._told = self._took_last_line = self._is_put_away = False
        self._parts = 0

    @property
    def has_rows(self) -> bool:
        return self._place is not None

    @property
    def is_waiting(self) -> bool:
        feed, runs = self._reading.feed, self._own_runs
        has_open_run = bool(runs and runs.is_waiting) or (isinstance(feed, TesterFeed) and feed.is_waiting)
        return feed is not None and (self._has_open_line or has_open_run)

    @property
    def _has_open_line(self) -> bool:
        return bool(self._reading.cursor and self._reading.cursor.unfinished.strip()) and not self._took_last_line

    @property
    def is_lively(self) -> bool:
        return self._quiet < QUIET

    @property
    def is_over(self) -> bool:
        return self._quiet > ABANDONED

    def is_in(self, path: Path, stamp: Stamp) -> bool:
        """Whether the path holds this file, perhaps grown. Of a file that is read whole, the ledger tells that."""
        cursor = None if self._reading.is_packed_text else self._reading.cursor
        with suppress(FileNotFoundError):
            return cursor.is_in(path) if cursor else self.stamp is not None and stamp[:2] == self.stamp[:2]
        return False

    def has_moved_to(self, path: Path, stamp: Stamp) -> bool:
        assert self.stamp is not None
        is_kin = (
            stamp.inode == self.stamp.inode or stamp[:2] == self.stamp[:2] or is_rotation(path.name, self.path.name)
        )
        is_log = self._place is not None and len(self._place.trail.keys) > 1
        return self.has_rows and (is_kin or is_log) and self.is_in(path, stamp)

    def leave(self) -> None:
        """Another file has taken its path, and this one is not to be found."""
        if self.has_rows and self._has_open_line:
            self._tell(f"{self.path.name} began anew before its last line was complete.")

    def rows(self, stamp: Stamp, monitor: Monitor, *, is_named: bool) -> Iterator[Dataset]:
        """The rows that have become complete. Trouble with the content is raised only if the user named this file."""
        if stamp != self.stamp:
            is_first = self._may_be_old and self.stamp is None
            self._age = self._shared.clock() - stamp.modified / 1e9 if is_first else 0
            self.stamp, self._changed = stamp, self._shared.clock()
            self._shared.last_change = self._changed
        if self._is_put_away:
            return
        try:
            for piece in self._complete_rows(stamp, monitor):
                self._parts += piece.rows
                yield piece
        except InputError as error:
            self._trouble, self._read = error, stamp
            if self.has_rows and not self._reading.is_whole:  # those lines will not be read again
                self._tell(f"Some lines of {self.path.name} were left out. {error}")
                self._trouble = None
        self._tell_trouble(is_named=is_named)
        if self._parts == 1 and self.watch.is_folder and not self.is_waiting and (self._is_old or self._quiet >= LEFT):
            self._put_away()

    def _complete_rows(self, stamp: Stamp, monitor: Monitor) -> Iterator[Dataset]:
        if stamp != self._read and stamp.size:
            yield from self._new_rows(stamp, monitor)
        if self.is_waiting:
            yield from self._last_rows(stamp, monitor)

    def _put_away(self) -> None:
        """A folder may gain thousands of parts, so only their stamps are kept. One that changes is read afresh."""
        if self._is_newest:
            del self._shared.feeds[self.family]
            self._shared.runs.pop(self.family, None)
        self._reading, self._is_put_away = FileReading(self._shared, None), True

    @property
    def _quiet(self) -> float:
        return self._shared.clock() - self._changed

    @property
    def _is_old(self) -> bool:
        """Whether it had long been finished when the following began."""
        return self._age > LEFT

    @property
    def _own_runs(self) -> OpenRuns | None:
        return self._shared.runs.get(self.family) if self._is_newest else None

    @property
    def _is_newest(self) -> bool:
        return self._reading.feed is not None and self._shared.feeds.get(self.family) is self._reading.feed

    def _new_rows(self, stamp: Stamp, monitor: Monitor) -> Iterator[Dataset]:
        reading, self._trouble = self._reading, None
        if not self.has_rows and stamp != self._begun:
            self._took_last_line = False
            reading.begin(self.path)
            self._begun = stamp
        if not reading.is_whole:
            for table in self._after_last_line(monitor) if self._took_last_line else reading.tables(self.path, monitor):
                yield from self._pieces(table, monitor)
        if reading.is_whole:
            grows = reading.reader is not None and reading.reader.grows
            is_due = grows and self._shared.clock() - self._last_read >= QUIET
            if not (is_due or self._is_old or self._quiet >= SETTLED):
                return
            table, self._last_read = reading.whole(self.path, monitor), self._shared.clock()
            # Names from a summary at the end of such a file fill in text of the earlier rows.
            telling = [c for c in table.columns if (c.numeric or not grows) and c is not file_column(table)]
            if new := self._unseen(table, keys_of(telling, table.rows), 1):
                yield self._shared.shaper.finished(new, self.path, monitor)
        elif reading.cursor and self.has_rows and not reading.cursor.unfinished and self._shared.ends_lines is None:
            self._shared.ends_lines = True
        self._read = stamp

    def _after_last_line(self, monitor: Monitor) -> Iterator[Dataset]:
        """The line that was taken without its end must not come again."""
        cursor, feed = self._reading.cursor, self._reading.feed
        assert cursor and feed
        taken = cursor.decoded(cursor.unfinished)
        if lines := cursor.advance(self.path):
            self._took_last_line = False
            if lines[0].strip() != taken[0].strip():
                self._tell(f"A line of {self.path.name} went on after it had been judged: “{excerpt(lines[0])}”.")
            yield from feed.rows(lines[1:], monitor)
            yield from self._reading.tables(self.path, monitor)

    def _last_rows(self, stamp: Stamp, monitor: Monitor) -> Iterator[Dataset]:
        """What lacks an end of its own, once it is safe to think that no more will come."""
        cursor, feed, shared, quiet = self._reading.cursor, self._reading.feed, self._shared, self._quiet
        assert cursor and feed
        is_left = shared.last_change > self._changed and quiet >= (LEFT if self.path == self.family else QUIET)
        has_ended = is_left or (self._age >= ABANDONED and quiet >= SETTLED)
        if self._has_open_line:
            if self._may_take_line(stamp, has_ended) and feed.is_row((lines := cursor.decoded(cursor.unfinished))[0]):
                self._took_last_line, shared.ends_lines = True, False
                for table in feed.rows(lines, monitor):
                    yield from self._pieces(table, monitor)
            elif not has_ended:
                return
        has_ended |= quiet >= ABANDONED
        if isinstance(feed, TesterFeed) and (has_ended or quiet >= QUIET):
            for table in feed.rest(broken_off=has_ended):
                yield from self._pieces(table, monitor)
        if has_ended and (runs := self._own_runs) and (left := runs.finished(None, monitor)):
            yield self._shaped(shared.shaper.of_runs(left, self._reading.options, monitor), monitor)

    def _may_take_line(self, stamp: Stamp, has_ended: bool) -> bool:
        """Whether a line without a line end is whole, if it has all its cells. The last of them may be cut off."""
        cursor, feed, ends_lines = self._reading.cursor, self._reading.feed, self._shared.ends_lines
        assert cursor is not None
        is_rotated, is_lone = self.path != self.family, not self.has_rows or isinstance(feed, TesterFeed)
        if isinstance(feed, JsonFeed) or (has_ended and (is_rotated or is_lone)):
            return True
        if stamp.size % _BUFFER_BYTES == 0:
            return False
        if has_ended:
            return not ends_lines or max(self._quiet, self._age) >= ABANDONED
        is_plausible = is_lone and not ends_lines and not cursor.unfinished.endswith((b",", b";", b"\t", b"|"))
        return is_plausible and self._quiet >= (QUIET if ends_lines is None else SETTLED)

    def _pieces(self, table: Dataset, monitor: Monitor) -> Iterator[Dataset]:
        shared, reading = self._shared, self._reading
        if isinstance(reading.feed, TesterFeed):  # whole runs, whose numbers start again in each file
            table = shared.shaper.stepped(table, reading.options, monitor)
            if new := self._unseen(table, keys_of(table.columns[1:], table.rows), 1):
                yield self._shaped(new, monitor)
            return
        if isinstance(reading.feed, JsonFeed) and not self.has_rows:
            shared.check(table, reading.options)
        log = long_log(table, reading.options)
        new = self._unseen(table, keys_of(table.columns, table.rows), len(shared.wanted.tests) if log else 1)
        if isinstance(feed := reading.feed, TableFeed) and feed.plan and feed.plan.parser.marked and not table.doubts:
            shared.decimal = table.read_as.decimal
        if new and log:
            shared.options = reading.options = reading.options.but(**log.settings)
            if self.family not in shared.runs:
                shared.runs[self.family] = OpenRuns(reading.options, shared.wanted.tests, shared.notices)
            if runs := shared.runs[self.family].finished(new, monitor):
                yield self._shaped(shared.shaper.of_runs(runs, reading.options, monitor), monitor)
        elif new:
            yield self._shaped(shared.shaper.stepped(new, reading.options, monitor), monitor)

    def _shaped(self, table: Dataset, monitor: Monitor) -> Dataset:
        shaper = self._shared.shaper
        return shaper.finished(shaper.cleared(table, self._reading.options, monitor), self.path, monitor)

    def _unseen(self, table: Dataset, keys: Keys, least: int) -> Dataset | None:
        shared = self._shared
        if self._place is None:
            self._place = TrailPlace(shared.ledger, shared.ledger.trail_for(self.path, keys, least, self._is_kin))
            shared.options = shared.options or self._reading.options
        new = self._place.new_among(keys)
        if not new.any():
            return None
        if self._reading.feed:
            shared.feeds[self.family] = self._reading.feed
        return table if new.all() else table.take(new)

    def _is_kin(self, other: Path) -> bool:
        return other in (self.path, self.family) or is_rotation(other.name, self.family.name)

    def _tell_trouble(self, *, is_named: bool) -> None:
        """A file that is half written has trouble too, so it must have stood still first."""
        feed, lines = self._reading.feed, self._reading.top_lines
        trouble = self._trouble or (feed.trouble if isinstance(feed, TableFeed) else None)
        if trouble is None:
            self._told = False
            return
        is_plain = self._is_old or self._quiet >= QUIET or (feed is not None and lines > TOP_LINES)
        if is_plain and is_named and not self._shared.options and (lines > _HEADER_LINES or self._reading.is_whole):
            raise trouble
        if is_plain and not self._told:
            self._told = True
            self._tell(f"{self.path.name} gives no rows at present. {trouble}")

    def _tell(self, notice: str) -> None:
        self._shared.notices.append(notice)
