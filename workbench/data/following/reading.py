"""One reading of one file, from its first byte on, for as long as the file only grows."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from algorithms.base.monitor import Monitor
from workbench.access import opened_shared
from workbench.data.dataset import Dataset
from workbench.data.delimited.reader import READER as TEXT_READER
from workbench.data.delimited.source import BLOCK_BYTES, TextSource
from workbench.data.delimited.testers import tester_of
from workbench.data.following.cursor import Cursor
from workbench.data.following.handles import stand_in
from workbench.data.following.record_feeds import JsonFeed, TesterFeed, is_record
from workbench.data.following.shared import FollowerState
from workbench.data.following.table_feed import TableFeed, Turned
from workbench.data.formats.json_records import READER as JSON_READER
from workbench.data.formats.json_records import is_json
from workbench.data.options import ReadOptions
from workbench.data.packed import is_packed, unpacked
from workbench.data.readers import Reader, reader_of
from workbench.data.reading import read
from workbench.data.steps.windows import is_cut

Feed = TableFeed | JsonFeed | TesterFeed
_GLANCE_BYTES = BLOCK_BYTES // 16


class FileReading:
    """A text is read line by line, from a `cursor` through a `feed`. Any other file `is_whole`, and read at once."""

    def __init__(self, shared: FollowerState, layout: TableFeed | None) -> None:
        self.options = ReadOptions()
        self.cursor: Cursor | None = None
        self.feed: Feed | None = None
        self.reader: Reader | None = None
        self.is_whole = self.is_packed_text = False
        self.top_lines = 0
        self._shared = shared
        self._layout = layout

    def begin(self, path: Path) -> None:
        """Find the kind of file. The first few bytes may mislead, so call it again until there are rows."""
        with opened_shared(path) as file:
            start = file.read(_GLANCE_BYTES)
        self.top_lines = start.count(b"\n")
        with stand_in(path, start) as copy:
            is_archive = is_packed(copy)
            is_text = not is_archive and reader_of(copy) in (TEXT_READER, JSON_READER)
        # A text's last line may be cut off, but JSON is of no use without its end.
        is_cut_short = is_text and not is_json(start.decode(errors="replace"))
        with stand_in(path, start if is_cut_short else None) as copy:
            self.reader, self.cursor, self.feed = reader_of(copy), None, None
            self.options = self._shared.options or self._shared.wanted.options_for(copy)
            if self.reader in (TEXT_READER, JSON_READER) and not is_cut(self.options):
                with unpacked(copy, path.name) as (stream, _):
                    self.feed = self._feed(path, stream.read(_GLANCE_BYTES))
        self.is_whole, self.is_packed_text = self.feed is None, is_archive and self.feed is not None
        self.cursor = None if self.is_whole else Cursor(path.name, self.options.encoding)

    def tables(self, path: Path, monitor: Monitor) -> Iterator[Dataset]:
        """The rows that the file has gained, before any table step."""
        assert self.cursor and self.feed
        try:
            for lines in self._unpacked_lines(path) if self.is_packed_text else self._lines(path):
                monitor.check()
                yield from self.feed.rows(lines, monitor)
        except Turned:
            self.is_whole, self.cursor, self.feed = True, None, None

    def whole(self, path: Path, monitor: Monitor) -> Dataset:
        with stand_in(path) as copy:
            table = read(copy, self.options, monitor.quiet())
        if not table.read_as.pivot:
            self._shared.wanted.check(table)
        return table

    def _lines(self, path: Path) -> Iterator[list[str]]:
        assert self.cursor
        yield self.cursor.advance(path)
        while not self.cursor.at_end:
            yield self.cursor.advance(path)

    def _unpacked_lines(self, path: Path) -> Iterator[list[str]]:
        """An archive is opened only when it is whole, as when a log is packed on being rotated."""
        assert self.cursor
        with stand_in(path) as copy, unpacked(copy, path.name) as (stream, _):
            while piece := stream.read(BLOCK_BYTES):
                yield self.cursor.take(piece)

    def _feed(self, path: Path, start: bytes) -> Feed | None:
        name, options, shared = path.name, self.options, self._shared
        lines = [line for line in Cursor(name, options.encoding).take(start) if line.strip()]
        if self.reader is JSON_READER:
            is_lines = {".jsonl", ".ndjson"} & set(path.suffixes) or (len(lines) > 1 and is_record(lines[0]))
            return JsonFeed(name, options, shared.notices) if is_lines else None
        if tester := tester_of(TextSource(name, start), options):
            return TesterFeed(name, options, tester)
        marked = options.but(decimal=options.decimal or shared.decimal)
        feed = TableFeed(name, marked, lambda table: shared.check(table, options))
        if self._layout and lines:
            feed.take_layout(self._layout, lines[0])
        return feed
