"""The file as a tree of entries, with links followed here so that each failure has a reason."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from algorithms.base.errors import InputError
from algorithms.base.names import suggestion
from algorithms.base.notes import Note, Topic
from workbench.data.dataset import natural_key
from workbench.data.formats.copying import copied
from workbench.data.hdf5.watchdog import Watchdog

MAX_OBJECTS = 100_000
MAX_DEPTH = 64
MAX_LINK_HOPS = 16
# What h5py raises for an object that is damaged, or of a type that it cannot convert.
UNREADABLE = (OSError, KeyError, RuntimeError, TypeError, ValueError, OverflowError)
_BY_PATH = "Give the path of the dataset or group to read as the table."


class TooLarge(Exception):
    """The tree is past a limit. Unlike a fault in one object, this ends the search."""


def damaged(error: Exception, detail: str = "") -> Note:
    return Note(f"it is damaged{detail} ({cause(error)})", Topic.damaged)


def cause(error: Exception) -> str:
    """The library's own reason, which it puts in brackets after the step that failed."""
    text = str(error.args[-1] if error.args else type(error).__name__)
    match = re.fullmatch(r"(?:Unable|Can't|Couldn't)[^(]*\((.*)\)", text, re.DOTALL)
    return ascii(match[1] if match else text)[1:-1][:200]


class Opened:
    """A file, read-only, with the files that it links to."""

    def __init__(self, path: Path, encoding: str, watchdog: Watchdog) -> None:
        self.path, self.encoding, self.watchdog = path, encoding, watchdog
        self._files: dict[Path, h5py.File] = {}
        # The values of those datasets that a copy of a MATLAB or NumPy file only declares.
        self.held: dict[h5py.Dataset, NDArray[Any]] = {}

    def root(self) -> TreeEntry:
        try:
            self.text(b" ")
        except LookupError:
            raise InputError(f"“{self.encoding}” is not a character set.") from None
        try:
            return TreeEntry(self, "", "/", self.file(self.path))
        except OSError as error:
            if error.errno:
                raise InputError(f"{os.strerror(error.errno)}.") from error
            raise

    def file(self, path: Path) -> h5py.File:
        self.watchdog.feed()
        if path not in self._files:
            copy = copied(path, self.watchdog.feed)
            self.held |= copy.held if copy else {}
            # A lock would stop the logger that is still writing to the file.
            self._files[path] = copy or h5py.File(path, "r", locking=False, rdcc_nbytes=2**20)
        return self._files[path]

    def neighbour(self, item: Any, name: str) -> Path:
        """The file that `item` refers to as `name`. No file may lead the reader out of its own folder."""
        path = Path(os.path.normpath(Path(item.file.filename).parent / name))
        if not path.is_relative_to(os.path.normpath(self.path.parent)):
            raise InputError(f"it points to {name}, which is outside this file's folder")
        if not path.is_file():
            raise InputError(f"it points to the file {name}, which is missing")
        return path

    def text(self, value: Any) -> str:
        """Decoded bytes. Those not in the character set show as escapes, so different labels stay different."""
        if isinstance(value, str):
            value = value.encode(errors="surrogateescape")
        return value.decode(self.encoding, "backslashreplace") if isinstance(value, bytes) else str(value)

    def close(self) -> None:
        for file in self._files.values():
            file.close()


@dataclass(frozen=True, eq=False)
class TreeEntry:
    """A group or a dataset; or, with no `item`, a `problem`. `element` picks one of a MATLAB struct array."""

    opened: Opened
    name: str
    path: str
    item: Any = None
    problem: str = ""
    element: int | None = None

    @property
    def is_group(self) -> bool:
        return isinstance(self.item, h5py.Group)

    @property
    def is_dataset(self) -> bool:
        return isinstance(self.item, h5py.Dataset)

    @cached_property
    def identity(self) -> tuple[int, int | None]:
        """The same for every link to one object."""
        return hash(self.item.id), self.element

    @cached_property
    def _attributes(self) -> dict[str, Any]:
        names = [] if self.item is None else [name for name in self.item.attrs if isinstance(name, str)]
        return {name.lower(): name for name in names} | {name: name for name in names}

    def has(self, name: str) -> bool:
        return name in self._attributes

    def attribute(self, *names: str) -> Any:
        """The first of these attributes, as a flat array. A name in lower case matches any case."""
        for name in filter(self.has, names):
            self.opened.watchdog.feed()
            value = self.item.attrs[self._attributes[name]]
            if not isinstance(value, h5py.Empty):
                return np.array([value], object) if isinstance(value, str) else np.ravel(value)
        return np.empty(0)

    def texts(self, *names: str) -> list[str]:
        return [self.opened.text(value) for value in self.attribute(*names).tolist()]

    def text(self, *names: str) -> str:
        return "".join(self.texts(*names)[:1])

    def child(self, link: str | bytes) -> TreeEntry:
        name = self.opened.text(link)
        entry = TreeEntry(self.opened, name, posixpath.join(self.path, name))
        try:
            return replace(entry, item=_follow(self.opened, self.item, _raw(link), iter(range(MAX_LINK_HOPS))))
        except InputError as error:
            return replace(entry, problem=str(error))
        except UNREADABLE as error:
            return replace(entry, problem=damaged(error))

    def need(self, link: str) -> TreeEntry:
        entry = self.child(link)
        if entry.problem:
            raise InputError(f"{entry.path} is needed, but {entry.problem}.")
        return entry

    def links(self) -> list[str | bytes]:
        """The members' names, in the order of creation where the file keeps it, and otherwise with ch2 before ch10."""
        self.opened.watchdog.feed()
        check_count(len(self.item))
        links: list[str | bytes] = list(self.item)
        if not self.item["."].id.get_create_plist().get_link_creation_order():
            links.sort(key=lambda link: natural_key(self.opened.text(link)))
        return links

    def linked(self, name: str) -> TreeEntry:
        """The child that is shown under this name."""
        if self.item.id.links.exists(_raw(name)):
            return self.child(name)
        shown = {self.opened.text(link): link for link in self.links()}
        if name not in shown:
            hint = suggestion(name, list(shown)[:1000])
            raise InputError(f"there is no “{name}” in {self.path}. {hint}")
        return self.child(shown[name])


def check_count(objects: int) -> None:
    if objects > MAX_OBJECTS:
        raise TooLarge(f"it holds over {MAX_OBJECTS:,} groups and datasets, too many to search. {_BY_PATH}")


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise TooLarge(f"its groups are nested over {MAX_DEPTH} deep, too deep to search. {_BY_PATH}")


def _raw(link: str | bytes) -> bytes:
    return link if isinstance(link, bytes) else link.encode()


def _follow(opened: Opened, group: Any, name: bytes, hops: Iterator[int]) -> Any:
    opened.watchdog.feed()
    if not isinstance(group, h5py.Group) or not group.id.links.exists(name):
        raise InputError(f"it points to “{opened.text(name)}”, which does not exist")
    kind = group.id.links.get_info(name).type
    if kind == h5py.h5l.TYPE_HARD:
        return group[name]
    if next(hops, None) is None:
        raise InputError("it is a link that leads round in a circle")
    target = group.id.links.get_val(name)
    if kind == h5py.h5l.TYPE_EXTERNAL:
        item, target = opened.file(opened.neighbour(group, os.fsdecode(target[0]))), target[1]
    else:
        item = group["/"] if target.startswith(b"/") else group
    for step in target.split(b"/"):
        if step not in (b"", b"."):
            item = _follow(opened, item, step, hops)
    return item
