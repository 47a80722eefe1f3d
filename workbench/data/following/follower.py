"""The follower: it looks at its files when asked, and hands out the rows that have become complete."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from algorithms.base.errors import InputError
from algorithms.base.monitor import Monitor
from algorithms.base.phrases import listed
from workbench import access
from workbench.atomic import is_same_file
from workbench.data.dataset import Dataset
from workbench.data.following.cursor import Rewritten
from workbench.data.following.files import FollowedFile
from workbench.data.following.handles import Stamp
from workbench.data.following.shared import FollowerState
from workbench.data.following.wanted import Wanted
from workbench.data.following.watching import WatchedPath, is_rotation

SHORTEST_PAUSE = 0.2  # s


class Follower:
    """Follows files and folders. No file is open between two looks. One thread at a time may use it.

    The pieces that it hands out all have the first one's columns and roles. Match their classes by name.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        wanted: Wanted,
        ignored: Collection[Path] = (),
        clock: Callable[[], float] = time.time,
    ) -> None:
        try:
            self._watches = [WatchedPath(path.absolute()) for path in paths]
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {access.cause(error)}.") from error
        self.outage = ""  # why the files cannot be reached at present
        self.pause = SHORTEST_PAUSE  # until the next look is due; longer for a folder of very many files
        self._shared = FollowerState(wanted, clock, names_files=len(paths) > 1 or self._watches[0].is_folder)
        self._ignored = ignored
        self._files: dict[Path, FollowedFile] = {}
        self._is_first_look = True

    def look(self, monitor: Monitor) -> Iterator[Dataset]:
        """The new rows, in pieces. Raises `InputError` if a file that was named holds other data."""
        outages = []
        for watch in self._watches:
            try:
                yield from self._look_at(watch, monitor)
            except OSError as error:
                outages.append(f"Cannot reach {watch.path}: {access.cause(error)}.")
        self.outage = " ".join(outages)
        self._is_first_look &= bool(outages)

    def take_notices(self) -> list[str]:
        """What has happened to the files since this was last asked."""
        notices = list(dict.fromkeys(self._shared.notices))
        self._shared.notices.clear()
        return notices

    @property
    def unfinished(self) -> str:
        """A sentence on what has been read but not handed out, or nothing."""
        names = [file.path.name for file in self._files.values() if file.is_waiting]
        return f"The last row of {listed(names)} is not complete yet, so it was left out." if names else ""

    def _look_at(self, watch: WatchedPath, monitor: Monitor) -> Iterator[Dataset]:
        began = time.monotonic()
        stamps = watch.files(monitor)
        self.pause = max(SHORTEST_PAUSE, 5 * (time.monotonic() - began))
        gone = self._displaced(watch, stamps)
        if not watch.is_folder and (rotated := self._rotated(watch, stamps, gone)):
            stamps |= rotated
            gone += [file for file in self._displaced(watch, stamps) if file not in gone]
        moved = self._take_up(watch, stamps, gone)
        files = [self._files[path] for path in stamps if path in self._files]
        if not self._is_first_look:  # else in the order of their names, as a folder is opened
            files.sort(key=lambda file: (file not in moved, stamps[file.path].modified, file.path == file.family))
        failure: OSError | None = None
        for file in files:
            try:
                yield from file.rows(stamps[file.path], monitor, is_named=file.path == watch.path)
            except (Rewritten, FileNotFoundError):  # just now; later files must not overtake it
                break
            except OSError as error:  # the tester may have locked this one
                failure = error
            if file.is_over and file.path != watch.path:
                watch.forget(file.path)
        if failure:
            raise failure
        if watch.path not in stamps and not watch.is_folder and not any(file.is_lively for file in moved):
            watch.path.stat()

    def _displaced(self, watch: WatchedPath, stamps: dict[Path, Stamp]) -> list[FollowedFile]:
        """The files that their paths no longer hold."""

        def is_gone(file: FollowedFile, now: Stamp | None) -> bool:
            return not file.is_absent if now is None else now != file.stamp and not file.is_in(file.path, now)

        own = (file for file in self._files.values() if file.watch is watch and file.stamp)
        return [file for file in own if is_gone(file, stamps.get(file.path))]

    def _rotated(self, watch: WatchedPath, stamps: dict[Path, Stamp], gone: list[FollowedFile]) -> dict[Path, Stamp]:
        """What a search of its folder finds. One is made on any sign of a rotation, and once more after that.

        The tester may rotate again between the search and the reading of its new file, which leaves no sign.
        """
        file, now = self._files.get(watch.path), stamps.get(watch.path)
        last = file.stamp if file else None
        # A header alone is the same in the next file, so without rows any change may be a rotation.
        is_other = now != last and not (now and last and file and file.has_rows and now.inode == last.inode)
        has_signs = bool(gone) or (is_other and now is not None)

        def holds_it(path: Path, stamp: Stamp) -> bool:
            if not (file and last and stamp.modified >= last.modified and stamp.size >= last.size):
                return False
            return (file.has_rows or stamp.inode == last.inode) and file.is_in(path, stamp)

        found = watch.find_rotated(holds_it) if has_signs or watch.is_restless else {}
        watch.is_restless = has_signs or not found.keys() <= stamps.keys()
        return found

    def _take_up(self, watch: WatchedPath, stamps: dict[Path, Stamp], gone: list[FollowedFile]) -> list[FollowedFile]:
        """Give each path its file: the one that it had, one that has moved there, or a new one. Return the moved."""
        before = {file.path: self._files.pop(file.path) for file in gone}
        moved = []
        for path, stamp in stamps.items():
            if path in self._files:
                self._files[path].is_absent = False
            elif not any(is_same_file(path, other) for other in self._ignored):
                file = next((file for file in gone if file not in moved and file.has_moved_to(path, stamp)), None)
                if file:
                    moved.append(file)
                    file.path = path
                else:
                    family = self._family(watch, path, before)
                    file = FollowedFile(self._shared, watch, path, family, is_old=self._is_first_look)
                self._files[path] = file
        for path, file in before.items():
            if path not in self._files and file not in moved:  # it may come back, with its drive
                self._files[path], file.is_absent = file, True
            elif file not in moved:
                file.leave()
            if path in stamps:
                self._shared.rotating.add(path)
        return moved

    def _family(self, watch: WatchedPath, path: Path, before: Collection[Path]) -> Path:
        """The path under which the tester writes, if this file is or was there."""
        if not watch.is_folder:
            return watch.path
        known = (*before, *self._shared.rotating, path.with_suffix(""))
        logs = (own for own in known if own in self._files or own in before)
        return next((own for own in logs if is_rotation(path.name, own.name)), path)
