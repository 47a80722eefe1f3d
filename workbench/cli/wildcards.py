"""`*` and `?` in the names of files, which the shells of Windows leave to the program."""

from __future__ import annotations

import glob
import os
import re
from pathlib import Path

_EXCEL_LOCK = "~$"  # starts the name of a file that lies beside an open workbook


def is_pattern(path: Path) -> bool:
    # A long path on Windows may start with a question mark that is none.
    return bool(re.search(r"[*?]", str(path).removeprefix("\\\\?\\"))) and not os.path.lexists(path)


def expanded(path: Path) -> list[Path]:
    """The path itself, or what it matches, in the order of a folder's files. Brackets stand for themselves."""
    if not is_pattern(path):
        return [path]
    from workbench.data.dataset import natural_key

    names = sorted(glob.glob(str(path).replace("[", "[[]")), key=natural_key)  # noqa: PTH207 - Path's takes no drive
    return [file for file in map(Path, names) if not file.name.startswith(_EXCEL_LOCK)]
