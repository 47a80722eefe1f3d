"""Paths as others may see them: never absolute, and never with the name of anyone's account."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePath, PureWindowsPath

_FOLDERS_OF_ACCOUNTS = {"home", "users", "documents and settings"}


def full_path(path: str | Path) -> PurePath:
    """Absolute and without `..`, with links not followed. A path from Windows stays one on any system."""
    if os.name != "nt" and not str(path).startswith("/") and PureWindowsPath(path).is_absolute():
        return PureWindowsPath(path)
    return PurePath(os.path.abspath(path))  # noqa: PTH100


def relative_path(file: PurePath, folder: PurePath) -> str | None:
    """The way from `folder` to `file`, with forward slashes. Both are full paths.

    None if it would name an account's folder, pass through the root of a drive, or change drives.
    """
    for climbs, fork in enumerate((folder, *folder.parents)):
        if fork in file.parents:
            entered = file.parents[: file.parents.index(fork)]
            if (climbs and fork == fork.parent) or any(map(is_account_folder, entered)):
                return None
            return "../" * climbs + file.relative_to(fork).as_posix()
    return None


def short_paths(paths: Sequence[str]) -> list[str]:
    """The files as seen from the folder that holds them all, or else by as much as tells them apart."""
    files = [full_path(path) for path in paths]
    common = set(files[0].parents).intersection(*(file.parents for file in files)) if files else set()
    folder = max(common, key=lambda parent: len(parent.parts), default=None)
    if folder and folder != folder.parent and all(ways := [relative_path(file, folder) or "" for file in files]):
        return ways
    names = Counter(file.name for file in set(files))
    return [f"{folder_name(file)}/{file.name}" if names[file.name] > 1 else file.name for file in files]


def folder_name(file: PurePath) -> str:
    """The name of the folder that holds the file, or 'home' for an account's."""
    return "home" if is_account_folder(file.parent) else file.parent.name or "root"


def is_account_folder(folder: PurePath) -> bool:
    """Anyone's home, or a folder named after this user, as under /media or on a server."""
    own = {os.environ.get(variable, "") for variable in ("USER", "LOGNAME", "USERNAME")}
    with suppress(RuntimeError):  # an account need not have a home
        own.add(Path.home().name)
    is_own = folder.name.casefold() in {name.casefold() for name in own if name}
    return is_own or folder.parent.name.casefold() in _FOLDERS_OF_ACCOUNTS
