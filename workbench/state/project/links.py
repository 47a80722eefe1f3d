"""How a project finds its source files again, though it holds no path that names the user.

The project holds a random key for each file, with its path from the project's folder or else its name.
Only the user folder, which stays on this computer, knows the full path behind a key.
"""

from __future__ import annotations

import os
import secrets
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from msgspec.structs import replace

from workbench import memory
from workbench.privacy import full_path, relative_path, short_paths
from workbench.state.project import records
from workbench.state.project.container import Damaged

_TOPIC = "sources"


def linked(record: records.Project, project: Path) -> records.Project:
    """The record as it is saved in the file `project`: with a link's key in place of every path."""
    files = {path: full_path(path) for path in _paths(record)}
    known = {file: key for key, file in memory.recall(_TOPIC).items()}
    new = {str(file): secrets.token_hex(8) for file in files.values() if str(file) not in known}
    memory.remember(_TOPIC, {key: file for file, key in new.items()})
    keys = {path: new.get(str(file)) or known[str(file)] for path, file in files.items()}
    ways = {path: relative_path(file, full_path(project).parent) for path, file in files.items()}
    far = [path for path, way in ways.items() if way is None]
    links = {keys[path]: records.Link(_rootless(way), relative=True) for path, way in ways.items() if way}
    links |= {keys[path]: records.Link(_rootless(name)) for path, name in zip(far, short_paths(far), strict=True)}
    return replace(_with_paths(record, keys), links=links)


def located(record: records.Project, project: Path) -> records.Project:
    """The record as it was read from the file `project`, with the full path of every source."""
    folder, remembered = full_path(project).parent, memory.recall(_TOPIC)

    def locate(key: str) -> str:
        link = record.links.get(key)
        if link is None or PureWindowsPath(link.path).root:
            raise Damaged("a source has no relative path")
        here = str(full_path(str(folder / link.path)))
        before = link.last_seen or remembered.get(key, here)
        places = (here, before) if link.relative else (before, here)
        # The first is looked at last, and only if need be: it may lie on a server that does not answer.
        return places[1] if os.path.isfile(places[1]) and not os.path.isfile(places[0]) else places[0]  # noqa: PTH113

    return _with_paths(record, {key: locate(key) for key in _paths(record)})


def _rootless(path: str) -> str:
    """A Linux file name may begin with a backslash, which is a root on Windows."""
    return f"./{path}" if PureWindowsPath(path).root else path


def _paths(record: records.Project) -> list[str]:
    read = [source.path for table in record.tables for source in table.sources if source.path]
    return [*read, *(path for entry in record.work.entries for path in entry.origin.paths)]


def _with_paths(record: records.Project, new: Mapping[str, str]) -> records.Project:
    tables = tuple(
        replace(table, sources=tuple(replace(s, path=new[s.path] if s.path else None) for s in table.sources))
        for table in record.tables
    )
    entries = tuple(
        replace(entry, origin=replace(entry.origin, paths=tuple(new[path] for path in entry.origin.paths)))
        for entry in record.work.entries
    )
    return replace(record, tables=tables, work=replace(record.work, entries=entries))
